"""The fields by which two results are compared."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

# Fields that describe the code or the effort rather than the result, or that R does not store.
IGNORED_FIELDS = {"call", "terms", "formula", "dropped", "keep", "npasses"}


def _get_column_names(fit: Any) -> Any:
    return fit._coding.names


def _align_signs(name: str, fit: Any) -> Any:
    """A matrix over components, whose signs are arbitrary, with each component's first clear loading positive."""
    loadings, matrix = fit.loadings.to_numpy(), getattr(fit, name)
    rows = (np.abs(loadings) > 0.01 * np.abs(loadings).max(axis=0)).argmax(axis=0)
    return None if matrix is None else matrix * np.sign(loadings[rows, np.arange(len(rows))])


_SIGNED_FIELDS = ("scores", "loadings", "loading_weights", "projection", "Yloadings")

# What a class exposes only through methods, by the name of the class.
_DERIVED_FIELDS: dict[str, dict[str, Callable[[Any], Any]]] = {
    "GlmnetFit": {"column names": _get_column_names},
    "GglassoFit": {"column names": _get_column_names},
    "Regsubsets": {
        "forced in": lambda fit: np.arange(fit.np) < fit._free_start,
        "forced out": lambda fit: np.arange(fit.np) >= fit._free_end,
        "summary().which": lambda fit: fit.summary().which,
        "summary().rss": lambda fit: fit.summary().rss,
        "coef()": lambda fit: {str(number): fit.coef(number) for number in fit.summary().id},
    },
    "Mvr": {name: functools.partial(_align_signs, name) for name in _SIGNED_FIELDS},
    "Lm": {"vcov()": lambda fit: fit.vcov()},
    "Glm": {"vcov()": lambda fit: fit.vcov()},
}
# Fields that merely repeat others, that do not affect the result, or that need data which R does not save.
_OMITTED_FIELDS = {
    "Family": {"link_code", "variance_code", "has_canonical_link", "has_fixed_dispersion"},
    "Surv": {"index"},
    "Coxph": {"x"},
    "SurvivalCurves": {"names"},
    "Train": {"failures"},
    "TrainControl": {"verboseIter", "allowParallel"},
}


def is_result(value: Any) -> bool:
    """Whether `value` is an instance of one of the result classes, all of which are dataclasses."""
    return dataclasses.is_dataclass(value) and not isinstance(value, type)


def has_own_nzero_convention(result: Any) -> bool:
    """For several responses our `nzero` is not R's, by design. The `df` of the inner fit is compared instead."""
    return getattr(getattr(result, "glmnet_fit", None), "family", None) in ("multinomial", "mgaussian")


def get_fields(result: Any) -> dict[str, Any]:
    """Every public field and property of `result`, so that a new one is compared without being listed."""
    cls = type(result)
    names = [field.name for field in dataclasses.fields(result)]
    names += [name for name in dir(cls) if isinstance(getattr(cls, name), property | functools.cached_property)]
    omitted = IGNORED_FIELDS | _OMITTED_FIELDS.get(cls.__name__, set())
    fields = {name: getattr(result, name) for name in names if not name.startswith("_") and name not in omitted}
    return fields | {name: get(result) for name, get in _DERIVED_FIELDS.get(cls.__name__, {}).items()}
