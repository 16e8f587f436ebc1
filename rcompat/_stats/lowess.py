"""Cleveland's (1979) robust locally weighted regression, with R's default span, for the diagnostic plots."""

import numpy as np

from rcompat._runtime import Floats

_SPAN = 2 / 3
_ANCHOR_SPACING = 0.01  # relative to the range of x; the curve is interpolated between anchors
_MIN_RELATIVE_SPREAD = 1e-3  # a neighbourhood with a smaller spread, relative to the range of x, gets a constant fit
_MIN_RELATIVE_SCALE = 1e-7  # robustness iterations stop once the median residual is this small beside the mean one


def compute_lowess(x: Floats, y: Floats, iterations: int) -> tuple[Floats, Floats]:
    """The sorted `x` and the smoothed `y`, after `iterations` of reweighting by Tukey's biweight."""
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    anchors, robustness_weights = _choose_anchors(x), np.ones(len(x))
    for _ in range(iterations + 1):
        smoothed = np.interp(x, x[anchors], [_fit_local_line(x, y, robustness_weights, index) for index in anchors])
        errors = np.abs(y - smoothed)
        cutoff = 6 * np.median(errors)
        if cutoff <= _MIN_RELATIVE_SCALE * errors.mean():
            break
        robustness_weights = (1 - np.minimum(errors / cutoff, 1) ** 2) ** 2
    return x, smoothed


def _choose_anchors(x: Floats) -> list[int]:
    """Indices of distinct values of the sorted `x`: each is the last within the spacing of the previous one."""
    spacing, anchors = _ANCHOR_SPACING * (x[-1] - x[0]), [0]
    while x[anchors[-1]] < x[-1]:
        next_distinct, after_spacing = np.searchsorted(x, x[anchors[-1]] + np.array([0, spacing]), side="right")
        anchors.append(int(max(next_distinct, after_spacing - 1)))
    return anchors


def _fit_local_line(x: Floats, y: Floats, robustness_weights: Floats, index: int) -> float:
    """The value at `x[index]` of the line fitted to its nearest neighbours with tricube weights."""
    distances = np.abs(x - x[index])
    neighbour_count = min(len(x), max(2, int(_SPAN * len(x) + 1e-7)))
    radius = np.partition(distances, neighbour_count - 1)[neighbour_count - 1]
    weights = robustness_weights * ((1 - np.minimum(distances / radius, 1) ** 3) ** 3 if radius else distances == 0)
    if not weights.any():
        return float(y[index])
    weights /= weights.sum()
    deviations = x - weights @ x
    variance = weights @ deviations**2
    if np.sqrt(variance) <= _MIN_RELATIVE_SPREAD * (x[-1] - x[0]):
        return float(weights @ y)
    return float(weights @ y + deviations[index] * (weights @ (deviations * y)) / variance)
