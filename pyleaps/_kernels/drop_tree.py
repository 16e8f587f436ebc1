"""Branch and bound that drops one column at a time, for well-conditioned columns.

A node is a model whose columns are fixed or free. Its free columns are sorted by the RSS increase (cost) of dropping
each, ascending. Child i drops column i, keeps those before it free and fixes those after it, so the tree
holds every subset once and the largest subtrees lack the most useful columns (Gatu and Kontoghiorghes).

A node holds the free columns' coefficients b and their block W of the inverse Gram matrix. Dropping a set D
raises the RSS by b'W^-1 b over D, which is at least 2 v'b - v'Wv for any v on D. Take v_j = t_j u_j with
u_j = b_j / W_jj and t_j >= 0, bound each positive cross term by the mean of its squares, and optimise the t_j:

    increase(D) >= sum over j in D of cost_j^2 / overlap_j,
    cost_j = u_j b_j,   overlap_j = sum over k of max(0, u_j u_k W_jk).

The sum grows with every column dropped, so it prunes far more than the largest single cost does.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyleaps._kernels.best_subsets import BestSubsets, TreePartition, extend_path_hash, insert_if_better
from rcompat._jit import as_runtime_value, inlined, jitable, kernel
from rcompat._runtime import STOP, Bools, Floats, Ints

_TINY = 1e-300  # avoids 0 / 0 in the bound


class DropStack(NamedTuple):
    """The nodes on the path from the root, one per level.

    The caller describes the root's m columns in level 0: `inverse`, `coefficients`, `columns` and `rss`. The root is
    derived from that level like any other child, by dropping a dummy column m whose coefficient is zero.
    """

    inverse: Floats  # lower triangles; row i is computed when child i is visited
    coefficients: Floats
    costs: Floats
    directions: Floats  # u
    overlaps: Floats  # summed over the rows computed so far
    workspace: Floats
    rss: Floats
    columns: Ints  # indices of the free columns
    parent_positions: NDArray[np.uint32]  # unsigned, so that indexing skips the wraparound check
    child: Ints  # the child being visited, which is also the next level's number of free columns
    max_size: Ints  # the largest size that the subtree can still improve
    path_hashes: Ints


def make_drop_stack(column_count: int) -> DropStack:
    """Allocate the stack for `column_count` free columns."""
    levels, width = column_count + 2, column_count + 1
    return DropStack(
        inverse=np.empty((levels, width, width)),
        coefficients=np.empty((levels, width)),
        costs=np.empty((levels, width)),
        directions=np.empty((levels, width)),
        overlaps=np.empty((levels, width)),
        workspace=np.empty((2, width)),
        rss=np.empty(levels),
        columns=np.empty((levels, width), np.int64),
        parent_positions=np.empty((levels, width), np.uint32),
        child=np.zeros(levels, np.int64),
        max_size=np.zeros(levels, np.int64),
        path_hashes=np.zeros(levels, np.int64),
    )


@kernel
def search_drop_tree(
    stack: DropStack,
    size: int,
    selected_mask: Bools,
    best_subsets: BestSubsets,
    partition: TreePartition,
    task_status: Ints,
) -> None:
    """Search all subsets of the `size` columns in `selected_mask`."""
    traverse_drop_tree(stack, size, size, selected_mask, best_subsets, partition, task_status)


@jitable
def traverse_drop_tree(
    stack: DropStack,
    free_count: int,
    size: int,
    selected_mask: Bools,
    best_subsets: BestSubsets,
    partition: TreePartition,
    task_status: Ints,
) -> None:
    """Search the subsets of `selected_mask`, which has `size` columns, of which `free_count` may be dropped."""
    for j in range(free_count):
        stack.inverse[0, free_count, j] = 0.0
    stack.inverse[0, free_count, free_count] = 1.0
    stack.coefficients[0, free_count] = 0.0
    stack.child[0] = free_count
    stack.rss[1] = stack.rss[0]
    stack.max_size[1] = len(best_subsets.bounds) - 1
    if size < len(best_subsets.bounds):
        insert_if_better(best_subsets, size, stack.rss[0], selected_mask)
    level = as_runtime_value(1)
    stack.child[1] = -1
    while level > 0 and partition.work_budget[0] > 0 and not task_status[STOP]:
        if stack.child[level] < 0:
            _sort_columns(stack, level)
            partition.work_budget[0] -= (stack.child[level - 1] + 8) ** 2
        else:
            selected_mask[stack.columns[level, stack.child[level]]] = True
        stack.child[level] += 1
        if not _find_next_child(stack, level, size - level, best_subsets.bounds):
            level -= 1
            continue
        column = stack.columns[level, stack.child[level]]
        selected_mask[column] = False
        if size - level <= stack.max_size[level + 1] and stack.rss[level + 1] < best_subsets.bounds[size - level]:
            insert_if_better(best_subsets, size - level, stack.rss[level + 1], selected_mask)
        stack.path_hashes[level + 1] = extend_path_hash(stack.path_hashes[level], column)
        if stack.child[level] and (
            level != partition.depth or stack.path_hashes[level + 1] % partition.part_count == partition.part_index
        ):
            level += 1
            stack.child[level] = -1


@inlined
def _sort_columns(stack: DropStack, level: int) -> None:
    """Initialize a node: update its free columns' coefficients and costs from the parent's, and sort them by cost."""
    dropped = stack.child[level - 1]
    parent, parent_coefficients = stack.inverse[level - 1], stack.coefficients[level - 1]
    costs, parent_positions = stack.costs[level], stack.parent_positions[level]
    coefficients, directions = stack.coefficients[level], stack.directions[level]
    unsorted_coefficients, unsorted_directions = stack.workspace[0], stack.workspace[1]
    reciprocal = 1.0 / parent[dropped, dropped]
    for j in range(dropped):
        ratio = parent[dropped, j] * reciprocal
        unsorted_coefficients[j] = parent_coefficients[j] - ratio * parent_coefficients[dropped]
        unsorted_directions[j] = unsorted_coefficients[j] / (parent[j, j] - ratio * parent[dropped, j])
        costs[j] = unsorted_coefficients[j] * unsorted_directions[j]
    for j in range(dropped):
        rank = 0
        for k in range(dropped):
            rank += (costs[k] < costs[j]) | ((costs[k] == costs[j]) & (k < j))
        parent_positions[rank] = j
    for j in range(dropped):
        coefficients[j] = unsorted_coefficients[parent_positions[j]]
        directions[j] = unsorted_directions[parent_positions[j]]
        costs[j] = coefficients[j] * directions[j]
        stack.columns[level, j] = stack.columns[level - 1, parent_positions[j]]


@inlined
def _find_next_child(stack: DropStack, level: int, size: int, bounds: Floats) -> bool:
    """Advance to the next child that is not pruned, and return whether there is one. Children have `size` columns."""
    free_count = stack.child[level - 1]
    parent, parent_positions = stack.inverse[level - 1], stack.parent_positions[level]
    costs, directions, overlaps = stack.costs[level], stack.directions[level], stack.overlaps[level]
    increases = stack.workspace[0]
    for i in range(stack.child[level], free_count):
        row, position = stack.inverse[level, i], parent_positions[i]
        ratio = parent[free_count, position] / parent[free_count, free_count]
        overlap = costs[i] + _TINY
        for j in range(i):
            other_position = parent_positions[j]
            entry = (
                parent[max(position, other_position), min(position, other_position)]
                - ratio * parent[free_count, other_position]
            )
            row[j] = entry
            term = entry * directions[i] * directions[j]
            term = term if term > 0.0 else 0.0
            overlap += term
            overlaps[j] += term
        row[i] = parent[position, position] - ratio * parent[free_count, position]
        overlaps[i] = overlap

        # The sum of the d smallest increases is at least sum(min(increase, cap)) - (i - d) * cap, for any cap.
        has_increases = False
        capped_sum = cap = 0.0
        for target_size in range(min(stack.max_size[level], size), size - i - 1, -1):
            slack = bounds[target_size] - stack.rss[level]
            kept_count = target_size - (size - i)
            if costs[i] >= slack or capped_sum - kept_count * cap >= slack:
                continue
            if kept_count < i:
                if not has_increases:
                    has_increases = True
                    for j in range(i + 1):
                        increases[j] = costs[j] * costs[j] / overlaps[j]
                cap = increases[i - kept_count - 1] if kept_count else 1.0  # increases are at most 1
                capped_sum = increases[i]
                for j in range(i):
                    capped_sum += increases[j] if increases[j] < cap else cap
                if capped_sum - kept_count * cap >= slack:
                    continue
            stack.child[level] = i
            stack.max_size[level + 1] = target_size
            stack.rss[level + 1] = stack.rss[level] + costs[i]
            return True
    return False
