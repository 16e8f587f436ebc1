"""The data of a model that R fitted. R keeps the evaluated variables, such as `poly(x, 2)`, and not their columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import DataTable, Factor, Matrix, Surv, read_column
from rcompat._formula import Evaluator, ModelFrame, Terms
from rcompat._formula.contrasts import set_contrasts
from rcompat._formula.evaluation import TrainingState
from rcompat._output.syntax.tree import Node
from rcompat._runtime import storable
from rcompat._stats.saved_source import SavedRowsSource
from rcompat._stats.source import ModelSource


@storable("r_model_source")
@dataclass(eq=False, kw_only=True)
class RModelSource(SavedRowsSource):
    """`data` has the columns that the file holds, at the rows used. `per_row` and `subset` are R code from the call."""

    evaluated: dict[str, Any]  # the other variables by label: a Series, a DataFrame for a matrix, or a Surv

    def build_frame(self, terms: Terms) -> ModelFrame:
        # Removing a variable may restore rows that it dropped, and a new one may depend on the omitted rows.
        removes_variables = bool(set(self.variables) - terms.variables.keys())
        adds_variables = bool(terms.variables.keys() - set(self.variables))
        if (removes_variables and len(self.dropped)) or (adds_variables and self._omits_rows):
            raise _make_data_error("all the rows")
        evaluator = StoredEvaluator(self.get_table(), self.training_state, self.evaluated, self.contrasts or {})
        frame = ModelFrame(terms, evaluator, dict(self.row_values), None, self.drops_unused_levels)
        if len(frame.dropped):
            raise _make_data_error("all the rows")
        return frame

    @property
    def _omits_rows(self) -> bool:
        return self.subset is not None or len(self.dropped) > 0

    def get_arguments(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        if "data" in changes:
            return ModelSource.get_arguments(self, changes)
        if self._omits_rows:
            raise _make_data_error("all the rows")
        return ModelSource.get_arguments(self, {**self.row_values, **changes})


class StoredEvaluator(Evaluator):
    """Takes a variable from `evaluated` if it is there, and applies R's contrasts."""

    def __init__(
        self, table: DataTable, training_state: TrainingState, evaluated: dict[str, Any], contrasts: dict[str, Any]
    ) -> None:
        super().__init__(table, "training", training_state)
        self.evaluated, self.contrasts = evaluated, contrasts

    def evaluate_variable(self, name: str, node: Node) -> Any:
        if name in self.evaluated:
            value = _restore_variable(self.evaluated[name])
        else:
            try:
                value = super().evaluate_variable(name, node)
            except ValueError:
                if all(column in self.table for column in node.list_column_names()):
                    raise
                raise _make_data_error(name) from None
        contrasts = self.contrasts.get(name)
        if contrasts is None or not isinstance(value, Factor):
            return value
        return set_contrasts(value, contrasts, name, None if isinstance(contrasts, str) else contrasts.shape[1])


def _restore_variable(stored: Any) -> Any:
    if isinstance(stored, pd.DataFrame):
        names = None if isinstance(stored.columns, pd.RangeIndex) else stored.columns.tolist()
        return Matrix(stored.to_numpy(np.float64), names)
    return stored if isinstance(stored, Surv) else read_column(stored)


def _make_data_error(needed: str) -> ValueError:
    return ValueError(
        f"This needs {needed} of the training data, which R did not save with the fit. "
        "Refit with update(fit, data=...), or for the model's own variables fit it in R with model = TRUE."
    )
