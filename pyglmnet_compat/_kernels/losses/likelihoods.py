"""The binomial and Poisson likelihoods under their canonical links."""

import math
import sys
from typing import NamedTuple

from pyglmnet_compat._kernels.array_types import Floats1D
from pyglmnet_compat._kernels.simd import prefer_wide_vectors
from rcompat._jit import inlined, jitable, vectorized
from rcompat._kernels import clip, exp, log
from rcompat._runtime import Floats

# BERNOULLI is BINOMIAL with every y equal to 0 or 1, which saves one logarithm for each row.
BERNOULLI, BINOMIAL, POISSON = range(3)

MAX_POISSON_ETA = math.log(sys.float_info.max / 10)


class Likelihood(NamedTuple):
    distribution: int
    y: Floats1D
    weights: Floats1D  # they sum to 1
    min_probability: float = 0.0  # of the binomial distributions


@jitable
def update_working_values(likelihood: Likelihood, eta: Floats, working_weights: Floats, residuals: Floats) -> None:
    """Set each row's weight times its variance, and its weight times y less its mean."""
    prefer_wide_vectors()
    y, weights = likelihood.y, likelihood.weights
    if likelihood.distribution == POISSON:
        for i in range(len(y)):
            weighted_mean = weights[i] * exp(clip(eta[i], -MAX_POISSON_ETA, MAX_POISSON_ETA))
            working_weights[i], residuals[i] = weighted_mean, weights[i] * y[i] - weighted_mean
        return
    max_eta = math.log(1 / likelihood.min_probability - 1)
    for i in range(len(y)):
        mean = 1 / (1 + exp(-eta[i]))
        mean = 1.0 if eta[i] > max_eta else 0.0 if eta[i] < -max_eta else mean
        working_weights[i], residuals[i] = weights[i] * mean * (1 - mean), weights[i] * (y[i] - mean)


@vectorized
def compute_log_likelihood(likelihood: Likelihood, eta: Floats, working_weights: Floats) -> float:
    """Return the log-likelihood, up to a constant, at the arguments of the last `update_working_values`."""
    prefer_wide_vectors()
    y, weights, total = likelihood.y, likelihood.weights, 0.0
    if likelihood.distribution == POISSON:
        for i in range(len(y)):
            total += weights[i] * y[i] * eta[i] - working_weights[i]
    elif likelihood.distribution == BERNOULLI:
        for i in range(len(y)):
            mean = _compute_clipped_probability(eta[i], likelihood.min_probability)
            total += weights[i] * log(mean if y[i] else 1 - mean)
    else:
        for i in range(len(y)):
            mean = _compute_clipped_probability(eta[i], likelihood.min_probability)
            total += weights[i] * (y[i] * log(mean) + (1 - y[i]) * log(1 - mean))
    return total


@inlined
def _compute_clipped_probability(eta: float, min_probability: float) -> float:
    return clip(1 / (1 + exp(-eta)), min_probability, 1 - min_probability)
