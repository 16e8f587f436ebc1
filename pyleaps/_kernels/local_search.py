"""A swap-based local search, which gives a long branch-and-bound search its initial bounds.

It applies the sweep operator to the Gram matrix, so the columns must be well conditioned and each RSS is approximate.
"""

import math

from pyleaps._kernels.best_subsets import BestSubsets, insert_if_better
from rcompat._jit import as_runtime_value, jitable, kernel
from rcompat._runtime import Bools, Floats

_MIN_RSS_DECREASE = 1e-9  # above rounding error; the response has unit norm


@kernel
def search_by_swapping(
    gram_matrix: Floats, column_count: int, selected_mask: Bools, best_subsets: BestSubsets, max_size: int
) -> None:
    """Grow a model to `max_size` columns and shrink it again, swapping at each size until the RSS is a local minimum.

    `gram_matrix` covers `column_count` columns and then the response. It is overwritten.
    """
    size = as_runtime_value(0)
    for step in range(2 * max_size - 1):
        is_growing = step < max_size
        best_column, lowest = as_runtime_value(0), math.inf
        for j in range(column_count):
            change = -gram_matrix[j, column_count] * gram_matrix[j, column_count] / gram_matrix[j, j]
            if selected_mask[j] != is_growing and change < lowest:
                best_column, lowest = j, change
        _sweep_column(gram_matrix, best_column, selected_mask)
        size += 1 if is_growing else -1
        while size < len(best_subsets.bounds) and _apply_best_swap(
            gram_matrix, column_count, size, selected_mask, best_subsets
        ):
            pass


@jitable
def _apply_best_swap(
    gram_matrix: Floats, column_count: int, size: int, selected_mask: Bools, best_subsets: BestSubsets
) -> bool:
    """Evaluate the model and every single swap. Apply the best swap if it lowers the RSS, and return whether it did."""
    rss = gram_matrix[column_count, column_count]
    insert_if_better(best_subsets, size, rss, selected_mask)
    leaving = entering = as_runtime_value(-1)
    lowest = rss - _MIN_RSS_DECREASE
    for i in range(column_count):
        if not selected_mask[i]:
            continue
        rss_without = rss - gram_matrix[i, column_count] * gram_matrix[i, column_count] / gram_matrix[i, i]
        for j in range(column_count):
            if selected_mask[j]:
                continue
            ratio = gram_matrix[i, j] / gram_matrix[i, i]
            gradient = gram_matrix[j, column_count] - ratio * gram_matrix[i, column_count]
            rss_after = rss_without - gradient * gradient / (gram_matrix[j, j] - ratio * gram_matrix[i, j])
            if rss_after < best_subsets.bounds[size]:
                selected_mask[i], selected_mask[j] = False, True
                insert_if_better(best_subsets, size, rss_after, selected_mask)
                selected_mask[i], selected_mask[j] = True, False
            if rss_after < lowest:
                leaving, entering, lowest = i, j, rss_after
    if leaving >= 0:
        _sweep_column(gram_matrix, leaving, selected_mask)
        _sweep_column(gram_matrix, entering, selected_mask)
    return leaving >= 0


@jitable
def _sweep_column(gram_matrix: Floats, column: int, selected_mask: Bools) -> None:
    """Apply the sweep operator, which adds `column` to the model or removes it."""
    pivot = gram_matrix[column, column]
    sign = -1.0 if selected_mask[column] else 1.0
    for i in range(len(gram_matrix)):
        if i != column:
            ratio = gram_matrix[i, column] / pivot
            for j in range(len(gram_matrix)):
                gram_matrix[i, j] -= ratio * gram_matrix[column, j]
            gram_matrix[i, column] = sign * ratio
    for j in range(len(gram_matrix)):
        gram_matrix[column, j] = gram_matrix[j, column]
    gram_matrix[column, column] = -1.0 / pivot
    selected_mask[column] = not selected_mask[column]
