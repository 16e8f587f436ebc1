"""The x, response and per-row arguments of one call, in memory or in the partitions of a Dask DataFrame."""

import functools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyglmnet_compat._inputs.read_response import check_class_sizes, read_response, require_two_classes
from pyglmnet_compat._inputs.response import Response, ResponseFormat
from rcompat._inputs import Coding, ModelData, read_partitioned_data
from rcompat._runtime import Ints


@dataclass(eq=False)
class _DataDescription:
    coding: Coding
    row_count: int
    index: pd.Index | None
    dropped: Ints  # the indices of the rows with missing values
    foldid: Any
    has_intercept: bool  # False only if a formula removes it
    has_offset: bool
    response_names: list[str] | None
    class_labels: Any


@dataclass(eq=False)
class InMemoryData(_DataDescription):
    model_data: ModelData
    response: Response

    @property
    def x(self) -> Any:
        """A dense or CSC matrix, or a reader of a large frame. It may be the user's memory, and is never written."""
        return self.model_data.x.values


@dataclass(eq=False)
class PartitionedTrainingData(_DataDescription):
    partitions: Any  # what `read_partitioned_data` returns
    read_response: Callable[[ModelData], Response]  # of one partition; picklable


TrainingData = InMemoryData | PartitionedTrainingData


def make_in_memory_data(model_data: ModelData, family: ResponseFormat) -> InMemoryData:
    """Read the response of `model_data` as `family` needs it."""
    response = read_model_response(model_data, family)
    return InMemoryData(
        coding=model_data.coding,
        row_count=len(model_data.x),
        index=model_data.x.index,
        dropped=model_data.dropped,
        foldid=model_data.per_row["foldid"],
        has_intercept=model_data.intercept is not False,
        has_offset=response.offset is not None,
        response_names=response.names,
        class_labels=response.labels,
        model_data=model_data,
        response=response,
    )


def read_partitioned_training_data(
    formula: Any, frame: Any, per_row: dict[str, Any], family: ResponseFormat
) -> PartitionedTrainingData:
    """Make a pass over a Dask DataFrame to find its rows and its factors' levels, and another to find any classes."""
    partitions = read_partitioned_data(formula, frame, per_row=per_row)
    read_partition = functools.partial(read_model_response, family=family)
    data = PartitionedTrainingData(
        coding=partitions.coding,
        row_count=partitions.row_count,
        index=None,
        dropped=partitions.dropped,
        foldid=partitions.per_row["foldid"],
        has_intercept=bool(partitions.intercept),
        has_offset=partitions.has_offset,
        response_names=None,
        class_labels=None,
        partitions=partitions,
        read_response=read_partition,
    )
    if family.response_kind == "two classes":
        classes = partitions.reduce(functools.partial(_count_classes, read_partition), _merge_class_counts)
        _set_classes(data, classes)
    return data


class _ClassCounts(NamedTuple):
    labels: dict[str, Any]  # by name
    sizes: Counter[str]
    from_labels: bool
    response_name: str


def _count_classes(read_partition: Callable[[ModelData], Response], partition: ModelData) -> _ClassCounts:
    response = read_partition(partition)
    names, sizes = response.names or [], response.values.sum(axis=1).tolist()
    labels = dict(zip(names, response.labels, strict=True))
    return _ClassCounts(
        labels, Counter(dict(zip(names, sizes, strict=True))), response.from_labels, partition.response_name
    )


def _merge_class_counts(first: _ClassCounts, second: _ClassCounts) -> _ClassCounts:
    return first._replace(labels=first.labels | second.labels, sizes=first.sizes + second.sizes)


def _set_classes(data: PartitionedTrainingData, classes: _ClassCounts) -> None:
    """Give every partition's response all the classes, in the order that the whole column would give them."""
    names, levels = list(classes.labels), data.partitions.response_levels
    if classes.from_labels:
        names.sort(key=classes.labels.__getitem__ if levels is None else levels.index)
        require_two_classes(names, classes.response_name)
        check_class_sizes(names, np.array([classes.sizes[name] for name in names]))
        data.read_response = functools.partial(_read_all_classes, data.read_response, names)
    data.response_names, data.class_labels = names, np.array([classes.labels[name] for name in names])


def _read_all_classes(
    read_partition: Callable[[ModelData], Response], names: list[str], partition: ModelData
) -> Response:
    response = read_partition(partition)
    values = np.zeros((len(names), len(response.weights)))
    values[[names.index(name) for name in response.names or []]] = response.values
    return replace(response, values=values, names=names)


def read_model_response(data: ModelData, family: ResponseFormat) -> Response:
    """Read the response, the weights and the offset of `data`."""
    weights, offset = data.per_row.get("weights"), data.per_row.get("offset")
    return read_response(family, data.y, weights, offset, len(data.x), data.x.index, data.response_name)
