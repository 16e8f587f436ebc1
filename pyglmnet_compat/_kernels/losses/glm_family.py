"""IRLS with step halving, for any of R's family objects."""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np
from numba import from_dtype
from numba.extending import overload

from pyglmnet_compat._kernels.array_types import Bools1D, Floats1D
from pyglmnet_compat._kernels.coordinate_descent import run_coordinate_descent
from pyglmnet_compat._kernels.irls import save_coefficients
from pyglmnet_compat._kernels.screening import extend_strong_set, update_scores
from pyglmnet_compat._kernels.state import (
    DIVERGED,
    FINISHED,
    NOT_CONVERGED,
    RUNNING,
    SCREENED_OUT,
    SolverState,
    set_null_deviance,
)
from rcompat._jit import compiled_methods, jitable
from rcompat._runtime import Floats
from rcompat._stats import (
    compute_inverse_link,
    compute_link_derivative,
    compute_normal_cdf,
    compute_unit_deviance,
    compute_variance,
    is_valid_eta,
    is_valid_mean,
)

jitable(compute_inverse_link)
jitable(compute_link_derivative)
jitable(is_valid_eta)
jitable(compute_variance)
jitable(compute_unit_deviance)
jitable(is_valid_mean)
overload(compute_normal_cdf)(lambda z: lambda z: math.erfc(-z / math.sqrt(2)) / 2)

_MAX_OBJECTIVE_INCREASE = 1e-7

# The conditions that step halving establishes, in this order.
_FINITE_OBJECTIVE, _VALID_MEANS, _NO_INCREASE = range(3)

GLM_ITERATE = np.dtype(
    [
        ("deviance", "f8"),
        ("objective", "f8"),
        ("previous_intercept", "f8"),
        ("previous_lambda", "f8"),  # of the last subproblem
        ("is_valid", "i8"),  # the linear predictor and the means are in the family's domain
        ("has_solved", "i8"),  # some subproblem has been solved
        ("unconverged_count", "i8"),  # lambdas that reached `max_iterations`
    ],
    align=True,
)


@compiled_methods
class GlmFamilyLoss(NamedTuple):
    link_code: int
    variance_code: int
    y: Floats1D
    weights: Floats1D
    is_included: Bools1D
    offset: Floats1D
    eta: Floats1D
    previous_eta: Floats1D
    means: Floats1D
    iterate: Annotated[Any, from_dtype(GLM_ITERATE)]
    null_deviance: float
    tolerance: float  # on the relative change in the objective
    max_iterations: int  # also the limit on consecutive halvings
    max_objective: float

    def initialize(self, subproblem: Any, state: SolverState) -> None:
        set_null_deviance(state, self.null_deviance, 1.0)
        _evaluate_iterate(self, state)
        subproblem.restart(0)

    def run_irls_step(self, subproblem: Any, penalty: Any, state: SolverState) -> int:
        iterate, counters = self.iterate, state.counters
        if counters.iteration_count == 0:
            iterate.objective = _compute_objective(iterate.deviance, state)
        previous_objective = iterate.objective
        _update_working_values(self, state, subproblem.workspace.weights, subproblem.workspace.residuals[0])
        subproblem.restart(0)
        _solve_with_kkt_check(iterate, subproblem, penalty, state)
        subproblem.add_delta_eta(0, self.eta)
        _evaluate_iterate(self, state)
        for condition in range(_FINITE_OBJECTIVE, _NO_INCREASE + 1):
            halving_count = 0
            while counters.status == RUNNING and _violates_condition(
                iterate, condition, self.max_objective, previous_objective
            ):
                halving_count += 1
                if halving_count > self.max_iterations:
                    counters.status = DIVERGED
                _halve_step(self, state)
        if abs(iterate.objective - previous_objective) / (0.1 + abs(iterate.objective)) < self.tolerance:
            return FINISHED
        if counters.iteration_count + 1 < self.max_iterations:
            return NOT_CONVERGED
        iterate.unconverged_count += 1
        return FINISHED

    def compute_deviance_ratio(self, subproblem: Any, state: SolverState) -> float:
        return 1 - self.iterate.deviance / self.null_deviance


