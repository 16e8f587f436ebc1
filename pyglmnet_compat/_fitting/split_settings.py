"""`exclude` and `penalty_factor` given as functions, which are called for each training split."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyglmnet_compat._fitting.fit_inputs import FitInputs
from pyglmnet_compat._inputs.column_names import get_column_names
from pyglmnet_compat._inputs.options import Settings, read_penalty_factors
from pyglmnet_compat._inputs.training_data import InMemoryData
from rcompat._data import Surv, read_column_indices
from rcompat._runtime import Ints


def make_split_settings(inputs: FitInputs, folds: Ints | None) -> dict[int | None, Settings]:
    """Return the settings for each held-out fold, and under None those for all the rows."""
    held_out_folds = [None] if folds is None else [None, *range(folds.max() + 1)]
    return {fold: _apply_functions(inputs, folds, fold) for fold in held_out_folds}


def _apply_functions(inputs: FitInputs, folds: Ints | None, held_out_fold: int | None) -> Settings:
    settings, data = inputs.settings, inputs.data
    exclude, penalty_factor = inputs.arguments["exclude"], inputs.arguments["penalty_factor"]
    if not (isinstance(data, InMemoryData) and (callable(exclude) or callable(penalty_factor))):
        return settings
    rows = slice(None) if held_out_fold is None else np.flatnonzero(folds != held_out_fold)
    names = get_column_names(data.coding)
    if callable(exclude):
        result = _call_on_rows(exclude, "exclude", data, rows)
        settings = replace(settings, excluded=read_column_indices(result, "The result of exclude", names))
    if callable(penalty_factor):
        result = _call_on_rows(penalty_factor, "penalty_factor", data, rows)
        settings = replace(settings, penalty_factors=read_penalty_factors(result, names))
    return settings


def _call_on_rows(function: Callable[..., Any], argument: str, data: InMemoryData, rows: Ints | slice) -> Any:
    """Call `function` with copies of those of x, y and weights that it has parameters for."""
    x, y = data.model_data.x[rows], data.model_data.y
    values = x.values.astype(float, copy=isinstance(rows, slice))
    is_labelled = x.names is not None and isinstance(values, np.ndarray)
    available = {
        "x": pd.DataFrame(values, x.index, x.names) if is_labelled else values,
        "y": y[rows] if isinstance(y, Surv) else np.array(y)[rows],
        "weights": data.response.user_weights[rows].copy(),
    }
    try:
        signature = inspect.signature(function)
        accepts_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values())
        accepted = {name: value for name, value in available.items() if accepts_any or name in signature.parameters}
        signature.bind(**accepted)
    except (TypeError, ValueError):
        raise TypeError(f"A function given as {argument} must name its parameters x, y and weights.") from None
    return function(**accepted)
