"""The methods of `survfit` for a Cox fit from `glmnet` or `cv_glmnet`."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pyglmnet_compat._families import get_family
from pyglmnet_compat._inputs.response import START, STATUS, STOP
from pyglmnet_compat._inputs.strata import evaluate_strata
from pyglmnet_compat._inputs.training_data import read_model_response
from pyglmnet_compat._results.cv_fit import CvGlmnetFit
from pyglmnet_compat._results.glmnet_fit import GlmnetFit, require_same_data
from pyglmnet_compat._results.labels import interpolate_at
from pyglmnet_compat._results.survival_curves import CurvesByLambda
from pyglmnet_compat._solver.path import Path
from pyglmnet_compat._solver.predict import compute_linear_predictors
from rcompat._data import Surv, is_missing
from rcompat._inputs import Factor, as_column, as_factor, as_table, read_model_data
from rcompat._output import r_function, record_call
from rcompat._runtime import Floats, Ints, check_int, require_memory
from rcompat._survival import (
    Hazards,
    RiskSets,
    SubjectLayout,
    SurvivalCurves,
    SurvivalSample,
    estimate_curves,
    make_sample,
    match_strata,
    name_new_rows,
)

_NEW_ROW_ARGUMENTS = ("newx", "newdata", "newoffset", "newstrata")
_ARGUMENTS = ("x", "y", "data", "weights", "offset", *_NEW_ROW_ARGUMENTS, "gamma", "ctype")


class _TrainingRows(NamedTuple):
    """The training rows that have positive weight."""

    sample: SurvivalSample
    stratum_labels: list[str]  # as `newstrata` spells them
    predictors: Floats  # (rows, lambdas), with the offset
    centers: Floats  # (lambdas,): the linear predictor of the baseline subject


class _Subjects(NamedTuple):
    """The subjects whose curves are requested."""

    names: list[str]
    predictors: Floats  # (subjects, lambdas)
    strata: Ints | None  # None for a curve in every stratum


@estimate_curves.register(GlmnetFit)
@estimate_curves.register(CvGlmnetFit)
@r_function("survfit", also=_ARGUMENTS)
def survfit(formula: GlmnetFit | CvGlmnetFit, s: Any = None, **arguments: Any) -> SurvivalCurves | CurvesByLambda:
    """R's `survfit.coxnet` and `survfit.cv.glmnet`. The generic describes the arguments."""
    fit, path = _select_path(formula, s, arguments.get("gamma"))
    efron = check_int(arguments.get("ctype", 2), "ctype", 1, 2) == 2
    training = _read_training_rows(fit, path, arguments)
    if any(arguments.get(name) is not None for name in _NEW_ROW_ARGUMENTS):
        subjects = _read_subjects(fit, path, arguments, training.stratum_labels)
    else:
        subjects = _Subjects(["1"], training.centers[None], None)
    risk_sets = RiskSets(training.sample, efron, all_times=True)
    layout = SubjectLayout(risk_sets, subjects.names, subjects.strata)
    cell_count = sum(map(len, layout.split_slots())) * len(training.centers)
    require_memory(cell_count, f"Making {subjects.predictors.size:,} survival curves")

    supplied = [pair for pair in {"formula": formula, "s": s, **arguments}.items() if pair[1] is not None]
    call = record_call("survfit.coxnet" if formula is fit else "survfit.cv.glmnet", supplied, 0)
    curves = CurvesByLambda()
    for k, center in enumerate(training.centers):
        baseline = risk_sets.accumulate(Hazards(risk_sets, training.predictors[:, k] - center).increments)
        cumhaz = layout.scale_baseline(baseline, np.exp(subjects.predictors[:, k] - center))
        curves.append(layout.build_subject_curves(cumhaz, call=call))
    return curves[0] if len(curves) == 1 else curves


