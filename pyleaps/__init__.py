"""R's leaps package and MASS's stepwise search."""

from pyleaps._stepwise.step import step, stepAIC
from pyleaps._subsets.cv import CVRegsubsets, cv_regsubsets
from pyleaps._subsets.leaps import Leaps, leaps
from pyleaps._subsets.regsubsets import regsubsets
from pyleaps._subsets.result import Regsubsets, RegsubsetsSummary
from rcompat import coef, deviance, plot, predict, summary, vcov

__all__ = [
    "CVRegsubsets",
    "Leaps",
    "Regsubsets",
    "RegsubsetsSummary",
    "coef",
    "cv_regsubsets",
    "deviance",
    "leaps",
    "plot",
    "predict",
    "regsubsets",
    "step",
    "stepAIC",
    "summary",
    "vcov",
]
