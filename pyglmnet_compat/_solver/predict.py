"""Linear predictors of a path on new rows."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from pyglmnet_compat._solver.path import Path
from rcompat._inputs import is_sparse
from rcompat._linalg import is_column_major
from rcompat._runtime import Floats, Ints, require_memory, run_tasks

_BLOCK_CELLS = 2**18
_MIN_THREADED_FLOPS = 100_000  # multiply-adds; below this BLAS starts no threads of its own


class Predictor:
    """Multiplies rows of x by a path, reading only the columns that the path uses."""

    def __init__(self, x: Any, path: Path) -> None:
        self.path, self.coefficients, self.columns = path, path.coefficients, None
        response_count, support_size, lambda_count = path.coefficients.shape
        self.is_sparse = is_sparse(x)
        if self.is_sparse:
            x = x[:, path.support].tocsr()
        elif 8 * support_size < x.shape[1] or (2 * support_size < x.shape[1] and is_column_major(x)):
            self.columns = path.support
        elif support_size < x.shape[1]:
            self.coefficients = np.zeros((response_count, x.shape[1], lambda_count))
            self.coefficients[:, path.support] = path.coefficients
        self.x = x
        self.block_height = max(
            _BLOCK_CELLS // (response_count * lambda_count + self.coefficients.shape[1] * (not self.is_sparse)), 64
        )

    def split_rows(self, rows: Ints) -> Iterator[Ints]:
        return (rows[start : start + self.block_height] for start in range(0, len(rows), self.block_height))

    def compute_link(self, rows: Ints | slice, out: Floats | None = None) -> Floats:
        """Return the linear predictors of `rows`, of shape (responses, rows, lambdas)."""
        if self.is_sparse:
            out = np.stack([self.x[rows] @ coefficients for coefficients in self.coefficients], out=out)
        elif self.columns is None:
            out = np.matmul(self.x[rows], self.coefficients, out=out)
        else:
            block = self.x[rows, self.columns] if isinstance(rows, slice) else self.x[rows[:, None], self.columns]
            out = np.matmul(block, self.coefficients, out=out)
        out += self.path.intercepts[:, None, :]
        return out

    @np.errstate(invalid="ignore", over="ignore")
    def write_rows(self, out: Floats, rows: slice, task_status: Ints | None = None) -> None:
        """Write `rows` of `out`. A missing value gives NaN only at the lambdas where its coefficient is nonzero."""
        block, path = self.compute_link(rows, out[:, rows]), self.path
        if len(nan_rows := np.isnan(block[0, :, 0]).nonzero()[0]):
            from scipy.sparse import csc_array

            support_values = self.x[rows][nan_rows] if self.is_sparse else self.x[rows][nan_rows][:, path.support]
            for k, intercepts in enumerate(path.intercepts):
                block[k, nan_rows] = support_values @ csc_array(path.coefficients[k]) + intercepts


def compute_linear_predictors(x: Any, path: Path, out: Floats | None = None) -> Floats:
    """Responses x rows x lambdas. As in R, a missing value matters only where its column's coefficient is not zero."""
    response_count, _, lambda_count = path.coefficients.shape
    require_memory(
        response_count * x.shape[0] * lambda_count, f"Predicting {x.shape[0]:,} rows at {lambda_count} lambdas"
    )
    predictor, link = Predictor(x, path), np.empty((response_count, x.shape[0], lambda_count)) if out is None else out
    if link.size * x.shape[1] < _MIN_THREADED_FLOPS:
        predictor.write_rows(link, slice(None))
        return link
    block_height = 4 * predictor.block_height
    tasks = [
        functools.partial(predictor.write_rows, link, slice(start, start + block_height))
        for start in range(0, x.shape[0], block_height)
    ]
    run_tasks(tasks, on_calling_thread=len(tasks) < 2)
    return link
