"""The symmetric multinomial model: one class at a time, or with `grouped` all classes at once."""

import numpy as np

from pyglmnet_compat._families.classes import (
    ClassFamily,
    compute_class_totals,
    compute_min_weight_sum,
)
from pyglmnet_compat._kernels.losses.grouped_multinomial import GroupedMultinomialLoss
from pyglmnet_compat._kernels.losses.multinomial import MultinomialLoss
from pyglmnet_compat._kernels.losses.softmax import SoftmaxModel
from pyglmnet_compat._solver.problem import PathProblem, SolverComponents
from rcompat._runtime import Floats


class Multinomial(ClassFamily):
    name = "multinomial"
    response_kind = "classes"
    is_multivariate = True

    def make_components(self, problem: PathProblem) -> SolverComponents:
        split, settings, class_count = problem.naive_split, problem.settings, problem.predictor_count
        (model, intercepts), workspace = self._make_null_model(problem), np.empty(len(split.weights))
        if settings.grouped:
            return SolverComponents(
                loss=GroupedMultinomialLoss(model, 2 * settings.control.eps, settings.intercept, workspace),
                subproblem=split.make_subproblem(problem.scaling, class_count, False),
                penalty=problem.make_multi_response_elastic_net(np.ones(class_count)),
                intercepts=intercepts,
                pass_increment=class_count,
            )
        curvatures = problem.compute_logistic_curvatures()
        return SolverComponents(
            loss=MultinomialLoss(model, compute_min_weight_sum(settings.control), workspace, np.empty(class_count)),
            subproblem=split.make_subproblem(problem.scaling, class_count, settings.intercept, curvatures),
            penalty=problem.make_elastic_net(),
            intercepts=intercepts,
        )

    def _make_null_model(self, problem: PathProblem) -> tuple[SoftmaxModel, Floats]:
        """Return the model with no columns, and its intercepts."""
        split, control = problem.naive_split, problem.settings.control
        totals = compute_class_totals(split, control)
        eta = split.response.copy_offset(problem.predictor_count)
        eta -= eta.mean(axis=0)
        if abs(eta).max() > control.exmx:
            raise ValueError("offset is too large. It must be on the logit scale.")
        if not problem.settings.intercept:
            intercepts = np.zeros(problem.predictor_count)
        elif eta[:, split.is_included].any():
            intercepts = self._fit_null_intercepts(split, totals.proportions)
        else:
            intercepts = np.log(totals.proportions)
        intercepts -= intercepts.mean()
        eta += intercepts[:, None]
        odds = np.exp(eta)
        model = SoftmaxModel(
            y=split.response.values,
            weights=split.weights,
            eta=eta,
            odds=odds,
            odds_sums=odds.sum(axis=0),
            saturated_log_likelihood=totals.saturated_log_likelihood,
            min_probability=control.pmin,
            max_eta=control.exmx,
        )
        return model, intercepts

    def compute_mean(self, link: Floats) -> Floats:
        odds = np.exp(link - link.max(axis=0))
        return odds / odds.sum(axis=0)
