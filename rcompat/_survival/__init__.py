"""Risk sets, Cox models and survival curves. Importing this package imports numba.

`risk_sets` and `hazards` have the sums over risk sets on which everything else builds. `newton` maximizes the partial
likelihood for `coxph`, whose methods are computed in the `cox_*` modules. `kaplan_meier` and `cox_curves` make the
`SurvivalCurves` of `curves`.
"""

from rcompat._survival.concordance import compute_auc, compute_c_index
from rcompat._survival.cox_curves import SubjectLayout
from rcompat._survival.cox_design import match_strata, name_new_rows
from rcompat._survival.curves import SurvivalCurves
from rcompat._survival.generics import estimate_curves, survfit
from rcompat._survival.hazards import Hazards, RiskSets
from rcompat._survival.risk_sets import build_partial_likelihood, build_risk_set_index
from rcompat._survival.sample import SurvivalSample, make_sample

__all__ = [
    "Hazards",
    "RiskSets",
    "SubjectLayout",
    "SurvivalCurves",
    "SurvivalSample",
    "build_partial_likelihood",
    "build_risk_set_index",
    "compute_auc",
    "compute_c_index",
    "estimate_curves",
    "make_sample",
    "match_strata",
    "name_new_rows",
    "survfit",
]
