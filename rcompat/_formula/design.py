"""Building a formula's columns from rows other than the training ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rcompat._data import DataTable, Factor, Matrix, apply_type_rules, as_numbers, is_missing
from rcompat._formula.evaluation import Evaluator
from rcompat._formula.functions.arguments import broadcast_rows
from rcompat._formula.model_matrix import MatrixBuilder, choose_term_codings
from rcompat._formula.terms import Terms
from rcompat._runtime.serialization import storable
from rcompat._runtime.types import Floats
from rcompat._runtime.validation import suggest_name


@storable(
    "design",
    renamed={"learned": "training_state", "knows_dates": "supports_dates"},
    added={"supports_dates": False, "uses_format_3_rules": False},
)
@dataclass(eq=False)
class Design:
    """A formula with its training state.

    `factors` has each factor's levels, whether it is ordered, and its contrasts. `training_state` has the values that
    whole-column functions such as `poly`, `scale` and `mean` computed.
    """

    terms: Terms
    factors: dict[str, tuple[list[str], bool, Any]]
    training_state: dict[str, dict[str, Any]]
    supports_dates: bool
    uses_format_3_rules: bool

    def has_predictor_columns(self, table: DataTable) -> bool:
        """Whether the table has every column that the predictors are made from."""
        return all(
            column in table
            for name in self.terms.used_variables
            for column in self.terms.variables[name].list_column_names()
        )

    def build_predictors(self, table: DataTable) -> tuple[Matrix, Floats | None]:
        """The predictors, without an intercept, and the offset. Rows with missing values stay, as NaN."""
        table.infer_row_count(
            column for name in self.terms.used_variables for column in self.terms.variables[name].list_column_names()
        )
        evaluator = self._make_evaluator(table)
        variables = {
            name: evaluator.evaluate_variable(name, self.terms.variables[name]) for name in self.terms.used_variables
        }
        matrix = self.build_matrix(variables, table.row_count, slice(None), table.argument)
        matrix.index = table.index
        return matrix, sum_offsets(self.terms, variables)

    def evaluate_response(self, table: DataTable) -> Any:
        """The response of new rows, scaled or cut as the training one was."""
        assert self.terms.response is not None
        table.infer_row_count(self.terms.response.list_column_names())
        return self._make_evaluator(table).evaluate_variable(str(self.terms.response_name), self.terms.response)

    def _make_evaluator(self, table: DataTable) -> Evaluator:
        table = apply_type_rules(table, self.supports_dates, self.uses_format_3_rules)
        return Evaluator(table, "new", self.training_state)

    def build_matrix(
        self, variables: dict[str, Any], row_count: int, rows: Any, argument: str, avoid_copy: bool = False
    ) -> Matrix:
        """The predictors at `row_count` of the `rows` of evaluated variables. With `avoid_copy`, it may be lazy."""
        conformed = {
            name: self._conform_variable(name, variables[name], rows, argument) for name in self.terms.used_variables
        }
        builder = MatrixBuilder(conformed, row_count, rows)
        codings = choose_term_codings(self.terms, frozenset(self.factors))
        if avoid_copy and conformed:
            values, names, _ = builder.build_without_copy(codings, len(next(iter(conformed.values()))))
        else:
            values, names, _ = builder.build(codings)
        return Matrix(values, names)

    def _conform_variable(self, name: str, value: Any, rows: Any, argument: str) -> Any:
        if name not in self.factors:
            return value if isinstance(value, np.ndarray | Matrix) else as_numbers(value, f"{name} in {argument}")
        levels, ordered, contrasts = self.factors[name]
        if isinstance(value, Factor):
            codes = value.match_level_format(levels).recode(levels)
            unseen = value.codes[rows][((codes < 0) & (value.codes >= 0))[rows]]
            if len(unseen):
                level = value.levels[unseen[0]]
                raise ValueError(
                    f"{name} in {argument} has the level {level!r}, which the training data did not have."
                    + (suggest_name(level, levels[:1000]) or " Drop those rows, or refit with them.")
                )
        elif is_missing(value).all():
            codes = np.full(len(value), -1)
        else:
            raise ValueError(
                f"{name} was a factor in the training data (levels {', '.join(levels[:5])}), but is not in "
                f"{argument}. Give it the same type."
            )
        return Factor(codes, levels, ordered, contrasts=contrasts)


def sum_offsets(terms: Terms, variables: dict[str, Any], given: Any = None) -> Floats | None:
    """The sum of the formula's offsets and the `given` one."""
    parts = [np.asarray(variables[name]) for name in terms.offsets]
    if not parts:
        return given
    total = np.sum(broadcast_rows(*parts, *([] if given is None else [given])), axis=0)
    return total[:, 0] if total.shape[1:] == (1,) else total