def _select_path(model: GlmnetFit | CvGlmnetFit, s: Any, gamma: Any) -> tuple[GlmnetFit, Path]:
    """Return the fit to all rows, and its coefficients at `s` and `gamma`."""
    if isinstance(model, CvGlmnetFit):
        s = "lambda.1se" if s is None else s
        gamma = None if gamma is None else model._resolve_point(s, gamma)[1]
        s = model._resolve_s(s)
        model = model.glmnet_fit
    if model.family != "cox":
        raise ValueError('survfit needs a fit with family="cox".')
    return model, interpolate_at(model._blend_path(1 if gamma is None else gamma), s, "Refit with s among the lambdas.")


def _read_training_rows(fit: GlmnetFit, path: Path, arguments: dict[str, Any]) -> _TrainingRows:
    row_needs = [name for name in fit._refit_needs if name in ("weights", "offset")]  # a fit from R may need more
    x = replace(fit, _refit_needs=row_needs)._get_refit_arguments(arguments, "For the baseline hazard survfit")["x"]
    per_row = {name: arguments.get(name) for name in ("weights", "offset")}
    for name, value in per_row.items():
        if value is not None and name not in fit._refit_needs:
            raise ValueError(f"The fit had no {name}=, so drop {name}.")
    data = read_model_data(x, arguments.get("y"), arguments.get("data"), per_row=per_row, sparse=True)
    require_same_data(fit, len(data.x), data.coding)
    response = read_model_response(data, get_family("cox"))
    rows = np.flatnonzero(response.weights)
    if not len(rows):
        raise ValueError("Every row has zero weight. Pass the weights of the fit.")
    strata = getattr(data.y, "strata", None)
    if strata is not None and data.coding.terms is not None:
        strata = evaluate_strata(x, as_table(arguments["data"])).delete(data.dropped)
    factor = as_factor(np.ones(len(data.x)) if strata is None else strata, "strata")[rows].drop_unused_levels()
    prefix = "strata=" if factor.labels.dtype.kind in "biuf" else ""
    named_strata = Factor(factor.codes, [prefix + level for level in factor.levels]) if len(factor.levels) > 1 else None

    (start, stop, status), weights = response.values[[START, STOP, STATUS]][:, rows], response.weights[rows]
    has_start_times = np.isfinite(start[0])
    times = Surv(start, stop, status) if has_start_times else Surv(stop, status)
    predictors = compute_linear_predictors(data.x.values, path)[0][rows]
    offset = np.zeros(len(rows)) if response.offset is None else response.offset[0, rows]
    # As in R, the mean of x is weighted only for right-censored times.
    centers = np.average(predictors, axis=0, weights=None if has_start_times else weights)
    centers += np.average(offset, weights=weights)
    sample = make_sample(times, weights, named_strata, timefix=True)
    return _TrainingRows(sample, factor.levels, predictors + offset[:, None], centers)


def _read_subjects(fit: GlmnetFit, path: Path, arguments: dict[str, Any], stratum_labels: list[str]) -> _Subjects:
    """Read the new rows. As in R, those with a missing value get no curve."""
    newx, newdata, newoffset, strata = map(arguments.get, _NEW_ROW_ARGUMENTS)
    x, offset = fit._read_new_rows(newx, newdata, newoffset)
    predictors = compute_linear_predictors(x.values, path)[0] + (0 if offset is None else offset.T)
    codes = np.zeros(len(x), np.int64)
    if len(stratum_labels) > 1:
        if strata is None and fit._coding.terms is not None:
            strata = evaluate_strata(fit._options["x"], as_table(newdata if newx is None else newx, "newdata"))
        if strata is None:
            raise ValueError("The model has strata, so pass newstrata: the stratum of each new row.")
        column = as_column([strata] if np.isscalar(strata) else strata, "newstrata", len(x), x.index)
        is_known = ~is_missing(column)
        codes[~is_known] = -1
        codes[is_known] = match_strata(as_factor(column[is_known], "newstrata"), stratum_labels)
    rows, names = np.flatnonzero(np.isfinite(predictors).all(axis=1) & (codes >= 0)), name_new_rows(x.index, len(x))
    if not len(rows):
        raise ValueError(f"Every row of {'newdata' if newx is None else 'newx'} has a missing or infinite value.")
    return _Subjects([names[row] for row in rows], predictors[rows], codes[rows])
