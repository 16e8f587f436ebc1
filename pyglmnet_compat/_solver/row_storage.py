"""Choosing and building the format of x in which IRLS computes its Gram matrices."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from pyglmnet_compat._kernels.losses.row_sums import TILE_ROWS, RowMatrix
from pyglmnet_compat._kernels.matrix.row_patterns import RowPatterns
from pyglmnet_compat._kernels.simd import LINE_WIDTH
from pyglmnet_compat._solver.arrays import allocate_aligned, round_up
from pyglmnet_compat._solver.column_storage import ColumnStorage
from rcompat._linalg import copy_shifted
from rcompat._runtime import Floats, Ints

MIN_SPARSE_ROWS = 4_000  # with fewer, the return to Python in each iteration costs too much
# Dense rows gain only once the vectors that naive updates read again for each column have outgrown the cache.
MIN_DENSE_ROWS, MAX_DENSE_COLUMNS = 100_000, 30
_MAX_NONZERO_FRACTION = 0.25  # of a dense x that is also stored by sparse rows
# The mean squared number of nonzeros in a row may be this multiple of the elements that naive updates read in it.
_MAX_PAIRS_PER_DENSE_ELEMENT, _MAX_PAIRS_PER_SPARSE_ELEMENT = 1.5, 8.0
_MAX_SPARSE_INPUT_COLUMNS = 100  # beyond this the Gram matrix leaves the cache, and sparse columns are faster
_DENSE_PAIRS_PER_SPARSE_PAIR = 100  # at equal cost, allowing for compressing a partition in every pass
_SAMPLE_ROWS = 500
_MAX_SPARSE_COLUMN_FRACTION = 0.5  # of nonzeros

_SparseColumn = tuple[int, Ints, Floats]  # its index, and the rows and values of its nonzeros


class RowStorage(NamedTuple):
    """x as `fill_row_sums` reads it."""

    matrix: RowMatrix
    row_order: Ints | slice  # the row of the data that each row of `matrix` holds


def make_row_storage(storage: ColumnStorage) -> RowStorage | None:
    """Return x in the format in which Gram matrices cost least, or None if naive updates would cost less."""
    matrix, row_count, column_count = storage.matrix, storage.row_count, storage.column_count
    if row_count < max(MIN_SPARSE_ROWS, column_count**2 / 4):
        return None
    if matrix.is_sparse:
        row_sizes = np.bincount(matrix.row_indices, minlength=row_count)
        has_few_pairs = np.mean(row_sizes**2) <= _MAX_PAIRS_PER_SPARSE_ELEMENT * row_sizes.mean()
        if not has_few_pairs or column_count > _MAX_SPARSE_INPUT_COLUMNS:
            return None
    if matrix.is_sparse or _is_mostly_zeros(matrix.dense, _MAX_PAIRS_PER_DENSE_ELEMENT * column_count):
        return _compress_rows(storage.get_column, column_count, row_count)
    return _keep_dense(matrix.dense) if row_count >= MIN_DENSE_ROWS and column_count <= MAX_DENSE_COLUMNS else None


def make_partition_storage(x: Any, rows: slice, shifts: Floats) -> RowStorage:
    """Return a shifted copy of `rows` of a partition's dense x, in the format in which Gram matrices cost least."""
    row_count = rows.stop - rows.start
    dense = allocate_aligned((x.shape[1], round_up(row_count, LINE_WIDTH)), zeroed=False)
    copy_shifted(x, rows, shifts, dense[:, :row_count].T)
    dense[:, row_count:] = 0.0
    if _is_mostly_zeros(dense, len(dense) ** 2 / _DENSE_PAIRS_PER_SPARSE_PAIR):
        return _compress_rows(lambda j: dense[j, :row_count], len(dense), row_count)
    return _keep_dense(dense)


