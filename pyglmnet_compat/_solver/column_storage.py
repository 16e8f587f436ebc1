"""Building the solver's one copy of x: shifted, column-major and in float64."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from pyglmnet_compat._kernels.matrix.columns import ColumnMatrix, fill_column_sums
from pyglmnet_compat._kernels.matrix.quantized import QuantizedColumns, quantize_columns
from pyglmnet_compat._kernels.simd import LINE_WIDTH
from pyglmnet_compat._solver.arrays import allocate_aligned, round_up
from pyglmnet_compat._solver.standardize import compute_shifts, shift_sparse_columns
from rcompat._inputs import is_sparse
from rcompat._runtime import Floats, Ints, require_memory, run_tasks

_TASK_SIZE = 500_000  # elements of x
_TILE_SIZE, _MIN_TILE_COLUMNS = 2**15, 64  # a tile is transposed within the second-level cache
_ROW_MULTIPLE = 32  # the loop over a quantized column then has no remainder
_MAX_CACHED_SIZE = 250_000  # elements of a dense matrix that stays in the second-level cache
_BUFFER_MULTIPLE = 16  # NumPy requires it of a buffer size
_MIN_QUANTIZED_COLUMNS = 50  # with fewer columns, KKT checks are a small part of a path


class ColumnStorage:
    """x as kernels read it.

    Attributes
    ----------
    matrix : ColumnMatrix
        The columns less `shifts`.
    quantized : QuantizedColumns
        The columns' norms and, for a dense x of many columns, their copy in one byte per element.
    padded_row_count : int
        The length of every vector over rows that a kernel combines with a column.
    """

    def __init__(self, x: Any, probe_rows: Ints) -> None:
        (self.row_count, self.column_count), self.size = x.shape, x.size
        is_quantized = not is_sparse(x) and self.column_count >= _MIN_QUANTIZED_COLUMNS
        self.padded_row_count = self.row_count if is_sparse(x) else _pad_row_count(self.row_count, x.size)
        shape = self.column_count, self.padded_row_count
        if is_sparse(x):
            x, self.shifts = shift_sparse_columns(x)
            indices = x.indices.astype(np.uint32), x.indptr.astype(np.uint64)
            self.matrix = ColumnMatrix(True, np.empty((0, 0)), np.array(x.data), *indices)
        else:
            require_memory(1.2 * x.size + x.size * x.dtype.itemsize / 8, "x with the solver's copy of it")
            self.shifts = compute_shifts(x, probe_rows)
            no_indices = np.empty(0, np.uint32), np.empty(0, np.uint64)
            self.matrix = ColumnMatrix(False, allocate_aligned(shape, zeroed=False), np.empty(0), *no_indices)
        levels = allocate_aligned(shape if is_quantized else (0, 0), np.int8, zeroed=False)
        self.quantized = QuantizedColumns(levels, *np.empty((3, self.column_count)))
        if not is_sparse(x):
            self._run_on_column_ranges(functools.partial(self._copy_columns, x))
        if not is_quantized:
            np.sqrt(self.compute_sums(np.ones(self.padded_row_count))[1], out=self.quantized.norms)

    def compute_sums(self, weights: Floats) -> Floats:
        """Return the weighted sums of the shifted columns, and in a second row their sums of squares."""
        sums = np.empty((2, self.column_count))
        self._run_on_column_ranges(lambda start, stop: fill_column_sums(self.matrix, weights, start, stop, sums))
        return sums

    def get_column(self, j: int) -> Floats:
        """Return shifted column `j` as a dense vector, which must not be modified."""
        matrix = self.matrix
        if not matrix.is_sparse:
            return matrix.dense[j, : self.row_count]
        column, entries = np.zeros(self.row_count), slice(matrix.column_starts[j], matrix.column_starts[j + 1])
        column[matrix.row_indices[entries]] = matrix.sparse_values[entries]
        return column

    def gather_columns(self, columns: Ints) -> Floats:
        """Return some shifted columns as a dense matrix of rows x columns."""
        return np.fromiter(map(self.get_column, columns), (float, self.row_count), len(columns)).T

    @np.errstate(all="ignore")  # non-finite values are reported later; this also restores the buffer size
    def _copy_columns(self, x: Any, start: int, stop: int) -> None:
        """Fill columns `start` to `stop` from a dense x of any layout and dtype, one tile at a time."""
        dense = self.matrix.dense
        tile_columns = min(max(_TILE_SIZE // self.row_count, _MIN_TILE_COLUMNS), stop - start)
        tile_rows = _TILE_SIZE // tile_columns + LINE_WIDTH
        # A ufunc makes extra copies of its operands to fill a buffer that is longer than its inner loop.
        np.setbufsize(max(min(tile_rows, self.row_count) // _BUFFER_MULTIPLE, 1) * _BUFFER_MULTIPLE)
        for first in range(start, stop, tile_columns):
            columns = slice(first, min(first + tile_columns, stop))
            for top in range(0, self.row_count, tile_rows):
                rows = slice(top, min(top + tile_rows, self.row_count))
                np.subtract(x[rows, columns].T, self.shifts[columns, None], out=dense[columns, rows])
            dense[columns, self.row_count :] = 0.0
            if len(self.quantized.levels):
                quantize_columns(dense, columns.start, columns.stop, self.quantized)

    def _run_on_column_ranges(self, function: Callable[[int, int], None]) -> None:
        """Call `function(start, stop)` on threads, for ranges that cover the columns."""
        step = round_up(_TASK_SIZE * self.column_count // max(self.size, 1) + 1, LINE_WIDTH)

        def run_range(start: int, task_status: Ints) -> None:
            function(start, min(start + step, self.column_count))

        tasks = [functools.partial(run_range, start) for start in range(0, self.column_count, step)]
        run_tasks(tasks, on_calling_thread=self.size < 2 * _TASK_SIZE)


def _pad_row_count(row_count: int, size: int) -> int:
    """Pad to `_ROW_MULTIPLE`, or only to a cache line if that would add over 10% to a matrix beyond the cache."""
    padded = round_up(row_count, _ROW_MULTIPLE)
    if size <= _MAX_CACHED_SIZE or padded <= 1.1 * row_count:
        return padded
    return round_up(row_count, LINE_WIDTH)
