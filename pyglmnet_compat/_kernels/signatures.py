"""Every kernel of this package, with the argument types that it is compiled for."""

from typing import Any, get_args, get_type_hints

import numpy as np
from numba import typeof, types

from pyglmnet_compat._kernels.losses.cox import CoxLoss
from pyglmnet_compat._kernels.losses.glm_family import GlmFamilyLoss
from pyglmnet_compat._kernels.losses.gram_newton import GramNewtonLoss
from pyglmnet_compat._kernels.losses.group import GroupLoss
from pyglmnet_compat._kernels.losses.grouped_multinomial import GroupedMultinomialLoss
from pyglmnet_compat._kernels.losses.multinomial import MultinomialLoss
from pyglmnet_compat._kernels.losses.newton import NewtonLoss
from pyglmnet_compat._kernels.losses.row_sums import fill_row_sums
from pyglmnet_compat._kernels.losses.squared import SquaredLoss
from pyglmnet_compat._kernels.matrix.columns import fill_column_sums
from pyglmnet_compat._kernels.matrix.quantized import quantize_columns
from pyglmnet_compat._kernels.matrix.row_blocks import run_worker
from pyglmnet_compat._kernels.path import PathBuffers, PathOptions, follow_path
from pyglmnet_compat._kernels.path_ops import interpolate_rows, unpack_solutions, unstandardize_path
from pyglmnet_compat._kernels.penalties.elastic_net import ElasticNet
from pyglmnet_compat._kernels.penalties.group import GroupPenalty
from pyglmnet_compat._kernels.penalties.multi_response import MultiResponseElasticNet
from pyglmnet_compat._kernels.state import SolverState
from pyglmnet_compat._kernels.subproblems.gram import GramSubproblem, standardize_gram_matrix
from pyglmnet_compat._kernels.subproblems.logistic import LogisticSubproblem
from pyglmnet_compat._kernels.subproblems.naive import NaiveSubproblem
from rcompat._kernels import PartialLikelihood
from rcompat._survival import build_partial_likelihood, build_risk_set_index

# The specialisations of `follow_path`, as (loss, subproblem, penalty).
PATH_COMPONENTS = (
    (SquaredLoss, GramSubproblem, ElasticNet),
    (GramNewtonLoss, GramSubproblem, ElasticNet),
    (SquaredLoss, NaiveSubproblem, ElasticNet),
    (NewtonLoss, NaiveSubproblem, ElasticNet),
    (MultinomialLoss, NaiveSubproblem, ElasticNet),
    (CoxLoss, NaiveSubproblem, ElasticNet),
    (GlmFamilyLoss, NaiveSubproblem, ElasticNet),
    (SquaredLoss, GramSubproblem, MultiResponseElasticNet),
    (SquaredLoss, NaiveSubproblem, MultiResponseElasticNet),
    (GroupedMultinomialLoss, NaiveSubproblem, MultiResponseElasticNet),
    (GroupLoss, GramSubproblem, GroupPenalty),
    (GroupLoss, NaiveSubproblem, GroupPenalty),
    (GroupLoss, LogisticSubproblem, GroupPenalty),
)

# These have one signature each, which their annotations give.
_OTHER_KERNELS = (
    standardize_gram_matrix,
    fill_column_sums,
    quantize_columns,
    run_worker,
    fill_row_sums,
    unpack_solutions,
    unstandardize_path,
    interpolate_rows,
)

_SCALAR_TYPES = {bool: types.boolean, int: types.int64, float: types.float64}


def list_signatures() -> list[tuple[Any, tuple[types.Type, ...]]]:
    """Return each kernel with each tuple of argument types that it is called with."""
    annotations: list[tuple[Any, tuple[Any, ...]]] = [
        (follow_path, (*components, SolverState, PathOptions, PathBuffers)) for components in PATH_COMPONENTS
    ]
    annotations += [(kernel, _get_annotations(kernel)) for kernel in _OTHER_KERNELS]
    return [(kernel, tuple(map(_get_numba_type, arguments))) for kernel, arguments in annotations]


def _get_annotations(annotated: Any) -> tuple[Any, ...]:
    """Return the annotations of a kernel's parameters, or of a NamedTuple's fields."""
    hints = get_type_hints(getattr(annotated, "py_func", annotated), include_extras=True)
    return tuple(hint for name, hint in hints.items() if name != "return")


def _get_numba_type(annotation: Any) -> types.Type:
    """Convert the annotation of a scalar, an array, a record or a NamedTuple of those."""
    if annotation is PartialLikelihood:
        return _get_partial_likelihood_type()
    if hasattr(annotation, "__metadata__"):
        return get_args(annotation)[-1]
    if annotation in _SCALAR_TYPES:
        return _SCALAR_TYPES[annotation]
    return types.BaseTuple.from_types([_get_numba_type(field) for field in _get_annotations(annotation)], annotation)


def _get_partial_likelihood_type() -> types.Type:
    """Take the type from an instance, because the annotations of this class carry no numba types."""
    ones, is_true = np.ones(1), np.ones(1, dtype=bool)
    index = build_risk_set_index(None, ones, is_true, None)
    return typeof(build_partial_likelihood(index, ones, np.zeros(1), ones, is_true, False))
