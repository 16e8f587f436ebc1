"""R's `drop1` and `add1`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from rcompat._formula import Term, Terms
from rcompat._output import format_number, r_function
from rcompat._runtime import check_bool, check_float, match_arg, single_threaded_blas, suggest_name, warn_user
from rcompat._stats.anova_table import AnovaTable
from rcompat._stats.model import ModelFit, require_fit
from rcompat._stats.scoring.moves import CandidateColumns, Move
from rcompat._stats.scoring.scorer import Scorer, make_scorer


@r_function("drop1")
def drop1(
    object: ModelFit,
    scope: Any = None,
    scale: float | None = 0,
    test: str = "none",
    k: float = 2,
    *,
    trace: bool = False,
) -> AnovaTable:
    """Tabulate the models that each lack one term of a fit.

    Parameters
    ----------
    object : result of `lm`, `glm` or `coxph`
    scope : str, fit or list of str, optional
        The terms to drop, as a formula or by their labels. By default those that no interaction contains; "~ ." is
        all of them.
    scale : float
        A known error variance, which makes the criterion for `lm` Mallows' Cp, or a known dispersion for `glm`.
    test : {"none", "Chisq", "F", "LRT", "Rao"}
        "LRT", which is the same as "Chisq", and "Rao" are for `glm`. `coxph` has only "Chisq".
    k : float
        The penalty for each coefficient: 2 for AIC, log(n) for BIC.
    trace : bool
        Has no effect.

    Returns
    -------
    AnovaTable
        A DataFrame with the row "<none>" for the fit itself, and a row for each term.

    Examples
    --------
    >>> from rcompat import data, drop1, lm
    >>> drop1(lm("mpg ~ wt + hp", data("mtcars")), test="F")["F value"].round(2).to_dict()
    {'<none>': nan, 'wt': 37.56, 'hp': 12.38}
    """
    fit = require_fit(object, "drop1")
    check_bool(trace, "trace")
    terms = fit.terms.list_droppable() if scope is None else _read_terms_to_drop(scope, fit.terms)
    scorer = _make_scorer(fit, CandidateColumns(fit._source.build_frame(fit.terms)), scale, k)
    return _tabulate_moves(
        "deletions", scorer, scorer.list_deletions(terms), list(map(fit.terms.format_term, terms)), test
    )


@r_function("add1")
def add1(
    object: ModelFit,
    scope: Any,
    scale: float | None = 0,
    test: str = "none",
    k: float = 2,
    *,
    trace: bool = False,
    data: Any = None,
) -> AnovaTable:
    """Tabulate the models that each have one term more than a fit.

    Parameters
    ----------
    object : result of `lm`, `glm` or `coxph`
    scope : str, fit or list of str
        The largest model, in whose formula `.` stands for the fit's terms, or the labels of the terms to add. From a
        model, an interaction is added only if the fit has its margins.
    scale, test, k, trace
        As in `drop1`.
    data : data frame, optional
        The data that the model was fitted to. A fit loaded from a pickle needs it for the columns that it did not use.

    Returns
    -------
    AnovaTable
        A DataFrame with the row "<none>" for the fit itself, and a row for each term.

    Examples
    --------
    >>> from rcompat import add1, data, lm
    >>> add1(lm("mpg ~ wt", data("mtcars")), "~ . + hp + drat")["AIC"].round(2).to_dict()
    {'<none>': 73.22, 'hp': 63.84, 'drat': 74.16}
    """
    fit = require_fit(object, "add1")
    check_bool(trace, "trace")
    upper = read_scope_model(scope, fit.terms) if _is_model(scope) else fit.terms.update(_join_labels(scope))
    terms = fit.terms.list_addable(upper) if _is_model(scope) else upper.terms
    if not terms:
        raise ValueError('scope has no term to add. Give a formula such as "~ . + x", or the fit of a larger model.')
    all_terms = fit.terms.union(replace(upper, terms=terms))
    fit = fit._attach_data(data, all_terms)
    frame = fit._source.build_frame(all_terms)
    if frame.row_count < len(fit._rows):
        warn_user(
            f"The table uses the {frame.row_count} of the model's {len(fit._rows)} rows "
            "that have every variable in scope."
        )
        fit = fit._refit(frame, fit.terms)
    scorer = _make_scorer(fit, CandidateColumns(frame), scale, k)
    moves = scorer.candidates.list_moves(fit.terms, [], terms)
    return _tabulate_moves("additions", scorer, moves, list(map(upper.format_term, terms)), test)


def read_scope_model(model: Any, start: Terms) -> Terms:
    """Read a formula or a fit that bounds a scope. In a formula, `.` stands for the terms of `start`."""
    if not isinstance(model, str | ModelFit | Terms):
        raise TypeError(
            'scope must be a formula such as "~ . + x", a fitted model, or a dict of them under "lower" and "upper", '
            f"not a {type(model).__name__}."
        )
    terms = model.terms if isinstance(model, ModelFit) else start.update(model)
    # Only the right side counts, and the update removes any variable that it only subtracts.
    return start.update(replace(terms, response=None))


def _is_model(scope: Any) -> bool:
    return isinstance(scope, ModelFit | Terms) or (isinstance(scope, str) and "~" in scope)


def _read_labels(scope: Any) -> list[str]:
    labels = list(scope) if isinstance(scope, Iterable) and not isinstance(scope, str | dict) else [scope]
    if not all(isinstance(label, str) for label in labels):
        raise TypeError('scope must be a formula such as "~ . + x", a fitted model, or a list of term labels.')
    return labels


def _join_labels(scope: Any) -> str:
    return "~ " + " + ".join(["1", *_read_labels(scope)])


def _read_terms_to_drop(scope: Any, model: Terms) -> list[Term]:
    if _is_model(scope):
        requested = read_scope_model(scope, model)
        labels = [(model if term in model.terms else requested).format_term(term) for term in requested.terms]
    else:
        labels = _read_labels(scope)
    for label in labels:
        if label not in model.labels:
            raise ValueError(f"scope has {label}, which is not a term of the model.{suggest_name(label, model.labels)}")
    return [model.terms[model.labels.index(label)] for label in labels]


def _make_scorer(fit: ModelFit, candidates: CandidateColumns, scale: Any, k: Any) -> Scorer:
    return make_scorer(fit, candidates, check_float(0 if scale is None else scale, "scale", 0), check_float(k, "k", 0))


def _tabulate_moves(kind: str, scorer: Scorer, moves: list[Move], labels: list[str], test: Any) -> AnovaTable:
    test = match_arg(test, "test", scorer.tests)
    with single_threaded_blas():
        columns = scorer.tabulate(scorer.compare_models(moves, scorer.score_moves(moves)), test)
    heading = [f"Single term {kind}", "", "Model:", *scorer.terms.format_lines()]
    if scorer.scale > 0:
        heading += ["", f"scale:  {format_number(scorer.scale, None)} ", ""]
    return AnovaTable.from_columns(columns, ["<none>", *labels], heading)
