import re

import numpy as np
import pytest

from pyleaps import step, stepAIC
from rcompat import AIC, BIC, add1, anova, coef, confint, drop1, extractAIC, logLik, nobs, predict, residuals, summary
from rcompat.survival import basehaz, concordance, cox_zph, coxph, survdiff, survfit
from tests.rcompat.survival.cases import MODELS, R, format_all, heart, lung, veteran
from tests.reference import assert_close


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    data, fit_model = MODELS[request.param]
    return request.param, fit_model(), data.iloc[1:4]


def assert_fields_close(result, expected):
    for field, values in expected.items():
        assert_close(getattr(result, field.replace(".", "_")), values)


def test_fit_and_its_print(model):
    name, fit, _ = model
    assert format_all(fit, summary(fit), concordance(fit), cox_zph(fit)) == R[f"{name} text"]
    assert_fields_close(fit, R[f"{name} fit"])
    criteria = np.r_[AIC(fit), BIC(fit), extractAIC(fit), logLik(fit), nobs(fit), confint(fit).to_numpy().ravel("F")]
    assert_close(criteria, R[f"{name} criteria"])


def test_residuals(model):
    name, fit, _ = model
    for kind, expected in R[f"{name} residuals"].items():
        assert_close(residuals(fit, kind).iloc[:8], expected)


def test_predictions(model):
    name, fit, new = model
    for kind, expected in R[f"{name} predictions"].items():
        predicted = predict(fit, new, kind, True)
        if name == "offset" and kind in ("expected", "survival"):  # R's differ from its own for the training rows
            assert_close(predicted["fit"], predict(fit, type=kind).iloc[1:4])
            continue
        assert_close(predicted["fit"], expected["fit"])
        assert_close(predicted["se_fit"], expected["se.fit"])
    for reference, expected in R[f"{name} references"].items():
        assert_close(predict(fit, reference=reference).iloc[:8], expected)


def test_proportional_hazards_test(model):
    name, fit, _ = model
    result, expected = cox_zph(fit, "rank"), R[f"{name} zph"]
    assert_close(result.table, expected["table"], names=True)
    assert_close(result.y.iloc[:8], expected["y"])
    assert_close(result.var, expected["var"])


def test_predicted_curves(model):
    name, fit, new = model
    curves = survfit(fit, newdata=new)
    at_means = [] if name == "interaction" else [survfit(fit)]
    assert format_all(*at_means, curves, summary(curves, times=[3, 9])) == R[f"{name} curves text"]
    assert_fields_close(summary(curves, times=[3, 9]), R[f"{name} curves"])
    assert_close(summary(survfit(fit, new, stype=1), times=9).surv, R[f"{name} product limit"])
    if at_means:
        assert_close(basehaz(fit, centered=False)["hazard"][:8], R[f"{name} basehaz"])


def test_aliased_columns_empty_levels_and_null_models():
    fit = coxph("Surv(time, status) ~ karno + I(2 * karno) + celltype", veteran, subset='celltype != "adeno"')
    assert format_all(summary(fit)) == R["aliased"]
    null_models = coxph("Surv(time, status) ~ 1", lung), coxph("Surv(time, status) ~ strata(ecog)", lung)
    assert format_all(*null_models) == R["null"]


def test_divergence_warnings_match_r():
    with pytest.warns(UserWarning, match=re.escape(R["warnings"][0])):
        fit = coxph("Surv(time, status) ~ age + late", lung)
    assert format_all(fit) == R["infinite"]
    with pytest.warns(UserWarning, match=re.escape(R["warnings"][1])):
        coxph("Surv(start, stop, event) ~ age + late", heart)
    with pytest.warns(UserWarning, match=re.escape(R["warnings"][2])):
        coxph("Surv(time, status) ~ age + sex", lung, iter_max=2)


@pytest.mark.filterwarnings("ignore:Ran out of iterations")
def test_iterates_from_a_poor_start():
    fits = [coxph("Surv(time, status) ~ karno + age", veteran, init=[0.1, 0.1], iter_max=k) for k in range(5)]
    assert_close(np.column_stack([coef(fit) for fit in fits]), R["iterates"])


def test_tables_and_searches(capsys):
    small = coxph("Surv(time, status) ~ karno + strata(trt)", veteran)
    large = coxph("Surv(time, status) ~ karno + celltype + age + prior + strata(trt)", veteran)
    tables = anova(large), anova(small, large), drop1(large, test="Chisq")
    tables += add1(small, "~ . + celltype + age", test="Chisq"), concordance(small, large)
    assert format_all(*tables, concordance(large, newdata=veteran)) == R["tables"]
    print(stepAIC(large, "~ . + karno:celltype").anova)
    assert capsys.readouterr().out == R["stepAIC"]
    print(step(coxph("Surv(start, stop, event) ~ (age + surgery + transplant)^2", heart)).anova)
    assert capsys.readouterr().out == R["step"]


def test_the_smooth_of_schoenfeld_residuals():
    large = coxph("Surv(time, status) ~ karno + celltype + age + prior + strata(trt)", veteran)
    lines = cox_zph(large)["celltype"].plot(resid=False).lines
    assert_close(lines[0].get_xdata(), R["smooth"]["x"])
    assert_close(np.column_stack([line.get_ydata() for line in lines]), R["smooth"]["y"])


def test_collapsed_residuals_and_concordance_of_a_formula():
    assert_close(residuals(MODELS["intervals"][1](), "deviance", collapse=heart["id"]), R["collapsed"])
    result = concordance("Surv(month, status) ~ age + strata(ecog)", lung, weights="share", reverse=True)
    assert format_all(result) == R["concordance"]
    assert_close(concordance(MODELS["weighted"][1]()).cvar, R["null variance"])


CURVES = {
    "single": lambda: survfit("Surv(month, status) ~ 1", lung),
    "groups": lambda: survfit("Surv(month, status) ~ sex + ecog", lung, conf_int=0.9, conf_type="log-log"),
    "counts": lambda: survfit("Surv(month, status) ~ sex", lung, weights="count", conf_type="logit"),
    "robust": lambda: survfit("Surv(month, status) ~ sex", lung, weights="share", conf_type="plain"),
    "intervals": lambda: survfit("Surv(start, stop, event) ~ surgery", heart, conf_type="arcsin"),
    "robust intervals": lambda: survfit("Surv(start, stop, event) ~ 1", heart, weights="count/2"),
    "hazard": lambda: survfit("Surv(month, status) ~ 1", lung, stype=2, ctype=2, conf_lower="modified"),
    "conditional": lambda: survfit("Surv(month, status) ~ sex", lung, start_time=3, conf_lower="peto"),
}


@pytest.mark.parametrize("name", CURVES)
def test_kaplan_meier(name):
    curves = CURVES[name]()
    assert_fields_close(curves, R[f"{name} km"])
    printed = format_all(curves, curves.text(rmean="common"), summary(curves), summary(curves, times=[4, 12, 30]))
    assert printed == R[f"{name} km text"]


def test_log_rank_and_peto_tests():
    log_rank = survdiff("Surv(time, status) ~ trt + celltype", veteran)
    assert format_all(log_rank, survdiff("Surv(month, status) ~ ecog + strata(sex)", lung, rho=1)) == R["survdiff"]
