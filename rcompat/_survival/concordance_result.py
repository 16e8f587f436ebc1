"""R's `concordance`, for Cox models and for a formula."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import Surv, as_numbers, make_factor
from rcompat._output import (
    Call,
    find_variable_name,
    format_matrix,
    format_number,
    format_vector,
    r_function,
    record_call,
    round_like_r,
)
from rcompat._runtime import check_bool, public_result
from rcompat._stats import get_print_digits
from rcompat._survival.concordance import PAIR_KINDS, count_pairs
from rcompat._survival.cox_design import read_newdata
from rcompat._survival.cox_model import compute_predictor
from rcompat._survival.cox_predict import read_response
from rcompat._survival.coxph import Coxph
from rcompat._survival.groups import read_frame
from rcompat._survival.printing import format_dropped_count
from rcompat._survival.sample import (
    SurvivalSample,
    combine_factors,
    find_strata_variables,
    make_sample,
    refuse_unported,
)

_UNPORTED = ("cluster", "ymin", "ymax", "timewt", "influence", "ranks", "keepstrata")
_MAX_REPORTED_STRATA = 10

ScoredSample = tuple[str, SurvivalSample, np.ndarray]  # a name, the rows, and their risk scores


@public_result("rcompat.survival")
@dataclass(eq=False, repr=False)
class Concordance:
    """The result of `concordance`.

    Attributes
    ----------
    concordance : float, or a Series for several models
        The proportion of comparable pairs that are concordant, with ties in the predictor counting half.
    count : Series, or a DataFrame by stratum or model
        The weight of the "concordant", "discordant", "tied.x", "tied.y" and "tied.xy" pairs.
    n : int
    var : float, or a covariance matrix for several models
        The infinitesimal jackknife variance.
    cvar : float or array
        The variance if the predictor is unrelated to the response.

    Examples
    --------
    >>> from rcompat.survival import concordance
    >>> concordance("Surv(time) ~ dose", {"time": [1, 2, 3], "dose": [1, 3, 2]}).count.tolist()
    [2.0, 1.0, 0.0, 0.0, 0.0]
    """

    concordance: Any
    count: Any
    n: int
    var: Any
    cvar: Any
    call: Call
    _dropped_count: int

    def text(self, digits: int | None = None) -> str:
        """Return what R's `print(result, digits=)` shows."""
        digits = get_print_digits(digits)
        counts = f"n={self.n} ({format_dropped_count(self._dropped_count)})" if self._dropped_count else f"n= {self.n} "
        lines = ["Call:", repr(self.call), "", counts]
        if isinstance(self.concordance, pd.Series):
            table = round_like_r(np.column_stack([self.concordance, np.sqrt(self.var.diagonal())]), digits)
            lines += [format_matrix(table, self.concordance.index, ["concordance", "se"]), ""]
        else:
            estimate, error = (format_number(value, digits) for value in (self.concordance, self.var**0.5))
            lines.append(f"Concordance= {estimate} se= {error}")
        pairs = round_like_r(self.count.to_numpy(), 2)
        body = (
            format_vector(pairs, PAIR_KINDS) if pairs.ndim == 1 else format_matrix(pairs, self.count.index, PAIR_KINDS)
        )
        return "\n".join([*lines, body])

    def __repr__(self) -> str:
        return self.text()


