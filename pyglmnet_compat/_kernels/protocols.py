"""The interfaces of the solver's components. `j` is a column index, and `k` a response index.

Each implementation is a NamedTuple under `@compiled_methods`, so numba resolves its methods when it compiles.
"""

from typing import Any, Protocol

from pyglmnet_compat._kernels.state import SolverState
from rcompat._runtime import Floats, Ints


class WlsSubproblem(Protocol):
    """A weighted least-squares problem on the standardised columns."""

    def restart(self, k: int) -> None:
        """Begin a new problem for response `k`, after its weights or residuals have been set."""

    def prepare_column(self, order: Ints, index: int, k: int) -> None:
        """Prepare to read column `order[index]`, and those after it. Affects only speed and rounding."""

    def compute_gradient(self, j: int, k: int) -> float:
        """Return the inner product of column `j` with the current weighted residuals."""

    def get_curvature(self, j: int) -> float:
        """Return the weighted sum of squares of column `j`. Valid after `compute_gradient` for that column."""

    def apply_step(self, j: int, k: int, step: float) -> None:
        """Account for adding `step` to the coefficient of column `j`."""

    def update_intercept(self, state: SolverState, k: int) -> float:
        """Take the intercept step that ends each pass, if the family has one, and return its size."""

    def prepare_kkt_check(self, state: SolverState) -> None:
        """Begin a KKT check in which only gradients above the screening threshold matter.

        If that is not positive, the check must call `check_gradient` for every column that a later check may.
        """

    def get_gradient_bound(self, j: int, k: int) -> float:
        """During a KKT check with a positive threshold, return an upper bound on the absolute gradient."""

    def check_gradient(self, j: int, k: int) -> float:
        """During a KKT check, return the absolute gradient."""


class Penalty(Protocol):
    """A penalty that is a sum over blocks of coefficients. It ignores `k` if a block spans all the responses."""

    def update_block(self, subproblem: WlsSubproblem, state: SolverState, order: Ints, index: int, k: int) -> float:
        """Minimise over block `order[index]`. Return the step size, or UNCHANGED. A pass takes each index in turn."""

    def compute_score(self, subproblem: WlsSubproblem, order: Ints, index: int, threshold: float) -> float:
        """Return the norm of the gradient of block `order[index]`. Up to a positive `threshold`, it may be too low."""

    def fill_score_bounds(self, subproblem: WlsSubproblem, bounds: Floats) -> None:
        """Write an upper bound on that norm for each block."""

    def get_columns(self, block_index: int) -> range:
        """Return a block's indices in `SolverState.coefficients`."""

    def is_nonzero(self, state: SolverState, block_index: int) -> bool:
        """Return whether a block counts towards `dfmax`."""


class Loss(Protocol):
    """The compiled part of a family."""

    def initialize(self, subproblem: Any, state: SolverState) -> None:
        """Give `subproblem` the gradients of the null model, and call `set_null_deviance`."""

    def run_irls_step(self, subproblem: Any, penalty: Any, state: SolverState) -> int:
        """Run one IRLS iteration at the current lambda. Return NOT_CONVERGED, CONVERGED or FINISHED."""

    def compute_deviance_ratio(self, subproblem: Any, state: SolverState) -> float:
        """Return the fraction of the null deviance that the current coefficients explain."""
