"""The elastic net on the norm of a column's coefficients over all responses."""

import math
from typing import NamedTuple

from pyglmnet_compat._kernels.array_types import Bools1D, Floats1D, Floats3D
from pyglmnet_compat._kernels.intrinsics import assume_nonnegative
from pyglmnet_compat._kernels.protocols import WlsSubproblem
from pyglmnet_compat._kernels.state import LIMITS_NOT_MET, UNCHANGED, SolverState
from rcompat._jit import compiled_methods, inlined, jitable
from rcompat._kernels import clip
from rcompat._runtime import Floats, Ints


@compiled_methods
class MultiResponseElasticNet(NamedTuple):
    """A block is one column, whose coefficients become nonzero for all responses at once."""

    limits: Floats3D  # (columns, 2, responses): lower and upper; no rows if there are no limits
    limit_tolerance: float  # of the Newton iteration that applies the limits
    max_limit_steps: int
    partial_residual_dots: Floats1D  # this and the next two: workspace of one value for each response
    new_coefficients: Floats1D
    is_at_limit: Bools1D

    @inlined
    def update_block(self, subproblem: WlsSubproblem, state: SolverState, order: Ints, index: int, k: int) -> float:
        current, dots, new = state.current, self.partial_residual_dots, self.new_coefficients
        j, sum_of_squares = assume_nonnegative(order[index]), 0.0
        for k in range(len(dots)):
            subproblem.prepare_column(order, index, k)
            gradient = subproblem.compute_gradient(j, k)
            dots[k] = gradient + subproblem.get_curvature(j) * state.coefficients[k, j]
            sum_of_squares += dots[k] * dots[k]
        norm, curvature, factor = math.sqrt(sum_of_squares), subproblem.get_curvature(j), state.penalty_factors[j]
        l1_weight, penalized_curvature = current.l1_weight * factor, curvature + current.l2_weight * factor
        shrinkage = (1 - l1_weight / norm) / penalized_curvature if norm > l1_weight else 0.0
        for k in range(len(dots)):
            new[k] = shrinkage * dots[k]
        if shrinkage > 0 and len(self.limits) and not _apply_limits(self, j, l1_weight, penalized_curvature, curvature):
            state.counters.status = LIMITS_NOT_MET
        max_size = UNCHANGED
        for k in range(len(dots)):
            old = state.coefficients[k, j]
            step = new[k] - old
            if step != 0:
                state.coefficients[k, j] = new[k]
                current.rss_reduction += step * (2 * (dots[k] - curvature * old) - curvature * step)
                subproblem.apply_step(j, k, step)
                size = curvature * step * step
                max_size = size if size > max_size else max_size
        return max_size

    @inlined
    def compute_score(self, subproblem: WlsSubproblem, order: Ints, index: int, threshold: float) -> float:
        j, sum_of_squares = assume_nonnegative(order[index]), 0.0
        for k in range(len(self.new_coefficients)):
            subproblem.prepare_column(order, index, k)
            gradient = subproblem.check_gradient(j, k)
            sum_of_squares += gradient * gradient
        return math.sqrt(sum_of_squares)

    def fill_score_bounds(self, subproblem: WlsSubproblem, bounds: Floats) -> None:
        for j in range(len(bounds)):
            sum_of_squares = 0.0
            for k in range(len(self.new_coefficients)):
                bound = subproblem.get_gradient_bound(j, k)
                sum_of_squares += bound * bound
            bounds[j] = math.sqrt(sum_of_squares)

    @inlined
    def get_columns(self, block_index: int) -> range:
        return range(block_index, block_index + 1)

    @inlined
    def is_nonzero(self, state: SolverState, block_index: int) -> bool:
        return state.coefficients[0, block_index] != 0


@jitable
def _apply_limits(
    penalty: MultiResponseElasticNet, j: int, l1_weight: float, penalized_curvature: float, curvature: float
) -> bool:
    """Fix the worst violator at its limit and solve for the others, until none violates. Return False on failure."""
    new, dots, is_at_limit = penalty.new_coefficients, penalty.partial_residual_dots, penalty.is_at_limit
    lower, upper = penalty.limits[j, 0], penalty.limits[j, 1]
    sum_of_squares = 0.0
    for k in range(len(new)):
        is_at_limit[k] = False
        sum_of_squares += new[k] * new[k]
    while True:
        worst, max_violation = -1, 0.0
        for k in range(len(new)):
            violation = abs(new[k] - clip(new[k], lower[k], upper[k]))
            if violation > max_violation:
                worst, max_violation = k, violation
        if worst < 0:
            return True
        initial_norm = math.sqrt(abs(sum_of_squares - new[worst] * new[worst]))
        new[worst] = clip(new[worst], lower[worst], upper[worst])
        is_at_limit[worst] = True
        fixed_squares = dot_squares = 0.0
        for k in range(len(new)):
            fixed_squares += new[k] * new[k] if is_at_limit[k] else 0.0
            dot_squares += 0.0 if is_at_limit[k] else dots[k] * dots[k]
        free_norm = _solve_free_norm(
            initial_norm,
            fixed_squares,
            math.sqrt(dot_squares),
            l1_weight,
            penalized_curvature,
            penalty.limit_tolerance * curvature,
            penalty.max_limit_steps,
        )
        if math.isnan(free_norm):
            return False
        sum_of_squares = fixed_squares + free_norm * free_norm
        denominator = penalized_curvature + l1_weight / math.sqrt(sum_of_squares)
        for k in range(len(new)):
            if not is_at_limit[k]:
                new[k] = dots[k] / denominator if sum_of_squares > 0 else 0.0


@jitable
def _solve_free_norm(
    norm: float,
    fixed_squares: float,
    dot_norm: float,
    l1_weight: float,
    penalized_curvature: float,
    tolerance: float,
    max_steps: int,
) -> float:
    """Return the norm of the coefficients that are not at a limit, by Newton's method from `norm`; NaN on failure."""
    if fixed_squares == 0:
        return (dot_norm - l1_weight) / penalized_curvature if dot_norm > l1_weight else 0.0
    for step_count in range(max_steps + 1):
        total_norm = math.sqrt(norm * norm + fixed_squares)
        residual = norm * (penalized_curvature + l1_weight / total_norm) - dot_norm
        if step_count > 0 and abs(residual) <= tolerance:
            return norm
        if step_count > 0 and norm <= 0:
            return 0.0
        norm -= residual / (penalized_curvature + l1_weight * fixed_squares / (total_norm * total_norm * total_norm))
    return math.nan
