"""The log-rank test and the G-rho family of Harrington and Fleming."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rcompat._output import Call, format_matrix, format_number, format_numbers, format_pval, r_function, round_like_r
from rcompat._runtime import Floats, check_bool, check_float, public_result, require_memory
from rcompat._survival.groups import read_frame, read_groups
from rcompat._survival.hazards import RiskSets
from rcompat._survival.kaplan_meier import ProductLimit
from rcompat._survival.newton import invert_semidefinite
from rcompat._survival.printing import compute_chisq_p_values, format_dropped_count, get_curve_digits
from rcompat._survival.risk_sets import build_group_index, sum_over_risk_sets
from rcompat._survival.sample import find_strata_variables, read_sample, refuse_unported

_MIN_RELATIVE_PIVOT = 1e-10


@public_result("rcompat.survival")
@dataclass(eq=False, repr=False)
class SurvivalDifference:
    """The result of `survdiff`.

    Attributes
    ----------
    n : Series
        The number of rows in each group.
    obs, exp : (groups,) arrays, or (groups, strata) with strata
        The weighted numbers of observed and expected events.
    var : (groups, groups) array
        The covariance of `obs - exp`.
    chisq, pvalue : float
        The test statistic and its p-value.
    df : int
        Its degrees of freedom.
    strata : Series or None
        The number of rows in each stratum.

    Examples
    --------
    >>> from rcompat.survival import survdiff
    >>> trial = {"time": [1, 2, 3, 4], "arm": ["a", "a", "b", "b"]}
    >>> survdiff("Surv(time) ~ arm", trial).obs.tolist()
    [2.0, 2.0]
    """

    n: pd.Series
    obs: Floats
    exp: Floats
    var: Floats
    chisq: float
    df: int
    pvalue: float
    strata: pd.Series | None
    _dropped_count: int
    call: Call | None = None

    def text(self, digits: int | None = None) -> str:
        """Return what R's `print(test, digits=)` shows."""
        digits = get_curve_digits(digits)
        lines = ["Call:", repr(self.call), ""]
        if self._dropped_count:
            lines += [f"n={self.n.sum()}, {format_dropped_count(self._dropped_count)}.", ""]
        observed, expected = (counts.reshape(len(self.n), -1).sum(axis=1) for counts in (self.obs, self.exp))
        squares = (observed - expected) ** 2
        with np.errstate(all="ignore"):
            table = np.column_stack([self.n, observed, expected, squares / expected, squares / self.var.diagonal()])
        columns = ["N", "Observed", "Expected", "(O-E)^2/E", "(O-E)^2/V"]
        cells = np.column_stack([format_numbers(column, digits, nan="NaN") for column in table.T]).astype(object)
        statistic = format_number(float(round_like_r(self.chisq, 1)), digits)
        p_value = format_pval([self.pvalue], max(1, digits - 4))[0]
        lines += [format_matrix(cells, self.n.index, columns, quote=False, right=True), ""]
        return "\n".join([*lines, f" Chisq= {statistic}  on {self.df} degrees of freedom, p= {p_value} "])

    def __repr__(self) -> str:
        return self.text()


@r_function("survdiff")
def survdiff(
    formula: str,
    data: Any,
    subset: Any = None,
    na_action: str | None = "na.omit",
    rho: float = 0,
    timefix: bool = True,
) -> SurvivalDifference:
    """Test whether survival differs between groups, as R's `survdiff` does.

    Parameters
    ----------
    formula : str
        Such as "Surv(time, status) ~ arm + strata(center)". Each combination of the other variables is a group.
    data : data frame
    subset, na_action
        As in `coxph`.
    rho : float
        Each event is weighted by the Kaplan-Meier estimate to this power: 0 gives the log-rank test, and 1 the
        Peto-Peto test.
    timefix : bool
        Treat times that differ only by rounding as tied.

    Returns
    -------
    SurvivalDifference

    Examples
    --------
    >>> from rcompat.survival import survdiff
    >>> trial = {"time": [1, 2, 3, 4], "arm": ["a", "a", "b", "b"]}
    >>> round(survdiff("Surv(time) ~ arm", trial).chisq, 3)
    2.882
    """
    rho = check_float(rho, "rho")
    refuse_unported("survdiff", formula, data, {}, ())
    frame = read_frame(formula, data, subset, na_action)
    sample = read_sample(frame, frame.terms, check_bool(timefix, "timefix"))
    if sample.start is not None:
        raise ValueError(
            "survdiff() takes no start-stop times. The score test of coxph() is the log-rank test for them."
        )
    strata_variables = find_strata_variables(frame.terms)
    groups = read_groups(frame, [name for name in frame.terms.used_variables if name not in strata_variables])
    if groups is None or len(groups.levels) < 2:
        raise ValueError("survdiff() needs at least two groups, but the right side of formula gives one.")
    require_memory(3.0 * len(groups.levels) * frame.row_count, f"Comparing {len(groups.levels):,} groups")
    indicators = np.equal.outer(np.arange(len(groups.levels)), groups.codes).astype(float)
    observed, expected, covariance = _compare_groups(RiskSets(sample), indicators, rho)

    differences = (observed - expected).sum(axis=1)
    inverse = invert_semidefinite(covariance, _MIN_RELATIVE_PIVOT * covariance.max())
    statistic, df = float(differences @ inverse @ differences), int(np.count_nonzero(inverse.diagonal()))
    return SurvivalDifference(
        n=pd.Series(groups.count_levels(), groups.levels),
        obs=observed if sample.stratum_count > 1 else observed[:, 0],
        exp=expected if sample.stratum_count > 1 else expected[:, 0],
        var=covariance,
        chisq=statistic,
        df=df,
        pvalue=float(compute_chisq_p_values(statistic, df)),
        strata=pd.Series(np.bincount(sample.strata), sample.stratum_names) if sample.stratum_names else None,
        _dropped_count=len(frame.dropped),
    )


def _compare_groups(risk_sets: RiskSets, indicators: Floats, rho: float) -> tuple[Floats, Floats, Floats]:
    """Return the observed and expected events by group and stratum, and their hypergeometric covariance."""
    sample, estimator = risk_sets.sample, ProductLimit(risk_sets)
    slots = risk_sets.term_slots
    time_weights = np.zeros(risk_sets.slot_count)
    time_weights[slots] = estimator.compute_survival()[slots - 1] ** rho
    by_stratum = build_group_index(sample.strata, sample.stratum_count)
    observed = sum_over_risk_sets(by_stratum, sample.status * time_weights[risk_sets.index.exit_slots], indicators)

    events, at_risk = estimator.events, estimator.at_risk
    shares = risk_sets.sum_at_risk(indicators) / at_risk
    by_stratum = build_group_index(risk_sets.slot_strata, sample.stratum_count)
    expected = sum_over_risk_sets(by_stratum, time_weights * events, shares)
    weighted_shares = shares * (time_weights**2 * events * estimator.survivors / np.maximum(at_risk - 1, 1))
    return observed, expected, np.diag(weighted_shares.sum(axis=1)) - weighted_shares @ shares.T
