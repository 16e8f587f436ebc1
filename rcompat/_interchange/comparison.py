"""`assert_matches_r`: comparing a result with R's, field by field."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import as_frame, is_frame
from rcompat._interchange.arrays import (
    Tolerance,
    are_labels_equal,
    describe_unequal_elements,
    is_numbered,
    read_labelled_array,
)
from rcompat._interchange.causes import Difference, list_likely_causes
from rcompat._interchange.fields import IGNORED_FIELDS, get_fields, has_own_nzero_convention, is_result
from rcompat._interchange.references import read_expected
from rcompat._interchange.values import ATOMIC_TYPES, RObject
from rcompat._output.format import format_value
from rcompat._runtime.validation import check_float

_MAX_LISTED_DIFFERENCES = 25


def assert_matches_r(actual: Any, expected: Any, rtol: float = 1e-7, *, atol: float = 0.0) -> None:
    """Raise AssertionError unless a result has the values, shapes and labels of R's.

    The message lists each field that differs with its worst element, and the likely causes.

    Parameters
    ----------
    actual
        A fit, a summary, a frame, an array, a number, or a dict or list of them.
    expected
        R's result: the path of an .rds file, or an object from `readRDS`, `load` or the fixture `r_reference`.
    rtol : float
        The relative tolerance of each number. A number below a thousandth of the median size of its array, or of its
        column in a frame, is allowed the error of a number of that size.
    atol : float
        An absolute tolerance to add, for values that are zero apart from rounding error.

    Notes
    -----
    Axes of length 1 are ignored, and labels are compared where both sides have them. A fit's `call` and `npasses`
    are not compared.

    Examples
    --------
    >>> from rcompat.testing import assert_matches_r
    >>> assert_matches_r([1.0, 2.0], [1.0, 2.0 + 1e-9])
    >>> assert_matches_r(1.5, 2.0)
    Traceback (most recent call last):
    AssertionError: The result differs from R's (rtol=1e-07):
      value: 1.5, but R has 2.0 (relative error 0.25)
    """
    __tracebackhide__ = True
    tolerance = Tolerance(check_float(rtol, "rtol", 0, 1), check_float(atol, "atol", 0))
    is_path = isinstance(expected, str) and (
        expected.lower().endswith((".rds", ".rda", ".rdata")) or os.path.isfile(expected)
    )
    if is_path or isinstance(expected, os.PathLike):
        expected = read_expected(expected)
    if _is_empty(expected):
        raise AssertionError(
            "R's result is NULL or empty, so there is nothing to compare. End R's code with the value."
        )
    differences = list(_find_differences(actual, expected, "", tolerance))
    if not differences:
        return
    lines = [f"The result differs from R's (rtol={rtol:g}):"]
    lines += [f"  {each.path.lstrip('.') or 'value'}: {each.message}" for each in differences[:_MAX_LISTED_DIFFERENCES]]
    if omitted := differences[_MAX_LISTED_DIFFERENCES:]:
        lines.append(f"  and {len(omitted)} more: {', '.join(each.path.lstrip('.') for each in omitted)[:500]}")
    lines += [f"Likely cause: {cause}" for cause in list_likely_causes(actual, expected, differences)]
    raise AssertionError("\n".join(lines))


def _is_empty(value: Any) -> bool:
    """Whether `value` is NULL, or a list of nothing else."""
    if isinstance(value, Mapping | list | tuple):
        return all(map(_is_empty, value.values() if isinstance(value, Mapping) else value))
    return value is None


def _find_differences(actual: Any, expected: Any, path: str, tolerance: Tolerance) -> Iterator[Difference]:
    actual, expected = _unwrap_vector(actual), _unwrap_vector(expected)
    kinds = _get_kind(actual), _get_kind(expected)
    if actual is None and expected is None:
        return
    if kinds == ("result", "result") and type(actual) is type(expected):
        differences = _compare_fields(get_fields(actual), get_fields(expected), path, tolerance)
        ignores_nzero = has_own_nzero_convention(actual)
        yield from (each for each in differences if not (ignores_nzero and ".nzero" in each.path))
    elif kinds == ("result", "mapping") and expected.keys() - IGNORED_FIELDS:  # a plain list, as from leaps()
        expected_fields = {name: value for name, value in _rename_keys(expected).items() if name not in IGNORED_FIELDS}
        actual_fields = _rename_keys(get_fields(actual))
        shared_fields = {name: actual_fields[name] for name in expected_fields if name in actual_fields}
        yield from _compare_fields(shared_fields, expected_fields, path, tolerance)
    elif kinds == ("mapping", "mapping"):
        yield from _compare_fields(_rename_keys(actual), _rename_keys(expected), path, tolerance)
    elif "list" in kinds and {*kinds} <= {"list", "mapping"}:
        yield from _compare_fields(_key_by_index(actual), _key_by_index(expected), path, tolerance)
    elif kinds == ("array", "array") or (kinds == ("list", "array") and _is_list_of_rows(actual)):
        yield from _compare_arrays(actual, expected, path, tolerance)
    else:
        yield Difference(path, f"{_describe_type(actual)}, but R has {_describe_type(expected)}")


def _key_by_index(items: Any) -> dict[int, Any]:
    return dict(enumerate(items.values() if isinstance(items, Mapping) else items))


def _is_list_of_rows(value: Any) -> bool:
    return all(isinstance(row, list | tuple) and len(row) == len(value[0]) for row in value)


def _unwrap_vector(value: Any) -> Any:
    return value["value"] if isinstance(value, RObject) and value.r_type in ATOMIC_TYPES else value


def _get_kind(value: Any) -> str:
    if value is None or (isinstance(value, RObject) and value.r_type not in ("list", "S4")):
        return "other"
    if is_result(value):
        return "result"
    if isinstance(value, Mapping):
        return "mapping"
    if isinstance(value, list | tuple) and not all(each is None or np.isscalar(each) for each in value):
        return "list"
    return "array"


def _describe_type(value: Any) -> str:
    if isinstance(value, RObject):
        return f"an object of class {np.ravel(value.attributes.get('class', value.r_type))[0]!s}"
    return "None" if value is None else f"a {type(value).__name__}"


def _rename_keys(fields: Mapping[Any, Any]) -> dict[str, Any]:
    """Spell R's and Python's names alike, unless that would merge two of them."""
    renamed = {format_value(key).replace(".", "_").rstrip("_"): value for key, value in fields.items()}
    return renamed if len(renamed) == len(fields) else dict(fields)


def _compare_fields(
    actual: Mapping[Any, Any], expected: Mapping[Any, Any], path: str, tolerance: Tolerance
) -> Iterator[Difference]:
    for name in {**expected, **actual}:
        field_path = f"{path}.{name}" if isinstance(name, str) else f"{path}[{name}]"
        actual_field, expected_field = actual.get(name), expected.get(name)
        if name == "column names" or (
            name == "classnames" and isinstance(actual_field, list) and isinstance(expected_field, list)
        ):
            if actual_field and expected_field and actual_field != expected_field:  # an array's columns have no names
                yield _describe_labels(field_path, "labels", actual_field, expected_field)
        elif name not in actual and expected_field is not None:
            yield Difference(field_path, "only R has it")
        elif name not in expected and actual_field is not None:
            yield Difference(field_path, "R does not have it")
        else:
            yield from _find_differences(actual_field, expected_field, field_path, tolerance)


def _compare_arrays(actual: Any, expected: Any, path: str, tolerance: Tolerance) -> Iterator[Difference]:
    if isinstance(actual, str) and "\n" in actual and not isinstance(expected, str):  # against capture.output()
        actual = actual.split("\n")
    actual_array, expected_array = read_labelled_array(actual), read_labelled_array(expected)
    has_same_shape = actual_array.values.shape == expected_array.values.shape
    if not has_same_shape:
        yield Difference(path, f"shape {actual_array.values.shape}, but R has {expected_array.values.shape}")
    for actual_axis, expected_axis in zip(actual_array.labels, expected_array.labels, strict=False):
        if actual_axis is not None and expected_axis is not None and not are_labels_equal(actual_axis, expected_axis):
            yield _describe_labels(path, "labels", actual_axis, expected_axis)
    if actual_array.levels is not None and expected_array.levels is not None:
        if actual_array.levels != expected_array.levels:
            yield _describe_labels(path, "levels", actual_array.levels, expected_array.levels)
        if actual.dtype.ordered != expected.dtype.ordered:
            yield Difference(path, f"ordered={actual.dtype.ordered}, but R has ordered={expected.dtype.ordered}")
    if not has_same_shape:
        return
    is_mixed_row = (
        actual_array.values.dtype == object and is_frame(actual) and actual.shape == (1, actual_array.values.size)
    )
    if is_frame(expected) and (actual_array.values.ndim == 2 or (is_mixed_row and actual.shape == expected.shape)):
        yield from _compare_columns(actual, as_frame(expected), path, tolerance)
    elif (message := describe_unequal_elements(actual_array, expected_array, tolerance)) is not None:
        yield Difference(path, message)


def _compare_columns(actual: Any, expected: pd.DataFrame, path: str, tolerance: Tolerance) -> Iterator[Difference]:
    """Each column has its own type and scale. The labels have been compared already."""
    frame = as_frame(actual) if is_frame(actual) else pd.DataFrame(read_labelled_array(actual).values)
    index = frame.index if is_numbered(expected.index) else expected.index
    for (_, actual_column), (name, expected_column) in zip(frame.items(), expected.items(), strict=True):
        yield from _compare_arrays(
            actual_column.set_axis(index), expected_column.set_axis(index), f"{path}[{name!r}]", tolerance
        )


def _describe_labels(path: str, noun: str, actual: Any, expected: Any) -> Difference:
    actual_labels, expected_labels = list(map(format_value, actual)), list(map(format_value, expected))
    pairs = enumerate(zip(actual_labels, expected_labels, strict=False))
    start = next(
        (index for index, (actual_label, expected_label) in pairs if actual_label != expected_label),
        min(len(actual_labels), len(expected_labels)),
    )
    excerpt = slice(start, start + 4)
    message = f"{noun} from index {start} are {actual_labels[excerpt]}, but R has {expected_labels[excerpt]}"
    return Difference(path, message, actual_labels, expected_labels)
