import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from pyglmnet_compat import cv_glmnet, glmnet, plot, stratifySurv, summary, survfit
from rcompat import Surv
from tests.pyglmnet_compat.assessment_data import R, S, folds, g, o, s, start, status, time, w, x, y
from tests.reference import assert_close

newx, newoffset, newstrata = x[:3], o[:3], ["c", "a", "c"]


@pytest.fixture(scope="module")
def fit():
    return glmnet(x, S, "cox")


def assert_same_values(curves, key):
    for field, values in R[key].items():
        assert_close(getattr(curves, field.replace(".", "_")), values)


def assert_same(curves, key):
    assert_same_values(curves, key)
    assert f"{curves}\n" == f"{pickle.loads(pickle.dumps(curves))}\n" == R[f"{key} text"]


def test_curves_and_their_printed_text_match_r(fit):
    assert_same(survfit(fit, s=0.05, x=x, y=S), "mean")
    assert_same(survfit(fit, s=0.05, x=x, y=S, newx=newx), "new")
    assert_same(survfit(fit, s=0.05, x=x, y=S, ctype=1), "breslow")
    assert f"{survfit(fit, s=s, x=x, y=S)}\n" == R["curve list"]
    assert len(survfit(fit, x=x, y=S)) == len(fit.lambda_)
    cv = cv_glmnet(x, S, family="cox", foldid=folds)
    assert_same(survfit(cv, s="lambda.min", x=x, y=S), "cv")
    assert_same_values(survfit(fit, s=0.05, x=sparse.csr_array(x), y=S, newx=sparse.coo_array(newx)), "new")


def test_strata_with_start_times_weights_and_offsets():
    S = stratifySurv(Surv(start, time, status), g)
    fit = glmnet(x, S, "cox", weights=w, offset=o)
    assert_same(survfit(fit, s=0.05, x=x, y=S, weights=w, offset=o), "strata")
    curves = survfit(fit, s=0.05, x=x, y=S, weights=w, offset=o, newx=newx, newoffset=newoffset, newstrata=newstrata)
    assert_same(curves, "new strata")


def test_numbered_strata_and_times_that_differ_by_rounding():
    S = stratifySurv(Surv(time + np.tile([1e-10, 0], 30), status), np.tile([10, 2], 30))
    fit = glmnet(x, S, "cox")
    assert_same(survfit(fit, s=0.05, x=x, y=S), "near ties")
    assert survfit(fit, s=0.05, x=x, y=S, newx=x[0], newstrata=10).n == 30


def test_a_formula_supplies_strata_and_offsets():
    frame = pd.DataFrame(x, columns=list("abcd")).assign(time=time, status=status, start=start, g=g, w=w, o=o)
    frame = pd.concat([frame[:1].assign(g=None), frame[:1].assign(a=np.nan), frame])
    formula = "Surv(start, time, status) ~ a + b + c + d + offset(o) + strata(g)"
    fit = glmnet(formula, data=frame, family="cox", weights="w")
    curves = survfit(fit, s=0.05, data=frame, weights="w")
    assert_same_values(curves, "strata")
    assert curves.names == ["a", "b", "c"]
    new = frame[2:5].assign(g=newstrata).drop(columns=["time", "status", "start"]).set_axis(list("uvw"))
    curves = survfit(fit, s=0.05, data=frame, weights="w", newdata=new)
    assert_same_values(curves, "new strata")
    assert curves.names == list("uvw")


def test_the_null_model_gives_the_nelson_aalen_estimate(fit):
    curves = survfit(fit, s=10, x=x, y=S, ctype=1)
    steps = [status[time == at].sum() / (time >= at).sum() for at in np.unique(time)]
    assert_close(curves.cumhaz, np.cumsum(steps))


def test_expected_events_add_up_to_the_observed(fit):
    curves = survfit(fit, s=0.02, x=x, y=S, newx=x, ctype=1)
    assert curves.cumhaz[np.searchsorted(curves.time, time), np.arange(60)].sum() == pytest.approx(status.sum())


def test_rows_without_weight_do_not_count():
    weights = np.repeat([0.0, 1.0], [10, 50])
    actual = survfit(glmnet(x, S, "cox", weights=weights, lambda_=9), x=x, y=S, weights=weights)
    assert_close(actual.surv, survfit(glmnet(x[10:], S[10:], "cox", lambda_=9), x=x[10:], y=S[10:]).surv)


def test_summary_reads_the_curves_at_given_times(fit):
    curves = survfit(fit, s=0.05, x=x, y=S)
    table = summary(curves, times=[0, 2, 4.5, 1000], data_frame=True)
    for field, values in R["summary"].items():
        assert_close(table[field.replace(".", "_")], values)
    assert_close(summary(curves).surv, curves.surv[curves.n_event > 0])


def test_an_incomplete_new_row_gets_no_curve(fit):
    incomplete = np.where([[False], [True], [False]], np.nan, newx)
    curves = survfit(fit, s=0.05, x=x, y=S, newx=incomplete)
    assert curves.names == ["1", "3"]
    assert_close(curves.surv, survfit(fit, s=0.05, x=x, y=S, newx=newx[[0, 2]]).surv)
    assert survfit(fit, s=0.05, x=x, y=stratifySurv(S, g), newx=newx, newstrata=["a", None, "c"]).names == ["1", "3"]


def test_plot_draws_each_curve_from_one(fit):
    curves = survfit(fit, s=0.05, x=x, y=S, newx=pd.DataFrame(newx, index=["_a", r"$\b$", "c"]))
    ax = plot(curves)
    ax.figure.canvas.draw()
    assert_close([line.get_ydata() for line in ax.lines], np.vstack([np.ones(3), curves.surv]).T)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == curves.names


def test_strata_are_indexed_with_their_rows_and_the_input_is_unchanged():
    assert list(stratifySurv(S, g)[[2, 0]].strata) == ["c", "b"]
    assert list(pickle.loads(pickle.dumps(stratifySurv(S, g))).strata) == list(g)
    assert S.strata is None
    assert_close(glmnet(x, stratifySurv(S), "cox").beta, glmnet(x, S, "cox").beta)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": None}, "pass y= again"),
        ({"x": x[1:], "y": S[1:]}, "fitted to 60 rows"),
        ({"y": time}, "y must be Surv"),
        ({"s": "lambda.min"}, "cross-validated"),
        ({"weights": w}, "drop weights"),
        ({"newx": x[:, :3]}, "newx has 3 columns"),
        ({"newx": x[:2] * np.nan}, "newx"),
        ({"newx": newx, "newoffset": newoffset}, "drop newoffset"),
        ({"newx": newx, "y": stratifySurv(S, g)}, "pass newstrata"),
        ({"newx": newx, "y": stratifySurv(S, g), "newstrata": list("abz")}, "stratum 'z'"),
        ({"new_x": newx}, "Did you mean 'newx'"),
        ({"gamma": 0.5}, "relax=True"),
        ({"ctype": 3}, "ctype must be at most 2"),
    ],
)
def test_bad_arguments(fit, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        survfit(fit, **{"s": 0.05, "x": x, "y": S} | arguments)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: survfit(glmnet(x, y), x=x, y=S), 'family="cox"'),
        (lambda: survfit(x), "or a Cox fit"),
        (lambda: stratifySurv(time, g), "y must be Surv"),
        (lambda: stratifySurv(S, g[1:]), "strata has length 59"),
        (lambda: stratifySurv(S, [None, *g[1:]]), "strata has a missing value"),
    ],
)
def test_bad_objects(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
