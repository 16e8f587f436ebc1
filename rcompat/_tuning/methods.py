"""The models that `train` can tune: one table, and the fit and predict adapters that its entries name."""

import inspect
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rcompat._data import Factor
from rcompat._output import Call
from rcompat._runtime import Floats
from rcompat._stats.components.fit import fit_class_indicators
from rcompat._stats.glm import glm
from rcompat._stats.lm import lm
from rcompat._tuning.backward_path import predict_by_backward_path
from rcompat._tuning.data import OUTCOME, Rows
from rcompat._tuning.metrics import Predictions

Candidate = Mapping[str, Any]  # a value for each tuning parameter

_FORMULA = f"{OUTCOME} ~ ."
_DATA_ARGUMENTS = {"x", "y", "formula", "object", "data", "weights", "subset", "na_action", "offset"}


@dataclass(frozen=True)
class Method:
    """An entry of `METHODS`."""

    label: str
    function: str  # the import string of the fitting function
    fit: Callable[[Any, Rows, Candidate, dict[str, Any]], Any]  # takes that function, and the user's extra arguments
    predict: Callable[[Any, Rows, list[Any], int], Predictions]  # takes values of `path_parameter` and the class count
    make_grid: Callable[[Any, Rows, int], dict[str, Any]]  # takes that function and `tuneLength`
    parameters: dict[str, str] = field(default_factory=lambda: {"parameter": "parameter"})  # with their axis labels
    path_parameter: str | None = None  # one fit at its largest value predicts for all its values
    order: tuple[str, ...] = ()  # sort keys from the simplest model to the most complex; "-" reverses one
    max_classes: float = 0
    fixed_arguments: Mapping[str, Any] = field(default_factory=dict)
    extra_arguments: tuple[str, ...] | None = None  # by default, those of the function that are not data or tuned
    takes_weights: bool = True
    takes_factors: bool = True
    takes_sparse: bool = False
    # Predicts a resample's held-out rows without building the model, or returns None if it cannot.
    shortcut: Callable[[Rows, Rows, dict[str, Any]], Predictions | None] | None = None

    def load_function(self) -> Any:
        return pkgutil.resolve_name(self.function)

    def list_extra_arguments(self) -> list[str]:
        """The keywords that `train` passes on to the fitting function."""
        if self.extra_arguments is not None:
            return list(self.extra_arguments)
        reserved = {*_DATA_ARGUMENTS, *self.parameters, *self.fixed_arguments}
        names = inspect.signature(self.load_function()).parameters
        return [name for name in names if name.rstrip("_") not in reserved]


def _choose_glmnet_family(rows: Rows) -> str:
    if not isinstance(rows.y, Factor):
        return "gaussian"
    return "binomial" if len(rows.y.levels) == 2 else "multinomial"


def _make_glmnet_grid(glmnet: Any, rows: Rows, length: int) -> dict[str, Any]:
    lambdas = glmnet(rows.x, rows.y, _choose_glmnet_family(rows), alpha=0.5, nlambda=length + 2).lambda_[1:-1]
    return {"alpha": np.tile(np.linspace(0.1, 1, length), len(lambdas)), "lambda": np.repeat(lambdas, length)}


def _fit_glmnet(glmnet: Any, rows: Rows, candidate: Candidate, extras: dict[str, Any]) -> Any:
    if isinstance(rows.y, Factor) and len(empty := np.flatnonzero(rows.y.count_levels() == 0)):
        raise ValueError(f"The training rows have no row of the class {rows.y.levels[empty[0]]!r}.")
    arguments = {"family": _choose_glmnet_family(rows), "alpha": candidate["alpha"], **extras}
    if rows.weights is not None:
        arguments["weights"] = rows.weights
    return glmnet(rows.x, rows.y, **arguments)


