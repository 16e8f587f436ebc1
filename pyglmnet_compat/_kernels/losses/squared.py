"""The squared-error loss, which is its own subproblem."""

from typing import Any, NamedTuple

from pyglmnet_compat._kernels.coordinate_descent import run_coordinate_descent
from pyglmnet_compat._kernels.state import CONVERGED, SolverState, set_null_deviance
from rcompat._jit import compiled_methods


@compiled_methods
class SquaredLoss(NamedTuple):
    total_sum_of_squares: float  # of the standardised responses
    null_deviance: float

    def initialize(self, subproblem: Any, state: SolverState) -> None:
        for k in range(len(state.intercepts)):
            subproblem.restart(k)
        set_null_deviance(state, self.null_deviance, self.total_sum_of_squares / len(state.intercepts))

    def run_irls_step(self, subproblem: Any, penalty: Any, state: SolverState) -> int:
        # Once the path has needed a pass over the active set, each lambda starts with such passes.
        is_full_pass = state.counters.iteration_count > 0 or not state.counters.has_active_pass
        run_coordinate_descent(subproblem, penalty, state, 0, is_full_pass)
        return CONVERGED

    def compute_deviance_ratio(self, subproblem: Any, state: SolverState) -> float:
        return state.current.rss_reduction / self.total_sum_of_squares
