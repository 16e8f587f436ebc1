"""The fit of a component regression."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rcompat._inputs import Coding, as_table, as_vector
from rcompat._output import LITERAL, Call, attach_index, get_axes, make_label_index, r_function
from rcompat._runtime import Floats, Ints, check_bool, check_int, match_arg, public_result
from rcompat._stats.components.decomposition import Components
from rcompat._stats.components.tables import MvrSummary, MvrVal, make_model_labels
from rcompat._stats.response import read_numeric_response

ALGORITHMS = {
    "svdpc": "singular value decomposition",
    "kernelpls": "kernel",
    "oscorespls": "orthogonal scores",
    "simpls": "simpls",
}
_ESTIMATES = ("all", "train", "CV", "adjCV", "test")


@public_result("rcompat.pls", added={"_excluded_count": 0})
@dataclass(eq=False, repr=False, kw_only=True)
class Mvr:
    """A regression on 1 to `ncomp` components of p predictors: the result of `pcr` and `plsr`.

    Attributes
    ----------
    ncomp : int
    method : str
    coefficients : ndarray of shape (p, 1, ncomp)
        With R's axes, as are `fitted_values` and `residuals`, of shape (n, 1, ncomp).
    scores, loadings, loading_weights, projection, Yloadings : DataFrame
        With a column for each component.
    Xmeans, Ymeans, scale, Xvar, Xtotvar
        As in R. `Xmeans` are those of the scaled predictors.
    validation : dict or None
        R's "pred", "PRESS", "PRESS0", "adj" and "segments", which holds row numbers from 1.
    dropped : ndarray of int
        The indices, from 0, of the rows omitted for missing values.

    Examples
    --------
    >>> from rcompat import data
    >>> from rcompat.pls import plsr
    >>> plsr("mpg ~ wt + hp", data=data("mtcars")).coef(ncomp=2).round(3).to_dict()
    {'wt': -3.878, 'hp': -0.032}
    """

    method: str
    Xtotvar: float
    validation: dict[str, Any] | None
    dropped: Ints
    _components: Components
    _coding: Coding
    _scores: Floats  # (n, ncomp)
    _response: Floats  # (n, m); m exceeds 1 only for the class indicators of train(method="pls")
    _response_names: list[str]
    _index: pd.Index | None
    _excluded_count: int = 0  # the rows outside `subset`, which R's summary counts as missing
    call: Call | None = None

    @property
    def ncomp(self) -> int:
        """The number of components of the largest model."""
        return self._scores.shape[1]

    @property
    def coefficients(self) -> Floats:
        """The coefficients of the scaled predictors in each model."""
        return np.cumsum(self._components.projection[:, None, :] * self._components.y_loadings, axis=2)

    @property
    def fitted_values(self) -> Floats:
        """The fitted values of each model."""
        return self._components.predict_from_scores(self._scores)

    @property
    def residuals(self) -> Floats:
        """The residuals of each model."""
        return self._response[:, :, None] - self.fitted_values

    @property
    def scores(self) -> pd.DataFrame:
        """The components' values at the training rows."""
        return self._label_components(self._scores, self._index)

    @property
    def loadings(self) -> pd.DataFrame:
        """The regression of the predictors on the scores."""
        return self._label_components(self._components.loadings, self._coding.names)

    @property
    def loading_weights(self) -> pd.DataFrame | None:
        """The direction of each PLS component in the deflated predictors. None for PCR and "simpls"."""
        weights = self._components.loading_weights
        return None if weights is None else self._label_components(weights, self._coding.names)

    @property
    def projection(self) -> pd.DataFrame:
        """The matrix that maps the scaled and centred predictors to the scores."""
        return self._label_components(self._components.projection, self._coding.names)

    @property
    def Yloadings(self) -> pd.DataFrame:
        """The regression of the response on the scores."""
        return self._label_components(self._components.y_loadings, self._response_names)

    @property
    def Xmeans(self) -> pd.Series:
        """The means of the scaled predictors."""
        return pd.Series(self._components.x_means, self._coding.names, copy=True)

    @property
    def Ymeans(self) -> pd.Series:
        """The mean of the response."""
        return pd.Series(self._components.y_means, self._response_names, copy=True)

    @property
    def scale(self) -> pd.Series | None:
        """The divisor of each predictor, or None."""
        scale = self._components.scale
        return None if scale is None else pd.Series(scale, self._coding.names, copy=True)

    @property
    def Xvar(self) -> pd.Series:
        """The sum of squares of the predictors that each component explains."""
        squares = np.square(self._scores).sum(axis=0) * np.square(self._components.loadings).sum(axis=0)
        return pd.Series(squares, _make_component_labels(range(1, self.ncomp + 1)))

    @r_function("coef")
    def coef(self, ncomp: Any = None, comps: Any = None, intercept: bool = False) -> pd.Series | pd.DataFrame:
        """Return the coefficients. As in R, with `scale` they are those of the scaled predictors.

        Parameters
        ----------
        ncomp : int or sequence of int, optional
            The models, by number of components. The default is the largest.
        comps : int or sequence of int, optional
            Return instead the contribution of each of these components.
        intercept : bool
            Whether to start with the intercept. Ignored with `comps`.

        Returns
        -------
        Series, or for several models a DataFrame
        """
        model, names = self._components, list(self._coding.names or ())
        if comps is not None:
            numbers = self._read_component_numbers(comps, "comps")
            values = model.projection[:, None, numbers - 1] * model.y_loadings[:, numbers - 1]
            return self._label_models(values, make_label_index(names), _make_component_labels(numbers))
        numbers = self._read_component_numbers(self.ncomp if ncomp is None else ncomp, "ncomp")
        values = self.coefficients[:, :, numbers - 1]
        if check_bool(intercept, "intercept"):
            intercepts = model.y_means[:, None] - np.tensordot(model.x_means, values, 1)
            values, names = np.concatenate([intercepts[None], values]), ["(Intercept)", *names]
        return self._label_models(values, make_label_index(names), make_model_labels(numbers))

    @r_function("predict")
    def predict(self, newdata: Any = None, ncomp: Any = None, comps: Any = None, type: str = "response") -> Any:
        """Predict the response, or compute the scores.

        Parameters
        ----------
        newdata : data frame or matrix, optional
            By default the training rows. A row with a missing value gives NaN.
        ncomp : int or sequence of int, optional
            The models, by number of components; by default all. For scores, the components.
        comps : int or sequence of int, optional
            Use instead one model with exactly these components.
        type : {"response", "scores"}

        Returns
        -------
        Series, DataFrame or ndarray
            A column for each model, or one dimension for one. pandas, with the rows' index, if the rows are pandas.
        """
        kind = match_arg(type, "type", ("response", "scores"))
        numbers = self._read_component_numbers(*((ncomp, "ncomp") if comps is None else (comps, "comps")))
        model, scores, index = self._components, self._scores, self._index
        if newdata is not None:
            x = self._coding.read(newdata, "newdata")[0]
            scores, index = model.compute_scores(x.values), x.index
        if kind == "scores":
            return self._label_models(scores[:, None, numbers - 1], index, _make_component_labels(numbers))
        if comps is not None:
            predictions = scores[:, numbers - 1] @ model.y_loadings[:, numbers - 1].T + model.y_means
            return self._label_models(predictions[:, :, None], index, [""])
        predictions = model.predict_from_scores(scores)[:, :, numbers - 1]
        return self._label_models(predictions, index, make_model_labels(numbers))

    @r_function("summary")
    def summary(self, what: str = "all", digits: int = 4) -> MvrSummary:
        """Tabulate the cross-validated errors and the variance explained.

        Parameters
        ----------
        what : {"all", "validation", "training"}
        digits : int
            The significant digits to print.

        Returns
        -------
        MvrSummary
        """
        what, digits = match_arg(what, "what", ("all", "validation", "training")), check_int(digits, "digits", 1, 22)
        row_count, response_count = self._response.shape
        heading = [
            f"Data: \tX dimension: {row_count} {self._coding.column_count} ",
            f"\tY dimension: {row_count} {response_count}",
            f"Fit method: {self.method}",
            f"Number of components considered: {self.ncomp}",
        ]
        rmsep = explained = None
        if what != "training" and self.validation is not None:
            rmsep = self._estimate_errors("RMSEP", None, None, None, True)
        if what != "validation":
            with np.errstate(divide="ignore", invalid="ignore"):
                r_squared = 1 - np.square(self.residuals).mean(axis=0) / self._response.var(axis=0)[:, None]
            percentages = 100 * np.vstack([np.cumsum(self.Xvar) / self.Xtotvar, r_squared])
            labels = make_model_labels(range(1, self.ncomp + 1))
            explained = pd.DataFrame(percentages, ["X", *self._response_names], labels)
        omitted_count = len(self.dropped) + self._excluded_count
        return MvrSummary(rmsep, explained, heading, self._describe_validation(), digits, omitted_count)

    @r_function("plot")
    def plot(self, *, ncomp: int | None = None, line: bool = False, ax: Any = None) -> Any:
        """Draw the predictions against the response: the cross-validated ones, if the fit has them.

        Parameters
        ----------
        ncomp : int, optional
            The model; by default the largest.
        line : bool
            Whether to draw the line of equality.
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        self._require_one_response("plot")
        count = self.ncomp if ncomp is None else check_int(ncomp, "ncomp", 1, self.ncomp)
        predictions = self.fitted_values if self.validation is None else self.validation["pred"]
        ax = get_axes(ax)
        ax.plot(self._response[:, 0], predictions[:, 0, count - 1], "o", color="black", fillstyle="none")
        if check_bool(line, "line"):
            ax.axline((self._response.mean(),) * 2, slope=1, color="black", linewidth=1)
        source = "train" if self.validation is None else "validation"
        ax.set_title(f"{self._response_names[0]}, {count} comps, {source}", fontweight="bold", **LITERAL)
        ax.set(xlabel="measured", ylabel="predicted")
        return ax

    def __repr__(self) -> str:
        algorithm = f"fitted with the {ALGORITHMS[self.method]} algorithm."
        if len(self._response_names) > 1:
            note = "The softmax function was used to compute class probabilities."
            return f"Partial least squares classification, {algorithm}\n{note}"
        model = "Principal component" if self.method == "svdpc" else "Partial least squares"
        lines = [f"{model} regression, {algorithm}", self._describe_validation()]
        call = "NULL" if self.call is None else "".join(self.call.format_lines())
        return "\n".join([*filter(None, lines), "Call:", call])

    def _describe_validation(self) -> str:
        if self.validation is None:
            return ""
        return f"Cross-validated using {len(self.validation['segments'])} {self.validation['segment_type']} segments."

    def _estimate_errors(self, error_type: str, estimate: Any, newdata: Any, ncomp: Any, intercept: Any) -> MvrVal:
        """Tabulate `error_type`, which is "MSEP", "RMSEP" or "R2". The other arguments are those of `MSEP`."""
        self._require_one_response(error_type)
        estimates, counts = self._read_estimates(estimate, newdata), self._read_component_numbers(ncomp, "ncomp")
        if check_bool(intercept, "intercept"):
            counts = np.append(0, counts)
        if error_type == "R2":
            estimates = [name for name in estimates if name != "adjCV"] or ["CV"]
        values = np.array([self._compute_msep(name, newdata)[counts] for name in estimates])[:, None]
        if error_type == "RMSEP":
            values = np.sqrt(values)
        elif error_type == "R2":
            responses = [self._read_test_rows(newdata)[0] if name == "test" else self._response for name in estimates]
            values = 1 - values / np.array([response.var() for response in responses])[:, None, None]
        return MvrVal(values, error_type, counts, estimates, self._response_names[0])

    def _read_estimates(self, estimate: Any, newdata: Any) -> list[str]:
        validated, tested = ["CV", "adjCV"] * (self.validation is not None), ["test"] * (newdata is not None)
        if estimate is None:
            return tested or validated or ["train"]
        names = [match_arg(name, "estimate", _ESTIMATES) for name in np.ravel(estimate).tolist() or [None]]
        available = ["train", *validated, *tested]
        if "all" in names:
            return available
        for name in names:
            if name not in available:
                remedy = "newdata" if name == "test" else 'a fit with validation="CV" or "LOO"'
                raise ValueError(f"estimate={name!r} needs {remedy}.")
        return names

    def _compute_msep(self, estimate: str, newdata: Any) -> Floats:
        """The mean squared errors of the models with 0 to `ncomp` components."""
        response, scores, model = self._response[:, 0], self._scores, self._components
        if estimate in ("CV", "adjCV"):
            assert self.validation is not None
            errors = np.append(self.validation["PRESS0"], self.validation["PRESS"]) / len(response)
            if estimate == "adjCV":
                errors[1:] += self._compute_msep("train", None)[1:] - self.validation["adj"][0]
            return errors
        baseline = response.mean()
        if estimate == "test":
            response, scores = self._read_test_rows(newdata)
            baseline = model.y_means[0]
        residuals = response[:, None] - model.predict_from_scores(scores)[:, 0]
        return np.append(np.square(response - baseline).mean(), np.square(residuals).mean(axis=0))

    def _read_test_rows(self, newdata: Any) -> tuple[Floats, Floats]:
        """The response and the scores of the complete rows of `newdata`."""
        assert self._coding.design is not None
        table = as_table(newdata, "newdata")
        scores = self._components.compute_scores(self._coding.read(table, "newdata")[0].values)
        response = self._coding.design.evaluate_response(table)
        is_complete = ~(np.isnan(scores).any(axis=1) | pd.isna(np.ravel(response)))
        if not is_complete.any():
            raise ValueError("newdata has no complete row.")
        return read_numeric_response(response[is_complete], self._response_names[0]), scores[is_complete]

    def _require_one_response(self, function: str) -> None:
        if len(self._response_names) > 1:
            raise ValueError(f"{function}() needs a regression on one response, and this fit is a classifier.")

    def _read_component_numbers(self, value: Any, argument: str) -> Ints:
        if value is None:
            return np.arange(1, self.ncomp + 1)
        numbers = as_vector(np.ravel(value), argument).tolist()
        if not numbers:
            raise ValueError(f"{argument} must hold at least one number.")
        return np.array([check_int(number, argument, 1, self.ncomp) for number in numbers])

    def _label_components(self, values: Floats, index: Any) -> pd.DataFrame:
        return pd.DataFrame(values, index, _make_component_labels(range(1, self.ncomp + 1)), copy=True)

    def _label_models(self, values: Floats, index: pd.Index | None, labels: list[str]) -> Any:
        """Drop the axes of length 1 from an array of rows x responses x models, and label the rest."""
        _, response_count, model_count = values.shape
        if response_count > 1:
            return values if model_count > 1 else attach_index(values[:, :, 0], index, self._response_names)
        return attach_index(values[:, 0], index, labels) if model_count > 1 else attach_index(values[:, 0, 0], index)


def _make_component_labels(numbers: Any) -> list[str]:
    return [f"Comp {number}" for number in numbers]
