"""Any of R's family objects."""

import numpy as np

from pyglmnet_compat._families.base import Family, Measure
from pyglmnet_compat._inputs.control import Control
from pyglmnet_compat._inputs.response import Response
from pyglmnet_compat._kernels.losses.glm_family import GLM_ITERATE, GlmFamilyLoss
from pyglmnet_compat._kernels.path import MIN_ALPHA, ProgressRule
from pyglmnet_compat._solver.design_naive import NaiveSplit
from pyglmnet_compat._solver.path import Path
from pyglmnet_compat._solver.problem import PathProblem, SolverComponents
from rcompat._runtime import Floats, Ints
from rcompat._stats import BINOMIAL, fit_glm, require_in_range
from rcompat._stats import Family as FamilyObject


class GlmFamily(Family):
    name = "GLM"
    is_object = True

    def __init__(self, family: FamilyObject) -> None:
        self.family = family
        self.response_kind = "proportion" if family.variance_code == BINOMIAL else "number"

    @property
    def argument(self) -> FamilyObject:
        return self.family

    def make_components(self, problem: PathProblem) -> SolverComponents:
        split, settings, control = problem.naive_split, problem.settings, problem.settings.control
        y, null_deviance = split.response.values[0], self._compute_null_deviance(problem)
        unpenalized = np.flatnonzero((problem.penalty_factors == 0) & problem.is_eligible)
        lambda_max = self._compute_lambda_max(problem, unpenalized) if settings.lambdas is None else None
        # glm's stopping rule depends on the scale of the weights. R takes the null deviance and lambda_max from a fit
        # with the weights as given, and starts the path from a fit with weights that sum to 1.
        loss = GlmFamilyLoss(
            link_code=self.family.link_code,
            variance_code=self.family.variance_code,
            y=y,
            weights=split.weights,
            is_included=split.is_included,
            offset=split.response.copy_offset(1)[0],
            eta=self._fit_unpenalized(problem, unpenalized, split.weights),
            previous_eta=np.zeros(len(y)),
            means=np.zeros(len(y)),
            iterate=np.zeros(1, GLM_ITERATE)[0],
            null_deviance=null_deviance,
            tolerance=control.epsnr,
            max_iterations=control.mxitnr,
            max_objective=control.big,
        )
        rules = {"gaussian": ProgressRule(base=0.0, slope=1.0), "poisson": problem.make_lagged_progress_rule(10.0)}
        return SolverComponents(
            loss=loss,
            subproblem=split.make_subproblem(problem.scaling, 1, settings.intercept),
            penalty=problem.make_elastic_net(),
            intercepts=np.zeros(1),
            progress_rule=rules.get(self.family.family, ProgressRule()),
            checks_passes_first=True,
            lambda_max=lambda_max,
        )

    def _compute_null_deviance(self, problem: PathProblem) -> float:
        """Also check that the response is in the family's range, and is not constant."""
        split, family = problem.naive_split, self.family
        y, weights = split.response.values[0, split.is_included], split.weights[split.is_included]
        require_in_range(y, "y", family)
        eta = self._fit_unpenalized(problem, np.empty(0, dtype=np.int64), split.response.weights)[split.is_included]
        null_deviance = float(family.dev_resids(y, family.linkinv(eta), weights).sum())
        if not (np.isfinite(null_deviance) and family.valideta(eta)):
            raise ValueError(
                f"The null model is impossible under the {family.link} link. Try another, or an intercept."
            )
        if null_deviance <= 0 or (split.response.offset is None and not split.response_moments.variances.any()):
            raise ValueError("y is constant, so there is nothing to explain.")
        return null_deviance

    def _fit_unpenalized(self, problem: PathProblem, columns: Ints, weights: Floats) -> Floats:
        """Return the linear predictor of the unpenalised model on `columns`."""
        split, has_intercept, (centers, scales) = problem.naive_split, problem.settings.intercept, problem.scaling
        y, rows, eta = split.response.values[0], split.is_included, split.response.copy_offset(1)[0]
        if not len(columns) and not (has_intercept and split.response.offset is not None):
            return eta + (self.family.linkfun(y @ split.weights) if has_intercept else 0.0)
        x = (split.design.storage.gather_columns(columns)[rows] - centers[columns]) / scales[columns]
        eta[rows] = fit_glm(x, y[rows], weights[rows], eta[rows], self.family, has_intercept).eta
        return eta

    def _compute_lambda_max(self, problem: PathProblem, unpenalized: Ints) -> float:
        split, (centers, scales), factors = problem.naive_split, problem.scaling, problem.penalty_factors
        scores = self._compute_scores(split, self._fit_unpenalized(problem, unpenalized, split.response.weights))
        gradients = abs(split.design.storage.compute_sums(scores)[0] - centers * scores.sum()) / scales
        max_gradient = (gradients / np.where(factors > 0, factors, 1.0))[problem.is_eligible].max()
        return float(max_gradient / max(problem.settings.alpha, MIN_ALPHA))

    def _compute_scores(self, split: NaiveSplit, eta: Floats) -> Floats:
        """Return the derivative of the weighted log-likelihood by each row's `eta`, padded like the columns."""
        means, scores = self.family.linkinv(eta), np.zeros(split.design.storage.padded_row_count)
        derivatives = (split.response.values[0] - means) * self.family.mu_eta(eta) / self.family.variance(means)
        np.multiply(derivatives, split.weights, out=scores[: len(eta)], where=split.is_included)
        return scores

    def finalize_path(self, path: Path, components: SolverComponents, control: Control) -> None:
        assert isinstance(components.loss, GlmFamilyLoss)
        if count := components.loss.iterate["unconverged_count"]:
            path.notes.append(
                f"At {count} of the lambdas the reweighting did not converge within mxitnr={control.mxitnr} rounds. "
                "Raise mxitnr in control, or check for separation."
            )

    def compute_mean(self, link: Floats) -> Floats:
        return self.family.linkinv(link)

    def get_measures(self) -> dict[str, Measure]:
        return {"deviance": Measure("GLM Deviance", self._compute_deviance), **self._get_error_measures()}

    def _compute_deviance(self, response: Response, link: Floats) -> Floats:
        return self.family.dev_resids(response.values[0, :, None], self.compute_mean(link[0]))
