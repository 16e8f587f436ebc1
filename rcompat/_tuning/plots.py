"""The plot of a `train` fit."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from rcompat._output import LITERAL, draw_legend, get_axes
from rcompat._tuning.printing import format_values

_COLORS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#F0E442", "#CC79A7")  # Okabe and Ito's, as in R
_LINE_STYLES = ("-", "--", ":", "-.")
_LEGEND_DIGITS = 4
_MAX_LEGEND_COLUMNS = 5
_SCHEME_LABELS = {
    "boot": "(Bootstrap)",
    "cv": "(Cross-Validation)",
    "repeatedcv": "(Repeated Cross-Validation)",
    "LOOCV": "Leave-One-Out Cross-Validation",
}


def plot_results(results: pd.DataFrame, labels: Mapping[str, str], metric: str, scheme: str, ax: Any) -> Any:
    """Draw `metric` against the parameter with the most values, with a line for each value of another that varies."""
    varying = sorted(
        (name for name in labels if results[name].nunique() > 1), key=lambda name: -results[name].nunique()
    )
    if not varying:
        raise ValueError("plot() needs a tuning parameter with more than one value, and this fit has none.")
    groups = list(results.groupby(varying[1])) if len(varying) > 1 else [(None, results)]
    ax, lines = get_axes(ax), []
    for index, (_, group) in enumerate(groups):
        cycle, color_index = divmod(index, len(_COLORS))
        style = {"color": _COLORS[color_index], "linestyle": _LINE_STYLES[cycle % len(_LINE_STYLES)], "linewidth": 1}
        lines += ax.plot(group[varying[0]], group[metric], marker="o", markersize=4, fillstyle="none", **style)
    ax.grid(color="0.9")
    if results[varying[0]].dtype.kind != "f":
        ax.locator_params(axis="x", integer=True)
    ax.set_xlabel(labels[varying[0]], **LITERAL)
    ax.set_ylabel(f"{metric} {_SCHEME_LABELS[scheme]}", **LITERAL)
    if len(varying) > 1:
        values = [format_values([value], _LEGEND_DIGITS)[0] for value, _ in groups]
        position = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": min(len(values), _MAX_LEGEND_COLUMNS)}
        draw_legend(ax, lines, values, title=labels[varying[1]], frameon=False, fontsize="small", **position)
    return ax
