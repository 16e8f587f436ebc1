import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyglmnet_compat import Cindex, assess_glmnet, confusion_glmnet, cv_glmnet, glmnet, roc_glmnet, stratifySurv
from rcompat import Gamma, Surv
from tests.pyglmnet_compat.assessment_data import R, S, folds, g, o, s, start, status, time, w, x, y, yb, ym
from tests.reference import assert_close

CASES = {
    "gaussian": ("gaussian", y),
    "binomial": ("binomial", yb),
    "poisson": ("poisson", np.round(y**2)),
    "multinomial": ("multinomial", ym),
    "mgaussian": ("mgaussian", np.column_stack([y, y**2])),
    "cox": ("cox", S),
    "gamma": (Gamma("log"), y**2 + 1),
    "counts": ("binomial", np.column_stack([np.round(y**2), 1 + (y > 0)])),
    "strata": ("cox", stratifySurv(Surv(start, time, status), g)),
}


def assert_same_measures(actual, expected):
    assert list(actual) == list(expected)
    for name in expected:
        assert_close(actual[name], expected[name])


@pytest.mark.parametrize("case", CASES)
def test_measures_of_a_fit_or_its_predictions_match_r(case):
    family, response = CASES[case]
    fit = glmnet(x, response, family)
    assert_same_measures(assess_glmnet(fit, x, response, s=s), R[f"assess {case}"])
    assert_same_measures(assess_glmnet(fit, x, response, w, s=s), R[f"weighted {case}"])
    assert_same_measures(assess_glmnet(fit.predict(x, s), newy=response, family=family), R[f"assess {case}"])
    one = assess_glmnet(fit.predict(pd.DataFrame(x), s[1]), newy=response, family=family)
    assert one == pytest.approx({name: values[1] for name, values in R[f"assess {case}"].items()})


def test_offsets_and_relaxed_cross_validation():
    fit = glmnet(x, S, "cox", offset=o, cox_ties="efron")
    assert_same_measures(assess_glmnet(fit, x, S, s=s, newoffset=o), R["assess offset"])
    assert_same_measures(assess_glmnet(cv_glmnet(x, y, foldid=folds, relax=True), x, y), R["assess relaxed"])


@pytest.mark.parametrize("case", ["gaussian", "binomial", "multinomial"])
def test_prevalidated_predictions_give_the_cross_validation_curve(case):
    family, response = CASES[case]
    cv = cv_glmnet(x, response, family=family, foldid=folds, keep=True, type_measure="mae")
    assert_close(assess_glmnet(cv.fit_preval, newy=response, family=family)["mae"], cv.cvm)


def test_a_formula_supplies_the_response_and_drops_incomplete_rows():
    frame = pd.DataFrame(x, columns=list("abcd")).assign(time=time, status=status, start=start, g=g, w=w)
    fit = glmnet("Surv(start, time, status) ~ a + b + c + d + strata(g)", data=frame, family="cox")
    modified = pd.concat([frame, frame[:1].assign(a=np.nan), frame[:1].assign(time=np.nan), frame[:1].assign(g=None)])
    assert_same_measures(assess_glmnet(fit, newdata=modified, weights="w", s=s), R["weighted strata"])


def test_a_formulas_response_is_scaled_as_the_training_one_was():
    frame = pd.DataFrame(x, columns=list("abcd")).assign(y=y)
    fit, high = glmnet("scale(y) ~ .", data=frame), y > 0
    scaled = (y[high] - y.mean()) / y.std(ddof=1)
    assert_same_measures(assess_glmnet(fit, newdata=frame[high], s=s), assess_glmnet(fit, frame[high], scaled, s=s))


def test_weights_and_offsets_of_new_data_are_read_as_the_training_ones_are():
    frame = pd.DataFrame(x, columns=list("abcd")).assign(y=y, w=w, o=o)
    fit = glmnet("y ~ a + b", data=frame, offset="o / 2")
    modified = pd.concat([frame, frame[:1].assign(w=np.nan)])
    actual = assess_glmnet(fit, newdata=modified, weights="w^2", newoffset="o / 2", s=s)
    assert_same_measures(actual, assess_glmnet(fit, frame, y, w**2, newoffset=o / 2, s=s))


def test_classes_and_responses_are_matched_by_name():
    fit, rows = glmnet(x, ym, "multinomial"), ym != "a"
    wrong = np.mean(fit.predict(x[rows], 0.02, "class") != ym[rows])
    assert assess_glmnet(fit, x[rows], ym[rows], s=0.02)["class"] == pytest.approx(wrong)
    assert assess_glmnet(fit, x[rows], pd.Categorical(ym[rows], ["ccc", "bb"]), s=0.02)["class"] == pytest.approx(wrong)
    labelled = pd.Categorical(ym[rows], ["a", "bb", "ccc"])
    link = fit.predict(x[rows], 0.02)
    assert assess_glmnet(link, newy=labelled, family="multinomial")["class"] == pytest.approx(wrong)
    both = pd.DataFrame({"u": y, "v": y**2})
    fit = glmnet(x, both, "mgaussian")
    assert_same_measures(assess_glmnet(fit, x, both[["v", "u"]], s=s), R["assess mgaussian"])
    assert_same_measures(assess_glmnet(glmnet(x, yb, "binomial"), x, 1 * (y > 0), s=s), R["assess binomial"])


