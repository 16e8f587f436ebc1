"""Fitting without each fold, and scoring the fit on that fold."""

import functools
from collections.abc import Callable, Sequence

from pyglmnet_compat._cv.backends import run_fold_tasks
from pyglmnet_compat._cv.partitioned import score_partitions
from pyglmnet_compat._cv.scoring import FoldResult, FoldScorer, ScoringOptions
from pyglmnet_compat._fitting.schedule import FitSchedule
from pyglmnet_compat._inputs.training_data import InMemoryData, TrainingData
from pyglmnet_compat._solver.path import Path
from rcompat._random import Folds
from rcompat._runtime import Ints

# Paths at the lambdas of the fit on all rows (one for each gamma of a relaxed fit), and any warnings.
FoldFit = tuple[Sequence[Path], list[str]]
# Takes the held-out fold and the task's status array.
FoldFitter = Callable[[int, Ints], FoldFit]


def cross_validate(
    data: TrainingData,
    fit_fold: FoldFitter,
    folds: Folds,
    scoring: ScoringOptions,
    schedule: FitSchedule,
    parallel: bool = False,
) -> list[FoldResult]:
    """Return each fold's scores. With `parallel`, `fit_fold` must be picklable."""
    fits = [functools.partial(_fit_fold, fit_fold, fold, label) for fold, label in enumerate(folds.labels)]
    if isinstance(data, InMemoryData):
        scorer = FoldScorer(data.x, data.response, scoring)
        tasks = [functools.partial(_fit_and_score, fit, scorer, folds.codes, fold) for fold, fit in enumerate(fits)]
        return run_fold_tasks(tasks, schedule, parallel)
    fold_fits = schedule.run_fits(fits, "folds")  # on the client; only the passes use the cluster
    scores = score_partitions(data, [paths for paths, _ in fold_fits], folds.codes, scoring)
    return [FoldResult(scores[fold], notes) for fold, (_, notes) in enumerate(fold_fits)]


def _fit_fold(fit_fold: FoldFitter, fold: int, label: str, task_status: Ints) -> FoldFit:
    try:
        return fit_fold(fold, task_status)
    except ValueError as error:
        raise ValueError(f"With fold {label} left out: {error} Or choose other folds, with foldid.") from None


def _fit_and_score(
    fit: Callable[[Ints], FoldFit], scorer: FoldScorer, folds: Ints, fold: int, task_status: Ints
) -> FoldResult:
    (paths, notes), rows = fit(task_status), (folds == fold).nonzero()[0]
    return FoldResult([scorer.score(path, rows, task_status) for path in paths], notes)
