"""The fits of one call of `glmnet` or `cv_glmnet`: on all the rows, or without one fold."""

import functools
import math
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pyglmnet_compat._families.base import Family
from pyglmnet_compat._fitting.fit_inputs import FitInputs, Relaxation
from pyglmnet_compat._fitting.fit_path import fit_path
from pyglmnet_compat._fitting.relax import relax_path
from pyglmnet_compat._fitting.schedule import FitSchedule
from pyglmnet_compat._fitting.split_settings import make_split_settings
from pyglmnet_compat._inputs.column_names import get_column_names
from pyglmnet_compat._inputs.options import Settings
from pyglmnet_compat._inputs.training_data import InMemoryData, PartitionedTrainingData
from pyglmnet_compat._solver.design import Design
from pyglmnet_compat._solver.design_gram import make_gram_design, should_use_gram
from pyglmnet_compat._solver.design_naive import NaiveDesign
from pyglmnet_compat._solver.design_partitioned import make_partitioned_design
from pyglmnet_compat._solver.design_streaming import StreamingDesign
from pyglmnet_compat._solver.path import Path
from rcompat._inputs import require_finite
from rcompat._random import rnorm
from rcompat._runtime import Floats, Ints, warn_user

# A problem of at most this many elements ends within a second, even at the default limits on passes and lambdas.
_MAX_SHORT_SIZE, _MAX_SHORT_PASSES, _MAX_SHORT_LAMBDAS = 10_000, 100_000, 1_000


class _NonFiniteColumnError(Exception):
    """The moments of the column with this index are not finite."""


class FittedPaths(NamedTuple):
    """A path and, with `relax=True`, its refits."""

    path: Path
    relaxed: Path | None = None
    relaxed_indices: Ints | None = None  # of the points of `path` that have a refit

    @property
    def notes(self) -> list[str]:
        return self.path.notes + (self.relaxed.notes if self.relaxed else [])

    def blend(self, gamma: float) -> Path:
        """Return `gamma` times the penalised path plus `1 - gamma` times the relaxed one."""
        if self.relaxed is None or self.relaxed_indices is None:
            return self.path
        return self.path.blend(self.relaxed, self.relaxed_indices, gamma)


@dataclass(eq=False)
class PathFitter:
    """Fits the path on any training split of a design. It can be sent to another process."""

    design: Design
    family: Family
    settings: dict[int | None, Settings]  # by held-out fold; None is the fit on all the rows
    relaxation: Relaxation | None
    schedule: FitSchedule

    @np.errstate(all="ignore")
    def fit(self, held_out_fold: int | None, task_status: Ints, path: Path | None = None) -> FittedPaths:
        """Fit the rows outside `held_out_fold`. If `path` is given, only add its relaxed fits."""
        split, settings = self.design.make_split(held_out_fold), self.settings[held_out_fold]
        if not split.total_weight:
            raise ValueError("No row that has weight remains. Give weight to rows of other folds.")
        if not math.isfinite(np.maximum.reduce(split.moments.variances)):
            raise _NonFiniteColumnError(int(np.argmin(np.isfinite(split.moments.variances))))
        if path is None:
            path = fit_path(split, self.family, settings, task_status)
        if self.relaxation is None:
            return FittedPaths(path)
        return FittedPaths(path, *relax_path(path, split, self.family, settings, self.relaxation, task_status))


class _LockstepPathFitter(PathFitter):
    """Fits all the training splits in its first call, so that each pass over a `StreamingDesign` serves them all."""

    _outcomes: dict[int | None, Future[FittedPaths]]

    def fit(self, held_out_fold: int | None, task_status: Ints, path: Path | None = None) -> FittedPaths:
        if held_out_fold is None:
            assert isinstance(self.design, StreamingDesign)
            fit_split = super().fit
            fits = [functools.partial(fit_split, fold, task_status, path) for fold in self.settings]
            self._outcomes = dict(zip(self.settings, self.design.scheduler.run_fits(fits), strict=True))
        return self._outcomes[held_out_fold].result()


def make_path_fitter(inputs: FitInputs, folds: Ints | None = None) -> PathFitter:
    """Prepare everything that the fit on all the rows and the fits without each of the `folds` share."""
    settings = make_split_settings(inputs, folds)
    if inputs.relaxation is not None:
        rnorm(inputs.data.coding.column_count * len(settings))  # R's relaxed fits advance the stream this far
    with np.errstate(all="ignore"):
        design = _make_design(inputs, folds)
    shows_trace = inputs.settings.control.trace_it > 0
    schedule = FitSchedule(inputs.settings.lambda_count, shows_trace, _is_short(inputs), design.max_concurrent_fits)
    fitter_class = _LockstepPathFitter if isinstance(design, StreamingDesign) else PathFitter
    return fitter_class(design, inputs.family, settings, inputs.relaxation, schedule)


def fit_all_rows(inputs: FitInputs, fitter: PathFitter, path: Path | None = None) -> FittedPaths:
    """Fit all the rows and issue the warnings. If `path` is given, only add its relaxed fits."""
    data = inputs.data
    try:
        (fitted,) = fitter.schedule.run_fits([functools.partial(fitter.fit, None, path=path)], "glmnet")
    except _NonFiniteColumnError as error:
        if isinstance(data, InMemoryData):  # checking x only now saves a pass; partitions are checked as they are read
            require_finite(data.model_data.x, "x")
        name = get_column_names(data.coding)[error.args[0]]
        raise ValueError(f"Column {name!r} of x is too large to square. Rescale it.") from None
    if inputs.family.name == "gaussian" and isinstance(data, InMemoryData):
        _round_null_intercepts(fitted.path.intercepts[0], data.response.compute_mean_like_r())
    for note in fitted.notes:
        warn_user(note)
    return fitted


def _make_design(inputs: FitInputs, folds: Ints | None) -> Design:
    data, control = inputs.data, inputs.settings.control
    if isinstance(data, PartitionedTrainingData):
        return make_partitioned_design(data, folds) if inputs.family.is_least_squares else StreamingDesign(data, folds)
    limits = inputs.settings.lambda_count, control.dfmax, control.pmax  # the last two end the path early
    lambda_count = min(limit for limit in limits if limit is not None)
    if inputs.family.is_least_squares and should_use_gram(data.x, lambda_count):
        return make_gram_design(data.x, data.response, folds)
    return NaiveDesign(data.x, data.response, folds)


def _is_short(inputs: FitInputs) -> bool:
    data, settings = inputs.data, inputs.settings
    return (
        isinstance(data, InMemoryData)
        and data.x.size + data.response.values.size + sum(data.x.shape) <= _MAX_SHORT_SIZE
        and settings.control.maxit <= _MAX_SHORT_PASSES
        and settings.lambda_count <= _MAX_SHORT_LAMBDAS
    )


def _round_null_intercepts(intercepts: Floats, mean: float) -> None:
    """Give the null model's intercepts R's last bit, because a mean of short decimals often prints as a tie."""
    for index, intercept in enumerate(intercepts):
        if not math.isclose(intercept, mean, rel_tol=1e-14):
            break
        intercepts[index] = mean
