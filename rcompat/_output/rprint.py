"""`rprint`: which of R's layouts a Python value gets."""

from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from rcompat._output.call import r_function
from rcompat._output.format import format_name
from rcompat._output.printing import (
    format_array,
    format_factor,
    format_frame,
    format_matrix,
    format_sparse,
    format_table,
    format_vector,
    get_index_names,
)
from rcompat._runtime.validation import check_bool, check_int


@r_function("print")
def rprint(obj: Any, digits: int | None = None, *, sparse: bool = False) -> None:
    """Print a value as R prints its counterpart.

    Parameters
    ----------
    obj : object
        A scalar, list or one-dimensional array is a vector, a Series a named vector, a Categorical a factor, a
        two-dimensional array a matrix, a DataFrame a data frame, a dict a named list, and a SciPy sparse array a
        dgCMatrix. A fit prints as it does with `print`.
    digits : int, optional
        Significant digits; by default those of `options`.
    sparse : bool
        Print a Series or DataFrame of numbers as a dgCMatrix, which is how R holds glmnet's coefficients.

    Notes
    -----
    NaN prints as NA. pandas' default index, which counts from 0, stands for no names.

    Examples
    --------
    >>> rprint([1 / 3, 20, float("nan")], digits=3)
    [1]  0.333 20.000     NA
    """
    digits = None if digits is None else check_int(digits, "digits", 1, 22)
    print(_format_object(obj, digits, check_bool(sparse, "sparse")))


def _format_object(obj: Any, digits: int | None, sparse: bool, path: str = "") -> str:
    if obj is None:
        return "NULL"
    if isinstance(obj, Mapping):
        return _format_list({"$" + format_name(str(key)): item for key, item in obj.items()}, digits, sparse, path)
    if isinstance(obj, list | tuple) and not all(item is None or np.isscalar(item) for item in obj):
        return _format_list({f"[[{k}]]": item for k, item in enumerate(obj, 1)}, digits, sparse, path)
    if hasattr(obj, "tocsc"):
        return format_sparse(obj, digits=digits)
    if sparse:
        return _format_labelled_sparse(obj, digits)
    if type(obj).__module__.startswith("polars") and hasattr(obj, "to_dict"):
        obj = pd.DataFrame(obj.to_dict(as_series=False))
    if isinstance(obj, pd.DataFrame):
        if type(obj).__module__.partition(".")[0] == "rcompat":  # an anova table prints itself
            return str(obj.text(digits))
        if obj.size and get_index_names(obj.index) is not None and all(map(pd.api.types.is_string_dtype, obj.dtypes)):
            return format_matrix(obj.to_numpy(), obj.index, obj.columns)  # only text, and labelled: R's text matrix
        if obj.size and obj.index.name is not None and obj.columns.name is not None:  # as from crosstab: R's table
            return format_table(obj, digits)
        return format_frame(obj, digits=digits)
    if isinstance(getattr(obj, "dtype", None), pd.CategoricalDtype):
        return format_factor(pd.Categorical(obj), get_index_names(obj.index) if isinstance(obj, pd.Series) else None)
    if isinstance(obj, pd.Series):
        return format_vector(obj, get_index_names(obj.index), digits=digits)
    if is_dataclass(obj) and callable(text := getattr(obj, "text", None)):  # a fit whose print takes digits
        return text(digits)
    if is_dataclass(obj) or not (np.isscalar(obj) or isinstance(obj, Sequence) or hasattr(obj, "__array__")):
        return str(obj)
    return format_vector(obj, digits=digits) if np.ndim(obj) < 2 else format_array(np.asarray(obj), digits)


def _format_list(items: dict[str, Any], digits: int | None, sparse: bool, path: str) -> str:
    blocks = [f"{path}{tag}\n{_format_object(item, digits, sparse, path + tag)}\n" for tag, item in items.items()]
    return "\n".join(blocks) or "list()"


def _format_labelled_sparse(obj: Any, digits: int | None) -> str:
    frame = obj.to_frame(obj.name or "") if isinstance(obj, pd.Series) else obj
    if not isinstance(frame, pd.DataFrame) or frame.empty or not all(map(pd.api.types.is_numeric_dtype, frame.dtypes)):
        raise TypeError("sparse=True prints a Series or DataFrame of numbers, such as coef(fit), or a dict of them.")
    return format_sparse(frame.to_numpy(float, na_value=np.nan), frame.index, frame.columns, digits=digits)