def _predict_glmnet(model: Any, rows: Rows, lambdas: list[Any], class_count: int) -> Predictions:
    # Beyond the end of the path glmnet uses its last fit. Clipping gives the same result without a warning.
    s = np.maximum(lambdas, model.lambda_[-1]) if len(model.lambda_) > 1 else np.repeat(model.lambda_, len(lambdas))
    response = np.asarray(model.predict(rows.x.values, s, "response"))
    if not class_count:
        return Predictions(response.reshape(-1, len(s)))
    probabilities = response.reshape(len(response), -1, len(s))
    if probabilities.shape[1] == 1:
        probabilities = np.concatenate([1 - probabilities, probabilities], axis=1)
    return Predictions(probabilities.argmax(axis=1), probabilities)


def _make_subset_grid(regsubsets: Any, rows: Rows, length: int) -> dict[str, Any]:
    return {"nvmax": np.minimum(np.arange(2, length + 2), rows.x.shape[1])}


def _fit_subsets(regsubsets: Any, rows: Rows, candidate: Candidate, extras: dict[str, Any]) -> Any:
    return regsubsets(rows.x, rows.y, rows.weights, nvmax=min(candidate["nvmax"], rows.x.shape[1]), **extras)


def _predict_subsets(model: Any, rows: Rows, sizes: list[Any], class_count: int) -> Predictions:
    model_ids = np.minimum(sizes, len(model.summary().rss))
    return Predictions(model.predict(rows.x.values, model_ids).reshape(-1, len(sizes)))


def _make_constant_grid(name: str, value: Any) -> Callable[[Any, Rows, int], dict[str, Any]]:
    return lambda function, rows, length: {name: [value]}


def _fit_lm(lm: Any, rows: Rows, candidate: Candidate, extras: dict[str, Any]) -> Any:
    formula = _FORMULA if candidate.get("intercept", True) else f"{OUTCOME} ~ 0 + ."
    model = lm(formula, rows.to_frame(), weights=rows.weights, **extras)
    weights = [] if rows.weights is None else [("weights", "wts")]
    model.call = Call("lm", [("formula", formula), ("data", "dat"), *weights])
    return model


def _fit_glm(glm: Any, rows: Rows, candidate: Candidate, extras: dict[str, Any]) -> Any:
    arguments = {"family": "binomial" if isinstance(rows.y, Factor) else "gaussian", **extras}
    model = glm(_FORMULA, data=rows.to_frame(), weights=rows.weights, **arguments)
    model.call = None
    return model


def _fit_lm_stepwise(stepAIC: Any, rows: Rows, candidate: Candidate, extras: dict[str, Any]) -> Any:
    return stepAIC(_fit_lm(lm, rows, candidate, {}), **extras)


def _predict_lm_stepwise(training: Rows, held_out: Rows, extras: dict[str, Any]) -> Predictions | None:
    return predict_by_backward_path(inspect.unwrap(METHODS["leapBackward"].load_function()), training, held_out, extras)


def _fit_glm_stepwise(stepAIC: Any, rows: Rows, candidate: Candidate, extras: dict[str, Any]) -> Any:
    search_arguments = dict(extras)
    family = {"family": search_arguments.pop("family")} if "family" in extras else {}
    model = stepAIC(_fit_glm(glm, rows, candidate, family), **search_arguments)
    model.call = None
    return model


def _predict_linear(model: Any, rows: Rows, path_values: list[Any], class_count: int) -> Predictions:
    means = np.asarray(model.predict(rows.to_frame(), type="response"))[:, None]
    if not class_count:
        return Predictions(means)
    return Predictions((means >= 0.5).astype(np.int64), np.stack([1 - means, means], axis=1))


def _make_component_grid(function: Any, rows: Rows, length: int) -> dict[str, Any]:
    return {"ncomp": np.arange(1, max(min(rows.x.shape[1] - 1, length), 1) + 1)}


def _fit_components(function: Any, rows: Rows, candidate: Candidate, extras: dict[str, Any]) -> Any:
    factor_column_count = sum(len(dtype.categories) - 2 for dtype in rows.factors.values())
    count = min(candidate["ncomp"], rows.x.shape[1] + factor_column_count)
    if isinstance(rows.y, Factor):
        if rows.factors:
            raise TypeError(f"Column {next(iter(rows.factors))!r} of x is a factor. Use a formula to code it.")
        return fit_class_indicators(rows.x, rows.y, count, extras.get("scale", False), extras.get("center", True))
    model = function(_FORMULA, count, rows.to_frame(), **extras)
    if model.call is not None:
        model.call = model.call.with_argument("ncomp", "ncomp").with_argument("data", "dat")
    return model


