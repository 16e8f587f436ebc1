"""Weighted Gram matrices of a model matrix that is used many times, as IRLS does.

Columns that are mostly zero, such as the dummies of factors, are stored as a sparse matrix if that saves work.
"""

import copy
from typing import Any, Self

import numpy as np

from rcompat._linalg import split_row_blocks
from rcompat._runtime import Floats

_MIN_RELATIVE_SPREAD = 1e-7  # centering a column with a smaller spread, relative to its norm, leaves few digits
_MAX_SPARSE_DENSITY = 0.25
# In multiply-adds of a dense Gram matrix: the cost of a product in SciPy's sparse one, and the overhead of its calls.
_SPARSE_PRODUCT_COST = 60
_SPARSE_FIXED_COST = 2**22


class IrlsMatrix:
    """A copy of the columns (1, x), or of x alone if `intercept` is False.

    With `center`, the means of the dense columns are subtracted, which avoids cancellation when they are large.

    Attributes
    ----------
    shifts : (p,) array
        The number subtracted from each column.
    """

    def __init__(self, x: Floats, intercept: bool, center: bool) -> None:
        self.column_count, self.row_count = intercept + x.shape[1], len(x)
        sparse_columns, self._sparse = _compress_sparse_columns(x)
        self._is_sparse = np.zeros(self.column_count, dtype=bool)
        self._is_sparse[sparse_columns + intercept] = True
        dense_columns = np.flatnonzero(~self._is_sparse[int(intercept) :])
        self._dense = np.empty((intercept + len(dense_columns), self.row_count))
        self._dense[: int(intercept)] = 1.0
        self._dense[int(intercept) :] = x.T[dense_columns] if len(sparse_columns) else x.T
        self.shifts = np.zeros(self.column_count)
        if center:
            self.shifts[dense_columns + intercept] = center_columns(self._dense[int(intercept) :])
        self._cache_transposes()

    @property
    def has_sparse_columns(self) -> bool:
        return self._sparse is not None

    def _cache_transposes(self) -> None:
        if self._sparse is not None:
            self._sparse_rows, self._dense_rows = self._sparse.T.tocsr(), self._dense.T.copy()
            self._column_order = np.argsort(np.argsort(self._is_sparse, kind="stable"))

    def stack_models(self, models: list[list[int]]) -> Floats:
        """Copy the columns of equally wide `models` of a dense design, as models x columns x rows."""
        return self._dense[models]

    def select_columns(self, columns: list[int]) -> Self:
        """Copy the design with only `columns`."""
        selected, indices = copy.copy(self), np.array(columns, dtype=np.int64)
        selected.column_count, selected.shifts = len(columns), self.shifts[indices]
        selected._is_sparse = is_sparse = self._is_sparse[indices]
        selected._dense = self._dense[(np.cumsum(~self._is_sparse) - 1)[indices[~is_sparse]]]
        sparse_indices = (np.cumsum(self._is_sparse) - 1)[indices[is_sparse]]
        selected._sparse = self._sparse[sparse_indices] if len(sparse_indices) else None
        selected._cache_transposes()
        return selected

    def form_normal_equations(self, weights: Floats, residuals: Floats) -> tuple[Floats, Floats]:
        """Compute X'WX and X'Wr."""
        if self._sparse is None:
            return form_dense_normal_equations(self._dense, weights, residuals)
        sparse, dense_count = self._sparse, len(self._dense)
        weighted = copy.copy(sparse)
        weighted.data = sparse.data * weights[sparse.indices]
        weighted_dense = self._dense * weights
        gram = np.empty((self.column_count, self.column_count))
        gram[:dense_count, :dense_count] = weighted_dense @ self._dense_rows
        gram[dense_count:, :dense_count] = weighted @ self._dense_rows
        gram[:dense_count, dense_count:] = gram[dense_count:, :dense_count].T
        gram[dense_count:, dense_count:] = (weighted @ self._sparse_rows).toarray()
        gradient = np.concatenate([weighted_dense @ residuals, weighted @ residuals])
        return gram[self._column_order][:, self._column_order], gradient[self._column_order]

    def multiply(self, coefficients: Floats) -> Floats:
        """Compute X b for each row b of `coefficients`."""
        if self._sparse is None:
            return coefficients @ self._dense
        products = coefficients[:, ~self._is_sparse] @ self._dense
        products += (self._sparse_rows @ coefficients[:, self._is_sparse].T).T
        return products

    def multiply_transposed(self, vectors: Floats) -> Floats:
        """Compute X'v for each row v of `vectors`."""
        products = vectors @ self._dense.T
        if self._sparse is None:
            return products
        return np.concatenate([products, (self._sparse @ vectors.T).T], axis=1)[:, self._column_order]


def form_dense_normal_equations(columns: Floats, weights: Floats, residuals: Floats) -> tuple[Floats, Floats]:
    """Compute X'WX and X'Wr by blocks of rows. `columns` is X transposed; leading axes stand for several models."""
    gram: Any = 0.0
    gradient: Any = 0.0
    for rows in split_row_blocks(columns.shape[-1], columns.shape[-2]):
        root_weights = np.sqrt(weights[..., rows])
        weighted = columns[..., rows] * root_weights[..., None, :]
        gram += weighted @ weighted.swapaxes(-1, -2)
        gradient += weighted @ (root_weights * residuals[..., rows])[..., None]
    return gram, gradient[..., 0]


@np.errstate(over="ignore", invalid="ignore")
def center_columns(columns: Floats) -> Floats:
    """Center the rows of `columns` in place, and return their means. A nearly constant row becomes zero."""
    means = columns.mean(axis=1)
    columns -= means[:, None]
    columns[np.vecdot(columns, columns) <= columns.shape[1] * (_MIN_RELATIVE_SPREAD * means) ** 2] = 0.0
    return means


def _compress_sparse_columns(x: Floats) -> tuple[Any, Any]:
    """The indices of the columns that are cheaper as sparse ones, and their transpose in CSR format (or None)."""
    row_count, column_count = x.shape
    no_columns = np.empty(0, dtype=np.int64), None
    dense_cost = row_count * column_count**2
    if dense_cost < 2 * _SPARSE_FIXED_COST:
        return no_columns
    is_nonzero = x.T != 0
    counts = np.array([np.count_nonzero(column) for column in is_nonzero])
    columns = np.flatnonzero(counts <= _MAX_SPARSE_DENSITY * row_count)
    dense_count, entries_per_row = column_count - len(columns), counts[columns].sum() / row_count
    row_cost = dense_count**2 + _SPARSE_PRODUCT_COST * entries_per_row * (entries_per_row + dense_count / 4)
    if _SPARSE_FIXED_COST + row_count * row_cost > dense_cost:
        return no_columns
    from scipy.sparse import csr_array

    rows = [is_nonzero[column].nonzero()[0] for column in columns]
    values = np.concatenate([x[indices, column] for indices, column in zip(rows, columns, strict=True)])
    starts = np.append(0, np.cumsum(counts[columns]))
    return columns, csr_array((values, np.concatenate(rows), starts), shape=(len(columns), row_count))
