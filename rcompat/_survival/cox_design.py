"""The predictor columns of a Cox model: those of a model with an intercept, less the intercept and the strata."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import DataTable, Factor, as_table
from rcompat._formula import Design, Evaluator, ModelFrame, Terms
from rcompat._inputs import Coding, require_finite
from rcompat._runtime import Floats, Ints, storable
from rcompat._survival.sample import combine_factors, find_strata_terms, find_strata_variables


@storable("cox_design")
@dataclass(eq=False)
class CoxDesign:
    """How to build the columns and strata of `terms` from a table."""

    terms: Terms
    design: Design  # of the terms that `select_coded_terms` keeps
    design_columns: Ints  # the columns of `design` that have coefficients
    names: list[str]
    assign: Ints  # for each coefficient, the index of its term in `terms.terms`

    @property
    def term_columns(self) -> dict[str, Ints]:
        """The coefficients of each term that has any, by its label."""
        return {self.terms.labels[term]: np.flatnonzero(self.assign == term) for term in np.unique(self.assign)}

    def read_columns(self, table: DataTable) -> tuple[Floats, Floats | None]:
        """Return a new (p, rows) array of the predictors, NaN where missing, and the offset."""
        matrix, offset = self.design.build_predictors(table)
        return _select_columns(matrix.values, self.design_columns), offset

    def build_columns(self, frame: ModelFrame) -> Floats:
        """Return a new (p, rows) array of the predictors in the training rows."""
        return _select_columns(frame.build_matrix(self.design.terms)[0].values, self.design_columns)

    def can_read_strata(self, table: DataTable) -> bool:
        """Whether the model has strata and `table` has all their variables."""
        nodes = [self.terms.variables[name] for name in find_strata_variables(self.terms)]
        return bool(nodes) and all(column in table for node in nodes for column in node.list_column_names())

    def read_strata(self, table: DataTable) -> Factor | None:
        """Evaluate the `strata()` terms on new rows."""
        return evaluate_strata(self.terms, Evaluator(table, "new", self.design.training_state))


def build_design(frame: ModelFrame, terms: Terms) -> tuple[CoxDesign, Coding, Floats]:
    """Code `terms` on `frame`. Return the design, the coding that it wraps, and a new (p, rows) array."""
    coded_terms, strata_terms = select_coded_terms(terms), find_strata_terms(terms)
    matrix, coded_assign = frame.build_matrix(coded_terms)
    require_finite(matrix, "the model matrix")
    column_terms = [coded_terms.terms[index] for index in coded_assign]
    columns = np.flatnonzero([term not in strata_terms for term in column_terms])
    term_indices = {term: index for index, term in enumerate(terms.terms)}
    assign = np.array([term_indices[column_terms[column]] for column in columns], dtype=np.int64)
    names = [(matrix.names or [])[column] for column in columns]
    design = CoxDesign(terms, frame.build_design(coded_terms), columns, names, assign)
    return design, Coding(matrix.names, matrix.shape[1], design.design), _select_columns(matrix.values, columns)


def select_coded_terms(terms: Terms) -> Terms:
    """Add the intercept, and remove the strata terms apart from those that set an interaction's contrasts."""
    strata_terms = find_strata_terms(terms)
    if terms.intercept and not strata_terms:
        return terms
    predictors = frozenset().union(*(term for term in terms.terms if term not in strata_terms))
    return replace(terms, terms=[term for term in terms.terms if term & predictors], intercept=True)


def _select_columns(matrix: Floats, columns: Ints) -> Floats:
    return np.ascontiguousarray(matrix.T if len(columns) == matrix.shape[1] else matrix.T[columns])


def evaluate_strata(terms: Terms, evaluator: Evaluator) -> Factor | None:
    """Return each row's stratum under the `strata()` terms, or None if there are none."""
    return combine_factors(
        [evaluator.evaluate_variable(name, terms.variables[name]) for name in find_strata_variables(terms)]
    )


def match_strata(strata: Factor, training_names: list[str]) -> Ints:
    """Return the index of each new row's stratum among `training_names`, and -1 where it is missing."""
    codes = strata.recode(training_names)
    is_unknown = (codes < 0) & (strata.codes >= 0)
    if is_unknown.any():
        unknown, known = strata.levels[strata.codes[is_unknown.argmax()]], ", ".join(map(repr, training_names[:10]))
        raise ValueError(f"The stratum {unknown!r} of a new row is not among the training data's: {known}.")
    return codes


def read_newdata(newdata: Any) -> DataTable:
    """Wrap new rows. A Series is one row."""
    return as_table(newdata.to_dict() if isinstance(newdata, pd.Series) else newdata, "newdata")


def name_new_rows(index: pd.Index | None, row_count: int) -> list[str]:
    """Return the labels of new rows. Rows without labels are numbered from 1, as in R."""
    numbers = pd.RangeIndex(row_count)
    return list(map(str, numbers + 1 if index is None or index.equals(numbers) else index))
