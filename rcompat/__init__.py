"""The part of base R that variable-selection scripts use."""

from rcompat._data.datasets import data
from rcompat._data.frames import drop_rows, expand_grid
from rcompat._data.surv import Surv
from rcompat._generics import coef, deviance, plot, predict, summary, vcov
from rcompat._interchange.reading import load, readRDS
from rcompat._interchange.values import RObject
from rcompat._interchange.writing import saveRDS
from rcompat._output.rprint import rprint
from rcompat._random.distributions import rnorm, runif, set_seed
from rcompat._random.sample import sample
from rcompat._random.seq import seq
from rcompat._runtime.options import options
from rcompat._stats.accessors import AIC, BIC, extractAIC, fitted, formula, logLik, nobs, resid, residuals, update
from rcompat._stats.anova import anova
from rcompat._stats.anova_table import AnovaTable
from rcompat._stats.confint import confint, confint_default
from rcompat._stats.diagnostics import cooks_distance, hatvalues, rstandard, rstudent
from rcompat._stats.families import Gamma, binomial, gaussian, inverse_gaussian, poisson, quasibinomial, quasipoisson
from rcompat._stats.glm import Glm, glm
from rcompat._stats.lm import Lm, lm
from rcompat._stats.model_matrix import model_matrix
from rcompat._stats.single_terms import add1, drop1
from rcompat._stats.summary import GlmSummary, LmSummary

__all__ = [
    "AIC",
    "BIC",
    "AnovaTable",
    "Gamma",
    "Glm",
    "GlmSummary",
    "Lm",
    "LmSummary",
    "RObject",
    "Surv",
    "add1",
    "anova",
    "binomial",
    "coef",
    "confint",
    "confint_default",
    "cooks_distance",
    "data",
    "deviance",
    "drop1",
    "drop_rows",
    "expand_grid",
    "extractAIC",
    "fitted",
    "formula",
    "gaussian",
    "glm",
    "hatvalues",
    "inverse_gaussian",
    "lm",
    "load",
    "logLik",
    "model_matrix",
    "nobs",
    "options",
    "plot",
    "poisson",
    "predict",
    "quasibinomial",
    "quasipoisson",
    "readRDS",
    "resid",
    "residuals",
    "rnorm",
    "rprint",
    "rstandard",
    "rstudent",
    "runif",
    "sample",
    "saveRDS",
    "seq",
    "set_seed",
    "summary",
    "update",
    "vcov",
]
