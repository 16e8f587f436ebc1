"""A saved sample of every public result class, with what it printed and predicted when it was saved.

`python -m tests.saved_fits.samples` writes those that are missing. Users' files must keep opening, so never write a
sample again to make its test pass: add a migration, as rcompat/_runtime/serialization.py says.
"""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd

from pyglmnet_compat import confusion_glmnet, cv_gglasso, cv_glmnet, gglasso, glmnet, stratifySurv, survfit
from pyleaps import cv_regsubsets, leaps, regsubsets, stepAIC
from rcompat import Gamma, Surv, binomial, data, glm, lm, set_seed
from rcompat.caret import train, trainControl
from rcompat.pls import RMSEP, plsr
from rcompat.survival import concordance, cox_zph, coxph, survdiff

SAMPLE_DIRECTORY = Path(__file__).parent
FORMULA = "mpg ~ poly(hp, 2) + factor(cyl) + log(wt)"
cars = data("mtcars")[["mpg", "hp", "cyl", "wt", "am", "qsec"]]


def make_results(cars):
    """Each result fitted to `cars`, keyed by the name of its file."""
    set_seed(1)
    x, y = cars[["hp", "wt", "qsec"]], cars["mpg"]
    short, surv = {"nlambda": 4, "lambda_min_ratio": 0.1}, Surv(cars["mpg"], cars["qsec"] < 19)
    subsets, linear = regsubsets(FORMULA, data=cars, nvmax=3), lm(FORMULA, data=cars)
    logistic = glm("am ~ scale(wt) + factor(cyl)", family=binomial(), data=cars)
    mpg_class = pd.cut(y, [0, 17, 22, 40], labels=["high", "middling", "low"])
    classes = glmnet(x, mpg_class, family="multinomial", **short)
    cox, relaxed = glmnet(x, surv, family="cox", **short), cv_glmnet(FORMULA, cars, relax=True, nfolds=3, **short)
    hazards = coxph("Surv(mpg, qsec < 19) ~ scale(wt) + hp + strata(am)", cars)
    kaplan_meier = survfit("Surv(mpg, qsec < 19) ~ am", cars)
    components = plsr(FORMULA, 2, cars, scale=True, validation="CV", segments=4, segment_type="interleaved")
    control = trainControl("cv", number=3)
    return {
        "regsubsets": subsets,
        "regsubsets_summary": subsets.summary(),
        "cv_regsubsets": cv_regsubsets(FORMULA, data=cars, nvmax=3, nfolds=3),
        "leaps": leaps(x, y, nbest=1),
        "lm": linear,
        "lm_summary": linear.summary(),
        "lm_stepwise": stepAIC(lm(FORMULA + " + qsec", data=cars), trace=0),
        "glm": logistic,
        "glm_summary": logistic.summary(),
        "surv": stratifySurv(surv, cars["am"]),
        "glmnet": glmnet(FORMULA, cars, lower_limits=-9, **short),
        "glmnet_multinomial": classes,
        "glmnet_cox": cox,
        "glmnet_gamma": glmnet(FORMULA, cars, family=Gamma(link="log"), **short),
        "cv_glmnet": relaxed,
        "relaxed_cv": relaxed.relaxed,
        "cv_curve": relaxed.relaxed.statlist["g:0"],
        "gglasso": gglasso(x, cars["am"].map({0: "automatic", 1: "manual"}), list("abb"), "logit", nlambda=4),
        "cv_gglasso": cv_gglasso(FORMULA, cars, nlambda=4, nfolds=3),
        "confusion": confusion_glmnet(classes, x, mpg_class, s=0.1),
        "survival_curves": survfit(cox, s=0.2, x=x, y=surv),
        "coxph": hazards,
        "coxph_summary": hazards.summary(),
        "cox_zph": cox_zph(hazards),
        "concordance": concordance(hazards),
        "kaplan_meier": kaplan_meier,
        "kaplan_meier_summary": kaplan_meier.summary(),
        "survdiff": survdiff("Surv(mpg, qsec < 19) ~ am", cars),
        "mvr": components,
        "mvr_summary": components.summary(),
        "mvr_val": RMSEP(components),
        "train_control": control,
        "train": train(FORMULA, cars, "glmnet", ["center", "scale"], trControl=control, tuneLength=2),
    }


def describe_result(name, result):
    """The printed text of `result`, and its predictions if it has any."""
    outputs = {"printed": str(result)}
    if hasattr(result, "predict"):
        rows = cars[["hp", "wt", "qsec"]] if name in ("glmnet_multinomial", "glmnet_cox", "gglasso") else cars
        options = {"regsubsets": {"id": 2}, "gglasso": {"type": "link"}}.get(name, {})
        outputs["predicted"] = np.ravel(result.predict(rows[:3], **options)).tolist()
    return outputs


if __name__ == "__main__":
    for name, result in make_results(cars).items():
        if not (SAMPLE_DIRECTORY / f"{name}.pickle").exists():
            (SAMPLE_DIRECTORY / f"{name}.pickle").write_bytes(pickle.dumps(result, protocol=4))
            (SAMPLE_DIRECTORY / f"{name}.json").write_text(
                json.dumps(describe_result(name, result), indent=1) + "\n", "utf-8"
            )
