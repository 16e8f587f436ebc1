"""Fold assignment and model selection, shared by every cross-validation."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rcompat._data.vectors import as_factor
from rcompat._random.sample import draw_folds
from rcompat._runtime.types import Floats, Ints
from rcompat._runtime.validation import check_int

# Measures that count rows or pairs often tie exactly, and the order of summation must not break the tie.
_TIE_RTOL = 4e-15


class Folds(NamedTuple):
    codes: Ints  # each row's fold, from 0
    labels: list[str]  # each fold's name, for messages
    values: Any  # each fold's label, in the user's type

    def get_row_labels(self) -> Any:
        """Each row's label: R's `foldid`."""
        return self.values[self.codes]


def read_folds(foldid: Any, nfolds: Any, row_count: int, index: pd.Index | None, min_folds: int = 3) -> Folds:
    """The folds that `foldid` labels, or else `nfolds` random ones drawn as R draws them."""
    if foldid is None:
        # As in R, folds beyond the number of rows are empty, which leaves one fold per row.
        count = min(check_int(nfolds, "nfolds", min_folds), row_count)
        if count < min_folds:
            raise ValueError(f"Cross-validation needs at least {min_folds} rows, not {row_count}.")
        codes = _downcast_codes(draw_folds(row_count, count) - 1, count)
        return Folds(codes, [str(k + 1) for k in range(count)], np.arange(1, count + 1))
    factor = as_factor(foldid, "foldid", row_count, index).drop_unused_levels()
    if len(factor.levels) < min_folds:
        raise ValueError(f"foldid must label at least {min_folds} folds, not {len(factor.levels)}.")
    return Folds(_downcast_codes(factor.codes, len(factor.levels)), factor.levels, factor.labels)


def _downcast_codes(codes: Ints, count: int) -> Ints:
    """`codes` in the smallest signed type that holds `count`. In int64 they can be as large as a narrow x."""
    return codes.astype(np.min_scalar_type(-count - 1))


def select_min_and_1se(losses: Floats, errors: Floats) -> list[int]:
    """Among models listed simplest first, the first with the least loss and the first within its standard error."""
    lowest = float(losses.min())
    best = int((losses <= lowest + _TIE_RTOL * abs(lowest)).argmax())
    return [best, int((losses <= losses[best] + errors[best]).argmax())]
