"""regsubsets and leaps against R's stored results."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from pyleaps import coef, leaps, predict, regsubsets, summary, vcov
from rcompat import data
from tests.pyleaps.truth import fit_least_squares
from tests.reference import assert_close, load

R = load("subsets")
mtcars, plants = data("mtcars"), R["plants"]
m = mtcars[["mpg", "cyl", "disp", "hp", "drat", "wt", "qsec"]]
x, y, w = mtcars.iloc[:, 1:], mtcars["mpg"], mtcars["carb"]

PRINTED = {
    "default": lambda: regsubsets("mpg ~ .", mtcars),
    "exhaustive": lambda: regsubsets("mpg ~ .", data=mtcars, nvmax=10),
    "forward": lambda: regsubsets("mpg ~ .", data=mtcars, nvmax=10, method="forward"),
    "backward": lambda: regsubsets("mpg ~ .", data=mtcars, nvmax=10, method="backward"),
    "seqrep": lambda: regsubsets(x.iloc[:, :6], y, nvmax=1, nbest=2, method="seq"),
    "nbest": lambda: regsubsets("mpg ~ .", m, nbest=12, nvmax=3),
    "forward_nbest": lambda: regsubsets(x, y, nbest=3, method="forward"),
    "backward_nbest": lambda: regsubsets(x, y, nbest=2, method="backward"),
    "backward_not_nested": lambda: regsubsets(x, y, method="backward", nested=False),
    "nested_nbest": lambda: regsubsets(x, y, nbest=2, nvmax=3, method="forward", nested=True),
    "weighted": lambda: regsubsets(x.to_numpy(), y, w),
    "forced_first": lambda: regsubsets(x, y, force_in=[1, 2], nbest=2, nvmax=5),
    "plants": lambda: regsubsets("yield ~ . + measure1:soil", data=plants, nvmax=13, really_big=True),
}
FITS = PRINTED | {
    "forced": lambda: regsubsets("mpg ~ .", mtcars, force_in="qsec", nbest=2),
    "no_intercept": lambda: regsubsets(x, y, intercept=False),
}


@pytest.mark.parametrize("name", PRINTED)
def test_printed_summary(name):
    assert f"{summary(FITS[name]())}\n" == R[f"{name}_text"]


@pytest.mark.parametrize("name", FITS)
def test_values(name):
    fit, expected = FITS[name](), R[f"{name}_values"]
    assert_close(summary(fit).which, expected["which"], names=True)
    for field in ("rsq", "rss", "adjr2", "cp", "bic"):
        assert_close(getattr(summary(fit), field), expected[field], 1e-10)
    assert_close(coef(fit, 2), expected["coef"], 1e-10, names=True)
    assert_close(vcov(fit, 2), expected["vcov"], 1e-10, names=True)


def test_summary_options():
    fit, several = FITS["default"](), FITS["nbest"]()
    assert f"{fit}\n" == R["fit_text"]
    assert f"{summary(fit, matrix=False)}\n" == R["no_matrix_text"]
    assert summary(fit, matrix=False).outmat is None
    assert f"{summary(several, all_best=False, matrix_logical=True)}\n" == R["logical_text"]
    assert_close(summary(several).outmat, R["outmat"], names=True)
    for field, expected in R["df"].items():
        assert_close(getattr(summary(fit, df=20), field), expected)


def test_force_out():
    result = summary(regsubsets("mpg ~ .", mtcars, force_out=[1, 5]))
    assert_close(result.which, R["force_out"]["which"], names=True)
    assert_close(result.rss, R["force_out"]["rss"])
    assert_close(result.bic, R["force_out"]["bic"])


def test_several_ids_and_the_attached_covariance():
    fit = FITS["default"]()
    for actual, expected in zip(coef(fit, range(1, 4)), R["coefs"], strict=True):
        assert_close(actual, expected, names=True)
    assert_close(coef(fit, 2, vcov=True).attrs["vcov"], R["default_values"]["vcov"], names=True)
    assert [len(each) for each in vcov(fit, np.array([3, 1]))] == [4, 2]


def test_best_is_a_model_id_even_if_the_summary_shows_one_model_of_each_size():
    fit, expected = FITS["nbest"](), R["nbest_values"]
    for all_best in (True, False):
        result = summary(fit, all_best=all_best)
        assert result.best() == np.argmin(expected["bic"]) + 1
        assert result.best("cp") == result.best("Cp") == np.argmin(expected["cp"]) + 1
        assert result.best("adjr2") == np.argmax(expected["adjr2"]) + 1


def test_tidy_frame():
    frame = summary(FITS["forced"]()).to_frame()
    assert frame.loc[2, ["size", "rank"]].tolist() == [2, 2]
    assert list(frame.loc[2, "variables"]) == list(R["forced_values"]["coef"].index[1:])
    assert_close(frame["bic"], R["forced_values"]["bic"])


def test_predictions_have_the_shape_and_labels_of_the_new_data():
    fit, beta = FITS["forced"](), R["forced_values"]["coef"]
    new = mtcars.iloc[::-5].drop(columns="mpg")
    expected = new[beta.index[1:]] @ beta.iloc[1:] + beta.iloc[0]
    pd.testing.assert_series_equal(predict(fit, new, 2), expected)
    pd.testing.assert_series_equal(predict(fit, new, [5, 2])[2], expected, check_names=False)
    fit = regsubsets(x, y, force_in="qsec", nbest=2)
    assert_close(predict(fit, new.iloc[:, ::-1], 2), expected)
    assert predict(fit, new.to_numpy(), 2).shape == (7,)
    assert predict(fit, new.to_numpy(), [1, 2]).shape == (7, 2)


def test_a_missing_value_affects_only_the_models_that_use_it():
    fit = FITS["plants"]()
    assert fit.dropped.tolist() == [4, 16]
    assert predict(fit, plants, [1, 13]).isna().sum().tolist() == [0, 2]


def test_subset_and_weights_by_name():
    kept = mtcars[mtcars["cyl"] > 4]
    fit = regsubsets("mpg ~ wt + hp", mtcars, weights="carb", subset="cyl > 4")
    assert_close(coef(fit, 2), fit_least_squares(kept[["wt", "hp"]], kept["mpg"], kept["carb"])[0])


def test_a_pickle_predicts_and_prints_without_the_training_rows():
    fit = FITS["plants"]()
    restored = pickle.loads(pickle.dumps(summary(fit)))
    assert f"{restored}\n" == R["plants_text"]
    pd.testing.assert_series_equal(predict(restored.obj, plants, 5), predict(fit, plants, 5))
    assert len(pickle.dumps(regsubsets("mpg ~ .", pd.concat([mtcars] * 200)))) < 10_000


def test_leaps():
    assert f"{leaps(x, y, nbest=2)}\n" == R["leaps_text"]
    assert f"{leaps(x, y, w, method='adjr2', nbest=1, strictly_compatible=False)}\n" == R["leaps_named_text"]
    origin = leaps(x.iloc[:, :4], y, int=False, method="r2", names=list("pqrs"))
    assert f"{pickle.loads(pickle.dumps(origin))}\n" == R["leaps_origin_text"]


def test_a_tall_matrix_is_not_copied():
    rng = np.random.default_rng(1)
    tall, response = rng.normal(size=(200_000, 20)), rng.normal(size=200_000)
    regsubsets(tall[:50], response[:50])  # compiling takes memory too
    tracemalloc.start()
    regsubsets(tall, response)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < tall.nbytes / 2


@pytest.mark.parametrize(
    ("options", "in_r"), [({}, (11, 9, 32)), ({"intercept": False}, (10, 8, 32)), ({"nvmax": 20}, (11, 11, 32))]
)
def test_the_sizes_of_a_fit_count_the_intercept(options, in_r):
    fit = regsubsets(x, y, **options)
    assert (fit.np, fit.nvmax, fit.nn) == in_r
