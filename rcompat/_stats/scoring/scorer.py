"""The protocol by which `drop1`, `add1` and the stepwise search score models."""

import functools
from typing import Any, ClassVar, NamedTuple

import numpy as np

from rcompat._formula import Term, Terms
from rcompat._runtime import Floats
from rcompat._stats.model import ModelFit
from rcompat._stats.scoring.moves import CandidateColumns, Move


class Scores(NamedTuple):
    """The deviance and rank of several models."""

    deviance: Floats
    rank: Floats


class Comparison(NamedTuple):
    """The current model, in entry 0 of each array, and the model after each of `moves`."""

    moves: list[Move]
    deviance: Floats
    rank: Floats
    criteria: Floats

    @property
    def df(self) -> Floats:
        """The coefficients that each move drops or adds."""
        return -self.compute_reductions(self.rank) + 0.0

    def compute_reductions(self, values: Floats) -> Floats:
        """For each move, the entry of `values` for the smaller model less that for the larger. Entry 0 is NaN."""
        signs = np.array([np.nan, *(1.0 if move.is_addition else -1.0 for move in self.moves)])
        return signs * (values[0] - values)


class Scorer:
    """Holds a current model and scores moves from it.

    This class refits each model from its terms, which works for any ModelFit. A subclass overrides `score_moves`
    with a faster method, and registers itself with `make_scorer`.

    Attributes
    ----------
    terms, deviance, rank, edf, aic
        Of the current model. `edf` and `aic` are the results of `extractAIC`.
    needs_all_scores : bool
        If the caller sets this to False, a move that cannot have the best criterion may get only a lower bound.
    """

    tests: ClassVar[tuple[str, ...]] = ("none", "Chisq")

    def __init__(self, fit: Any, candidates: CandidateColumns, scale: float, k: float) -> None:
        self.candidates, self.scale, self.k = candidates, scale, k
        self.needs_all_scores = True
        self._set_fit(fit)

    @property
    def criterion_name(self) -> str:
        """The title of the criterion's column."""
        return "AIC"

    def _set_fit(self, fit: Any) -> None:
        self._fit, self.terms = fit, fit.terms
        self.edf, self.aic = fit._extract_aic(self.scale, self.k)
        self.deviance, self.rank = self._score_fit(fit)

    def _score_fit(self, fit: Any) -> tuple[float, int]:
        rank, deviance = fit._extract_aic(self.scale, 0)
        return deviance, rank

    def set_model(self, terms: Terms) -> None:
        """Make `terms` the current model."""
        self._set_fit(self._fit._refit(self.candidates.frame, terms))

    def get_fit(self) -> ModelFit:
        """The fit of the current model."""
        return self._fit

    def apply_move(self, move: Move) -> Terms:
        """The terms of the current model after `move`."""
        return self.terms.add(move.term, self.candidates.scope) if move.is_addition else self.terms.drop(move.term)

    def is_searchable(self, term: Term) -> bool:
        """Whether a stepwise search may drop or add `term`."""
        return True

    def get_aliased_columns(self) -> set[int]:
        """The candidate columns that the current model is known to have and not to estimate."""
        return set()

    def list_deletions(self, terms: list[Term]) -> list[Move]:
        """The moves by which `drop1` tests `terms`."""
        return self.candidates.list_moves(self.terms, terms, [])

    def score_moves(self, moves: list[Move]) -> Scores:
        """Compute the deviance and the rank after each move."""
        scores = Scores(*np.empty((2, len(moves))))
        for index, move in enumerate(moves):
            fit = self._fit._refit(self.candidates.frame, self.apply_move(move))
            scores.deviance[index], scores.rank[index] = self._score_fit(fit)
        return scores

    def compute_criteria(self, deviance: Floats, rank: Floats) -> Floats:
        """Compute the criterion of several models, of which the first is the current one."""
        return deviance + self.k * rank

    def compare_models(self, moves: list[Move], scores: Scores) -> Comparison:
        """Put the current model before the `scores` of `moves`, and compute all their criteria."""
        deviance, rank = np.concatenate([[self.deviance], scores.deviance]), np.concatenate([[self.rank], scores.rank])
        return Comparison(moves, deviance, rank, self.compute_criteria(deviance, rank))

    def tabulate(self, comparison: Comparison, test: str) -> dict[str, Floats]:
        """The columns of R's table of single terms, with those of `test`, which is one of `tests`."""
        columns = {"Df": comparison.df, "AIC": comparison.criteria}
        if test != "none":
            columns["LRT"] = comparison.compute_reductions(comparison.deviance)
            columns["Pr(>Chi)"] = compute_chi_squared_p_values(columns["LRT"], comparison.df)
        return columns


@functools.singledispatch
def make_scorer(fit: ModelFit, candidates: CandidateColumns, scale: float, k: float) -> Scorer:
    """Make the scorer that is registered for the class of `fit`."""
    return Scorer(fit, candidates, scale, k)


class LinearScorer(Scorer):
    """The part that the scorers of `lm` and `glm` share."""

    def _score_fit(self, fit: Any) -> tuple[float, int]:
        return fit._get_deviance(), fit.rank

    def list_deletions(self, terms: list[Term]) -> list[Move]:
        """Remove each term's columns and recode no other term, so that a margin of an interaction can be tested."""
        columns = self.candidates.get_term_columns(self.terms)
        return [Move(term, False, columns[term], []) for term in terms]

    @np.errstate(all="ignore")
    def _compute_f_tests(self, comparison: Comparison) -> dict[str, Floats]:
        """Test each reduction in deviance against the mean deviance of the larger of its two models."""
        from scipy.special import fdtrc

        is_addition = [False, *(move.is_addition for move in comparison.moves)]
        larger = np.where(is_addition, np.arange(len(is_addition)), 0)
        df_residual = self._fit._count_observations() - comparison.rank[larger]
        df = np.where(comparison.df > 0, comparison.df, np.nan)
        reductions = np.maximum(comparison.compute_reductions(comparison.deviance), 0)
        statistics = reductions / df / (comparison.deviance[larger] / df_residual)
        return {"F value": statistics, "Pr(>F)": fdtrc(df, df_residual, statistics)}


def compute_chi_squared_p_values(statistics: Floats, df: Floats) -> Floats:
    """The upper tail probabilities of `statistics`, NaN where `df` is not positive."""
    from scipy.special import chdtrc

    return chdtrc(np.where(df > 0, df, np.nan), np.maximum(statistics, 0))
