"""R's `seq`."""

import math
import sys
from collections.abc import Sized
from typing import Any

import numpy as np

from rcompat._output.call import r_function
from rcompat._runtime.types import Floats
from rcompat._runtime.validation import check_float, require_memory


@r_function("seq")
def seq(
    from_: Any = None,
    to: float | None = None,
    by: float | None = None,
    length_out: float | None = None,
    along_with: Sized | None = None,
) -> np.ndarray:
    """A regular sequence, with exactly the doubles that R's `seq` gives.

    Parameters
    ----------
    from_, to : float, optional
        The first and last values, both included. `seq(n)` is 1 to n, and `seq(items)` is 1 to `len(items)`.
    by : float, optional
        The step.
    length_out : int, optional
        The number of values.
    along_with : sequence, optional
        Take the number of values from its length.

    Returns
    -------
    ndarray
        Floats, so that `10 ** seq(0, 20)` cannot overflow. Only a plain count from 1, such as `seq(n)`, gives integers.

    Examples
    --------
    >>> seq(0, 1, length=5).tolist()
    [0.0, 0.25, 0.5, 0.75, 1.0]
    """
    has_one_argument = all(value is None for value in (to, by, length_out, along_with))
    is_count = has_one_argument or (from_ is None and to is None and by is None)
    if has_one_argument and from_ is not None:
        if isinstance(from_, Sized) and not isinstance(from_, str):
            from_, along_with = None, from_
        else:
            check_float(from_, "from_")
            from_, to = 1, from_
    if along_with is not None:
        if not isinstance(along_with, Sized):
            raise TypeError("along_with must be a sequence, whose length is used.")
        length_out = len(along_with)
    arguments = {"from_": from_, "to": to, "by": by}
    first, last, step = (None if value is None else check_float(value, name) for name, value in arguments.items())
    if length_out is None:
        values = _step_through(1.0 if first is None else first, 1.0 if last is None else last, step)
    else:
        count = math.ceil(check_float(length_out, "length_out", 0))
        if first is not None and last is not None:
            if step is not None:
                raise ValueError("Give only three of from_, to, by and length_out.")
            return _interpolate(first, last, count)
        if last is not None and step is not None:
            values = last - _make_range(count)[::-1] * step
        elif last is not None:
            values = _interpolate(last - (count - 1), last, count)
        else:
            values = (1.0 if first is None else first) + _make_range(count) * (1.0 if step is None else step)
    return values.astype(np.int64) if is_count else values


def _make_range(count: float) -> Floats:
    require_memory(count, "The sequence")
    return np.arange(math.floor(count), dtype=np.float64)


def _interpolate(first: float, last: float, count: int) -> Floats:
    values = first + _make_range(count) * ((last - first) / max(count - 1, 1))
    if count > 1:
        values[-1] = last
    return values


def _step_through(first: float, last: float, step: float | None) -> Floats:
    span = last - first
    if step is None:
        return first + math.copysign(1, span) * _make_range(abs(span) + 1 + 2**-23)
    if span == 0:
        return np.array([first])
    if step == 0 or span / step < 0:
        raise ValueError(f"by must be {'positive' if span > 0 else 'negative'} to get from {first:g} to {last:g}.")
    if abs(span) < 100 * sys.float_info.epsilon * max(abs(first), abs(last)):
        return np.array([first])
    values = first + _make_range(np.floor(span / step + 1e-10) + 1) * step
    return np.minimum(values, last) if step > 0 else np.maximum(values, last)
