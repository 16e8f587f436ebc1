import numpy as np
import pytest

pytest.importorskip("sklearn")

from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from pyleaps import cv_regsubsets
from pyleaps.sklearn import SubsetRegressor
from rcompat import data
from tests.pyleaps.truth import fit_least_squares

mtcars = data("mtcars")
x, y = mtcars.iloc[:, 1:], mtcars["mpg"]


@pytest.mark.filterwarnings("ignore:.*linear dependenc")
@parametrize_with_checks([SubsetRegressor()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("arguments", "chosen"),
    [
        ({}, ["wt", "qsec", "am"]),
        ({"criterion": "adjr2"}, ["disp", "hp", "wt", "qsec", "am"]),
        ({"size": 2, "force_in": "qsec"}, ["wt", "qsec"]),
        ({"size": 1, "fit_intercept": False}, ["drat"]),
    ],
)
def test_it_is_least_squares_on_the_chosen_features(arguments, chosen):
    model = SubsetRegressor(**arguments).fit(x, y)
    beta, rss = fit_least_squares(x[chosen], y, intercept=model.fit_intercept)
    assert model.feature_names_in_[model.support_].tolist() == chosen
    np.testing.assert_allclose(model.coef_[model.support_], beta[-len(chosen) :])
    assert np.sum((y - model.predict(x)) ** 2) == pytest.approx(rss)


def test_boolean_series_are_matched_by_label():
    model = SubsetRegressor(2, force_in=(x.mean() > 200)[::-1], force_out=(x.mean() < 3.3)[::-1]).fit(x, y)
    assert x.columns[model.support_].tolist() == ["cyl", "disp"]


def test_select_from_model_keeps_the_subset():
    assert SelectFromModel(SubsetRegressor(2)).fit(x, y).get_feature_names_out().tolist() == ["cyl", "wt"]


def test_a_grid_search_in_a_pipeline_is_cv_regsubsets():
    folds = np.arange(32) % 4
    pipeline, grid = make_pipeline(StandardScaler(), SubsetRegressor()), {"subsetregressor__size": range(1, 9)}
    search = GridSearchCV(pipeline, grid, scoring="neg_mean_squared_error", cv=PredefinedSplit(folds)).fit(x, y)
    np.testing.assert_allclose(-search.cv_results_["mean_test_score"], cv_regsubsets(x, y, foldid=folds).cvm)


def test_weights_that_sum_to_one_are_refused_rather_than_read_as_one_row():
    with pytest.raises(ValueError, match="Scale it"):
        SubsetRegressor().fit(x, y, sample_weight=np.full(32, 1 / 32))
