"""R's idioms on data frames: leaving rows out, and crossing vectors."""

import keyword
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rcompat._data.alignment import require_same_order
from rcompat._data.column import as_numbers
from rcompat._data.table import require_in_memory
from rcompat._data.values import Factor, is_sparse
from rcompat._data.vectors import as_column, require_rows
from rcompat._output.call import r_function
from rcompat._runtime.types import Ints
from rcompat._runtime.validation import check_bool, require_memory


@r_function("drop_rows")
def drop_rows(x: Any, rows: Any) -> Any:
    """Leave rows out: R's `x[-rows, ]`, or `x[-rows]` for a vector.

    Parameters
    ----------
    x : data frame, matrix or vector
        A pandas, Polars or Arrow object, a NumPy or SciPy sparse array, a list or a `Surv`.
    rows : int or array
        Positions from 0, such as `sample(range(n), k)` gives, or one True/False per row. Repeats are allowed.

    Returns
    -------
    object
        The other rows of `x`, in their order, with its type and labels. If `rows` is empty, all are kept; R keeps none.

    Examples
    --------
    >>> drop_rows(["a", "b", "c", "d"], [2, 0])
    ['b', 'd']
    """
    require_in_memory(x, "x")
    has_rows = is_sparse(x) or (hasattr(x, "__len__") and getattr(x, "ndim", None) != 0)
    if isinstance(x, str | Mapping) or not has_rows:
        raise TypeError(f"x must be a data frame, a matrix or a vector, not a {type(x).__name__}.")
    row_count = x.shape[0] if is_sparse(x) else len(x)
    is_pandas = isinstance(x, pd.DataFrame | pd.Series)
    kept = np.delete(np.arange(row_count), _read_row_indices(rows, row_count, x.index if is_pandas else None))
    if isinstance(x, list | tuple | range):
        return [x[index] for index in kept]
    if is_sparse(x):
        return x.tocsr()[kept].asformat(x.format)
    return x.take(kept) if is_pandas or type(x).__module__.startswith("pyarrow") else x[kept]


def _read_row_indices(rows: Any, row_count: int, index: pd.Index | None) -> Ints:
    if isinstance(rows, pd.Index) and index is not None and not index.equals(pd.RangeIndex(row_count)):
        raise TypeError("rows holds positions, not labels. To leave out rows by label, use x.drop(index=rows).")
    column = as_column([rows] if np.isscalar(rows) else list(rows) if isinstance(rows, set) else rows, "rows")
    numbers = as_numbers(column, "rows")
    if np.isnan(numbers).any():
        raise ValueError("rows has a missing value.")
    if isinstance(column, Factor):
        require_rows(len(column), "rows", row_count)
        require_same_order(rows, "rows", index)
        return np.flatnonzero(numbers)
    invalid = numbers[(numbers < 0) | (numbers >= row_count) | (numbers != np.round(numbers))]
    if len(invalid):
        raise ValueError(
            f"rows must hold positions from 0 to {row_count - 1}, not {invalid[0]:g}. "
            "Draw them with sample(range(n), k), and pass them without a minus sign."
        )
    return numbers.astype(np.int64)


def expand_grid(*vectors: Any, stringsAsFactors: bool = True, **named_vectors: Any) -> pd.DataFrame:
    """Every combination of the values of some vectors, as R's `expand.grid` lists them.

    Parameters
    ----------
    *vectors : scalar or 1-D array, or one dict
        Columns named Var1, Var2, ... A single dict gives its keys as names.
    stringsAsFactors : bool
        Make each text column a Categorical whose levels are in order of appearance.
    **named_vectors : scalar or 1-D array
        Named columns. A Python keyword takes a trailing underscore: `lambda_=` gives the column "lambda".

    Returns
    -------
    DataFrame
        One row per combination. The first column varies fastest.

    Examples
    --------
    >>> expand_grid(alpha=[0, 1], lambda_=[0.1, 0.5])
       alpha  lambda
    0      0     0.1
    1      1     0.1
    2      0     0.5
    3      1     0.5
    """
    as_factors = check_bool(stringsAsFactors, "stringsAsFactors")
    if len(vectors) == 1 and isinstance(vectors[0], Mapping):
        arguments = list(vectors[0].items())
    else:
        arguments = [(f"Var{number}", vector) for number, vector in enumerate(vectors, 1)]
    columns: dict[str, pd.Series] = {}
    for key, vector in [*arguments, *named_vectors.items()]:
        name = str(key)[:-1] if str(key).endswith("_") and keyword.iskeyword(str(key)[:-1]) else str(key)
        if name in columns:
            raise ValueError(f"The column {name!r} is given twice.")
        columns[name] = _read_grid_vector(vector, name, as_factors)
    lengths = [len(column) for column in columns.values()]
    require_memory(2 * len(lengths) * math.prod(lengths), f"A grid of {math.prod(lengths):,} rows")
    indices = np.indices(lengths[::-1]).reshape(len(lengths), math.prod(lengths))[::-1]
    return pd.DataFrame({name: columns[name].array.take(index) for name, index in zip(columns, indices, strict=True)})


def _read_grid_vector(vector: Any, name: str, as_factor: bool) -> pd.Series:
    values: Any = [vector] if np.isscalar(vector) else vector
    if np.ndim(values) != 1:
        raise TypeError(f"{name} must be a single value or a one-dimensional sequence, not a {type(vector).__name__}.")
    column = pd.Series(values)
    if as_factor and pd.api.types.infer_dtype(column) == "string":
        return pd.Series(pd.Categorical(column, categories=column.dropna().unique()))
    return column
