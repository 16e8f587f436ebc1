"""Arguments with one value per row."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rcompat._data.alignment import require_same_order
from rcompat._data.column import Column, UnsupportedColumn, as_numbers, read_column
from rcompat._data.foreign import convert_polars_column
from rcompat._data.table import as_frame, is_frame, require_in_memory
from rcompat._data.values import Factor, make_factor
from rcompat._runtime.types import Floats


def as_vector(value: Any, argument: str, row_count: int | None = None, index: pd.Index | None = None) -> Floats:
    """Finite numbers as a contiguous float64 vector, which may share memory with `value` and must not be modified."""
    numbers = as_numbers(as_column(value, argument, row_count, index), argument)
    if np.count_nonzero(np.isfinite(numbers)) < len(numbers):
        row = int(np.argmin(np.isfinite(numbers)))
        raise make_non_finite_error(argument, numbers[row], row, _get_row_labels(value, index))
    return np.ascontiguousarray(numbers)


def as_weights(value: Any, row_count: int | None = None, index: pd.Index | None = None) -> Floats:
    """Case weights: `as_vector`, and none negative."""
    weights = as_vector(value, "weights", row_count, index)
    if weights.min() < 0:
        raise ValueError(f"weights must not be negative, but one is {weights.min():g}.")
    return weights


def as_factor(value: Any, argument: str, row_count: int | None = None, index: pd.Index | None = None) -> Factor:
    """Labels of any kind as R's `as.factor` codes them, in int64. A Categorical keeps its levels, unused ones too."""
    column = _flatten(value, argument, row_count, index)
    if not isinstance(column, Factor):
        is_integer = column.dtype.kind in "iu" and not np.ma.is_masked(column) and not pd.isna(column).any()
        column = np.asarray(column) if is_integer else read_column(column)
    if isinstance(column, np.ndarray):
        column = make_factor(column)
    if isinstance(column, UnsupportedColumn):
        raise TypeError(f"{argument} {column.problem}.")
    if np.count_nonzero(column.codes < 0):
        raise make_non_finite_error(argument, np.nan, int(np.argmin(column.codes)), _get_row_labels(value, index))
    factor = column if column.kind == "factor" else column.drop_unused_levels()
    return replace(factor, codes=factor.codes.astype(np.int64))


def as_column(value: Any, argument: str, row_count: int | None = None, index: pd.Index | None = None) -> Column:
    """Numbers or a factor, whichever `value` holds, with missing values left in."""
    flat = _flatten(value, argument, row_count, index)
    return flat if isinstance(flat, Factor) else read_column(flat)


def require_rows(count: int, argument: str, row_count: int | None) -> None:
    """Refuse an argument of the wrong length."""
    if row_count is not None and count != row_count:
        raise ValueError(f"{argument} has length {count}, but {row_count} values are needed.")


def make_non_finite_error(subject: str, value: float, row: int, index: pd.Index | None) -> ValueError:
    """The error for a missing or infinite value."""
    location = (
        f"at position {row} (from 0)" if index is None else f"in the row labelled {index[row : row + 1].item()!r}"
    )
    description = "a missing value" if np.isnan(value) else "an infinite value"
    return ValueError(f"{subject} has {description} {location}. Drop such rows, or replace the values.")


def as_array(value: Any, argument: str) -> Any:
    """A NumPy array from anything like one, without turning a list's numbers into text or losing a mask."""
    if type(value) is np.ndarray:
        return value
    require_in_memory(value, argument)
    if value is None or isinstance(value, str | bytes | Set | Mapping | Iterator) or callable(value):
        description = "None" if value is None else f"a {type(value).__name__}"
        raise TypeError(f"{argument} must be an array, a list or a pandas object, not {description}.")
    if np.ma.isMaskedArray(value):
        return value
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"The rows of {argument} differ in length.") from None
    return np.asarray(value, dtype=object) if array.dtype.kind == "U" and isinstance(value, list | tuple) else array


def _get_row_labels(value: Any, index: pd.Index | None) -> pd.Index | None:
    return value.index if isinstance(value, pd.Series | pd.DataFrame) else index


def _flatten(value: Any, argument: str, row_count: int | None, index: pd.Index | None) -> Any:
    if type(value) is not np.ndarray or value.ndim != 1 or value.dtype.names:
        require_same_order(value, argument, index)
        if not isinstance(value, (Factor, pd.Series, pd.Index, pd.api.extensions.ExtensionArray)):
            value = _convert_to_1d(value, argument)
    require_rows(len(value), argument, row_count)
    return value


def _convert_to_1d(value: Any, argument: str) -> Any:
    if is_frame(value) and not isinstance(value, Mapping):
        frame = as_frame(value, argument)
        if frame.shape[1] != 1:
            raise ValueError(f"{argument} must be a single column, but has {frame.shape[1]}.")
        return frame.iloc[:, 0]
    library = type(value).__module__.partition(".")[0]
    if library == "polars" and hasattr(value, "dtype"):
        import narwhals as nw

        return convert_polars_column(nw.from_native(value, series_only=True))
    if library == "pyarrow" and hasattr(value, "to_pandas"):
        return value.to_pandas()
    array = as_array(value.toarray() if hasattr(value, "tocsc") and 1 in value.shape else value, argument)
    if array.ndim > 2 or (array.ndim == 2 and 1 not in array.shape):
        raise ValueError(f"{argument} must be a vector, but has shape {array.shape}.")
    return array.reshape(-1)
