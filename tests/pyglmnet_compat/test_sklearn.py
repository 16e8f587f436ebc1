import numpy as np
import pandas as pd
import pytest
from scipy import sparse

pytest.importorskip("sklearn")

from sklearn import config_context
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    LeaveOneGroupOut,
    PredefinedSplit,
    ShuffleSplit,
    TimeSeriesSplit,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from pyglmnet_compat import cv_glmnet, glmnet
from pyglmnet_compat.sklearn import GlmnetClassifier, GlmnetRegressor
from rcompat import Gamma, runif, set_seed
from tests.pyglmnet_compat.assessment_data import folds, w, x, y, yb, ym
from tests.reference import assert_close


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "estimator", [GlmnetRegressor(), GlmnetRegressor(0.01), GlmnetClassifier(), GlmnetClassifier(0.01)], ids=repr
)
def test_estimator_checks(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize("s", ["lambda.1se", "lambda.min"])
@pytest.mark.parametrize(("family", "response"), [("gaussian", y), ("poisson", y**2), (Gamma("log"), np.exp(y))])
def test_the_regressor_is_cv_glmnet(family, response, s):
    cv = cv_glmnet(x, response, w, family=family, alpha=0.5, foldid=folds)
    model = GlmnetRegressor(family=family, alpha=0.5, cv=PredefinedSplit(folds), s=s).fit(x, response, w)
    assert model.best_lambda_ == getattr(cv, s.replace(".", "_"))
    assert_close([model.intercept_, *model.coef_], cv.coef(s))
    assert_close(model.predict(x), cv.predict(x, s, type="response"))


@pytest.mark.parametrize(("family", "labels"), [("binomial", yb), ("multinomial", ym)])
def test_the_classifier_is_cv_glmnet(family, labels):
    cv = cv_glmnet(x, labels, w, family=family, foldid=folds)
    model = GlmnetClassifier(cv=PredefinedSplit(folds)).fit(x, labels, w)
    assert_close(model.predict(x), cv.predict(x, type="class"))
    assert_close(model.predict_proba(x)[:, -1], cv.predict(x, type="response").reshape(60, -1)[:, -1])
    assert_close(x @ model.coef_.T + model.intercept_, model.decision_function(x))


def test_given_lambdas_several_targets_and_sparse_input():
    targets = np.column_stack([y, y**2])
    model = GlmnetRegressor(0.1).fit(sparse.csr_array(x), targets)
    assert model.cv_glmnet_ is None
    assert_close(x @ model.coef_.T + model.intercept_, glmnet(x, targets, "mgaussian", lambda_=0.1).predict(x))
    assert GlmnetRegressor([5, 0.05], random_state=0).fit(x, y).best_lambda_ == 0.05


def test_random_state_determines_the_folds_without_advancing_the_r_stream():
    set_seed(1)
    expected = runif(3)
    set_seed(1)
    first, again, other = (GlmnetClassifier(random_state=seed).fit(x, yb).cv_glmnet_.cvm for seed in (0, 0, 1))
    assert np.array_equal(runif(3), expected)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_class_of_two_rows_is_spread_over_the_folds():
    labels = np.where(np.arange(60) < 2, "rare", "common")
    for seed in range(10):
        assert list(GlmnetClassifier(cv=3, random_state=seed).fit(x, labels).classes_) == ["common", "rare"]


@pytest.mark.parametrize(("estimator", "response"), [(GlmnetRegressor, y), (GlmnetClassifier, yb)])
@pytest.mark.parametrize(
    ("name", "values"),
    [("penalty_factor", [9, 1, 0, 3]), ("lower_limits", [0, -0.1, -9, 0]), ("upper_limits", [0.1, 9, 0, 9])],
)
def test_per_column_series_are_matched_by_label(estimator, response, name, values):
    frame, series = pd.DataFrame(x, columns=list("abcd")), pd.Series(values, list("abcd"))
    model = estimator(0.02, **{name: series[::-1]}).fit(frame, response)
    assert_close(model.coef_, estimator(0.02, **{name: values}).fit(x, response).coef_)
    assert list(model.glmnet_.coef().index) == ["(Intercept)", *"abcd"]
    with pytest.raises(ValueError, match=f"{name} lacks the model's column 'a'"):
        estimator(0.02, **{name: series.rename({"a": "z"})}).fit(frame, response)


def test_sparse_frame_keeps_its_column_names():
    frame = pd.DataFrame(x, columns=list("abcd")).astype(pd.SparseDtype(float, 0))
    assert list(GlmnetRegressor(0.1).fit(frame, y).glmnet_.coef().index[1:]) == list("abcd")


def test_reordered_sample_weight_is_refused():
    with pytest.raises(ValueError, match=r"sample_weight .* another order"):
        GlmnetRegressor(0.1).fit(pd.DataFrame(x), y, pd.Series(w)[::-1])


@pytest.mark.parametrize("alpha", [1, 0.5])
@pytest.mark.parametrize(("estimator", "response"), [(GlmnetRegressor, y), (GlmnetClassifier, ym)])
def test_select_from_model_keeps_the_nonzero_columns(estimator, response, alpha):
    selector = SelectFromModel(estimator(0.03, alpha=alpha)).fit(x * [1, 100, 100, 100], response)
    expected = np.atleast_2d(selector.estimator_.coef_).any(axis=0)
    assert expected.sum() > 1
    np.testing.assert_array_equal(selector.get_support(), expected)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(("estimator", "response"), [(GlmnetRegressor, y), (GlmnetClassifier, yb)])
def test_groups_reach_the_splitter(estimator, response, routing):
    expected = estimator(cv=PredefinedSplit(folds)).fit(x, response, w)
    with config_context(enable_metadata_routing=routing):
        actual = estimator(cv=LeaveOneGroupOut()).fit(x, response, w, groups=folds)
    assert_close(actual.cv_glmnet_.cvm, expected.cv_glmnet_.cvm)


def test_groups_are_routed_through_a_pipeline_and_need_a_splitter():
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), GlmnetRegressor(cv=GroupKFold(3))).fit(x, y, groups=folds)
    splits = list(GroupKFold(3).split(x, y, folds))
    assert pipeline[-1].best_lambda_ == pytest.approx(GlmnetRegressor(cv=splits).fit(x, y).best_lambda_)
    with pytest.raises(ValueError, match="groups needs a splitter"):
        GlmnetRegressor().fit(x, y, groups=folds)


