"""Functions that make factors."""

import functools
import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import Dates, Factor, Matrix, make_factor, make_logical
from rcompat._data.values import make_labelled_factor
from rcompat._formula.contrasts import make_contrast_matrix, make_numbered_labels, set_contrasts
from rcompat._formula.functions.arguments import (
    Context,
    broadcast_rows,
    is_text,
    read_bool,
    read_factor,
    read_integer,
    read_numbers,
    read_string,
    read_strings,
    read_vector,
    round_to_column_type,
)
from rcompat._formula.functions.dates import keep_date_class
from rcompat._formula.model_matrix import MAX_COLUMNS
from rcompat._output.syntax.tree import format_label
from rcompat._runtime.types import Floats, Ints

_MAX_INTERVALS = 10_000


def combine(*values: Any) -> Any:
    """`c(...)`."""
    if len(values) == 1 and isinstance(values[0], Factor):
        return values[0]
    if any(map(is_text, values)):
        return make_factor(np.concatenate([read_strings(value) for value in values]), "text")
    joined = np.concatenate([np.empty(0), *map(read_vector, values)])
    if not values:
        return joined
    all_logical = all(isinstance(value, Factor) for value in values)
    return make_logical(joined != 0, np.isnan(joined)) if all_logical else keep_date_class(joined, values[0])


def _as_factor(x: Any) -> Factor:
    factor = read_factor(x)
    return factor if factor.kind == "factor" else replace(factor.drop_unused_levels(), kind="factor")


def _factor(x: Any, levels: Any = None, labels: Any = None, *, ordered: Any = None, context: Context) -> Factor:
    factor = _as_factor(x).drop_unused_levels()
    if levels is not None:
        factor = _restrict_levels(factor, read_factor(levels))
    elif labels is not None:
        context.require_all_rows()
        context.state["levels"] = factor.levels
    if labels is not None:
        names = list(read_strings(labels))
        if len(names) == 1 and len(factor.levels) > 1:
            names = [f"{names[0]}{number + 1}" for number in range(len(factor.levels))]
        factor = _relabel(factor.codes, len(factor.levels), names)
    is_ordered = isinstance(x, Factor) and x.ordered if ordered is None else read_bool(ordered, "ordered")
    return replace(factor, ordered=is_ordered)


def _restrict_levels(factor: Factor, levels: Factor) -> Factor:
    codes = levels.codes[levels.codes >= 0]
    if len(set(codes)) < len(codes):
        raise ValueError("levels has a repeated value")
    requested = levels.select_levels(codes)
    return Factor(
        factor.match_level_format(requested.levels).recode(requested.levels), requested.levels, labels=requested.labels
    )


def _relabel(codes: Ints, count: int, names: list[Any]) -> Factor:
    if len(names) != count:
        raise ValueError(f"labels has {len(names)} values for {count} levels")
    return make_labelled_factor(codes, np.array(names, dtype=object))


def _ordered(x: Any, levels: Any = None, labels: Any = None, *, context: Context) -> Factor:
    return _factor(x, levels, labels, ordered=True, context=context)


def _as_ordered(x: Any) -> Factor:
    factor = _as_factor(x)
    return factor if factor.ordered else replace(factor.drop_unused_levels(), ordered=True)


def _relevel(x: Any, ref: Any, *, context: Context) -> Factor:
    if not is_text(x) or x.ordered:
        raise ValueError("x must be an unordered factor; wrap numbers in factor()")
    factor = _as_factor(x)
    if not is_text(ref):
        if context.mode != "training":
            return factor  # these rows will be matched to the training levels by name
        first = read_integer(ref, "ref, which counts levels unless it is in quotes,", 1, len(factor.levels)) - 1
    elif read_string(ref, "ref") in factor.levels:
        first = factor.levels.index(read_string(ref, "ref"))
    elif context.mode == "training":
        raise ValueError(f"{read_string(ref, 'ref')!r} is not one of the levels {factor.levels[:10]}")
    else:
        return factor
    return factor.select_levels([first, *(code for code in range(len(factor.levels)) if code != first)])


