"""Branch and bound that adds one column at a time, for any design.

A node is a model and a triangular factor of the residuals of the columns that may still join it. Child j adds column j
and may go on to add only those before it, so the RSS on the first j + 1 columns bounds its whole subtree. Every
RSS is computed by Givens rotations, which are stable for dependent and ill-conditioned columns.

Two optimizations apply. With many columns still to add, a node branches on its worst-conditioned columns and passes
the rest to the drop tree. With two or three to add, Gram matrix bounds prune most children before they are built.
"""

import math
from typing import NamedTuple

import numpy as np

from pyleaps._kernels.best_subsets import BestSubsets, TreePartition, extend_path_hash, insert_if_better
from pyleaps._kernels.drop_tree import DropStack, traverse_drop_tree
from pyleaps._kernels.qr_updates import (
    MAX_INFLATION,
    FactorBlock,
    compute_prefix_rss,
    invert_gram,
    move_column,
    scan_additions,
)
from rcompat._jit import as_runtime_value, jitable, kernel, vectorized
from rcompat._runtime import STOP, Bools, Floats, Ints

MAX_SCREENED_ADDITIONS = 3  # the look-ahead depth of the Gram matrix bounds
# Measured: adding beats dropping for fewer additions than this, given more than this many candidates for each.
_MANY_ADDITIONS, _COLUMNS_PER_ADDITION = 10, 4
# Shrinking the Gram diagonal by more than its rounding error makes every RSS computed from it a lower bound.
_DIAGONAL_SHRINKAGE = 1.0 - 1e-12


class AddStack(NamedTuple):
    """The nodes on the path from the root, one per level."""

    r_factors: Floats
    columns: Ints
    heights: Ints
    response_positions: Ints
    gram_matrix: Floats  # lower triangles, for the levels where `has_gram` is set; row 0 is the response's
    has_gram: Bools
    end: Ints  # the position of the current child; children are visited in descending order
    max_size: Ints  # the largest size that the subtree can still improve
    path_hashes: Ints
    tolerances: Floats
    squared_norms: Floats  # for each level and column, its residual sum of squares
    workspace: Floats


def make_add_stack(r_factor: Floats, columns: Ints, tolerances: Floats, max_size: int) -> AddStack:
    """Allocate the stack, with a root whose `r_factor` has these `columns` and then the response."""
    height, width = r_factor.shape
    stack = AddStack(
        r_factors=np.empty((max_size, height, width)),
        columns=np.empty((max_size, width - 1), np.int64),
        heights=np.full(max_size, height),
        response_positions=np.full(max_size, width - 1),
        gram_matrix=np.empty((max_size - 1, width, width)),
        has_gram=np.zeros(max_size, bool),
        end=np.zeros(max_size, np.int64),
        max_size=np.full(max_size, max_size),
        path_hashes=np.zeros(max_size, np.int64),
        tolerances=tolerances,
        squared_norms=np.empty((max_size, len(tolerances))),
        workspace=np.empty((2, width)),
    )
    stack.r_factors[0], stack.columns[0] = r_factor, columns
    return stack


