"""The fields that describe the data of a fit that R made from a formula."""

from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import as_table
from rcompat._formula import ModelFrame
from rcompat._inputs import Coding
from rcompat._interchange.convert import convert_value, read_frame
from rcompat._interchange.language import deparse, read_call
from rcompat._interchange.model_source import RModelSource, StoredEvaluator
from rcompat._interchange.model_terms import read_contrasts, read_terms, read_training_state
from rcompat._interchange.values import RValue
from rcompat._interchange.vectors import make_column, read_elements, read_surv
from rcompat._runtime import Ints
from rcompat._stats import StepPath


class FormulaReader:
    """The formula of `fit`, with its levels, its contrasts and what its functions learned."""

    def __init__(self, fit: RValue) -> None:
        self.fit = fit
        self.terms, self.labels = read_terms(fit["terms"])
        self.data_classes = fit["terms"].attributes["dataClasses"]
        # R names variables in these lists by their code, but without backticks around a plain name.
        labels_by_name = dict(zip(self.data_classes.get_strings("names"), self.labels, strict=False))
        levels = {name: column.get_strings("levels") for name, column in _get_items(fit, "model")}  # pls has no xlevels
        levels |= {name: stored.data for name, stored in _get_items(fit, "xlevels")}
        self.levels = {labels_by_name[name]: _spell_levels(stored) for name, stored in levels.items() if stored}
        ordered_names = {
            name for name, kind in zip(labels_by_name, self.data_classes.data, strict=False) if kind == "ordered"
        }
        self.contrasts = {labels_by_name[name]: each for name, each in read_contrasts(fit, ordered_names).items()}
        self.training_state = read_training_state(fit["terms"], self.labels)

    def build_placeholder_frame(self, response: Any = None) -> ModelFrame:
        """A frame of one row with the variables' types and levels, which is all that a design for new data needs."""
        variables = {}
        for name, data_class in zip(self.labels, self.data_classes.data, strict=False):
            if name in self.levels:
                variables[name] = pd.Series(pd.Categorical.from_codes([0], self.levels[name], data_class == "ordered"))
            elif data_class.startswith("nmatrix."):
                variables[name] = pd.DataFrame(np.zeros((1, int(data_class.removeprefix("nmatrix.")))))
            elif data_class in ("factor", "ordered", "character") and name != self.terms.response_name:
                raise ValueError(f"it does not have the levels of {name}")
            else:
                variables[name] = pd.Series([True if data_class == "logical" else 0.0])
        if response is not None:
            variables[self.labels[0]] = response
        evaluator = StoredEvaluator(as_table(pd.DataFrame(index=[0])), self.training_state, variables, self.contrasts)
        return ModelFrame(self.terms, evaluator, {}, None, drop_unused_levels=False)

    def build_coding(self, names: list[str]) -> tuple[Coding, Ints]:
        """The coding of the columns `names`, which exclude the intercept, and the index of each one's term."""
        frame = self.build_placeholder_frame()
        term_indices = frame.build_matrix(self.terms)[1]
        if len(names) != len(term_indices):
            raise ValueError(f"it has {len(names)} predictors, but its formula gives {len(term_indices)} columns")
        return Coding(names, len(names), frame.build_design(self.terms)), term_indices


