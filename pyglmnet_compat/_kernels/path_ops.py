"""Operations on a fitted path that every fold needs. In NumPy they would add a tenth to a small cross-validation."""

from pyglmnet_compat._kernels.array_types import Floats1D, Floats2D, Floats3D, Ints1D
from pyglmnet_compat._kernels.intrinsics import assume_nonnegative
from rcompat._jit import kernel


@kernel
def unpack_solutions(packed: Floats1D, solution_starts: Ints1D, order: Ints1D, out: Floats3D) -> None:
    """Copy `PathBuffers.coefficients` to a `Path`'s, whose row i is the column that entered at index `order[i]`."""
    response_count, _, lambda_count = out.shape
    for k in range(response_count):
        for row in range(len(order)):
            offset = order[row] * response_count + k
            for index in range(lambda_count):
                source = assume_nonnegative(solution_starts[index] + offset)
                out[k, row, index] = packed[source] if source < solution_starts[index + 1] else 0.0


@kernel
def unstandardize_path(
    intercepts: Floats2D,
    coefficients: Floats3D,
    support: Ints1D,
    column_means: Floats1D,
    column_scales: Floats1D,
    response_scales: Floats1D,
) -> None:
    """Rescale the arrays of a `Path` in place. `column_means` is empty if the intercepts absorb no means."""
    response_count, lambda_count = intercepts.shape
    for k in range(response_count):
        for index in range(lambda_count):
            intercepts[k, index] *= response_scales[k]
        for row in range(len(support)):
            factor = response_scales[k] / column_scales[support[row]]
            mean = column_means[support[row]] if len(column_means) else 0.0
            for index in range(lambda_count):
                coefficients[k, row, index] *= factor
                intercepts[k, index] -= mean * coefficients[k, row, index]


@kernel
def interpolate_rows(
    lambdas: Floats1D, requested: Floats1D, values: Floats2D, indices: Ints1D, weights: Floats1D, out: Floats2D
) -> None:
    """Interpolate each row of `values` linearly from decreasing `lambdas` to `requested`, constant beyond the ends.

    `indices` and `weights` are zeros, one for each requested lambda.
    """
    first, last = lambdas[0], lambdas[-1]
    for index in range(len(requested) if first > last else 0):
        # R interpolates in the fraction of the path's length. On a grid as long as 1e10 to 0.01, the rounding error of
        # that fraction shows in the printed digits.
        clipped = last if requested[index] < last else first if requested[index] > first else requested[index]
        fraction = (first - clipped) / (first - last)
        lower, count = 0, len(lambdas)
        while count > 1:  # a binary search for the first lambda at or below the requested one
            half = count // 2
            lower += half * ((first - lambdas[lower + half - 1]) / (first - last) < fraction)
            count -= half
        lower_fraction = (first - lambdas[lower]) / (first - last)
        upper_fraction = (first - lambdas[lower - 1]) / (first - last)
        indices[index] = lower
        if fraction != lower_fraction:
            weights[index] = (fraction - lower_fraction) / (upper_fraction - lower_fraction)
    for row in range(len(values)):
        for index in range(len(requested)):
            value, weight = values[row, indices[index]], weights[index]
            out[row, index] = value * (1 - weight) + values[row, indices[index] - 1] * weight if weight else value
