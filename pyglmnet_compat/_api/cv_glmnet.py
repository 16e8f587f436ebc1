"""`cv_glmnet`: k-fold cross-validation of a glmnet path."""

import functools
from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np

from pyglmnet_compat._api.glmnet import DEFAULTS, make_glmnet_fit
from pyglmnet_compat._cv.curves import (
    assemble_held_out_links,
    compute_cv_curve,
    select_lambda_indices,
    warn_about_folds,
)
from pyglmnet_compat._cv.folds import FoldFit, cross_validate
from pyglmnet_compat._cv.scoring import ScoringOptions
from pyglmnet_compat._families.base import Family, Measure
from pyglmnet_compat._fitting.fit_inputs import read_fit_inputs
from pyglmnet_compat._fitting.path_fitter import PathFitter, make_path_fitter
from pyglmnet_compat._inputs.keywords import CvGlmnetArguments
from pyglmnet_compat._results.cv_fit import CvGlmnetFit, RelaxedCv
from rcompat._inputs import as_vector
from rcompat._output import format_number, r_function
from rcompat._random import read_folds, rnorm
from rcompat._runtime import Floats, Ints, check_bool, check_int, match_arg, warn_user

_MEASURES = ("default", "mse", "deviance", "class", "auc", "mae", "C")


@r_function("cv.glmnet", also=CvGlmnetArguments.__annotations__)
def cv_glmnet(
    x: Any,
    y: Any = None,
    weights: Any = None,
    offset: Any = None,
    lambda_: Any = None,
    type_measure: str = "default",
    nfolds: int = 10,
    foldid: Any = None,
    alignment: str = "lambda",
    grouped: bool = True,
    keep: bool = False,
    parallel: bool = False,
    gamma: Any = (0, 0.25, 0.5, 0.75, 1),
    relax: bool = False,
    trace_it: int | None = None,
    control: Mapping[str, Any] | None = None,
    **arguments: Unpack[CvGlmnetArguments],
) -> CvGlmnetFit:
    """Choose lambda by cross-validation, with R's folds after `set_seed`. R's `cv.glmnet`.

    Parameters
    ----------
    x, y, weights, offset, lambda_, relax, trace_it, control, **arguments
        As in `glmnet`.
    type_measure : {"default", "mse", "deviance", "class", "auc", "mae", "C"}
        "class" is for binomial and multinomial models, "auc" for binomial and "C" for Cox.
    nfolds : int
        At least 3. More folds than rows give leave-one-out cross-validation.
    foldid : (n,) labels
        Each row's fold, instead of random ones. With a formula it may name a column.
    alignment : {"lambda", "fraction"}
        Each fold has its own automatic lambdas. Compare folds at the full fit's values, or position by position.
    grouped : bool
        Take the standard error over folds, or else over rows.
    keep : bool
        Keep `fit_preval`, each row's linear predictors from the fit without its fold, and `foldid`.
    parallel : bool
        Send the folds to the active joblib backend, such as a Dask cluster. Otherwise they run on threads.
    gamma : sequence of float
        With `relax=True`, the mixtures to try.

    Returns
    -------
    CvGlmnetFit
        With R's `lambda_`, `cvm`, `cvsd`, `cvup`, `cvlo`, `nzero`, `name`, `lambda_min`, `lambda_1se`, `index`
        (from 1), `glmnet_fit` and `relaxed`.

    Examples
    --------
    >>> from pyglmnet_compat import cv_glmnet
    >>> from rcompat import data, set_seed
    >>> set_seed(1)
    >>> round(cv_glmnet("mpg ~ .", data=data("mtcars")).lambda_1se, 4)
    1.3993
    """
    shared = {"x": x, "y": y, "weights": weights, "offset": offset, "lambda_": lambda_, "relax": relax}
    inputs = read_fit_inputs(DEFAULTS | shared | {"trace_it": trace_it, "control": control} | {**arguments}, foldid)
    if inputs.settings.lambda_count < 2:
        raise ValueError("Cross-validation compares lambdas, so lambda_ or nlambda must give at least two.")
    aligns_by_index = _read_alignment(alignment, lambda_)
    grouped, keep, parallel = check_bool(grouped, "grouped"), check_bool(keep, "keep"), check_bool(parallel, "parallel")
    gammas = _read_gamma_grid(gamma) if inputs.relaxation else np.ones(1)
    requested = match_arg(type_measure, "type_measure", _MEASURES)
    folds = read_folds(inputs.data.foldid, nfolds, inputs.data.row_count, inputs.data.index)
    measure, by_fold = _choose_measure(inputs.family, requested, grouped, inputs.data.row_count / len(folds.labels))

    if inputs.relaxation and foldid is None and (empty_fold_count := check_int(nfolds, "nfolds") - len(folds.labels)):
        rnorm(inputs.data.coding.column_count * empty_fold_count)  # in R, empty folds advance the stream too
    fitter = make_path_fitter(inputs, folds.codes)
    fit = make_glmnet_fit(inputs, fitter)
    fitted_gammas = gammas if gammas[-1] == 1 else np.append(gammas, 1.0)
    fit_fold = functools.partial(_fit_aligned_paths, fitter, fit.lambda_, aligns_by_index, fitted_gammas)
    results = cross_validate(
        inputs.data, fit_fold, folds, ScoringOptions(measure, by_fold, keep), fitter.schedule, parallel
    )
    warn_about_folds(results, folds.labels)

    # There is one curve for each gamma. A fit without `relax` has only gamma = 1, the penalised path.
    names = [f"g:{format_number(value)}" for value in fitted_gammas]
    scores = {name: [result.scores[k] for result in results] for k, name in enumerate(names)}
    curves = {
        name: compute_cv_curve(scores[name], fit.lambda_, fit.df, by_fold, inputs.data.row_count) for name in names
    }
    fit_preval = {name: assemble_held_out_links(scores[name], folds.codes) for name in names} if keep else None
    relaxed = None
    if inputs.relaxation:
        statlist = {name: curves[name] for name in names[: len(gammas)]}
        relaxed = RelaxedCv(
            statlist, gammas, select_lambda_indices(list(statlist.values()), measure.larger_is_better) + 1
        )
    penalised_curve = curves["g:1"]
    return CvGlmnetFit(
        lambda_=penalised_curve.lambda_,
        cvm=penalised_curve.cvm,
        cvsd=penalised_curve.cvsd,
        nzero=penalised_curve.nzero,
        name=measure.label,
        index=select_lambda_indices([penalised_curve], measure.larger_is_better)[:, 0] + 1,
        glmnet_fit=fit,
        relaxed=relaxed,
        fit_preval=fit_preval if fit_preval is None or relaxed else fit_preval["g:1"],
        foldid=folds.get_row_labels() if keep else None,
    )


