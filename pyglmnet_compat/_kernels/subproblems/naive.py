"""The subproblem held over the rows of x (glmnet's naive updates).

A loss sets the working weights v and the weighted working residuals r, and calls `restart`. Updates leave both
unchanged and accumulate their effect on the linear predictor in `delta_eta` u, so the gradient of a column z is
z . r - z . (v u). Columns are centred and scaled only in the algebra, which keeps sparse ones sparse: centring adds a
constant, `delta_shift`, to u.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numba import from_dtype
from numpy.typing import NDArray

from pyglmnet_compat._kernels.gradient_bounds import GradientBounds, update_bounds
from pyglmnet_compat._kernels.intrinsics import assume_nonnegative, prefetch
from pyglmnet_compat._kernels.matrix.column_batch import (
    BATCH_WIDTH,
    RESIDUAL_DOTS,
    WEIGHTED_SUMS,
    add_pending_columns,
    pad_pending_updates,
)
from pyglmnet_compat._kernels.matrix.columns import (
    ColumnMatrix,
    add_column,
    compute_column_dot,
    prefetch_sparse_column,
    sweep_column,
)
from pyglmnet_compat._kernels.matrix.row_blocks import IrlsWorkspace, RowBlocks, sweep_batch
from pyglmnet_compat._kernels.state import SolverState
from rcompat._jit import compiled_methods, inlined, jitable, vectorized
from rcompat._runtime import Floats, Ints

# What an update needs of one column, in one cache line.
COLUMN_STATE = np.dtype(
    [
        ("center", "f8"),
        ("inverse_scale", "f8"),
        ("curvature", "f8"),  # valid only for the first response
        ("weighted_sum", "f8"),  # of the stored column
        ("initial_dot", "f8"),  # of the stored column with r
        ("version", "i8"),  # of the subproblem that `initial_dot` belongs to
        ("padding", "f8", 2),
    ],
    align=True,
)

RESPONSE_STATE = np.dtype(
    [
        ("version", "i8"),  # counts the restarts
        ("weight_sum", "f8"),
        ("residual_sum", "f8"),
        ("delta_sum", "f8"),  # of v u
        ("delta_shift", "f8"),  # a constant part of u that is not stored in `delta_eta`
        ("prefetch_offset", "i8"),  # see `columns.py`; valid only for the first response
    ],
    align=True,
)


@compiled_methods
class NaiveSubproblem(NamedTuple):
    x: ColumnMatrix
    workspace: IrlsWorkspace
    row_blocks: RowBlocks
    bounds: GradientBounds
    columns: Annotated[NDArray[np.void], from_dtype(COLUMN_STATE)[:, ::1]]  # (responses, columns)
    responses: Annotated[NDArray[np.void], from_dtype(RESPONSE_STATE)[::1]]
    updates_intercept: bool  # after every pass
    has_fixed_curvatures: bool  # keep the curvatures that `columns` was given
    lookahead: int  # how many updates ahead of its use a column is prefetched

    def restart(self, k: int) -> None:
        workspace, response, batch = self.workspace, self.responses[k], self.row_blocks.batches[k]
        response.weight_sum, response.residual_sum = _reset_delta_eta(
            workspace.weights, workspace.residuals[k], workspace.delta_eta[k]
        )
        response.version += 1
        response.delta_sum = response.delta_shift = 0.0
        batch.pending_count = batch.is_valid = 0

    @inlined
    def prepare_column(self, order: Ints, index: int, k: int) -> None:
        if len(self.row_blocks.sums):
            if index % BATCH_WIDTH == 0:
                _load_batch(self, order[index:], k)
        elif index + self.lookahead < len(order):
            later_column = assume_nonnegative(order[assume_nonnegative(index + self.lookahead)])
            prefetch(self.columns[k], later_column)
            if self.x.is_sparse:
                prefetch_sparse_column(self.x, later_column)
            else:
                self.responses[0].prefetch_offset = (later_column - order[index]) * self.x.dense.shape[1]

    @inlined
    def compute_gradient(self, j: int, k: int) -> float:
        column, response, batch = self.columns[k, j], self.responses[k], self.row_blocks.batches[k]
        slot = _find_slot(self, batch, j)
        dot = batch.sums[RESIDUAL_DOTS, slot] if slot >= 0 else _compute_residual_dot(self, j, k)
        centering = column.center * (response.residual_sum - response.delta_sum)
        return (dot - (response.delta_shift * column.weighted_sum + centering)) * column.inverse_scale

    @inlined
    def get_curvature(self, j: int) -> float:
        return self.columns[0, j].curvature

    @inlined
    def apply_step(self, j: int, k: int, step: float) -> None:
        column, response, batch = self.columns[k, j], self.responses[k], self.row_blocks.batches[k]
        multiple = step * column.inverse_scale
        if batch.pending_count == BATCH_WIDTH:
            _flush_pending_updates(self.x, batch, self.workspace.delta_eta[k])
        free_slot = assume_nonnegative(batch.pending_count)
        batch.pending_columns[free_slot], batch.pending_multiples[free_slot] = j, multiple
        batch.pending_count = free_slot + 1
        slot = _find_slot(self, batch, j)
        batch.is_valid = slot >= 0
        if slot >= 0:
            for other_slot in range(BATCH_WIDTH):
                batch.sums[RESIDUAL_DOTS, other_slot] -= multiple * batch.sums[slot, other_slot]
        response.delta_shift -= multiple * column.center
        response.delta_sum += multiple * (column.weighted_sum - column.center * response.weight_sum)

    @inlined
    def update_intercept(self, state: SolverState, k: int) -> float:
        return minimize_intercept(self.responses[k], state.intercepts, k) if self.updates_intercept else 0.0

    def prepare_kkt_check(self, state: SolverState) -> None:
        weights = self.workspace.weights
        for k in range(len(self.responses)):
            residuals, delta_eta = self.workspace.residuals[k], self.workspace.delta_eta[k]
            _flush_pending_updates(self.x, self.row_blocks.batches[k], delta_eta)
            current_residuals, delta_shift = self.bounds.residuals[k], self.responses[k].delta_shift
            for i in range(len(residuals)):
                current_residuals[i] = residuals[i] - weights[i] * (delta_eta[i] + delta_shift)
            update_bounds(self.bounds, self.x, k, state)

    @inlined
    def get_gradient_bound(self, j: int, k: int) -> float:
        return self.bounds.upper_bounds[k, j]

    @inlined
    def check_gradient(self, j: int, k: int) -> float:
        column, response, batch = self.columns[k, j], self.responses[k], self.row_blocks.batches[k]
        slot = _find_slot(self, batch, j)
        if slot >= 0:
            dot = batch.sums[RESIDUAL_DOTS, slot] - response.delta_shift * column.weighted_sum
        else:
            dot = compute_column_dot(self.x, j, self.bounds.residuals[k], self.responses[0].prefetch_offset)
        gradient = (dot - column.center * (response.residual_sum - response.delta_sum)) * column.inverse_scale
        if self.bounds.is_reference_current[k]:
            self.bounds.estimates[k, j], self.bounds.errors[k, j] = gradient, 0.0
        return abs(gradient)

    def add_delta_eta(self, k: int, eta: Floats) -> None:
        """Add the effect of the updates since `restart` to the linear predictor `eta`."""
        delta_eta, delta_shift = self.workspace.delta_eta[k], self.responses[k].delta_shift
        _flush_pending_updates(self.x, self.row_blocks.batches[k], delta_eta)
        for i in range(len(eta)):
            eta[i] += delta_eta[i] + delta_shift

    def restart_with_same_weights(self, k: int, working_residuals: Floats) -> None:
        """Begin a new problem for response `k` that keeps every column's sums. `workspace.residuals` must be zero.

        The unweighted `working_residuals` are stored as a negative `delta_eta`, so `add_delta_eta` subtracts them.
        """
        response, batch = self.responses[k], self.row_blocks.batches[k]
        response.delta_sum = _negate(working_residuals, self.workspace.weights, self.workspace.delta_eta[k])
        response.delta_shift = 0.0
        batch.pending_count = batch.is_valid = 0


@inlined
def minimize_intercept(response: Any, intercepts: Floats, k: int) -> float:
    """Minimise over the intercept of response `k`, and return the step size."""
    step = (response.residual_sum - response.delta_sum) / response.weight_sum
    intercepts[k] += step
    response.delta_shift += step
    response.delta_sum = response.residual_sum
    return step * step * response.weight_sum


@inlined
def _find_slot(subproblem: NaiveSubproblem, batch: Any, j: int) -> int:
    """Return the slot of column `j` in a valid batch, or -1."""
    if len(subproblem.row_blocks.sums) and batch.is_valid:
        for slot in range(BATCH_WIDTH):
            if batch.columns[slot] == j:
                return slot
    return -1


@jitable
def _load_batch(subproblem: NaiveSubproblem, upcoming: Ints, k: int) -> None:
    """Make the first of the `upcoming` columns the batch of response `k`, and compute their sums."""
    batch = subproblem.row_blocks.batches[k]
    for slot in range(BATCH_WIDTH):
        batch.columns[slot] = upcoming[slot if slot < len(upcoming) else 0]
        batch.next_columns[slot] = upcoming[BATCH_WIDTH + slot if BATCH_WIDTH + slot < len(upcoming) else 0]
    pad_pending_updates(batch, upcoming[0])
    sweep_batch(subproblem.x.dense, subproblem.workspace, subproblem.row_blocks, k)
    batch.pending_count, batch.is_valid = 0, 1
    for slot in range(BATCH_WIDTH):
        j, weighted_sum = batch.columns[slot], batch.sums[WEIGHTED_SUMS, slot]
        subproblem.columns[k, j].weighted_sum = weighted_sum
        if not subproblem.has_fixed_curvatures:
            _set_curvature(subproblem.columns[0, j], subproblem.responses[k], weighted_sum, batch.sums[slot, slot])


@inlined
def _compute_residual_dot(subproblem: NaiveSubproblem, j: int, k: int) -> float:
    """Return the inner product of stored column `j` with r - v u, apart from `delta_shift`, without a batch."""
    workspace, column, response = subproblem.workspace, subproblem.columns[k, j], subproblem.responses[k]
    batch = subproblem.row_blocks.batches[k]
    vectors = workspace.weights, workspace.residuals[k], workspace.delta_eta[k]
    if batch.pending_count > 1:
        _flush_pending_updates(subproblem.x, batch, workspace.delta_eta[k])
    update = batch.pending_count > 0, batch.pending_columns[0], batch.pending_multiples[0]
    batch.pending_count, prefetch_offset = 0, subproblem.responses[0].prefetch_offset
    if column.version == response.version:
        return column.initial_dot - sweep_column(subproblem.x, update, j, vectors, False, prefetch_offset)[0]
    delta_dot, initial_dot, weighted_sum, sum_of_squares = sweep_column(
        subproblem.x, update, j, vectors, True, prefetch_offset
    )
    column.version, column.initial_dot, column.weighted_sum = response.version, initial_dot, weighted_sum
    if not subproblem.has_fixed_curvatures:
        _set_curvature(subproblem.columns[0, j], response, weighted_sum, sum_of_squares)
    return initial_dot - delta_dot


@inlined
def _set_curvature(column: Any, response: Any, weighted_sum: float, sum_of_squares: float) -> None:
    """Convert the weighted sums of a stored column to the curvature of the standardised one."""
    centered = sum_of_squares - column.center * (2 * weighted_sum - column.center * response.weight_sum)
    column.curvature = centered * column.inverse_scale * column.inverse_scale


@jitable
def _flush_pending_updates(x: ColumnMatrix, batch: Any, delta_eta: Floats) -> None:
    if batch.pending_count > 1 and not x.is_sparse:
        pad_pending_updates(batch, batch.pending_columns[0])
        add_pending_columns(x.dense, batch, delta_eta)
    else:
        for slot in range(batch.pending_count):
            add_column(x, batch.pending_columns[slot], batch.pending_multiples[slot], delta_eta)
    batch.pending_count = 0


@vectorized
def _reset_delta_eta(weights: Floats, residuals: Floats, delta_eta: Floats) -> tuple[float, float]:
    """Set `delta_eta` to zero, and return the sums of `weights` and of `residuals`."""
    weight_sum = residual_sum = 0.0
    for i in range(len(delta_eta)):
        delta_eta[i] = 0.0
        weight_sum += weights[i]
        residual_sum += residuals[i]
    return weight_sum, residual_sum


@vectorized
def _negate(source: Floats, weights: Floats, target: Floats) -> float:
    """Write `-source` to the padded vector `target`, and return the weighted sum of the result."""
    total = 0.0
    for i in range(len(source)):
        target[i] = -source[i]
        total -= weights[i] * source[i]
    for i in range(len(source), len(target)):
        target[i] = 0.0
    return total
