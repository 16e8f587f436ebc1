"""The results that R's survival, pls and caret packages saved."""

import pickle

import numpy as np
import pytest

from rcompat import anova, set_seed, update
from rcompat.caret import train, trainControl
from rcompat.pls import pcr, plsr
from rcompat.survival import concordance, cox_zph, coxph, survdiff, survfit
from rcompat.testing import assert_matches_r
from tests.processes import run_python
from tests.rcompat.interchange.stored import DIRECTORY, read_file

pytestmark = pytest.mark.filterwarnings("ignore:.*fit is unstable")


def fit_cox(data):
    return coxph("Surv(time, status) ~ ns(age, 2) + factor(sex) + ph.ecog", data)


def fit_stratified(data):
    return coxph("Surv(time, status) ~ age + ph.ecog + strata(sex)", data, weights="w")


def tune(*arguments, **options):
    return train(*arguments, **options, trControl=trainControl("cv", 3, savePredictions="final"))


FITS = {
    "survival": {
        "cox": fit_cox,
        "stratified": fit_stratified,
        "shifted": lambda data: coxph("Surv(time / 2, time, status) ~ age + offset(sex / 2)", data, ties="breslow"),
        "null": lambda data: coxph("Surv(time, status) ~ 1", data),
        "summary": lambda data: fit_stratified(data).summary(),
        "curves": lambda data: survfit("Surv(time, status) ~ sex", data),
        "curve": lambda data: survfit("Surv(time, status) ~ 1", data),
        "curves_summary": lambda data: survfit("Surv(time, status) ~ sex", data).summary(times=[100, 300]),
        "predicted_curves": lambda data: survfit(fit_cox(data), read_file("survival")["subjects"]),
        "difference": lambda data: survdiff("Surv(time, status) ~ sex + strata(ph.ecog)", data),
        "zph": lambda data: cox_zph(fit_cox(data)),
        "concordance": lambda data: concordance(fit_cox(data)),
    },
    "tuned": {
        "pcr": lambda data: pcr("mpg ~ wt + hp + cyl", data=data, scale=True, validation="CV"),
        "plsr": lambda data: plsr("mpg ~ .", 2, data),
        "glmnet": lambda data: tune(
            "vs ~ wt + hp + cyl", data, method="glmnet", preProcess=["center", "scale"], tuneLength=2
        ),
        "lm": lambda data: tune("mpg ~ wt + cyl", data, method="lm"),
        "leapForward": lambda data: tune(data.iloc[:, 1:4], data["mpg"], method="leapForward", tuneLength=2),
        "pls": lambda data: tune("vs ~ wt + hp + qsec", data, method="pls"),
    },
}


@pytest.mark.parametrize(("file", "name"), [(file, name) for file in FITS for name in FITS[file]])
def test_results_print_as_in_r_and_match_ours(file, name):
    stored = read_file(file)[name]
    fit = pickle.loads(pickle.dumps(stored["fit"]))
    assert str(fit) == stored["printed"]
    set_seed(1)
    assert_matches_r(FITS[file][name](read_file(file)["data"]), fit)


@pytest.mark.parametrize("name", ["cox", "stratified", "shifted", "framed"])
def test_cox_models_predict(name):
    stored = read_file("survival")
    assert_matches_r(stored[name]["fit"].predict(stored["subjects"], reference="sample"), stored[name]["predicted"])


def test_a_cox_model_with_its_frame_has_diagnostics_and_curves():
    stored = read_file("survival")
    fit = stored["cox"]["fit"]
    assert_matches_r(cox_zph(fit), stored["zph"]["fit"])
    assert_matches_r(survfit(fit, stored["subjects"]), stored["predicted_curves"]["fit"])
    assert_matches_r(anova(fit), anova(fit_cox(stored["data"])))
    assert np.ravel(stored["curves"]["fit"].plot())[0].has_data()


@pytest.mark.parametrize("function", [concordance, cox_zph, survfit, lambda fit: fit.resid("deviance")])
def test_strata_that_r_did_not_save_are_never_guessed(function):
    stored = read_file("survival")
    fit = pickle.loads(pickle.dumps(stored["stratified"]["fit"]))
    assert_matches_r(fit.summary(), stored["summary"]["fit"])
    with pytest.raises(ValueError, match="model = TRUE"):
        function(fit)
    assert_matches_r(function(update(fit, data=stored["data"])), function(fit_stratified(stored["data"])))


def test_offsets_that_r_did_not_save_are_never_guessed():
    stored = read_file("survival")
    with pytest.raises(ValueError, match="model = TRUE"):
        survfit(stored["shifted"]["fit"], se_fit=False)
    assert_matches_r(survfit(stored["framed"]["fit"]), survfit(FITS["survival"]["shifted"](stored["data"])))


@pytest.mark.parametrize("name", FITS["tuned"])
def test_tuned_models_predict(name):
    stored, data = read_file("tuned")[name], read_file("tuned")["data"]
    options = {"ncomp": 2} if name in ("pcr", "plsr") else {}
    assert_matches_r(stored["fit"].predict(data, **options), stored["predicted"])
    assert_matches_r(stored["fit"].predict(**options), stored["predicted"])


def test_pickles_of_fits_from_r_keep_opening():
    """The file was written in format 3. Never regenerate it."""
    code = f"""
        import pathlib, pickle
        fits = pickle.loads(pathlib.Path({str(DIRECTORY / "fits-from-r.pickle")!r}).read_bytes())
        print(fits["bases"].summary(), fits["stratified"], sep="\\n")
    """
    expected = read_file("models")["bases"]["printed_summary"], read_file("survival")["stratified"]["printed"]
    assert run_python(code).stdout == "\n".join(expected) + "\n"
