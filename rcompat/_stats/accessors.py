"""R's accessor functions of a fitted model, and `update`."""

import math
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from rcompat._output import Call, r_function
from rcompat._output.spelling import find_variable_name
from rcompat._runtime import Floats, check_float, warn_user
from rcompat._stats.model import ModelFit, copy_call, require_fit

Fit = TypeVar("Fit", bound=ModelFit)


@r_function("AIC")
def AIC(object: ModelFit, *others: ModelFit, k: float = 2) -> Any:
    """Compute minus twice the log-likelihood plus `k` for each parameter, the error variance included.

    Parameters
    ----------
    object, *others : result of `lm`, `glm` or `coxph`
    k : float
        The penalty for each parameter.

    Returns
    -------
    float or DataFrame
        For several fits, the columns `df` and `AIC`, indexed by their variables' names, or else their formulas.

    Examples
    --------
    >>> from rcompat import AIC, data, lm
    >>> round(AIC(lm("mpg ~ wt", data("mtcars"))), 4)
    166.0294
    """
    return _compute_criteria("AIC", (object, *others), check_float(k, "k"))


@r_function("BIC")
def BIC(object: ModelFit, *others: ModelFit) -> Any:
    """Compute `AIC` with `k` equal to the logarithm of the number of observations.

    Parameters
    ----------
    object, *others : result of `lm`, `glm` or `coxph`

    Returns
    -------
    float or DataFrame
        For several fits, the columns `df` and `BIC`.

    Examples
    --------
    >>> from rcompat import BIC, data, lm
    >>> round(BIC(lm("mpg ~ wt", data("mtcars"))), 4)
    170.4266
    """
    return _compute_criteria("BIC", (object, *others), None)


def _compute_criteria(name: str, fits: tuple[ModelFit, ...], k: float | None) -> Any:
    likelihoods = [require_fit(fit, name)._compute_log_likelihood() for fit in fits]
    values = [float(-2 * value + (math.log(nobs) if k is None else k) * df) for value, df, nobs in likelihoods]
    if len(fits) == 1:
        return values[0]
    if len({likelihood.nobs for likelihood in likelihoods}) > 1:
        warn_user(f"These models were fitted to different numbers of rows, so their {name}s cannot be compared.")
    labels = [find_variable_name(fit) or fit.formula for fit in fits]
    return pd.DataFrame({"df": [likelihood.df for likelihood in likelihoods], name: values}, labels)


@r_function("extractAIC")
def extractAIC(fit: ModelFit, scale: float = 0, k: float = 2) -> Floats:
    """Compute the criterion that `step` compares.

    Parameters
    ----------
    fit : result of `lm`, `glm` or `coxph`
    scale : float
        For `lm`, a known error variance, which makes the criterion Mallows' Cp. Other models ignore it.
    k : float
        The penalty for each coefficient.

    Returns
    -------
    (2,) array
        The number of coefficients and the criterion. For `lm` that is n log(RSS / n) + k p, which differs from `AIC`
        by a constant.

    Examples
    --------
    >>> from rcompat import data, extractAIC, lm
    >>> extractAIC(lm("mpg ~ wt", data("mtcars"))).round(3).tolist()
    [2.0, 73.217]
    """
    return np.array(require_fit(fit, "extractAIC")._extract_aic(check_float(scale, "scale", 0), check_float(k, "k")))


@r_function("logLik")
def logLik(object: ModelFit) -> float:
    """Compute the log-likelihood of a fit.

    Parameters
    ----------
    object : result of `lm`, `glm` or `coxph`

    Returns
    -------
    float

    Examples
    --------
    >>> from rcompat import data, lm, logLik
    >>> round(logLik(lm("mpg ~ wt", data("mtcars"))), 4)
    -80.0147
    """
    return require_fit(object, "logLik")._compute_log_likelihood().value


@r_function("nobs")
def nobs(object: ModelFit) -> int:
    """Count the observations of a fit.

    Parameters
    ----------
    object : result of `lm`, `glm` or `coxph`

    Returns
    -------
    int
        The rows used that have a nonzero weight; for `coxph`, the events.

    Examples
    --------
    >>> from rcompat import data, lm, nobs
    >>> nobs(lm("mpg ~ wt", data("mtcars"), subset="cyl > 4"))
    21
    """
    return require_fit(object, "nobs")._count_observations()


@r_function("fitted")
def fitted(object: ModelFit) -> Any:
    """Get the fitted values of a fit.

    Parameters
    ----------
    object : result of `lm`, `glm` or `coxph`

    Returns
    -------
    (n,) Series or array
        Rows omitted by `na_action="na.exclude"` are NaN.

    Examples
    --------
    >>> from rcompat import data, fitted, lm
    >>> print(fitted(lm("mpg ~ wt", data("mtcars")))["Valiant"].round(3))
    18.793
    """
    return require_fit(object, "fitted").fitted()


