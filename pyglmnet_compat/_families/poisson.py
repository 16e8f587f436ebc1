"""Log-linear regression of counts."""

import math

import numpy as np

from pyglmnet_compat._families.base import Family, Measure
from pyglmnet_compat._inputs.response import Response, compute_x_log_x
from pyglmnet_compat._kernels.losses.likelihoods import MAX_POISSON_ETA, POISSON, Likelihood
from pyglmnet_compat._solver.newton import make_newton_components
from pyglmnet_compat._solver.problem import PathProblem, SolverComponents
from rcompat._runtime import Bools, Floats


class Poisson(Family):
    name = "poisson"
    response_kind = "count"
    supports_partitions = True

    def make_components(self, problem: PathProblem) -> SolverComponents:
        split, has_intercept = problem.irls_split, problem.settings.intercept
        mean_count, mean_exposure, saturated_log_likelihood, overflow_count = split.sum_over_rows(_sum_counts).tolist()
        if not mean_count:
            raise ValueError("y is constant at zero, so there is nothing to explain.")
        if overflow_count:
            raise ValueError("offset is too large. For poisson it is on the log scale, as in np.log(exposure).")
        if has_intercept and not split.has_offset and not split.response_moments.variances.any():
            raise ValueError("y is constant, so there is nothing to explain.")
        intercept = math.log(mean_count / mean_exposure) if has_intercept else 0.0
        components = make_newton_components(problem, _make_likelihood, intercept, saturated_log_likelihood, -math.inf)
        return components._replace(progress_rule=problem.make_lagged_progress_rule(slope=10.0))

    def compute_mean(self, link: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(link)

    def get_measures(self) -> dict[str, Measure]:
        return {"deviance": Measure("Poisson Deviance", self._compute_deviance), **self._get_error_measures()}

    def _compute_deviance(self, response: Response, link: Floats) -> Floats:
        counts = response.values[0, :, None]
        return 2 * (compute_x_log_x(counts) - counts - counts * link[0] + self.compute_mean(link[0]))


def _sum_counts(response: Response, weights: Floats, _: Bools) -> Floats:
    """Return the weighted sums of y, exp(offset) and the saturated log-likelihood, and the number of huge offsets."""
    counts, offset = response.values[0], response.copy_offset(1)[0]
    saturated, overflow_count = compute_x_log_x(counts) - counts, np.count_nonzero(abs(offset) > MAX_POISSON_ETA)
    return np.array([(weights * counts).sum(), weights @ np.exp(offset), weights @ saturated, overflow_count])


def _make_likelihood(response: Response, weights: Floats) -> Likelihood:
    return Likelihood(POISSON, response.values[0], weights)
