"""`survfit` for a formula: the Kaplan-Meier and Nelson-Aalen estimates."""

from typing import Any, TypedDict, Unpack

import numpy as np

from rcompat._output import r_function
from rcompat._runtime import Floats, check_bool, check_float, check_int, match_arg
from rcompat._survival.curves import CurveLayout, SurvivalCurves
from rcompat._survival.groups import read_frame, read_groups
from rcompat._survival.hazards import Hazards, RiskSets
from rcompat._survival.limits import read_limit_options
from rcompat._survival.sample import make_sample, refuse_unported

_UNPORTED = ("id", "cluster", "istate", "etype", "influence", "entry", "time0", "p0")
_ESTIMATOR_TYPES = {"kaplan-meier": (1, 1), "fleming-harrington": (2, 1), "fh2": (2, 2)}


class CurveOptions(TypedDict, total=False):
    """The arguments that R's `survfit.formula` takes through its dots."""

    se_fit: bool
    conf_int: float
    conf_type: str
    conf_lower: str
    error: str
    start_time: float
    type: str


@r_function("survfit", also=(*CurveOptions.__annotations__, *_UNPORTED))
def survfit(
    formula: str,
    data: Any,
    weights: Any = None,
    subset: Any = None,
    na_action: str | None = "na.omit",
    stype: int = 1,
    ctype: int = 1,
    *,
    robust: bool | None = None,
    timefix: bool = True,
    **options: Unpack[CurveOptions],
) -> SurvivalCurves:
    """Estimate a curve for each combination of the variables on the right of `formula`."""
    refuse_unported("survfit", formula, data, options, _UNPORTED)
    if "type" in options:
        stype, ctype = _ESTIMATOR_TYPES[match_arg(options["type"], "type", list(_ESTIMATOR_TYPES))]
    match_arg(options.get("error", "greenwood"), "error", ["greenwood"])  # R accepts this obsolete argument
    is_product_limit = check_int(stype, "stype", 1, 2) == 1
    limits = read_limit_options(
        options.get("se_fit", True), options.get("conf_int", 0.95), options.get("conf_type", "log")
    )
    conf_lower = match_arg(options.get("conf_lower", "usual"), "conf_lower", ("usual", "peto", "modified"))
    frame = read_frame(formula, data, subset, na_action, weights)
    groups = read_groups(frame, frame.terms.used_variables)
    sample = make_sample(frame.response, frame.per_row["weights"], groups, check_bool(timefix, "timefix"))
    fields: dict[str, Any] = {"_dropped_count": len(frame.dropped)}
    if options.get("start_time") is not None:
        fields["t0"] = check_float(options["start_time"], "start_time", high=sample.stop.max())
        sample = sample.select_rows(np.flatnonzero(sample.stop >= fields["t0"]))

    estimator = ProductLimit(RiskSets(sample, efron=check_int(ctype, "ctype", 1, 2) == 2, all_times=True))
    layout = CurveLayout(estimator.risk_sets, range(sample.stratum_count), sample.stratum_names or [""])
    surv = estimator.compute_survival() if is_product_limit else np.exp(-estimator.cumhaz)
    fields["_surv"] = surv[layout.slots]
    if limits.se_fit:
        is_robust = sample.has_fractional_weights if robust is None else check_bool(robust, "robust")
        log_errors = estimator.compute_errors(is_product_limit, is_robust)
        lower_errors = estimator.widen_errors(log_errors, surv, conf_lower)
        fields |= limits.compute_fields(surv[layout.slots], log_errors[layout.slots], lower_errors[layout.slots])
        fields["logse"] = not is_robust
        fields["std_err"] = (log_errors * surv if is_robust else log_errors)[layout.slots]
        fields["std_chaz"] = estimator.compute_errors(False, is_robust)[layout.slots]
    return layout.build_curves(estimator.cumhaz[layout.slots], **fields)


