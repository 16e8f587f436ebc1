"""A fit holds at most one copy of x, however x is stored. Small problems are read as large ones are."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from pyglmnet_compat import cv_gglasso, cv_glmnet, gglasso, glmnet
from pyglmnet_compat._cv import folds, scoring
from rcompat import options
from rcompat._data import lazy_matrix
from rcompat._inputs import as_matrix
from rcompat._runtime import run_tasks
from tests.pyglmnet_compat.problems import make_problem, stack_coefficients, stack_intercepts


@pytest.fixture
def treat_as_large(monkeypatch):
    """A function that removes the size below which x is first converted to float64, and checks that `x` is not."""

    def remove_size_limit(x):
        monkeypatch.setattr(lazy_matrix, "_LARGE_CELLS", 0)
        values = as_matrix(x, avoid_copy=True, check_finite=False).values
        assert not isinstance(values, np.ndarray) or np.shares_memory(values, x)

    return remove_size_limit


def measure_peak_bytes(function, **arguments):
    function(**arguments)  # compilation allocates too
    tracemalloc.start()
    try:
        function(**arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def assert_same_cv(actual, expected):
    actual_fit, expected_fit = actual.glmnet_fit, expected.glmnet_fit
    assert actual_fit.npasses == expected_fit.npasses
    np.testing.assert_allclose(stack_coefficients(actual_fit), stack_coefficients(expected_fit), atol=1e-10)
    np.testing.assert_allclose(stack_intercepts(actual_fit), stack_intercepts(expected_fit), rtol=1e-8, atol=1e-10)
    np.testing.assert_allclose(actual.cvm, expected.cvm, rtol=1e-8)


def make_cv_problem(family, row_count, column_count):
    return make_problem(family, row_count, column_count) | {"nlambda": 8, "foldid": np.arange(row_count) % 3}


def make_mixed_frame(x):
    """Return a frame of separate columns. The last two columns of `x` are changed to whole numbers."""
    x[:, -2], x[:, -1] = x[:, -2].round(), x[:, -1] > 0
    dtypes = [float] * (x.shape[1] - 2) + [int, bool]
    return pd.DataFrame({f"x{j}": x[:, j].astype(dtype) for j, dtype in enumerate(dtypes)}, copy=False)


def make_read_only(x):
    x.flags.writeable = False
    return x


@pytest.mark.parametrize(("family", "column_count"), [("binomial", 9), ("cox", 9), ("binomial", 90), ("gaussian", 9)])
def test_a_large_frame_of_mixed_columns_gives_the_same_fit(family, column_count, treat_as_large):
    arguments = make_cv_problem(family, 1_200, column_count)
    frame = make_mixed_frame(arguments["x"])
    expected = cv_glmnet(**arguments)
    treat_as_large(frame)
    assert_same_cv(cv_glmnet(**arguments | {"x": frame}), expected)
    if family != "cox":
        with_formula = arguments | {"x": "y ~ .", "y": None, "data": frame.assign(y=arguments["y"])}
        assert_same_cv(cv_glmnet(**with_formula), expected)


@pytest.mark.parametrize("s", [0.2, [0.2, 0.001]])
def test_predicting_a_large_frame_makes_no_copy(s, treat_as_large):
    arguments = make_problem("gaussian", 60_000, 40)
    frame = make_mixed_frame(arguments["x"])
    fit = glmnet(frame, arguments["y"], lambda_=[0.2, 0.001])
    frame.iloc[5, :-2] = frame.iloc[6, 30] = np.nan
    expected = fit.predict(frame, s=s)
    treat_as_large(frame)
    options(threads=1)
    for newx in frame, frame.iloc[:, ::-1]:
        np.testing.assert_allclose(fit.predict(newx, s=s), expected, atol=1e-12)
    assert measure_peak_bytes(fit.predict, newx=frame, s=s) < arguments["x"].nbytes * 0.7


def test_the_folds_of_a_large_frame_can_be_pickled(treat_as_large, monkeypatch):
    arguments = make_cv_problem("binomial", 1_200, 9)
    frame = make_mixed_frame(arguments["x"])
    expected = cv_glmnet(**arguments)

    def run_pickled_tasks(tasks, *_):
        pickled = pickle.dumps(tasks)
        frame.iloc[:, 0] = 0.0
        return run_tasks(pickle.loads(pickled))

    treat_as_large(frame)
    monkeypatch.setattr(folds, "run_fold_tasks", run_pickled_tasks)
    assert_same_cv(cv_glmnet(**arguments | {"x": frame}, parallel=True), expected)
    assert not frame.iloc[:, 0].any()


@pytest.mark.parametrize("loss", ["ls", "logit"])
def test_the_group_lasso_gives_the_same_fit_on_a_large_frame(loss, treat_as_large):
    arguments = make_cv_problem("binomial", 1_200, 10) | {"loss": loss, "group": np.arange(10) // 2}
    del arguments["family"]
    frame = make_mixed_frame(arguments["x"])
    expected = cv_gglasso(**arguments).cvm
    treat_as_large(frame)
    np.testing.assert_allclose(cv_gglasso(**arguments | {"x": frame}).cvm, expected)


STORAGES = {
    "column-major": np.asfortranarray,
    "read-only": make_read_only,
    "reversed view": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "int8": lambda x: x.astype(np.int8),
    "float32": lambda x: x.astype(np.float32),
}


@pytest.mark.parametrize("shape", [(803, 9), (61, 600)])
@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_dtype_layout_and_writability_do_not_change_the_fit(family, storage, shape, treat_as_large):
    arguments = make_cv_problem(family, *shape)
    arguments["x"] = arguments["x"].round() + 100
    expected, stored = cv_glmnet(**arguments), STORAGES[storage](arguments["x"].copy())
    treat_as_large(stored)
    assert_same_cv(cv_glmnet(**arguments | {"x": stored}), expected)
    np.testing.assert_array_equal(stored, arguments["x"])


def test_an_exclude_function_receives_float64(treat_as_large):
    arguments, dtypes = make_cv_problem("gaussian", 500, 10), []
    x = (abs(arguments["x"]) * 20).astype(np.uint8)
    treat_as_large(x)
    cv_glmnet(**arguments | {"x": x}, exclude=lambda x: dtypes.append(x.dtype))
    assert dtypes == [np.float64] * 4


@pytest.mark.parametrize("is_frame", [False, True])
@pytest.mark.parametrize(("family", "max_copies"), [("gaussian", 0.25), ("binomial", 1.5), ("cox", 1.6)])
def test_cross_validation_holds_at_most_one_copy_of_x(family, max_copies, is_frame, treat_as_large, monkeypatch):
    arguments = make_problem(family, 20_000, 100) | {"lambda_": [0.1, 0.05], "nfolds": 3}
    x_bytes = arguments["x"].nbytes
    if is_frame:
        arguments["x"] = make_mixed_frame(arguments["x"])
    treat_as_large(arguments["x"])
    monkeypatch.setattr(scoring, "_CHUNK_SIZE", 1)
    options(threads=1)
    assert measure_peak_bytes(cv_glmnet, **arguments) < max_copies * x_bytes


def test_one_large_group_is_read_in_blocks_of_rows():
    x, y = map(make_problem("gaussian", 200_000, 10).get, "xy")
    assert measure_peak_bytes(gglasso, x=x, y=y, group=np.ones(10), nlambda=3) < x.nbytes / 2
