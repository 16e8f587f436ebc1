"""The plot of survival curves."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rcompat._output import PALETTE, apply_style, draw_legend, get_axes
from rcompat._runtime import Floats, check_bool, check_float, check_int, match_arg
from rcompat._survival.curve import Curve
from rcompat._survival.limits import compute_normal_quantile

_MAX_LEGEND_ENTRIES = 10  # as many as matplotlib has colors
_LINE_TYPES = ("solid", "dashed", "dotted", "dashdot", (0, (7, 3)), (0, (2, 2, 6, 2)))
_COLORS = (*PALETTE, "#F5C710", "#9E9E9E")
_PARAMETERS = ("conf_int", "mark_time", "fun", "log", "xscale", "xmax", "col", "lty", "lwd")
# For each `fun`: the transformation of the survival probability, the axis title and the logarithmic axes.
_TRANSFORMS: dict[str, tuple[Callable[[Floats], Floats], str, str]] = {
    **dict.fromkeys(("surv", "S", "identity"), (np.positive, "Survival", "")),
    **dict.fromkeys(("event", "F"), (lambda surv: 1 - surv, "Probability of an event", "")),
    "pct": (lambda surv: 100 * surv, "Survival (%)", ""),
    "log": (np.positive, "Survival", "y"),
    "cumhaz": (lambda surv: -np.log(surv), "Cumulative hazard", ""),
    "cloglog": (lambda surv: np.log(-np.log(surv)), "log(-log(survival))", "x"),
}


@np.errstate(divide="ignore", invalid="ignore")
def plot_curves(
    curves: Sequence[Curve], conf_int: Any, mark_time: Any, fun: Any, log: Any, xscale: Any, ax: Any, style: Any
) -> Any:
    """Draw `curves`. `SurvivalCurves.plot` describes the arguments."""
    name = None if callable(fun) else match_arg(fun or "surv", "fun", list(_TRANSFORMS))
    transform, ylabel, log_axes = (fun, "", "") if name is None else _TRANSFORMS[name]
    log_axes += match_arg(log, "log", ("x", "y", "xy")) if isinstance(log, str) else "y" * check_bool(log, "log")
    has_limits = len(curves) == 1 if conf_int is None else check_bool(conf_int, "conf_int")
    mark_time, xscale = check_bool(mark_time, "mark_time"), check_float(xscale, "xscale", 1e-300)
    style = dict(style)
    if "xmax" in style:
        style.setdefault("xlim", (None, check_float(style.pop("xmax"), "xmax") / xscale))
    properties = _read_line_properties(style)
    ax, lines, limit_lines = get_axes(ax), [], []
    for curve, line_properties in zip(curves, properties, strict=False):
        times = np.append(curve.start_time, curve.time) / xscale
        heights = _compute_heights(curve, transform, name == "cumhaz")
        lines += ax.step(times, heights[0], where="post", **line_properties)
        color = lines[-1].get_color()
        for limit in heights[1:] if has_limits else ():
            limit_style = {"linestyle": "dashed"} | line_properties | {"color": color}
            limit_lines += ax.step(times, limit, where="post", **limit_style)
        if mark_time:
            censored = np.flatnonzero(curve.values["n_censor"] > 0) + 1
            # As in R, a mark at an event time lies halfway down the step.
            marks = (heights[0][censored - 1] + heights[0][censored]) / 2
            limit_lines += ax.plot(times[censored], marks, "+", color=color)
    for axis in set(log_axes):
        set_log_scale(ax, axis)
    if transform is np.positive and "y" not in log_axes:
        ax.set_ylim(-0.04, 1.04)
    apply_style(ax, lines + limit_lines, "Time", ylabel, style, _PARAMETERS)
    if 1 < len(lines) <= _MAX_LEGEND_ENTRIES:
        draw_legend(ax, lines, [curve.name for curve in curves], fontsize="small")
    return ax


def set_log_scale(ax: Any, axis: str) -> None:
    """Make the "x" or "y" axis logarithmic, with plain numbers as its labels."""
    from matplotlib import ticker

    getattr(ax, f"set_{axis}scale")("log", nonpositive="mask" if axis == "x" else "clip")
    target = getattr(ax, f"{axis}axis")
    low, high = target.get_view_interval()
    target.set_major_locator(ticker.LogLocator(subs=(1,) if high > 1e4 * low else (1, 2, 5)))
    target.set_major_formatter("{x:g}")
    target.set_minor_formatter("{x:g}" if high < 4 * low else ticker.NullFormatter())


def _compute_heights(curve: Curve, transform: Callable[[Floats], Floats], is_cumhaz: bool) -> list[Floats]:
    """Return the heights of the curve, followed by those of its limits if it has any."""
    fields = ["surv", "lower", "upper"] if "lower" in curve.values else ["surv"]
    heights = [transform(curve.prepend_initial_value(field)) for field in fields]
    if is_cumhaz:
        heights[0] = curve.prepend_initial_value("cumhaz")
        if curve.level is not None:
            margins = compute_normal_quantile(curve.level) * curve.prepend_initial_value("std_chaz")
            ratios = np.exp(np.where(heights[0] > 0, margins / heights[0], 0))  # symmetric on the log scale, as in R
            heights[1:] = heights[0] / ratios, heights[0] * ratios
    return heights


def _read_line_properties(style: dict[str, Any]) -> Any:
    """Remove R's `col`, `lty` and `lwd` from `style`, and return matplotlib's properties for each curve in turn."""
    choices: dict[str, list[Any]] = {"linewidth": [check_float(lwd, "lwd", 0) for lwd in _as_list(style.pop("lwd", 1))]}
    for argument, name, numbered in (("col", "color", _COLORS), ("lty", "linestyle", _LINE_TYPES)):
        if argument in style:
            choices[name] = [
                value if isinstance(value, str) else numbered[(check_int(value, argument, 1) - 1) % len(numbered)]
                for value in _as_list(style.pop(argument))
            ]
    return (
        dict(zip(choices, values, strict=True)) for values in zip(*map(itertools.cycle, choices.values()), strict=True)
    )


def _as_list(value: Any) -> list[Any]:
    if not np.size(np.asarray(value, dtype=object)):
        raise ValueError("col, lty and lwd need at least one value.")
    return [value] if np.isscalar(value) else list(value)
