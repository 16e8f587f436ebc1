"""A pickled fit holds only the rows and columns that its model used, and asks for `data` when it needs more."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest

from pyleaps import step, stepAIC
from rcompat import (
    add1,
    anova,
    coef,
    confint,
    data,
    drop1,
    glm,
    hatvalues,
    lm,
    model_matrix,
    predict,
    residuals,
    summary,
    update,
)
from tests.reference import assert_close

cars = data("mtcars")
cars = cars.assign(note=[f"private-{row}" for row in range(32)], gap=cars.wt.where(cars.drat > 3))
cars["size"] = pd.Categorical(cars.cyl.map({4: "small", 6: "medium", 8: "omitted-level"}))
weights = 1 + np.arange(32) / 7

FITS = {
    "all_rows": lambda: lm("mpg ~ wt + poly(hp, 2)", cars, weights="1 / disp"),
    "subtracted": lambda: lm("mpg ~ . - note", cars[["mpg", "wt", "hp", "note"]]),
    "subset": lambda: lm("scale(mpg) ~ poly(hp, 2) + I(wt - mean(wt)) + size", cars, "cyl < 8", "disp / sum(disp)"),
    "series": lambda: lm("mpg ~ wt + hp", cars, cars.cyl < 8, pd.Series(weights, cars.index), offset="log(qsec)"),
    "repeated_rows": lambda: lm("mpg ~ gap + hp", cars, [9, 1, 6, 1, 3, 4, 8, 18, 19], na_action="na.exclude"),
    "excluded": lambda: glm(
        "carb ~ gap + size", "poisson", cars, na_action="na.exclude", contrasts={"size": "contr.sum"}
    ),
    "numbered": lambda: lm("mpg ~ gap", cars.reset_index(drop=True).iloc[:7]),
    "mapping": lambda: lm(
        "y ~ x + d$gap", {"y": cars.mpg, "x": cars[["hp", "qsec"]].to_numpy(), "d": cars, "z": cars.note}
    ),
}


def reload(fit):
    return pickle.loads(pickle.dumps(fit))


@pytest.mark.parametrize("name", FITS)
def test_a_loaded_fit_behaves_as_the_original(name):
    fit = FITS[name]()
    assert b"private" not in pickle.dumps(fit)
    for loaded in (reload(fit), reload(reload(fit))):
        for function in (summary, anova, drop1):
            assert str(function(loaded)) == str(function(fit))
        for function in (residuals, hatvalues, model_matrix, confint, lambda fit: predict(fit, type="terms")):
            actual, expected = pd.DataFrame(function(loaded)), pd.DataFrame(function(fit))
            pd.testing.assert_frame_equal(actual, expected, rtol=1e-9)
        assert_close(coef(update(loaded, ". ~ .")), coef(fit))
        assert loaded.dropped.tolist() == fit.dropped.tolist()


@pytest.mark.parametrize("name", ["subset", "series"])
def test_rows_outside_the_subset_are_not_saved(name):
    fit = FITS[name]()
    for result in (fit, summary(fit), step(fit, trace=0, keep=lambda model, aic: model)):
        content = pickle.dumps(result)
        row = cars.index.get_loc("Maserati Bora")
        for value in (b"Maserati", b"omitted-level", cars.hp.to_numpy()[row].tobytes(), weights[row].tobytes()):
            assert value not in content


def test_a_search_result_saves_only_its_final_columns():
    fit = step(lm("mpg ~ wt + drat", cars), trace=0)
    assert fit.formula == "mpg ~ wt"
    assert cars.drat.to_numpy().tobytes() not in pickle.dumps(fit)
    assert cars.wt.to_numpy().tobytes() in pickle.dumps(fit)


@pytest.mark.parametrize("name", ["all_rows", "subset", "series"])
@pytest.mark.parametrize("function", [step, stepAIC, add1])
def test_a_loaded_fit_requires_data_to_add_a_term(name, function):
    fit, options = FITS[name](), {"scope": "~ . + drat + am", "trace": False}
    with pytest.raises(ValueError, match=r"drat.*Pass the original data as data="):
        function(reload(fit), **options)
    assert str(function(reload(fit), data=cars, **options)) == str(function(fit, **options))
    with pytest.raises(ValueError, match="must be the data that the model was fitted to"):
        function(reload(fit), data=cars.assign(wt=cars.qsec), **options)


def test_a_loaded_fit_searches_backward_without_data():
    fit = lm("mpg ~ poly(hp, 2) + wt + drat + qsec", cars, subset="cyl > 4")
    assert str(step(reload(fit), trace=0).anova) == str(step(fit, trace=0).anova)


def test_update_requires_the_arguments_that_were_not_saved():
    fit = lm("mpg ~ gap + hp", cars)
    for formula in (". ~ . - gap", ". ~ . + scale(hp)", ". ~ . + am"):
        with pytest.raises(ValueError, match="Pass the original data as data="):
            update(reload(fit), formula)
        assert str(update(reload(fit), formula, data=cars)) == str(update(fit, formula))
    with pytest.raises(ValueError, match=r"4 more rows.* in gap"):
        step(reload(lm("mpg ~ wt + gap", cars)), {"lower": "~ wt"}, trace=0)
    with pytest.raises(ValueError, match="Pass weights= too"):
        update(reload(FITS["series"]()), data=cars)
    assert_close(
        coef(update(reload(FITS["all_rows"]()), subset="wt > 2")), coef(update(FITS["all_rows"](), subset="wt > 2"))
    )


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_keeps_all_the_data(duplicate):
    assert update(duplicate(FITS["subset"]()), ". ~ drat", subset=None).df_residual == 30


def test_data_has_no_effect_on_a_fit_that_has_its_own():
    fit = lm("mpg ~ wt + drat", cars.iloc[:20])
    assert str(step(fit, data=cars, trace=0)) == str(step(fit, trace=0))
