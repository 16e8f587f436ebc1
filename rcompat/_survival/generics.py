"""The generic `survfit`, and `basehaz`."""

import functools
from typing import Any

import numpy as np
import pandas as pd

from rcompat._output import Call, r_function, record_call
from rcompat._runtime import check_bool
from rcompat._survival import kaplan_meier
from rcompat._survival.coxph import Coxph
from rcompat._survival.curves import SurvivalCurves


@functools.singledispatch
def estimate_curves(formula: Any, *args: Any, **kwargs: Any) -> Any:
    """The methods of `survfit`. Another package registers the one for its own fits."""
    raise TypeError(
        "survfit needs a formula such as 'Surv(time, status) ~ arm', or a Cox fit from coxph, glmnet or cv_glmnet, "
        f"not a {type(formula).__name__}."
    )


estimate_curves.register(str, kaplan_meier.survfit)


@estimate_curves.register
def _estimate_cox_curves(formula: Coxph, *args: Any, **kwargs: Any) -> SurvivalCurves:
    curves = formula.survfit(*args, **kwargs)
    assert curves.call is not None
    fit_argument = record_call("survfit", [("formula", formula)], 0).arguments
    curves.call = Call("survfit", fit_argument + curves.call.arguments)
    return curves


def survfit(formula: Any, *args: Any, **kwargs: Any) -> Any:
    """Estimate survival curves, as R's generic `survfit` does.

    Parameters
    ----------
    formula : str, or a fit from `coxph`, `glmnet` or `cv_glmnet`
        A formula such as "Surv(time, status) ~ arm" gives a Kaplan-Meier curve for each group. A Cox fit gives the
        curves that it predicts.
    data, weights, subset, na_action
        For a formula, as in `coxph`. A glmnet fit needs its training data again: `data` or `x` and `y`, with any
        `weights` and `offset`.
    newdata : data frame, optional
        For a fit: rows to give a curve each, by default one subject at the means. A glmnet fit also takes `newx`,
        `newoffset` and `newstrata`.
    se_fit : bool
        Compute standard errors and confidence limits. True by default; a glmnet fit has none.
    conf_int : float
        The level of the limits, by default 0.95.
    conf_type : {"log", "log-log", "plain", "logit", "arcsin", "none"}
        The scale on which the limits are symmetric.
    stype : {1, 2}
        The product-limit estimate, which is the default for a formula, or exp(-cumhaz), the default for a fit.
    ctype : {1, 2}
        The hazard at tied times: Nelson-Aalen and Breslow's, or Fleming-Harrington and Efron's. By default 1 for a
        formula, the fit's `ties` for `coxph`, and 2 for glmnet.
    conf_lower, start_time, robust, timefix
        For a formula: "usual", "peto" or "modified" lower limits; the time on which to condition; whether to use the
        jackknife variance, by default if weights are fractional; whether to merge times that differ by rounding.
    censor : bool
        For `coxph`: include the times without an event. True by default.
    s, gamma
        For glmnet: the lambdas, by default all of a path or "lambda.1se" of a cross-validation; and the mixing of a
        relaxed fit, by default 1.

    Returns
    -------
    SurvivalCurves, or for several lambdas a list of them

    Examples
    --------
    >>> from rcompat.survival import survfit
    >>> trial = {"time": [1, 2, 3, 4, 5, 6], "status": [1, 1, 1, 0, 1, 1], "arm": list("ababab")}
    >>> survfit("Surv(time, status) ~ arm", trial).table["median"].tolist()
    [3.0, 6.0]
    """
    return estimate_curves.dispatch(type(formula))(formula, *args, **kwargs)


@r_function("basehaz")
def basehaz(fit: Coxph, newdata: Any = None, centered: bool = True) -> pd.DataFrame:
    """Compute the cumulative baseline hazard of a Cox model, as R's `basehaz` does.

    Parameters
    ----------
    fit : Coxph
    newdata : data frame, optional
        Rows whose hazards to compute instead.
    centered : bool
        The baseline is a subject at `fit.means`, or if False one whose columns are all zero.

    Returns
    -------
    DataFrame
        The columns "hazard" (or "hazard.1" and so on for several rows), "time" and, with strata, "strata".

    Examples
    --------
    >>> from rcompat.survival import basehaz, coxph
    >>> basehaz(coxph("Surv(time) ~ 1", {"time": [1, 2]}))["hazard"].tolist()
    [0.5, 1.5]
    """
    if not isinstance(fit, Coxph):
        raise TypeError(f"basehaz() needs the result of coxph(), not a {type(fit).__name__}.")
    curves = fit.survfit(newdata, se_fit=False)
    hazards = curves.cumhaz
    if not check_bool(centered, "centered") and newdata is None:
        hazards = hazards * np.exp(-fit._means @ fit._estimates)
    names = ["hazard"]
    if hazards.ndim == 2:
        suffixes = curves.names if curves.strata is None else range(1, hazards.shape[1] + 1)
        names = [f"hazard.{suffix}" for suffix in suffixes]
    table = pd.DataFrame(hazards, columns=names).assign(time=curves.time)
    if curves.strata is not None:
        table["strata"] = pd.Categorical(curves.strata.index.repeat(curves.strata), curves.strata.index.unique())
    return table
