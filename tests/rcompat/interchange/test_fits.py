"""Fits that R saved print, predict and plot as in R, and match the same fits made here."""

import pickle

import numpy as np
import pytest

from pyglmnet_compat import GlmnetFit, assess_glmnet, bigGlm, cv_gglasso, cv_glmnet, gglasso, glmnet, relax_glmnet
from pyleaps import regsubsets, step, stepAIC
from rcompat import Gamma, Lm, RObject, Surv, anova, binomial, confint, drop1, glm, hatvalues, lm, load, readRDS, update
from rcompat.testing import assert_matches_r
from tests.rcompat.interchange.stored import DIRECTORY, FOLDS, MTCARS, SHIFT, X, Y, read_file

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(fit is unstable|family object is read|below the smallest|only at lambda)"
)

SCALED = (X - X.mean()) / X.std()
ENGINE = MTCARS["vs"].astype("category").cat.rename_categories(["v", "s"])
PATHS = {
    "gaussian": lambda: glmnet(X, Y, alpha=0.5, nlambda=8, lower_limits=-3),
    "binomial": lambda: glmnet(X, ENGINE, "binomial", nlambda=8, alpha=0.5),
    "poisson": lambda: glmnet(X, MTCARS["carb"], "poisson", MTCARS["gear"], SHIFT, nlambda=8),
    "multinomial": lambda: glmnet(X, MTCARS["gear"], "multinomial", lambda_=[0.3, 0.1, 0.05, 0.02]),
    "grouped": lambda: glmnet(X, MTCARS["gear"], "multinomial", type_multinomial="grouped", lambda_=[0.3, 0.1, 0.02]),
    "mgaussian": lambda: glmnet(X, MTCARS[["mpg", "qsec"]], "mgaussian", nlambda=8),
    "cox": lambda: glmnet(X, Surv(MTCARS["qsec"], MTCARS["am"]), "cox", lambda_=[0.3, 0.1, 0.05, 0.02]),
    "family_object": lambda: glmnet(X, Y, Gamma("log"), nlambda=8),
    "relaxed": lambda: glmnet(X, Y, relax=True, nlambda=8),
    "big": lambda: bigGlm(X, Y),
    "cv": lambda: cv_glmnet(X, Y, foldid=FOLDS, keep=True, nlambda=8),
    "cv_relaxed": lambda: cv_glmnet(X, Y, foldid=FOLDS, relax=True, gamma=[0, 0.5, 1], nlambda=8),
}
GROUP_PATHS = {
    "ls": lambda: gglasso(SCALED, Y, [1, 1, 2, 2, 3], nlambda=8),
    "cv_logit": lambda: cv_gglasso(
        SCALED, 2 * MTCARS["vs"] - 1, [1, 1, 2, 2, 3], loss="logit", foldid=FOLDS, nlambda=8, lambda_factor=0.05
    ),
}
SEARCHES = {
    "exhaustive": lambda: regsubsets("mpg ~ .", MTCARS, nbest=2, nvmax=4),
    "forward": lambda: regsubsets(X, Y, method="forward"),
    "backward": lambda: regsubsets("mpg ~ .", MTCARS, method="backward", force_in=3),
    "no_intercept": lambda: regsubsets(X, Y, intercept=False),
}
MODELS = {
    "bases": lambda cars: lm(
        "mpg ~ poly(hp, degree) + ns(wt, 3) + bs(disp, df = 4) + scale(qsec)", {**cars, "degree": 2}
    ),
    "factors": lambda cars: lm("mpg ~ cyl * wt + gear + manual + engine + day", cars, contrasts={"cyl": "contr.sum"}),
    "contrast_matrix": lambda cars: lm("mpg ~ C(cyl, contr.helmert, 1) + poly(hp, wt, degree = 2)", cars),
    "rows": lambda cars: lm("log(mpg) ~ drat + wt + twice", cars, "hp > 60", "carb", "na.exclude", offset="qsec / 10"),
    "no_model_frame": lambda cars: lm("mpg ~ 0 + cyl + log(hp)", cars),
    "stepped": lambda cars: stepAIC(lm("mpg ~ wt + hp + disp + qsec + cyl", cars), trace=0),
    "probit": lambda cars: glm("cbind(carb, 8 - carb) ~ poly(hp, 2) + engine", binomial("probit"), cars),
    "poisson": lambda cars: step(glm("carb ~ hp + drat + offset(log(wt))", "poisson", cars.dropna()), trace=0),
    "gamma": lambda cars: glm("mpg ~ wt + cyl", Gamma("log"), cars, weights="carb"),
}


