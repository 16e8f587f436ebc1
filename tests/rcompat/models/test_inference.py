"""Intervals, tests and diagnostics of lm and glm, against R's stored results and against brute force."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

from pyleaps import step, stepAIC
from rcompat import (
    Gamma,
    add1,
    anova,
    binomial,
    confint,
    confint_default,
    cooks_distance,
    drop1,
    fitted,
    glm,
    hatvalues,
    lm,
    options,
    plot,
    poisson,
    predict,
    residuals,
    rstandard,
    rstudent,
    summary,
    update,
)
from rcompat._stats.lowess import compute_lowess
from rcompat.car import vif
from tests.reference import assert_close, load

R = load("inference")
d = R["d"]

FITS = {
    "lm": lm("mpg ~ wt + cyl + hp", d, contrasts={"cyl": "contr.sum"}),
    "lm_weighted": lm("mpg ~ wt * cyl + twice + hp + offset(qsec / 3)", d, weights="w"),
    "lm_excluded": lm("mpg ~ gap + gear + hp", d, na_action="na.exclude"),
    "logistic": glm("vs ~ wt + hp", binomial, d),
    "probit": glm("cbind(carb, 9 - carb) ~ wt + cyl + twice + hp", binomial("probit"), d, weights="w"),
    "poisson": glm("carb ~ gap + gear + hp + offset(log(qsec))", poisson, d, na_action="na.exclude"),
    "quasi": glm("carb ~ wt + cyl + hp", "quasipoisson", d),
    "gamma": glm("mpg ~ wt + twice + cyl + hp", Gamma, d, weights="w"),
    "gaussian": glm("mpg ~ wt + hp", "gaussian", d),
}
linear, logistic = FITS["lm"], FITS["logistic"]
TABLES = {
    "anova": lambda fit, **test: anova(fit, **test),
    "compare": lambda fit, **test: anova(update(fit, "~ . - hp"), fit, update(fit, "~ . - hp"), **test),
    "drop1": lambda fit, **test: drop1(fit, **test),
    "scaled": lambda fit, **test: drop1(fit, "~ .", scale=3, k=3, **test),
    "add1": lambda fit, **test: add1(fit, "~ . + drat + gear", **test),
}


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.mark.filterwarnings("ignore:.*dispersion")
@pytest.mark.parametrize("name", FITS)
def test_tables_print_as_in_r(name):
    for key, expected in R[name]["tables"].items():
        function, _, test = key.partition(" ")
        table = TABLES[function](FITS[name], **({"test": test} if test else {}))
        assert f"{table}\n" == expected, key


@pytest.mark.parametrize("name", FITS)
def test_intervals_match_r(name):
    fit, expected = FITS[name], R[name]
    assert_close(confint(fit), expected["confint"], names=True)
    assert_close(confint(fit, [2, 1], level=0.8, test="Rao"), expected["narrow"], names=True)
    assert_close(confint_default(fit, level=0.999), expected["wald"], names=True)


@pytest.mark.parametrize("name", FITS)
def test_influence_measures_and_vif_match_r(name):
    fit, expected = FITS[name], R[name]
    measures = [hatvalues(fit), rstandard(fit), rstudent(fit), cooks_distance(fit), rstandard(fit, type="p")]
    assert_close(np.column_stack(measures), expected["influence"])
    if expected["vif"] is not None:
        assert_close(vif(fit), expected["vif"], names=True)


@pytest.mark.filterwarnings("ignore:.*(converge|numerically)")
def test_a_single_profile_interval_is_a_series_and_an_unreached_limit_is_nan():
    assert_close(confint(logistic, "wt", level=0.999), R["single_limit"], names=True)
    assert_close(confint(glm("am ~ gear + hp", binomial, d), "gear5"), R["unreached_limit"], 1e-5)


@pytest.mark.filterwarnings("ignore:.*numerically")
def test_a_profile_that_diverges_warns_and_keeps_the_other_limits():
    """R stops with an error."""
    fit = glm("carb ~ is_heavy", poisson, d.assign(is_heavy=d.wt > 5, carb=d.carb * (d.wt <= 5)))
    with pytest.warns(UserWarning, match="profile did not converge"):
        limits = confint(fit)
    assert_close(limits.iloc[0], confint(glm("carb ~ 1", poisson, d[d.wt <= 5])), 1e-5)
    assert np.isnan(limits.iloc[1, 0])


def test_parameters_are_selected_by_name_number_or_omission():
    expected = confint(linear).loc[["hp", "wt"]]
    assert confint(linear, ["hp", 2]).equals(expected)
    assert confint(linear, [-1, -3, -4]).equals(expected.iloc[::-1])


def test_profile_limits_have_the_stated_change_in_deviance():
    """On a design with sparse columns, and whatever the number of threads."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=3000), "g": pd.Categorical(rng.integers(60, size=3000))})
    frame["y"] = rng.poisson(np.exp(0.3 * frame.x))
    fit = glm("y ~ x + g", poisson, frame)
    limits = confint(fit, ["x", "g7"])
    for limit in limits.loc["x"]:
        assert glm("y ~ g", poisson, frame, offset=limit * frame.x).deviance - fit.deviance == pytest.approx(
            3.841459, 1e-4
        )
    options(threads=1)
    assert confint(fit, ["x", "g7"]).equals(limits)