@kernel
def search_add_tree(
    stack: AddStack,
    drop_stack: DropStack,
    selected_mask: Bools,
    best_subsets: BestSubsets,
    partition: TreePartition,
    task_status: Ints,
) -> None:
    """Search all subsets of independent columns. A node's level is also its model's size."""
    # The level at which subtrees are partitioned among tasks.
    split_level = max(1, min(2, stack.max_size[0] - MAX_SCREENED_ADDITIONS))
    level, is_new_node = as_runtime_value(0), True
    while level >= 0 and partition.work_budget[0] > 0 and not task_status[STOP]:
        block, end = _get_block(stack, level), stack.end[level]
        if is_new_node:
            _insert_children(stack, level, selected_mask, best_subsets)
            end, is_new_node = block.response, False
            partition.work_budget[0] -= 3 * (end - level + 8) * (block.height - level)
        else:
            selected_mask[block.columns[end]] = False

        bound = compute_prefix_rss(block, end)
        max_size = min(stack.max_size[level], end)
        while max_size > level + 1 and bound >= best_subsets.bounds[max_size]:
            max_size -= 1
        additions = max_size - level
        # Above `split_level` all tasks must branch identically, so the choice cannot depend on a task's bounds.
        planned_additions = additions if level >= split_level or additions < 2 else min(stack.max_size[0], end) - level
        if should_use_drop_tree(end - level, planned_additions) and end <= block.height:
            worst_position = _find_ill_conditioned_column(stack, level, end, drop_stack)
            if worst_position < 0:
                drop_stack.path_hashes[1] = stack.path_hashes[level]
                depth = partition.depth * (level < split_level)
                subtrees = TreePartition(partition.part_index, partition.part_count, depth, partition.work_budget)
                _delegate_to_drop_tree(block, end, drop_stack, selected_mask, best_subsets, subtrees, task_status)
                additions = 0
            else:
                move_column(block, worst_position, end - 1)
                stack.has_gram[level] = False
            partition.work_budget[0] -= (end - level) ** 2 * 8
        if additions < 2:
            level -= 1
            continue

        end = stack.end[level] = end - 1
        column = block.columns[end]
        selected_mask[column] = True
        path_hash = stack.path_hashes[level + 1] = extend_path_hash(stack.path_hashes[level], column)
        if stack.squared_norms[level, column] <= stack.tolerances[column] ** 2:
            continue
        if level + 1 == split_level and path_hash % partition.part_count != partition.part_index:
            continue
        if additions > MAX_SCREENED_ADDITIONS or _may_improve(
            stack, level, additions, best_subsets.bounds, partition, task_status
        ):
            _build_child(stack, level)
            level, is_new_node = level + 1, True
            stack.max_size[level] = max_size


@jitable
def should_use_drop_tree(candidate_count: int, additions: int) -> bool:
    """Whether the drop tree is the faster way to choose up to `additions` of these well-conditioned columns."""
    return additions >= _MANY_ADDITIONS or (
        additions > MAX_SCREENED_ADDITIONS and candidate_count <= _COLUMNS_PER_ADDITION * additions
    )


@jitable
def _get_block(stack: AddStack, level: int) -> FactorBlock:
    return FactorBlock(
        stack.r_factors[level], stack.columns[level], level, stack.heights[level], stack.response_positions[level]
    )


@jitable
def _build_child(stack: AddStack, level: int) -> None:
    """Copy the columns up to the child's, and move that one in front of them."""
    parent, end = _get_block(stack, level), stack.end[level] + 1
    values = stack.r_factors[level + 1]
    for i in range(level, min(end, parent.height)):
        row, source = values[i, level:end], parent.values[i, level:end]
        for j in range(len(row)):
            row[j] = source[j]
        values[i, end] = parent.values[i, parent.response]
    for j in range(level, end):
        stack.columns[level + 1, j] = parent.columns[j]
        if end < parent.height:
            values[end, j] = 0.0
    if end < parent.height:
        values[end, end] = math.sqrt(compute_prefix_rss(parent, end))
    height = min(end + 1, parent.height)
    stack.heights[level + 1], stack.response_positions[level + 1] = height, end
    move_column(FactorBlock(values, stack.columns[level + 1], level, height, end), end - 1, level)
    stack.has_gram[level + 1] = False


@jitable
def _insert_children(stack: AddStack, level: int, selected_mask: Bools, best_subsets: BestSubsets) -> None:
    block, squared_norms, rss = _get_block(stack, level), stack.workspace[0], stack.workspace[1]
    scan_additions(block, level, stack.tolerances, squared_norms, rss)
    for j in range(block.response - 1, level - 1, -1):
        column = block.columns[j]
        stack.squared_norms[level, column] = squared_norms[j]
        if rss[j] < best_subsets.bounds[level + 1]:
            selected_mask[column] = True
            insert_if_better(best_subsets, level + 1, rss[j], selected_mask)
            selected_mask[column] = False


