"""Forms of input that R accepts, and labelled arguments."""

import numpy as np
import pandas as pd
import pytest

from pyleaps import cv_regsubsets, regsubsets
from rcompat import data, runif, set_seed

mtcars = data("mtcars")
x, y = mtcars[["wt", "hp", "qsec"]], mtcars["mpg"]


def test_two_level_factor_response_is_coded_in_level_order():
    gearbox = pd.Categorical.from_codes(mtcars["am"].astype(int), ["manual", "automatic"])
    expected = regsubsets(x, mtcars["am"] + 1).coef(2)
    pd.testing.assert_series_equal(regsubsets(x, gearbox).coef(2), expected)
    pd.testing.assert_series_equal(regsubsets("gearbox ~ .", x.assign(gearbox=gearbox)).coef(2), expected)


@pytest.mark.parametrize("na_action", ["na.omit", "na.exclude", None])
def test_na_action_drops_incomplete_rows(na_action):
    frame = x.assign(mpg=y.where(y < 30))
    actual = regsubsets("mpg ~ .", frame, na_action=na_action)
    np.testing.assert_array_equal(actual.dropped, np.flatnonzero(y >= 30))
    np.testing.assert_allclose(actual.coef(2), regsubsets("mpg ~ .", frame.dropna(), na_action="na.fail").coef(2))


@pytest.mark.parametrize("argument", ["force_in", "force_out"])
@pytest.mark.parametrize("container", [pd.Series, dict])
def test_boolean_masks_are_matched_by_label(argument, container):
    mask = container({"qsec": True, "wt": False, "hp": False})
    expected = regsubsets(x, y, **{argument: "qsec"})
    pd.testing.assert_series_equal(regsubsets(x, y, **{argument: mask}).coef(1), expected.coef(1))


def test_more_folds_than_rows_is_leave_one_out():
    results = []
    for nfolds in (9, 10, 10**12):
        set_seed(1)
        results.append([*cv_regsubsets(x[:9], y[:9], nfolds=nfolds).cvm, *runif(1)])
    assert results[0] == results[1] == results[2]
