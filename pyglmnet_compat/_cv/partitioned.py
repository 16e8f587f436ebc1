"""Scoring every fold of a Dask DataFrame, in passes over its partitions."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from pyglmnet_compat._cv.scoring import FoldScorer, LossMoments, Score, ScoringOptions, pool_loss_moments
from pyglmnet_compat._inputs.response import Response
from pyglmnet_compat._inputs.training_data import PartitionedTrainingData
from pyglmnet_compat._solver.path import Path
from rcompat._inputs import ModelData
from rcompat._runtime import Floats, Ints

_MAX_GATHERED_SIZE = 2**24  # linear predictors that one pass brings to the client

_FoldPaths = Sequence[Sequence[Path]]  # by fold, and then by gamma
_HeldOutRows = dict[int, list[tuple[Response, Floats]]]  # by fold: each partition's response and linear predictors


def score_partitions(
    data: PartitionedTrainingData, fold_paths: _FoldPaths, folds: Ints, scoring: ScoringOptions
) -> dict[int, list[Score]]:
    """Return the score of each path of each fold."""
    if not scoring.measure.by_row:
        return _score_jointly(data, fold_paths, folds, scoring)
    score_partition = functools.partial(_score_partition, data.read_response, scoring, fold_paths)
    return data.partitions.reduce(score_partition, _merge_partition_scores, folds)


def _group_rows(partition: ModelData) -> dict[int, Ints]:
    folds = partition.per_row["fold"]
    return {fold: np.flatnonzero(folds == fold) for fold in np.unique(folds).tolist()}


def _score_partition(
    read_response: Callable[[ModelData], Response],
    scoring: ScoringOptions,
    fold_paths: _FoldPaths,
    partition: ModelData,
) -> dict[int, list[Score]]:
    scorer = FoldScorer(partition.x.values, read_response(partition), scoring)
    return {
        fold: [scorer.score(path, rows) for path in fold_paths[fold]] for fold, rows in _group_rows(partition).items()
    }


def _merge_partition_scores(first: dict[int, list[Score]], second: dict[int, list[Score]]) -> dict[int, list[Score]]:
    merged = {fold: list(map(_merge_scores, first[fold], second[fold])) for fold in first.keys() & second.keys()}
    return first | second | merged


@np.errstate(invalid="ignore")
def _merge_scores(first: Score, second: Score) -> Score:
    link = None if first.link is None or second.link is None else np.concatenate([first.link, second.link], axis=1)
    return Score(pool_loss_moments([first.moments, second.moments]), first.weight + second.weight, link)


@np.errstate(all="ignore")
def _score_jointly(
    data: PartitionedTrainingData, fold_paths: _FoldPaths, folds: Ints, scoring: ScoringOptions
) -> dict[int, list[Score]]:
    """The AUC ranks all the rows of a fold, so their linear predictors are gathered, a few lambdas in each pass."""
    step = max(_MAX_GATHERED_SIZE // data.row_count, 1)
    scores: dict[int, list[Score]] = {fold: [] for fold in range(len(fold_paths))}
    for paths in zip(*fold_paths, strict=True):  # those of one gamma
        chunk_scores: dict[int, list[Score]] = {fold: [] for fold in scores}
        for start in range(0, len(paths[0].lambdas), step):
            chunks = [path.take_points(slice(start, start + step)) for path in paths]
            predict = functools.partial(_predict_partition, data.read_response, scoring, chunks)
            for fold, parts in data.partitions.reduce(predict, _merge_held_out_rows, folds).items():
                chunk_scores[fold].append(_score_gathered_rows(parts, scoring))
        for fold, chunks_of_fold in chunk_scores.items():
            scores[fold].append(_join_lambdas(chunks_of_fold))
    return scores


def _predict_partition(
    read_response: Callable[[ModelData], Response], scoring: ScoringOptions, paths: list[Path], partition: ModelData
) -> _HeldOutRows:
    scorer, held_out = FoldScorer(partition.x.values, read_response(partition), scoring), {}
    for fold, rows in _group_rows(partition).items():
        response = scorer.response.take_rows(rows)
        held_out[fold] = [(response, scorer.predict(paths[fold], rows, response))]
    return held_out


def _merge_held_out_rows(first: _HeldOutRows, second: _HeldOutRows) -> _HeldOutRows:
    return {fold: first.get(fold, []) + second.get(fold, []) for fold in first.keys() | second.keys()}


def _score_gathered_rows(parts: list[tuple[Response, Floats]], scoring: ScoringOptions) -> Score:
    responses, links = zip(*parts, strict=True)
    response = Response(
        values=np.concatenate([part.values for part in responses], axis=1),
        weights=np.concatenate([part.weights for part in responses]),
        user_weights=np.concatenate([part.user_weights for part in responses]),
        offset=None,  # it is in the linear predictors
    )
    link = np.concatenate(links, axis=1)
    values, weight = scoring.measure.compute(response, link), response.user_weights.sum()
    moments = LossMoments(np.full(len(values), weight), values, np.zeros(len(values)))
    return Score(moments, weight, link if scoring.keeps_link else None)


def _join_lambdas(scores: list[Score]) -> Score:
    moments = LossMoments(*np.concatenate([score.moments for score in scores], axis=1))
    links = [score.link for score in scores if score.link is not None]
    return Score(moments, scores[0].weight, np.concatenate(links, axis=2) if links else None)
