"""Validation of the arguments of `glmnet` that are not data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyglmnet_compat._inputs.control import Control, get_session_control
from rcompat._data import align_to_columns, read_column_indices
from rcompat._inputs import as_column, as_numbers, as_vector
from rcompat._runtime import Floats, Ints, check_bool, check_float, check_int, match_arg, warn_user

MAX_LAMBDA_COUNT = 100_000
_MAX_MAGNITUDE = 1e150  # its square is finite in float64
_DIRECT_CONTROLS = ("thresh", "maxit", "dfmax", "pmax", "trace_it")


@dataclass(eq=False, slots=True)
class Settings:
    alpha: float
    lambda_count: int
    min_ratio: float | None  # None: it depends on the number of rows
    lambdas: Floats | None  # decreasing
    standardize: bool
    intercept: bool
    excluded: Ints
    penalty_factors: Floats | None
    limits: Floats | None  # columns x (lower, upper)
    covariance: bool
    modified_newton: bool
    standardize_response: bool
    grouped: bool
    efron: bool
    control: Control


def read_settings(arguments: Mapping[str, Any], names: Sequence[str]) -> Settings:
    """Check the arguments of `glmnet` that are not data, for columns of these names."""

    def read_choice(name: str, *choices: str) -> str:
        return match_arg(arguments[name], name, choices)

    lambdas, exclude, factors = arguments["lambda_"], arguments["exclude"], arguments["penalty_factor"]
    lambdas = None if lambdas is None else np.sort(read_lambdas(lambdas, "lambda_"))[::-1].copy()
    lambda_count = check_int(arguments["nlambda"], "nlambda", 1, MAX_LAMBDA_COUNT)
    default_type = "covariance" if len(names) < 500 else "naive"
    gaussian_type = (
        default_type if arguments["type_gaussian"] is None else read_choice("type_gaussian", "covariance", "naive")
    )
    return Settings(
        alpha=_read_alpha(arguments["alpha"]),
        lambda_count=lambda_count if lambdas is None else len(lambdas),
        min_ratio=read_min_ratio(arguments["lambda_min_ratio"], "lambda_min_ratio"),
        lambdas=lambdas,
        standardize=check_bool(arguments["standardize"], "standardize"),
        intercept=check_bool(arguments["intercept"], "intercept"),
        excluded=read_column_indices(None if callable(exclude) else exclude, "exclude", names),
        penalty_factors=None if callable(factors) else read_penalty_factors(factors, names),
        limits=_read_limits(arguments["lower_limits"], arguments["upper_limits"], names),
        covariance=gaussian_type == "covariance",
        modified_newton=read_choice("type_logistic", "Newton", "modified.Newton") != "Newton",
        standardize_response=check_bool(arguments["standardize_response"], "standardize_response"),
        grouped=read_choice("type_multinomial", "ungrouped", "grouped") == "grouped",
        efron=read_choice("cox_ties", "breslow", "efron") == "efron",
        control=_read_control(arguments),
    )


def read_lambdas(values: Any, argument: str) -> Floats:
    lambdas = as_vector(values, argument)
    if not 0 < len(lambdas) <= MAX_LAMBDA_COUNT:
        raise ValueError(f"{argument} must hold from 1 to {MAX_LAMBDA_COUNT:,} values, not {len(lambdas):,}.")
    if lambdas.min() < 0:
        raise ValueError(f"{argument} must not be negative, but holds {lambdas.min():g}.")
    return lambdas


def read_min_ratio(value: Any, argument: str) -> float | None:
    if value is not None and check_float(value, argument, 0) >= 1:
        raise ValueError(f"{argument} must be below 1, not {value}.")
    return None if value is None else check_float(value, argument)


def require_safe_magnitude(largest: float, argument: str) -> None:
    """Refuse a `largest` value whose square or reciprocal would overflow."""
    if largest and not 1 / _MAX_MAGNITUDE < largest < _MAX_MAGNITUDE:
        raise ValueError(f"The largest value of {argument} is {largest:g}, too extreme to compute with. Rescale it.")


def _read_alpha(value: Any) -> float:
    alpha = check_float(value, "alpha")
    clipped = min(max(alpha, 0.0), 1.0)
    if clipped != alpha:
        warn_user(
            f"alpha mixes ridge (0) and lasso (1), so {alpha:g} is taken as {clipped:g}. The penalty's size is lambda_."
        )
    return clipped


def _read_control(arguments: Mapping[str, Any]) -> Control:
    given = {} if arguments["control"] is None else arguments["control"]
    if not isinstance(given, Mapping):
        raise TypeError(f"control must be a dict such as {{'thresh': 1e-10}}, not a {type(given).__name__}.")
    direct_controls = {name: arguments[name] for name in _DIRECT_CONTROLS}
    return get_session_control().apply_changes(direct_controls).apply_changes(given)


def _read_per_column(value: Any, argument: str, names: Sequence[str], allow_scalar: bool) -> Floats:
    """One number per column, or with `allow_scalar` one for all."""
    numbers = as_numbers(as_column(align_to_columns(value, argument, names), argument), argument)
    if len(numbers) != len(names) and not (allow_scalar and len(numbers) == 1):
        raise ValueError(f"{argument} has length {len(numbers)}, but needs one value for each of {len(names)} columns.")
    if np.isnan(numbers).any():
        raise ValueError(f"{argument} is missing for the column {names[int(np.argmax(np.isnan(numbers)))]!r}.")
    return numbers


def read_penalty_factors(value: Any, names: Sequence[str]) -> Floats | None:
    if value is None:
        return None
    factors = np.maximum(_read_per_column(value, "penalty_factor", names, allow_scalar=False), 0.0)
    if not factors.any():
        raise ValueError("penalty_factor must be positive for some column. For no penalty at all, use bigGlm.")
    require_safe_magnitude(factors[factors < np.inf].max(initial=0), "penalty_factor")
    return factors


def _read_limits(lower: Any, upper: Any, names: Sequence[str]) -> Floats | None:
    lower_magnitudes, upper_magnitudes = (
        _read_limit_magnitudes(lower, "lower_limits", names, -1),
        _read_limit_magnitudes(upper, "upper_limits", names, 1),
    )
    if lower_magnitudes is math.inf and upper_magnitudes is math.inf:
        return None
    limits = np.empty((len(names), 2))
    limits[:, 0], limits[:, 1] = -lower_magnitudes, upper_magnitudes
    return limits


def _read_limit_magnitudes(limits: Any, argument: str, names: Sequence[str], sign: int) -> Floats | float:
    """The absolute values of the lower (`sign` -1) or upper (`sign` 1) limits."""
    if isinstance(limits, float) and limits == sign * math.inf:
        return math.inf
    magnitudes = sign * _read_per_column(limits, argument, names, allow_scalar=True)
    if magnitudes.min() < 0:
        side = "positive" if sign > 0 else "negative"
        raise ValueError(f"{argument} must be zero or {side}, because the path starts from zero coefficients.")
    return np.where(magnitudes > _MAX_MAGNITUDE, np.inf, magnitudes)
