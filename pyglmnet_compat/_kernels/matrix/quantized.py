"""A copy of a dense x in one byte per element, which estimates inner products with an eighth of the memory traffic."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyglmnet_compat._kernels.array_types import Floats1D, Floats2D, Int8s2D
from pyglmnet_compat._kernels.intrinsics import convert_bits_to_float, update_max_bits
from rcompat._jit import jitable, kernel, vectorized
from rcompat._runtime import Floats

_MAX_INT8, _MAX_INT16, _MAX_INT32 = 2**7 - 1, 2**15 - 1, 2**31 - 1


class QuantizedColumns(NamedTuple):
    """Column j is approximately `step_sizes[j] * levels[j]`."""

    levels: Int8s2D  # (columns, rows), or empty if x has no quantized copy
    step_sizes: Floats1D
    error_norms: Floats1D  # upper bounds on the norm of each column's rounding errors
    norms: Floats1D  # upper bounds on the norm of each column, exact or quantized; set even if `levels` is empty


@kernel
def quantize_columns(dense: Floats2D, start: int, stop: int, quantized: QuantizedColumns) -> None:
    """Fill columns `start` to `stop` of `quantized`."""
    for j in range(start, stop):
        step_size, error_norm, norm = _quantize_vector(dense[j], _MAX_INT8, quantized.levels[j])
        quantized.step_sizes[j], quantized.error_norms[j], quantized.norms[j] = step_size, error_norm, norm


@jitable
def estimate_dots(
    quantized: QuantizedColumns, vector: Floats, levels: NDArray[np.int16], dots: Floats, errors: Floats
) -> None:
    """Estimate each column's inner product with `vector`, and bound its error. Overwrites `levels`."""
    max_level = _MAX_INT32 // (_MAX_INT8 * len(vector))  # so that the integer sums cannot overflow
    step_size, error_norm, norm = _quantize_vector(vector, max_level if max_level < _MAX_INT16 else _MAX_INT16, levels)
    for j in range(len(dots)):
        column, total = quantized.levels[j], np.int32(0)
        for i in range(len(column)):
            total = np.int32(total + np.int32(column[i]) * np.int32(levels[i]))
        dots[j] = total * step_size * quantized.step_sizes[j]
        errors[j] = quantized.error_norms[j] * norm + quantized.norms[j] * error_norm


@vectorized
def _quantize_vector(vector: Floats, max_level: int, levels: NDArray[np.integer]) -> tuple[float, float, float]:
    """Round `vector` to integer `levels` of absolute value at most `max_level`.

    Returns the step size, a bound on the norm of the errors, and a bound on the norm of the exact or rounded vector.
    """
    max_bits = 0
    for i in range(len(levels)):
        max_bits = update_max_bits(max_bits, vector[i])
    max_value = convert_bits_to_float(max_bits)
    inverse_step = step_size = 0.0
    if max_level > 0 and 1e-290 < max_value < math.inf:
        inverse_step, step_size = max_level / max_value, max_value / max_level
    error_squares = level_squares = 0.0
    for i in range(len(levels)):
        level = np.rint(vector[i] * inverse_step)
        levels[i] = np.int32(level)
        error = vector[i] - level * step_size
        error_squares += error * error
        level_squares += level * level
    norm = math.sqrt(level_squares) * step_size
    error_norm = math.sqrt(error_squares) + 1e-12 * norm  # the margin covers floating-point rounding
    return step_size, error_norm, norm + error_norm
