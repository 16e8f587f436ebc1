"""IRLS for the ungrouped multinomial model, one class at a time."""

import math
from typing import Any, NamedTuple

from pyglmnet_compat._kernels.array_types import Floats1D
from pyglmnet_compat._kernels.coordinate_descent import check_max_passes
from pyglmnet_compat._kernels.irls import solve_subproblem
from pyglmnet_compat._kernels.losses.softmax import (
    SoftmaxModel,
    center_intercepts,
    compute_half_deviance,
    recompute_odds_sums,
    update_class_odds,
)
from pyglmnet_compat._kernels.simd import prefer_wide_vectors
from pyglmnet_compat._kernels.state import CONVERGED, FINISHED, NOT_CONVERGED, RUNNING, SolverState, set_null_deviance
from rcompat._jit import compiled_methods, jitable
from rcompat._kernels import exp
from rcompat._runtime import Floats


@compiled_methods
class MultinomialLoss(NamedTuple):
    model: SoftmaxModel
    min_weight_sum: float  # a class whose working weights sum to no more than this is skipped
    eta_shift: Floats1D  # (rows,) workspace
    sorted_coefficients: Floats1D  # (classes,) workspace

    def initialize(self, subproblem: Any, state: SolverState) -> None:
        _set_all_residuals(self.model, subproblem)
        half_deviance = compute_half_deviance(self.model)
        set_null_deviance(state, 2 * half_deviance, half_deviance)

    def run_irls_step(self, subproblem: Any, penalty: Any, state: SolverState) -> int:
        if check_max_passes(state):
            return FINISHED
        model, counters = self.model, state.counters
        has_converged, has_fitted_class = True, False
        for k in range(len(model.y)):
            _update_working_values(model, k, subproblem.workspace.weights, subproblem.workspace.residuals[k])
            subproblem.restart(k)
            weight_sum, previous_intercept = subproblem.responses[k].weight_sum, state.intercepts[k]
            if weight_sum > self.min_weight_sum and counters.status == RUNNING:
                has_fitted_class = True
                has_converged &= solve_subproblem(subproblem, penalty, state, k, k + 1)
                intercept_change = state.intercepts[k] - previous_intercept
                has_converged &= not weight_sum * (intercept_change * intercept_change) > state.current.threshold
                subproblem.add_delta_eta(k, model.eta[k])
                update_class_odds(model, k)
        _recenter_coefficients(self, subproblem, penalty.limits, state)
        counters.is_saturated = counters.iteration_count == 0 and not has_fitted_class
        if has_converged:
            _set_all_residuals(model, subproblem)
        return FINISHED if counters.is_saturated else CONVERGED if has_converged else NOT_CONVERGED

    def compute_deviance_ratio(self, subproblem: Any, state: SolverState) -> float:
        return 1 - 2 * compute_half_deviance(self.model) / state.current.null_deviance


@jitable
def _update_working_values(model: SoftmaxModel, k: int, working_weights: Floats, residuals: Floats) -> None:
    y, odds, weights = model.y[k], model.odds[k], model.weights
    lowest = model.min_probability * (1 + model.min_probability)
    highest = (1 - model.min_probability) * (1 - model.min_probability)
    for i in range(len(y)):
        mean = odds[i] / model.odds_sums[i]
        mean = 0.0 if mean < lowest else 1.0 if mean > highest else mean
        working_weights[i], residuals[i] = weights[i] * mean * (1 - mean), weights[i] * (y[i] - mean)


@jitable
def _set_all_residuals(model: SoftmaxModel, subproblem: Any) -> None:
    """Give the subproblem the gradients of every class, for a KKT check."""
    for k in range(len(model.y)):
        y, odds, residuals = model.y[k], model.odds[k], subproblem.workspace.residuals[k]
        for i in range(len(y)):
            residuals[i] = model.weights[i] * (y[i] - odds[i] / model.odds_sums[i])
        subproblem.restart(k)


@jitable
def _recenter_coefficients(loss: MultinomialLoss, subproblem: Any, limits: Floats, state: SolverState) -> None:
    """Shift each column's coefficients by the constant that minimises their penalty. No probability changes."""
    coefficients, ordered = state.coefficients, loss.sorted_coefficients
    subproblem.restart(0)
    for index in range(state.counters.active_count):
        j = state.active_set[index]
        is_penalized = state.penalty_factors[j] > 0
        shift = _compute_optimal_shift(coefficients, j, state.options.alpha if is_penalized else 0.0, ordered)
        if is_penalized and len(limits):
            max_shift, min_shift = ordered[0] - limits[j, 0], ordered[-1] - limits[j, 1]
            shift = max_shift if shift > max_shift else shift
            shift = min_shift if shift < min_shift else shift
        if shift != 0:
            subproblem.apply_step(j, 0, shift)
            for k in range(len(coefficients)):
                coefficients[k, j] -= shift
    intercept_mean = center_intercepts(state.intercepts)
    for i in range(len(loss.eta_shift)):
        loss.eta_shift[i] = intercept_mean
    subproblem.add_delta_eta(0, loss.eta_shift)
    _subtract_from_all_classes(loss.model, loss.eta_shift)


@jitable
def _subtract_from_all_classes(model: SoftmaxModel, eta_shift: Floats) -> None:
    """Subtract `eta_shift` from every linear predictor, and rescale the odds. Overwrites `eta_shift`."""
    prefer_wide_vectors()
    for k in range(len(model.eta)):
        for i in range(len(eta_shift)):
            model.eta[k, i] -= eta_shift[i]
    for i in range(len(eta_shift)):
        eta_shift[i] = exp(-eta_shift[i])
    for k in range(len(model.odds)):
        for i in range(len(eta_shift)):
            model.odds[k, i] *= eta_shift[i]
    recompute_odds_sums(model)


@jitable
def _compute_optimal_shift(coefficients: Floats, j: int, alpha: float, ordered: Floats) -> float:
    """Return the t that minimises the penalty of `coefficients[:, j] - t`. Sorts those values into `ordered`."""
    class_count, total = len(coefficients), 0.0
    for k in range(class_count):  # insertion sort
        value, index = coefficients[k, j], k
        total += value
        while index > 0 and ordered[index - 1] > value:
            ordered[index] = ordered[index - 1]
            index -= 1
        ordered[index] = value
    if alpha == 1:
        return (ordered[(class_count - 1) // 2] + ordered[class_count // 2]) / 2
    lower_bound = -math.inf
    for index in range(class_count):  # the derivative is linear between consecutive values, and jumps at each
        root = (total + alpha * (class_count - 2 * index) / (1 - alpha)) / class_count
        if root <= ordered[index]:
            return root if root > lower_bound else lower_bound
        lower_bound = ordered[index]
    return lower_bound
