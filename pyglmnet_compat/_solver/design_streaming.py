"""IRLS on a Dask DataFrame. Every sum over the rows is one pass over the partitions, which all the fits share."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pyglmnet_compat._inputs.response import Response
from pyglmnet_compat._inputs.training_data import PartitionedTrainingData
from pyglmnet_compat._solver.design import LikelihoodFactory, RowFunction, RowSumFunction
from pyglmnet_compat._solver.design_gram import GramSplit
from pyglmnet_compat._solver.design_partitioned import make_partitioned_design
from pyglmnet_compat._solver.lockstep import PassScheduler
from pyglmnet_compat._solver.row_storage import RowStorage, make_partition_storage
from pyglmnet_compat._solver.tall import RowSumAccumulator
from rcompat._inputs import ModelData
from rcompat._runtime import Bools, Floats, Ints

_CHUNK_SIZE, _MIN_CHUNK_ROWS = 2**20, 4_096  # the elements of a partition that are converted at a time


class _Chunk:
    """Some rows of one partition, during one pass."""

    def __init__(self, x: Any, rows: slice, response: Response, shifts: Floats) -> None:
        self.x, self.rows, self.shifts = x, rows, shifts
        self.response = response.take_rows(np.arange(rows.start, rows.stop))

    @functools.cached_property
    def storage(self) -> RowStorage:
        return make_partition_storage(self.x, self.rows, self.shifts)


class _Request(NamedTuple):
    """A sum over the rows of one training split."""

    function: Callable[[_Chunk, Floats, Bools], Floats]  # of the chunk, its weights and its included rows
    held_out_fold: int | None
    total_weight: float


class StreamingDesign:
    """Holds only the moments of the columns. Its splits must be fitted inside `scheduler.run_fits`."""

    max_concurrent_fits = None

    def __init__(self, data: PartitionedTrainingData, folds: Ints | None) -> None:
        self.data, self.gram_design = data, make_partitioned_design(data, folds)
        self.folds = None if folds is None else folds.astype(np.min_scalar_type(folds.max()))  # sent in every pass
        self.scheduler = PassScheduler(self._run_pass)

    def make_split(self, held_out_fold: int | None) -> "StreamingSplit":
        return StreamingSplit(self, held_out_fold)

    def _run_pass(self, requests: list[_Request]) -> list[Floats]:
        shifts = self.gram_design.shifts[: self.gram_design.column_count]
        evaluate_requests = functools.partial(_evaluate_requests, self.data.read_response, shifts, requests)
        return self.data.partitions.reduce(evaluate_requests, _add_partial_sums, self.folds)


class StreamingSplit(GramSplit):
    """The `IrlsSplit` of a `StreamingDesign`."""

    def __init__(self, design: StreamingDesign, held_out_fold: int | None) -> None:
        split = design.gram_design.make_split(held_out_fold)
        super().__init__(split.gram, design.gram_design.shifts, design.gram_design.column_count, split.row_count)
        self.design, self.held_out_fold = design, held_out_fold
        self.response_names, self.has_offset = design.data.response_names, design.data.has_offset

    def sum_over_rows(self, function: RowFunction) -> Floats:
        return self._request(functools.partial(_call_on_response, function))

    @contextlib.contextmanager
    def open_row_sums(self, make_likelihood: LikelihoodFactory) -> Iterator[RowSumFunction]:
        def compute_row_sums(intercept: float, coefficients: Floats) -> Floats:
            return self._request(_RowSumRequest(make_likelihood, intercept, coefficients))

        yield compute_row_sums

    def _request(self, function: Callable[[_Chunk, Floats, Bools], Floats]) -> Floats:
        return self.design.scheduler.request(_Request(function, self.held_out_fold, self.total_weight))


@dataclass(frozen=True, eq=False)
class _RowSumRequest:
    make_likelihood: LikelihoodFactory
    intercept: float
    coefficients: Floats

    def __call__(self, chunk: _Chunk, weights: Floats, is_included: Bools) -> Floats:
        likelihood, offset = self.make_likelihood(chunk.response, weights), chunk.response.copy_offset(1)[0]
        return RowSumAccumulator(chunk.storage, likelihood, offset).compute(self.intercept, self.coefficients)


def _call_on_response(function: RowFunction, chunk: _Chunk, weights: Floats, is_included: Bools) -> Floats:
    return function(chunk.response, weights, is_included)


@np.errstate(all="ignore")
def _evaluate_requests(
    read_response: Callable[[ModelData], Response], shifts: Floats, requests: list[_Request], data: ModelData
) -> list[Floats]:
    response, chunk_rows = read_response(data), max(_CHUNK_SIZE // len(shifts), _MIN_CHUNK_ROWS)

    def evaluate_chunk(start: int) -> list[Floats]:
        rows, sums = slice(start, min(start + chunk_rows, len(data.x))), []
        chunk = _Chunk(data.x.values, rows, response, shifts)
        weights = chunk.response.weights
        for function, fold, total_weight in requests:
            is_included = np.ones(len(weights), bool) if fold is None else data.per_row["fold"][rows] != fold
            sums.append(function(chunk, weights * is_included / total_weight, is_included))
        return sums

    return functools.reduce(_add_partial_sums, map(evaluate_chunk, range(0, len(data.x), chunk_rows)))


@np.errstate(all="ignore")
def _add_partial_sums(first: list[Floats], second: list[Floats]) -> list[Floats]:
    return list(map(np.add, first, second))
