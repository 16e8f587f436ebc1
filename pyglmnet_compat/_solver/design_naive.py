"""x held by columns, for naive updates. A fold is held out by giving its rows zero weight."""

import contextlib
import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyglmnet_compat._inputs.response import Response
from pyglmnet_compat._kernels.gradient_bounds import GradientBounds
from pyglmnet_compat._kernels.matrix.columns import PREFETCH_DISTANCE
from pyglmnet_compat._kernels.matrix.row_blocks import IrlsWorkspace
from pyglmnet_compat._kernels.subproblems.naive import COLUMN_STATE, RESPONSE_STATE, NaiveSubproblem
from pyglmnet_compat._solver.arrays import allocate_aligned
from pyglmnet_compat._solver.column_storage import ColumnStorage
from pyglmnet_compat._solver.design import LikelihoodFactory, RowFunction, RowSumFunction
from pyglmnet_compat._solver.row_storage import RowStorage, make_row_storage
from pyglmnet_compat._solver.standardize import Moments, Scaling, compute_shifts, select_probe_rows
from pyglmnet_compat._solver.tall import RowSumAccumulator
from pyglmnet_compat._solver.workers import make_row_blocks
from rcompat._runtime import Bools, Floats, Ints

_BLOCK_SIZE = 2**16  # elements
_SPARSE_LOOKAHEAD = 2  # columns


class NaiveDesign:
    """One copy of x, which all the training splits share."""

    max_concurrent_fits = None

    def __init__(self, x: Any, response: Response, folds: Ints | None) -> None:
        self.response, self.folds = response, folds
        self.storage = ColumnStorage(x, select_probe_rows(response.weights, folds))

    @functools.cached_property
    def unweighted_means(self) -> Floats:
        """The means of the shifted columns over all the rows."""
        return self.storage.compute_sums(np.ones(self.storage.padded_row_count))[0] / self.storage.row_count

    @functools.cached_property
    def row_storage(self) -> RowStorage | None:
        """x as IRLS on Gram matrices reads it, or None if naive updates cost less."""
        return make_row_storage(self.storage)

    def make_split(self, held_out_fold: int | None) -> "NaiveSplit":
        storage = self.storage
        if self.folds is None or held_out_fold is None:
            is_included = np.ones(storage.row_count, dtype=bool)
        else:
            is_included = self.folds != held_out_fold
        padded_weights = allocate_aligned((storage.padded_row_count,))
        weights = np.multiply(self.response.weights, is_included, out=padded_weights[: storage.row_count])
        total_weight = float(weights.sum())
        weights /= total_weight
        moments = Moments.from_averages(storage.shifts, *storage.compute_sums(padded_weights))
        row_count = int(np.count_nonzero(is_included))
        return NaiveSplit(self, self.response, is_included, weights, row_count, total_weight, moments)


