"""The resampling loop that serves every method."""

import functools
import inspect
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rcompat._data import Factor
from rcompat._runtime import DONE, Floats, Ints, iterate_until_stopped, run_tasks
from rcompat._tuning.control import Resample, TrainControl
from rcompat._tuning.data import Rows, fit_pre_process
from rcompat._tuning.grid import PlannedFit
from rcompat._tuning.methods import Method
from rcompat._tuning.metrics import MetricSet, Predictions
from rcompat._tuning.printing import format_fit_labels

# Smaller fits spend their time in the interpreter, where a second thread only contends for its lock.
_MIN_THREADED_CELLS = 20_000


class ResampleResult(NamedTuple):
    """The outcome of one resample for m models, in the order of the planned fits."""

    scores: Floats  # (m, measures); NaN where the fit failed
    predictions: Predictions | None  # NaN where the fit failed; None unless they are needed later
    failures: list[tuple[str, str]]  # the label and the error message of each fit that failed


@dataclass
class ResamplingLoop:
    """Fits `fits` to each resample of `rows`, and scores them on the rows held out."""

    method: Method
    extras: dict[str, Any]
    rows: Rows
    pre_process_steps: list[str]
    fits: list[PlannedFit]
    metrics: MetricSet
    control: TrainControl

    def __post_init__(self) -> None:
        self.function = inspect.unwrap(self.method.load_function())  # a resample's fit needs no record of its call
        self.class_count = len(self.rows.y.levels) if isinstance(self.rows.y, Factor) else 0
        self.observed = self.rows.y.codes if self.class_count else self.rows.y
        self.labels = format_fit_labels([fit.candidate for fit in self.fits])
        self.is_pooled = self.control.method == "LOOCV"  # scored once, over the predictions of all resamples

    def run(self, resamples: list[Resample]) -> list[ResampleResult]:
        """Run one task for each resample. Fits that print run on one thread, so that their output stays in order."""
        traces = "trace" in (self.method.extra_arguments or ()) and self.extras.get("trace", True)
        prints = bool(self.control.verboseIter or traces)
        is_serial = prints or not self.control.allowParallel or self.rows.x.values.size < _MIN_THREADED_CELLS
        tasks = [functools.partial(self._run_resample, resample) for resample in resamples]
        return run_tasks(
            tasks, on_calling_thread=prints, label="train", steps=len(self.fits), threads=1 if is_serial else None
        )

    def score(self, predictions: Predictions, held_out: Ints) -> Floats:
        """Score each model on the rows `held_out`. A model with a missing prediction gets NaN."""
        scores = np.full((predictions.values.shape[1], len(self.metrics.names)), np.nan)
        is_complete = ~np.isnan(predictions.values).any(axis=0)
        if len(held_out) and is_complete.any():
            values, probabilities = predictions.values[:, is_complete], predictions.probabilities
            complete = Predictions(
                values.astype(np.int64) if self.class_count else values,
                None if probabilities is None else probabilities[:, :, is_complete],
            )
            scores[is_complete] = self.metrics.compute(complete, self.observed[held_out])
        return scores

    def _run_resample(self, resample: Resample, task_status: Ints) -> ResampleResult:
        training = self.rows.take(resample.get_training_rows(len(self.observed)))
        held_out = self.rows._replace(y=None, weights=None).take(resample.held_out)
        if self.pre_process_steps:
            pre_process = fit_pre_process(self.pre_process_steps, training)
            training, held_out = pre_process._transform(training), pre_process._transform(held_out)
        predictions, failures, start = self._allocate_predictions(len(resample.held_out)), [], 0
        for fit, label in iterate_until_stopped(zip(self.fits, self.labels, strict=True), task_status):
            columns, start = slice(start, start + len(fit.grid_rows)), start + len(fit.grid_rows)
            self._print_progress(f"+ {resample.name}: {label} ")
            try:
                values, probabilities = self._fit_and_predict(fit, training, held_out)
            except (ValueError, ArithmeticError) as error:
                failures.append((label, str(error)))
            else:
                predictions.values[:, columns] = values
                if predictions.probabilities is not None:
                    predictions.probabilities[:, :, columns] = probabilities
            self._print_progress(f"- {resample.name}: {label} ")
            task_status[DONE] += 1
        scores = np.empty(0) if self.is_pooled else self.score(predictions, resample.held_out)
        keeps_predictions = self.is_pooled or self.control.savePredictions != "none"
        return ResampleResult(scores, predictions if keeps_predictions else None, failures)

    def _fit_and_predict(self, fit: PlannedFit, training: Rows, held_out: Rows) -> Predictions:
        if not len(held_out.x):
            raise ValueError("The resample holds out no row.")
        if self.method.shortcut and (predictions := self.method.shortcut(training, held_out, self.extras)):
            return predictions
        model = self.method.fit(self.function, training, fit.candidate, self.extras)
        return self.method.predict(model, held_out, fit.path_values, self.class_count)

    def _allocate_predictions(self, row_count: int) -> Predictions:
        model_count = sum(len(fit.grid_rows) for fit in self.fits)
        has_probabilities = self.class_count and self.control.classProbs
        probabilities = np.full((row_count, self.class_count, model_count), np.nan) if has_probabilities else None
        return Predictions(np.full((row_count, model_count), np.nan), probabilities)

    def _print_progress(self, line: str) -> None:
        if self.control.verboseIter:
            print(line)
