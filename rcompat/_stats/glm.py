"""Generalized linear models."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from rcompat._data import align_to_columns
from rcompat._formula import ModelFrame, Terms
from rcompat._inputs import as_vector, build_model_data
from rcompat._output.call import r_function
from rcompat._runtime.serialization import public_result
from rcompat._runtime.types import Floats
from rcompat._runtime.validation import check_bool, check_float, check_int, match_arg, suggest_name
from rcompat._stats.families import Family, as_family
from rcompat._stats.irls import GlmControl, compute_starting_means, fit_glm
from rcompat._stats.linear_fit import RENAMED_FIELDS, LinearFit, get_linear_fields, require_full_rank
from rcompat._stats.model import LogLikelihood
from rcompat._stats.predict import Prediction
from rcompat._stats.printing import (
    format_call,
    format_coefficients,
    format_missing_note,
    format_significant,
    get_print_digits,
)
from rcompat._stats.response import GlmResponse, compute_log_likelihood, read_glm_response
from rcompat._stats.source import ModelSource, read_row_values, read_row_weights, read_source
from rcompat._stats.summary import GlmSummary, compute_summary_fields

_RENAMED_GLM_FIELDS = RENAMED_FIELDS | {"residual_deviance": "_deviance"}
_RENAMED_GLM_FIELDS |= {name: f"_{name}" for name in ("control", "mu", "working_weights")}


@r_function("glm", also=["epsilon", "maxit"])
def glm(
    formula: str,
    family: Any = "gaussian",
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: str | None = "na.omit",
    start: Any = None,
    etastart: Any = None,
    mustart: Any = None,
    offset: Any = None,
    control: Mapping[str, Any] | None = None,
    *,
    model: bool = True,
    x: bool = False,
    y: bool = True,
    singular_ok: bool = True,
    contrasts: Mapping[str, Any] | None = None,
    **settings: Any,
) -> "Glm":
    """Fit a generalized linear model, with the iterations of R's `glm` and so with its digits.

    Parameters
    ----------
    formula : str
        A binomial response may be proportions, True/False, a factor whose first level is failure, two labels, or
        `cbind(successes, failures)`.
    family : str, function or Family
        "binomial", `binomial` or `binomial(link="probit")`.
    data, weights, subset, na_action, offset, model, x, y, singular_ok, contrasts
        As in `lm`.
    start : (p,) array, optional
        Coefficients to start from, the intercept first.
    etastart, mustart : (n,) array or column name, optional
        Linear predictors or means to start from.
    control : dict, optional
        `epsilon` (1e-8), the relative change in deviance at which to stop, and `maxit` (25). Both also work directly.

    Returns
    -------
    Glm

    Examples
    --------
    >>> from rcompat import binomial, coef, data, glm
    >>> coef(glm("am ~ wt", binomial, data("mtcars"))).round(3).to_dict()
    {'(Intercept)': 12.04, 'wt': -4.024}
    """
    if data is None and hasattr(family, "columns"):
        raise TypeError("The second argument of glm is the family, as in R. Pass the frame as data=.")
    for name, value in {"model": model, "x": x, "y": y}.items():
        check_bool(value, name)
    family = as_family(family)
    per_row = {"weights": weights, "offset": offset, "etastart": etastart, "mustart": mustart}
    source, frame = read_source(formula, data, subset, na_action, per_row, contrasts=contrasts)
    fit = _fit_glm(source, frame, frame.terms, family, _read_control(control, settings), start)
    require_full_rank(fit, singular_ok)
    return fit


def _read_control(control: Any, settings: dict[str, Any]) -> GlmControl:
    if control is not None and not isinstance(control, Mapping):
        raise TypeError(f'control must be a dict such as {{"maxit": 50}}, not a {type(control).__name__}.')
    options = {"epsilon": GlmControl.epsilon, "maxit": GlmControl.maxit, **(control or {}), **settings}
    for name in options.keys() - {"epsilon", "maxit"}:
        raise ValueError(
            f"control takes epsilon and maxit, not {name!r}.{suggest_name(str(name), ['epsilon', 'maxit'])}"
        )
    return GlmControl(check_float(options["epsilon"], "epsilon", 1e-300), check_int(options["maxit"], "maxit", 1))


def _fit_glm(
    source: ModelSource, frame: ModelFrame, terms: Terms, family: Family, control: GlmControl, start: Any
) -> "Glm":
    data = build_model_data(frame, terms, avoid_copy=True)
    x, offset = data.x.values, read_row_values(data.per_row, "offset")
    response = read_glm_response(data.y, data.response_name, read_row_weights(data.per_row), family)
    y, weights, trials = response
    if not weights.any():
        raise ValueError(f"The response {data.response_name} has no trials, which leaves no rows to fit.")
    if start is not None:
        names = ["(Intercept)"] * terms.intercept + list(data.x.names or ())
        start = align_to_columns([start] if np.isscalar(start) else start, "start", names)
        start = as_vector(start, "start", len(names))
    etastart, mustart = read_row_values(data.per_row, "etastart"), read_row_values(data.per_row, "mustart")
    if etastart is None and start is None:
        sizes = weights if trials is None else trials  # as in R, the start for counts ignores their weights
        etastart = family.linkfun(compute_starting_means(family, y, sizes) if mustart is None else mustart)
    fit = fit_glm(x, y, weights, offset, family, terms.intercept, start=start, etastart=etastart, control=control)
    rank, observation_count = len(fit.solution.estimable), int(np.count_nonzero(weights))
    parameter_count = rank + _estimates_dispersion(family)
    data_fields = get_linear_fields(source, frame, data)
    del x, data, etastart  # free their memory before the statistics allocate temporaries
    return Glm(
        **data_fields,
        _solution=fit.solution,
        _response=y.copy(),
        _eta=fit.eta,
        _prior_weights=weights,
        _start=None if start is None else start.copy(),
        offset=offset,
        df_residual=observation_count - rank,
        family=family,
        _control=control,
        _mu=fit.mu,
        _working_weights=fit.working_weights,
        _deviance=fit.deviance,
        null_deviance=_compute_null_deviance(response, offset, family, terms.intercept, fit.mu, control),
        df_null=observation_count - terms.intercept,
        aic=2 * (parameter_count - compute_log_likelihood(family, response, fit.mu, fit.deviance)),
        iter=fit.iterations,
        converged=fit.converged,
        boundary=fit.boundary,
    )


def _estimates_dispersion(family: Family) -> bool:
    return family.family in ("gaussian", "Gamma", "inverse.gaussian")


def _compute_null_deviance(
    response: GlmResponse, offset: Floats | None, family: Family, intercept: bool, mu: Floats, control: GlmControl
) -> float:
    y, weights, _ = response
    if intercept and offset is not None:
        x, etastart = np.empty((len(y), 0)), family.linkfun(mu)
        return fit_glm(x, y, weights, offset, family, True, etastart=etastart, control=control).deviance
    mean = weights @ y / weights.sum() if intercept else family.linkinv(0.0 if offset is None else offset)
    return float(family.dev_resids(y, mean, weights).sum())


@public_result("rcompat", renamed=_RENAMED_GLM_FIELDS, added={"_start": None})
@dataclass(eq=False, repr=False, kw_only=True)
class Glm(LinearFit):
    """The result of `glm`.

    Attributes
    ----------
    coefficients : Series
        NaN where a column is aliased.
    fitted_values, linear_predictors, y, prior_weights : (n,) Series or array
        Of the rows used.
    residuals, weights : (n,) Series or array
        The working residuals and weights, as in R.
    deviance, null_deviance, aic : float
    rank, df_residual, df_null : int
    iter : int
        The number of IRLS iterations.
    converged, boundary : bool
        Whether the iteration converged, and whether a step was halved to keep the means valid.
    family : Family
    offset, assign, formula, terms, call, dropped, anova, keep
        As in `Lm`.

    Examples
    --------
    >>> from rcompat import binomial, data, glm
    >>> fit = glm("am ~ wt", binomial, data("mtcars"))
    >>> round(fit.deviance, 3), round(fit.aic, 3), fit.iter
    (19.176, 23.176, 6)
    """

    _prior_weights: Floats
    _start: Floats | None
    family: Family
    _control: GlmControl
    _mu: Floats
    _working_weights: Floats
    _deviance: float
    null_deviance: float
    df_null: int
    aic: float
    iter: int
    converged: bool
    boundary: bool

    _is_glm = True

    @property
    def linear_predictors(self) -> Any:
        """The linear predictor of each row used, with the offset."""
        return self._label_rows(self._eta)

    @property
    def y(self) -> Any:
        """The response of each row used; for the binomial family, a proportion."""
        return self._label_rows(self._response)

    @property
    def weights(self) -> Any:
        """The working weights of the last iteration."""
        return self._label_rows(self._working_weights)

    @property
    def prior_weights(self) -> Any:
        """The given weights, times the trials if the response has counts."""
        return self._label_rows(self._prior_weights)

    @r_function("summary")
    def summary(self, dispersion: float | None = None, correlation: bool = False) -> GlmSummary:
        """Standard errors and tests, at a known `dispersion` if one is given."""
        known_dispersion = None if dispersion is None else check_float(dispersion, "dispersion", 0)
        statistic = "t" if known_dispersion is None and not self.family.has_fixed_dispersion else "z"
        dispersion = self._estimate_dispersion() if known_dispersion is None else known_dispersion
        return GlmSummary(
            **compute_summary_fields(self, dispersion, statistic, check_bool(correlation, "correlation")),
            family=self.family,
            deviance=self._deviance,
            null_deviance=self.null_deviance,
            df_null=self.df_null,
            aic=self.aic,
            iter=self.iter,
            deviance_resid=self.resid(),
        )

    @r_function("predict")
    def predict(
        self,
        newdata: Any = None,
        type: str = "link",
        se_fit: bool = False,
        dispersion: float | None = None,
        terms: Any = None,
    ) -> Any:
        """R's `predict.glm`.

        Parameters
        ----------
        newdata : data frame, optional
            By default the rows of the fit. A row with a missing value gets NaN.
        type : {"link", "response", "terms"}
            The linear predictor, the mean, or one centred column for each term (or for those that `terms` names).
        se_fit : bool
            Return a dict of `fit`, `se_fit` and `residual_scale`, at a known `dispersion` if one is given.

        Returns
        -------
        (m,) or (m, k) array, or dict
            pandas objects, with its index, if `newdata` is pandas.

        Examples
        --------
        >>> from rcompat import binomial, data, glm
        >>> glm("am ~ wt", binomial, data("mtcars")).predict({"wt": [3]}, type="response").round(3).tolist()
        [0.492]
        """
        prediction_type, se_fit = match_arg(type, "type", ("link", "response", "terms")), check_bool(se_fit, "se_fit")
        known_dispersion = None if dispersion is None else check_float(dispersion, "dispersion", 0)
        prediction = Prediction(self, newdata)
        if prediction_type == "terms":
            values, unscaled, labels = prediction.split_by_term(terms)
        else:
            values, labels = prediction.eta if prediction_type == "link" else self.family.linkinv(prediction.eta), None
        if not se_fit:
            return prediction.label_rows(values, labels)
        if prediction_type != "terms":
            with np.errstate(all="ignore"):
                unscaled = prediction.compute_unscaled_variances() * (
                    1.0 if prediction_type == "link" else self.family.mu_eta(prediction.eta) ** 2
                )
        scale = math.sqrt(known_dispersion or self._estimate_dispersion())
        errors = prediction.label_rows(scale * np.sqrt(unscaled), labels)
        return {"fit": prediction.label_rows(values, labels), "se_fit": errors, "residual_scale": scale}

    def _get_working_weights(self) -> Floats:
        return self._working_weights

    def _has_fixed_dispersion(self) -> bool:
        return self.family.has_fixed_dispersion

    def _get_means(self) -> Floats:
        return self._mu

    def _compute_residuals(self, residual_type: str) -> Floats:
        response_residuals = self._response - self._mu
        if residual_type == "working":
            return response_residuals / self.family.mu_eta(self._eta)
        if residual_type == "pearson":
            return response_residuals * np.sqrt(self._prior_weights / self.family.variance(self._mu))
        if residual_type == "deviance":
            unit_deviances = np.maximum(self.family.dev_resids(self._response, self._mu, self._prior_weights), 0)
            return (
                np.sign(response_residuals) * np.sqrt(unit_deviances)
                if self.df_residual
                else np.zeros(len(response_residuals))
            )
        return response_residuals

    def _get_deviance(self) -> float:
        return self._deviance

    def _estimate_dispersion(self) -> float:
        if self.family.has_fixed_dispersion:
            return 1.0
        pearson = float(self._working_weights @ self._compute_residuals("working") ** 2)
        return pearson / self.df_residual if self.df_residual else math.nan

    def _compute_log_likelihood(self) -> LogLikelihood:
        parameter_count = self.rank + _estimates_dispersion(self.family)
        return LogLikelihood(parameter_count - self.aic / 2, parameter_count, len(self._rows))

    def _extract_aic(self, scale: float, k: float) -> tuple[int, float]:
        edf = len(self._rows) - self.df_residual
        return edf, self.aic + (k - 2) * edf

    def _refit(self, frame: ModelFrame, terms: Terms) -> "Glm":
        return _fit_glm(self._source, frame, terms, self.family, self._control, None)

    def _call_again(self, formula: Any, **arguments: Any) -> "Glm":
        has_same_terms = isinstance(formula, str) or formula.terms == self.terms.terms
        options: dict[str, Any] = {"family": self.family, "control": asdict(self._control)}
        options["start"] = self._start if has_same_terms else None
        return glm(formula, **options | arguments)

    def text(self, digits: int | None = None) -> str:
        """Format the fit as R's `print(fit, digits)` does."""
        digits = get_print_digits(digits)
        lines = ["", "Call:  " + format_call(self.call), "", *format_coefficients(self._estimates, self._names, digits)]
        lines += [""] if len(self.assign) else ["", ""]
        lines += [f"Degrees of Freedom: {self.df_null} Total (i.e. Null);  {self.df_residual} Residual"]
        lines += format_missing_note(len(self.dropped))
        lines += [f"Null Deviance:\t    {format_significant(self.null_deviance, digits)} "]
        aic = "NA" if self.family.family.startswith("quasi") else format_significant(self.aic, digits)
        return "\n".join([*lines, f"Residual Deviance: {format_significant(self._deviance, digits)} \tAIC: {aic}"])

    __repr__ = text
