"""Reading y, weights and offset in the format of each family."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pyglmnet_compat._inputs.response import START, STATUS, STOP, STRATUM, Response, ResponseFormat
from rcompat._data import Surv, diagnose_whitespace, require_rows, require_same_order
from rcompat._inputs import Factor, Matrix, as_column, as_factor, as_matrix, as_vector, as_weights, is_frame
from rcompat._runtime import Floats, warn_user
from rcompat._stats import as_family, require_in_range
from rcompat._survival import build_risk_set_index

_MAX_CLASS_COUNT = 1_000
_MIN_STABLE_CLASS_SIZE = 8
_ONE_AS_BYTES = np.ones(1).tobytes()  # default weights are a view of it with stride 0, which takes no memory

Index: TypeAlias = pd.Index | None


def read_response(
    family: ResponseFormat, y: Any, weights: Any, offset: Any, row_count: int, index: Index, name: str = "y"
) -> Response:
    """Read the response for `row_count` rows of x with this `index`. Errors refer to it as `name`."""
    if y is None:
        raise TypeError(f"{name} is missing: give the response, or a formula that has one.")
    if isinstance(y, Surv) and family.response_kind != "survival":
        raise ValueError(f'{name} holds survival times, so it needs family="cox".')
    user_weights = (
        np.ndarray((row_count,), float, _ONE_AS_BYTES, 0, (0,))
        if weights is None
        else as_weights(weights, row_count, index).copy()
    )
    response = Response(np.empty((0, row_count)), user_weights, user_weights, None)
    _READERS[family.response_kind](response, y, name, index)
    if offset is not None:
        response.offset = read_offset(
            offset, "offset", len(response.values) if family.is_multivariate else 1, row_count, index
        )
    return response


def read_offset(offset: Any, argument: str, predictor_count: int, row_count: int, index: Index) -> Floats:
    """Return an array of shape (`predictor_count`, `row_count`)."""
    values = (
        _read_matrix(offset, argument, row_count, index).values
        if _has_several_columns(offset) or predictor_count > 1
        else None
    )
    if values is None:
        return np.array(as_vector(offset, argument, row_count, index), ndmin=2)
    if values.shape[1] != predictor_count:
        raise ValueError(
            f"{argument} needs {predictor_count} column(s), one per linear predictor, but has {values.shape[1]}."
        )
    return np.array(values.T, order="C")


def _has_several_columns(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return len(value) > 1 and isinstance(value[0], list | tuple | np.ndarray) and np.size(value[0]) > 1
    shape = getattr(value, "shape", ())
    return min(shape) > 1 if len(shape) == 2 else is_frame(value)


def _read_matrix(value: Any, argument: str, row_count: int, index: Index) -> Matrix:
    require_same_order(value, argument, index)
    matrix = as_matrix(value, argument)
    require_rows(matrix.shape[0], argument, row_count)
    return matrix


def _read_number(response: Response, y: Any, name: str, index: Index) -> None:
    if _has_several_columns(y):
        raise ValueError(f'{name} must be a single column. For several responses use family="mgaussian".')
    response.values = np.array(as_vector(y, name, len(response.weights), index), ndmin=2)


def _read_count(response: Response, y: Any, name: str, index: Index) -> None:
    _read_number(response, y, name, index)
    require_in_range(response.values, name, as_family("poisson"))


def _read_numbers(response: Response, y: Any, name: str, index: Index) -> None:
    matrix = _read_matrix(y, name, len(response.weights), index)
    response.values = np.array(matrix.values.T, order="C")
    response.names = _keep_if_distinct(matrix.names) or [f"y{k + 1}" for k in range(matrix.shape[1])]


def _keep_if_distinct(names: list[str] | None) -> list[str] | None:
    return names if names and all(names) and len(set(names)) == len(names) else None


def _read_classes(response: Response, y: Any, name: str, index: Index) -> None:
    row_count = len(response.weights)
    if not _has_several_columns(y):
        factor = as_factor(y, name, row_count, index).drop_unused_levels()
        if not isinstance(y, Factor) and (problem := diagnose_whitespace(factor)):  # a formula has already warned
            warn_user(f"{name} {problem}.")
        _set_classes(response, factor, name)
        return
    matrix = _read_matrix(y, name, row_count, index)
    if matrix.values.min() < 0:
        raise ValueError(f"{name} has several columns, so they are counts of classes and must not be negative.")
    totals = matrix.values.sum(axis=1)
    response.values = np.ascontiguousarray(matrix.values.T / np.where(totals > 0, totals, 1.0))
    response.weights = response.user_weights * totals
    names = _keep_if_distinct(matrix.names)
    response.names = names or [str(k + 1) for k in range(matrix.shape[1])]
    response.labels = np.array(names) if names else np.arange(1, matrix.shape[1] + 1)


def _set_classes(response: Response, factor: Factor, name: str) -> None:
    """Set the response to one indicator for each level."""
    if len(factor.levels) > _MAX_CLASS_COUNT:
        raise ValueError(
            f"{name} has {len(factor.levels):,} distinct values, and at most {_MAX_CLASS_COUNT:,} classes are allowed. "
            'For a measured response use family="gaussian".'
        )
    response.values = np.equal.outer(np.arange(len(factor.levels)), factor.codes).astype(float)
    labels = factor.labels
    is_integral = labels.dtype.kind == "f" and (labels % 1 == 0).all() and (abs(labels) < 2**53).all()
    response.names, response.labels = factor.levels, labels.astype(np.int64) if is_integral else labels
    response.from_labels = True


def _read_two_classes(response: Response, y: Any, name: str, index: Index) -> None:
    _read_classes(response, y, name, index)
    require_two_classes(response.names or [], name)


def require_two_classes(names: list[str], name: str) -> None:
    """Refuse more than two class `names` in the response called `name`."""
    if len(names) > 2:
        examples = ", ".join(map(repr, names[:4])) + ", ..." * (len(names) > 4)
        raise ValueError(
            f'{name} has {len(names)} classes ({examples}), but "binomial" takes two. Use family="multinomial", or '
            "give proportions as two columns: failures, then successes."
        )


def check_class_sizes(names: list[str], class_sizes: Floats) -> None:
    """Refuse training labels of a single class, and warn of a class with few rows."""
    if len(class_sizes) < 2:
        raise ValueError(f"y is constant: every row has the class {names[0]!r}.")
    if 2 <= class_sizes.min() < _MIN_STABLE_CLASS_SIZE:
        rarest = names[class_sizes.argmin()]
        warn_user(f"The class {rarest!r} has only {class_sizes.min():.0f} rows, so the fit is unstable.")


def _read_proportion(response: Response, y: Any, name: str, index: Index) -> None:
    """Read it as `glm` does: proportions, labels whose first level is failure, or successes and failures."""
    if _has_several_columns(y):
        _read_two_classes(response, y, name, index)
        response.values, response.names, response.labels = response.values[:1], None, None
        return
    column = as_column(y, name, len(response.weights), index)
    _read_number(response, as_factor(column, name).codes > 0 if isinstance(column, Factor) else y, name, index)
    if response.values.min() < 0 or response.values.max() > 1:
        raise ValueError(f"{name} must lie between 0 and 1 in a binomial family. Give counts as two columns.")


def _read_survival(response: Response, y: Any, name: str, index: Index) -> None:
    if not isinstance(y, Surv):
        matrix = _read_matrix(y, name, len(response.weights), index) if _has_several_columns(y) else None
        if matrix is None or sorted(matrix.names or []) not in (["status", "time"], ["start", "status", "stop"]):
            raise ValueError(f'{name} must be Surv(time, status), or a frame with the columns "time" and "status".')
        columns = dict(zip(matrix.names or [], matrix.values.T, strict=True))
        y = Surv(*(columns[part] for part in ("time", "start", "stop", "status") if part in columns))
    require_rows(len(y), name, len(response.weights))
    if y.index is not None:
        require_same_order(pd.Series(y.stop, y.index), name, index)
    values = np.zeros((4, len(y)))
    values[START], values[STOP], values[STATUS] = -np.inf if y.start is None else y.start, y.stop, y.status
    strata = None if y.strata is None else np.unique(y.strata, return_inverse=True)[1]
    if strata is not None:
        values[STRATUM] = strata
    if np.isnan(values).any():
        row = np.argmax(np.isnan(values).any(axis=0))
        raise ValueError(f"{name} has a missing time or status at position {row} (from 0). Drop such rows.")
    if y.stop.min() <= 0:
        raise ValueError(f"The times in {name} must be positive, but include {y.stop.min():g}. Drop or shift them.")
    response.values, response.risk_set_index = values, build_risk_set_index(y.start, y.stop, y.status > 0, strata)


_READERS: dict[str, Callable[[Response, Any, str, Index], None]] = {
    "number": _read_number,
    "count": _read_count,
    "numbers": _read_numbers,
    "classes": _read_classes,
    "two classes": _read_two_classes,
    "proportion": _read_proportion,
    "survival": _read_survival,
}
