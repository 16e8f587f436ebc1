"""Loops that numba compiles. Importing this package imports numba."""

from rcompat._kernels.elementary import LARGEST_EXPONENT, clip, exp, log
from rcompat._kernels.partial_likelihood import (
    PartialLikelihood,
    compute_cox_deviance,
    fill_cox_derivatives,
    fill_cox_deviances,
    update_risk_sums,
)
from rcompat._kernels.risk_sets import RiskSetIndex

__all__ = [
    "LARGEST_EXPONENT",
    "PartialLikelihood",
    "RiskSetIndex",
    "clip",
    "compute_cox_deviance",
    "exp",
    "fill_cox_derivatives",
    "fill_cox_deviances",
    "log",
    "update_risk_sums",
]