def copy_by_pickle(fit):
    return pickle.loads(pickle.dumps(fit))


@pytest.mark.parametrize(
    ("file", "name"),
    [(file, name) for file in ("glmnet", "glmnet-4.1") for name in PATHS if name != "big" or file == "glmnet"],
)
def test_glmnet_fits_print_predict_and_plot(file, name):
    stored = read_file(file)[name]
    fit, s = copy_by_pickle(stored["fit"]), 0 if name == "big" else 0.06
    blend = {"gamma": 0.4} if "relaxed" in name else {}
    offset = {"newoffset": SHIFT} if name == "poisson" else {}
    assert str(fit) == stored["printed"]
    assert_matches_r(fit.coef(s, **blend), stored["coef"], rtol=1e-12)
    assert_matches_r(fit.predict(X, s, type="response", **blend, **offset), stored["response"], rtol=1e-12)
    if file == "glmnet" and name != "big":
        assert np.ravel(fit.plot())[0].has_data()


@pytest.mark.parametrize("name", PATHS)
def test_glmnet_fits_match_the_python_fits(name):
    assert_matches_r(PATHS[name](), read_file("glmnet")[name]["fit"])


def test_refits_repeat_the_constant_arguments_of_the_call():
    fit, python_fit = read_file("glmnet")["gaussian"]["fit"], PATHS["gaussian"]()
    assert_matches_r(fit.coef(0.3, exact=True, x=X, y=Y), python_fit.coef(0.3, exact=True, x=X, y=Y))
    assert_matches_r(relax_glmnet(fit, X, y=Y), relax_glmnet(python_fit, X, y=Y))


def test_refits_require_the_arguments_that_were_variables():
    with pytest.raises(ValueError, match="offset= and weights= again"):
        read_file("glmnet")["poisson"]["fit"].coef(0.3, exact=True, x=X, y=MTCARS["carb"])


def test_classes_keep_their_order():
    fit = read_file("glmnet")["binomial"]["fit"]
    assert fit.predict(X, 0.05, "class").tolist() == PATHS["binomial"]().predict(X, 0.05, "class").tolist()
    assert_matches_r(assess_glmnet(fit, X, ENGINE), assess_glmnet(PATHS["binomial"](), X, ENGINE))


def test_a_workspace_is_a_dict():
    objects = load(DIRECTORY / "workspace.RData")
    assert isinstance(objects["fit"], GlmnetFit)
    assert_matches_r(objects["x"], X)


@pytest.mark.parametrize("name", GROUP_PATHS)
def test_group_lasso_fits(name):
    stored = read_file("gglasso")[name]
    fit = copy_by_pickle(stored["fit"])
    assert_matches_r(fit.coef(0.1), stored["coef"], rtol=1e-12)
    assert_matches_r(fit.predict(SCALED, 0.1), stored["response"], rtol=1e-12)
    assert_matches_r(GROUP_PATHS[name](), fit)
    assert "Lambda" in str(fit)
    assert fit.plot().has_data()


