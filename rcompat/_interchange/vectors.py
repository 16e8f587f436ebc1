"""R's vectors, factors, dates and matrices as NumPy, pandas and SciPy objects."""

import re
from typing import Any

import numpy as np
import pandas as pd

from rcompat._data.surv import Surv
from rcompat._interchange.values import NA_INTEGER, RValue
from rcompat._runtime.types import Floats
from rcompat._runtime.validation import require_memory

LOCAL_TIME_ZONE = "tzlocal()"  # pandas' name for what R writes as ""
MATRIX_MARK = {"r_class": "matrix"}  # in the `attrs` of a DataFrame that stands for a labelled matrix
SECONDS_PER_UNIT = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
# The Matrix package's classes: the type of the elements, the structure and the storage.
MATRIX_CLASS = re.compile(r"([dln])([gst][CRT]|ge|di)Matrix")


def read_elements(value: RValue) -> Any:
    """The elements of an atomic vector or array, as a one-dimensional NumPy or pandas array."""
    classes = value.classes
    if "factor" in classes:
        levels = ["NA" if level is None else level for level in value.get_strings("levels")]
        codes = np.where(value.data == NA_INTEGER, 0, value.data) - 1
        return pd.Categorical.from_codes(codes, levels, ordered="ordered" in classes)
    if value.type == "character":
        return np.array(value.data, dtype=object)
    if value.type == "complex":
        return value.data
    if "integer64" in classes:
        return _mask_missing(value.data.view(np.int64), value.data.view(np.int64) == np.iinfo(np.int64).min)
    if "Date" in classes:
        return _count_ticks(np.floor(value.to_floats()), 1).view("datetime64[D]")
    if "POSIXct" in classes:
        times = pd.DatetimeIndex(_convert_seconds(value.to_floats(), "datetime64"), tz="UTC")
        return times.tz_convert(_read_time_zone(value)).array
    if "difftime" in classes:
        return _convert_seconds(value.to_floats() * SECONDS_PER_UNIT[value.get_strings("units")[0]], "timedelta64")
    if value.type == "double":
        return value.to_floats().ravel(order="F")
    return _mask_missing(value.data.astype(bool if value.type == "logical" else np.int64), value.data == NA_INTEGER)


def _mask_missing(values: Any, missing: Any) -> Any:
    if not missing.any():
        return values
    return (pd.arrays.BooleanArray if values.dtype == bool else pd.arrays.IntegerArray)(values, missing)


def _count_ticks(values: Floats, ticks_per_unit: int) -> Any:
    """`values` times `ticks_per_unit` as int64, with the integer of NaT where that is not finite or would overflow."""
    values = values.ravel(order="F")
    is_valid = np.abs(values) < 9e18 / ticks_per_unit
    fractions, wholes = np.modf(np.where(is_valid, values, 0))
    ticks = wholes.astype(np.int64) * ticks_per_unit + np.rint(fractions * ticks_per_unit).astype(np.int64)
    return np.where(is_valid, ticks, np.iinfo(np.int64).min)


def _convert_seconds(seconds: Floats, numpy_type: str) -> Any:
    """Microseconds, or nanoseconds if those are needed and their range suffices."""
    finite = seconds[np.isfinite(seconds)]
    if (np.rint(finite * 1e6) / 1e6 != finite).any() and np.abs(finite).max() < 9e9:
        return _count_ticks(seconds, 10**9).view(f"{numpy_type}[ns]")
    return _count_ticks(seconds, 10**6).view(f"{numpy_type}[us]")


def _read_time_zone(value: RValue) -> str:
    """R's time zone. Like R, this takes an unknown name for UTC."""
    import zoneinfo

    name = (value.get_strings("tzone") or [""])[0]
    if not name:
        return LOCAL_TIME_ZONE
    try:
        zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return "UTC"
    return name


