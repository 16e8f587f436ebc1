"""R's `anova`: sequential tables for one fit, and comparisons of several."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rcompat._output import r_function
from rcompat._runtime import Floats, check_float, match_arg, warn_user
from rcompat._stats.anova_table import AnovaTable
from rcompat._stats.glm import Glm
from rcompat._stats.least_squares import compute_explained_squares
from rcompat._stats.linear_fit import LinearFit
from rcompat._stats.lm import Lm
from rcompat._stats.model import ModelFit, require_fit
from rcompat._stats.scoring.glm_scorer import GlmScorer
from rcompat._stats.scoring.moves import CandidateColumns, Move
from rcompat._stats.scoring.scorer import compute_chi_squared_p_values

_TESTS = ("Rao", "LRT", "Chisq", "F", "Cp")
_PERFECT_FIT_RATIO = 1e-10  # of the residual to the fitted sum of squares


@r_function("anova", also=["test", "scale", "dispersion"])
def anova(object: ModelFit, *others: ModelFit, **options: Any) -> AnovaTable:
    """Test the terms of one fit in sequence, or compare several fits to the same rows.

    Parameters
    ----------
    object, *others : result of `lm`, `glm` or `coxph`
    test : {"F", "Chisq", "LRT", "Rao", "Cp"} or False, optional
        By default "Chisq" if the dispersion is known and "F" if it is estimated. "Rao" is for `glm`. False omits the
        test, as None does for `lm`. The table of a single `lm` always has F tests.
    scale : float, optional
        For several `lm` fits, a known error variance. By default it is estimated from the largest model.
    dispersion : float, optional
        For `glm`, a known dispersion.

    Returns
    -------
    AnovaTable
        A DataFrame with R's labels. The rows of a comparison are numbered from 1.

    Examples
    --------
    >>> from rcompat import anova, data, lm
    >>> mtcars = data("mtcars")
    >>> table = anova(lm("mpg ~ wt", mtcars), lm("mpg ~ wt + hp", mtcars))
    >>> print(table.loc[2, "Pr(>F)"].round(6))
    0.001451
    """
    for fit in (object, *others):
        require_fit(fit, "anova")
    return tabulate_anova(object, *others, **options)


@functools.singledispatch
def tabulate_anova(fit: ModelFit, *others: ModelFit, **options: Any) -> AnovaTable:
    """Call the method of `anova` that is registered for the class of `fit`."""
    raise TypeError(f"anova() has no method for a {type(fit).__name__}.")


@tabulate_anova.register(Lm)
@r_function("anova")
def anova_lm(fit: Lm, *others: LinearFit, scale: float = 0, test: Any = "F") -> AnovaTable:
    """The analysis of variance of one or several linear models."""
    scale = check_float(scale, "scale", 0)
    test = None if test is None or test is False else match_arg(test, "test", _TESTS[1:])
    fits = _select_comparable_fits([fit, *others], LinearFit)
    if len(fits) == 1:
        return _tabulate_lm_terms(fit)
    df_residual, rss = _get_residual_columns(fits)
    columns = {"Res.Df": df_residual, "RSS": rss, "Df": _compute_decreases(df_residual)}
    columns["Sum of Sq"] = _compute_decreases(rss)
    largest = int(df_residual.argmin())
    with np.errstate(all="ignore"):
        variance = scale or rss[largest] / df_residual[largest]
    columns |= _compute_tests(test, df_residual, rss, columns["Sum of Sq"], variance, df_residual[largest], fit)
    return _make_comparison_table("Variance", columns, fits)


@tabulate_anova.register(Glm)
@r_function("anova")
def anova_glm(fit: Glm, *others: Glm, dispersion: float | None = None, test: Any = None) -> AnovaTable:
    """The analysis of deviance of one or several generalized linear models."""
    fits: Sequence[Any] = _select_comparable_fits([fit, *others], Glm)
    largest = min(fits, key=lambda each: each.df_residual)
    is_known = dispersion is not None or largest.family.has_fixed_dispersion
    variance = largest._estimate_dispersion() if dispersion is None else check_float(dispersion, "dispersion", 0)
    if test is None or test is True:
        test = "Chisq" if is_known else "F"
    test = None if test is False else match_arg(test, "test", _TESTS)
    variance_df = math.inf if largest.family.has_fixed_dispersion else largest.df_residual
    if test == "F" and variance_df == math.inf:
        warn_user('test="F" is for an estimated dispersion, but the family fixes it at 1. Use test="Chisq".')
    columns = _tabulate_glm_terms(fit, test == "Rao") if len(fits) == 1 else _tabulate_glm_fits(fits, test == "Rao")
    statistics = columns["Rao" if test == "Rao" else "Deviance"]
    columns |= _compute_tests(test, columns["Resid. Df"], columns["Resid. Dev"], statistics, variance, variance_df, fit)
    if len(fits) > 1:
        return _make_comparison_table("Deviance", columns, fits)
    heading = ["Analysis of Deviance Table", "", f"Model: {fit.family.family}, link: {fit.family.link}", ""]
    heading += [f"Response: {fit.terms.response_name}", "", "Terms added sequentially (first to last)", "", ""]
    return AnovaTable.from_columns(columns, ["NULL", *fit.terms.labels], heading)


@np.errstate(all="ignore")
def _tabulate_lm_terms(fit: Lm) -> AnovaTable:
    """Sum the squared effects of each term. A term whose columns are all aliased gets no row."""
    from scipy.special import fdtrc

    term_numbers, rss = fit.assign[fit._solution.estimable], fit._get_deviance()
    squared_effects = fit._solution.compute_effects() ** 2
    if rss < _PERFECT_FIT_RATIO * squared_effects.sum():
        warn_user("The fit is perfect up to rounding error, so its F tests are unreliable.")
    shown = np.unique(term_numbers[term_numbers > 0])
    df = np.append(np.bincount(term_numbers)[shown], fit.df_residual)
    squares = np.append(np.bincount(term_numbers, squared_effects)[shown], rss)
    mean_squares = squares / df
    statistics = np.append(mean_squares[:-1] / mean_squares[-1], np.nan)
    columns = {"Df": df, "Sum Sq": squares, "Mean Sq": mean_squares, "F value": statistics}
    columns["Pr(>F)"] = fdtrc(df, fit.df_residual, statistics)
    rows = [*(fit.terms.labels[number - 1] for number in shown), "Residuals"]
    heading = ["Analysis of Variance Table", "", f"Response: {fit.terms.response_name}"]
    return AnovaTable.from_columns(columns, rows, heading)


def _tabulate_glm_terms(fit: Glm, with_score_test: bool) -> dict[str, Floats]:
    """Fit the null model and each leading sequence of terms."""
    candidates = CandidateColumns(fit._source.build_frame(fit.terms))
    scorer = GlmScorer(fit, candidates, 0, 2)
    columns = candidates.get_columns(fit.terms)
    widths = np.cumsum([fit.terms.intercept, *map(len, candidates.get_term_columns(fit.terms).values())])
    later_terms = zip(fit.terms.terms[1:], widths[1:-1], strict=True)
    scores = scorer.score_moves([Move(term, False, columns[width:], []) for term, width in later_terms])
    deviance = np.array([fit.null_deviance, *scores.deviance, fit._deviance])[: len(widths)]
    df_residual = np.array([fit.df_null, *(fit._count_observations() - scores.rank), fit.df_residual])[: len(widths)]
    table = {"Df": _compute_decreases(df_residual), "Deviance": np.maximum(_compute_decreases(deviance), 0)}
    table |= {"Resid. Df": df_residual, "Resid. Dev": deviance}
    if with_score_test:
        models = [columns[:width] for width in widths]
        table["Rao"] = np.array(
            [np.nan, *itertools.starmap(scorer.compute_score_statistic, itertools.pairwise(models))]
        )
    return table


def _tabulate_glm_fits(fits: Sequence[Glm], with_score_test: bool) -> dict[str, Floats]:
    df_residual, deviance = _get_residual_columns(fits)
    table = {"Resid. Df": df_residual, "Resid. Dev": deviance}
    table |= {"Df": _compute_decreases(df_residual), "Deviance": _compute_decreases(deviance)}
    if with_score_test:
        table["Rao"] = np.array([np.nan, *itertools.starmap(_compute_score_statistic, itertools.pairwise(fits))])
    return table


def _compute_score_statistic(first: Glm, second: Glm) -> float:
    """Rao's unscaled statistic for two nested fits, negative if `first` is the larger."""
    smaller, larger = (first, second) if first.df_residual > second.df_residual else (second, first)
    residuals, x = smaller._compute_residuals("working"), larger._build_predictors()
    statistic = compute_explained_squares(x, residuals, smaller._working_weights, larger.terms.intercept)
    return -statistic if first.df_residual < second.df_residual else statistic


