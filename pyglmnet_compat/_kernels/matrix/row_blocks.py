"""Dividing a batch's sweep among threads.

The rows are split into blocks by their number alone. Each block has its own sums, which are added in block order, so
the result does not depend on the number of threads. A sweep takes microseconds, so threads synchronise by polling: the
solver's thread posts each worker's range of blocks, and takes back any range that has not been started when it has
finished its own. Between two sweeps, each thread prefetches its rows of the next batch.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numba import from_dtype
from numpy.typing import NDArray

from pyglmnet_compat._kernels.array_types import Floats1D, Floats2D, Floats3D, Ints1D, Ints2D
from pyglmnet_compat._kernels.intrinsics import atomic_load, atomic_store, compare_and_swap, prefetch
from pyglmnet_compat._kernels.matrix.column_batch import BATCH_WIDTH, COLUMN_BATCH, locate_columns, sweep_rows
from pyglmnet_compat._kernels.simd import LINE_WIDTH
from rcompat._jit import inlined, jitable, kernel
from rcompat._runtime import Floats

# A worker's sync state. Its first cache line is shared; its second belongs to the solver's thread.
WORKER_STATUS, _RESPONSE_INDEX, _POLLS_SAVED, SYNC_STATE_SIZE = 0, 1, 8, 16
IDLE, POSTED, STARTED, STOPPED = range(4)

_POLLS_PER_ROW = 8  # a lower bound on the time to sweep one row, in iterations of a polling loop
# A worker whose delays and missed ranges exceed its completed ranges by this much has no core, and is stopped.
_MAX_POLLS_LOST = 10_000_000
_MAX_IDLE_POLLS_PER_ROW = 200  # longer than the solver's serial work between two sweeps
_SOLVER_PREFETCH_ROWS = 64  # enough to start the hardware prefetcher, which runs during that serial work


class IrlsWorkspace(NamedTuple):
    """The vectors over the rows, padded like the columns of x."""

    weights: Floats1D  # the working weights
    residuals: Floats2D  # (responses, rows): the working residuals times the working weights, at the last restart
    delta_eta: Floats2D  # (responses, rows): the change in the linear predictor since then


class RowBlocks(NamedTuple):
    """The row blocks of a batch's sweep, and the state that the threads share."""

    batches: Annotated[NDArray[np.void], from_dtype(COLUMN_BATCH)[::1]]  # one for each response
    bounds: Ints1D  # the first row of each block, then the number of rows
    sums: Floats3D  # (blocks, *BATCH_SUMS_SHAPE); no blocks if columns are read one at a time
    sync_states: Ints2D  # (workers, SYNC_STATE_SIZE)


@jitable
def sweep_batch(dense: Floats, workspace: IrlsWorkspace, blocks: RowBlocks, k: int) -> None:
    """Sweep all the rows for response `k`, and store the total of the blocks' sums in its batch."""
    worker_count, batch = len(blocks.sync_states), blocks.batches[k]
    for worker_index in range(worker_count):
        sync_state = blocks.sync_states[worker_index]
        if atomic_load(sync_state) == IDLE:
            sync_state[_RESPONSE_INDEX] = k
            atomic_store(sync_state, POSTED)
    _sweep_blocks(dense, workspace, blocks, k, 0)
    next_starts = _locate_next_sweep(dense, blocks, k, 0)[0]
    for offset in range(0, _SOLVER_PREFETCH_ROWS, LINE_WIDTH):
        _prefetch_columns(dense, next_starts, offset)
    for worker_index in range(worker_count):
        sync_state = blocks.sync_states[worker_index]
        status = atomic_load(sync_state)
        polls_per_range = _POLLS_PER_ROW * len(workspace.weights) // (worker_count + 1)
        if status == STOPPED or (status == POSTED and compare_and_swap(sync_state, POSTED, IDLE)):
            _sweep_blocks(dense, workspace, blocks, k, worker_index + 1)
            polls_saved = sync_state[_POLLS_SAVED] - polls_per_range
        else:
            polls_saved = sync_state[_POLLS_SAVED] + polls_per_range
            while atomic_load(sync_state) == STARTED:
                polls_saved -= 1
        sync_state[_POLLS_SAVED] = polls_saved
        if polls_saved < -_MAX_POLLS_LOST:
            atomic_store(sync_state, STOPPED)
    batch.is_reversed ^= 1  # the next sweep starts with the rows that this one left in the cache
    for row in range(BATCH_WIDTH + 2):
        for slot in range(BATCH_WIDTH):
            total = 0.0
            for block_index in range(len(blocks.sums)):
                total += blocks.sums[block_index, row, slot]
            batch.sums[row, slot] = total


@kernel
def run_worker(dense: Floats2D, workspace: IrlsWorkspace, blocks: RowBlocks, worker_index: int) -> None:
    """Sweep this worker's blocks whenever they are posted. Return when it is stopped or has long been idle."""
    sync_state, idle_polls = blocks.sync_states[worker_index], 0
    while idle_polls < _MAX_IDLE_POLLS_PER_ROW * len(workspace.weights):
        status = atomic_load(sync_state)
        if status == STOPPED:
            return
        idle_polls += 1
        if status == POSTED and compare_and_swap(sync_state, POSTED, STARTED):
            k = sync_state[_RESPONSE_INDEX]
            _sweep_blocks(dense, workspace, blocks, k, worker_index + 1)
            next_starts, row_count = _locate_next_sweep(dense, blocks, k, worker_index + 1)
            atomic_store(sync_state, IDLE)
            idle_polls = offset = 0
            while offset < row_count and atomic_load(sync_state) == IDLE:
                _prefetch_columns(dense, next_starts, offset)
                offset += LINE_WIDTH


@jitable
def _locate_next_sweep(dense: Floats, blocks: RowBlocks, k: int, thread_index: int) -> tuple[Any, int]:
    """Return the flat indices at which a thread starts to read the next batch, and the rows of that first block."""
    batch, (first, last) = blocks.batches[k], _get_block_range(blocks, thread_index)
    index = first if batch.is_reversed else last
    start, stop = blocks.bounds[index], blocks.bounds[index + 1]
    return locate_columns(batch.next_columns, dense.shape[1], start), stop - start


@inlined
def _prefetch_columns(dense: Floats, starts: Any, offset: int) -> None:
    for slot in range(BATCH_WIDTH):
        prefetch(dense, starts[slot] + offset)


@jitable
def _get_block_range(blocks: RowBlocks, thread_index: int) -> tuple[int, int]:
    """Return the first and the last block of a thread. The solver's thread has index 0."""
    block_count, thread_count = len(blocks.sums), len(blocks.sync_states) + 1
    return block_count * thread_index // thread_count, block_count * (thread_index + 1) // thread_count - 1


@jitable
def _sweep_blocks(dense: Floats, workspace: IrlsWorkspace, blocks: RowBlocks, k: int, thread_index: int) -> None:
    batch, (first, last) = blocks.batches[k], _get_block_range(blocks, thread_index)
    weights, residuals, delta_eta = workspace.weights, workspace.residuals[k], workspace.delta_eta[k]
    for offset in range(last - first + 1):
        index = last - offset if batch.is_reversed else first + offset
        start, stop = blocks.bounds[index], blocks.bounds[index + 1]
        sweep_rows(dense, batch, weights, residuals, delta_eta, start, stop, blocks.sums[index])
