"""Least squares with R's rule for aliased columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rcompat._linalg import compute_householder_factor, compute_r_factor, invert_triangular
from rcompat._runtime.blas import single_threaded_blas
from rcompat._runtime.serialization import storable
from rcompat._runtime.types import Floats, Ints

LM_TOLERANCE = 1e-7


@storable("least_squares", renamed={"kept": "estimable", "factor": "r_factor"})
@dataclass(eq=False)
class LeastSquaresSolution:
    """A least-squares fit. Column indices count the intercept's column, which comes first."""

    coefficients: Floats  # zero where aliased
    estimable: Ints  # indices of the columns that are not aliased
    r_factor: Floats  # the R of their QR factorization
    aliases: Floats  # each aliased column as a combination of the estimable ones

    def compute_effects(self) -> Floats:
        """The coordinates of the weighted response in the orthonormal basis of the estimable columns."""
        return self.r_factor @ self.coefficients[self.estimable]

    def compute_augmented_factor(self, residual_sum_of_squares: float) -> Floats:
        """The R factor of the weighted (estimable columns, y)."""
        rank = len(self.estimable)
        factor = np.zeros((rank + 1, rank + 1))
        factor[:rank, :rank], factor[:rank, rank] = self.r_factor, self.compute_effects()
        factor[rank, rank] = np.sqrt(residual_sum_of_squares)
        return factor

    def compute_whitening_matrix(self) -> Floats:
        """The matrix that maps the weighted columns to an orthonormal basis."""
        matrix = np.zeros((len(self.coefficients), len(self.estimable)))
        matrix[self.estimable] = invert_triangular(self.r_factor)
        return matrix


def solve_least_squares(
    x: Floats, y: Floats, weights: Floats | None, intercept: bool, tolerance: float = LM_TOLERANCE
) -> LeastSquaresSolution:
    """Regress `y` on the columns of `x`, after a column of ones if `intercept`."""
    width = intercept + x.shape[1]
    r_factor = compute_r_factor(x, y, weights, intercept)
    with single_threaded_blas():
        estimable, r_factor = _remove_aliased_columns(r_factor, tolerance)
        rank = len(estimable)
        solutions: Any = np.linalg.solve(r_factor[:rank, :rank], r_factor[:rank, rank:])
    coefficients = np.zeros(width)
    coefficients[estimable] = solutions[:, 0]
    return LeastSquaresSolution(coefficients, estimable, r_factor[:rank, :rank], solutions[:, 1:])


def build_weighted_matrix(x: Floats, y: Floats, weights: Floats | None, intercept: bool) -> Floats:
    """The columns (1, x, y), each row multiplied by the square root of its weight."""
    columns = np.empty((len(x), intercept + x.shape[1] + 1), order="F")
    columns[:, 0] = 1.0
    columns[:, int(intercept) : -1] = x
    columns[:, -1] = y
    if weights is not None:
        columns *= np.sqrt(weights)[:, None]
    return columns


def _remove_aliased_columns(r_factor: Floats, tolerance: float) -> tuple[Ints, Floats]:
    """From the R factor of (x, y), find the estimable columns of x and the factor of (estimable, y, aliased)."""
    width = r_factor.shape[1] - 1
    thresholds = tolerance * np.hypot.reduce(r_factor[:, :width], axis=0)
    estimable = np.flatnonzero(np.abs(r_factor.diagonal()[:width]) > thresholds[: len(r_factor)])
    if len(estimable) == width:
        return estimable, r_factor
    # The diagonal holds the residuals on the earlier estimable columns only if every other column has a row of zeros.
    if len(r_factor) < width or np.delete(r_factor[:width], estimable, axis=0).any():
        estimable = find_independent_columns(r_factor[:, :width], thresholds)[0]
    order = [*estimable, width, *np.delete(np.arange(width), estimable)]
    return estimable, compute_householder_factor(r_factor[:, order])


def find_independent_columns(columns: Floats, thresholds: Floats) -> tuple[Ints, Floats]:
    """The indices of the columns that R estimates, and an orthonormal basis of their span as rows.

    From left to right, a column is aliased if its residual on the earlier ones has a norm of at most its threshold.
    """
    basis = np.empty((min(columns.shape), len(columns)))
    independent: list[int] = []
    for index, residual in enumerate(columns.T):
        if len(independent) == len(basis):
            break
        earlier = basis[: len(independent)]
        for _ in range(2):  # Gram-Schmidt with reorthogonalization
            residual = residual - (earlier @ residual) @ earlier
        norm = np.sqrt(residual @ residual)
        if norm > thresholds[index]:
            basis[len(independent)] = residual / norm
            independent.append(index)
    return np.array(independent, dtype=np.int64), basis[: len(independent)]


def compute_linear_predictor(x: Floats, coefficients: Floats, intercept: bool) -> Floats:
    """The rows of (1, x) times the coefficients."""
    values: Floats = x @ coefficients[int(intercept) :]
    if intercept:
        values += coefficients[0]
    return values


def compute_explained_squares(x: Floats, y: Floats, weights: Floats, intercept: bool) -> float:
    """The weighted sum of squares of `y` that the columns of `x` explain, beyond the intercept if there is one."""
    effects = solve_least_squares(x, y, weights, intercept).compute_effects()[int(intercept) :]
    return float(effects @ effects)
