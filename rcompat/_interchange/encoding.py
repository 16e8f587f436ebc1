"""From Python data to R's vectors and lists, ready to be serialized."""

import datetime
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rcompat._data import Factor, Surv, as_frame, is_frame, is_sparse, read_column
from rcompat._interchange.arrays import is_numbered
from rcompat._interchange.values import ATOMIC_TYPES, DISTINCT_NAN, NA_INTEGER, NA_REAL, RList, RObject
from rcompat._interchange.vectors import LOCAL_TIME_ZONE, MATRIX_MARK, SECONDS_PER_UNIT
from rcompat._output.format import format_value

_SCALAR_TYPES = (int, float, complex, str, np.generic, datetime.date, datetime.timedelta, type(pd.NA))


class Encoded(NamedTuple):
    """An R object: its `typeof`, its elements and its attributes.

    The elements are an int32, float64 or complex array, bytes, or a list of strings, None or Encoded.
    """

    type: str
    data: Any
    attributes: Mapping[str, "Encoded"] = {}

    def with_attributes(self, attributes: Mapping[str, "Encoded"]) -> "Encoded":
        return self._replace(attributes={**self.attributes, **attributes})


_NULL = Encoded("NULL", None)


def encode_value(value: Any, path: str) -> Encoded:
    """R's counterpart of `value`. `path` names it in errors."""
    if value is None:
        return _NULL
    if isinstance(value, bytes):
        return Encoded("raw", value)
    if isinstance(value, _SCALAR_TYPES):
        return _encode_elements(_make_array([value]), path)
    if isinstance(value, RObject):
        return _encode_r_object(value, path)
    if isinstance(value, Mapping):
        return _encode_list(value.items(), path).with_attributes({"names": _encode_labels(value)})
    if isinstance(value, list | tuple | range):
        if isinstance(value, RList) or not _is_vector(value):
            return _encode_list(enumerate(value), path)
        return _encode_elements(_make_array(value), path)
    if is_sparse(value):
        return _encode_sparse_matrix(value, path)
    if isinstance(value, Surv):
        return _encode_surv(value, path)
    if isinstance(value, pd.Series):
        vector = _encode_elements(value.array, path)
        has_names = value.index.dtype.kind not in "iu"
        return vector.with_attributes({"names": _encode_labels(value.index)}) if has_names else vector
    if isinstance(value, pd.Index | pd.api.extensions.ExtensionArray):
        return _encode_elements(pd.Series(value).array, path)
    if is_frame(value):
        return _encode_frame(as_frame(value, path), path)
    if hasattr(value, "__array__"):
        array = np.asanyarray(value)
        vector = _encode_elements(array.ravel(order="F"), path)
        return vector.with_attributes({"dim": _encode_integers(array.shape)}) if array.ndim > 1 else vector
    raise TypeError(
        f"{path} is a {type(value).__name__}, which cannot be written for R. Frames, vectors, matrices, scalars, and "
        "dicts and lists of them can. To store a fit, pickle it."
    )


def _encode_strings(strings: Iterable[str | None]) -> Encoded:
    return Encoded("character", list(strings))


def _encode_integers(integers: Any) -> Encoded:
    return Encoded("integer", np.asarray(integers, dtype=np.int32))


def _encode_labels(labels: Iterable[Any]) -> Encoded:
    return _encode_strings(None if label is None or label != label else format_value(label) for label in labels)


def _encode_list(items: Iterable[tuple[Any, Any]], path: str) -> Encoded:
    return Encoded("list", [encode_value(item, f"{path}[{key!r}]") for key, item in items])


def _make_array(scalars: Any) -> Any:
    is_numpy_date = all(isinstance(each, np.datetime64) for each in scalars)
    return np.array(scalars) if is_numpy_date else np.fromiter(scalars, dtype=object)


def _is_vector(values: Any) -> bool:
    """Whether a sequence holds scalars of one kind, and perhaps None for missing ones."""
    are_scalars = all(each is None or isinstance(each, _SCALAR_TYPES) for each in values)
    return len(values) > 0 and are_scalars and _infer_kind(_make_array(values)) is not None


def _infer_kind(values: Any) -> str | None:
    """pandas' name for what an array of objects holds, or None if that is not one kind of scalar."""
    kind = pd.api.types.infer_dtype(values[~pd.isna(values)]).removeprefix("mixed-integer-")
    if kind == "empty" and any(isinstance(each, float) for each in values):
        return "floating"
    kinds = "empty string boolean integer float floating decimal complex date datetime datetime64 timedelta timedelta64"
    return kind if kind in kinds.split() else None


