"""From the folds' scores to a curve over lambda, and the lambdas chosen on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pyglmnet_compat._cv.scoring import FoldResult, Score, compute_loss_moments, pool_loss_moments
from rcompat._random import select_min_and_1se
from rcompat._runtime import Floats, Ints, public_result, warn_user


@public_result("pyglmnet_compat")
@dataclass(eq=False)
class CvCurve:
    """The cross-validated measure and its standard error, at each lambda where both are defined.

    Attributes
    ----------
    lambda_ : (m,) array
        Decreasing.
    cvm, cvsd : (m,) arrays
        The mean of the measure and its standard error. `cvup` and `cvlo` are their sum and difference.
    nzero : (m,) array
        The number of nonzero columns in the fit on all rows: its `df`.

    Examples
    --------
    >>> from pyglmnet_compat import cv_glmnet
    >>> from rcompat import data
    >>> cars = data("mtcars")
    >>> cv = cv_glmnet("mpg ~ wt + hp + drat", data=cars, foldid=[1, 2, 3, 4] * 8, relax=True)
    >>> cv.relaxed.statlist["g:0"].nzero[:2]
    array([0, 1])
    """

    lambda_: Floats
    cvm: Floats
    cvsd: Floats
    nzero: Ints

    @property
    def cvup(self) -> Floats:
        """`cvm + cvsd`."""
        return self.cvm + self.cvsd

    @property
    def cvlo(self) -> Floats:
        """`cvm - cvsd`."""
        return self.cvm - self.cvsd


def compute_cv_curve(
    scores: Sequence[Score], lambdas: Floats, nonzero: Ints, by_fold: bool, row_count: int | Floats
) -> CvCurve:
    """Average over folds, or else over rows, whose number may depend on lambda."""
    with np.errstate(all="ignore"):
        if by_fold:
            weighted_scores = [score for score in scores if score.weight]
            moments = compute_loss_moments(
                np.array([s.moments.mean for s in weighted_scores]), np.array([s.weight for s in weighted_scores])
            )
        else:
            moments = pool_loss_moments([score.moments for score in scores])
        errors = np.sqrt(moments.sum_of_squares / moments.weight / ((len(scores) if by_fold else row_count) - 1))
    is_defined = ~np.isnan(errors)
    if not is_defined.any():
        raise ValueError("The measure is undefined in every fold. Use fewer folds, or another type_measure.")
    return CvCurve(lambdas[is_defined], moments.mean[is_defined], errors[is_defined], nonzero[is_defined])


def select_lambda_indices(curves: Sequence[CvCurve], larger_is_better: bool) -> Ints:
    """The best point, and the one of largest lambda within a standard error of it: rows of (position, curve).

    Ties go to the larger lambda, and then to the later curve.
    """
    curve_indices = np.arange(len(curves)).repeat([len(curve.cvm) for curve in curves])
    lambdas, losses, errors = np.concatenate([(curve.lambda_, curve.cvm, curve.cvsd) for curve in curves], axis=1)
    preferred = np.lexsort((-curve_indices, -lambdas))
    losses = -losses if larger_is_better else losses
    points = preferred[select_min_and_1se(losses[preferred], errors[preferred])]
    curve_starts = curve_indices.searchsorted(curve_indices[points])
    return np.array([points - curve_starts, curve_indices[points]]).T


def assemble_held_out_links(scores: Sequence[Score], folds: Ints) -> Floats:
    """Each row's linear predictors from the fit without its fold: rows x lambdas, or rows x responses x lambdas."""
    ordered = np.concatenate([score.link for score in scores if score.link is not None], axis=1).swapaxes(0, 1)
    link: Floats = np.empty(ordered.shape)
    link[np.argsort(folds, kind="stable")] = ordered
    return link[:, 0] if link.shape[1] == 1 else link


def warn_about_folds(results: Sequence[FoldResult], labels: list[str]) -> None:
    """One warning for all the folds: the first message, and the labels of the other folds that warned."""
    warning_folds = [fold for fold, result in enumerate(results) if result.notes]
    if warning_folds:
        first, *others = warning_folds
        suffix = (
            f" Warnings also came without fold {', '.join(labels[fold] for fold in others[:20])}." if others else ""
        )
        warn_user(f"With fold {labels[first]} left out: {' '.join(results[first].notes)}{suffix}")
