"""Updates of a QR decomposition's R factor, whose last column is the response."""

import math
from typing import NamedTuple

from rcompat._jit import as_runtime_value, inlined, jitable, kernel, vectorized
from rcompat._runtime import Bools, Floats, Ints

# An inverse Gram matrix loses about log10(largest variance inflation factor) digits. The searches accept six.
MAX_INFLATION = 1e6


class FactorBlock(NamedTuple):
    """The trailing block of an R factor from row and column `start`: the residuals on the earlier columns."""

    values: Floats  # row-major, with zeros below the diagonal
    columns: Ints  # the column index at each position
    start: int
    height: int  # the row count, which is less than the column count if there are few observations
    response: int  # the position of the response, which follows all predictors


@vectorized
def _apply_givens_rotation(block: FactorBlock, row: int, pivot: int, first_column: int) -> None:
    """Rotate `row` and `row + 1` to zero `values[row + 1, pivot]`. Their other nonzeros begin at `first_column`."""
    above, below = block.values[row, pivot], block.values[row + 1, pivot]
    norm = math.sqrt(above * above + below * below)
    if norm > 0.0:
        cosine, sine = above / norm, below / norm
        upper = block.values[row, first_column : block.response + 1]
        lower = block.values[row + 1, first_column : block.response + 1]
        for j in range(len(upper)):
            upper[j], lower[j] = cosine * upper[j] + sine * lower[j], cosine * lower[j] - sine * upper[j]
    block.values[row, pivot], block.values[row + 1, pivot] = norm, 0.0


@jitable
def move_column(block: FactorBlock, source: int, target: int) -> None:
    """Move a column from position `source` to `target`, and restore triangular form by Givens rotations."""
    step = 1 if source < target else -1
    last_row = min(max(source, target), block.height - 1)
    column = block.columns[source]
    for j in range(source, target, step):
        block.columns[j] = block.columns[j + step]
    block.columns[target] = column
    for i in range(block.start, last_row + 1):
        row = block.values[i]
        moved = row[source]
        for j in range(source, target, step):
            row[j] = row[j + step]
        row[target] = moved
    for i in range(source, last_row):
        _apply_givens_rotation(block, i, i, i + 1)
    for i in range(last_row - 1, target - 1, -1):
        _apply_givens_rotation(block, i, target, i + 1)


@jitable
def compute_prefix_rss(block: FactorBlock, end: int) -> float:
    """The RSS on the columns before `end`; a lower bound if some of them are dependent."""
    total = 0.0
    for i in range(end, block.height):
        total += block.values[i, block.response] ** 2
    return total


@vectorized
def scan_additions(block: FactorBlock, end: int, tolerances: Floats, squared_norms: Floats, rss: Floats) -> None:
    """Set `rss[j]`, for j >= `end`, to the RSS after adding column j to the first `end`; infinite if j is dependent.

    `squared_norms[j]` receives the squared norm of column j's residual on the first `end` columns.
    """
    for j in range(end, block.response):
        squared_norms[j] = rss[j] = 0.0
    for i in range(end, block.height):
        row, response = block.values[i, i : block.response], block.values[i, block.response]
        row_norms, dot_products = squared_norms[i:], rss[i:]
        for j in range(len(row)):
            row_norms[j] += row[j] * row[j]
            dot_products[j] += row[j] * response
    rss_before = compute_prefix_rss(block, end)
    for j in range(end, block.response):
        slope = rss[j] / squared_norms[j]
        rss_after = rss_before - slope * rss[j]
        if squared_norms[j] <= tolerances[block.columns[j]] ** 2:
            rss_after = math.inf
        elif rss_after < 1e-3 * rss_before:  # cancellation: sum the squared residuals directly
            rss_after = 0.0
            for i in range(end, block.height):
                rss_after += (block.values[i, block.response] - slope * block.values[i, j]) ** 2
        rss[j] = rss_after


@jitable
def invert_gram(block: FactorBlock, end: int, inverse: Floats, coefficients: Floats) -> int:
    """Compute the `coefficients` of columns `start` to `end`, and the lower triangle of their `inverse` Gram matrix.

    Returns -1 if no variance inflation factor exceeds `MAX_INFLATION`, and otherwise the position of the largest.
    """
    count = end - block.start
    for i in range(count):  # forward substitution for the transposed inverse of R
        for j in range(i + 1):
            inverse[i, j] = 0.0
        inverse[i, i] = 1.0 / block.values[block.start + i, block.start + i]
        for k in range(i):
            _add_multiple(inverse[i], -block.values[block.start + k, block.start + i] * inverse[i, i], inverse[k], k)
    worst_position, worst_inflation = -1, MAX_INFLATION
    for j in range(count):
        coefficient = squared_norm = 0.0
        for i in range(j, count):
            coefficient += inverse[i, j] * block.values[block.start + i, block.response]
        coefficients[j] = coefficient
        for k in range(j + 1):
            inverse[j, k] *= inverse[j, j]
            squared_norm += (
                block.values[block.start + k, block.start + j] * block.values[block.start + k, block.start + j]
            )
        for i in range(j + 1, count):
            _add_multiple(inverse[j], inverse[i, j], inverse[i], j)
        if not inverse[j, j] * squared_norm <= worst_inflation:
            worst_position, worst_inflation = block.start + j, inverse[j, j] * squared_norm
    return worst_position


@inlined
def _add_multiple(total: Floats, multiple: float, row: Floats, last: int) -> None:
    for j in range(last + 1):
        total[j] += multiple * row[j]


@kernel
def invert_leading_gram(block: FactorBlock, end: int, inverse: Floats, coefficients: Floats) -> int:
    """The entry point of `invert_gram` for Python."""
    return invert_gram(block, end, inverse, coefficients)


@kernel
def move_dependent_columns_last(block: FactorBlock, tolerances: Floats) -> int:
    """Move the columns that depend on earlier ones to the end, and return the rank."""
    rank, end = as_runtime_value(0), block.response
    while rank < min(end, block.height):
        if abs(block.values[rank, rank]) > tolerances[block.columns[rank]]:
            rank += 1
        else:
            end -= 1
            move_column(block, rank, end)
    return rank


@kernel
def recompute_rss(r_factor: Floats, members: Bools, workspace: FactorBlock, rss: Floats) -> None:
    """Compute the RSS of each row of `members` by QR. `workspace` must fit the largest model and the response."""
    height, response = r_factor.shape[0], r_factor.shape[1] - 1
    for model in range(len(members)):
        size = as_runtime_value(0)
        for column in range(response):
            workspace.columns[size] = column
            size += members[model, column]
        workspace.columns[size] = response
        for i in range(height):
            for j in range(size + 1):
                workspace.values[i, j] = r_factor[i, workspace.columns[j]]
        block = FactorBlock(workspace.values, workspace.columns, workspace.start, height, size)
        for j in range(size):
            for i in range(min(workspace.columns[j], height - 1) - 1, j - 1, -1):
                _apply_givens_rotation(block, i, j, j + 1)
        rss[model] = compute_prefix_rss(block, size)
