"""One column of any NumPy or pandas type, as numbers or a factor."""

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rcompat._data.text_checks import diagnose_numeric_text
from rcompat._data.values import Factor, make_factor, make_labelled_factor, make_logical
from rcompat._runtime.types import Bools, Floats

_NUMERIC_KINDS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_TIMESTAMP_PROBLEM = (
    "holds times, which R counts in days or in seconds according to their class. "
    "Use .dt.date for R's Date (days since 1970), or make them numbers, as .dt.days does for durations"
)


@dataclass(eq=False)
class UnsupportedColumn:
    """A column that no model can use. It raises only if a formula uses it, so `y ~ . - when` works."""

    problem: str
    missing: Bools

    def __len__(self) -> int:
        return len(self.missing)

    def __getitem__(self, rows: Any) -> "UnsupportedColumn":
        return UnsupportedColumn(self.problem, self.missing[rows])


Column = Floats | Factor | UnsupportedColumn


def read_column(values: Any) -> Column:
    """Convert a Series, or a 1-D NumPy or pandas array. Float64 data is not copied."""
    if isinstance(values, (pd.Series, pd.Index)):
        values = values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array
    if isinstance(values, np.ndarray):
        return _read_numpy_column(values)
    if isinstance(values, pd.Categorical):
        return make_labelled_factor(values.codes, values.categories.to_numpy(), bool(values.ordered))
    if isinstance(values, pd.arrays.DatetimeArray | pd.arrays.TimedeltaArray):
        return UnsupportedColumn(_TIMESTAMP_PROBLEM, values.isna())
    if isinstance(values.dtype, pd.ArrowDtype) and hasattr(values.dtype.pyarrow_dtype, "index_type"):
        return read_column(values.__arrow_array__().to_pandas())  # a dictionary, which is Arrow's factor
    if values.dtype.kind in "iuf":
        return values.to_numpy(dtype=np.float64, na_value=np.nan)
    if isinstance(values.dtype, pd.StringDtype):
        return make_factor(values, "text")
    return _read_object_column(np.asarray(values, dtype=object))


def _read_numpy_column(values: Any) -> Column:
    if isinstance(values, np.ma.MaskedArray):
        return _read_object_column(np.array(values.tolist(), dtype=object))  # masked cells become None
    kind = values.dtype.kind
    if kind in "iuf":
        return values.astype(np.float64, copy=False)
    if kind == "b":
        return make_logical(values)
    if values.dtype == "datetime64[D]":
        return np.where(np.isnat(values), np.nan, values.astype(np.int64))  # R's Date: days since 1970
    if kind in "mM":
        return UnsupportedColumn(_TIMESTAMP_PROBLEM, np.isnat(values))
    if kind in "SU":  # one Python string for each level, not for each row
        distinct = np.unique(values)
        return _read_object_column(distinct.astype(str).astype(object))[np.searchsorted(distinct, values)]
    return _read_object_column(values.astype(object, copy=False))


def _read_object_column(values: Any) -> Column:
    missing = pd.isna(values)
    present = values[~missing] if missing.any() else values
    inferred_type = pd.api.types.infer_dtype(present)
    if inferred_type in _NUMERIC_KINDS:
        return _convert_to_doubles(values, missing)
    if inferred_type == "boolean":
        return make_logical(np.where(missing, False, values).astype(bool), missing)
    if inferred_type == "date":
        codes, distinct = pd.factorize(values, size_hint=1)  # NumPy is slow to read each date
        return _read_numpy_column(np.array([*distinct, "NaT"], dtype="datetime64[D]")[codes])
    if inferred_type.startswith(("date", "time", "period")):
        return UnsupportedColumn(_TIMESTAMP_PROBLEM, missing)
    if inferred_type != "string":  # a spreadsheet's column may mix numbers with text, or with True and False
        kinds = set(map(type, present))
        for kind in kinds:
            if not issubclass(kind, str | numbers.Real | np.bool_):
                return UnsupportedColumn(f"holds {kind.__name__} values. Convert them to numbers or text", missing)
        if not any(issubclass(kind, str) for kind in kinds):
            return _convert_to_doubles(values, missing)
    return make_factor(values, "text")


def _convert_to_doubles(values: Any, missing: Bools) -> Column:
    try:
        return np.where(missing, np.nan, values).astype(np.float64)
    except OverflowError:
        return UnsupportedColumn("holds an integer too large for a double", missing)


def as_numbers(column: Column, subject: str, remedy: str = "") -> Floats:
    """A column's numbers, with logicals as 0 and 1. Errors begin with `subject`."""
    if isinstance(column, np.ndarray):
        return np.asarray(column, dtype=np.float64)
    if isinstance(column, UnsupportedColumn):
        raise TypeError(f"{subject} {column.problem}.")
    if column.kind == "logical":
        return column.map_levels([0, 1])
    problem = diagnose_numeric_text(column)
    if problem:
        raise ValueError(f"{subject} {problem}.")
    kind = "text" if column.kind == "text" else "a factor"
    examples = ", ".join(map(repr, column.levels[:3])) + (", ..." if len(column.levels) > 3 else "")
    raise ValueError(f"{subject} must be numeric, but is {kind} ({examples}).{remedy}")


def is_missing(value: Any) -> Bools:
    """Which rows of a column, or of anything that NumPy reads as a matrix, have a missing value."""
    if isinstance(value, Factor):
        return value.codes < 0
    if isinstance(value, UnsupportedColumn):
        return value.missing
    missing = np.isnan(value)
    return missing if missing.ndim == 1 else missing.any(axis=1)
