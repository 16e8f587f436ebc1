"""IRLS on Gram matrices, which tall data uses, against naive updates."""

import numpy as np
import pytest
from scipy.sparse import csc_array

from pyglmnet_compat import cv_glmnet, glmnet
from pyglmnet_compat._kernels.losses.likelihoods import POISSON, Likelihood
from pyglmnet_compat._kernels.losses.row_sums import TILE_ROWS
from pyglmnet_compat._solver import design_naive, row_storage, tall
from rcompat import options
from tests.pyglmnet_compat.problems import make_offset, make_problem, stack_coefficients, stack_intercepts
from tests.reference import assert_close

ROW_COUNT, COLUMN_COUNT = row_storage.MIN_SPARSE_ROWS + 77, 11
OPTIONS = {
    "default": {},
    "mixed": {
        "weights": np.arange(ROW_COUNT) % 3,
        "offset": make_offset("binomial", ROW_COUNT),
        "alpha": 0.4,
        "upper_limits": 0.1,
        "exclude": [2],
        "penalty_factor": np.arange(COLUMN_COUNT) % 4,
    },
    "bounded curvature": {"type_logistic": "modified.Newton"},
    "raw": {"intercept": False, "standardize": False},
}
STORAGES = {
    "dense": np.asarray,
    "mostly zeros": lambda x: x * (np.random.default_rng(0).random(x.shape) < 0.1),
    "sparse": lambda x: csc_array(STORAGES["mostly zeros"](x)),
    "dummies and a number": lambda x: np.column_stack([x[:, :5] > 2, x[:, 5], x[:, 6:] < -2]),
}


@pytest.fixture(autouse=True)
def treat_as_tall(monkeypatch):
    monkeypatch.setattr(row_storage, "MIN_DENSE_ROWS", ROW_COUNT)
    monkeypatch.setattr(tall, "_MIN_BLOCK_ROWS", 800)


@pytest.mark.parametrize("variant", OPTIONS)
@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_gram_matrices_give_the_iterates_of_naive_updates_on_any_number_of_threads(
    family, storage, variant, monkeypatch
):
    arguments = make_problem(family, ROW_COUNT, COLUMN_COUNT) | OPTIONS[variant]
    arguments |= {"x": STORAGES[storage](arguments["x"]), "nlambda": 10, "foldid": np.arange(ROW_COUNT) % 3}
    formats, results = [], []

    def record_row_storage(storage):
        rows = row_storage.make_row_storage(storage)
        formats.append(len(rows.matrix.dense) < COLUMN_COUNT)
        return rows

    monkeypatch.setattr(design_naive, "make_row_storage", record_row_storage)
    for thread_count in (1, 3):
        options(threads=thread_count)
        results.append(cv_glmnet(**arguments))
    monkeypatch.setattr(design_naive, "make_row_storage", lambda storage: None)
    actual, expected = results[0], cv_glmnet(**arguments)
    assert formats == [storage != "dense"] * 2
    np.testing.assert_array_equal(*(stack_coefficients(result.glmnet_fit) for result in results))
    assert actual.glmnet_fit.npasses == expected.glmnet_fit.npasses
    assert_close(stack_coefficients(actual.glmnet_fit), stack_coefficients(expected.glmnet_fit), atol=1e-10)
    assert_close(stack_intercepts(actual.glmnet_fit), stack_intercepts(expected.glmnet_fit), atol=1e-10)
    assert_close(actual.glmnet_fit.dev_ratio, expected.glmnet_fit.dev_ratio, atol=1e-12)
    assert_close(actual.cvm, expected.cvm, 1e-10)


@pytest.mark.parametrize("row_count", [1, 7, 256, 259, 1_700])
@pytest.mark.parametrize("column_count", range(1, 14))
def test_row_sums_equal_matrix_products_for_every_remainder_of_the_blocks(row_count, column_count):
    generator = np.random.default_rng([row_count, column_count])
    x = generator.normal(size=(row_count, column_count))
    storage = row_storage.make_partition_storage(x + 3, slice(0, row_count), np.full(column_count, 3.0))
    assert_row_sums_equal_matrix_products(storage, x, generator)


@pytest.mark.parametrize("row_count", [1, 255, 513, 1_700])
@pytest.mark.parametrize("dense_count", [0, 1, 6, 7, 15])
@pytest.mark.parametrize("sparse_values", [[0.0], [1.0], [1.0, -2.5], [1.0, 1e20]])
def test_row_sums_equal_matrix_products_with_repeated_sparse_rows(row_count, dense_count, sparse_values):
    """Beside 1e20 a 1 does not change the hash, so different rows have equal hashes."""
    generator = np.random.default_rng([row_count, dense_count])
    dummies = np.eye(4)[generator.integers(4, size=(2, row_count))][:, :, 1:]
    sparse_part = np.hstack(dummies) * generator.choice(sparse_values, (row_count, 6))
    x = generator.permutation(np.hstack([generator.normal(size=(row_count, dense_count)), sparse_part]), axis=1)
    storage = row_storage._compress_rows(lambda j: x[:, j], x.shape[1], row_count)
    if row_count > 1:
        assert len(storage.matrix.dense) == dense_count
    if sparse_values == [1.0]:  # 16 distinct rows, and a new run in each tile
        assert len(storage.matrix.sparse.starts) - 1 <= 16 + row_count // TILE_ROWS
    assert_row_sums_equal_matrix_products(storage, x, generator)


def assert_row_sums_equal_matrix_products(storage, x, generator):
    coefficients = generator.normal(0, 0.2, x.shape[1]) / np.maximum(np.abs(x).max(axis=0), 1)
    y, weights, offset = generator.random((3, len(x)))
    weights[1::3] = 0
    actual = tall.RowSumAccumulator(storage, Likelihood(POISSON, y, weights), offset).compute(0.5, coefficients)
    eta = 0.5 + offset + x @ coefficients
    means = np.exp(eta)
    columns = np.column_stack([x, y / means - 1, np.ones(len(x))])
    expected = np.tril(columns.T * (weights * means) @ columns)
    expected[-2, -2] = weights @ (y * eta - means)
    np.testing.assert_allclose(actual, expected, rtol=1e-10, atol=1e-10)


@pytest.mark.parametrize("limit", [{"maxit": 30}, {"pmax": 3}])
def test_a_path_on_gram_matrices_aborts_where_naive_updates_do(limit, monkeypatch):
    arguments = make_problem("binomial", ROW_COUNT, COLUMN_COUNT) | limit
    with pytest.warns(UserWarning, match="The path stops"):
        actual = glmnet(**arguments)
    monkeypatch.setattr(design_naive, "make_row_storage", lambda storage: None)
    with pytest.warns(UserWarning, match="The path stops"):
        expected = glmnet(**arguments)
    assert (actual.jerr, actual.npasses) == (expected.jerr, expected.npasses)
