"""Choosing points on a path by `s`, and labelling the results as R does."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyglmnet_compat._inputs.column_names import get_column_names, make_numbered_names
from pyglmnet_compat._inputs.options import read_lambdas
from pyglmnet_compat._solver.path import Path
from rcompat._inputs import Coding
from rcompat._output import attach_index, format_numbers, make_label_index
from rcompat._runtime import Floats, warn_user

_REFIT_REMEDY = "Refit with s among the lambdas, or pass exact=True with the data."


def read_requested_lambdas(s: Any) -> Floats:
    if isinstance(s, str):
        raise ValueError(f"s must be a number here. A name such as {s!r} works on a cross-validated fit.")
    return read_lambdas(list(s.values()) if isinstance(s, Mapping) else s, "s")


def interpolate_at(path: Path, s: Any, remedy: str = _REFIT_REMEDY) -> Path:
    """The path at `s`, or the whole path if `s` is None. Warns, with `remedy`, if `s` is outside the fitted range."""
    if s is None:
        return path
    requested_lambdas, smallest = read_requested_lambdas(s), path.lambdas[-1]
    if len(path.lambdas) == 1 and not np.allclose(requested_lambdas, smallest, rtol=1e-9, atol=0):
        warn_user(f"The model was fitted only at lambda = {smallest:.4g}, so that fit is used whatever s is. {remedy}")
    elif requested_lambdas.min() < smallest * (1 - 1e-9):
        lowest = requested_lambdas.min()
        warn_user(f"s = {lowest:.4g} is below the smallest fitted lambda, {smallest:.4g}, whose fit is used. {remedy}")
    return path.interpolate(requested_lambdas)


def make_lambda_labels(s: Any, count: int, numbered: bool = False) -> list[str]:
    """R's names for the columns of a result. A dict or Series `s` gives its own, unless `numbered` is set."""
    if s is None:
        return list(make_numbered_names("s", 0, count))
    if numbered:
        return list(make_numbered_names("", 1, count))
    if isinstance(s, Mapping | pd.Series) and all(isinstance(name, str) for name in s.keys()):  # noqa: SIM118
        return list(s.keys())
    return [f"s={text}" for text in format_numbers(read_requested_lambdas(s))]


def make_coefficient_index(coding: Coding, with_intercept: bool) -> pd.Index:
    """The row labels of `coef`. A fit caches them: with many columns they cost far more than the values."""
    return make_label_index(["(Intercept)"] * with_intercept + list(get_column_names(coding)))


def make_coefficient_table(path: Path, k: int, names: pd.Index, labels: list[str], with_intercept: bool) -> Any:
    """The k-th response's coefficients: a Series at one lambda, or else a DataFrame."""
    values = np.zeros((len(names), len(labels)))
    values[path.support + with_intercept] = path.coefficients[k]
    if with_intercept:
        values[0] = path.intercepts[k]
    return label_rows(values, names.view(), labels)


def find_nonzero_columns(path: Path, k: int | None, labels: list[str]) -> Any:
    """Column numbers from 1, for one response or any: an array at one lambda, or else a dict of them."""
    is_nonzero: Any = path.coefficients.any(axis=0) if k is None else path.coefficients[k] != 0
    numbers = [path.support[mask] + 1 for mask in is_nonzero.T]
    return numbers[0] if len(labels) == 1 else dict(zip(labels, numbers, strict=True))


def label_rows(values: np.ndarray, index: pd.Index | None, labels: Sequence[str]) -> Any:
    """Rows x labels, as pandas if there is an index. One label gives one dimension."""
    return attach_index(values, index, labels) if len(labels) > 1 else attach_index(values[:, 0], index, name=labels[0])
