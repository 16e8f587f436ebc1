"""The exhaustive search: the choice of branch-and-bound tree, and its partition among threads.

All tasks start from the same bounds and do not share updates, and work is counted rather than timed. The result
therefore depends on neither the number of threads nor their scheduling.
"""

import functools
import math
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pyleaps._kernels.add_tree import MAX_SCREENED_ADDITIONS, make_add_stack, search_add_tree, should_use_drop_tree
from pyleaps._kernels.best_subsets import BestSubsets, TreePartition, insert_all, make_best_subsets
from pyleaps._kernels.drop_tree import make_drop_stack, search_drop_tree
from pyleaps._kernels.local_search import search_by_swapping
from pyleaps._kernels.qr_updates import FactorBlock, compute_prefix_rss, invert_leading_gram, recompute_rss
from pyleaps._subsets.greedy import compute_forward_order
from pyleaps._subsets.qr_reduction import Candidates, compute_subset_r_factor, make_factor_block
from rcompat._runtime import Bools, Floats, Ints, require_memory, run_tasks

# Searches one partition of a tree. The last argument is the task status.
TreeSearch = Callable[[BestSubsets, TreePartition, Ints], None]


class _PartitionPlan(NamedTuple):
    part_count: int
    depth: int
    work_budget: int  # per part; one unit is about a nanosecond


# Tree size is unknown in advance. If any part exhausts its work budget, the search restarts with the next plan.
_UNLIMITED = 2**62
_SERIAL_WORK_BUDGET = 8 * 10**6
_PARTITION_PLANS = (
    _PartitionPlan(8, 3, 4 * 10**7),
    _PartitionPlan(64, 3, 5 * 10**8),
    _PartitionPlan(1024, 4, _UNLIMITED),
)
# The drop tree has the cheaper setup, so it takes every search of few columns, or of small column_count**2 * nbest.
_SMALL_COLUMN_COUNT, _SMALL_SEARCH_SIZE = 12, 22**2
# After a permutation, a residual norm may fall to this fraction of the smallest one in the original order.
_PERMUTED_TOLERANCE_RATIO = 1e-2
# Up to this variance inflation factor, the drop tree's updated RSS loses at most three digits.
_MAX_INFLATION_WITHOUT_REFIT = 1e3


def search_exhaustively(candidates: Candidates, max_size: int, nbest: int) -> BestSubsets:
    """The `nbest` best subsets of independent columns, for each size up to `max_size`."""
    column_count, rank = len(candidates.columns), candidates.rank
    best = make_best_subsets(max_size, nbest, column_count)
    if rank < column_count and rank < len(candidates.r_factor):
        # Searching the independent columns first resolves ties in their favour, and gives tight bounds cheaply.
        r_factor = compute_subset_r_factor(candidates.r_factor, np.arange(rank))
        _run_branch_and_bound(replace(candidates, r_factor=r_factor, columns=candidates.columns[:rank]), best)
    if _run_branch_and_bound(candidates, best) > _MAX_INFLATION_WITHOUT_REFIT:
        _refit_subsets(candidates, best)
    return best


def _run_branch_and_bound(candidates: Candidates, best: BestSubsets) -> float:
    """Update `best`, and return a bound on the amplification of rounding error in its RSS."""
    column_count, max_size, nbest = len(candidates.columns), len(best.rss) - 1, best.rss.shape[1]
    drop_search, inflation = None, math.inf
    is_small = column_count <= _SMALL_COLUMN_COUNT or column_count**2 * nbest <= _SMALL_SEARCH_SIZE
    if candidates.rank == column_count and (is_small or should_use_drop_tree(column_count, max_size)):
        drop_search, inflation = _prepare_drop_tree(candidates)
    if not drop_search and max_size <= MAX_SCREENED_ADDITIONS:  # the add tree never delegates these to the drop tree
        inflation = 1.0
    search_tree = drop_search or _prepare_add_tree(candidates, max_size)

    whole_tree = TreePartition(0, 1, 0, np.array([_SERIAL_WORK_BUDGET]))
    search_tree(best, whole_tree, np.zeros(2, dtype=np.int64))  # milliseconds at most, so it need not be interruptible
    if whole_tree.work_budget[0] <= 0:
        if drop_search:
            _insert_local_optima(candidates, best)
        # For small sizes the root's Gram matrix dominates the cost, and every part would recompute it.
        for plan in _PARTITION_PLANS if max_size > MAX_SCREENED_ADDITIONS else [_PartitionPlan(1, 0, _UNLIMITED)]:
            if _search_in_parts(search_tree, best, plan):
                break
    return inflation


def _insert_local_optima(candidates: Candidates, best: BestSubsets) -> None:
    size_count, nbest, mask_length = best.members.shape
    optima, rank = make_best_subsets(size_count - 1, nbest, mask_length), candidates.rank

    def run_local_search(task_status: Ints) -> None:
        gram_matrix = candidates.r_factor.T @ candidates.r_factor
        search_by_swapping(gram_matrix, rank, np.zeros(mask_length, dtype=bool), optima, min(rank, 2 * size_count))

    run_tasks([run_local_search], on_calling_thread=rank <= 200)
    _refit_subsets(candidates, optima)
    insert_all(best, *_get_entries(optima, optima.rss < np.inf))