def _encode_elements(values: Any, path: str) -> Encoded:
    """A one-dimensional NumPy or pandas array as a vector."""
    if isinstance(values, pd.Categorical):
        factor = read_column(values)
        assert isinstance(factor, Factor)
        classes = _encode_strings(["ordered"] * factor.ordered + ["factor"])
        codes = _encode_integers(np.where(factor.codes < 0, NA_INTEGER, factor.codes.astype(np.int32) + 1))
        return codes.with_attributes({"levels": _encode_strings(factor.levels), "class": classes})
    if isinstance(values.dtype, pd.ArrowDtype) and values.dtype.kind in "OmM":
        return _encode_elements(values.__arrow_array__().to_pandas().array, path)
    if values.dtype.kind in "mM":
        return _encode_times(values)
    missing = np.ma.getmaskarray(values) if np.ma.isMaskedArray(values) else np.asarray(pd.isna(values))
    present = np.asarray(values[~missing])
    if isinstance(values.dtype, pd.StringDtype) or values.dtype.kind in "UST":
        kind = "string"
    elif values.dtype.kind in "biufc":
        kind = {"b": "boolean", "f": "floating", "c": "complex"}.get(values.dtype.kind, "integer")
    elif (inferred := _infer_kind(np.asarray(values))) is not None:
        kind = inferred
    elif all(isinstance(each, _SCALAR_TYPES) for each in present):
        raise TypeError(f"{path} mixes values of several types. Convert them all to numbers or to text.")
    else:
        return _encode_list(enumerate(values), path)
    return _encode_scalars(values, present, missing, kind, path)


def _encode_scalars(values: Any, present: Any, missing: Any, kind: str, path: str) -> Encoded:
    def fill_missing(converted: Any, missing_value: Any) -> Any:
        result = np.full(len(missing), missing_value, converted.dtype)
        result[~missing] = converted
        return result

    if kind == "string":
        texts = present.astype(str) if present.dtype.kind == "S" else present
        strings = fill_missing(texts.astype(object), None).tolist()
        if any("\0" in text for text in strings if text):
            raise ValueError(f"{path} has text with a NUL character, which R's strings cannot hold.")
        return _encode_strings(strings)
    if kind in ("boolean", "empty"):
        return Encoded("logical", fill_missing(present.astype(np.int32), NA_INTEGER))
    if kind == "date":
        return _encode_times(fill_missing(present.astype("datetime64[D]"), "NaT"))
    if kind.startswith(("datetime", "timedelta")):
        return _encode_times((pd.to_datetime if kind.startswith("datetime") else pd.to_timedelta)(values).array)
    if kind == "complex":
        return Encoded("complex", fill_missing(present.astype(complex), np.full(2, NA_REAL).view(complex)[0]))
    if kind == "integer":
        magnitude = max(int(present.max(initial=0)), -int(present.min(initial=0)))
        if magnitude > 2**53:
            raise ValueError(f"{path} has an integer beyond 2**53, which R would round. Convert it to text or float.")
        if magnitude < 2**31:
            return _encode_integers(fill_missing(present.astype(np.int32), NA_INTEGER))
    is_plain = np.asarray(values).dtype == np.float64 and not np.ma.isMaskedArray(values)
    if kind == "floating" and np.asarray(values).dtype == object:  # keep the NaNs that came from R
        return _encode_doubles([each if isinstance(each, float) or not pd.isna(each) else np.nan for each in values])
    return _encode_doubles(values if is_plain else fill_missing(present.astype(np.float64), np.nan))


def _encode_doubles(values: Any) -> Encoded:
    """NaN is R's NA, unless it was read as R's NaN."""
    doubles = np.array(values, dtype=np.float64)
    bits, is_nan = doubles.view(np.uint64), np.isnan(doubles)
    bits[is_nan] = np.where(bits[is_nan] == DISTINCT_NAN, np.uint64(0x7FF8 << 48), NA_REAL)
    return Encoded("double", doubles)


