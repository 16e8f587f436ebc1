"""Checks against definitions, brute force and invariances."""

import itertools
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from pyleaps import step
from rcompat import AIC, add1, anova, drop1, predict, residuals, summary, update
from rcompat.survival import concordance, cox_zph, coxph, survdiff, survfit
from tests.rcompat.survival.cases import simulate_trial
from tests.reference import assert_close

FORMULA = "Surv(start, stop, status) ~ a + b + strata(center)"
pytestmark = pytest.mark.filterwarnings("error")


def compute_log_likelihood(trial, coefficients, ties):
    predictor, total = trial[["a", "b"]].to_numpy() @ coefficients, 0.0
    start, stop, status, center, weight = (trial[name].to_numpy() for name in trial.columns[3:])
    risk = weight * np.exp(predictor)
    for stratum, time in set(zip(center[status], stop[status], strict=True)):
        at_risk = (center == stratum) & (start < time) & (time <= stop)
        events = at_risk & status & (stop == time)
        fractions = np.arange(events.sum()) / events.sum() * (ties == "efron")
        denominators = risk[at_risk].sum() - fractions * risk[events].sum()
        total += weight[events] @ predictor[events] - weight[events].mean() * np.log(denominators).sum()
    return total


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("seed", range(3))
def test_the_fit_maximizes_the_likelihood_and_inverts_its_curvature(seed, ties):
    trial = simulate_trial(seed)
    fit = coxph(FORMULA, trial, weights="weight", ties=ties, robust=False)
    steps = 1e-4 * np.eye(2)

    def evaluate(shift):
        return compute_log_likelihood(trial, fit.coefficients.to_numpy() + shift, ties)

    assert_close(fit.loglik[1], evaluate(0), 1e-12)
    assert_close([(evaluate(u) - evaluate(-u)) / 2e-4 for u in steps], [0, 0], atol=1e-5)
    hessian = [[evaluate(u + v) - evaluate(u - v) - evaluate(v - u) + evaluate(-u - v) for u in steps] for v in steps]
    assert_close(np.linalg.inv(np.divide(hessian, -4e-8)), fit.var, 1e-4, 1e-6)


def test_dfbeta_is_the_derivative_of_the_estimate_in_a_weight():
    trial = simulate_trial(1)
    options = {"ties": "breslow", "eps": 1e-12}
    fit = coxph(FORMULA, trial, weights="weight", **options)
    changed = coxph(FORMULA, trial, weights=trial["weight"] * (1 + 1e-6 * (trial.index == 7)), **options)
    assert_close((changed.coefficients - fit.coefficients) / 1e-6, residuals(fit, "dfbeta").iloc[7], 1e-4)


def test_the_fit_is_invariant_to_shifts_scales_row_order_and_split_intervals():
    trial = simulate_trial(2)
    fit = coxph(FORMULA, trial)
    moved = coxph(FORMULA, trial.assign(a=trial["a"] + 2000, b=trial["b"] * 1e6).sample(frac=1, random_state=0))
    assert_close(moved.coefficients * [1, 1e6], fit.coefficients)
    assert_close(cox_zph(moved).table, cox_zph(fit).table)
    middle = (trial["start"] + trial["stop"]) / 2
    split = coxph(FORMULA, pd.concat([trial.assign(stop=middle, status=False), trial.assign(start=middle)]))
    assert_close(split.var, fit.var)
    assert_close(split.loglik, fit.loglik)


def test_times_that_differ_by_rounding_are_tied():
    trial = simulate_trial(3)
    jittered = trial.assign(stop=trial["stop"] + 1e-12 * trial["c"])
    assert_close(coxph(FORMULA, jittered).loglik, coxph(FORMULA, trial).loglik)
    assert coxph(FORMULA, jittered, timefix=False).loglik[0] != pytest.approx(coxph(FORMULA, trial).loglik[0])


