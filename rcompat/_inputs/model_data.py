"""The data of one fit, from a formula or from matrices."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import Matrix, as_table, is_frame, is_sparse, require_consistent_rows
from rcompat._data.surv import Surv
from rcompat._formula import ModelFrame, Terms
from rcompat._formula.evaluation import Evaluator, TrainingState
from rcompat._inputs.coding import Coding
from rcompat._inputs.matrices import as_matrix, copy_column_major, require_finite
from rcompat._inputs.rows import (
    evaluate_text,
    read_per_row_values,
    read_subset_indices,
    read_table_subset,
    take_rows,
)
from rcompat._output.format import format_name
from rcompat._runtime.types import Ints


@dataclass(eq=False)
class ModelData:
    """The inputs of a fitting function, with the rows of all parts aligned.

    Attributes
    ----------
    x : Matrix
        The predictors, without an intercept column.
    y
        The response, still to be read by `as_vector`, `as_factor` or `as_matrix`, or a Surv. Like `x`, it may share the
        caller's memory.
    intercept : bool or None
        Whether the formula has one; None for a matrix.
    per_row : dict
        Weights, offset and the like. "offset" includes the formula's offsets.
    assign : Ints
        For each column of `x`, the number of its term, from 0.
    dropped : Ints
        Positions, from 0, of the rows dropped for missing values.
    """

    x: Matrix
    y: Any
    response_name: str
    intercept: bool | None
    per_row: dict[str, Any]
    assign: Ints
    dropped: Ints
    coding: Coding


def read_model_data(
    x: Any,
    y: Any = None,
    data: Any = None,
    *,
    per_row: dict[str, Any] | None = None,
    subset: Any = None,
    sparse: bool = False,
    check_finite: bool = True,
    drop_unused_levels: bool = False,
    avoid_copy: bool = False,
) -> ModelData:
    """Read a formula and its data (which may come second, as `y`), or a matrix and its response.

    `sparse` and `avoid_copy` are those of `as_matrix`. A formula's columns are never sparse.
    """
    if not isinstance(x, (str, Terms)):
        if data is not None:
            raise TypeError("data goes with a formula such as 'y ~ .'. With a matrix x, pass the response as y.")
        if isinstance(y, str) and is_frame(x):
            raise TypeError(
                "y must hold the response's values. To name columns, pass a formula first and then the data."
            )
        matrix = as_matrix(x, "x", sparse=sparse, check_finite=False, avoid_copy=avoid_copy)
        return _read_matrix_data(matrix, y, dict(per_row or {}), subset, check_finite)
    frame = build_model_frame(
        x, get_formula_data(y, data), per_row=per_row, subset=subset, drop_unused_levels=drop_unused_levels
    )
    return build_model_data(frame, check_finite=check_finite, avoid_copy=avoid_copy)


def get_formula_data(y: Any, data: Any) -> Any:
    """The data of a formula call, which may have been given second by position."""
    if y is not None and data is not None:
        raise TypeError("With a formula the response is on its left. Pass data, and no y.")
    return y if data is None else data


def build_model_frame(
    formula: str | Terms,
    data: Any,
    *,
    per_row: dict[str, Any] | None = None,
    subset: Any = None,
    drop_unused_levels: bool = False,
    contrasts: Mapping[str, Any] | None = None,
    training_state: TrainingState | None = None,
    codes_factors: bool = True,
) -> ModelFrame:
    """Evaluate a formula's variables. Text in `per_row` or `subset` names a column, or is an R expression.

    `contrasts` is R's `contrasts.arg`. With the `training_state` of a Design, whole-column functions reuse its values.
    Unless `codes_factors`, factors only label groups of rows, and so may have a single level.
    """
    if not isinstance(formula, str | Terms):
        raise TypeError(f"The formula must be a string such as 'y ~ .', not a {type(formula).__name__}.")
    table = as_table(data)
    with suggest_backticks(formula, table.names):
        terms = Terms.parse(formula, table.get_dot_names()) if isinstance(formula, str) else formula
        table.infer_row_count(name for node in terms.variables.values() for name in node.list_column_names())
        evaluator = Evaluator(table, "training", training_state)
        row_values = dict(per_row or {})
        for name, value in row_values.items():
            if value is not None:
                value = evaluate_text(value, name, evaluator) if isinstance(value, str) else value
                row_values[name] = read_per_row_values(value, name, table.row_count, table.row_labels)
        selected = None if subset is None else read_table_subset(subset, table)
        return ModelFrame(terms, evaluator, row_values, selected, drop_unused_levels, contrasts, codes_factors)


@contextlib.contextmanager
def suggest_backticks(formula: str | Terms, names: list[str]) -> Iterator[None]:
    """Add the remedy to an error if the formula has a column's name, such as wheel-base, without its backticks."""
    try:
        yield
    except ValueError as error:
        code = re.sub("`[^`]*`", "`", formula) if isinstance(formula, str) else ""
        for name in sorted(names, key=len, reverse=True):
            is_present = name.strip() and name in code and re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.])", code)
            if is_present and format_name(name) != name:
                raise ValueError(
                    f"{error} To use the column {name!r}, put it in backticks: {format_name(name)}."
                ) from None
        raise