class ProductLimit:
    """The nonparametric estimates, by slot, of a sample whose rows all have the same risk."""

    def __init__(self, risk_sets: RiskSets) -> None:
        self.risk_sets = risk_sets
        sample = risk_sets.sample
        self.hazards = Hazards(risk_sets, np.zeros(len(sample.stop)))
        self.cumhaz = risk_sets.accumulate(self.hazards.increments)
        self.events = risk_sets.sum_by_exit(risk_sets.event_weights)
        self.at_risk = np.where(self.events > 0, self.hazards.risk_sums, 1.0)
        # Counting the rows finds where all of a risk set fails, whatever the rounding of their weights.
        has_weight = sample.weights > 0
        row_counts = risk_sets.sum_at_risk(
            np.divide(1, sample.weights, out=np.zeros(len(has_weight)), where=has_weight)
        )
        is_exhausted = (self.events > 0) & (row_counts < risk_sets.sum_by_exit(has_weight * sample.status) + 0.5)
        self.survivors = np.where(is_exhausted, 0.0, self.at_risk - self.events)

    def compute_survival(self) -> Floats:
        """Return the Kaplan-Meier estimate."""
        ratios = np.split(self.survivors / self.at_risk, self.risk_sets.index.stratum_bounds[1:-1])
        return np.concatenate([stratum_ratios.cumprod() for stratum_ratios in ratios])

    @np.errstate(divide="ignore")
    def compute_errors(self, is_product_limit: bool, is_robust: bool) -> Floats:
        """Return the standard errors of -log(Kaplan-Meier), by Greenwood's formula, or of the cumulative hazard."""
        if is_robust:
            return self._compute_jackknife_errors(is_product_limit)
        if is_product_limit:
            return np.sqrt(self.risk_sets.accumulate(self.events / (self.at_risk * self.survivors)))
        return np.sqrt(self.risk_sets.accumulate(self.hazards.variance_increments))

    def _compute_jackknife_errors(self, is_product_limit: bool) -> Floats:
        """Sum the squared influences of the rows. Each drifts while its row is at risk, and jumps at its event."""
        sets, hazards, index, sample = self.risk_sets, self.hazards, self.risk_sets.index, self.risk_sets.sample
        if is_product_limit:
            jumps = np.divide(1, self.survivors, out=np.zeros(sets.slot_count), where=self.survivors > 0)
            drift = sets.accumulate(jumps * self.events / self.at_risk)
        else:
            jumps = np.divide(hazards.increments, self.events, out=np.zeros(sets.slot_count), where=self.events > 0)
            jumps += sets.sum_terms(sets.term_fractions / hazards.denominators**2)
            drift = sets.accumulate(hazards.variance_increments)
        entry_drift = np.zeros(len(sample.stop)) if sample.start is None else drift[index.entry_slots]
        final_influences = drift[index.exit_slots] - entry_drift - sample.status * jumps[index.exit_slots]
        variances = sets.accumulate(sets.sum_by_exit((sample.weights * final_influences) ** 2))
        # The rows that remain at risk add the sum of (weight * (drift - entry_drift))^2, expanded in powers.
        for power, factor in enumerate((drift**2, -2 * drift, np.ones_like(drift))):
            moments = sample.weights * entry_drift**power
            variances += factor * (sets.sum_at_risk(moments) - sets.sum_by_exit(sample.weights * moments))
        errors = np.sqrt(np.maximum(variances, 0))
        return np.where(self.compute_survival() > 0, errors, 0) if is_product_limit else errors

    @np.errstate(all="ignore")
    def widen_errors(self, log_errors: Floats, surv: Floats, conf_lower: str) -> Floats:
        """Return the standard errors for the lower limit, which "peto" and "modified" widen at censoring times."""
        at_risk = self.hazards.risk_sums
        if conf_lower == "peto":
            return np.sqrt((1 - surv) / at_risk)
        if conf_lower == "modified":
            last_event_slots = np.maximum.accumulate(np.arange(len(surv)) * (self.events > 0))
            return log_errors * np.sqrt(at_risk[last_event_slots] / at_risk)
        return log_errors
