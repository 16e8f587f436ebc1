"""The tables of a `train` fit, with caret's order of rows and columns, and the selection of a model from them."""

from typing import Any

import numpy as np
import pandas as pd

from rcompat._runtime import Bools, Floats, Ints
from rcompat._tuning.control import Resample
from rcompat._tuning.grid import sort_by_complexity
from rcompat._tuning.metrics import Predictions
from rcompat._tuning.resampling import ResampleResult, ResamplingLoop

# Measures that count rows often tie exactly, and rounding error must not break the tie.
_TIE_RTOL = 4e-15


class ResampleTables:
    """The outcome of all resamples. Its models are in the order of the planned fits."""

    def __init__(
        self, loop: ResamplingLoop, grid: pd.DataFrame, resamples: list[Resample], outcomes: list[ResampleResult]
    ) -> None:
        self.loop, self.resamples, self.outcomes = loop, resamples, outcomes
        self.names = np.array([resample.name for resample in resamples], dtype=object)
        self.models = grid.iloc[np.concatenate([fit.grid_rows for fit in loop.fits])].reset_index(drop=True)
        self.models = self.models[list(loop.method.parameters)]
        self.result_columns = list(self.models if len(grid) > 1 else grid)  # a single candidate keeps the user's order
        self.result_order = np.lexsort([self.models[name].to_numpy() for name in reversed(loop.method.parameters)])

    def list_failures(self) -> pd.DataFrame:
        """A row for each fit that failed."""
        outcomes = zip(self.names, self.outcomes, strict=True)
        rows = [(name, *failure) for name, outcome in outcomes for failure in outcome.failures]
        return pd.DataFrame(rows, columns=["Resample", "parameters", "error"])

    def summarize_scores(self) -> pd.DataFrame:
        """caret's `results`: the mean and standard deviation of each measure over the resamples that have it."""
        names = self.loop.metrics.names
        if self.loop.is_pooled:
            columns = dict(zip(names, self._score_pooled_predictions().T, strict=True))
        else:
            means, deviations = _summarize_present_values(np.array([outcome.scores for outcome in self.outcomes]))
            columns = dict(zip([*names, *(f"{name}SD" for name in names)], [*means.T, *deviations.T], strict=True))
        parameters = {name: self.models[name].to_numpy() for name in self.result_columns}
        return pd.DataFrame({name: values[self.result_order] for name, values in (parameters | columns).items()})

    def select_row(self, results: pd.DataFrame, metric: str, maximize: bool) -> int:
        """The index in `results` of the selected model. Among equals it is the simplest."""
        order = sort_by_complexity(results, self.loop.method)
        losses = results[metric].to_numpy()[order] * (-1 if maximize else 1)
        lowest = np.nanmin(losses)
        best = int(np.argmax(losses <= lowest + _TIE_RTOL * abs(lowest)))
        if self.loop.control.selectionFunction == "oneSE":
            standard_error = np.nan_to_num(results[f"{metric}SD"].to_numpy()[order[best]]) / np.sqrt(len(self.names))
            best = int(np.argmax(losses <= losses[best] + standard_error))
        return int(order[best])

    def tabulate_scores(self, best_row: int) -> pd.DataFrame | None:
        """caret's `resample`: the scores on each resample."""
        scope = self.loop.control.returnResamp
        if scope == "none" or self.loop.is_pooled:
            return None
        resample_indices, models = np.divmod(np.arange(len(self.names) * len(self.models)), len(self.models))
        rows: Any = slice(None) if scope == "all" else _order_as_merged(models == self.result_order[best_row])
        scores = np.concatenate([outcome.scores for outcome in self.outcomes])[rows]
        columns = dict(zip(self.loop.metrics.names, scores.T, strict=True))
        if scope == "all":
            parameters = self._get_parameters(models)
            columns = parameters | columns if self._shares_fits() else columns | parameters
        return pd.DataFrame(columns | {"Resample": self.names[resample_indices[rows]]})

    def tabulate_predictions(self, best_row: int) -> pd.DataFrame | None:
        """caret's `pred`: the held-out predictions."""
        scope, model_count = self.loop.control.savePredictions, len(self.models)
        if scope == "none" and not self.loop.is_pooled:
            return None
        held_out, (values, probabilities) = self._pool_predictions()
        resample_indices = np.repeat(np.arange(len(self.names)), [len(each.held_out) for each in self.resamples])
        models, rows = np.divmod(np.argsort(np.tile(resample_indices, model_count), kind="stable"), len(held_out))
        if scope == "final":
            kept = _order_as_merged(models == self.result_order[best_row])
            models, rows = models[kept], rows[kept]
        predicted, observed = values[rows, models], self.loop.observed[held_out[rows]]
        class_columns = {}
        if self.loop.class_count:
            y = self.loop.rows.y
            predicted = pd.Categorical.from_codes(np.nan_to_num(predicted, nan=-1).astype(np.int64), y.labels)
            observed = pd.Categorical.from_codes(observed, y.labels)
            if probabilities is not None:
                class_columns = dict(zip(y.levels, probabilities[rows, :, models].T, strict=True))
        row_column, parameters = {"rowIndex": held_out[rows]}, self._get_parameters(models)
        parts = [{"pred": predicted, "obs": observed}]
        if self.loop.rows.weights is not None:
            parts.append({"weights": self.loop.rows.weights[held_out[rows]]})
        parts += [row_column, class_columns] if self._shares_fits() else [class_columns, row_column]
        parts.insert(0 if scope == "final" else len(parts), parameters)
        if not self.loop.is_pooled:
            parts.append({"Resample": self.names[resample_indices[rows]]})
        return pd.concat([pd.DataFrame(part) for part in parts if part], axis=1)

    def _shares_fits(self) -> bool:
        return len(self.loop.fits) < len(self.models)

    def _get_parameters(self, models: Any) -> dict[Any, Any]:
        return {name: column.to_numpy()[models] for name, column in self.models.items()}

    def _pool_predictions(self) -> tuple[Ints, Predictions]:
        """The held-out rows of all resamples, and their predictions."""
        parts: list[Any] = [outcome.predictions for outcome in self.outcomes]
        values, probabilities = zip(*parts, strict=True)
        pooled = Predictions(
            np.concatenate(values), None if probabilities[0] is None else np.concatenate(probabilities)
        )
        return np.concatenate([resample.held_out for resample in self.resamples]), pooled

    def _score_pooled_predictions(self) -> Floats:
        """Score the models of each fit on the rows for which that fit succeeded."""
        held_out, (values, probabilities) = self._pool_predictions()
        scores, start = [], 0
        for fit in self.loop.fits:
            columns, start = slice(start, start + len(fit.grid_rows)), start + len(fit.grid_rows)
            rows = ~np.isnan(values[:, columns]).any(axis=1)
            selected = None if probabilities is None else probabilities[rows, :, columns]
            scores.append(self.loop.score(Predictions(values[rows, columns], selected), held_out[rows]))
        return np.concatenate(scores)


