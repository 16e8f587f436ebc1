"""Predictions with their observed response, read from a fit and test data or from a matrix of predictions."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyglmnet_compat._families import get_family
from pyglmnet_compat._families.base import Family
from pyglmnet_compat._families.classes import ClassFamily
from pyglmnet_compat._inputs.read_response import read_response
from pyglmnet_compat._inputs.response import Response
from pyglmnet_compat._inputs.strata import evaluate_strata
from pyglmnet_compat._results.cv_fit import CvGlmnetFit
from pyglmnet_compat._results.glmnet_fit import GlmnetFit
from pyglmnet_compat._results.labels import make_lambda_labels
from rcompat._data import Surv, is_missing
from rcompat._inputs import Matrix, as_factor, as_matrix, as_table, evaluate_in_table, is_frame, read_per_row_values
from rcompat._runtime import Floats


class LinearPredictions(NamedTuple):
    link: Floats  # responses x rows x lambdas
    rows: pd.Index | None
    names: list[str] | None  # of the classes or responses, if known
    labels: list[str]  # of the lambdas


class EvaluationData(NamedTuple):
    family: Family
    response: Response
    link: Floats
    labels: list[str]


def read_evaluation_data(
    model: Any, newx: Any, newy: Any, weights: Any, family: Any, options: Mapping[str, Any]
) -> EvaluationData:
    """`family` applies only if `model` is a matrix of predictions, and `options` only if it is a fit."""
    fit = model.glmnet_fit if isinstance(model, CvGlmnetFit) else model
    if isinstance(fit, GlmnetFit):
        family, rows = get_family(fit.family), options.get("newdata") if newx is None else newx
        predictions = _predict_link(model, fit, family, newx, rows, options)
        if newy is None and fit._coding.terms is not None and is_frame(rows):
            predictions, newy, weights = _drop_incomplete_rows(fit, predictions, rows, weights)
    elif newx is not None or options:
        raise TypeError(
            f"{next(iter(options), 'newx')} goes with a fit from glmnet or cv_glmnet. "
            "With a matrix of predictions, give the response by name, as newy=."
        )
    else:
        family = get_family(family)
        predictions = read_predictions(model, "object", family.is_multivariate)
    return make_evaluation_data(predictions, family, newy, weights, "newy")


def make_evaluation_data(
    predictions: LinearPredictions, family: Family, y: Any, weights: Any, name: str
) -> EvaluationData:
    """Validate the response `y` against the `predictions`. Error messages refer to it as `name`."""
    if y is None:
        raise TypeError(f"{name} is missing: give the true response for the rows that are predicted.")
    link, index = predictions.link, predictions.rows
    if not np.isfinite(link).all():
        row = np.argmin(np.isfinite(link).all(axis=(0, 2)))
        raise ValueError(f"The prediction at position {row} (from 0) is missing or infinite. Drop such rows.")
    response = read_response(family, y, weights, None, link.shape[1], index, name)
    if not response.weights.any():
        raise ValueError("Every row has zero weight. Give some weights that are positive.")
    if isinstance(family, ClassFamily) or family.is_multivariate:
        count = len(link) if family.is_multivariate else 2
        if response.from_labels:
            response = _align_classes(response, y, predictions.names, count)
        else:
            response = _align_response_columns(response, predictions.names, count)
    return EvaluationData(family, response, link, predictions.labels)


def read_predictions(values: Any, argument: str, multivariate: bool) -> LinearPredictions:
    """Linear predictors in any shape that `predict` or `fit_preval` gives them."""
    if isinstance(values, dict):
        raise TypeError(f'{argument} is a dict. From a relaxed fit_preval choose one gamma, as in fit_preval["g:1"].')
    if hasattr(values, "predict"):
        raise TypeError(f"{argument} cannot be a {type(values).__name__}. Pass its linear predictors.")
    if isinstance(values, np.ndarray) and values.ndim == 3:
        if not multivariate:
            raise ValueError(f'{argument} has three axes, which needs family="multinomial" or "mgaussian".')
        link = np.stack([as_matrix(each, argument, check_finite=False).values for each in values.swapaxes(0, 1)])
        return LinearPredictions(link, None, None, make_lambda_labels(None, link.shape[2]))
    matrix = as_matrix(values, argument, check_finite=False)
    if multivariate:
        return LinearPredictions(matrix.values.T[:, :, None], matrix.index, _get_column_names(matrix, values), ["s0"])
    labels = _get_column_names(matrix, values) or make_lambda_labels(None, matrix.shape[1])
    return LinearPredictions(matrix.values[None], matrix.index, None, labels)


def _get_column_names(matrix: Matrix, given: Any) -> list[str] | None:
    return None if isinstance(getattr(given, "columns", None), pd.RangeIndex) else matrix.names


def _predict_link(
    model: Any, fit: GlmnetFit, family: Family, newx: Any, rows: Any, options: Mapping[str, Any]
) -> LinearPredictions:
    result = model.predict(newx, **options)
    if isinstance(result, dict):
        raise ValueError("gamma must be a single value here. Assess each gamma with its own call.")
    link = read_predictions(np.asarray(result), "newx", family.is_multivariate).link
    s = options.get("s") if model is fit else model._resolve_s(options.get("s", "lambda.1se"))
    index = rows.index if isinstance(rows, pd.DataFrame) else None
    return LinearPredictions(link, index, fit.classnames, make_lambda_labels(s, link.shape[2]))


def _drop_incomplete_rows(
    fit: GlmnetFit, predictions: LinearPredictions, rows: Any, weights: Any
) -> tuple[LinearPredictions, Any, Any]:
    """Take the response from a formula's new data, and drop incomplete rows as the fit did."""
    design, table = fit._coding.design, as_table(rows, "newdata")
    assert design is not None
    y = design.evaluate_response(table)
    missing = is_missing(y) | np.isnan(predictions.link).any(axis=(0, 2))
    if isinstance(y, Surv) and (strata := evaluate_strata(fit._options["x"], table)) is not None:
        y, missing = y.with_strata(strata), missing | strata.isna()
    if weights is not None:
        weights = evaluate_in_table(weights, "weights", table, "new") if isinstance(weights, str) else weights
        weights = read_per_row_values(weights, "weights", table.row_count, table.index)
        missing |= is_missing(weights)
        weights = weights[~missing]
    if missing.all():
        raise ValueError("No row of the new data is complete, so there is nothing to assess.")
    return predictions._replace(link=predictions.link[:, ~missing], rows=None), y[~missing], weights


