"""The result classes: `nzero`, several values of gamma, interpolation and labelled arguments."""

import numpy as np
import pandas as pd
import pytest

from pyglmnet_compat import assess_glmnet, coef, cv_gglasso, cv_glmnet, gglasso, glmnet, predict
from rcompat import runif, set_seed
from tests.pyglmnet_compat.assessment_data import folds, x, y, ym
from tests.reference import assert_close

frame = pd.DataFrame(x, columns=list("abcd"))


@pytest.mark.parametrize(
    ("response", "arguments"),
    [
        (np.column_stack([y, y**2]), {"family": "mgaussian"}),
        (ym, {"family": "multinomial"}),
        (ym, {"family": "multinomial", "type_multinomial": "grouped"}),
    ],
)
def test_nzero_counts_columns_that_are_nonzero_for_any_response(response, arguments):
    cv = cv_glmnet(x, response, foldid=folds, **arguments)
    magnitudes = sum(abs(beta.toarray()) for beta in cv.glmnet_fit.beta.values())
    np.testing.assert_array_equal(cv.nzero, np.count_nonzero(magnitudes, axis=0))


@pytest.mark.parametrize("type", ["response", "coefficients", "nonzero"])
def test_several_gammas_give_a_dict_of_the_single_results(type):
    cv, gammas = cv_glmnet(x, y, foldid=folds, relax=True), [0.25, 0, 1]
    for fit, s in [(cv, "lambda.min"), (cv.glmnet_fit, 0.3)]:
        results = predict(fit, x, s, type=type, gamma=np.array(gammas))
        assert list(results) == gammas
        for gamma in gammas:
            np.testing.assert_array_equal(results[gamma], predict(fit, x, s, type=type, gamma=gamma))
        assert coef(fit, s, gamma=[0.25]).equals(coef(fit, s, gamma=gammas)[0.25])


@pytest.mark.parametrize("gamma", [[], [0, 2], [0.5, np.nan], ["a", "b"]])
def test_invalid_gamma_is_refused(gamma):
    with pytest.raises(ValueError, match="gamma"):
        coef(glmnet(x, y, relax=True), 0.3, gamma=gamma)


def test_assessment_refuses_several_gammas():
    with pytest.raises(ValueError, match="gamma must be a single value"):
        assess_glmnet(glmnet(x, y, relax=True), x, y, gamma=[0, 1])


@pytest.mark.parametrize("lambdas", [[1, 0.5, 0.1, 0], [1, 0.5, 0.5, 0], [0, 0]])
def test_coefficients_are_interpolated_linearly(lambdas):
    fit, s = glmnet(x, y, lambda_=lambdas), [0.7, 0, 5, 1, 0.05]
    expected = [np.interp(s, fit.lambda_[::-1], row[::-1]) for row in coef(fit).to_numpy()]
    assert_close(coef(fit, s), expected, 1e-3 if len(set(lambdas)) < len(lambdas) else 1e-12)


@pytest.mark.parametrize("function", [cv_glmnet, cv_gglasso])
@pytest.mark.filterwarnings("ignore:With under 3 rows")
def test_more_folds_than_rows_is_leave_one_out(function):
    set_seed(1)
    assert_close(function(x[:9], y[:9], nfolds=12).cvm, function(x[:9], y[:9], foldid=np.arange(9)).cvm)


@pytest.mark.filterwarnings("ignore:With under 3 rows")
def test_empty_folds_of_a_relaxed_fit_advance_the_random_stream():
    set_seed(1)
    cv_glmnet(x[:9, :3], y[:9], nfolds=12, relax=True)
    assert_close(runif(1), [0.12169192102737725])  # R's, for any 9 x 3 matrix


def test_group_and_pf_are_matched_by_label():
    group, pf = pd.Series(list("uuvw"), list("abcd")), pd.Series([0.5, 1, 4], list("uvw"))
    expected = gglasso(frame, y, group.to_numpy(), pf=pf.to_numpy())
    assert_close(coef(gglasso(frame, y, group[::-1], pf=pf[::-1])), coef(expected))
    with pytest.raises(ValueError, match="group lacks the model's column 'a'"):
        gglasso(frame, y, group.rename({"a": "z"}))
    with pytest.raises(ValueError, match=r"pf lacks .* 'u'"):
        gglasso(frame, y, group, pf=pf.rename({"u": "z"}))


def test_family_as_a_one_item_list_and_type_as_a_prefix():
    actual = cv_glmnet(x, y, family=["gaussian"], type="mae", foldid=folds)
    assert_close(actual.cvm, cv_glmnet(x, y, type_measure="mae", foldid=folds).cvm)


def test_named_points_as_one_item_lists():
    cv = cv_glmnet(x, y, foldid=folds, relax=True)
    expected = predict(cv, x, s="lambda.min", gamma="gamma.1se")
    assert_close(predict(cv, new=x, s=["lambda.min"], gamma=["gamma.1se"]), expected)
