"""The fits of one call of `gglasso` or `cv_gglasso`: on all the rows, or without one fold."""

from typing import Any

import numpy as np

from pyglmnet_compat._fitting.group_inputs import GroupInputs
from pyglmnet_compat._fitting.schedule import FitSchedule
from pyglmnet_compat._kernels.losses.group import GroupLoss
from pyglmnet_compat._kernels.path import PathOptions
from pyglmnet_compat._kernels.penalties.group import GroupPenalty
from pyglmnet_compat._kernels.state import SolverOptions, make_solver_state
from pyglmnet_compat._kernels.subproblems.logistic import MAX_LOGISTIC_CURVATURE, LogisticSubproblem
from pyglmnet_compat._solver.design import Design, TrainingSplit
from pyglmnet_compat._solver.design_gram import make_gram_design, should_use_gram
from pyglmnet_compat._solver.design_naive import NaiveDesign, NaiveSplit
from pyglmnet_compat._solver.path import Path
from pyglmnet_compat._solver.problem import SolverComponents
from pyglmnet_compat._solver.run_kernel import run_path_kernel
from pyglmnet_compat._solver.standardize import Scaling
from rcompat._runtime import Floats, Ints

_FIRST_LAMBDA = 9.9e30
_MIN_LAMBDA_COUNT = 6  # dfmax applies from this many solutions on
_CHUNK_SIZE = 2**16  # elements of x


class GroupPathFitter:
    """Fits the group-lasso path on any training split of a design."""

    def __init__(self, inputs: GroupInputs, folds: Ints | None = None) -> None:
        self.inputs, data = inputs, inputs.data
        self.design: Design
        if inputs.loss == "ls" and should_use_gram(data.x, inputs.lambda_count):
            self.design = make_gram_design(data.x, data.response, folds)
        else:
            self.design = NaiveDesign(data.x, data.response, folds)
        self.schedule = FitSchedule(inputs.lambda_count, max_concurrent_fits=self.design.max_concurrent_fits)
        self._column_indices = np.argsort(inputs.groups.codes, kind="stable")
        self._group_sizes = inputs.groups.count_levels()
        self._group_bounds = np.append(0, np.cumsum(self._group_sizes))

    @np.errstate(all="ignore")
    def fit(self, held_out_fold: int | None, lambdas: Floats | None, task_status: Ints) -> Path:
        """Fit the rows outside `held_out_fold`. If `lambdas` is None, the sequence is automatic."""
        inputs, split = self.inputs, self.design.make_split(held_out_fold)
        curvatures = self._compute_max_eigenvalues(split)
        if not np.isfinite(curvatures**2).all():
            raise ValueError("x has values too large for the group lasso, which does not standardise. Rescale it.")
        if inputs.loss == "logit":
            curvatures *= MAX_LOGISTIC_CURVATURE
        penalty = GroupPenalty(self._column_indices, self._group_bounds, curvatures, np.empty(self._group_sizes.max()))
        components = SolverComponents(GroupLoss(curvatures.max()), self._make_subproblem(split), penalty, np.zeros(1))
        state = make_solver_state(
            SolverOptions(1.0, inputs.threshold, inputs.max_passes, inputs.max_active),
            inputs.penalty_factors,
            np.ones(len(curvatures), dtype=bool),
            components.intercepts,
            len(self._column_indices),
            task_status,
        )
        lambda_ratio = 0.0
        if lambdas is None:
            lambda_ratio = inputs.min_ratio ** (1 / max(inputs.lambda_count - 1, 1))
            lambdas = np.append(_FIRST_LAMBDA, np.zeros(inputs.lambda_count - 1))
        options = PathOptions(lambda_ratio, _MIN_LAMBDA_COUNT, inputs.max_nonzero)
        path = run_path_kernel(components, state, options, lambdas)
        if not len(path.lambdas):
            raise ValueError(path.notes[0])
        return path

    def _make_subproblem(self, split: TrainingSplit) -> Any:
        """The group lasso neither centres nor scales."""
        has_intercept = self.inputs.has_intercept
        scaling = Scaling(split.moments.get_centers(False), np.ones(len(self._column_indices)))
        if self.inputs.loss == "ls":
            response_scaling = Scaling(split.response_moments.get_centers(False), np.ones(1))
            return split.make_least_squares(scaling, response_scaling, has_intercept)
        assert isinstance(split, NaiveSplit)
        if not (split.response.values @ split.weights).all():
            raise ValueError("y has only one of its two labels.")
        signs, naive = 2 * split.response.values[1] - 1, split.make_subproblem(scaling, 1, updates_intercept=False)
        return LogisticSubproblem(naive, signs, np.zeros(len(signs)), np.zeros(1, dtype=bool), has_intercept)

    def _compute_max_eigenvalues(self, split: TrainingSplit) -> Floats:
        """Return the largest eigenvalue of each group's mean Gram matrix. Groups of one size are batched."""
        eigenvalues = np.empty(len(self._group_sizes))
        for size in np.unique(self._group_sizes):
            same_size = np.flatnonzero(self._group_sizes == size)
            step = max(_CHUNK_SIZE // (size * self.inputs.data.row_count), 1)
            for groups in np.split(same_size, range(step, len(same_size), step)):
                columns = self._column_indices[self._group_bounds[groups, None] + np.arange(size)]
                grams = split.compute_group_grams(columns)
                eigenvalues[groups] = np.linalg.eigvalsh(grams)[:, -1] if np.isfinite(grams).all() else np.inf
        return eigenvalues
