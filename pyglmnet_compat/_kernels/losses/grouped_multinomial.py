"""The grouped multinomial model: all classes at once, under a scalar upper bound on the Hessian."""

from typing import Any, NamedTuple

from pyglmnet_compat._kernels.array_types import Floats1D
from pyglmnet_compat._kernels.coordinate_descent import check_max_passes
from pyglmnet_compat._kernels.intrinsics import convert_bits_to_float, update_max_bits
from pyglmnet_compat._kernels.irls import solve_subproblem
from pyglmnet_compat._kernels.losses.softmax import (
    SoftmaxModel,
    center_intercepts,
    compute_half_deviance,
    recompute_odds_sums,
    update_class_odds,
)
from pyglmnet_compat._kernels.state import CONVERGED, FINISHED, NOT_CONVERGED, SATURATED, SolverState, set_null_deviance
from pyglmnet_compat._kernels.subproblems.naive import minimize_intercept
from rcompat._jit import compiled_methods, jitable


@compiled_methods
class GroupedMultinomialLoss(NamedTuple):
    model: SoftmaxModel
    min_curvature: float  # below this the fit is saturated
    has_intercept: bool
    working_residuals: Floats1D  # (rows,) workspace

    def initialize(self, subproblem: Any, state: SolverState) -> None:
        for k in range(len(self.model.y)):
            subproblem.restart(k)
        _set_working_residuals(self, subproblem, 1.0, False)
        half_deviance = compute_half_deviance(self.model)
        set_null_deviance(state, 2 * half_deviance, half_deviance)

    def run_irls_step(self, subproblem: Any, penalty: Any, state: SolverState) -> int:
        if check_max_passes(state):
            return FINISHED
        model, current, alpha, class_count = self.model, state.current, state.options.alpha, len(self.model.y)
        curvature = 2 * _compute_max_variance(model)  # bounds the Hessian of every row
        if curvature < self.min_curvature:
            state.counters.status = SATURATED
            return FINISHED
        _set_working_residuals(self, subproblem, 1 / curvature, True)
        current.l1_weight = alpha * current.lambda_ / curvature
        current.l2_weight = (1 - alpha) * current.lambda_ / curvature
        has_converged = True
        if self.has_intercept:
            for k in range(class_count):
                step_size = minimize_intercept(subproblem.responses[k], state.intercepts, k)
                has_converged &= not step_size > current.threshold
        has_converged &= solve_subproblem(subproblem, penalty, state, 0, class_count)
        intercept_mean = center_intercepts(state.intercepts)
        for k in range(class_count):
            subproblem.add_delta_eta(k, model.eta[k])
            update_class_odds(model, k)
            for i in range(len(model.weights)):  # as in R, the odds are not rescaled
                model.eta[k, i] -= intercept_mean
        recompute_odds_sums(model)
        if has_converged:
            _set_working_residuals(self, subproblem, 1.0, False)
        return CONVERGED if has_converged else NOT_CONVERGED

    def compute_deviance_ratio(self, subproblem: Any, state: SolverState) -> float:
        return 1 - 2 * compute_half_deviance(self.model) / state.current.null_deviance


@jitable
def _set_working_residuals(loss: GroupedMultinomialLoss, subproblem: Any, scale: float, will_solve: bool) -> None:
    """Restart the subproblem with `scale` times y less the probabilities, to solve it or only for a KKT check."""
    model, residuals = loss.model, loss.working_residuals
    for k in range(len(model.y)):
        y, odds, eta = model.y[k], model.odds[k], model.eta[k]
        for i in range(len(y)):
            residuals[i] = (y[i] - odds[i] / model.odds_sums[i]) * scale
        if will_solve:
            for i in range(len(y)):
                eta[i] += residuals[i]  # `add_delta_eta` subtracts them again
        subproblem.restart_with_same_weights(k, residuals)


@jitable
def _compute_max_variance(model: SoftmaxModel) -> float:
    """Return the largest p (1 - p) over the classes and the rows of positive weight."""
    max_bits = 0
    for k in range(len(model.odds)):
        for i in range(len(model.weights)):
            probability = model.odds[k, i] / model.odds_sums[i]
            max_bits = update_max_bits(max_bits, probability * (1 - probability) * (model.weights[i] > 0))
    return convert_bits_to_float(max_bits)
