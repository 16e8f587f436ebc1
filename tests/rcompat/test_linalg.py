import tracemalloc

import numpy as np
import pytest

from rcompat import options
from rcompat._linalg import compute_r_factor, factorize_gram, invert_triangular, merge_r_factors


def compute_reference_factor(x, y, weights=None, intercept=True):
    columns = np.column_stack([np.ones(len(x))] * intercept + [x, y])
    return np.linalg.qr(columns if weights is None else columns * np.sqrt(weights)[:, None], mode="r")


def normalize_signs(factor):
    return factor * np.sign(factor.diagonal())[:, None]


@pytest.mark.parametrize("shape", [(1, 1), (5, 9), (30, 4), (700, 12), (40_000, 60), (130, 2100)])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize(("weighted", "intercept"), [(False, True), (True, True), (True, False)])
def test_r_factor_matches_householder_qr(shape, order, weighted, intercept):
    rng = np.random.default_rng(1)
    x, y = np.asarray(rng.normal(2, size=shape), order=order), rng.normal(size=shape[0])
    weights = rng.uniform(size=shape[0]) if weighted else None
    actual = compute_r_factor(x, y, weights, intercept)
    np.testing.assert_allclose(
        normalize_signs(actual),
        normalize_signs(compute_reference_factor(x, y, weights, intercept)),
        rtol=1e-9,
        atol=1e-10,
    )


@pytest.mark.parametrize("n", [2_000, 300_000])
def test_nearly_dependent_columns_keep_their_precision(n):
    rng = np.random.default_rng(2)
    x, y = rng.normal(size=(n, 4)), rng.normal(size=n)
    x[:, 3] = x[:, 0] + 1e-6 * x[:, 3]
    np.testing.assert_allclose(
        abs(compute_r_factor(x, y).diagonal()), abs(compute_reference_factor(x, y).diagonal()), rtol=1e-8
    )


@pytest.mark.parametrize("shape", [(600, 600), (1500, 300), (5000, 130)])
def test_a_large_factor_with_dependent_columns_keeps_the_cross_products(shape):
    x = np.random.default_rng(7).normal(size=shape)
    x[:, 3], x[:, 70] = 0, x[:, 1]
    factor = compute_r_factor(x[:, :-1], x[:, -1], intercept=False)
    assert not np.tril(factor, -1).any()
    np.testing.assert_allclose(factor.T @ factor, x.T @ x, atol=1e-10)


@pytest.mark.parametrize("n", [50, 5_000])
def test_large_means_lose_no_precision(n):
    rng = np.random.default_rng(3)
    x, y = rng.integers(-9, 9, size=(n, 3)).astype(float), rng.normal(size=n)
    shifted = normalize_signs(compute_r_factor(x + 1e12, y))
    np.testing.assert_allclose(shifted[1:], normalize_signs(compute_reference_factor(x, y))[1:], atol=1e-9)


def test_factors_of_parts_merge_into_the_factor_of_the_whole():
    rng = np.random.default_rng(4)
    x, y = rng.normal(size=(50, 6)), rng.normal(size=50)
    merged = merge_r_factors(compute_r_factor(x[rows], y[rows]) for rows in np.split(np.arange(50), [2, 30]))
    np.testing.assert_allclose(normalize_signs(merged), normalize_signs(compute_reference_factor(x, y)), atol=1e-12)


@pytest.mark.parametrize("heights", [(900, 900), (900, 900, 900), (900, 250), (300, 300)])
def test_large_factors_merge_and_release_unused_rows(heights):
    parts = [np.random.default_rng(index).normal(size=(height, 500)) for index, height in enumerate(heights)]
    merged = merge_r_factors(np.linalg.qr(part, mode="r") for part in parts)
    np.testing.assert_allclose(
        normalize_signs(merged), normalize_signs(np.linalg.qr(np.vstack(parts), mode="r")), atol=1e-10
    )
    assert merged.base is None


def test_result_is_independent_of_threads_and_x_is_not_copied():
    rng = np.random.default_rng(5)
    x, y = rng.normal(size=(100_000, 40)), rng.normal(size=100_000)
    previous_options = options(threads=1)
    try:
        single_threaded = compute_r_factor(x, y)
        options(threads=3)
        tracemalloc.start()
        multi_threaded = compute_r_factor(x, y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        options(**previous_options)
    np.testing.assert_array_equal(single_threaded, multi_threaded)
    assert peak < x.nbytes / 4


def test_inverse_and_inflation_factors():
    x = np.random.default_rng(6).normal(size=(300, 150))
    factor = np.linalg.qr(x, mode="r")
    np.testing.assert_allclose(invert_triangular(factor) @ factor, np.eye(150), atol=1e-12)
    gram_matrix = x.T @ x
    variances = np.linalg.inv(gram_matrix).diagonal()
    max_inflation = (variances * gram_matrix.diagonal()).max()
    assert factorize_gram(gram_matrix, (1 - 1e-7) * max_inflation) is None
    cholesky_factor, inverse = factorize_gram(gram_matrix, (1 + 1e-7) * max_inflation)
    np.testing.assert_allclose((inverse**2).sum(axis=1), variances)
    np.testing.assert_allclose(np.abs(cholesky_factor), np.abs(factor), atol=1e-11)
    np.testing.assert_allclose(inverse @ cholesky_factor, np.eye(150), atol=1e-12)


@pytest.mark.parametrize(("perturbation", "is_exact"), [(0.0, True), (1e-9, False), (1e-5, False)])
def test_only_exactly_dependent_columns_get_zero_rows(perturbation, is_exact):
    rng = np.random.default_rng(3)
    x, y, weights = rng.normal(size=(3_000, 8)), rng.normal(size=3_000), rng.uniform(size=3_000)
    x[:, 2], x[:, 4] = 0, 7.5
    x[:, 6] = x[:, 0] - 2 * x[:, 3] + 1 + perturbation * x[:, 6]
    r_factor = compute_r_factor(x, y, weights)
    columns = np.column_stack([np.ones(len(x)), x, y]) * np.sqrt(weights)[:, None]
    np.testing.assert_allclose(r_factor.T @ r_factor, columns.T @ columns, atol=1e-9)
    assert not np.tril(r_factor, -1).any()
    assert (not r_factor[7].any()) == is_exact


def test_a_column_whose_squares_underflow_is_not_taken_for_zero():
    x, y = np.random.default_rng(4).normal(size=(2, 3_000, 4))
    scales = np.array([1, 1e-170, 1, 1])
    actual = compute_r_factor(x * scales, y[:, 0])[:, 1:-1] / scales
    np.testing.assert_allclose(abs(actual), abs(compute_reference_factor(x, y[:, 0])[:, 1:-1]), rtol=1e-8, atol=1e-10)


def test_collinear_columns_have_the_accuracy_of_householder_qr():
    rng = np.random.default_rng(5)
    year, group, y = rng.integers(2003, 2010, 4_000), rng.integers(2, size=4_000), rng.normal(size=4_000)
    x = np.column_stack([year, group, year * group, year**2]).astype(float)
    actual, expected = compute_r_factor(x, y), compute_reference_factor(x, y)
    np.testing.assert_allclose(normalize_signs(actual), normalize_signs(expected), rtol=1e-8)