@pytest.mark.parametrize("name", SEARCHES)
def test_subset_searches(name):
    stored, python_fit = read_file("regsubsets")[name], SEARCHES[name]()
    fit = copy_by_pickle(stored["fit"])
    assert_matches_r(fit.summary().which, stored["which"])
    assert_matches_r(fit.coef(3), stored["coef"])
    assert_matches_r(python_fit, fit)
    assert_matches_r(python_fit.summary(), stored["summary"])
    assert_matches_r(fit.vcov(3), python_fit.vcov(3))
    columns = X if python_fit.call is False else MTCARS.drop(columns="mpg")
    assert_matches_r(fit.predict(columns, 3), python_fit.predict(columns, 3))
    assert str(stored["summary"]).split("Variables")[1] == str(python_fit.summary()).split("Variables")[1]


def test_a_search_that_r_reordered_has_the_subsets_of_its_summary():
    stored, columns = read_file("regsubsets")["dependent"], X.copy()
    columns.insert(2, "sum", X["cyl"] + X["disp"])
    assert_matches_r(stored["fit"].summary().which[stored["which"].columns], stored["which"])
    names = stored["which"].columns[stored["which"].iloc[2]][1:]
    expected = lm("mpg ~ " + " + ".join(names), columns.assign(mpg=Y)).fitted()
    assert_matches_r(stored["fit"].predict(columns.to_numpy(), 3), expected)


@pytest.mark.parametrize("name", MODELS)
def test_linear_models_print_and_predict(name):
    stored, new = read_file("models")[name], read_file("models")["new"]
    fit = copy_by_pickle(stored["fit"])
    assert str(fit) == stored["printed"]
    assert str(fit.summary()) == str(stored["summary"]) == stored["printed_summary"]
    assert (None if fit.anova is None else str(fit.anova)) == stored["printed_steps"]
    predicted = fit.predict(new, se_fit=True, type="response")
    assert_matches_r({key: predicted[key] for key in ("fit", "se_fit")}, stored["predicted"], rtol=1e-9)
    assert_matches_r(fit.resid(), stored["residuals"])


@pytest.mark.parametrize("name", [name for name in MODELS if name != "no_model_frame"])
def test_linear_models_have_their_model_frames(name):
    stored, python_fit = read_file("models")[name], MODELS[name](read_file("models")["cars"])
    fit = copy_by_pickle(stored["fit"])
    assert_matches_r(anova(fit), stored["anova"])
    assert str(anova(fit)) == str(stored["anova"])
    assert_matches_r(hatvalues(fit), stored["hatvalues"])
    assert_matches_r(drop1(fit), drop1(python_fit), atol=1e-12)
    assert_matches_r(confint(fit), confint(python_fit))


@pytest.mark.parametrize("name", MODELS)
def test_linear_models_match_the_python_fits(name):
    stored, python_fit = read_file("models")[name], MODELS[name](read_file("models")["cars"])
    assert_matches_r(python_fit, stored["fit"])
    assert_matches_r(python_fit.summary(), stored["summary"])


def test_linear_models_can_be_updated_and_plotted():
    models = read_file("models")
    assert_matches_r(
        update(models["gamma"]["fit"], ". ~ . + hp"), update(MODELS["gamma"](models["cars"]), ". ~ . + hp")
    )
    with pytest.raises(ValueError, match=r"update\(fit, data="):
        update(models["rows"]["fit"], ". ~ . - drat")
    with pytest.raises(ValueError, match="model = TRUE"):
        hatvalues(models["no_model_frame"]["fit"])
    assert_matches_r(update(models["rows"]["fit"], data=models["cars"]), models["rows"]["fit"])
    assert np.ravel(models["probit"]["fit"].plot())[0].has_data()


def test_models_that_are_not_ported():
    with pytest.warns(UserWarning, match="glm object is read as plain data.*'quasi'"):
        models = readRDS(DIRECTORY / "unusual-models.rds")
    assert isinstance(models["own_link"], RObject)
    assert models["subclass"].attributes["class"].tolist() == ["rlm", "lm"]
    fit = models["own_function"]
    assert isinstance(fit, Lm)
    assert fit.coef().index.tolist() == ["(Intercept)", "cube(wt)", 'mtcars[, "hp"]']
    assert len(anova(fit)) == 3
    with pytest.raises(ValueError, match="no function 'cube'"):
        fit.predict(MTCARS)