@r_function("concordance", also=_UNPORTED)
def concordance(
    object: Coxph | str,
    *others: Any,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    newdata: Any = None,
    reverse: bool | None = None,
    timefix: bool | None = None,
    **unported: Any,
) -> Concordance:
    """Compute Harrell's C with its standard error, as R's `concordance` does. Pairs lie within strata.

    Parameters
    ----------
    object : Coxph or str
        A fit, or a formula such as "Surv(time, status) ~ score + strata(center)".
    *others
        After a fit, more fits to the same rows, whose statistics are correlated. After a formula, its `data`.
    data, weights, subset, na_action
        For a formula, as in `coxph`.
    newdata : data frame, optional
        Rows on which to evaluate the fits, in place of their own. Incomplete rows are dropped.
    reverse : bool
        For a formula: whether a higher predictor means a shorter time, as a risk score does. By default not.
    timefix : bool
        Treat times that differ only by rounding as tied. By default True.

    Returns
    -------
    Concordance

    Examples
    --------
    >>> from rcompat.survival import concordance
    >>> trial = {"time": [1, 2, 3, 4, 5], "risk": [5, 4, 2, 3, 1]}
    >>> concordance("Surv(time) ~ risk", trial, reverse=True).concordance
    0.9
    """
    if isinstance(object, str) and len(others) == 1 and data is None:
        data, others = others[0], ()
    refuse_unported("concordance", object, data, unported, _UNPORTED)
    formula_arguments = {"data": data, "weights": weights, "subset": subset, "na_action": na_action, "reverse": reverse}
    arguments = [("object", object), *(("", other) for other in others), *formula_arguments.items()]
    arguments = [pair for pair in (*arguments, ("newdata", newdata), ("timefix", timefix)) if pair[1] is not None]
    call = record_call("concordance.formula" if isinstance(object, str) else "concordance.coxph", arguments, 0)
    merges_times = timefix is None or check_bool(timefix, "timefix")
    if isinstance(object, str):
        if others or newdata is not None:
            raise TypeError("concordance() takes a formula with its data alone. Pass other arguments by name.")
        sign = 1 if reverse is not None and check_bool(reverse, "reverse") else -1
        return _make_concordance(
            *_score_formula(read_frame(object, data, subset, na_action, weights), sign, merges_times), call
        )
    fits = (object, *others)
    for fit in fits:
        if not isinstance(fit, Coxph):
            raise TypeError(f"concordance() needs results of coxph() or a formula, not a {type(fit).__name__}.")
    for name, value in formula_arguments.items():
        if value is not None:
            raise TypeError(f"concordance() takes {name} only with a formula. To evaluate a fit, pass newdata.")
    return _make_concordance([_score_fit(fit, newdata, merges_times) for fit in fits], 0, call)


def _score_formula(frame: Any, sign: int, timefix: bool) -> tuple[list[ScoredSample], int]:
    strata_variables = find_strata_variables(frame.terms)
    strata = combine_factors([frame.get_variable(name) for name in strata_variables])
    response = Surv(frame.response) if isinstance(frame.response, np.ndarray) else frame.response
    sample = make_sample(response, frame.per_row["weights"], strata, timefix)
    names = [name for name in frame.terms.used_variables if name not in strata_variables]
    if not names:
        raise ValueError("concordance() needs a predictor on the right side of the formula.")
    return [(name, sample, sign * as_numbers(frame.get_variable(name), name)) for name in names], len(frame.dropped)


def _score_fit(fit: Coxph, newdata: Any, timefix: bool) -> ScoredSample:
    name = find_variable_name(fit) or fit.formula
    if newdata is None:
        return name, fit._sample, fit._predictor
    model, table = fit._build_model(), read_newdata(newdata)
    columns, offset = model.read_new_rows(table)
    scores = compute_predictor(columns, model.coefficients) + offset
    response, strata = read_response(model, table), model.design.read_strata(table)
    is_complete = ~np.isnan(scores) & ~np.isnan(response).any(axis=1) & (True if strata is None else strata.codes >= 0)
    if not is_complete.any():
        raise ValueError("newdata has no row without missing values in the model's variables.")
    if strata is not None:  # R numbers the strata of new rows
        strata = make_factor(strata[is_complete].drop_unused_levels().codes + 1)
    return name, make_sample(response[is_complete], None, strata, timefix), scores[is_complete]


def _make_concordance(scored: Sequence[ScoredSample], dropped_count: int, call: Call) -> Concordance:
    names, sample = [name for name, _, _ in scored], scored[0][1]
    if any(not np.array_equal(other.stop, sample.stop) for _, other, _ in scored):
        raise ValueError("concordance() needs models of the same rows and response. Drop incomplete rows first.")
    results = [count_pairs(other, scores) for _, other, scores in scored]
    influence = np.array([result.influence for result in results])
    together = Concordance(
        concordance=pd.Series([result.concordance for result in results], names),
        count=pd.DataFrame([result.counts.sum(axis=0) for result in results], names, PAIR_KINDS),
        n=len(sample.stop),
        var=influence @ influence.T,
        cvar=np.array([result.null_variance for result in results]),
        call=call,
        _dropped_count=dropped_count,
    )
    if len(results) > 1:
        return together
    only = results[0]
    count: Any = pd.Series(only.counts.sum(axis=0), PAIR_KINDS)
    if 1 < sample.stratum_count <= _MAX_REPORTED_STRATA:
        count = pd.DataFrame(only.counts, sample.stratum_names, PAIR_KINDS)
    return replace(
        together, concordance=only.concordance, count=count, var=together.var.item(), cvar=only.null_variance
    )
