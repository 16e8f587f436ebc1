"""Newton's method on a Gram matrix that the caller recomputes for each IRLS iteration.

The iterates are those of `NewtonLoss`, but this loss never reads a row. After solving each subproblem it suspends the
path loop, and Python fills `row_sums` for the new coefficients and calls the loop again.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numba import from_dtype

from pyglmnet_compat._kernels.array_types import Floats1D, Floats2D
from pyglmnet_compat._kernels.coordinate_descent import check_max_passes
from pyglmnet_compat._kernels.irls import solve_subproblem
from pyglmnet_compat._kernels.losses.newton import classify_newton_step
from pyglmnet_compat._kernels.state import FINISHED, NOT_CONVERGED, RUNNING, SUSPENDED, SolverState, set_null_deviance
from pyglmnet_compat._kernels.subproblems.gram import GramSubproblem
from rcompat._jit import compiled_methods, jitable

NEWTON_STEP = np.dtype(
    [
        ("is_pending", "?"),  # the step has been taken, and its convergence test needs the new sums
        ("has_converged", "?"),  # apart from the intercept
        ("intercept_change", "f8"),
    ],
    align=True,
)


@compiled_methods
class GramNewtonLoss(NamedTuple):
    row_sums: Floats2D  # the output of `fill_row_sums` for all the rows
    centers: Floats1D  # this and the next: of the columns, the working residual and the ones
    inverse_scales: Floats1D
    has_fixed_curvatures: bool  # keep the curvatures that the subproblem was given
    step: Annotated[Any, from_dtype(NEWTON_STEP)]
    saturated_log_likelihood: float
    min_weight_sum: float

    def initialize(self, subproblem: Any, state: SolverState) -> None:
        _load_subproblem(self, subproblem)
        half_deviance = self.saturated_log_likelihood - self.row_sums[-2, -2]
        set_null_deviance(state, 2 * half_deviance, half_deviance)

    def run_irls_step(self, subproblem: Any, penalty: Any, state: SolverState) -> int:
        step = self.step
        if step.is_pending:
            step.is_pending = False
            _load_subproblem(self, subproblem)
            weight_sum = self.row_sums[-1, -1]
            return classify_newton_step(
                state, step.has_converged, step.intercept_change, weight_sum, self.min_weight_sum
            )
        if check_max_passes(state):
            return FINISHED
        previous_intercept = state.intercepts[0]
        step.has_converged = solve_subproblem(subproblem, penalty, state, 0, 1)
        step.intercept_change = state.intercepts[0] - previous_intercept
        if state.counters.status == RUNNING:
            state.counters.status, step.is_pending = SUSPENDED, True
        return NOT_CONVERGED

    def compute_deviance_ratio(self, subproblem: Any, state: SolverState) -> float:
        return 1 - 2 * (self.saturated_log_likelihood - self.row_sums[-2, -2]) / state.current.null_deviance


@jitable
def _load_subproblem(loss: GramNewtonLoss, subproblem: GramSubproblem) -> None:
    """Centre and scale `row_sums` into the subproblem's Gram matrix and gradients."""
    sums, centers, inverse_scales, gram = loss.row_sums, loss.centers, loss.inverse_scales, subproblem.gram_matrix
    weighted_sums, weight_sum = sums[-1], sums[-1, -1]
    for i in range(len(sums)):
        centered_sum = weighted_sums[i] - centers[i] * weight_sum
        for j in range(i + 1):
            centered = sums[i, j] - centers[i] * weighted_sums[j] - centers[j] * centered_sum
            gram[i, j] = gram[j, i] = centered * inverse_scales[i] * inverse_scales[j]
    for j in range(len(sums)):
        subproblem.gradients[0, j] = gram[-2, j]
    if not loss.has_fixed_curvatures:
        for j in range(len(subproblem.curvatures)):
            subproblem.curvatures[j] = gram[j, j]
