"""The threads that share one path's sweeps over long dense columns."""

import contextlib
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from pyglmnet_compat._kernels.matrix.column_batch import BATCH_SUMS_SHAPE, COLUMN_BATCH
from pyglmnet_compat._kernels.matrix.columns import ColumnMatrix
from pyglmnet_compat._kernels.matrix.row_blocks import STOPPED, SYNC_STATE_SIZE, WORKER_STATUS, RowBlocks, run_worker
from pyglmnet_compat._kernels.simd import LINE_WIDTH
from pyglmnet_compat._kernels.subproblems.naive import NaiveSubproblem
from pyglmnet_compat._solver.arrays import allocate_aligned
from rcompat._runtime import get_spare_thread_count

# Shorter columns stay in the first-level cache between their two uses, which is faster than a batch.
MIN_BATCH_ROWS = 1_000
_MIN_ROWS_PER_BLOCK = 4_000  # beyond two blocks; inter-core latency is 30 to 180 ns
_MAX_BLOCK_COUNT = 8
_IDLE_SECONDS = 0.0002

_loaded_kernels: set[tuple[Any, ...]] = set()


def make_row_blocks(x: ColumnMatrix, response_count: int) -> RowBlocks:
    """Split the rows by their number alone, and give each spare thread a range of the blocks."""
    row_count, block_count = x.dense.shape[1], 0
    if row_count >= MIN_BATCH_ROWS:
        block_count = 2
        while block_count < _MAX_BLOCK_COUNT and row_count >= 2 * block_count * _MIN_ROWS_PER_BLOCK:
            block_count *= 2
    line_count = row_count // LINE_WIDTH
    bounds = np.arange(block_count + 1) * line_count // max(block_count, 1) * LINE_WIDTH
    worker_count = min(get_spare_thread_count(), max(block_count - 1, 0))
    return RowBlocks(
        batches=allocate_aligned((response_count,), COLUMN_BATCH),
        bounds=bounds,
        sums=allocate_aligned((block_count, *BATCH_SUMS_SHAPE)),
        sync_states=allocate_aligned((worker_count, SYNC_STATE_SIZE), np.int64),
    )


def load_kernel(kernel: Any, arguments: tuple[Any, ...]) -> None:
    """Load or compile `kernel` for these arguments, so that no thread polls while another waits for numba."""
    key = kernel, *map(type, arguments)
    if key not in _loaded_kernels:  # finding the arguments' numba types takes milliseconds
        kernel.compile(tuple(map(kernel.typeof_pyval, arguments)))
        _loaded_kernels.add(key)


@contextlib.contextmanager
def start_workers(subproblem: NaiveSubproblem) -> Iterator[None]:
    """Run the subproblem's workers for the duration of the context."""
    statuses = subproblem.row_blocks.sync_states[:, WORKER_STATUS]

    arguments = subproblem.x.dense, subproblem.workspace, subproblem.row_blocks
    load_kernel(run_worker, (*arguments, 0))

    def serve_sweeps(worker_index: int) -> None:
        while statuses[worker_index] != STOPPED:
            run_worker(*arguments, worker_index)
            if statuses[worker_index] != STOPPED:
                time.sleep(_IDLE_SECONDS)  # the solver's thread may be waiting for this core

    with ThreadPoolExecutor(len(statuses)) as executor:
        try:
            futures = [executor.submit(serve_sweeps, index) for index in range(len(statuses))]
            yield
        finally:
            statuses[:] = STOPPED
    for future in futures:
        future.result()
