"""R's summaries of `lm` and `glm` fits."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rcompat._output.call import Call
from rcompat._output.format import format_number, format_numbers, format_pval, zapsmall
from rcompat._output.labels import attach_index, label_numbers, make_label_index, make_square_frame
from rcompat._output.printing import format_vector
from rcompat._runtime.serialization import public_result
from rcompat._runtime.types import Bools, Floats
from rcompat._runtime.validation import warn_user
from rcompat._stats.families import Family
from rcompat._stats.linear_fit import LinearFit
from rcompat._stats.printing import (
    format_call,
    format_coefficient_table,
    format_correlations,
    format_missing_note,
    format_significant,
    get_print_digits,
)

_MAX_LISTED_DF = 5  # up to this many degrees of freedom, residuals are printed one by one
_PERFECT_FIT_RATIO = 1e-30  # a residual variance this small, relative to the squared fitted values, is rounding error

# The fields of pickle formats 1 and 2, with their current names.
_RENAMED_FIELDS = {name: f"_{name}" for name in ("names", "is_aliased", "table", "statistic")}
_RENAMED_FIELDS |= {
    "unscaled": "_unscaled_covariance",
    "n_dropped": "_dropped_count",
    "correlated": "_prints_correlation",
}
_RENAMED_LM_FIELDS = _RENAMED_FIELDS | {name: f"_{name}" for name in ("index", "row_names", "f_value", "df_model")}
_RENAMED_LM_FIELDS |= {"scaled_residuals": "_residuals", "weighted": "_is_weighted"}


@dataclass(eq=False, repr=False, kw_only=True)
class _Summary:
    call: Call | None
    _names: list[str]
    _is_aliased: Bools
    _table: Floats
    _statistic: str  # "t" or "z"
    _unscaled_covariance: Floats
    dispersion: float
    df_residual: int
    _dropped_count: int
    _prints_correlation: bool

    @property
    def coefficients(self) -> pd.DataFrame:
        """The estimate, standard error, test statistic and p-value of each coefficient that is not aliased."""
        return attach_index(self._table.copy(), make_label_index(self._get_estimable_names()), self._get_column_names())

    @property
    def aliased(self) -> pd.Series:
        """Whether each coefficient is aliased."""
        return label_numbers(self._is_aliased.copy(), self._names)

    @property
    def df(self) -> Any:
        """The rank, the residual degrees of freedom, and the number of coefficients with aliased ones."""
        return np.array([len(self._table), self.df_residual, len(self._names)])

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        """The covariance matrix of the estimable coefficients, divided by the dispersion."""
        return self._label_matrix(self._unscaled_covariance)

    @property
    def correlation(self) -> pd.DataFrame:
        """The correlation matrix of the estimable coefficients."""
        return self._label_matrix(self._compute_correlations())

    def coef(self) -> pd.DataFrame:
        """The table of `coefficients`."""
        return self.coefficients

    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients, NaN where they are aliased."""
        return make_square_frame(
            self.dispersion * self._unscaled_covariance, self._names, np.flatnonzero(~self._is_aliased)
        )

    def _get_estimable_names(self) -> list[str]:
        return [name for name, aliased in zip(self._names, self._is_aliased.tolist(), strict=True) if not aliased]

    def _get_column_names(self) -> list[str]:
        return ["Estimate", "Std. Error", f"{self._statistic} value", f"Pr(>|{self._statistic}|)"]

    def _label_matrix(self, matrix: Floats) -> pd.DataFrame:
        return make_square_frame(matrix.copy(), self._get_estimable_names())

    def _compute_correlations(self) -> Floats:
        standard_deviations = np.sqrt(self._unscaled_covariance.diagonal())
        return self._unscaled_covariance / np.outer(standard_deviations, standard_deviations)

    def _format(self, before: list[str], after: list[str], digits: int) -> str:
        tests = format_coefficient_table(self._table, self._is_aliased, self._names, self._get_column_names(), digits)
        correlations = (
            format_correlations(self._compute_correlations(), self._get_estimable_names(), digits)
            if self._prints_correlation
            else []
        )
        return "\n".join(["", "Call:", format_call(self.call), "", *before, *tests, "", *after, *correlations, ""])


