"""IRLS on tall data, where each iteration is one pass over row blocks that computes a Gram matrix."""

import contextlib
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from pyglmnet_compat._kernels.losses.likelihoods import Likelihood
from pyglmnet_compat._kernels.losses.row_sums import TILE_ROWS, TILE_VECTORS_SHAPE, TileWorkspace, fill_row_sums
from pyglmnet_compat._kernels.simd import LINE_WIDTH
from pyglmnet_compat._solver.arrays import allocate_aligned, round_up
from pyglmnet_compat._solver.row_storage import RowStorage
from rcompat._runtime import Floats, get_spare_thread_count

_MIN_BLOCK_ROWS, _MAX_BLOCK_COUNT = 4_000, 32


class RowSumAccumulator:
    """Computes the sums of an IRLS iteration over rows in memory.

    The rows are split into blocks by their number alone, and the blocks' sums are added in order, so the result does
    not depend on the number of threads.
    """

    def __init__(self, storage: RowStorage, likelihood: Likelihood, offset: Floats) -> None:
        (self._x, order), size = storage, len(storage.matrix.sum_indices)
        self._likelihood = likelihood._replace(y=likelihood.y[order], weights=likelihood.weights[order])
        self._offset, row_count = offset[order], len(offset)
        # Adding up the blocks' Gram matrices must cost little beside computing them.
        self._block_count = min(max(row_count // max(_MIN_BLOCK_ROWS, size**2), 1), _MAX_BLOCK_COUNT)
        tile_bounds = np.arange(self._block_count + 1) * math.ceil(row_count / TILE_ROWS) // self._block_count
        self._bounds = np.minimum(tile_bounds * TILE_ROWS, row_count)
        self._block_sums = np.zeros((self._block_count, size, size))
        self._workspaces = [self._make_workspace()]  # one for each thread

    def _make_workspace(self) -> TileWorkspace:
        run_sums = allocate_aligned((TILE_ROWS, round_up(len(self._x.dense) + 2, LINE_WIDTH)))
        size = round_up(int(self._x.sum_indices.max()) + 1, LINE_WIDTH)
        vectors, sums = allocate_aligned(TILE_VECTORS_SHAPE), allocate_aligned((size, size))
        return TileWorkspace(vectors, run_sums, np.zeros(size), sums)

    @contextlib.contextmanager
    def start_threads(self) -> Iterator["RowSumAccumulator"]:
        """Share the blocks with the spare threads, for the duration of the context."""
        extra_count = min(get_spare_thread_count(), self._block_count - 1)
        self._workspaces += [self._make_workspace() for _ in range(extra_count)]
        with ThreadPoolExecutor(max(extra_count, 1)) as self._executor:
            yield self

    def compute(self, intercept: float, coefficients: Floats) -> Floats:
        """Return the total over the blocks of the output of `fill_row_sums`."""
        next_block = np.zeros(1, np.int64)
        block_sums, (workspace, *other_workspaces) = self._block_sums, self._workspaces
        arguments = self._x, self._likelihood, self._offset, intercept, coefficients, self._bounds, next_block
        futures = [self._executor.submit(fill_row_sums, *arguments, other, block_sums) for other in other_workspaces]
        fill_row_sums(*arguments, workspace, block_sums)
        for future in futures:
            future.result()
        return np.add.reduce(block_sums)