def _refit_subsets(candidates: Candidates, best: BestSubsets) -> None:
    """Replace each RSS, which the search reached by a sequence of updates, with one computed by QR."""
    is_filled = best.rss < np.inf
    rss = np.empty(np.count_nonzero(is_filled))
    height, width = len(candidates.r_factor), len(best.rss)
    workspace = FactorBlock(np.empty((height, width)), np.empty(width, dtype=np.int64), 0, height, width - 1)
    recompute_rss(candidates.r_factor, best.members[is_filled], workspace, rss)
    best.rss[is_filled] = rss


def _get_entries(best: BestSubsets, slot_mask: Bools) -> tuple[Ints, Floats, Bools]:
    """The size, RSS and members of the slots in `slot_mask`, as contiguous arrays."""
    return slot_mask.nonzero()[0].copy(), best.rss[slot_mask], best.members[slot_mask]


def _search_in_parts(search_tree: TreeSearch, best: BestSubsets, plan: _PartitionPlan) -> bool:
    """Run one task per part. If all finish within the work budget, merge their results into `best` and return True."""
    budget_exceeded = threading.Event()

    def search_part(part_index: int, task_status: Ints) -> tuple[Ints, Floats, Bools] | None:
        if budget_exceeded.is_set():
            return None
        local_best = BestSubsets._make(array.copy() for array in best)
        partition = TreePartition(part_index, plan.part_count, plan.depth, np.array([plan.work_budget]))
        search_tree(local_best, partition, task_status)
        if partition.work_budget[0] <= 0:
            budget_exceeded.set()
        return _get_entries(local_best, local_best.rss != best.rss)

    tasks = [functools.partial(search_part, part_index) for part_index in range(plan.part_count)]
    results = run_tasks(tasks, label="regsubsets")
    if budget_exceeded.is_set():
        return False
    for entries in filter(None, results):
        insert_all(best, *entries)
    return True


def _prepare_drop_tree(candidates: Candidates) -> tuple[TreeSearch | None, float]:
    """The drop tree search, or None if the columns are ill-conditioned, and the largest variance inflation factor."""
    block, rank = make_factor_block(candidates.r_factor), candidates.rank
    require_memory(rank**3, f"An exhaustive search of {rank} columns")
    inverse, coefficients = np.empty((rank, rank)), np.empty(rank)
    if invert_leading_gram(block, rank, inverse, coefficients) >= 0:
        return None, math.inf
    full_rss = compute_prefix_rss(block, rank)

    def search_tree(best: BestSubsets, partition: TreePartition, task_status: Ints) -> None:
        stack = make_drop_stack(rank)
        stack.inverse[0, :rank, :rank], stack.coefficients[0, :rank] = inverse, coefficients
        stack.columns[0, :rank], stack.rss[0] = block.columns, full_rss
        selected_mask = np.arange(best.members.shape[2]) < rank
        search_drop_tree(stack, rank, selected_mask, best, partition, task_status)

    return search_tree, max(inverse.diagonal().tolist())


def _compute_permuted_tolerances(candidates: Candidates) -> Floats:
    """Rank tolerances under which barely independent columns, such as powers of a year, pass in any column order."""
    if candidates.rank == len(candidates.columns):
        return np.zeros(len(candidates.tolerances))
    smallest_residual_norm = np.abs(candidates.r_factor.diagonal()[: candidates.rank]).min()
    return np.minimum(candidates.tolerances, _PERMUTED_TOLERANCE_RATIO * smallest_residual_norm)


def _prepare_add_tree(candidates: Candidates, max_size: int) -> TreeSearch:
    r_factor, column_count = candidates.r_factor, len(candidates.columns)
    counts = range(min(column_count, len(r_factor)) + 1)
    max_drop_columns = max((count for count in counts if should_use_drop_tree(count, max_size)), default=0)
    cell_count = (max_size - 1) * column_count**2 + max_drop_columns**3
    require_memory(cell_count, f"An exhaustive search of {column_count} columns")
    column_order, tolerances = np.arange(column_count), _compute_permuted_tolerances(candidates)
    if max_size > 2 and candidates.rank < len(r_factor):
        # With the strongest columns last, the largest subtrees lack them and are pruned early.
        column_order = compute_forward_order(candidates)[::-1]
        r_factor = compute_subset_r_factor(r_factor, column_order)

    def search_tree(best: BestSubsets, partition: TreePartition, task_status: Ints) -> None:
        stack = make_add_stack(r_factor, column_order, tolerances, max_size)
        selected_mask = np.zeros(best.members.shape[2], dtype=bool)
        search_add_tree(stack, make_drop_stack(max_drop_columns), selected_mask, best, partition, task_status)

    return search_tree