def build_model_data(
    frame: ModelFrame, terms: Terms | None = None, *, check_finite: bool = True, avoid_copy: bool = False
) -> ModelData:
    """The data of the frame's own model, or of another whose variables it holds."""
    terms, y = terms or frame.terms, frame.response
    if terms.response_name is None:
        raise ValueError(f"The formula has no response. Put one on the left, as in 'y {terms.text[:40]}'.")
    if isinstance(y, Surv):
        terms, y = _extract_strata(frame, terms, y)
    x, assign = frame.build_matrix(terms, avoid_copy=avoid_copy)
    if check_finite:
        require_finite(x, "the model matrix")
    coding = Coding(x.names, x.shape[1], frame.build_design(terms))
    name = str(terms.response_name)
    return ModelData(x, y, name, terms.intercept, dict(frame.per_row), assign, frame.dropped, coding)


def _extract_strata(frame: ModelFrame, terms: Terms, y: Surv) -> tuple[Terms, Surv]:
    """Move `strata()` terms from the predictors to the response."""
    names = [name for name in terms.used_variables if terms.variables[name].is_call_to("strata")]
    if not names:
        return terms, y
    for term in terms.terms:
        if len(term) > 1 and not term.isdisjoint(names):
            raise ValueError(f"strata() cannot be part of an interaction, as it is in {terms.format_term(term)}.")
    for name in names:
        terms = terms.drop(frozenset((name,)))
    stratum_codes = np.column_stack([frame.get_variable(name).codes for name in names])
    return terms, y.with_strata(np.unique(stratum_codes, axis=0, return_inverse=True)[1].reshape(-1))


def _read_matrix_data(matrix: Matrix, y: Any, per_row: dict[str, Any], subset: Any, check_finite: bool) -> ModelData:
    if y is None:
        raise TypeError("y is missing. Pass the response after x, or a formula and its data.")
    require_consistent_rows({"y": y, **per_row, "subset": subset if _is_mask(subset) else None}, matrix.index)
    if subset is not None:
        row_count = len(matrix)
        rows = read_subset_indices(subset, row_count, matrix.index)
        if not len(rows):
            raise ValueError("x, after subset, has no rows.")
        values, index = matrix.values, None if matrix.index is None else matrix.index[rows]
        values = values[rows] if is_sparse(values) else copy_column_major(values, values.dtype, rows)
        matrix = as_matrix(Matrix(values, matrix.names, index), sparse=True, check_finite=False)
        y = take_rows(y, "y", rows, row_count)
        per_row = {
            name: None if value is None else take_rows(value, name, rows, row_count) for name, value in per_row.items()
        }
    if check_finite:
        require_finite(matrix, "x")
    column_count = matrix.shape[1]
    return ModelData(
        matrix, y, "y", None, per_row, np.arange(column_count), np.arange(0), Coding(matrix.names, column_count)
    )


def _is_mask(subset: Any) -> bool:
    return isinstance(subset, pd.Series) and subset.dtype.kind == "b"