@jitable
def _find_ill_conditioned_column(stack: AddStack, level: int, end: int, drop_stack: DropStack) -> int:
    """The position of a nearly dependent column before `end`. If none, -1, and `drop_stack` has the inverse Gram."""
    block = _get_block(stack, level)
    for j in range(end - 1, level - 1, -1):
        column = block.columns[j]
        threshold = max(stack.squared_norms[level, column] / MAX_INFLATION, stack.tolerances[column] ** 2)
        if block.values[j, j] ** 2 <= threshold:
            return j
    return invert_gram(block, end, drop_stack.inverse[0], drop_stack.coefficients[0])


@jitable
def _delegate_to_drop_tree(
    block: FactorBlock,
    end: int,
    drop_stack: DropStack,
    selected_mask: Bools,
    best_subsets: BestSubsets,
    partition: TreePartition,
    task_status: Ints,
) -> None:
    drop_stack.rss[0] = compute_prefix_rss(block, end)
    for j in range(block.start, end):
        drop_stack.columns[0, j - block.start] = block.columns[j]
        selected_mask[block.columns[j]] = True
    traverse_drop_tree(drop_stack, end - block.start, end, selected_mask, best_subsets, partition, task_status)
    for j in range(block.start, end):
        selected_mask[block.columns[j]] = False


@vectorized
def _compute_gram_matrix(
    block: FactorBlock, end: int, gram_matrix: Floats, partition: TreePartition, task_status: Ints
) -> None:
    """Compute the lower triangle of the Gram matrix of the response and then columns `start` to `end`."""
    start = block.start
    gram_matrix[0, 0] = compute_prefix_rss(block, start) * _DIAGONAL_SHRINKAGE
    for j in range(start, end):
        row = gram_matrix[j - start + 1, : j - start + 2]
        for k in range(len(row)):
            row[k] = 0.0
        for i in range(start, min(j + 1, block.height)):
            entry, source, total = block.values[i, j], block.values[i, i : j + 1], row[i - start + 1 :]
            row[0] += entry * block.values[i, block.response]
            for k in range(len(source)):
                total[k] += entry * source[k]
        row[-1] *= _DIAGONAL_SHRINKAGE
        partition.work_budget[0] -= len(row) * min(len(row), block.height) // 4
        if partition.work_budget[0] <= 0 or task_status[STOP]:
            return


@vectorized
def _may_improve(
    stack: AddStack, level: int, additions: int, bounds: Floats, partition: TreePartition, task_status: Ints
) -> bool:
    """Whether the current child plus one column, or two if `additions` is 3, can have an RSS below `bounds`."""
    gram_matrix, child = stack.gram_matrix[level], stack.end[level] - level + 1
    if not stack.has_gram[level]:
        stack.has_gram[level] = True
        _compute_gram_matrix(_get_block(stack, level), stack.end[level] + 1, gram_matrix, partition, task_status)
    partition.work_budget[0] -= 16 + (child * (child + 32) // 4 if additions == 3 else child)
    pivot_row, squared_norms, gradients = gram_matrix[child, 1:], stack.workspace[0], stack.workspace[1]
    if not pivot_row[child - 1] > 0.0:
        return True
    reciprocal, gradient = 1.0 / pivot_row[child - 1], gram_matrix[child, 0]
    rss = gram_matrix[0, 0] - gradient * gradient * reciprocal
    for j in range(child - 1):
        row, ratio = gram_matrix[j + 1, 1:], pivot_row[j] * reciprocal
        squared_norm = squared_norms[j] = row[j] - ratio * pivot_row[j]
        slope = gradients[j] = gram_matrix[j + 1, 0] - ratio * gradient
        inverse = 1.0 / squared_norm
        rss_after = rss - slope * slope * inverse
        if squared_norm <= 0.0 or rss_after < bounds[level + 2]:
            return True
        if additions == 3:
            required_decrease, hit_count = max(rss_after - bounds[level + 3], 0.0), 0
            for k in range(j):
                product = row[k] - ratio * pivot_row[k]
                remainder = gradients[k] - product * inverse * slope
                hit_count += remainder * remainder >= required_decrease * (
                    squared_norms[k] - product * product * inverse
                )
            if hit_count:
                return True
    return False
