"""Cox's partial likelihood and its derivatives in the linear predictor, with the conventions of glmnet.

The likelihood has one term for each slot under Breslow's rule for ties, and one for each event under Efron's.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rcompat._jit import inlined, jitable, kernel, vectorized
from rcompat._kernels.elementary import exp, log
from rcompat._kernels.risk_sets import RiskSetIndex, accumulate_risk_sets
from rcompat._runtime import Bools, Floats

_MAX_CENTERED_PREDICTOR = 30.0

# The columns of `hazard_sums`: cumulative sums over terms of weight / risk and weight / risk^2, and Efron's
# corrections of them for the rows whose event is in the slot.
_HAZARD, _SQUARED, _EVENT_HAZARD, _EVENT_SQUARED = range(4)


class PartialLikelihood(NamedTuple):
    """The data of a partial likelihood, and the workspace that `update_risk_sums` fills."""

    risk_set_index: RiskSetIndex
    weights: Floats  # (rows,)
    status: Floats  # (rows,)
    strata: Floats  # (rows,), numbered from 0
    included: Bools  # (rows,)
    risks: Floats  # (rows,): weight * exp(linear predictor, centered in the stratum)
    term_weights: Floats  # (slots,): the weight of each of the slot's terms; 0 in a slot without events
    risk_sums: Floats  # (slots,): `risks` summed over the risk set; 1 in a slot without events
    event_counts: NDArray[np.uint32]  # (slots,); empty under Breslow's rule
    event_risk_sums: Floats  # (slots,): `risks` summed over the slot's events; empty under Breslow's rule
    hazard_sums: Floats  # (slots, 2), or (slots, 4) under Efron's rule; interleaved because access is random
    inverse_stratum_sizes: Floats  # (strata,): 1 / the number of included rows
    stratum_means: Floats  # (strata,): the unweighted mean of the linear predictor
    event_predictor_sum: Floats  # (1,): weight * centered linear predictor, summed over the events
    saturated_log_likelihood: float


@vectorized
def _update_risks(likelihood: PartialLikelihood, predictor: Floats) -> None:
    means, risks = likelihood.stratum_means, likelihood.risks
    if len(means) == 1:
        total = 0.0
        for i in range(len(risks)):
            total += likelihood.included[i] * predictor[i]
        mean = total * likelihood.inverse_stratum_sizes[0]
        for i in range(len(risks)):
            risks[i] = predictor[i] - mean
    else:
        for k in range(len(means)):
            means[k] = 0.0
        for i in range(len(risks)):
            stratum = np.uint32(likelihood.strata[i])
            means[stratum] += likelihood.included[i] * predictor[i] * likelihood.inverse_stratum_sizes[stratum]
        for i in range(len(risks)):
            risks[i] = predictor[i] - means[np.uint32(likelihood.strata[i])]
    total = 0.0
    for i in range(len(risks)):
        total += likelihood.weights[i] * likelihood.status[i] * risks[i]
    likelihood.event_predictor_sum[0] = total
    _exponentiate(risks, likelihood.weights)


@jitable
def _exponentiate(risks: Floats, weights: Floats) -> None:
    for i in range(len(risks)):
        risks[i] = weights[i] * exp(_MAX_CENTERED_PREDICTOR if risks[i] > _MAX_CENTERED_PREDICTOR else risks[i])


@jitable
def update_risk_sums(likelihood: PartialLikelihood, predictor: Floats) -> None:
    """Recompute the risks of the rows and their sums by slot from the linear predictor."""
    risks, risk_sums, event_risk_sums = likelihood.risks, likelihood.risk_sums, likelihood.event_risk_sums
    _update_risks(likelihood, predictor)
    accumulate_risk_sets(likelihood.risk_set_index, risks, risk_sums)
    for slot in range(len(risk_sums)):
        risk_sums[slot] = risk_sums[slot] if likelihood.term_weights[slot] else 1.0
    for slot in range(len(event_risk_sums)):
        event_risk_sums[slot] = 0.0
    for i in range(len(risks) if len(event_risk_sums) else 0):
        event_risk_sums[likelihood.risk_set_index.exit_slots[i]] += risks[i] * likelihood.status[i]


@inlined
def _compute_efron_term(likelihood: PartialLikelihood, slot: int, term: int) -> tuple[float, float]:
    """Return the fraction of the tied events' risk that this term removes from the risk set, and the remaining risk."""
    fraction = term / likelihood.event_counts[slot]
    return fraction, likelihood.risk_sums[slot] - fraction * likelihood.event_risk_sums[slot]