def _is_mostly_zeros(dense: Floats, max_pairs_per_row: float) -> bool:
    row_sizes = np.count_nonzero(dense[:, :: dense.shape[1] // _SAMPLE_ROWS + 1], axis=0)
    has_few_pairs = np.mean(row_sizes**2) <= max_pairs_per_row
    return bool(has_few_pairs and np.count_nonzero(dense) <= _MAX_NONZERO_FRACTION * dense.size)


def _keep_dense(dense: Floats) -> RowStorage:
    no_patterns = RowPatterns(np.empty(0), np.empty(0, np.uint32), np.empty(0, np.uint64), np.empty(0, np.uint32))
    return RowStorage(RowMatrix(dense, no_patterns, np.arange(len(dense) + 2, dtype=np.uint32)), slice(None))


def _compress_rows(get_column: Callable[[int], Floats], column_count: int, row_count: int) -> RowStorage:
    """Divide the columns into dense and sparse ones. They are read one at a time, to save memory."""
    dense_columns, nonzero_rows = [], {}
    sizes, hashes = np.zeros(row_count, np.min_scalar_type(column_count)), np.zeros(row_count)
    for j in range(column_count):
        column = get_column(j)
        (rows,) = (column != 0).nonzero()
        if len(rows) > _MAX_SPARSE_COLUMN_FRACTION * row_count:
            dense_columns.append(j)
        else:
            nonzero_rows[j] = rows.astype(np.uint32)
            sizes[rows] += 1
            hashes[rows] += math.sin((j + 1) ** 2) * column[rows]
    # Sorting by length lets the loops over the rows branch predictably. Sorting by a hash makes equal rows adjacent.
    row_order = np.argsort(hashes)
    row_order = row_order[np.argsort(sizes[row_order], kind="stable")]
    dense = allocate_aligned((len(dense_columns), round_up(row_count, LINE_WIDTH)))
    for j, target in zip(dense_columns, dense, strict=True):
        target[:row_count] = get_column(j)[row_order]
    sum_indices = np.empty(column_count + 2, np.uint32)
    sum_indices[[*dense_columns, -2, -1]] = np.arange(len(dense) + 2)
    sum_indices[list(nonzero_rows)] = round_up(len(dense) + 2, LINE_WIDTH) + np.arange(len(nonzero_rows))
    sorted_indices = np.empty(row_count, np.int64)
    sorted_indices[row_order] = np.arange(row_count)

    def iterate_sparse_columns() -> Iterator[_SparseColumn]:
        return ((sum_indices[j], sorted_indices[rows], get_column(j)[rows]) for j, rows in nonzero_rows.items())

    patterns = _find_patterns(iterate_sparse_columns, sizes[row_order])
    return RowStorage(RowMatrix(dense, patterns, sum_indices), row_order)


def _find_patterns(iterate_columns: Callable[[], Iterator[_SparseColumn]], row_sizes: np.ndarray) -> RowPatterns:
    """Store each run of equal rows once. `row_sizes` counts the nonzeros of each row."""
    starts_run = np.diff(row_sizes, prepend=-1) != 0
    starts_run[::TILE_ROWS] = True
    previous_values = np.zeros(len(row_sizes) + 1)  # in one column, the value of the row before each row
    for _, rows, values in iterate_columns():
        previous_values[rows + 1] = values
        starts_run[rows] |= previous_values[rows] != values
        previous_values[rows + 1] = 0.0
    pattern_indices = starts_run.cumsum(dtype=np.uint32) - 1
    starts = np.append(0, row_sizes[starts_run].cumsum(dtype=np.int64))
    all_values, column_indices, next_entries = np.empty(starts[-1]), np.empty(starts[-1], np.uint32), starts.copy()
    for column_index, rows, values in iterate_columns():
        patterns = pattern_indices[rows]  # the rows of a run all write the same entry
        entries = next_entries[patterns]
        all_values[entries], column_indices[entries], next_entries[patterns] = values, column_index, entries + 1
    return RowPatterns(all_values, column_indices, starts.astype(np.uint64), pattern_indices)
