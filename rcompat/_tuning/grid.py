"""The candidate models of `train`, and the fits that cover them."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rcompat._data import as_frame, is_frame
from rcompat._runtime import Ints, check_bool, check_float, check_int
from rcompat._tuning.methods import Candidate, Method

_PARAMETER_CHECKS: dict[str, Callable[[Any, str], Any]] = {
    "alpha": lambda value, name: check_float(value, name, 0, 1),
    "lambda": lambda value, name: check_float(value, name, 0),
    "nvmax": lambda value, name: check_int(value, name, 1),
    "ncomp": lambda value, name: check_int(value, name, 1),
    "intercept": check_bool,
    "parameter": lambda value, name: str(value),
}


class PlannedFit(NamedTuple):
    """One fit for each resample, and the rows of the grid that it predicts for."""

    candidate: Candidate
    grid_rows: Ints
    path_values: list[Any]


def read_grid(grid: Any, method: Method) -> pd.DataFrame:
    """Check a `tuneGrid`, and drop its repeated rows. As in caret, a column's name may start with a dot."""
    if isinstance(grid, Mapping):
        columns = {name: np.ravel(values).tolist() for name, values in grid.items()}
    elif is_frame(grid):
        columns = {name: values.tolist() for name, values in as_frame(grid, "tuneGrid").items()}
    else:
        raise TypeError(f"tuneGrid must be a data frame or a dict of columns, not a {type(grid).__name__}.")
    names = [str(name).lstrip(".").rstrip("_") for name in columns]
    if sorted(names) != sorted(method.parameters):
        raise ValueError(f"tuneGrid must have the columns {', '.join(method.parameters)}, not {', '.join(names)}.")
    row_count = max(map(len, columns.values()))
    if not row_count or any(len(values) not in (1, row_count) for values in columns.values()):
        raise ValueError("The columns of tuneGrid must have one length, of at least 1. Cross them with expand_grid().")
    checked = {
        name: [_PARAMETER_CHECKS[name](value, f"{name} in tuneGrid") for value in values] * (row_count // len(values))
        for name, values in zip(names, columns.values(), strict=True)
    }
    return pd.DataFrame(checked).drop_duplicates(ignore_index=True)


def plan_fits(grid: pd.DataFrame, method: Method) -> list[PlannedFit]:
    """Group the rows of `grid` that differ only in the method's path parameter, in the order that caret fits them."""
    candidates: list[Any] = grid.to_dict("records")
    path_parameter = method.path_parameter
    if path_parameter is None:
        return [PlannedFit(candidate, np.array([row]), [None]) for row, candidate in enumerate(candidates)]
    groups: dict[tuple[Any, ...], list[int]] = {}
    for row, candidate in enumerate(candidates):
        groups.setdefault(tuple(value for name, value in candidate.items() if name != path_parameter), []).append(row)
    values, fits = grid[path_parameter].tolist(), []
    for rows in groups.values():
        descending = sorted(rows, key=values.__getitem__, reverse=True)
        # The fitted row comes first. Sizes follow in descending order, and lambdas in the order of the grid.
        rows = descending if len(method.parameters) == 1 else sorted(rows, key=lambda row: row != descending[0])
        fits.append(PlannedFit(candidates[rows[0]], np.array(rows), [values[row] for row in rows]))
    return fits


def sort_by_complexity(grid: pd.DataFrame, method: Method) -> Ints:
    """The indices of the rows of `grid`, from the simplest model to the most complex."""
    keys = [-grid[key[1:]] if key.startswith("-") else grid[key] for key in reversed(method.order)]
    return np.lexsort(keys) if keys else np.arange(len(grid))
