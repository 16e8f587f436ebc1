"""The keyword arguments that public functions forward, as types for `**kwargs: Unpack[...]`.

A function's class omits the parameters that it declares itself. The same classes list the valid keywords at run time.
"""

from collections.abc import Mapping
from typing import Any, TypedDict


class _SharedArguments(TypedDict, total=False):
    data: Any
    exclude: Any
    penalty_factor: Any
    lower_limits: Any
    upper_limits: Any


class _SolverArguments(_SharedArguments, total=False):
    alpha: float
    nlambda: int
    lambda_min_ratio: float | None
    standardize: bool
    intercept: bool
    thresh: float | None
    dfmax: int | None
    pmax: int | None
    maxit: int | None
    type_gaussian: str | None
    type_logistic: str
    standardize_response: bool
    type_multinomial: str
    cox_ties: str


class CvGlmnetArguments(_SolverArguments, total=False):
    """From `cv_glmnet` to `glmnet`."""

    family: Any
    maxp: int | None
    path: bool


class BigGlmArguments(_SolverArguments, total=False):
    """From `bigGlm` to `glmnet`."""

    weights: Any
    offset: Any
    trace_it: int | None
    control: Mapping[str, Any] | None


class RelaxArguments(BigGlmArguments, total=False):
    """From `relax_glmnet` to `glmnet`."""

    y: Any
    family: Any
    lambda_: Any
    relax: bool


class _UnweightedRefitArguments(_SolverArguments, total=False):
    control: Mapping[str, Any] | None
    x: Any
    y: Any
    offset: Any


class RefitArguments(_UnweightedRefitArguments, total=False):
    """The training data for `exact=True`. A fit does not store it."""

    weights: Any


class CoefArguments(RefitArguments, total=False):
    """From a cross-validated fit to `GlmnetFit.coef`."""

    exact: bool


class PredictArguments(CoefArguments, total=False):
    """From a cross-validated fit to `GlmnetFit.predict`."""

    type: str
    newoffset: Any
    newdata: Any


class AssessArguments(_UnweightedRefitArguments, total=False):
    """From `assess_glmnet` to the fit's `predict`."""

    s: Any
    gamma: Any
    exact: bool
    newoffset: Any
    newdata: Any


class ClassificationArguments(AssessArguments, total=False):
    """From `roc_glmnet` and `confusion_glmnet` to the fit's `predict`."""

    weights: Any


class CvGglassoArguments(TypedDict, total=False):
    """From `cv_gglasso` to `gglasso`."""

    loss: str
    nlambda: int
    lambda_factor: float | None
    pf: Any
    weight: None
    dfmax: int | None
    pmax: int | None
    eps: float
    maxit: int
    delta: None
    intercept: bool
    data: Any
