"""Choosing a subset's size by cross-validation."""

import functools
import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyleaps._subsets.inputs import IndexedRows, RowGroup, apply_na_action, merge_row_groups, read_observations
from pyleaps._subsets.qr_reduction import solve_least_squares
from pyleaps._subsets.regsubsets import fit_subsets
from pyleaps._subsets.result import Regsubsets
from pyleaps._subsets.search import SubsetSearch
from rcompat._output import Call, format_frame, r_function
from rcompat._random import read_folds, select_min_and_1se
from rcompat._runtime import Floats, Ints, check_int, match_arg, public_result, run_tasks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_SERIAL_COLUMNS = 24  # a search this small runs mostly in Python, holding the GIL
_MAX_FULLY_THREADED_COLUMNS = 500  # above this, two threads at most, because each copies an R factor


@public_result("pyleaps")
@dataclass(eq=False, repr=False)
class CVRegsubsets:
    """The cross-validated error of each model size.

    Attributes
    ----------
    size : (k,) array
        The sizes that every fold could fit, without the intercept.
    cvm, cvsd : (k,) arrays
        The mean squared error of prediction and its standard error. `cvlo` and `cvup` are `cvm` minus and plus `cvsd`.
    size_min, size_1se : int
        The size with the lowest error, and the smallest whose error is within one standard error of that.
    fit : Regsubsets
        The search on all rows.

    Examples
    --------
    >>> from pyleaps import cv_regsubsets
    >>> from rcompat import data
    >>> cv = cv_regsubsets("mpg ~ wt + hp + drat", data("mtcars"), foldid=[1, 2, 3, 4] * 8)
    >>> cv.size
    array([1, 2, 3])
    >>> list(cv.coef(s=1).index)
    ['(Intercept)', 'wt']
    """

    call: Call | None
    size: Ints
    cvm: Floats
    cvsd: Floats
    size_min: int
    size_1se: int
    fit: Regsubsets

    @property
    def cvlo(self) -> Floats:
        """`cvm - cvsd`."""
        return self.cvm - self.cvsd

    @property
    def cvup(self) -> Floats:
        """`cvm + cvsd`."""
        return self.cvm + self.cvsd

    @r_function("coef.cv.regsubsets")
    def coef(self, s: str | int = "size.1se") -> pd.Series:
        """The coefficients, from all rows, of the model of size `s`: "size.1se", "size.min" or a number."""
        return self.fit.coef(self._resolve_model_id(s))

    @r_function("predict.cv.regsubsets")
    def predict(self, newdata: Any, s: str | int = "size.1se") -> Any:
        """Predictions, of shape (m,), from the model that `coef(s)` describes."""
        return self.fit.predict(newdata, self._resolve_model_id(s))

    @r_function("plot.cv.regsubsets")
    def plot(self, *, ax: Any = None) -> "Axes":
        """Draw the error against size, with error bars and a dotted line at `size_min` and `size_1se`."""
        from pyleaps._subsets.plots import plot_cv_errors

        return plot_cv_errors(self.size, self.cvm, self.cvsd, (self.size_min, self.size_1se), ax)

    def _resolve_model_id(self, s: Any) -> int:
        if isinstance(s, str):
            s = getattr(self, match_arg(s.replace("_", "."), "s", ("size.1se", "size.min")).replace(".", "_"))
        return check_int(s, "s", self.size[0], self.size[-1]) - int(self.size[0]) + 1

    def __repr__(self) -> str:
        rows = np.searchsorted(self.size, [self.size_min, self.size_1se])
        table = pd.DataFrame(
            {"Size": self.size[rows], "Measure": self.cvm[rows], "SE": self.cvsd[rows]}, ["min", "1se"]
        )
        return f"\nCall:  {self.call!r} \n\nMeasure: Mean-Squared Error \n\n{format_frame(table, digits=4)}"


