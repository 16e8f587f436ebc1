import pickle

import numpy as np
import pandas as pd
import pytest

import pyglmnet_compat
from rcompat import anova, coef, lm, model_matrix, plot, predict, residuals, summary, update
from rcompat.survival import basehaz, concordance, cox_zph, coxph, survdiff, survfit
from tests.processes import run_python
from tests.rcompat.survival.cases import MODELS, format_all, heart, lung, simulate_trial
from tests.reference import assert_close

FORMULA = "Surv(time, status) ~ age + strata(sex)"


@pytest.fixture(scope="module")
def fit():
    return coxph(FORMULA, lung)


def test_one_generic_serves_glmnet_too():
    assert pyglmnet_compat.survfit is survfit


def test_a_dict_of_arrays_gives_arrays(fit):
    columns = {name: lung[name].to_numpy() for name in ("time", "status", "age", "sex")}
    unlabelled = coxph(FORMULA, columns)
    assert type(residuals(unlabelled)) is type(predict(unlabelled, columns)) is np.ndarray
    assert_close(predict(unlabelled, columns), predict(fit))


def test_incomplete_new_rows_get_nan_or_no_curve(fit):
    new = lung.iloc[:4].assign(age=[60, np.nan, 60, 60], sex=[1, 1, np.nan, 2])
    for kind in ("lp", "expected"):
        assert predict(fit, new, kind).isna().tolist() == [False, True, True, False]
    assert survfit(fit, new).names == ["1", "4"]


def test_update_keeps_the_options():
    fit = coxph(FORMULA, lung, ties="breslow", weights="count")
    expected = coxph(FORMULA + " + ecog", lung, ties="breslow", weights="count")
    assert_close(update(fit, ". ~ . + ecog").coefficients, expected.coefficients)
    assert_close(update(fit, ties="efron").loglik, coxph(FORMULA, lung, weights="count").loglik)


def test_a_single_stratum_or_group_is_no_error():
    men = lung[lung["sex"] == 1].assign(label="male")
    assert_close(coxph(FORMULA, men).loglik, coxph("Surv(time, status) ~ age", men).loglik)
    median = summary(survfit("Surv(time, status) ~ label", men)).table["median"]
    assert median == survfit("Surv(time, status) ~ sex", lung).table.loc["sex=1", "median"]


def test_a_model_without_events_has_no_estimate():
    assert coxph("Surv(time, 0 * status) ~ age", lung).coefficients.isna().all()


@pytest.mark.parametrize("name", MODELS)
def test_a_loaded_fit_behaves_the_same(name):
    data, fit_model = MODELS[name]

    def describe(fit):
        return format_all(summary(fit), cox_zph(fit), survfit(fit, data[:2]), residuals(fit, "dfbeta"), predict(fit))

    fit = fit_model()
    assert describe(pickle.loads(pickle.dumps(fit))) == describe(fit)


def test_a_saved_fit_holds_only_the_rows_and_columns_that_it_used():
    trial = simulate_trial(0, 2000).assign(note="confidential")
    saved = pickle.dumps(coxph("Surv(stop, status) ~ scale(a)", trial, subset=trial.index < 40))
    assert b"confidential" not in saved
    assert trial["a"].to_numpy()[-1].tobytes() not in saved
    assert_close(pickle.loads(saved).x, ((trial["a"] - trial["a"].mean()) / trial["a"].std())[:40])


def test_a_fresh_process_loads_a_fit(fit, tmp_path):
    (tmp_path / "saved").write_bytes(pickle.dumps(fit))
    code = """
        import pickle, rcompat
        with open("saved", "rb") as file:
            print(rcompat.anova(pickle.load(file)))
    """
    assert run_python(code, cwd=tmp_path).stdout == format_all(anova(fit))


def test_a_curve_is_selected_by_position_or_name():
    curves, expected = (
        survfit("Surv(time, status) ~ sex", lung),
        survfit("Surv(time, status) ~ 1", lung, subset="sex == 2"),
    )
    assert_close(curves[1].upper, expected.upper)
    assert_close(curves["sex=2"].table, expected.table)
    frame = summary(curves, times=[100, 200], data_frame=True)
    assert frame["curve"].tolist() == ["sex=1", "sex=1", "sex=2", "sex=2"]
    assert_close(frame["lower"][2:], summary(expected, times=[100, 200]).lower)


def test_the_plot_of_curves():
    curves = survfit("Surv(time, status) ~ sex", lung)
    heights = [line.get_ydata()[1:] for line in plot(curves[0], fun="event").lines]
    assert_close(heights, 1 - np.array([curves[0].surv, curves[0].lower, curves[0].upper]))
    ax = plot(curves, col=["blue", 2], lty=[1, 2], mark_time=True, xscale=365.25, xlab="$years")
    ax.figure.canvas.draw()
    first, marks, second, _ = ax.lines
    assert (first.get_color(), second.get_color(), second.get_linestyle()) == ("blue", "#DF536B", "--")
    assert_close(marks.get_xdata(), curves[0].time[curves[0].n_censor > 0] / 365.25)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["sex=1", "sex=2"]


