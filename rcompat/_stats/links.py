"""The formulas of R's links and variance functions, chosen by integer code.

Each works unchanged on arrays in Python and on scalars in a compiled kernel, so it uses only arithmetic and NumPy
ufuncs: a comparison multiplied in stands for a branch. `compute_normal_cdf` is the one function a kernel must overload.
"""

import math
from typing import Any

import numpy as np

IDENTITY, LOG, LOGIT, PROBIT, CAUCHIT, CLOGLOG, INVERSE, SQRT, INVERSE_SQUARE = range(9)
GAUSSIAN, BINOMIAL, POISSON, GAMMA, INVERSE_GAUSSIAN = range(5)

EPSILON = 2.0**-52  # as in R, means stay this far from 0 and 1, and slopes from 0

_LOGIT_LIMIT = 30.0  # beyond it R's mean jumps to its bound
_PROBIT_LIMIT = 8.125890664701906  # the normal quantile of 1 - EPSILON
_LARGEST_EXPONENT = 700.0
_NORMAL_PEAK = 1 / math.sqrt(2 * math.pi)


def compute_normal_cdf(z: Any) -> Any:
    """The standard normal distribution function."""
    from scipy.special import ndtr

    return ndtr(z)


def compute_link(code: int, mu: Any) -> Any:
    """The linear predictor at a mean. Not for kernels."""
    if code == LOG:
        return np.log(mu)
    if code == LOGIT:
        return np.log(mu / (1.0 - mu))
    if code == PROBIT:
        from scipy.special import ndtri

        return ndtri(mu)
    if code == CAUCHIT:
        return np.tan(np.pi * (mu - 0.5))
    if code == CLOGLOG:
        return np.log(-np.log1p(-mu))
    if code == INVERSE:
        return 1.0 / mu
    if code == SQRT:
        return np.sqrt(mu)
    if code == INVERSE_SQUARE:
        return 1.0 / (mu * mu)
    return mu


def compute_inverse_link(code: int, eta: Any) -> Any:
    """The mean at a linear predictor."""
    if code == LOG:
        return np.maximum(np.exp(eta), EPSILON)
    if code == LOGIT:
        odds = np.maximum(np.exp(eta) * (eta >= -_LOGIT_LIMIT), EPSILON)
        odds = np.minimum(odds + (eta > _LOGIT_LIMIT) * (1.0 / EPSILON), 1.0 / EPSILON)
        return odds / (1.0 + odds)
    if code == PROBIT:
        return compute_normal_cdf(np.minimum(np.maximum(eta, -_PROBIT_LIMIT), _PROBIT_LIMIT))
    if code == CAUCHIT:
        return np.minimum(np.maximum(np.arctan2(1.0, -eta) / np.pi, EPSILON), 1.0 - EPSILON)
    if code == CLOGLOG:
        return np.minimum(np.maximum(-np.expm1(-np.exp(eta)), EPSILON), 1.0 - EPSILON)
    if code == INVERSE:
        return 1.0 / eta
    if code == SQRT:
        return eta * eta
    if code == INVERSE_SQUARE:
        return 1.0 / np.sqrt(eta)
    return eta


def compute_link_derivative(code: int, eta: Any) -> Any:
    """The derivative of the mean by the linear predictor."""
    if code == LOG:
        return np.maximum(np.exp(eta), EPSILON)
    if code == LOGIT:
        size = np.abs(eta)
        odds = np.exp(-size)
        return np.maximum(odds / ((1.0 + odds) * (1.0 + odds)) * (size <= _LOGIT_LIMIT), EPSILON)
    if code == PROBIT:
        return np.maximum(_NORMAL_PEAK * np.exp(-0.5 * eta * eta), EPSILON)
    if code == CAUCHIT:
        return np.maximum(1.0 / (np.pi * (1.0 + eta * eta)), EPSILON)
    if code == CLOGLOG:
        hazard = np.exp(np.minimum(eta, _LARGEST_EXPONENT))
        return np.maximum(hazard * np.exp(-hazard), EPSILON)
    if code == INVERSE:
        return -1.0 / (eta * eta)
    if code == SQRT:
        return 2.0 * eta
    if code == INVERSE_SQUARE:
        return -0.5 / (eta * np.sqrt(eta))
    return 0.0 * eta + 1.0


def is_valid_eta(code: int, eta: Any) -> Any:
    """Whether the link is defined at each linear predictor."""
    if code == INVERSE:
        return np.isfinite(eta) & (eta != 0.0)
    if code in (SQRT, INVERSE_SQUARE):
        return np.isfinite(eta) & (eta > 0.0)
    return np.logical_or(eta > 0.0, True)


def compute_variance(code: int, mu: Any) -> Any:
    """The variance at a mean, apart from the dispersion."""
    if code == BINOMIAL:
        return mu * (1.0 - mu)
    if code == POISSON:
        return mu
    if code == GAMMA:
        return mu * mu
    if code == INVERSE_GAUSSIAN:
        return mu * mu * mu
    return 0.0 * mu + 1.0


def compute_unit_deviance(code: int, y: Any, mu: Any) -> Any:
    """The deviance of one observation of weight 1."""
    if code == BINOMIAL:
        none, every = 1.0 * (y == 0.0), 1.0 * (y == 1.0)  # added to a ratio's terms, they make 0 log 0 zero
        failures = 1.0 - y
        return 2.0 * (y * np.log((y + none) / (mu + none)) + failures * np.log((failures + every) / (1.0 - mu + every)))
    if code == POISSON:
        none = 1.0 * (y == 0.0)
        return 2.0 * (y * np.log((y + none) / (mu + none)) - (y - mu))
    if code == GAMMA:
        return -2.0 * (np.log(y / mu + (y == 0.0)) - (y - mu) / mu)
    if code == INVERSE_GAUSSIAN:
        return (y - mu) * (y - mu) / (y * mu * mu)
    return (y - mu) * (y - mu)


def is_valid_mean(code: int, mu: Any) -> Any:
    """Whether each mean is possible in the family."""
    if code == BINOMIAL:
        return (mu > 0.0) & (mu < 1.0)
    if code in (POISSON, GAMMA):
        return np.isfinite(mu) & (mu > 0.0)
    return np.logical_or(mu > 0.0, True)
