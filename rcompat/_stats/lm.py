"""Linear models."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rcompat._formula import ModelFrame, Terms
from rcompat._inputs import build_model_data
from rcompat._output.call import r_function
from rcompat._runtime.serialization import public_result
from rcompat._runtime.types import Floats
from rcompat._runtime.validation import check_bool, check_float, match_arg, warn_user
from rcompat._stats.least_squares import compute_linear_predictor, solve_least_squares
from rcompat._stats.linear_fit import RENAMED_FIELDS, LinearFit, get_linear_fields, require_full_rank
from rcompat._stats.model import LogLikelihood
from rcompat._stats.predict import Prediction
from rcompat._stats.printing import format_call, format_coefficients, get_print_digits
from rcompat._stats.response import read_numeric_response
from rcompat._stats.source import ModelSource, read_row_values, read_row_weights, read_source
from rcompat._stats.summary import LmSummary, summarize_lm


@r_function("lm")
def lm(
    formula: str,
    data: Any,
    subset: Any = None,
    weights: Any = None,
    na_action: str | None = "na.omit",
    *,
    model: bool = True,
    x: bool = False,
    y: bool = False,
    singular_ok: bool = True,
    contrasts: Mapping[str, Any] | None = None,
    offset: Any = None,
) -> "Lm":
    """Fit a linear model by least squares, as R's `lm` does.

    Parameters
    ----------
    formula : str
        R's formula, such as "mpg ~ wt * factor(cyl)". The response is one numeric column.
    data : data frame
        pandas, Polars, or a dict of columns. The fit keeps it, and a pickle the part that the model used.
    subset : optional
        The rows to use: True/False for each, R's row numbers (from 1), or an R expression such as "cyl > 4".
    weights, offset : (n,) array or column name, optional
        One value for each row of `data`.
    na_action : {"na.omit", "na.exclude", "na.fail"}
        Rows with missing values are dropped; dropped but NaN in `fitted`, `residuals` and `predict`; or refused.
    model, x, y : bool
        Have no effect: the fit keeps its data, and `model_matrix(fit)` gives R's `x`.
    singular_ok : bool
        Whether to allow aliased columns. They get NaN coefficients.
    contrasts : dict, optional
        For each factor that it names, a name such as "contr.sum", or a matrix with a row for each level.

    Returns
    -------
    Lm

    Examples
    --------
    >>> from rcompat import coef, data, lm
    >>> coef(lm("mpg ~ wt", data("mtcars"))).round(3).to_dict()
    {'(Intercept)': 37.285, 'wt': -5.344}
    """
    for name, value in {"model": model, "x": x, "y": y}.items():
        check_bool(value, name)
    source, frame = read_source(
        formula, data, subset, na_action, {"weights": weights, "offset": offset}, contrasts=contrasts
    )
    fit = _fit_lm(source, frame, frame.terms)
    require_full_rank(fit, singular_ok)
    return fit


def _fit_lm(source: ModelSource, frame: ModelFrame, terms: Terms) -> "Lm":
    data = build_model_data(frame, terms, avoid_copy=True)
    x, y = data.x.values, read_numeric_response(data.y, data.response_name).copy()
    weights, offset = read_row_weights(data.per_row), read_row_values(data.per_row, "offset")
    solution = solve_least_squares(x, y if offset is None else y - offset, weights, terms.intercept)
    eta = compute_linear_predictor(x, solution.coefficients, terms.intercept)
    if offset is not None:
        eta += offset
    df_residual = (len(y) if weights is None else int(np.count_nonzero(weights))) - len(solution.estimable)
    if df_residual == 0:  # the residuals are exactly zero; remove the rounding error
        eta = y if weights is None else np.where(weights > 0, y, eta)
    data_fields = get_linear_fields(source, frame, data)
    return Lm(
        **data_fields,
        _solution=solution,
        _response=y,
        _eta=eta,
        _prior_weights=weights,
        offset=offset,
        df_residual=df_residual,
    )


@np.errstate(divide="ignore")
def compute_lm_criterion(rss: Any, parameter_count: Any, n: int, scale: float, k: float) -> Any:
    """AIC apart from a constant, or Mallows' Cp if `scale`, the error variance, is known."""
    return (rss / scale - n if scale > 0 else n * np.log(rss / n)) + k * parameter_count


