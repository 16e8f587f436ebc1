"""The proportion of pairs that scores order correctly: the area under the ROC curve, and Harrell's C."""

from typing import NamedTuple

import numpy as np

from rcompat._kernels.rank_sums import fill_rank_sums
from rcompat._runtime import Floats, Ints
from rcompat._survival.sample import SurvivalSample

PAIR_KINDS = ("concordant", "discordant", "tied.x", "tied.y", "tied.xy")

# In decreasing time, a row joins the risk set at its stop and leaves at its start. The phases at one time are:
_LEAVE, _JOIN_CENSORED, _COMPARE_EVENT, _JOIN_EVENT = range(4)
_SIGNS = np.array([-1.0, 1.0, 0.0, 1.0])


class PairCounts(NamedTuple):
    """The comparable pairs of a sample: an event and a row at risk at that time, in the same stratum."""

    counts: Floats  # (strata, PAIR_KINDS), weighted
    concordance: float
    influence: Floats  # (rows,): each row's weight times the derivative of `concordance` in it
    null_variance: float  # of `concordance`, if the scores are unrelated to survival


def compute_auc(negative_weights: Floats, positive_weights: Floats, scores: Floats) -> Floats:
    """Return the area under the ROC curve of each column of `scores`. Ties count half. NaN if a class is absent."""
    order = np.argsort(scores.T, axis=1)
    sorted_scores = np.take_along_axis(scores.T, order, axis=1)
    cumulative = np.cumsum(negative_weights[order], axis=1)
    # For each run of equal scores: the negative weight before its first row, and through its last.
    is_first, is_last = np.ones((2, *sorted_scores.shape), dtype=bool)
    is_first[:, 1:] = is_last[:, :-1] = sorted_scores[:, 1:] != sorted_scores[:, :-1]
    below = np.maximum.accumulate(np.where(is_first, cumulative - negative_weights[order], 0.0), axis=1)
    through = np.minimum.accumulate(np.where(is_last, cumulative, np.inf)[:, ::-1], axis=1)[:, ::-1]
    pair_weight = negative_weights.sum() * positive_weights.sum()
    with np.errstate(invalid="ignore"):
        return (positive_weights[order] * (below + through)).sum(axis=1) / (2 * pair_weight)


def compute_c_index(start: Floats, stop: Floats, status: Floats, weights: Floats, scores: Floats) -> Floats:
    """Return Harrell's C of each column of `scores`, over pairs of an event and a row at risk at that time.

    `start` is -inf for a row that is at risk from the beginning.
    """
    rows, phases, times = _order_steps(start, stop, status, np.zeros(len(stop), np.int64))
    rows, phases = rows[np.isfinite(times)], phases[np.isfinite(times)]
    increments, event_weights = _SIGNS[phases] * weights[rows], (phases == _COMPARE_EVENT) * weights[rows]
    concordant = np.empty(scores.shape[1])
    for k, column in enumerate(scores.T):
        below, through = _query_rank_sums(_compute_ranks(column)[rows], increments)
        concordant[k] = event_weights @ (below + through) / 2
    with np.errstate(invalid="ignore"):
        return concordant / (event_weights @ increments.cumsum())


