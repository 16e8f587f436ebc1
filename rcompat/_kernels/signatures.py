"""Every specialization of rcompat's kernels. Callers convert their arguments to exactly these types."""

from typing import Any

from numba import boolean, float64, int64, types, uint32

from rcompat._kernels import partial_likelihood, rank_sums, risk_sets, sampling

_FLOATS, _INTS, _MATRIX, _SLOTS = float64[::1], int64[::1], float64[:, ::1], uint32[::1]
_RISK_SET_INDEX = types.NamedTuple([_SLOTS, _SLOTS, _INTS], risk_sets.RiskSetIndex)
_LIKELIHOOD_FIELDS = dict.fromkeys(partial_likelihood.PartialLikelihood._fields, _FLOATS) | {
    "risk_set_index": _RISK_SET_INDEX,
    "included": boolean[::1],
    "event_counts": _SLOTS,
    "hazard_sums": _MATRIX,
    "saturated_log_likelihood": float64,
}
_LIKELIHOOD = types.NamedTuple(list(_LIKELIHOOD_FIELDS.values()), partial_likelihood.PartialLikelihood)


def list_signatures() -> list[tuple[Any, tuple[Any, ...]]]:
    """Each kernel with the numba types of its arguments."""
    return [
        (partial_likelihood.fill_cox_deviances, (_LIKELIHOOD, _MATRIX, _FLOATS)),
        (rank_sums.fill_rank_sums, (_INTS, _FLOATS, _FLOATS, _FLOATS, _FLOATS)),
        (risk_sets.fill_risk_set_sums, (_RISK_SET_INDEX, _FLOATS, _MATRIX, _FLOATS, _MATRIX)),
        (risk_sets.fill_exposure_sums, (_RISK_SET_INDEX, _MATRIX, _FLOATS, _MATRIX)),
        (sampling.draw_by_rejection, (_INTS, int64, boolean, boolean, _INTS, int64)),
        (sampling.take_without_replacement, (_INTS, _INTS)),
        (sampling.apply_normal_quantile, (_FLOATS,)),
        (sampling.sort_descending, (_FLOATS, _INTS)),
        (sampling.search_cumulative, (_FLOATS, _FLOATS, _INTS, _INTS)),
        (sampling.draw_weighted, (_FLOATS, _FLOATS, _INTS, _INTS, int64, int64, float64)),
        (sampling.build_alias_table, (_FLOATS, _INTS, _INTS, int64)),
    ]
