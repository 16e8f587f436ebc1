"""Elementary functions in plain arithmetic, so that a loop that calls them still uses vector instructions.

exp and log are within two units in the last place.
"""

import math

import numpy as np

from rcompat._jit import inlined

LARGEST_EXPONENT = 708.0

_LN2 = math.log(2.0)
_LN2_HEAD = math.floor(_LN2 * 2**32) / 2**32  # so that its product with an exponent is exact
_LN2_TAIL = 1.9082149292705877e-10  # the rest of log(2)
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_ATANH_SERIES = tuple(2 / power for power in range(21, 1, -2))
_MANTISSA_BITS, _EXPONENT_BIAS = 52, 1023
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@inlined
def exp(x: float) -> float:
    """e to the power x, with x clipped to within LARGEST_EXPONENT of zero."""
    x = clip(x, -LARGEST_EXPONENT, LARGEST_EXPONENT)
    exponent_of_two = np.rint(x * (1 / _LN2))
    remainder = x - exponent_of_two * _LN2_HEAD - exponent_of_two * _LN2_TAIL
    series = 0.0
    for coefficient in _EXP_SERIES:
        series = series * remainder + coefficient
    return series * np.int64((np.int64(np.int32(exponent_of_two)) + _EXPONENT_BIAS) << _MANTISSA_BITS).view(np.float64)


@inlined
def log(x: float) -> float:
    """The logarithm of a positive normal number."""
    bits = np.float64(x).view(np.int64)
    exponent_of_two = (bits - _ROOT_HALF_BITS) >> _MANTISSA_BITS
    near_one = np.int64(bits - (exponent_of_two << _MANTISSA_BITS)).view(np.float64)
    ratio = (near_one - 1) / (near_one + 1)
    series = 0.0
    for coefficient in _ATANH_SERIES:
        series = (series + coefficient) * (ratio * ratio)
    exponent = np.float64(np.int32(exponent_of_two))
    return exponent * _LN2_HEAD + (2 * ratio + (ratio * series + exponent * _LN2_TAIL)) + (x - x)  # NaN stays NaN


@inlined
def clip(x: float, low: float, high: float) -> float:
    return low if x < low else high if x > high else x
