"""Changes to the data that must not change the model: shifts, scales, and the order of the rows or of the columns."""

import numpy as np
import pytest
from scipy.sparse import csc_array

from pyglmnet_compat import cv_glmnet, gglasso, glmnet
from tests.pyglmnet_compat.problems import FAMILIES, make_offset, make_problem, stack_coefficients
from tests.reference import assert_close

ROW_COUNT, COLUMN_COUNT = 90, 6
FOLDS = np.arange(ROW_COUNT) % 3
GROUPS = np.array([1, 1, 2, 3, 3, 3])
TIGHT_CONTROL = {"thresh": 1e-22, "maxit": 10**6, "epsnr": 1e-15, "mxitnr": 200}

each_family = pytest.mark.parametrize("family", FAMILIES)
each_storage = pytest.mark.parametrize("storage", [np.asarray, csc_array], ids=["dense", "sparse"])
each_seed = pytest.mark.parametrize("seed", [1, 2])
each_loss = pytest.mark.parametrize("loss", ["ls", "logit"])


def make_weighted_problem(family, seed):
    """A third of x is zero, so that a sparse x is centred only in the algebra."""
    rng, arguments = np.random.default_rng(seed), make_problem(family, seed=seed)
    arguments["x"] *= rng.random((ROW_COUNT, COLUMN_COUNT)) < 2 / 3
    return arguments | {"weights": rng.uniform(0.5, 2, ROW_COUNT), "offset": make_offset(family, ROW_COUNT, seed)}


def cross_validate(arguments, **changes):
    return cv_glmnet(**{"foldid": FOLDS, "nlambda": 15, "alpha": 0.7} | arguments | changes)


def assert_same_iterates(actual, expected, scales=1.0):
    """At the default threshold the fits stop short of the optimum, so this holds only if every update is the same."""
    assert actual.glmnet_fit.npasses == expected.glmnet_fit.npasses
    assert_close(actual.lambda_, expected.lambda_, 1e-9)
    assert_close(actual.cvm, expected.cvm, 1e-8)
    rescaled = stack_coefficients(actual.glmnet_fit) * np.reshape(scales, (-1, 1))
    assert_close(rescaled, stack_coefficients(expected.glmnet_fit), atol=1e-8)


@each_seed
@each_storage
@each_family
def test_shifting_columns_changes_no_iterate(family, storage, seed):
    arguments = make_weighted_problem(family, seed)
    shifted = arguments["x"] + np.array([2000, 0, -50, 0, 3, 0])
    assert_same_iterates(cross_validate(arguments, x=storage(shifted)), cross_validate(arguments))


@each_seed
@each_storage
@each_family
def test_scaling_columns_changes_no_iterate(family, storage, seed):
    arguments, scales = make_weighted_problem(family, seed), np.array([1e6, 1, -1e-5, 7, -1, 0.3])
    scaled = cross_validate(arguments, x=storage(arguments["x"] * scales))
    assert_same_iterates(scaled, cross_validate(arguments), scales)


@each_seed
@each_storage
@each_family
def test_row_order_changes_no_iterate(family, storage, seed):
    arguments, order = make_weighted_problem(family, seed), np.random.default_rng(seed).permutation(ROW_COUNT)
    permuted = {name: arguments[name][order] for name in ("y", "weights", "offset")}
    permuted |= {"x": storage(arguments["x"][order]), "foldid": FOLDS[order]}
    assert_same_iterates(cross_validate(arguments, **permuted), cross_validate(arguments))


@each_seed
@each_family
def test_column_order_does_not_change_the_optimum(family, seed):
    """It is the order of the updates, so it does change where the default threshold stops."""
    arguments, order = make_weighted_problem(family, seed), np.random.default_rng(seed).permutation(COLUMN_COUNT)
    arguments |= {"nlambda": 6, "lambda_min_ratio": 0.05, "alpha": 0.7, "control": TIGHT_CONTROL}
    expected, actual = glmnet(**arguments), glmnet(**arguments | {"x": arguments["x"][:, order]})
    assert_close(actual.lambda_, expected.lambda_, 1e-9)
    assert_close(stack_coefficients(actual), stack_coefficients(expected)[:, order], atol=1e-6)


def fit_group_lasso(loss, seed, transform=np.asarray, rows=slice(None), **options):
    arguments = make_problem("gaussian" if loss == "ls" else "binomial", seed=seed)
    options = {"group": GROUPS, "lambda_": [0.1, 0.02]} | options
    return gglasso(transform(arguments["x"][rows]), arguments["y"][rows], loss=loss, **options)


@each_seed
@each_loss
def test_row_order_changes_no_iterate_of_the_group_lasso(loss, seed):
    order = np.random.default_rng(seed).permutation(ROW_COUNT)
    expected, actual = fit_group_lasso(loss, seed), fit_group_lasso(loss, seed, rows=order)
    assert actual.npasses == expected.npasses
    assert_close(actual.beta, expected.beta.toarray(), atol=1e-10)


@each_seed
@each_loss
def test_shift_scale_and_column_order_do_not_change_the_optimum_of_the_group_lasso(loss, seed):
    """gglasso neither centres nor scales, so only the optimum is invariant, and lambda has the units of x."""
    order = np.random.default_rng(seed).permutation(COLUMN_COUNT)
    expected = fit_group_lasso(loss, seed, eps=1e-22).beta.toarray()
    shifted = fit_group_lasso(loss, seed, lambda x: x + 3, eps=1e-22)
    scaled = fit_group_lasso(loss, seed, lambda x: x * 10, lambda_=[1, 0.2], eps=1e-22)
    permuted = fit_group_lasso(loss, seed, lambda x: x[:, order], group=GROUPS[order], eps=1e-22)
    assert_close(shifted.beta, expected, atol=1e-7)
    assert_close(scaled.beta * 10, expected, atol=1e-7)
    assert_close(permuted.beta, expected[order], atol=1e-7)
