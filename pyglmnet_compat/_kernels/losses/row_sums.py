"""The sums over rows that one IRLS iteration needs: X'WX, X'Wz and the log-likelihood.

They depend only on the rows and the coefficients, so the sums of row blocks add up to those of the whole matrix.

For p columns the sums are the lower triangle of a square matrix of size p + 2, which is the weighted Gram matrix of
[x, working residual, 1]. The working residual's own sum of squares is not needed, so that element holds the
log-likelihood. While a block is summed, the order is [dense columns, working residual, 1], and any sparse columns
follow from the next multiple of `LINE_WIDTH` on.
"""

from typing import NamedTuple

import numpy as np

from pyglmnet_compat._kernels.array_types import Floats1D, Floats2D, Floats3D, Ints1D, UInt32s1D
from pyglmnet_compat._kernels.intrinsics import atomic_load, compare_and_swap, prefetch
from pyglmnet_compat._kernels.losses.likelihoods import Likelihood, compute_log_likelihood, update_working_values
from pyglmnet_compat._kernels.matrix.columns import add_multiple
from pyglmnet_compat._kernels.matrix.row_patterns import RowPatterns, add_pattern_predictor, add_pattern_sums
from pyglmnet_compat._kernels.simd import (
    LINE_WIDTH,
    REGISTER_WIDTH,
    broadcast_scalar,
    load_vector,
    store_vector,
    sum_lanes,
)
from rcompat._jit import jitable, kernel, vectorized
from rcompat._runtime import Floats

TILE_ROWS = 256  # a tile of x stays in the cache between its uses
_STRIP_HEIGHT = 4  # the rows of the sums that are computed together
TILE_VECTORS_SHAPE = (3 + _STRIP_HEIGHT, TILE_ROWS)  # a tile's eta, working weights and residuals, then one strip


class RowMatrix(NamedTuple):
    """The shifted columns of x, each of them either dense or sparse."""

    dense: Floats2D  # (columns, rows), padded as in `ColumnMatrix`
    sparse: RowPatterns
    sum_indices: UInt32s1D  # the index of each column of [x, working residual, 1] while a block is summed


class TileWorkspace(NamedTuple):
    """The scratch memory of one thread."""

    vectors: Floats2D  # of `TILE_VECTORS_SHAPE`
    run_sums: Floats2D  # (TILE_ROWS, the index of the first sparse column), initially zero
    coefficients: Floats1D  # this and the next: in the order of `sum_indices`
    sums: Floats2D


@kernel
def fill_row_sums(
    x: RowMatrix,
    likelihood: Likelihood,
    offset: Floats1D,
    intercept: float,
    coefficients: Floats1D,
    block_bounds: Ints1D,
    next_block: Ints1D,
    workspace: TileWorkspace,
    block_sums: Floats3D,
) -> None:
    """Claim row blocks from the counter `next_block`, which threads share, and write their sums until none is left.

    `block_bounds` holds the first row of each block, then the number of rows.
    """
    for j in range(len(coefficients)):
        workspace.coefficients[x.sum_indices[j]] = coefficients[j]
    index = atomic_load(next_block)
    while index < len(block_sums):
        if compare_and_swap(next_block, index, index + 1):
            _sum_block(x, likelihood, offset, intercept, block_bounds[index], block_bounds[index + 1], workspace)
            for i in range(len(x.sum_indices)):
                for j in range(i + 1):
                    row, column = x.sum_indices[i], x.sum_indices[j]
                    block_sums[index, i, j] = workspace.sums[max(row, column), min(row, column)]
        index = atomic_load(next_block)


@jitable
def _sum_block(
    x: RowMatrix,
    likelihood: Likelihood,
    offset: Floats,
    intercept: float,
    start: int,
    stop: int,
    workspace: TileWorkspace,
) -> None:
    vectors, run_sums, coefficients, sums = workspace
    for i in range(len(sums)):
        for j in range(len(sums)):
            sums[i, j] = 0.0
    dense_count, has_sparse_columns = len(x.dense), len(x.sparse.pattern_indices) > 0
    for first in range(start, stop, TILE_ROWS):
        last = first + TILE_ROWS if first + TILE_ROWS < stop else stop
        size = last - first
        eta, weights, residuals = vectors[0][:size], vectors[1][:size], vectors[2][:size]
        tile_offset = offset[first:last]
        for i in range(len(eta)):
            eta[i] = tile_offset[i] + intercept
        for j in range(dense_count):
            if coefficients[j] != 0:
                add_multiple(x.dense, j * x.dense.shape[1] + first, coefficients[j], eta)
        if has_sparse_columns:
            add_pattern_predictor(x.sparse, first, coefficients, vectors[3], eta)
        y, prior_weights = likelihood.y[first:last], likelihood.weights[first:last]
        tile_likelihood = Likelihood(likelihood.distribution, y, prior_weights, likelihood.min_probability)
        update_working_values(tile_likelihood, eta, weights, residuals)
        sums[dense_count, dense_count] += compute_log_likelihood(tile_likelihood, eta, weights)
        _add_totals(weights, residuals, sums[dense_count + 1][dense_count:])
        _add_dense_sums(x.dense, first, size, vectors, sums)
        if has_sparse_columns:
            add_pattern_sums(x.sparse, x.dense, first, weights, residuals, run_sums, sums)


