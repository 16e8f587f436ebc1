"""The plots of subset searches. This module imports matplotlib, so it is imported only to draw."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colors, pyplot, ticker
from matplotlib.axes import Axes

from pyleaps._subsets.criteria import Criterion
from rcompat._output import LITERAL, draw_errors, format_number, get_axes, get_size_in_points, mark_choices, signif
from rcompat._runtime import Bools, Floats, Ints

_GREYS = [str(level) for level in np.linspace(0, 0.9, 10)]
_MAX_SHOWN_COLUMNS = 60  # with more columns than this, those in no model are left out
_MAX_FONT_SIZE, _MIN_FONT_SIZE = 10.0, 6.0
_SIZE_LABEL = "Number of variables"
_TITLES = {"cp": "Cp", "bic": "BIC", "adjr2": "Adjusted R²", "rsq": "R²", "r2": "R²", "rss": "RSS"}


def plot_models(
    members: Bools, xnames: list[str], criterion: Criterion, labels: Any, main: Any, col: Any, ax: Any
) -> Axes:
    """A row for each model, from worst at the bottom to best on top, shaded where it has a column."""
    scale, values, sign = criterion
    names, colormap = _read_labels(labels, xnames), _make_colormap(col)
    rows = np.argsort(-sign * values, kind="stable")
    rows = rows[~np.isnan(values[rows])]
    members = members[rows]
    columns = np.flatnonzero(members.any(axis=0) | (len(names) <= _MAX_SHOWN_COLUMNS))
    losses = sign * values[rows]
    finite = losses[np.isfinite(losses)]  # an exact fit has a BIC of minus infinity
    shades = np.interp(losses, (finite.min(), finite.max()), (0, 1)) if np.unique(finite).size > 1 else 0 * rows

    ax = get_axes(ax, (np.clip(1.5 + 0.11 * len(columns), 6.4, 36), np.clip(2 + 0.11 * len(rows), 4.8, 12)))
    grid = np.ma.masked_array(np.repeat(shades[:, None], len(columns), axis=1), ~members[:, columns])
    ax.imshow(grid, cmap=colormap, vmin=0, vmax=1, origin="lower", aspect="auto", interpolation="nearest")
    ax.set_ylabel(scale)
    if len(columns) < len(names):
        ax.set_xlabel(f"{len(names) - len(columns)} columns that are in no model are not shown")
    if main is not None:
        ax.set_title(str(main), **LITERAL)
    width, height = get_size_in_points(ax)
    ticks, font_size = _choose_ticks(len(columns), width)
    ax.set_xticks(ticks, [names[column] for column in columns[ticks]], rotation=90, fontsize=font_size, **LITERAL)
    ticks, font_size = _choose_ticks(len(rows), 0.8 * height)  # the column labels use the remaining height
    ticks = len(rows) - 1 - ticks
    ax.set_yticks(ticks, [format_number(value) for value in signif(values[rows[ticks]], 2)], fontsize=font_size)
    return ax


def _choose_ticks(count: int, points: float) -> tuple[Ints, float]:
    """The indices of the labels that fit along an axis `points` long, out of `count`, and their font size."""
    font_size = min(max(points / count, _MIN_FONT_SIZE), _MAX_FONT_SIZE)
    return np.arange(0, count, math.ceil(_MIN_FONT_SIZE * count / points)), font_size


def _read_labels(labels: Any, xnames: list[str]) -> list[str]:
    names = xnames if labels is None else [str(label) for label in np.asarray(labels, dtype=object).ravel()]
    if len(names) != len(xnames):
        raise ValueError(f"labels must have one entry for each of the {len(xnames)} in fit.xnames, not {len(names)}.")
    return names


def _make_colormap(col: Any) -> colors.Colormap:
    try:
        shades = colors.to_rgba_array(_GREYS if col is None else col)
    except (TypeError, ValueError):
        shades = np.empty(0)
    if not len(shades):
        raise ValueError("col must be a matplotlib colour or a sequence of them, such as ['navy', 'lightblue'].")
    return colors.ListedColormap(shades)


def plot_criteria(sizes: Ints, criteria: Sequence[Criterion], ax: Any) -> np.ndarray:
    """A panel for each criterion, with a line through the best model of each size."""
    if not criteria:
        raise ValueError("scale must name at least one criterion.")
    if ax is None:
        ax = pyplot.subplots(1, len(criteria), figsize=(1 + 3.4 * len(criteria), 3.6), layout="constrained")[1]
    panels = np.asarray(ax, dtype=object).ravel()
    if len(panels) != len(criteria):
        raise ValueError(f"ax must hold one Axes for each of the {len(criteria)} criteria; scale='bic' draws just one.")
    is_best_of_size = np.diff(sizes, prepend=0) > 0
    for panel, criterion in zip(map(get_axes, panels), criteria, strict=True):
        values, best = criterion.values, criterion.find_best_index()
        panel.plot(sizes[is_best_of_size], values[is_best_of_size], "o-", color="black", markersize=3, linewidth=1)
        panel.plot(sizes[~is_best_of_size], values[~is_best_of_size], ".", color="darkgrey", zorder=1)
        panel.plot(sizes[best], values[best], "o", color="red", label=f"best size: {sizes[best]}")
        panel.set(xlabel=_SIZE_LABEL, ylabel=_TITLES[criterion.name.lower()])
        panel.xaxis.set_major_locator(ticker.MaxNLocator("auto", integer=True, min_n_ticks=1))
        panel.legend()
    return panels


def plot_cv_errors(sizes: Ints, cvm: Floats, cvsd: Floats, chosen_sizes: tuple[int, int], ax: Any) -> Axes:
    """The cross-validated error against size."""
    ax = get_axes(ax)
    draw_errors(ax, sizes, cvm, cvsd)
    mark_choices(ax, chosen_sizes)
    ax.set(xlabel=_SIZE_LABEL, ylabel="Mean-Squared Error")
    ax.xaxis.set_major_locator(ticker.MaxNLocator("auto", integer=True, min_n_ticks=1))
    return ax
