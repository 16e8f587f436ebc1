"""The solver components of a family with a canonical link."""

import functools
from collections.abc import Callable

import numpy as np

from pyglmnet_compat._kernels.losses.gram_newton import NEWTON_STEP, GramNewtonLoss
from pyglmnet_compat._kernels.losses.newton import NewtonLoss
from pyglmnet_compat._kernels.simd import LINE_WIDTH
from pyglmnet_compat._kernels.state import SUSPENDED, SolverState
from pyglmnet_compat._kernels.subproblems.gram import GramSubproblem
from pyglmnet_compat._solver.arrays import allocate_aligned, round_up
from pyglmnet_compat._solver.design import LikelihoodFactory
from pyglmnet_compat._solver.design_naive import NaiveSplit
from pyglmnet_compat._solver.problem import PathProblem, SolverComponents
from rcompat._runtime import Floats


def make_newton_components(
    problem: PathProblem,
    make_likelihood: LikelihoodFactory,
    intercept: float,
    saturated_log_likelihood: float,
    min_weight_sum: float,
    fixed_curvatures: Floats | None = None,
) -> SolverComponents:
    """Start from the null model with this `intercept`. Use naive updates or Gram matrices, as the design chooses."""
    split, scaling, has_intercept = problem.split, problem.scaling, problem.settings.intercept
    penalty, intercepts = problem.make_elastic_net(), np.array([intercept])
    if isinstance(split, NaiveSplit) and split.design.row_storage is None:
        likelihood, eta = make_likelihood(split.response, split.weights), split.response.copy_offset(1)[0] + intercept
        loss = NewtonLoss(likelihood, eta, saturated_log_likelihood, min_weight_sum)
        subproblem = split.make_subproblem(scaling, 1, has_intercept, fixed_curvatures)
        return SolverComponents(loss, subproblem, penalty, intercepts)
    size = len(scaling.scales) + 2
    gram_loss = GramNewtonLoss(
        row_sums=np.empty((size, size)),
        centers=np.append(scaling.centers, [0.0, 0.0]),
        inverse_scales=np.append(1 / scaling.scales, [1.0, 1.0]),
        has_fixed_curvatures=fixed_curvatures is not None,
        step=np.zeros(1, NEWTON_STEP)[0],
        saturated_log_likelihood=saturated_log_likelihood,
        min_weight_sum=min_weight_sum,
    )
    matrices = allocate_aligned((size + 1, round_up(size, LINE_WIDTH)))
    gram_subproblem = GramSubproblem(
        gram_matrix=matrices[:size],
        curvatures=np.empty(size - 2) if fixed_curvatures is None else fixed_curvatures,
        gradients=matrices[size:],
        updates_intercept=has_intercept,
    )
    drive = functools.partial(_drive_path_loop, problem, make_likelihood, gram_loss.row_sums)
    return SolverComponents(gram_loss, gram_subproblem, penalty, intercepts, drive_path_loop=drive)


def _drive_path_loop(
    problem: PathProblem,
    make_likelihood: LikelihoodFactory,
    row_sums: Floats,
    resume: Callable[[], None],
    state: SolverState,
) -> None:
    """Fill `row_sums` for the coefficients in `state` and call `resume`, for as long as it suspends itself."""
    centers, scales = problem.scaling
    with problem.irls_split.open_row_sums(make_likelihood) as compute_row_sums:
        while True:
            coefficients = state.coefficients[0] / scales
            row_sums[:] = compute_row_sums(float(state.intercepts[0] - coefficients @ centers), coefficients)
            resume()
            if state.counters["status"] != SUSPENDED:
                return
