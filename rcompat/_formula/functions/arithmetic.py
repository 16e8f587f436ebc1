"""Operators and functions that work one row at a time, with R's three-valued logic."""

import functools
import importlib
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import Dates, Factor, Matrix, is_missing, make_factor, make_logical
from rcompat._data.surv import Surv
from rcompat._formula.functions.arguments import (
    MAX_SEQUENCE,
    Context,
    broadcast_rows,
    is_text,
    keep_precision,
    read_bool,
    read_integer,
    read_numbers,
    read_strings,
    read_vector,
    recode_to_training_levels,
    wrap_like,
)
from rcompat._formula.functions.comparisons import COMPARISONS, compare
from rcompat._formula.functions.dates import keep_date_class
from rcompat._formula.functions.factors import combine, interaction
from rcompat._output.format import round_like_r, signif
from rcompat._runtime.types import Floats
from rcompat._runtime.validation import warn_user


def _apply_elementwise(function: Callable[..., Floats], *values: Any) -> Any:
    operands = broadcast_rows(*(read_numbers(value, "an operand") for value in values))
    return wrap_like(np.asarray(function(*operands), dtype=np.float64), *values)


def _add(left: Any, right: Any) -> Any:
    return keep_date_class(keep_date_class(_apply_elementwise(np.add, left, right), left), right)


def _subtract(left: Any, right: Any) -> Any:
    days = _apply_elementwise(np.subtract, left, right)
    return days if isinstance(right, Dates) else keep_date_class(days, left)


def _make_math_function(function: Callable[[Floats], Floats], name: str) -> Callable[[Any], Any]:
    def apply(x: Any) -> Any:
        result = function(read_numbers(x))
        new_nan_count = int(np.isnan(result).sum() - np.isnan(read_numbers(x)).sum())
        if new_nan_count > 0:
            warn_user(f"{name}() in the formula is undefined for {new_nan_count} values, which count as missing.")
        return wrap_like(result, x)

    return apply


def _load_special_function(name: str) -> Callable[[Floats], Floats]:
    return lambda x: getattr(importlib.import_module("scipy.special"), name)(x)


def _log(x: Any, base: Any = None) -> Any:
    natural = _make_math_function(np.log, "log")
    if base is None:
        return natural(x)
    exact = {2.0: np.log2, 10.0: np.log10}.get(float(read_vector(base)[0])) if len(base) == 1 else None
    return _make_math_function(exact, "log")(x) if exact else _apply_elementwise(np.divide, natural(x), natural(base))


def _round(x: Any, digits: Any = 0) -> Any:
    return wrap_like(round_like_r(read_numbers(x), read_integer(digits, "digits", -308, 308)), x)


def _signif(x: Any, digits: Any = 6) -> Any:
    return wrap_like(signif(read_numbers(x), read_integer(digits, "digits", 1, 22)), x)


def _make_parallel_extreme(propagating: np.ufunc, skipping: np.ufunc) -> Callable[..., Any]:
    def apply(first: Any, /, *others: Any, na_rm: Any = False) -> Any:
        function = skipping if read_bool(na_rm, "na.rm") else propagating
        return keep_date_class(
            _apply_elementwise(lambda *operands: functools.reduce(function, operands), first, *others), first
        )

    return apply


def _apply_logical_operator(dominant: bool, left: Any, right: Any) -> Factor:
    """`|` if `dominant` is True and `&` if False: an operand equal to it decides the result, even beside NA."""
    a, b = broadcast_rows(read_vector(left), read_vector(right))
    is_determined = (((a != 0) == dominant) & ~np.isnan(a)) | (((b != 0) == dominant) & ~np.isnan(b))
    return make_logical(is_determined == dominant, ~is_determined & (np.isnan(a) | np.isnan(b)))


def _as_logical(x: Any) -> Factor:
    if is_text(x):
        truth_values = {"TRUE": 1, "true": 1, "True": 1, "T": 1, "FALSE": 0, "false": 0, "False": 0, "F": 0}
        x = x.map_levels([truth_values.get(level, np.nan) for level in x.levels])
    return make_logical(read_vector(x) != 0, np.isnan(read_vector(x)))


def negate(x: Any) -> Factor:
    """`!x`."""
    return make_logical(read_vector(x) == 0, np.isnan(read_vector(x)))


def _colon(left: Any, right: Any) -> Any:
    if is_text(left) and is_text(right):
        return interaction(left, right, sep=":", lex_order=True)
    first, last = (read_integer(end, "each end of a range", -MAX_SEQUENCE, MAX_SEQUENCE) for end in (left, right))
    return np.linspace(first, last, abs(last - first) + 1).round()


