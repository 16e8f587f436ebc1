"""x and y reduced to their Gram matrix, which is all that least squares needs.

Each fold's Gram matrix is computed once, and a fold is held out by subtracting it from the total.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyglmnet_compat._inputs.response import Response
from pyglmnet_compat._kernels.simd import LINE_WIDTH
from pyglmnet_compat._kernels.subproblems.gram import GramSubproblem, standardize_gram_matrix
from pyglmnet_compat._solver.arrays import allocate_aligned, round_up
from pyglmnet_compat._solver.standardize import (
    Moments,
    Scaling,
    compute_shifts,
    select_probe_rows,
    shift_sparse_columns,
)
from rcompat._inputs import is_sparse
from rcompat._linalg import copy_shifted, is_column_major
from rcompat._runtime import Bools, Floats, Ints, iterate_until_stopped, run_tasks

_BLOCK_SIZE = 2**16  # elements; a block of rows stays in the second-level cache
_MIN_BLOCK_ROWS, _MAX_BLOCK_ROWS = 512, 4096  # enough rows to amortise adding up the blocks' Gram matrices
_MIN_BLAS_THREAD_WORK = 1e5  # multiply-adds below which BLAS starts no threads of its own
_MIN_TASK_WORK = 2e7
_MAX_TASK_COUNT = 16
_MIN_DENSE_FRACTION = 0.075  # from this fraction of nonzeros, a sparse x is multiplied faster in dense blocks
_SMALL_MATRIX_SIZE = 5e6  # elements; a few such matrices are acceptable beside any x
# A subtraction that leaves less than this fraction of a sum of squares has lost too many digits.
_MIN_REMAINING_FRACTION = 1e-4


def should_use_gram(x: Any, lambda_count: int) -> bool:
    """Return whether the Gram matrix gives a least-squares path faster, and is small enough beside x."""
    row_count, column_count = x.shape
    if column_count**2 > max(_SMALL_MATRIX_SIZE, x.size / 8):
        return False
    if is_sparse(x):
        nonzeros_per_row = x.size / row_count
        cost_per_row = min(nonzeros_per_row, _MIN_DENSE_FRACTION * column_count) ** 2
        return column_count**2 <= 2 * x.size and cost_per_row <= 100 * nonzeros_per_row
    # A path on wide data is short, so it gains only while the Gram matrix stays in the second-level cache.
    is_small = column_count <= min(row_count + 200, 500)
    return is_small or column_count <= min(row_count, 500 + 40 * lambda_count)


class AugmentedMatrix:
    """The columns [x, y - offset, 1], the first two less their shifts. It is read in row blocks and never built."""

    def __init__(self, x: Any, response: Response, folds: Ints | None = None) -> None:
        self.y = response.subtract_offset().T
        self.root_weights = np.sqrt(response.weights) if np.count_nonzero(response.weights - 1) else None
        self.width = x.shape[1] + self.y.shape[1] + 1
        probe_rows = select_probe_rows(response.weights, folds)
        self.is_sparse = is_sparse(x)
        if self.is_sparse:
            x, x_shifts = shift_sparse_columns(x)
            self.x = x.tocsr()
        else:
            self.x, x_shifts = x, compute_shifts(x, probe_rows)
        self.shifts = np.concatenate([x_shifts, compute_shifts(self.y, probe_rows)])

    @np.errstate(all="ignore")  # non-finite values are found in the result, and reported by column name
    def compute_gram(self, rows: Ints | range, task_status: Ints | None = None) -> Floats:
        """Return the weighted Gram matrix of `rows`."""
        if self.is_sparse and self.x.size < _MIN_DENSE_FRACTION * math.prod(self.x.shape):
            return self._compute_sparse_gram(np.asarray(rows))
        target_rows = max(_BLOCK_SIZE // self.width, _MIN_BLOCK_ROWS, min(2 * self.width, _MAX_BLOCK_ROWS))
        block_rows = math.ceil(len(rows) / max(round(len(rows) / target_rows), 1))
        buffer = np.empty(
            (block_rows, self.width), order="F" if not self.is_sparse and is_column_major(self.x) else "C"
        )
        gram = self._compute_block_gram(rows[:block_rows], buffer)
        for start in iterate_until_stopped(range(block_rows, len(rows), block_rows or 1), task_status):
            gram += self._compute_block_gram(rows[start : start + block_rows], buffer)
        return gram

    def compute_fold_gram(self, folds: Ints, fold: int) -> Floats:
        return self.compute_gram(np.flatnonzero(folds == fold))

    def _compute_block_gram(self, rows: Ints | range, buffer: Floats) -> Floats:
        block, column_count = buffer[: len(rows)], self.x.shape[1]
        selection = slice(rows.start, rows.stop) if isinstance(rows, range) else rows
        if self.is_sparse:
            block[:, :column_count] = self.x[selection].toarray()
        else:
            copy_shifted(self.x, selection, self.shifts[:column_count], block[:, :column_count])
        np.subtract(self.y[selection], self.shifts[column_count:], out=block[:, column_count:-1])
        block[:, -1] = 1.0
        if self.root_weights is not None:
            block *= self.root_weights[selection, None]
        return block.T @ block

    def _compute_sparse_gram(self, rows: Ints) -> Floats:
        from scipy.sparse import csr_array, hstack

        dense_part = np.column_stack([self.y[rows] - self.shifts[self.x.shape[1] :], np.ones(len(rows))])
        block = hstack([self.x[rows], csr_array(dense_part)], format="csr")
        if self.root_weights is not None:
            block.data *= np.repeat(self.root_weights[rows], np.diff(block.indptr))
        return (block.T @ block).toarray(order="C")


@dataclass(eq=False)
class GramDesign:
    """The Gram matrix of an `AugmentedMatrix`, in total and by fold."""

    shifts: Floats
    column_count: int
    total_gram: Floats
    fold_sizes: Sequence[int]  # with no folds, only the number of rows
    get_fold_gram: Callable[[int], Floats]
    max_concurrent_fits: int | None = None

    def make_split(self, held_out_fold: int | None) -> "GramSplit":
        if held_out_fold is None:
            return GramSplit(self.total_gram, self.shifts, self.column_count, sum(self.fold_sizes))
        gram = self.total_gram - self.get_fold_gram(held_out_fold)
        if self._has_lost_digits(gram, held_out_fold):
            other_folds = (fold for fold in range(len(self.fold_sizes)) if fold != held_out_fold)
            gram = functools.reduce(np.add, map(self.get_fold_gram, other_folds))
        return GramSplit(gram, self.shifts, self.column_count, sum(self.fold_sizes) - self.fold_sizes[held_out_fold])

    def _has_lost_digits(self, gram: Floats, held_out_fold: int) -> bool:
        """A sum of squares of exactly 0 is accurate if it is 0 in every other fold, as a rare dummy column's may be."""
        is_cancelled = gram.diagonal() < _MIN_REMAINING_FRACTION * self.total_gram.diagonal()
        if not np.count_nonzero(is_cancelled):
            return False
        if gram.diagonal()[is_cancelled].any():
            return True
        is_nonzero = self._is_nonzero_in_fold[:, is_cancelled]
        return bool((is_nonzero.sum(axis=0) > is_nonzero[held_out_fold]).any())

    @functools.cached_property
    def _is_nonzero_in_fold(self) -> Bools:
        return np.array([self.get_fold_gram(fold).diagonal() != 0 for fold in range(len(self.fold_sizes))])


