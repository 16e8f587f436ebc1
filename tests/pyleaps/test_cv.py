import pickle

import numpy as np
import pytest

from pyleaps import coef, cv_regsubsets, predict, regsubsets
from rcompat import data, options, set_seed
from tests.reference import assert_close, load

mtcars = data("mtcars")


def test_errors_are_those_of_a_loop_in_r_with_the_same_seed():
    set_seed(7)
    cv, expected = cv_regsubsets("mpg ~ .", mtcars, nfolds=4), load("subsets")["cv"]
    assert_close(cv.cvm, expected["cvm"])
    assert_close(cv.cvsd, expected["cvsd"])
    best = expected["cvm"].argmin()
    assert cv.size_min == best + 1
    assert cv.size_1se == np.flatnonzero(expected["cvm"] <= expected["cvm"][best] + expected["cvsd"][best])[0] + 1
    lines = str(pickle.loads(pickle.dumps(cv))).splitlines()
    assert lines[1] == "Call:  cv.regsubsets(x = mpg ~ ., y = mtcars, nfolds = 4) "
    assert [float(cell) for cell in lines[-2].split()[1:]] == pytest.approx(
        [best + 1, cv.cvm[best], cv.cvsd[best]], 1e-3
    )


@pytest.mark.parametrize("method", ["exhaustive", "backward"])
@pytest.mark.parametrize("p", [6, 30])
def test_weights_uneven_folds_and_forced_columns(method, p):
    rng = np.random.default_rng(1)
    x, weights, folds = rng.normal(size=(90, p)), rng.integers(0, 4, 90), rng.choice(list("abcde"), 90)
    y = x[:, 0] - x[:, 2] + rng.normal(size=90)
    choices = {"nvmax": 5, "force_in": 4, "method": method}
    squares = np.empty((90, 4))
    for fold in "abcde":
        out = folds == fold
        fit = regsubsets(x[~out], y[~out], weights[~out], **choices)
        squares[out] = (y[out, None] - predict(fit, x[out], [1, 2, 3, 4])) ** 2
    cv = cv_regsubsets(x, y, weights, foldid=folds, **choices)
    assert cv.size.tolist() == [2, 3, 4, 5]
    assert_close(cv.cvm, np.average(squares, axis=0, weights=weights))
    whole = regsubsets(x, y, weights, **choices)
    assert_close(coef(cv), coef(whole, cv.size_1se - 1), names=True)
    assert_close(coef(cv, "size.min"), coef(whole, cv.size_min - 1), names=True)
    assert_close(predict(cv, x, s=5), predict(whole, x, 4))
    options(threads=1)
    np.testing.assert_array_equal(cv_regsubsets(x, y, weights, foldid=folds, **choices).cvm, cv.cvm)


def test_leave_one_out_has_the_closed_form():
    design = np.column_stack([np.ones(32), mtcars[["wt", "hp"]]])
    hat = design @ np.linalg.pinv(design)
    press = np.mean(((mtcars["mpg"] - hat @ mtcars["mpg"]) / (1 - hat.diagonal())) ** 2)
    assert cv_regsubsets("mpg ~ wt + hp", mtcars, nfolds=32).cvm[-1] == pytest.approx(press)


def test_a_column_that_is_constant_without_one_fold():
    frame, folds = mtcars.assign(rare=np.arange(32) == 0), ["a", "b", "c", "d"] * 8
    assert cv_regsubsets("mpg ~ wt + hp + rare", frame, foldid=folds).size.tolist() == [1, 2]
    with pytest.raises(ValueError, match=r"Without fold a: .*'rareTRUE'"):
        cv_regsubsets("mpg ~ wt + hp + rare", frame, foldid=folds, force_in="rareTRUE")