@pytest.mark.parametrize("labels", [yb, ym])
def test_log_probabilities_do_not_underflow(labels):
    model = GlmnetClassifier(0.01).fit(x, labels)
    assert_close(np.exp(model.predict_log_proba(x)), model.predict_proba(x))
    assert np.isfinite(model.predict_log_proba(1e4 * x)).all()


def test_pipeline_and_grid_search():
    pipeline = make_pipeline(StandardScaler(), GlmnetRegressor())
    grid = {"glmnetregressor__lambda_": [5, 0.05], "glmnetregressor__alpha": [0.5, 1]}
    search = GridSearchCV(pipeline, grid, cv=3).fit(pd.DataFrame(x, columns=list("abcd")), y)
    assert search.best_params_["glmnetregressor__lambda_"] == 0.05


def test_documented_conversions_to_scikit_learn_penalties():
    def fit_coefficients(estimator, alpha, response):
        return estimator(0.1, alpha=alpha, standardize=False, thresh=1e-20).fit(x, response).coef_

    lasso, ridge = 0.1 * 0.3, 0.1 * 0.7 / y.std()
    reference = ElasticNet(lasso + ridge, l1_ratio=lasso / (lasso + ridge), tol=1e-14).fit(x, y)
    assert_close(fit_coefficients(GlmnetRegressor, 0.3, y), reference.coef_)
    assert_close(fit_coefficients(GlmnetRegressor, 0, y), Ridge(60 * 0.1 / y.std()).fit(x, y).coef_)
    reference = LogisticRegression(C=1 / (60 * 0.1), solver="newton-cholesky", tol=1e-14).fit(x, yb)
    assert_close(fit_coefficients(GlmnetClassifier, 0, yb), reference.coef_)


@pytest.mark.parametrize(
    ("estimator", "response", "message"),
    [
        (GlmnetRegressor(-1), y, "lambda_ must be at least 0"),
        (GlmnetRegressor(alpha="lasso"), y, "alpha"),
        (GlmnetRegressor(s="best"), y, "s must be one of"),
        (GlmnetRegressor(cv=2), y, "cv must be at least 3"),
        (GlmnetRegressor(cv=ShuffleSplit(random_state=0)), y, "cv must test each row once"),
        (GlmnetRegressor(cv=TimeSeriesSplit()), y, "cv must test each row once"),
        (GlmnetRegressor(family="binomial"), y, "GlmnetClassifier"),
        (GlmnetRegressor(fit_intercept="no"), y, "fit_intercept"),
        (GlmnetClassifier(), ["rare"] + ["common"] * 59, "'rare'"),
    ],
)
def test_bad_input(estimator, response, message):
    with pytest.raises((ValueError, TypeError), match=message):
        estimator.fit(x, response)


def test_a_tiny_threshold_keeps_a_column_in_large_units():
    selector = SelectFromModel(GlmnetRegressor(0.03), threshold=1e-300).fit(x * 1e8, y)
    assert 0 < np.abs(selector.estimator_.coef_).max() < 1e-5
    np.testing.assert_array_equal(selector.get_support(), selector.estimator_.coef_ != 0)
