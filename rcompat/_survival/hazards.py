"""The hazard increments of a proportional hazards model, and the derivatives of its partial likelihood.

The partial likelihood has one *term* for each event time under Breslow's rule for ties. Under Efron's rule d tied
events have d terms, and the j-th of them removes the fraction j / d of their risk from the risk set.
Predictors are held transposed, as `columns` of shape (p, rows).
"""

from functools import cached_property

import numpy as np

from rcompat._runtime import Floats, Ints
from rcompat._survival.risk_sets import (
    accumulate_in_strata,
    build_group_index,
    build_risk_set_index,
    sum_over_exposure,
    sum_over_risk_sets,
)
from rcompat._survival.sample import SurvivalSample

_BLOCK_LENGTH = 2048  # rows whose weighted copy stays in the cache while BLAS multiplies it


class RiskSets:
    """The slots and likelihood terms of a sample. With `all_times`, censoring times have slots too."""

    def __init__(self, sample: SurvivalSample, efron: bool = False, all_times: bool = False) -> None:
        self.sample = sample
        self.event_weights = sample.weights * sample.status
        is_event = self.event_weights > 0
        self._defines_slot = np.ones(len(is_event), dtype=bool) if all_times else is_event
        strata = sample.strata if sample.stratum_count > 1 else None
        self.index = build_risk_set_index(sample.start, sample.stop, self._defines_slot, strata)
        self.slot_count = int(self.index.stratum_bounds[-1])

        event_counts = np.bincount(self.index.exit_slots[is_event], minlength=self.slot_count)
        self.term_counts = event_counts if efron else np.minimum(event_counts, 1)
        self.term_slots = slots = np.repeat(np.arange(self.slot_count), self.term_counts)
        first_terms = self.term_counts.cumsum() - self.term_counts
        self.term_fractions = (np.arange(len(slots)) - first_terms[slots]) / self.term_counts[slots]
        self.term_weights = self.sum_by_exit(self.event_weights)[slots] / self.term_counts[slots]
        self._term_index = build_group_index(slots, self.slot_count)

        # Slots of several terms are numbered from 1 as tie groups. Group 0 collects all other rows and is never used.
        self.tied_slots = np.flatnonzero(self.term_counts > 1)
        tie_groups = np.zeros(self.slot_count, np.int64)
        tie_groups[self.tied_slots] = np.arange(1, len(self.tied_slots) + 1)
        self.term_tie_groups = tie_groups[slots]
        self.tie_index = build_group_index(tie_groups[self.index.exit_slots] * is_event, len(self.tied_slots) + 1)

    @cached_property
    def slot_times(self) -> Floats:
        """The time of each slot; -inf for the empty ones."""
        times = np.full(self.slot_count, -np.inf)
        times[self.index.exit_slots[self._defines_slot]] = self.sample.stop[self._defines_slot]
        return times

    @cached_property
    def slot_strata(self) -> Ints:
        """The stratum of each slot."""
        return np.repeat(np.arange(self.sample.stratum_count), np.diff(self.index.stratum_bounds))

    def get_stratum_slots(self, stratum: int) -> Ints:
        """Return the slots of a stratum, without its empty one."""
        return np.arange(self.index.stratum_bounds[stratum] + 1, self.index.stratum_bounds[stratum + 1])

    def find_slots(self, strata: Ints, times: Floats) -> Ints:
        """Return the last slot at or before each of `times` in its stratum."""
        distinct = np.unique(self.slot_times)
        slot_keys = self.slot_strata * len(distinct) + np.searchsorted(distinct, self.slot_times)
        keys = strata * len(distinct) + np.searchsorted(distinct, times, side="right") - 1
        return np.searchsorted(slot_keys, keys, side="right") - 1

    def sum_by_exit(self, values: Floats) -> Floats:
        """Sum `values` over the rows whose last slot at risk is each slot."""
        return np.bincount(self.index.exit_slots, values, self.slot_count).astype(float, copy=False)

    def sum_at_risk(self, values: Floats) -> Floats:
        """Sum `values`, times the rows' weights, over each slot's risk set."""
        return sum_over_risk_sets(self.index, self.sample.weights, values)

    def sum_terms(self, values: Floats) -> Floats:
        """Sum `values`, times the terms' weights, over each slot's terms: (..., terms) gives (..., slots)."""
        return sum_over_risk_sets(self._term_index, self.term_weights, values)

    def accumulate(self, values: Floats) -> Floats:
        """Return the cumulative sums over the slots of each stratum."""
        return accumulate_in_strata(self.index, values)


