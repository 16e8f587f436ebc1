"""Evaluation of predictions on test data: measures, ROC curves, confusion tables and the C index."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from pyglmnet_compat._api.evaluation_data import (
    EvaluationData,
    make_evaluation_data,
    read_evaluation_data,
    read_predictions,
)
from pyglmnet_compat._families import get_family
from pyglmnet_compat._families.base import Measure
from pyglmnet_compat._families.classes import ClassFamily
from pyglmnet_compat._inputs.keywords import AssessArguments, ClassificationArguments
from rcompat._data import make_collation_key
from rcompat._output import format_matrix, format_name, format_number, r_function, round_like_r
from rcompat._runtime import Floats, public_result


class ResultsByLambda(dict[str, Any]):
    """A result for each lambda. Like R's named list, it is indexed by label or by position (here from 0)."""

    def __missing__(self, key: Any) -> Any:
        if isinstance(key, str):
            raise KeyError(key)
        return list(self.values())[key]

    def __repr__(self) -> str:
        return "\n".join(f"${format_name(label)}\n{value!r}\n" for label, value in self.items())


@public_result("pyglmnet_compat")
@dataclass(eq=False, repr=False)
class ConfusionTable:
    """Counts of rows by predicted and true class.

    Attributes
    ----------
    counts : (predicted, true) array
        `table` is the same as a DataFrame.
    predicted, true : list of str
        As in R, the former are only the classes that were ever predicted, in the order of their text.
    correct : float
        The fraction of rows that are classified correctly, which R prints as "Percent Correct".

    Examples
    --------
    >>> from pyglmnet_compat import confusion_glmnet
    >>> from rcompat import data
    >>> cars = data("mtcars")
    >>> confusion_glmnet(3.2 - cars["wt"], newy=cars["am"]).counts
    array([[16,  1],
           [ 3, 12]])
    """

    counts: np.ndarray
    predicted: list[str]
    true: list[str]
    correct: float

    @property
    def table(self) -> pd.DataFrame:
        """`counts`, labelled by predicted and true class."""
        return pd.DataFrame(self.counts, pd.Index(self.predicted, name="Predicted"), pd.Index(self.true, name="True"))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.counts, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        cells = np.pad(self.counts, (0, 1))
        cells[:, -1] = cells.sum(axis=1)
        cells[-1] = cells.sum(axis=0)
        text = format_matrix(cells, [*self.predicted, "Total"], [*self.true, "Total"], titles=("Predicted", "True"))
        return f"{text}\n\n Percent Correct:  {format_number(float(round_like_r(self.correct, 4)), None)} "


@r_function("assess.glmnet", also=AssessArguments.__annotations__)
def assess_glmnet(
    object: Any,
    newx: Any = None,
    newy: Any = None,
    weights: Any = None,
    family: Any = "gaussian",
    **options: Unpack[AssessArguments],
) -> dict[str, Any]:
    """Every measure that `cv_glmnet` has for the family, on test data. R's `assess.glmnet`.

    Parameters
    ----------
    object : a fit from `glmnet` or `cv_glmnet`, or linear predictors
        The latter are (n,) or (n, lambdas), as in `fit_preval`; for k responses (n, k) or (n, k, lambdas).
    newx : (n, p)
        The rows that a fit is to predict.
    newy
        Their response, in any form that `glmnet` takes. Classes are matched by name. After a formula it may be left
        out: it then comes from the new data, whose incomplete rows are dropped.
    weights : (n,)
    family : str or family object
        For linear predictors. A fit knows its own.
    **options
        For the fit's `predict`: `s`, `gamma`, `newoffset`, `newdata`, `exact`.

    Returns
    -------
    dict
        By `type_measure`: a number for one lambda, or else an array. The AUC of a single class is NaN.

    Examples
    --------
    >>> from pyglmnet_compat import assess_glmnet, glmnet
    >>> from rcompat import data
    >>> cars = data("mtcars")
    >>> fit = glmnet("mpg ~ wt + hp + drat", data=cars)
    >>> round(assess_glmnet(fit, newdata=cars, s=1)["mse"], 1)
    7.1
    """
    evaluation = read_evaluation_data(object, newx, newy, weights, family, options)
    measures = evaluation.family.get_measures()
    names = [name for name in ("deviance", "class", "auc", "C", "mse", "mae") if name in measures]
    if evaluation.family.is_least_squares:
        names.remove("deviance")
    return {name: _compute_measure(measures[name], evaluation) for name in names}


def _compute_measure(measure: Measure, evaluation: EvaluationData) -> Any:
    weights = evaluation.response.weights
    with np.errstate(all="ignore"):
        values = measure.compute(evaluation.response, evaluation.link)
    if measure.by_row:
        values = np.average(values, axis=0, weights=weights)
    elif measure.make_total:  # R gives Cox's deviance as a total, with weights of mean 1
        values = values * len(weights)
    return float(values[0]) if len(values) == 1 else values


