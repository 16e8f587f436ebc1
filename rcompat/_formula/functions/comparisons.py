"""R's relational operators and %in%. Numbers are compared in the column's own type."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import Factor, make_factor, make_logical
from rcompat._data.foreign import MAX_EXACT_INTEGER
from rcompat._formula.functions.arguments import broadcast_rows, is_text, read_factor, read_vector, round_to_column_type
from rcompat._formula.functions.dates import coerce_to_dates


def compare(relation: Callable[[Any, Any], Any], left: Any, right: Any) -> Factor:
    """Apply a relation to numbers, dates, text or factors. The result is missing where either operand is."""
    left, right = coerce_to_dates(left, right), coerce_to_dates(right, left)
    if not is_text(left) and not is_text(right):
        left, right = broadcast_rows(*_convert_to_common_type(left, right))
        return make_logical(relation(left, right), pd.isna(left) | pd.isna(right))
    has_factor = any(is_text(side) and side.kind == "factor" for side in (left, right))
    left, right = _convert_to_levels(left, right), _convert_to_levels(right, left)
    ordered = next((side for side in (left, right) if side.ordered), None)
    levels = make_factor(np.array(left.levels + right.levels, dtype=object)).levels
    if relation not in (operator.eq, operator.ne):
        if ordered is None and has_factor:
            raise ValueError("the levels of an unordered factor have no order")
        if ordered is not None and len(levels) > len(ordered.levels):
            raise ValueError(f"{next(level for level in levels if level not in ordered.levels)!r} is not a level")
        levels = levels if ordered is None else ordered.levels
    left, right = broadcast_rows(left.recode(levels), right.recode(levels))
    return make_logical(relation(left, right), (left < 0) | (right < 0))


def _match_set(x: Any, table: Any) -> Factor:
    """`x %in% table`, which is never missing."""
    x, table = coerce_to_dates(x, table), coerce_to_dates(table, x)
    if is_text(x) or is_text(table):
        x, table = _convert_to_levels(x, table), _convert_to_levels(table, x)
        is_member = x.recode(table.drop_unused_levels().levels) >= 0
        return make_logical(is_member | ((x.codes < 0) & (table.codes < 0).any()))
    x, table = _convert_to_common_type(x, table)
    members = set(table.tolist())
    is_member = np.array([value in members for value in x], bool) if x.dtype == object else np.isin(x, table)
    return make_logical(is_member | (pd.isna(x) & pd.isna(table).any()))


def _has_exact_integers(value: Any) -> bool:
    """Whether the value is a vector of integers that doubles would round."""
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "iuO":
        return False
    return value.dtype == object or bool((np.abs(value, dtype=float) >= MAX_EXACT_INTEGER).any())


def _convert_to_common_type(left: Any, right: Any) -> list[Any]:
    """Two vectors of doubles, or of Python numbers, which compare integers of any size exactly."""
    if _has_exact_integers(left) or _has_exact_integers(right):
        return [(side if _has_exact_integers(side) else read_vector(side)).astype(object) for side in (left, right)]
    return [round_to_column_type(read_vector(left), right), round_to_column_type(read_vector(right), left)]


def _convert_to_levels(value: Any, other: Any) -> Factor:
    """One side of a comparison with text. A number takes the text's format, whether that is 100000 or 1e+05."""
    if _has_exact_integers(value):
        return make_factor(value)
    return value if isinstance(value, Factor) else read_factor(value).match_level_format(read_factor(other).levels)


_RELATIONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
COMPARISONS: dict[str, Callable[[Any, Any], Factor]] = {
    **{symbol: functools.partial(compare, relation) for symbol, relation in _RELATIONS.items()},
    "%in%": _match_set,
}