class ModelReader(FormulaReader):
    """Adds the rows and stored variables. `per_row_names` are the arguments that have a value for each row."""

    def __init__(self, fit: RValue, per_row_names: list[str], drops_unused_levels: bool = True) -> None:
        super().__init__(fit)
        self.per_row_names, self.drops_unused_levels = per_row_names, drops_unused_levels
        self.source = self._read_source()

    def get_common_fields(self) -> dict[str, Any]:
        """The fields of a ModelFit, apart from its coding."""
        return {
            "_source": self.source,
            "_rows": self.source.rows,
            "dropped": self.source.dropped,
            "call": read_call(self.fit.get("call")),
            "_path": _read_step_path(self.fit.get("anova")),
            "keep": convert_value(self.fit.get("keep")),
        }

    def _read_source(self) -> RModelSource:
        index, omitted = read_row_labels(self.fit["residuals"]), self.fit.get("na.action")
        dropped = np.empty(0, np.int64) if omitted is None else omitted.to_ints() - 1
        is_used = np.ones(len(index) + len(dropped), dtype=bool)
        is_used[dropped] = False
        padding = None
        if omitted is not None and "exclude" in omitted.classes:
            positions = np.concatenate([np.flatnonzero(is_used), dropped])
            padding = is_used, index.append(read_row_labels(omitted))[np.argsort(positions)]
        data, evaluated, row_values = self._read_variables(index)
        code = {name: deparse(value) for name, value in _get_items(self.fit, "call") if value.type != "NULL"}
        return RModelSource(
            data=data,
            has_index=True,
            per_row={name: code.get(name) for name in self.per_row_names},
            subset=code.get("subset"),
            na_action="na.omit" if padding is None else "na.exclude",
            drops_unused_levels=self.drops_unused_levels,
            contrasts=self.contrasts or None,
            row_count=len(is_used),
            rows=np.flatnonzero(is_used),
            dropped=dropped,
            incomplete_rows={},
            padding=padding,
            is_row_named=True,
            variables=list(self.terms.variables),
            training_state=self.training_state,
            row_values=row_values,
            evaluated=evaluated,
        )

    def _read_variables(self, index: pd.Index) -> tuple[pd.DataFrame, dict[str, Any], dict[str, Any]]:
        """The plain columns, the other variables, and the weights and the like, at the rows used."""
        columns = _read_original_columns(self.fit.get("data"), index)
        evaluated: dict[str, Any] = {}
        row_values: dict[str, Any] = dict.fromkeys(self.per_row_names)
        model = self.fit.get("model")
        if model is None:
            return pd.DataFrame(columns, index), evaluated, row_values
        for name, value in zip(self.labels, model.elements, strict=False):
            node, variable = self.terms.variables.get(name), self._read_variable(name, value)
            if node is not None and node.kind == "name" and isinstance(variable, pd.Series):
                columns[str(node.value)] = variable.array
            else:
                evaluated[name] = variable
        for name in self.per_row_names:
            if (values := model.get(f"({name})")) is not None:
                row_values[name] = values.to_floats().ravel()
        return pd.DataFrame(columns, index), evaluated, row_values

    def _read_variable(self, name: str, value: RValue) -> Any:
        if "Surv" in value.classes:
            return read_surv(value)
        if len(value.shape) == 2:
            return pd.DataFrame(value.to_floats(), columns=value.get_labels(1))
        if {"POSIXct", "difftime"}.intersection(value.classes):  # R's model matrix has their numbers
            return pd.Series(value.to_floats())
        elements = make_column(read_elements(value))
        if value.type == "character" and name in self.levels:  # R's locale ordered them
            elements = pd.Categorical(elements, self.levels[name])
        return pd.Series(elements)


def _get_items(fit: RValue, name: str) -> list[tuple[str, RValue]]:
    return [] if fit.get(name) is None else fit[name].items


def _spell_levels(levels: list[str | None]) -> list[str]:
    return ["NA" if level is None else level for level in levels]


def read_row_labels(vector: RValue) -> pd.Index:
    """The names of a vector with one element for each row."""
    return parse_row_labels(vector.get_labels(0), vector.shape[0])


def parse_row_labels(names: list[str] | None, row_count: int) -> pd.Index:
    """Row names as an index. Row numbers become integers, as in a data frame."""
    if not names:
        return pd.RangeIndex(1, row_count + 1)
    is_numbered = all(name.isascii() and name.isdigit() and name == str(int(name)) for name in names)
    return pd.Index(list(map(int, names)) if is_numbered else names)


def _read_original_columns(data: RValue | None, index: pd.Index) -> dict[str, Any]:
    """The columns of the data frame that a `glm` keeps, at the rows used."""
    if data is None or "data.frame" not in data.classes:
        return {}
    frame = read_frame(data)
    rows = frame.index.astype(str).get_indexer(index.astype(str))
    return {} if (rows < 0).any() else {str(name): column.array[rows] for name, column in frame.items()}


def read_heading(table: RValue) -> list[str]:
    """The lines that R prints above a table."""
    return [line for text in table.get_strings("heading") for line in text.split("\n")]


def _read_step_path(table: RValue | None) -> StepPath | None:
    if table is None:
        return None
    heading = read_heading(table) if "Anova" in table.classes else []  # step's is never printed
    moves = [str(move) for move in read_elements(table["Step"])]
    return StepPath(heading, moves, {name: column.to_floats() for name, column in table.items[1:]})
