"""Reading a user's data, in memory or in Dask partitions, and reducing its rows to R factors."""

import functools
import string
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyleaps._subsets.qr_reduction import factorize_in_place
from rcompat._data import Factor
from rcompat._inputs import (
    Coding,
    ModelData,
    as_column,
    as_factor,
    as_vector,
    as_weights,
    get_formula_data,
    is_partitioned,
    read_model_data,
)
from rcompat._linalg import compute_r_factor, merge_r_factors
from rcompat._runtime import Bools, Floats, Ints, check_bool, match_arg

_MAX_STORED_CELLS = 2**24  # R factors up to this total size are stored, however small x is


class FactoredRows(NamedTuple):
    """A group of rows, stored as the R factor of their intercept, predictors and response."""

    r_factor: Floats
    nobs: int  # those with a positive weight
    total_weight: float

    def make_r_factor(self) -> Floats:
        """A row-major R factor that the caller may overwrite."""
        return self.r_factor.copy()

    def get_model_r_factor(self, members: Bools, column_order: Ints) -> Floats:
        """An R factor that is valid for the models in `members`, whose columns are in `column_order`."""
        return self.r_factor


class IndexedRows(NamedTuple):
    """A group of rows whose R factor is about as large as they are, so it is computed on demand and not stored."""

    x: Any
    y: Floats
    weights: Floats | None
    intercept: bool
    rows: Ints | None
    nobs: int
    total_weight: float

    def make_r_factor(self) -> Floats:
        return np.ascontiguousarray(compute_r_factor(self.x, self.y, self.weights, self.intercept, self.rows))

    def get_model_r_factor(self, members: Bools, column_order: Ints) -> Floats:
        """Columns that are in no model are zero, so the result has only as many rows as the models have columns."""
        is_used = np.logical_or.reduce(members)[np.argsort(column_order)]
        if 3 * np.count_nonzero(is_used) > len(is_used):  # copying these columns would use more memory than it saves
            return self.make_r_factor()
        used_r_factor = self._replace(x=self.x[:, is_used[int(self.intercept) :]]).make_r_factor()
        r_factor = np.zeros((len(used_r_factor), len(is_used) + 1))
        r_factor[:, np.append(is_used, True)] = used_r_factor
        return r_factor


RowGroup = FactoredRows | IndexedRows


def merge_row_groups(*groups: RowGroup | None) -> RowGroup | None:
    """The union of row groups of one class. None is the empty group."""
    nonempty: list[Any] = [group for group in groups if group is not None]
    if len(nonempty) < 2:
        return nonempty[0] if nonempty else None
    nobs, total_weight = sum(group.nobs for group in nonempty), sum(group.total_weight for group in nonempty)
    if isinstance(nonempty[0], FactoredRows):
        return FactoredRows(merge_r_factors(group.r_factor for group in nonempty), nobs, total_weight)
    return nonempty[0]._replace(
        rows=np.sort(np.concatenate([group.rows for group in nonempty])), nobs=nobs, total_weight=total_weight
    )


@dataclass
class Observations:
    """The data of one call. `reduce_folds(folds, fold_count)` gives the rows of each fold; `folds` counts from 0."""

    predictors: list[str]
    intercept: bool
    from_formula: bool
    coding: Coding
    dropped: Ints
    n: int
    index: pd.Index | None
    foldid: Any
    reduce_folds: Callable[[Ints | None, int], list[RowGroup | None]]


def read_observations(
    x: Any, y: Any, data: Any, intercept: Any, weights: Any, subset: Any = None, foldid: Any = None
) -> Observations:
    """Read a formula and its data, or a matrix and its response."""
    intercept, per_row = check_bool(intercept, "intercept"), {"weights": weights, "foldid": foldid}
    if isinstance(x, str) and is_partitioned(frame := get_formula_data(y, data)):
        return _read_partitions(x, frame, intercept, per_row, subset)
    model = read_model_data(x, y, data, per_row=per_row, subset=subset, avoid_copy=True)
    intercept = intercept and model.intercept is not False
    return Observations(
        predictors=model.x.names or _make_default_names(model.x.shape[1]),
        intercept=intercept,
        from_formula=model.intercept is not None,
        coding=model.coding,
        dropped=model.dropped,
        n=len(model.x),
        index=model.x.index,
        foldid=model.per_row["foldid"],
        reduce_folds=lambda folds, fold_count: _reduce_folds(
            model, intercept, folds, fold_count, _should_store_r_factors(*model.x.shape, fold_count)
        ),
    )


