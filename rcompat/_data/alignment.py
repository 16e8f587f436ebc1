"""Labelled arguments: each is matched to the rows or columns of the data by label, or refused."""

import numbers
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any

import numpy as np
import pandas as pd

from rcompat._runtime.types import Ints
from rcompat._runtime.validation import check_int, suggest_name

_BY_POSITION = "Columns are matched by name; pass a NumPy array to match them by position."


def require_same_order(value: Any, argument: str, index: pd.Index | None, remedy: str = "") -> None:
    """Refuse a pandas argument that has the row labels of `index` in another order. Rows are matched by position.

    `remedy` replaces the advice to reindex the argument.
    """
    value_index = getattr(value, "index", None)
    if index is None or not isinstance(value_index, pd.Index):
        return
    if len(value_index) != len(index) or value_index.nlevels != index.nlevels or value_index.equals(index):
        return
    if value_index.isin(index).all() and index.isin(value_index).all():
        remedy = remedy or f"Align it with {argument}.loc[x.index]"
        raise ValueError(
            f"The index of {argument} has the predictors' row labels in another order. {remedy}, "
            f"or pass {argument}.to_numpy() to match rows by position."
        )


def require_consistent_rows(values: Mapping[str, Any], index: pd.Index | None) -> None:
    """Apply `require_same_order` to several arguments. Without an `index`, the first pandas argument supplies it."""
    remedy = ""
    for argument, value in values.items():
        require_same_order(value, argument, index, remedy)
        if index is None and isinstance(getattr(value, "index", None), pd.Index):
            index, remedy = value.index, f"Give it the index of {argument}"


def find_column_order(labels: Sequence[str], names: Sequence[str], argument: str) -> list[int]:
    """For each of the model's column `names`, its position in `labels`. The two must hold the same names."""
    missing, extra = list(Counter(names) - Counter(labels)), list(Counter(labels) - Counter(names))
    if missing:
        suggestion = suggest_name(missing[0], extra)
        raise ValueError(f"{argument} lacks the model's column {missing[0]!r}.{suggestion} {_BY_POSITION}")
    if extra:
        raise ValueError(f"{argument} has a column {extra[0]!r} that the model does not. Drop it.")
    positions = {label: position for position, label in enumerate(labels)}
    if len(positions) < len(labels):
        raise ValueError(f"{argument} has repeated column names in another order than the model's. Reorder them.")
    return [positions[name] for name in names]


def align_to_columns(value: Any, argument: str, names: Sequence[str]) -> Any:
    """Put a Series, dict or one-column frame that has one value per column in the order of `names`.

    Labels other than `names` are an error, with two exceptions that are read by position: an increasing integer
    index, which is pandas' default, and any labels if the columns have only the generated names V1, V2, ...
    Values without labels are returned unchanged.
    """
    if isinstance(value, Mapping):
        value = pd.Series(dict(value))
    elif isinstance(value, pd.DataFrame) and 1 in value.shape:
        value = value.iloc[:, 0] if value.shape[1] == 1 else value.iloc[0]
    if not isinstance(value, pd.Series):
        return value
    labels, names = [str(label) for label in value.index], list(names)
    if labels == names:
        return value
    if sorted(labels) != sorted(names):
        has_default_index = value.index.dtype.kind in "iu" and value.index.is_monotonic_increasing
        has_generated_names = names == [f"V{number + 1}" for number in range(len(names))]
        if has_default_index or (has_generated_names and set(labels).isdisjoint(names)):
            return value
    return value.iloc[find_column_order(labels, names, argument)]


def read_column_indices(selection: Any, argument: str, names: Sequence[str]) -> Ints:
    """Sorted indices, from 0, of columns given by name, by R's number (from 1) or by one True/False each."""
    if selection is None:
        return np.empty(0, dtype=np.int64)
    if isinstance(selection, Set | Iterator):
        selection = list(selection)
    items = _flatten(list(selection.values()) if isinstance(selection, Mapping) else selection)
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        mask = _flatten(align_to_columns(selection, argument, names))
        if len(mask) != len(names):
            raise ValueError(f"{argument} has {len(mask)} True/False values for {len(names)} columns.")
        return np.flatnonzero(mask)
    if isinstance(selection, Mapping):
        raise TypeError(f"A dict in {argument} must hold True or False for each column. A list of names works too.")
    indices_by_name: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        indices_by_name.setdefault(name, []).append(index)
    return np.unique([_find_column_index(item, argument, indices_by_name, len(names)) for item in items]).astype(
        np.int64
    )


def _flatten(selection: Any) -> list[Any]:
    return np.asarray(selection, dtype=object).ravel().tolist()


def _find_column_index(item: Any, argument: str, indices_by_name: dict[str, list[int]], column_count: int) -> int:
    if not isinstance(item, str):
        if isinstance(item, numbers.Real) and item == 0:
            raise ValueError(f"{argument} counts columns from 1, as R does, so 0 is no column. Names work too.")
        return check_int(item, argument, 1, column_count) - 1
    if item not in indices_by_name:
        raise ValueError(f"{argument} names {item!r}, which is not a column.{suggest_name(item, indices_by_name)}")
    if len(indices_by_name[item]) > 1:
        raise ValueError(f"{argument} names {item!r}, but several columns have that name. Give its number.")
    return indices_by_name[item][0]
