"""IRLS on Cox's partial likelihood, with a diagonal approximation of its Hessian."""

import math
from typing import Any, NamedTuple

from pyglmnet_compat._kernels.array_types import Floats1D
from pyglmnet_compat._kernels.coordinate_descent import check_max_passes, run_coordinate_descent
from pyglmnet_compat._kernels.state import CONVERGED, FINISHED, NOT_CONVERGED, SolverState, set_null_deviance
from rcompat._jit import compiled_methods, vectorized
from rcompat._kernels import PartialLikelihood, compute_cox_deviance, fill_cox_derivatives, update_risk_sums
from rcompat._runtime import Floats

_ZERO_TOLERANCE = 1e-10
# A deviance above this multiple of the null deviance means divergence. It stays finite because the risks are capped.
_MAX_DEVIANCE_MULTIPLE = 1.5


@compiled_methods
class CoxLoss(NamedTuple):
    likelihood: PartialLikelihood
    eta: Floats1D
    previous_residuals: Floats1D

    def initialize(self, subproblem: Any, state: SolverState) -> None:
        update_risk_sums(self.likelihood, self.eta)
        fill_cox_derivatives(self.likelihood, subproblem.workspace.residuals[0], subproblem.workspace.weights)
        subproblem.restart(0)
        null_deviance = compute_cox_deviance(self.likelihood)
        set_null_deviance(state, null_deviance, null_deviance)

    def run_irls_step(self, subproblem: Any, penalty: Any, state: SolverState) -> int:
        if check_max_passes(state):
            return FINISHED
        current, weights, residuals = state.current, subproblem.workspace.weights, subproblem.workspace.residuals[0]
        for i in range(len(self.eta)):
            self.previous_residuals[i] = residuals[i]
            residuals[i] = residuals[i] if abs(weights[i]) > _ZERO_TOLERANCE else 0.0
        subproblem.restart(0)
        run_coordinate_descent(subproblem, penalty, state, 0, True)
        subproblem.add_delta_eta(0, self.eta)
        update_risk_sums(self.likelihood, self.eta)
        fill_cox_derivatives(self.likelihood, residuals, weights)
        delta_eta, delta_shift = subproblem.workspace.delta_eta[0], subproblem.responses[0].delta_shift
        change = _compute_change(residuals, self.previous_residuals, delta_eta, delta_shift)
        subproblem.restart(0)
        if abs(change) > state.options.threshold:
            return NOT_CONVERGED
        if current.l1_weight < _ZERO_TOLERANCE and current.l2_weight < _ZERO_TOLERANCE:
            # With no penalty the gradient must vanish. R requires that even at a limit, and never converges there.
            for index in range(state.counters.active_count):
                j, limits = state.active_set[index], penalty.limits
                is_free = not len(limits) or limits[j, 0] < state.coefficients[0, j] < limits[j, 1]
                if is_free and abs(subproblem.compute_gradient(j, 0)) > current.threshold:
                    return NOT_CONVERGED
        return CONVERGED

    def compute_deviance_ratio(self, subproblem: Any, state: SolverState) -> float:
        multiple = compute_cox_deviance(self.likelihood) / state.current.null_deviance
        return 1 - multiple if multiple < _MAX_DEVIANCE_MULTIPLE else math.nan


@vectorized
def _compute_change(residuals: Floats, previous_residuals: Floats, delta_eta: Floats, delta_shift: float) -> float:
    """Return the inner product of an iteration's changes to the residuals and to the linear predictor."""
    total = 0.0
    for i in range(len(previous_residuals)):
        total += (residuals[i] - previous_residuals[i]) * (delta_eta[i] + delta_shift)
    return total
