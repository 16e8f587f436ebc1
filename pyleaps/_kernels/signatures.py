"""Every specialization of the subset search kernels: one for each.

The kernels never see the user's arrays, only R factors and workspaces that this package allocates, so no dtype, memory
layout or read-only flag of the input can add a signature.
"""

from typing import Any

import numpy as np
from numba import typeof

from pyleaps._kernels.add_tree import make_add_stack, search_add_tree
from pyleaps._kernels.best_subsets import TreePartition, insert_all, make_best_subsets
from pyleaps._kernels.drop_tree import make_drop_stack, search_drop_tree
from pyleaps._kernels.greedy import (
    GreedyState,
    eliminate_backward,
    insert_prefixes,
    replace_sequentially,
    select_forward,
)
from pyleaps._kernels.local_search import search_by_swapping
from pyleaps._kernels.qr_updates import FactorBlock, invert_leading_gram, move_dependent_columns_last, recompute_rss
from pyleaps._kernels.small_matrices import factorize_householder, normalize_columns


def list_signatures() -> list[tuple[Any, tuple[Any, ...]]]:
    """Each kernel with the numba types of its arguments."""
    size, vector, matrix = 1, np.zeros(2), np.zeros((2, 2))
    indices, mask, masks = np.zeros(1, np.int64), np.zeros(2, bool), np.zeros((2, 2), bool)
    task_status = np.zeros(2, np.int64)
    block = FactorBlock(matrix, indices, 0, size, size)
    best_subsets = make_best_subsets(size, size, size)
    partition = TreePartition(0, 1, 0, indices)
    add_stack, drop_stack = make_add_stack(matrix, indices, vector, size), make_drop_stack(size)
    state = GreedyState(block, best_subsets, vector, vector, vector, mask)
    example_calls: list[tuple[Any, tuple[Any, ...]]] = [
        (search_add_tree, (add_stack, drop_stack, mask, best_subsets, partition, task_status)),
        (search_drop_tree, (drop_stack, size, mask, best_subsets, partition, task_status)),
        (search_by_swapping, (matrix, size, mask, best_subsets, size)),
        (select_forward, (state, task_status)),
        (eliminate_backward, (state, size, matrix, task_status)),
        (replace_sequentially, (state, task_status)),
        (insert_prefixes, (state,)),
        (insert_all, (best_subsets, indices, vector, masks)),
        (invert_leading_gram, (block, size, matrix, vector)),
        (move_dependent_columns_last, (block, vector)),
        (recompute_rss, (matrix, masks, block, vector)),
        (factorize_householder, (matrix, matrix)),
        (normalize_columns, (matrix, True, vector)),
    ]
    return [(kernel, tuple(map(typeof, arguments))) for kernel, arguments in example_calls]
