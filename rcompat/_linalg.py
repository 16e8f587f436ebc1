"""Reducing a least-squares problem to its triangular factor.

The R factor of a matrix A is an upper-triangular R with R'R = A'A. Every regression among the columns of A has the
same coefficients and residual sum of squares among the columns of R, which has no more rows than columns.
"""

import contextlib
import functools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any, cast

import numpy as np

from rcompat._data import LazyMatrix
from rcompat._runtime.tasks import STOP, run_tasks, single_threaded_blas
from rcompat._runtime.types import Floats, Ints

_BLOCK_CELLS = 2**16  # rows are copied a block at a time, and a block should stay in cache
_SMALL_CELLS = 2**13  # below this, BLAS uses no threads and the Gram matrix saves no time
_MIN_TASK_FLOPS = 2**25  # multiply-adds that are worth a thread
_LAZY_BLOCK_ROWS = 4096
_MAX_TASKS = 8
_MIN_LAPACK_INVERSE_SIZE = 128
_MAX_COPIED_CELLS = 2**18  # NumPy's QR makes several copies; larger matrices use blocked QR in place
_PANEL_WIDTH, _TRAILING_BLOCK_WIDTH = 64, 256  # columns factorized, and updated, at a time
# The Gram matrix loses as many digits as the largest variance inflation factor has; four are acceptable.
_MAX_INFLATION = 1e4
_MAX_REFINED_INFLATION = 1e10  # with a second pass over the rows, which restores those digits
# The Gram matrix, plus a ridge, nominates as dependent the columns with a small squared pivot. Such a column is exactly
# dependent if its residual on the earlier columns is rounding error. All three are relative to the column's size.
_RIDGE, _MAX_DEPENDENT_PIVOT, _MAX_DEPENDENT_RESIDUAL = 1e-13, 1e-8, 1e-12
_MIN_ROWS_PER_COLUMN = 2.1  # the Cholesky route holds three factors, which with fewer rows exceed a copy of x


def compute_r_factor(
    x: Any,
    y: Floats,
    weights: Floats | None = None,
    intercept: bool = True,
    rows: Ints | None = None,
    factorize: Callable[[Floats], Floats] | None = None,
) -> Floats:
    """The factor of the columns (1, x, y), each row multiplied by the square root of its weight.

    Parameters
    ----------
    x : (n, p) array
        Of any real type and layout. It is read in blocks, and never changed.
    y : (n,) array
    weights : (n,) array, optional
    intercept : bool
        Whether to start with the column of ones.
    rows : int array, optional
        The rows to use, if not all.
    factorize : function, optional
        Replaces `triangularize` where all rows are factorized at once, as those of a small matrix are.

    Returns
    -------
    (min(n, m), m) array, with m = intercept + p + 1
        Unpivoted, and with diagonal entries of either sign. A column that depends on earlier ones has zero or
        rounding error on the diagonal and still takes up a row, so factorise without it before reading later rows.
    """
    source = _WeightedRows(x, y, weights, intercept, rows)
    row_count, width, is_small, r_factor = source.row_count, source.width, source.is_small, None
    if not is_small and row_count >= _MIN_ROWS_PER_COLUMN * width:
        r_factor = _try_cholesky(source)
    if r_factor is None and (is_small or row_count < 8 * width):  # blocks would need more memory than all the rows do
        r_factor = (factorize or triangularize)(source.copy_all())
    elif r_factor is None:
        parts = source.reduce(_accumulate_r_factor)
        r_factor = parts[0] if len(parts) == 1 else merge_r_factors(parts)
    if intercept:
        r_factor[0, 1:] += r_factor[0, 0] * source.shift
    return r_factor


def merge_r_factors(r_factors: Iterable[Floats]) -> Floats:
    """The factor of all rows, given the factor of each group of rows."""
    parts = list(r_factors)
    # The rows of equally high factors alternate, which keeps the zeros together.
    have_equal_heights = len({len(part) for part in parts}) == 1
    return triangularize(np.concatenate(parts, axis=int(have_equal_heights)).reshape(-1, parts[0].shape[1])).copy()


