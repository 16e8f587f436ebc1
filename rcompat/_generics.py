"""R's generic functions. Each calls the method of the same name.

The protocols give each generic the parameters and the return type of that method, so that type checkers and editors
treat `summary(fit)` as `fit.summary()`.
"""

from typing import Any, ParamSpec, Protocol, TypeVar

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result", covariant=True)


class SupportsSummary(Protocol[Parameters, Result]):
    def summary(self, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result: ...


class SupportsCoef(Protocol[Parameters, Result]):
    def coef(self, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result: ...


class SupportsPredict(Protocol[Parameters, Result]):
    def predict(self, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result: ...


class SupportsPlot(Protocol[Parameters, Result]):
    def plot(self, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result: ...


class SupportsVcov(Protocol[Parameters, Result]):
    def vcov(self, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result: ...


class SupportsDeviance(Protocol[Result]):
    def deviance(self) -> Result: ...


def _check_has_method(fit: Any, generic: str) -> None:
    # The lookup is on the class, because an instance attribute or a data frame's column of that name is no method.
    if not callable(getattr(type(fit), generic, None)) or type(fit).__module__.startswith("pandas"):
        raise TypeError(f"{generic}() has no method for a {type(fit).__name__}; pass a fitted model that has one.")


def summary(object: SupportsSummary[Parameters, Result], *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
    """Summarise a fit. `summary(fit, ...)` is `fit.summary(...)`.

    Parameters
    ----------
    object : fitted model
        For example from `lm`, `glm`, `regsubsets` or `survfit`.
    *args, **kwargs
        The arguments of its method; see `help(fit.summary)`.

    Returns
    -------
    summary object
        It prints as R's does, and has R's fields as attributes.

    Examples
    --------
    >>> from rcompat import data, lm, summary
    >>> round(float(summary(lm("mpg ~ wt", data("mtcars"))).r_squared), 4)
    0.7528
    """
    _check_has_method(object, "summary")
    return object.summary(*args, **kwargs)


def coef(object: SupportsCoef[Parameters, Result], *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
    """The coefficients of a fit. `coef(fit, ...)` is `fit.coef(...)`.

    Parameters
    ----------
    object : fitted model
    *args, **kwargs
        The arguments of its method: `s`, the lambda, for a penalised fit, or `id`, the model, for `regsubsets`.

    Returns
    -------
    Series
        Indexed by R's names. Several lambdas give a DataFrame, several ids a list, and several responses a dict.

    Examples
    --------
    >>> from rcompat import coef, data, lm
    >>> coef(lm("mpg ~ wt", data("mtcars"))).round(2).to_dict()
    {'(Intercept)': 37.29, 'wt': -5.34}
    """
    _check_has_method(object, "coef")
    return object.coef(*args, **kwargs)


def predict(object: SupportsPredict[Parameters, Result], *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
    """Predict from a fit. `predict(fit, ...)` is `fit.predict(...)`.

    Parameters
    ----------
    object : fitted model
    *args, **kwargs
        The arguments of its method; see `help(fit.predict)`. The most used are:

        - `lm`, `glm`: `newdata`, `type`, `se_fit`, and for `lm` `interval`
        - `glmnet`, `gglasso` and their cross-validations: `newx` or `newdata`, `s`, `type`
        - `regsubsets`: `newdata`, `id`

    Returns
    -------
    Series, DataFrame or array
        pandas, with the new rows' index, if the new rows are pandas. One model gives one dimension.

    Examples
    --------
    >>> from rcompat import data, lm, predict
    >>> cars = data("mtcars")
    >>> predict(lm("mpg ~ wt", cars), cars[:2]).round(1).to_dict()
    {'Mazda RX4': 23.3, 'Mazda RX4 Wag': 21.9}
    """
    _check_has_method(object, "predict")
    return object.predict(*args, **kwargs)


def plot(x: SupportsPlot[Parameters, Result], *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
    """Draw a fit with matplotlib. `plot(fit, ...)` is `fit.plot(...)`.

    Parameters
    ----------
    x : fitted model or summary
    *args, **kwargs
        The arguments of its method; see `help(fit.plot)`. Every method takes `ax`, the Axes to draw on.

    Returns
    -------
    matplotlib Axes, or an array of them for several panels

    Examples
    --------
    >>> from pyleaps import regsubsets
    >>> from rcompat import data, plot
    >>> plot(regsubsets("mpg ~ .", data("mtcars")), scale="Cp").get_ylabel()
    'Cp'
    """
    _check_has_method(x, "plot")
    return x.plot(*args, **kwargs)


def vcov(object: SupportsVcov[Parameters, Result], *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
    """The covariance matrix of a fit's coefficients. `vcov(fit, ...)` is `fit.vcov(...)`.

    Parameters
    ----------
    object : fitted model
        An unpenalised one, such as from `lm`, `glm` or `regsubsets`.
    *args, **kwargs
        The arguments of its method: `id`, the model, for `regsubsets`.

    Returns
    -------
    DataFrame
        Labelled by coefficient on both axes.

    Examples
    --------
    >>> from rcompat import data, lm, vcov
    >>> round(float(vcov(lm("mpg ~ wt", data("mtcars"))).loc["wt", "wt"]), 4)
    0.3126
    """
    _check_has_method(object, "vcov")
    return object.vcov(*args, **kwargs)


def deviance(object: SupportsDeviance[Result]) -> Result:
    """The residual deviance of a fit. `deviance(fit)` is `fit.deviance()`.

    Parameters
    ----------
    object : fitted model
        For example from `lm`, `glm` or `glmnet`.

    Returns
    -------
    float, or for `glmnet` an array with one value per lambda

    Examples
    --------
    >>> from rcompat import data, deviance, lm
    >>> round(deviance(lm("mpg ~ wt", data("mtcars"))), 2)
    278.32
    """
    _check_has_method(object, "deviance")
    return object.deviance()
