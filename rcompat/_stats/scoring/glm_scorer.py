"""Scoring the moves of a `glm`.

A table needs only each candidate's deviance, so candidates are fitted in batches. `fit_glm` fits those that a batch
cannot, every model that a search enters, and every candidate if the data are large.

A silent search needs only the best move. It gets a lower bound on each candidate's deviance, from an earlier step or
from the optimum of its likelihood, and fits as R does only the candidates that could be the best.
"""

import functools
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rcompat._formula import Term, Terms
from rcompat._inputs import is_large
from rcompat._runtime import Bools, Floats, Ints, run_tasks, warn_user
from rcompat._stats.glm import Glm
from rcompat._stats.gram import IrlsMatrix
from rcompat._stats.irls import GlmLikelihood, GlmSolution, compute_starting_means, fit_glm
from rcompat._stats.least_squares import compute_explained_squares
from rcompat._stats.lm import compute_lm_criterion
from rcompat._stats.scoring.batch_irls import DenseBatch, SingleBatch, fit_batch, replace_unstable_matrices
from rcompat._stats.scoring.moves import CandidateColumns, Move
from rcompat._stats.scoring.quasi_newton import MAX_REGULAR_ITERATIONS, is_start_irrelevant, maximize_likelihoods
from rcompat._stats.scoring.scorer import Comparison, LinearScorer, Scores, compute_chi_squared_p_values, make_scorer

_BATCH_CELLS = 2**17  # a batch's columns should stay in cache
_MIN_QUASI_NEWTON_BATCH = 8  # models that share one Hessian
_MIN_THREADED_CELLS = 2**20  # a step with fewer cells in all its models runs on one thread
_MAX_REGULAR_ETA = 1e9  # with a larger linear predictor, IRLS may have stopped at the bounds of the means
_BOUND_TOLERANCE = 1e-6  # relative; far above the error that the stopping rule leaves


class _LowerBound(NamedTuple):
    """The optimal deviance of a move when it was last scored. No model with fewer columns has a lower one."""

    columns: set[int]  # of full rank
    deviance: float


class _Candidates(NamedTuple):
    """The moves of one step, the columns of each one's model, and their scores so far."""

    moves: list[Move]
    models: list[list[int]]
    scores: Scores


