"""`leaps`, the older interface to the exhaustive search."""

import string
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyleaps._subsets.inputs import RowGroup, read_observations
from pyleaps._subsets.qr_reduction import OrderedDesign
from pyleaps._subsets.regsubsets import fit_subsets
from pyleaps._subsets.search import INTERCEPT, SubsetSearch
from rcompat._output import format_matrix, format_vector, make_label_index, r_function
from rcompat._runtime import Floats, Ints, check_bool, check_float, match_arg, public_result

_S_LABELS = string.digits[1:] + string.ascii_uppercase[:22]  # S allowed 31 columns, with a character for each
_STATISTICS = {"Cp": "cp", "adjr2": "adjr2", "r2": "rsq"}


@public_result("pyleaps")
@dataclass(eq=False, repr=False)
class Leaps:
    """The result of `leaps`, with a row for each model.

    Attributes
    ----------
    which : (models, p) DataFrame
        Whether each model has each column.
    label : list of str
        The columns' names, after the intercept's if there is one.
    size : (models,) array
        The number of coefficients, the intercept included.
    Cp, adjr2, r2 : (models,) array or None
        The statistic that `method` named; the other two are None.

    Examples
    --------
    >>> from pyleaps import leaps
    >>> from rcompat import data
    >>> cars = data("mtcars")
    >>> leaps(cars[["wt", "hp"]], cars["mpg"]).size
    array([2, 2, 3])
    """

    which: pd.DataFrame
    label: list[str]
    size: Ints
    Cp: Floats | None = None
    adjr2: Floats | None = None
    r2: Floats | None = None

    def __repr__(self) -> str:
        texts = {"which": format_matrix(self.which.to_numpy(), self.which.index, self.which.columns)}
        for name in ("label", "size", *_STATISTICS):
            if (values := getattr(self, name)) is not None:
                texts[name] = format_vector(values)
        return "\n".join(f"${name}\n{text}\n" for name, text in texts.items())


@r_function("leaps")
def leaps(
    x: Any,
    y: Any,
    wt: Any = None,
    int: bool = True,
    method: str = "Cp",
    nbest: int = 10,
    names: Any = None,
    df: float | None = None,
    strictly_compatible: bool = True,
) -> Leaps:
    """Find the best subsets of every size, as `leaps::leaps` does. `regsubsets` offers more.

    Parameters
    ----------
    x : (n, p) matrix
        The predictors, without a column of ones.
    y : (n,) vector
        The response.
    wt : (n,) vector, optional
        Case weights.
    int : bool
        Whether every model has an intercept.
    method : {"Cp", "adjr2", "r2"}
        The statistic to report.
    nbest : int
        How many subsets of each size to report.
    names : sequence of str, optional
        A name for each column.
    df : float, optional
        The number of observations to use in Cp and adjusted R squared. R documents this argument but ignores it.
    strictly_compatible : bool
        As S did, refuse dependent columns or more than 31, and ignore the names of the columns of `x`.

    Returns
    -------
    Leaps
        The subsets, with the statistic that `method` names.

    Examples
    --------
    >>> from pyleaps import leaps
    >>> from rcompat import data
    >>> cars = data("mtcars")
    >>> leaps(cars[["wt", "hp", "qsec"]], cars["mpg"], method="r2", nbest=1).r2.round(3)
    array([0.753, 0.827, 0.835])
    """
    if isinstance(x, str):
        raise TypeError("leaps() takes a matrix x and a response y. For a formula, use regsubsets().")
    method = match_arg(method, "method", list(_STATISTICS))
    strict = check_bool(strictly_compatible, "strictly_compatible")
    observations = read_observations(x, y, None, check_bool(int, "int"), wt)
    intercept, labels = observations.intercept, _make_column_labels(names, observations.predictors, strict)
    null_df = None if df is None else check_float(df, "df", 2) - intercept
    search = SubsetSearch.from_arguments(labels, intercept, nbest=nbest, nvmax=None, really_big=True)
    rows = observations.reduce_folds(None, 1)[0]
    if strict and rows:
        _require_full_rank(rows, search)
    fit = fit_subsets(observations, search, rows)
    summary = fit.summary(df=null_df)
    which = pd.DataFrame(fit._members[:, intercept:], summary.size, make_label_index(labels), copy=False)
    statistic = {method: getattr(summary, _STATISTICS[method])}
    return Leaps(which, [INTERCEPT] * intercept + labels, summary.size + intercept, **statistic)


def _require_full_rank(rows: RowGroup, search: SubsetSearch) -> None:
    is_dependent = OrderedDesign.from_r_factor(rows.make_r_factor(), search.column_order).is_dependent
    if any(is_dependent):
        raise ValueError(
            f"leaps() needs x to have full rank, but column {is_dependent.index(True) + 1 - search.intercept} (from 1) "
            "is constant or depends on earlier ones. Use regsubsets(), or pass strictly_compatible=False."
        )


def _make_column_labels(names: Any, predictors: list[str], strict: bool) -> list[str]:
    count = len(predictors)
    if strict and count > len(_S_LABELS):
        raise ValueError(
            f"leaps() allows {len(_S_LABELS)} columns, but x has {count}. Use regsubsets(), or pass "
            "strictly_compatible=False."
        )
    if names is None:
        return list(_S_LABELS[:count]) if strict else predictors
    labels = [str(name) for name in np.asarray(names, dtype=object).ravel()]
    if len(labels) != count:
        raise ValueError(f"names must have one entry for each of the {count} columns of x, not {len(labels)}.")
    return labels
