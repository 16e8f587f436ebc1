"""A fitted Cox model on its training rows: what residuals, predictions, curves and diagnostics are computed from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rcompat._data import DataTable
from rcompat._runtime import Floats, Ints
from rcompat._survival.cox_design import CoxDesign, match_strata
from rcompat._survival.hazards import Hazards, RiskSets
from rcompat._survival.sample import SurvivalSample


class NewRows(NamedTuple):
    """Rows to predict for."""

    columns: Floats  # (p, rows), less the training means
    offset: Floats


@dataclass(eq=False)
class CoxModel:
    """The estimates of a fit, with the training predictors, which are built only when they are needed."""

    design: CoxDesign
    sample: SurvivalSample
    offset: Floats
    efron: bool
    coefficients: Floats  # 0 where aliased
    means: Floats
    covariance: Floats  # the robust one, if the fit has one
    naive_covariance: Floats
    predictor: Floats  # of the centered columns, with the offset
    build_columns: Callable[[], Floats]

    @cached_property
    def columns(self) -> Floats:
        """The training predictors less `means`, as (p, rows)."""
        columns = self.build_columns()
        columns -= self.means[:, None]
        return columns

    @cached_property
    def reference_offset(self) -> float:
        """The offset of the subject whose hazard is the baseline."""
        if np.isnan(self.offset).any():
            raise ValueError(
                "This needs the training offsets, which R did not save with the fit. "
                "Refit with update(fit, data=...), or fit it in R with model = TRUE."
            )
        return float(np.average(self.offset, weights=self.sample.weights))

    @cached_property
    def hazards(self) -> Hazards:
        return self.compute_hazards(RiskSets(self.sample, self.efron))

    def compute_hazards(self, risk_sets: RiskSets) -> Hazards:
        """Evaluate the model on other slots or under another rule for ties."""
        return Hazards(risk_sets, self.predictor - self.reference_offset)

    def read_new_rows(self, table: DataTable) -> NewRows:
        columns, offset = self.design.read_columns(table)
        columns -= self.means[:, None]
        return NewRows(columns, np.zeros(table.row_count) if offset is None else offset)

    def read_new_strata(self, table: DataTable) -> Ints:
        """Return the training stratum of each row, and -1 where it is missing."""
        strata = self.design.read_strata(table)
        return (
            np.zeros(table.row_count, np.int64) if strata is None else match_strata(strata, self.sample.stratum_names)
        )

    def compute_relative_risks(self, rows: NewRows) -> Floats:
        """Return the factors by which the hazards of `rows` exceed the baseline."""
        return np.exp(compute_predictor(rows.columns, self.coefficients) + rows.offset - self.reference_offset)


def compute_predictor(columns: Floats, coefficients: Floats) -> Floats:
    """Return `coefficients @ columns`. Unlike BLAS, the loop gives equal rows equal results, which tie exactly."""
    predictor = np.zeros(columns.shape[1])
    for coefficient, column in zip(coefficients, columns, strict=True):
        predictor += coefficient * column
    return predictor


def compute_quadratic_forms(columns: Floats, matrix: Floats) -> Floats:
    """Return `v @ matrix @ v` for each `v` of `columns.T`."""
    return np.einsum("jn,jn->n", columns, matrix @ columns)


class BaselineHazard:
    """The cumulative baseline hazard by slot, and the two sums from which Tsiatis's variance of it follows."""

    def __init__(self, model: CoxModel, hazards: Hazards) -> None:
        self._model, self._hazards = model, hazards
        self.cumulative = hazards.risk_sets.accumulate(hazards.increments)

    @cached_property
    def _variance_sums(self) -> tuple[Floats, Floats]:
        hazards, accumulate = self._hazards, self._hazards.risk_sets.accumulate
        mean_increments = hazards.sum_term_means(self._model.columns, 1 / hazards.denominators)
        return accumulate(hazards.variance_increments), accumulate(mean_increments)

    def compute_variances(self, columns: Floats, slots: Ints) -> Floats:
        """Return the variance of a subject's cumulative hazard at `slots`, divided by its squared relative risk."""
        variances, mean_integrals = self._variance_sums
        gradients = columns * self.cumulative[slots] - mean_integrals[:, slots]
        return variances[slots] + compute_quadratic_forms(gradients, self._model.covariance)
