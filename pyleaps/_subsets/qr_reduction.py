"""From the R factor of all columns to the reduced problem that a search solves.

With more columns than rows the R factor is as large as `x`, so each stage overwrites the memory of the previous one.
"""

import math
from dataclasses import dataclass
from typing import cast

import numpy as np

from pyleaps._kernels.qr_updates import FactorBlock, move_dependent_columns_last
from pyleaps._kernels.small_matrices import factorize_householder, normalize_columns
from rcompat._linalg import split_row_blocks, triangularize
from rcompat._runtime import Floats, Ints

_RANK_TOLERANCE = 5e-10  # leaps' threshold, relative to the L1 norm of a column of the R factor
_MAX_SMALL_CELLS = 2**14  # above this, LAPACK's blocked QR is faster than the kernel


@dataclass
class Candidates:
    """The free columns and the response, as residuals on the columns that every model has.

    Attributes
    ----------
    r_factor : their R factor, with the dependent columns last and each column scaled to unit norm
    columns : the index of each free column in the search's column order
    tolerances : for each, the residual norm at or below which it is linearly dependent
    rank : the number of independent columns
    rss_scale : the factor that converts an RSS of `r_factor` to the scale of the data
    """

    r_factor: Floats
    columns: list[int]
    tolerances: Floats
    rank: int
    rss_scale: float


@dataclass
class OrderedDesign:
    """The columns in leaps' order (forced in, free, forced out), followed by the response.

    Attributes
    ----------
    r_factor : their R factor, with each column scaled and the dependent columns moved last
    positions : the position of each column in `r_factor`
    response_scale : the divisor of the response
    is_dependent : whether each column is linearly dependent on earlier ones
    full_rss : the RSS of the model with all columns
    """

    r_factor: Floats
    positions: list[int]
    response_scale: float
    is_dependent: list[bool]
    full_rss: float

    @classmethod
    def from_r_factor(cls, r_factor: Floats, column_order: list[int]) -> "OrderedDesign":
        """Permute the columns of a row-major `r_factor`, which is overwritten, and detect the dependent ones."""
        column_count = rank = len(column_order)
        positions = list(range(column_count))
        if column_order != positions:
            r_factor = factorize_in_place(_select_in_place(r_factor, 0, [*column_order, column_count]))
        scales = np.zeros(column_count + 1)
        normalize_columns(r_factor, False, scales)
        if (
            len(r_factor) < column_count
            or min(map(abs, r_factor.diagonal().tolist()[:column_count])) <= _RANK_TOLERANCE
        ):
            block = make_factor_block(r_factor)
            rank = move_dependent_columns_last(block, np.full(column_count, _RANK_TOLERANCE))
            positions = np.argsort(block.columns).tolist()
        response_scale = scales.item(-1)
        full_rss = (math.hypot(*r_factor[rank:, -1].tolist()) * response_scale) ** 2
        return cls(r_factor, positions, response_scale, [position >= rank for position in positions], full_rss)

    def reduce_to_candidates(self, free_start: int, free_end: int) -> Candidates:
        """Project out the independent columns before `free_start`, and drop those from `free_end` on.

        Overwrites `r_factor`.
        """
        column_count = len(self.positions)
        free_columns = sorted(range(free_start, free_end), key=self.is_dependent.__getitem__)
        positions = [self.positions[column] for column in free_columns] + [column_count]
        r_factor = _select_in_place(self.r_factor, free_start, positions)
        if free_end < column_count or positions != sorted(positions):
            r_factor = factorize_in_place(r_factor)
        norms = np.zeros(len(positions))
        normalize_columns(r_factor, True, norms)
        rank = self.is_dependent[free_start:free_end].count(False)
        rss_scale = (norms.item(-1) * self.response_scale) ** 2
        return Candidates(r_factor, free_columns, _RANK_TOLERANCE / norms[:-1], rank, rss_scale)


def factorize_in_place(matrix: Floats) -> Floats:
    """The R factor of a row-major `matrix`, which may be overwritten."""
    if matrix.size > _MAX_SMALL_CELLS:
        return triangularize(matrix)
    r_factor = np.zeros((min(matrix.shape), matrix.shape[1]))
    factorize_householder(matrix.T.copy(), r_factor)
    return r_factor


def compute_subset_r_factor(r_factor: Floats, columns: Ints) -> Floats:
    """The R factor of `columns` and the response."""
    return factorize_in_place(r_factor.take([*columns.tolist(), -1], axis=1))


def solve_least_squares(r_factor: Floats, columns: Ints) -> Floats:
    """The coefficients of the response on `columns`, which must be linearly independent."""
    reduced, size = compute_subset_r_factor(r_factor, columns), len(columns)
    return cast(Floats, np.linalg.solve(reduced[:size, :size], reduced[:size, size]))


def make_factor_block(r_factor: Floats) -> FactorBlock:
    """A view of the whole `r_factor` for the kernels, which may permute its columns."""
    height, width = r_factor.shape
    return FactorBlock(r_factor, np.arange(width - 1), 0, height, width - 1)


def _select_in_place(r_factor: Floats, first_row: int, columns: list[int]) -> Floats:
    """`r_factor[first_row:, columns]`, if large in the same buffer. No row is overwritten before it is read."""
    source, indices = r_factor[first_row:], np.array(columns)
    if source.size <= _MAX_SMALL_CELLS:
        return source.take(indices, axis=1)
    selected = np.ndarray((len(source), len(columns)), buffer=r_factor)
    for rows in split_row_blocks(*source.shape):
        selected[rows] = source[rows].take(indices, axis=1)
    return selected
