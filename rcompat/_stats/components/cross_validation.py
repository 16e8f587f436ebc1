"""Cross-validation of PCR and PLS."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from rcompat._inputs import as_vector
from rcompat._random.sample import sample
from rcompat._runtime import Floats, Ints, check_int, match_arg, run_tasks
from rcompat._stats.components.decomposition import ComponentOptions, fit_components_to_rows

_MIN_THREADED_CELLS = 20_000  # below this a segment's time is spent in the interpreter


class Segments(NamedTuple):
    """The held-out rows of each fit, from 0, and R's word for how they were chosen."""

    rows: list[Ints]
    type: str


def make_segments(segments: Any, segment_type: Any, length_seg: Any, row_count: int) -> Segments:
    """Read a list of segments, or make them as pls does. Only random segments use the random stream."""
    if isinstance(segments, dict | list | tuple):
        return _read_segments(list(segments.values() if isinstance(segments, dict) else segments), row_count)
    kind = match_arg(segment_type, "segment_type", ("random", "consecutive", "interleaved"))
    if length_seg is None:
        count = check_int(segments, "segments", 2, row_count)
    else:
        count = math.ceil(row_count / check_int(length_seg, "length_seg", 1, row_count - 1))
    order = sample(range(row_count)) if kind == "random" else np.arange(row_count)
    rows = np.array_split(order, count) if kind == "consecutive" else [order[first::count] for first in range(count)]
    return Segments(rows, "leave-one-out" if count == row_count else kind)


def _read_segments(segments: list[Any], row_count: int) -> Segments:
    numbers = [as_vector(segment, "segments") for segment in segments]
    if len(numbers) < 2 or not np.array_equal(np.sort(np.concatenate(numbers)), np.arange(1, row_count + 1)):
        raise ValueError(f"segments must be two or more lists that hold each row number from 1 to {row_count} once.")
    return Segments([segment.astype(np.int64) - 1 for segment in numbers], "user supplied")


def cross_validate(x: Floats, y: Floats, segments: Segments, options: ComponentOptions) -> dict[str, Any]:
    """Fit the model without each segment, and return R's `validation` list."""
    row_count = len(y)
    predictions = np.empty((row_count, 1, options.component_count))

    def fit_segment(number: int, held_out: Ints, task_status: Ints) -> tuple[Floats, Floats]:
        try:
            model, training_rss = fit_components_to_rows(x, y, np.delete(np.arange(row_count), held_out), options)
        except ValueError as error:
            raise ValueError(f"The fit without cross-validation segment {number} failed. {error}") from None
        predictions[held_out] = model.predict_from_scores(model.compute_scores(x[held_out]))
        press = np.square(predictions[held_out, 0] - y[held_out, None]).sum(axis=0)
        # The bias adjustment of Mevik and Cederkvist (2004) weights each fit's error on all rows by its segment's size.
        return press, (training_rss + press) * len(held_out) / row_count**2

    tasks = [functools.partial(fit_segment, number, rows) for number, rows in enumerate(segments.rows, 1)]
    thread_limit = 1 if x.size < _MIN_THREADED_CELLS else None
    press, adjustment = np.sum(run_tasks(tasks, label="Cross-validation", threads=thread_limit), axis=0)
    return {
        "method": "CV",
        "pred": predictions,
        "PRESS0": float(y.var(ddof=1)) * row_count**2 / (row_count - 1),  # leave-one-out, whatever the segments
        "PRESS": press[None],
        "adj": adjustment[None],
        "segments": [rows + 1 for rows in segments.rows],
        "segment_type": segments.type,
        "ncomp": options.component_count,
    }