def test_the_plot_of_schoenfeld_residuals_has_a_panel_for_each_term():
    result = cox_zph(coxph("Surv(time, status) ~ age + ecog", lung))
    panels = plot(result)
    assert [panel.get_ylabel() for panel in panels] == ["Beta(t) for age", "Beta(t) for ecog"]
    assert_close(panels[1].lines[0].get_xydata(), np.column_stack([result.x, result.y["ecog"]]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: coxph(FORMULA + " + frailty(inst)", lung), r"frailty\(\) terms are not ported"),
        (lambda _: coxph(FORMULA + " + tt(age)", lung), r"tt\(\) terms are not ported"),
        (lambda _: coxph(FORMULA + " + cluster(inst)", lung), r"cluster\(\) terms are not ported"),
        (lambda _: coxph(FORMULA, lung, cluster="inst"), "argument cluster .* is not ported"),
        (lambda _: coxph(FORMULA, lung, ties="exact"), '"exact" is not ported'),
        (lambda _: coxph("time ~ age", lung), "must be Surv"),
        (lambda _: coxph("Surv(time / 0, status) ~ age", lung), "infinite time"),
        (lambda _: coxph(FORMULA, lung, weights="late"), "weights must be positive"),
        (lambda _: coxph(FORMULA, lung, init=[0, 0]), "init has 2 values"),
        (lambda _: coxph(FORMULA, lung, init=1e4), "overflow"),
        (lambda _: coxph(FORMULA, lung, control={"itermax": 3}), "Did you mean 'iter_max'"),
        (lambda _: coxph(FORMULA + " + sex", lung, singular_ok=False), "'sex' is a combination"),
        (lambda _: coxph(FORMULA + " + wt.loss", lung, na_action="na.fail"), "wt.loss has missing values"),
        (lambda fit: predict(fit, pd.DataFrame({"age": [60], "sex": [3]})), "stratum 'sex=3'"),
        (lambda fit: predict(fit, lung[["age", "sex"]], "expected"), "no column 'time'"),
        (lambda fit: anova(fit, coxph(FORMULA + " + wt.loss", lung)), "same response and rows"),
        (lambda fit: anova(fit, coxph("Surv(time, status) ~ age", lung)), "same ties and strata"),
        (lambda _: anova(MODELS["robust"][1]()), "robust=False"),
        (lambda fit: survfit(fit, lung, id="inst"), "argument id .* is not ported"),
        (lambda fit: survfit(fit, conf_int=95), "conf_int must lie between 0 and 1"),
        (lambda fit: concordance(fit, timewt="S"), "argument timewt .* is not ported"),
        (lambda _: cox_zph(coxph("Surv(time, status) ~ 1", lung)), "at least one estimated coefficient"),
        (lambda _: basehaz(lm("time ~ age", lung)), "needs the result of coxph"),
        (lambda _: survfit(lung), "needs a formula"),
        (lambda _: survfit("Surv(time, status) ~ sex * ecog", lung), "interaction sex:ecog"),
        (lambda _: survdiff("Surv(time, status) ~ 1", lung), "at least two groups"),
        (lambda _: survdiff("Surv(start, stop, event) ~ surgery", heart), "no start-stop times"),
    ],
)
def test_bad_input_names_its_cause(fit, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(fit)


def test_coef_of_the_summary_is_its_table(fit):
    assert coef(summary(fit)).equals(summary(fit).coefficients)


def test_one_iteration_on_start_stop_times_takes_the_full_step():
    formula, init = "Surv(start, stop, event) ~ age + surgery", [0.5, 3]
    initial, one_step = (coxph(formula, heart, init=init, iter_max=count) for count in (0, 1))
    assert_close(one_step.coefficients, init + residuals(initial, "dfbeta").sum())
    assert one_step.loglik[1] < one_step.loglik[0]


def test_durations_as_times_get_the_remedy():
    with pytest.raises(ValueError, match=r"time holds times.*\.dt\.days"):
        coxph(FORMULA, lung.assign(time=pd.to_timedelta(lung["time"], "D")))


def test_xmax_and_the_greenwood_error_are_accepted():
    curves = survfit("Surv(time, status) ~ sex", lung, error="greenwood")
    assert plot(curves, xmax=730, xscale=365).get_xlim()[1] == 2


def test_model_matrix_has_no_intercept_or_strata(fit):
    pd.testing.assert_frame_equal(model_matrix(fit), lung[["age"]].astype(float), check_column_type=False)


def test_labelled_arguments_are_matched_or_refused():
    model = coxph("Surv(time, status) ~ age + sex", lung)
    table = summary(model, scale=pd.Series({"sex": 1, "age": 10})).coefficients
    assert_close(table["coef"], coef(model) * [10, 1])
    with pytest.raises(ValueError, match="index of collapse"):
        residuals(model, collapse=lung["sex"].sort_values())
