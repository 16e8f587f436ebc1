"""Matrices of predictors."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import DataTable, Factor, Matrix, as_numbers, as_table, is_frame, is_sparse, read_column
from rcompat._data.lazy_matrix import LazyMatrix, is_large, make_lazy_matrix, read_source_column
from rcompat._data.table import is_one_block
from rcompat._data.vectors import as_array, as_column, make_non_finite_error
from rcompat._linalg import split_row_blocks
from rcompat._runtime.types import Ints
from rcompat._runtime.validation import require_memory

_FORMULA_HINT = " Use a formula or model_matrix() to code it as dummy columns."


def as_matrix(
    x: Any, argument: str = "x", *, sparse: bool = False, check_finite: bool = True, avoid_copy: bool = False
) -> Matrix:
    """Any numeric table as float64. A vector is one column. Sparse input stays sparse only with `sparse`.

    With `avoid_copy`, a large dense table is read in place: an array of float32 or integers keeps its type, one of
    bools is viewed as uint8, and a frame may give LazyMatrix. Any other is copied once, by columns.
    """
    if type(x) is np.ndarray and x.ndim == 2 and x.dtype == np.float64 and x.flags.aligned:
        matrix = Matrix(x)
    elif isinstance(x, Matrix):
        matrix = replace(x, values=_convert_sparse(x.values, argument, sparse)) if is_sparse(x.values) else x
    elif is_sparse(x):
        matrix = Matrix(_convert_sparse(x, argument, sparse))
    elif isinstance(x, pd.Series) or is_frame(x):
        table = as_table(x.to_frame() if isinstance(x, pd.Series) else x, argument)
        if isinstance(x, Mapping):  # every entry must be a column
            table = DataTable(table.frame, None, argument)
        names = None if isinstance(x, pd.Series) and x.name is None else table.names
        matrix = Matrix(_convert_table(table, sparse, avoid_copy), names, table.index)
    elif isinstance(x, (Factor, pd.Categorical)):
        matrix = Matrix(as_numbers(as_column(x, argument), argument, _FORMULA_HINT)[:, None])
    else:
        matrix = Matrix(_convert_array(as_array(x, argument), argument, avoid_copy))
    if 0 in matrix.shape:
        raise ValueError(f"{argument} has no {'columns' if matrix.shape[0] else 'rows'}.")
    if check_finite:
        require_finite(matrix, argument)
    return matrix


def require_finite(matrix: Matrix, argument: str) -> None:
    """Refuse missing and infinite values, naming the first one's column and row."""
    values = matrix.values
    if values.dtype.kind != "f":
        return
    for column in _find_candidate_columns(values):
        cells = values[:, column : column + 1]
        cells = (cells.toarray() if is_sparse(cells) else cells)[:, 0]
        if not np.isfinite(cells).all():  # otherwise only the sum overflowed
            subject = _describe_column(matrix.names, column, argument)
            if len(cells) > 1 and np.isnan(cells).all():
                raise ValueError(f"{subject} is empty: all its values are missing. Drop it.")
            row = int(np.argmin(np.isfinite(cells)))
            raise make_non_finite_error(subject, cells[row], row, matrix.index)


@np.errstate(all="ignore")
def _find_candidate_columns(values: Any) -> Iterable[int]:
    """The columns whose sum is not finite. Only they can hold a missing or infinite value."""
    if isinstance(values, LazyMatrix):
        return [index for index, column in enumerate(values.columns) if not math.isfinite(column.sum())]
    if math.isfinite(np.add.reduce(values.data if is_sparse(values) else values, axis=None)):
        return []
    return np.flatnonzero(~np.isfinite(values.sum(axis=0))).tolist()


def _describe_column(names: list[str] | None, column: int, argument: str) -> str:
    return f"Column {names[column]!r} of {argument}" if names else f"Column {column + 1} (from 1) of {argument}"


def copy_column_major(values: Any, dtype: Any, rows: Ints | None = None) -> Any:
    """A column-major copy of a matrix, or of some of its rows, made in blocks that stay in cache."""
    copy = np.empty((len(values if rows is None else rows), values.shape[1]), dtype, order="F")
    for block in split_row_blocks(*copy.shape):
        copy[block] = values[block if rows is None else rows[block]]
    return copy


def _choose_dtype(dtypes: set[Any], cells: int, avoid_copy: bool, argument: str) -> Any:
    """The dtype for a matrix with columns of these `dtypes`. Raises if a float64 copy would exceed the memory."""
    if avoid_copy and is_large(cells) and len(dtypes) == 1:
        (dtype,) = dtypes
        if isinstance(dtype, np.dtype) and dtype.isnative and (dtype.kind in "iub" or dtype == np.float32):
            return dtype
    require_memory(cells, f"{argument}, as a matrix of doubles,")
    return np.dtype(np.float64)