def test_auc_of_few_rows_is_the_auc():
    """With under ten rows R gives the deviance under the name of the AUC."""
    assert assess_glmnet([1, 2, 3, 4], newy=[0, 1, 0, 1], family="binomial")["auc"] == 0.75


def test_roc_curves_match_r():
    fit = glmnet(x, yb, "binomial")
    assert_close(roc_glmnet(fit, x, yb, s=0.1), R["roc"])
    assert_close(roc_glmnet(np.round(x[:, 0]), newy=yb), R["roc ties"])
    several = roc_glmnet(fit, x, yb, s=s)
    assert list(several) == ["s=0.10", "s=0.02"]
    assert several[-1] is several[1] is several["s=0.02"]
    assert list(several[0].columns) == ["FPR", "TPR"]
    assert len(roc_glmnet(fit, x, yb, s=[0.1, 0.1])) == 2


def test_the_area_under_the_roc_curve_is_the_auc():
    scores = np.round(x[:, 0])
    curve = roc_glmnet(scores, newy=yb)
    area = np.trapezoid([0, *curve["TPR"]], [0, *curve["FPR"]])
    assert area == pytest.approx(assess_glmnet(scores, newy=yb, family="binomial")["auc"])


def test_confusion_tables_print_as_in_r():
    assert f"{confusion_glmnet(glmnet(x, yb, 'binomial'), x, yb, s=s)}\n" == R["confusion list"]
    cv = cv_glmnet(x, ym, family="multinomial", foldid=folds, keep=True)
    table = confusion_glmnet(cv, x, ym)
    assert f"{table}\n" == f"{pickle.loads(pickle.dumps(table))}\n" == R["confusion cv"]
    counted = pd.crosstab(cv.predict(x, type="class"), ym)
    assert np.array_equal(table, counted)
    assert_close(table.table, counted, names=True)
    assert f"{confusion_glmnet(cv.fit_preval, newy=ym, family='multinomial')[19]}\n" == R["confusion preval"]


@pytest.mark.parametrize("lambda_", [0.02, 5])
def test_accuracy_does_not_depend_on_the_confusion_table_diagonal(lambda_):
    """R's is wrong if a class is never predicted, or if the levels are not in alphabetical order."""
    labels = pd.Categorical(ym, ["ccc", "a", "bb"])
    fit = glmnet(x, labels, "multinomial")
    right = np.mean(fit.predict(x, lambda_, "class") == ym)
    assert confusion_glmnet(fit, x, labels, s=lambda_).correct == pytest.approx(right)


def test_cindex_matches_r():
    assert_close(
        [Cindex(x[:, 0], S), Cindex(np.round(x[:, 0]), S, w), Cindex(x[:, 0], CASES["strata"][1])], R["Cindex"]
    )
    assert_close(Cindex(x[:, :2], pd.DataFrame({"time": time, "status": status}))[0], R["Cindex"][0])


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(1, 4), st.integers(0, 1), st.integers(0, 3), st.integers(1, 3)), max_size=12))
def test_cindex_counts_pairs(rows):
    times, dead, scores, weights = np.array([(1, 1, 2, 1), (2, 0, 1, 1), *rows]).T
    earlier = (times[:, None] < times) | ((times[:, None] == times) & (dead == 0))
    pairs = earlier * np.outer(dead * weights, weights)
    agreement = (np.sign(scores[:, None] - scores) + 1) / 2
    assert Cindex(scores, Surv(times, dead), weights) == pytest.approx((pairs * agreement).sum() / pairs.sum())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: assess_glmnet(fit, x), "newy is missing"),
        (lambda fit: assess_glmnet(fit, newy=yb), "newx"),
        (lambda fit: assess_glmnet(fit, x, yb[1:]), "newy has length 59"),
        (lambda fit: assess_glmnet(fit, x, np.where(y > 0, "yes", "maybe")), "'maybe'"),
        (lambda fit: assess_glmnet(fit, x, yb, -w), "weights must not be negative"),
        (lambda fit: assess_glmnet(fit, x, yb, 0 * w), "zero weight"),
        (lambda fit: assess_glmnet(fit, x, yb, kind="response"), "no argument 'kind'"),
        (lambda fit: assess_glmnet(fit, np.where(x > 2, np.nan, x), yb), "missing or infinite"),
        (lambda fit: assess_glmnet(y, y), "newy="),
        (lambda fit: assess_glmnet(y, newy=y, s=1), "s goes with a fit"),
        (lambda fit: assess_glmnet(y, newy=y, family="normal"), "family must be one of"),
        (lambda fit: assess_glmnet({"g:1": y}, newy=y), "choose one gamma"),
        (lambda fit: assess_glmnet(np.ones((60, 3, 2)), newy=y), "three axes"),
        (lambda fit: assess_glmnet(x, newy=ym, family="multinomial"), "4 classes, but newy has 3"),
        (lambda fit: assess_glmnet(x, newy=x[:, :2], family="mgaussian"), "newy has 2 columns"),
        (lambda fit: roc_glmnet(fit, x, ["yes"] * 60), "only one class"),
        (lambda fit: roc_glmnet(glmnet(x, y), x, y), 'family="binomial"'),
        (lambda fit: confusion_glmnet(glmnet(x, y), x, y), 'family="binomial" or'),
        (lambda fit: Cindex(fit, S), "pred cannot be a GlmnetFit"),
        (lambda fit: Cindex(y, time), "y must be Surv"),
        (lambda fit: Cindex(y[1:], S), "y has length 60"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(glmnet(x, yb, "binomial"))
