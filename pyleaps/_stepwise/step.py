"""R's `step` and MASS's `stepAIC`."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from pyleaps._stepwise.scope import read_scope
from pyleaps._stepwise.search import SearchOptions, StepwiseSearch
from rcompat._output import r_function
from rcompat._runtime import check_bool, check_float, check_int, match_arg
from rcompat._stats import ModelFit, require_fit

Fit = TypeVar("Fit", bound=ModelFit)


@r_function("stepAIC")
def stepAIC(
    object: Fit,
    scope: Any = None,
    scale: float = 0,
    direction: str | None = None,
    trace: float = 1,
    keep: Callable[[Any, float], Any] | None = None,
    steps: int = 1000,
    use_start: bool = False,
    k: float = 2,
    *,
    test: str = "none",
    data: Any = None,
) -> Fit:
    """Drop or add one term at a time while that lowers the AIC, as MASS's `stepAIC` does.

    Parameters
    ----------
    object : result of `lm`, `glm` or `coxph`
        The first model.
    scope : str, fit or dict, optional
        The largest model, or a dict with either or both of "lower" and "upper". In a formula `.` stands for the first
        model's terms. By default the search stays within those.
    scale : float
        A known error variance, which makes the criterion for `lm` Mallows' Cp, or a known dispersion for `glm`.
    direction : {"both", "backward", "forward"}
        By default "both" if there is a scope and "backward" if not.
    trace : bool or int
        Whether to print each step's table.
    keep : callable, optional
        Called with each model and its AIC. The results are the fit's `keep`: a list, or if they are dicts a DataFrame
        with a column for each model.
    steps : int
        The most steps to take.
    use_start : bool
        Has no effect: where it is safe, candidates always start from the current model.
    k : float
        The penalty for each coefficient: 2 for AIC, log(n) for BIC.
    test : {"none", "Chisq", "F", "LRT", "Rao"}
        A test to print in each step's table, as in `drop1`. It does not affect the search.
    data : data frame, optional
        The data that the model was fitted to. A fit loaded from a pickle needs it for the columns that it did not use.

    Returns
    -------
    Lm, Glm or Cox fit
        The last model, whose `anova` is a DataFrame of the steps.

    Notes
    -----
    A term moves with all its columns, and never leaves before an interaction that contains it. Each row of a table
    scores the model that the move would give, also where the move recodes another term's factor; R does not recode.

    Examples
    --------
    >>> from pyleaps import stepAIC
    >>> from rcompat import data, lm
    >>> stepAIC(lm("mpg ~ .", data("mtcars")), trace=False).formula
    'mpg ~ wt + qsec + am'
    """
    check_bool(use_start, "use_start")
    return _run_search("stepAIC", object, scope, scale, direction, trace, keep, steps, k, test, data)


@r_function("step")
def step(
    object: Fit,
    scope: Any = None,
    scale: float = 0,
    direction: str | None = None,
    trace: float = 1,
    keep: Callable[[Any, float], Any] | None = None,
    steps: int = 1000,
    k: float = 2,
    *,
    test: str = "none",
    data: Any = None,
) -> Fit:
    """Drop or add one term at a time while that lowers the AIC, as R's `step` does.

    Parameters
    ----------
    object, scope, scale, direction, trace, keep, steps, k, test, data
        As in `stepAIC`, which makes the same search.

    Returns
    -------
    Lm, Glm or Cox fit
        The last model. Unlike `stepAIC`'s, its `anova` prints with no heading, and `Df` is negative for an addition.

    Examples
    --------
    >>> from pyleaps import step
    >>> from rcompat import data, lm
    >>> step(lm("mpg ~ 1", data("mtcars")), "~ wt + hp + drat", trace=0).formula
    'mpg ~ wt + hp'
    """
    return _run_search("step", object, scope, scale, direction, trace, keep, steps, k, test, data)


def _run_search(
    function: str,
    fit: Any,
    scope: Any,
    scale: Any,
    direction: Any,
    trace: Any,
    keep: Any,
    steps: Any,
    k: Any,
    test: Any,
    data: Any,
) -> Any:
    require_fit(fit, function)
    if keep is not None and not callable(keep):
        raise TypeError('keep must be a function of a fit and its AIC. To keep terms, use scope={"lower": "~ a + b"}.')
    if direction is None:
        direction = "backward" if scope is None else "both"
    direction = match_arg(direction, "direction", ("both", "backward", "forward"))
    trace = bool(trace if isinstance(trace, bool | np.bool_) else check_float(trace, "trace", 0))
    steps = 2**53 if isinstance(steps, float) and steps == math.inf else check_int(steps, "steps", 0)
    scale, k = check_float(scale, "scale", 0), check_float(k, "k", 0)
    options = SearchOptions(function, direction, scale, k, trace, keep, steps, test)
    return StepwiseSearch(fit, read_scope(scope, fit.terms), options, data).run()
