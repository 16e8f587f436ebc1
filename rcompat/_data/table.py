"""Data frames of any library, read one column at a time."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_scalar

from rcompat._data.alignment import require_consistent_rows
from rcompat._data.column import Column, as_numbers, read_column
from rcompat._data.foreign import MAX_EXACT_INTEGER, convert_foreign_frame, convert_polars_column
from rcompat._data.values import Dates, Factor, Matrix, is_sparse, make_factor
from rcompat._runtime.types import Ints
from rcompat._runtime.validation import suggest_name

_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


def is_partitioned(data: Any) -> bool:
    """Whether `data` is a Dask collection. Dask is not imported."""
    return hasattr(type(data), "__dask_graph__")


def require_in_memory(data: Any, argument: str) -> None:
    """Refuse a Dask collection."""
    if is_partitioned(data):
        raise TypeError(
            f"{argument} is a Dask collection. Only regsubsets, glmnet and their cross-validations take "
            "one, as a DataFrame with a formula. Call .compute() to bring it into memory."
        )


def is_frame(data: Any) -> bool:
    """Whether `data` holds named columns."""
    if isinstance(data, np.ndarray):
        return data.dtype.names is not None
    return isinstance(data, (pd.DataFrame, Mapping)) or hasattr(type(data), "columns")


def as_frame(data: Any, argument: str = "data") -> pd.DataFrame:
    """A pandas frame from pandas, Polars, Arrow, a dict of columns or a record array."""
    return data if isinstance(data, pd.DataFrame) else as_table(data, argument).frame


def as_table(data: Any, argument: str = "data") -> "DataTable":
    """Wrap anything that `as_frame` accepts."""
    if isinstance(data, DataTable):
        return data
    if isinstance(data, pd.DataFrame):
        return DataTable(data, data.index, argument)
    require_in_memory(data, argument)
    if not is_frame(data):
        description = "None" if data is None else f"a {type(data).__name__}"
        raise TypeError(
            f"{argument} must be a data frame (pandas, Polars, Arrow) or a dict of columns, not {description}."
        )
    if isinstance(data, Mapping):
        return MappingTable(data, argument)
    if isinstance(data, np.ndarray):
        return DataTable(
            _convert_mapping({name: data[name] for name in data.dtype.names or ()}, argument), None, argument
        )
    return DataTable(convert_foreign_frame(data, argument), None, argument)


def _require_same_index(values: Iterable[Any], argument: str) -> None:
    series = [column for column in values if isinstance(column, pd.Series)]
    if any(not column.index.equals(series[0].index) for column in series):
        raise ValueError(f"The Series in {argument} have different indexes. Join them into one DataFrame first.")


def _convert_mapping(data: Mapping[Any, Any], argument: str) -> pd.DataFrame:
    _require_same_index(data.values(), argument)
    try:
        is_one_row = all(map(is_scalar, data.values()))
        return pd.DataFrame([dict(data)] if is_one_row else dict(data), copy=False)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{argument} must hold one-dimensional columns of equal length: {error}.") from None


def get_column_names(frame: pd.DataFrame) -> list[str]:
    """The frame's column labels as text."""
    return list(map(str, frame.columns.to_numpy(object).tolist()))


def get_column_array(frame: pd.DataFrame, index: int) -> Any:
    """The NumPy or pandas array behind a column: the caller's memory, which must not be modified.

    This and `is_one_block` are our only uses of private names of pandas. The public ways build a Series first, which
    takes 30 times as long and would be most of the time of a small fit.
    """
    return frame._get_column_array(index)


def is_one_block(frame: pd.DataFrame) -> bool:
    """Whether pandas holds all the columns as one array, which `to_numpy` then gives without copying."""
    return bool(frame._can_fast_transpose)


