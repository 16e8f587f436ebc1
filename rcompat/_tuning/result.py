"""The result of `train`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import is_sparse
from rcompat._output import Call, attach_index, r_function
from rcompat._runtime import check_bool, check_int, match_arg, public_result
from rcompat._tuning import printing
from rcompat._tuning.control import TrainControl
from rcompat._tuning.data import PredictorReader, PreProcess, Rows
from rcompat._tuning.methods import METHODS
from rcompat._tuning.metrics import Predictions
from rcompat._tuning.plots import plot_results


@public_result("rcompat.caret")
@dataclass(eq=False, repr=False, kw_only=True)
class Train:
    """A model that was tuned by resampling: the result of `train`.

    Attributes
    ----------
    method, metric, maximize
        As used by `train`.
    results : DataFrame
        For each candidate, its parameters and the mean and standard deviation of each measure.
    bestTune : DataFrame
        The selected parameters, in one row. Its label is R's row name: the row's number in `results`, from 1, as text.
    finalModel : fit
        The selected model, fitted to all rows after any pre-processing.
    resample : DataFrame or None
        The scores on each resample. None after "LOOCV".
    pred : DataFrame or None
        The held-out predictions, with `savePredictions` or "LOOCV". Its "rowIndex" counts from 0.
    failures : DataFrame
        The "Resample", "parameters" and "error" of each fit that failed.
    control : TrainControl
        With the row indices of the resamples.
    preProcess : object or None
        The `mean` and `std` of each predictor, as learned from all rows.
    perfNames, coefnames, levels : list of str
        The names of the measures, the predictors and the classes. `levels` is None for a regression.
    modelType : {"Regression", "Classification"}

    Examples
    --------
    >>> from rcompat import data
    >>> from rcompat.caret import train, trainControl
    >>> fit = train("mpg ~ .", data("mtcars"), method="leapForward", trControl=trainControl("LOOCV"))
    >>> fit.results["nvmax"].tolist()
    [2, 3, 4]
    """

    method: str
    metric: str
    maximize: bool
    results: pd.DataFrame
    bestTune: pd.DataFrame
    finalModel: Any
    resample: pd.DataFrame | None
    pred: pd.DataFrame | None
    failures: pd.DataFrame
    control: TrainControl
    preProcess: PreProcess | None
    perfNames: list[str]
    levels: list[str] | None
    _class_labels: Any  # the user's value for each of `levels`
    _reader: PredictorReader
    _shape: tuple[int, int]  # the numbers of samples and predictors to print
    _fitted: Any = None  # the predictions for the training rows: (n,) numbers or class codes
    _fitted_probabilities: Any = None  # (n, classes)
    _index: pd.Index | None = None
    call: Call | None = None

    @property
    def modelType(self) -> str:
        """Whether the fit is a "Regression" or a "Classification"."""
        return "Regression" if self.levels is None else "Classification"

    @property
    def coefnames(self) -> list[str]:
        """The names of the predictors, after a formula has coded them."""
        return list(self._reader.names)

    @r_function("predict")
    def predict(self, newdata: Any = None, type: str = "raw", na_action: str = "na.omit") -> Any:
        """Predict with the selected model, after the pre-processing that was learned in training.

        Parameters
        ----------
        newdata : data frame or matrix, optional
            By default the training rows.
        type : {"raw", "prob"}
            Numbers or classes, or the probability of each class.
        na_action : {"na.omit", "na.pass"}
            As in caret, a fit made with a formula omits the incomplete rows. With "na.pass", and for any other fit,
            they get a missing prediction.

        Returns
        -------
        Series, DataFrame or ndarray
            pandas, with the rows' index, if the rows are pandas. Probabilities are always a DataFrame.
        """
        kind = match_arg(type, "type", ("raw", "prob"))
        omits_rows = match_arg(na_action, "na_action", ("na.omit", "na.pass")) == "na.omit"
        if kind == "prob" and self.levels is None:
            raise ValueError('type="prob" needs a classifier, and this fit is a regression.')
        values, probabilities, index = self._fitted, self._fitted_probabilities, self._index
        if newdata is not None:
            rows = self._reader.read(newdata, METHODS[self.method].takes_sparse and self.preProcess is None)
            (values, probabilities), index = self._predict_rows(rows), rows.x.index
            if omits_rows and self._reader.coding.design is not None:
                kept = ~np.isnan(rows.x.values).any(axis=1) if not is_sparse(rows.x.values) else slice(None)
                values, index = values[kept], None if index is None else index[kept]
                probabilities = None if probabilities is None else probabilities[kept]
        if kind == "prob":
            return pd.DataFrame(probabilities, index, self.levels, copy=True)
        if self.levels is None:
            return attach_index(values.copy(), index)
        classes = pd.Categorical.from_codes(values, self._class_labels)
        return np.asarray(classes) if index is None else pd.Series(classes, index.view())

    def _predict_rows(self, rows: Rows) -> Predictions:
        """The selected model's predictions, without the axis of models. A missing class has the code -1."""
        method = METHODS[self.method]
        if self.preProcess is not None:
            rows = self.preProcess._transform(rows)
        path_value = None if method.path_parameter is None else self.bestTune[method.path_parameter].item()
        values, probabilities = method.predict(self.finalModel, rows, [path_value], len(self.levels or ()))
        if probabilities is None:
            return Predictions(values[:, 0])
        return Predictions(np.where(np.isnan(probabilities[:, 0, 0]), -1, values[:, 0]), probabilities[:, :, 0])

    def summary(self, *args: Any, **kwargs: Any) -> Any:
        """The summary of `finalModel`, which receives the arguments."""
        if not hasattr(self.finalModel, "summary"):
            raise TypeError(f"A {self.method} fit has no summary. Print the fit, or call coef on its finalModel.")
        return self.finalModel.summary(*args, **kwargs)

    @r_function("plot")
    def plot(self, *, metric: str | None = None, ax: Any = None) -> Any:
        """Draw the resampled scores against the tuning parameters.

        Parameters
        ----------
        metric : str, optional
            One of `perfNames`; by default the one that selected the model.
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        metric = self.metric if metric is None else match_arg(metric, "metric", self.perfNames)
        return plot_results(self.results, METHODS[self.method].parameters, metric, self.control.method, ax)

    def text(self, digits: int | None = None, showSD: bool = False) -> str:
        """The output of R's `print(fit, digits = digits, showSD = showSD)`."""
        digits = None if digits is None else check_int(digits, "digits", 1, 22)
        method, steps = METHODS[self.method], [] if self.preProcess is None else self.preProcess.method
        varying = [name for name in method.parameters if self.results[name].nunique() > 1]
        lines = [
            f"{method.label} \n",
            *printing.format_dimensions(self._shape, self.levels),
            "",
            printing.format_pre_processing(steps, len(self._reader.names), len(self._reader.factors)),
            *printing.format_resampling(self.control, len(self._fitted)),
            printing.format_results(self.results, varying, self.perfNames, digits, check_bool(showSD, "showSD")),
        ]
        constants = [
            f"Tuning parameter '{name}' was held constant at a value of {printing.format_values(column, digits)[0]}"
            for name, column in self.bestTune.items()
            if name not in (*varying, "parameter")
        ]
        if constants:
            lines.append(printing.wrap_text("\n".join(constants)))
        if varying:
            lines += map(printing.wrap_text, self._describe_selection(digits))
        return "\n".join(lines)

    def _describe_selection(self, digits: int | None) -> list[str]:
        extreme = "largest" if self.maximize else "smallest"
        rule = " the one SE rule" if self.control.selectionFunction == "oneSE" else f"the {extreme} value"
        assignments = printing.format_assignments(self.bestTune, digits)
        subject = "value used for the model was" if len(assignments) == 1 else "values used for the model were"
        return [
            f"{self.metric} was used to select the optimal model using {rule}.",
            f"The final {subject} {' and '.join(assignments)}.",
        ]

    def __repr__(self) -> str:
        return self.text()
