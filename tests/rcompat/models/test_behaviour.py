"""lm and glm against independent truth, on data in users' formats, and on bad input."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from rcompat import (
    AIC,
    BIC,
    Gamma,
    binomial,
    coef,
    data,
    deviance,
    extractAIC,
    fitted,
    gaussian,
    glm,
    inverse_gaussian,
    lm,
    logLik,
    nobs,
    poisson,
    predict,
    residuals,
    summary,
    update,
    vcov,
)
from tests.processes import ROOT
from tests.reference import assert_close

cars = data("mtcars")
linear, logistic = lm("mpg ~ wt", cars), glm("am ~ wt", binomial, cars)


def make_frame(x, **others):
    return pd.DataFrame(x).add_prefix("x").assign(**others)


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([6, 40, 900]), st.integers(1, 9))
def test_lm_is_least_squares_on_the_first_independent_columns(seed, n, p):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p))
    for column in range(1, p):
        if rng.random() < 0.3:
            x[:, column] = x[:, :column] @ rng.integers(-1, 2, column) + rng.integers(2)
    y, weights = rng.normal(size=n), rng.uniform(0.5, 2, n)
    fit = lm("y ~ .", make_frame(x, y=y), weights=weights)
    design = np.column_stack([np.ones(n), x])
    is_estimable = np.diff([np.linalg.matrix_rank(design[:, : j + 1], 1e-9) for j in range(p + 1)], prepend=0) > 0
    assert coef(fit).notna().tolist() == is_estimable.tolist()
    roots = np.sqrt(weights)
    assert_close(coef(fit, complete=False), np.linalg.lstsq(design[:, is_estimable] * roots[:, None], y * roots)[0])


@pytest.mark.parametrize(("noise", "rank"), [(1e-6, 3), (1e-8, 2)])
def test_lm_aliases_at_the_r_tolerance_and_glm_at_a_smaller_one(noise, rank):
    rng = np.random.default_rng(1)
    a, e, y = rng.normal(size=(3, 50))
    frame = {"a": a, "b": a + noise * e, "y": y}
    assert lm("y ~ a + b", frame).rank == rank
    assert glm("y ~ a + b", gaussian, frame).rank == 3


@pytest.mark.parametrize("n", [60, 100_000])
@pytest.mark.parametrize("family", [binomial(), binomial("probit"), poisson(), Gamma("log"), inverse_gaussian("log")])
def test_glm_solves_the_score_equations(family, n):
    rng = np.random.default_rng(2)
    x, weights, offset = rng.normal(size=(n, 3)), rng.integers(1, 4, n), 0.1 * rng.normal(size=n)
    mean = family.linkinv(0.3 * x[:, 0] + offset)
    draws = {"binomial": lambda: rng.binomial(1, mean), "poisson": lambda: rng.poisson(mean)}
    y = draws.get(family.family, lambda: rng.gamma(9, mean / 9))()
    fit = glm("y ~ .", family, make_frame(x, y=y), weights, offset=offset, epsilon=1e-14)
    design = np.column_stack([np.ones(n), x])
    eta = design @ coef(fit).to_numpy() + offset
    slope, variance = family.mu_eta(eta), family.variance(family.linkinv(eta))
    assert np.abs(design.T @ (weights * (y - family.linkinv(eta)) * slope / variance)).max() < 1e-7 * n
    information = design.T @ (design * (weights * slope**2 / variance)[:, None])
    assert_close(summary(fit).cov_unscaled, np.linalg.inv(information), rtol=1e-4)


def test_likelihoods_are_the_densities():
    fit = lm("mpg ~ wt", cars)
    assert_close(logLik(fit), stats.norm.logpdf(cars.mpg, fitted(fit), np.sqrt(deviance(fit) / 32)).sum())
    fit = glm("carb ~ wt", poisson, cars)
    assert_close(logLik(fit), stats.poisson.logpmf(cars.carb, fitted(fit)).sum())
    fit = glm("cbind(carb, 9 - carb) ~ wt", binomial, cars)
    assert_close(logLik(fit), stats.binom.logpmf(cars.carb, 9, fitted(fit)).sum())
    fit = glm("mpg ~ wt", Gamma, cars)
    shape = 32 / deviance(fit)
    assert_close(logLik(fit), stats.gamma.logpdf(cars.mpg, shape, scale=fitted(fit) / shape).sum())


def test_a_binomial_response_may_take_any_form():
    expected = coef(glm("am ~ wt", binomial, cars))
    labels = np.where(cars.am == 1, "manual", "automatic")
    for response in (cars.am == 1, labels, pd.Categorical(labels), cars.am.astype("Int8")):
        assert_close(coef(glm("am ~ wt", binomial, cars.assign(am=response))), expected)
    counts = glm("cbind(carb, 9 - carb) ~ wt", binomial, cars)
    assert_close(coef(glm("carb / 9 ~ wt", binomial, cars, np.full(32, 9))), coef(counts))


def test_deviance_is_a_number_a_method_and_a_generic():
    for fit in (lm("mpg ~ wt", cars), glm("am ~ wt", binomial, cars)):
        assert fit.deviance == fit.deviance() == deviance(fit) == pytest.approx((residuals(fit, "deviance") ** 2).sum())
        assert f"{fit.deviance / 2:.3f}" == f"{deviance(fit) / 2:.3f}"


def test_results_follow_the_kind_of_data():
    columns = {name: column.to_numpy() for name, column in cars.items()}
    plain, labelled = lm("mpg ~ wt", columns), lm("mpg ~ wt", cars, subset="cyl > 4")
    assert type(plain.residuals) is type(predict(plain)) is type(predict(labelled, columns)) is np.ndarray
    assert predict(plain, cars).index.equals(cars.index)
    assert labelled.fitted_values.index.equals(cars.index[cars.cyl > 4])
    assert np.isnan(predict(plain, {"wt": [np.nan, 3]})).tolist() == [True, False]
    assert "\n       1        2 " in str(summary(lm("mpg ~ wt", cars.iloc[:5].reset_index())))


@pytest.mark.filterwarnings("error")
def test_extreme_predictions_give_no_warning():
    assert predict(linear, {"wt": [3]}, interval="prediction", level=1)[0, 1:].tolist() == [-np.inf, np.inf]
    assert predict(linear, {"wt": [np.inf]}, interval="prediction")[0, 0] == -np.inf
    assert predict(logistic, {"wt": [np.inf]}, "response", se_fit=True)["fit"][0] < 1e-15


def test_a_named_offset_is_read_from_new_data():
    named, inside = lm("mpg ~ wt", cars, offset="log(hp)"), lm("mpg ~ wt + offset(log(hp))", cars)
    assert_close(predict(named, cars.iloc[5:9]), predict(inside, cars.iloc[5:9]))
    with pytest.raises(ValueError, match="offset was given as numbers"):
        predict(lm("mpg ~ wt", cars, offset=np.log(cars.hp)), cars)


def test_prediction_weights_are_matched_by_label():
    expected = predict(linear, cars, interval="prediction", weights="hp")
    assert predict(linear, cars, interval="prediction", weights=cars.hp).equals(expected)
    for newdata in (cars, None):
        with pytest.raises(ValueError, match=r"weights .*another order"):
            predict(linear, newdata, interval="prediction", weights=cars.hp.sort_values())


def test_tab_completion_shows_only_documented_names():
    manual = "".join((ROOT / "docs" / f"reference-{page}.md").read_text("utf-8") for page in ("models", "inference"))
    for result in (linear, logistic, summary(linear), summary(logistic)):
        names = [name for name in dir(result) if not name.startswith("_")]
        assert [name for name in names if not re.search(rf"[`.]{name}[`(]", manual)] == []


@pytest.mark.parametrize("is_aliased", [False, True])
def test_glm_with_sparse_dummies_matches_dense_contrasts(is_aliased):
    rng = np.random.default_rng(3)
    frame = pd.DataFrame({"x": rng.normal(size=3000), "g": pd.Categorical(rng.integers(70, size=3000))})
    frame = frame.assign(y=rng.poisson(np.exp(1 + frame.x / 3)), z=frame.g == 5 if is_aliased else rng.random(3000))
    sparse, dense = (
        glm("y ~ g + x + z", poisson, frame, contrasts={"g": name}) for name in ("contr.SAS", "contr.helmert")
    )
    assert (sparse.rank, sparse.iter) == (72 - is_aliased, dense.iter)
    assert_close(fitted(sparse), fitted(dense), 1e-10)
    assert_close(summary(sparse).coefficients.loc["x"], summary(dense).coefficients.loc["x"], 1e-9)


def test_a_fit_and_its_inputs_cannot_change_each_other():
    frame, weights = cars.copy(), np.arange(1.0, 33)
    fit = lm("mpg ~ wt", frame, weights=weights)
    expected, before = coef(lm("mpg ~ wt + hp", cars, weights=weights)), str(summary(fit))
    frame["hp"], weights[:] = 0.0, 1
    for series in (coef(fit), fit.residuals, fit.fitted_values, predict(fit)):
        series.iloc[0], series.index.name = 0, "renamed" if len(series) == 2 else None
    assert_close(coef(update(fit, ". ~ . + hp")), expected)
    assert str(summary(fit)) == before
    assert coef(fit).index.name is None


@pytest.mark.parametrize("convert", [lambda frame: frame, lambda frame: frame.to_dict("list")])
@pytest.mark.parametrize("fit_model", [lm, lambda formula, data: glm(formula, "binomial", data)])
def test_each_call_returns_its_own_copy(fit_model, convert):
    fit, reference = (fit_model("am ~ wt", convert(cars)) for _ in range(2))
    for read in (fitted, residuals, lambda fit: fit.resid("pearson"), lambda fit: fit.residuals):
        first, second = read(fit), read(fit)
        first[:] = 0
        second *= 2
        assert np.array_equal(read(fit), read(reference))
        assert np.array_equal(second, 2 * read(reference))
    assert np.array_equal(predict(fit), predict(reference))


@pytest.mark.parametrize("link", ["logit", "probit", "cauchit", "cloglog"])
def test_the_deviance_of_zeros_and_ones_is_the_familys(link):
    family, weights = binomial(link), np.arange(32.0) % 4
    fit = glm("vs ~ wt", family, cars, weights=weights)
    assert_close(fit.deviance, family.dev_resids(cars["vs"], fitted(fit), weights).sum())


def test_several_fits_give_a_table():
    small, large = lm("mpg ~ wt", cars), lm("mpg ~ wt + hp", cars)
    assert BIC(small, large).to_dict("index") == {
        name: {"df": fit.rank + 1, "BIC": pytest.approx(AIC(fit, k=np.log(32)))}
        for name, fit in {"small": small, "large": large}.items()
    }
    table = AIC(small, lm("mpg ~ hp", cars))
    assert table.index.tolist() == ["small", "mpg ~ hp"]
    with pytest.warns(UserWarning, match="different numbers of rows"):
        AIC(small, lm("mpg ~ wt", cars.iloc[:20]))


@pytest.mark.filterwarnings("error")
def test_only_rows_that_break_an_aliasing_relation_warn():
    frame = cars.assign(twice=2 * cars.wt)
    fit = lm("mpg ~ wt + twice", frame)
    assert_close(predict(fit, frame), fitted(fit))
    with pytest.warns(UserWarning, match="1 of the rows"):
        predict(fit, {"wt": [1, 2], "twice": [2, 5]})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: glm("wt > 3 ~ wt", binomial, cars), "probabilities are numerically 0 or 1"),
        (lambda: glm("drat / 5 ~ wt", binomial, cars), "not whole numbers"),
        (lambda: glm("mpg ~ wt", poisson, cars), "AIC is infinite"),
        (lambda: summary(lm("y ~ x", {"x": [-1, 0, 1, 2], "y": [-2, 0, 2, 4]})), "perfect"),
        (lambda: predict(lm("mpg ~ wt", cars, weights="hp"), cars, interval="prediction"), "weight of 1"),
    ],
)
def test_warnings_point_at_the_caller(call, message, recwarn):
    call()
    assert [each.filename for each in recwarn if message in str(each.message)] == [__file__]


incomplete = cars.assign(wt=cars.wt.where(cars.wt > 2), name=cars.index)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: lm(cars, "mpg ~ wt"), TypeError, "formula must be a string"),
        (lambda: lm("~ wt", cars), ValueError, "no response"),
        (lambda: lm("mpg ~ wt", cars.to_numpy()), TypeError, "data must be a data frame"),
        (lambda: lm("name ~ hp", incomplete), ValueError, "response name must be numeric"),
        (lambda: lm("cbind(mpg, hp) ~ wt", cars), ValueError, "2 columns"),
        (lambda: lm("Surv(mpg, am) ~ wt", cars), ValueError, "Surv"),
        (lambda: lm("log(am) ~ wt", cars), ValueError, r"log\(am\) has an infinite value"),
        (lambda: lm("mpg ~ log(am)", cars), ValueError, r"log\(am\).* infinite"),
        (lambda: lm("mpg ~ wt", cars, subset=[0, 1, 2]), ValueError, "subset counts rows from 1"),
        (lambda: lm("mpg ~ wt", cars, weights=-cars.hp), ValueError, "weights must not be negative"),
        (lambda: lm("mpg ~ wt", cars, weights=np.zeros(32)), ValueError, "weights are all zero"),
        (lambda: lm("mpg ~ wt", cars, weights=np.full(32, np.inf)), ValueError, "weights has an infinite"),
        (lambda: lm("mpg ~ wt", cars, weights=[1, 2]), ValueError, "weights has length 2"),
        (lambda: lm("mpg ~ wt", cars, weights=cars.hp.sort_values()), ValueError, "another order"),
        (lambda: lm("mpg ~ wt", cars, offset=np.ones((32, 2))), ValueError, "offset must be a vector"),
        (lambda: lm("mpg ~ wt", cars, na_action="drop"), ValueError, "na_action must be one of"),
        (lambda: lm("mpg ~ wt", incomplete, na_action="na.fail"), ValueError, "wt has missing values"),
        (lambda: lm("mpg ~ wt + I(2 * wt)", cars, singular_ok=False), ValueError, r"I\(2 \* wt\)"),
        (lambda: lm("mpg ~ wt", cars, singular_ok="no"), TypeError, "singular_ok must be True or False"),
        (lambda: lm("mpg ~ wt", cars, wieghts=cars.hp), TypeError, "Did you mean 'weights'"),
        (lambda: glm("am ~ wt", cars), TypeError, "second argument of glm is the family"),
        (lambda: glm("am ~ wt", binomial), TypeError, "data must be a data frame"),
        (lambda: glm("cyl ~ wt", binomial, cars), ValueError, "between 0 and 1"),
        (lambda: glm("name ~ hp", binomial, incomplete), ValueError, "32 different labels"),
        (lambda: glm("cbind(am, -vs) ~ wt", binomial, cars), ValueError, "negative count"),
        (lambda: glm("cbind(0 * am, 0 * vs) ~ wt", binomial, cars), ValueError, "no trials"),
        (lambda: glm("-carb ~ wt", poisson, cars), ValueError, "not be negative"),
        (lambda: glm("am ~ wt", Gamma, cars), ValueError, "must be positive"),
        (lambda: glm("am ~ wt", gaussian("log"), cars), ValueError, "starting values"),
        (lambda: glm("am ~ wt", binomial("log"), cars), ValueError, "start="),
        (lambda: glm("mpg ~ 0", Gamma, cars), ValueError, "no coefficients"),
        (lambda: glm("am ~ wt", binomial, cars, start=[0]), ValueError, "start has length 1"),
        (lambda: glm("am ~ wt", binomial, cars, start=[[1], [1, 2]]), ValueError, "start"),
        (lambda: glm("am ~ wt", binomial, cars, start="zero"), ValueError, "start"),
        (lambda: glm("am ~ wt", binomial, cars, etastart=[0, 1]), ValueError, "etastart has length 2"),
        (lambda: glm("am ~ wt", binomial, cars, mustart=np.full(32, 2)), ValueError, "starting values"),
        (lambda: glm("am ~ wt", binomial, cars, control=50), TypeError, "control must be a dict"),
        (lambda: glm("am ~ wt", binomial, cars, control={"maxiter": 5}), ValueError, "Did you mean 'maxit'"),
        (lambda: glm("am ~ wt", binomial, cars, maxit=0), ValueError, "maxit must be at least 1"),
        (lambda: glm("am ~ wt", binomial, cars, epsilon=0), ValueError, "epsilon must be at least"),
        (lambda: predict(linear, cars[["hp"]]), ValueError, "no column 'wt'"),
        (lambda: predict(linear, [1, 2]), TypeError, "newdata must be a data frame"),
        (lambda: predict(linear, newx=cars), TypeError, "no argument 'newx'"),
        (lambda: predict(linear, se_fit="yes"), TypeError, "se_fit must be"),
        (lambda: predict(linear, interval="credible"), ValueError, "interval must be one of"),
        (lambda: predict(linear, interval="confidence", level=95), ValueError, "level must be at most 1"),
        (lambda: predict(linear, scale=-1), ValueError, "scale must be at least 0"),
        (lambda: predict(linear, scale=1, df=0), ValueError, "df must be at least"),
        (lambda: predict(linear, type="link"), ValueError, "type must be one of"),
        (lambda: predict(linear, type="terms", terms="hp"), ValueError, "terms names 'hp'"),
        (lambda: predict(linear, type="terms", interval="confidence"), ValueError, "not available"),
        (lambda: predict(linear, interval="prediction", weights=[1, 2]), ValueError, "weights has length 2"),
        (lambda: predict(linear, interval="prediction", pred_var=-1), ValueError, "pred_var must not be negative"),
        (lambda: predict(logistic, type="class"), ValueError, "type must be one of"),
        (lambda: predict(logistic, dispersion="one"), TypeError, "dispersion must be a single number"),
        (lambda: summary(logistic, dispersion=-1), ValueError, "dispersion must be at least 0"),
        (lambda: summary(linear, correlation="yes"), TypeError, "correlation must be"),
        (lambda: coef(linear, complete=2), TypeError, "complete must be"),
        (lambda: vcov(linear, complete=None), TypeError, "complete must be"),
        (lambda: residuals(linear, "studentized"), ValueError, "type must be one of"),
        (lambda: AIC(linear, k="two"), TypeError, "k must be a single number"),
        (lambda: AIC(linear, 2), TypeError, r"AIC\(\) needs the result of lm"),
        (lambda: extractAIC(linear, scale=-1), ValueError, "scale must be at least 0"),
        (lambda: nobs(cars), TypeError, r"nobs\(\) needs the result of lm"),
        (lambda: update(linear, 3), TypeError, "formula must be a string"),
    ],
)
def test_bad_input_raises_a_specific_error(call, error, message):
    with pytest.raises(error, match=message):
        call()
