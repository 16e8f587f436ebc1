"""Predictions and residuals of a Cox model, as unlabelled arrays."""

import numpy as np

from rcompat._data import DataTable, Surv
from rcompat._runtime import Floats, Ints
from rcompat._survival.cox_model import BaselineHazard, CoxModel, NewRows, compute_predictor, compute_quadratic_forms
from rcompat._survival.risk_sets import build_group_index, sum_over_risk_sets

Estimates = tuple[Floats, Floats | None]  # values and, if they were requested, their standard errors


@np.errstate(over="ignore", invalid="ignore")
def predict(
    model: CoxModel, table: DataTable | None, kind: str, reference: str, se_fit: bool, labels: list[str]
) -> Estimates:
    """Predict for `table`, or for the training rows if it is None. `labels` are the terms for `kind="terms"`."""
    if kind == "terms":
        return _predict_terms(model, table, reference, labels)
    if kind in ("lp", "risk"):
        values, errors = _predict_linear(model, table, reference, se_fit)
    else:
        values, errors = _predict_expected(model, table, se_fit)
    if kind in ("lp", "expected"):
        return values, errors
    values = np.exp(values if kind == "risk" else -values)
    # R multiplies a risk's error by its square root, which is not the delta method.
    return values, None if errors is None else errors * (np.sqrt(values) if kind == "risk" else values)


def _predict_linear(model: CoxModel, table: DataTable | None, reference: str, se_fit: bool) -> Estimates:
    is_recentered = model.means.any() if reference == "zero" else _is_centered_by_stratum(model, reference)
    if table is None and not (se_fit or is_recentered):
        return model.predictor, None
    columns, offset = _read_rows(model, table, reference)
    if se_fit or is_recentered:  # only then does R center the offset
        offset = offset - model.offset.mean()
    errors = np.sqrt(compute_quadratic_forms(columns, model.covariance)) if se_fit else None
    return compute_predictor(columns, model.coefficients) + offset, errors


def _predict_terms(
    model: CoxModel, table: DataTable | None, reference: str, labels: list[str]
) -> tuple[Floats, Floats]:
    """Predict the contribution of each term in `labels` to the linear predictor, with its standard error."""
    columns, term_columns = _read_rows(model, table, reference).columns, model.design.term_columns
    values, variances = np.empty((2, columns.shape[1], len(labels)))
    for position, label in enumerate(labels):
        own = term_columns[label]
        values[:, position] = model.coefficients[own] @ columns[own]
        variances[:, position] = compute_quadratic_forms(columns[own], model.covariance[np.ix_(own, own)])
    return values, np.sqrt(variances)


def _is_centered_by_stratum(model: CoxModel, reference: str) -> bool:
    return reference == "strata" and bool(model.sample.stratum_names)


def _read_rows(model: CoxModel, table: DataTable | None, reference: str) -> NewRows:
    columns, offset = (model.columns, model.offset) if table is None else model.read_new_rows(table)
    if reference == "zero":
        return NewRows(columns + model.means[:, None], offset)
    if not _is_centered_by_stratum(model, reference):
        return NewRows(columns, offset)
    sample = model.sample
    sums = sum_over_risk_sets(build_group_index(sample.strata, sample.stratum_count), sample.weights, model.columns)
    stratum_means = sums / np.bincount(sample.strata, sample.weights)
    strata = sample.strata if table is None else model.read_new_strata(table)
    return NewRows(np.where(strata < 0, np.nan, columns - stratum_means[:, strata]), offset)


def _predict_expected(model: CoxModel, table: DataTable | None, se_fit: bool) -> Estimates:
    """Predict the number of events that each row is expected to have in its own time at risk."""
    if table is None and not se_fit:
        return model.hazards.expected_events, None
    if table is None:
        rows, strata, response = NewRows(model.columns, model.offset), model.sample.strata, model.sample.to_surv()
    else:
        rows, strata, response = model.read_new_rows(table), model.read_new_strata(table), read_response(model, table)
    risk_sets, baseline = model.hazards.risk_sets, BaselineHazard(model, model.hazards)
    is_complete = (strata >= 0) & ~np.isnan(np.asarray(response)[:, :-1]).any(axis=1)
    risks = np.where(is_complete, model.compute_relative_risks(rows), np.nan)
    slots = risk_sets.find_slots(strata, response.stop)
    hazards, variances = baseline.cumulative[slots], baseline.compute_variances(rows.columns, slots) if se_fit else 0.0
    if response.start is not None:  # R takes the variances of consecutive intervals to add up
        entry_slots = risk_sets.find_slots(strata, response.start)
        hazards -= baseline.cumulative[entry_slots]
        variances -= baseline.compute_variances(rows.columns, entry_slots) if se_fit else 0.0
    expected = model.hazards.expected_events if table is None else risks * hazards
    return expected, risks * np.sqrt(variances) if se_fit else None


def read_response(model: CoxModel, table: DataTable) -> Surv:
    """Evaluate the model's response on new rows."""
    response = model.design.design.evaluate_response(table)
    assert isinstance(response, Surv)
    return response


def compute_row_residuals(model: CoxModel, kind: str) -> Floats:
    """Return the unweighted "martingale", "score", "dfbeta" or "dfbetas" residuals, with one row for each row."""
    if kind == "martingale":
        return model.sample.status - model.hazards.expected_events
    residuals = model.hazards.compute_score_residuals(model.columns).T
    if kind == "score":
        return residuals
    residuals = residuals @ model.naive_covariance
    with np.errstate(invalid="ignore"):
        return residuals if kind == "dfbeta" else residuals / np.sqrt(model.naive_covariance.diagonal())


@np.errstate(all="ignore")
def convert_to_deviance(martingale: Floats, event_counts: Floats | Ints) -> Floats:
    """Transform martingale residuals into deviance residuals."""
    logarithms = np.where(event_counts == 0, 0, event_counts * np.log(event_counts - martingale))
    return np.sign(martingale) * np.sqrt(-2 * (martingale + logarithms))


def find_ordered_events(model: CoxModel, reverse_ties: bool = False) -> Ints:
    """Return the rows with an event, by stratum and then by time."""
    events = np.flatnonzero(model.sample.status)[:: -1 if reverse_ties else 1]
    return events[np.argsort(model.hazards.risk_sets.index.exit_slots[events], kind="stable")]


def compute_event_residuals(model: CoxModel, scaled: bool, weighted: bool) -> tuple[Floats, Floats]:
    """Return the event times and their Schoenfeld residuals, which if `scaled` estimate the coefficients."""
    events = find_ordered_events(model)
    residuals = model.hazards.compute_schoenfeld_residuals(model.columns).T[events]
    if weighted:
        residuals *= model.sample.weights[events, None]
    if scaled:
        residuals = len(events) * residuals @ model.naive_covariance + model.coefficients
    return model.sample.stop[events], residuals
