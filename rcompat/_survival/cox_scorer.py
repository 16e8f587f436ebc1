"""Scoring the Cox models that differ from the current one by a term, several at a time."""

import numpy as np

from rcompat._formula import Term
from rcompat._runtime import Bools, Floats
from rcompat._stats import CandidateColumns, Move, Scorer, Scores, make_scorer
from rcompat._survival.cox_design import select_coded_terms
from rcompat._survival.coxph import Coxph
from rcompat._survival.hazards import Hazards, RiskSets
from rcompat._survival.sample import find_strata_variables, has_strata_interaction

_MAX_BATCH_SIZE = 32
_MAX_BATCH_CELLS = 2**20  # in a batch's linear predictors, and in its inverse information matrices
_MAX_ITERATIONS = 16
_MAX_DECREMENT = 1e-9  # a model has converged if Newton's step predicts less than this gain in deviance
_MAX_VARIANCE_INFLATION = 1e6  # beyond it a column may be aliased, or its coefficient infinite
_RIDGE = 1e-10  # makes the information of aliased columns invertible


class CoxScorer(Scorer):
    """Maximizes each neighbor's likelihood from the current estimates, with the current information held fixed.

    An iteration then needs only the score. A model that does not converge quickly, or that may have an aliased column
    or an infinite coefficient, is refitted as R would fit it.
    """

    def __init__(self, fit: Coxph, candidates: CandidateColumns, scale: float, k: float) -> None:
        super().__init__(fit, candidates, scale, k)
        self._risk_sets = RiskSets(fit._sample, efron=fit.method == "efron")
        self._strata_variables = frozenset(find_strata_variables(candidates.scope))

    def is_searchable(self, term: Term) -> bool:
        """Whether `term` is a predictor. Likelihoods with different strata are not comparable."""
        return not term <= self._strata_variables

    def score_moves(self, moves: list[Move]) -> Scores:
        """Compute the deviance and the rank after each move."""
        scores = Scores(*np.full((2, len(moves)), np.nan))
        if self._can_warm_start():
            current = self.candidates.get_columns(select_coded_terms(self.terms))[1:]
            indices = [index for index, move in enumerate(moves) if move.term.isdisjoint(self._strata_variables)]
            cells_per_model = max(self._fit.n, (len(current) + _MAX_BATCH_SIZE) ** 2)
            size = int(np.clip(_MAX_BATCH_CELLS // cells_per_model, 1, _MAX_BATCH_SIZE))
            for batch in (indices[start : start + size] for start in range(0, len(indices), size)):
                scores.deviance[batch], scores.rank[batch] = self._score_batch(current, [moves[i] for i in batch])
        remaining = np.flatnonzero(np.isnan(scores.deviance))
        scores.deviance[remaining], scores.rank[remaining] = super().score_moves([moves[i] for i in remaining])
        return scores

    def _can_warm_start(self) -> bool:
        """Whether the candidate columns are the model's own, and its estimates are converged and not aliased."""
        fit = self._fit
        has_converged = fit.iter < fit._control.iter_max and not fit._is_aliased.any()
        return has_converged and self.terms.intercept and not has_strata_interaction(self.terms)

    def _get_columns(self, indices: list[int]) -> Floats:
        """Return candidate columns, centered, as (columns, rows)."""
        columns = self.candidates.build_matrix(indices).T
        columns -= columns.mean(axis=1, keepdims=True)
        return columns

    @np.errstate(all="ignore")
    def _score_batch(self, current: list[int], moves: list[Move]) -> tuple[Floats, Floats]:
        """Return the deviance after each move, NaN if the model must be refitted, and its number of columns."""
        indices = list(dict.fromkeys(current + [column for move in moves for column in move.added]))
        positions = {column: position for position, column in enumerate(indices)}
        is_included = np.tile(np.arange(len(indices)) < len(current), (len(moves), 1))
        for row, move in zip(is_included, moves, strict=True):
            row[[positions[column] for column in move.removed]] = False
            row[[positions[column] for column in move.added]] = True
        columns, offset = self._get_columns(indices), self._fit._offset
        offset = 0.0 if offset is None else offset - offset.mean()
        coefficients = np.append(self._fit._estimates, np.zeros(len(indices) - len(current)))
        hazards = Hazards(self._risk_sets, coefficients @ columns + offset)
        information = hazards.compute_information(columns)
        reference_variances = columns.var(axis=1) * self._risk_sets.term_weights.sum()
        inverses, is_regular = _invert_submatrices(information, reference_variances, is_included)
        # Each model starts at the maximum of the current quadratic approximation on its own columns.
        starts = inverses @ (columns @ hazards.predictor_scores + information @ coefficients)
        deviances = self._maximize(columns, offset, starts, inverses, is_regular)
        return deviances, is_included.sum(axis=1)

    def _maximize(
        self, columns: Floats, offset: Floats | float, starts: Floats, inverses: Floats, is_regular: Bools
    ) -> Floats:
        deviances, active = np.full(len(starts), np.nan), np.flatnonzero(is_regular)
        coefficients, previous_decrements = starts[active], np.full(len(active), np.inf)
        for _ in range(_MAX_ITERATIONS):
            if not len(active):
                break
            hazards = Hazards(self._risk_sets, coefficients @ columns + offset)
            gradients = hazards.predictor_scores @ columns.T
            steps = np.matmul(inverses[active], gradients[:, :, None])[:, :, 0]
            decrements = (gradients * steps).sum(axis=1)
            is_converged = decrements < _MAX_DECREMENT
            if is_converged.any():
                deviances[active[is_converged]] = (-2 * hazards.log_likelihood - decrements)[is_converged]
            continues = ~is_converged & (decrements < previous_decrements / 2)
            active, previous_decrements = active[continues], decrements[continues]
            coefficients = (coefficients + steps)[continues]
        return deviances


def _invert_submatrices(information: Floats, variances: Floats, is_included: Bools) -> tuple[Floats, Bools]:
    """Invert `information` on each row of `is_included`, and say whether that is well conditioned."""
    scales = np.sqrt(np.outer(variances, variances))
    is_included_pair = is_included[:, :, None] & is_included[:, None, :]
    identity = np.eye(len(variances))
    standardized = np.nan_to_num(information / scales, posinf=0, neginf=0) + _RIDGE * identity
    inverses = np.linalg.inv(np.where(is_included_pair, standardized, identity))
    is_regular = (np.abs(inverses.diagonal(axis1=1, axis2=2)) < _MAX_VARIANCE_INFLATION).all(axis=1)
    return np.where(is_included_pair, inverses / scales, 0), np.asarray(is_regular)


make_scorer.register(Coxph, CoxScorer)