class Hazards:
    """A model's risk sums at a linear predictor of shape (rows,).

    `log_likelihood`, `increments` and `expected_events` also take several models at once, as (models, rows).
    """

    def __init__(self, risk_sets: RiskSets, predictor: Floats) -> None:
        self.risk_sets, self.predictor = risk_sets, predictor
        self.risks = np.exp(predictor)
        self.risk_sums = risk_sets.sum_at_risk(self.risks)
        self.denominators = self.risk_sums.take(risk_sets.term_slots, axis=-1)
        if len(risk_sets.tied_slots):
            tied_sums = sum_over_risk_sets(risk_sets.tie_index, risk_sets.sample.weights, self.risks)
            self.denominators -= risk_sets.term_fractions * tied_sums.take(risk_sets.term_tie_groups, axis=-1)

    @cached_property
    def log_likelihood(self) -> Floats:
        """The log partial likelihood."""
        return self.predictor @ self.risk_sets.event_weights - np.log(self.denominators) @ self.risk_sets.term_weights

    @cached_property
    def increments(self) -> Floats:
        """The baseline hazard of each slot, at a linear predictor of 0."""
        return self.risk_sets.sum_terms(1 / self.denominators)

    @cached_property
    def variance_increments(self) -> Floats:
        """The variances of `increments`, given the coefficients."""
        return self.risk_sets.sum_terms(self.denominators**-2.0)

    @cached_property
    def expected_events(self) -> Floats:
        """Each row's cumulative hazard over its time at risk."""
        return self._integrate_hazard(1 / self.denominators)

    def _integrate_hazard(self, term_values: Floats) -> Floats:
        sets = self.risk_sets
        totals = sum_over_exposure(sets.index, sets.sum_terms(term_values))
        if len(sets.tied_slots):
            removed = sets.sum_terms(term_values * sets.term_fractions)
            totals -= sets.sample.status * removed.take(sets.index.exit_slots, axis=-1)
        totals *= self.risks
        return totals

    @property
    def predictor_scores(self) -> Floats:
        """The derivative of the log partial likelihood in each row's linear predictor."""
        return self.risk_sets.event_weights - self.risk_sets.sample.weights * self.expected_events

    def compute_information(self, columns: Floats, time_weights: Floats | None = None) -> Floats:
        """Return the sum over terms of the covariance of `columns` in the risk set, times `time_weights` by slot."""
        sets = self.risk_sets
        factors = 1.0 if time_weights is None else time_weights[sets.term_slots]
        expected = self.expected_events if time_weights is None else self._integrate_hazard(factors / self.denominators)
        means, tied_shares = self._compute_means(columns)
        squares = factors * self._term_ratios**2
        information = _compute_weighted_gram(columns, sets.sample.weights * expected)
        information -= _compute_weighted_gram(means, sets.sum_terms(squares))
        if len(sets.tied_slots):
            linear, quadratic = (sets.sum_terms(squares * sets.term_fractions**k)[sets.tied_slots] for k in (1, 2))
            cross = (means[:, sets.tied_slots] * linear) @ tied_shares.T
            information += cross + cross.T - _compute_weighted_gram(tied_shares, quadratic)
        return information

    def sum_term_means(self, columns: Floats, term_values: Floats) -> Floats:
        """Sum over each slot's terms the weight, times `term_values`, times the risk-weighted mean of `columns`."""
        sets = self.risk_sets
        sums, tied_shares = self._compute_means(columns)
        factors = term_values * self._term_ratios
        sums *= sets.sum_terms(factors)
        sums[:, sets.tied_slots] -= tied_shares * sets.sum_terms(factors * sets.term_fractions)[sets.tied_slots]
        return sums

    @cached_property
    def _term_ratios(self) -> Floats:
        return self.risk_sums[self.risk_sets.term_slots] / self.denominators

    def _compute_means(self, columns: Floats) -> tuple[Floats, Floats]:
        """Return the risk-weighted means of `columns` by slot, and the part of each that tied events contribute."""
        sets = self.risk_sets
        weighted_risks = sets.sample.weights * self.risks
        inverse_sums = np.divide(1, self.risk_sums, out=np.zeros(sets.slot_count), where=sets.term_counts > 0)
        means = sum_over_risk_sets(sets.index, weighted_risks, columns)
        means *= inverse_sums
        if not len(sets.tied_slots):
            return means, np.empty((len(columns), 0))
        tied_sums = sum_over_risk_sets(sets.tie_index, weighted_risks, columns)[:, 1:]
        return means, tied_sums * inverse_sums[sets.tied_slots]

    def compute_schoenfeld_residuals(self, columns: Floats) -> Floats:
        """Return `columns` less their risk-weighted means at each row's event, and 0 for censored rows."""
        sets = self.risk_sets
        term_shares = 1 / (sets.term_weights * sets.term_counts[sets.term_slots])
        means = self.sum_term_means(columns, term_shares)
        return (columns - means[:, sets.index.exit_slots]) * sets.sample.status

    def compute_score_residuals(self, columns: Floats) -> Floats:
        """Return each row's contribution to the score, per unit of its weight, as (p, rows)."""
        sets = self.risk_sets
        integrals = sum_over_exposure(sets.index, self.sum_term_means(columns, 1 / self.denominators))
        if len(sets.tied_slots):
            removed = self.sum_term_means(columns, sets.term_fractions / self.denominators)
            integrals -= sets.sample.status * removed[:, sets.index.exit_slots]
        return self.compute_schoenfeld_residuals(columns) - columns * self.expected_events + integrals * self.risks


def _compute_weighted_gram(columns: Floats, weights: Floats) -> Floats:
    gram = np.zeros((len(columns), len(columns)))
    for start in range(0, len(weights), _BLOCK_LENGTH):
        block = slice(start, start + _BLOCK_LENGTH)
        gram += (columns[:, block] * weights[block]) @ columns[:, block].T
    return gram
