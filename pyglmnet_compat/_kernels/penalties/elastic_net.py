"""The elastic net on single coefficients."""

import math
from typing import NamedTuple

from pyglmnet_compat._kernels.array_types import Floats2D
from pyglmnet_compat._kernels.intrinsics import assume_nonnegative
from pyglmnet_compat._kernels.protocols import WlsSubproblem
from pyglmnet_compat._kernels.state import UNCHANGED, SolverState
from rcompat._jit import compiled_methods, inlined
from rcompat._kernels import clip
from rcompat._runtime import Floats, Ints


@compiled_methods
class ElasticNet(NamedTuple):
    """A block is one column. An update changes its coefficient for one response."""

    limits: Floats2D  # (columns, 2): lower and upper; no rows if there are no limits
    response_count: int

    @inlined
    def update_block(self, subproblem: WlsSubproblem, state: SolverState, order: Ints, index: int, k: int) -> float:
        subproblem.prepare_column(order, index, k)
        j = assume_nonnegative(order[index])
        gradient = subproblem.compute_gradient(j, k)
        current, old, factor = state.current, state.coefficients[k, j], state.penalty_factors[j]
        l1_weight, l2_weight = current.l1_weight * factor, current.l2_weight * factor
        if old == 0 and abs(gradient) <= l1_weight:
            return UNCHANGED
        curvature = subproblem.get_curvature(j)
        inverse_curvature = 1 / (curvature + l2_weight)
        # Most coefficients keep their sign. Assuming so first shortens the dependency chain between updates.
        step = gradient * inverse_curvature - (l2_weight * old + math.copysign(l1_weight, old)) * inverse_curvature
        new = old + step
        if not new * old > 0:
            partial_residual_dot = gradient + curvature * old
            soft_threshold = partial_residual_dot - math.copysign(l1_weight, partial_residual_dot)
            new = soft_threshold * inverse_curvature if abs(partial_residual_dot) > l1_weight else 0.0
            step = new - old
        if len(self.limits):
            clipped = clip(new, self.limits[j, 0], self.limits[j, 1])
            if clipped != new:
                new, step = clipped, clipped - old
        if new == old:
            return UNCHANGED
        state.coefficients[k, j] = new
        current.rss_reduction += step * (2 * gradient - curvature * step)
        subproblem.apply_step(j, k, step)
        return curvature * step * step

    @inlined
    def compute_score(self, subproblem: WlsSubproblem, order: Ints, index: int, threshold: float) -> float:
        subproblem.prepare_column(order, index, 0)
        j, score = assume_nonnegative(order[index]), 0.0
        for k in range(self.response_count):
            if threshold <= 0 or not subproblem.get_gradient_bound(j, k) <= threshold:
                gradient = subproblem.check_gradient(j, k)
                score = score if score >= gradient else gradient
        return score

    def fill_score_bounds(self, subproblem: WlsSubproblem, bounds: Floats) -> None:
        for k in range(self.response_count):
            for j in range(len(bounds)):
                bound = subproblem.get_gradient_bound(j, k)
                bounds[j] = bounds[j] if k > 0 and bounds[j] >= bound else bound

    @inlined
    def get_columns(self, block_index: int) -> range:
        return range(block_index, block_index + 1)

    @inlined
    def is_nonzero(self, state: SolverState, block_index: int) -> bool:
        is_nonzero = False
        for k in range(self.response_count):
            is_nonzero |= state.coefficients[k, block_index] != 0
        return is_nonzero
