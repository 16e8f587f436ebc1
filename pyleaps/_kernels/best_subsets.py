"""The best subsets found so far, and the partition of a search tree among tasks."""

from typing import NamedTuple

import numpy as np

from rcompat._jit import inlined, jitable, kernel
from rcompat._runtime import Bools, Floats, Ints

# A subset replaces another only if its RSS is lower by more than rounding error. Tied subtrees are therefore pruned,
# and the subset found first is kept. The absolute tolerance covers exact fits; the response has unit norm.
TIE_RTOL = 1e-12
TIE_ATOL = 1e-28


class BestSubsets(NamedTuple):
    """For each subset size from 0, the `nbest` lowest-RSS subsets found so far, unsorted."""

    members: Bools  # (sizes, nbest, columns)
    rss: Floats  # (sizes, nbest), infinite in an empty slot
    hashes: Ints  # (sizes, nbest), a hash of each slot's members, for fast duplicate detection
    heaps: Ints  # (sizes, nbest), slot indices as a max-heap on RSS
    bounds: Floats  # (sizes,), a subset is inserted only if its RSS is below this


class TreePartition(NamedTuple):
    """The subtrees of one task: those rooted at `depth` whose path hash modulo `part_count` is `part_index`."""

    part_index: int
    part_count: int
    depth: int
    work_budget: Ints  # one element: the remaining work units; the search returns when it reaches zero


def make_best_subsets(max_size: int, nbest: int, column_count: int) -> BestSubsets:
    """Empty slots for subsets of 1 to `max_size` of `column_count` columns."""
    rss, bounds = np.empty((max_size + 1, nbest)), np.empty(max_size + 1)
    rss[:] = bounds[:] = np.inf
    bounds[0] = -np.inf
    hashes, heaps = np.zeros(rss.shape, np.int64), np.empty(rss.shape, np.int64)
    heaps[:] = np.arange(nbest)
    return BestSubsets(np.zeros((*rss.shape, column_count), dtype=bool), rss, hashes, heaps, bounds)


@jitable
def insert_if_better(best: BestSubsets, size: int, rss: float, selected_mask: Bools) -> None:
    """Replace the worst subset of this `size` with `selected_mask`, unless `rss` is no lower or it is a duplicate."""
    if not rss < best.bounds[size]:
        return
    nbest = best.rss.shape[1]
    subset_hash = match_count = 0
    for column in range(len(selected_mask)):
        subset_hash = subset_hash * 3 + selected_mask[column]
    for slot in range(nbest):  # branch-free, so that it vectorizes
        match_count += best.hashes[size, slot] == subset_hash
    for slot in range(nbest if match_count else 0):
        if best.hashes[size, slot] == subset_hash:
            column = 0
            while best.members[size, slot, column] == selected_mask[column]:
                column += 1
                if column == len(selected_mask):
                    return
    worst_slot = best.heaps[size, 0]
    for column in range(len(selected_mask)):
        best.members[size, worst_slot, column] = selected_mask[column]
    best.rss[size, worst_slot] = rss
    best.hashes[size, worst_slot] = subset_hash
    parent, child = 0, 1
    while child < nbest:
        child += _is_worse(best.rss[size], best.heaps[size, min(child + 1, nbest - 1)], best.heaps[size, child])
        if not _is_worse(best.rss[size], best.heaps[size, child], worst_slot):
            break
        best.heaps[size, parent] = best.heaps[size, child]
        parent, child = child, 2 * child + 1
    best.heaps[size, parent] = worst_slot
    best.bounds[size] = best.rss[size, best.heaps[size, 0]] * (1.0 - TIE_RTOL) - TIE_ATOL


@inlined
def _is_worse(rss: Floats, slot: int, other: int) -> bool:
    """Heap order. On equal RSS the lower slot index is evicted first, so empty slots are filled in order."""
    return (rss[slot] > rss[other]) | ((rss[slot] == rss[other]) & (slot < other))


@jitable
def extend_path_hash(path_hash: int, column: int) -> int:
    """The hash of a path from the root after branching on `column`."""
    return ((path_hash + column + 1) * 2654435761 >> 11) & 0x3FFFFFFF


@kernel
def insert_all(best: BestSubsets, sizes: Ints, rss: Floats, members: Bools) -> None:
    """Call `insert_if_better` for each row of `members`."""
    for row in range(len(rss)):
        insert_if_better(best, sizes[row], rss[row], members[row])