def make_gram_design(x: Any, response: Response, folds: Ints | None) -> GramDesign:
    """Compute the Gram matrices on threads. Those of the folds are stored only if they are small beside x."""
    matrix, (row_count, column_count) = AugmentedMatrix(x, response, folds), x.shape
    fold_sizes = [row_count] if folds is None else np.bincount(folds).tolist()
    work = x.size * (matrix.width + 100)
    max_gram_count = int(max(2.5 * _SMALL_MATRIX_SIZE, x.size / 2) / matrix.width**2)
    get_fold_gram: Callable[[int], Floats]
    if folds is not None and len(fold_sizes) <= max_gram_count:
        grams = _compute_grams(matrix, [(folds == fold).nonzero()[0] for fold in range(len(fold_sizes))], work)
        total_gram, get_fold_gram = grams[0].copy(), grams.__getitem__
    else:
        pair_count = int(min(max(row_count / (16 * matrix.width), 1), _MAX_TASK_COUNT // 2))
        task_count = 1 if work < _MIN_TASK_WORK else 2 * pair_count
        bounds = [row_count * index // task_count for index in range(task_count + 1)]
        grams = _compute_grams(matrix, list(map(range, bounds, bounds[1:])), work)
        total_gram, get_fold_gram = grams[0], functools.partial(matrix.compute_fold_gram, folds)  # type: ignore[arg-type]
    for gram in grams[1:]:
        total_gram += gram
    # A running fit holds two Gram matrices.
    return GramDesign(matrix.shifts, column_count, total_gram, fold_sizes, get_fold_gram, max(max_gram_count // 2, 2))


def _compute_grams(matrix: AugmentedMatrix, row_sets: Sequence[Ints | range], work: float) -> list[Floats]:
    if work < _MIN_BLAS_THREAD_WORK:
        return [matrix.compute_gram(rows) for rows in row_sets]
    tasks = [functools.partial(matrix.compute_gram, rows) for rows in row_sets]
    return run_tasks(tasks, on_calling_thread=work < _MIN_TASK_WORK, label="cross-products")


class GramSplit:
    """The `TrainingSplit` of a `GramDesign`."""

    def __init__(self, gram: Floats, shifts: Floats, column_count: int, row_count: int) -> None:
        self.gram, self.row_count, self.total_weight = gram, row_count, float(gram[-1, -1])
        means, mean_squares = gram[-1, :-1] / self.total_weight, gram.diagonal()[:-1] / self.total_weight
        moments = Moments.from_averages(shifts, means, mean_squares)
        self.moments = moments.select(slice(column_count))
        self.response_moments = moments.select(slice(column_count, None))
        self.response_count = len(shifts) - column_count
        self._standardized: Floats | None = None

    def compute_group_grams(self, columns: Ints) -> Floats:
        shifts, means = self.moments.shifts[columns][:, None], self.moments.means[columns][:, None]
        shifted_grams = self.gram[columns[:, :, None], columns[:, None]] / self.total_weight
        return shifted_grams + shifts.mT * (means + shifts) + means.mT * shifts

    def make_least_squares(
        self, columns: Scaling, responses: Scaling, updates_intercept: bool = False
    ) -> GramSubproblem:
        """The scalings must be the same in every call, and each call invalidates the previous call's result."""
        column_count, size = len(columns.scales), len(self.gram)
        if self._standardized is None:
            means = self.gram[-1] / self.total_weight  # the last is that of the ones, which are not changed
            means[:-1] -= np.concatenate([columns.centers, responses.centers])
            scales = np.concatenate([columns.scales, responses.scales, means[-1:]])
            self._standardized = allocate_aligned((size + self.response_count, round_up(size, LINE_WIDTH)))
            standardize_gram_matrix(self.gram, means, 1 / scales, self._standardized)
        gram, gradients = self._standardized[:size], self._standardized[size:]
        gradients[:] = gram[column_count:-1]
        return GramSubproblem(gram, gram.diagonal().copy(), gradients, updates_intercept)
