"""From a parsed R object to the Python object that stands for it."""

import pkgutil
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from rcompat._interchange.language import deparse
from rcompat._interchange.values import ATOMIC_TYPES, NA_INTEGER, RList, RObject, RValue
from rcompat._interchange.vectors import MATRIX_CLASS, make_column, read_array, read_elements, read_sparse_matrix
from rcompat._runtime.validation import warn_user

# The function that builds each result class, by the first of R's classes. A subclass such as "negbin" or "gam" is
# deliberately absent: it predicts differently from the class that it extends.
_READERS = {
    **dict.fromkeys(
        ["elnet", "lognet", "fishnet", "multnet", "mrelnet", "coxnet", "glmnetfit", "relaxed", "bigGlm"],
        "pyglmnet_compat._from_r:read_glmnet",
    ),
    **dict.fromkeys(["cv.glmnet", "cv.relaxed"], "pyglmnet_compat._from_r:read_cv_glmnet"),
    "confusion.table": "pyglmnet_compat._from_r:read_confusion_table",
    "gglasso": "pyglmnet_compat._from_r:read_gglasso",
    "cv.gglasso": "pyglmnet_compat._from_r:read_cv_gglasso",
    "regsubsets": "pyleaps._from_r:read_regsubsets",
    "summary.regsubsets": "pyleaps._from_r:read_regsubsets_summary",
    "lm": "rcompat._interchange.linear_models:read_lm",
    "glm": "rcompat._interchange.linear_models:read_glm",
    "summary.lm": "rcompat._interchange.linear_models:read_lm_summary",
    "summary.glm": "rcompat._interchange.linear_models:read_glm_summary",
    "family": "rcompat._interchange.linear_models:read_family",
    "anova": "rcompat._interchange.linear_models:read_anova",
    **dict.fromkeys(["coxph", "coxph.null"], "rcompat._interchange.survival_models:read_coxph"),
    "summary.coxph": "rcompat._interchange.survival_models:read_coxph_summary",
    **dict.fromkeys(["survfit", "survfitcox"], "rcompat._interchange.survival_models:read_survfit"),
    "summary.survfit": "rcompat._interchange.survival_models:read_survfit_summary",
    "survdiff": "rcompat._interchange.survival_models:read_survdiff",
    "cox.zph": "rcompat._interchange.survival_models:read_cox_zph",
    "concordance": "rcompat._interchange.survival_models:read_concordance",
    **dict.fromkeys(["mvr", "plsda"], "rcompat._interchange.tuned_models:read_mvr"),
    "train": "rcompat._interchange.tuned_models:read_train",
    **dict.fromkeys(["Surv", "stratifySurv"], "rcompat._interchange.vectors:read_surv"),
}
# The classes of vectors and matrices that are plain data.
_DATA_CLASSES = {"factor", "Date", "POSIXct", "difftime", "integer64", "table", "matrix", "AsIs", "noquote"}
# What a reader raises for an object that lacks an element, or whose elements are inconsistent.
CONVERSION_ERRORS = (ValueError, TypeError, LookupError, AttributeError)


def convert_value(value: RValue | None) -> Any:
    """The result class, frame, array or container for `value`. A fit that cannot be built is a dict, with a warning."""
    if value is None or value.type == "NULL":
        return None
    r_class = (value.classes or [""])[0]
    if r_class in _READERS:
        try:
            return pkgutil.resolve_name(_READERS[r_class])(value)
        except CONVERSION_ERRORS as error:
            warn_user(f"R's {r_class} object is read as plain data, not as a fit: {str(error).rstrip('.')}.")
    if value.type == "S4" and MATRIX_CLASS.fullmatch(r_class):
        return read_sparse_matrix(value)
    if value.type == "list" and "data.frame" in value.classes:
        return read_frame(value)
    if value.type in ATOMIC_TYPES and (not r_class or _DATA_CLASSES.intersection(value.classes)):
        return read_array(value)
    if value.type in ("language", "symbol"):
        return deparse(value)
    if value.type == "raw" and not r_class:
        return value.data
    return _read_container(value)


def _read_container(value: RValue) -> Any:
    name_counts = Counter(name for name, _ in value.items)
    items: dict[Any, Any] = {
        name if name and name_counts[name] == 1 else index: convert_value(element)
        for index, (name, element) in enumerate(value.items)
    }
    if value.type in ("list", "pairlist") and value.attributes.keys() <= {"names"}:
        if "names" not in value.attributes and not any(name_counts):
            return RList(items.values())
        if all(isinstance(key, str) for key in items):
            return items
    # An environment's attributes can refer to the environment itself.
    names = value.attributes.keys() & {"class"} if value.type in ("environment", "extptr") else value.attributes
    attributes = {name: convert_value(value.attributes[name]) for name in names}
    if value.type == "S4":
        items = {name: slot for name, slot in attributes.items() if name != "class"}
    elif value.type in (*ATOMIC_TYPES, "raw"):
        items = {"value": value.data if value.type == "raw" else read_array(value)}
    return RObject(items, attributes, value.type)


def read_row_names(row_names: RValue) -> pd.Index:
    """A data frame's index. R's automatic row names count from 1."""
    if row_names.type == "character":
        return pd.Index(row_names.data)
    if len(row_names.data) == 2 and row_names.data[0] == NA_INTEGER:
        return pd.RangeIndex(1, abs(int(row_names.data[1])) + 1)
    return pd.Index(row_names.to_ints())


def read_frame(value: RValue) -> pd.DataFrame:
    """A data frame. A column that is a matrix or a frame becomes several, named "column.name" as R prints them."""
    columns = [column for name, element in value.items for column in _read_columns(name, element)]
    index = read_row_names(value.attributes["row.names"])
    frame = pd.DataFrame({position: column for position, (_, column) in enumerate(columns)}, index)
    return frame.set_axis([name for name, _ in columns], axis=1)


def _read_columns(name: str, value: RValue) -> list[tuple[str, Any]]:
    if "data.frame" in value.classes:
        return [column for inner, element in value.items for column in _read_columns(f"{name}.{inner}", element)]
    if value.type == "raw":
        return [(name, np.frombuffer(value.data, np.uint8))]
    if value.type not in ATOMIC_TYPES:
        return [(name, np.fromiter(map(convert_value, value.elements), dtype=object))]
    elements, row_count = make_column(read_elements(value)), value.shape[0]
    if len(elements) == row_count:
        return [(name, elements)]
    labels = value.get_labels(1) if len(value.shape) == 2 else None
    return [
        (f"{name}.{label}", elements[k * row_count : (k + 1) * row_count])
        for k, label in enumerate(labels or range(1, len(elements) // row_count + 1))
    ]