@jitable
def _update_working_values(loss: GlmFamilyLoss, state: SolverState, working_weights: Floats, residuals: Floats) -> None:
    """Build the subproblem. The first of a path starts from zero coefficients, whatever the linear predictor is."""
    iterate, eta, offset = loss.iterate, loss.eta, loss.offset
    iterate.previous_intercept = state.intercepts[0]
    if not iterate.has_solved:
        first_row = 0
        while not loss.is_included[first_row]:
            first_row += 1
        iterate.previous_intercept = eta[first_row] - offset[first_row]
    save_coefficients(state, 0)
    for i in range(len(eta)):
        if loss.is_included[i]:
            slope = compute_link_derivative(loss.link_code, eta[i])
            weight = loss.weights[i] * slope * slope / compute_variance(loss.variance_code, loss.means[i])
            working_weights[i], residuals[i] = weight, weight * (loss.y[i] - loss.means[i]) / slope
            loss.previous_eta[i] = eta[i]
            if not iterate.has_solved:
                residuals[i] += weight * (eta[i] - offset[i])
                eta[i], loss.previous_eta[i] = offset[i], offset[i] + iterate.previous_intercept
    iterate.has_solved = 1


@jitable
def _solve_with_kkt_check(iterate: Any, subproblem: Any, penalty: Any, state: SolverState) -> None:
    """Solve one subproblem with its own strong rule and KKT check, which leaves no candidates to the path loop."""
    current = state.current
    current.screening_threshold = state.options.alpha * (2 * current.lambda_ - iterate.previous_lambda)
    update_scores(subproblem, penalty, state, SCREENED_OUT)
    extend_strong_set(state, current.screening_threshold)
    current.screening_threshold, iterate.previous_lambda = current.l1_weight, current.lambda_
    is_full_pass = not state.counters.has_active_pass
    while True:
        run_coordinate_descent(subproblem, penalty, state, 0, is_full_pass)
        update_scores(subproblem, penalty, state, SCREENED_OUT)
        is_full_pass = extend_strong_set(state, current.l1_weight)
        if not is_full_pass or state.counters.status != RUNNING:
            return


@jitable
def _evaluate_iterate(loss: GlmFamilyLoss, state: SolverState) -> None:
    """Update the means, the deviance, the objective and the validity for the current linear predictor."""
    deviance, is_valid = 0.0, True
    for i in range(len(loss.y)):
        if loss.is_included[i]:
            mean = loss.means[i] = compute_inverse_link(loss.link_code, loss.eta[i])
            deviance += loss.weights[i] * compute_unit_deviance(loss.variance_code, loss.y[i], mean)
            is_valid &= is_valid_eta(loss.link_code, loss.eta[i]) and is_valid_mean(loss.variance_code, mean)
    loss.iterate.deviance, loss.iterate.is_valid = deviance, is_valid
    loss.iterate.objective = _compute_objective(deviance, state)


@jitable
def _compute_objective(deviance: float, state: SolverState) -> float:
    current, penalty = state.current, 0.0
    for index in range(state.counters.active_count):
        j = state.active_set[index]
        magnitude = abs(state.coefficients[0, j])
        penalty += state.penalty_factors[j] * magnitude * (current.l1_weight + current.l2_weight * magnitude / 2)
    return deviance / 2 + penalty


@jitable
def _violates_condition(iterate: Any, condition: int, max_objective: float, previous_objective: float) -> bool:
    if condition == _FINITE_OBJECTIVE:
        return not abs(iterate.objective) <= max_objective
    if condition == _VALID_MEANS:
        return not iterate.is_valid
    return iterate.objective > previous_objective + _MAX_OBJECTIVE_INCREASE


@jitable
def _halve_step(loss: GlmFamilyLoss, state: SolverState) -> None:
    for index in range(state.counters.active_count):
        j = state.active_set[index]
        state.coefficients[0, j] = (state.coefficients[0, j] + state.previous_coefficients[0, j]) / 2
    state.intercepts[0] = (state.intercepts[0] + loss.iterate.previous_intercept) / 2
    for i in range(len(loss.eta)):
        loss.eta[i] = (loss.eta[i] + loss.previous_eta[i]) / 2
    _evaluate_iterate(loss, state)