@r_function("roc.glmnet", also=ClassificationArguments.__annotations__)
def roc_glmnet(object: Any, newx: Any = None, newy: Any = None, **options: Unpack[ClassificationArguments]) -> Any:
    """ROC curves of a binomial model. R's `roc.glmnet`.

    Parameters
    ----------
    object, newx, newy, **options
        As in `assess_glmnet`.

    Returns
    -------
    DataFrame
        "FPR" and "TPR", the false and true positive rates down to each distinct score. Several lambdas give a dict
        of them, which also takes positions from 0.

    Examples
    --------
    >>> from pyglmnet_compat import roc_glmnet
    >>> from rcompat import data
    >>> cars = data("mtcars")
    >>> roc_glmnet(-cars["wt"], newy=cars["am"]).iloc[-1].to_dict()
    {'FPR': 1.0, 'TPR': 1.0}
    """
    evaluation = read_evaluation_data(object, newx, newy, None, "binomial", options)
    if not isinstance(evaluation.family, ClassFamily) or evaluation.family.is_multivariate:
        raise ValueError('roc_glmnet needs a fit with family="binomial".')
    counts = evaluation.response.values * evaluation.response.weights
    if not counts.any(axis=1).all():
        raise ValueError("newy has only one class, and an ROC curve needs rows of both.")
    columns = pd.Index(["FPR", "TPR"])
    rates = (_compute_positive_rates(counts, scores) for scores in np.ascontiguousarray(evaluation.link[0].T))
    return _label_by_lambda(evaluation, [pd.DataFrame(each.T, columns=columns, copy=False) for each in rates])


def _compute_positive_rates(counts: Floats, scores: Floats) -> Floats:
    """The fraction of each class whose score is at least each distinct score, from the highest down."""
    order = np.argsort(-scores)
    cumulative_counts = counts.take(order, axis=1).cumsum(axis=1)
    return cumulative_counts.compress(np.append(np.diff(scores[order]) != 0, True), axis=1) / cumulative_counts[:, -1:]


@r_function("confusion.glmnet", also=ClassificationArguments.__annotations__)
def confusion_glmnet(
    object: Any,
    newx: Any = None,
    newy: Any = None,
    family: str = "binomial",
    **options: Unpack[ClassificationArguments],
) -> Any:
    """Predicted against true classes. R's `confusion.glmnet`.

    Parameters
    ----------
    object, newx, newy, family, **options
        As in `assess_glmnet`.

    Returns
    -------
    ConfusionTable
        Several lambdas give a dict of them, which also takes positions from 0.

    Notes
    -----
    R takes the table's diagonal as correct, even where rows and columns list different classes. We match the classes.

    Examples
    --------
    >>> from pyglmnet_compat import confusion_glmnet, glmnet
    >>> from rcompat import data
    >>> cars = data("mtcars")
    >>> fit = glmnet("am ~ wt + hp + qsec", data=cars, family="binomial")
    >>> confusion_glmnet(fit, newdata=cars, s=0.05).correct
    0.90625
    """
    evaluation = read_evaluation_data(object, newx, newy, None, family, options)
    if not isinstance(evaluation.family, ClassFamily):
        raise ValueError('confusion_glmnet needs family="binomial" or "multinomial".')
    names, counts = evaluation.response.names or [], evaluation.response.values * evaluation.response.weights
    categories = list(getattr(getattr(newy, "dtype", None), "categories", ()))  # a factor's unused levels show too
    columns = np.flatnonzero(counts.any(axis=1) | (len(categories) == len(names)))
    in_text_order, tables = sorted(range(len(names)), key=lambda k: make_collation_key(names[k])), []
    for predicted in evaluation.family.predict_class_indices(evaluation.link).T:
        cells = np.array([np.bincount(predicted, of_class, len(names)) for of_class in counts]).T
        totals = cells.sum(axis=1)
        rows = [k for k in in_text_order if totals[k]]
        table_counts = cells[rows][:, columns].astype(np.int64 if evaluation.response.from_labels else float)
        correct = float(cells.trace() / totals.sum())
        tables.append(ConfusionTable(table_counts, [names[k] for k in rows], [names[k] for k in columns], correct))
    return _label_by_lambda(evaluation, tables)


def _label_by_lambda(evaluation: EvaluationData, results: list[Any]) -> Any:
    if len(results) == 1:
        return results[0]
    has_distinct_labels = len(set(evaluation.labels)) == len(results)
    return ResultsByLambda(
        zip(evaluation.labels if has_distinct_labels else [f"s{m}" for m in range(len(results))], results, strict=True)
    )


@r_function("Cindex")
def Cindex(pred: Any, y: Any, weights: Any = None) -> Any:
    """Harrell's concordance: how often, of two comparable rows, the one with the higher risk fails first.

    Parameters
    ----------
    pred : (n,) or (n, lambdas)
        Linear predictors or relative risks. Ties count half.
    y : Surv, or a frame with the columns "time" and "status"
        As in R's `Cindex`, rows of different strata are compared too.
    weights : (n,)

    Returns
    -------
    A number, or one for each column of `pred`. NaN if no pair is comparable.

    Examples
    --------
    >>> from pyglmnet_compat import Cindex
    >>> from rcompat import Surv
    >>> Cindex([4, 3, 2, 2], Surv([1, 2, 3, 4], [1, 1, 1, 0])) == 5.5 / 6
    True
    """
    evaluation = make_evaluation_data(
        read_predictions(pred, "pred", multivariate=False), get_family("cox"), y, weights, "y"
    )
    return _compute_measure(evaluation.family.get_measures()["C"], evaluation)
