"""Upper bounds on the gradient of every column, so that a KKT check reads few columns in full.

Gradients are linear in the residuals, and are known to within `errors` at earlier reference residuals. The current
residuals are a multiple of those plus a remainder, whose effect the Cauchy-Schwarz inequality bounds without reading
x. If too many bounds then exceed the threshold, the effect of the remainder is estimated from the quantized columns,
and the current residuals become the reference.
"""

import math
from typing import NamedTuple

from pyglmnet_compat._kernels.array_types import Bools1D, Floats1D, Floats2D, Int8s1D, Int16s1D
from pyglmnet_compat._kernels.matrix.columns import PREFETCH_DISTANCE, ColumnMatrix, compute_column_dot
from pyglmnet_compat._kernels.matrix.quantized import QuantizedColumns, estimate_dots
from pyglmnet_compat._kernels.state import SCREENED_OUT, SolverState
from rcompat._jit import jitable, vectorized
from rcompat._runtime import Floats

# Computing one exact gradient costs about as much as this many estimates.
_ESTIMATES_PER_GRADIENT = 20


class GradientBounds(NamedTuple):
    quantized_x: QuantizedColumns
    centers: Floats1D
    inverse_scales: Floats1D
    reference_residuals: Floats2D  # (responses, rows)
    is_reference_current: Bools1D  # (responses,)
    estimates: Floats2D  # (responses, columns): the gradients at the reference
    errors: Floats2D  # (responses, columns)
    upper_bounds: Floats2D  # (responses, columns): on the absolute gradients at the current residuals
    residuals: Floats2D  # (responses, rows): the input of `update_bounds`
    remainder: Floats1D  # (rows,) workspace, like the next
    remainder_levels: Int16s1D
    dots: Floats1D  # (columns,) workspace


@vectorized
def update_bounds(bounds: GradientBounds, x: ColumnMatrix, k: int, state: SolverState) -> None:
    """Fill `upper_bounds[k]` for `bounds.residuals[k]`.

    Only bounds above the screening threshold need an exact gradient, unless they are in the strong set.
    """
    residuals, reference, remainder = bounds.residuals[k], bounds.reference_residuals[k], bounds.remainder
    estimates, errors, upper_bounds = bounds.estimates[k], bounds.errors[k], bounds.upper_bounds[k]
    centers, inverse_scales, norms = bounds.centers, bounds.inverse_scales, bounds.quantized_x.norms
    multiple, remainder_sum, remainder_norm = _project_residuals(residuals, reference)
    threshold, unresolved_count = state.current.screening_threshold, -state.counters.strong_count
    for j in range(len(upper_bounds)):
        drift = (norms[j] * remainder_norm + abs(centers[j] * remainder_sum)) * inverse_scales[j]
        upper_bound = upper_bounds[j] = abs(multiple) * (abs(estimates[j]) + errors[j]) + drift
        unresolved_count += upper_bound > threshold
    bounds.is_reference_current[k] = threshold <= 0 or unresolved_count * _ESTIMATES_PER_GRADIENT > len(upper_bounds)
    if not bounds.is_reference_current[k]:
        return
    for i in range(len(reference)):
        reference[i], remainder[i] = residuals[i], residuals[i] - multiple * reference[i]
    if threshold <= 0:  # the KKT check computes every gradient, and stores it as the estimate
        return
    dots, dot_errors = bounds.dots, upper_bounds
    if len(bounds.quantized_x.levels):
        estimate_dots(bounds.quantized_x, remainder, bounds.remainder_levels, dots, dot_errors)
    else:
        _fill_exact_dots(x, remainder, state.screening_status, dots, dot_errors)
    for j in range(len(upper_bounds)):
        estimate = estimates[j] = multiple * estimates[j] + (dots[j] - centers[j] * remainder_sum) * inverse_scales[j]
        error = errors[j] = abs(multiple) * errors[j] + dot_errors[j] * inverse_scales[j]
        upper_bounds[j] = abs(estimate) + error


@vectorized
def _project_residuals(residuals: Floats, reference: Floats) -> tuple[float, float, float]:
    """Return the multiple of `reference` nearest to `residuals`, and the sum and the norm of the remainder."""
    dot = reference_squares = 0.0
    for i in range(len(reference)):
        dot += residuals[i] * reference[i]
        reference_squares += reference[i] * reference[i]
    multiple = dot / reference_squares if reference_squares > 0 else 0.0
    remainder_sum = remainder_squares = 0.0
    for i in range(len(reference)):
        remainder = residuals[i] - multiple * reference[i]
        remainder_sum += remainder
        remainder_squares += remainder * remainder
    return multiple, remainder_sum, math.sqrt(remainder_squares)


@jitable
def _fill_exact_dots(x: ColumnMatrix, vector: Floats, screening_status: Int8s1D, dots: Floats, errors: Floats) -> None:
    for j in range(len(dots)):
        # A column in the strong set is never checked again. Only with sparse x is every block known to be one column.
        if x.is_sparse and screening_status[j] > SCREENED_OUT:
            dots[j], errors[j] = 0.0, math.inf
        else:
            dots[j], errors[j] = compute_column_dot(x, j, vector, PREFETCH_DISTANCE), 0.0
