"""IRLS on several models at once, by the normal equations, which amortizes the overhead of each NumPy call.

A model gets a NaN deviance, and is left to `fit_glm`, if its columns are nearly aliased, if a step gives invalid
means, or if it does not converge.
"""

from typing import Any, NamedTuple

import numpy as np

from rcompat._runtime import STOP, Bools, Floats, Ints
from rcompat._stats.gram import IrlsMatrix, form_dense_normal_equations
from rcompat._stats.irls import GlmControl, GlmLikelihood

_MIN_PIVOT = 1e-9  # the smallest Cholesky pivot, relative to its diagonal entry, that the normal equations allow


class BatchResult(NamedTuple):
    """One entry or row for each model of a batch."""

    deviance: Floats  # NaN if the model needs `fit_glm`
    eta: Floats


class DenseBatch(NamedTuple):
    """The model matrices of a batch, as one array of models x columns x rows."""

    columns: Floats

    @property
    def model_count(self) -> int:
        return len(self.columns)

    def select_models(self, mask: Bools) -> "DenseBatch":
        return DenseBatch(self.columns[mask])

    def form_normal_equations(self, weights: Floats, residuals: Floats) -> tuple[Floats, Floats]:
        """Compute X'WX and X'Wr for each model."""
        return form_dense_normal_equations(self.columns, weights, residuals)

    def multiply(self, coefficients: Floats) -> Floats:
        """Compute X b for each model."""
        return (coefficients[:, None] @ self.columns)[:, 0]


class SingleBatch(NamedTuple):
    """A batch of one model, whose matrix may have sparse columns."""

    design: IrlsMatrix
    model_count: int = 1

    def select_models(self, mask: Bools) -> "SingleBatch":
        return self

    def form_normal_equations(self, weights: Floats, residuals: Floats) -> tuple[Floats, Floats]:
        gram, gradient = self.design.form_normal_equations(weights.ravel(), residuals.ravel())
        return gram[None], gradient[None]

    def multiply(self, coefficients: Floats) -> Floats:
        return self.design.multiply(coefficients)


@np.errstate(all="ignore")
def fit_batch(
    batch: DenseBatch | SingleBatch,
    likelihood: GlmLikelihood,
    offset: Floats | None,
    etastart: Floats,
    control: GlmControl,
    task_status: Ints,
) -> BatchResult:
    """Fit each model of `batch` with the iterates and the stopping rule of R's `glm.fit`."""
    mu, previous_deviance, _ = likelihood.evaluate(etastart)
    eta: Floats = np.zeros(len(likelihood.y)) if offset is None else offset
    weights, residuals = likelihood.compute_working_values(etastart, mu)
    residuals = residuals + (etastart - eta)
    active = np.arange(batch.model_count)
    result = BatchResult(np.full(len(active), np.nan), np.empty((len(active), len(likelihood.y))))
    for iteration in range(control.maxit):
        gram, gradient = batch.form_normal_equations(weights, residuals)
        is_stable = replace_unstable_matrices(gram) if iteration == 0 else np.True_
        try:
            steps: Any = np.linalg.solve(gram, gradient[..., None])[..., 0]
        except np.linalg.LinAlgError:
            break
        eta = eta + batch.multiply(steps)
        mu, deviance, is_valid = likelihood.evaluate(eta)
        is_regular = is_stable & is_valid & np.isfinite(deviance)
        is_done = is_regular & control.has_converged(deviance, previous_deviance)
        result.deviance[active[is_done]], result.eta[active[is_done]] = deviance[is_done], eta[is_done]
        continues = is_regular & ~is_done
        if task_status[STOP] or not continues.any():
            break
        if not continues.all():
            batch, active = batch.select_models(continues), active[continues]
            eta, mu, deviance = eta[continues], mu[continues], deviance[continues]
        previous_deviance = deviance
        weights, residuals = likelihood.compute_working_values(eta, mu)
    return result


def replace_unstable_matrices(grams: Floats) -> Bools:
    """Find which Gram matrices in a stack are far enough from singular, and overwrite the rest with the identity."""
    diagonals = grams.diagonal(axis1=1, axis2=2)
    identity = np.eye(diagonals.shape[1])
    ridge = identity * (1e-3 * _MIN_PIVOT * diagonals + (diagonals == 0))[:, None]  # one singular matrix would fail all
    try:
        pivots = np.linalg.cholesky(grams + ridge).diagonal(axis1=1, axis2=2) ** 2
    except np.linalg.LinAlgError:
        pivots = np.zeros(diagonals.shape)
    is_stable: Any = ((pivots > _MIN_PIVOT * diagonals) & (diagonals > 0)).all(axis=1)
    grams[~is_stable] = identity
    return is_stable
