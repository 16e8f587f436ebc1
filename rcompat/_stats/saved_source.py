"""The part of a model's data that a pickle holds: only the rows and columns that the model used."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rcompat._formula import ModelFrame, Terms
from rcompat._inputs import DataTable, build_model_frame, evaluate_in_table, read_per_row_values
from rcompat._output.syntax.parser import parse_expression
from rcompat._runtime import Bools, Floats, Ints, storable
from rcompat._stats.source import ModelSource, list_column_names


@storable("saved_columns_source")
@dataclass(eq=False, kw_only=True)
class SavedColumnsSource(ModelSource):
    """The source of a loaded fit that used every row of its data."""

    def has_columns(self, terms: Terms) -> bool:
        return False  # the data that the user passes is the more complete

    def build_frame(self, terms: Terms) -> ModelFrame:
        terms = _remove_unused_variables(terms)
        try:
            return super().build_frame(terms)
        except ValueError:
            table = self.get_table()
            for name in list_column_names(terms):
                if name not in table:
                    raise _make_data_error(f"the column {name!r}") from None
            raise


@storable("saved_rows_source")
@dataclass(eq=False, kw_only=True)
class SavedRowsSource(ModelSource):
    """The source of a loaded fit that omitted some rows. `data` has the others, in the order of `rows`.

    Row indices still refer to the user's data. In `per_row`, only the arguments that were text are meaningful.
    """

    row_count: int  # of the user's data
    rows: Ints
    dropped: Ints
    incomplete_rows: dict[str, Ints]
    padding: tuple[Bools, pd.Index | None] | None  # only under "na.exclude"
    is_row_named: bool
    variables: list[str]
    training_state: dict[str, dict[str, Any]]  # what `poly`, `scale` and the like computed from all the rows
    row_values: dict[str, Floats | None]  # `per_row`, evaluated at `rows`

    def has_columns(self, terms: Terms) -> bool:
        return False

    def build_frame(self, terms: Terms) -> ModelFrame:
        self._require_same_rows(terms)
        terms = _remove_unused_variables(terms)
        for name in terms.variables:
            if name not in self.variables:  # even a function of saved columns may depend on the omitted rows
                raise _make_data_error(name)
        return build_model_frame(
            terms,
            self.get_table(),
            per_row=self.row_values,
            drop_unused_levels=self.drops_unused_levels,
            contrasts=self._select_contrasts(terms),
            training_state=self.training_state,
        )

    def _require_same_rows(self, terms: Terms) -> None:
        """Raise ValueError if `terms` lacks a variable whose missing values alone caused a row to be dropped."""
        causes = [*terms.variables, "(weights)", "(offset)", "(subset)"]
        still_dropped = [rows for name, rows in self.incomplete_rows.items() if name in causes]
        if not np.isin(self.dropped, np.concatenate([np.empty(0), *still_dropped])).all():
            raise _make_data_error("rows that it dropped for missing values")

    def get_arguments(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        if "data" not in changes:
            raise _make_data_error("all the rows")
        for name, value in self.per_row.items():
            if not isinstance(value, str | None) and name not in changes:
                raise ValueError(f"This fit was saved with the {name} of only the rows that it used. Pass {name}= too.")
        return super().get_arguments(changes)

    def replace_data(self, data: Any) -> ModelSource:
        per_row = dict(self.per_row)
        for name, values in self.row_values.items():
            if values is not None and not isinstance(per_row[name], str):
                per_row[name] = np.full(self.row_count, np.nan)
                per_row[name][self.rows] = values
        return replace(super().replace_data(data), per_row=per_row)

    def locate_rows(self, frame: ModelFrame) -> tuple[Ints, Ints]:
        return self.rows, self.dropped

    def find_incomplete_rows(self, frame: ModelFrame) -> dict[str, Ints]:
        return self.incomplete_rows

    def get_index(self, rows: Ints) -> pd.Index | None:
        return self.data.index if self.has_index else None

    def get_padding(self, rows: Ints, dropped: Ints) -> tuple[Bools, pd.Index | None]:
        assert self.padding is not None
        return self.padding

    def has_row_names(self) -> bool:
        return self.is_row_named


def trim_source(source: ModelSource, terms: Terms, rows: Ints, dropped: Ints) -> ModelSource:
    """Reduce `source` to what the model `terms` used. `rows` and `dropped` are its fit's."""
    used_terms, table = _remove_unused_variables(terms), source.get_table()
    names, fields = list_column_names(used_terms), source.get_base_fields()
    table.infer_row_count(names)
    if isinstance(source, SavedRowsSource):
        return replace(source, data=table.select(names), variables=list(used_terms.variables))
    if np.array_equal(rows, np.arange(table.row_count)):
        expressions = [source.subset, *source.per_row.values()]
        names += [name for text in expressions if isinstance(text, str) for name in _list_expression_names(text, table)]
        return SavedColumnsSource(**fields | {"data": table.select(names)})
    row_values = {name: _evaluate_row_values(value, name, table, rows) for name, value in source.per_row.items()}
    fields["data"] = _remove_unused_categories(table.select(names, rows), used_terms, source.drops_unused_levels)
    fields["per_row"] = {
        name: value if isinstance(value, str) else row_values[name] for name, value in source.per_row.items()
    }
    if isinstance(source.subset, pd.Series):  # its index labels the omitted rows too
        fields["subset"] = source.subset.array
    frame = source.build_frame(terms)
    return SavedRowsSource(
        **fields,
        row_count=table.row_count,
        rows=rows,
        dropped=dropped,
        incomplete_rows=frame.find_incomplete_rows(),
        padding=source.get_padding(rows, dropped) if source.na_action == "na.exclude" else None,
        is_row_named=source.has_row_names(),
        variables=list(used_terms.variables),
        training_state=frame.build_design(terms).training_state,
        row_values=row_values,
    )


def _remove_unused_variables(terms: Terms) -> Terms:
    """Remove the variables that the formula only subtracts, such as `id` in "y ~ . - id"."""
    used = {terms.response_name, *terms.used_variables}
    return replace(terms, variables={name: node for name, node in terms.variables.items() if name in used})


def _list_expression_names(text: str, table: DataTable) -> Iterable[str]:
    return [text] if text in table else parse_expression(text).list_column_names()


def _evaluate_row_values(value: Any, argument: str, table: DataTable, rows: Ints) -> Floats | None:
    if value is None:
        return None
    value = evaluate_in_table(value, argument, table) if isinstance(value, str) else value
    return read_per_row_values(value, argument, None, None)[rows]


def _remove_unused_categories(data: Any, terms: Terms, drops_unused_levels: bool) -> Any:
    """Remove the categories of omitted rows, except from a column whose codes a function may read."""
    if not isinstance(data, pd.DataFrame):
        return data
    if isinstance(data.index, pd.CategoricalIndex):
        data.index = data.index.remove_unused_categories()
    arguments = {name for node in terms.variables.values() if node.kind != "name" for name in node.list_column_names()}
    for name, column in data.items():
        if drops_unused_levels and isinstance(column.dtype, pd.CategoricalDtype) and str(name) not in arguments:
            data[name] = column.cat.remove_unused_categories()
    return data


def _make_data_error(needed: str) -> ValueError:
    return ValueError(
        f"This needs {needed}, but the fit was loaded from a pickle, which holds only the rows and columns that the "
        "model used. Pass the original data as data=."
    )
