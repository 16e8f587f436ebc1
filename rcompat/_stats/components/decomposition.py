"""The components of PCR and PLS.

Both methods depend on the rows only through their cross-products, so they give the same coefficients for the centred
data and for its R factor.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rcompat._linalg import compute_householder_factor, compute_r_factor
from rcompat._runtime import Floats, Ints, storable

_EPSILON = float(np.finfo(np.float64).eps)
_CONSTANT_TOLERANCE = 1e-14  # a column is constant if its standard deviation is at most this fraction of its mean


class ComponentOptions(NamedTuple):
    """The arguments of `pcr` or `plsr` that each cross-validation segment reuses."""

    method: str
    component_count: int
    scale: bool | Floats
    center: bool
    names: list[str]  # of the predictors, for messages


@storable("components")
@dataclass(eq=False)
class Components:
    """A model of m responses on a components of p predictors. Components beyond the rank of x are zero."""

    projection: Floats  # (p, a): maps the scaled and centred predictors to the scores
    loadings: Floats  # (p, a)
    loading_weights: Floats | None  # (p, a), for PLS
    y_loadings: Floats  # (m, a)
    x_means: Floats  # (p,), after scaling; zero without centring
    y_means: Floats  # (m,)
    scale: Floats | None  # (p,)

    def standardize(self, x: Floats) -> Floats:
        """Copy `x`, scaled and centred as the training rows were."""
        standardized = x / (1.0 if self.scale is None else self.scale)
        standardized -= self.x_means
        return standardized

    def compute_scores(self, x: Floats) -> Floats:
        """The (n, a) scores of the rows `x`."""
        return self.standardize(x) @ self.projection

    def predict_from_scores(self, scores: Floats) -> Floats:
        """The (n, m, a) predictions of the models with 1 to a components."""
        predictions = scores[:, None, :] * self.y_loadings
        np.cumsum(predictions, axis=2, out=predictions)
        predictions += self.y_means[:, None]
        return predictions


def fit_components(x: Floats, y: Floats, options: ComponentOptions) -> tuple[Components, float]:
    """Fit the (n, m) responses `y`. Return the model and the total sum of squares of the standardized `x`.

    The centred rows themselves are decomposed, which gives the principal components the signs that they have in R.
    """
    x_means, y_means = x.mean(axis=0), y.mean(axis=0)
    standardized = x - x_means
    scale = _choose_scale(standardized, x_means, len(x), options)
    if not options.center:
        standardized[:], x_means, y_means = x, np.zeros_like(x_means), np.zeros_like(y_means)
    if scale is not None:
        standardized /= scale
        x_means /= scale
    total_squares = float(np.einsum("ij,ij->", standardized, standardized))
    return Components(*_decompose(standardized, y - y_means, options), x_means, y_means, scale), total_squares


def fit_components_to_rows(x: Floats, y: Floats, rows: Ints, options: ComponentOptions) -> tuple[Components, Floats]:
    """Fit the response `y` on `rows` through their R factor. Return the model and its RSS for 1 to a components."""
    r_factor = compute_r_factor(x, y, rows=rows)
    means, centered = r_factor[0, 1:] / r_factor[0, 0], r_factor[1:, 1:]
    scale = _choose_scale(centered[:, :-1], means[:-1], len(rows), options)
    reduced, means = (centered, means) if options.center else (r_factor[:, 1:], np.zeros_like(means))
    divisor = 1.0 if scale is None else scale
    reduced_x, reduced_y = reduced[:, :-1] / divisor, reduced[:, -1:]
    model = Components(*_decompose(reduced_x, reduced_y, options), means[:-1] / divisor, means[-1:], scale)
    residuals = reduced_y - np.cumsum(reduced_x @ model.projection * model.y_loadings, axis=1)
    return model, np.einsum("ij,ij->j", residuals, residuals)


def _choose_scale(centered: Floats, means: Floats, row_count: int, options: ComponentOptions) -> Floats | None:
    if not isinstance(options.scale, bool):
        return options.scale
    if not options.scale:
        return None
    deviations: Floats = np.sqrt(np.einsum("ij,ij->j", centered, centered) / (row_count - 1))
    constant_columns = np.flatnonzero(deviations <= _CONSTANT_TOLERANCE * np.abs(means))
    if len(constant_columns):
        name = options.names[constant_columns[0]]
        raise ValueError(f"Column {name!r} is constant, so scale=True cannot scale it. Drop it, or pass scale=False.")
    return deviations


def _decompose(x: Floats, y: Floats, options: ComponentOptions) -> tuple[Floats, Floats, Floats | None, Floats]:
    """The projection, loadings, loading weights and response loadings of standardized data."""
    if options.method == "svdpc":
        return _extract_principal_components(x, y, options.component_count)
    projection, loadings, weights, y_loadings = _extract_pls_components(x, y, options.component_count)
    if options.method == "simpls":  # for one response it differs only in having scores of unit norm
        norms = np.linalg.norm(x @ projection, axis=0)
        return projection / np.where(norms > 0, norms, 1.0), loadings * norms, None, y_loadings * norms
    return projection, loadings, weights, y_loadings


def _extract_principal_components(x: Floats, y: Floats, count: int) -> tuple[Floats, Floats, None, Floats]:
    left_vectors, singular_values, right_vectors = np.linalg.svd(x, full_matrices=False)
    is_null = singular_values[:count] <= _EPSILON * max(x.shape) * singular_values[0]
    y_loadings = y.T @ left_vectors[:, :count] / np.where(is_null, np.inf, singular_values[:count])
    loadings = right_vectors[:count].T.copy()
    return loadings, loadings, None, y_loadings


def _extract_pls_components(x: Floats, y: Floats, count: int) -> tuple[Floats, Floats, Floats, Floats]:
    """NIPALS with deflation of both `x` and `y`, which keeps the scores orthogonal to working precision."""
    column_count, stacked = x.shape[1], np.hstack([x, y])
    if len(stacked) > stacked.shape[1]:
        stacked = compute_householder_factor(stacked)
    x, y = stacked[:, :column_count], stacked[:, column_count:]
    null_norm = _EPSILON * max(x.shape) * np.linalg.norm(x)
    projection, weights = np.zeros((2, count, column_count))
    loadings = np.zeros((count, stacked.shape[1]))
    for index in range(count):
        covariances = x.T @ y
        direction = covariances[:, 0] if y.shape[1] == 1 else np.linalg.svd(covariances, full_matrices=False)[0][:, 0]
        direction = direction / (np.linalg.norm(direction) or 1.0)
        scores = x @ direction
        if np.linalg.norm(scores) <= null_norm:
            break
        weights[index], loadings[index] = direction, scores @ stacked / (scores @ scores)
        projection[index] = direction - loadings[:index, :column_count] @ direction @ projection[:index]
        stacked -= np.outer(scores, loadings[index])
    return projection.T, loadings[:, :column_count].T, weights.T, loadings[:, column_count:].T
