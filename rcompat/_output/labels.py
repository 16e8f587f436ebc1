"""Results as pandas objects, at as little fixed cost as pandas allows."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rcompat._runtime.types import Floats, Ints

_MAX_CACHED_NAMES = 50_000


def make_label_index(names: Sequence[str]) -> pd.Index:
    """Names as an index. pandas takes longer to build one than a small fit takes to solve, so it is cached."""
    return _get_cached_index(tuple(names)).view() if len(names) <= _MAX_CACHED_NAMES else pd.Index(names)


@functools.lru_cache(maxsize=64)
def _get_cached_index(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names)


def label_numbers(values: Any, names: Sequence[str]) -> pd.Series:
    return pd.Series(values, make_label_index(names), copy=False)


def make_square_frame(matrix: Floats, names: Sequence[str], kept: Ints | None = None) -> pd.DataFrame:
    """A matrix over coefficients. If it covers only those `kept`, the others get NaN."""
    if kept is not None and len(kept) < len(names):
        submatrix, matrix = matrix, np.full((len(names), len(names)), np.nan)
        matrix[np.ix_(kept, kept)] = submatrix
    return pd.DataFrame(matrix, make_label_index(names), make_label_index(names), copy=False)


def attach_index(
    values: np.ndarray, index: pd.Index | None, columns: Sequence[str] | None = None, name: str | None = None
) -> Any:
    """A Series or DataFrame if there is an index, and otherwise the array. Renaming its index leaves the user's."""
    if index is None:
        return values
    if columns is None:
        return pd.Series(values, index.view(), name=name, copy=False)
    return pd.DataFrame(values, index.view(), make_label_index(columns), copy=False)