@vectorized
def _add_totals(weights: Floats, residuals: Floats, totals: Floats) -> None:
    weight_sum = residual_sum = 0.0
    for i in range(len(weights)):
        weight_sum += weights[i]
        residual_sum += residuals[i]
    totals[0] += residual_sum
    totals[1] += weight_sum


@jitable
def _add_dense_sums(dense: Floats, first: int, size: int, vectors: Floats, sums: Floats) -> None:
    """Add the products of the columns of one tile with [weighted x, residuals, weights], in blocks of 4 x 3.

    The 12 sums of a block fit the registers, and its 4 weighted columns stay in the first-level cache.
    """
    (column_count, row_count), strip = dense.shape, vectors[3:]
    for i in range(size, (size + LINE_WIDTH - 1) // LINE_WIDTH * LINE_WIDTH):
        vectors[1, i] = vectors[2, i] = 0.0
    block_index = 0  # each of the first blocks prefetches one column of the next tile
    for row in range(0, column_count + 2, _STRIP_HEIGHT):
        _fill_strip(dense, first, size, row, vectors)
        column_stop = min(row + _STRIP_HEIGHT, column_count)
        for column in range(0, column_stop, 3):
            prefetch_start = min(block_index, column_count - 1) * row_count + first + TILE_ROWS
            block_index += 1
            start = column * row_count + first
            second_start = start + row_count * (column + 1 < column_stop)
            third_start = second_start + row_count * (column + 2 < column_stop)
            ae = af = ag = be = bf = bg = ce = cf = cg = de = df = dg = broadcast_scalar(0.0, REGISTER_WIDTH)
            for i in range(0, size, REGISTER_WIDTH):
                prefetch(dense, prefetch_start + i)
                e = load_vector(dense, start + i, REGISTER_WIDTH)
                f = load_vector(dense, second_start + i, REGISTER_WIDTH)
                g = load_vector(dense, third_start + i, REGISTER_WIDTH)
                a = load_vector(strip, i, REGISTER_WIDTH)
                ae, af, ag = ae + a * e, af + a * f, ag + a * g
                b = load_vector(strip, TILE_ROWS + i, REGISTER_WIDTH)
                be, bf, bg = be + b * e, bf + b * f, bg + b * g
                c = load_vector(strip, 2 * TILE_ROWS + i, REGISTER_WIDTH)
                ce, cf, cg = ce + c * e, cf + c * f, cg + c * g
                d = load_vector(strip, 3 * TILE_ROWS + i, REGISTER_WIDTH)
                de, df, dg = de + d * e, df + d * f, dg + d * g
            block = (ae, af, ag), (be, bf, bg), (ce, cf, cg), (de, df, dg)
            for row_offset in range(_STRIP_HEIGHT):
                for column_offset in range(3):
                    sum_row, sum_column = row + row_offset, column + column_offset
                    if sum_column < column_count and sum_column <= sum_row < column_count + 2:
                        sums[np.uint64(sum_row), np.uint64(sum_column)] += sum_lanes(block[row_offset][column_offset])


@jitable
def _fill_strip(dense: Floats, first: int, size: int, row: int, vectors: Floats) -> None:
    """Write the columns of [weighted x, residuals, weights] from index `row` on to the last rows of `vectors`."""
    column_count, row_count = dense.shape
    for offset in range(_STRIP_HEIGHT):
        j, target = row + offset, vectors[3 + offset]
        source = vectors[2 if j == column_count else 1]
        for i in range(0, size, LINE_WIDTH):
            values = load_vector(source, i, LINE_WIDTH)
            if j < column_count:
                values = values * load_vector(dense, j * row_count + first + i, LINE_WIDTH)
            store_vector(target, i, values)
