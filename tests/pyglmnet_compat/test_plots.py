import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.text import Text

from pyglmnet_compat import cv_gglasso, cv_glmnet, gglasso, glmnet, plot
from tests.pyglmnet_compat.assessment_data import R, folds, x, y, ym
from tests.reference import assert_close


def assert_first_curve(ax, key):
    assert_close(ax.lines[0].get_xdata(), R[key]["x"])
    assert_close(ax.lines[0].get_ydata(), R[key]["y"])


def get_top_axis_counts(ax):
    (top,) = ax.child_axes
    return dict(zip(top.get_xticks(), (float(label.get_text()) for label in top.get_xticklabels()), strict=True))


def get_marked_positions(ax):
    return [line.get_xdata()[0] for line in ax.lines if line.get_linestyle() == ":"]


def test_paths_are_the_ones_r_draws():
    fit = glmnet(x, y, relax=True, nlambda=12)
    assert_first_curve(plot(fit), "plot lambda")
    assert_first_curve(plot(fit, "dev", gamma=0.5), "plot dev")
    assert_first_curve(plot(fit, "norm"), "plot norm")


def test_several_responses_get_a_panel_each_or_one_of_norms():
    fit = glmnet(x, ym, "multinomial", nlambda=12, type_multinomial="grouped")
    panels = plot(fit, sign_lambda=1)
    assert [ax.get_ylabel() for ax in panels] == [f"Coefficients: Response {name}" for name in ("a", "bb", "ccc")]
    assert_first_curve(panels[-1], "plot last class")
    assert_first_curve(plot(fit, "norm", type_coef="2norm"), "plot 2norm")
    grid = pyplot.subplots(2, 2)[1]
    assert list(plot(fit, ax=grid)) == list(grid.flat[:3])
    with pytest.raises(ValueError, match="ax must hold 3 Axes"):
        plot(fit, ax=grid[1, 1])


def test_the_top_axis_shows_the_nonzero_counts_of_the_path():
    fit = glmnet(x, y)
    shown = get_top_axis_counts(plot(fit))
    assert len(shown) > 4
    assert shown.items() <= dict(zip(-np.log(fit.lambda_), fit.df, strict=True)).items()


@pytest.mark.parametrize(("columns", "sign"), [(5, -1), (200, -1), (200, 1)])
def test_labels_are_disjoint_and_inside_the_axes(columns, sign):
    random = np.random.default_rng(0)
    wide = pd.DataFrame(random.normal(size=(300, columns))).add_prefix("column ")
    ax = plot(glmnet(wide, random.normal(size=300), nlambda=10), label="names", sign_lambda=sign)
    ax.figure.canvas.draw()
    boxes = [Text.get_window_extent(label) for label in ax.texts]
    assert len(boxes) >= min(columns, 25)
    assert not any(one.padded(-0.5).overlaps(other.padded(-0.5)) for one, other in itertools.combinations(boxes, 2))
    assert all(ax.bbox.x0 <= box.x0 and box.x1 <= ax.bbox.x1 for box in boxes)


def test_labels_are_numbers_or_names_and_never_markup():
    names = [r"$\nonsense$", "_b", "c", "$d"]
    fit = glmnet(pd.DataFrame(x, columns=names), {r"$\u$": y, "v": y**2}, "mgaussian", exclude=3)
    assert {label.get_text() for label in plot(fit, label=True)[0].texts} == {"1", "2", "4"}
    ax = plot(fit, label="names", main=r"$\title$")[0]
    ax.figure.canvas.draw()
    assert {label.get_text() for label in ax.texts} == set(names) - {"c"}


def test_empty_and_minimal_paths():
    with pytest.warns(UserWarning, match="all are zero"):
        assert not plot(glmnet(x, y, lambda_=[9, 8]), label=True).lines
    assert plot(glmnet(x, y, lambda_=0.1), label=True).lines[0].get_marker() == "o"
    assert len(plot(glmnet(x, y, lambda_=[1, 0.1, 0]), label=True).lines[0].get_xdata()) == 2
    with pytest.raises(ValueError, match="no positive lambda"):
        plot(glmnet(x, y, lambda_=0))


def test_cross_validation_curve():
    cv, given = cv_glmnet(x, y, foldid=folds), pyplot.subplots()[1]
    assert plot(cv, ax=given, color="blue", ylim=(0, 3)) is given
    (points,) = (line for line in given.lines if line.get_color() == "blue")
    assert_close(points.get_xydata(), np.column_stack([-np.log(cv.lambda_), cv.cvm]))
    assert_close(np.array(given.collections[0].get_segments())[:, :, 1], np.column_stack([cv.cvlo, cv.cvup]))
    assert_close(get_marked_positions(given), -np.log([cv.lambda_min, cv.lambda_1se]))
    assert get_top_axis_counts(given).items() <= dict(zip(-np.log(cv.lambda_), cv.nzero, strict=True)).items()
    assert (given.get_ylabel(), given.get_ylim()) == ("Mean-Squared Error", (0, 3))


def test_relaxed_cross_validation_has_a_curve_for_each_gamma():
    cv = cv_glmnet(x, y, foldid=folds, relax=True, gamma=[0, 0.5])
    ax = plot(cv, sign_lambda=1)
    assert_close([line.get_ydata() for line in ax.lines[:2]], [curve.cvm for curve in cv.relaxed.statlist.values()])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["0", "0.5"]
    assert_close(get_marked_positions(ax), np.log([cv.relaxed.lambda_min, cv.relaxed.lambda_1se]))
    assert (len(ax.collections), len(plot(cv, se_bands=False).collections)) == (2, 0)


def test_group_lasso():
    fit = gglasso(x, y, group=[1, 1, 2, 2], nlambda=12)
    ax = plot(fit)
    assert_first_curve(ax, "plot groups")
    assert ax.lines[0].get_color() == ax.lines[1].get_color() != ax.lines[2].get_color()
    norm = plot(fit, group=True, log_l=False).lines[1]
    assert_close(norm.get_xydata(), np.column_stack([fit.lambda_, np.hypot(*fit.beta.toarray()[2:])]))
    cv = cv_gglasso(x, y, group=[1, 1, 2, 2], foldid=folds)
    assert_close(get_marked_positions(plot(cv)), np.log([cv.lambda_min, cv.lambda_1se]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"xvar": "log"}, "xvar must be one of"),
        ({"label": "yes"}, "label must be"),
        ({"label": None}, "label must be"),
        ({"sign_lambda": 0}, "sign_lambda must be 1 or -1"),
        ({"type_coef": "norm"}, "type_coef must be one of"),
        ({"gamma": 0}, "relax=True"),
        ({"ax": "left"}, "ax must be one matplotlib Axes"),
        ({"lable": True}, "no argument 'lable'. Did you mean 'label'"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        plot(glmnet(x, y), **arguments)
