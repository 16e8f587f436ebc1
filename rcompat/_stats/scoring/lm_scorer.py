"""Scoring the moves of an `lm` from one QR factorization of the current model."""

from collections import defaultdict
from typing import Any

import numpy as np

from rcompat._formula import Terms
from rcompat._linalg import compute_r_factor, invert_triangular
from rcompat._runtime import Floats, Ints, warn_user
from rcompat._stats.least_squares import LM_TOLERANCE, build_weighted_matrix, find_independent_columns
from rcompat._stats.lm import Lm, compute_lm_criterion
from rcompat._stats.scoring.moves import CandidateColumns, Move
from rcompat._stats.scoring.scorer import Comparison, LinearScorer, Scores, compute_chi_squared_p_values, make_scorer

# Replacing the rows by their R factor costs rows x columns^2 operations once, which is worthwhile for few columns.
_MAX_REDUCED_COLUMNS = 600
_PERFECT_FIT_RATIO = 1e-24  # a residual sum of squares this small, relative to the response's, is rounding error
_MIN_DOWNDATE_RATIO = 1e-4  # a squared norm that a downdate shrinks by more has lost digits to cancellation


@make_scorer.register(Lm)
class LmScorer(LinearScorer):
    """Scores moves by projection. The current model is fitted from its formula only on request."""

    tests = ("none", "Chisq", "F")

    def __init__(self, fit: Lm, candidates: CandidateColumns, scale: float, k: float) -> None:
        super().__init__(fit, candidates, scale, k)
        self._row_count, self._observation_count = len(fit._rows), fit._count_observations()
        self._matrix = np.empty((0, 0))  # the weighted (candidate columns, y), or a matrix with the same Gram matrix
        self._alias_thresholds = np.empty(0)
        self._columns = candidates.get_columns(fit.terms)
        self._factorization: _Factorization | None = None

    @property
    def criterion_name(self) -> str:
        return "Cp" if self.scale > 0 else "AIC"

    def set_model(self, terms: Terms) -> None:
        self.terms, self._columns = terms, self.candidates.get_columns(terms)
        if self._factorization is not None and not self._factorization.downdate(self._columns):
            self._factorization = None
        factorization = self._get_factorization()
        self.rank = factorization.rank
        self.deviance = 0.0 if self.rank == self._observation_count else factorization.rss
        self.edf = self.rank + self._row_count - self._observation_count  # extractAIC counts rows of weight zero
        self.aic = float(compute_lm_criterion(self.deviance, self.edf, self._row_count, self.scale, self.k))

    def get_fit(self) -> Lm:
        return self._fit if self.terms is self._fit.terms else self._fit._refit(self.candidates.frame, self.terms)

    def score_moves(self, moves: list[Move]) -> Scores:
        rss, rank = self._get_factorization().score_moves(moves)
        y = self._matrix[:, -1]
        if self.deviance <= _PERFECT_FIT_RATIO * (y @ y):
            warn_user(
                "The model fits every row up to rounding error, so comparing it with others by AIC means nothing."
            )
        rss[rank == self._observation_count] = 0.0
        return Scores(rss, rank)

    def compute_criteria(self, deviance: Floats, rank: Floats) -> Floats:
        return compute_lm_criterion(deviance, rank, self._row_count, self.scale, self.k)

    def tabulate(self, comparison: Comparison, test: str) -> dict[str, Floats]:
        rss = comparison.deviance
        columns = {"Df": comparison.df, "Sum of Sq": comparison.compute_reductions(rss), "RSS": rss}
        columns[self.criterion_name] = comparison.criteria
        if test == "Chisq":
            statistics = comparison.compute_reductions(compute_lm_criterion(rss, 0, self._row_count, self.scale, 0))
            columns["Pr(>Chi)"] = compute_chi_squared_p_values(statistics, comparison.df)
        elif test == "F":
            columns |= self._compute_f_tests(comparison)
        return columns

    def _get_factorization(self) -> "_Factorization":
        if self._matrix.shape[1] != self.candidates.column_count + 1:
            self._matrix, self._factorization = self._build_matrix(), None
            self._alias_thresholds = LM_TOLERANCE * np.linalg.norm(self._matrix, axis=0)
        if self._factorization is None:
            self._factorization = _Factorization(self._matrix, self._alias_thresholds, self._columns)
        return self._factorization

    def _build_matrix(self) -> Floats:
        fit, column_count = self._fit, self.candidates.column_count
        if fit.rank == column_count and self.candidates.get_columns(fit.terms) == list(range(column_count)):
            return fit._solution.compute_augmented_factor(fit._get_deviance())
        should_reduce = 4 * column_count <= self._row_count and column_count <= _MAX_REDUCED_COLUMNS
        x = self.candidates.build_matrix(range(column_count), avoid_copy=should_reduce)
        y = fit._response if fit.offset is None else fit._response - fit.offset
        build = compute_r_factor if should_reduce else build_weighted_matrix
        return build(x, y, fit._prior_weights, self.terms.intercept)