def make_column(elements: Any) -> Any:
    """`elements` in the form for a Series. Dates become `datetime.date`, which formulas read as R's Date."""
    if elements.dtype == "datetime64[D]":
        return elements.astype(object)
    if elements.dtype == object and len(elements) and pd.isna(elements).all():
        return pd.array(elements, dtype="string")
    return elements


def read_array(value: RValue) -> Any:
    """A scalar, an array, a Series if the vector has names, or a DataFrame if the matrix has labels."""
    elements, shape = read_elements(value), value.shape
    labels = value.get_dimnames() or [value.get_strings("names") or None if len(shape) == 1 else None] * len(shape)
    titles = value.attributes["dimnames"].get_strings("names") if "dimnames" in value.attributes else []
    axes = [
        pd.RangeIndex(length) if names is None else pd.Index(names, name=title or None)
        for length, names, title in zip(shape, labels, titles or [None] * len(shape), strict=True)
    ]
    if len(shape) == 1:
        if any(labels):
            return pd.Series(make_column(elements), axes[0])
        is_scalar = shape == (1,) and isinstance(elements, np.ndarray) and elements.dtype.kind not in "mM"
        return elements.item() if is_scalar and elements[0] is not None else elements
    if len(shape) == 2 and any(labels):
        return _make_matrix_frame(elements, *axes)
    if isinstance(elements, pd.arrays.BooleanArray | pd.arrays.IntegerArray):
        elements = np.ma.MaskedArray(elements.to_numpy(elements.dtype.numpy_dtype, na_value=0), elements.isna())
    return np.asanyarray(elements).reshape(shape, order="F")


def _make_matrix_frame(elements: Any, index: pd.Index, columns: pd.Index) -> pd.DataFrame:
    if isinstance(elements, np.ndarray):
        frame = pd.DataFrame(elements.reshape((len(index), len(columns)), order="F"), index, columns, copy=False)
    else:
        parts = {k: elements[k * len(index) : (k + 1) * len(index)] for k in range(len(columns))}
        frame = pd.DataFrame(parts, index).set_axis(columns, axis=1)
    frame.attrs.update(MATRIX_MARK)
    return frame


def read_surv(value: RValue) -> Surv:
    """Right-censored or start-stop times."""
    if value.get_strings("type") not in (["right"], ["counting"]):
        raise ValueError(f"its type of censoring, {value.get_strings('type')}, is not ported")
    times = Surv(*value.to_floats().T)
    return times.with_strata(read_elements(value.attributes["strata"])) if "strata" in value.attributes else times


def read_sparse_matrix(value: RValue) -> Any:
    """A matrix of the Matrix package as a `csc_array`, whose `dimnames` attribute has its row and column labels."""
    from scipy import sparse

    match, slots = MATRIX_CLASS.fullmatch(value.classes[0]), value.attributes
    assert match is not None
    structure, shape = match[2], tuple(slots["Dim"].data.tolist())
    require_memory(shape[1], "The index of a sparse matrix")
    elements = slots["x"].to_floats() if "x" in slots else np.ones(len(slots["i" if "i" in slots else "j"].data))
    matrix: Any
    if structure == "ge":
        matrix = sparse.csc_array(elements.reshape(shape, order="F"))
    elif structure[1] in "CR":
        constructor, indices = (sparse.csc_array, "i") if structure[1] == "C" else (sparse.csr_array, "j")
        matrix = constructor((elements, slots[indices].data, slots["p"].data), shape=shape)
        matrix.check_format()  # SciPy's compiled code does not validate the indices
    else:
        coordinates = [np.arange(len(elements)) if structure == "di" else slots[name].data for name in "ij"]
        matrix = sparse.coo_array((elements, tuple(coordinates)), shape=shape)
    if structure[0] == "s":
        matrix = matrix + sparse.triu(matrix, 1).T + sparse.tril(matrix, -1).T
    if value.get_strings("diag") == ["U"]:
        matrix = matrix + sparse.eye_array(shape[0])
    result: Any = sparse.csc_array(matrix, dtype=float if match[1] == "d" else bool)
    result.dimnames = tuple(value.get_dimnames("Dimnames"))
    return result
