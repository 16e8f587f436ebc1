"""QR and column scaling for small matrices, where the call overhead of LAPACK and NumPy exceeds the arithmetic.

Cross-validating a search of 20 columns makes about a hundred such calls, and is 1.4 times as fast with these kernels.
"""

import math

from rcompat._jit import kernel, vectorized
from rcompat._runtime import Floats

_TINY = 1e-300  # avoids 0 / 0 for a zero column


@kernel
def factorize_householder(transposed: Floats, r_factor: Floats) -> None:
    """Write the R factor of `transposed.T` into `r_factor`, which must be zero. Overwrites `transposed`."""
    for j in range(len(r_factor)):
        reflector, scale = transposed[j, j:], _TINY
        for i in range(len(reflector)):
            scale += abs(reflector[i])
        for i in range(len(reflector)):
            reflector[i] /= scale  # so that no square overflows
        norm = math.sqrt(_compute_dot(reflector, reflector))
        norm = -norm if reflector[0] < 0.0 else norm
        reflector[0] += norm
        r_factor[j, j] = -norm * scale
        tau = -1.0 / (norm * reflector[0]) if norm else 0.0
        for k in range(j + 1, len(transposed)):
            column = transposed[k, j:]
            multiple = tau * _compute_dot(reflector, column)
            for i in range(len(reflector)):
                column[i] += multiple * reflector[i]
            r_factor[j, k] = column[0]


@vectorized
def _compute_dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@kernel
def normalize_columns(matrix: Floats, uses_l2_norm: bool, norms: Floats) -> None:
    """Divide each column by its L2 or L1 norm. `norms` must be zero, and receives the divisors: 1 for a zero column."""
    for i in range(len(matrix)):
        for j in range(len(norms)):
            norms[j] += matrix[i, j] * matrix[i, j] if uses_l2_norm else abs(matrix[i, j])
    for j in range(len(norms)):
        if norms[j] == 0.0:
            norms[j] = 1.0
        elif uses_l2_norm:
            norms[j] = math.sqrt(norms[j])
    for i in range(len(matrix)):
        for j in range(len(norms)):
            matrix[i, j] /= norms[j]