class _Factorization:
    """The QR factorization of some `columns` of `matrix`, and the regression of its last column on them."""

    def __init__(self, matrix: Floats, alias_thresholds: Floats, columns: list[int]) -> None:
        self.matrix, self.alias_thresholds = matrix, alias_thresholds
        self.basis, r_factor = np.linalg.qr(matrix.take(columns, axis=1))
        estimable = columns
        if len(columns) > len(matrix) or (np.abs(r_factor.diagonal()) <= alias_thresholds[columns]).any():
            independent = find_independent_columns(matrix[:, columns], alias_thresholds[columns])[0]
            estimable = [columns[index] for index in independent]
            self.basis, r_factor = np.linalg.qr(matrix[:, estimable])
        self.basis_indices = {column: index for index, column in enumerate(estimable)}
        self.aliased = [column for column in columns if column not in self.basis_indices]
        self.rank = len(estimable)
        self.effects = matrix[:, -1] @ self.basis
        self.residuals = matrix[:, -1] - self.basis @ self.effects
        self.rss = float(self.residuals @ self.residuals)
        # In the coordinates of `basis`, row j of the inverse is orthogonal to every column but j.
        self.dual_basis = invert_triangular(r_factor)

    def score_moves(self, moves: list[Move]) -> Scores:
        """Score the pure deletions and the pure additions in batches of equal width, and other moves one by one."""
        rss, rank = np.empty((2, len(moves)))
        deletions, additions = defaultdict(list), defaultdict(list)
        for index, move in enumerate(moves):
            if not (move.added or self.aliased):
                deletions[len(move.removed)].append(index)
            elif not move.removed:
                additions[len(move.added)].append(index)
            else:
                rss[index], rank[index] = self._score_exchange(move)
        for width, indices in deletions.items():
            effects = self._find_subspaces([moves[index].removed for index in indices]) @ self.effects
            rss[indices], rank[indices] = self.rss + np.vecdot(effects, effects), self.rank - width
        for indices in additions.values():
            columns = np.array([moves[index].added for index in indices], dtype=np.int64)
            orthogonal = self._project(columns.ravel())[1].reshape(*columns.shape, len(self.matrix))
            rss[indices], gained_rank = _regress(self.residuals, orthogonal, self.alias_thresholds[columns])
            rank[indices] = self.rank + gained_rank
        return Scores(rss, rank)

    def downdate(self, columns: list[int]) -> bool:
        """Change to the smaller model `columns` by projecting out the subspace that it lacks, if that is accurate.

        Coordinates stay those of the original basis, so `basis @ basis.T` remains the projection on the model.
        """
        removed = sorted(self.basis_indices.keys() - columns)
        if self.aliased or len(columns) + len(removed) != self.rank:
            return False
        subspace = self._find_subspaces([removed])[0]
        old_duals = self.dual_basis.take([self.basis_indices[column] for column in columns], axis=0)
        duals = old_duals - (old_duals @ subspace.T) @ subspace
        if np.count_nonzero(np.vecdot(duals, duals) < _MIN_DOWNDATE_RATIO * np.vecdot(old_duals, old_duals)):
            return False
        lost_basis, lost_effects = self.basis @ subspace.T, subspace @ self.effects
        self.basis -= lost_basis @ subspace
        self.effects -= lost_effects @ subspace
        self.residuals += lost_basis @ lost_effects
        self.dual_basis, self.basis_indices = duals, {column: index for index, column in enumerate(columns)}
        self.rank, self.rss = len(columns), float(self.residuals @ self.residuals)
        return True

    def _find_subspaces(self, column_sets: list[list[int]]) -> Floats:
        """For each set of estimable columns, an orthonormal basis of the subspace that the model loses without it."""
        indices = np.array([[self.basis_indices[column] for column in each] for each in column_sets], dtype=np.int64)
        subspaces = self.dual_basis[indices]
        _orthonormalize(subspaces, np.zeros(indices.shape))
        return subspaces

    def _project(self, columns: Any) -> tuple[Floats, Floats]:
        """The coordinates of `columns` in the basis, and their components orthogonal to it, one column a row."""
        orthogonal = self.matrix.T[columns]
        coordinates = orthogonal @ self.basis
        orthogonal -= coordinates @ self.basis.T
        return coordinates, orthogonal

    def _score_exchange(self, move: Move) -> tuple[float, int]:
        """Remove the subspace that only `move.removed` spans, then regress on the aliased and the added columns."""
        subspace = self._find_subspaces([[column for column in move.removed if column in self.basis_indices]])[0]
        residuals = np.concatenate([subspace @ self.effects, self.residuals])
        entering = [column for column in self.aliased if len(subspace) and column not in move.removed] + move.added
        coordinates, orthogonal = self._project(entering)
        components = np.concatenate([coordinates @ subspace.T, orthogonal], axis=1)
        rss, gained_rank = _regress(residuals, components[None], self.alias_thresholds[None, entering])
        return rss[0], self.rank - len(subspace) + gained_rank[0]


def _regress(y: Floats, designs: Floats, alias_thresholds: Floats) -> tuple[Floats, Ints]:
    """The residual sum of squares of `y` on each of `designs` (models x columns x rows), and each one's rank."""
    ranks = _orthonormalize(designs, alias_thresholds)
    residuals = y - np.einsum("ij,ijk->ik", designs @ y, designs)
    return np.vecdot(residuals, residuals), ranks


def _orthonormalize(stack: Floats, thresholds: Floats) -> Ints:
    """Apply Gram-Schmidt in place to the rows of each matrix in `stack`, and return the matrices' ranks.

    A row becomes zero if its residual on the earlier rows has a norm of at most its entry in `thresholds`.
    """
    ranks = np.zeros(len(stack), dtype=np.int64)
    for index in range(stack.shape[1]):
        rows, earlier = stack[:, index], stack[:, :index]
        for _ in range(2 if index else 0):  # the second pass removes the rounding error of the first
            rows -= (np.vecdot(earlier, rows[:, None])[:, None] @ earlier)[:, 0]
        norms = np.sqrt(np.vecdot(rows, rows))
        is_independent = norms > thresholds[:, index]
        rows /= np.where(is_independent, norms, np.inf)[:, None]
        ranks += is_independent
    return ranks
