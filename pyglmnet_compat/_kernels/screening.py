"""The strong rule and the KKT check, which decide the blocks that coordinate descent visits."""

from pyglmnet_compat._kernels.intrinsics import assume_nonnegative
from pyglmnet_compat._kernels.protocols import Penalty, WlsSubproblem
from pyglmnet_compat._kernels.state import EXCLUDED, SCREENED_OUT, STRONG, SolverState
from rcompat._jit import jitable


@jitable
def initialize_strong_set(state: SolverState, first_lambda: float) -> None:
    """Set the threshold of the first strong rule. Without that rule, put every eligible block in the strong set."""
    state.current.screening_threshold = state.options.alpha * 2 * first_lambda
    if state.options.uses_strong_rule:
        return
    for block_index in range(len(state.screening_status)):
        if state.screening_status[block_index] == SCREENED_OUT:
            state.screening_status[block_index] = STRONG
            state.strong_set[state.counters.strong_count] = block_index
            state.counters.strong_count += 1


@jitable
def update_scores(subproblem: WlsSubproblem, penalty: Penalty, state: SolverState, max_status: int) -> None:
    """List as candidates the eligible blocks, up to `max_status`, whose score exceeds the screening threshold."""
    threshold, factors, candidates = state.current.screening_threshold, state.penalty_factors, state.candidates
    if state.counters.strong_count == len(factors) and max_status == SCREENED_OUT:
        state.counters.candidate_count = 0
        return
    scores, status = state.scores, state.screening_status
    subproblem.prepare_kkt_check(state)
    penalty.fill_score_bounds(subproblem, state.score_bounds)
    unresolved_count = 0  # blocks whose bound is too large, which alone need their exact score
    for block_index in range(len(factors)):
        if threshold <= 0 or not state.score_bounds[block_index] <= threshold * factors[block_index]:
            candidates[assume_nonnegative(unresolved_count)] = block_index
            unresolved_count += (status[block_index] > EXCLUDED) & (status[block_index] <= max_status)
    candidate_count, unresolved = 0, candidates[:unresolved_count]
    for index in range(len(unresolved)):
        block_index = assume_nonnegative(unresolved[index])
        scores[block_index] = penalty.compute_score(subproblem, unresolved, index, threshold * factors[block_index])
        if scores[block_index] > threshold * factors[block_index]:
            candidates[candidate_count] = block_index
            candidate_count += 1
    state.counters.candidate_count = candidate_count


@jitable
def extend_strong_set(state: SolverState, threshold: float) -> bool:
    """Add each candidate whose score exceeds `threshold` times its penalty factor. Return whether there was one."""
    counters, status, strong_set = state.counters, state.screening_status, state.strong_set
    scores, factors = state.scores, state.penalty_factors
    added_count = 0
    for index in range(counters.candidate_count):
        block_index = state.candidates[index]
        added_count += status[block_index] == SCREENED_OUT and scores[block_index] > threshold * factors[block_index]
    # Both lists are sorted, so they merge in place from the end.
    source = counters.strong_count - 1
    target, index = source + added_count, counters.candidate_count - 1
    while target > source:
        block_index = state.candidates[index]
        index -= 1
        if status[block_index] == SCREENED_OUT and scores[block_index] > threshold * factors[block_index]:
            while source >= 0 and strong_set[source] > block_index:
                strong_set[target] = strong_set[source]
                source, target = source - 1, target - 1
            status[block_index] = STRONG
            strong_set[target] = block_index
            target -= 1
    counters.strong_count += added_count
    return added_count > 0
