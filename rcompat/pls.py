"""R's pls package: principal component regression and partial least squares for one response."""

from typing import Any

import pandas as pd

from rcompat._output import r_function
from rcompat._runtime import match_arg
from rcompat._stats.components.fit import pcr, plsr
from rcompat._stats.components.result import Mvr
from rcompat._stats.components.tables import MvrSummary, MvrVal

__all__ = ["MSEP", "RMSEP", "Mvr", "MvrSummary", "MvrVal", "explvar", "pcr", "plsr", "validationplot"]


@r_function("MSEP")
def MSEP(
    object: Mvr, estimate: Any = None, newdata: Any = None, ncomp: Any = None, *, intercept: bool = True
) -> MvrVal:
    """Estimate the mean squared error of prediction for each number of components.

    Parameters
    ----------
    object : result of `pcr` or `plsr`
    estimate : str or list of str, optional
        Any of "train", "CV", "adjCV" (corrected for bias) and "test", or "all". The default is "test" with `newdata`,
        else "CV" and "adjCV" for a cross-validated fit, else "train".
    newdata : data frame, optional
        Test rows, with the response. Incomplete rows are omitted.
    ncomp : int or sequence of int, optional
        The models; by default all.
    intercept : bool
        Whether to start with the model that has no component.

    Returns
    -------
    MvrVal

    Examples
    --------
    >>> from rcompat import data
    >>> MSEP(pcr("mpg ~ wt + hp", data=data("mtcars"))).val[0, 0].round(1).tolist()
    [35.2, 14.0, 6.1]
    """
    return _require_mvr(object, "MSEP")._estimate_errors("MSEP", estimate, newdata, ncomp, intercept)


@r_function("RMSEP")
def RMSEP(
    object: Mvr, estimate: Any = None, newdata: Any = None, ncomp: Any = None, *, intercept: bool = True
) -> MvrVal:
    """Estimate the root mean squared error of prediction for each number of components.

    Parameters
    ----------
    object, estimate, newdata, ncomp, intercept
        As in `MSEP`.

    Returns
    -------
    MvrVal

    Examples
    --------
    >>> from rcompat import data
    >>> RMSEP(pcr("mpg ~ wt + hp", data=data("mtcars"), validation="LOO")).estimates
    ['CV', 'adjCV']
    """
    return _require_mvr(object, "RMSEP")._estimate_errors("RMSEP", estimate, newdata, ncomp, intercept)


@r_function("explvar")
def explvar(object: Mvr) -> pd.Series:
    """Compute the percentage of the predictors' variance that each component explains.

    Parameters
    ----------
    object : result of `pcr` or `plsr`

    Returns
    -------
    Series

    Examples
    --------
    >>> from rcompat import data
    >>> explvar(pcr("mpg ~ wt + hp + qsec", data=data("mtcars"), scale=True)).round(1).to_dict()
    {'Comp 1': 68.6, 'Comp 2': 27.5, 'Comp 3': 3.9}
    """
    return 100 * _require_mvr(object, "explvar").Xvar / object.Xtotvar


@r_function("validationplot", also=("type", "legendpos", "xlab", "ylab", "main", "ax"))
def validationplot(
    object: Mvr,
    val_type: str = "RMSEP",
    estimate: Any = None,
    newdata: Any = None,
    ncomp: Any = None,
    *,
    intercept: bool = True,
    **style: Any,
) -> Any:
    """Draw the prediction error against the number of components.

    Parameters
    ----------
    object, estimate, newdata, ncomp, intercept
        As in `MSEP`.
    val_type : {"RMSEP", "MSEP", "R2"}
        "R2" is one minus the MSEP over the variance of the response. It has no "adjCV" estimate.
    **style
        `type`, `legendpos`, `xlab`, `ylab`, `main` and `ax`, as in `MvrVal.plot`.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> from rcompat import data
    >>> validationplot(pcr("mpg ~ .", data=data("mtcars"), validation="LOO"), val_type="MSEP").get_ylabel()
    'MSEP'
    """
    fit, val_type = _require_mvr(object, "validationplot"), match_arg(val_type, "val_type", ("RMSEP", "MSEP", "R2"))
    return fit._estimate_errors(val_type, estimate, newdata, ncomp, intercept).plot(**style)


def _require_mvr(value: Any, function: str) -> Mvr:
    if not isinstance(value, Mvr):
        raise TypeError(f"{function}() needs the result of pcr() or plsr(), not a {type(value).__name__}.")
    return value