def _cut(
    x: Any,
    breaks: Any,
    labels: Any = None,
    include_lowest: Any = False,
    right: Any = None,
    dig_lab: Any = 3,
    ordered_result: Any = False,
    *,
    context: Context,
) -> Any:
    values, edges = read_vector(x, "x"), read_vector(breaks, "breaks")
    if len(edges) == 1:
        context.require_all_rows()
        edges = _compute_equal_breaks(values, read_integer(edges, "the number of intervals", 2, _MAX_INTERVALS))
    edges = np.sort(edges[~np.isnan(edges)])
    if len(edges) < 2 or (edges[1:] == edges[:-1]).any():
        raise ValueError("breaks must be distinct, and at least two")
    context.state["breaks"] = edges
    if isinstance(x, Dates) and isinstance(breaks, Dates):  # dates have other defaults, which new data needs too
        if right is None:
            right = context.state["right"] = False
        if labels is None:
            labels = context.state["labels"] = read_strings(edges[:-1].view(Dates)).tolist()
    is_right_closed, includes_lowest = (
        right is None or read_bool(right, "right"),
        read_bool(include_lowest, "include.lowest"),
    )
    limits = round_to_column_type(edges, x)
    codes = np.searchsorted(limits, values, side="left" if is_right_closed else "right") - 1
    codes[codes >= len(edges) - 1] = -1
    if includes_lowest:
        codes[values == limits[0 if is_right_closed else -1]] = 0 if is_right_closed else len(edges) - 2
    if isinstance(labels, Factor) and labels.kind == "logical" and not read_bool(labels, "labels"):
        return np.where(codes < 0, np.nan, codes + 1.0)
    digits = read_integer(dig_lab, "dig.lab", 1, 22)
    names = (
        format_intervals(edges, is_right_closed, includes_lowest, digits)
        if labels is None
        else list(read_strings(labels))
    )
    if labels is None and not context.uses_format_3_rules:
        names[-1] = names[-1].replace(",Inf", ", Inf")
    return replace(_relabel(codes, len(edges) - 1, names), ordered=read_bool(ordered_result, "ordered_result"))


def _compute_equal_breaks(values: Floats, count: int) -> Floats:
    """Equal intervals, with the outer ends moved out by a thousandth of the range."""
    present = values[~np.isnan(values)]
    if not len(present) or not np.isfinite(present).all():
        raise ValueError("x must have finite values to be cut into equal intervals")
    low, high = present.min(), present.max()
    margin = (high - low or abs(low) or 1.0) / 1000
    edges = np.linspace(low, high, count + 1) if high > low else np.linspace(low - margin, high + margin, count + 1)
    edges[[0, -1]] = low - margin, high + margin
    return edges


def format_intervals(edges: Floats, is_right_closed: bool, includes_lowest: bool, digits: int) -> list[str]:
    for precision in range(digits, max(digits, 12) + 1):
        endpoints = [f"{edge + 0.0:.{precision}g}".replace("inf", "Inf") for edge in edges]
        if len(set(endpoints)) == len(endpoints):
            break
    else:
        return [f"Range_{number}" for number in range(1, len(edges))]
    if endpoints[0] == "-Inf":  # R pads the infinite values to one width
        endpoints = [" Inf" if end == "Inf" else end for end in endpoints]
    names = [f"({low},{high}]" if is_right_closed else f"[{low},{high})" for low, high in itertools.pairwise(endpoints)]
    if includes_lowest and is_right_closed:
        names[0] = "[" + names[0][1:]
    elif includes_lowest:
        names[-1] = names[-1][:-1] + "]"
    return names


def interaction(first: Any, /, *others: Any, drop: Any = False, sep: Any = ".", lex_order: Any = False) -> Factor:
    """One level for each combination of levels. The first factor varies fastest, unless `lex_order`."""
    parts = [_as_factor(part) for part in (first, *others)]
    sizes = [len(part.levels) for part in parts]
    if math.prod(sizes) > MAX_COLUMNS:
        raise ValueError(f"there would be more than {MAX_COLUMNS:,} levels")
    step = 1 if read_bool(lex_order, "lex.order") else -1
    part_codes = broadcast_rows(*(part.codes.astype(np.int64) for part in parts))
    codes = functools.reduce(
        lambda code, pair: code * pair[1] + pair[0], list(zip(part_codes, sizes, strict=True))[::step], 0
    )
    combinations = itertools.product(*[part.levels for part in parts][::step])
    names = np.array([read_string(sep, "sep").join(combination[::step]) for combination in combinations], dtype=object)
    factor = make_labelled_factor(np.where(np.min(part_codes, axis=0) < 0, -1, codes), names)
    return factor.drop_unused_levels() if read_bool(drop, "drop") else factor


