from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtri

from rcompat import rnorm, runif, sample, set_seed
from rcompat._kernels import sampling
from rcompat._random.sample import draw_folds
from tests.reference import assert_close, load

R = load("base")

DRAWS = {
    "permutation": lambda: sample(10),
    "rounding": lambda: sample(10),
    "replace": lambda: sample(70_000, 9, replace=True),
    "long_permutation": lambda: sample(70_000)[-6:],
    "huge": lambda: sample(1e12, 4),
    "tied_weights": lambda: sample(6, 4, prob=[1, 2, 1, 2, 0, 1]),
    "weights_replace": lambda: sample(4, 12, True, [1, 1, 3, 1]),
    "aliases": lambda: sample(300, 12, True, range(1, 301)),
    "folds": lambda: draw_folds(32, 10),
    "runif": lambda: runif(5, -1, [2, -1]),
    "rnorm": lambda: rnorm(60, [1, 2], 3),
}


@pytest.mark.parametrize("key", DRAWS)
def test_draws_match_r_and_leave_the_stream_where_r_does(key):
    set_seed(42, sample_kind="Rounding" if key == "rounding" else "Rejection")
    assert_close(np.r_[DRAWS[key](), runif(1)], R[key], rtol=1e-14, atol=0)


def test_the_sample_kind_persists_after_reseeding():
    set_seed(1, sample_kind="Rounding")
    set_seed(42)
    assert sample(10).tolist() == R["rounding"][:-1].tolist()


def test_any_sequence_gives_the_same_positions():
    positions = R["permutation"][:4].astype(int) - 1
    letters = list("abcdefghij")
    for items in (range(10), range(50, 0, -5), letters, pd.Series(letters, index=range(10, 0, -1))):
        set_seed(42)
        assert list(sample(items, 4.5)) == [list(items)[k] for k in positions]


def test_a_sequence_of_one_number_is_not_a_count():
    assert sample([5], 3, replace=True).tolist() == [5, 5, 5]


@given(st.integers(1, 300), st.integers(-1000, 1000), st.booleans())
def test_a_full_sample_is_a_permutation(n, seed, weighted):
    set_seed(seed)
    prob = np.linspace(1e-9, 1, min(n, 90)) if weighted else None
    drawn = sample(min(n, 90) if weighted else n, prob=prob)
    assert sorted(drawn) == list(range(1, len(drawn) + 1))


def test_weights_are_not_changed():
    prob = np.array([0.1, 0.2, 0.7])
    sample(3, prob=prob)
    assert prob.tolist() == [0.1, 0.2, 0.7]


def test_normal_quantiles_are_right_in_the_far_tails():
    p = np.r_[10.0 ** -np.arange(1, 19), 0.3, 1 - 1e-13]
    quantiles = p.copy()
    sampling.apply_normal_quantile(quantiles)
    assert_close(quantiles, ndtri(p), rtol=1e-14)


def test_no_seed_uses_entropy():
    set_seed(None)
    first = runif(4)
    set_seed(None)
    assert (runif(4) != first).all()


def test_concurrent_draws_lose_no_random_numbers():
    set_seed(3)
    expected = [tuple(sample(50)) for _ in range(400)]
    set_seed(3)
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(lambda _: tuple(sample(50)), range(400))) == sorted(expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: set_seed("1"), "seed must be a single number"),
        (lambda: set_seed(2**31), "seed must be at most"),
        (lambda: set_seed(1, sample_kind="old"), "sample_kind must be one of"),
        (lambda: sample(0), "x must be at least 1"),
        (lambda: sample(3, 4), "replace=True"),
        (lambda: sample([], 1, True), "only 0 items"),
        (lambda: sample(3, -1), "size must be at least 0"),
        (lambda: sample(3, replace="yes"), "replace must be True or False"),
        (lambda: sample(np.eye(2)), "one-dimensional"),
        (lambda: sample([[1], [2, 3]]), "one-dimensional"),
        (lambda: sample(1e15), "GB of memory"),
        (lambda: sample(3, prob=[1, 1]), "2 values for 3 items"),
        (lambda: sample(3, prob=[1, 1, -1]), "negative"),
        (lambda: sample(3, prob=[1, 1, np.nan]), "finite"),
        (lambda: sample(3, prob=[1, 1, 0]), "too few"),
        (lambda: sample(2, prob=[1e308, 1e308]), "overflows"),
        (lambda: runif(1, 2, 1), "max must not be less than min"),
        (lambda: rnorm(1, sd=-1), "sd must not be negative"),
        (lambda: rnorm(1, mean="a"), "mean must be"),
        (lambda: rnorm(1e14), "GB of memory"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