@np.errstate(all="ignore")
def compute_summary_fields(
    fit: LinearFit, dispersion: float, statistic: str, prints_correlation: bool
) -> dict[str, Any]:
    """The fields that both summaries have. `statistic` is "t" for an estimated `dispersion` and "z" for a known one."""
    from scipy.special import ndtr, stdtr

    unscaled = fit._compute_unscaled_covariance()
    estimates = fit._solution.coefficients[fit._solution.estimable]
    errors = np.sqrt(dispersion * unscaled.diagonal())
    statistics = estimates / errors
    tails = ndtr(-np.abs(statistics)) if statistic == "z" else stdtr(fit.df_residual, -np.abs(statistics))
    return {
        "call": fit.call,
        "_names": fit._names,
        "_is_aliased": np.isnan(fit._estimates),
        "_table": np.array([estimates, errors, statistics, 2 * tails]).T,
        "_statistic": statistic,
        "_unscaled_covariance": unscaled,
        "dispersion": dispersion,
        "df_residual": fit.df_residual,
        "_dropped_count": len(fit.dropped),
        "_prints_correlation": prints_correlation,
    }


@public_result("rcompat", renamed=_RENAMED_LM_FIELDS)
@dataclass(eq=False, repr=False, kw_only=True)
class LmSummary(_Summary):
    """The summary of an `lm`.

    Attributes
    ----------
    coefficients, cov_unscaled, correlation : DataFrame
    sigma, r_squared, adj_r_squared : float
    fstatistic : Series or None
        `value`, `numdf` and `dendf`; None if the model has no more than an intercept.
    residuals : (n,) Series or array
        Multiplied by the square roots of the weights.
    aliased : Series
    df : (3,) array
        The rank, the residual degrees of freedom and the number of coefficients.

    Examples
    --------
    >>> from rcompat import data, lm, summary
    >>> round(summary(lm("mpg ~ wt", data("mtcars"))).r_squared, 4)
    0.7528
    """

    _residuals: Floats
    _index: pd.Index | None
    _row_names: list[str] | None  # kept only if they are printed
    _is_weighted: bool
    r_squared: float
    adj_r_squared: float
    _f_value: float
    _df_model: int

    @property
    def residuals(self) -> Any:
        """The residuals, multiplied by the square roots of the weights."""
        return attach_index(self._residuals.copy(), self._index)

    @property
    def sigma(self) -> float:
        """The residual standard error."""
        return math.sqrt(self.dispersion)

    @property
    def fstatistic(self) -> pd.Series | None:
        """The F statistic of the model against its intercept, with its degrees of freedom."""
        values = np.array([self._f_value, self._df_model, self.df_residual])
        return label_numbers(values, ["value", "numdf", "dendf"]) if self._df_model else None

    def text(self, digits: int | None = None) -> str:
        """Format the summary as R's `print(summary, digits)` does."""
        digits = get_print_digits(digits)
        before = ["Weighted " * self._is_weighted + "Residuals:", self._format_residuals(digits), ""]
        sigma = format_significant(self.sigma, digits)
        error = f"Residual standard error: {sigma} on {self.df_residual} degrees of freedom"
        return self._format(
            before, [error, *format_missing_note(self._dropped_count), *self._format_model_test(digits)], digits
        )

    __repr__ = text

    def _format_residuals(self, digits: int) -> str:
        residuals = self._residuals
        if self.df_residual > _MAX_LISTED_DF:
            quartiles = zapsmall(np.quantile(residuals, [0, 0.25, 0.5, 0.75, 1]), digits + 1)
            return format_vector(quartiles, ["Min", "1Q", "Median", "3Q", "Max"], digits=digits)
        if self.df_residual:
            return format_vector(residuals, self._row_names, digits=digits)
        return f"ALL {len(self._table)} residuals are 0: no residual degrees of freedom!"

    def _format_model_test(self, digits: int) -> list[str]:
        from scipy.special import fdtrc

        if not self._df_model:
            return []
        r_squared, adjusted, f_value = (
            (format(value, f".{digits}g") if math.isfinite(value) else format_number(value)).rjust(digits + 1)
            for value in (self.r_squared, self.adj_r_squared, self._f_value)
        )
        p_value = format_pval(fdtrc(self._df_model, self.df_residual, self._f_value), digits)[0]
        return [
            f"Multiple R-squared:  {r_squared},\tAdjusted R-squared:  {adjusted} ",
            f"F-statistic: {f_value} on {self._df_model} and {self.df_residual} DF,  p-value: {p_value}",
        ]


