"""Plots of coefficient paths and of cross-validation curves. It imports matplotlib, so import it lazily."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import hsv_to_rgb

from pyglmnet_compat._cv.curves import CvCurve
from pyglmnet_compat._solver.path import Path
from rcompat._output import (
    PALETTE,
    apply_style,
    draw_errors,
    draw_legend,
    draw_top_counts,
    format_number,
    get_axes,
    label_curve_ends,
    mark_choices,
    round_like_r,
)
from rcompat._runtime import Floats, Ints, check_bool, check_float, match_arg, warn_user

_MAX_PANEL_COUNT = 36
_ARGUMENTS = ("xvar", "label", "sign_lambda", "type_coef", "gamma", "se_bands")


def plot_path(
    path: Path,
    column_names: Sequence[str],
    response_names: list[str] | None,
    xvar: str,
    label: Any,
    sign_lambda: int,
    type_coef: str,
    ax: Any,
    style: dict[str, Any],
) -> Any:
    """See `GlmnetFit.plot`."""
    sign = _check_sign(sign_lambda)
    x, xlabel = _make_x_axis(path, match_arg(xvar, "xvar", ["lambda", "norm", "dev"]), sign)
    names = [column_names[column] for column in path.support]
    labels = None
    if isinstance(label, str):
        match_arg(label, "label", ["names"])
        labels = names
    elif check_bool(label, "label"):
        labels = [str(column + 1) for column in path.support]
    counts = np.count_nonzero(path.coefficients, axis=1)
    if match_arg(type_coef, "type_coef", ["coef", "2norm"]) == "2norm" and len(counts) > 1:
        panels = [
            ("Coefficient 2Norms", np.linalg.norm(path.coefficients, axis=0), round_like_r(counts.mean(axis=0), 1))
        ]
    else:
        responses = [f": Response {name}" for name in response_names or []] if len(counts) > 1 else [""]
        panels = [(f"Coefficients{name}", path.coefficients[k], counts[k]) for k, name in enumerate(responses)]

    grid, is_finite = _get_panel_axes(ax, len(panels)), np.isfinite(x)
    for panel, (ylabel, curves, sizes) in zip(grid, panels, strict=True):
        nonzero_columns = np.flatnonzero(curves.any(axis=1))
        colors = [PALETTE[k % len(PALETTE)] for k in range(len(nonzero_columns))]
        _draw_curves(
            panel,
            x[is_finite],
            curves[nonzero_columns][:, is_finite],
            colors,
            [names[k] for k in nonzero_columns],
            xlabel,
            ylabel,
            style,
        )
        if labels and len(nonzero_columns):
            ends, right = curves[nonzero_columns][:, is_finite][:, -1], bool(x[is_finite][-1] >= x[is_finite][0])
            label_curve_ends(panel, x[is_finite][-1], ends, [labels[k] for k in nonzero_columns], colors, right=right)
        draw_top_counts(panel, x, [f"{size:g}" for size in sizes])
    return grid[0] if len(grid) == 1 else grid


def plot_groups(path: Path, column_groups: Any, group: bool, log_l: bool, ax: Any, style: dict[str, Any]) -> Any:
    """A group lasso's coefficients, or with `group` each group's norm. A group has one colour."""
    group, log_l = check_bool(group, "group"), check_bool(log_l, "log_l")
    x = _compute_log_lambdas(path.lambdas, 1) if log_l else path.lambdas
    nonzero_columns = path.coefficients[0].any(axis=1)
    curves = path.coefficients[0, nonzero_columns]
    groups, members = np.unique(
        np.asarray(column_groups)[path.support[nonzero_columns]].astype(str), return_inverse=True
    )
    if group:
        curves = np.sqrt(np.equal.outer(np.arange(len(groups)), members) @ curves**2)
        members = np.arange(len(groups))
    ax, colors = get_axes(ax), [f"C{k}" for k in members]
    _draw_curves(ax, x, curves, colors, groups[members], "Log Lambda" if log_l else "Lambda", "Coefficients", style)
    return ax


def plot_cv(cv: CvCurve, index: Ints, name: str, sign_lambda: int, ax: Any, style: dict[str, Any]) -> Any:
    """A cross-validation curve with its error bars. `index` holds the positions to mark, from 1."""
    sign = _check_sign(sign_lambda)
    x, ax = _compute_log_lambdas(cv.lambda_, sign), get_axes(ax)
    points = draw_errors(ax, x, cv.cvm, cv.cvsd)
    mark_choices(ax, x[index - 1])
    apply_style(ax, points, _make_lambda_title(sign), name, style, _ARGUMENTS)
    draw_top_counts(ax, x, cv.nzero)
    return ax


def plot_relaxed_cv(
    curves: Sequence[CvCurve],
    gammas: Floats,
    index: Ints,
    name: str,
    sign_lambda: int,
    se_bands: bool,
    ax: Any,
    style: dict[str, Any],
) -> Any:
    """A cross-validation curve for each gamma. `index` is that of `RelaxedCv`."""
    sign, ax = _check_sign(sign_lambda), get_axes(ax)
    lines = []
    for curve, hue in zip(curves, np.linspace(1, 0.1, len(curves))[::-1], strict=True):
        x, color = _compute_log_lambdas(curve.lambda_, sign), hsv_to_rgb((hue, 1, 0.95))
        lines += ax.plot(x, curve.cvm, color=color)
        if se_bands:
            ax.fill_between(x, curve.cvlo, curve.cvup, color=color, alpha=0.08, linewidth=0)
    mark_choices(ax, [_compute_log_lambdas(curves[k].lambda_, sign)[position] for position, k in index - 1])
    apply_style(ax, lines, _make_lambda_title(sign), name, style, _ARGUMENTS)
    labels = [format_number(gamma, 3) for gamma in gammas]
    draw_legend(
        ax, lines, labels, title="\N{GREEK SMALL LETTER GAMMA}", ncols=math.ceil(len(lines) / 11), fontsize="small"
    )
    draw_top_counts(ax, x, curves[-1].nzero)
    return ax


def _check_sign(sign_lambda: Any) -> int:
    if abs(check_float(sign_lambda, "sign_lambda")) != 1:
        raise ValueError(f"sign_lambda must be 1 or -1, not {sign_lambda}.")
    return int(sign_lambda)


def _compute_log_lambdas(lambdas: Floats, sign: int) -> Floats:
    """NaN, which is not drawn, where lambda is 0."""
    is_positive = (lambdas > 0) & np.isfinite(lambdas)
    if not is_positive.any():
        raise ValueError("The fit has no positive lambda, so there is no path to draw against log(lambda).")
    return sign * np.log(np.where(is_positive, lambdas, np.nan))


def _make_lambda_title(sign: int) -> str:
    return "\N{MINUS SIGN}" * (sign < 0) + "Log(\N{GREEK SMALL LETTER LAMDA})"


def _make_x_axis(path: Path, xvar: str, sign: int) -> tuple[Floats, str]:
    if xvar == "norm":
        return abs(path.coefficients).sum(axis=(0, 1)), "L1 Norm"
    if xvar == "dev":
        return path.deviance_ratio, "Fraction Deviance Explained"
    return _compute_log_lambdas(path.lambdas, sign), _make_lambda_title(sign)


def _get_panel_axes(ax: Any, count: int) -> np.ndarray:
    """The caller's axes, one for each response, or those of a new figure."""
    if ax is not None or count == 1:
        given = np.array([get_axes(ax)] if count == 1 else [get_axes(each) for each in np.ravel(ax)])
        if len(given) < count:
            raise ValueError(f'ax must hold {count} Axes, one for each response. For one plot use type_coef="2norm".')
        return given[:count]
    if count > _MAX_PANEL_COUNT:
        raise ValueError(f'{count} responses are too many for one figure. Pass as many Axes, or type_coef="2norm".')
    from matplotlib import pyplot

    columns = count if count <= 3 else math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    figure = pyplot.figure(figsize=(4.8 * columns, 4 * rows), layout="constrained")
    return np.array([figure.add_subplot(rows, columns, k + 1) for k in range(count)])


def _draw_curves(
    ax: Any, x: Floats, curves: Floats, colors: list[str], names: Any, xlabel: str, ylabel: str, style: dict[str, Any]
) -> None:
    if not len(curves):
        warn_user(f"{ylabel}: all are zero at every lambda, so there are no curves to draw.")
    lines = ax.plot(x, curves.T, linewidth=1, marker="o" if len(x) == 1 else "")
    for line, color, name in zip(lines, colors, names, strict=True):
        line.set(color=color, label=name)
    apply_style(ax, lines, xlabel, ylabel, style, _ARGUMENTS)
