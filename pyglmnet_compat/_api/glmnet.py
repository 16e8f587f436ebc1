"""`glmnet` and its variants `relax_glmnet` and `bigGlm`."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from pyglmnet_compat._fitting.fit_inputs import FitInputs, read_fit_inputs
from pyglmnet_compat._fitting.path_fitter import PathFitter, fit_all_rows, make_path_fitter
from pyglmnet_compat._inputs.keywords import BigGlmArguments, RelaxArguments
from pyglmnet_compat._results.glmnet_fit import GlmnetFit, require_same_data
from rcompat._output import r_function
from rcompat._runtime import check_bool


@r_function("glmnet")
def glmnet(
    x: Any,
    y: Any = None,
    family: Any = "gaussian",
    weights: Any = None,
    offset: Any = None,
    alpha: float = 1.0,
    nlambda: int = 100,
    lambda_min_ratio: float | None = None,
    lambda_: Any = None,
    standardize: bool = True,
    intercept: bool = True,
    thresh: float | None = None,
    dfmax: int | None = None,
    pmax: int | None = None,
    exclude: Any = None,
    penalty_factor: Any = None,
    lower_limits: Any = -np.inf,
    upper_limits: Any = np.inf,
    maxit: int | None = None,
    type_gaussian: str | None = None,
    type_logistic: str = "Newton",
    standardize_response: bool = False,
    type_multinomial: str = "ungrouped",
    relax: bool = False,
    trace_it: int | None = None,
    cox_ties: str = "breslow",
    control: Mapping[str, Any] | None = None,
    *,
    data: Any = None,
    maxp: int | None = None,
    path: bool = False,
) -> GlmnetFit:
    """Fit a lasso, ridge or elastic-net path, and stop where R's `glmnet` stops.

    Each fit minimises `deviance / (2 n) + lambda * sum(alpha |b| + (1 - alpha) b^2 / 2)`. No input is changed.

    Parameters
    ----------
    x : (n, p) array, data frame or SciPy sparse array, or a formula
    y : (n,) or (n, k)
        Numbers for "gaussian" and "poisson", and columns of them for "mgaussian"; labels, or a column of counts per
        class, for "binomial" and "multinomial"; `Surv(...)` for "cox". With a formula, the data frame.
    family : str or family object
        One of the names above, or an object such as `Gamma(link="log")`.
    weights, offset : (n,)
        With several responses the offset is (n, k). With a formula either may name a column.
    alpha : float
        1 is the lasso and 0 is ridge.
    nlambda, lambda_min_ratio
        The automatic sequence: its length, and its last value over its first (0.01 if n < p, else 1e-4).
    lambda_ : sequence of float
        Lambdas to use instead. They are fitted in decreasing order, with no early stop.
    standardize, intercept : bool
        Coefficients are always returned on the scale of the data.
    thresh, maxit : default 1e-7, 100000
        The convergence threshold of coordinate descent, and the maximum number of passes
        for the whole path.
    dfmax, pmax : int
        End the path once more columns than this are nonzero, or have ever been.
    exclude : column names or numbers from 1, or a function
        A function takes any of `x`, `y` and `weights` and returns such columns. It is called again for each fold.
    penalty_factor : (p,), or a function
        Relative penalties; 0 leaves a column unpenalised and infinity excludes it. A function is called as `exclude`
        is, and returns such values.
    lower_limits, upper_limits : float or (p,)
    type_gaussian : {"covariance", "naive"}
        Which of R's iterations to follow; by default the first if p < 500.
    type_logistic : {"Newton", "modified.Newton"}
    standardize_response : bool
        For "mgaussian".
    type_multinomial : {"ungrouped", "grouped"}
    relax : bool
        Also refit each set of nonzero columns with no penalty. Sets of over `maxp` columns (n - 3) are left out,
        and `path=True` reaches each refit by way of the path's lambdas.
    trace_it : int
        1 shows a progress bar, even in a pipe.
    cox_ties : {"breslow", "efron"}
    control : dict
        Settings of `glmnet_control`, for this call.
    data : data frame
        For a formula: pandas, Polars, or Dask for the gaussian, mgaussian, binomial and poisson families.

    Returns
    -------
    GlmnetFit
        With R's `lambda_`, `a0`, `beta`, `df`, `dfmat`, `dim`, `dev_ratio`, `nulldev`, `npasses`, `jerr`, `nobs`,
        `offset`, `classnames` and `relaxed`, and in `dropped` the positions of rows that had missing values.

    Examples
    --------
    >>> from pyglmnet_compat import coef, glmnet
    >>> from rcompat import data
    >>> cars = data("mtcars")
    >>> fit = glmnet(cars[["wt", "hp", "qsec"]], cars["mpg"])
    >>> coef(fit, s=1).round(2).to_dict()
    {'(Intercept)': 33.9, 'wt': -3.25, 'hp': -0.02, 'qsec': 0.0}
    """
    inputs = read_fit_inputs(locals())
    return make_glmnet_fit(inputs, make_path_fitter(inputs))


GlmnetFit._fit_function = glmnet
DEFAULTS = {name: parameter.default for name, parameter in inspect.signature(glmnet).parameters.items()}


def make_glmnet_fit(inputs: FitInputs, fitter: PathFitter) -> GlmnetFit:
    """Fit all the rows, and add what the result needs to print, predict and refit."""
    fitted, data = fit_all_rows(inputs, fitter), inputs.data
    fit = GlmnetFit(
        _path=fitted.path,
        family=inputs.family.argument,
        _coding=data.coding,
        nobs=data.row_count,
        offset=data.has_offset,
        classnames=data.response_names,
        _class_labels=data.class_labels,
        dropped=data.dropped,
        _options=_collect_options(inputs, fitter),
        _refit_needs=[name for name in ("weights", "offset") if inputs.arguments[name] is not None],
    )
    return fit._with_relaxed(fitted.relaxed, fitted.relaxed_indices)


def _collect_options(inputs: FitInputs, fitter: PathFitter) -> dict[str, Any]:
    """The arguments that repeat the fit, as plain data that can be pickled."""
    settings, relaxation = fitter.settings[None], inputs.relaxation
    options = {
        "family": inputs.family.argument,
        "alpha": settings.alpha,
        "standardize": settings.standardize,
        "intercept": settings.intercept,
        "exclude": settings.excluded + 1,
        "penalty_factor": settings.penalty_factors,
        "type_gaussian": "covariance" if settings.covariance else "naive",
        "type_logistic": "modified.Newton" if settings.modified_newton else "Newton",
        "standardize_response": settings.standardize_response,
        "type_multinomial": "grouped" if settings.grouped else "ungrouped",
        "cox_ties": "efron" if settings.efron else "breslow",
        "control": settings.control._asdict(),
    }
    if settings.limits is not None:
        options |= {"lower_limits": settings.limits[:, 0], "upper_limits": settings.limits[:, 1]}
    if relaxation is not None:
        options |= {"relax": True, "maxp": relaxation.max_columns, "path": relaxation.follows_path}
    if isinstance(inputs.arguments["x"], str):
        options["x"] = inputs.arguments["x"]
    return options


@r_function("relax.glmnet", also=RelaxArguments.__annotations__)
def relax_glmnet(
    fit: GlmnetFit,
    x: Any = None,
    *,
    maxp: int | None = None,
    path: bool = False,
    check_args: bool = True,
    **arguments: Unpack[RelaxArguments],
) -> GlmnetFit:
    """Add relaxed refits to a path, as `glmnet(..., relax=True)` would have. R's `relax.glmnet`.

    Parameters
    ----------
    fit : GlmnetFit
        It is not changed.
    x : (n, p) matrix
        The training data again, with `y=`. After a formula pass `data=` instead.
    maxp, path
        As in `glmnet`.
    check_args : bool
        Require `weights=` and `offset=` if the fit had them.
    **arguments
        `y`, `data`, `weights` and `offset`. Other arguments of `glmnet`, such as `thresh`, apply to the refits.

    Returns
    -------
    GlmnetFit
        With `relaxed` set, so that `coef` and `predict` take `gamma`.

    Examples
    --------
    >>> from pyglmnet_compat import glmnet, relax_glmnet
    >>> from rcompat import data
    >>> cars = data("mtcars")
    >>> fit = glmnet("mpg ~ wt + hp + drat", data=cars)
    >>> round(float(relax_glmnet(fit, data=cars).coef(s=4.5, gamma=0)["wt"]), 2)
    -5.34
    """
    if not isinstance(fit, GlmnetFit):
        raise TypeError(f"fit must come from glmnet(), not be a {type(fit).__name__}.")
    given: dict[str, Any] = {**arguments} if x is None else {**arguments, "x": x}
    reference_fit = fit if check_bool(check_args, "check_args") else replace(fit, _refit_needs=[])
    refit_arguments = (
        DEFAULTS
        | reference_fit._get_refit_arguments(given, "relax_glmnet")
        | {"relax": True, "maxp": maxp, "path": path}
    )
    changes = {} if given.get("control") is None else given["control"]
    if isinstance(changes, Mapping):  # what is given now, directly or in control, overrides the fit's own settings
        stored_control = {name: value for name, value in fit._options["control"].items() if given.get(name) is None}
        refit_arguments["control"] = {**stored_control, **changes}
    inputs = read_fit_inputs(refit_arguments)
    require_same_data(fit, inputs.data.row_count, inputs.data.coding)
    fitter = make_path_fitter(inputs)
    fitted = fit_all_rows(inputs, fitter, fit._path)
    return replace(fit, _options=_collect_options(inputs, fitter))._with_relaxed(fitted.relaxed, fitted.relaxed_indices)


@r_function("bigGlm", also=BigGlmArguments.__annotations__)
def bigGlm(
    x: Any, y: Any = None, family: Any = "gaussian", *, path: bool = False, **arguments: Unpack[BigGlmArguments]
) -> GlmnetFit:
    """An unpenalised fit with `glmnet`'s options, such as sparse x and limits. R's `bigGlm`.

    Parameters
    ----------
    x, y, family, **arguments
        As in `glmnet`.
    path : bool
        Warm-start from the lasso path, which converges more reliably when n is not much larger than p.

    Returns
    -------
    GlmnetFit
        With the single lambda 0.

    Examples
    --------
    >>> from pyglmnet_compat import bigGlm
    >>> from rcompat import data
    >>> cars = data("mtcars")
    >>> float(bigGlm(cars[["wt", "hp"]], cars["mpg"], lower_limits=-1).coef()["wt"].round(6))
    -1.0
    """
    lambdas = np.zeros(1)
    if check_bool(path, "path"):
        lambdas = np.append(glmnet(x, y, family, **arguments).lambda_, 0.0)
    fit = glmnet(x, y, family, lambda_=lambdas, **arguments)
    return replace(fit, _path=fit._path.take_points([-1]), call=None)
