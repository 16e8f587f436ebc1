"""R's model frame: a formula's variables, each evaluated once, and the rows that have them all."""

import functools
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rcompat._data import Factor, LazyColumn, Matrix, UnsupportedColumn, is_large, is_missing
from rcompat._data.text_checks import diagnose_numeric_text, diagnose_whitespace
from rcompat._formula.contrasts import set_contrasts
from rcompat._formula.design import Design, sum_offsets
from rcompat._formula.evaluation import Evaluator
from rcompat._formula.model_matrix import MatrixBuilder, TermCoding, choose_term_codings
from rcompat._formula.terms import Terms
from rcompat._output.format import format_name
from rcompat._output.syntax.tree import Node
from rcompat._runtime.types import Ints
from rcompat._runtime.validation import require_memory, suggest_name, warn_user

# As in R, a missing weight or offset drops its row. A missing fold label does not.
ROW_DROPPING_ARGUMENTS = ("weights", "offset")
_MAX_RETAINED_CELLS = 2**20  # in a larger frame, converted columns are not retained

# Positions from 0, or a logical. As in R, a row where that is missing is an incomplete one.
Subset = Ints | Factor


def find_complete_rows(values: list[Any], row_count: int, subset: Subset | None) -> tuple[Ints | None, Ints]:
    """The indices of the complete rows in `subset` (None if that is every row), and of the incomplete ones."""
    missing = np.zeros(row_count, dtype=bool)
    for value in values:
        missing |= is_missing(value)
    if isinstance(subset, Factor):
        missing |= is_missing(subset)
        subset = np.flatnonzero(subset.codes)
    if subset is None:
        dropped = missing.nonzero()[0]
        return (~missing).nonzero()[0] if len(dropped) else None, dropped
    return subset[~missing[subset]], subset[missing[subset]]


