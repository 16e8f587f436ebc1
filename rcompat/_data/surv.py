"""Survival times."""

import copy
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rcompat._data.column import UnsupportedColumn, as_numbers
from rcompat._data.vectors import as_column
from rcompat._output.call import Call, r_function
from rcompat._output.format import format_numbers
from rcompat._output.printing import format_vector
from rcompat._runtime.serialization import public_result
from rcompat._runtime.types import Floats
from rcompat._runtime.validation import match_arg, warn_user


@public_result("rcompat")
@dataclass(eq=False, repr=False, init=False)
class Surv:
    """A response of survival times, as made by `Surv` in R's survival package.

    Call it as `Surv(time, event)` for right-censored times, or `Surv(start, stop, event)` for intervals at risk.
    `surv[rows]` selects rows, and `np.asarray(surv)` gives the two or three columns.

    Parameters
    ----------
    time : array of shape (n,)
        The follow-up time, or the start of the interval.
    time2 : array of shape (n,), optional
        The end of the interval. With two arguments, it is the event.
    event : array of shape (n,), optional
        Censored and dead as 0 and 1, as 1 and 2, or as False and True. If left out, everyone has the event.
    type : {"right", "counting"}, optional
        R's other kinds of censoring are not ported.

    Attributes
    ----------
    start : array of shape (n,), or None for right-censored times
    stop : array of shape (n,)
    status : array of shape (n,)
        0.0 or 1.0. Like the times, it is NaN where missing.
    strata : labels of shape (n,), or None
        Set by `stratifySurv`, or by `strata()` in a formula.
    index : pandas Index, or None
        The row labels of `time`, which a fit checks against those of `x`.

    Notes
    -----
    A status outside these codings is an error. R turns it into NA and, given 0, 1 and 2, recodes the rest.

    Examples
    --------
    >>> from rcompat import Surv
    >>> Surv([5, 8, 12], [True, True, False])
    [1]  5   8  12+
    """

    start: Floats | None
    stop: Floats
    status: Floats
    strata: Any
    index: pd.Index | None

    @r_function("Surv", matched=False)
    def __init__(self, time: Any, time2: Any = None, event: Any = None, type: str | None = None) -> None:
        if event is None:
            time2, event = None, time2
        if type is not None and (match_arg(type, "type", ["right", "counting"]) == "right") != (time2 is None):
            raise ValueError("type='right' takes a time and an event; type='counting' a start, a stop and an event.")
        first = _copy_numbers(time, "time", None, None)
        row_count, index = len(first), time.index if isinstance(time, pd.Series) else None
        self.start, self.stop = (
            (None, first) if time2 is None else (first, _copy_numbers(time2, "time2", row_count, index))
        )
        self.status = (
            np.ones(row_count) if event is None else _recode_status(_copy_numbers(event, "event", row_count, index))
        )
        self.strata = None
        self.index = index
        self.call: Call | None = None  # for the Call line of a fit that is given it unnamed; not saved
        if self.start is not None and (is_empty := self.start >= self.stop).any():
            warn_user(f"Surv: {is_empty.sum()} intervals do not stop after they start, and count as missing.")
            self.start[is_empty] = np.nan

    def with_strata(self, strata: Any) -> "Surv":
        """Return a copy with these strata: integer codes, or a Categorical."""
        stratified = copy.copy(self)
        stratified.strata, stratified.call = strata, None
        return stratified

    def __len__(self) -> int:
        return len(self.stop)

    def __getitem__(self, rows: Any) -> "Surv":
        if isinstance(rows, tuple):
            raise TypeError("A Surv is indexed by rows only. For a column, use .start, .stop or .status.")
        indices = np.atleast_1d(np.arange(len(self))[rows])
        selected = copy.copy(self)
        selected.call = None
        for field in fields(self):
            values = getattr(self, field.name)
            setattr(selected, field.name, None if values is None else values[indices])
        return selected

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        columns = [column for column in (self.start, self.stop, self.status) if column is not None]
        return np.asarray(np.column_stack(columns), dtype=dtype)

    def __repr__(self) -> str:
        marks = np.where(
            np.isnan(self.status), "?", np.where(self.status == 0, "+", "" if self.start is not None else " ")
        )
        cells = [time + mark for time, mark in zip(format_numbers(self.stop), marks.tolist(), strict=True)]
        if self.start is not None:
            cells = [f"({start},{stop}]" for start, stop in zip(format_numbers(self.start), cells, strict=True)]
        return format_vector(cells, quote=False) if cells else "character(0)"


def _copy_numbers(value: Any, argument: str, row_count: int | None, index: pd.Index | None) -> Floats:
    remedy = " Compare it with the value that means an event, as in status == 'dead'." if argument == "event" else ""
    column = value if isinstance(value, UnsupportedColumn) else as_column(value, argument, row_count, index)
    return column.copy() if isinstance(column, np.ndarray) else as_numbers(column, argument, remedy)


def _recode_status(event: Floats) -> Floats:
    is_one_or_missing = (event == 1) | np.isnan(event)
    if (is_one_or_missing | (event == 0)).all():
        return event
    if (is_one_or_missing | (event == 2)).all():
        return np.subtract(event, 1, out=event)
    examples = ", ".join(f"{value:g}" for value in np.unique(event[~np.isnan(event)])[:5])
    raise ValueError(
        f"event must be coded 0/1, 1/2 or False/True, but has the values {examples}. "
        "Compare it with the value that means an event, as in status == 2."
    )
