"""The Python side of forward selection, backward elimination and sequential replacement."""

import functools
from collections.abc import Callable

import numpy as np

from pyleaps._kernels.best_subsets import BestSubsets, make_best_subsets
from pyleaps._kernels.greedy import (
    GreedyState,
    eliminate_backward,
    insert_prefixes,
    replace_sequentially,
    select_forward,
)
from pyleaps._kernels.qr_updates import FactorBlock
from pyleaps._subsets.qr_reduction import Candidates, make_factor_block
from rcompat._runtime import Ints, run_tasks

_MIN_INTERRUPTIBLE_FLOPS = 10**8  # a shorter search runs on the calling thread


def search_greedily(candidates: Candidates, method: str, max_size: int, nbest: int, nested: bool) -> BestSubsets:
    """The subsets of up to `max_size` columns that leaps reports for `method`. Overwrites `candidates.r_factor`."""
    state = _make_state(candidates, make_factor_block(candidates.r_factor), max_size, nbest)
    if not nested:
        insert_prefixes(state)  # leaps initializes its results with the leading columns
    rank = candidates.rank
    if method == "forward":
        _run_forward_selection(state)
    elif method == "backward":
        _run_kernel(functools.partial(eliminate_backward, state, rank, np.empty((rank, rank))), rank, rank**3)
    else:
        flop_count = 16 * candidates.r_factor.size * max_size**2
        _run_kernel(functools.partial(replace_sequentially, state), max_size, flop_count)
        _run_forward_selection(_make_state(candidates, state.block, max_size, 1))
        insert_prefixes(state)
    if nested:
        state = _make_state(candidates, state.block, max_size, 1)
        insert_prefixes(state)
    return state.best_subsets


def compute_forward_order(candidates: Candidates) -> Ints:
    """The column indices in the order in which forward selection adds them."""
    state = _make_state(candidates, make_factor_block(candidates.r_factor.copy()), candidates.rank, 1)
    _run_forward_selection(state)
    return state.block.columns


def _run_forward_selection(state: GreedyState) -> None:
    step_count = len(state.best_subsets.bounds) - 1
    _run_kernel(functools.partial(select_forward, state), step_count, state.block.values.size * step_count)


def _make_state(candidates: Candidates, block: FactorBlock, max_size: int, nbest: int) -> GreedyState:
    count = len(candidates.columns)
    best = make_best_subsets(max_size, nbest, count)
    return GreedyState(block, best, candidates.tolerances, np.empty(count), np.empty(count), np.empty(count, bool))


def _run_kernel(search: Callable[[Ints], None], step_count: int, flop_count: int) -> None:
    if flop_count < _MIN_INTERRUPTIBLE_FLOPS:
        search(np.zeros(2, dtype=np.int64))
    else:
        run_tasks([search], label="regsubsets", steps=step_count)
