"""The subproblem held as a Gram matrix (glmnet's covariance updates): the cost of an update is independent of n."""

from typing import NamedTuple

from pyglmnet_compat._kernels.array_types import Floats1D, Floats2D
from pyglmnet_compat._kernels.matrix.columns import add_multiple
from pyglmnet_compat._kernels.state import SolverState
from rcompat._jit import compiled_methods, inlined, kernel
from rcompat._runtime import Ints


@compiled_methods
class GramSubproblem(NamedTuple):
    gram_matrix: Floats2D  # of the standardised columns, then the responses, then a column of ones
    curvatures: Floats1D  # of the columns: the diagonal, unless upper bounds replace it
    gradients: Floats2D  # (responses, row length of the Gram matrix), which is padded to `LINE_WIDTH`
    updates_intercept: bool  # after every pass

    def restart(self, k: int) -> None:
        """Do nothing: the gradients are given."""

    @inlined
    def prepare_column(self, order: Ints, index: int, k: int) -> None:
        """Do nothing: every gradient is current."""

    @inlined
    def compute_gradient(self, j: int, k: int) -> float:
        return self.gradients[k, j]

    @inlined
    def get_curvature(self, j: int) -> float:
        return self.curvatures[j]

    @inlined
    def apply_step(self, j: int, k: int, step: float) -> None:
        gradients = self.gradients[k]
        add_multiple(self.gram_matrix, j * len(gradients), -step, gradients)

    @inlined
    def update_intercept(self, state: SolverState, k: int) -> float:
        if not self.updates_intercept:
            return 0.0
        ones_index = len(self.gram_matrix) - 1
        weight_sum = self.gram_matrix[ones_index, ones_index]
        step = self.compute_gradient(ones_index, k) / weight_sum
        state.intercepts[k] += step
        self.apply_step(ones_index, k, step)
        return step * step * weight_sum

    def prepare_kkt_check(self, state: SolverState) -> None:
        """Do nothing: the gradients are their own bounds."""

    @inlined
    def get_gradient_bound(self, j: int, k: int) -> float:
        return abs(self.compute_gradient(j, k))

    @inlined
    def check_gradient(self, j: int, k: int) -> float:
        return abs(self.compute_gradient(j, k))


@kernel
def standardize_gram_matrix(gram_matrix: Floats2D, means: Floats1D, inverse_scales: Floats1D, out: Floats2D) -> None:
    """Write the mean cross-products of the columns, after moving them to these `means` and then scaling them.

    The last column of the data is all ones, so the last row of `gram_matrix` holds the weighted sums.
    """
    sums = gram_matrix[-1]
    inverse_weight = 1 / sums[-1]
    for i in range(len(sums)):
        old_mean, mean, inverse_scale = sums[i] * inverse_weight, means[i], inverse_scales[i]
        for j in range(len(sums)):
            covariance = (gram_matrix[i, j] - old_mean * sums[j]) * inverse_weight
            out[i, j] = (covariance + mean * means[j]) * (inverse_scale * inverse_scales[j])