@make_scorer.register(Glm)
class GlmScorer(LinearScorer):
    """Scores moves by IRLS on columns that are built once."""

    tests = ("none", "Rao", "LRT", "Chisq", "F")

    def __init__(self, fit: Glm, candidates: CandidateColumns, scale: float, k: float) -> None:
        super().__init__(fit, candidates, scale, k)
        self._likelihood = GlmLikelihood(fit.family, fit._response, fit._prior_weights)
        self._cold_start = fit.family.linkfun(compute_starting_means(fit.family, fit._response, fit._prior_weights))
        self._row_count = len(fit._rows)
        self._lower_bounds: dict[tuple[Term, bool], _LowerBound] = {}
        self._next_fits: dict[tuple[Term, ...], Glm] = {}  # of the candidates at this step, by their terms
        self._design = IrlsMatrix(np.empty((self._row_count, 0)), fit.terms.intercept, center=False)

    def compute_criteria(self, deviance: Floats, rank: Floats) -> Floats:
        """Hold the dispersion at the current model's, and shift the criteria so that the first is its AIC."""
        criteria = self._scale_deviances(deviance) + self.k * rank
        return criteria + (self.aic - criteria[0])

    def _scale_deviances(self, deviance: Floats) -> Floats:
        if self._fit.family.family == "gaussian":
            return compute_lm_criterion(deviance, 0, self._row_count, self.scale, 0)
        return deviance / self._get_dispersion()

    def _get_dispersion(self) -> float:
        return self.scale or self._fit._estimate_dispersion()

    def tabulate(self, comparison: Comparison, test: str) -> dict[str, Floats]:
        columns = {"Df": comparison.df, "Deviance": comparison.deviance}
        if not np.isnan(self.aic):
            columns["AIC"] = comparison.criteria
        family, dispersion = self._fit.family, self._get_dispersion()
        if test == "F":
            if family.has_fixed_dispersion:
                warn_user(f"The F test estimates the dispersion, as the quasi{family.family} family does.")
            return columns | self._compute_f_tests(comparison)
        if test == "Rao":
            statistics = np.append(np.nan, self.compute_score_statistics(comparison.moves)) / dispersion
            name = "Rao score" if dispersion == 1 else "scaled Rao sc."
        elif test != "none":
            statistics = np.maximum(comparison.compute_reductions(self._scale_deviances(comparison.deviance)), 0)
            name = "LRT" if dispersion == 1 else "scaled dev."
        else:
            return columns
        return columns | {name: statistics, "Pr(>Chi)": compute_chi_squared_p_values(statistics, comparison.df)}

    def compute_score_statistics(self, moves: list[Move]) -> Floats:
        """Rao's unscaled statistic for the smaller of each move's two models against the larger."""
        current = self.candidates.get_columns(self.terms)
        pairs = [(current, move.apply_to(current))[:: 1 if move.is_addition else -1] for move in moves]
        return np.array([self.compute_score_statistic(*pair) for pair in pairs])

    def compute_score_statistic(self, smaller: list[int], larger: list[int]) -> float:
        """Regress the working residuals of the model with the columns `smaller` on the columns `larger`."""
        solution = self._fit_columns(smaller)
        residuals = self._likelihood.compute_working_values(solution.eta, solution.mu)[1]
        x = self.candidates.build_matrix(larger, avoid_copy=True)
        return compute_explained_squares(x, residuals, solution.working_weights, self.terms.intercept)

    def get_aliased_columns(self) -> set[int]:
        return set(np.delete(self.candidates.get_columns(self.terms), self._fit._solution.estimable).tolist())

    def set_model(self, terms: Terms) -> None:
        self._set_fit(self._next_fits.get(tuple(terms.terms)) or self._fit._refit(self.candidates.frame, terms))
        self._next_fits.clear()

    def score_moves(self, moves: list[Move]) -> Scores:
        current = self.candidates.get_columns(self.terms)
        models = [move.apply_to(current) for move in moves]
        scores = Scores(np.full(len(moves), np.nan), np.array([len(model) for model in models], dtype=np.float64))
        candidates = _Candidates(moves, models, scores)
        self._update_design()
        if self.needs_all_scores or not is_start_irrelevant(self._fit):
            self._fit_from_cold_start(candidates, np.arange(len(moves)))
            return scores
        scores.deviance[:] = [self._get_lower_bound(move, model) for move, model in zip(moves, models, strict=True)]
        is_from_earlier_step = ~np.isnan(scores.deviance)
        self._find_optima(candidates, np.flatnonzero(~is_from_earlier_step))
        self._refine_bounds(candidates, is_from_earlier_step, self._find_optima)
        # The optimum is only a lower bound too, since IRLS from R's start may not reach it.
        self._refine_bounds(candidates, np.ones(len(moves), dtype=bool), self._refit_from_terms)
        return scores

    def _is_large(self) -> bool:
        """Whether batches, which hold several copies of the columns, would need too much memory."""
        return is_large(self.candidates.column_count * self._row_count)

    def _update_design(self) -> None:
        column_count, intercept = self.candidates.column_count, self.terms.intercept
        if self._design.column_count < column_count and not self._is_large():
            self._design = IrlsMatrix(self.candidates.build_matrix(range(column_count)), intercept, center=intercept)

    def _get_lower_bound(self, move: Move, model: list[int]) -> float:
        """The deviance of a superset of `model` that was scored at an earlier step, or NaN."""
        bound = self._lower_bounds.get((move.term, move.is_addition))
        return bound.deviance if bound and bound.columns.issuperset(model) else np.nan

    def _refine_bounds(
        self, candidates: _Candidates, is_bound: Bools, refine: Callable[[_Candidates, Ints], None]
    ) -> None:
        """Call `refine` on the candidates whose score `is_bound` and could be the best. Overwrites `is_bound`."""
        for max_count in (1, len(is_bound)):  # the model with the lowest bound sets the cutoff for the rest
            criteria = self.compare_models(candidates.moves, candidates.scores).criteria
            cutoff = criteria[np.append(True, ~is_bound)].min() + _BOUND_TOLERANCE * (abs(self.aic) + 1)
            order = np.argsort(criteria[1:])
            selected = order[(is_bound & (criteria[1:] <= cutoff))[order]][:max_count]
            if not len(selected):
                return
            refine(candidates, selected)
            is_bound[selected] = False

    def _refit_from_terms(self, candidates: _Candidates, selected: Ints) -> None:
        """Score the `selected` candidates by complete fits, which `set_model` reuses."""
        for index in selected:
            fit = self._fit._refit(self.candidates.frame, self.apply_move(candidates.moves[index]))
            candidates.scores.deviance[index], candidates.scores.rank[index] = self._score_fit(fit)
            self._next_fits[tuple(fit.terms.terms)] = fit

    def _find_optima(self, candidates: _Candidates, selected: Ints) -> None:
        """Score the `selected` candidates at their optima where possible, and record those as lower bounds."""
        moves, models, scores = candidates
        model_cells = self._row_count + self._fit.rank**2
        batch_size = max(_MIN_QUASI_NEWTON_BATCH, _BATCH_CELLS // model_cells)
        batches = [selected[start : start + batch_size].tolist() for start in range(0, len(selected), batch_size)]
        self._run_batches(self._maximize_batch, candidates, selected, batches)
        for index in selected.tolist():
            is_optimal = True
            if np.isnan(scores.deviance[index]):
                solution = self._fit_candidate(candidates, index)
                is_optimal = (
                    solution.iterations <= MAX_REGULAR_ITERATIONS and abs(solution.eta).max() < _MAX_REGULAR_ETA
                )
            if is_optimal and scores.rank[index] == len(models[index]):
                key = moves[index].term, moves[index].is_addition
                self._lower_bounds[key] = _LowerBound(set(models[index]), scores.deviance[index])

    def _fit_from_cold_start(self, candidates: _Candidates, selected: Ints) -> None:
        """Score the `selected` candidates by R's iterations, in batches of equally wide models where possible."""
        indices_by_width = defaultdict(list)
        for index in selected.tolist():
            indices_by_width[len(candidates.models[index])].append(index)
        batches = []
        for width, indices in indices_by_width.items():
            if 0 < width < self._row_count:
                size = 1 if self._design.has_sparse_columns else max(1, _BATCH_CELLS // (self._row_count * width))
                batches += [indices[start : start + size] for start in range(0, len(indices), size)]
        self._run_batches(self._fit_irls_batch, candidates, selected, batches)
        for index in selected[np.isnan(candidates.scores.deviance[selected])]:
            self._fit_candidate(candidates, index)

    def _run_batches(
        self, fit: Callable[..., Floats], candidates: _Candidates, selected: Ints, batches: list[list[int]]
    ) -> None:
        """Write the deviances that `fit` gives for `batches`, and NaN for the rest of the `selected` candidates."""
        _, models, scores = candidates
        scores.deviance[selected] = np.nan
        if self._is_large():
            return
        tasks = [functools.partial(fit, [models[index] for index in batch]) for batch in batches]
        cell_count = self._row_count * sum(len(models[index]) for index in selected)
        results = run_tasks(tasks, on_calling_thread=cell_count < _MIN_THREADED_CELLS or len(tasks) < 2, label="fits")
        for batch, deviances in zip(batches, results, strict=True):
            scores.deviance[batch] = deviances

    def _fit_irls_batch(self, models: list[list[int]], task_status: Ints) -> Floats:
        fit, design = self._fit, self._design
        is_sparse = design.has_sparse_columns
        batch = SingleBatch(design.select_columns(models[0])) if is_sparse else DenseBatch(design.stack_models(models))
        return fit_batch(batch, self._likelihood, fit.offset, self._cold_start, fit._control, task_status).deviance

    def _maximize_batch(self, models: list[list[int]], task_status: Ints) -> Floats:
        """Start each of `models` from the projection of the current linear predictor on its columns."""
        fit, columns = self._fit, sorted(set().union(*models))
        if not columns:
            return np.full(len(models), np.nan)
        design = self._design.select_columns(columns)
        linear_part = fit._eta if fit.offset is None else fit._eta - fit.offset
        hessian, moments = design.form_normal_equations(fit._working_weights, linear_part)
        is_included = np.array([np.isin(columns, model) for model in models])
        is_free = is_included[:, None] & is_included[:, :, None]
        hessians = np.where(is_free, hessian, np.eye(len(columns)))
        is_stable = replace_unstable_matrices(hessians)
        inverses = np.linalg.inv(hessians) * is_free * is_stable[:, None, None]
        result = maximize_likelihoods(fit, self._likelihood, design, inverses @ moments, inverses, task_status)
        return np.where(is_stable, result.deviance, np.nan)

    def _fit_candidate(self, candidates: _Candidates, index: int) -> GlmSolution:
        solution = self._fit_columns(candidates.models[index])
        candidates.scores.deviance[index] = solution.deviance
        candidates.scores.rank[index] = len(solution.solution.estimable)
        return solution

    def _fit_columns(self, columns: list[int]) -> GlmSolution:
        fit, x = self._fit, self.candidates.build_matrix(columns, avoid_copy=True)
        intercept = self.terms.intercept
        return fit_glm(x, fit._response, fit._prior_weights, fit.offset, fit.family, intercept, control=fit._control)
