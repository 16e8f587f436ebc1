"""pcr and plsr."""

import numpy as np
import pandas as pd
import pytest

from rcompat import data, lm, runif, set_seed
from rcompat.pls import MSEP, RMSEP, explvar, pcr, plsr, validationplot
from tests.reference import assert_close, load

R = load("resampling")
cars = data("mtcars")
FITS = {
    "pcr": lambda: pcr("mpg ~ .", data=cars, scale=True, validation="CV"),
    "plsr": lambda: plsr("mpg ~ .", ncomp=4, data=cars, validation="LOO"),
    "wide": lambda: plsr("mpg ~ .", data=cars, subset="1:9", validation="CV", segments=3),
    "uncentred": lambda: pcr("mpg ~ wt * hp", data=cars, center=False, validation="CV", segment_type="consecutive"),
    "simpls": lambda: plsr("mpg ~ wt + hp + qsec", data=cars, method="simpls"),
}


@pytest.mark.parametrize("name", FITS)
def test_fit_matches_r(name):
    set_seed(2)
    fit = FITS[name]()
    assert f"{fit}\n{fit.summary()}\n{RMSEP(fit)}\n" == R[f"components text {name}"]
    parts = [MSEP(fit, "all", newdata=cars[19:]).val, fit.coef(intercept=True), explvar(fit), fit.predict(cars[:3])]
    parts += [abs(fit.scores.iloc[0]), runif(1)]
    assert_close(np.concatenate([np.ravel(part, "F") for part in parts]), R[f"components {name}"])


@pytest.mark.parametrize("regress", [pcr, plsr])
def test_all_components_give_least_squares_despite_an_aliased_column(regress):
    fit = regress("mpg ~ wt + hp + I(wt + hp)", data=cars)
    assert_close(fit.predict(cars, ncomp=3), lm("mpg ~ wt + hp", cars).fitted(), 1e-9)
    assert abs(fit.coef()).max() < 10


@pytest.mark.parametrize("regress", [pcr, plsr])
def test_cross_validation_equals_refitting_without_the_segment(regress):
    frame = pd.DataFrame(np.random.default_rng(1).normal(100, 1, (3000, 12))).add_prefix("x")
    fit = regress("x0 ~ .", data=frame, scale=True, validation="CV", segments=3)
    rows = fit.validation["segments"][1] - 1
    expected = regress("x0 ~ .", data=frame.drop(index=rows), scale=True).predict(frame.iloc[rows])
    assert_close(fit.validation["pred"][rows], expected, 1e-10)


def test_summary_counts_the_omitted_rows():
    fit = pcr("mpg ~ wt + hp", data=cars.assign(hp=cars["hp"].where(cars["hp"] < 300)))
    assert str(fit.summary()).endswith("\n(1 observation deleted due to missingness)")


def test_validationplot_draws_each_estimate():
    fit = FITS["plsr"]()
    ax = validationplot(fit, val_type="MSEP", legendpos="topright")
    assert_close([line.get_ydata() for line in ax.lines], MSEP(fit).val)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["CV", "adjCV"]
    assert_close(fit.plot().lines[0].get_ydata(), fit.validation["pred"][:, 0, -1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pcr("mpg ~ wt + hp", 3, cars), "ncomp must be at most 2"),
        (lambda: pcr("mpg ~ .", cars), "Pass it as data="),
        (lambda: pcr("mpg ~ .", data=cars.assign(one=0.1), scale=True), "'one' is constant"),
        (lambda: plsr("mpg ~ wt + I(carb == 8)", data=cars, scale=True, validation="LOO"), "segment 31 failed"),
        (lambda: plsr("cbind(mpg, hp) ~ wt", data=cars), "2 columns"),
        (lambda: plsr("mpg ~ .", data=cars, validation="CV", segments=[range(16), range(16, 32)]), "from 1 to 32"),
        (lambda: MSEP(pcr("mpg ~ .", data=cars), "CV"), "needs a fit with validation"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
