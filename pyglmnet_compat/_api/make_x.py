"""`makeX`: one-hot encoding of data frames, with optional mean imputation."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import (
    Column,
    DataTable,
    Factor,
    as_numbers,
    as_table,
    diagnose_numeric_text,
    diagnose_whitespace,
    is_missing,
    make_factor,
)
from rcompat._output import r_function
from rcompat._runtime import Floats, check_bool, require_memory, warn_user


@r_function("makeX")
def makeX(train: Any, test: Any = None, na_impute: bool = False, sparse: bool = False) -> Any:
    """Code a data frame as numbers, with a 0/1 column for every level of each factor. R's `makeX`.

    Parameters
    ----------
    train : data frame
        Numeric, logical, text and categorical columns.
    test : data frame, optional
        With the same columns, in any order. Both results get the levels of both frames.
    na_impute : bool
        Replace missing values with the column's mean in `train`. The means are kept in `x.attrs["means"]`.
    sparse : bool
        Give frames of sparse columns, which `glmnet` keeps sparse. `x.sparse.to_coo()` is the SciPy matrix.

    Returns
    -------
    DataFrame, or with `test` a dict of "x" and "xtest"

    Notes
    -----
    Column names stay as they are, where R rewrites "a b" as "a.b".

    Examples
    --------
    >>> from pyglmnet_compat import makeX
    >>> makeX({"age": [30, None, 50], "city": ["Oslo", "Rome", "Oslo"]}, na_impute=True)
        age  cityOslo  cityRome
    0  30.0       1.0       0.0
    1  40.0       0.0       1.0
    2  50.0       1.0       0.0
    """
    na_impute, sparse = check_bool(na_impute, "na_impute"), check_bool(sparse, "sparse")
    tables = [as_table(train, "train")] + ([] if test is None else [as_table(test, "test")])
    variables, training_row_count = _read_variables(tables), tables[0].row_count
    if not sparse:
        width = sum(len(values.levels) if isinstance(values, Factor) else 1 for values in variables.values())
        require_memory(width * sum(table.row_count for table in tables), "Without sparse=True, the result")
    names, means = [], []
    parts: list[list[Any]] = [[] for _ in tables]
    for name, values in _encode_columns(variables):
        names.append(name)
        if na_impute:
            missing = np.isnan(values)
            if missing[:training_row_count].all():
                raise ValueError(f"Column {name!r} of train has no values, so it has no mean to impute. Drop it.")
            means.append(float(values[:training_row_count].mean(where=~missing[:training_row_count])))
            values = np.where(missing, means[-1], values)
        for part, piece in zip(parts, (values[:training_row_count], values[training_row_count:]), strict=False):
            part.append(pd.arrays.SparseArray(piece, fill_value=0.0) if sparse else piece)
    frames = [_build_frame(part, names, table.index, sparse) for part, table in zip(parts, tables, strict=True)]
    if na_impute:
        frames[0].attrs["means"] = dict(zip(names, means, strict=True))
    return frames[0] if test is None else {"x": frames[0], "xtest": frames[1]}


def _build_frame(columns: list[Any], names: list[str], index: pd.Index | None, sparse: bool) -> pd.DataFrame:
    values = dict(enumerate(columns)) if sparse else np.array(columns).T
    return pd.DataFrame(values, index, copy=False).set_axis(names, axis=1)  # names may repeat


def _read_variables(tables: list[DataTable]) -> dict[str, Floats | Factor]:
    """Each column over the rows of all the tables."""
    train = tables[0]
    if not train.row_count or not train.names:
        raise ValueError(f"train has no {'columns' if train.row_count else 'rows'}.")
    if extra := [name for name in tables[-1].names if name not in train]:
        raise ValueError(f"test has a column {extra[0]!r} that train does not. Drop it.")
    variables = {}
    for name in train.names:
        columns = [_check_column(table[name], f"Column {name!r} of {table.argument}") for table in tables]
        variables[name] = columns[0] if len(tables) == 1 else _concatenate_columns(name, *columns)
    return variables


def _check_column(column: Column, subject: str) -> Floats | Factor:
    if not isinstance(column, Factor):
        return as_numbers(column, subject)
    if problem := diagnose_numeric_text(column):
        raise ValueError(f"{subject} {problem}.")
    if column.kind == "text" and (problem := diagnose_whitespace(column)):
        warn_user(f"{subject} {problem}.")
    return column


def _concatenate_columns(name: str, train: Floats | Factor, test: Floats | Factor) -> Floats | Factor:
    if not isinstance(train, Factor):
        return np.concatenate([train, as_numbers(test, f"Column {name!r} of test")])
    if not isinstance(test, Factor):
        if train.kind != "factor" and not is_missing(test).all():
            raise ValueError(f"Column {name!r} holds numbers in test, but not in train. Give both the same type.")
        test = make_factor(test)
    if train.kind == "text":
        return make_factor(np.concatenate([train.to_strings(), test.to_strings()]), "text")
    # As when R binds rows, a factor gains another's levels in their order, and text in the order of its rows.
    added = pd.unique(test.to_strings()[test.codes >= 0]) if test.kind == "text" else test.levels
    levels = list(dict.fromkeys([*train.levels, *added]))
    codes = np.concatenate([train.recode(levels), test.recode(levels)])
    return Factor(codes, levels, kind=train.kind if levels == train.levels else "factor")


def _encode_columns(variables: dict[str, Floats | Factor]) -> Iterator[tuple[str, Floats]]:
    """As in R, a logical has a column for FALSE only if no factor or logical comes before it."""
    after_factor = False
    for name, values in variables.items():
        if not isinstance(values, Factor):
            yield name, values
            continue
        if not values.levels:
            raise ValueError(f"Column {name!r} of train is empty: all its values are missing. Drop it.")
        if len(values.levels) == 1:
            warn_user(f"Column {name!r} has the single level {values.levels[0]!r}, so it is coded as a constant.")
        nan_if_missing = np.where(values.codes < 0, np.nan, 0.0)
        for code in range(after_factor and values.kind == "logical", len(values.levels)):
            yield name + values.levels[code], nan_if_missing + (values.codes == code)
        after_factor = True
