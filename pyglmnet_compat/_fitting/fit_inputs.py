"""The arguments of `glmnet`, read and checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from pyglmnet_compat._families import get_family
from pyglmnet_compat._families.base import Family
from pyglmnet_compat._inputs.column_names import get_column_names
from pyglmnet_compat._inputs.options import Settings, read_settings, require_safe_magnitude
from pyglmnet_compat._inputs.read_response import check_class_sizes
from pyglmnet_compat._inputs.response import Response
from pyglmnet_compat._inputs.training_data import TrainingData, make_in_memory_data, read_partitioned_training_data
from rcompat._inputs import is_partitioned, read_model_data
from rcompat._runtime import check_bool, check_int


class Relaxation(NamedTuple):
    """The options of `relax=True`."""

    max_columns: int | None  # None means three fewer than the rows
    follows_path: bool  # reach lambda = 0 by warm starts along the path's lambdas


@dataclass(eq=False)
class FitInputs:
    """The validated data and options of one call, which all of its fits share."""

    arguments: Mapping[str, Any]  # as the user gave them
    family: Family
    data: TrainingData
    settings: Settings
    relaxation: Relaxation | None


def read_fit_inputs(arguments: Mapping[str, Any], foldid: Any = None) -> FitInputs:
    """Check every argument of `glmnet`. `foldid` loses the rows that the data lose to missing values."""
    family = get_family(arguments["family"])
    data = _read_training_data(arguments, family, foldid)
    if not data.coding.column_count:
        raise ValueError("The formula has no predictors, so there is nothing to penalise.")
    settings = read_settings(arguments, get_column_names(data.coding))
    settings.intercept &= data.has_intercept
    max_columns = None if arguments["maxp"] is None else check_int(arguments["maxp"], "maxp", 0)
    relaxation = Relaxation(max_columns, check_bool(arguments["path"], "path"))
    return FitInputs(arguments, family, data, settings, relaxation if check_bool(arguments["relax"], "relax") else None)


def _read_training_data(arguments: Mapping[str, Any], family: Family, foldid: Any) -> TrainingData:
    x, y, frame = arguments["x"], arguments["y"], arguments["data"]
    per_row = {"weights": arguments["weights"], "offset": arguments["offset"], "foldid": foldid}
    if is_partitioned(frame) or is_partitioned(y):
        _require_partition_support(arguments, family)
        return read_partitioned_training_data(x, y if frame is None else frame, per_row, family)
    model_data = read_model_data(x, y, frame, per_row=per_row, sparse=True, check_finite=False, avoid_copy=True)
    data = make_in_memory_data(model_data, family)
    _check_response(data.response)
    return data


def _require_partition_support(arguments: Mapping[str, Any], family: Family) -> None:
    if not family.supports_partitions:
        raise ValueError(
            'Dask data can be fitted only with family="gaussian", "mgaussian", "binomial" or "poisson". For others, '
            "load it with data.compute(); parallel=True still sends the folds to a cluster."
        )
    for argument in ("exclude", "penalty_factor"):
        if callable(arguments[argument]):
            raise ValueError(f"With Dask data, {argument} cannot be a function, which needs all of x in memory.")


def _check_response(response: Response) -> None:
    max_weight = response.weights.max()
    if not max_weight:
        raise ValueError("Every row has zero weight. Give some weights that are positive.")
    require_safe_magnitude(max_weight, "weights")
    if response.from_labels and response.names:
        check_class_sizes(response.names, response.values.sum(axis=1))
