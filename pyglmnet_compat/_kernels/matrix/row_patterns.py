"""The sparse columns of x by rows, where a run of equal rows is stored and multiplied once, as one *pattern*.

Dummy columns make few distinct rows. A pattern's products are weighted by the sums over its run, so the cost for each
row is that of its dense columns alone.
"""

from typing import NamedTuple

import numpy as np

from pyglmnet_compat._kernels.array_types import Floats1D, UInt32s1D, UInt64s1D
from pyglmnet_compat._kernels.simd import LINE_WIDTH, broadcast_scalar, load_vector, store_vector
from rcompat._jit import inlined, jitable
from rcompat._runtime import Floats


class RowPatterns(NamedTuple):
    """The patterns in compressed sparse row format. No run extends beyond a tile of rows."""

    values: Floats1D
    column_indices: UInt32s1D  # increasing within a pattern
    starts: UInt64s1D  # of each pattern's entries, then their number
    pattern_indices: UInt32s1D  # of each row, in increasing order; empty if x has no sparse columns


@jitable
def add_pattern_predictor(x: RowPatterns, first: int, coefficients: Floats, products: Floats, eta: Floats) -> None:
    """Add the rows from `first` on, times `coefficients`, to `eta`. `products` is workspace."""
    indices = x.pattern_indices[first : first + len(eta)]
    first_pattern, starts = indices[0], x.starts[indices[0] : indices[-1] + 2]
    for pattern in range(len(starts) - 1):
        total = 0.0
        for entry in range(starts[pattern], starts[pattern + 1]):
            total += x.values[entry] * coefficients[x.column_indices[entry]]
        products[pattern] = total
    for i in range(len(eta)):
        eta[i] += products[indices[i] - first_pattern]


@jitable
def add_pattern_sums(
    x: RowPatterns, dense: Floats, first: int, weights: Floats, residuals: Floats, run_sums: Floats, sums: Floats
) -> None:
    """Add the products of the sparse columns, in the rows from `first` on, to their rows of `sums`.

    `run_sums` is workspace that is zero beyond the sums over a run of [weighted dense columns, residuals, weights].
    """
    indices, dense_count = x.pattern_indices[first : first + len(weights)], len(dense)
    first_pattern, starts = indices[0], x.starts[indices[0] : indices[-1] + 2]
    residual_sum = weight_sum = 0.0
    for i in range(len(weights)):
        is_continued, pattern = _is_continued(indices, i), indices[i] - first_pattern
        residual_sum = run_sums[pattern, np.uint64(dense_count)] = is_continued * residual_sum + residuals[i]
        weight_sum = run_sums[pattern, np.uint64(dense_count + 1)] = is_continued * weight_sum + weights[i]
    for j in range(dense_count):
        column, total = dense[j][first:], 0.0
        for i in range(len(weights)):
            total = run_sums[indices[i] - first_pattern, j] = _is_continued(indices, i) * total + weights[i] * column[i]
    for pattern in range(len(starts) - 1):
        weight, start = run_sums[pattern, np.uint64(dense_count + 1)], starts[pattern]
        if weight == 0 and run_sums[pattern, np.uint64(dense_count)] == 0:  # held-out rows
            continue
        for entry in range(start, starts[pattern + 1]):
            row, value = sums[x.column_indices[entry]], x.values[entry]
            _add_line(run_sums[pattern], 0, value, row)
            for other in range(start, entry + np.uint64(1)):
                row[x.column_indices[other]] += weight * value * x.values[other]
    for line_start in range(LINE_WIDTH, run_sums.shape[1], LINE_WIDTH):  # as an innermost loop, this would be slow
        for pattern in range(len(starts) - 1):
            for entry in range(starts[pattern], starts[pattern + 1]):
                _add_line(run_sums[pattern], line_start, x.values[entry], sums[x.column_indices[entry]])


@inlined
def _add_line(source: Floats, start: int, multiple: float, target: Floats) -> None:
    product = broadcast_scalar(multiple, LINE_WIDTH) * load_vector(source, start, LINE_WIDTH)
    store_vector(target, start, load_vector(target, start, LINE_WIDTH) + product)


@inlined
def _is_continued(indices: UInt32s1D, i: int) -> float:
    """Return 0 if row `i` has another pattern than the row before, and otherwise 1. A branch would be slow."""
    return 1.0 - np.int32(indices[i] - indices[np.uint64(i - (i > 0))])
