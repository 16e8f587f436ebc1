"""Predictions of an `lm` or `glm` on the scale of the linear predictor."""

from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import read_column_indices
from rcompat._inputs import as_column, as_numbers, as_table
from rcompat._inputs.rows import evaluate_in_table, read_per_row_values
from rcompat._linalg import invert_triangular
from rcompat._output.labels import attach_index
from rcompat._runtime.types import Floats
from rcompat._runtime.validation import warn_user
from rcompat._stats.least_squares import compute_linear_predictor
from rcompat._stats.linear_fit import LinearFit

_ESTIMABILITY_TOLERANCE = 1e-6  # the relative amount by which a new row may violate the aliasing relations


class Prediction:
    """A fit evaluated at the rows of `newdata`, or at its training rows if that is None."""

    def __init__(self, fit: LinearFit, newdata: Any) -> None:
        self.fit, self.is_training = fit, newdata is None
        if self.is_training:
            self.eta = fit._eta
            return
        self.table = as_table(newdata.to_dict() if isinstance(newdata, pd.Series) else newdata, "newdata")
        assert fit._coding.design is not None
        matrix, formula_offset = fit._coding.design.build_predictors(self.table)
        self.x = matrix.values
        with np.errstate(invalid="ignore"):
            self.eta = compute_linear_predictor(self.x, fit._solution.coefficients, fit.terms.intercept)
        if formula_offset is not None:
            self.eta += formula_offset
        if fit._source.per_row["offset"] is not None:
            self.eta += self._evaluate_offset(fit._source.per_row["offset"])
        if fit.rank < len(fit.assign):
            self._warn_if_not_estimable()

    def label_rows(self, values: Floats, columns: list[str] | None = None) -> Any:
        """Attach the rows' labels to `values`, which has one row for each prediction."""
        if self.is_training:
            return self.fit._label_rows(values, columns, padded=True)
        return attach_index(values, self.table.index, columns)

    def compute_unscaled_variances(self) -> Floats:
        """The variance of each linear predictor, divided by the dispersion."""
        return self.fit._compute_unscaled_variances(self._get_predictors())

    @np.errstate(invalid="ignore")
    def split_by_term(self, requested_terms: Any) -> tuple[Floats, Floats, list[str]]:
        """Each term's contribution (centred if there is an intercept), its unscaled variance, and the labels."""
        fit, labels = self.fit, self.fit.terms.labels
        is_all = requested_terms is None
        term_indices = range(len(labels)) if is_all else read_column_indices(requested_terms, "terms", labels)
        x = self._get_predictors()
        if fit.terms.intercept:
            training_x = x if self.is_training else fit._build_predictors()
            x = x - training_x.mean(axis=0)
        estimable, inverse = fit._solution.estimable, invert_triangular(fit._solution.r_factor)
        contributions, variances = np.empty((2, len(x), len(term_indices)))
        for index, term_index in enumerate(term_indices):
            is_in_term = fit.assign[estimable] == term_index + 1
            block = x[:, estimable[is_in_term] - fit.terms.intercept]
            contributions[:, index] = block @ fit._solution.coefficients[estimable[is_in_term]]
            variances[:, index] = np.square(block @ inverse[is_in_term]).sum(axis=1)
        return contributions, variances, [labels[term_index] for term_index in term_indices]

    def read_nonnegative_values(self, value: Any, argument: str) -> Floats:
        """Read one number for all predictions or one for each. A Series must be labelled as the rows are."""
        if isinstance(value, str) and not self.is_training:
            value = self._evaluate_text(value, argument)
        if np.isscalar(value):
            column = as_column([value], argument)
        else:
            index = self.fit._source.get_index(self.fit._rows) if self.is_training else self.table.row_labels
            column = as_column(value, argument, len(self.eta), index)
        numbers = as_numbers(column, argument)
        if (numbers < 0).any():
            raise ValueError(f"{argument} must not be negative.")
        return numbers

    def _get_predictors(self) -> Floats:
        return self.fit._build_predictors() if self.is_training else self.x

    def _evaluate_text(self, text: str, argument: str) -> Any:
        assert self.fit._coding.design is not None
        return evaluate_in_table(text, argument, self.table, "new", self.fit._coding.design.training_state)

    def _evaluate_offset(self, offset: Any) -> Floats:
        if not isinstance(offset, str):
            raise ValueError(
                "The fit's offset was given as numbers, so newdata has none. "
                'Fit with offset(...) in the formula, or with a column name such as offset="exposure".'
            )
        return read_per_row_values(self._evaluate_text(offset, "offset"), "offset", None, None)

    @np.errstate(invalid="ignore")
    def _warn_if_not_estimable(self) -> None:
        solution = self.fit._solution
        columns = np.column_stack([np.ones(len(self.x)), self.x]) if self.fit.terms.intercept else self.x
        estimable, aliased = columns[:, solution.estimable], np.delete(columns, solution.estimable, axis=1)
        column_scales = np.linalg.norm(solution.r_factor, axis=0) / np.sqrt(len(self.fit._rows))
        thresholds = _ESTIMABILITY_TOLERANCE * ((np.abs(estimable) + column_scales) @ np.abs(solution.aliases))
        violation_count = (np.abs(aliased - estimable @ solution.aliases) > thresholds).any(axis=1).sum()
        if violation_count:
            warn_user(
                f"The fit has aliased columns, and {violation_count} of the rows of newdata break the relations that "
                "alias them. Those predictions depend on the order of the terms."
            )
