import numpy as np
import pandas as pd
import pytest

from pyglmnet_compat import coef, cv_gglasso, gglasso, glmnet, predict
from rcompat import data, set_seed
from tests.pyglmnet_compat.problems import make_problem, translate_arguments
from tests.reference import assert_close, load

R = load("gglasso")
x, Y, group = (R["data"][name] for name in ("x", "y", "group"))


@pytest.mark.filterwarnings("ignore:The path stops")
@pytest.mark.parametrize("loss", Y)
@pytest.mark.parametrize("option", R["options"])
def test_path_matches_r(loss, option):
    fit, expected = (
        gglasso(x, Y[loss], group, loss, **translate_arguments(R["options"][option])),
        R["paths"][loss][option],
    )
    assert [fit.npasses, fit.jerr, len(fit.lambda_), fit.df.sum()] == expected[:4].tolist()
    assert_close(np.append(fit.lambda_[[0, -1]], coef(fit).iloc[:, [1, -1]].T), expected[4:], 1e-9)


@pytest.mark.parametrize(("loss", "measure"), [(loss, measure) for loss in Y for measure in R["cv"][loss]])
def test_cross_validation_matches_r(loss, measure):
    set_seed(3)
    cv, expected = cv_gglasso(x, Y[loss], group, loss=loss, pred_loss=measure, nlambda=15), R["cv"][loss][measure]
    for field in ("cvm", "cvsd", "cvupper", "cvlo", "lambda.min", "lambda.1se", "name"):
        assert_close(getattr(cv, field.replace(".", "_")), expected[field], 1e-9)
    assert_close(coef(cv, s="lambda.min"), expected["coef"], 1e-9, names=True)
    assert_close(predict(cv, x[:8]), expected["class"], 1e-9)
    assert_close(predict(cv.gglasso_fit, x[:3], s=[0.1, 0.02], type="link"), expected["link"], 1e-9)


@pytest.mark.filterwarnings("ignore:.*The path stops")
def test_a_fold_is_scored_only_at_the_lambdas_of_its_path():
    cv = cv_gglasso(x, Y["ls"], group, foldid=R["data"]["folds"], pmax=2)
    assert_close([cv.cvm, cv.cvsd], list(R["cut_short"].values()), 1e-9)
    assert cv.gglasso_fit.call.text == "gglasso(x = x, y = <60 values>, group = group, pmax = 2)"


def test_print_matches_r():
    response = Y["ls"]
    assert f"{gglasso(x, response, group, nlambda=12)}\n" == R["print"]


def test_each_term_of_a_formula_is_a_group():
    fit = gglasso("mpg ~ factor(cyl) + poly(hp, 2) + wt", data=data("mtcars"))
    assert_close(coef(fit, s=[0.5, 0.05]), R["terms"], names=True)


def test_groups_are_any_labels_in_any_order():
    order, labels = np.random.default_rng(0).permutation(9), np.array(list("abcd"))[group.astype(int) - 1]
    shuffled = gglasso(x[:, order], Y["ls"], labels[order], pf={"d": 0.5, "c": 2, "b": 0, "a": 1})
    assert_close(shuffled.beta, gglasso(x, Y["ls"], group, pf=[1, 0, 2, 0.5]).beta.toarray()[order], 1e-9)


def test_logistic_response_is_any_two_labels():
    words = pd.Series(np.where(Y["logit"] > 0, "yes", "no"))
    signs = predict(gglasso(x, Y["logit"], group, "logit"), x, s=0.02)
    assert_close(predict(gglasso(x, words, group, "logit"), x, s=0.02), np.where(signs > 0, "yes", "no"))


@pytest.mark.parametrize(("loss", "n", "p"), [("ls", 80, 12), ("ls", 30, 300), ("logit", 80, 12), ("logit", 40, 120)])
@pytest.mark.parametrize("intercept", [True, False])
def test_fits_with_a_small_threshold_are_optimal(loss, n, p, intercept):
    given = make_problem("gaussian" if loss == "ls" else "binomial", n, p)
    x, y, groups = given["x"], given["y"], np.arange(p) % (p // 3)
    fit = gglasso(x, y, groups, loss, nlambda=6, lambda_factor=0.1, eps=1e-22, intercept=intercept)
    link = predict(fit, x, type="link")
    residuals = y[:, None] - (link if loss == "ls" else 1 / (1 + np.exp(-link)))
    assert np.abs(residuals.mean(axis=0) if intercept else fit.b0).max() < 1e-8
    for label in np.unique(groups):
        gradient, beta = x[:, groups == label].T @ residuals / n, fit.beta.toarray()[groups == label]
        size, bound = np.linalg.norm(beta, axis=0), np.sqrt(3) * fit.lambda_
        assert (np.linalg.norm(gradient, axis=0) <= bound + 1e-8).all()
        assert_close(gradient[:, size > 0], (bound * beta)[:, size > 0] / size[size > 0], atol=1e-8)
    assert fit.df[-1] > 0


def test_groups_of_one_are_the_lasso():
    lambdas = [0.5, 0.1, 0.01]
    lasso = glmnet(x, Y["ls"], lambda_=lambdas, standardize=False, thresh=1e-22)
    assert_close(coef(gglasso(x, Y["ls"], lambda_=lambdas, eps=1e-22)), coef(lasso))