def _select_comparable_fits(fits: list[Any], required_class: type) -> list[Any]:
    """Omit, with a warning, the fits of another response than the first. The rest must have equally many rows."""
    for fit in fits:
        if not isinstance(fit, required_class):
            raise TypeError(f"anova() cannot compare a {type(fits[0]).__name__} with a {type(fit).__name__}.")
    response = fits[0].terms.response_name
    comparable = [fit for fit in fits if fit.terms.response_name == response]
    if len(comparable) < len(fits):
        warn_user(f"anova() omits the models whose response is not {response}, the response of the first.")
    row_counts = sorted({len(fit._rows) for fit in comparable})
    if len(row_counts) > 1:
        raise ValueError(
            f"anova() compares models of the same rows, but these have from {row_counts[0]} to {row_counts[-1]}. "
            "Drop the incomplete rows before fitting, as with data.dropna()."
        )
    return comparable


def _get_residual_columns(fits: Sequence[LinearFit]) -> tuple[Floats, Floats]:
    return np.array([fit.df_residual for fit in fits], dtype=float), np.array([fit._get_deviance() for fit in fits])


def _compute_decreases(values: Floats) -> Floats:
    return np.append(np.nan, values[:-1] - values[1:])


@np.errstate(all="ignore")
def _compute_tests(
    test: str | None,
    df_residual: Floats,
    deviance: Floats,
    statistics: Floats,
    variance: float,
    variance_df: float,
    fit: LinearFit,
) -> dict[str, Floats]:
    """The columns of `test`. `statistics` are unscaled, and have the sign of the decrease in `df_residual`."""
    from scipy.special import fdtrc

    if test is None:
        return {}
    if test == "Cp":
        return {"Cp": deviance + 2 * variance * (len(fit._rows) - df_residual)}
    df = _compute_decreases(df_residual)
    scaled = statistics * np.sign(df) / variance
    scaled[(df == 0) | (scaled < 0)] = np.nan
    chi_squared_p_values = compute_chi_squared_p_values(scaled, np.abs(df))
    if test != "F":
        return {"Pr(>Chi)": chi_squared_p_values}
    f_values = scaled / np.abs(df)
    p_values = chi_squared_p_values if variance_df == math.inf else fdtrc(np.abs(df), variance_df, f_values)
    return {"F": f_values, "Pr(>F)": p_values}


def _make_comparison_table(subject: str, columns: dict[str, Floats], fits: Sequence[ModelFit]) -> AnovaTable:
    heading, width = [f"Analysis of {subject} Table", ""], len(str(len(fits)))
    for number, fit in enumerate(fits, 1):
        first_line, *other_lines = fit.terms.format_lines()
        heading += [f"Model {number:{width}}: {first_line}", *other_lines]
    return AnovaTable.from_columns(columns, range(1, len(fits) + 1), heading)
