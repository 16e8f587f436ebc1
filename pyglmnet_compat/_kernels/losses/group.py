"""The outer iteration of the group lasso."""

from typing import Any, NamedTuple

from pyglmnet_compat._kernels.coordinate_descent import run_coordinate_descent
from pyglmnet_compat._kernels.state import CONVERGED, NOT_CONVERGED, SolverState, set_null_deviance
from rcompat._jit import compiled_methods


@compiled_methods
class GroupLoss(NamedTuple):
    """The subproblem has the exact gradient of the loss, so an iteration only tests the change in the coefficients."""

    max_curvature: float

    def initialize(self, subproblem: Any, state: SolverState) -> None:
        subproblem.restart(0)
        set_null_deviance(state, 0.0, 1.0)

    def run_irls_step(self, subproblem: Any, penalty: Any, state: SolverState) -> int:
        coefficients, previous = state.coefficients[0], state.previous_coefficients[0]
        previous_intercept = state.intercepts[0]
        run_coordinate_descent(subproblem, penalty, state, 0, True)
        max_change = abs(state.intercepts[0] - previous_intercept) / (1 + abs(state.intercepts[0]))
        for index in range(state.counters.active_count):
            for j in penalty.get_columns(state.active_set[index]):
                change = abs(coefficients[j] - previous[j]) / (1 + abs(coefficients[j]))
                max_change = change if change > max_change else max_change
                previous[j] = coefficients[j]
        scaled_change = self.max_curvature * max_change
        return NOT_CONVERGED if scaled_change * scaled_change >= state.current.threshold else CONVERGED

    def compute_deviance_ratio(self, subproblem: Any, state: SolverState) -> float:
        """Return 0: gglasso neither reports the deviance nor stops by it."""
        return 0.0
