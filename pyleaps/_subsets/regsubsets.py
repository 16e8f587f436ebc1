"""`regsubsets`: best-subset and greedy selection for linear models."""

import math
from typing import Any

import numpy as np

from pyleaps._subsets.inputs import Observations, RowGroup, apply_na_action, read_observations
from pyleaps._subsets.result import Regsubsets
from pyleaps._subsets.search import SubsetSearch
from rcompat._output import r_function
from rcompat._runtime import Floats, warn_user

_MAX_LISTED_NAMES = 8


@r_function("regsubsets.formula", matched=False)
def regsubsets(
    x: Any,
    y: Any = None,
    weights: Any = None,
    nbest: int = 1,
    nvmax: int | None = 8,
    force_in: Any = None,
    force_out: Any = None,
    intercept: bool = True,
    method: str = "exhaustive",
    really_big: bool = False,
    nested: bool | None = None,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = "na.omit",
) -> Regsubsets:
    """Find the linear models of each size with the least residual sum of squares, as `leaps::regsubsets` does.

    Parameters
    ----------
    x : str or (n, p) matrix
        A formula such as "mpg ~ .", or the predictors without a column of ones.
    y : (n,) vector or data frame
        The response; after a formula, its data. A factor of two levels is coded 1 and 2.
    weights : (n,) vector, optional
        Case weights. With a formula, also the name of a column.
    nbest : int
        How many subsets of each size to keep.
    nvmax : int or None
        The largest size, counting forced columns but not the intercept. None is every size.
    force_in, force_out : optional
        Columns that are in every model or in none: names, numbers from 1, or one True/False for each. A Series or
        dict of True/False is matched by column name.
    intercept : bool
        Whether every model has one. A formula's "- 1" removes it too.
    method : {"exhaustive", "backward", "forward", "seqrep"}
        Every subset by branch and bound, backward elimination, forward selection or sequential replacement.
    really_big : bool
        Allow an exhaustive search of more than 50 columns, the intercept included, or with `nbest` above 40.
    nested : bool, default nbest == 1
        Have "forward" and "backward" report only their path, rather than the best subsets that they evaluated.
    data : data frame, optional
        The formula's data: pandas, Polars or Dask.
    subset : optional
        The rows to use.
    na_action : {"na.omit", "na.exclude", "na.fail"}
        With a formula, the first two drop incomplete rows, and "na.fail" raises a ValueError.

    Returns
    -------
    Regsubsets
        With `summary`, `coef`, `vcov`, `predict` and `plot`.

    Notes
    -----
    Unlike R, the results stay consistent with dependent columns, zero weights, `force_out`, "- 1" and `offset()`, and
    no listed subset has dependent columns. The manual lists each difference.

    Examples
    --------
    >>> from pyleaps import coef, regsubsets, summary
    >>> from rcompat import data
    >>> fit = regsubsets("mpg ~ .", data=data("mtcars"))
    >>> coef(fit, summary(fit).best("bic")).round(2).to_dict()
    {'(Intercept)': 9.62, 'wt': -3.92, 'qsec': 1.23, 'am': 2.94}
    """
    observations = read_observations(x, y, data, intercept, weights, subset)
    apply_na_action(na_action, observations.dropped)
    search = SubsetSearch.from_arguments(
        observations.predictors,
        observations.intercept,
        nbest=nbest,
        nvmax=nvmax,
        force_in=force_in,
        force_out=force_out,
        method=method,
        really_big=really_big,
        nested=nested,
    )
    return fit_subsets(observations, search, observations.reduce_folds(None, 1)[0])


def fit_subsets(observations: Observations, search: SubsetSearch, rows: RowGroup | None) -> Regsubsets:
    """Run a search on all rows, and warn of linearly dependent columns."""
    if rows is None:
        raise ValueError("weights are all zero, which leaves no rows to fit.")
    r_factor = rows.make_r_factor()
    null_rss = _compute_null_rss(r_factor, rows.nobs, search.intercept)
    models = search.find_models(r_factor)
    del r_factor  # as large as x if x is wide
    column_order = np.array(search.column_order)
    fit = Regsubsets(
        call=None if observations.from_formula else False,
        xnames=[search.names[column] for column in search.column_order],
        intercept=search.intercept,
        method=search.method,
        nbest=search.nbest,
        nvmax=search.nvmax + search.intercept,
        nobs=rows.nobs,
        dropped=observations.dropped,
        _members=models.members,
        _model_rss=models.rss,
        nullrss=null_rss,
        sserr=models.full_rss,
        lindep=np.array(models.is_dependent),
        _column_order=column_order,
        _free_start=search.free_start,
        _free_end=search.free_end,
        _r_factor=rows.get_model_r_factor(models.members, column_order),
        _coding=observations.coding,
    )
    if any(models.is_dependent):
        _warn_of_dependence(fit)
    return fit


def _compute_null_rss(r_factor: Floats, nobs: int, intercept: bool) -> float:
    response = r_factor[:, -1].tolist()
    max_abs = max(map(abs, response))
    if np.count_nonzero(np.isfinite(r_factor)) < r_factor.size or not (max_abs == 0 or 1e-140 < max_abs < 1e140):
        raise ValueError("The data's sums of squares are beyond the range of floating point. Rescale the data.")
    null_rss = math.hypot(*response[intercept:]) ** 2
    if null_rss <= (1e-15 * max_abs) ** 2:
        cause = "There is only 1 sample" if nobs == 1 else "The response is constant"
        raise ValueError(f"{cause}, so no subset fits better than another.")
    return null_rss


def _warn_of_dependence(fit: Regsubsets) -> None:
    names = [repr(fit.xnames[column]) for column in np.flatnonzero(fit.lindep)]
    listed = ", ".join(names[:_MAX_LISTED_NAMES]) + ", ..." * (len(names) > _MAX_LISTED_NAMES)
    if len(fit.xnames) - len(names) >= fit.nobs:
        cause = f"there are only {fit.nobs} rows, so {listed} can be written in terms of earlier columns"
    else:
        cause = f"{listed} {'is' if len(names) == 1 else 'are'} constant or can be written in terms of earlier columns"
    found = f"{len(names)} linear {'dependency' if len(names) == 1 else 'dependencies'} found"
    warn_user(f"{found}: {cause}. Only subsets of independent columns are listed.")
