"""Newton's method with step halving for the partial likelihood, stopping where R's `coxph` stops."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rcompat._runtime import Bools, Floats, storable, warn_user
from rcompat._survival.hazards import Hazards, RiskSets

_ROUNDING_PER_EVENT = 1e-14  # the error in the information of a standardized column that is constant in each risk set


@storable("cox_control")
@dataclass(frozen=True)
class CoxControl:
    """The settings of R's `coxph.control`."""

    eps: float = 1e-9
    toler_chol: float = float(np.finfo(float).eps ** 0.75)
    iter_max: int = 20
    toler_inf: float = math.sqrt(1e-9)
    timefix: bool = True


class Iterate(NamedTuple):
    """The partial likelihood and its derivatives at some coefficients."""

    coefficients: Floats
    log_likelihood: float  # NaN if it or a derivative overflows
    score: Floats
    covariance: Floats  # a generalized inverse of the information, zero in the rows of aliased columns

    @property
    def newton_step(self) -> Floats:
        return self.covariance @ self.score

    @property
    def is_aliased(self) -> Bools:
        return self.covariance.diagonal() == 0


class NewtonResult(NamedTuple):
    initial: Iterate
    final: Iterate
    iteration_count: int
    converged: bool


class CoxProblem(NamedTuple):
    """A partial likelihood to maximize. `scales` are the spreads of the centered `columns`, to detect aliasing."""

    risk_sets: RiskSets
    columns: Floats
    scales: Floats
    offset: Floats | float
    control: CoxControl

    @np.errstate(all="ignore")
    def evaluate(self, coefficients: Floats) -> Iterate:
        """Return the likelihood, score and covariance at `coefficients`."""
        hazards = Hazards(self.risk_sets, coefficients @ self.columns + self.offset)
        score = self.columns @ hazards.predictor_scores
        scale_products = np.outer(self.scales, self.scales)
        information = hazards.compute_information(self.columns) / scale_products
        if not np.isfinite(information.sum() + score.sum() + hazards.log_likelihood):
            return Iterate(coefficients, math.nan, score, np.zeros_like(information))
        min_pivot = max(
            self.control.toler_chol * information.diagonal().max(initial=0),
            _ROUNDING_PER_EVENT * self.risk_sets.term_weights.sum(),
        )
        covariance = invert_semidefinite(information, min_pivot) / scale_products
        return Iterate(coefficients, float(hazards.log_likelihood), score, covariance)

    def maximize(self, initial_coefficients: Floats | None = None) -> NewtonResult:
        """Iterate until the relative change in the log likelihood is at most `control.eps`."""
        best = initial = self.evaluate(
            np.zeros(len(self.columns)) if initial_coefficients is None else initial_coefficients
        )
        if math.isnan(initial.log_likelihood):
            raise ValueError("The risk scores overflow at the initial coefficients. Reduce init or the offset.")
        if initial.is_aliased.all() or self.control.iter_max == 0:
            return NewtonResult(initial, initial, 0, True)
        has_start_times = self.risk_sets.sample.start is not None
        coefficients, halving_count = best.coefficients + best.newton_step, 0
        for iteration in range(1, self.control.iter_max + 1):
            trial = self.evaluate(coefficients)
            change = trial.log_likelihood - best.log_likelihood
            # For start-stop times R does not accept convergence at a shortened step.
            if abs(change) <= self.control.eps * abs(trial.log_likelihood) and not (has_start_times and halving_count):
                return NewtonResult(initial, trial, iteration, True)
            # With start-stop times, R's one-step estimate is the full step, even if the likelihood decreases.
            if change >= 0 or (has_start_times and self.control.iter_max == 1 and math.isfinite(change)):
                best, halving_count = trial, 0
                coefficients = best.coefficients + best.newton_step
            else:
                halving_count += 1
                coefficients = (coefficients + halving_count * best.coefficients) / (halving_count + 1)
        return NewtonResult(initial, best, self.control.iter_max + (not has_start_times), False)

    def warn_if_divergent(self, result: NewtonResult) -> None:
        """Give R's warning for an iteration that did not converge, or for a coefficient that is still moving."""
        control, final = self.control, result.final
        if control.iter_max <= 1:
            return
        if not result.converged:
            warn_user("Ran out of iterations and did not converge")
            return
        steps, sizes = np.abs(final.newton_step), np.abs(final.coefficients)
        if self.risk_sets.sample.start is None:
            subject, is_moving = "coefficient", (steps > control.eps) & (steps > control.toler_inf * sizes)
        else:
            subject, is_moving = "beta", steps > control.toler_inf * (1 + sizes)
        if is_moving.any():
            numbers = ",".join(map(str, np.flatnonzero(is_moving) + 1))
            warn_user(f"Loglik converged before variable  {numbers} ; {subject} may be infinite. ")


def invert_semidefinite(matrix: Floats, min_pivot: float) -> Floats:
    """Invert on the columns whose Cholesky pivot, in the given order, exceeds `min_pivot`. The rest is zero."""
    try:
        if (np.linalg.cholesky(matrix).diagonal() ** 2 > min_pivot).all():
            return _invert_definite(matrix)
    except np.linalg.LinAlgError:
        pass  # a pivot is not positive; the elimination below finds which
    remainder, independent = matrix.copy(), []
    for j in range(len(matrix)):
        if remainder[j, j] > min_pivot:
            independent.append(j)
            remainder[j:, j:] -= np.outer(remainder[j:, j], remainder[j, j:] / remainder[j, j])
    inverse, block = np.zeros_like(matrix), np.ix_(independent, independent)
    inverse[block] = _invert_definite(matrix[block])
    return inverse


def _invert_definite(matrix: Floats) -> Floats:
    inverse = np.linalg.inv(matrix)
    return (inverse + inverse.T) / 2


def center_columns(columns: Floats, risk_sets: RiskSets) -> tuple[Floats, Floats]:
    """Center `columns` in place, apart from those with only the values -1, 0 and 1. Return their means and scales.

    As in R, the means are weighted only for right-censored times. A scale is a mean absolute deviation.
    """
    sample = risk_sets.sample
    weights = sample.weights if sample.start is None else np.ones(len(sample.stop))
    shares = weights / weights.sum()
    means, scales = np.zeros(len(columns)), np.ones(len(columns))
    for j, column in enumerate(columns):
        if column[0] in (-1, 0, 1) and (np.sign(column) == column).all():
            continue
        means[j] = column @ shares
        column -= means[j]
        scales[j] = np.abs(column) @ shares or 1.0
    return means, scales
