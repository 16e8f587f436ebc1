"""The plot of scaled Schoenfeld residuals against time."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rcompat._output import apply_style, format_number, get_axes, signif
from rcompat._runtime import Floats
from rcompat._survival.curve_plot import set_log_scale

_MAX_PANEL_COLUMNS = 3
_PARAMETERS = ("resid", "se", "df", "nsmo", "var", "hr")


class ResidualSmoother(NamedTuple):
    """One term's residuals, and a least squares natural cubic spline through them at the points `grid`."""

    residuals: Floats
    grid: Floats
    curve: Floats
    errors: Floats

    @classmethod
    def fit(cls, x: Floats, residuals: Floats, variance: float, df: int, point_count: int) -> "ResidualSmoother":
        """Fit `df` coefficients, with knots at quantiles of `x` and the grid together, as R places them."""
        from scipy.interpolate import CubicSpline

        grid, is_known = np.linspace(x.min(), x.max(), point_count), ~np.isnan(residuals)
        knots = np.unique(np.quantile(np.concatenate([grid, x]), np.linspace(0, 1, df)))
        basis = CubicSpline(knots, np.eye(len(knots)), bc_type="natural")
        design, grid_design = basis(x[is_known]), basis(grid)
        if np.linalg.matrix_rank(design) < df:
            raise ValueError(f"There are too few distinct event times for a spline with df={df}. Use a smaller df.")
        smoother = grid_design @ np.linalg.inv(design.T @ design)
        errors = np.sqrt(variance * (smoother * grid_design).sum(axis=1))
        return cls(residuals, grid, smoother @ (residuals[is_known] @ design), errors)


def draw_residual_panels(
    smoothers: Mapping[str, ResidualSmoother],
    x: Floats,
    times: Floats,
    transform: str,
    ax: Any,
    style: dict[str, Any],
    *,
    resid: bool,
    se: bool,
    hr: bool,
) -> Any:
    """Draw a panel for each term. `CoxZph.plot` describes the arguments."""
    panels = _get_panels(ax, len(smoothers))
    to_x, to_y = np.exp if transform == "log" else np.positive, np.exp if hr else np.positive
    for panel, (name, smoother) in zip(panels, smoothers.items(), strict=True):
        if resid:
            panel.plot(to_x(x), to_y(smoother.residuals), "o", color="black", markerfacecolor="none", markersize=4)
        lines = panel.plot(to_x(smoother.grid), to_y(smoother.curve), color="black", linewidth=1)
        for margin in (2 * smoother.errors, -2 * smoother.errors) if se else ():
            lines += panel.plot(to_x(smoother.grid), to_y(smoother.curve + margin), "--", color="black", linewidth=1)
        if hr:
            set_log_scale(panel, "y")
        if transform == "log":
            set_log_scale(panel, "x")
        elif transform != "identity":
            _label_times(panel, x, times)
        apply_style(panel, lines, "Time", f"{'HR' if hr else 'Beta'}(t) for {name}", style, _PARAMETERS)
    return panels[0] if len(panels) == 1 else np.array(panels)


def _get_panels(ax: Any, count: int) -> list[Any]:
    if ax is not None or count == 1:
        panels = [get_axes(panel) for panel in np.ravel(ax)]
        if len(panels) != count:
            raise ValueError(f"ax has {len(panels)} Axes for {count} terms. Pass one for each, or choose with var.")
        return panels
    from matplotlib import pyplot

    column_count = min(math.ceil(math.sqrt(count)), _MAX_PANEL_COLUMNS)
    row_count = math.ceil(count / column_count)
    figure = pyplot.figure(figsize=(4.2 * column_count, 3.4 * row_count), layout="constrained")
    return [figure.add_subplot(row_count, column_count, number + 1) for number in range(count)]


def _label_times(panel: Any, x: Floats, times: Floats) -> None:
    """Put eight round times, about evenly spaced, on an axis of transformed time."""
    distinct_times, first = np.unique(times, return_index=True)
    order = np.argsort(x[first])
    even_positions = np.linspace(x.min(), x.max(), 17)[1::2]
    round_times = np.unique(signif(np.interp(even_positions, x[first][order], distinct_times[order]), 2))
    panel.set_xticks(np.interp(round_times, distinct_times, x[first]), [format_number(time) for time in round_times])