@jitable
def _accumulate_hazards(likelihood: PartialLikelihood, first_slot: int, stop_slot: int) -> None:
    """Fill `hazard_sums` for the slots of one stratum."""
    sums = likelihood.hazard_sums
    hazard = squared = 0.0
    for slot in range(np.uint64(first_slot), np.uint64(stop_slot)):
        weight, inverse = likelihood.term_weights[slot], 1 / likelihood.risk_sums[slot]
        hazard, squared = hazard + weight * inverse, squared + weight * inverse * inverse
        if len(likelihood.event_counts):
            event_hazard, event_squared = 0.0, weight * inverse * inverse
            for term in range(1, likelihood.event_counts[slot]):
                fraction, risk = _compute_efron_term(likelihood, slot, term)
                increment = weight / risk
                hazard, squared = hazard + increment, squared + increment / risk
                event_hazard += increment * fraction
                event_squared += increment * ((1 + fraction * fraction) / risk - 2 * fraction * fraction)
            sums[slot, _EVENT_HAZARD], sums[slot, _EVENT_SQUARED] = event_hazard, event_squared
        sums[slot, _HAZARD], sums[slot, _SQUARED] = hazard, squared


@jitable
def fill_cox_derivatives(likelihood: PartialLikelihood, scores: Floats, curvatures: Floats) -> None:
    """Set each row's score and curvature, after `update_risk_sums`.

    Under Efron's rule the curvature is glmnet's, which is not the second derivative.
    """
    entry_slots, exit_slots, bounds = likelihood.risk_set_index
    sums, risks = likelihood.hazard_sums, likelihood.risks
    for stratum in range(len(bounds) - 1):
        _accumulate_hazards(likelihood, bounds[stratum], bounds[stratum + 1])
    for i in range(len(risks)):  # the gather has its own loop, so that its cache misses overlap
        slot = exit_slots[i]
        hazard, squared = sums[slot, _HAZARD], sums[slot, _SQUARED]
        if len(entry_slots):
            hazard, squared = hazard - sums[entry_slots[i], _HAZARD], squared - sums[entry_slots[i], _SQUARED]
        if len(likelihood.event_counts):
            status = likelihood.status[i]
            hazard, squared = hazard - status * sums[slot, _EVENT_HAZARD], status * sums[slot, _EVENT_SQUARED]
        scores[i], curvatures[i] = hazard, squared
    for i in range(len(risks)):
        hazard, squared = scores[i], curvatures[i]
        scores[i] = likelihood.weights[i] * likelihood.status[i] - risks[i] * hazard
        curvatures[i] = risks[i] * (hazard - risks[i] * squared)


@vectorized
def compute_cox_deviance(likelihood: PartialLikelihood) -> float:
    """Return the deviance, after `update_risk_sums`."""
    total = 0.0
    for slot in range(len(likelihood.risk_sums)):
        total += likelihood.term_weights[slot] * _log_or_nan(likelihood.risk_sums[slot])
    for slot in range(len(likelihood.event_counts)):
        for term in range(1, likelihood.event_counts[slot]):
            total += likelihood.term_weights[slot] * _log_or_nan(_compute_efron_term(likelihood, slot, term)[1])
    return 2 * (likelihood.saturated_log_likelihood - (likelihood.event_predictor_sum[0] - total))


@inlined
def _log_or_nan(risk: float) -> float:
    return log(risk if risk > 0 else math.nan)


@kernel
def fill_cox_deviances(likelihood: PartialLikelihood, predictors: Floats, deviances: Floats) -> None:
    """Set `deviances[k]` to the deviance of the linear predictor `predictors[k]`."""
    for k in range(len(predictors)):
        update_risk_sums(likelihood, predictors[k])
        deviances[k] = compute_cox_deviance(likelihood)
