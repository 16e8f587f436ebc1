"""Plot elements shared by all fits. matplotlib is imported only once something is drawn."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from rcompat._runtime.types import Floats
from rcompat._runtime.validation import suggest_name

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.legend import Legend
    from matplotlib.lines import Line2D

# The colours that R's matplot cycles through.
PALETTE = ("#000000", "#DF536B", "#61D04F", "#2297E6", "#28E2E5", "#CD0BBC")

# Text properties for user-supplied text, in which "$" must stay a dollar sign.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}

_LABEL_POINTS = 8


def get_axes(ax: Axes | None, figsize: tuple[float, float] | None = None) -> Axes:
    """The caller's axes, or those of a new pyplot figure."""
    if ax is None:
        from matplotlib import pyplot

        return pyplot.subplots(figsize=figsize, layout="constrained")[1]
    from matplotlib.axes import Axes

    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, not a {type(ax).__name__}.")
    return ax


def get_size_in_points(ax: Axes) -> tuple[float, float]:
    """The width and height of the plotting area, to compare with font sizes."""
    return ax.bbox.width * 72 / ax.figure.dpi, ax.bbox.height * 72 / ax.figure.dpi


def apply_style(
    ax: Axes, lines: Sequence[Line2D], xlabel: str, ylabel: str, style: dict[str, Any], parameters: Sequence[str]
) -> None:
    """Label the axes and apply the user's options: R's titles and limits, and matplotlib's line properties.

    `parameters` are the other arguments of the plot method, which are suggested for an unknown option.
    """
    from matplotlib.lines import Line2D

    style = dict(style)
    ax.set_xlabel(style.pop("xlab", xlabel), **LITERAL)
    ax.set_ylabel(style.pop("ylab", ylabel), **LITERAL)
    if "main" in style:
        ax.set_title(style.pop("main"), **LITERAL)
    ax.set(**{name: style.pop(name) for name in ("xlim", "ylim") if name in style})
    if unknown := [name for name in style if not hasattr(Line2D, f"set_{name}")]:
        suggestion = suggest_name(unknown[0], [*parameters, "main", "xlab", "ylab", "xlim", "ylim"])
        raise TypeError(
            f"plot() has no argument {unknown[0]!r}.{suggestion} Curves take matplotlib's "
            "line properties, such as color and linewidth."
        )
    for line in lines:
        line.set(**style)


def draw_legend(ax: Axes, handles: Sequence[Artist], labels: Sequence[str], **style: Any) -> Legend:
    """A legend that shows each label as it is, even one with a dollar sign or a leading underscore."""
    legend = ax.legend(handles, ["label"] * len(labels), **style)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **LITERAL)
    return legend


def separate_positions(positions: ArrayLike, gap: float, low: float, high: float) -> Floats:
    """Move positions as little as possible so that they keep their order, `gap` apart, from `low` to `high`."""
    from scipy.optimize import isotonic_regression

    requested = np.asarray(positions, dtype=np.float64)
    order = np.argsort(requested, kind="stable")
    steps = gap * np.arange(len(requested))
    adjusted = np.empty_like(requested)
    adjusted[order] = steps + np.clip(isotonic_regression(requested[order] - steps).x, low, high - steps.max(initial=0))
    return adjusted


def label_curve_ends(
    ax: Axes, x: float, heights: ArrayLike, labels: Sequence[str], colors: Sequence[Any], *, right: bool = True
) -> None:
    """Label curves that end at `x`, clear of each other. If not all fit, those farthest from zero are labelled."""
    ends = np.asarray(heights, dtype=np.float64)
    width, height = get_size_in_points(ax)
    line_height = 1.15 * _LABEL_POINTS
    shown = np.argsort(-np.abs(ends), kind="stable")[: max(int(height / line_height) - 1, 1)]
    low, high = ax.get_ylim()
    gap = (high - low) * line_height / height
    side = 1 if right else -1

    # Widen the axis by the fraction that the longest label and its leader line occupy.
    margin_fraction = min((18 + 0.62 * _LABEL_POINTS * max((len(labels[k]) for k in shown), default=0)) / width, 0.5)
    opposite_limit = ax.get_xlim()[0 if right else 1]
    ax.set_xlim(*sorted((opposite_limit, opposite_limit + (x - opposite_limit) / (1 - margin_fraction))))
    start = x + (x - opposite_limit) / (1 - margin_fraction) * 12 / width
    for k, label_height in zip(shown, separate_positions(ends[shown], gap, low + gap / 2, high - gap / 2), strict=True):
        leader = {"arrowstyle": "-", "color": colors[k], "linewidth": 0.5, "linestyle": ":", "shrinkA": 0}
        ax.annotate(
            labels[k],
            (x, ends[k]),
            (start, label_height),
            ha="left" if right else "right",
            va="center",
            fontsize=_LABEL_POINTS,
            arrowprops=leader | {"relpos": ((1 - side) / 2, 0.5), "patchA": None},
            **LITERAL,
        )


def draw_top_counts(ax: Axes, x: ArrayLike, counts: ArrayLike) -> None:
    """Write above the plot the model's size at `x`, from left to right omitting labels that would overlap."""
    positions, labels = np.asarray(x, dtype=np.float64), [str(count) for count in np.asarray(counts).tolist()]
    left, right = ax.get_xlim()
    min_distance = abs(right - left) * (14 + 6.5 * max(map(len, labels), default=0)) / get_size_in_points(ax)[0]
    kept: list[int] = []
    for k in np.argsort(positions, kind="stable"):
        if np.isfinite(positions[k]) and (not kept or positions[k] - positions[kept[-1]] >= min_distance):
            kept.append(k)
    top = ax.secondary_xaxis("top")
    top.set_xticks(positions[kept], [labels[k] for k in kept])


def draw_errors(ax: Axes, x: ArrayLike, cvm: ArrayLike, cvsd: ArrayLike) -> list[Line2D]:
    """Draw cross-validated errors as R does, each with a bar of one standard error, and return their line of points."""
    ax.errorbar(x, cvm, yerr=cvsd, fmt="none", ecolor="darkgrey", elinewidth=0.8, capsize=2.5, capthick=0.8)
    return ax.plot(x, cvm, "o", color="red", markersize=3.5, zorder=3)


def mark_choices(ax: Axes, positions: Iterable[float]) -> None:
    """A dotted line at each model that cross-validation chose."""
    for position in positions:
        ax.axvline(position, color="black", linestyle=":", linewidth=1)
