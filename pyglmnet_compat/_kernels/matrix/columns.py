"""The solver's copy of x, dense or sparse, and the operations on one of its columns.

Both formats have one numba type, so the path loop is compiled once for both. The branch is taken once per column.

A loop over a dense column prefetches the elements `prefetch_offset` further on, which belong to a column that is
needed soon. Each update waits for the one before, so the processor would otherwise read no column ahead.
"""

from typing import NamedTuple

import numpy as np

from pyglmnet_compat._kernels.array_types import Floats1D, Floats2D, UInt32s1D, UInt64s1D
from pyglmnet_compat._kernels.intrinsics import assume_nonnegative, prefetch
from pyglmnet_compat._kernels.simd import LINE_WIDTH, broadcast_scalar, load_vector, store_vector, sum_lanes
from rcompat._jit import inlined, kernel
from rcompat._runtime import Floats

# Elements. Reading this many takes longer than the latency of memory, and evicts little of the first-level cache.
PREFETCH_DISTANCE = 512
_MAX_SPARSE_PREFETCH = 128  # entries; the hardware prefetcher follows a longer column


class ColumnMatrix(NamedTuple):
    """The columns of x less their shifts. The arrays of the other format are empty."""

    is_sparse: bool
    dense: Floats2D  # (columns, rows); rows of zeros pad it to a multiple of `LINE_WIDTH`
    sparse_values: Floats1D  # compressed sparse column format
    row_indices: UInt32s1D
    column_starts: UInt64s1D


@inlined
def add_column(x: ColumnMatrix, j: int, multiple: float, target: Floats) -> None:
    """Add `multiple` times column `j` to `target`."""
    if x.is_sparse:
        for entry in range(x.column_starts[j], x.column_starts[j + 1]):
            target[x.row_indices[entry]] += multiple * x.sparse_values[entry]
    else:
        add_multiple(x.dense, j * len(target), multiple, target)


@inlined
def add_multiple(source: Floats, start: int, multiple: float, target: Floats) -> None:
    """Add `multiple` times the elements of `source` from the flat index `start` on to the padded vector `target`."""
    multiples = broadcast_scalar(multiple, LINE_WIDTH)
    for i in range(0, len(target), LINE_WIDTH):
        values = load_vector(source, start + i, LINE_WIDTH)
        store_vector(target, i, load_vector(target, i, LINE_WIDTH) + multiples * values)


@inlined
def compute_column_dot(x: ColumnMatrix, j: int, vector: Floats, prefetch_offset: int) -> float:
    """Return the inner product of column `j` and `vector`."""
    if x.is_sparse:
        first = second = 0.0  # alternating accumulators halve the chain of dependent additions
        for entry in range(x.column_starts[j], x.column_starts[j + 1]):
            first, second = second + x.sparse_values[entry] * vector[x.row_indices[entry]], first
        return first + second
    start, dot = j * len(vector), broadcast_scalar(0.0, LINE_WIDTH)
    for i in range(0, len(vector), LINE_WIDTH):
        prefetch(x.dense, start + prefetch_offset + i)
        dot = dot + load_vector(x.dense, start + i, LINE_WIDTH) * load_vector(vector, i, LINE_WIDTH)
    return sum_lanes(dot)


@inlined
def sweep_column(
    x: ColumnMatrix,
    update: tuple[bool, int, float],
    j: int,
    vectors: tuple[Floats, Floats, Floats],
    needs_sums: bool,
    prefetch_offset: int,
) -> tuple[float, float, float, float]:
    """Apply an update to u, and return z . (v u), z . r, z . v and z . (v z), where z is column `j`.

    `vectors` is (v, r, u). `update` is whether there is one, a column, and the multiple of it that is added to u.
    The last three results are valid only if `needs_sums`.
    """
    if not x.is_sparse:
        return _sweep_dense_column(x.dense, update, j, vectors, needs_sums, prefetch_offset)
    (has_update, added, multiple), (weights, residuals, delta_eta) = update, vectors
    if has_update:
        add_column(x, assume_nonnegative(added), multiple, delta_eta)
    delta_dot = other_delta_dot = residual_dot = weighted_sum = sum_of_squares = 0.0
    for entry in range(x.column_starts[j], x.column_starts[j + 1]):
        value, row = x.sparse_values[entry], x.row_indices[entry]
        weighted_value = value * weights[row]
        delta_dot, other_delta_dot = other_delta_dot + weighted_value * delta_eta[row], delta_dot
        if needs_sums:
            residual_dot += value * residuals[row]
            weighted_sum += weighted_value
            sum_of_squares += weighted_value * value
    return delta_dot + other_delta_dot, residual_dot, weighted_sum, sum_of_squares


@inlined
def _sweep_dense_column(
    dense: Floats,
    update: tuple[bool, int, float],
    j: int,
    vectors: tuple[Floats, Floats, Floats],
    needs_sums: bool,
    prefetch_offset: int,
) -> tuple[float, float, float, float]:
    (has_update, added, multiple), (weights, residuals, delta_eta) = update, vectors
    start, added_start, multiples = j * len(weights), added * len(weights), broadcast_scalar(multiple, LINE_WIDTH)
    delta_dot = residual_dot = weighted_sum = sum_of_squares = broadcast_scalar(0.0, LINE_WIDTH)
    for i in range(0, len(weights), LINE_WIDTH):
        prefetch(dense, start + prefetch_offset + i)
        delta, values = load_vector(delta_eta, i, LINE_WIDTH), load_vector(dense, start + i, LINE_WIDTH)
        if has_update:
            delta = delta + multiples * load_vector(dense, added_start + i, LINE_WIDTH)
            store_vector(delta_eta, i, delta)
        weighted_values = values * load_vector(weights, i, LINE_WIDTH)
        delta_dot = delta_dot + weighted_values * delta
        if needs_sums:
            residual_dot = residual_dot + values * load_vector(residuals, i, LINE_WIDTH)
            weighted_sum, sum_of_squares = weighted_sum + weighted_values, sum_of_squares + weighted_values * values
    return sum_lanes(delta_dot), sum_lanes(residual_dot), sum_lanes(weighted_sum), sum_lanes(sum_of_squares)


@inlined
def prefetch_sparse_column(x: ColumnMatrix, j: int) -> None:
    start = np.int64(x.column_starts[j])
    for entry in range(start, min(np.int64(x.column_starts[j + 1]), start + _MAX_SPARSE_PREFETCH), 2 * LINE_WIDTH):
        prefetch(x.sparse_values, entry)
        prefetch(x.sparse_values, entry + LINE_WIDTH)
        prefetch(x.row_indices, entry)


@kernel
def fill_column_sums(x: ColumnMatrix, weights: Floats1D, start: int, stop: int, sums: Floats2D) -> None:
    """For columns `start` to `stop`, write the weighted sum to `sums[0]` and the sum of squares to `sums[1]`."""
    for j in range(start, stop):
        _, _, sums[0, j], sums[1, j] = sweep_column(
            x, (False, j, 0.0), j, (weights, weights, weights), True, PREFETCH_DISTANCE
        )
