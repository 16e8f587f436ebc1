"""A glm's response: reading it for a family, and its likelihood."""

import math
from typing import Any, NamedTuple

import numpy as np

from rcompat._inputs import Factor, Matrix, as_vector, require_finite
from rcompat._runtime.types import Floats
from rcompat._runtime.validation import warn_user
from rcompat._stats import links
from rcompat._stats.families import Family

_INTEGER_TOLERANCE = 1e-3  # how far from a whole number a binomial count may be without a warning


class GlmResponse(NamedTuple):
    """The response and prior weights in the form that IRLS uses."""

    y: Floats
    weights: Floats  # the prior weights, times the trials if there are counts
    trials: Floats | None = None  # given by cbind(successes, failures)


def read_numeric_response(value: Any, name: str) -> Floats:
    """Check that the response is one column of finite numbers."""
    if isinstance(value, Matrix):
        if value.shape[1] != 1:
            raise ValueError(f"The response {name} has {value.shape[1]} columns. Fit one model to each.")
        value = value.values
    return as_vector(value, f"The response {name}")


def require_in_range(y: Floats, subject: str, family: Family) -> None:
    """Raise ValueError if `y` is negative in a Poisson family, or not positive in Gamma or inverse gaussian."""
    if family.variance_code == links.POISSON and y.min() < 0:
        raise ValueError(f"{subject} must not be negative in the {family.family} family, but holds {y.min():g}.")
    if family.variance_code in (links.GAMMA, links.INVERSE_GAUSSIAN) and y.min() <= 0:
        raise ValueError(f"{subject} must be positive in the {family.family} family, but holds {y.min():g}.")


def read_glm_response(value: Any, name: str, weights: Floats | None, family: Family) -> GlmResponse:
    """Check the response against the family's range. A binomial one may be a factor or two columns of counts."""
    weights = np.ones(len(value)) if weights is None else weights
    if family.variance_code == links.BINOMIAL:
        return _read_binomial_response(value, name, weights, family)
    y = read_numeric_response(value, name)
    require_in_range(y, f"The response {name}", family)
    if family.family == "poisson" and not _are_integers(y):
        warn_user(f"The response {name} is not all whole numbers, so its poisson AIC is infinite. Try quasipoisson.")
    return GlmResponse(y, weights)


def _read_binomial_response(value: Any, name: str, weights: Floats, family: Family) -> GlmResponse:
    if isinstance(value, Matrix) and value.shape[1] == 2:
        require_finite(value, f"the response {name}")
        counts = value.values
        if counts.min() < 0:
            raise ValueError(f"The response {name} has a negative count. Its columns are successes and failures.")
        trials = counts.sum(axis=1)
        response = GlmResponse(counts[:, 0] / np.where(trials > 0, trials, 1), weights * trials, trials)
    else:
        y = _code_successes(value, name) if isinstance(value, Factor) else read_numeric_response(value, name)
        response = GlmResponse(np.where(weights > 0, y, 0.0), weights)
        if response.y.min() < 0 or response.y.max() > 1:
            raise ValueError(
                f"The response {name} must lie between 0 and 1 in the {family.family} family. "
                f"For two other values use factor({name}), and for counts cbind(successes, failures)."
            )
        counts = weights * response.y
    if family.family == "binomial" and np.abs(counts - np.rint(counts)).max() > _INTEGER_TOLERANCE:
        warn_user(f"The response {name} implies counts that are not whole numbers. Weight proportions by their trials.")
    return response


def _code_successes(factor: Factor, name: str) -> Floats:
    """As in R, the first level is failure and every other is success."""
    if factor.kind == "text" and len(factor.levels) > 2:  # R refuses all text; a third label is most often a typo
        examples = ", ".join(map(repr, factor.levels[:4]))
        raise ValueError(
            f"The response {name} has {len(factor.levels)} different labels ({examples}), and a binomial one needs "
            f"two. To count all but the first as success, use factor({name})."
        )
    return (factor.codes > 0).astype(np.float64)


def _are_integers(y: Floats) -> bool:
    return bool((np.abs(y - np.rint(y)) <= 1e-7 * np.maximum(y, 1)).all())


@np.errstate(all="ignore")
def compute_log_likelihood(family: Family, response: GlmResponse, mu: Floats, deviance: float) -> float:
    """The log-likelihood behind R's AIC, with any dispersion estimated from the deviance. NaN for a quasi family."""
    y, weights, _ = response
    total = weights.sum()
    if family.family == "gaussian":
        return float(np.log(weights).sum() - len(y) * (np.log(2 * np.pi * deviance / len(y)) + 1)) / 2
    if family.family == "binomial":
        return _compute_binomial_log_likelihood(response, mu)
    if family.family == "poisson":
        return float(weights @ (y * np.log(mu) - mu - _compute_log_gamma(y + 1))) if _are_integers(y) else -math.inf
    if family.family == "Gamma":
        shape = total / np.float64(deviance)
        return float(
            weights @ (shape * (np.log(shape * y / mu) - y / mu) - np.log(y)) - total * _compute_log_gamma(shape)
        )
    if family.family == "inverse.gaussian":
        return float(total * (np.log(2 * np.pi * deviance / total) + 1) + 3 * weights @ np.log(y)) / -2
    return math.nan


def _compute_binomial_log_likelihood(response: GlmResponse, mu: Floats) -> float:
    y, weights, trials = response
    if trials is None or trials.max() <= 1:
        trials = weights
    multiplicities = np.where(trials > 0, weights / trials, 0.0)
    successes, size = np.rint(trials * y), np.rint(trials)
    terms = successes * np.log(mu) + (size - successes) * np.log1p(-mu)
    if size.max() > 1:
        terms += (
            _compute_log_gamma(size + 1) - _compute_log_gamma(successes + 1) - _compute_log_gamma(size - successes + 1)
        )
    return float(multiplicities @ terms)


def _compute_log_gamma(values: Any) -> Any:
    from scipy.special import gammaln

    return gammaln(values)