def _ifelse(test: Any, yes: Any, no: Any, *, context: Context) -> Any:
    # As in R, a factor gives its level numbers.
    yes, no = _number_levels(yes, context, "yes_levels"), _number_levels(no, context, "no_levels")
    is_text_result = is_text(yes) or is_text(no)
    condition, a, b = broadcast_rows(
        read_vector(test, "test"), *map(read_strings if is_text_result else read_vector, (yes, no))
    )
    result = np.where(np.isnan(condition), np.nan, np.where(condition != 0, a, b))[: len(test)]
    if is_text_result:
        return make_factor(result, "text")
    return _as_logical(result) if isinstance(yes, Factor) and isinstance(no, Factor) else result


def _number_levels(x: Any, context: Context, key: str) -> Any:
    """Replace a factor by each row's level number, from 1, among the training levels. Other values are unchanged."""
    if key not in context.state:
        if not is_text(x) or x.kind != "factor":
            return x
        context.require_all_rows()
        context.state[key] = x.levels
    codes = recode_to_training_levels(x, context.state[key])
    return np.where(codes < 0, np.nan, codes + 1.0)


def _as_numeric(x: Any, *, context: Context) -> Floats:
    x = _number_levels(x, context, "levels")
    if not is_text(x):
        return read_vector(x)
    parsed = x.map_levels(pd.to_numeric(np.array(x.levels, dtype=object), errors="coerce"))
    is_unparsed = np.isnan(parsed) & (x.codes >= 0)
    if is_unparsed.any():
        warn_user(
            f"Text such as {x.levels[x.codes[is_unparsed][0]]!r} in the formula is not a number, and counts as missing."
        )
    return parsed


def _as_integer(x: Any, *, context: Context) -> Floats:
    values = _as_numeric(x, context=context)
    return np.where(abs(values) < 2**31, np.trunc(values), np.nan)


def _cbind(first: Any, /, *others: Any, context: Context) -> Matrix:
    parts = [read_numbers(part) for part in (first, *others)]
    rows = len(broadcast_rows(*(np.empty(len(part), dtype=bool) for part in parts))[0])
    names: list[str] = []
    for (tag, node), value, part in zip(context.arguments, (first, *others), parts, strict=True):
        name = tag or (str(node.value) if node.kind == "name" else "")
        names += (value.names or [""] * part.shape[1]) if part.ndim == 2 else [name]
    values = np.column_stack([np.broadcast_to(part, (rows, *part.shape[1:])) for part in parts])
    return Matrix(values, names if any(names) else None)


def _make_surv(time: Any, time2: Any = None, event: Any = None, type: Any = None) -> Surv:
    return Surv(time, time2, event, None if type is None else read_strings(type)[0])


_ARITHMETIC = {"*": np.multiply, "/": np.divide, "^": np.power, "%%": np.mod, "%/%": np.floor_divide}

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    **{symbol: functools.partial(_apply_elementwise, function) for symbol, function in _ARITHMETIC.items()},
    **COMPARISONS,
    "+": _add,
    "-": _subtract,
    "&": functools.partial(_apply_logical_operator, False),
    "|": functools.partial(_apply_logical_operator, True),
    ":": _colon,
}

_MATH_FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    **{name: getattr(np, name) for name in ("sign", "sqrt", "floor", "trunc", "exp", "expm1")},
    **{name: getattr(np, name) for name in ("log1p", "log2", "log10", "sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "ceiling": np.ceil,
    "gamma": lambda x: _load_special_function("gamma")(np.where(x == 0, np.nan, x)),
    "lgamma": _load_special_function("gammaln"),
    "plogis": _load_special_function("expit"),
    "qlogis": _load_special_function("logit"),
    "pnorm": _load_special_function("ndtr"),
    "qnorm": _load_special_function("ndtri"),
}

FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _make_math_function(function, name) for name, function in _MATH_FUNCTIONS.items()},
    "I": lambda x: x,
    "abs": lambda x: keep_precision(_apply_elementwise(np.abs, x), x),
    "as.matrix": lambda x: wrap_like(read_numbers(x), x),
    "offset": lambda object: wrap_like(read_numbers(object), object),
    "log": _log,
    "round": _round,
    "signif": _signif,
    "pmin": _make_parallel_extreme(np.minimum, np.fmin),
    "pmax": _make_parallel_extreme(np.maximum, np.fmax),
    "xor": lambda x, y: compare(operator.ne, _as_logical(x), _as_logical(y)),
    "is.na": lambda x: make_logical(is_missing(x)),
    "is.finite": lambda x: make_logical(np.isfinite(read_vector(x))),
    "ifelse": _ifelse,
    "as.numeric": _as_numeric,
    "as.double": _as_numeric,
    "as.integer": _as_integer,
    "as.logical": _as_logical,
    "c": combine,
    "cbind": _cbind,
    "Surv": _make_surv,
}