@np.errstate(invalid="ignore", divide="ignore")
def count_pairs(sample: SurvivalSample, scores: Floats) -> PairCounts:
    """Count the pairs by kind. A pair is concordant if the row with the event has the higher score."""
    row_count, row_ranks = len(scores), _compute_ranks(scores)
    start = np.full(row_count, -np.inf) if sample.start is None else sample.start
    rows, phases, times = _order_steps(start, sample.stop, sample.status, sample.strata)
    ranks, weights, strata = row_ranks[rows], sample.weights[rows], sample.strata[rows]
    signs, is_comparison = _SIGNS[phases], phases == _COMPARE_EVENT

    # For each row, the total weight of its comparable rows with a lower, higher and equal score. It is summed over
    # the pairs in which the row has the event, and those in which it is at risk.
    as_event = _split_by_rank(ranks, signs * weights) * is_comparison
    as_at_risk = _split_by_rank(ranks, is_comparison * weights)[[1, 0, 2]] * -signs
    pair_sums = np.array([np.bincount(rows, values, row_count) for values in as_event + as_at_risk])
    counts = [np.bincount(strata, weights * values) for values in as_event]
    pair_weight = np.sum(counts)
    concordance = (counts[0].sum() + counts[2].sum() / 2) / pair_weight
    influence = sample.weights * (pair_sums[0] + pair_sums[2] / 2 - concordance * pair_sums.sum(axis=0)) / pair_weight

    is_last_at_time = np.append((times[1:] != times[:-1]) | (strata[1:] != strata[:-1]), True)
    time_groups = np.cumsum(is_last_at_time) - is_last_at_time
    events = np.flatnonzero(is_comparison)
    tied_times = _count_pairs_in_groups(time_groups[events], weights[events], strata[events], sample.stratum_count)
    keys = time_groups[events] * (row_count + 1) + ranks[events]
    tied_both = _count_pairs_in_groups(keys, weights[events], strata[events], sample.stratum_count)
    rank_variances = _compute_rank_variances(ranks, signs * weights)[is_last_at_time][time_groups[events]]
    null_variance = weights[events] @ rank_variances / (4 * pair_weight**2)
    table = np.column_stack([*counts, tied_times - tied_both, tied_both])
    return PairCounts(table, float(concordance), influence, float(null_variance))


def _order_steps(start: Floats, stop: Floats, status: Floats, strata: Ints) -> tuple[Ints, Ints, Floats]:
    """Return the row, phase and time of each step through the risk sets, by stratum and decreasing time."""
    every_row, events = np.arange(len(stop)), np.flatnonzero(status)
    rows = np.concatenate([every_row, every_row, events])
    times = np.concatenate([start, stop, stop[events]])
    joins = np.where(status > 0, _JOIN_EVENT, _JOIN_CENSORED)
    phases = np.concatenate([np.full(len(stop), _LEAVE), joins, np.full(len(events), _COMPARE_EVENT)])
    order = np.lexsort((phases, -times, strata[rows]))
    return rows[order], phases[order], times[order]


def _compute_ranks(scores: Floats) -> Ints:
    return np.unique(scores, return_inverse=True)[1] + 1


def _query_rank_sums(ranks: Ints, increments: Floats) -> tuple[Floats, Floats]:
    below, through = np.zeros((2, len(ranks)))
    fill_rank_sums(ranks, increments, np.zeros(ranks.max(initial=0) + 1), below, through)
    return below, through


def _split_by_rank(ranks: Ints, increments: Floats) -> Floats:
    """Return, at each step without an increment, the weight so far at lower ranks, higher ranks and its own."""
    below, through = _query_rank_sums(ranks, increments)
    return np.array([below, increments.cumsum() - through, through - below])


def _count_pairs_in_groups(keys: Ints, weights: Floats, strata: Ints, stratum_count: int) -> Floats:
    """Return, by stratum, the weight of the pairs of rows with equal `keys`."""
    groups = np.unique(keys, return_inverse=True)[1]
    pair_weights = weights * (np.bincount(groups, weights)[groups] - weights) / 2
    return np.bincount(strata, pair_weights, stratum_count).astype(float)


def _compute_rank_variances(ranks: Ints, increments: Floats) -> Floats:
    """Return, after each step, the variance over the risk set of the weight ranked above a row less that below it."""
    # Each increment is preceded by a query, which gives the weight already at its rank.
    below, through = _query_rank_sums(ranks.repeat(2), np.column_stack([np.zeros(len(ranks)), increments]).ravel())
    tied, totals = (through - below)[::2], increments.cumsum()
    tied_cubes = ((tied + increments) ** 3 - tied**3).cumsum()
    return (totals**3 - tied_cubes) / (3 * totals)