def test_influence_measures_are_those_of_refitting_without_each_row():
    fit, row = lm("mpg ~ wt + cyl", d), 16
    others = lm("mpg ~ wt + cyl", d.drop(d.index[row]))
    prediction = predict(others, d, se_fit=True)
    error = (d.mpg - prediction["fit"]).iloc[row]
    assert rstandard(fit, type="predictive").iloc[row] == pytest.approx(error)
    assert rstudent(fit).iloc[row] == pytest.approx(
        error / np.hypot(summary(others).sigma, prediction["se_fit"].iloc[row])
    )
    shift = ((fitted(fit) - prediction["fit"]) ** 2).sum()
    assert cooks_distance(fit).iloc[row] == pytest.approx(shift / fit.rank / summary(fit).sigma ** 2)
    assert cooks_distance(fit, sd=2).iloc[row] == pytest.approx(shift / fit.rank / 4)


def test_a_row_with_a_leverage_of_one_has_no_standardized_residual():
    fit = lm("mpg ~ wt + factor(carb)", d)
    alone = ["Ferrari Dino", "Maserati Bora"]
    assert hatvalues(fit)[alone].tolist() == [1, 1]
    for function in (rstandard, rstudent, cooks_distance):
        assert d.index[function(fit).isna()].tolist() == alone
    with pytest.warns(UserWarning, match="omit 2 rows"):
        assert len(plot(fit, range(1, 7))) == 6


def test_vif_is_the_inverse_of_one_minus_r_squared():
    assert vif(lm("mpg ~ wt + hp + qsec", d))["hp"] == pytest.approx(
        1 / (1 - summary(lm("hp ~ wt + qsec", d)).r_squared)
    )
    table, expected = vif(lm("mpg ~ wt * hp + hp * qsec + cyl", d), type="predictor"), R["vif_by_predictor"]
    assert_close(table.iloc[:, :3], expected.iloc[:, :3], names=True)
    assert_close(table.iloc[:, 3:], expected.iloc[:, 3:], names=True)


@pytest.mark.parametrize("formula", ["carb ~ wt + offset(log(qsec))", "carb ~ 0 + wt"])
def test_score_tests_agree_between_functions(formula):
    """R's add1 is wrong for these models."""
    smaller = glm(formula, poisson, d)
    larger = update(smaller, "~ . + hp")
    expected = anova(smaller, larger, test="Rao").loc[2, "Rao"]
    assert add1(smaller, "hp", test="Rao").loc["hp", "Rao score"] == pytest.approx(expected)
    assert drop1(larger, test="Rao").loc["hp", "Rao score"] == pytest.approx(expected)


def test_add1_uses_the_rows_that_have_every_variable_in_scope():
    with pytest.warns(UserWarning, match="29 of the model's 32 rows"):
        table = add1(lm("mpg ~ hp", d), "~ . + gap + qsec", test="F")
    assert table.equals(add1(lm("mpg ~ hp", d.dropna()), "~ . + gap + qsec", test="F"))