@dataclass(eq=False)
class NaiveSplit:
    """The `IrlsSplit` of a `NaiveDesign`. Its vectors cover all the rows, held out or not."""

    design: NaiveDesign
    response: Response
    is_included: Bools
    weights: Floats  # they sum to 1, and are 0 in the held-out rows
    row_count: int
    total_weight: float
    moments: Moments

    @property
    def response_count(self) -> int:
        return len(self.response.values)

    @functools.cached_property
    def response_moments(self) -> Moments:
        values = self.response.subtract_offset()
        shifts = compute_shifts(values.T, select_probe_rows(self.weights, None))
        shifted = values - shifts[:, None]
        return Moments.from_averages(shifts, shifted @ self.weights, shifted**2 @ self.weights)

    @property
    def response_names(self) -> list[str] | None:
        return self.response.names

    @property
    def has_offset(self) -> bool:
        return self.response.offset is not None

    def sum_over_rows(self, function: RowFunction) -> Floats:
        return function(self.response, self.weights, self.is_included)

    @contextlib.contextmanager
    def open_row_sums(self, make_likelihood: LikelihoodFactory) -> Iterator[RowSumFunction]:
        assert self.design.row_storage is not None
        likelihood, offset = make_likelihood(self.response, self.weights), self.response.copy_offset(1)[0]
        with RowSumAccumulator(self.design.row_storage, likelihood, offset).start_threads() as accumulator:
            yield accumulator.compute

    def make_subproblem(
        self,
        scaling: Scaling,
        response_count: int,
        updates_intercept: bool,
        fixed_curvatures: Floats | None = None,
    ) -> NaiveSubproblem:
        """Return a subproblem with the split's weights and zero residuals. `fixed_curvatures` replace the true ones."""
        storage = self.design.storage
        vectors = allocate_aligned((2 * response_count + 1, storage.padded_row_count))
        vectors[0, : storage.row_count] = self.weights
        columns = allocate_aligned((response_count, storage.column_count), COLUMN_STATE)
        columns["center"], columns["inverse_scale"] = scaling.centers, 1 / scaling.scales
        if fixed_curvatures is not None:
            columns["curvature"] = fixed_curvatures
        dense_lookahead = math.ceil(PREFETCH_DISTANCE / storage.padded_row_count)
        responses = np.zeros(response_count, RESPONSE_STATE)
        responses["prefetch_offset"] = PREFETCH_DISTANCE
        return NaiveSubproblem(
            x=storage.matrix,
            workspace=IrlsWorkspace(vectors[0], vectors[1 : response_count + 1], vectors[response_count + 1 :]),
            row_blocks=make_row_blocks(storage.matrix, response_count),
            bounds=_make_gradient_bounds(storage, scaling, response_count),
            columns=columns,
            responses=responses,
            updates_intercept=updates_intercept,
            has_fixed_curvatures=fixed_curvatures is not None,
            lookahead=_SPARSE_LOOKAHEAD if storage.matrix.is_sparse else dense_lookahead,
        )

    def make_least_squares(
        self, columns: Scaling, responses: Scaling, updates_intercept: bool = False
    ) -> NaiveSubproblem:
        subproblem = self.make_subproblem(columns, self.response_count, updates_intercept)
        shifted = self.response.subtract_offset() - self.response_moments.shifts[:, None]
        standardized = (shifted - responses.centers[:, None]) / responses.scales[:, None]
        subproblem.workspace.residuals[:, : len(self.weights)] = standardized * self.weights
        return subproblem

    def compute_group_grams(self, columns: Ints) -> Floats:
        storage, group_size = self.design.storage, columns.shape[1]
        block_rows, grams = max(_BLOCK_SIZE // columns.size, group_size), np.zeros(())
        for start in range(0, storage.row_count, block_rows):
            root_weights = np.sqrt(self.weights[start : start + block_rows])
            blocks = storage.matrix.dense[columns, start : start + len(root_weights)]
            blocks += storage.shifts[columns, None]
            blocks *= root_weights
            if group_size > storage.row_count:  # the smaller Gram matrix has the same nonzero eigenvalues
                blocks = blocks.mT
            grams = grams + blocks @ blocks.copy().mT  # on small matrices, gemm is faster than syrk
        return grams


def _make_gradient_bounds(storage: ColumnStorage, scaling: Scaling, response_count: int) -> GradientBounds:
    vectors = allocate_aligned((2 * response_count + 1, storage.padded_row_count))
    estimates, errors, upper_bounds = np.zeros((3, response_count, storage.column_count))
    return GradientBounds(
        quantized_x=storage.quantized,
        centers=scaling.centers,
        inverse_scales=1 / scaling.scales,
        reference_residuals=vectors[1 : response_count + 1],
        is_reference_current=np.zeros(response_count, dtype=bool),
        estimates=estimates,
        errors=errors,
        upper_bounds=upper_bounds,
        residuals=vectors[response_count + 1 :],
        remainder=vectors[0],
        remainder_levels=allocate_aligned((storage.padded_row_count,), np.int16),
        dots=np.empty(storage.column_count),
    )
