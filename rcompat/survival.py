"""The part of R's survival package that follows a variable selection: Cox models, curves and tests."""

from rcompat._data import Surv
from rcompat._survival import cox_anova, cox_scorer  # noqa: F401 - they register with anova, drop1, add1 and step
from rcompat._survival.concordance_result import Concordance, concordance
from rcompat._survival.cox_summary import CoxphSummary
from rcompat._survival.cox_zph import CoxZph, cox_zph
from rcompat._survival.coxph import Coxph, coxph
from rcompat._survival.curve_summary import SurvivalCurvesSummary
from rcompat._survival.curves import SurvivalCurves
from rcompat._survival.generics import basehaz, survfit
from rcompat._survival.survdiff import SurvivalDifference, survdiff

__all__ = [
    "Concordance",
    "CoxZph",
    "Coxph",
    "CoxphSummary",
    "Surv",
    "SurvivalCurves",
    "SurvivalCurvesSummary",
    "SurvivalDifference",
    "basehaz",
    "concordance",
    "cox_zph",
    "coxph",
    "survdiff",
    "survfit",
]