def _predict_components(model: Any, rows: Rows, counts: list[Any], class_count: int) -> Predictions:
    newdata = rows.x.values if class_count else rows.to_frame()
    values: Floats = np.asarray(model.predict(newdata, np.minimum(counts, model.ncomp)))
    if not class_count:
        return Predictions(values.reshape(-1, len(counts)))
    values = values.reshape(-1, class_count, len(counts))
    exponentials = np.exp(values - values.max(axis=1, keepdims=True))
    return Predictions(values.argmax(axis=1), exponentials / exponentials.sum(axis=1, keepdims=True))


def _make_subset_method(selection: str, search: str) -> Method:
    return Method(
        f"Linear Regression with {selection} Selection",
        "pyleaps:regsubsets",
        _fit_subsets,
        _predict_subsets,
        _make_subset_grid,
        parameters={"nvmax": "Maximum Number of Predictors"},
        path_parameter="nvmax",
        order=("nvmax",),
        fixed_arguments={"method": search},
        extra_arguments=("force_in", "force_out", "intercept", "really_big"),
        takes_factors=False,
    )


def _make_component_method(label: str, function: str, **settings: Any) -> Method:
    return Method(
        label,
        function,
        _fit_components,
        _predict_components,
        _make_component_grid,
        parameters={"ncomp": "#Components"},
        path_parameter="ncomp",
        order=("ncomp",),
        extra_arguments=("scale", "center"),
        takes_weights=False,
        **settings,
    )


_NO_GRID = _make_constant_grid("parameter", "none")
_STEP_ARGUMENTS = ("scope", "scale", "direction", "trace", "steps", "k")

METHODS = {
    "glmnet": Method(
        "glmnet",
        "pyglmnet_compat:glmnet",
        _fit_glmnet,
        _predict_glmnet,
        _make_glmnet_grid,
        parameters={"alpha": "Mixing Percentage", "lambda": "Regularization Parameter"},
        path_parameter="lambda",
        order=("-lambda", "alpha"),
        max_classes=np.inf,
        takes_factors=False,
        takes_sparse=True,
    ),
    "leapForward": _make_subset_method("Forward", "forward"),
    "leapBackward": _make_subset_method("Backwards", "backward"),
    "leapSeq": _make_subset_method("Stepwise", "seqrep"),
    "lm": Method(
        "Linear Regression",
        "rcompat:lm",
        _fit_lm,
        _predict_linear,
        _make_constant_grid("intercept", True),
        parameters={"intercept": "intercept"},
    ),
    "glm": Method(
        "Generalized Linear Model",
        "rcompat:glm",
        _fit_glm,
        _predict_linear,
        _NO_GRID,
        max_classes=2,
        extra_arguments=("family", "control", "maxit", "epsilon", "singular_ok"),
    ),
    "lmStepAIC": Method(
        "Linear Regression with Stepwise Selection",
        "pyleaps:stepAIC",
        _fit_lm_stepwise,
        _predict_linear,
        _NO_GRID,
        extra_arguments=_STEP_ARGUMENTS,
        shortcut=_predict_lm_stepwise,
    ),
    "glmStepAIC": Method(
        "Generalized Linear Model with Stepwise Feature Selection",
        "pyleaps:stepAIC",
        _fit_glm_stepwise,
        _predict_linear,
        _NO_GRID,
        max_classes=2,
        extra_arguments=("family", *_STEP_ARGUMENTS),
    ),
    "pcr": _make_component_method("Principal Component Analysis", "rcompat.pls:pcr"),
    "pls": _make_component_method(
        "Partial Least Squares", "rcompat.pls:plsr", max_classes=np.inf, fixed_arguments={"method": "oscorespls"}
    ),
}
