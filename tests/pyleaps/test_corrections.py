"""Where R's regsubsets is wrong. Every value here comes from least squares or brute force."""

import numpy as np
import pytest

from pyleaps import coef, leaps, predict, regsubsets, summary, vcov
from rcompat import data
from tests.pyleaps.truth import compute_best_rss, fit_least_squares
from tests.reference import assert_close, load

mtcars = data("mtcars")
x, y, w = mtcars[["cyl", "disp", "hp", "drat", "wt", "qsec"]], mtcars["mpg"], mtcars["carb"]
METHODS = ["exhaustive", "forward", "backward", "seqrep"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("extra", [2 * x["disp"], 7.0, 0.0], ids=["copy", "constant", "zero"])
def test_a_dependent_column_warns_and_does_not_change_the_result(method, extra):
    modified = x.copy()
    modified.insert(2, "extra", extra)
    with pytest.warns(UserWarning, match="1 linear dependency found: 'extra'"):
        fit = regsubsets(modified, y, nvmax=4, method=method)
    result, variance = summary(fit), fit_least_squares(x, y)[1] / (32 - 7)
    assert result.size.tolist() == [1, 2, 3, 4]
    assert_close(result.rss, summary(regsubsets(x, y, nvmax=4, method=method)).rss)
    assert not result.which["extra"].any()
    for model, members in enumerate(result.which.iloc[:, 1:].to_numpy(), 1):
        columns = modified.loc[:, members]
        beta, rss = fit_least_squares(columns, y)
        design = np.column_stack([np.ones(32), columns])
        assert list(coef(fit, model).index[1:]) == list(columns)
        assert_close(coef(fit, model), beta)
        assert_close(vcov(fit, model), np.linalg.inv(design.T @ design) * rss / (31 - model))
        assert result.cp[model - 1] == pytest.approx(rss / variance - 32 + 2 * (model + 1))


@pytest.mark.parametrize("method", ["exhaustive", "forward", "seqrep"])
def test_a_dependent_column_is_chosen_when_it_is_the_best(method):
    both = x.assign(total=x["wt"] + x["drat"])
    response = both["total"] + 0.01 * np.sin(np.arange(32))
    with pytest.warns(UserWarning, match="'total'"):
        fit = regsubsets(both, response, method=method)
    assert_close(coef(fit, 1), fit_least_squares(both["total"], response)[0])
    assert summary(fit).rss[-1] == pytest.approx(fit_least_squares(x, response)[1])


def test_an_unused_level():
    frame = mtcars.assign(gears=mtcars["gear"].astype(int).astype("category").cat.set_categories([3, 9, 4, 5]))
    with pytest.warns(UserWarning, match="'gears9'"):
        fit = regsubsets("mpg ~ gears + wt", frame, method="forward")
    assert_close(coef(fit, 1), fit_least_squares(x["wt"], y)[0])
    assert len(summary(fit).rss) == 3


def test_the_printed_table_marks_the_forced_columns():
    lines = str(regsubsets(x, y, force_in="wt", force_out="disp", intercept=False)).splitlines()
    assert [line.split() for line in lines[3:-2]] == [
        ["wt", "TRUE", "FALSE"],
        *([name, "FALSE", "FALSE"] for name in ("cyl", "hp", "drat", "qsec")),
        ["disp", "FALSE", "TRUE"],
    ]


def test_cp_with_force_out_takes_its_variance_from_all_columns():
    rss = np.concatenate([compute_best_rss(x, y, size, force_out=[0]) for size in range(1, 6)])
    variance = fit_least_squares(x, y)[1] / (32 - 7)
    assert_close(summary(regsubsets(x, y, force_out="cyl")).cp, rss / variance - 32 + 2 * np.arange(2, 7))


@pytest.mark.parametrize("method", METHODS)
def test_cp_without_residual_degrees_of_freedom(method):
    with pytest.warns(UserWarning, match="only 8 rows"):
        result = summary(regsubsets("mpg ~ .", mtcars.iloc[:8], method=method))
    assert np.isnan(result.cp).all()
    assert result.size.tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert result.rss[-1] == pytest.approx(0, abs=1e-20)
    with pytest.raises(ValueError, match="no residual degrees of freedom"):
        result.best("cp")


def test_weights_without_an_intercept():
    rsq = summary(regsubsets(x, y, w, intercept=False)).rsq[-1]
    assert rsq == pytest.approx(1 - fit_least_squares(x, y, w, intercept=False)[1] / np.sum(w * y**2))


def test_rows_of_weight_zero_do_not_count():
    result = summary(regsubsets(x, y, [1] * 24 + [0] * 8))
    rss, null = np.concatenate([compute_best_rss(x[:24], y[:24], size) for size in range(1, 7)]), y[:24].var() * 23
    assert_close(result.adjr2, 1 - rss / (23 - result.size) / (null / 23))
    assert_close(result.bic, 24 * np.log(rss / null) + (result.size + 1) * np.log(24))


def test_a_formula_without_an_intercept():
    beta = coef(regsubsets("mpg ~ wt + hp + qsec - 1", mtcars), 3)
    assert list(beta.index) == ["wt", "hp", "qsec"]
    assert_close(beta, fit_least_squares(x[beta.index], y, intercept=False)[0])


def test_an_offset_is_fitted_and_predicted():
    fit = regsubsets("mpg ~ wt + hp + offset(qsec)", mtcars)
    beta, rss = fit_least_squares(x[["wt", "hp"]], y - x["qsec"])
    assert_close(coef(fit, 2), beta)
    assert np.sum((y - predict(fit, mtcars, 2)) ** 2) == pytest.approx(rss)


def test_seqrep_is_never_worse_than_r_or_forward_selection():
    expected = load("subsets")["seqrep_rss"]
    actual, forward = (
        summary(regsubsets("mpg ~ .", mtcars, nvmax=10, method=name)).rss for name in ("seqrep", "forward")
    )
    assert expected[1] > actual[1] == pytest.approx(fit_least_squares(x[["cyl", "wt"]], y)[1])
    assert (actual <= np.minimum(expected, forward) * (1 + 1e-12)).all()


@pytest.mark.parametrize("method", METHODS)
def test_one_predictor(method):
    assert_close(coef(regsubsets("mpg ~ wt", mtcars, method=method), 1), fit_least_squares(x["wt"], y)[0])


def test_leaps_uses_df():
    rss = fit_least_squares(x, y)[1]
    expected = compute_best_rss(x, y, 1)[0] / (rss / (20 - 7)) - 20 + 4
    assert leaps(x, y, nbest=1, df=20).Cp[0] == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore:.*linear dependenc")
@pytest.mark.parametrize("redundant", ["", " + I(a + b)"])
def test_powers_of_a_year_have_full_rank_in_any_order(redundant):
    rng = np.random.default_rng(0)
    year, (a, b, noise) = rng.integers(2003, 2010, 300), rng.normal(size=(3, 300))
    powers = (year[:, None] - 2006.0) ** [1, 2, 3]
    frame = {"year": year, "a": a, "b": b, "y": powers[:, 2] / 8 - powers[:, 0] + a + noise}
    rss = summary(regsubsets("y ~ year + I(year^2) + I(year^3) + a + b" + redundant, frame)).rss
    expected = [fit_least_squares(np.column_stack([powers, *more]), frame["y"])[1] for more in ([a], [a, b])]
    assert_close(rss[3:], expected)