def summarize_lm(fit: LinearFit, prints_correlation: bool) -> LmSummary:
    """R's `summary.lm`. R-squared is about zero if there is no intercept, and leaves out any offset."""
    residuals, variance = fit._compute_residuals("pearson"), np.float64(fit._estimate_dispersion())
    weights = np.ones(len(residuals)) if fit._prior_weights is None else fit._prior_weights
    explained = fit._eta if fit.offset is None else fit._eta - fit.offset
    if variance < _PERFECT_FIT_RATIO * (explained @ explained) / len(explained):
        warn_user("The fit is perfect up to rounding error, so its standard errors and tests mean nothing.")
    intercept, df_model = fit.terms.intercept, fit.rank - fit.terms.intercept
    with np.errstate(all="ignore"):
        model_squares = weights @ np.square(explained - (weights @ explained / weights.sum() if intercept else 0))
        r_squared = model_squares / (model_squares + residuals @ residuals) if df_model else np.float64(0)
        adjusted = 1 - (1 - r_squared) * (fit.df_residual + df_model) / fit.df_residual if df_model else 0
        f_value = model_squares / df_model / variance
    return LmSummary(
        **compute_summary_fields(fit, float(variance), "t", prints_correlation),
        _residuals=residuals,
        _index=fit._source.get_index(fit._rows),
        _row_names=fit._get_row_names() if fit.df_residual <= _MAX_LISTED_DF else None,
        _is_weighted=bool(weights.min() < weights.max()),
        r_squared=float(r_squared),
        adj_r_squared=float(adjusted),
        _f_value=float(f_value),
        _df_model=df_model,
    )


@public_result("rcompat", renamed=_RENAMED_FIELDS)
@dataclass(eq=False, repr=False, kw_only=True)
class GlmSummary(_Summary):
    """The summary of a `glm`.

    Attributes
    ----------
    coefficients, cov_unscaled, cov_scaled, correlation : DataFrame
    dispersion, deviance, null_deviance, aic : float
    df_residual, df_null, iter : int
    deviance_resid : (n,) Series or array
    aliased : Series
    df : (3,) array
        The rank, the residual degrees of freedom and the number of coefficients.
    family : Family

    Examples
    --------
    >>> from rcompat import binomial, data, glm, summary
    >>> print(summary(glm("am ~ wt", binomial, data("mtcars"))).coefficients.loc["wt", "z value"].round(3))
    -2.801
    """

    family: Family
    deviance: float
    null_deviance: float
    df_null: int
    aic: float
    iter: int
    deviance_resid: Any

    @property
    def cov_scaled(self) -> pd.DataFrame:
        """The covariance matrix of the estimable coefficients."""
        return self._label_matrix(self.dispersion * self._unscaled_covariance)

    def text(self, digits: int | None = None) -> str:
        """Format the summary as R's `print(summary, digits)` does."""
        digits = get_print_digits(digits)
        deviances = format_numbers([self.null_deviance, self.deviance], max(5, digits + 1), nan="NaN")
        dfs = format_numbers([self.df_null, self.df_residual])
        dispersion = format_number(self.dispersion, None)
        after = [
            f"(Dispersion parameter for {self.family.family} family taken to be {dispersion})",
            "",
            f"    Null deviance: {deviances[0]}  on {dfs[0]}  degrees of freedom",
            f"Residual deviance: {deviances[1]}  on {dfs[1]}  degrees of freedom",
            *format_missing_note(self._dropped_count),
            f"AIC: {format_number(self.aic, max(4, digits + 1), nan='NA' if 'quasi' in self.family.family else 'NaN')}",
            "",
            f"Number of Fisher Scoring iterations: {self.iter}",
        ]
        return self._format([], after, digits)

    __repr__ = text
