"""The moments and scalings of columns.

A design stores each column less a *shift*, one of the column's own central values, so that sums of squares lose no
digits to a large mean. Centring and scaling are then applied in the algebra, separately for each training split.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rcompat._runtime import Floats, Ints

_PROBE_COUNT = 5
# Shifted values are of the order of the column's spread, so a variance below this fraction of their mean square is
# rounding error: the column is constant.
_MIN_RELATIVE_VARIANCE = 1e-10


class Scaling(NamedTuple):
    """A standardised column is (shifted column - center) / scale."""

    centers: Floats
    scales: Floats


@dataclass(eq=False, slots=True)
class Moments:
    """The weighted moments of shifted columns."""

    shifts: Floats
    means: Floats
    variances: Floats  # exactly 0 for a constant column

    @classmethod
    def from_averages(cls, shifts: Floats, means: Floats, mean_squares: Floats) -> "Moments":
        variances = mean_squares - means * means
        variances[variances < _MIN_RELATIVE_VARIANCE * mean_squares] = 0.0
        return cls(shifts, means, variances)

    def select(self, columns: slice) -> "Moments":
        return Moments(self.shifts[columns], self.means[columns], self.variances[columns])

    def get_centers(self, is_centered: bool) -> Floats:
        """Return what to subtract from the shifted columns to give them mean 0, or else their original values."""
        return self.means if is_centered else -self.shifts

    def compute_mean_squares(self, is_centered: bool) -> Floats:
        return self.variances if is_centered else self.variances + (self.shifts + self.means) ** 2


def select_probe_rows(weights: Floats, folds: Ints | None) -> Ints:
    """Return a few evenly spaced rows of positive weight, such that no fold holds a majority of them."""
    (rows,) = weights.nonzero()
    pools = [rows] * _PROBE_COUNT
    if folds is not None:
        row_folds = folds[rows]
        present = np.flatnonzero(np.bincount(row_folds))
        pools = [rows[row_folds == present[index % len(present)]] for index in range(_PROBE_COUNT)]
    return np.array([pool[(len(pool) - 1) * index // (_PROBE_COUNT - 1)] for index, pool in enumerate(pools)])


def compute_shifts(values: Any, probe_rows: Ints) -> Floats:
    """Return the median of each dense column over `probe_rows`."""
    probes = np.ascontiguousarray(values[probe_rows], float)
    probes.sort(axis=0)
    return probes[_PROBE_COUNT // 2]


def shift_sparse_columns(x: Any) -> tuple[Any, Floats]:
    """Return a CSC matrix less its shifts, and the shifts. Only columns with no implicit zero are shifted."""
    full_columns = np.flatnonzero(np.diff(x.indptr) == x.shape[0])
    shifts = np.zeros(x.shape[1])
    if len(full_columns):
        x = x.copy()
    for j in full_columns:
        column = x.data[x.indptr[j] : x.indptr[j + 1]]
        shifts[j] = np.partition(column, len(column) // 2)[len(column) // 2]
        column -= shifts[j]
    return x, shifts
