"""A large matrix that is read from its columns one row block at a time, so that least squares makes no copy of it."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rcompat._runtime.tasks import run_tasks
from rcompat._runtime.types import Floats, Ints

_LARGE_CELLS = 12_500_000  # 100 MB of doubles
_ROWS_PER_TASK = 2**15
_MIN_ROWS = 1_000  # with fewer, the overhead per column exceeds the cost of a copy

# A column, and whether it was allocated for this call instead of being a view of the caller's data.
SourceColumn = tuple[NDArray[Any], bool]


def is_large(cell_count: int) -> bool:
    """Whether a copy of this many numbers is worth avoiding."""
    return cell_count > _LARGE_CELLS


class LazyMatrix:
    """A column-major matrix whose columns are separate arrays of any numeric dtype. Indexing gathers float64 values.

    Attributes
    ----------
    columns : list of arrays
    rows : int array or None
        The rows of `columns` that the matrix consists of; None for all.
    dtype
        The smallest dtype that holds the values of every column.
    """

    ndim = 2

    def __init__(self, columns: list[NDArray[Any]], rows: Ints | None = None) -> None:
        self.columns, self.rows = columns, rows
        self.shape = len(columns[0] if rows is None else rows), len(columns)
        self.size, self.strides = self.shape[0] * self.shape[1], (8, 8 * self.shape[0])
        common_dtype = np.result_type(np.uint8, *{column.dtype for column in columns})
        self.dtype = common_dtype if common_dtype.itemsize < 8 else np.dtype(np.float64)

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self[:], dtype)

    def __getitem__(self, key: Any) -> Floats:
        """`x[rows]`, or the submatrix `x[rows, columns]`. Each is a slice or an array of indices."""
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        rows, indices = self._locate_rows(rows), np.arange(self.shape[1])[columns]
        submatrix = np.empty((len(self.columns[0][rows]), len(indices)), order="F")
        for target, index in zip(submatrix.T, indices.tolist(), strict=True):
            target[:] = self.columns[index][rows]
        return submatrix

    def __matmul__(self, vector: Floats) -> Floats:
        """The product with a vector. Columns whose coefficient is 0 are not read."""
        product = np.zeros(len(self))

        def multiply_rows(block: slice, task_status: Ints) -> None:
            rows, total = self._locate_rows(block), product[block]
            term = np.empty(len(total))
            for index in np.flatnonzero(vector):
                total += np.multiply(self.columns[index][rows], vector[index], out=term, dtype=np.float64)

        blocks = [slice(first, first + _ROWS_PER_TASK) for first in range(0, len(self), _ROWS_PER_TASK)]
        run_tasks([functools.partial(multiply_rows, block) for block in blocks])
        return product

    def copy_shifted(self, rows: Any, shift: Floats, out: Floats) -> None:
        """Write `self[rows] - shift` to `out`."""
        rows = self._locate_rows(rows)
        for column, column_shift, target in zip(self.columns, shift, out.T, strict=True):
            np.subtract(column[rows], column_shift, out=target, dtype=np.float64)

    def _locate_rows(self, rows: Any) -> Any:
        rows = rows if isinstance(rows, slice) else np.ravel(rows)
        return rows if self.rows is None else self.rows[rows]


def read_source_column(read: Callable[[], NDArray[Any]]) -> SourceColumn:
    """Call `read`. The column is a view of the caller's data if a second call returns the same memory."""
    column = read()
    return column, not np.may_share_memory(column, read())


def is_within_allocation_limit(allocated_bytes: int, cell_count: int) -> bool:
    """Whether computed columns take at most one byte per cell of the matrix. Beyond that, a full copy is made."""
    return allocated_bytes <= cell_count


def make_lazy_matrix(
    sources: Iterable[SourceColumn], shape: tuple[int, int], rows: Ints | None = None
) -> LazyMatrix | None:
    """A LazyMatrix, or None if the columns are short or too many of them had to be allocated."""
    if shape[0] < _MIN_ROWS:
        return None
    columns, allocated_bytes = [], 0
    for column, is_allocated in sources:
        allocated_bytes += column.nbytes * is_allocated
        if not is_within_allocation_limit(allocated_bytes, shape[0] * shape[1]):
            return None
        columns.append(column)
    return LazyMatrix(columns, rows)
