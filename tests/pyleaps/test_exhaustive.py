"""The exhaustive search against brute force."""

import contextlib
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyleaps import regsubsets
from pyleaps._subsets import exhaustive as exhaustive_search
from pyleaps._subsets.qr_reduction import factorize_in_place
from rcompat import options
from rcompat._runtime import STOP
from tests.pyleaps.truth import compute_best_rss, fit_least_squares

pytestmark = pytest.mark.filterwarnings("ignore:.*linear dependenc")

KINDS = ["plain", "correlated", "near", "powers", "copies", "sums", "dummies", "wide", "scaled", "orthogonal"]
# Any least-squares RSS, that of brute force too, loses digits in proportion to the condition number.
ACCURACY = {"near": 1e-6, "powers": 1e-6, "scaled": 1e-6}


def make_design(kind, p, rng):
    n = int(rng.integers(4, p + 3)) if kind == "wide" else int(rng.integers(p + 3, 60))
    x = rng.normal(size=(n, p))
    modified_columns = rng.choice(p, min(3, p - 1), replace=False)
    if kind == "correlated":
        x = 0.1 * x + rng.normal(size=(n, 3)) @ rng.normal(size=(3, p))
    elif kind == "powers":
        x[:, :7] = np.linspace(1, 3, n)[:, None] ** np.arange(1, min(p, 7) + 1)
    elif kind == "dummies":
        x[:, :5] = rng.integers(4, size=n)[:, None] == np.arange(min(p, 5))
    elif kind == "scaled":
        x = (x + 1e3) * 10.0 ** rng.integers(-30, 30, p)
    elif kind == "orthogonal":
        x = np.linalg.qr(x - x.mean(axis=0))[0]
    for column in modified_columns:
        if kind == "near":
            x[:, column] = (
                x[:, rng.choice(np.setdiff1d(range(p), modified_columns))] + 10 ** rng.uniform(-7, -2) * x[:, column]
            )
        elif kind == "copies":
            x[:, column] = -2 * x[:, column - 1]
        elif kind == "sums":
            x[:, column] = x[:, column - 1] - x[:, column - 2]
    return x


def make_response(x, noise, rng):
    effects = (
        rng.choice([0.0, 0.0, 1.0, 1.0, -0.3], x.shape[1]) / np.maximum(x.std(axis=0), 1e-300) * (x.std(axis=0) > 0)
    )
    return (x - x.mean(axis=0)) @ effects + noise * rng.normal(size=len(x))


@contextlib.contextmanager
def force_partitioning(depth):
    """Partition even a small search, so that its first plan exceeds the work budget and its second succeeds."""
    plan = exhaustive_search._PartitionPlan
    plans = plan(2, 1, 500), plan(3, depth, 2**62)
    with mock.patch.multiple(exhaustive_search, _SERIAL_WORK_BUDGET=1, _SMALL_SEARCH_SIZE=0, _PARTITION_PLANS=plans):
        yield


def assert_best(x, y, nvmax, nbest, rtol=1e-9, **arguments):
    forced = {name: [column + 1 for column in arguments.get(name, ())] for name in ("force_in", "force_out")}
    summary = regsubsets(x, y, nvmax=nvmax, nbest=nbest, really_big=True, **arguments | forced).summary()
    weights, intercept = arguments.get("weights"), arguments.get("intercept", True)
    atol = 1e-18 * y @ y
    for size in range(len(forced["force_in"]) + 1, min(nvmax, x.shape[1] - len(forced["force_out"])) + 1):
        expected = compute_best_rss(x, y, size, nbest, **arguments)
        np.testing.assert_allclose(summary.rss[summary.size == size], expected, rtol=rtol, atol=atol)
    assert not summary.which.duplicated().any()
    columns = np.array(summary.obj._column_order[intercept:]) - intercept
    for members, rss in zip(summary.which.to_numpy()[:, intercept:], summary.rss, strict=True):
        assert fit_least_squares(x[:, columns[members]], y, weights, intercept)[1] == pytest.approx(rss, rtol, atol)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=25)
@given(seed=st.integers(0, 2**32), depth=st.integers(0, 3))
def test_search_matches_brute_force(kind, seed, depth):
    rng = np.random.default_rng(seed)
    p = int(rng.integers(3, 12))
    x = make_design(kind, p, rng)
    y = make_response(x, rng.choice([1e-5, 0.3, 3, 100]), rng)
    arguments = {"intercept": bool(rng.random() < 0.8), "weights": rng.uniform(0.2, 2, len(y)) if seed % 2 else None}
    if rng.random() < 0.3 and kind not in ("copies", "sums", "dummies"):
        arguments |= {"force_in": [p - 1], "force_out": [1]}
    nvmax, nbest = int(rng.integers(2, p + 2)), int(rng.choice([1, 1, 2, 7]))
    with force_partitioning(depth) if depth else contextlib.nullcontext():
        assert_best(x, y, nvmax, nbest, ACCURACY.get(kind, 1e-9), **arguments)


