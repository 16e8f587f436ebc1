"""The survival times, weights and strata of the rows of a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rcompat._data import Factor, Surv, as_table
from rcompat._formula import ModelFrame, Term, Terms
from rcompat._inputs import as_weights
from rcompat._runtime import Floats, Ints, storable

TOLERANCE = float(np.sqrt(np.finfo(float).eps))  # within which R takes two times, or two probabilities, as equal

_UNPORTED_FUNCTIONS = (
    *("cluster", "tt", "pspline", "ridge"),
    *("frailty", "frailty.gamma", "frailty.gaussian", "frailty.t"),
)


@storable("survival_sample")
@dataclass(eq=False)
class SurvivalSample:
    """Row i is at risk in (start[i], stop[i]], within its stratum."""

    start: Floats | None  # None for right-censored times
    stop: Floats
    status: Floats  # 1 for an event at `stop`, else 0
    weights: Floats
    strata: Ints  # numbered from 0; every number up to the largest occurs
    stratum_names: list[str]  # empty without strata

    @property
    def stratum_count(self) -> int:
        return max(len(self.stratum_names), 1)

    @property
    def has_fractional_weights(self) -> bool:
        return bool((self.weights != np.floor(self.weights)).any())

    def with_strata(self, strata: Factor | None) -> "SurvivalSample":
        """Return the same rows with other strata, or with none."""
        if strata is None:
            return replace(self, strata=np.zeros(len(self.stop), np.int64), stratum_names=[])
        strata = strata.drop_unused_levels()
        return replace(self, strata=strata.codes.astype(np.int64), stratum_names=strata.levels)

    def select_rows(self, rows: Ints) -> "SurvivalSample":
        """Return some rows, without the strata that they leave empty."""
        strata = Factor(self.strata[rows], self.stratum_names) if self.stratum_names else None
        return make_sample(self.to_surv()[rows], self.weights[rows], strata, timefix=False)

    def to_surv(self) -> Surv:
        return Surv(self.stop, self.status) if self.start is None else Surv(self.start, self.stop, self.status)


class _MissingStrata:
    """A field that can be assigned, and raises ValueError when it is read."""

    def __get__(self, sample: Any, owner: type) -> Any:
        raise ValueError(
            "This needs the strata of the training data, which R did not save with the fit. "
            "Refit with update(fit, data=...), or fit it in R with model = TRUE."
        )

    def __set__(self, sample: Any, value: Any) -> None:
        pass


@storable("sample_without_strata")
class SampleWithoutStrata(SurvivalSample):
    """The rows of a stratified model that R saved without its model frame."""

    strata: Any = _MissingStrata()
    stratum_names: Any = _MissingStrata()

    def _trim_for_pickle(self) -> SurvivalSample:
        return SurvivalSample(self.start, self.stop, self.status, self.weights, np.arange(0), [])


def make_sample(response: Any, weights: Floats | None, strata: Factor | None, timefix: bool) -> SurvivalSample:
    """Copy a complete `Surv`. With `timefix`, times that differ only by rounding become one."""
    if not isinstance(response, Surv):
        raise ValueError("The response in formula must be Surv(time, status) or Surv(start, stop, status).")
    times = np.array([end for end in (response.start, response.stop) if end is not None])
    if not np.isfinite(times[-1]).all():
        raise ValueError("The response has an infinite time. Censor that row at a finite time, or drop it.")
    if timefix:
        times = _merge_near_ties(times)
    sample = SurvivalSample(
        start=None if response.start is None else times[0],
        stop=times[-1],
        status=response.status.copy(),
        weights=np.ones(len(response)) if weights is None else as_weights(weights).copy(),
        strata=np.empty(0, np.int64),
        stratum_names=[],
    )
    return sample.with_strata(strata)


def _merge_near_ties(times: Floats) -> Floats:
    distinct = np.unique(times[np.isfinite(times)])
    is_separate = np.diff(distinct, prepend=-np.inf) > TOLERANCE * max(abs(distinct).mean(), 1)
    if is_separate.all():
        return times
    representatives = np.append(-np.inf, distinct[is_separate])
    merged = times.copy()
    is_moved = np.isin(times, distinct[~is_separate])
    merged[is_moved] = representatives[np.searchsorted(representatives, times[is_moved], side="right") - 1]
    if len(merged) == 2 and (merged[0] == merged[1]).any():
        raise ValueError("The response has an interval whose start and stop differ only by rounding. Drop that row.")
    return merged


def read_sample(frame: ModelFrame, terms: Terms, timefix: bool) -> SurvivalSample:
    """Read the response and weights of a model frame, stratified by the `strata()` variables of `terms`."""
    strata = combine_factors([frame.get_variable(name) for name in find_strata_variables(terms)])
    return make_sample(frame.response, frame.per_row.get("weights"), strata, timefix)


def find_strata_variables(terms: Terms) -> list[str]:
    """Return the labels of the `strata()` calls among the terms."""
    return [name for name in terms.used_variables if terms.variables[name].is_call_to("strata")]


def find_strata_terms(terms: Terms) -> list[Term]:
    """Return the terms that consist of `strata()` calls alone, and so have no coefficient."""
    names = set(find_strata_variables(terms))
    return [term for term in terms.terms if term <= names]


def has_strata_interaction(terms: Terms) -> bool:
    """Whether some term joins a `strata()` call with a predictor."""
    names = set(find_strata_variables(terms))
    return any(term & names and term - names for term in terms.terms)


def combine_factors(factors: Sequence[Factor]) -> Factor | None:
    """Return a factor of the combinations that occur, with the first factor varying slowest. None for no factors."""
    if not factors:
        return None
    combined = factors[0]
    for factor in factors[1:]:
        level_count = len(factor.levels)
        is_complete = (combined.codes >= 0) & (factor.codes >= 0)
        keys = combined.codes.astype(np.int64) * level_count + factor.codes
        cells = np.unique(keys[is_complete])
        levels = [f"{combined.levels[cell // level_count]}, {factor.levels[cell % level_count]}" for cell in cells]
        combined = Factor(np.where(is_complete, np.searchsorted(cells, keys), -1), levels)
    return combined


def refuse_unported(function: str, formula: Any, data: Any, options: Mapping[str, Any], names: Sequence[str]) -> None:
    """Raise if `formula` calls a special function that is not ported, or `options` has one of `names`."""
    for name in names:
        if options.get(name) is not None:
            raise ValueError(f"The argument {name} of R's {function}() is not ported.")
    terms = Terms.parse(formula, as_table(data).names) if isinstance(formula, str) else formula
    for node in terms.variables.values() if isinstance(terms, Terms) else ():
        for name in filter(node.is_call_to, _UNPORTED_FUNCTIONS):
            raise ValueError(f"{name}() terms are not ported, so {function}() cannot take this formula.")
