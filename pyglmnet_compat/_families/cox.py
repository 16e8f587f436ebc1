"""Cox's proportional hazards model."""

from collections.abc import Callable

import numpy as np

from pyglmnet_compat._families.base import Family, Measure
from pyglmnet_compat._inputs.options import Settings
from pyglmnet_compat._inputs.response import START, STATUS, STOP, STRATUM, Response
from pyglmnet_compat._kernels.losses.cox import CoxLoss
from pyglmnet_compat._solver.design import TrainingSplit
from pyglmnet_compat._solver.design_naive import NaiveSplit
from pyglmnet_compat._solver.problem import PathProblem, SolverComponents
from rcompat._kernels import PartialLikelihood, fill_cox_deviances
from rcompat._runtime import Bools, Floats
from rcompat._survival import build_partial_likelihood, compute_c_index


class Cox(Family):
    name = "cox"
    response_kind = "survival"
    has_intercept = False

    def get_centers(self, split: TrainingSplit, settings: Settings) -> Floats:
        """Return the means over all the rows, in every fold, as R's `scale(x, scale = FALSE)` before the call would.

        The optimum does not depend on the centres. The iteration does, because it uses only the Hessian's diagonal.
        """
        assert isinstance(split, NaiveSplit)
        return split.design.unweighted_means if settings.control.center else split.moments.get_centers(False)

    def make_components(self, problem: PathProblem) -> SolverComponents:
        split = problem.naive_split
        if not (split.weights * split.response.values[STATUS]).any():
            raise ValueError("y has no events: every time is censored, so a Cox model has nothing to fit.")
        likelihood = _build_likelihood(split.response, split.weights, split.is_included, problem.settings.efron)
        eta = split.response.copy_offset(1)[0]
        return SolverComponents(
            loss=CoxLoss(likelihood, eta, previous_residuals=np.empty_like(eta)),
            subproblem=split.make_subproblem(problem.scaling, 1, updates_intercept=False),
            penalty=problem.make_elastic_net(),
            intercepts=np.zeros(1),
            progress_rule=problem.make_lagged_progress_rule(slope=100.0),
        )

    def compute_mean(self, link: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(link)

    def get_measures(self) -> dict[str, Measure]:
        return {
            "deviance": Measure(
                "Partial Likelihood Deviance", _compute_mean_deviance, by_row=False, make_total=_make_total_deviance
            ),
            "C": Measure("C-index", _compute_concordance, by_row=False, larger_is_better=True),
        }


def _build_likelihood(response: Response, weights: Floats, is_included: Bools, efron: bool) -> PartialLikelihood:
    assert response.risk_set_index is not None
    status, strata = response.values[STATUS], response.values[STRATUM]
    return build_partial_likelihood(response.risk_set_index, status, strata, weights, is_included, efron)


def _make_total_deviance(response: Response, is_included: Bools) -> Callable[[Floats], Floats]:
    """As in R, the deviance always uses Breslow's rule for ties."""
    weights = response.weights * is_included
    total_weight = weights.sum()
    likelihood = _build_likelihood(response, np.divide(weights, total_weight, out=weights), is_included, efron=False)

    def compute_total_deviance(link: Floats) -> Floats:
        deviances = np.empty(link.shape[2])
        fill_cox_deviances(likelihood, np.require(link[0].T, float, ["C", "W"]), deviances)
        return total_weight * deviances

    return compute_total_deviance


def _compute_mean_deviance(response: Response, link: Floats) -> Floats:
    return _make_total_deviance(response, np.ones(len(response.weights), dtype=bool))(link) / response.weights.sum()


def _compute_concordance(response: Response, link: Floats) -> Floats:
    start, stop, status = response.values[[START, STOP, STATUS]]
    return compute_c_index(start, stop, status, response.weights, link[0])
