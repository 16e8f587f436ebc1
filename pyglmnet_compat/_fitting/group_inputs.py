"""The arguments of `gglasso`, read and checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyglmnet_compat._families.binomial import Binomial
from pyglmnet_compat._families.gaussian import Gaussian
from pyglmnet_compat._inputs.column_names import get_column_names
from pyglmnet_compat._inputs.options import MAX_LAMBDA_COUNT, read_lambdas, read_min_ratio, require_safe_magnitude
from pyglmnet_compat._inputs.training_data import InMemoryData, make_in_memory_data
from rcompat._data import align_to_columns
from rcompat._inputs import Factor, ModelData, as_factor, as_vector, read_model_data
from rcompat._runtime import Floats, check_bool, check_float, check_int, match_arg

_MIN_LAMBDA_RATIO = float(np.float32(1e-6))


@dataclass(eq=False)
class GroupInputs:
    loss: str  # "ls" or "logit"
    data: InMemoryData
    groups: Factor  # of the columns
    penalty_factors: Floats  # one for each group
    has_intercept: bool
    lambdas: Floats | None  # decreasing; None for an automatic sequence
    lambda_count: int
    min_ratio: float  # of an automatic sequence's last lambda to its first
    max_nonzero: int  # this and the next: counts of groups
    max_active: int
    threshold: float
    max_passes: int


def read_group_inputs(arguments: Mapping[str, Any], foldid: Any = None) -> GroupInputs:
    """Check every argument of `gglasso`. `foldid` loses the rows that the data lose to missing values."""
    loss = _read_loss(arguments)
    data = _read_data(arguments, loss, foldid)
    groups = _read_groups(arguments["group"], data.model_data)
    lambdas, dfmax, pmax = arguments["lambda_"], arguments["dfmax"], arguments["pmax"]
    lambdas = None if lambdas is None else np.sort(read_lambdas(lambdas, "lambda_"))[::-1].copy()
    lambda_count = check_int(arguments["nlambda"], "nlambda", 1, MAX_LAMBDA_COUNT)
    min_ratio = read_min_ratio(arguments["lambda_factor"], "lambda_factor")
    if min_ratio is None:
        min_ratio = 0.05 if data.row_count < data.coding.column_count else 0.001
    max_nonzero = len(groups.levels) + 1 if dfmax is None else check_int(dfmax, "dfmax", 0)
    max_active = min(1.2 * max_nonzero, len(groups.levels)) if pmax is None else check_float(pmax, "pmax", 0, 2**53)
    return GroupInputs(
        loss=loss,
        data=data,
        groups=groups,
        penalty_factors=_read_penalty_factors(arguments["pf"], groups),
        has_intercept=check_bool(arguments["intercept"], "intercept") and data.has_intercept,
        lambdas=lambdas,
        lambda_count=lambda_count if lambdas is None else len(lambdas),
        min_ratio=max(min_ratio, _MIN_LAMBDA_RATIO),
        max_nonzero=max_nonzero,
        max_active=int(max_active),
        threshold=check_float(arguments["eps"], "eps", 1e-300),
        max_passes=check_int(arguments["maxit"], "maxit", 1),
    )


def _read_loss(arguments: Mapping[str, Any]) -> str:
    loss = match_arg(arguments["loss"], "loss", ["ls", "logit", "sqsvm", "hsvm", "wls"])
    if loss not in ("ls", "logit"):
        raise ValueError(f'loss="{loss}" is not ported. Use "ls" (least squares) or "logit" (logistic).')
    for name, other_loss in (("weight", "wls"), ("delta", "hsvm")):
        if arguments[name] is not None:
            raise ValueError(f'{name} belongs to loss="{other_loss}", which is not ported. Leave it out.')
    return loss


def _read_data(arguments: Mapping[str, Any], loss: str, foldid: Any) -> InMemoryData:
    x, y, frame = arguments["x"], arguments["y"], arguments["data"]
    model_data = read_model_data(x, y, frame, per_row={"foldid": foldid}, avoid_copy=True)
    if not model_data.x.shape[1] or model_data.per_row.get("offset") is not None:
        raise ValueError("The formula of a group lasso needs some predictor, and cannot have an offset.")
    data = make_in_memory_data(model_data, Gaussian() if loss == "ls" else Binomial())
    if loss == "logit" and not (data.response.from_labels and len(data.response.values) == 2):
        raise ValueError('With loss="logit", y must be one column that holds two labels.')
    require_safe_magnitude(abs(data.response.values).max(), model_data.response_name)
    return data


def _read_groups(group: Any, data: ModelData) -> Factor:
    if group is None:
        return as_factor(data.assign + 1, "group")
    groups = as_factor(align_to_columns(group, "group", get_column_names(data.coding)), "group").drop_unused_levels()
    if len(groups) != data.x.shape[1]:
        raise ValueError(f"group has {len(groups)} labels, but needs one for each of {data.x.shape[1]} columns.")
    return groups


def _read_penalty_factors(pf: Any, groups: Factor) -> Floats:
    if pf is None:
        return np.sqrt(groups.count_levels())
    if hasattr(pf, "items"):
        by_label = {str(label): value for label, value in pf.items()}
        if by_label.keys() == set(groups.levels):
            pf = [by_label[level] for level in groups.levels]
        elif isinstance(pf, Mapping):
            raise ValueError(f"As a dict, pf needs one value for each group's label, such as {groups.levels[0]}.")
        else:
            pf = align_to_columns(pf, "pf", groups.levels)
    factors = np.maximum(as_vector(pf, "pf"), 0.0)
    if len(factors) != len(groups.levels):
        raise ValueError(f"pf has {len(factors)} values, but needs one for each of {len(groups.levels)} groups.")
    if not factors.any():
        raise ValueError("pf must be positive for some group. For no penalty at all, use lm or glm.")
    require_safe_magnitude(factors.max(), "pf")
    return factors
