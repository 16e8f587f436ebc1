"""`coxph`: fitting a Cox proportional hazards model."""

from dataclasses import asdict, dataclass
from typing import Any, TypedDict, Unpack

import numpy as np

from rcompat._data import align_to_columns
from rcompat._formula import ModelFrame, Terms
from rcompat._inputs import as_vector
from rcompat._output import r_function
from rcompat._runtime import (
    Floats,
    check_bool,
    check_float,
    check_int,
    match_arg,
    public_result,
    single_threaded_blas,
    suggest_name,
)
from rcompat._stats import ModelSource, get_data_fields, read_source
from rcompat._survival.cox_design import build_design
from rcompat._survival.cox_fit import CoxFit
from rcompat._survival.cox_model import compute_predictor
from rcompat._survival.hazards import Hazards, RiskSets
from rcompat._survival.newton import CoxControl, CoxProblem, Iterate, center_columns, invert_semidefinite
from rcompat._survival.sample import SurvivalSample, read_sample, refuse_unported

_UNPORTED = ("cluster", "id", "tt", "istate", "statedata", "nocenter")


class ControlOptions(TypedDict, total=False):
    """The arguments of R's `coxph.control`."""

    eps: float
    toler_chol: float
    iter_max: int
    toler_inf: float
    timefix: bool


@r_function("coxph", also=(*ControlOptions.__annotations__, *_UNPORTED))
def coxph(
    formula: str,
    data: Any,
    weights: Any = None,
    subset: Any = None,
    na_action: str | None = "na.omit",
    init: Any = None,
    control: ControlOptions | None = None,
    ties: str = "efron",
    singular_ok: bool = True,
    robust: bool | None = None,
    model: bool = False,
    x: bool = False,
    y: bool = True,
    *,
    method: str | None = None,
    **options: Unpack[ControlOptions],
) -> "Coxph":
    """Fit a Cox proportional hazards model by maximum partial likelihood, as R's `coxph` does.

    Parameters
    ----------
    formula : str
        Such as "Surv(time, status) ~ age + sex + strata(center)". The response may be `Surv(start, stop, status)`,
        and `offset()` adds a term with the coefficient 1.
    data : data frame
        pandas, Polars, or a dict of columns.
    weights : (n,) array, column name or R expression, optional
        Positive case weights.
    subset : optional
        The rows to use: True/False for each, R's row numbers (from 1), or an R expression such as "age > 50".
    na_action : {"na.omit", "na.exclude", "na.fail"}
        Rows with missing values are dropped; dropped but NaN in `residuals` and `predict`; or refused.
    init : (p,) array, optional
        The initial coefficients, by default zero.
    control : dict, optional
        Any of `eps` (1e-9), `iter_max` (20), `toler_chol`, `toler_inf` and `timefix`, which are also keywords.
    ties, method : {"efron", "breslow"}
        The approximation for tied event times, under either name.
    singular_ok : bool
        Whether to allow aliased columns. They get NaN coefficients.
    robust : bool, optional
        Use the sandwich estimate of the variance. By default only if some weight is not a whole number.
    model, x, y : bool
        Have no effect: the fit's `x` and `y` are always available.

    Returns
    -------
    Coxph

    Examples
    --------
    >>> from rcompat.survival import coxph
    >>> trial = {"time": [1, 2, 3, 4, 5, 6], "status": [1, 1, 1, 0, 1, 1], "dose": [0, 1, 0, 1, 0, 1]}
    >>> print(round(coxph("Surv(time, status) ~ dose", trial).coefficients["dose"], 3))
    -1.208
    """
    refuse_unported("coxph", formula, data, options, _UNPORTED)
    ties = match_arg(ties if method is None else method, "ties", ("efron", "breslow", "exact"))
    if ties == "exact":
        raise ValueError('ties="exact" is not ported. Use "efron", which approximates it closely, or "breslow".')
    for name, value in {"model": model, "x": x, "y": y}.items():
        check_bool(value, name)
    settings = _read_control(control, {name: value for name, value in options.items() if name not in _UNPORTED})
    robust = None if robust is None else check_bool(robust, "robust")
    source, frame = read_source(formula, data, subset, na_action, {"weights": weights}, drop_unused_levels=False)
    fit = _fit_coxph(source, frame, frame.terms, ties, robust, settings, init)
    if not check_bool(singular_ok, "singular_ok") and fit._is_aliased.any():
        name = fit._design.names[fit._is_aliased.argmax()]
        raise ValueError(f"The column {name!r} is a combination of earlier ones, and singular_ok is False.")
    return fit


def _read_control(control: Any, keywords: dict[str, Any]) -> CoxControl:
    if control is not None and not isinstance(control, dict):
        raise TypeError(f'control must be a dict such as {{"iter_max": 50}}, not a {type(control).__name__}.')
    settings = {str(name).replace(".", "_"): value for name, value in (control or {}).items()} | keywords
    defaults = asdict(CoxControl())
    for name in settings.keys() - defaults.keys():
        raise ValueError(f"control has no setting {name!r}.{suggest_name(name, defaults)}")
    eps = check_float(settings.get("eps", defaults["eps"]), "eps", 1e-300)
    settings = defaults | {"toler_inf": eps**0.5} | settings
    return CoxControl(
        eps=eps,
        toler_chol=check_float(settings["toler_chol"], "toler_chol", 0),
        iter_max=check_int(settings["iter_max"], "iter_max", 0),
        toler_inf=check_float(settings["toler_inf"], "toler_inf", 0),
        timefix=check_bool(settings["timefix"], "timefix"),
    )


