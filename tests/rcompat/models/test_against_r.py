"""lm and glm against R's stored results."""

import pickle

import numpy as np
import pandas as pd
import pytest

from pyleaps import step
from rcompat import (
    AIC,
    BIC,
    Gamma,
    binomial,
    coef,
    deviance,
    extractAIC,
    fitted,
    gaussian,
    glm,
    inverse_gaussian,
    lm,
    logLik,
    nobs,
    options,
    poisson,
    predict,
    quasipoisson,
    residuals,
    rprint,
    summary,
    update,
    vcov,
)
from tests.reference import assert_close, load

R = load("models")
m = R["m"]
few, w = m.iloc[:7], m["w"].to_numpy()
boundary_rows = {"y": [0, 1, 2, 5, 3, 9], "x": [1, 2, 3, 4, 5, 6]}

FITS = {
    "lm_plain": lambda: lm("mpg ~ wt * g + hp", m),
    "lm_aliased": lambda: lm("mpg ~ wt + twice + hp", m),
    "lm_weighted": lambda: lm("mpg ~ wt + offset(qsec)", m, weights=w),
    "lm_missing": lambda: lm("gaps ~ wt + g - 1", m, na_action="na.exclude"),
    "lm_row_numbers": lambda: lm("mpg ~ wt", m, subset="-c(1,5:9)"),
    "lm_few_rows": lambda: lm("mpg ~ wt", few),
    "lm_mean": lambda: lm("mpg ~ 1", m),
    "glm_logistic": lambda: glm("am ~ wt + hp", binomial, m),
    "glm_factor": lambda: glm("g ~ mpg", binomial(link="probit"), m),
    "glm_counts": lambda: glm("cbind(carb, 8 - carb) ~ hp + g", binomial(link="cloglog"), m, w),
    "glm_poisson": lambda: glm("carb ~ wt + twice + offset(log(cyl))", "poisson", m),
    "glm_gamma": lambda: glm("gaps ~ wt + hp", Gamma, m),
    "glm_inverse_gaussian": lambda: glm("mpg ~ wt", inverse_gaussian(link="log"), m),
    "glm_started": lambda: glm("carb ~ hp", poisson, m, mustart="gear"),
    "glm_quasi": lambda: glm("carb ~ hp - 1", quasipoisson, m),
    "glm_gaussian": lambda: glm("mpg ~ wt", gaussian(link="inverse"), m),
}


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("name", FITS)
def test_fits(name, saved):
    fit, expected = FITS[name](), R[name]
    fit_summary = summary(fit)
    if saved:
        assert b"rcompat._" not in pickle.dumps((fit, fit_summary))
        fit, fit_summary = pickle.loads(pickle.dumps((fit, fit_summary)))
    assert f"{fit}\n" == expected["text"]
    assert f"{fit_summary}\n" == expected["summary"]
    assert_close(coef(fit), expected["coef"], names=True)
    assert_close(vcov(fit), expected["vcov"], names=True)
    assert_close(vcov(fit_summary), expected["vcov"], names=True)
    assert_close(coef(fit_summary), expected["table"], names=True)
    assert_close(fitted(fit), expected["fitted"], names=True)
    assert_close(deviance(fit), expected["deviance"])
    assert_close([AIC(fit), BIC(fit), logLik(fit), nobs(fit), *extractAIC(fit, k=3)], expected["criteria"])
    for kind, values in expected["residuals"].items():
        assert_close(residuals(fit, kind), values)
    predicted = predict(fit, few, type="response", se_fit=True)
    for key, values in expected["predicted"].items():
        assert_close(predicted[key.replace(".", "_")], values)


@pytest.mark.parametrize(
    ("key", "make"), [("lm_fields", lambda: summary(FITS["lm_plain"]())), ("glm_fields", FITS["glm_counts"])]
)
def test_fields(key, make):
    result = make()
    for name, expected in R[key].items():
        assert_close(getattr(result, name.replace(".", "_")), expected)


def test_a_row_where_subset_is_missing_is_an_incomplete_one():
    fit = lm("mpg ~ wt", m, subset="gaps>15", weights="1 / hp", na_action="na.exclude", offset="log(qsec)")
    assert f"{summary(fit)}\n" == R["lm_subset"]["summary"]
    assert_close(fitted(fit), R["lm_subset"]["fitted"])
    with pytest.raises(ValueError, match=r"\(subset\) has missing values"):
        lm("mpg ~ wt", m, subset="gaps > 15", na_action="na.fail")


