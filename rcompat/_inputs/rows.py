"""Row selection, and the arguments that have one value per row."""

from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import DataTable, Factor, Matrix, as_frame, as_numbers, is_frame, require_same_order
from rcompat._data.surv import Surv
from rcompat._data.vectors import as_array, as_column, require_rows
from rcompat._formula.evaluation import Evaluator, TrainingState
from rcompat._formula.model_frame import ROW_DROPPING_ARGUMENTS, Subset
from rcompat._inputs.matrices import as_matrix
from rcompat._output.syntax.parser import parse_expression
from rcompat._runtime.types import Ints


def evaluate_in_table(
    text: str, argument: str, table: DataTable, mode: str = "training", training_state: TrainingState | None = None
) -> Any:
    """The column that `text` names, or else its value as an R expression. The last two arguments are Evaluator's."""
    return evaluate_text(text, argument, Evaluator(table, mode, training_state))


def evaluate_text(text: str, argument: str, evaluator: Evaluator) -> Any:
    """`evaluate_in_table` with an existing evaluator, which keeps the expression's training state."""
    if text in evaluator.table:
        return evaluator.table[text]
    try:
        return (evaluator.evaluate_expression if argument == "subset" else evaluator.evaluate_variable)(
            text, parse_expression(text)
        )
    except ValueError as error:
        raise ValueError(f"{argument} must name a column or be an R expression. {error}") from None


def read_per_row_values(value: Any, argument: str, row_count: int | None, index: pd.Index | None) -> Any:
    """Weights, an offset (perhaps a matrix) or labels, with missing values left in."""
    require_same_order(value, argument, index)
    if argument == "offset" and not isinstance(value, Factor):
        matrix = as_matrix(value, argument, check_finite=False).values
        values = matrix[:, 0] if matrix.shape[1] == 1 else matrix
    else:
        values = as_column(value, argument)
        if argument in ROW_DROPPING_ARGUMENTS or not isinstance(values, Factor):
            values = as_numbers(values, argument)
    if row_count is not None and len(values) != row_count:
        raise ValueError(
            f"{argument} has length {len(values)}, but data has {row_count} rows. Give one value for each, "
            "even for those that subset or missing values will drop."
        )
    return values


def read_subset_indices(subset: Any, row_count: int, index: pd.Index | None) -> Ints:
    """Positions, from 0, of the selected rows."""
    selection = read_subset(subset, row_count, index)
    return np.flatnonzero(selection.codes == 1) if isinstance(selection, Factor) else selection


def read_table_subset(subset: Any, table: DataTable) -> Subset:
    """`read_subset`, where text names a column or is an R expression."""
    return read_subset(
        evaluate_in_table(subset, "subset", table) if isinstance(subset, str) else subset,
        table.row_count,
        table.row_labels,
    )


def read_subset(subset: Any, row_count: int, index: pd.Index | None) -> Subset:
    """Check one True/False for each row, or turn R's row numbers into positions."""
    column = as_column(subset, "subset")
    if isinstance(column, Factor) and column.kind == "logical":
        require_rows(len(column), "subset", row_count)
        require_same_order(subset, "subset", index)
        return column
    numbers = as_numbers(column, "subset", " Give one True/False per row, or row numbers.")
    if (numbers == 0).any():
        raise ValueError("subset counts rows from 1, as R does, so 0 is no row. One True/False per row works too.")
    if not ((numbers == np.round(numbers)) & (abs(numbers) <= row_count)).all() or len(set(np.sign(numbers))) > 1:
        raise ValueError(
            f"subset must hold row numbers from 1 to {row_count}, or only their negatives to leave rows out."
        )
    positions = abs(numbers).astype(np.int64) - 1
    return np.delete(np.arange(row_count), positions) if (numbers < 0).any() else positions


def take_rows(value: Any, argument: str, rows: Ints, row_count: int) -> Any:
    """Some of the `row_count` rows of a response or a per-row argument, of whatever type."""
    if is_frame(value):
        value = as_frame(value, argument)
    elif not isinstance(value, pd.Series | pd.Categorical | Factor | Matrix | Surv):
        value = as_array(value, argument)
    require_rows(len(value) if getattr(value, "ndim", 1) else 1, argument, row_count)
    return value.iloc[rows] if isinstance(value, pd.Series | pd.DataFrame) else value[rows]
