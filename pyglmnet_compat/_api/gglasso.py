"""`gglasso` and `cv_gglasso`."""

import functools
import inspect
import math
from typing import Any, Unpack

import numpy as np

from pyglmnet_compat._cv.curves import compute_cv_curve, select_lambda_indices, warn_about_folds
from pyglmnet_compat._cv.folds import FoldFit, cross_validate
from pyglmnet_compat._cv.scoring import ScoringOptions
from pyglmnet_compat._families.base import Measure
from pyglmnet_compat._families.binomial import Binomial
from pyglmnet_compat._families.gaussian import Gaussian
from pyglmnet_compat._fitting.group_fitter import GroupPathFitter
from pyglmnet_compat._fitting.group_inputs import read_group_inputs
from pyglmnet_compat._inputs.keywords import CvGglassoArguments
from pyglmnet_compat._inputs.response import Response
from pyglmnet_compat._results.gglasso_fit import CvGglassoFit, GglassoFit
from rcompat._output import r_function
from rcompat._random import read_folds
from rcompat._runtime import Floats, Ints, match_arg, warn_user

_MAX_MARGIN = math.log(1e5 - 1)


@r_function("gglasso")
def gglasso(
    x: Any,
    y: Any = None,
    group: Any = None,
    loss: str = "ls",
    nlambda: int = 100,
    lambda_factor: float | None = None,
    lambda_: Any = None,
    pf: Any = None,
    weight: None = None,
    dfmax: int | None = None,
    pmax: int | None = None,
    eps: float = 1e-8,
    maxit: int = 300_000_000,
    delta: None = None,
    intercept: bool = True,
    *,
    data: Any = None,
) -> GglassoFit:
    """Fit a group-lasso path, and stop where R's `gglasso` stops.

    Each fit minimises the mean loss plus `lambda * sum(pf[g] * norm(b[g]))`. As in R, columns are not standardised.

    Parameters
    ----------
    x : (n, p) array or data frame, or a formula
    y : (n,)
        Numbers, or for "logit" any two labels, of which the later in order is the positive one.
    group : (p,) labels, in any order
        By default each column is a group, or with a formula each term.
    loss : {"ls", "logit"}
        R's other losses, and their `weight` and `delta`, are not ported.
    nlambda, lambda_factor
        The automatic sequence: its length, and its last value over its first (0.05 if n < p, else 0.001).
    lambda_ : sequence of float
        Lambdas to use instead.
    pf : one number per group, in the order of the sorted labels, or a dict by label
        By default the square root of the group's size.
    dfmax, pmax : int
        End the path once more groups than this are nonzero, or have ever been.
    eps, maxit
        The convergence threshold, and the maximum number of passes for the whole path.
    intercept : bool
    data : data frame
        For a formula.

    Returns
    -------
    GglassoFit
        With R's `lambda_`, `b0`, `beta`, `df`, `dim`, `npasses`, `jerr` and `group`.

    Examples
    --------
    >>> from pyglmnet_compat import gglasso
    >>> from rcompat import data
    >>> cars = data("mtcars")
    >>> fit = gglasso("mpg ~ factor(gear) + scale(wt)", data=cars)
    >>> (fit.coef(s=2) != 0).tolist()
    [True, False, False, True]
    """
    return _fit_all_rows(GroupPathFitter(read_group_inputs(locals())))


_DEFAULTS = {name: parameter.default for name, parameter in inspect.signature(gglasso).parameters.items()}


def _fit_all_rows(fitter: GroupPathFitter) -> GglassoFit:
    inputs, data = fitter.inputs, fitter.inputs.data
    (path,) = fitter.schedule.run_fits([functools.partial(fitter.fit, None, inputs.lambdas)], "gglasso")
    for note in path.notes:
        warn_user(note)
    return GglassoFit(path, inputs.loss, data.coding, np.asarray(inputs.groups), data.class_labels, data.dropped)


