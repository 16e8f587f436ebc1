"""Coordinate descent on one weighted least-squares subproblem."""

from pyglmnet_compat._kernels.intrinsics import assume_nonnegative
from pyglmnet_compat._kernels.protocols import Penalty, WlsSubproblem
from pyglmnet_compat._kernels.state import (
    ACTIVE,
    INTERRUPTED,
    MAX_ACTIVE_EXCEEDED,
    MAX_PASSES_EXCEEDED,
    RUNNING,
    UNCHANGED,
    SolverState,
)
from rcompat._jit import inlined, jitable
from rcompat._runtime import STOP


@jitable
def run_coordinate_descent(
    subproblem: WlsSubproblem, penalty: Penalty, state: SolverState, k: int, is_full_pass: bool
) -> None:
    """Make passes until a pass over the strong set converges.

    If a pass exceeds the threshold, iterate on the active set until convergence. `is_full_pass` says whether the
    first pass is over the strong set. `k` is the response, unless `penalty` updates all of them at once.
    """
    counters, options, threshold, k = state.counters, state.options, state.current.threshold, assume_nonnegative(k)
    while not (is_full_pass and options.checks_passes_first and check_max_passes(state)):
        counters.has_active_pass |= not is_full_pass
        order = state.strong_set[: counters.strong_count] if is_full_pass else state.active_set[: counters.active_count]
        max_size = 0.0
        for index in range(len(order)):
            size = penalty.update_block(subproblem, state, order, index, k)
            if size != UNCHANGED:
                max_size = size if size > max_size else max_size
                block_index = assume_nonnegative(order[index])
                if is_full_pass and state.screening_status[block_index] != ACTIVE:
                    state.screening_status[block_index] = ACTIVE
                    state.active_set[counters.active_count] = block_index
                    counters.active_count += 1
        intercept_size = subproblem.update_intercept(state, k)
        has_converged = not (max_size >= threshold or intercept_size >= threshold)
        counters.pass_count += options.pass_increment
        if counters.active_count > options.max_active:
            counters.status = MAX_ACTIVE_EXCEEDED
        if state.task_status[STOP]:
            counters.status = INTERRUPTED
        if counters.status != RUNNING or (is_full_pass if has_converged else check_max_passes(state)):
            return
        is_full_pass = has_converged


@inlined
def check_max_passes(state: SolverState) -> bool:
    """Return whether `max_passes` is exceeded, and if so set the status."""
    if state.counters.pass_count > state.options.max_passes:
        state.counters.status = MAX_PASSES_EXCEEDED
    return state.counters.status == MAX_PASSES_EXCEEDED