@pytest.mark.parametrize("subset", ["c(6, 3, 1, 20, 9, 3, 6, 2)", [6, 3, 1, 20, 9, 3, 6, 2]])
def test_excluded_rows_keep_their_positions_in_the_subset(subset):
    actual = residuals(lm("gaps ~ wt", m, subset=subset, na_action="na.exclude"))
    assert_close(actual, R["shuffled"])
    assert actual.index.equals(m.index[[5, 2, 0, 19, 8, 2, 5, 1]])


def test_text_is_evaluated_on_the_new_rows():
    assert_close(predict(lm("mpg ~ wt", m, offset="sqrt(hp)"), few), R["offset_code"])
    scaled = lm("mpg ~ wt", m, offset="scale(hp)")  # R would scale by the new rows
    assert_close(predict(scaled, few), scaled.fitted_values[few.index])
    assert_close(predict(FITS["lm_plain"](), few, interval="prediction", weights="1/carb"), R["weights_code"])


def test_intervals_and_terms():
    fit = FITS["lm_plain"]()
    assert_close(predict(fit, few, interval="conf", level=0.9), R["confidence"], names=True)
    assert_close(predict(fit, interval="conf", level=0.9).iloc[:7], R["confidence"], names=True)
    assert_close(predict(fit, few, interval="prediction", weights=range(1, 8)), R["prediction"])
    assert_close(predict(fit, few, interval="prediction", scale=2, df=9, pred_var=3), R["known_scale"])
    terms = predict(fit, few, type="terms", se_fit=True)
    assert_close(terms["fit"], R["terms"]["fit"], names=True)
    assert_close(terms["se_fit"], R["terms"]["se.fit"])
    assert_close(predict(fit, few, type="terms", terms="wt:g"), R["terms"]["fit"]["wt:g"])
    assert_close(residuals(FITS["glm_logistic"](), "partial"), R["partial"], names=True)


def test_printing_with_uncommon_options():
    assert f"{summary(FITS['glm_logistic'](), dispersion=2, correlation=True)}\n" == R["known_dispersion"]
    empty = lm("mpg ~ 0", m)
    assert f"{empty}\n{summary(empty)}\n{glm('am ~ 0', binomial, m)}\n" == R["no_coefficients"]
    assert f"{summary(lm('mpg ~ wt + hp + disp + qsec + drat + cyl', few))}\n" == R["no_residuals"]
    assert f"{update(FITS['lm_plain'](), '. ~ . - hp + qsec')}\n" == R["updated"]


def test_steps_are_halved_at_the_boundary():
    with pytest.warns(UserWarning, match="edge of the possible means"):
        fit = glm("y ~ x", poisson("identity"), boundary_rows, start=[1, 1])
    for name, expected in R["halved"].items():
        assert_close(getattr(fit, name), expected)


def test_iterates_of_an_unconverged_fit_match_r():
    with pytest.warns(UserWarning, match="did not converge in 3"):
        fit = glm("y ~ x", poisson, pd.DataFrame(boundary_rows), mustart=np.full(6, 30), control={"maxit": 3})
    for name, expected in R["mustart"].items():
        assert_close(getattr(fit, name), expected)


def test_rprint_passes_digits_to_fits_and_summaries(capsys):
    for name in ("lm_plain", "lm_few_rows", "glm_gamma"):
        fit = FITS[name]()
        for digits in (2, 6):
            rprint(fit, digits)
            rprint(summary(fit, correlation=True), digits)
    assert capsys.readouterr().out == R["digits"]


def test_the_legend_wraps_in_a_narrow_window():
    result, texts = summary(FITS["lm_mean"]()), []
    for width in (25, 36, 37, 45, 46):
        former = options(width=width)
        texts.append(f"{result}\n")
        options(**former)
    assert "".join(texts) == R["narrow"]


def test_rprint_passes_digits_to_a_search_path(capsys):
    rprint(step(lm("mpg ~ wt + hp + drat", m), trace=0).anova, 3)
    assert capsys.readouterr().out == R["path_digits"]
