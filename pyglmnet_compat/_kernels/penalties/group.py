"""The group lasso penalty. Each update minimises a quadratic majoriser of the loss."""

import math
from typing import NamedTuple

from pyglmnet_compat._kernels.array_types import Floats1D, Ints1D
from pyglmnet_compat._kernels.intrinsics import assume_nonnegative
from pyglmnet_compat._kernels.protocols import WlsSubproblem
from pyglmnet_compat._kernels.state import UNCHANGED, SolverState
from rcompat._jit import compiled_methods, inlined
from rcompat._runtime import Floats, Ints


@compiled_methods
class GroupPenalty(NamedTuple):
    """A block is one group. `SolverState.coefficients` is ordered by group; the subproblem keeps the order of x."""

    column_indices: Ints1D  # the column of x that each coefficient belongs to
    group_bounds: Ints1D  # the first coefficient of each group, then the number of coefficients
    curvatures: Floats1D  # an upper bound on the curvature of the loss in each group
    partial_residual_dots: Floats1D  # workspace for the largest group

    @inlined
    def update_block(self, subproblem: WlsSubproblem, state: SolverState, order: Ints, index: int, k: int) -> float:
        block_index = assume_nonnegative(order[index])
        columns, curvature = self.get_columns(block_index), self.curvatures[block_index]
        coefficients, dots = state.coefficients[0], self.partial_residual_dots
        sum_of_squares = 0.0
        for slot, j in enumerate(columns):
            gradient = subproblem.compute_gradient(assume_nonnegative(self.column_indices[j]), 0)
            dots[slot] = gradient + curvature * coefficients[j]
            sum_of_squares += dots[slot] * dots[slot]
        norm = math.sqrt(sum_of_squares)
        excess = norm - state.current.l1_weight * state.penalty_factors[block_index]
        shrinkage = excess / (curvature * norm) if excess > 0 and curvature > 0 else 0.0
        step_squares, has_changed = 0.0, False
        for slot, j in enumerate(columns):
            step = shrinkage * dots[slot] - coefficients[j]
            if step != 0:
                coefficients[j] = shrinkage * dots[slot]
                subproblem.apply_step(assume_nonnegative(self.column_indices[j]), 0, step)
                step_squares, has_changed = step_squares + step * step, True
        return curvature * curvature * step_squares if has_changed else UNCHANGED

    @inlined
    def compute_score(self, subproblem: WlsSubproblem, order: Ints, index: int, threshold: float) -> float:
        sum_of_squares = 0.0
        for j in self.get_columns(order[index]):
            gradient = subproblem.check_gradient(self.column_indices[j], 0)
            sum_of_squares += gradient * gradient
        return math.sqrt(sum_of_squares)

    def fill_score_bounds(self, subproblem: WlsSubproblem, bounds: Floats) -> None:
        for block_index in range(len(bounds)):
            sum_of_squares = 0.0
            for j in self.get_columns(block_index):
                bound = subproblem.get_gradient_bound(self.column_indices[j], 0)
                sum_of_squares += bound * bound
            bounds[block_index] = math.sqrt(sum_of_squares)

    @inlined
    def get_columns(self, block_index: int) -> range:
        start, stop = self.group_bounds[block_index], self.group_bounds[block_index + 1]
        return range(assume_nonnegative(start), assume_nonnegative(stop))

    @inlined
    def is_nonzero(self, state: SolverState, block_index: int) -> bool:
        is_nonzero = False
        for j in self.get_columns(block_index):
            is_nonzero |= state.coefficients[0, j] != 0
        return is_nonzero
