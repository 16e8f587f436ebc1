"""The data behind a fitted model, kept so that other formulas can be fitted to it."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import apply_type_rules
from rcompat._formula import ModelFrame, Terms
from rcompat._inputs import DataTable, as_table, as_vector, as_weights, build_model_frame
from rcompat._inputs.rows import read_table_subset
from rcompat._output import format_name
from rcompat._runtime import Bools, Floats, Ints, match_arg, storable


@storable(
    "model_source",
    renamed={"labelled": "has_index", "knows_dates": "supports_dates"},
    added={"supports_dates": False, "uses_format_3_rules": False, "drops_unused_levels": True, "contrasts": None},
)
@dataclass(eq=False)
class ModelSource:
    """The arguments of R's `model.frame`, apart from the formula. Row indices count from 0 in the user's data."""

    data: Any  # a DataFrame, or a dict if the user's was a mapping
    has_index: bool  # whether the index of `data` is the user's
    per_row: dict[str, Any]  # weights, offset and the like, as they were passed
    subset: Any
    na_action: str
    supports_dates: bool = True
    drops_unused_levels: bool = True
    contrasts: dict[str, Any] | None = None
    uses_format_3_rules: bool = True

    def get_table(self) -> DataTable:
        """Wrap `data` for the formula evaluator."""
        if isinstance(self.data, dict):
            table = as_table(self.data)
        else:
            table = DataTable(self.data, self.data.index if self.has_index else None, "data")
        return apply_type_rules(table, self.supports_dates, self.uses_format_3_rules)

    def build_frame(self, terms: Terms) -> ModelFrame:
        """Evaluate the variables of `terms` on the complete rows."""
        return self._evaluate(terms, self.get_table(), self._select_contrasts(terms))

    def _select_contrasts(self, terms: Terms) -> dict[str, Any]:
        entries = (self.contrasts or {}).items()
        return {
            key: value for key, value in entries if not terms.variables.keys().isdisjoint([key, format_name(str(key))])
        }

    def _evaluate(self, formula: str | Terms, table: DataTable, contrasts: Any) -> ModelFrame:
        frame = build_model_frame(
            formula,
            table,
            per_row=self.per_row,
            subset=self.subset,
            drop_unused_levels=self.drops_unused_levels,
            contrasts=contrasts,
        )
        if self.na_action == "na.fail" and len(frame.dropped):
            raise ValueError(
                f'{next(iter(frame.find_incomplete_rows()))} has missing values, and na_action is "na.fail".'
            )
        return frame

    def get_arguments(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """The data arguments of the fitting function, overridden by `changes`."""
        arguments = {"data": self.get_table(), "subset": self.subset, "na_action": self.na_action}
        return {**arguments, "contrasts": self.contrasts, **self.per_row, **changes}

    def has_columns(self, terms: Terms) -> bool:
        """Whether `terms` can be evaluated without the `data` argument of `step` or `add1`."""
        table = self.get_table()
        return all(name in table for name in list_column_names(terms))

    def replace_data(self, data: Any) -> "ModelSource":
        """Copy the source with the user's `data` in place of its own."""
        table = as_table(data)
        return replace(ModelSource(**self.get_base_fields()), data=table.select(), has_index=table.index is not None)

    def get_base_fields(self) -> dict[str, Any]:
        """The fields that ModelSource declares, without those of a subclass."""
        return {field.name: getattr(self, field.name) for field in fields(ModelSource)}

    def locate_rows(self, frame: ModelFrame) -> tuple[Ints, Ints]:
        """The indices of the rows that `frame` uses, and of those that it dropped for missing values."""
        return frame.rows, frame.dropped

    def find_incomplete_rows(self, frame: ModelFrame) -> dict[str, Ints]:
        """For each variable of `frame` with missing values, the indices of the rows that it dropped."""
        return frame.find_incomplete_rows()

    def get_index(self, rows: Ints) -> pd.Index | None:
        """The user's labels of `rows`, or None if the data has no index."""
        index = self.data.index if self.has_index else None
        return index if index is None or (self.subset is None and len(rows) == len(index)) else index[rows]

    def get_padding(self, rows: Ints, dropped: Ints) -> tuple[Bools, pd.Index | None]:
        """The layout of results under "na.exclude": which of their rows are in `rows`, and their labels."""
        selection = None if self.subset is None else read_table_subset(self.subset, self.get_table())
        all_rows = selection if isinstance(selection, np.ndarray) else np.sort(np.concatenate([rows, dropped]))
        return ~np.isin(all_rows, dropped), self.get_index(all_rows)

    def has_row_names(self) -> bool:
        """Whether rows print under the user's labels. Otherwise they are numbered from 1, as in R."""
        return self.has_index and not self.data.index.equals(pd.RangeIndex(len(self.data)))


def read_source(
    formula: Any,
    data: Any,
    subset: Any,
    na_action: Any,
    per_row: dict[str, Any],
    *,
    drop_unused_levels: bool = True,
    contrasts: Any = None,
) -> tuple[ModelSource, ModelFrame]:
    """Check the data arguments of a fitting function, and evaluate its formula."""
    if not isinstance(formula, str | Terms):
        raise TypeError(f'formula must be a string such as "y ~ x", not a {type(formula).__name__}.')
    table = as_table(data)
    action = match_arg("na.omit" if na_action is None else na_action, "na_action", ("na.omit", "na.exclude", "na.fail"))
    has_index = table.index is not None
    source = ModelSource(None, has_index, per_row, subset, action, table.supports_dates, drop_unused_levels)
    source.uses_format_3_rules = table.uses_format_3_rules
    frame = source._evaluate(formula, table, contrasts)
    # Copy the arguments, so that later changes to the user's objects do not reach a refit.
    source.data = table.select().copy() if isinstance(data, np.ndarray) else table.select()
    source.contrasts = None if contrasts is None else copy.deepcopy(dict(contrasts))
    source.per_row = {name: _copy_argument(value) for name, value in per_row.items()}
    source.subset = _copy_argument(subset)
    return source, frame


def _copy_argument(value: Any) -> Any:
    if value is None or isinstance(value, str):
        return value
    return value.copy() if isinstance(value, pd.Series | np.ndarray) else np.array(value)


def list_column_names(terms: Terms) -> list[str]:
    """The names in the data that the variables of `terms` are computed from."""
    return [name for node in terms.variables.values() for name in node.list_column_names()]


def read_row_values(per_row: dict[str, Any], name: str) -> Floats | None:
    """Copy a model frame's offset, or other numbers with one value per row."""
    return None if per_row.get(name) is None else as_vector(per_row[name], name).copy()


def read_row_weights(per_row: dict[str, Any]) -> Floats | None:
    """Check and copy a model frame's weights."""
    if per_row["weights"] is None:
        return None
    weights = as_weights(per_row["weights"]).copy()
    if not weights.any():
        raise ValueError("weights are all zero, which leaves no rows to fit.")
    return weights
