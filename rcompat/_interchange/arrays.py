"""Any vector, matrix, table or scalar in one form for comparison, and the comparison of its elements."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rcompat._data import as_frame, is_frame, is_sparse
from rcompat._output.format import format_value

# A value this far below the typical size of its neighbours has the rounding error of a value of that size.
_NEGLIGIBLE_RATIO = 1e-3


class LabelledArray(NamedTuple):
    """Values without axes of length 1, and for each remaining axis its labels or None."""

    values: Any
    labels: list[pd.Index | None]
    levels: list[str] | None = None  # of a factor

    def describe_position(self, position: tuple[int, ...]) -> str:
        """A position as subscripts: by label if the axis has labels, and otherwise from 0."""
        parts = [
            str(k) if axis is None else repr(axis.tolist()[k]) for k, axis in zip(position, self.labels, strict=True)
        ]
        return f" at [{', '.join(parts)}]" if parts else ""


class Tolerance(NamedTuple):
    """The arguments of `assert_matches_r`."""

    rtol: float
    atol: float


def read_labelled_array(value: Any) -> LabelledArray:
    """Convert a scalar, a sequence, an array, a sparse matrix, a Series or a frame."""
    levels = None
    if isinstance(getattr(value, "dtype", None), pd.CategoricalDtype):
        levels = [format_value(level) for level in value.dtype.categories]
    axes: list[Any] = []
    if is_sparse(value):
        value, axes = value.toarray(), list(getattr(value, "dimnames", ()))
    elif is_frame(value) or isinstance(value, pd.Series):
        value = value if isinstance(value, pd.Series) else as_frame(value)
        axes = [None if is_numbered(axis) else axis for axis in value.axes]
    if np.ma.isMaskedArray(value):
        value = np.array(value.tolist(), dtype=object)  # masked cells become None
    values = np.asarray(value, dtype=object if isinstance(value, list | tuple | str) else None)
    labels = [None if axis is None else pd.Index(axis) for axis in axes] or [None] * values.ndim
    kept_axes = [axis for axis, length in enumerate(values.shape) if length != 1]
    if not kept_axes and values.ndim:  # the label of a single value still counts
        return LabelledArray(values.reshape(1), labels[:1], levels)
    return LabelledArray(np.atleast_1d(values.squeeze()), [labels[axis] for axis in kept_axes] or [None], levels)


def is_numbered(index: pd.Index) -> bool:
    """Whether the labels just count the rows, from 0 or from 1."""
    return index.dtype.kind in "iu" and any(index.equals(pd.RangeIndex(k, len(index) + k)) for k in (0, 1))


def are_labels_equal(actual: pd.Index, expected: pd.Index) -> bool:
    """Labels match by R's spelling. pandas' row numbers also match R's, which are greater by 1."""
    spelled = list(map(format_value, expected))
    candidates = [actual, actual + 1] if actual.dtype.kind in "iu" else [actual]
    return any(list(map(format_value, candidate)) == spelled for candidate in candidates)


def describe_unequal_elements(actual: LabelledArray, expected: LabelledArray, tolerance: Tolerance) -> str | None:
    """How many elements of two arrays of one shape differ, with the worst; None if none does."""
    actual_values, expected_values = _as_numbers(actual.values), _as_numbers(expected.values)
    if actual_values is None or expected_values is None:
        actual_values, expected_values = _spell_elements(actual.values), _spell_elements(expected.values)
        excesses = 2.0 * (actual_values != expected_values)
    else:
        excesses = _compute_excesses(actual_values, expected_values, tolerance)
    unequal_count = np.count_nonzero(excesses > 1)
    if not unequal_count:
        return None
    position = tuple(map(int, np.unravel_index(excesses.argmax(), excesses.shape)))
    actual_value, expected_value = actual_values.item(position), expected_values.item(position)
    text = f"{actual_value!r}, but R has {expected_value!r}"
    if actual_values.dtype != object and expected_value and np.isfinite([actual_value, expected_value]).all():
        text += f" (relative error {abs(actual_value - expected_value) / abs(expected_value):.2g})"
    if actual_values.size == 1:
        return text
    labelled = expected if any(axis is not None for axis in expected.labels) else actual
    location = labelled.describe_position(position)
    return f"{unequal_count} of {actual_values.size} values differ; the worst{location} is {text}"


def _as_numbers(values: Any) -> Any:
    """The values as doubles or complex numbers, or None if they are something else."""
    if values.dtype.kind == "O":
        missing = pd.isna(values)
        if not all(isinstance(each, int | float | np.number | np.bool_) for each in values[~missing]):
            return None
        return np.where(missing, np.nan, values).astype(np.float64)
    return values.astype(np.result_type(values.dtype, np.float64)) if values.dtype.kind in "biufc" else None


def _spell_elements(values: Any) -> Any:
    """R's `as.character`, so that the class label 1 matches R's "1". Times are spelled in UTC."""

    def spell(value: Any) -> str | None:
        if pd.isna(value):
            return None
        if isinstance(value, pd.Timestamp):
            value = value.to_datetime64()
        return str(pd.Timedelta(value)) if isinstance(value, np.timedelta64) else format_value(value)

    return np.array([spell(value) for value in values.flat], dtype=object).reshape(values.shape)


@np.errstate(all="ignore")
def _compute_excesses(actual: Any, expected: Any, tolerance: Tolerance) -> Any:
    """Each element's error as a multiple of its tolerance. Missing and infinite values match only themselves."""
    magnitudes = np.abs(expected)
    nonzero = magnitudes[np.isfinite(magnitudes) & (magnitudes > 0)]
    # The median, because the largest would let one huge value, such as a first lambda of 1e35, hide all the errors.
    typical = np.quantile(nonzero, 0.5, method="lower") if len(nonzero) else 0.0
    allowed = tolerance.rtol * np.maximum(magnitudes, _NEGLIGIBLE_RATIO * typical) + tolerance.atol
    excesses = np.nan_to_num(np.abs(actual - expected) / allowed, nan=np.inf, posinf=np.inf)
    return np.where((actual == expected) | (np.isnan(actual) & np.isnan(expected)), 0.0, excesses)
