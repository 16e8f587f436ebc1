"""The gradients of the logistic group lasso, which minimises a quadratic majoriser of the loss in each update."""

from typing import NamedTuple

from pyglmnet_compat._kernels.array_types import Bools1D, Floats1D
from pyglmnet_compat._kernels.simd import prefer_wide_vectors
from pyglmnet_compat._kernels.state import SolverState
from pyglmnet_compat._kernels.subproblems.naive import NaiveSubproblem
from rcompat._jit import compiled_methods, inlined, jitable
from rcompat._kernels import exp

# An upper bound on the second derivative of the logistic loss.
MAX_LOGISTIC_CURVATURE = 0.25


@compiled_methods
class LogisticSubproblem(NamedTuple):
    """Exact gradients of the logistic loss: the residuals are recomputed after every step."""

    naive: NaiveSubproblem
    signs: Floats1D  # y, as -1 or 1
    eta: Floats1D
    is_stale: Bools1D  # one element: a step was taken since the residuals were computed
    updates_intercept: bool

    def restart(self, k: int) -> None:
        _update_residuals(self)

    @inlined
    def compute_gradient(self, j: int, k: int) -> float:
        if self.is_stale[0]:
            _update_residuals(self)
        return self.naive.compute_gradient(j, k)

    @inlined
    def apply_step(self, j: int, k: int, step: float) -> None:
        self.naive.apply_step(j, k, step)
        self.is_stale[0] = True

    @inlined
    def update_intercept(self, state: SolverState, k: int) -> float:
        if not self.updates_intercept:
            return 0.0
        if self.is_stale[0]:
            _update_residuals(self)
        response = self.naive.responses[0]
        step = response.residual_sum / MAX_LOGISTIC_CURVATURE
        state.intercepts[0] += step
        response.delta_shift, self.is_stale[0] = step, True
        return step * step

    def prepare_kkt_check(self, state: SolverState) -> None:
        _update_residuals(self)
        self.naive.prepare_kkt_check(state)

    @inlined
    def get_gradient_bound(self, j: int, k: int) -> float:
        return self.naive.get_gradient_bound(j, k)

    @inlined
    def check_gradient(self, j: int, k: int) -> float:
        return self.naive.check_gradient(j, k)


@jitable
def _update_residuals(subproblem: LogisticSubproblem) -> None:
    prefer_wide_vectors()
    naive, signs, eta = subproblem.naive, subproblem.signs, subproblem.eta
    naive.add_delta_eta(0, eta)
    weights, residuals = naive.workspace.weights, naive.workspace.residuals[0]
    for i in range(len(signs)):
        residuals[i] = weights[i] * signs[i] / (1 + exp(signs[i] * eta[i]))
    naive.restart(0)
    subproblem.is_stale[0] = False
