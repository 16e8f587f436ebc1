"""Scoring a path on the held-out rows of a fold."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pyglmnet_compat._families.base import Measure
from pyglmnet_compat._inputs.response import Response
from pyglmnet_compat._solver.path import Path
from pyglmnet_compat._solver.predict import Predictor, compute_linear_predictors
from rcompat._runtime import Bools, Floats, Ints, iterate_until_stopped

_CHUNK_SIZE = 2**18  # linear predictors that are held at once


class LossMoments(NamedTuple):
    """The weighted moments of the losses of some rows or folds, at each lambda."""

    weight: Floats  # of those whose loss is defined
    mean: Floats
    sum_of_squares: Floats  # about the mean


def compute_loss_moments(losses: Floats, weights: Floats, is_within_fold: bool = False) -> LossMoments:
    """Summarise `losses` of shape (rows or folds, lambdas), omitting those that are NaN.

    `is_within_fold` means that only the mean is needed, and that infinite losses are omitted too, as in R.
    """
    total_weights, sums = np.empty(losses.shape[1]), np.dot(weights, losses)
    total_weights.fill(np.add.reduce(weights))
    is_defined: Any = True
    if not math.isfinite(np.add.reduce(sums)):
        is_defined = np.isfinite(losses) if is_within_fold else ~np.isnan(losses)
        total_weights, sums = weights @ is_defined, weights @ np.where(is_defined, losses, 0.0)
    mean = sums / total_weights
    if is_within_fold:
        return LossMoments(total_weights, mean, np.zeros(len(mean)))
    return LossMoments(total_weights, mean, weights @ np.where(is_defined, losses - mean, 0.0) ** 2)


def pool_loss_moments(parts: Sequence[LossMoments]) -> LossMoments:
    """Return the moments of the union of disjoint sets of losses."""
    if len(parts) == 1:
        return parts[0]
    weights, means, within = (np.array(field) for field in zip(*parts, strict=True))
    means = np.where(weights > 0, means, 0.0)
    mean = (weights * means).sum(axis=0) / weights.sum(axis=0)
    between = weights * (means - mean) ** 2
    return LossMoments(weights.sum(axis=0), mean, np.where(weights > 0, within + between, 0.0).sum(axis=0))


class Score(NamedTuple):
    """The losses of one path on the rows of one fold."""

    moments: LossMoments
    weight: float  # of the fold
    link: Floats | None  # the linear predictors, if they are kept


class FoldResult(NamedTuple):
    scores: list[Score]  # one for each path
    notes: list[str]  # warnings


class ScoringOptions(NamedTuple):
    measure: Measure
    by_fold: bool  # the standard error is over folds, not over rows
    keeps_link: bool


@dataclass(eq=False)
class FoldScorer:
    """Scores paths on rows of one data set, or of one partition."""

    x: Any
    response: Response
    options: ScoringOptions

    @np.errstate(all="ignore")
    def score(self, path: Path, rows: Ints, task_status: Ints | None = None) -> Score:
        score_rows = self._score_by_row if self.options.measure.by_row else self._score_jointly
        return score_rows(path, rows, task_status)

    def _score_by_row(self, path: Path, rows: Ints, task_status: Ints | None) -> Score:
        """Score one block of rows at a time."""
        (measure, by_fold, keeps_link), predictor = self.options, Predictor(self.x, path)
        block_moments, links = [], []
        for block in iterate_until_stopped(predictor.split_rows(rows), task_status):
            response = self.response.take_rows(block)
            link = _add_offset(predictor.compute_link(block), response)
            block_moments.append(compute_loss_moments(measure.compute(response, link), response.weights, by_fold))
            if keeps_link:
                links.append(link)
        kept_link = np.concatenate(links, axis=1) if keeps_link else None
        return Score(pool_loss_moments(block_moments), np.add.reduce(self.response.weights[rows]), kept_link)

    def _score_jointly(self, path: Path, rows: Ints, task_status: Ints | None) -> Score:
        """Score a few lambdas at a time, because the measure needs all the rows at once."""
        measure, response = self.options.measure, self.response.take_rows(rows)
        weight = response.user_weights.sum()
        if measure.make_total:
            all_rows, training_rows = np.ones((2, self.x.shape[0]), dtype=bool)
            training_rows[rows] = False
            total = self._compute_total(path, all_rows, task_status)
            values = (total - self._compute_total(path, training_rows, task_status)) / weight
        else:
            chunks = _split_lambdas(path, _CHUNK_SIZE // len(rows), task_status)
            values = np.concatenate([measure.compute(response, self.predict(part, rows, response)) for part in chunks])
        kept_link = self.predict(path, rows, response) if self.options.keeps_link else None
        return Score(LossMoments(np.full(len(values), weight), values, np.zeros(len(values))), weight, kept_link)

    def predict(self, path: Path, rows: Ints, response: Response) -> Floats:
        """Return the linear predictors of `rows`, with the offset of their `response`."""
        predictor = Predictor(self.x, path)
        links = [predictor.compute_link(block) for block in predictor.split_rows(rows)]
        return _add_offset(np.concatenate(links, axis=1), response)

    def _compute_total(self, path: Path, is_included: Bools, task_status: Ints | None) -> Floats:
        assert self.options.measure.make_total is not None
        compute_total, totals = self.options.measure.make_total(self.response, is_included), []
        chunk_length = max(8 * _CHUNK_SIZE, self.x.size // 16) // len(is_included)
        for part in _split_lambdas(path, chunk_length, task_status):
            link = compute_linear_predictors(self.x, part, np.empty((1, len(part.lambdas), len(is_included))).mT)
            totals.append(compute_total(_add_offset(link, self.response)))
        return np.concatenate(totals)


def _split_lambdas(path: Path, chunk_length: int, task_status: Ints | None) -> Iterator[Path]:
    step = max(chunk_length, 1)
    for start in iterate_until_stopped(range(0, len(path.lambdas), step), task_status):
        yield path.take_points(slice(start, start + step))


def _add_offset(link: Floats, response: Response) -> Floats:
    if response.offset is not None:
        link += response.offset[:, :, None]
    return link
