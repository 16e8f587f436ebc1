import itertools

import numpy as np
import pytest
from matplotlib import pyplot

from pyleaps import cv_regsubsets, plot, regsubsets, summary
from rcompat import data

mtcars = data("mtcars")


def get_texts(labels):
    return [label.get_text() for label in labels]


@pytest.mark.parametrize(
    ("scale", "top", "labels"),
    [
        ("bic", 3, "-27 -30 -34 -37 -38 -40 -43 -45 -46 -47"),
        ("Cp", 3, "12 11 9 7 5.1 3.4 1.8 1.2 0.79 0.1"),
        ("adjr2", 5, "0.74 0.81 0.82 0.82 0.82 0.83 0.83 0.83 0.84 0.84"),
        ("r2", 10, "0.75 0.83 0.85 0.86 0.86 0.87 0.87 0.87 0.87 0.87"),
    ],
)
def test_models_are_ordered_and_labelled_as_in_r(scale, top, labels):
    fit = regsubsets("mpg ~ .", mtcars, nvmax=10)
    ax = plot(fit, scale=scale)
    assert get_texts(ax.get_xticklabels()) == fit.xnames
    assert get_texts(ax.get_yticklabels())[::-1] == labels.split()
    assert ax.get_ylabel() == scale
    np.testing.assert_array_equal(~ax.images[0].get_array().mask[-1], summary(fit).which.iloc[top - 1])


@pytest.mark.parametrize(
    ("p", "nvmax", "own_axes"), [(5, 1, False), (200, 8, False), (200, 200, False), (200, 200, True)]
)
def test_labels_do_not_collide(p, nvmax, own_axes):
    rng = np.random.default_rng(1)
    fit = regsubsets(rng.normal(size=(300, p)), rng.normal(size=300), nvmax=nvmax, method="forward")
    ax = plot(fit, ax=pyplot.subplots()[1] if own_axes else None)
    ax.figure.draw_without_rendering()
    for labels in (ax.get_xticklabels(), ax.get_yticklabels()):
        boxes = [label.get_window_extent().padded(-0.5) for label in labels]
        assert not any(one.overlaps(other) for one, other in itertools.pairwise(boxes))
    if not own_axes:
        assert len(ax.get_xticklabels()) == (p if p == 5 else nvmax) + 1


def test_names_are_not_read_as_markup():
    names = ["$\\broken{$", "_b"]
    ax = plot(regsubsets(mtcars[["wt", "hp"]].set_axis(names, axis=1), mtcars["mpg"]), main="$\\too{$")
    ax.figure.draw_without_rendering()
    assert get_texts(ax.get_xticklabels())[1:] == names


def test_criteria_against_size_mark_the_best_model():
    result = summary(regsubsets("mpg ~ .", mtcars, nbest=2))
    marks = [panel.lines[-1].get_xydata()[0] for panel in plot(result)]
    np.testing.assert_array_equal(marks, [[3, result.cp.min()], [3, result.bic.min()], [5, result.adjr2.max()]])
    ax = pyplot.subplots()[1]
    assert plot(result, "rss", ax=ax) is ax
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), result.rss[::2])


def test_cross_validation_plot():
    cv = cv_regsubsets("mpg ~ .", mtcars)
    *_, points, best, simplest = plot(cv).lines
    np.testing.assert_array_equal(points.get_xydata(), np.column_stack([cv.size, cv.cvm]))
    assert (best.get_xdata()[0], simplest.get_xdata()[0]) == (cv.size_min, cv.size_1se)