@r_function("cv.regsubsets")
def cv_regsubsets(
    x: Any,
    y: Any = None,
    weights: Any = None,
    nvmax: int | None = 8,
    nfolds: int = 10,
    foldid: Any = None,
    *,
    force_in: Any = None,
    force_out: Any = None,
    intercept: bool = True,
    method: str = "exhaustive",
    really_big: bool = False,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = "na.omit",
) -> CVRegsubsets:
    """Estimate the prediction error of each model size, repeating the whole search without each fold in turn.

    Parameters
    ----------
    nfolds : int
        The number of folds, at least 2. They are drawn from R's random stream, as `cv_glmnet` draws them. More
        folds than rows give leave-one-out cross-validation.
    foldid : (n,) vector, optional
        Each row's fold, as any labels. With a formula, also the name of a column.
    x, y, weights, nvmax, force_in, force_out, intercept, method, really_big, data, subset, na_action
        As in `regsubsets`.

    Returns
    -------
    CVRegsubsets
        The error of each size, the chosen sizes and the search on all rows.

    Notes
    -----
    R has no counterpart. As in `cv.glmnet`, the error is the mean over folds, each weighted by its total weight, and
    the standard error comes from their spread. A formula's columns are built once, from all rows.

    Examples
    --------
    >>> from pyleaps import cv_regsubsets
    >>> from rcompat import data
    >>> cv_regsubsets("mpg ~ wt + hp", data("mtcars"), nfolds=32).size_min
    2
    """
    observations = read_observations(x, y, data, intercept, weights, subset, foldid)
    apply_na_action(na_action, observations.dropped)
    search = SubsetSearch.from_arguments(
        observations.predictors,
        observations.intercept,
        nvmax=nvmax,
        force_in=force_in,
        force_out=force_out,
        method=method,
        really_big=really_big,
    )
    folds = read_folds(observations.foldid, nfolds, observations.n, observations.index, min_folds=2)
    reduced = observations.reduce_folds(folds.codes, len(folds.labels))
    held_out = [(label, rows) for label, rows in zip(folds.labels, reduced, strict=True) if rows is not None]
    if len(held_out) < 2:
        raise ValueError("weights must be positive in at least two folds.")
    groups = [rows for _, rows in held_out]
    all_rows, complements = _compute_complements(groups)
    fit = fit_subsets(observations, search, all_rows)
    tasks = [
        functools.partial(_compute_fold_errors, search, *fold, complement)
        for fold, complement in zip(held_out, complements, strict=True)
    ]
    column_count = len(search.names)
    # The R factors of IndexedRows are as large as x, so only one may exist at a time.
    is_serial = column_count <= _MAX_SERIAL_COLUMNS or isinstance(all_rows, IndexedRows)
    thread_limit = 2 if column_count > _MAX_FULLY_THREADED_COLUMNS else None
    errors = run_tasks(tasks, on_calling_thread=is_serial, label="cv_regsubsets", threads=thread_limit)
    return _aggregate_fold_errors(fit, errors, np.array([rows.total_weight for rows in groups]))


def _compute_complements(groups: list[RowGroup]) -> tuple[RowGroup | None, list[RowGroup | None]]:
    """The union of all `groups`, and for each group the union of the others."""
    complements = list(itertools.accumulate([None, *groups[:0:-1]], merge_row_groups))[::-1]  # suffix unions
    prefix_union = None
    for index, group in enumerate(groups):
        complements[index] = merge_row_groups(prefix_union, complements[index])
        prefix_union = merge_row_groups(prefix_union, group)
    return prefix_union, complements


def _compute_fold_errors(
    search: SubsetSearch, label: str, held_out: RowGroup, training: RowGroup | None, task_status: Ints
) -> list[float]:
    """The mean squared error on one fold of each model selected on the other folds."""
    assert training is not None
    try:
        models = search.find_models(training.make_r_factor())
    except ValueError as error:
        raise ValueError(f"Without fold {label}: {error}") from None
    column_order, errors = np.array(search.column_order), []
    training_r_factor, test_r_factor = (
        training.get_model_r_factor(models.members, column_order),
        held_out.get_model_r_factor(models.members, column_order),
    )
    for members in models.members:
        columns = column_order[members]
        residuals = test_r_factor[:, -1] - test_r_factor[:, columns] @ solve_least_squares(training_r_factor, columns)
        errors.append(float(residuals @ residuals) / held_out.total_weight)
    return errors


def _aggregate_fold_errors(fit: Regsubsets, fold_errors: list[list[float]], weights: Floats) -> CVRegsubsets:
    count = min(len(fit._members), *map(len, fold_errors))
    errors = np.array([errors_by_size[:count] for errors_by_size in fold_errors])
    size = fit._members[:count].sum(axis=1) - fit.intercept
    cvm = np.average(errors, axis=0, weights=weights)
    cvsd = np.sqrt(np.average((errors - cvm) ** 2, axis=0, weights=weights) / (len(errors) - 1))
    size_min, size_1se = size[select_min_and_1se(cvm, cvsd)].tolist()
    return CVRegsubsets(None, size, cvm, cvsd, size_min, size_1se, fit)
