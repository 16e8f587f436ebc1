"""Least squares, for one response and for several."""

import math

import numpy as np

from pyglmnet_compat._families.base import Family, Measure
from pyglmnet_compat._inputs.response import ResponseKind
from pyglmnet_compat._kernels.losses.squared import SquaredLoss
from pyglmnet_compat._kernels.path import ProgressRule
from pyglmnet_compat._kernels.protocols import WlsSubproblem
from pyglmnet_compat._solver.problem import PathProblem, SolverComponents
from pyglmnet_compat._solver.standardize import Scaling
from rcompat._runtime import Floats


class Gaussian(Family):
    name = "gaussian"
    response_kind: ResponseKind = "number"
    is_least_squares = True
    supports_partitions = True

    def make_components(self, problem: PathProblem) -> SolverComponents:
        scales = np.sqrt(_compute_response_mean_squares(problem))
        subproblem, intercepts = _standardize_responses(problem, scales)
        scale, uses_covariance = float(scales[0]), problem.settings.covariance
        return SolverComponents(
            loss=SquaredLoss(total_sum_of_squares=1.0, null_deviance=scale**2),
            subproblem=subproblem,
            penalty=problem.make_elastic_net(scale),
            intercepts=intercepts,
            progress_rule=ProgressRule(base=0.0, slope=1.0),
            uses_strong_rule=not uses_covariance,
            checks_passes_first=not uses_covariance,
            response_scales=scales,
            lambda_scale=scale,
        )

    def get_measures(self) -> dict[str, Measure]:
        measures = self._get_error_measures()
        return measures | {"deviance": measures["mse"]._replace(label="Mean-squared Error")}


class MultiGaussian(Gaussian):
    name = "mgaussian"
    response_kind = "numbers"
    is_multivariate = True

    def make_components(self, problem: PathProblem) -> SolverComponents:
        mean_squares, variances = _compute_response_mean_squares(problem), problem.split.response_moments.variances
        if problem.settings.standardize_response and not variances.all():
            column = np.argmin(variances) + 1
            raise ValueError(f"Column {column} (from 1) of y is constant, so standardize_response cannot scale it.")
        scales = np.sqrt(variances) if problem.settings.standardize_response else np.ones(problem.predictor_count)
        subproblem, intercepts = _standardize_responses(problem, scales)
        return SolverComponents(
            loss=SquaredLoss(float((mean_squares / scales**2).sum()), null_deviance=float(variances.sum())),
            subproblem=subproblem,
            penalty=problem.make_multi_response_elastic_net(scales),
            intercepts=intercepts,
            progress_rule=ProgressRule(base=1.0, slope=-1.0),
            checks_passes_first=True,
            response_scales=scales,
        )


def _compute_response_mean_squares(problem: PathProblem) -> Floats:
    mean_squares = problem.split.response_moments.compute_mean_squares(problem.settings.intercept)
    total = sum(mean_squares.tolist())
    if not math.isfinite(total):
        raise ValueError("y has values too large to square. Rescale it.")
    if not total:
        raise ValueError("y is constant (after any offset is subtracted), so there is nothing to explain.")
    return mean_squares


def _standardize_responses(problem: PathProblem, scales: Floats) -> tuple[WlsSubproblem, Floats]:
    """Return the subproblem for the responses divided by `scales`, and the null model's intercepts."""
    moments, has_intercept = problem.split.response_moments, problem.settings.intercept
    subproblem = problem.split.make_least_squares(problem.scaling, Scaling(moments.get_centers(has_intercept), scales))
    return subproblem, (moments.shifts + moments.means) / scales if has_intercept else np.zeros(len(scales))
