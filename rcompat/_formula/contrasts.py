"""R's contrast matrices, which turn a factor's levels into columns."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import Factor, Matrix
from rcompat._runtime.types import Floats
from rcompat._runtime.validation import match_arg, require_memory

# One row per level, and the suffix of each column's name.
ContrastMatrix = tuple[Floats, list[str]]

_SCHEMES = ("treatment", "SAS", "poly", "sum", "helmert")
_MAX_POLYNOMIAL_LEVELS = 95  # as in R


def get_scheme(factor: Factor) -> str | None:
    """The name of a factor's contrasts, or None if it has an explicit matrix."""
    if isinstance(factor.contrasts, tuple):
        return None
    return factor.contrasts or ("poly" if factor.ordered else "treatment")


def get_contrast_matrix(factor: Factor, name: str) -> ContrastMatrix:
    """The contrasts that code a factor. `name` is for error messages."""
    if isinstance(factor.contrasts, tuple):
        return factor.contrasts
    return make_contrast_matrix(str(get_scheme(factor)), factor.levels, name)


def make_contrast_matrix(
    scheme: str, levels: list[str], name: str, base: int | None = None, scores: Floats | None = None
) -> ContrastMatrix:
    """R's `contr.<scheme>`. `base` numbers the baseline level from 1, and `scores` positions ordered levels."""
    count = len(levels)
    require_memory(count**2, f"The contrast matrix of {name}")
    if base is not None and scheme != "treatment":
        raise ValueError(f"base applies to contr.treatment, not to contr.{scheme}")
    if scores is not None and scheme != "poly":
        raise ValueError(f"scores applies to contr.poly, not to contr.{scheme}")
    if scheme == "poly":
        return _make_polynomial_contrasts(count, name, scores)
    if scheme == "sum":
        return np.vstack([np.eye(count - 1), np.full(count - 1, -1.0)]), make_numbered_labels(count - 1)
    if scheme == "helmert":
        helmert = np.diag(np.arange(count)) - np.triu(np.ones((count, count)), 1)
        return helmert[:, 1:], make_numbered_labels(count - 1)
    baseline = count - 1 if scheme == "SAS" else (base or 1) - 1
    return np.delete(np.eye(count), baseline, axis=1), levels[:baseline] + levels[baseline + 1 :]


def make_numbered_labels(count: int) -> list[str]:
    """The labels "1" to `count`."""
    return [str(number + 1) for number in range(count)]


def set_contrasts(
    factor: Factor,
    contrasts: Any,
    name: str,
    column_count: int | None = None,
    base: int | None = None,
    scores: Floats | None = None,
) -> Factor:
    """R's `contrasts<-`. `contrasts` is None for the default, a name such as "contr.sum", or a matrix.

    A matrix of fewer than `column_count` columns, by default one fewer than the levels, is completed with orthonormal
    columns.
    """
    if contrasts is None or isinstance(contrasts, str):
        scheme = contrasts and match_arg(contrasts.removeprefix("contr."), f"The contrasts of {name}", _SCHEMES)
        factor = replace(factor, contrasts=scheme)
        if column_count is None and base is None and scores is None:
            return factor
        values, suffixes = make_contrast_matrix(str(get_scheme(factor)), factor.levels, name, base, scores)
    else:
        values, suffixes = _read_contrast_matrix(contrasts, factor.levels, name)
    column_count = column_count or len(factor.levels) - 1
    if values.shape[1] < column_count:
        with_intercept = np.column_stack([np.ones(len(values)), values])
        if np.linalg.matrix_rank(with_intercept) < with_intercept.shape[1]:
            raise ValueError(f"The contrast matrix of {name} is singular: its columns and a constant are dependent.")
        complement = np.linalg.qr(with_intercept, mode="complete")[0][:, with_intercept.shape[1] :]
        values = np.column_stack([values, complement])
        suffixes = suffixes and suffixes + [""] * complement.shape[1]
    suffixes = suffixes or make_numbered_labels(column_count)
    return replace(factor, contrasts=(values[:, :column_count], suffixes[:column_count]))


def _read_contrast_matrix(contrasts: Any, levels: list[str], name: str) -> ContrastMatrix:
    """The suffixes are empty if the columns have no names. Rows that are labelled with the levels match by label."""
    suffixes = list(contrasts.names or ()) if isinstance(contrasts, Matrix) else []
    if isinstance(contrasts, pd.DataFrame | pd.Series):
        if isinstance(contrasts, pd.DataFrame) and not isinstance(contrasts.columns, pd.RangeIndex):
            suffixes = list(map(str, contrasts.columns))
        if sorted(map(str, contrasts.index)) == sorted(levels):
            contrasts = contrasts.rename(index=str).loc[levels]
    values = np.asarray(contrasts)
    if values.dtype.kind not in "iufb" or values.ndim not in (1, 2) or not np.isfinite(values).all():
        raise TypeError(f'The contrasts of {name} must be a name such as "contr.sum", or a matrix of finite numbers.')
    if len(values) != len(levels):
        raise ValueError(f"The contrast matrix of {name} has {len(values)} rows for {len(levels)} levels.")
    return values.astype(np.float64).reshape(len(levels), -1), suffixes


def _make_polynomial_contrasts(count: int, name: str, scores: Floats | None) -> ContrastMatrix:
    if count > _MAX_POLYNOMIAL_LEVELS:
        raise ValueError(
            f"The ordered factor {name} has {count} levels; polynomial contrasts allow {_MAX_POLYNOMIAL_LEVELS}. "
            "Make it unordered, or numeric."
        )
    suffixes = [".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, count))][: count - 1]
    if scores is not None:
        if len(scores) != count or len(np.unique(scores[np.isfinite(scores)])) != count:
            raise ValueError(f"scores must be {count} distinct numbers")
        q_factor, r_factor = np.linalg.qr(np.vander(scores - scores.mean(), increasing=True))
        return (q_factor * np.sign(r_factor.diagonal()))[:, 1:], suffixes
    # The eigenvectors of the discrete Chebyshev recurrence stay accurate at degrees where the recurrence does not.
    degrees = np.arange(1.0, count)
    off_diagonal = degrees / 2 * np.sqrt((count**2 - degrees**2) / (4 * degrees**2 - 1))
    eigenvectors = np.linalg.eigh(np.diag(off_diagonal, -1))[1]
    return (eigenvectors * np.sign(eigenvectors[0])).T[:, 1:], suffixes
