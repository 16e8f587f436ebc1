"""Forward selection, backward elimination and sequential replacement.

Each permutes the columns of an R factor so that its model of each size is a prefix, and records the other subsets
that leaps evaluates.
"""

import math
from typing import NamedTuple

from pyleaps._kernels.best_subsets import TIE_ATOL, TIE_RTOL, BestSubsets, insert_if_better
from pyleaps._kernels.qr_updates import FactorBlock, compute_prefix_rss, invert_gram, move_column, scan_additions
from rcompat._jit import as_runtime_value, jitable, kernel
from rcompat._runtime import DONE, STOP, Bools, Floats, Ints

_MAX_SWAPS = 1_000  # for each size; every swap lowers the RSS, so only rounding error could cycle


class GreedyState(NamedTuple):
    """The factor, the results and the workspace of a greedy search. Each array has one entry per column."""

    block: FactorBlock
    best_subsets: BestSubsets
    tolerances: Floats
    squared_norms: Floats
    rss: Floats
    selected_mask: Bools


@jitable
def _select_prefix(state: GreedyState, end: int) -> None:
    for j in range(state.block.response):
        state.selected_mask[state.block.columns[j]] = j < end


@jitable
def _insert_prefix(state: GreedyState, size: int) -> None:
    _select_prefix(state, size)
    insert_if_better(state.best_subsets, size, compute_prefix_rss(state.block, size), state.selected_mask)


@kernel
def insert_prefixes(state: GreedyState) -> None:
    """Record the leading columns as a subset of each size."""
    for size in range(1, len(state.best_subsets.bounds)):
        _insert_prefix(state, size)


@jitable
def _find_best_addition(state: GreedyState, end: int) -> int:
    """The position of the column whose addition to the first `end` gives the lowest RSS; the first on a tie."""
    scan_additions(state.block, end, state.tolerances, state.squared_norms, state.rss)
    best_position = end
    for j in range(end + 1, state.block.response):
        if state.rss[j] < state.rss[best_position] * (1.0 - TIE_RTOL) - TIE_ATOL:
            best_position = j
    return best_position


@jitable
def _insert_additions(state: GreedyState, end: int) -> None:
    _select_prefix(state, end)
    for j in range(end, state.block.response):
        state.selected_mask[state.block.columns[j]] = True
        insert_if_better(state.best_subsets, end + 1, state.rss[j], state.selected_mask)
        state.selected_mask[state.block.columns[j]] = False


@kernel
def select_forward(state: GreedyState, task_status: Ints) -> None:
    """Add the best column at each step, up to the maximum size."""
    for end in range(len(state.best_subsets.bounds) - 1):
        if task_status[STOP]:
            return
        best_position = _find_best_addition(state, end)
        _insert_additions(state, end)
        move_column(state.block, best_position, end)
        task_status[DONE] += 1


@kernel
def eliminate_backward(state: GreedyState, rank: int, inverse: Floats, task_status: Ints) -> None:
    """From the first `rank` columns, which are independent, drop the one that raises the RSS least at each step."""
    coefficients, pivot_row = state.rss, state.squared_norms
    is_accurate = False
    for end in range(rank, 1, -1):
        if task_status[STOP]:
            return
        if not is_accurate:
            is_accurate = invert_gram(state.block, end, inverse, coefficients) < 0
        dropped, lowest_cost = as_runtime_value(0), math.inf
        for j in range(end):
            cost = coefficients[j] ** 2 / inverse[j, j]
            if cost < lowest_cost * (1.0 - TIE_RTOL) - TIE_ATOL:
                dropped, lowest_cost = j, cost
        move_column(state.block, dropped, end - 1)
        for size in range(dropped + 1, min(end, len(state.best_subsets.bounds))):
            _insert_prefix(state, size)
        _remove_from_inverse(inverse, coefficients, pivot_row, dropped, end)
        task_status[DONE] += 1


@jitable
def _remove_from_inverse(inverse: Floats, coefficients: Floats, pivot_row: Floats, position: int, end: int) -> None:
    for j in range(end):
        pivot_row[j] = inverse[max(j, position), min(j, position)]
    removed = coefficients[position]
    for i in range(end - 1):
        source = i + (i >= position)
        ratio = pivot_row[source] / pivot_row[position]
        coefficients[i] = coefficients[source] - ratio * removed
        for j in range(i + 1):
            inverse[i, j] = inverse[source, j + (j >= position)] - ratio * pivot_row[j + (j >= position)]


@kernel
def replace_sequentially(state: GreedyState, task_status: Ints) -> None:
    """At each size, swap a selected column for an unselected one while that lowers the RSS."""
    for last in range(min(len(state.best_subsets.bounds), state.block.response) - 1):
        best_position = _find_best_addition(state, last)
        if state.rss[last] == math.inf:  # the next column is linearly dependent on the model
            move_column(state.block, best_position, last)
        for swap_count in range(_MAX_SWAPS):
            first = min(swap_count, 1)  # skip position 0, which holds the column that entered last
            if first > last or task_status[STOP] or not _apply_best_swap(state, first, last):
                break
        _insert_prefix(state, last + 1)
        task_status[DONE] += 1


@jitable
def _apply_best_swap(state: GreedyState, first: int, last: int) -> bool:
    """Try replacing each column from `first` to `last`. Apply the swap whose entering column lowers the RSS most."""
    block = state.block
    leaving = entering = as_runtime_value(-1)
    largest_gain = 0.0
    for rotation in range(last - first + 1):
        if rotation:
            move_column(block, last, first)
        best_position = _find_best_addition(state, last)
        if best_position > last:
            _insert_additions(state, last)
            gain = compute_prefix_rss(block, last) - state.rss[best_position]
            if gain > largest_gain:
                leaving, entering, largest_gain = block.columns[last], block.columns[best_position], gain
    if entering >= 0:
        move_column(block, _find_position(block, leaving), last)
        move_column(block, _find_position(block, entering), block.start)
    else:
        move_column(block, last, first)  # restore the original order
    return entering >= 0


@jitable
def _find_position(block: FactorBlock, column: int) -> int:
    position = 0
    while block.columns[position] != column:
        position += 1
    return position