@np.errstate(divide="ignore", invalid="ignore")
def _summarize_present_values(scores: Floats) -> tuple[Floats, Floats]:
    """The mean and standard deviation along the first axis, without NaN."""
    counts = np.count_nonzero(~np.isnan(scores), axis=0)
    means = np.nansum(scores, axis=0) / counts
    means += np.nansum(scores - means, axis=0) / counts  # the second pass removes the rounding error of the sum
    variances = np.nansum(np.square(scores - means), axis=0) / np.maximum(counts - 1, 0)
    return means, np.sqrt(variances)


def _order_as_merged(is_selected: Bools) -> Ints:
    """The indices of the selected rows, in the order in which caret returns those of the selected model.

    That order is the one left by an unstable sort of `is_selected`: a Shell sort with Knuth's gaps 1, 4, 13, ...
    """
    count, gap = len(is_selected), 1
    while gap <= count // 9:
        gap = 3 * gap + 1
    order, keys = np.arange(count), np.append(is_selected, True)  # index `count` pads the last stride, and sorts last
    while gap:
        strides = np.append(order, np.full(-count % gap, count)).reshape(-1, gap)
        order = np.take_along_axis(strides, np.argsort(keys[strides], axis=0, kind="stable"), axis=0).ravel()[:count]
        gap //= 3
    return order[is_selected[order]]