@public_result("rcompat.survival", added={"_saved_concordance": None, "_saved_residuals": None})
@dataclass(eq=False, repr=False, kw_only=True)
class Coxph(CoxFit):
    """The result of `coxph`.

    Attributes
    ----------
    coefficients : Series
        NaN where aliased.
    var : (p, p) array
        The covariance of the coefficients, zero where aliased.
    naive_var : (p, p) array or None
        The inverse of the information, if `var` is the robust estimate.
    loglik : (2,) array
        The log partial likelihood at the initial and the final coefficients. A null model has one value.
    score, wald_test, rscore : float
        The score, Wald and (if robust) robust score statistics, for the initial coefficients.
    iter : int
    means : Series
        The value of each column at which the linear predictor is zero.
    linear_predictors, residuals : (n,) Series or array
        The residuals are martingale residuals.
    concordance : Series
        The counts of pairs, Harrell's C and its standard error.
    n, nevent : int
    method : str
        The rule for ties.
    x : DataFrame
    y : Surv
    weights : (n,) array or None
    formula : str
    dropped : array
        The indices, from 0, of the rows omitted for missing values.

    Examples
    --------
    >>> from rcompat import data
    >>> from rcompat.survival import coxph
    >>> fit = coxph("Surv(qsec, am) ~ wt", data("mtcars"))
    >>> fit.n, fit.nevent
    (32, 13)
    """

    def _refit(self, frame: ModelFrame, terms: Terms) -> "Coxph":
        return _fit_coxph(self._source, frame, terms, self.method, self._robust, self._control, None)

    def _call_again(self, formula: str | Terms, **arguments: Any) -> "Coxph":
        options = {"ties": self.method, "robust": self._robust, "control": asdict(self._control)}
        return coxph(formula, **options | arguments)  # type: ignore[arg-type]


def _fit_coxph(
    source: ModelSource, frame: ModelFrame, terms: Terms, ties: str, robust: bool | None, control: CoxControl, init: Any
) -> Coxph:
    sample = read_sample(frame, terms, control.timefix)
    _require_positive_weights(sample)
    design, coding, columns = build_design(frame, terms)
    offset = None if frame.per_row.get("offset") is None else as_vector(frame.per_row["offset"], "offset").copy()
    risk_sets = RiskSets(sample, efron=ties == "efron")
    means, scales = center_columns(columns, risk_sets)
    problem = CoxProblem(risk_sets, columns, scales, 0.0 if offset is None else offset - offset.mean(), control)
    if init is not None:
        init = as_vector(align_to_columns([init] if np.isscalar(init) else init, "init", design.names), "init")
        if len(init) != len(columns):
            raise ValueError(f"init has {len(init)} values, but the model has {len(columns)} coefficients.")
    with single_threaded_blas():  # the products are small, and idle BLAS threads would spin beside the kernels
        result = problem.maximize(init)
    problem.warn_if_divergent(result)
    initial, final = result.initial, result.final

    covariance, robust_score = final.covariance, None
    if (sample.has_fractional_weights if robust is None else robust) and len(columns):
        covariance = final.covariance @ _compute_score_variance(problem, final) @ final.covariance
        robust_score = _compute_test_statistic(initial.score, _compute_score_variance(problem, initial), final)
    return Coxph(
        **get_data_fields(source, frame, coding),
        var=covariance,
        naive_var=None if robust_score is None else final.covariance,
        loglik=np.array([initial.log_likelihood, final.log_likelihood][: 2 if len(columns) else 1]),
        score=float(initial.score @ initial.newton_step),
        rscore=robust_score,
        wald_test=_compute_test_statistic(final.coefficients - initial.coefficients, covariance, final),
        iter=result.iteration_count,
        method=ties,
        _design=design,
        _sample=sample,
        _offset=offset,
        _estimates=final.coefficients,
        _means=means,
        _predictor=compute_predictor(columns, final.coefficients) + (0 if offset is None else offset),
        _robust=robust,
        _control=control,
    )


def _require_positive_weights(sample: SurvivalSample) -> None:
    if not sample.weights.all():
        raise ValueError("weights must be positive in coxph(), but some are 0. Leave those rows out with subset.")


def _compute_score_variance(problem: CoxProblem, iterate: Iterate) -> Floats:
    """Return the sum of the outer products of the rows' weighted score residuals."""
    hazards = Hazards(problem.risk_sets, iterate.coefficients @ problem.columns + problem.offset)
    residuals = hazards.compute_score_residuals(problem.columns) * problem.risk_sets.sample.weights
    return residuals @ residuals.T


def _compute_test_statistic(vector: Floats, covariance: Floats, final: Iterate) -> float:
    """Return the chi-squared statistic of `vector`, on the columns that `final` estimates."""
    columns = np.flatnonzero(~final.is_aliased & (covariance.diagonal() > 0))
    errors = np.sqrt(covariance.diagonal()[columns])
    correlation = covariance[np.ix_(columns, columns)] / np.outer(errors, errors)
    standardized = vector[columns] / errors
    return float(standardized @ invert_semidefinite(correlation, CoxControl.toler_chol) @ standardized)
