"""R's glmnet and gglasso packages."""

from pyglmnet_compat._api import survfit as _glmnet_survfit  # noqa: F401 - registers its methods with the generic
from pyglmnet_compat._api.assess import Cindex, ConfusionTable, assess_glmnet, confusion_glmnet, roc_glmnet
from pyglmnet_compat._api.cv_glmnet import cv_glmnet
from pyglmnet_compat._api.gglasso import cv_gglasso, gglasso
from pyglmnet_compat._api.glmnet import bigGlm, glmnet, relax_glmnet
from pyglmnet_compat._api.make_x import makeX
from pyglmnet_compat._cv.curves import CvCurve
from pyglmnet_compat._inputs.control import glmnet_control
from pyglmnet_compat._inputs.strata import stratifySurv
from pyglmnet_compat._results.cv_fit import CvGlmnetFit, RelaxedCv
from pyglmnet_compat._results.gglasso_fit import CvGglassoFit, GglassoFit
from pyglmnet_compat._results.glmnet_fit import GlmnetFit
from rcompat import coef, deviance, plot, predict, summary, vcov
from rcompat._survival import SurvivalCurves, survfit

__all__ = [
    "Cindex",
    "ConfusionTable",
    "CvCurve",
    "CvGglassoFit",
    "CvGlmnetFit",
    "GglassoFit",
    "GlmnetFit",
    "RelaxedCv",
    "SurvivalCurves",
    "assess_glmnet",
    "bigGlm",
    "coef",
    "confusion_glmnet",
    "cv_gglasso",
    "cv_glmnet",
    "deviance",
    "gglasso",
    "glmnet",
    "glmnet_control",
    "makeX",
    "plot",
    "predict",
    "relax_glmnet",
    "roc_glmnet",
    "stratifySurv",
    "summary",
    "survfit",
    "vcov",
]
