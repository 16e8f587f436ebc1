"""caret's train."""

import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from rcompat import data, expand_grid, lm, options, runif, set_seed
from rcompat._tuning import methods, resampling
from rcompat.caret import postResample, train, trainControl, twoClassSummary
from tests.reference import assert_close, load

R = load("resampling")
cars, flowers, pima = data("mtcars"), R["flowers"], R["pima"]
FOLDS, BOOTSTRAP = trainControl("cv", number=4), trainControl(number=6)
REPEATED = trainControl("repeatedcv", number=3, repeats=2, selectionFunction="oneSE", returnResamp="all")
ROC = trainControl("cv", number=3, classProbs=True, summaryFunction=twoClassSummary)
STANDARDIZE = ["center", "scale"]
# The leading arguments of train, its trControl, and its other arguments.
TUNINGS = {
    "glmnet": (("mpg ~ .", cars, "glmnet", STANDARDIZE), FOLDS, {}),
    "constant": (("mpg ~ .", cars, "glmnet"), FOLDS, {"tuneGrid": {"alpha": 1, "lambda_": 0.1}}),
    "binomial": (("type ~ .", pima, "glmnet"), ROC, {"metric": "ROC"}),
    "multinomial": ((flowers.iloc[:, :4], flowers["Species"], "glmnet"), FOLDS, {"tuneLength": 2}),
    "forward": ((cars.iloc[:, 1:], cars["mpg"], "leapForward"), REPEATED, {"tuneLength": 5}),
    "backward": (("mpg ~ .", cars, "leapBackward"), trainControl("LOOCV"), {}),
    "replacement": (("mpg ~ wt + hp + qsec + am", cars, "leapSeq"), FOLDS, {"metric": "MAE"}),
    "lm": (("mpg ~ factor(cyl) + log(wt)", cars, "lm"), BOOTSTRAP, {"weights": "drat"}),
    "factor_column": ((flowers.iloc[:, 1:], flowers.iloc[:, 0], "lm", STANDARDIZE), FOLDS, {}),
    "glm": (("type ~ .", pima, "glm"), REPEATED, {"metric": "Kappa"}),
    "lm_step": (("mpg ~ .", cars, "lmStepAIC"), BOOTSTRAP, {"trace": False}),
    "glm_step": (("type ~ .", pima, "glmStepAIC"), ROC, {"trace": False, "metric": "ROC"}),
    "pcr": (("mpg ~ .", cars, "pcr"), trainControl(index=[range(20), range(4, 30)]), {}),
    "pls": (("mpg ~ .", cars, "pls"), REPEATED, {"scale": True, "metric": "Rsquared"}),
    "pls_classes": (("Species ~ .", flowers, "pls"), FOLDS, {}),
}


def run_tuning(name):
    leading, control, arguments = TUNINGS[name]
    set_seed(3)
    return train(*leading, trControl=control, **arguments)


def assert_same_table(actual, expected):
    assert list(actual) == list(expected)
    for name in expected:
        assert_close(np.asarray(actual[name]), np.asarray(expected[name]), atol=1e-12)


@pytest.mark.parametrize("name", TUNINGS)
def test_train_matches_r_and_survives_pickling(name):
    fit, expected = pickle.loads(pickle.dumps(run_tuning(name))), R[f"train {name}"]
    assert runif(1)[0] == expected["uniform"]
    assert f"{fit}\n" == R[f"train text {name}"]
    assert_same_table(fit.results.select_dtypes("number"), expected["results"])
    if expected["resample"] is None:
        assert fit.resample is None
    else:
        assert_same_table(fit.resample, expected["resample"])
    x, y = TUNINGS[name][0][:2]
    kind = "raw" if fit.levels is None else "prob"
    assert_close(fit.predict(type=kind), expected["predicted"])
    assert_close(fit.predict(y if isinstance(x, str) else x.iloc[:, ::-1], type=kind), expected["predicted"])


def test_log_and_saved_predictions_match_r(capsys):
    set_seed(4)
    control = trainControl("cv", number=2, verboseIter=True, savePredictions="final")
    fit = train("mpg ~ .", cars, method="glmnet", tuneLength=2, trControl=control)
    assert capsys.readouterr().out == R["log"]
    assert_same_table(fit.pred.assign(rowIndex=fit.pred["rowIndex"] + 1), R["pred"])


def test_results_do_not_depend_on_threads(monkeypatch):
    monkeypatch.setattr(resampling, "_MIN_THREADED_CELLS", 0)
    options(threads=1)
    expected = run_tuning("glmnet").results
    options(threads=3)
    assert run_tuning("glmnet").results.equals(expected)


@pytest.mark.parametrize("arguments", [{}, {"k": 6, "weights": "drat"}, {"k": 500}])
def test_backward_path_predicts_as_stepaic_does(arguments, monkeypatch):
    entry, predictions = methods.METHODS["lmStepAIC"], []

    def record_shortcut(*inputs):
        predictions.append(entry.shortcut(*inputs))
        return predictions[-1]

    errors = []
    for shortcut in (record_shortcut, None):
        monkeypatch.setitem(methods.METHODS, "lmStepAIC", dataclasses.replace(entry, shortcut=shortcut))
        set_seed(5)
        errors.append(train("mpg ~ .", cars, "lmStepAIC", trace=0, trControl=FOLDS, **arguments).resample["RMSE"])
    assert [each is not None for each in predictions] == [True] * 4
    assert_close(*errors, 1e-10)