def test_searches_print_tests_as_in_r(capsys):
    for key, search in {
        "step_f": lambda: step(linear, "~ . + qsec", test="F"),
        "stepAIC_f": lambda: stepAIC(linear, "~ . + qsec", test="F"),
        "stepAIC_chisq": lambda: stepAIC(logistic, "~ . + drat", test="Chisq"),
    }.items():
        search()
        assert capsys.readouterr().out == R[key]


def test_update_changes_any_argument():
    assert f"{update(lm('mpg ~ wt', d), '~ . + hp', weights='w', subset='wt > 2')}\n" == R["updated"]
    fit = glm("am ~ wt", binomial(link="logit"), d)
    assert 'family = binomial(link = "logit")' in str(fit)
    assert f"{update(fit, family=binomial('probit'), maxit=50)}\n" == R["updated_family"]
    assert str(update(fit, fam=binomial("probit"), maxit=50)) == str(update(fit, family=binomial("probit"), maxit=50))
    assert str(update(lm("mpg ~ wt", d, weights="w"), weight=None)) == str(lm("mpg ~ wt", d))
    assert update(lm("mpg ~ .", d[["mpg", "wt", "hp"]]), data=d[["mpg", "qsec"]]).formula == "mpg ~ qsec"
    started = glm("am ~ wt", binomial, d, start=[12, -4])
    assert update(started, na_action="na.fail").iter == started.iter < fit.iter


def test_a_table_is_a_frame_that_prints_as_text_and_can_be_saved():
    table = anova(linear)
    assert table._repr_html_() is None
    assert type(table[["Df"]]) is pd.DataFrame
    content = pickle.dumps(table)
    assert b"pandas" not in content
    assert str(pickle.loads(content)) == str(table)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: anova(linear, lm("hp ~ wt", d)), "omits the models whose response is not mpg"),
        (lambda: anova(logistic, test="F"), "for an estimated dispersion"),
        (lambda: drop1(logistic, test="F"), "quasibinomial"),
        (lambda: anova(lm("twice ~ wt", d)), "perfect"),
        (lambda: vif(lm("mpg ~ 0 + wt + hp", d)), "no intercept"),
    ],
)
def test_unreliable_results_warn(call, message):
    with pytest.warns(UserWarning, match=message):
        call()


def test_lowess_matches_r():
    x, y = fitted(linear).to_numpy(), residuals(linear).to_numpy()
    assert_close(compute_lowess(x, y, 0)[1], R["lowess"]["plain"])
    assert_close(compute_lowess(x, y, 3)[1], R["lowess"]["robust"], 1e-4)
    numbers = np.arange(1, 501)
    assert_close(compute_lowess(np.sin(numbers).round(2), np.tan(numbers), 3)[1], R["lowess_long"], atol=1e-4)


def get_points(ax):
    return next(line for line in ax.lines if line.get_marker() == "o").get_xydata().T


def test_plots_show_the_diagnostics():
    axes, leverages = plot(linear, range(1, 7)), hatvalues(linear)
    assert_close(get_points(axes[0]), [fitted(linear), residuals(linear)])
    assert_close(get_points(axes[1])[1], rstandard(linear))
    assert get_points(axes[1])[0].max() == pytest.approx(2.153875)
    assert_close(get_points(axes[2])[1] ** 2, abs(rstandard(linear)))
    assert_close([segment[1, 1] for segment in axes[3].collections[0].get_segments()], cooks_distance(linear))
    assert {text.get_text() for text in axes[3].texts} == set(cooks_distance(linear).nlargest(3).index)
    assert_close(get_points(axes[4]), [leverages, rstandard(linear)])
    assert_close(get_points(axes[5]), [leverages / (1 - leverages), cooks_distance(linear)])


def test_glm_plots_use_pearson_and_absolute_deviance_residuals():
    fit = FITS["probit"]
    axes, is_weighted = plot(fit), d.w > 0
    assert_close(get_points(axes[0]), [predict(fit)[is_weighted], residuals(fit, "pearson")[is_weighted]])
    assert_close(get_points(axes[1])[1], abs(rstandard(fit)))
    assert_close(get_points(axes[3])[1], rstandard(fit, type="pearson"))