@r_function("cv.gglasso", also=CvGglassoArguments.__annotations__)
def cv_gglasso(
    x: Any,
    y: Any = None,
    group: Any = None,
    lambda_: Any = None,
    pred_loss: str | None = None,
    nfolds: int = 5,
    foldid: Any = None,
    **arguments: Unpack[CvGglassoArguments],
) -> CvGglassoFit:
    """Choose the group lasso's lambda by cross-validation, with R's folds after `set_seed`. R's `cv.gglasso`.

    Parameters
    ----------
    x, y, group, lambda_, **arguments
        As in `gglasso`.
    pred_loss : {"L2", "L1", "misclass", "loss"}
        Squared (the default) or absolute error for "ls"; misclassification (the default) or deviance for "logit".
    nfolds : int
        At least 3. More folds than rows give leave-one-out cross-validation.
    foldid : (n,) labels
        Each row's fold, instead of random ones.

    Returns
    -------
    CvGglassoFit
        With R's `lambda_`, `cvm`, `cvsd`, `cvupper`, `cvlo`, `name`, `lambda_min`, `lambda_1se` and `gglasso_fit`.

    Examples
    --------
    >>> from pyglmnet_compat import cv_gglasso
    >>> from rcompat import data
    >>> cars = data("mtcars")
    >>> cv = cv_gglasso("mpg ~ factor(gear) + scale(wt)", data=cars, nfolds=32)
    >>> cv.lambda_1se > cv.lambda_min
    True
    """
    inputs = read_group_inputs(_DEFAULTS | {"x": x, "y": y, "group": group, "lambda_": lambda_} | {**arguments}, foldid)
    measure, data = _choose_measure(inputs.loss, pred_loss), inputs.data
    folds = read_folds(data.foldid, nfolds, data.row_count, data.index)
    fitter = GroupPathFitter(inputs, folds.codes)
    fit = _fit_all_rows(fitter)
    path_lengths: dict[int, int] = {}

    def fit_fold(fold: int, task_status: Ints) -> FoldFit:
        path = fitter.fit(fold, fit.lambda_, task_status)
        path_lengths[fold] = len(path.lambdas)
        return [path.interpolate(fit.lambda_)], path.notes

    scoring = ScoringOptions(measure, by_fold=False, keeps_link=False)
    results = cross_validate(data, fit_fold, folds, scoring, fitter.schedule)
    warn_about_folds(results, folds.labels)
    scores = [result.scores[0] for result in results]
    for fold, length in path_lengths.items():  # as in R, a fold is ignored beyond the end of its path
        scores[fold].moments.weight[length:] = 0
    counts = np.sum([score.moments.weight for score in scores], axis=0)
    curve = compute_cv_curve(scores, fit.lambda_, fit.df, by_fold=False, row_count=counts)
    index = select_lambda_indices([curve], larger_is_better=False)[:, 0] + 1
    return CvGglassoFit(curve.lambda_, curve.cvm, curve.cvsd, curve.nzero, measure.label, index, fit)


def _choose_measure(loss: str, pred_loss: str | None) -> Measure:
    if loss == "ls":
        errors = Gaussian().get_measures()
        measures = {
            "L2": errors["mse"]._replace(label="Least-Squared loss"),
            "L1": errors["mae"]._replace(label="Absolute loss"),
        }
    else:
        measures = {
            "misclass": Binomial().get_measures()["class"],
            "loss": Measure("Margin Based Loss", _compute_margin_loss),
        }
    default = next(iter(measures))
    name = default if pred_loss is None else match_arg(pred_loss, "pred_loss", ["misclass", "loss", "L1", "L2"])
    if name not in measures:
        warn_user(f'pred_loss="{name}" does not apply to loss="{loss}", so "{default}" is used.')
    return measures.get(name, measures[default])


def _compute_margin_loss(response: Response, link: Floats) -> Floats:
    margins = (2 * response.values[1, :, None] - 1) * np.clip(link[0], -_MAX_MARGIN, _MAX_MARGIN)
    return 2 * np.log1p(np.exp(-margins))
