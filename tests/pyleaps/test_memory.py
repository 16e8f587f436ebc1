"""Searches on large inputs: within one copy of x, and with the results of small ones."""

import functools

import numpy as np
import pandas as pd
import pytest

from pyleaps import cv_regsubsets, regsubsets, stepAIC
from pyleaps._subsets import inputs
from rcompat import glm, lm, options
from rcompat._data import lazy_matrix
from tests.rcompat.memory import measure_peak_bytes

pytestmark = pytest.mark.filterwarnings("ignore:.*linear dependenc")


def make_problem(n, p):
    rng = np.random.default_rng(n)
    x = rng.normal(size=(n, p))
    return x, x[:, [2, 5, 11]] @ [1, 2, 3] + rng.normal(size=n)


def assert_same(actual, expected, x):
    assert np.array_equal(actual.fit._members, expected.fit._members)
    np.testing.assert_allclose(actual.cvm, expected.cvm, rtol=1e-10)
    np.testing.assert_allclose(actual.cvsd, expected.cvsd, rtol=1e-10)
    for size in range(1, len(actual.size) + 1):
        np.testing.assert_allclose(actual.fit.vcov(size), expected.fit.vcov(size), rtol=1e-9)
        np.testing.assert_allclose(actual.fit.predict(x, size), expected.fit.predict(x, size), rtol=1e-9)


@pytest.mark.parametrize("shape", [(30, 45), (70, 20)])
@pytest.mark.parametrize(("method", "nvmax"), [("exhaustive", 4), ("forward", 4), ("forward", 16), ("seqrep", 4)])
@pytest.mark.parametrize("more", [{}, {"intercept": False}, {"force_in": [9], "force_out": [6]}])
def test_factors_that_are_not_kept_give_the_same_results(monkeypatch, shape, method, nvmax, more):
    x, y = make_problem(*shape)
    x[:, 4] = x[:, 2]
    rows = np.arange(len(x))
    arguments = {"weights": rows % 7, "foldid": rows % 4, "nvmax": nvmax, "method": method, **more}
    kept = cv_regsubsets(x, y, **arguments)
    monkeypatch.setattr(inputs, "_MAX_STORED_CELLS", 0)
    assert_same(cv_regsubsets(x, y, **arguments), kept, x)


@pytest.mark.parametrize("dtype", ["f4", "i1", "u8", "?"])
@pytest.mark.parametrize("shape", [(3000, 12), (40, 60)])
def test_narrow_types_give_the_results_of_their_doubles(monkeypatch, dtype, shape):
    monkeypatch.setattr(lazy_matrix, "_LARGE_CELLS", 0)
    monkeypatch.setattr(inputs, "_MAX_STORED_CELLS", 0)
    x, y = make_problem(*shape)
    x = (np.maximum(x, 0) * 25).astype(dtype)
    arguments = {"foldid": np.arange(len(x)) % 3, "nvmax": 4, "method": "forward"}
    assert_same(cv_regsubsets(x, y, **arguments), cv_regsubsets(x.astype(float), y, **arguments), x)


@pytest.mark.parametrize("shape", [(200, 6000), (1000, 1000), (100_000, 12)])
@pytest.mark.parametrize(("function", "more"), [(regsubsets, {"force_in": [9]}), (cv_regsubsets, {"nfolds": 2})])
def test_a_search_needs_one_copy_of_x_at_most(monkeypatch, shape, function, more):
    monkeypatch.setattr(inputs, "_MAX_STORED_CELLS", 0)
    options(threads=1)
    x, y = make_problem(*shape)
    assert measure_peak_bytes(lambda: function(x, y, method="forward", **more)) < 1.5 * x.nbytes


@pytest.mark.parametrize("shape", [(1000, 1200), (100_000, 12)])
def test_a_search_from_a_formula_does_not_gather_the_columns_first(monkeypatch, shape):
    monkeypatch.setattr(inputs, "_MAX_STORED_CELLS", 0)
    options(threads=1)
    x, y = make_problem(*shape)
    data, arguments = (
        pd.DataFrame(x).add_prefix("x").assign(y=y),
        {"foldid": np.arange(len(x)) % 2, "method": "forward"},
    )
    expected = cv_regsubsets("y ~ .", data, **arguments)
    monkeypatch.setattr(lazy_matrix, "_LARGE_CELLS", 0)
    assert_same(cv_regsubsets("y ~ .", data, **arguments), expected, data)
    assert measure_peak_bytes(lambda: regsubsets("y ~ .", data, method="forward")) < 1.5 * x.nbytes


@pytest.mark.parametrize(("shape", "nfolds"), [((12_600, 600), 10), ((5_600, 600), 3)])
def test_the_largest_factors_that_are_kept_stay_within_bounds(monkeypatch, shape, nfolds):
    monkeypatch.setattr(inputs, "_MAX_STORED_CELLS", 0)
    assert inputs._should_store_r_factors(*shape, nfolds)
    x, y = make_problem(*shape)
    assert measure_peak_bytes(lambda: cv_regsubsets(x, y, nfolds=nfolds, method="forward")) < 1.5 * x.nbytes


def test_leaving_out_one_row_at_a_time_needs_no_list_of_rows_for_each():
    x, y = make_problem(1_500, 12)
    peak = measure_peak_bytes(lambda: cv_regsubsets(x, y, foldid=np.arange(len(x)), nvmax=1, method="forward"))
    assert peak < 2 * len(x) ** 2


def test_a_stepwise_search_and_its_standard_errors_need_one_copy_of_the_columns():
    x, y = make_problem(60_000, 20)
    data = pd.DataFrame(x).add_prefix("x").assign(y=y)
    options(threads=1)
    fit = lm("y ~ .", data)
    assert measure_peak_bytes(lambda: stepAIC(fit, trace=0)) < 1.5 * x.nbytes
    assert measure_peak_bytes(lambda: fit.predict(data, se_fit=True)) < 1.5 * x.nbytes
    columns = np.column_stack([np.ones(len(x)), x])
    variances = ((columns @ fit.vcov().to_numpy()) * columns).sum(axis=1)
    np.testing.assert_allclose(fit.predict(data, se_fit=True)["se_fit"], np.sqrt(variances), rtol=1e-10)


def test_a_tall_glm_step_scores_models_as_their_own_fits_do():
    x, y = make_problem(30_000, 12)
    data = pd.DataFrame(x[:, :4]).add_prefix("x").assign(y=y > 0)
    path = stepAIC(glm("y ~ .", "binomial", data), trace=0, steps=1, k=9)
    drops = {name: glm(f"y ~ . - {name}", "binomial", data).deviance for name in data.columns[:4]}
    assert path.anova["Step"].iloc[-1] == "- " + min(drops, key=drops.get)


@pytest.mark.parametrize("trace", [0, 1])
def test_a_large_glm_search_takes_the_same_steps_within_one_copy_of_the_columns(monkeypatch, capsys, trace):
    x, y = make_problem(16_000, 50)
    fit = glm("y ~ .", "binomial", pd.DataFrame(x).add_prefix("x").assign(y=y > 0))
    scope = {"lower": "~ . - x0 - x1 - x2 - x3"}
    search = functools.partial(stepAIC, fit, scope, trace=trace)
    options(threads=1)
    batched, printed = search().anova, capsys.readouterr().out
    monkeypatch.setattr(lazy_matrix, "_LARGE_CELLS", 0)
    pd.testing.assert_frame_equal(search().anova, batched, rtol=1e-9)
    assert capsys.readouterr().out == printed
    assert measure_peak_bytes(search) < 1.5 * x.nbytes
