"""glmnet and cv_glmnet against R's stored results. Dense and sparse x are held to the same answer."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from pyglmnet_compat import bigGlm, coef, cv_glmnet, deviance, glmnet, predict, relax_glmnet
from rcompat import Gamma, Surv, binomial, data, model_matrix, rprint, runif, seq, set_seed
from tests.pyglmnet_compat.problems import stack_coefficients, stack_intercepts, translate_arguments
from tests.reference import assert_close, load

R = load("glmnet")
x, Y, offsets, folds = (R["data"][name] for name in ("x", "y", "offsets", "folds"))
number, answer, size = Y["number"], Y["answer"], Y["size"]
surv = Surv(R["data"]["time"], R["data"]["status"])
intervals = Surv(R["data"]["start"], surv.stop, surv.status).with_strata(R["data"]["stratum"])
MODELS = {
    "gaussian": {"y": number},
    "naive": {"y": number, "type_gaussian": "naive"},
    "binomial": {"y": answer, "family": "binomial"},
    "modified": {"y": Y["counts"], "family": "binomial", "type_logistic": "modified.Newton"},
    "poisson": {"y": Y["count"], "family": "poisson"},
    "multinomial": {"y": Y["class"], "family": "multinomial"},
    "grouped": {"y": Y["class"], "family": "multinomial", "type_multinomial": "grouped"},
    "mgaussian": {"y": Y["numbers"], "family": "mgaussian"},
    "scaled": {"y": Y["numbers"], "family": "mgaussian", "standardize_response": True},
    "cox": {"y": surv, "family": "cox"},
    "efron": {"y": intervals, "family": "cox", "cox_ties": "efron"},
    "gamma": {"y": size, "family": Gamma(link="log")},
    "probit": {"y": Y["flag"], "family": binomial(link="probit")},
}
storages = pytest.mark.parametrize("storage", [np.asarray, csr_array], ids=["dense", "sparse"])


def get_offset(model):
    return offsets if model in ("multinomial", "grouped", "mgaussian", "scaled") else offsets[:, 0]


def make_arguments(model, options):
    return MODELS[model] | translate_arguments(options) | ({"offset": get_offset(model)} if "offset" in options else {})


def assert_same_coefficients(actual, expected):
    if isinstance(expected, dict):
        assert list(actual) == list(expected)
    for actual_field, expected_field in (
        zip(actual.values(), expected.values(), strict=True) if isinstance(expected, dict) else [(actual, expected)]
    ):
        assert_close(pd.DataFrame(actual_field), expected_field, names=True)


@storages
@pytest.mark.filterwarnings("ignore:The path stops")
@pytest.mark.parametrize(("model", "option"), [(model, option) for model in MODELS for option in R["paths"][model]])
def test_path(model, option, storage):
    fit, expected = glmnet(storage(x), **make_arguments(model, R["path_options"][option])), R["paths"][model][option]
    assert [fit.npasses, fit.jerr, len(fit.lambda_), fit.df.sum()] == expected[:4].tolist()
    assert_close([fit.nulldev, *fit.lambda_[[0, -1]], fit.dev_ratio[-1]], expected[4:8], 1e-9, 0)
    assert_close(np.append(stack_intercepts(fit)[:, -1], stack_coefficients(fit)[:, :, -1]), expected[8:], 1e-8)


@storages
@pytest.mark.parametrize("model", MODELS)
def test_predictions(model, storage):
    fit, expected, s = glmnet(x, **make_arguments(model, {"offset": True})), R["predictions"][model], [0.1, 0.013]
    for kind in expected.keys() & {"link", "response", "class"}:
        assert_close(predict(fit, storage(x[:3]), s, kind, newoffset=get_offset(model)[:3]), expected[kind])
    assert_same_coefficients(coef(fit, s), expected["coefficients"])
    assert_close(deviance(fit)[:3], expected["deviance"])


@storages
@pytest.mark.parametrize(("model", "measure"), [(model, measure) for model in R["cv"] for measure in R["cv"][model]])
def test_cross_validation(model, measure, storage):
    expected = R["cv"][model][measure]
    for name, options in R["cv_options"].items():
        if measure == "C":  # glmnet 5.0 omits the offset from this measure
            options = {option: value for option, value in options.items() if option != "offset"}
        cv, at = cv_glmnet(storage(x), foldid=folds, type_measure=measure, **make_arguments(model, options)), [0, 3, -1]
        actual = [len(cv.cvm), *cv.index, cv.lambda_min, cv.lambda_1se, *cv.cvm[at], *cv.cvsd[at]]
        assert_close(actual, expected[name][:-3], 1e-8, 1e-12)
        if cv.glmnet_fit.a0 is None or cv.glmnet_fit.a0.ndim == 1:  # for several responses, 5.0's nzero is not df
            assert_close(cv.nzero[at], expected[name][-3:])
        assert cv.name == expected["name"]


@pytest.mark.parametrize("model", R["preval"])
def test_kept_predictions(model):
    predictors = x - x.mean(axis=0) if model == "cox" else x
    cv = cv_glmnet(predictors, foldid=folds, keep=True, nlambda=4, **make_arguments(model, {"offset": True}))
    assert_close(cv.fit_preval[:4], R["preval"][model])
    assert_close(cv.foldid, folds)


@storages
@pytest.mark.parametrize("model", R["relaxed"])
def test_relaxed(model, storage):
    cv, expected = cv_glmnet(storage(x), foldid=folds, relax=True, nlambda=8, **MODELS[model]), R["relaxed"][model]
    assert_close(cv.relaxed.index, expected["index"])
    assert_close(np.column_stack([curve.cvm for curve in cv.relaxed.statlist.values()]), expected["cvm"])
    assert_close(cv.glmnet_fit.relaxed.dev_ratio, expected["dev_ratio"])
    assert_same_coefficients(coef(cv.glmnet_fit, s=0.05, gamma=0.3), expected["blend"])
    assert_same_coefficients(coef(cv, s="lambda.min"), expected["at_min"])
    assert_same_coefficients(coef(cv), expected["at_1se"])
    assert_same_coefficients(predict(cv, s="lambda.min", type="coefficients"), expected["predicted_at_min"])


def test_exact_coefficients_and_nonzero_columns():
    fit = glmnet(x, number, nlambda=10)
    assert_close(coef(fit, s=0.07, exact=True, x=x, y=number), R["exact"], names=True)
    for actual, expected in zip(predict(fit, s=[1, 0.3], type="nonzero").values(), R["nonzero"], strict=True):
        assert_close(actual, expected)


def test_unpenalised_fit_with_limits():
    assert_close(coef(bigGlm(x, answer, family="binomial", lower_limits=-0.1)), R["big"])


def test_relax_glmnet_on_an_existing_fit():
    fit = glmnet(x, number, nlambda=10)
    assert_close(coef(relax_glmnet(fit, x, y=number, maxp=5), s=[1, 0.01], gamma=0), R["relax_later"], names=True)
    assert fit.relaxed is None


def test_exclude_function_is_called_for_each_fold():
    def select_least_correlated(x, y):
        return np.abs(np.corrcoef(x.T, y)[-1, :-1]).argmin() + 1

    assert_close(cv_glmnet(x, number, exclude=select_least_correlated, foldid=folds, nlambda=10).cvm, R["filtered"])


def test_penalty_factor_function_is_called_for_each_fold():
    def compute_factors(x, y):
        return 1 / np.abs(np.corrcoef(x.T, y)[-1, :-1])

    lambdas = [0.5, 0.1]
    cv = cv_glmnet(x, number, penalty_factor=compute_factors, foldid=folds, lambda_=lambdas, keep=True)
    assert_close(cv.glmnet_fit.beta, glmnet(x, number, penalty_factor=compute_factors(x, number), lambda_=lambdas).beta)
    for fold in np.unique(folds):
        training = x[folds != fold], number[folds != fold]
        fit = glmnet(*training, penalty_factor=compute_factors(*training), lambda_=lambdas)
        assert_close(cv.fit_preval[folds == fold], predict(fit, x[folds == fold]))


@storages
def test_cox_without_centering_gives_the_digits_of_glmnet_5(storage):
    fit = glmnet(storage(x + 3), surv, family="cox", control={"center": False})
    assert_same_coefficients(coef(fit, s=0.02), R["uncentered_cox"])


def test_a_fold_with_zero_weight():
    cv = cv_glmnet(x, surv, family="cox", weights=1 * (folds != 2), foldid=folds)
    assert_close([cv.cvm, cv.cvsd], list(R["weightless_fold"].values()))


def test_folds_and_the_random_state_after_drawing_them():
    set_seed(5)
    assert_close(cv_glmnet(x, number, nfolds=4, keep=True, relax=True, nlambda=5).foldid, R["drawn"]["foldid"])
    assert_close(runif(1), R["drawn"]["next_number"])


PRINTED = {
    "gaussian": lambda: glmnet(x, number),
    "ridge": lambda: glmnet(x, number, alpha=0, nlambda=6),
    "multinomial": lambda kind=Y["class"]: glmnet(x, kind, family="multinomial", nlambda=6),
    "cox": lambda: glmnet(x, surv, family="cox", nlambda=6),
    "gamma": lambda: glmnet(x, size, family=Gamma(link="log"), nlambda=6),
    "relaxed": lambda: glmnet(x, number, nlambda=6, relax=True),
    "cv": lambda: cv_glmnet(x, number, foldid=folds),
    "inner": lambda: cv_glmnet(x, number, foldid=folds, keep=True, nlambda=4, alpha=0.5).glmnet_fit,
    "refits": lambda: glmnet(x, number, nlambda=4, relax=True).relaxed,
    "cv_auc": lambda: cv_glmnet(x, answer, type_measure="auc", foldid=folds, family="binomial"),
    "cv_cox": lambda: cv_glmnet(x, surv, type_measure="C", foldid=folds, family="cox"),
    "cv_relaxed": lambda: cv_glmnet(x, number, foldid=folds, relax=True),
}


@pytest.mark.parametrize("name", PRINTED)
def test_printed(name):
    assert f"{PRINTED[name]()}\n" == R[f"print_{name}"]


def test_printed_digits(capsys):
    rprint(glmnet(x, number, nlambda=4), digits=7)
    rprint(cv_glmnet(x, number, foldid=folds), digits=2)
    assert capsys.readouterr().out == R["digits"]


def test_printed_digits_of_ridge_and_lasso_on_mtcars_match_r(capsys):
    mtcars = data("mtcars")
    cars, grid = model_matrix("mpg ~ .", data=mtcars).iloc[:, 1:], 10 ** seq(4, -2, length_out=100)
    set_seed(61)
    for alpha, digits in enumerate([["21.236907423"], ["36.44085178", "0.02855393"]]):
        cv = cv_glmnet(cars, mtcars["mpg"], alpha=alpha, lambda_=grid)
        rprint(predict(cv, type="coefficients", s=cv.lambda_min))
        printed = capsys.readouterr().out
        assert printed == R[f"mtcars_{alpha}"]
        assert set(digits) <= set(printed.split())


@pytest.mark.parametrize("model", R["constant_column"])
def test_the_penalty_factor_of_a_constant_column(model):
    fit = glmnet(np.c_[x, np.ones(len(x))], penalty_factor=[1, 2, 1, 1, 0.5, 1, 7], nlambda=5, **MODELS[model])
    assert_close(fit.lambda_, R["constant_column"][model])


@pytest.mark.parametrize("model", R["zero_limit"])
def test_a_limit_of_zero_does_not_lengthen_the_path_of_a_family_object(model):
    assert_close(glmnet(x, lower_limits=0, **MODELS[model]).dev_ratio, R["zero_limit"][model], atol=1e-12)


@storages
@pytest.mark.parametrize("where", R["outlier"])
def test_a_huge_held_out_value_causes_no_cancellation_in_the_training_split(where, storage):
    given = {"x": x.copy(), "y": number.copy()}
    given[where].flat[0] = 99999999999
    assert_close(cv_glmnet(storage(given["x"]), given["y"], foldid=folds, nlambda=8).cvm, R["outlier"][where])