@pytest.mark.parametrize("kind", ["plain", "correlated", "near", "copies", "sums", "wide"])
@pytest.mark.parametrize(("p", "nvmax"), [(40, 1), (40, 3), (26, 4), (22, 5)])
def test_small_models_from_many_columns(kind, p, nvmax):
    rng = np.random.default_rng(p + nvmax)
    x = make_design(kind, p, rng)
    with force_partitioning(2):
        assert_best(x, make_response(x, 1, rng), nvmax, 3, ACCURACY.get(kind, 1e-9))


@pytest.mark.parametrize("kind", ["plain", "orthogonal", "copies"])
@pytest.mark.parametrize(("nbest", "depth"), [(6, 0), (40, 0), (40, 2), (200, 0), (200, 3)])
def test_large_nbest(kind, nbest, depth):
    rng = np.random.default_rng(nbest)
    x = make_design(kind, 10, rng)
    with force_partitioning(depth) if depth else contextlib.nullcontext():
        assert_best(x, make_response(x, 1, rng), 10, nbest)


@pytest.mark.parametrize("gap", [0.05, 0.003])  # inflation factors on either side of those that need a refit
@pytest.mark.parametrize("noise", [1e-3, 1])
def test_rss_is_accurate_for_nearly_collinear_columns(gap, noise):
    rng = np.random.default_rng(2)
    x = rng.normal(size=(80, 1)) + gap * rng.normal(size=(80, 10))
    assert_best(x, make_response(x, noise, rng), 10, 5, rtol=1e-11)


@pytest.mark.parametrize("shape", [(1, 3), (5, 9), (9, 9), (200, 30)])
@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_small_r_factor_preserves_the_gram_matrix_at_any_scale(shape, scale):
    x = np.random.default_rng(3).normal(size=shape)
    x[:, 1], x[:, -1] = 0, x[:, 0]
    r_factor = factorize_in_place(x * scale) / scale
    assert r_factor.shape == (min(shape), shape[1])
    assert not np.tril(r_factor, -1).any()
    np.testing.assert_allclose(r_factor.T @ r_factor, x.T @ x, atol=1e-12)


def test_add_tree_and_drop_tree_agree_on_45_columns():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(200, 45)) + rng.normal(size=(200, 1))
    y = make_response(x, 8, rng)
    adding, dropping = (regsubsets(x, y, nvmax=nvmax, nbest=4).summary() for nvmax in (7, 11))
    np.testing.assert_array_equal(adding.which, dropping.which[:28])
    np.testing.assert_allclose(adding.rss, dropping.rss[:28], rtol=1e-12)


def test_orthonormal_columns_are_taken_in_the_order_of_their_effects():
    rng = np.random.default_rng(2)
    x, y = np.linalg.qr(rng.normal(size=(200, 120)))[0], rng.normal(size=200)
    rss = regsubsets(x, y, nvmax=None, intercept=False, really_big=True).summary().rss
    np.testing.assert_allclose(rss, y @ y - np.cumsum(np.sort((y @ x) ** 2)[::-1]))


def test_an_exact_fit_ends_the_search_despite_its_ties():
    x = np.random.default_rng(3).normal(size=(100, 45))
    summary = regsubsets(x, x[:, [3, 20, 44]].sum(axis=1), nvmax=None).summary()
    assert summary.which.iloc[2:][["4", "21", "45"]].all(axis=None)
    assert summary.rss[2:].max() < 1e-24


@pytest.mark.parametrize("kind", ["orthogonal", "copies"])
def test_threads_do_not_change_the_choice_among_ties(kind):
    rng = np.random.default_rng(4)
    x = make_design(kind, 18, rng)
    y = x.sum(axis=1) + (kind == "copies") * rng.normal(size=len(x))
    results = []
    for threads in (1, 2, 5):
        options(threads=threads)
        with force_partitioning(2):
            results.append(regsubsets(x, y, nvmax=12, nbest=3))
    for result in results[1:]:
        np.testing.assert_array_equal(result._members, results[0]._members)
        np.testing.assert_array_equal(result._model_rss, results[0]._model_rss)


@pytest.mark.parametrize(("n", "kernel_name"), [(500, "search_drop_tree"), (40, "search_add_tree")])
def test_kernels_stop_when_the_task_status_requests_it(monkeypatch, n, kernel_name):
    """Ctrl-C sets the stop flag (see test_tasks.py). A stopped kernel must return with its work budget unspent."""
    kernel, work_done = getattr(exhaustive_search, kernel_name), []

    def run_stopped(*arguments):
        partition, task_status = arguments[-2:]
        budget = partition.work_budget[0]
        task_status[STOP] = 1
        kernel(*arguments)
        work_done.append(budget - partition.work_budget[0])

    monkeypatch.setattr(exhaustive_search, kernel_name, run_stopped)
    rng = np.random.default_rng(5)
    x = rng.normal(size=(n, 90))
    regsubsets(x, x.sum(axis=1) + rng.normal(size=n), nvmax=30, really_big=True)
    assert work_done == [0]