def test_backward_path_is_not_used_with_aliased_columns():
    set_seed(5)
    expected = train("mpg ~ wt + hp + drat", cars, "lmStepAIC", trace=0, trControl=FOLDS).results
    set_seed(5)
    actual = train("mpg ~ wt + hp + drat + I(2 * wt)", cars, "lmStepAIC", trace=0, trControl=FOLDS).results
    assert_close(actual["RMSE"], expected["RMSE"], 1e-10)


def test_scaling_is_learned_from_the_training_rows_only():
    control = trainControl(index=[range(20)], savePredictions=True)
    fit = train("mpg ~ wt + hp", cars, "pcr", STANDARDIZE, trControl=control, tuneGrid={"ncomp": 1})
    x = cars[["wt", "hp"]]
    scaled = (x - x[:20].mean()) / x[:20].std()
    frame = cars.assign(score=scaled["wt"] + scaled["hp"])  # the first component of two positively correlated columns
    assert_close(fit.pred["pred"], lm("mpg ~ score", frame[:20]).predict(frame[20:]), 1e-10)


def test_sparse_predictors_give_the_dense_result():
    x, results = cars.iloc[:, 1:].to_numpy(), []
    for matrix in (x, sparse.csr_array(x)):
        set_seed(1)
        results.append(train(matrix, cars["mpg"], "glmnet", thresh=1e-16, trControl=FOLDS).predict(matrix))
    assert_close(*results, 1e-5)


def test_a_failed_resample_is_reported():
    with pytest.warns(UserWarning, match=r"failed on 1 of 4 resamples \(Fold\d\).*is constant"):
        fit = train("mpg ~ wt + hp + I(carb == 8)", cars, "pcr", scale=True, trControl=FOLDS)
    is_failed = fit.resample["RMSE"].isna()
    assert fit.resample["Resample"][is_failed].tolist() == fit.failures["Resample"].tolist()
    assert fit.results["RMSE"].min() == pytest.approx(fit.resample["RMSE"][~is_failed].mean())


@pytest.mark.parametrize("name", ["glmnet", "binomial", "glm", "pls_classes"])
def test_predict_omits_or_passes_incomplete_rows(name):
    fit, rows = run_tuning(name), TUNINGS[name][0][1][:3].astype({TUNINGS[name][0][1].columns[2]: float})
    rows.iloc[1, 1:4] = np.nan
    assert fit.predict(rows).index.equals(rows.index[[0, 2]])
    assert fit.predict(rows, na_action="na.pass").isna().tolist() == [False, True, False]


def test_plot_draws_a_line_for_each_value_of_the_parameter_with_fewer_values():
    grid = expand_grid(alpha=[0, 1], lambda_=[0.1, 0.5, 1])
    fit = train("mpg ~ .", cars, "glmnet", tuneGrid=grid, trControl=FOLDS)
    ax = fit.plot()
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Regularization Parameter", "RMSE (Cross-Validation)")
    assert_close(np.concatenate([line.get_ydata() for line in ax.lines]), fit.results["RMSE"])


def test_measures_have_their_textbook_values():
    assert postResample(list("aabbb"), list("aaabb")).tolist() == pytest.approx([0.8, (0.8 - 0.48) / 0.52])
    assert postResample([1, 1, 1], [1, 2, 3]).isna().tolist() == [False, True, False]
    scores = pd.DataFrame({"obs": list("aabb"), "pred": list("abbb"), "a": [0.9, 0.4, 0.4, 0.1]})
    assert twoClassSummary(scores, lev=["a", "b"]).tolist() == [0.875, 0.5, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: train("mpg ~ .", cars), "method='rf' is not supported.*scikit-learn"),
        (lambda: train("mpg ~ .", cars, "lm", "pca"), "preProcess='pca' is not supported.*scikit-learn"),
        (lambda: train("mpg ~ .", cars, "lm", ntree=3), "'ntree'.*scikit-learn"),
        (lambda: train("mpg ~ .", cars, "glmnet", alpha=1), "Pass it in tuneGrid"),
        (lambda: train("mpg ~ .", cars, "glmnet", tuneGrid={"alpha": [1]}), "must have the columns alpha, lambda"),
        (lambda: train("mpg ~ .", cars, "lm", metric="ROC"), "metric='ROC' is not supported"),
        (lambda: train("mpg ~ .", cars, "lm", trControl=ROC), "needs two classes"),
        (lambda: train("mpg ~ .", cars.assign(wt=cars["wt"].where(cars["wt"] < 5)), "lm"), "wt has missing values"),
        (lambda: train("mpg ~ .", cars.assign(one=1), "pcr", scale=True), "failed on 25 of 25.*'one' is constant"),
        (lambda: train("mpg ~ .", cars, "lm", trControl=trainControl(index=[range(1, 33)])), "count from 0"),
        (lambda: train("Species ~ .", flowers, "glm"), "needs two classes"),
        (lambda: train(flowers.iloc[:, 1:], flowers.iloc[:, 0], "glmnet"), "'Species' of x is a factor"),
        (lambda: trainControl("timeslice"), "'timeslice' is not supported.*scikit-learn"),
        (lambda: trainControl(sampling="smote"), "sampling='smote'.*scikit-learn"),
        (lambda: trainControl(summaryFunction=len), "summaryFunction=len is not supported"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