def test_plot_options_and_labels_stay_text():
    ax = pyplot.subplots()[1]
    assert plot(linear, 1, "$^", main="$_", id_n=1, labels_id=["$\\bad$"] * 32, add_smooth=False, ax=ax) is ax
    ax.figure.canvas.draw()
    assert (ax.get_title(), [text.get_text() for text in ax.texts], len(ax.lines)) == ("$_\n$^", ["$\\bad$"], 2)


def test_constant_leverage_is_plotted_against_factor_levels():
    ax = plot(lm("y ~ f", {"y": [1, 2, 4, 3, 9, 5], "f": list("aabbcc")}), which=5)
    assert [label.get_text() for label in ax.get_xticklabels()] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: confint(d), TypeError, r"confint\(\) needs the result of lm"),
        (lambda: confint(linear, "wtt"), ValueError, "Did you mean 'wt'"),
        (lambda: confint(linear, 0), ValueError, "parm counts columns from 1"),
        (lambda: confint(linear, level=95), ValueError, "level must be at most 1"),
        (lambda: confint_default(linear, level=1), ValueError, "strictly between"),
        (lambda: confint(logistic, test="Wald"), ValueError, "test must be one of"),
        (lambda: confint(update(logistic, epsilon=0.9)), ValueError, "has not converged"),
        (lambda: anova(linear, "F"), TypeError, r"anova\(\) needs the result of lm"),
        (lambda: anova(logistic, linear), TypeError, "cannot compare a Glm with a Lm"),
        (lambda: anova(linear, lm("mpg ~ gap", d)), ValueError, "from 29 to 32"),
        (lambda: anova(linear, linear, test="Rao"), ValueError, "test must be one of"),
        (lambda: anova(logistic, scale=1), TypeError, "no argument 'scale'"),
        (lambda: drop1(linear, "~ qsec"), ValueError, "qsec, which is not a term"),
        (lambda: drop1(linear, 3), TypeError, "scope must be a formula"),
        (lambda: drop1(linear, test="LRT"), ValueError, "test must be one of"),
        (lambda: add1(linear, "~ ."), ValueError, "no term to add"),
        (lambda: add1(linear, "~ . + qsecs"), ValueError, "no column 'qsecs'"),
        (lambda: step(linear, test="Rao"), ValueError, "test must be one of"),
        (lambda: hatvalues(summary(linear)), TypeError, r"hatvalues\(\) needs the result of lm"),
        (lambda: rstandard(linear, type="pearson"), ValueError, "type must be one of"),
        (lambda: cooks_distance(linear, sd=1, dispersion=1), TypeError, "not both"),
        (lambda: vif(lm("mpg ~ wt", d)), ValueError, "at least 2 terms"),
        (lambda: vif(FITS["gamma"]), ValueError, "twice is one"),
        (lambda: plot(linear, which=7), ValueError, "which must be at most 6"),
        (lambda: plot(linear, labels_id=["a"]), ValueError, "labels_id has length 1"),
        (lambda: plot(linear, ax=pyplot.subplots()[1]), ValueError, "each of the 4 plots"),
        (lambda: lm("mpg ~ wt", d, contrasts={"wt": "contr.sum"}), ValueError, "not a factor"),
        (lambda: update(linear, wieghts="w"), TypeError, "Did you mean 'weights'"),
    ],
)
def test_bad_input_raises_a_specific_error(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("intercept", ["1", "0"])
@pytest.mark.parametrize("weights", [None, np.arange(32) % 4])
def test_drop1_from_the_stored_factor_equals_refits(intercept, weights):
    terms = ["wt", "poly(hp, 2)", "I(qsec + 1e4)"]

    def fit_terms(kept):
        return lm(f"mpg ~ {' + '.join([intercept, *kept])} + offset(drat)", d, weights=weights)

    models = [terms, *([other for other in terms if other != term] for term in terms)]
    expected = [fit_terms(kept).deviance for kept in models]
    np.testing.assert_allclose(drop1(fit_terms(terms))["RSS"], expected, rtol=1e-10)