def _view_as_numeric(values: Any) -> Any:
    return values.view(np.uint8) if values.dtype.kind == "b" else values


def _convert_array(array: Any, argument: str, avoid_copy: bool) -> Any:
    if array.ndim not in (1, 2):
        description = f"has {array.ndim} dimensions" if array.ndim else f"is a single {type(array.item()).__name__}"
        raise ValueError(f"{argument} must be a matrix or a data frame, but {description}.")
    if array.ndim == 1:
        array = array[:, None]
    is_masked = isinstance(array, np.ma.MaskedArray)
    dtype = _choose_dtype({array.dtype}, array.size, avoid_copy and not is_masked, argument)
    if array.dtype.kind not in "iufb":
        return _gather_columns(
            lambda index: _read_numeric_column(array[:, index], None, index, argument), array.shape, dtype
        )
    numbers = np.asarray(array)
    if is_masked or numbers.dtype != dtype or not numbers.flags.aligned:
        numbers = copy_column_major(numbers, dtype) if is_large(numbers.size) else numbers.astype(dtype)
    if is_masked:
        np.copyto(numbers, np.nan, where=np.ma.getmask(array))
    return _view_as_numeric(numbers)


def _convert_table(table: DataTable, sparse: bool, avoid_copy: bool) -> Any:
    width, argument = len(table.names), table.argument
    if table.is_pandas and is_one_block(table.frame) and (block := table.frame.to_numpy()).dtype.kind in "iufb":
        return _convert_array(block, argument, avoid_copy)
    cells, dtypes = table.row_count * width, set()
    if table.is_pandas and width >= 30:  # with fewer, reading the columns is faster than building `dtypes`
        dtypes = set(table.frame.dtypes.tolist())
    elif table.is_pandas or (avoid_copy and is_large(cells)):
        dtypes = {table.get_array(column_index).dtype for column_index in range(width)}
    if dtypes and all(isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in dtypes):
        return _convert_sparse(table.frame.sparse.to_coo(), argument, sparse)

    def get_column(column_index: int) -> Any:
        return _read_numeric_column(table.get_array(column_index), table.names, column_index, argument)

    if avoid_copy and is_large(cells):
        sources = (read_source_column(functools.partial(get_column, column_index)) for column_index in range(width))
        if (columns := make_lazy_matrix(sources, (table.row_count, width))) is not None:
            return columns
    dtype = _choose_dtype(dtypes, cells, avoid_copy, argument)
    if table.is_pandas and dtypes == {dtype}:
        return _view_as_numeric(table.frame.to_numpy())
    return _view_as_numeric(_gather_columns(get_column, (table.row_count, width), dtype))


def _read_numeric_column(column: Any, names: list[str] | None, column_index: int, argument: str) -> Any:
    if type(column) is np.ndarray and column.dtype.kind in "iufb":
        return column
    return as_numbers(read_column(column), _describe_column(names, column_index, argument), _FORMULA_HINT)


def _gather_columns(get_column: Callable[[int], Any], shape: tuple[int, int], dtype: Any) -> Any:
    values = np.empty(shape, dtype, order="F")
    for column_index in range(shape[1]):
        values[:, column_index] = get_column(column_index)
    return values


def _convert_sparse(x: Any, argument: str, sparse: bool) -> Any:
    from scipy.sparse import csc_array

    if x.ndim > 2 or x.dtype.kind not in "iufb":
        raise TypeError(f"{argument} must be a matrix of real numbers, not {x.ndim}-dimensional {x.dtype}.")
    if x.ndim == 1:
        x = x.reshape((-1, 1))
    require_memory(x.shape[1] if sparse else x.shape[0] * x.shape[1], f"{argument}, which this function expands,")
    # SciPy sums duplicates in place, and in the matrix's own type, where small integers would overflow.
    if x.format == "coo":
        values = csc_array((x.data.astype(np.float64), (x.row, x.col)), shape=x.shape)
    else:
        values = csc_array(x)
        values = csc_array((values.data.astype(np.float64, copy=False), values.indices, values.indptr), shape=x.shape)
    try:
        values.check_format()  # kernels do not check bounds
    except ValueError as error:
        raise ValueError(f"{argument} is not a valid sparse matrix: {error}.") from None
    if not values.has_canonical_format:
        values = values.copy()
        values.sum_duplicates()
    return values if sparse else values.toarray(order="F")
