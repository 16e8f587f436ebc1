"""The six diagnostic plots of R's `plot.lm`."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rcompat._formula import ModelFrame
from rcompat._inputs import Factor, as_vector
from rcompat._output import LITERAL, PALETTE, get_axes, get_size_in_points
from rcompat._runtime import Floats, check_bool, check_int, warn_user
from rcompat._stats.influence import Influence
from rcompat._stats.lowess import compute_lowess

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PANEL_INCHES = (4.6, 4.0)
_LABEL_POINTS = 8
_GUIDE_STYLE: dict[str, Any] = {"color": "grey", "linestyle": ":", "linewidth": 0.8}
_CONTOUR_STYLE: dict[str, Any] = {"color": "grey", "linestyle": "--", "linewidth": 0.8}
_CONSTANT_LEVERAGE_TOLERANCE = 1e-10  # relative


class PlotOptions(NamedTuple):
    """The checked arguments of `plot` that the panels share."""

    label_count: int
    has_qq_line: bool
    cook_levels: Floats
    has_smoother: bool
    smoother_iterations: int


def read_plot_options(
    id_n: Any, qqline: Any, cook_levels: Any, add_smooth: Any, iter_smooth: Any, is_glm: bool
) -> PlotOptions:
    """Check the arguments of these names."""
    levels = np.empty(0) if cook_levels is None else as_vector(np.ravel(cook_levels), "cook_levels")
    if (levels <= 0).any():
        raise ValueError(f"cook_levels must be positive, but holds {levels.min():g}.")
    default_iterations = 0 if is_glm else 3
    return PlotOptions(
        check_int(0 if id_n is None else id_n, "id_n", 0),
        check_bool(qqline, "qqline"),
        levels,
        check_bool(add_smooth, "add_smooth"),
        check_int(default_iterations if iter_smooth is None else iter_smooth, "iter_smooth", 0),
    )


def read_labels(labels: Any, influence: Influence) -> list[str]:
    """Check that `labels` has one entry for each row used, and keep those of the rows that are plotted."""
    labels = np.ravel(np.asarray(labels, dtype=object))
    if len(labels) != len(influence.is_weighted):
        raise ValueError(f"labels_id has length {len(labels)}, but the fit used {len(influence.is_weighted)} rows.")
    return list(map(str, labels[influence.is_weighted]))


def draw_diagnostics(panels: DiagnosticPanels, which: Any, caption: Any, title: str, main: str, ax: Any) -> Any:
    """Draw the plots numbered `which` on `ax`, or on a new figure with the heading `title`."""
    numbers = sorted({check_int(number, "which", 1, 6) for number in np.asarray(which, dtype=object).ravel()})
    if not numbers:
        raise ValueError("which must have at least one number from 1 to 6.")
    captions = [caption] * 6 if caption is None or isinstance(caption, str) else list(np.ravel(caption))
    if len(captions) != 6:
        raise ValueError(f"caption must be one string, or six with one for each plot, not {len(captions)}.")
    axes = _make_panels(len(numbers), title) if ax is None else [get_axes(each) for each in np.ravel(ax)]
    if len(axes) != len(numbers):
        raise ValueError(f"ax must hold one Axes for each of the {len(numbers)} plots in which, but holds {len(axes)}.")
    if numbers != [1] and (count := np.count_nonzero(panels.influence.leverages == 1)):
        warn_user(f"The plots of standardized residuals and Cook's distances omit {count} rows with a leverage of 1.")
    for number, panel in zip(numbers, axes, strict=True):
        default_caption = panels.draw(number, panel)
        lines = [main, default_caption if captions[number - 1] is None else captions[number - 1]]
        panel.set_title("\n".join(str(line) for line in lines if line), **LITERAL)
    return axes[0] if len(axes) == 1 else np.array(axes)


def _make_panels(count: int, title: str) -> list[Axes]:
    from matplotlib import pyplot

    row_count = 1 if count < 4 else 2
    column_count = math.ceil(count / row_count)
    size = (_PANEL_INCHES[0] * column_count, _PANEL_INCHES[1] * row_count)
    figure = pyplot.figure(figsize=size, layout="constrained")
    figure.suptitle(title, fontsize="medium" if count > 1 else "small", **LITERAL)
    return [figure.add_subplot(row_count, column_count, number + 1) for number in range(count)]


@dataclass
class DiagnosticPanels:
    """The rows to plot. Each `_draw_*` method draws one panel and returns its caption."""

    influence: Influence
    eta: Floats
    labels: list[str]
    frame: ModelFrame
    options: PlotOptions

    def __post_init__(self) -> None:
        self._distances = self.influence.compute_cooks_distances()
        self._standardized = self.influence.standardize(self.influence.pearson_residuals)
        self._fitted_label = "Predicted values" if self.influence.is_glm else "Fitted values"
        self._standardized_label = "Std. Pearson resid." if self.influence.is_glm else "Standardized residuals"

    def draw(self, number: int, ax: Axes) -> str:
        """Draw the plot with R's `number`, and return its caption."""
        methods = [self._draw_residuals, self._draw_quantiles, self._draw_scale_location]
        methods += [self._draw_distances, self._draw_leverages, self._draw_distance_by_leverage]
        return methods[number - 1](ax)

    def _draw_residuals(self, ax: Axes) -> str:
        is_glm = self.influence.is_glm
        residuals = self.influence.pearson_residuals if is_glm else self.influence.response_residuals
        self._draw_points(ax, self.eta, residuals, np.abs(residuals))
        ax.axhline(0, **_GUIDE_STYLE)
        ax.set(xlabel=self._fitted_label, ylabel="Pearson Residuals" if is_glm else "Residuals")
        return "Residuals vs Fitted"

    def _draw_quantiles(self, ax: Axes) -> str:
        """Plot against normal quantiles; for a glm, the absolute deviance residuals against half-normal ones."""
        from scipy.special import ndtri

        is_glm = self.influence.is_glm
        residuals = self.influence.standardize(self.influence.deviance_residuals)
        residuals = np.abs(residuals) if is_glm else residuals
        count = np.count_nonzero(~np.isnan(residuals))
        correction = 3 / 8 if count <= 10 else 1 / 2  # R's plotting positions
        ranks = np.argsort(np.argsort(residuals, kind="stable"))
        probabilities = np.append((ranks + 1 - correction) / (count + 1 - 2 * correction), [0.25, 0.75])
        quantiles = ndtri((1 + probabilities) / 2 if is_glm else probabilities)
        self._draw_points(ax, quantiles[:-2], residuals, np.abs(residuals), can_smooth=False)
        if self.options.has_qq_line and count:
            first, third = zip(quantiles[-2:], np.nanquantile(residuals, [0.25, 0.75]), strict=True)
            ax.axline(first, third, **_GUIDE_STYLE)
        ax.set(xlabel="Theoretical Quantiles", ylabel="|Std. Deviance resid.|" if is_glm else self._standardized_label)
        return "Q-Q Residuals"

    def _draw_scale_location(self, ax: Axes) -> str:
        roots = np.sqrt(np.abs(self._standardized))
        self._draw_points(ax, self.eta, roots, roots)
        ax.set(xlabel=self._fitted_label, ylabel=f"\N{SQUARE ROOT}|{self._standardized_label}|", ylim=(0, None))
        return "Scale-Location"

    def _draw_distances(self, ax: Axes) -> str:
        numbers = np.arange(1.0, len(self.labels) + 1)
        ax.vlines(numbers, 0, self._distances, color="black", linewidth=0.8)
        ax.margins(y=0.08)
        self._label_extremes(ax, numbers, self._distances, self._distances)
        ax.set(xlabel="Obs. number", ylabel="Cook's distance")
        return "Cook's distance"

    def _draw_leverages(self, ax: Axes) -> str:
        leverages = self.influence.leverages
        ax.axhline(0, **_GUIDE_STYLE)
        ax.set_ylabel(self._standardized_label)
        factors = {
            name: value
            for name in self.frame.terms.used_variables
            if isinstance(value := self.frame.get_variable(name), Factor)
        }
        if factors and np.ptp(leverages) <= _CONSTANT_LEVERAGE_TOLERANCE * leverages.mean():
            return self._draw_factor_levels(ax, factors)
        ax.axvline(0, **_GUIDE_STYLE)
        self._draw_points(ax, leverages, self._standardized, self._distances)
        ax.set(xlabel="Leverage", xlim=ax.get_xlim(), ylim=ax.get_ylim())
        grid = np.linspace(0, min(ax.get_xlim()[1], 1), 201)[1:]
        for index, level in enumerate(self.options.cook_levels):
            contour = np.sqrt(level * self.influence.rank * (1 - grid) / grid)
            for sign in (1, -1):
                ax.plot(grid, sign * contour, label=None if index or sign < 0 else "Cook's distance", **_CONTOUR_STYLE)
                _annotate(ax, f"{level:g}", (grid[-1], sign * contour[-1]), color="grey")
        if len(self.options.cook_levels):
            ax.legend(loc="lower left", frameon=False, fontsize=_LABEL_POINTS, labelcolor="grey")
        return "Residuals vs Leverage"

    def _draw_factor_levels(self, ax: Axes, factors: dict[str, Factor]) -> str:
        """Plot against the combinations of levels, with a tick at the centre of each level of the first factor."""
        positions, cell_count = np.zeros(len(self.labels)), 1
        for factor in factors.values():
            positions = positions * len(factor.levels) + factor.codes[self.influence.is_weighted]
            cell_count *= len(factor.levels)
        self._draw_points(ax, positions, self._standardized, self._distances)
        name, first = next(iter(factors.items()))
        edges = np.linspace(-0.5, cell_count - 0.5, len(first.levels) + 1)
        for edge in edges:
            ax.axvline(edge, **_CONTOUR_STYLE)
        ax.set_xticks((edges[1:] + edges[:-1]) / 2, first.levels, **LITERAL)
        ax.set_xlabel(f"Factor Level Combinations ({name})", **LITERAL)
        return "Constant Leverage:\nResiduals vs Factor Levels"

    def _draw_distance_by_leverage(self, ax: Axes) -> str:
        """Plot against h / (1 - h), where rows of equal absolute standardized residual lie on a line through 0."""
        from matplotlib.ticker import MaxNLocator

        odds = self.influence.leverages / self.influence.complements
        self._draw_points(ax, odds, self._distances, self._distances)
        ax.set(xlim=(0, ax.get_xlim()[1]), ylim=(0, ax.get_ylim()[1]))
        right, top = ax.get_xlim()[1], ax.get_ylim()[1]
        locator = MaxNLocator(6, steps=[1, 2, 5, 10])
        largest_residual = np.fmax.reduce(np.abs(self._standardized), initial=1.0)
        for residual in np.asarray(locator.tick_values(0, largest_residual))[1:]:
            slope = residual**2 / max(self.influence.rank, 1)
            end = min(right, 0.96 * top / slope)
            ax.plot([0, end], [0, slope * end], **_CONTOUR_STYLE)
            _annotate(ax, f"{residual:g}", (end, slope * end), color="grey")
        largest_leverage = right / (1 + right)
        ticks = np.array([tick for tick in locator.tick_values(0, largest_leverage) if tick <= largest_leverage])
        ax.set_xticks(ticks / (1 - ticks), [f"{tick:g}" for tick in ticks])
        ax.set(xlabel="Leverage $h_{ii}$", ylabel="Cook's distance")
        return "Cook's dist vs Leverage* h / (1 - h)"

    def _draw_points(self, ax: Axes, x: Floats, y: Floats, extremeness: Floats, can_smooth: bool = True) -> None:
        is_finite = np.isfinite(x) & np.isfinite(y)
        ax.plot(x[is_finite], y[is_finite], "o", color="black", fillstyle="none", markersize=4, markeredgewidth=0.7)
        if can_smooth and self.options.has_smoother and is_finite.any():
            curve = compute_lowess(x[is_finite], y[is_finite], self.options.smoother_iterations)
            ax.plot(*curve, color=PALETTE[1], linewidth=1)
        ax.margins(y=0.08)
        self._label_extremes(ax, x, y, extremeness)

    def _label_extremes(self, ax: Axes, x: Floats, y: Floats, extremeness: Floats) -> None:
        """Label the most extreme points, each on the side nearer the middle and below any label in its way."""
        middle, size = np.mean(ax.get_xlim()), np.array(get_size_in_points(ax))
        scale = size / [np.ptp(ax.get_xlim()), np.ptp(ax.get_ylim())]
        indices = np.argsort(-extremeness, kind="stable")[: self.options.label_count]
        boxes: list[tuple[float, float, float]] = []  # each label's centre and width, in points
        for index in sorted(indices[np.isfinite(y[indices])], key=lambda index: -y[index]):
            direction, width = 1 if x[index] < middle else -1, 0.6 * _LABEL_POINTS * len(self.labels[index])
            center, height = x[index] * scale[0] + direction * width / 2, y[index] * scale[1]
            for other_center, other_height, other_width in sorted(boxes, key=lambda box: -box[1]):
                if (
                    abs(center - other_center) < (width + other_width) / 2
                    and abs(height - other_height) < _LABEL_POINTS
                ):
                    height = other_height - _LABEL_POINTS - 1
            boxes.append((center, height, width))
            _annotate(ax, self.labels[index], (x[index], y[index]), (4 * direction, height - y[index] * scale[1]))


def _annotate(ax: Axes, text: str, point: Any, offset: tuple[float, float] = (4, 0), color: str = "black") -> None:
    """Write `text` at `offset` points from `point`, extending away from it."""
    alignment = "left" if offset[0] > 0 else "right"
    style: dict[str, Any] = {"ha": alignment, "va": "center", "fontsize": _LABEL_POINTS, "color": color}
    ax.annotate(text, point, offset, textcoords="offset points", **style, **LITERAL)
