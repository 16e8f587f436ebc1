"""regsubsets against a running R, on random problems and mixes of options."""

import numpy as np
import pandas as pd
import pytest

from pyleaps import coef, leaps, regsubsets, summary, vcov
from tests.reference import assert_close

CALL = """regsubsets(as.matrix(x), y, o$weights, o$nbest, o$nvmax, o$force_in, o$force_out, o$intercept, o$method,
                     nested = o$nested)"""


def draw_problem(rng):
    p = int(rng.integers(6, 24))
    n = p + int(rng.choice([4, 40, 600]))
    x = rng.normal(size=(n, p)) + rng.choice([0, 1, 4]) * rng.normal(size=(n, 3)) @ rng.normal(size=(3, p))
    y = x @ (rng.normal(size=p) * (rng.random(p) < 0.4)) + rng.choice([0.1, 2, 20]) * rng.normal(size=n)
    return pd.DataFrame((x + rng.normal(size=p)) * 10 ** rng.uniform(-1, 2, p)).add_prefix("v"), y


def draw_options(rng, n, p, method):
    columns = rng.permutation(p) + 1
    intercept, nbest = bool(rng.random() < 0.8), int(rng.choice([1, 1, 2, 5]))
    return {
        "weights": rng.uniform(0.1, 3, n) if intercept and rng.random() < 0.4 else np.ones(n),
        "nbest": nbest,
        "nvmax": int(rng.integers(4, p + 3)),
        "force_in": columns[: rng.integers(1, 3)] if rng.random() < 0.3 else None,
        "force_out": columns[-rng.integers(1, 3) :] if rng.random() < 0.3 else None,
        "intercept": intercept,
        "method": method,
        "nested": bool(rng.random() < 0.3) ^ (nbest == 1),
    }


@pytest.mark.parametrize("method", ["exhaustive", "forward", "backward"])
@pytest.mark.parametrize("seed", range(100))
def test_options(r, method, seed):
    rng = np.random.default_rng(seed)
    x, y = draw_problem(rng)
    arguments = draw_options(rng, *x.shape, method)
    r.assign(x=x, y=y, o=arguments)
    fit, expected = regsubsets(x, y, **arguments), r.evaluate(f"fit <- {CALL}; summary(fit)[1:6]")
    assert_close(summary(fit).which, expected["which"], names=True)
    for field in ["rss", "rsq", "adjr2", "bic"] + ["cp"] * (arguments["force_out"] is None):
        assert_close(getattr(summary(fit), field), expected[field], 1e-8)
    model = rng.integers(len(expected["rss"])) + 1
    assert_close(coef(fit, model), r.evaluate(f"coef(fit, {model})"), names=True)
    assert_close(vcov(fit, model), r.evaluate(f"vcov(fit, {model})"))
    if arguments["intercept"] and arguments["force_in"] is None and arguments["force_out"] is None:
        assert f"{summary(fit)}\n" == r.capture_output("summary(fit)")


@pytest.mark.parametrize("seed", range(60))
def test_seqrep_differs_only_where_r_has_the_leading_columns_or_forward_selection_is_better(r, seed):
    rng = np.random.default_rng(seed)
    x, y = draw_problem(rng)
    arguments = draw_options(rng, *x.shape, "seqrep") | {"nbest": 1}
    r.assign(x=x, y=y, o=arguments)
    actual, expected = summary(regsubsets(x, y, **arguments)), r.evaluate(f"summary({CALL})[c('which', 'rss')]")
    forward = summary(regsubsets(x, y, **arguments | {"method": "forward", "nested": True}))
    same = (actual.which.to_numpy() == expected["which"].to_numpy()).all(axis=1)
    assert (actual.rss <= np.minimum(expected["rss"], forward.rss) * (1 + 1e-9)).all()
    leading = (np.diff(expected["which"].to_numpy().astype(int)) <= 0).all(axis=1)
    assert (same | leading | np.isclose(actual.rss, forward.rss, rtol=1e-9)).all()


@pytest.mark.parametrize("seed", range(15))
def test_leaps(r, seed):
    rng = np.random.default_rng(seed)
    x, y = draw_problem(rng)
    method = ["Cp", "adjr2", "r2"][seed % 3]
    r.assign(x=x, y=y)
    assert f"{leaps(x, y, method=method)}\n" == r.capture_output(f"leaps(x, y, method = '{method}')")


@pytest.mark.parametrize("method", ["exhaustive", "forward", "backward"])
@pytest.mark.parametrize(("formula", "name"), [("Salary ~ .", "Hitters"), ("Balance ~ . + Student:Income", "Credit")])
def test_real_data(r, formula, name, method):
    frame = r.evaluate(name)
    text = r.capture_output(f"frame <- {name}; summary(regsubsets({formula}, frame, nvmax = 19, method = '{method}'))")
    assert f"{summary(regsubsets(formula, frame, nvmax=19, method=method))}\n" == text
