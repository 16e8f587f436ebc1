"""Confidence intervals for coefficients."""

from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import read_column_indices
from rcompat._output import format_number, r_function, round_like_r
from rcompat._runtime import Floats, Ints, check_bool, check_float, match_arg
from rcompat._stats.glm import Glm
from rcompat._stats.lm import Lm
from rcompat._stats.model import ModelFit, require_fit
from rcompat._stats.profile import compute_profile_limits


@r_function("confint")
def confint(object: ModelFit, parm: Any = None, level: float = 0.95, trace: bool = False, test: str = "LRT") -> Any:
    """Compute confidence intervals for coefficients.

    They are t intervals for `lm`, profile likelihood intervals for `glm`, and Wald intervals for `coxph`.

    Parameters
    ----------
    object : result of `lm`, `glm` or `coxph`
    parm : str, int or list, optional
        The coefficients, by name or by R's numbers (from 1, or negative to omit some). By default all.
    level : float
        The coverage.
    trace : bool
        For `glm`, whether to show a progress bar.
    test : {"LRT", "Rao"}
        For `glm`, whether to profile the likelihood ratio or the score statistic.

    Returns
    -------
    DataFrame or Series
        A row for each coefficient, and columns such as "2.5 %" and "97.5 %". As in R, a single coefficient of a `glm`
        gives just its row. A limit is NaN if the coefficient is aliased, or if its profile does not reach `level`.

    Examples
    --------
    >>> from rcompat import binomial, confint, data, glm
    >>> confint(glm("am ~ wt", binomial, data("mtcars"))).loc["wt"].round(2).to_dict()
    {'2.5 %': -7.7, '97.5 %': -1.83}
    """
    from scipy.special import ndtri, stdtrit

    fit = require_fit(object, "confint")
    indices, probabilities = _read_parameters(parm, fit), _read_level(level)
    trace, test = check_bool(trace, "trace"), match_arg(test, "test", ("LRT", "Rao"))
    if not isinstance(fit, Glm):
        quantiles = stdtrit(fit.df_residual, probabilities) if isinstance(fit, Lm) else ndtri(probabilities)
        return _tabulate_wald_limits(fit, indices, probabilities, quantiles)
    limits = compute_profile_limits(fit, indices, probabilities, test, trace)
    columns = [f"{format_number(percent)} %" for percent in round_like_r(100 * probabilities, 1)]
    table = pd.DataFrame(limits, fit.coef().index[indices], columns)
    return table.iloc[0] if len(table) == 1 else table


@r_function("confint.default")
def confint_default(object: ModelFit, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    """Compute Wald intervals: each coefficient plus and minus a normal quantile times its standard error.

    Parameters
    ----------
    object, parm, level
        As in `confint`.

    Returns
    -------
    DataFrame
        A row for each coefficient, and columns such as "2.5 %" and "97.5 %".

    Examples
    --------
    >>> from rcompat import binomial, confint_default, data, glm
    >>> confint_default(glm("am ~ wt", binomial, data("mtcars"))).loc["wt"].round(2).to_dict()
    {'2.5 %': -6.84, '97.5 %': -1.21}
    """
    from scipy.special import ndtri

    fit = require_fit(object, "confint_default")
    indices, probabilities = _read_parameters(parm, fit), _read_level(level)
    return _tabulate_wald_limits(fit, indices, probabilities, ndtri(probabilities))


def _read_level(level: Any) -> Floats:
    """The probabilities of the two limits."""
    level = check_float(level, "level", 0, 1)
    if level in (0, 1):
        raise ValueError(f"level must lie strictly between 0 and 1, not {level:g}.")
    return np.array([(1 - level) / 2, 1 - (1 - level) / 2])


def _read_parameters(parm: Any, fit: ModelFit) -> Ints:
    """The indices, from 0, of the coefficients that `parm` selects, in its order."""
    names = fit.coef().index.tolist()
    if parm is None:
        return np.arange(len(names))
    items = np.asarray(parm, dtype=object).ravel().tolist()
    if all(isinstance(item, bool | np.bool_) for item in items):
        return read_column_indices(parm, "parm", names)
    if all(isinstance(item, int | float | np.number) and item < 0 for item in items):
        return np.delete(np.arange(len(names)), read_column_indices([-item for item in items], "parm", names))
    return np.concatenate([read_column_indices(item, "parm", names) for item in items])


def _tabulate_wald_limits(fit: ModelFit, indices: Ints, probabilities: Floats, quantiles: Floats) -> pd.DataFrame:
    estimates, variances = fit.coef().iloc[indices], fit.vcov().to_numpy().diagonal()[indices]
    limits = estimates.to_numpy()[:, None] + np.outer(np.sqrt(variances), quantiles)
    # Both percentages get the decimals that either needs for three significant digits.
    texts = [np.format_float_positional(100 * probability, 3, fractional=False) for probability in probabilities]
    decimals = max(len(text.partition(".")[2].rstrip("0")) for text in texts)
    return pd.DataFrame(limits, estimates.index, [f"{100 * each:.{decimals}f} %" for each in probabilities])