@r_function("residuals")
def residuals(object: ModelFit, type: str | None = None, **options: Any) -> Any:
    """Compute the residuals of a fit. `resid` is the same function.

    Parameters
    ----------
    object : result of `lm`, `glm` or `coxph`
    type : str, optional
        For `lm` and `glm`: "working" (the default for `lm`), "deviance" (for `glm`), "pearson", "response" or
        "partial". A Cox model has its own types.
    **options
        For `coxph`: `collapse` and `weighted`.

    Returns
    -------
    (n,) Series or array
        Rows omitted by `na_action="na.exclude"` are NaN. "partial" gives a column for each term.

    Examples
    --------
    >>> from rcompat import data, lm, residuals
    >>> print(residuals(lm("mpg ~ wt", data("mtcars")))["Valiant"].round(3))
    -0.693
    """
    return require_fit(object, "residuals").resid(type, **options)


resid = residuals


@r_function("formula")
def formula(x: ModelFit) -> str:
    """Get the formula of a fit.

    Parameters
    ----------
    x : result of `lm`, `glm` or `coxph`

    Returns
    -------
    str
        The formula, with any `.` expanded.

    Examples
    --------
    >>> from rcompat import data, formula, lm
    >>> formula(lm("mpg ~ .", data("mtcars")[["mpg", "wt", "hp"]]))
    'mpg ~ wt + hp'
    """
    return require_fit(x, "formula").formula


@r_function("update")
def update(object: Fit, formula: str | None = None, **changes: Any) -> Fit:
    """Fit a model again with a changed formula or other arguments.

    Parameters
    ----------
    object : result of `lm`, `glm` or `coxph`
    formula : str, optional
        The new formula, in which `.` stands for that side of the old one.
    **changes
        Arguments of the fitting function, such as `data`, `subset`, `weights` or `family`. None removes one.
        A fit loaded from a pickle needs `data` for any row or column that it did not use.

    Returns
    -------
    A new fit of the same class.

    Examples
    --------
    >>> from rcompat import data, lm, update
    >>> fit = update(lm("mpg ~ wt", data("mtcars")), ". ~ . + hp", subset="cyl > 4")
    >>> fit.formula, fit.df_residual
    ('mpg ~ wt + hp', 18)
    """
    require_fit(object, "update")
    if not isinstance(formula, str | None):
        raise TypeError(f'formula must be a string such as ". ~ . - wt", not a {type(formula).__name__}.')
    terms = object.terms if formula is None else object.terms.update(formula)
    if formula is not None and not changes:
        updated = object._refit(object._source.build_frame(terms), terms)
        copy_call(updated, object)
        return updated
    old_arguments = dict(object.call.arguments) if object.call else {}
    formula_text = old_arguments.get("formula", terms.text) if formula is None else terms.text
    changes = _expand_prefixes(changes, [*old_arguments, *object._source.per_row, "data", "subset", "na_action"])
    # As in R, a `.` in the original formula is expanded again, to the columns of the new data.
    has_dot = formula_text != terms.text and "data" in changes
    arguments = object._source.get_arguments(changes)
    arguments = {name: value for name, value in arguments.items() if value is not None or name in changes}
    updated = object._call_again(formula_text if has_dot else terms, **arguments)
    if updated.call is not None:
        updated.call = _merge_calls(updated.call, old_arguments | {"formula": formula_text}, changes)
    return updated


def _expand_prefixes(changes: dict[str, Any], names: Iterable[str | None]) -> dict[str, Any]:
    """Complete each key of `changes` that is a prefix of exactly one of the argument `names`."""
    keywords = {name.replace(".", "_") for name in names if name}
    expanded = {}
    for key, value in changes.items():
        matches = [keyword for keyword in keywords if keyword.startswith(key)]
        expanded[matches[0] if len(matches) == 1 and matches[0] not in changes else key] = value
    return expanded


def _merge_calls(new_call: Call, old_arguments: dict[str | None, str], changes: dict[str, Any]) -> Call:
    """Take the arguments in `changes` from `new_call` and all others from `old_arguments`, in `new_call`'s order."""
    changes = _expand_prefixes(changes, dict(new_call.arguments))
    changed = {name.replace("_", "."): value for name, value in changes.items()}
    arguments: list[tuple[str | None, str]] = []
    for name, text in (old_arguments | dict(new_call.arguments)).items():
        if name in changed and changed[name] is not None:
            arguments.append((name, text))
        elif name not in changed and name in old_arguments:
            arguments.append((name, old_arguments[name]))
    ranks = {name: rank for rank, (name, _) in enumerate(new_call.arguments)}
    return Call(new_call.name, sorted(arguments, key=lambda argument: ranks.get(argument[0], len(ranks))))
