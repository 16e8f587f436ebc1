"""Analysis of deviance tables for Cox models."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rcompat._runtime import match_arg
from rcompat._stats import AnovaTable, tabulate_anova
from rcompat._survival.coxph import Coxph
from rcompat._survival.printing import compute_chisq_p_values
from rcompat._survival.sample import find_strata_terms

_TITLE = "Analysis of Deviance Table"


@tabulate_anova.register
def _tabulate_cox_anova(fit: Coxph, *others: Any, test: str | None = "Chisq") -> AnovaTable:
    fits = [fit, *others]
    for model in fits:
        if not isinstance(model, Coxph):
            raise TypeError(f"anova() compares a Cox model only with others, not with a {type(model).__name__}.")
        if model.naive_var is not None:
            raise ValueError("anova() has no likelihood ratio test for a robust variance. Fit with robust=False.")
    has_test = test is not None and match_arg(test, "test", ("Chisq", "LRT", "none")) != "none"
    response = fit.terms.response_name
    if not others:
        labels, sequence = _fit_sequence(fit)
        heading = [_TITLE, f" Cox model: response is {response}", "Terms added sequentially (first to last)", ""]
        return _tabulate(sequence, labels, heading, has_test)
    if any(model.terms.response_name != response or model.n != fit.n for model in others):
        raise ValueError("anova() needs models of the same response and rows. Drop incomplete rows before fitting.")
    if any(
        model.method != fit.method or not np.array_equal(model._sample.strata, fit._sample.strata) for model in others
    ):
        raise ValueError("anova() needs models with the same ties and strata, or their likelihoods are not comparable.")
    numbers = range(1, len(fits) + 1)
    width = len(str(len(fits)))
    models = [
        f" Model {number:{width}}: ~{model.formula.partition(' ~')[2]}"
        for number, model in zip(numbers, fits, strict=True)
    ]
    return _tabulate(fits, numbers, [_TITLE, f" Cox model: response is  {response}", *models], has_test)


def _fit_sequence(fit: Coxph) -> tuple[list[str], list[Coxph]]:
    """Fit the models that add one term at a time, each with all the strata."""
    strata_terms = find_strata_terms(fit.terms)
    terms = [term for term in fit.terms.terms if term not in strata_terms]
    frame = fit._source.build_frame(fit.terms)
    smaller = [replace(fit.terms, terms=strata_terms + terms[:count]) for count in range(len(terms))]
    return ["NULL", *map(fit.terms.format_term, terms)], [*(fit._refit(frame, model) for model in smaller), fit]


def _tabulate(fits: Sequence[Coxph], labels: Sequence[Any], heading: list[str], has_test: bool) -> AnovaTable:
    log_likelihoods = np.array([fit.loglik[-1] for fit in fits])
    statistics = 2 * np.abs(np.diff(log_likelihoods, prepend=np.nan))
    df = np.abs(np.diff([float(fit._rank) for fit in fits], prepend=np.nan))
    columns = {"loglik": log_likelihoods, "Chisq": statistics, "Df": df}
    if has_test:
        columns["Pr(>|Chi|)"] = compute_chisq_p_values(statistics, df)
    return AnovaTable.from_columns(columns, labels, heading)