class DataTable:
    """A pandas frame, or a Polars one in narwhals, whose columns are converted only when asked for."""

    supports_dates = True
    uses_format_3_rules = True

    def __init__(self, frame: Any, index: pd.Index | None, argument: str) -> None:
        self._source, self.index, self.argument = frame, index, argument
        self.row_count, self.is_pandas = len(frame), isinstance(frame, pd.DataFrame)
        self.names: list[str] = get_column_names(frame) if self.is_pandas else frame.columns
        self._column_indices = dict(zip(self.names, range(len(self.names)), strict=True))
        if len(self._column_indices) < len(self.names):
            self._column_indices |= {
                name: -1 for column_index, name in enumerate(self.names) if self._column_indices[name] != column_index
            }

    @property
    def frame(self) -> pd.DataFrame:
        """All the columns, in pandas."""
        if not self.is_pandas:
            self._source = pd.DataFrame(
                {name: self.get_array(column_index) for column_index, name in enumerate(self.names)}, copy=False
            )
            self.is_pandas = True
        return self._source

    @property
    def row_labels(self) -> pd.Index | None:
        """The labels to check per-row arguments against. Unlike `index`, a mapping of Series has them too."""
        return self._source.index if self.is_pandas else None

    def get_array(self, index: int) -> Any:
        """A column as a NumPy or pandas array, which must not be modified."""
        if self.is_pandas:
            return get_column_array(self._source, index)
        return convert_polars_column(self._source.get_column(self.names[index]))

    def __contains__(self, name: str) -> bool:
        return name in self._column_indices

    def get_column_index(self, name: str) -> int:
        """The index of the only column with this name."""
        index = self._column_indices.get(name)
        if index is None:
            raise ValueError(f"{self.argument} has no column {name!r}.{suggest_name(name, self.names)}")
        if index < 0:
            raise ValueError(f"{self.argument} has several columns named {name!r}. Rename or drop all but one.")
        return index

    def __getitem__(self, name: str) -> Any:
        """A Column. Numbers keep their NumPy type, so that a tall frame is not copied twice."""
        values = self.get_array(self.get_column_index(name))
        if isinstance(values, np.ndarray) and values.dtype.kind in "iuf":
            return values
        column = read_column(values)
        if not self.supports_dates and isinstance(column, Factor) and column.labels.dtype.kind == "M":
            return replace(column, levels=list(map(str, column.labels)))
        return column

    def is_column(self, name: str) -> bool:
        """Whether `name` is a vector with one value per row."""
        return name in self

    def is_scalar(self, name: str) -> bool:
        """Whether `name` is a single value, which is repeated for each row."""
        return False

    def get_dot_names(self) -> list[str]:
        """The names that `.` in a formula can stand for."""
        return self.names

    def infer_row_count(self, names: Iterable[str]) -> None:
        """Take the number of rows from the entries that a formula names. A frame has it already."""

    def get_member_table(self, name: str) -> "DataTable":
        """The frame to the left of `$`."""
        raise ValueError(
            f"{name}$ needs {self.argument} to be a dict that holds the frame, as in {{{name!r}: {name}}}. "
            "With a data frame, write the column's name alone"
        )

    def select(self, names: Iterable[str] | None = None, rows: Ints | None = None) -> Any:
        """A copy of some columns and rows, which a fit can store and `as_table` can read. Absent names are ignored."""
        frame = self.frame
        if names is not None:
            frame = frame.iloc[:, np.isin(np.array(self.names, dtype=object), list(names))]
        return frame.copy(deep=not _COPIES_ON_WRITE) if rows is None else frame.take(rows)

    def has_integers(self, name: str) -> bool:
        return self.get_array(self.get_column_index(name)).dtype.kind in "iu"

    def get_operand(self, name: str) -> Any:
        """A column for a function or an operator, which must know whether its numbers are dates or float32."""
        column = self[name]
        if not isinstance(column, np.ndarray):
            return column
        values = self.get_array(self.get_column_index(name))
        if self.supports_dates and (values.dtype == "datetime64[D]" or infer_dtype(values) == "date"):
            return column.view(Dates)
        if not self.uses_format_3_rules:
            return column.astype(np.float64, copy=False)
        storage_type = getattr(values.dtype, "numpy_dtype", None) or getattr(values.dtype, "subtype", None)
        return column.astype(np.float32) if storage_type == np.float32 else column

    def get_exact_operand(self, name: str) -> Any:
        """`get_operand`, but as Python ints, with NaN where missing, if doubles would round the column's integers."""
        column = self.get_operand(name)
        if type(column) is not np.ndarray or not (np.abs(column, dtype=float) >= MAX_EXACT_INTEGER).any():
            return column
        values = self.get_array(self.get_column_index(name))
        if infer_dtype(values) not in ("integer", "integer-na"):
            return column
        return np.where(pd.isna(values), np.nan, np.asarray(values.astype(object)))

    def get_labels(self, name: str) -> Column:
        """A column that is to become a factor. Integers are written in full, where the double 100000 is 1e+05."""
        return (
            make_factor(self.get_array(self.get_column_index(name)))
            if self.has_integers(name)
            else self.get_operand(name)
        )


