"""The pieces of caret's printed output."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rcompat._output import format_matrix, format_numbers
from rcompat._runtime import current_options
from rcompat._tuning.control import TrainControl

_LOG_DIGITS = 4
_MAX_LISTED_SIZES = 6


def format_values(values: Any, digits: int | None) -> list[str]:
    """R's `format` of a column of numbers, logicals or text."""
    array = np.asarray(values)
    if array.dtype.kind in "iuf":
        return format_numbers(array, digits, nan="NaN")
    cells = [str(value).upper() if array.dtype.kind == "b" else str(value) for value in array]
    return [cell.rjust(max(map(len, cells))) for cell in cells]


def format_fit_labels(candidates: Sequence[Mapping[str, Any]]) -> list[str]:
    """The parameters of each fit of a resample, as caret's log shows them."""
    columns = [
        [f"{name}={cell}" for cell in format_values([each[name] for each in candidates], _LOG_DIGITS)]
        for name in candidates[0]
    ]
    return [", ".join(cells) for cells in zip(*columns, strict=True)]


def format_assignments(row: pd.DataFrame, digits: int | None) -> list[str]:
    """Format each column of a table of one row as `name = value`."""
    return [f"{name} = {format_values(column, digits)[0]}" for name, column in row.items()]


def wrap_text(text: str) -> str:
    """Wrap as caret does: before the last but one whitespace character that fits, which starts the next line."""
    lines, width = [], current_options.width
    while len(text) > width:
        breaks = [match.start() for match in re.finditer(r"\s", text[:width])]
        if len(breaks) < 2 or breaks[-2] == 0:
            break
        lines.append(text[: breaks[-2]])
        text = text[breaks[-2] :]
    return "\n".join([*lines, text])


def format_dimensions(shape: tuple[int, int], levels: list[str] | None) -> list[str]:
    """The numbers of samples, predictors and classes."""
    counts = format_numbers(np.array([*shape, *([len(levels)] if levels else [])]))
    plural = "s" if counts[1] > "1" else ""  # caret compares the padded text, so " 5" takes the singular
    lines = [f"{counts[0]} samples", f"{counts[1]} predictor{plural}"]
    if levels:
        lines.append(f"{counts[2]} classes: " + ", ".join(f"'{level}'" for level in levels) + " ")
    return lines


def format_pre_processing(steps: list[str], column_count: int, factor_count: int) -> str:
    """The line that lists the steps of `preProcess`."""
    if not steps:
        return "No pre-processing"
    parts = [f"{'centered' if step == 'center' else 'scaled'} ({column_count - factor_count})" for step in steps]
    if factor_count:
        parts.append(f"ignore ({factor_count})")
    return wrap_text("Pre-processing: " + ", ".join(parts)) + " "


def format_resampling(control: TrainControl, row_count: int) -> list[str]:
    """The resampling scheme, and the first of its training sizes."""
    sizes = [row_count - 1] * row_count if control.index is None else [len(rows) for rows in control.index.values()]
    scheme = {
        "boot": f"Bootstrapped ({len(sizes)} reps)",
        "cv": f"Cross-Validated ({control.number} fold)",
        "repeatedcv": f"Cross-Validated ({control.number} fold, repeated {control.repeats} times)",
        "LOOCV": "Leave-One-Out Cross-Validation",
    }[control.method]
    listed = [*map(str, sizes[:_MAX_LISTED_SIZES]), *["..."] * (len(sizes) >= _MAX_LISTED_SIZES)]
    return [f"Resampling: {scheme} ", f"Summary of sample sizes: {', '.join(listed)} "]


def format_results(
    results: pd.DataFrame, parameters: list[str], measures: list[str], digits: Any, show_sd: bool
) -> str:
    """The heading and the table of the scores, with the `parameters` that vary."""
    show_sd = show_sd and f"{measures[0]}SD" in results
    columns = [format_values(results[name], digits) for name in parameters]
    for name in measures:
        cells = format_values(results[name], digits)
        if show_sd:
            deviations = format_values(results[f"{name}SD"], digits)
            cells = [f"{mean} ({deviation})" for mean, deviation in zip(cells, deviations, strict=True)]
        columns.append(cells)
    heading = "Resampling results" + " across tuning parameters" * (len(results) > 1)
    heading += " (values below are 'mean (sd)')" * show_sd
    cell_table = np.array(columns, dtype=object).T
    table = format_matrix(cell_table, [""] * len(results), [*parameters, *measures], quote=False, gap=2)
    return f"{heading}:\n\n{table}\n"
