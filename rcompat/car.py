"""R's car package: variance inflation factors."""

from typing import Any

import numpy as np
import pandas as pd

from rcompat._formula import Terms
from rcompat._output import r_function
from rcompat._runtime import Bools, Floats, match_arg, warn_user
from rcompat._stats import LinearFit, ModelFit, require_fit

__all__ = ["vif"]


@r_function("vif")
def vif(mod: ModelFit, type: str = "terms") -> Any:
    """Compute variance inflation factors, generalized (Fox and Monette, 1992) if a term has several columns.

    Parameters
    ----------
    mod : result of `lm`, `glm` or `coxph`
        A model with at least two terms and no aliased coefficient.
    type : {"terms", "predictor"}
        With "predictor", a model with interactions gets a row for each predictor, which covers the terms made of it
        and of the predictors that it interacts with.

    Returns
    -------
    Series or DataFrame
        A Series by term if each has one column. Otherwise the columns "GVIF", "Df" and "GVIF^(1/(2*Df))", and for
        "predictor" also "Interacts With" and "Other Predictors".

    Examples
    --------
    >>> from rcompat import data, lm
    >>> from rcompat.car import vif
    >>> vif(lm("mpg ~ wt + hp + qsec", data("mtcars"))).round(2).to_dict()
    {'wt': 2.53, 'hp': 4.92, 'qsec': 2.87}
    """
    fit = require_fit(mod, "vif")
    is_by_predictor = match_arg(type, "type", ("terms", "predictor")) == "predictor"
    correlations, term_indices, terms = _read_coefficients(fit)
    if is_by_predictor and (table := _tabulate_predictors(correlations, term_indices, terms)) is not None:
        return table
    groups = {label: term_indices == index for index, label in enumerate(terms.labels)}
    table = _tabulate_groups(correlations, groups)
    return table["GVIF"].rename(None) if (table["Df"] == 1).all() else table


def _read_coefficients(fit: ModelFit) -> tuple[Floats, Any, Terms]:
    """The correlations of the coefficients apart from the intercept, the index of each one's term, and the terms."""
    coefficients, terms = fit.coef(), fit._coding.terms
    assert terms is not None
    if coefficients.isna().any():
        raise ValueError(
            f"vif() needs a model with no aliased coefficients, but {coefficients.isna().idxmax()} is one."
        )
    if len(terms.terms) < 2:
        raise ValueError(f"vif() needs a model with at least 2 terms, but this has {len(terms.terms)}.")
    if isinstance(fit, LinearFit) and not terms.intercept:
        warn_user("The model has no intercept, so its variance inflation factors may not be meaningful.")
    frame = fit._source.build_frame(fit.terms)
    widths = [frame.count_columns(coding) for coding in frame.get_term_codings(terms)]
    covariance = fit.vcov().to_numpy()[-sum(widths) :, -sum(widths) :]
    standard_errors = np.sqrt(covariance.diagonal())
    return covariance / np.outer(standard_errors, standard_errors), np.arange(len(widths)).repeat(widths), terms


def _tabulate_groups(correlations: Floats, groups: dict[str, Bools]) -> pd.DataFrame:
    """The GVIF of a group of columns is the determinant of its block of `correlations` times that of the inverse."""
    inverse = np.linalg.inv(correlations)
    blocks = [np.ix_(mask, mask) for mask in groups.values()]
    factors = np.exp(
        [np.linalg.slogdet(correlations[block])[1] + np.linalg.slogdet(inverse[block])[1] for block in blocks]
    )
    df = np.array([mask.sum() for mask in groups.values()], dtype=np.float64)
    return pd.DataFrame({"GVIF": factors, "Df": df, "GVIF^(1/(2*Df))": factors ** (1 / (2 * df))}, list(groups))


def _tabulate_predictors(correlations: Floats, term_indices: Any, terms: Terms) -> pd.DataFrame | None:
    """The table for `type="predictor"`, or None if each predictor has one column of its own."""
    term_predictors = []
    for term in terms.terms:
        nodes = [terms.variables[variable] for variable in terms.sort_variables(term)]
        term_predictors.append([name for node in nodes for name in node.list_column_names()])
    predictors = list(dict.fromkeys(name for names in term_predictors for name in names))
    groups, interacting, others = {}, [], []
    for predictor in predictors:
        related = {name for names in term_predictors if predictor in names for name in names}
        groups[predictor] = np.array([related.issuperset(names) for names in term_predictors])[term_indices]
        interacting.append(", ".join(name for name in predictors if name in related - {predictor}) or "--  ")
        others.append(", ".join(name for name in predictors if name not in related) or "--  ")
    table = _tabulate_groups(correlations, groups)
    return (
        None
        if (table["Df"] == 1).all()
        else table.assign(**{"Interacts With": interacting, "Other Predictors": others})
    )
