import numba
import numpy as np

from rcompat._jit.decorators import _KERNEL_OPTIONS
from rcompat._kernels import LARGEST_EXPONENT, exp, log

rng = np.random.default_rng(0)


def compile_elementwise(function):
    """Compile with the options of a kernel, because only its pipeline links the callees of `function`."""
    return np.vectorize(numba.njit(**_KERNEL_OPTIONS)(lambda x: function(x)), otypes=[float])


compute_exp, compute_log = compile_elementwise(exp), compile_elementwise(log)


def test_exp_is_within_two_units_in_the_last_place():
    halves = np.arange(-1000, 1000) * np.log(2) / 2  # where the reduced argument is largest, or zero
    x = np.concatenate([rng.uniform(-LARGEST_EXPONENT, LARGEST_EXPONENT, 10**5), rng.normal(size=10**5), halves])
    np.testing.assert_array_max_ulp(compute_exp(x), np.exp(x), 2)
    assert compute_exp(0.0) == 1


def test_exp_stays_finite_and_positive():
    assert (
        compute_exp(np.array([np.inf, -1e300])).tolist() == compute_exp(np.array([1, -1]) * LARGEST_EXPONENT).tolist()
    )


def test_log_is_within_two_units_in_the_last_place():
    x = np.concatenate([10 ** rng.uniform(-300, 300, 10**5), rng.uniform(0.5, 2, 10**5), 1 - 2.0 ** -np.arange(1, 53)])
    np.testing.assert_array_max_ulp(compute_log(x), np.log(x), 2)
    assert compute_log(1.0) == 0


def test_nan_stays_nan():
    with np.errstate(invalid="ignore"):
        assert np.isnan([compute_exp(np.nan), compute_log(np.nan)]).all()
