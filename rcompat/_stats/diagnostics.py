"""R's regression diagnostics for each row of an `lm` or `glm`."""

from typing import Any

import numpy as np

from rcompat._output import attach_index, r_function
from rcompat._runtime import Bools, Floats, check_float, match_arg
from rcompat._stats.influence import Influence
from rcompat._stats.linear_fit import LinearFit


@r_function("hatvalues")
def hatvalues(model: LinearFit) -> Any:
    """Compute the leverages, which are the diagonal of the hat matrix.

    Parameters
    ----------
    model : result of `lm` or `glm`

    Returns
    -------
    Series or array
        One value for each row with a nonzero weight. Rows omitted by "na.exclude" get 0, as in R.

    Examples
    --------
    >>> from rcompat import data, hatvalues, lm
    >>> hatvalues(lm("mpg ~ wt", data("mtcars"))).idxmax()
    'Lincoln Continental'
    """
    influence = _compute_influence(model, "hatvalues")
    return _label_values(model, influence.is_weighted, influence.leverages, fill_value=0.0)


@r_function("rstandard")
def rstandard(model: LinearFit, *, sd: float | None = None, type: str | None = None) -> Any:
    """Compute residuals standardized to unit variance.

    Parameters
    ----------
    model : result of `lm` or `glm`
    sd : float, optional
        The error standard deviation, in place of the fit's estimate.
    type : str, optional
        For `lm`, "sd.1" (the default) or "predictive", the leave-one-out residuals. For `glm`, "deviance" (the
        default) or "pearson".

    Returns
    -------
    Series or array
        One value for each row with a nonzero weight. NaN at a leverage of 1, and in rows omitted by "na.exclude".

    Examples
    --------
    >>> from rcompat import data, lm, rstandard
    >>> print(rstandard(lm("mpg ~ wt", data("mtcars")))["Fiat 128"].round(3))
    2.335
    """
    influence = _compute_influence(model, "rstandard")
    choices = ("deviance", "pearson") if influence.is_glm else ("sd.1", "predictive")
    residual_type = match_arg(choices[0] if type is None else type, "type", choices)
    residuals = influence.pearson_residuals if residual_type == "pearson" else influence.deviance_residuals
    if residual_type == "predictive":
        values = residuals / influence.complements
    else:
        values = influence.standardize(residuals, _read_dispersion(sd, None))
    return _label_values(model, influence.is_weighted, values)


@r_function("rstudent")
def rstudent(model: LinearFit) -> Any:
    """Compute studentized residuals, each standardized by the error variance of the fit without its row.

    Parameters
    ----------
    model : result of `lm` or `glm`

    Returns
    -------
    Series or array
        One value for each row with a nonzero weight. NaN at a leverage of 1, and in rows omitted by "na.exclude".

    Examples
    --------
    >>> from rcompat import data, lm, rstudent
    >>> print(rstudent(lm("mpg ~ wt", data("mtcars")))["Fiat 128"].round(3))
    2.538
    """
    influence = _compute_influence(model, "rstudent")
    return _label_values(model, influence.is_weighted, influence.compute_studentized_residuals())


@r_function("cooks.distance")
def cooks_distance(model: LinearFit, *, sd: float | None = None, dispersion: float | None = None) -> Any:
    """Compute Cook's distances, which measure how far the coefficients move when a row is omitted.

    Parameters
    ----------
    model : result of `lm` or `glm`
    sd, dispersion : float, optional
        The error standard deviation or its square, in place of the fit's estimate.

    Returns
    -------
    Series or array
        One value for each row with a nonzero weight. NaN at a leverage of 1, and in rows omitted by "na.exclude".

    Examples
    --------
    >>> from rcompat import cooks_distance, data, lm
    >>> cooks_distance(lm("mpg ~ wt", data("mtcars"))).idxmax()
    'Chrysler Imperial'
    """
    influence = _compute_influence(model, "cooks_distance")
    distances = influence.compute_cooks_distances(_read_dispersion(sd, dispersion))
    return _label_values(model, influence.is_weighted, distances)


def _compute_influence(model: Any, function: str) -> Influence:
    if not isinstance(model, LinearFit):
        raise TypeError(f"{function}() needs the result of lm() or glm(), not a {type(model).__name__}.")
    return model._compute_influence()


def _read_dispersion(sd: Any, dispersion: Any) -> float | None:
    if sd is not None and dispersion is not None:
        raise TypeError("Give sd or dispersion, not both.")
    if sd is not None:
        return check_float(sd, "sd", 1e-150) ** 2
    return None if dispersion is None else check_float(dispersion, "dispersion", 1e-300)


def _label_values(fit: LinearFit, is_weighted: Bools, values: Floats, fill_value: float = np.nan) -> Any:
    """Label `values` of the rows `is_weighted`, with `fill_value` in the rows that "na.exclude" omitted."""
    if fit._pads_rows:
        is_used, index = fit._source.get_padding(fit._rows, fit.dropped)
    else:
        is_used, index = np.full(len(is_weighted), True), fit._source.get_index(fit._rows)
    is_shown = np.full(len(is_used), True)
    is_shown[is_used] = is_weighted
    padded = np.full(np.count_nonzero(is_shown), fill_value)
    padded[is_used[is_shown]] = values
    return attach_index(padded, None if index is None else index[is_shown])
