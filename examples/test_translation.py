"""Regression tests of a translation. `pytest` needs no R; `pytest --update-r` runs R and stores its results."""

from pyglmnet_compat import coef, cv_glmnet
from pyleaps import regsubsets, summary
from rcompat import data, lm, set_seed
from rcompat.testing import assert_matches_r

pytest_plugins = ["rcompat.testing"]

cars = data("mtcars")


def test_lasso(r_reference):
    expected = r_reference("library(glmnet); set.seed(1); cv.glmnet(as.matrix(d[-1]), d$mpg)", d=cars)
    set_seed(1)
    cv = cv_glmnet("mpg ~ .", data=cars)
    assert_matches_r(cv, expected)
    assert_matches_r(coef(cv), coef(expected))  # R's fit is now one of ours


def test_best_subsets(r_reference):
    expected = r_reference("summary(leaps::regsubsets(mpg ~ ., d, nvmax = size))", d=cars, size=5)
    assert_matches_r(summary(regsubsets("mpg ~ .", data=cars, nvmax=5)), expected)


def test_printed_model(r_reference):
    d = cars.assign(cyl=cars["cyl"].astype("category").cat.reorder_categories([8, 6, 4]))  # R gets this level order
    expected = r_reference("capture.output(summary(lm(mpg ~ wt + cyl, data = d)))", d=d)
    assert_matches_r(str(summary(lm("mpg ~ wt + cyl", data=d))), expected)
