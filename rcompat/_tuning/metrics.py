"""caret's performance measures, computed for many models at once."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rcompat._data import Factor, as_numbers, require_same_order
from rcompat._inputs import as_column, as_factor, as_table, as_vector
from rcompat._output import r_function
from rcompat._output.format import format_value
from rcompat._runtime import Floats


class Predictions(NamedTuple):
    """The predictions of m models for n rows."""

    values: Any  # (n, m) numbers or class codes
    probabilities: Floats | None = None  # (n, classes, m)


class MetricSet(NamedTuple):
    """Measures that are computed together. `compute` maps predictions and the response to (m, measures)."""

    names: list[str]
    compute: Callable[[Predictions, Any], Floats]


@np.errstate(divide="ignore", invalid="ignore")
def _score_regression(predictions: Predictions, observed: Floats) -> Floats:
    predicted = predictions.values
    errors = predicted - observed[:, None]
    rmse, mae = np.sqrt(np.square(errors).mean(axis=0)), np.abs(errors).mean(axis=0)
    return np.column_stack([rmse, _compute_squared_correlations(predicted, observed), mae])


@np.errstate(divide="ignore", invalid="ignore")
def _compute_squared_correlations(predicted: Floats, observed: Floats) -> Floats:
    """NaN where either side is constant."""
    is_constant = (predicted == predicted[:1]).all(axis=0) | (observed == observed[:1]).all()
    predicted, observed = predicted - predicted.mean(axis=0), observed - observed.mean()
    squares = np.square(observed @ predicted) / (np.square(predicted).sum(axis=0) * (observed @ observed))
    return np.where(is_constant, np.nan, np.minimum(squares, 1.0))


@np.errstate(divide="ignore", invalid="ignore")
def _score_classes(predictions: Predictions, observed: Any) -> Floats:
    accuracy = (predictions.values == observed[:, None]).mean(axis=0)
    class_counts = np.bincount(observed, minlength=predictions.values.max() + 1)
    chance_agreement = class_counts[predictions.values].sum(axis=0) / len(observed) ** 2
    return np.column_stack([accuracy, (accuracy - chance_agreement) / (1 - chance_agreement)])


@np.errstate(divide="ignore", invalid="ignore")
def _score_two_classes(predictions: Predictions, observed: Any) -> Floats:
    """As in caret, the first class is the event."""
    from rcompat._survival import compute_auc

    assert predictions.probabilities is not None
    is_event, is_correct = observed == 0, predictions.values == observed[:, None]
    auc = compute_auc(1.0 - is_event, 1.0 * is_event, predictions.probabilities[:, 0])
    recalls = [is_correct[rows].sum(axis=0) / rows.sum() for rows in (is_event, ~is_event)]
    return np.column_stack([auc, *recalls])


REGRESSION_METRICS = MetricSet(["RMSE", "Rsquared", "MAE"], _score_regression)
CLASS_METRICS = MetricSet(["Accuracy", "Kappa"], _score_classes)
TWO_CLASS_METRICS = MetricSet(["ROC", "Sens", "Spec"], _score_two_classes)


@r_function("postResample")
def postResample(pred: Any, obs: Any) -> pd.Series:
    """Score predictions with caret's default measures.

    Parameters
    ----------
    pred, obs : (n,) vector
        The predicted and the observed numbers or classes. Rows with a missing prediction are omitted.

    Returns
    -------
    Series
        "RMSE", "Rsquared" (the squared correlation) and "MAE", or for classes "Accuracy" and "Kappa".

    Examples
    --------
    >>> postResample([1, 4, 2], [1, 3, 4]).round(3).to_dict()
    {'RMSE': 1.291, 'Rsquared': 0.25, 'MAE': 1.0}
    """
    require_same_order(pred, "pred", obs.index if isinstance(obs, pd.Series | pd.DataFrame) else None)
    observed = as_column(obs, "obs")
    if isinstance(observed, Factor):
        observed = as_factor(obs, "obs")
        codes = _read_predicted_classes(pred, observed.levels, len(observed))
        rows = _require_predictions(codes >= 0)
        scores = _score_classes(Predictions(codes[rows, None]), observed.codes[rows])
        return pd.Series(scores[0], CLASS_METRICS.names)
    predicted = as_numbers(as_column(pred, "pred", len(observed)), "pred")
    rows = _require_predictions(~np.isnan(predicted))
    scores = _score_regression(Predictions(predicted[rows, None]), as_vector(obs, "obs")[rows])
    return pd.Series(scores[0], REGRESSION_METRICS.names)


@r_function("twoClassSummary")
def twoClassSummary(data: Any, lev: Any = None, model: str | None = None) -> pd.Series:
    """Score a classifier of two classes. Pass this function to `trainControl` as `summaryFunction`, or call it.

    Parameters
    ----------
    data : data frame
        The columns "obs" and "pred", and the probabilities of the first class under that class's name.
    lev : pair of labels, optional
        The classes, of which the first is the event. By default the levels of "obs".
    model : str, optional
        Not used.

    Returns
    -------
    Series
        The area under the ROC curve, "ROC", and the sensitivity and specificity, "Sens" and "Spec".

    Examples
    --------
    >>> twoClassSummary({"obs": list("aabb"), "pred": list("abbb"), "a": [0.9, 0.3, 0.4, 0.1]}).to_dict()
    {'ROC': 0.75, 'Sens': 0.5, 'Spec': 1.0}
    """
    table = as_table(data)
    observed = as_factor(table["obs"], "obs")
    levels = observed.levels if lev is None else [format_value(label) for label in np.ravel(np.asarray(lev))]
    if len(levels) != 2 or (observed.recode(levels) < 0).any():
        raise ValueError(f"twoClassSummary() needs two classes that cover obs, not {', '.join(map(repr, levels))}.")
    codes = _read_predicted_classes(table["pred"], levels, len(observed))
    rows = _require_predictions(codes >= 0)
    probabilities = as_vector(table[levels[0]], f"Column {levels[0]!r}", len(observed))
    predictions = Predictions(codes[rows, None], probabilities[rows, None, None])
    return pd.Series(_score_two_classes(predictions, observed.recode(levels)[rows])[0], TWO_CLASS_METRICS.names)


def _read_predicted_classes(pred: Any, levels: list[str], row_count: int) -> Any:
    """Each row's index in `levels`: -1 if it is missing, and `len(levels)` for a class that was never observed."""
    predicted = as_column(pred, "pred", row_count)
    if not isinstance(predicted, Factor):
        predicted = as_factor(pred, "pred")
    codes = predicted.recode(levels)
    if (codes < 0).all() and (predicted.codes >= 0).any():
        raise ValueError(f"pred has none of the classes of obs, such as {levels[0]!r}. Pass labels, not probabilities.")
    return np.where((codes < 0) & (predicted.codes >= 0), len(levels), codes)


def _require_predictions(is_predicted: Any) -> Any:
    if not is_predicted.any():
        raise ValueError("pred has no value that is not missing.")
    return is_predicted
