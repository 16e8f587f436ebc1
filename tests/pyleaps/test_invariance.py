"""Subset selection does not depend on the location, scale or order of the columns, or on the order of the rows."""

import numpy as np
import pandas as pd
import pytest

from pyleaps import cv_regsubsets, leaps, regsubsets

TRANSFORMS = ["shift", "scale", "column order", "row order"]


def make_problem(seed):
    """Correlated predictors, and a frame of the response, weights and folds."""
    rng = np.random.default_rng(seed)
    n, p = rng.integers(40, 900), rng.integers(5, 16)
    x = pd.DataFrame(rng.normal(size=(n, p)) + rng.normal(size=(n, 1))).add_prefix("x")
    y = x @ rng.normal(size=p) + 3 * rng.normal(size=n)
    return x, pd.DataFrame({"y": y, "weights": rng.uniform(0.5, 2, n), "fold": np.arange(n) % 4})


def apply_transform(transform, x, rows, seed):
    rng = np.random.default_rng(seed)
    if transform == "shift":
        return x + rng.choice([-1e5, 2000, 1e6], x.shape[1]), rows.assign(y=rows["y"] + 1e5)
    if transform == "scale":
        return x * rng.choice([-1, 1], x.shape[1]) * 10.0 ** rng.integers(-12, 12, x.shape[1]), rows
    if transform == "column order":
        return x.iloc[:, rng.permutation(x.shape[1])], rows
    order = rng.permutation(len(x))
    return x.iloc[order], rows.iloc[order]


def make_pair(transform, seed):
    original = make_problem(seed)
    return original, apply_transform(transform, *original, seed)


@pytest.mark.parametrize(
    ("method", "transform"),
    [
        (method, transform)
        for method in ("exhaustive", "forward", "backward", "seqrep")
        for transform in TRANSFORMS
        if (method, transform) != ("seqrep", "column order")  # as in R, it starts from the leading columns
    ],
)
def test_regsubsets(method, transform):
    for seed in range(5):
        pair = make_pair(transform, seed)
        arguments = {"method": method, "nvmax": None, "force_in": "x1", "nbest": 3 if method == "exhaustive" else 1}
        fits = [regsubsets(x, rows["y"], rows["weights"], **arguments) for x, rows in pair]
        expected, actual = (fit.summary() for fit in fits)
        pd.testing.assert_frame_equal(actual.which[expected.which.columns], expected.which)
        np.testing.assert_allclose(actual.rss, expected.rss, rtol=1e-8)
        expected, actual = (rows["y"] - fit.predict(x, 3) for fit, (x, rows) in zip(fits, pair, strict=True))
        np.testing.assert_allclose(actual.sort_index(), expected, atol=1e-6)


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("seed", range(3))
def test_leaps(transform, seed):
    expected, actual = (leaps(x, rows["y"], rows["weights"], names=x.columns) for x, rows in make_pair(transform, seed))
    pd.testing.assert_frame_equal(actual.which[expected.which.columns], expected.which)
    np.testing.assert_allclose(actual.Cp, expected.Cp, rtol=1e-7)


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("seed", range(3))
def test_cv_regsubsets(transform, seed):
    expected, actual = (
        cv_regsubsets(x, rows["y"], rows["weights"], foldid=rows["fold"]) for x, rows in make_pair(transform, seed)
    )
    np.testing.assert_allclose([actual.cvm, actual.cvsd], [expected.cvm, expected.cvsd], rtol=1e-7)
    assert (actual.size_min, actual.size_1se) == (expected.size_min, expected.size_1se)