@pytest.mark.parametrize("seed", range(3))
def test_concordance_counts_every_pair(seed):
    trial = simulate_trial(seed).assign(a=lambda rows: rows["a"].round())
    counts = np.zeros(3)
    for event, other in itertools.permutations(trial.itertuples(), 2):
        survives_longer = other.stop > event.stop or (other.stop == event.stop and not other.status)
        if event.status and survives_longer and other.start < event.stop and other.center == event.center:
            counts[0 if event.a > other.a else 1 if event.a < other.a else 2] += event.weight * other.weight
    result = concordance("Surv(start, stop, status) ~ a + strata(center)", trial, weights="weight", reverse=True)
    assert_close(result.count.sum().iloc[:3], counts)
    assert_close(result.concordance, (counts[0] + counts[2] / 2) / counts.sum())


def test_without_ties_the_log_rank_test_is_the_score_test():
    trial = simulate_trial(4).assign(stop=lambda rows: rows["stop"] + rows["weight"])
    formula = "Surv(stop, status) ~ cut(a, 3) + strata(center)"
    assert_close(survdiff(formula, trial).chisq, coxph(formula, trial).score)


def test_without_censoring_kaplan_meier_is_the_empirical_distribution():
    trial = simulate_trial(5)
    at_times = summary(survfit("Surv(stop) ~ 1", trial), times=[1, 2.5, 6])
    expected = np.array([(trial["stop"] > time).mean() for time in (1, 2.5, 6)])
    assert_close(at_times.surv, expected)
    assert_close(at_times.std_err, np.sqrt(expected * (1 - expected) / len(trial)))
    assert survfit("Surv(stop) ~ 1", trial).table["median"].item() == trial["stop"].median()
    assert survfit("Surv(stop) ~ 1", trial, weights="weight").surv[-1] == 0


def test_expected_events_add_up_to_the_observed_in_each_stratum():
    trial = simulate_trial(6)
    expected = predict(coxph(FORMULA, trial, ties="breslow"), trial, type="expected")
    assert_close(expected.groupby(trial["center"]).sum(), trial.groupby("center")["status"].sum())


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_scored_moves_equal_refits(ties):
    trial = simulate_trial(7, 120).assign(g=np.tile(["u", "v", "w"], 40), skewed=lambda rows: np.exp(3 * rows["a"]))
    formula = "Surv(start, stop, status) ~ a + g * b + strata(center) + offset(c / 4)"
    fit = coxph(formula, trial, weights="weight", ties=ties)
    deletions, additions = drop1(fit), add1(fit, "~ . + skewed + I(2 * a) + a:g + a:strata(center)")
    for sign, table in (("-", deletions), ("+", additions)):
        assert_close(table["AIC"][1:], [AIC(update(fit, f". ~ . {sign} {term}")) for term in table.index[1:]], 1e-10)
    assert additions.loc["I(2 * a)", "Df"] == 0


def test_the_sequential_anova_uses_the_weights():
    fit = coxph(FORMULA, simulate_trial(8), weights="weight", robust=False)
    assert_close(anova(fit).loc["a", "loglik"], update(fit, ". ~ . - b").loglik[1])


def test_the_single_df_test_does_not_depend_on_the_reference_level():
    trial = simulate_trial(8, 60).assign(g=np.tile(["u", "v", "w"], 20))
    fits = [coxph(f"Surv(stop, status) ~ a + relevel(factor(g), '{level}')", trial) for level in "uw"]
    assert_close(cox_zph(fits[0], singledf=True).table, cox_zph(fits[1], singledf=True).table)


def test_step_keeps_the_strata():
    assert "strata(center)" in step(coxph(FORMULA, simulate_trial(8)), trace=0).formula


def test_memory_is_linear_in_the_rows():
    trial = simulate_trial(9, 20_000).assign(stop=lambda rows: rows["stop"] + rows["weight"])
    summary(coxph(FORMULA, trial[:50]))  # loads the kernels and SciPy
    tracemalloc.start()
    fit = coxph(FORMULA, trial)
    summary(fit), cox_zph(fit), survfit(fit), predict(fit, type="expected", se_fit=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150 * 8 * len(trial)
