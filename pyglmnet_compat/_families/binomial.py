"""Logistic regression."""

import functools

import numpy as np

from pyglmnet_compat._families.base import Measure
from pyglmnet_compat._families.classes import (
    ClassFamily,
    compute_class_totals,
    compute_min_weight_sum,
)
from pyglmnet_compat._inputs.response import Response
from pyglmnet_compat._kernels.losses.likelihoods import BERNOULLI, BINOMIAL, Likelihood
from pyglmnet_compat._solver.newton import make_newton_components
from pyglmnet_compat._solver.problem import PathProblem, SolverComponents
from rcompat._runtime import Floats
from rcompat._survival import compute_auc


class Binomial(ClassFamily):
    name = "binomial"
    response_kind = "two classes"
    supports_partitions = True

    def make_components(self, problem: PathProblem) -> SolverComponents:
        control = problem.settings.control
        totals = compute_class_totals(problem.irls_split, control)
        if not problem.settings.intercept:
            intercept = 0.0
        elif totals.has_nonzero_offset:
            (intercept,) = self._fit_null_intercepts(problem.irls_split, totals.proportions[1:])
        else:
            intercept = np.log(totals.proportions[1] / totals.proportions[0])
        return make_newton_components(
            problem,
            functools.partial(_make_likelihood, control.pmin),
            intercept,
            totals.saturated_log_likelihood,
            compute_min_weight_sum(control),
            problem.compute_logistic_curvatures(),
        )

    def compute_mean(self, link: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(-link))

    def compute_fitted_values(self, link: Floats) -> Floats:
        mean = self.compute_mean(link)
        return np.concatenate([1 - mean, mean])

    def get_measures(self) -> dict[str, Measure]:
        return super().get_measures() | {"auc": Measure("AUC", self._compute_auc, by_row=False, larger_is_better=True)}

    def _compute_auc(self, response: Response, link: Floats) -> Floats:
        negative_weights, positive_weights = response.values * response.weights
        return compute_auc(negative_weights, positive_weights, self.compute_mean(link)[0])


def _make_likelihood(min_probability: float, response: Response, weights: Floats) -> Likelihood:
    return Likelihood(BERNOULLI if response.from_labels else BINOMIAL, response.values[1], weights, min_probability)
