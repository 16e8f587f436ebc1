"""The class probabilities of the symmetric multinomial model."""

from typing import NamedTuple

from pyglmnet_compat._kernels.array_types import Floats1D, Floats2D
from pyglmnet_compat._kernels.simd import prefer_wide_vectors
from rcompat._jit import jitable, vectorized
from rcompat._kernels import clip, exp, log
from rcompat._runtime import Floats


class SoftmaxModel(NamedTuple):
    """The probability of class k in row i is `odds[k, i] / odds_sums[i]`."""

    y: Floats2D  # (classes, rows): the proportion of each class
    weights: Floats1D
    eta: Floats2D
    odds: Floats2D  # exp(eta), clipped to a bounded ratio to the other classes' odds
    odds_sums: Floats1D
    saturated_log_likelihood: float
    min_probability: float
    max_eta: float


@jitable
def update_class_odds(model: SoftmaxModel, k: int) -> None:
    """Recompute the odds of class `k` from its linear predictor."""
    prefer_wide_vectors()
    eta, odds, sums = model.eta[k], model.odds[k], model.odds_sums
    min_ratio = model.min_probability / (1 - model.min_probability)
    for i in range(len(sums)):
        other_odds = sums[i] - odds[i]
        unclipped = exp(clip(eta[i], -model.max_eta, model.max_eta))
        odds[i] = clip(unclipped, min_ratio * other_odds, other_odds * (1 / min_ratio))
        sums[i] = other_odds + odds[i]


@jitable
def recompute_odds_sums(model: SoftmaxModel) -> None:
    """Sum the odds from scratch, so that rounding errors do not accumulate."""
    sums = model.odds_sums
    for i in range(len(sums)):
        sums[i] = 0.0
    for k in range(len(model.odds)):
        for i in range(len(sums)):
            sums[i] += model.odds[k, i]


@vectorized
def compute_half_deviance(model: SoftmaxModel) -> float:
    prefer_wide_vectors()
    log_likelihood = 0.0
    for k in range(len(model.y)):
        y, odds = model.y[k], model.odds[k]
        for i in range(len(y)):
            log_likelihood += model.weights[i] * y[i] * log(odds[i] / model.odds_sums[i])
    return model.saturated_log_likelihood - log_likelihood


@jitable
def center_intercepts(intercepts: Floats) -> float:
    """Subtract the mean of the intercepts from each, and return it."""
    mean = 0.0
    for k in range(len(intercepts)):
        mean += intercepts[k] / len(intercepts)
    for k in range(len(intercepts)):
        intercepts[k] -= mean
    return mean