@public_result("rcompat", renamed=RENAMED_FIELDS)
@dataclass(eq=False, repr=False, kw_only=True)
class Lm(LinearFit):
    """The result of `lm`.

    Attributes
    ----------
    coefficients : Series
        NaN where a column is aliased.
    fitted_values, residuals : (n,) Series or array
        Of the rows used.
    weights, offset : (n,) array or None
    rank, df_residual : int
    deviance : float
        The weighted residual sum of squares.
    assign : (p,) array
        The number of each coefficient's term, from 1. The intercept's is 0.
    formula, terms, call
        The formula as a string and as R's terms object, and the call in R's spelling.
    dropped : array
        Positions, from 0, of the rows omitted for missing values.
    anova, keep
        The record of the search, in a result of `step` or `stepAIC`.

    Examples
    --------
    >>> from rcompat import data, lm
    >>> fit = lm("mpg ~ wt", data("mtcars"))
    >>> fit.rank, fit.df_residual, round(fit.deviance, 2)
    (2, 30, 278.32)
    """

    @property
    def weights(self) -> Floats | None:
        """The weights of the rows used, or None."""
        return self._prior_weights

    @r_function("summary")
    def summary(self, correlation: bool = False) -> LmSummary:
        """Standard errors, tests and R-squared. With `correlation`, also the correlations of the coefficients."""
        return summarize_lm(self, check_bool(correlation, "correlation"))

    @r_function("predict")
    def predict(
        self,
        newdata: Any = None,
        se_fit: bool = False,
        scale: float | None = None,
        df: float = math.inf,
        interval: str = "none",
        level: float = 0.95,
        type: str = "response",
        terms: Any = None,
        *,
        pred_var: Any = None,
        weights: Any = None,
    ) -> Any:
        """R's `predict.lm`.

        Parameters
        ----------
        newdata : data frame, optional
            By default the rows of the fit. A row with a missing value gets NaN.
        se_fit : bool
            Return a dict of `fit`, `se_fit`, `df` and `residual_scale`.
        scale, df : float, optional
            A residual standard deviation to use in place of the fit's, and its degrees of freedom.
        interval : {"none", "confidence", "prediction"}
            Return the columns `fit`, `lwr` and `upr`, with coverage `level`.
        type : {"response", "terms"}
            "terms" gives one centred column for each term, or for those that `terms` names.
        pred_var, weights : float or (m,) array, optional
            The variance of new observations, or the weights that divide the residual variance to give it. Text names a
            column of `newdata`, or is an R expression. A Series must have the index of `newdata`.

        Returns
        -------
        (m,) or (m, k) array, or dict
            pandas objects, with its index, if `newdata` is pandas.

        Examples
        --------
        >>> from rcompat import data, lm
        >>> lm("mpg ~ wt", data("mtcars")).predict({"wt": [3]}, interval="confidence").round(2).tolist()
        [[21.25, 20.12, 22.38]]
        """
        interval = match_arg(interval, "interval", ("none", "confidence", "prediction"))
        level, se_fit = check_float(level, "level", 0, 1), check_bool(se_fit, "se_fit")
        df = math.inf if isinstance(df, float) and df == math.inf else check_float(df, "df", 1e-9)
        if scale is None:
            variance, df = self._estimate_dispersion(), self.df_residual
        else:
            variance = check_float(scale, "scale", 0) ** 2
        prediction = Prediction(self, newdata)
        if match_arg(type, "type", ("response", "terms")) == "terms":
            if interval != "none":
                raise ValueError('interval is not available with type="terms". Use se_fit=True.')
            values, unscaled, labels = prediction.split_by_term(terms)
            fit = prediction.label_rows(values, labels)
        elif interval == "none" and not se_fit:
            return prediction.label_rows(prediction.eta)
        else:
            unscaled, labels = prediction.compute_unscaled_variances(), None
            variances = variance * unscaled
            if interval == "prediction":
                variances += self._get_new_variance(prediction, variance, pred_var, weights)
            if interval == "none":
                fit = prediction.label_rows(prediction.eta)
            else:
                fit = _compute_intervals(prediction, variances, level, df)
        if not se_fit:
            return fit
        errors = prediction.label_rows(np.sqrt(variance * unscaled), labels)
        return {"fit": fit, "se_fit": errors, "df": df, "residual_scale": math.sqrt(variance)}

    def _get_new_variance(self, prediction: Prediction, variance: float, pred_var: Any, weights: Any) -> Any:
        if pred_var is not None:
            return prediction.read_nonnegative_values(pred_var, "pred_var")
        if weights is None and prediction.is_training:
            weights = self._prior_weights
        if weights is not None:
            with np.errstate(divide="ignore"):
                return variance / prediction.read_nonnegative_values(weights, "weights")
        if self._prior_weights is not None:
            warn_user(
                "The fit is weighted, and its prediction intervals assume a weight of 1. Give weights= to change that."
            )
        return variance

    def _get_working_weights(self) -> Floats | None:
        return self._prior_weights

    def _has_fixed_dispersion(self) -> bool:
        return False

    def _get_means(self) -> Floats:
        return self._eta

    def _compute_residuals(self, residual_type: str) -> Floats:
        residuals = self._response - self._eta
        return (
            residuals
            if self._prior_weights is None or residual_type in ("working", "response")
            else residuals * np.sqrt(self._prior_weights)
        )

    def _get_deviance(self) -> float:
        residuals = self._compute_residuals("pearson")
        return float(residuals @ residuals)

    def _estimate_dispersion(self) -> float:
        return self._get_deviance() / self.df_residual if self.df_residual else math.nan

    def _compute_log_likelihood(self) -> LogLikelihood:
        n, weights = self._count_observations(), self._prior_weights
        log_weight_sum = 0.0 if weights is None else np.log(weights[weights > 0]).sum()
        criterion = compute_lm_criterion(self._get_deviance(), 0, n, 0, 0) + n * (math.log(2 * math.pi) + 1)
        return LogLikelihood(float(log_weight_sum - criterion) / 2, self.rank + 1, n)

    def _extract_aic(self, scale: float, k: float) -> tuple[int, float]:
        row_count = len(self._rows)
        edf = row_count - self.df_residual
        return edf, float(compute_lm_criterion(self._get_deviance(), edf, row_count, scale, k))

    def _refit(self, frame: ModelFrame, terms: Terms) -> "Lm":
        return _fit_lm(self._source, frame, terms)

    def _call_again(self, formula: Any, **arguments: Any) -> "Lm":
        return lm(formula, **arguments)

    def text(self, digits: int | None = None) -> str:
        """Format the fit as R's `print(fit, digits)` does."""
        coefficients = format_coefficients(self._estimates, self._names, get_print_digits(digits))
        return "\n".join(["", "Call:", format_call(self.call), "", *coefficients, ""])

    __repr__ = text


@np.errstate(invalid="ignore")
def _compute_intervals(prediction: Prediction, variances: Floats, level: float, df: float) -> Any:
    from scipy.special import stdtrit

    half_widths = (np.inf if level == 1 else abs(stdtrit(df, (1 - level) / 2))) * np.sqrt(variances)
    return prediction.label_rows(
        np.column_stack([prediction.eta, prediction.eta - half_widths, prediction.eta + half_widths]),
        ["fit", "lwr", "upr"],
    )