def _strata(first: Any, /, *others: Any, context: Context) -> Factor:
    parts = [_as_factor(part) for part in (first, *others)]
    if not all(part.labels.dtype == object for part in parts):
        parts = [
            replace(part, levels=[f"{format_label(node)}={level}" for level in part.levels])
            for (_, node), part in zip(context.arguments, parts, strict=True)
        ]
    return interaction(*parts, drop=True, sep=", ", lex_order=True)


def _set_factor_contrasts(
    object: Any, contr: Any = None, how_many: Any = None, *, base: Any = None, scores: Any = None, context: Context
) -> Factor:
    if not isinstance(object, Factor):
        raise ValueError("the first argument must be a factor. To treat numbers as levels, write factor(x)")
    factor = _as_factor(object)
    if context.mode != "training":
        return factor  # the Design holds the training levels and their contrasts
    if isinstance(contr, str) or is_text(contr):
        contr = read_string(contr, "contr")
    elif contr is not None and not isinstance(contr, Matrix):
        contr = read_numbers(contr, "contr")
    level_count = len(factor.levels)
    if level_count < 2:
        raise ValueError("contrasts need a factor of at least two levels")
    return set_contrasts(
        factor,
        contr,
        "this factor",
        column_count=None if how_many is None else read_integer(how_many, "how.many", 1, level_count - 1),
        base=None if base is None else read_integer(base, "base", 1, level_count),
        scores=None if scores is None else read_vector(scores, "scores"),
    )


def _make_contrasts(scheme: str, n: Any, base: Any = None, scores: Any = None) -> Matrix:
    """`contr.<scheme>(n)`, where `n` is the number of levels or the levels themselves."""
    if len(n) == 1:
        levels = make_numbered_labels(read_integer(n, "n", 2, _MAX_INTERVALS))
    else:
        levels = [str(level) for level in read_strings(n)]
    if len(levels) < 2:
        raise ValueError("contrasts need at least two levels")
    baseline = None if base is None else read_integer(base, "base", 1, len(levels))
    positions = None if scores is None else read_vector(scores, "scores")
    return Matrix(*make_contrast_matrix(scheme, levels, "this factor", baseline, positions))


def _add_na(x: Any, ifany: Any = False) -> Factor:
    factor = _as_factor(x)
    if read_bool(ifany, "ifany") and (factor.codes >= 0).all():
        return factor
    codes = np.where(factor.codes < 0, np.int64(len(factor.levels)), factor.codes)
    return make_labelled_factor(codes, np.array([*factor.levels, "NA"], dtype=object), factor.ordered)


def _make_string_function(transform: Callable[[str], str]) -> Callable[[Any], Factor]:
    return lambda x: make_factor(
        pd.Series(read_strings(x), dtype=object).map(transform, na_action="ignore").to_numpy(), "text"
    )


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "factor": _factor,
    "as.factor": _as_factor,
    "ordered": _ordered,
    "as.ordered": _as_ordered,
    "droplevels": lambda x: _as_factor(x).drop_unused_levels(),
    "addNA": _add_na,
    "relevel": _relevel,
    "cut": _cut,
    "interaction": interaction,
    "strata": _strata,
    "C": _set_factor_contrasts,
    "contr.treatment": lambda n, base=None: _make_contrasts("treatment", n, base=base),
    "contr.poly": lambda n, scores=None: _make_contrasts("poly", n, scores=scores),
    "contr.SAS": lambda n: _make_contrasts("SAS", n),
    "contr.sum": lambda n: _make_contrasts("sum", n),
    "contr.helmert": lambda n: _make_contrasts("helmert", n),
    "as.character": _make_string_function(str),
    "tolower": _make_string_function(str.lower),
    "toupper": _make_string_function(str.upper),
    "trimws": _make_string_function(lambda text: text.strip(" \t\r\n")),
}

# These read a column of integers as labels, not as doubles.
FACTOR_CONSTRUCTORS = {"factor", "as.factor", "ordered", "as.ordered", "addNA", "interaction", "strata", "as.character"}