def split_row_blocks(height: int, width: int) -> Iterator[slice]:
    """Slices that cut a matrix into blocks of rows whose copies cost little memory."""
    step = max(_BLOCK_CELLS // max(width, 1), 16)
    return (slice(first, first + step) for first in range(0, height, step))


def is_column_major(x: Any) -> bool:
    """Whether a dense matrix is best read along its columns."""
    return bool(abs(x.strides[0]) <= abs(x.strides[1]))


def copy_shifted(x: Any, rows: Any, shift: Floats, out: Floats) -> None:
    """Write `x[rows] - shift` to `out`."""
    if isinstance(x, LazyMatrix):
        x.copy_shifted(rows, shift, out)
    else:
        np.subtract(x[rows], shift, out=out)


def triangularize(matrix: Floats) -> Floats:
    """The R factor of `matrix`, which is overwritten. The result may be a view of it."""
    if matrix.size < _SMALL_CELLS:
        return compute_householder_factor(matrix)
    height = min(matrix.shape)
    with single_threaded_blas():
        if matrix.size <= _MAX_COPIED_CELLS:
            return compute_householder_factor(matrix)
        for first in range(0, height, _PANEL_WIDTH):
            _factorize_panel(matrix[first:, first:])
    return matrix[:height].copy() if len(matrix) >= 3 * height else matrix[:height]


def _factorize_panel(matrix: Floats) -> None:
    """One step of blocked Householder QR: triangularize the leading columns, and update the trailing ones."""
    width = min(_PANEL_WIDTH, *matrix.shape)
    matrix = matrix[: np.flatnonzero(matrix[:, :width].any(axis=1)).max(initial=width - 1) + 1]  # skip zero rows
    packed, tau = np.linalg.qr(matrix[:, :width], mode="raw")
    matrix[:, :width] = np.triu(packed.T)
    vectors = np.tril(packed.T, -1)
    np.fill_diagonal(vectors, 1.0)
    # Together the reflections are I - V T V' (Schreiber and Van Loan, 1989), and this is T'.
    block_reflector_factor = np.linalg.solve(
        np.eye(width) + tau[:, None] * np.tril(vectors.T @ vectors, -1), np.diag(tau)
    )

    def apply_reflectors(trailing_block: Floats, task_status: Ints) -> None:
        coefficients = block_reflector_factor @ (vectors.T @ trailing_block)
        for rows in split_row_blocks(*trailing_block.shape):
            trailing_block[rows] -= vectors[rows] @ coefficients

    trailing_blocks = [
        matrix[:, first : first + _TRAILING_BLOCK_WIDTH]
        for first in range(width, matrix.shape[1], _TRAILING_BLOCK_WIDTH)
    ]
    tasks = [functools.partial(apply_reflectors, trailing_block) for trailing_block in trailing_blocks]
    run_tasks(tasks, on_calling_thread=len(tasks) < 2 or matrix.size * width < _MIN_TASK_FLOPS, threads=4)


def compute_householder_factor(matrix: Floats) -> Floats:
    """The row-major R factor of a matrix that is small enough to copy."""
    return np.ascontiguousarray(np.linalg.qr(matrix, mode="r"))


class _WeightedRows:
    """The weighted rows. With an intercept they are shifted to near their mean, so large means cost no digits."""

    def __init__(self, x: Any, y: Floats, weights: Floats | None, intercept: bool, rows: Ints | None) -> None:
        self.x, self.y, self.weights, self.intercept, self.rows = x, y, weights, intercept, rows
        self.row_count, self.width = len(x if rows is None else rows), intercept + x.shape[1] + 1
        self.shift = np.zeros(x.shape[1] + 1)
        self.is_small = self.row_count * self.width < _SMALL_CELLS
        if intercept and self.is_small:  # for Householder QR, the row of largest weight is close enough
            heaviest = 0 if weights is None else weights[self._locate_rows(slice(None))].argmax()
            row = heaviest if rows is None else rows[heaviest]
            self.shift[:-1], self.shift[-1] = x[row : row + 1], y[row]
        elif intercept:
            sample = self._locate_rows(slice(None, None, self.row_count // 32 + 1))
            sample_weights = np.ones(len(y[sample])) if weights is None else weights[sample]
            self.shift[:-1], self.shift[-1] = sample_weights @ x[sample], sample_weights @ y[sample]
            self.shift /= sum(sample_weights.tolist()) or 1.0

    def _locate_rows(self, part: slice) -> Any:
        return part if self.rows is None else self.rows[part]

    def copy_all(self) -> Floats:
        """A row-major copy."""
        matrix = np.empty((self.row_count, self.width))
        if self.is_small:
            return self.fill(matrix, 0)
        for block in split_row_blocks(*matrix.shape):
            self.fill(matrix[block], block.start)
        return matrix

    def reduce(self, add: Callable[[Floats | None, Floats], Floats]) -> list[Floats]:
        """Fold `add` over the blocks of each of a few ranges of rows."""
        row_count = self.row_count
        work = row_count * self.width * max(self.width, 64)
        count = max(1, min(_MAX_TASKS, work // _MIN_TASK_FLOPS, row_count // (8 * self.width)))
        edges = [row_count * k // count for k in range(count + 1)]
        tasks = [functools.partial(self._reduce_range, add, edges[k], edges[k + 1]) for k in range(count)]
        return run_tasks(tasks, on_calling_thread=count == 1 and work < 32 * _MIN_TASK_FLOPS)

    def _reduce_range(
        self, add: Callable[[Floats | None, Floats], Floats], start: int, stop: int, task_status: Ints
    ) -> Floats:
        height = min(stop - start, max(_BLOCK_CELLS // self.width, min(2 * self.width, self.row_count // 4)))
        if isinstance(self.x, LazyMatrix):  # each column of a block costs a NumPy call
            height = max(height, min(_LAZY_BLOCK_ROWS, (stop - start) // 4))
        buffer = np.empty((height, self.width), order="F" if is_column_major(self.x) else "C")
        total = add(None, self.fill(buffer, start))
        for first in range(start + height, stop, height):
            if task_status[STOP]:
                break
            total = add(total, self.fill(buffer[: stop - first], first))
        return total

    def fill(self, block: Floats, first: int) -> Floats:
        """Copy as many rows as the block holds, from `first` on."""
        rows = self._locate_rows(slice(first, first + len(block)))
        block[:, 0] = 1.0
        copy_shifted(self.x, rows, self.shift[:-1], block[:, int(self.intercept) : -1])
        np.subtract(self.y[rows], self.shift[-1], out=block[:, -1])
        if self.weights is not None:
            block *= np.sqrt(self.weights[rows])[:, None]
        return block


def _accumulate_gram(total: Floats | None, block: Floats) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):
        gram_matrix = block.T @ block
        return gram_matrix if total is None else np.add(total, gram_matrix, out=total)


def _accumulate_r_factor(r_factor: Floats | None, block: Floats) -> Floats:
    return merge_r_factors([block] if r_factor is None else [r_factor, block])


def _try_cholesky(source: _WeightedRows) -> Floats | None:
    """The R factor from the Gram matrix, or None if the columns are too collinear for that to be accurate."""
    gram_matrix = functools.reduce(operator.iadd, source.reduce(_accumulate_gram))
    sums_of_squares = gram_matrix.diagonal()
    if not (sums_of_squares.max() < 1e280 and (sums_of_squares[sums_of_squares != 0] > 1e-280).all()):
        return None
    with single_threaded_blas(), contextlib.suppress(np.linalg.LinAlgError):
        factors = factorize_gram(gram_matrix, _MAX_INFLATION)
        return _factorize_in_two_passes(gram_matrix, source) if factors is None else factors[0]
    return None


def factorize_gram(gram_matrix: Floats, max_inflation: float) -> tuple[Floats, Floats] | None:
    """The Cholesky factor and its inverse, or None unless each variance inflation factor is at most `max_inflation`."""
    try:
        r_factor = cast(Floats, np.linalg.cholesky(gram_matrix, upper=True))
        inverse = invert_triangular(r_factor)
    except np.linalg.LinAlgError:
        return None
    with np.errstate(over="ignore", invalid="ignore"):
        inflation_factors = np.vecdot(inverse, inverse) * gram_matrix.diagonal()
    return (r_factor, inverse) if (inflation_factors <= max_inflation).all() else None


def _factorize_in_two_passes(gram_matrix: Floats, source: _WeightedRows) -> Floats | None:
    """CholeskyQR2: orthogonalize the columns with an approximate factor, and correct it from their Gram matrix.

    An exactly dependent column, as for an empty cell of an interaction, gets a zero row. Return None if the other
    columns are too collinear, or if a dependence is not exact.
    """
    sums_of_squares = gram_matrix.diagonal()
    scales = np.where(sums_of_squares > 0, sums_of_squares, 1.0)
    squared_pivots = np.linalg.cholesky(gram_matrix + np.diag(_RIDGE * scales)).diagonal() ** 2
    is_dependent = squared_pivots < _MAX_DEPENDENT_PIVOT * scales
    if is_dependent[-1]:  # the response needs its true residual
        return None
    dependent, independent = np.flatnonzero(is_dependent), np.flatnonzero(~is_dependent)
    square, coupling = np.ix_(independent, independent), np.ix_(independent, dependent)
    factors = factorize_gram(gram_matrix[square], _MAX_REFINED_INFLATION)
    if factors is None:
        return None

    # The transformation makes the independent columns nearly orthonormal, and replaces the others by their residuals.
    is_earlier, (first_factor, inverse) = independent[:, None] < dependent, factors
    projections = is_earlier * (inverse.T @ gram_matrix[coupling])
    norms = np.maximum(np.sqrt(sums_of_squares[dependent]), 1e-300)  # a zero may be an underflow
    transformation = np.zeros_like(gram_matrix)
    transformation[square], transformation[coupling] = inverse, -inverse @ projections / norms
    transformation[dependent, dependent] = 1 / norms
    parts = source.reduce(lambda total, block: _accumulate_gram(total, block @ transformation))
    second_gram = functools.reduce(operator.iadd, parts)

    correction = cast(Floats, np.linalg.cholesky(second_gram[square], upper=True))
    residual_projections = is_earlier * (invert_triangular(correction).T @ second_gram[coupling])
    with np.errstate(over="ignore", invalid="ignore"):
        squared_residuals = second_gram[dependent, dependent] - np.square(residual_projections).sum(axis=0)
    if not (np.abs(squared_residuals) <= _MAX_DEPENDENT_RESIDUAL**2).all():
        return None
    r_factor = np.zeros_like(gram_matrix)
    r_factor[square] = correction @ first_factor
    r_factor[coupling] = correction @ projections + residual_projections * norms
    return r_factor


def invert_triangular(r_factor: Floats) -> Floats:
    """The inverse of an upper-triangular matrix. A small one does not justify the time that importing SciPy takes."""
    if len(r_factor) < _MIN_LAPACK_INVERSE_SIZE:
        return cast(Floats, np.linalg.inv(r_factor))
    from scipy.linalg.lapack import dtrtri

    with single_threaded_blas():
        transposed_inverse, zero_pivot = dtrtri(r_factor.T, lower=True)
    if zero_pivot:
        raise np.linalg.LinAlgError("Singular matrix")
    return cast(Floats, transposed_inverse.T)