def _encode_times(values: Any) -> Encoded:
    """Days are R's Date, other times POSIXct, and durations difftime. A time without a zone is in UTC."""
    if values.dtype == "datetime64[D]":
        days = _encode_doubles(np.where(np.isnat(values), np.nan, values.astype(np.int64)))
        return days.with_attributes({"class": _encode_strings(["Date"])})
    times = pd.Index(values)
    wholes, ticks = np.divmod(times.asi8, ticks_per_second := np.timedelta64(1, "s") // np.timedelta64(1, times.unit))
    seconds = np.where(times.isna(), np.nan, wholes + ticks / ticks_per_second)
    if isinstance(times, pd.TimedeltaIndex):
        units = "secs" if (seconds % SECONDS_PER_UNIT["days"] > 0).any() else "days"
        attributes = {"class": _encode_strings(["difftime"]), "units": _encode_strings([units])}
        return _encode_doubles(seconds / SECONDS_PER_UNIT[units]).with_attributes(attributes)
    zone_name = getattr(times.tz, "key", None) or getattr(times.tz, "zone", None) or "UTC"  # a fixed offset has none
    zone = _encode_strings(["" if str(times.tz) == LOCAL_TIME_ZONE else zone_name])
    return _encode_doubles(seconds).with_attributes({"class": _encode_strings(["POSIXct", "POSIXt"]), "tzone": zone})


def _encode_frame(frame: pd.DataFrame, path: str) -> Encoded:
    if frame.index.nlevels > 1 or frame.columns.nlevels > 1:
        raise ValueError(f"{path} has a MultiIndex, which R's data frames lack. Flatten it, as reset_index() does.")
    columns = [_encode_elements(column.array, f"{path}[{name!r}]") for name, column in frame.items()]
    is_uniform = len({column.type for column in columns}) == 1 and not any(column.attributes for column in columns)
    if MATRIX_MARK.items() <= frame.attrs.items() and is_uniform:
        elements = [column.data for column in columns]
        is_array = isinstance(elements[0], np.ndarray)
        data = np.concatenate(elements) if is_array else [each for column in elements for each in column]
        dimnames = Encoded("list", [_NULL if is_numbered(axis) else _encode_labels(axis) for axis in frame.axes])
        if any(axis.name for axis in frame.axes):
            dimnames = dimnames.with_attributes({"names": _encode_labels(axis.name or "" for axis in frame.axes)})
        return Encoded(columns[0].type, data, {"dim": _encode_integers(frame.shape), "dimnames": dimnames})
    attributes = {"names": _encode_labels(frame.columns), "class": _encode_strings(["data.frame"])}
    return Encoded("list", columns, attributes | {"row.names": _encode_row_names(frame.index)})


def _encode_row_names(index: pd.Index) -> Encoded:
    """R's row names must be unique, so repeated ones get the suffixes that R's own indexing gives."""
    if index.empty or is_numbered(index):
        return _encode_integers([NA_INTEGER, -len(index)] if len(index) else [])
    if index.dtype.kind in "iu" and index.is_unique and not index.hasnans and abs(index).max() < 2**31:
        return _encode_integers(index)
    labels = ["NA" if label is None else label for label in _encode_labels(index).data]
    taken, repeat_counts = set(labels), Counter[str]()
    for position in np.flatnonzero(pd.Index(labels).duplicated()):
        label = labels[position]
        while labels[position] in taken:
            repeat_counts[label] += 1
            labels[position] = f"{label}.{repeat_counts[label]}"
        taken.add(labels[position])
    return _encode_strings(labels)


def _encode_sparse_matrix(matrix: Any, path: str) -> Encoded:
    if matrix.ndim != 2 or matrix.dtype.kind == "c" or max(*matrix.shape, matrix.nnz) >= 2**31:
        raise ValueError(f"{path} must be a real matrix with fewer than 2**31 rows, columns and nonzero values.")
    canonical = matrix.tocsc(copy=True)
    canonical.sum_duplicates()
    is_logical = canonical.dtype == bool
    r_class = _encode_strings(["lgCMatrix" if is_logical else "dgCMatrix"])
    axes = getattr(matrix, "dimnames", (None, None))
    slots = {
        "i": _encode_integers(canonical.indices),
        "p": _encode_integers(canonical.indptr),
        "Dim": _encode_integers(canonical.shape),
        "Dimnames": Encoded("list", [_NULL if labels is None else _encode_labels(labels) for labels in axes]),
        "x": _encode_elements(canonical.data, path) if is_logical else _encode_doubles(canonical.data),
        "factors": Encoded("list", []),
        "class": r_class.with_attributes({"package": _encode_strings(["Matrix"])}),
    }
    return Encoded("S4", None, slots)


def _encode_surv(times: Surv, path: str) -> Encoded:
    names, censoring = (["time"], "right") if times.start is None else (["start", "stop"], "counting")
    attributes = {
        "dimnames": Encoded("list", [_NULL, _encode_strings([*names, "status"])]),
        "type": _encode_strings([censoring]),
        "class": _encode_strings(["stratifySurv"] * (times.strata is not None) + ["Surv"]),
    }
    if times.strata is not None:
        attributes["strata"] = _encode_elements(times.strata, path)
    return encode_value(np.asarray(times), path).with_attributes(attributes)


def _encode_r_object(value: RObject, path: str) -> Encoded:
    if value.r_type not in (*ATOMIC_TYPES, "raw", "list"):
        raise TypeError(f"{path} stands for an R {value.r_type}, whose contents were not read and cannot be written.")
    attributes = {name: encode_value(item, f"{path}.attributes[{name!r}]") for name, item in value.attributes.items()}
    if value.r_type != "list":
        return encode_value(value["value"], path).with_attributes(attributes)
    if attributes.pop("names", None) or any(isinstance(key, str) for key in value):
        old_names = dict(enumerate(np.atleast_1d(value.attributes.get("names", [])).tolist()))
        attributes["names"] = _encode_strings(key if isinstance(key, str) else old_names.get(key, "") for key in value)
    return _encode_list(value.items(), path).with_attributes(attributes)
