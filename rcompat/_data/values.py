"""R's matrices, factors and dates."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rcompat._data.collation import make_collation_key
from rcompat._output.format import format_value
from rcompat._runtime.types import Bools, Floats, Ints


@dataclass(eq=False)
class Matrix:
    """Numbers with their labels.

    `values` is a 2-D float64 array, which may share the caller's memory and must not be modified, or a canonical
    SciPy `csc_array`. Only `avoid_copy` gives an array of another type, or LazyMatrix. `index` is None unless the
    input was pandas.
    """

    values: Any
    names: list[str] | None = None
    index: pd.Index | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    def __len__(self) -> int:
        return self.values.shape[0]

    def __getitem__(self, rows: Any) -> "Matrix":
        return Matrix(self.values[rows], self.names, None if self.index is None else self.index[rows])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype=dtype, copy=copy)


def is_sparse(values: Any) -> bool:
    """Whether it is one of SciPy's sparse matrices. SciPy is not imported."""
    return hasattr(type(values), "tocsc")


@dataclass(eq=False)
class Factor:
    """A categorical column.

    `codes` count from 0, and -1 is missing. They may share the caller's memory, and have any signed type that holds
    the number of levels. `levels` have R's order and format; `labels` are the original values, one per level. `kind` is
    what R would hold: a "factor", "text", whose levels are just the values present, or a "logical", whose levels are
    FALSE and TRUE. `contrasts` is None for the default coding, a name such as
    "sum", or a matrix with the suffixes of its columns.
    """

    codes: NDArray[np.signedinteger[Any]]
    levels: list[str]
    ordered: bool = False
    labels: NDArray[Any] = field(default_factory=lambda: np.empty(0))
    kind: str = "factor"
    contrasts: str | tuple[Floats, list[str]] | None = None

    def __post_init__(self) -> None:
        if len(self.labels) != len(self.levels):
            self.labels = np.array(self.levels, dtype=object)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Factor":
        return Factor(self.codes[rows], self.levels, self.ordered, self.labels, self.kind, self.contrasts)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        labels = np.array([*self.labels, None], dtype=object) if (self.codes < 0).any() else self.labels
        return np.asarray(labels[self.codes], dtype=dtype)

    def count_levels(self) -> Ints:
        """How many rows have each level."""
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    def to_strings(self) -> NDArray[Any]:
        """R's `as.character`: each row's level, or None where it is missing."""
        return np.array([*self.levels, None], dtype=object)[self.codes]

    def map_levels(self, per_level: Any) -> Floats:
        """Each row's number out of one per level, and NaN where the row is missing."""
        return np.append(np.asarray(per_level, dtype=np.float64), np.nan)[self.codes]

    def select_levels(self, indices: Any) -> "Factor":
        """Keep the levels at these positions, in this order. Rows of other levels become missing."""
        recoded = np.full(len(self.levels) + 1, -1, np.min_scalar_type(-1 - len(indices)))
        recoded[indices] = np.arange(len(indices))
        levels = [self.levels[index] for index in indices]
        return Factor(recoded[self.codes], levels, self.ordered, self.labels[indices], self.kind, self.contrasts)

    def drop_unused_levels(self) -> "Factor":
        """R's `droplevels`."""
        used = np.flatnonzero(self.count_levels())
        return self if len(used) == len(self.levels) else self.select_levels(used)

    def match_level_format(self, levels: list[str]) -> "Factor":
        """Format whole numbers as in `levels`. One NaN turns pandas' integer 100000 into the double 1e+05."""
        if self.labels.dtype.kind not in "iuf" or set(levels).issuperset(self.levels):
            return self
        known_levels, levels_formatted = set(levels), list(self.levels)
        for code, number in enumerate(self.labels.tolist()):
            if levels_formatted[code] not in known_levels and float(number).is_integer():
                levels_formatted[code] = format_value(float(number) if isinstance(number, int) else int(number))
        return replace(self, levels=levels_formatted)

    def recode(self, levels: list[str]) -> Ints:
        """Each row's position in `levels`, matched as text; -1 if it is missing or not there."""
        index = {level: code for code, level in enumerate(levels)}
        return np.array([*(index.get(level, -1) for level in self.levels), -1])[self.codes]


class Dates(np.ndarray):
    """Days since 1970, marked as R's Date while a formula's functions work on them."""

    def as_factor(self) -> Factor:
        days = make_factor(np.floor(np.asarray(self)))
        return replace(days, levels=np.datetime_as_string(days.labels.astype("datetime64[D]")).tolist())


def make_logical(truth: Bools, missing: Bools | None = None) -> Factor:
    """R's logical vector."""
    codes = truth.astype(np.int8) if missing is None else np.where(missing, np.int8(-1), truth)
    return Factor(codes, ["FALSE", "TRUE"], False, np.array([False, True]), "logical")


def make_labelled_factor(
    codes: NDArray[Any], labels: NDArray[Any], ordered: bool = False, kind: str = "factor"
) -> Factor:
    """A factor whose levels are `labels` in the order given. As in R, labels with the same text are one level."""
    levels_text = [format_value(label) for label in labels]
    factor = Factor(codes, levels_text, ordered, labels, kind)
    if len(set(levels_text)) == len(levels_text):
        return factor
    levels = list(dict.fromkeys(levels_text))
    first = {text: index for index, text in reversed(list(enumerate(levels_text)))}
    return Factor(factor.recode(levels), levels, ordered, labels[[first[level] for level in levels]], kind)


def make_factor(values: Any, kind: str = "factor") -> Factor:
    """R's `factor` of a 1-D array: numbers in increasing order, anything else in the order of its text."""
    numeric = values.dtype.kind in "iufb"
    if numeric and isinstance(values, np.ndarray):
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
    codes, labels = pd.factorize(values, size_hint=1)  # the default allocates for a million levels
    factor = make_labelled_factor(codes, np.asarray(labels, dtype=None if numeric else object), kind=kind)
    if numeric:
        return factor.select_levels(np.argsort(factor.labels))
    return factor.select_levels(
        sorted(range(len(factor.levels)), key=lambda code: make_collation_key(factor.levels[code]))
    )
