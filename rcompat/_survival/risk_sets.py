"""Risk sets: the index of each row's time at risk, and sums over it. `rcompat._kernels.risk_sets` defines slots."""

import numpy as np

from rcompat._kernels.partial_likelihood import PartialLikelihood
from rcompat._kernels.risk_sets import RiskSetIndex, SlotIndices, fill_exposure_sums, fill_risk_set_sums
from rcompat._runtime import Bools, Floats, Ints


def build_risk_set_index(start: Floats | None, stop: Floats, is_event: Bools, strata: Ints | None) -> RiskSetIndex:
    """Make a slot for each distinct `stop` of the `is_event` rows in each stratum. `strata` are numbered from 0."""
    times = np.unique(stop[is_event])
    slots = [_count_at_most(times, end) for end in (stop, start) if end is not None]
    bounds = np.array([0, len(times) + 1])
    if strata is not None:
        # A key orders by stratum and then by the number of event times so far, which is 0 for the empty slot.
        empty_keys = np.arange(int(strata.max()) + 2) * (len(times) + 1)
        row_keys = [empty_keys[strata] + count for count in slots]
        slot_keys = np.unique(np.append(row_keys[0][is_event], empty_keys[:-1]))
        slots = [_count_at_most(slot_keys, keys) - 1 for keys in row_keys]
        bounds = np.searchsorted(slot_keys, empty_keys)
    return RiskSetIndex(np.empty(0, np.uint32) if start is None else slots[1], slots[0], bounds)


def _count_at_most(sorted_values: np.ndarray, limits: np.ndarray) -> SlotIndices:
    """Count the `sorted_values` up to each limit. Sorting the limits first keeps the search in the cache."""
    order, counts = limits.argsort(), np.empty(len(limits), np.uint32)
    counts[order] = sorted_values.searchsorted(limits[order], side="right")
    return counts


def build_group_index(groups: Ints, group_count: int) -> RiskSetIndex:
    """Make each group a stratum of one slot, so that `sum_over_risk_sets` sums by group."""
    return RiskSetIndex(np.empty(0, np.uint32), groups.astype(np.uint32), np.arange(group_count + 1))


def sum_over_risk_sets(index: RiskSetIndex, weights: Floats, values: Floats) -> Floats:
    """Sum `weights * values` over the rows at risk in each slot: (..., rows) gives (..., slots)."""
    sums = np.empty((*values.shape[:-1], index.stratum_bounds[-1]))
    weights = np.require(weights, float, ["C", "W"])
    fill_risk_set_sums(index, weights, _as_kernel_matrix(values), np.empty(len(weights)), _as_kernel_matrix(sums))
    return sums


def sum_over_exposure(index: RiskSetIndex, values: Floats) -> Floats:
    """Sum `values` over the slots in which each row is at risk: (..., slots) gives (..., rows)."""
    sums = np.empty((*values.shape[:-1], len(index.exit_slots)))
    fill_exposure_sums(index, _as_kernel_matrix(values), np.empty(values.shape[-1]), _as_kernel_matrix(sums))
    return sums


def accumulate_in_strata(index: RiskSetIndex, values: Floats) -> Floats:
    """Return the cumulative sums of `values`, of shape (..., slots), within each stratum."""
    every_slot = np.arange(values.shape[-1], dtype=np.uint32)
    return sum_over_exposure(RiskSetIndex(np.empty(0, np.uint32), every_slot, index.stratum_bounds), values)


def _as_kernel_matrix(values: Floats) -> Floats:
    values = np.require(values, float, ["C", "W"])
    return values if values.ndim == 2 else values[None]


def build_partial_likelihood(
    index: RiskSetIndex, status: Floats, strata: Floats, weights: Floats, included: Bools, efron: bool
) -> PartialLikelihood:
    """Allocate the partial likelihood of the `included` rows. The other rows must have zero `weights`."""
    slot_count, stratum_count = index.stratum_bounds[-1], len(index.stratum_bounds) - 1
    term_weights = np.bincount(index.exit_slots, weights * status, slot_count).astype(float, copy=False)
    event_weights = term_weights[term_weights > 0]
    saturated = -(event_weights * np.log(event_weights)).sum()
    event_counts = np.empty(0, np.uint32)
    if efron:
        event_counts = np.bincount(index.exit_slots[weights * status > 0], minlength=slot_count).astype(np.uint32)
        term_weights /= np.maximum(event_counts, 1)
        counts = np.arange(1, event_counts.max() + 1)
        saturated -= term_weights @ np.append(0, np.log(counts).cumsum() - counts * np.log(counts))[event_counts]
    if stratum_count > 1:
        stratum_sizes = np.bincount(strata.astype(np.intp), included, stratum_count)
    else:
        stratum_sizes = np.array([included.sum()])
    return PartialLikelihood(
        risk_set_index=index,
        weights=weights,
        status=np.ascontiguousarray(status),
        strata=np.ascontiguousarray(strata),
        included=included,
        risks=np.empty(len(weights)),
        term_weights=term_weights,
        risk_sums=np.empty(slot_count),
        event_counts=event_counts,
        event_risk_sums=np.empty(len(event_counts)),
        hazard_sums=np.zeros((slot_count, 4 if efron else 2)),
        inverse_stratum_sizes=1 / np.maximum(stratum_sizes, 1),
        stratum_means=np.empty(stratum_count),
        event_predictor_sum=np.empty(1),
        saturated_log_likelihood=float(saturated),
    )
