"""The stratified splits of caret and caTools, drawn from R's random stream."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import Factor, is_frame, make_collation_key
from rcompat._formula import compute_quantiles, format_intervals
from rcompat._inputs import as_column, as_factor, as_frame, as_vector
from rcompat._output import r_function
from rcompat._random.distributions import runif
from rcompat._random.sample import sample
from rcompat._runtime import Bools, Floats, Ints, check_bool, check_float, check_int, require_memory, warn_user

_MAX_BREAK_COUNT = 5
_LABEL_DIGITS = 3


@r_function("createDataPartition")
def createDataPartition(
    y: Any, times: int = 1, p: float = 0.5, list: bool = True, groups: int | None = None
) -> dict[str, Ints] | Ints:
    """Draw the training rows of stratified train/test splits, as caret does.

    Parameters
    ----------
    y : (n,) vector
        The response. The strata are its classes, or the intervals between its quantiles.
    times : int
        The number of splits.
    p : float
        The fraction of each stratum to draw, rounded up.
    list : bool
        Whether to return a dict.
    groups : int, default min(5, n)
        The number of quantiles at which a numeric `y` is cut, counting the minimum and the maximum.

    Returns
    -------
    dict or ndarray
        Sorted row indices from 0, under the keys "Resample1" and so on. With `list=False`, an array with a column for
        each split, or with one dimension for a single split.

    Examples
    --------
    >>> from rcompat import set_seed
    >>> set_seed(1)
    >>> createDataPartition(["a", "a", "a", "a", "b", "b"], list=False).tolist()
    [0, 2, 4]
    """
    outcome = _read_outcome(y)
    times, p, as_dict = check_int(times, "times", 1), check_float(p, "p", 0, 1), check_bool(list, "list")
    require_memory(times * len(outcome), f"times={times}")
    if not isinstance(outcome, Factor):
        break_count = min(_MAX_BREAK_COUNT, len(outcome)) if groups is None else check_int(groups, "groups", 1, 10**6)
        outcome = _cut_at_quantiles(outcome, max(break_count, 2))
    elif single_row_levels := [outcome.levels[code] for code in np.flatnonzero(outcome.count_levels() == 1)]:
        warn_user(f"y has classes of one row, such as {single_row_levels[0]!r}. Those rows are in every training set.")
    strata = _group_rows(outcome.codes)
    partitions = []
    for _ in range(times):
        drawn = [rows if len(rows) == 1 else sample(rows, math.ceil(len(rows) * p)) for rows in strata]
        partitions.append(np.sort(np.concatenate(drawn)))
    if as_dict:
        return name_splits("Resample", partitions)
    return partitions[0] if times == 1 else np.column_stack(partitions)


@r_function("createFolds")
def createFolds(y: Any, k: int = 10, list: bool = True, returnTrain: bool = False) -> dict[str, Ints] | Ints:
    """Assign rows to stratified folds, as caret does.

    Parameters
    ----------
    y : (n,) vector
        The response. The strata are its classes, or up to four intervals between its quantiles.
    k : int
        The number of folds. Empty folds are omitted, and `k >= n` gives one fold for each row.
    list : bool
        Whether to return the rows of each fold, or the fold of each row.
    returnTrain : bool
        With `list`, return the rows outside each fold.

    Returns
    -------
    dict or ndarray
        Sorted row indices from 0, under the keys "Fold1" and so on. With `list=False`, fold labels from 1, which can
        serve as a `foldid`.

    Examples
    --------
    >>> from rcompat import set_seed
    >>> set_seed(1)
    >>> createFolds(["a", "a", "a", "a", "b", "b"], k=2)["Fold1"].tolist()
    [0, 1, 4]
    """
    outcome, k = _read_outcome(y), check_int(k, "k", 1)
    as_dict, returns_training_rows = check_bool(list, "list"), check_bool(returnTrain, "returnTrain")
    labels = _draw_fold_labels(outcome, k)
    if not as_dict:
        return labels
    folds = _group_rows(labels)
    if returns_training_rows:
        require_memory(len(folds) * len(labels), f"k={k}")
        folds = [np.flatnonzero(labels != labels[rows[0]]) for rows in folds]
    return name_splits("Fold", folds)


@r_function("createMultiFolds")
def createMultiFolds(y: Any, k: int = 10, times: int = 5) -> dict[str, Ints]:
    """Draw the training rows of repeated stratified cross-validation, as caret does.

    Parameters
    ----------
    y, k
        As in `createFolds`.
    times : int
        The number of repetitions.

    Returns
    -------
    dict
        The indices, from 0, of the rows outside each fold, under keys such as "Fold1.Rep2".

    Examples
    --------
    >>> list(createMultiFolds(range(20), k=2, times=2))
    ['Fold1.Rep1', 'Fold2.Rep1', 'Fold1.Rep2', 'Fold2.Rep2']
    """
    outcome, k, times = _read_outcome(y), check_int(k, "k", 1), check_int(times, "times", 1)
    require_memory(times * min(k, len(outcome)) * len(outcome), f"times={times}")
    splits: dict[str, Ints] = {}
    for repetition in make_split_names("Rep", times):
        folds: Any = createFolds(outcome, k, returnTrain=True)
        splits |= {f"{fold}.{repetition}": rows for fold, rows in folds.items()}
    return splits


@r_function("sample.split")
def sample_split(Y: Any, SplitRatio: float = 2 / 3, group: Any = None) -> Bools:
    """Mark the training rows of a split that keeps the proportions of the labels, as caTools' `sample.split` does.

    Parameters
    ----------
    Y : (n,) vector
        The labels. If over half are distinct, the split is not stratified. If it is stratified, a row with a missing
        label is never a training row.
    SplitRatio : float
        The fraction of rows to mark, or from 1 upwards their number.
    group : None
        Not supported.

    Returns
    -------
    ndarray of bool, shape (n,)
        True for the training rows.

    Examples
    --------
    >>> from rcompat import set_seed
    >>> set_seed(1)
    >>> sample_split(["a", "a", "a", "a", "b", "b"], 0.5).tolist()
    [True, True, False, False, True, False]
    """
    if group is not None:
        raise ValueError("sample_split() does not support group. Use scikit-learn's GroupShuffleSplit.")
    if is_frame(Y) and (column_count := as_frame(Y, "Y").shape[1]) > 1:
        raise ValueError(
            f"Y must be one column of labels, but has {column_count}. Given a data frame, R splits its columns and "
            "recycles the result over the rows. For those rows use "
            f"np.resize(sample_split(range({column_count}), SplitRatio), len(Y))."
        )
    column = as_column(Y, "Y")
    values = np.where(column.codes < 0, np.nan, column.codes) if isinstance(column, Factor) else np.asarray(column)
    row_count, ratio = len(values), check_float(SplitRatio, "SplitRatio", 0)
    if ratio >= row_count:
        raise ValueError(f"SplitRatio must be less than the length of Y, {row_count}, not {SplitRatio}.")
    codes, labels = pd.factorize(values)  # in order of first appearance
    label_count = len(labels) + bool((codes < 0).any())
    is_training = np.zeros(row_count, dtype=bool)
    if 2 * label_count > row_count or label_count == 1:
        is_training[_draw_by_uniforms(row_count, int(ratio if ratio >= 1 else ratio * row_count))] = True
        return is_training
    fraction = ratio / row_count if ratio >= 1 else ratio
    for rows in _group_rows(codes):
        if codes[rows[0]] >= 0:
            is_training[rows[_draw_by_uniforms(len(rows), round(fraction * len(rows)))]] = True
    if ratio >= 1:  # rounding within the strata may miss the requested count
        excess = np.count_nonzero(is_training) - ratio
        is_training[sample(np.flatnonzero(is_training == (excess > 0)), abs(excess))] = excess < 0
    return is_training


def make_split_names(prefix: str, count: int) -> list[str]:
    """Number `count` splits from 1, padded with zeros to one width."""
    width = len(str(count))
    return [f"{prefix}{number:0{width}}" for number in range(1, count + 1)]


def name_splits(prefix: str, splits: Iterable[Ints]) -> dict[str, Ints]:
    """Key `splits` by `make_split_names`."""
    splits = list(splits)
    return dict(zip(make_split_names(prefix, len(splits)), splits, strict=True))


def _draw_by_uniforms(row_count: int, count: int) -> Ints:
    """Draw `row_count` uniforms, and return the indices of the `count` smallest, but at least one."""
    return np.argsort(runif(row_count), kind="stable")[: max(count, 1)]


def _read_outcome(y: Any) -> Factor | Floats:
    outcome = as_factor(y, "y") if isinstance(as_column(y, "y"), Factor) else as_vector(y, "y")
    if len(outcome) < 2:
        raise ValueError(f"y must have at least 2 values, not {len(outcome)}.")
    return outcome


def _cut_at_quantiles(values: Floats, break_count: int) -> Factor:
    """Bin `values` into right-closed intervals, labelled as by R's `cut`."""
    breaks = np.unique(compute_quantiles(values, np.linspace(0, 1, break_count)))
    codes = np.maximum(np.searchsorted(breaks, values) - 1, 0)
    return Factor(codes, format_intervals(breaks, True, True, _LABEL_DIGITS) if len(breaks) > 1 else ["constant"])


def _group_rows(codes: Any) -> list[Ints]:
    """The row indices of each code that occurs, in ascending order of code."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def _draw_fold_labels(outcome: Factor | Floats, fold_count: int) -> Ints:
    labels = np.arange(1, len(outcome) + 1)
    if fold_count >= len(outcome):
        return labels
    if not isinstance(outcome, Factor):
        outcome = _cut_at_quantiles(outcome, min(max(len(outcome) // fold_count, 2), _MAX_BREAK_COUNT))
    strata = {outcome.levels[outcome.codes[rows[0]]]: rows for rows in _group_rows(outcome.codes)}
    for level in sorted(strata, key=make_collation_key):  # as text, also for intervals
        rows = strata[level]
        cycle_count, remainder = divmod(len(rows), fold_count)
        extra_labels = sample(fold_count, remainder)
        cycles = np.tile(np.arange(1, fold_count + 1), cycle_count)
        labels[rows] = sample(np.concatenate([cycles, extra_labels])) if cycle_count else extra_labels
    return labels
