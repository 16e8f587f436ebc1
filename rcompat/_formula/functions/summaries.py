"""Functions of a whole column, and `seq`, which makes breaks and knots."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rcompat._data import Factor
from rcompat._formula.functions.arguments import (
    MAX_SEQUENCE,
    Context,
    is_text,
    read_bool,
    read_integer,
    read_scalar,
    read_vector,
)
from rcompat._formula.functions.dates import keep_date_class
from rcompat._random.seq import seq
from rcompat._runtime.types import Floats


def _make_aggregate(
    statistic: Callable[[Floats], Any], min_count: int = 1, keeps_dates: bool = False
) -> Callable[..., Floats]:
    def apply(x: Any, *, na_rm: Any = False) -> Floats:
        values = read_vector(x)
        values = values[~np.isnan(values)] if read_bool(na_rm, "na.rm") else values
        result = np.atleast_1d(statistic(values) if len(values) >= min_count else np.nan).astype(np.float64)
        return keep_date_class(result, x) if keeps_dates else result

    return apply


def compute_quantiles(values: Floats, probabilities: Floats) -> Floats:
    """R's default quantiles (type 7). Between equal neighbours the result is exactly their value."""
    ordered = np.sort(values)
    position = 1 + (len(ordered) - 1) * probabilities
    low, high = ordered[np.floor(position).astype(int) - 1], ordered[np.ceil(position).astype(int) - 1]
    fraction = position - np.floor(position)
    return np.where(low == high, low, (1 - fraction) * low + fraction * high)


def _quantile(x: Any, probs: Any = None, na_rm: Any = False) -> Floats:
    values, probabilities = read_vector(x), np.linspace(0, 1, 5) if probs is None else read_vector(probs, "probs")
    if not ((probabilities >= 0) & (probabilities <= 1)).all():
        raise ValueError("probs must lie between 0 and 1")
    missing = np.isnan(values)
    if missing.all() or (missing.any() and not read_bool(na_rm, "na.rm")):
        raise ValueError("x has missing values. Add na.rm = TRUE")
    return compute_quantiles(values[~missing], probabilities)


def _rank(x: Any, *, context: Context) -> Floats:
    """Average ranks, with missing values last. A new value is ranked among the training values."""
    context.require_all_rows()
    values = read_vector(x)
    missing, is_training = np.isnan(values), "sorted" not in context.state
    training = context.state.setdefault("sorted", np.sort(values))
    ranks = (np.searchsorted(training, values, "left") + np.searchsorted(training, values, "right") + 1) / 2
    if is_training:
        ranks[missing] = np.arange(np.count_nonzero(~missing), len(values)) + 1
    elif not np.isnan(training[-1]):
        ranks[missing] = np.nan
    return ranks


def _get_levels(x: Any) -> Factor:
    if not is_text(x):
        raise ValueError("x must be a factor")
    return Factor(np.arange(len(x.levels)), x.levels, kind="text")


def _seq(from_: Any = 1, to: Any = None, by: Any = None, length_out: Any = None) -> Floats:
    start = read_scalar(from_, "from")
    end, step = (None if value is None else read_scalar(value, name) for value, name in ((to, "to"), (by, "by")))
    count = None if length_out is None else read_integer(length_out, "length.out", 1, MAX_SEQUENCE)
    if end is None and count is None:
        start, end = 1.0, start
    if count is None and end is not None and abs(end - start) > MAX_SEQUENCE * abs(step or 1):
        raise ValueError(f"the sequence would be longer than {MAX_SEQUENCE:,}")
    return keep_date_class(np.asarray(seq(start, end, step, count), dtype=np.float64), from_)


# The evaluator stores their results, so on new data they are not called again.
AGGREGATES: dict[str, Callable[..., Any]] = {
    "mean": _make_aggregate(lambda x: x.mean(dtype=np.longdouble), keeps_dates=True),
    "median": _make_aggregate(np.median, keeps_dates=True),
    "sum": _make_aggregate(np.sum, 0),
    "min": _make_aggregate(np.min, keeps_dates=True),
    "max": _make_aggregate(np.max, keeps_dates=True),
    "range": _make_aggregate(lambda x: [x.min(), x.max()], keeps_dates=True),
    "sd": _make_aggregate(lambda x: x.std(ddof=1), 2),
    "var": _make_aggregate(lambda x: x.var(ddof=1), 2),
    "IQR": _make_aggregate(
        lambda x: np.nan if np.isnan(x).any() else np.diff(compute_quantiles(x, np.array([0.25, 0.75])))
    ),
    "length": _make_aggregate(len, 0),
    "quantile": _quantile,
    "levels": _get_levels,
    "nlevels": lambda x: np.array([float(len(_get_levels(x)))]),
}

FUNCTIONS: dict[str, Callable[..., Any]] = {**AGGREGATES, "rank": _rank, "seq": _seq}
