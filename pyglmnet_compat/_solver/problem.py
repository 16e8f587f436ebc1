"""What a family receives to build its null model, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from pyglmnet_compat._inputs.options import Settings
from pyglmnet_compat._kernels.path import ProgressRule
from pyglmnet_compat._kernels.penalties.elastic_net import ElasticNet
from pyglmnet_compat._kernels.penalties.multi_response import MultiResponseElasticNet
from pyglmnet_compat._kernels.protocols import Loss, Penalty, WlsSubproblem
from pyglmnet_compat._kernels.state import SolverState
from pyglmnet_compat._solver.design import IrlsSplit, TrainingSplit
from pyglmnet_compat._solver.design_naive import NaiveSplit
from pyglmnet_compat._solver.standardize import Scaling
from rcompat._runtime import Bools, Floats


@dataclass(eq=False)
class PathProblem:
    """One elastic-net path on one training split."""

    split: TrainingSplit
    settings: Settings
    scaling: Scaling
    predictor_count: int  # the number of linear predictors
    penalty_factors: Floats  # they sum to the number of columns
    is_eligible: Bools  # the columns that are neither excluded nor constant

    @property
    def naive_split(self) -> NaiveSplit:
        """The split, for the families that need all the rows in memory."""
        assert isinstance(self.split, NaiveSplit)
        return self.split

    @property
    def irls_split(self) -> IrlsSplit:
        """The split, for the binomial and Poisson families."""
        return cast(IrlsSplit, self.split)

    @property
    def min_lambda_count(self) -> int:
        """The number of solutions from which an automatic path may stop early."""
        return min(self.settings.control.mnlam, self.settings.lambda_count)

    def make_lagged_progress_rule(self, slope: float) -> ProgressRule:
        """Return the rule that compares each solution with the one `min_lambda_count - 1` before it."""
        return ProgressRule(0.0, slope, self.min_lambda_count - 1)

    def make_elastic_net(self, response_scale: float = 1.0) -> ElasticNet:
        if self.settings.limits is None:
            return ElasticNet(np.empty((0, 2)), self.predictor_count)
        return ElasticNet(self.settings.limits * (self.scaling.scales / response_scale)[:, None], self.predictor_count)

    def make_multi_response_elastic_net(self, response_scales: Floats) -> MultiResponseElasticNet:
        limits, control = self.make_elastic_net().limits[:, :, None] / response_scales, self.settings.control
        dots, coefficients = np.empty((2, self.predictor_count))
        is_at_limit = np.empty(self.predictor_count, dtype=bool)
        return MultiResponseElasticNet(limits, control.prec, control.mxit, dots, coefficients, is_at_limit)

    def compute_logistic_curvatures(self) -> Floats | None:
        """Return the upper bounds that "modified.Newton" uses as curvatures, or None to use the true ones."""
        if not self.settings.modified_newton:
            return None
        return self.split.moments.compute_mean_squares(self.settings.intercept) / self.scaling.scales**2 / 4


class SolverComponents(NamedTuple):
    """The arguments of the path loop that depend on the family."""

    loss: Loss
    subproblem: WlsSubproblem
    penalty: Penalty
    intercepts: Floats  # of the null model
    progress_rule: ProgressRule = ProgressRule()
    pass_increment: int = 1  # this and the next two: as in `SolverOptions`
    uses_strong_rule: bool = True
    checks_passes_first: bool = False
    response_scales: Floats | None = None  # the unit of each response in the solver, if not 1
    lambda_scale: float = 1.0  # the unit of lambda in the solver
    lambda_max: float | None = None  # given by a family that does not take it from its first solution
    # For a loss that suspends the path loop: calls its first argument, which resumes the loop, until the path ends.
    drive_path_loop: Callable[[Callable[[], None], SolverState], None] | None = None