def _read_alignment(alignment: str, lambdas: Any) -> bool:
    aligns_by_index = match_arg(alignment, "alignment", ["lambda", "fraction"]) == "fraction"
    if aligns_by_index and lambdas is not None:
        warn_user(
            'alignment="fraction" has no effect when lambda_ is given, because every fold then has the same lambdas.'
        )
    return aligns_by_index and lambdas is None


def _read_gamma_grid(gamma: Any) -> Floats:
    gammas = np.unique(as_vector(gamma, "gamma"))
    if not len(gammas) or gammas[0] < 0 or gammas[-1] > 1:
        raise ValueError("gamma must hold at least one value, and all between 0 and 1.")
    return gammas


def _choose_measure(family: Family, name: str, grouped: bool, fold_size: float) -> tuple[Measure, bool]:
    """The measure, and whether its standard error is taken over folds. Small folds change both, as in R."""
    measures = family.get_measures()
    default = next(iter(measures))
    if name == "auc" and name in measures and fold_size < 10:
        warn_user(
            'With under 10 rows in a fold the AUC is unreliable, so type_measure="deviance" is used. Use fewer folds.'
        )
        name = "deviance"
    if name != "default" and name not in measures:
        warn_user(f"type_measure={name!r} is not one of this family's ({', '.join(measures)}), so {default!r} is used.")
    measure = measures.get(name, measures[default])
    if not measure.by_row:
        return measure if grouped or fold_size < 10 else measure._replace(make_total=None), True
    if grouped and fold_size < 3:
        warn_user("With under 3 rows in a fold, standard errors are taken over rows, as with grouped=False.")
    return measure, grouped and fold_size >= 3


def _fit_aligned_paths(
    fitter: PathFitter, lambdas: Floats, aligns_by_index: bool, gammas: Floats, fold: int, task_status: Ints
) -> FoldFit:
    fitted = fitter.fit(fold, task_status)
    paths = [fitted.blend(gamma) for gamma in gammas.tolist()]
    if aligns_by_index:
        indices = np.minimum(np.arange(len(lambdas)), len(fitted.path.lambdas) - 1)
        return [path.take_points(indices) for path in paths], fitted.notes
    return [path.interpolate(lambdas) for path in paths], fitted.notes
