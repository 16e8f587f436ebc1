import itertools

import numpy as np
import pytest
from matplotlib.text import Text

from rcompat._output.plotting import (
    draw_errors,
    draw_legend,
    draw_top_counts,
    get_axes,
    label_curve_ends,
    mark_choices,
    separate_positions,
)

BAD_MARKUP = r"$\nonsense{$"


def assert_no_overlap(ax, texts):
    ax.figure.draw_without_rendering()
    boxes = [Text.get_window_extent(text) for text in texts]
    assert len(boxes) > 1
    assert not any(first.overlaps(second) for first, second in itertools.combinations(boxes, 2))
    return boxes


def test_axes_are_the_callers_or_new():
    ax = get_axes(None)
    assert get_axes(ax) is ax
    assert get_axes(None).figure is not ax.figure
    with pytest.raises(TypeError, match="ax must be one matplotlib Axes"):
        get_axes(ax.figure)


def test_only_overlapping_positions_are_separated():
    np.testing.assert_allclose(separate_positions([5, 0, 5, 10, 10], 1, 0, 10), [4.5, 0, 5.5, 9, 10])


@pytest.mark.parametrize("right", [True, False])
@pytest.mark.parametrize("count", [5, 200])
def test_curve_labels_are_literal_disjoint_and_inside_the_axes(count, right):
    ax, x = get_axes(None), 1 if right else -1
    heights = np.random.default_rng(0).normal(size=count) ** 5
    labels = [f"{BAD_MARKUP}{k}" for k in range(count)]
    ax.plot([0, x], [np.zeros(count), heights])
    label_curve_ends(ax, x, heights, labels, ["black"] * count, right=right)
    boxes = assert_no_overlap(ax, ax.texts)
    assert all(ax.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert labels[np.abs(heights).argmax()] in [text.get_text() for text in ax.texts]


def test_legend_shows_every_label_as_it_is():
    ax = get_axes(None)
    drawn = draw_legend(ax, ax.plot(np.eye(2)), ["_first", BAD_MARKUP])
    ax.figure.draw_without_rendering()
    assert [text.get_text() for text in drawn.get_texts()] == ["_first", BAD_MARKUP]


def test_cv_plot_shows_points_bars_marks_and_counts():
    x = np.linspace(0, 1, 100)
    ax = get_axes(None)
    (points,) = draw_errors(ax, x, x**2, x / 10)
    mark_choices(ax, [0.2, 0.5])
    draw_top_counts(ax, x, np.arange(100) * 7)
    np.testing.assert_array_equal(points.get_ydata(), x**2)
    assert [line.get_xdata()[0] for line in ax.lines[-2:]] == [0.2, 0.5]
    np.testing.assert_allclose(ax.collections[0].get_segments()[-1], [[1, 0.9], [1, 1.1]])
    labels = ax.child_axes[0].get_xticklabels()
    assert_no_overlap(ax, labels)
    assert all(int(label.get_text()) == round(label.get_position()[0] * 693) for label in labels)
