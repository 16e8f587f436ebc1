"""The Gram design of a Dask DataFrame: each partition is reduced to Gram matrices, which are then added."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyglmnet_compat._inputs.options import require_safe_magnitude
from pyglmnet_compat._inputs.response import Response
from pyglmnet_compat._inputs.training_data import PartitionedTrainingData
from pyglmnet_compat._solver.design_gram import AugmentedMatrix, GramDesign
from rcompat._inputs import ModelData
from rcompat._runtime import Floats, Ints, require_memory


class _PartitionSummary(NamedTuple):
    shifts: Floats
    fold_grams: Floats  # (folds, width, width)
    response_names: list[str] | None


def make_partitioned_design(data: PartitionedTrainingData, folds: Ints | None) -> GramDesign:
    """Make one pass over the partitions. It also sets `data.response_names`, which is read from them."""
    fold_sizes = [data.row_count] if folds is None else np.bincount(folds).tolist()
    require_memory(4 * len(fold_sizes) * data.coding.column_count**2, "Keeping every fold's cross-products")
    summarize = functools.partial(_summarize_partition, data.read_response, len(fold_sizes))
    summary = data.partitions.reduce(summarize, _merge_summaries, folds)
    if summary is None:
        raise ValueError("Every row has zero weight. Give some weights that are positive.")
    data.response_names, grams = summary.response_names, summary.fold_grams
    return GramDesign(summary.shifts, data.coding.column_count, grams.sum(axis=0), fold_sizes, list(grams).__getitem__)


def _summarize_partition(
    read_response: Callable[[ModelData], Response], fold_count: int, partition: ModelData
) -> _PartitionSummary | None:
    """Return None if no row has weight."""
    response = read_response(partition)
    if not response.weights.any():
        return None
    require_safe_magnitude(max(response.weights.max(), 1), "weights")
    matrix, folds = AugmentedMatrix(partition.x.values, response), partition.per_row["fold"]
    if folds is None:
        grams = [matrix.compute_gram(range(len(partition.x)))]
    else:
        grams = [matrix.compute_fold_gram(folds, fold) for fold in range(fold_count)]
    return _PartitionSummary(matrix.shifts, np.array(grams), response.names)


@np.errstate(all="ignore")  # a column too large to square is reported by name later
def _merge_summaries(first: _PartitionSummary | None, second: _PartitionSummary | None) -> _PartitionSummary | None:
    """Add the Gram matrices under the shifts of `first`. Their last row and column hold the weighted sums."""
    if first is None or second is None:
        return first or second
    shift_changes = np.append(second.shifts - first.shifts, 0.0)
    grams = second.fold_grams + shift_changes[:, None] * second.fold_grams[:, None, -1, :]
    grams += grams[:, :, -1:] * shift_changes
    return first._replace(fold_grams=first.fold_grams + grams)
