"""Maximizing the likelihood of several models near a fitted one, which all use that fit's Hessian.

An iteration needs two products with the model matrix and no Gram matrix, so it costs a small fraction of one of IRLS.
The iterates are not R's, so the method serves only where R reaches the optimum: see `is_start_irrelevant`.
"""

import numpy as np

from rcompat._runtime import STOP, Floats, Ints
from rcompat._stats.glm import Glm
from rcompat._stats.gram import IrlsMatrix
from rcompat._stats.irls import GlmControl, GlmLikelihood
from rcompat._stats.scoring.batch_irls import BatchResult

MAX_REGULAR_ITERATIONS = 9  # IRLS that takes more is near separation, and its deviance depends on its start
_MAX_ITERATIONS = 30
_MAX_FINAL_DECREMENT = 1e-9  # the predicted gain in deviance at convergence, relative to the fit's mean deviance


def is_start_irrelevant(fit: Glm) -> bool:
    """Whether IRLS is Newton's method for `fit`, and stops too near the optimum for its start to affect R's digits."""
    return fit.family.has_canonical_link and fit.iter <= MAX_REGULAR_ITERATIONS and fit._control == GlmControl()


@np.errstate(all="ignore")
def maximize_likelihoods(
    fit: Glm, likelihood: GlmLikelihood, design: IrlsMatrix, starts: Floats, inverse_hessians: Floats, task_status: Ints
) -> BatchResult:
    """Iterate from each row of `starts`, with Barzilai and Borwein's (1988) step lengths.

    Parameters
    ----------
    starts : (m, p) array
        Coefficients of `design` that satisfy each model's constraints.
    inverse_hessians : (m, p, p) array
        The inverse of X'WX at `fit`, restricted to the directions that each model's constraints allow.

    Returns
    -------
    BatchResult
        The deviance is NaN for a model that did not converge.
    """
    family, tolerance = fit.family, _MAX_FINAL_DECREMENT * fit._deviance / len(fit._rows)
    mean = 0.5  # under a canonical link the following ratio is the same at every mean
    score_weights = likelihood.weights * family.mu_eta(family.linkfun(mean)) / family.variance(mean)
    offset = 0.0 if fit.offset is None else fit.offset
    coefficients, active = starts.copy(), np.arange(len(starts))
    etas, is_converged = np.empty((len(starts), design.row_count)), np.zeros(len(starts), dtype=bool)
    directions, step_lengths, decrements = np.zeros(starts.shape), np.ones(len(starts)), np.ones(len(starts))
    for _ in range(_MAX_ITERATIONS):
        etas[active] = eta = design.multiply(coefficients[active]) + offset
        gradients = design.multiply_transposed(score_weights * (likelihood.y - family.linkinv(eta)))
        step_lengths[active] /= 1 - np.vecdot(gradients, directions[active]) / decrements[active]
        directions[active] = np.vecdot(inverse_hessians[active], gradients[:, None])
        decrements[active] = np.vecdot(gradients, directions[active])
        predicted_gains = np.abs(decrements[active]) * np.maximum(step_lengths[active], 1)
        is_converged[active] = predicted_gains <= tolerance
        active = active[predicted_gains > tolerance]  # this also drops a model whose gain is NaN
        if task_status[STOP] or not len(active):
            break
        coefficients[active] += step_lengths[active, None] * directions[active]
    _, deviance, is_valid = likelihood.evaluate(etas)
    return BatchResult(np.where(is_converged & is_valid & np.isfinite(deviance), deviance, np.nan), etas)
