"""The loop of a stepwise search."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyleaps._stepwise.scope import Scope, build_search_frame, require_same_rows
from pyleaps._stepwise.trace import format_model, format_moves, format_path_heading
from rcompat._runtime import Bools, Ints, match_arg, progress_bar, single_threaded_blas, warn_user
from rcompat._stats import CandidateColumns, Comparison, Glm, ModelFit, Move, Scores, StepPath, copy_call, make_scorer

_AIC_TOLERANCE = 1e-7  # the search ends on a model whose AIC has risen by this much
_DEVIANCE_TOLERANCE = 1e-7  # relative; a smaller change in deviance at the same rank is rounding error
_TIE_TOLERANCE = 1e-12  # relative; models of one rank whose deviances are this close are equivalent


@dataclass(frozen=True)
class SearchOptions:
    """The arguments of `step` or `stepAIC`, which `function` names."""

    function: str
    direction: str
    scale: float
    k: float
    trace: bool
    keep: Callable[[Any, float], Any] | None
    max_steps: int
    test: Any


class _Step(NamedTuple):
    label: str
    deviance: float
    edf: float
    aic: float


class StepwiseSearch:
    """One greedy search from the fit `start` within `scope`. `data` is for a fit that lacks part of its own."""

    def __init__(self, start: ModelFit, scope: Scope, options: SearchOptions, data: Any) -> None:
        self.options, self.lower = options, scope.lower
        self.upper = None if options.direction == "backward" else scope.upper
        all_terms = start.terms if self.upper is None else start.terms.union(self.upper)
        self.start = start._attach_data(data, all_terms)
        self.candidates = CandidateColumns(build_search_frame(self.start, all_terms))
        self.scorer = make_scorer(self.start, self.candidates, options.scale, options.k)
        self.scorer.needs_all_scores = options.trace
        self.test = match_arg(options.test, "test", self.scorer.tests)
        self._steps: list[_Step] = []
        self._keep_results: list[Any] = []

    def run(self) -> ModelFit:
        """Make the best move until none lowers the criterion, and return the last model."""
        options = self.options
        self._require_finite_criterion()
        if options.direction == "forward" and not (self.upper and self.start.terms.list_addable(self.upper)):
            warn_user(
                'direction="forward" has nothing to add, so the model is returned as it is. Start from a smaller '
                'model, and give scope the terms to try: a formula such as "~ a + b", or the fit of the full model.'
            )
        self._print_model("Start")
        self._record_step("")
        with single_threaded_blas(), progress_bar(None if options.trace else options.function, None) as show_progress:
            for step_count in range(options.max_steps):
                show_progress(step_count)
                move = self._choose_move()
                if move is None or not self._make_move(move):
                    break
        return self._build_result()

    def _require_finite_criterion(self) -> None:
        aic = self.scorer.aic
        if math.isfinite(aic):
            return
        if aic == -math.inf:
            reason = "fits every row exactly. Start from a smaller one"
        elif isinstance(self.start, Glm) and self.start.family.family.startswith("quasi"):
            reason = f"is {self.start.family.family}, which has no likelihood. Select with the plain family"
        else:
            reason = "has counts that are not whole numbers, gaussian weights of zero, or a perfect fit"
        raise ValueError(f"{self.options.function}() needs a finite AIC, but the model {reason}.")

    def _choose_move(self) -> Move | None:
        """Score every move, and return the best, or None if the current model is better."""
        scorer, terms = self.scorer, self.scorer.terms
        droppable = [] if self.options.direction == "forward" else terms.list_droppable(self.lower)
        addable = terms.list_addable(self.upper) if self.upper else []
        droppable, addable = list(filter(scorer.is_searchable, droppable)), list(filter(scorer.is_searchable, addable))
        moves = self.candidates.list_moves(terms, droppable, addable)
        if not moves:
            return None
        aliased_move = self._find_aliased_move(moves[: len(droppable)])
        if aliased_move is not None:
            return aliased_move
        scores = scorer.score_moves(moves)
        is_neutral = self._find_neutral_moves(moves, scores)
        aliased = np.flatnonzero(is_neutral[: len(droppable)])
        if len(aliased):  # an aliased term is dropped first, without a table
            return moves[aliased[-1]]
        moves = [move for move, is_skipped in zip(moves, is_neutral.tolist(), strict=True) if not is_skipped]
        comparison = scorer.compare_models(moves, Scores(scores.deviance[~is_neutral], scores.rank[~is_neutral]))
        order = _sort_models(comparison)
        if self.options.trace:
            labels = ["<none>", *map(self._format_move, moves)]
            is_mass = self.options.function == "stepAIC"
            print(format_moves(scorer.tabulate(comparison, self.test), labels, order, is_mass))
        return moves[order[0] - 1] if order[0] else None

    def _find_aliased_move(self, deletions: list[Move]) -> Move | None:
        """If a term has only aliased columns, return the last neutral deletion without scoring the earlier ones."""
        aliased = self.scorer.get_aliased_columns()
        for index in reversed(range(len(deletions) if aliased else 0)):
            if aliased.issuperset(deletions[index].removed):
                later = deletions[index:]
                neutral = np.flatnonzero(self._find_neutral_moves(later, self.scorer.score_moves(later)))
                return later[neutral[-1]] if len(neutral) else None
        return None

    def _find_neutral_moves(self, moves: list[Move], scores: Scores) -> Bools:
        """Which moves leave the span of the model's columns unchanged."""
        is_neutral = scores.rank == self.scorer.rank
        for index in is_neutral.nonzero()[0]:  # a move that recodes a factor may swap columns for as many others
            if moves[index].removed and moves[index].added:
                deviance = scores.deviance[index]
                is_neutral[index] = math.isclose(deviance, self.scorer.deviance, rel_tol=_DEVIANCE_TOLERANCE)
        return is_neutral

    def _format_move(self, move: Move) -> str:
        if move.is_addition and self.upper:
            return "+ " + self.upper.format_term(move.term)
        return "- " + self.scorer.terms.format_term(move.term)

    def _make_move(self, move: Move) -> bool:
        """Make `move`, and return whether to continue. As in R, the new model stays even if its AIC is worse."""
        scorer = self.scorer
        label, previous_aic, previous_rank = self._format_move(move), scorer.aic, scorer.rank
        terms = scorer.apply_move(move)
        require_same_rows(self.start, self.candidates.frame, terms)
        scorer.set_model(terms)
        self._print_model("\nStep")
        if scorer.aic >= previous_aic + _AIC_TOLERANCE and scorer.rank != previous_rank:
            return False
        self._record_step(label)
        return True

    def _print_model(self, title: str) -> None:
        if self.options.trace:
            print(format_model(title, self.scorer.aic, self.scorer.terms))

    def _record_step(self, label: str) -> None:
        scorer = self.scorer
        self._steps.append(_Step(label, scorer.deviance, scorer.edf, scorer.aic))
        if self.options.keep is not None:
            self._keep_results.append(self.options.keep(self._copy_current_fit(), scorer.aic))

    def _copy_current_fit(self) -> ModelFit:
        fit = replace(self.scorer.get_fit(), _path=None, keep=None)
        copy_call(fit, self.start)
        return fit

    def _build_result(self) -> ModelFit:
        fit = self._copy_current_fit()
        deviance, edf, aic = np.array([step[1:] for step in self._steps]).T
        df_residual = fit._count_observations() - edf  # as in R, this subtracts the rows of weight zero twice
        df, change = np.diff([df_residual, deviance], prepend=np.nan)
        change[(df == 0) & (np.abs(change) <= _DEVIANCE_TOLERANCE * deviance)] = 0
        is_mass = self.options.function == "stepAIC"
        columns = {"Df": np.abs(df) if is_mass else df, "Deviance": np.abs(change), "Resid. Df": df_residual}
        columns |= {"Resid. Dev": deviance, self.scorer.criterion_name if len(aic) > 1 else "AIC": aic}
        heading = format_path_heading(self.start.terms, fit.terms) if is_mass else []
        fit._path = StepPath(heading, [step.label for step in self._steps], columns)
        if self.options.keep is not None:
            results = self._keep_results
            are_dicts = all(isinstance(result, dict) for result in results)
            fit.keep = pd.DataFrame(results, range(1, len(results) + 1)).T if are_dicts else results
        return fit


def _sort_models(comparison: Comparison) -> Ints:
    """The indices in ascending order of the criterion. Equivalent models keep their order despite rounding error."""
    order = comparison.criteria.argsort(kind="stable")
    deviance, rank = comparison.deviance[order], comparison.rank[order]
    is_tied = (rank[1:] == rank[:-1]) & (np.abs(deviance[1:] - deviance[:-1]) <= _TIE_TOLERANCE * deviance[1:])
    return order[np.lexsort((order, np.append(0, np.cumsum(~is_tied))))] if np.count_nonzero(is_tied) else order
