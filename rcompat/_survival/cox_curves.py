"""Survival curves that a Cox model predicts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rcompat._runtime import Floats, Ints, require_memory
from rcompat._survival.cox_design import name_new_rows, read_newdata
from rcompat._survival.cox_model import BaselineHazard, CoxModel, NewRows
from rcompat._survival.curves import CurveLayout, SurvivalCurves
from rcompat._survival.hazards import Hazards, RiskSets
from rcompat._survival.limits import LimitOptions
from rcompat._survival.sample import has_strata_interaction

_BISECTION_STEPS = 55  # enough for all the bits of a probability


class SubjectLayout(CurveLayout):
    """The curves of subjects named `names`: each in its own one of `strata`, or if that is None in every stratum."""

    def __init__(
        self, risk_sets: RiskSets, names: Sequence[str], strata: Ints | None = None, censor: bool = True
    ) -> None:
        sample, self._subject_names = risk_sets.sample, names
        self._is_concatenated = strata is not None and sample.stratum_count > 1
        slot_counts = np.diff(risk_sets.index.stratum_bounds)
        cell_count = risk_sets.slot_count * len(names) if strata is None else slot_counts[strata].sum()
        require_memory(float(cell_count), f"Making {len(names):,} survival curves")
        if strata is not None and self._is_concatenated:
            super().__init__(risk_sets, strata.tolist(), names, censor)
        else:
            super().__init__(risk_sets, range(sample.stratum_count), sample.stratum_names or names[:1], censor)

    def split_slots(self) -> list[Ints]:
        """Return the slots of each subject's curve."""
        if self._is_concatenated:
            return np.split(self.slots, np.cumsum(self.lengths)[:-1])
        return [self.slots] * len(self._subject_names)

    def arrange(self, values: Sequence[Floats]) -> Floats:
        """Join the `values` of each subject as R does: end to end, or else as columns."""
        return np.concatenate(values) if self._is_concatenated or len(values) == 1 else np.column_stack(values)

    def scale_baseline(self, baseline: Floats, risks: Floats) -> Floats:
        """Arrange a cumulative hazard by slot, times each subject's relative risk."""
        return self.arrange([baseline[slots] * risk for slots, risk in zip(self.split_slots(), risks, strict=True)])

    def build_subject_curves(self, cumhaz: Floats, **fields: Any) -> SurvivalCurves:
        return self.build_curves(cumhaz, self._subject_names, **fields)


def predict_curves(
    model: CoxModel, newdata: Any, limits: LimitOptions, is_product_limit: bool, efron: bool, censor: bool
) -> SurvivalCurves:
    """Predict the curve of each complete row of `newdata`, or else that of a subject at the model's means."""
    risk_sets = RiskSets(model.sample, efron, all_times=True)
    rows, names, strata = _read_subjects(model, newdata)
    layout, hazards = SubjectLayout(risk_sets, names, strata, censor), model.compute_hazards(risk_sets)
    baseline, risks = BaselineHazard(model, hazards), model.compute_relative_risks(rows)
    cumhaz = layout.scale_baseline(baseline.cumulative, risks)
    fields: dict[str, Any] = {}
    if is_product_limit:
        fields["_surv"] = np.exp(-layout.scale_baseline(_compute_product_limit_hazard(hazards), risks))
    if limits.se_fit:
        subjects = zip(risks, rows.columns.T, layout.split_slots(), strict=True)
        errors = layout.arrange(
            [risk * np.sqrt(baseline.compute_variances(row[:, None], slots)) for risk, row, slots in subjects]
        )
        fields |= limits.compute_fields(fields.get("_surv", np.exp(-cumhaz)), errors)
        fields |= {"std_err": errors, "std_chaz": errors}
    return layout.build_subject_curves(cumhaz, **fields)


def _read_subjects(model: CoxModel, newdata: Any) -> tuple[NewRows, list[str], Ints | None]:
    if newdata is None:
        if has_strata_interaction(model.design.terms):
            raise ValueError("A model in which strata() interacts with a predictor needs newdata for its curves.")
        return NewRows(np.zeros((len(model.means), 1)), np.array([model.reference_offset])), ["1"], None
    table = read_newdata(newdata)
    columns, offset = model.read_new_rows(table)
    strata = model.read_new_strata(table) if model.design.can_read_strata(table) else None
    is_complete = ~np.isnan(columns).any(axis=0) & ~np.isnan(offset) & (True if strata is None else strata >= 0)
    rows, names = np.flatnonzero(is_complete), name_new_rows(table.index, table.row_count)
    if not len(rows):
        raise ValueError("newdata has no row without missing values in the model's variables.")
    complete_strata = None if strata is None else strata[rows]
    return NewRows(columns[:, rows], offset[rows]), [names[row] for row in rows], complete_strata


@np.errstate(divide="ignore")
def _compute_product_limit_hazard(hazards: Hazards) -> Floats:
    """Return minus the logarithm of Kalbfleisch and Prentice's baseline survival, by slot.

    A slot's conditional survival a solves sum(weight * risk / (1 - a^risk)) over its events = its risk sum.
    """
    risk_sets = hazards.risk_sets
    events = np.flatnonzero(risk_sets.event_weights)
    slots, risks = risk_sets.index.exit_slots[events], hazards.risks[events]
    weighted_risks = risk_sets.event_weights[events] * risks
    survival = np.zeros(risk_sets.slot_count)
    for step in 0.5 ** np.arange(1, _BISECTION_STEPS):
        totals = np.bincount(slots, weighted_risks / (1 - (survival[slots] + step) ** risks), len(survival))
        survival += step * (totals < hazards.risk_sums)
    return risk_sets.accumulate(np.where(risk_sets.term_counts > 0, -np.log(survival), 0))