def apply_type_rules(table: DataTable, supports_dates: bool, uses_format_3_rules: bool) -> DataTable:
    """Copy `table` with the rules under which a fit read its training data, so that a saved fit stays the same model.

    Format 1 lacks `supports_dates`: dates are plain day counts, and timestamps have NumPy's names. Formats 1 and 2
    lack `uses_format_3_rules`: numbers are compared as doubles, numbers held as text are levels, and `cut` always
    writes a space before Inf.
    """
    table = copy.copy(table)
    table.supports_dates, table.uses_format_3_rules = supports_dates, uses_format_3_rules
    return table


class MappingTable(DataTable):
    """A mapping of vectors, matrices, frames and scalars. An entry is examined only when a formula names it.

    The entries may differ in length, so `row_count` is provisional until `infer_row_count` is called.
    """

    def __init__(self, entries: Mapping[Any, Any], argument: str) -> None:
        super().__init__(pd.DataFrame(columns=pd.Index(list(map(str, entries)), dtype=object)), None, argument)
        self.is_pandas, self._entries = False, list(entries.values())
        self._arrays: dict[int, Any] = {}
        self._row_labels: pd.Index | None = None
        self._has_final_row_count = False
        self.row_count = next((len(entry) for entry in self._entries if _count_dimensions(entry)), 1)

    @property
    def frame(self) -> pd.DataFrame:
        """All the entries, which must be columns, in pandas."""
        return _convert_mapping(dict(zip(self.names, self._entries, strict=True)), self.argument)

    @property
    def row_labels(self) -> pd.Index | None:
        return self._row_labels

    def infer_row_count(self, names: Iterable[str]) -> None:
        entries = {name: self._get_entry(name) for name in names if name in self}
        if self._has_final_row_count or not entries:
            return
        arrays = {name: entry for name, entry in entries.items() if _count_dimensions(entry)}
        self.row_count = len(next(iter(arrays.values()))) if arrays else 1
        self._has_final_row_count = True
        self._arrays.clear()
        arrays = {name: entry for name, entry in arrays.items() if len(entry) == self.row_count}
        _require_same_index(arrays.values(), self.argument)
        require_consistent_rows(arrays, None)
        labelled = (entry for entry in arrays.values() if isinstance(entry, pd.Series | pd.DataFrame))
        self._row_labels = next((entry.index for entry in labelled), None)

    def _get_entry(self, name: str) -> Any:
        return self._entries[self.get_column_index(name)]

    def get_array(self, index: int) -> Any:
        if index not in self._arrays:
            entry = self._entries[index]
            if not is_scalar(entry) and _count_dimensions(entry) != 1:
                raise TypeError(
                    f"{self.names[index]!r} in {self.argument} must be a vector, a matrix or a number, "
                    f"not a {type(entry).__name__}."
                )
            column = pd.DataFrame({0: [entry] * self.row_count if is_scalar(entry) else entry}, copy=False)
            self._arrays[index] = get_column_array(column, 0)
        return self._arrays[index]

    def __getitem__(self, name: str) -> Any:
        """A Column, a Matrix or a Surv."""
        entry = self._get_entry(name)
        if _is_surv(entry):
            return entry
        if _count_dimensions(entry) != 2:
            return super().__getitem__(name)
        if not is_frame(entry):
            values = np.asarray(entry)
            if values.dtype.kind in "iufb" and not np.ma.isMaskedArray(entry):
                return Matrix(values.astype(np.float64, copy=False))
            entry = pd.DataFrame(entry)
        table = DataTable(as_frame(entry, name), None, name)
        values = np.empty((table.row_count, len(table.names)), order="F")
        for index, label in enumerate(table.names):
            values[:, index] = as_numbers(read_column(table.get_array(index)), f"Column {label!r} of {name}")
        return Matrix(values, None if isinstance(table.frame.columns, pd.RangeIndex) else table.names)

    def is_column(self, name: str) -> bool:
        return name in self and _count_dimensions(entry := self._get_entry(name)) == 1 and len(entry) == self.row_count

    def is_scalar(self, name: str) -> bool:
        return name in self and is_scalar(self._get_entry(name))

    def get_dot_names(self) -> list[str]:
        return [name for name, entry in zip(self.names, self._entries, strict=True) if _count_dimensions(entry)]

    def get_member_table(self, name: str) -> DataTable:
        entry = self._get_entry(name)
        if not is_frame(entry) or isinstance(entry, Mapping):
            raise TypeError(f"{name} must be a data frame to be followed by $, not a {type(entry).__name__}")
        return as_table(entry, name)

    def select(self, names: Iterable[str] | None = None, rows: Ints | None = None) -> Any:
        """A dict. A frame keeps only the columns that are named as "frame$column", if any are."""
        requested = self.names if names is None else list(names)
        selected = {}
        for name in filter(self.__contains__, requested):
            entry = self._get_entry(name)
            entry_rows = rows if _count_dimensions(entry) and len(entry) == self.row_count else None
            if is_frame(entry) and not isinstance(entry, Mapping):
                members = [each.removeprefix(f"{name}$") for each in requested if each.startswith(f"{name}$")]
                selected[name] = as_table(entry, name).select(members or None, entry_rows)
            elif is_scalar(entry):
                selected[name] = entry
            elif _count_dimensions(entry):
                selected[name] = self._copy_rows(name, slice(None) if entry_rows is None else entry_rows)
        return selected

    def _copy_rows(self, name: str, rows: Any) -> Any:
        entry = self._get_entry(name)
        if isinstance(entry, pd.Series):
            return entry.iloc[rows].copy()
        if _is_surv(entry):
            return entry[rows]
        return (self.get_array(self.get_column_index(name)) if _count_dimensions(entry) == 1 else self[name].values)[
            rows
        ].copy()


def _is_surv(entry: Any) -> bool:
    """Surv is defined in a module that imports this one."""
    return type(entry).__name__ == "Surv"


def _count_dimensions(entry: Any) -> int:
    """1 for a vector, 2 for a matrix or frame, and 0 for anything else."""
    if isinstance(entry, list | tuple | range):
        is_nested = len(entry) and all(isinstance(row, list | tuple | np.ndarray) for row in (entry[0], entry[-1]))
        return 2 if is_nested and len({np.size(row) for row in entry}) == 1 else 1
    if _is_surv(entry) or (is_frame(entry) and not isinstance(entry, Mapping) and not is_partitioned(entry)):
        return 2
    shape = getattr(entry, "shape", None)
    if not isinstance(shape, tuple):  # an Arrow array has no shape
        return int(hasattr(type(entry), "__array__"))
    return len(shape) if len(shape) <= 2 and not is_partitioned(entry) and not is_sparse(entry) else 0


@dataclass(eq=False)
class LazyColumn:
    """A numeric column that is converted anew for each use, so that the copies of many are never held at once."""

    table: DataTable
    name: str

    def __getitem__(self, rows: Any) -> Any:
        return self.table[self.name][rows]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(self.table[self.name], dtype=dtype)
