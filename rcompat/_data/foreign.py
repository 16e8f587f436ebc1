"""Conversion of Polars and Arrow data, through narwhals."""

from typing import Any

import numpy as np
import pandas as pd

MAX_EXACT_INTEGER = 2**53  # doubles hold every integer up to this
_MIN_INTERNED_ROWS = 10_000  # rows beyond which equal texts share one Python string


def convert_foreign_frame(data: Any, argument: str) -> Any:
    """A Polars frame wrapped in narwhals, or any other library's frame as pandas."""
    import narwhals as nw

    frame = nw.from_native(data, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        raise TypeError(f"{argument} is a {type(data).__name__}, not a data frame in memory. Collect it first.")
    # Polars' own conversion needs pyarrow, which its users may not have.
    if frame.implementation.is_polars():
        return frame
    converted = frame.to_pandas()
    for name in frame.columns:
        if (integers := _read_large_integers(frame.get_column(name))) is not None:
            converted[name] = integers
    return converted


def _read_large_integers(column: Any) -> Any:
    """A narwhals Series of integers with nulls as a pandas array, if the usual conversion to doubles would round it."""
    import narwhals as nw

    if column.dtype not in (nw.Int64, nw.UInt64) or column.null_count() in (0, len(column)):
        return None
    is_large = max(int(column.max()), -int(column.min())) >= MAX_EXACT_INTEGER
    return pd.array(column.to_list(), dtype=str(column.dtype)) if is_large else None


def convert_polars_column(column: Any) -> Any:
    """A narwhals Series as a NumPy or pandas array."""
    import narwhals as nw

    dtype = column.dtype
    if (integers := _read_large_integers(column)) is not None:
        return integers
    if dtype == nw.Enum:
        return pd.Categorical.from_codes(_get_enum_codes(column), dtype.categories)
    if dtype in (nw.String, nw.Categorical) and len(column) > _MIN_INTERNED_ROWS:
        labels = column.drop_nulls().unique().to_list()
        return np.array([*labels, None], dtype=object)[_get_enum_codes(column.cast(nw.Enum(labels)))]
    values = (column.cast(nw.Float64) if dtype in (nw.Int128, nw.UInt128) else column).to_numpy()
    if dtype == nw.Date:
        return values.astype("datetime64[D]").astype(object)  # pandas would make timestamps of NumPy's days
    return values if values.ndim == 1 else pd.Series(list(values)).array


def _get_enum_codes(enum: Any) -> Any:
    return enum.to_native().to_physical().cast(int).fill_null(-1).to_numpy()
