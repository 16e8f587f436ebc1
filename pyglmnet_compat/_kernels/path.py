"""The loop over lambdas."""

import math
from typing import NamedTuple

from pyglmnet_compat._kernels.array_types import Floats1D, Floats2D, Ints1D
from pyglmnet_compat._kernels.intrinsics import assume_nonnegative
from pyglmnet_compat._kernels.protocols import Loss, Penalty, WlsSubproblem
from pyglmnet_compat._kernels.screening import extend_strong_set, initialize_strong_set, update_scores
from pyglmnet_compat._kernels.state import (
    ACTIVE,
    CONVERGED,
    DIVERGED,
    FINISHED,
    RUNNING,
    SCREENED_OUT,
    SUSPENDED,
    SolverState,
)
from rcompat._jit import jitable, kernel
from rcompat._runtime import DONE, Floats

# Ridge has no lambda at which every coefficient is zero, so its sequence starts where this alpha's would.
MIN_ALPHA = 1e-3


class ProgressRule(NamedTuple):
    """Progress is the increase in the deviance ratio over `lag` lambdas, divided by `base + slope * ratio`."""

    base: float = 1.0
    slope: float = 0.0
    lag: int = 1


class PathOptions(NamedTuple):
    """The lambda sequence and the rules for ending it early."""

    lambda_ratio: float  # between consecutive lambdas of an automatic sequence; 0 if all the lambdas are given
    min_lambda_count: int  # the remaining rules apply from this many solutions on
    max_nonzero: int
    max_deviance_ratio: float = math.inf
    min_progress: float = 0.0
    progress_rule: ProgressRule = ProgressRule()


class PathBuffers(NamedTuple):
    """The output of `follow_path`. Its first `lambda_count` solutions are valid."""

    lambdas: Floats1D  # also an input: an automatic sequence holds only its first value, which is huge
    deviance_ratios: Floats1D
    intercepts: Floats2D  # (lambdas, responses)
    coefficients: Floats1D  # the solutions in turn, each of shape (its active columns in order of entry, responses)
    solution_starts: Ints1D  # (lambdas + 1,): their indices in `coefficients`, beginning with 0


@kernel
def follow_path(
    loss: Loss,
    subproblem: WlsSubproblem,
    penalty: Penalty,
    state: SolverState,
    options: PathOptions,
    output: PathBuffers,
) -> None:
    """Solve at each lambda with a warm start, until a stopping rule applies or the status is not RUNNING."""
    counters, current, alpha = state.counters, state.current, state.options.alpha
    if counters.status != SUSPENDED:
        loss.initialize(subproblem, state)
        initialize_strong_set(state, output.lambdas[0])
        update_scores(subproblem, penalty, state, SCREENED_OUT)
        _begin_lambda(state, output.lambdas, 0.0)
    counters.status = RUNNING
    while True:
        outcome = loss.run_irls_step(subproblem, penalty, state)
        if counters.status != RUNNING:
            return
        counters.iteration_count += 1
        if outcome == CONVERGED:  # the KKT check, which passes if no block joins the strong set
            update_scores(subproblem, penalty, state, SCREENED_OUT)
            if extend_strong_set(state, alpha * current.lambda_):
                continue
        elif outcome != FINISHED:
            continue

        deviance_ratio = loss.compute_deviance_ratio(subproblem, state)
        if not math.isfinite(deviance_ratio):
            counters.status = DIVERGED
            return
        _store_solution(penalty, state, output, deviance_ratio)
        if _should_stop(penalty, state, options, output.deviance_ratios):
            return
        previous_lambda = current.lambda_
        if counters.lambda_count == 1 and options.lambda_ratio > 0:
            if not state.options.uses_strong_rule:
                update_scores(subproblem, penalty, state, ACTIVE)
            previous_lambda = _fill_lambdas(state, options.lambda_ratio, output.lambdas)
        _begin_lambda(state, output.lambdas, previous_lambda)


@jitable
def _begin_lambda(state: SolverState, lambdas: Floats, previous_lambda: float) -> None:
    """Make the next lambda current, and apply the strong rule."""
    current, alpha, index = state.current, state.options.alpha, state.counters.lambda_count
    lambda_ = current.lambda_ = lambdas[index]
    current.l1_weight, current.l2_weight = alpha * lambda_, (1 - alpha) * lambda_
    state.counters.iteration_count = 0
    extend_strong_set(state, alpha * (2 * lambda_ - previous_lambda))
    # The threshold of the next strong rule. It is negative while the next lambda is unknown, so every score counts.
    next_lambda = lambdas[index + 1] if index + 1 < len(lambdas) else lambda_
    current.screening_threshold = alpha * (2 * next_lambda - lambda_)


@jitable
def _fill_lambdas(state: SolverState, lambda_ratio: float, lambdas: Floats) -> float:
    """Write the lambdas after the first. Return lambda_max, the smallest at which every penalised block is zero."""
    factors, alpha = state.penalty_factors, state.options.alpha
    lambda_max = 0.0
    for block_index in range(len(factors)):
        if factors[block_index] > 0 and state.scores[block_index] / factors[block_index] > lambda_max:
            lambda_max = state.scores[block_index] / factors[block_index]
    lambda_max /= alpha if alpha > MIN_ALPHA else MIN_ALPHA
    lambda_ = lambda_max
    for index in range(1, len(lambdas)):
        lambda_ *= lambda_ratio
        lambdas[index] = lambda_
    return lambda_max


@jitable
def _store_solution(penalty: Penalty, state: SolverState, output: PathBuffers, deviance_ratio: float) -> None:
    """Append the current solution to `output`."""
    index, response_count = state.counters.lambda_count, len(state.intercepts)
    output.deviance_ratios[index] = deviance_ratio
    for k in range(response_count):
        output.intercepts[index, k] = state.intercepts[k]
        output_index = output.solution_starts[index] + k
        for active_index in range(state.counters.active_count):
            for j in penalty.get_columns(assume_nonnegative(state.active_set[active_index])):
                output.coefficients[assume_nonnegative(output_index)] = state.coefficients[k, assume_nonnegative(j)]
                output_index += response_count
        output.solution_starts[index + 1] = output_index - k
    state.counters.lambda_count = state.task_status[DONE] = index + 1


@jitable
def _should_stop(penalty: Penalty, state: SolverState, options: PathOptions, deviance_ratios: Floats) -> bool:
    counters = state.counters
    if counters.lambda_count == len(deviance_ratios):
        return True
    if counters.lambda_count < options.min_lambda_count:
        return False
    nonzero_count = 0
    for active_index in range(counters.active_count if counters.active_count > options.max_nonzero else 0):
        nonzero_count += penalty.is_nonzero(state, state.active_set[active_index])
    rule, index = options.progress_rule, counters.lambda_count - 1
    increase = deviance_ratios[index] - (deviance_ratios[index - rule.lag] if index >= rule.lag else 0.0)
    denominator = rule.base + rule.slope * deviance_ratios[index]
    return (
        (denominator != 0 and increase / denominator < options.min_progress)
        or deviance_ratios[index] > options.max_deviance_ratio
        or nonzero_count > options.max_nonzero
        or counters.is_saturated
    )