def apply_na_action(na_action: Any, dropped: Ints) -> None:
    """Refuse `dropped` rows under "na.fail". "na.exclude" equals "na.omit", because no result has a value per row."""
    action = match_arg("na.omit" if na_action is None else na_action, "na_action", ("na.omit", "na.exclude", "na.fail"))
    if action == "na.fail" and len(dropped):
        raise ValueError(f'The row at position {dropped[0]} (from 0) has missing values, and na_action is "na.fail".')


def _read_partitions(formula: str, frame: Any, intercept: bool, per_row: dict[str, Any], subset: Any) -> Observations:
    from rcompat._inputs import read_partitioned_data

    parts = read_partitioned_data(formula, frame, per_row=per_row, subset=subset)
    intercept = intercept and parts.intercept

    def reduce_folds(folds: Ints | None, fold_count: int) -> list[RowGroup | None]:
        return parts.reduce(functools.partial(_reduce_partition, intercept, fold_count), _merge_folds, folds)

    foldid = parts.per_row["foldid"]
    return Observations(
        parts.names, intercept, True, parts.coding, parts.dropped, parts.row_count, None, foldid, reduce_folds
    )


def _reduce_partition(intercept: bool, fold_count: int, part: ModelData) -> list[RowGroup | None]:
    return _reduce_folds(part, intercept, part.per_row["fold"], fold_count, True)


def _merge_folds(earlier: list[RowGroup | None], later: list[RowGroup | None]) -> list[RowGroup | None]:
    return [merge_row_groups(*pair) for pair in zip(earlier, later, strict=True)]


def _should_store_r_factors(n: int, p: int, fold_count: int) -> bool:
    """Whether two R factors per fold and five temporary ones need no more memory than x or per-fold row indices."""
    return (2 * fold_count + 5) * p * p <= max(_MAX_STORED_CELLS, 1.2 * n * p, n * fold_count)


def _read_response(model: ModelData) -> Floats:
    """As in R, a factor of two levels is coded 1 and 2."""
    argument = "y" if model.intercept is None else f"The response {model.response_name}"
    y, n, index = model.y, len(model.x), model.x.index
    if not isinstance(y, np.ndarray):
        column = as_column(y, argument, n, index)
        if isinstance(column, Factor) and column.kind == "factor" and len(column.levels) == 2:
            return as_factor(column, argument, n, index).codes + 1.0
    return as_vector(y, argument, n, index)


def _reduce_folds(
    model: ModelData, intercept: bool, folds: Ints | None, fold_count: int, store_r_factors: bool
) -> list[RowGroup | None]:
    x, index, n = model.x.values, model.x.index, len(model.x)
    y = _read_response(model)
    if (offset := model.per_row.get("offset")) is not None:
        y = y - as_vector(offset, "The offset", n, index)
    if (weights := model.per_row.get("weights")) is not None:
        weights = as_weights(weights, n, index)

    def make_group(rows: Ints | None) -> RowGroup | None:
        group_weights = weights if weights is None or rows is None else weights[rows]
        nobs = len(x if rows is None else rows) if group_weights is None else int(np.count_nonzero(group_weights))
        if not nobs:
            return None
        total_weight = nobs if group_weights is None else group_weights.sum()
        if store_r_factors:
            # The result may be a view of a taller buffer, which the copy releases.
            r_factor = compute_r_factor(x, y, weights, intercept, rows, factorize_in_place)
            return FactoredRows(r_factor.copy(), nobs, total_weight)
        return IndexedRows(x, y, weights, intercept, rows, nobs, total_weight)

    if folds is None:
        return [make_group(None)]
    return [make_group(np.flatnonzero(folds == fold)) for fold in range(fold_count)]


def _make_default_names(p: int) -> list[str]:
    letters = string.ascii_lowercase
    return list(letters[:p]) if p <= len(letters) else [str(number + 1) for number in range(p)]
