"""The random stream and `seq` against R's, to the last bit."""

import numpy as np
import pytest

from rcompat import rnorm, runif, sample, seq, set_seed
from rcompat._random.sample import draw_folds


def assert_same_draws(r, seed, kind, code, draw):
    """The draws agree, and so does the number that follows them."""
    expected = r.evaluate(f"set.seed({seed}, sample.kind = '{kind}'); c({code}, runif(1))")
    set_seed(seed, sample_kind=kind)
    np.testing.assert_array_equal(np.r_[draw(), runif(1)], expected, f"{code} with seed {seed}")


@pytest.mark.parametrize("kind", ["Rejection", "Rounding"])
@pytest.mark.parametrize("replace", [False, True])
def test_equal_probabilities(r, kind, replace):
    sizes = [1, 2, 3, 32, 33, 1025, 2**15, 2**15 + 1, 2**16 + 1, 10**7 + 1, 2**31 - 1, 2**31, 2**32 + 1, 4 * 10**15]
    for seed, n in enumerate(sizes, -3):
        for size in {0, 1, min(n, 2), min(n, 7), n if n < 10**5 else 20_000}:
            code = f"sample({n}, {size}, {str(replace).upper()})"
            assert_same_draws(r, seed, kind, code, lambda: sample(n, size, replace))  # noqa: B023


@pytest.mark.parametrize("kind", ["Rejection", "Rounding"])
@pytest.mark.parametrize("replace", [False, True])
def test_weights_with_ties_and_zeros(r, kind, replace):
    for seed in range(80):
        rng = np.random.default_rng(seed)
        n = int(rng.choice([1, 2, 3, 10, 200, 201, 300, 1500]))
        prob = [np.ones(n), rng.random(n), rng.random(n) ** 9, np.r_[1.0, rng.integers(3, size=n - 1)]][seed % 4]
        size = int(rng.choice([1, rng.integers(np.count_nonzero(prob)) + 1]))
        r.assign(prob=prob)
        code = f"sample({n}, {size}, {str(replace).upper()}, prob)"
        assert_same_draws(r, seed, kind, code, lambda: sample(n, size, replace, prob))  # noqa: B023


def test_folds(r):
    for n in (3, 32, 263, 100_000):
        assert_same_draws(r, n, "Rejection", f"sample(rep(seq(7), length = {n}))", lambda: draw_folds(n, 7))  # noqa: B023


def test_uniforms_and_normals(r):
    assert_same_draws(
        r, 2**31 - 1, "Rejection", "runif(20000, -1, c(3, -1, 0.1))", lambda: runif(20000, -1, [3, -1, 0.1])
    )
    expected = r.evaluate("set.seed(5); c(rnorm(40000), rnorm(10, 1:3, c(2, 0)), runif(1))")
    set_seed(5)
    actual = np.r_[rnorm(40000), rnorm(10, [1, 2, 3], [2, 0]), runif(1)]
    np.testing.assert_allclose(actual, expected, rtol=1e-15)  # a logarithm's last bit depends on the maths library


def test_seq(r):
    for seed in range(600):
        rng = np.random.default_rng(seed)
        first, last = np.round(rng.normal(size=2) * 5, rng.integers(3)).tolist()
        step = float(rng.choice([0.1, 0.05, 0.3, 1 / 3, 1, 2]) * (1 if last >= first else -1))
        given = {"from_": first, "to": last, "by": step, "length_out": float(rng.choice([0, 1, 2, 3, 7.5, 100]))}
        names = [["from_", "to"], ["from_", "to", "by"], ["length_out"], ["from_"]]
        names += [[*pair, "length_out"] for pair in (["from_", "to"], ["from_", "by"], ["to", "by"], ["from_"], ["to"])]
        chosen = {name: given[name] for name in names[seed % len(names)]}
        r.assign(given={name.rstrip("_").replace("_", "."): value for name, value in chosen.items()})
        np.testing.assert_array_equal(seq(**chosen), np.atleast_1d(r.evaluate("do.call(seq, given)")), str(chosen))
