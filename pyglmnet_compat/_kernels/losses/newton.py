"""IRLS for a `Likelihood` with one linear predictor: Newton's method with no step control."""

from typing import Any, NamedTuple

from pyglmnet_compat._kernels.array_types import Floats1D
from pyglmnet_compat._kernels.coordinate_descent import check_max_passes
from pyglmnet_compat._kernels.irls import solve_subproblem
from pyglmnet_compat._kernels.losses.likelihoods import Likelihood, compute_log_likelihood, update_working_values
from pyglmnet_compat._kernels.state import CONVERGED, FINISHED, NOT_CONVERGED, SolverState, set_null_deviance
from rcompat._jit import compiled_methods, jitable


@compiled_methods
class NewtonLoss(NamedTuple):
    likelihood: Likelihood
    eta: Floats1D
    saturated_log_likelihood: float
    min_weight_sum: float  # the fit is saturated if the working weights sum to no more than this

    def initialize(self, subproblem: Any, state: SolverState) -> None:
        workspace = subproblem.workspace
        update_working_values(self.likelihood, self.eta, workspace.weights, workspace.residuals[0])
        subproblem.restart(0)
        log_likelihood = compute_log_likelihood(self.likelihood, self.eta, workspace.weights)
        half_deviance = self.saturated_log_likelihood - log_likelihood
        set_null_deviance(state, 2 * half_deviance, half_deviance)

    def run_irls_step(self, subproblem: Any, penalty: Any, state: SolverState) -> int:
        if check_max_passes(state):
            return FINISHED
        workspace, previous_intercept = subproblem.workspace, state.intercepts[0]
        has_converged = solve_subproblem(subproblem, penalty, state, 0, 1)
        subproblem.add_delta_eta(0, self.eta)
        update_working_values(self.likelihood, self.eta, workspace.weights, workspace.residuals[0])
        subproblem.restart(0)
        weight_sum, intercept_change = subproblem.responses[0].weight_sum, state.intercepts[0] - previous_intercept
        return classify_newton_step(state, has_converged, intercept_change, weight_sum, self.min_weight_sum)

    def compute_deviance_ratio(self, subproblem: Any, state: SolverState) -> float:
        log_likelihood = compute_log_likelihood(self.likelihood, self.eta, subproblem.workspace.weights)
        return 1 - 2 * (self.saturated_log_likelihood - log_likelihood) / state.current.null_deviance


@jitable
def classify_newton_step(
    state: SolverState, has_converged: bool, intercept_change: float, weight_sum: float, min_weight_sum: float
) -> int:
    """Return the outcome of an iteration, given whether the coefficients converged and the new `weight_sum`."""
    state.counters.is_saturated = weight_sum <= min_weight_sum
    if state.counters.is_saturated:
        return FINISHED
    intercept_size = weight_sum * (intercept_change * intercept_change)
    return CONVERGED if has_converged and not intercept_size > state.current.threshold else NOT_CONVERGED