def _align_classes(response: Response, newy: Any, names: list[str] | None, count: int) -> Response:
    """The response with a row for each of the model's classes, of which test data may lack some."""
    present = response.names or []
    # As in R, numbers may stand for the model's classes in their order.
    is_numbered = response.labels.dtype.kind in "biuf" and set(present).isdisjoint(names or ())
    if len(present) == count and (names is None or is_numbered):
        return replace(response, names=names or present)
    if names is None:
        names = as_factor(newy, "newy").levels
        if len(names) != count:
            raise ValueError(
                f"The predictions are for {count} classes, but newy has {len(present)}. "
                "Make newy a pandas Categorical whose categories are the model's classes."
            )
    if unknown := [name for name in present if name not in names]:
        raise ValueError(f"newy has the class {unknown[0]!r}, but the model's are {', '.join(map(repr, names))}.")
    values = np.zeros((count, len(response.weights)))
    values[[names.index(name) for name in present]] = response.values
    return replace(response, values=values, names=names)


def _align_response_columns(response: Response, names: list[str] | None, count: int) -> Response:
    """The response with its columns in the model's order, if they have the model's names."""
    given = response.names or []
    if len(given) != count:
        raise ValueError(f"newy has {len(given)} columns, but the predictions are for {count}.")
    if names is None or sorted(names) != sorted(given):
        return response
    return replace(response, values=response.values[[given.index(name) for name in names]], names=names)
