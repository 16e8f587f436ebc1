"""R's `set.seed`, `runif` and `rnorm`, which draw R's numbers from one shared stream."""

import secrets
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rcompat._output.call import r_function
from rcompat._random.stream import BLOCK_SIZE, stream
from rcompat._runtime.types import Floats
from rcompat._runtime.validation import check_float, match_arg, require_memory


@r_function("set.seed")
def set_seed(seed: int | None, *, sample_kind: str | None = None) -> None:
    """Seed the random stream, as R's `set.seed` does.

    Parameters
    ----------
    seed : int or None
        None starts again from entropy.
    sample_kind : {"Rejection", "Rounding", "default"}, optional
        "Rounding" gives the samples of R before 3.6. As in R, the choice lasts until it is changed.

    Examples
    --------
    >>> set_seed(1)
    >>> runif(2).round(7).tolist()
    [0.2655087, 0.3721239]
    """
    value = secrets.randbits(32) if seed is None else int(check_float(seed, "seed", -(2**31) + 1, 2**31 - 1))
    kind = None if sample_kind is None else match_arg(sample_kind, "sample_kind", ("Rejection", "Rounding", "default"))
    with stream.lock:
        stream.seed(value)
        if kind is not None:
            stream.uses_rounding = kind == "Rounding"


def check_draw_count(value: Any, argument: str) -> int:
    """How many to draw. As in R, a fraction is dropped."""
    count = int(check_float(value, argument, 0, 2**52))
    require_memory(count, f"Drawing {count:,} numbers")
    return count


def check_finite_vector(value: Any, argument: str) -> Floats:
    """A parameter of a distribution, as a vector."""
    array = np.asarray(value).ravel()
    if array.dtype.kind not in "biuf" or not array.size or np.count_nonzero(np.isfinite(array)) < array.size:
        raise ValueError(f"{argument} must be one or more finite numbers.")
    return array.astype(np.float64)


@r_function("runif")
def runif(n: int, min: ArrayLike = 0.0, max: ArrayLike = 1.0) -> Floats:
    """Draw R's uniform random numbers.

    Parameters
    ----------
    n : int
        How many.
    min, max : float or array
        The limits, recycled to length `n`.

    Returns
    -------
    ndarray of shape (n,)

    Examples
    --------
    >>> set_seed(1)
    >>> runif(2, 0, 10).round(6).tolist()
    [2.655087, 3.721239]
    """
    count = check_draw_count(n, "n")
    low, high = _recycle(min, "min", count), _recycle(max, "max", count)
    if np.count_nonzero(high < low):
        raise ValueError("max must not be less than min.")
    return _draw_scaled(stream.draw_uniforms, count, low, high - low)


@r_function("rnorm")
def rnorm(n: int, mean: ArrayLike = 0.0, sd: ArrayLike = 1.0) -> Floats:
    """Draw R's normal random numbers.

    Parameters
    ----------
    n : int
        How many. R fills a matrix by column: `matrix(rnorm(n * p), n)` is `rnorm(n * p).reshape(n, p, order="F")`.
    mean, sd : float or array
        The means and standard deviations, recycled to length `n`.

    Returns
    -------
    ndarray of shape (n,)

    Examples
    --------
    >>> set_seed(1)
    >>> rnorm(2).round(7).tolist()
    [-0.6264538, 0.1836433]
    """
    count = check_draw_count(n, "n")
    location, scale = _recycle(mean, "mean", count), _recycle(sd, "sd", count)
    if np.count_nonzero(scale < 0):
        raise ValueError("sd must not be negative.")
    return _draw_scaled(_draw_standard_normals, count, location, scale)


def _recycle(value: Any, argument: str, count: int) -> Any:
    array = check_finite_vector(value, argument)
    return array if len(array) == 1 else np.resize(array, count)


def _draw_scaled(draw: Callable[[int], Floats], count: int, location: Any, scale: Any) -> Floats:
    """`location + scale * draws`. As in R, an element whose scale is zero uses no random number."""
    varying = np.broadcast_to(scale != 0, count) if np.count_nonzero(scale == 0) else None
    draws = np.empty(count if varying is None else np.count_nonzero(varying))
    with stream.lock:
        for start in range(0, len(draws), BLOCK_SIZE):
            block = draws[start : start + BLOCK_SIZE]
            block[:] = draw(len(block))
    if varying is not None:
        draws, drawn = np.zeros(count), draws
        draws[varying] = drawn
    draws *= scale
    draws += location
    return draws


def _draw_standard_normals(count: int) -> Floats:
    from rcompat._kernels.sampling import apply_normal_quantile

    values = stream.draw_fine_uniforms(count, 2**27)
    apply_normal_quantile(values)
    return values