class ModelFrame:
    """The variables of `terms`, from which the columns of any model within them can be built.

    As in R, variables are computed from every row; then `subset` is taken, and incomplete rows are dropped.

    Attributes
    ----------
    rows, dropped : Ints
        Positions in the table, from 0.
    per_row : dict
        The extra values given for each row, at `rows`. "offset" includes the formula's offsets.
    """

    def __init__(
        self,
        terms: Terms,
        evaluator: Evaluator,
        per_row: dict[str, Any],
        subset: Subset | None,
        drop_unused_levels: bool,
        contrasts: Mapping[str, Any] | None = None,
        codes_factors: bool = True,
    ) -> None:
        table = evaluator.table
        self.terms, self._table, self._training_state = terms, table, evaluator.training_state
        is_lazy = table.row_count * len(terms.variables) > _MAX_RETAINED_CELLS
        evaluate = functools.partial(_evaluate_lazily, evaluator) if is_lazy else evaluator.evaluate_variable
        self._variables = {name: evaluate(name, node) for name, node in terms.variables.items()}
        arguments = {f"({key})": per_row[key] for key in ROW_DROPPING_ARGUMENTS if per_row.get(key) is not None}
        self._row_filters = self._variables | arguments
        rows, self.dropped = find_complete_rows(list(self._row_filters.values()), table.row_count, subset)
        if isinstance(subset, Factor):
            self._row_filters["(subset)"] = subset
        self.row_count = table.row_count if rows is None else len(rows)
        if not self.row_count:
            raise ValueError(self._explain_no_rows())
        self._selected_rows = slice(None) if rows is None else rows
        self.index = table.index if table.index is None or rows is None else table.index[rows]
        self._factors = self._finalize_factors(drop_unused_levels, codes_factors)
        if contrasts is not None:
            self._apply_contrasts(contrasts)
        self._builder = MatrixBuilder(self._variables, self.row_count, self._selected_rows)
        self.response = self._get_response()
        if terms.offsets:
            per_row = per_row | {"offset": sum_offsets(terms, self._variables, per_row.get("offset"))}
        self.per_row = {key: None if value is None else value[self._selected_rows] for key, value in per_row.items()}

    @property
    def rows(self) -> Ints:
        return np.arange(self.row_count) if isinstance(self._selected_rows, slice) else self._selected_rows

    def get_variable(self, name: str) -> Any:
        """One variable, at the rows kept."""
        return self._variables[name][self._selected_rows]

    def find_incomplete_rows(self) -> dict[str, Ints]:
        """For each variable that made rows drop, their positions."""
        rows = {name: self.dropped[is_missing(value)[self.dropped]] for name, value in self._row_filters.items()}
        return {name: positions for name, positions in rows.items() if len(positions)}

    def get_term_codings(self, terms: Terms) -> list[TermCoding]:
        """How each term of a candidate model is coded. Equal codings have equal columns."""
        return choose_term_codings(terms, self._factors)

    def count_columns(self, coding: TermCoding) -> int:
        """How many columns a term has."""
        return self._builder.count_columns(coding)

    def build_columns(
        self, codings: list[TermCoding], intercept: bool = False, avoid_copy: bool = False
    ) -> tuple[Any, list[str], list[int]]:
        """As `MatrixBuilder.build`. With `avoid_copy`, a large matrix with no intercept may be LazyMatrix."""
        if avoid_copy and not intercept and is_large(self.row_count * sum(map(self.count_columns, codings))):
            return self._builder.build_without_copy(codings, self._table.row_count)
        return self._builder.build(codings, intercept)

    def build_matrix(self, terms: Terms, intercept: bool = False, avoid_copy: bool = False) -> tuple[Matrix, Ints]:
        """A candidate model's columns, and the term of each (from 0) apart from the intercept."""
        require_memory(self.row_count * len(terms.terms), "The model matrix")  # a lower bound, before any work per term
        values, names, widths = self.build_columns(self.get_term_codings(terms), intercept, avoid_copy)
        return Matrix(values, names, self.index), np.arange(len(widths)).repeat(widths)

    def build_design(self, terms: Terms) -> Design:
        """The Design that builds a candidate model's columns from other rows."""
        factors = {name: self._variables[name] for name in terms.used_variables if name in self._factors}
        levels = {name: (factor.levels, factor.ordered, factor.contrasts) for name, factor in factors.items()}
        other_variables = self.terms.variables.keys() - terms.variables.keys()
        training_state = {name: state for name, state in self._training_state.items() if name not in other_variables}
        return Design(terms, levels, training_state, self._table.supports_dates, self._table.uses_format_3_rules)

    def _explain_no_rows(self) -> str:
        if not len(self.dropped):
            return "subset selects no rows." if self._table.row_count else f"{self._table.argument} has no rows."
        counts = {name: len(rows) for name, rows in self.find_incomplete_rows().items()}
        most_incomplete = max(counts, key=counts.__getitem__)
        return (
            f"No row is complete: {most_incomplete} is missing in {counts[most_incomplete]} of {len(self.dropped)}. "
            "Drop that column from the data (as in R, subtracting it in the formula is not enough), or fill it in."
        )

    def _finalize_factors(self, drop_unused: bool, codes_factors: bool) -> frozenset[str]:
        """Set each factor's levels from the selected rows, check the variables, and return the factors' names."""
        used, factors = set(self.terms.used_variables), set()
        for name, value in self._variables.items():
            if isinstance(value, (np.ndarray, LazyColumn, Matrix)):
                continue
            is_response = name == self.terms.response_name
            if isinstance(value, UnsupportedColumn) and (name in used or is_response):
                raise TypeError(f"{name} {value.problem}.")
            if not isinstance(value, Factor):
                if name in used:
                    raise ValueError(f"{name} can only be the response.")
                continue
            if value.kind == "text" or (drop_unused and value.kind == "factor"):
                value = self._variables[name] = self._drop_unused_levels(name, value)
            needs_contrasts = codes_factors and not is_response and not self.terms.variables[name].is_call_to("strata")
            if len(value.levels) < 2 and needs_contrasts:
                raise ValueError(
                    f"{name} has the single level {value.levels[0]!r}, and a factor needs two. Drop it from the data."
                )
            if value.kind == "text" and (name in used or is_response):
                _check_text(name, self.terms.variables[name], value, name in used and self._table.uses_format_3_rules)
            factors.add(name)
        return frozenset(factors)

    def _drop_unused_levels(self, name: str, factor: Factor) -> Factor:
        (used,) = factor[self._selected_rows].count_levels().nonzero()
        if len(used) == len(factor.levels):
            return factor
        if isinstance(factor.contrasts, tuple):
            warn_user(f"{name} has levels without rows, so its contrast matrix no longer fits and has been dropped.")
            factor = replace(factor, contrasts=None)
        return factor.select_levels(used)

    def _apply_contrasts(self, contrasts: Mapping[str, Any]) -> None:
        """R's `contrasts.arg`. As in R, an entry for a variable that the formula lacks gives a warning."""
        if not isinstance(contrasts, Mapping):
            raise TypeError('contrasts must be a dict such as {"g": "contr.sum"}.')
        for key, specification in contrasts.items():
            name = key if key in self._variables else format_name(str(key))
            if name in self._factors:
                # Unlike C(), this argument keeps a matrix's own number of columns.
                column_count = np.shape(specification)[1] if np.ndim(specification) == 2 else None
                self._variables[name] = set_contrasts(self._variables[name], specification, name, column_count)
            elif name in self._variables:
                raise ValueError(f"contrasts names {key!r}, which is not a factor.")
            else:
                warn_user(f"contrasts names {key!r}, which is not in the formula.{suggest_name(name, self._factors)}")

    def _get_response(self) -> Any:
        name, node = self.terms.response_name, self.terms.response
        if name is None or node is None:
            return None
        if frozenset((name,)) in self.terms.terms:
            warn_user(f"The response {name} is also on the right of the formula, where it has been dropped.")
        response = self.get_variable(name)
        if node.kind == "name" and self._table.is_column(str(node.value)) and self._table.has_integers(str(node.value)):
            return response.astype(np.int64, copy=False)  # integer class labels stay integers
        return response


def _evaluate_lazily(evaluator: Evaluator, name: str, node: Node) -> Any:
    value = evaluator.evaluate_variable(name, node)
    is_column = node.kind == "name" and evaluator.table.is_column(str(node.value))
    return LazyColumn(evaluator.table, str(node.value)) if is_column and isinstance(value, np.ndarray) else value


def _check_text(name: str, node: Node, text: Factor, refuse_numbers: bool) -> None:
    """Refuse a predictor that holds numbers read as text, and warn of levels that differ only in whitespace."""
    is_intended = node.is_call_to("as.character") or node.is_call_to("ifelse")
    if refuse_numbers and not is_intended and (problem := diagnose_numeric_text(text)):
        subject = repr(node.value) if node.kind == "name" else name
        raise ValueError(f"Column {subject} {problem}. If its values are categories, write factor({name}).")
    if problem := diagnose_whitespace(text):
        warn_user(f"{name} {problem}.")
