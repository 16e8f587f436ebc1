import _thread
import contextlib
import io
import pickle
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from pyleaps import step, stepAIC
from rcompat import (
    Gamma,
    binomial,
    coef,
    data,
    extractAIC,
    gaussian,
    glm,
    lm,
    options,
    poisson,
    predict,
    rprint,
    update,
)
from rcompat._runtime import STOP
from rcompat._stats.scoring import glm_scorer
from tests.reference import assert_close, load

R = load("stepwise")
m, g = data("mtcars"), R["g"]
w = g["w"].to_numpy()

SEARCHES = {
    "backward": lambda: stepAIC(lm("mpg ~ .", m)),
    "both": lambda: step(lm("mpg ~ .", m), direction="both", k=np.log(32)),
    "forward": lambda: step(
        lm("mpg ~ 1", m), {"lower": lm("mpg ~ 1", m), "upper": lm("mpg ~ .", m)}, direction="forward"
    ),
    "interactions": lambda: stepAIC(lm("mpg ~ wt + hp + cyl + drat", g), {"lower": "~ drat", "upper": "~ .^2"}),
    "aliased": lambda: step(lm("mpg ~ wt + twice + drat + gear", g), "~ . + hp + qsec"),
    "empty_cell": lambda: step(lm("mpg ~ gear * cyl + wt", g)),
    "cp": lambda: stepAIC(lm("mpg ~ wt + drat", g), "~ . + twice + hp", scale=6),
    "weights": lambda: step(lm("mpg ~ wt + drat + offset(qsec)", g, weights=w), "~ . + hp"),
    "long_formula": lambda: stepAIC(lm("mpg ~ (wt + hp + qsec + drat + disp)^2", m), steps=2),
    "no_steps": lambda: stepAIC(lm("mpg ~ . - hp", m), steps=0),
    "logistic": lambda: stepAIC(glm("vs ~ mpg + drat + wt", binomial, m), "~ . + hp"),
    "separated": lambda: step(glm("am ~ .", binomial, m), steps=1, trace=0),
    "poisson": lambda: step(glm("carb ~ hp + gear + wt + qsec", poisson, g), "~ .^2", k=1),
    "gamma": lambda: stepAIC(glm("mpg ~ wt + drat + cyl", Gamma(link="log"), g), "~ . + hp"),
    "gaussian": lambda: step(glm("mpg ~ wt + drat", gaussian, g), "~ . + hp"),
}


@pytest.mark.filterwarnings("ignore:.*(converge|numerically)")
@pytest.mark.parametrize("name", SEARCHES)
def test_searches_print_as_in_r(name, capsys):
    fit, expected = pickle.loads(pickle.dumps(SEARCHES[name]())), R[name]
    assert capsys.readouterr().out == expected["trace"]
    assert f"{fit}\n" == expected["fit"]
    assert expected["anova"] in (f"{fit.anova}\n", None)
    assert_close(fit.anova.iloc[:, -1], expected["AIC"])


def test_rprint_keeps_the_heading_of_the_steps(capsys):
    rprint(stepAIC(lm("mpg ~ .", m), trace=0).anova)
    assert capsys.readouterr().out == R["backward"]["anova"]


def simulate_frame(seed, n=80, p=4):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p))
    frame = pd.DataFrame(x).add_prefix("x")
    frame = frame.assign(f=rng.choice(list("abc"), n), h=rng.choice(list("uv"), n), both=x[:, 0] + x[:, 1])
    effect = 0.6 * x[:, 0] - 0.4 * x[:, 2] + 0.5 * (frame.f == "b")
    return frame.assign(y=3 + effect + rng.normal(size=n), count=rng.poisson(np.exp(1 + effect / 2)))


TERMS = ["x0", "x1", "x2", "both", "f", "h", "f:h", "f:x0", "x0:x1", "h:x2", "poly(x3, 2)"]


@settings(max_examples=60, phases=[Phase.generate])
@given(st.integers(0, 999), st.lists(st.sampled_from(TERMS), min_size=1, unique=True), st.booleans(), st.booleans())
def test_every_row_of_a_table_is_the_refitted_model(seed, terms, intercept, linear):
    """Here too where a move recodes another term, and R scores a model that it would not fit."""
    right_side = " + ".join(terms) + " - 1" * (not intercept)
    fit = (
        lm(f"y ~ {right_side}", simulate_frame(seed))
        if linear
        else glm(f"count ~ {right_side}", poisson, simulate_frame(seed))
    )
    options(digits=12)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        last = step(fit, "~ . + " + " + ".join(TERMS), steps=1)
    rows = [line for line in printed.getvalue().splitlines() if line[:2] in ("+ ", "- ")]
    for row in rows:
        move = row.rsplit(maxsplit=4 if linear else 3)[0]
        assert float(row.split()[-1]) == pytest.approx(extractAIC(update(fit, f"~ . {move}"))[1], abs=1e-5)
    assert extractAIC(last)[1] <= min([extractAIC(fit)[1], *(float(row.split()[-1]) for row in rows)]) + 1e-5


@pytest.mark.parametrize("seed", range(4))
def test_a_silent_glm_search_takes_the_same_steps(seed):
    fit = glm("count ~ . - y - both", poisson, simulate_frame(seed, 200, 14))
    for direction in ("backward", "both"):
        traced, silent = (stepAIC(fit, direction=direction, trace=trace).anova for trace in (True, False))
        assert len(traced) > 5
        assert silent.equals(traced)


@pytest.mark.filterwarnings("ignore:.*(converge|numerically)")
@pytest.mark.parametrize("seed", range(12))
def test_lower_bounds_never_prune_the_best_move(seed):
    """On few rows with heavy tails, strong effects, weights and an offset."""
    rng = np.random.default_rng(seed)
    x = rng.standard_t(3, size=(60, 6))
    frame = pd.DataFrame(x).add_prefix("x").assign(f=rng.choice(list("abc"), 60), w=rng.integers(1, 4, 60))
    family, eta = (binomial(), poisson(), Gamma())[seed % 3], np.tanh(x[:, 0]) * 2 + np.tanh(x[:, 1])
    frame["y"] = (rng.logistic(size=60) < eta, rng.poisson(np.exp(eta)), rng.gamma(20, 1 / (4 + eta / 3)))[seed % 3]
    fit = glm("y ~ x2 + x3 + f + offset(w / 1000)" + " - 1" * (seed in (9, 10)), family, frame, weights="w")
    traced, silent = (step(fit, "~ . + (x0 + x1 + f)^2 + x4 + x5", trace=trace).anova for trace in (1, 0))
    assert len(traced) > 1
    assert silent.equals(traced)


def test_results_are_independent_of_the_thread_count(capsys):
    fit = glm("count ~ . - y - both", poisson, simulate_frame(0, 4000, 18))
    traces = []
    for threads in (1, 3):
        options(threads=threads, digits=15)
        step(fit, steps=2)
        traces.append(capsys.readouterr().out)
    assert traces[0] == traces[1]


def test_a_long_backward_search_on_collinear_columns_keeps_its_accuracy():
    frame = simulate_frame(1, 150, 40).drop(columns=["count", "both"])
    frame[["x5", "x6"]] = frame[["x5", "x6"]] * 1e-5 + frame[["x0", "x2"]].to_numpy()
    fit = step(lm("y ~ .", frame), trace=0, keep=lambda model, aic: model.deviance)
    assert len(fit.keep) > 25
    assert_close(fit.anova["Resid. Dev"], fit.keep, 1e-11)


def test_forward_search_among_more_columns_than_rows():
    frame = simulate_frame(3, 30, 60)
    fit = step(lm("y ~ 1", frame), lm("y ~ . - count - both - f - h", frame), direction="forward", steps=3, trace=0)
    chosen = []
    for _ in range(3):
        others = [f"x{j}" for j in range(60) if f"x{j}" not in chosen]
        chosen.append(min(others, key=lambda name: lm("y ~ " + " + ".join([*chosen, name]), frame).deviance))
    assert fit.formula == "y ~ " + " + ".join(chosen)


def test_the_result_is_an_ordinary_fit_and_the_first_is_unchanged():
    first = lm("mpg ~ poly(wt, 2) + gear + drat", g)
    before = str(first)
    last = step(first, "~ . + scale(hp)", trace=0)
    assert_close(predict(last, g.iloc[:3]), predict(lm(last.formula, g)).iloc[:3])
    assert len(step(pickle.loads(pickle.dumps(last)), trace=0).anova) == 1
    assert step(first, steps=0, trace=0) is not first
    assert (str(first), first.anova) == (before, None)


def test_keep_is_called_for_each_model():
    fit = stepAIC(lm("mpg ~ .", m), trace=0, keep=lambda model, aic: {"size": len(coef(model)), "aic": aic})
    assert fit.keep.loc["size"].tolist() == list(range(11, 3, -1))
    assert_close(fit.keep.loc["aic"], fit.anova["AIC"])
    assert step(lm("mpg ~ wt + drat", m), trace=0, keep=lambda model, aic: model.formula).keep[-1] == "mpg ~ wt"


def test_column_names_stay_text():
    frame = m[["mpg", "wt", "drat"]].rename(columns={"wt": "x` + mark() + `x", "drat": "mark()"})
    assert_close(coef(step(lm("mpg ~ .", frame), direction="both", trace=0)), coef(lm("mpg ~ wt", m)))


@pytest.mark.parametrize("scope", [None, "~ .", {"lower": "~ 1"}])
def test_a_forward_search_with_nothing_to_add_warns(scope):
    with pytest.warns(UserWarning, match="nothing to add"):
        assert step(lm("mpg ~ wt + drat", m), scope, direction="forward", trace=0).formula == "mpg ~ wt + drat"


def test_dropping_an_aliased_power_changes_no_deviance():
    years = {"t": np.arange(1990.0, 2030), "y": np.random.default_rng(0).normal(size=40).cumsum()}
    steps = step(lm("y ~ t + I(t^2) + I(t^3) + I(t^4)", years), trace=0).anova
    assert steps.loc[2, ["Step", "Df", "Deviance"]].tolist() == ["- I(t^4)", 0, 0]


def test_a_perfect_fit_warns():
    with pytest.warns(UserWarning, match="means nothing"):
        step(lm("I(wt + hp) ~ wt", m), "~ . + hp + drat", trace=0, steps=2)


def test_missing_values_matter_only_if_they_change_the_rows():
    incomplete = m.assign(drat=m.drat.where(m.drat > 3))
    with pytest.raises(ValueError, match=r"leave 28 of the model's 32 rows.* in drat\."):
        step(lm("mpg ~ wt", incomplete), "~ . + hp + drat", trace=0)
    with pytest.raises(ValueError, match=r"4 more rows.* in drat\."):
        step(lm("mpg ~ wt + drat", incomplete), trace=0)
    assert step(lm("mpg ~ wt + qsec + drat + gear", incomplete), {"lower": "~ drat"}, trace=0).df_residual == 24
    incomplete["mpg"] = incomplete.mpg.where(incomplete.drat.notna())
    assert step(lm("mpg ~ wt + drat", incomplete), trace=0).formula == "mpg ~ wt"


def test_ctrl_c_stops_a_search(monkeypatch):
    """The signal arrives while a worker thread fits its first batch of candidates."""
    fit, interrupted = glm("count ~ . - y - both", poisson, simulate_frame(0, 4000, 18)), threading.Event()
    task_statuses = []

    def interrupt_batch(*arguments):
        task_statuses.append(arguments[-1])
        _thread.interrupt_main()
        interrupted.wait(timeout=60)
        raise KeyboardInterrupt

    options(threads=1)
    monkeypatch.setattr(glm_scorer, "fit_batch", interrupt_batch)
    with pytest.raises(KeyboardInterrupt):
        step(fit, steps=1)
    assert [status[STOP] for status in task_statuses] == [1]
    interrupted.set()
    assert step(lm("mpg ~ wt + drat", m), trace=0).formula == "mpg ~ wt"


def test_a_long_silent_search_shows_a_progress_bar_only_in_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr("rcompat._runtime.progress._DELAY_SECONDS", 0)
    stepAIC(lm("mpg ~ .", m), trace=0)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    stepAIC(lm("mpg ~ .", m), trace=0)
    assert "stepAIC" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"object": "mpg ~ wt"}, TypeError, r"needs the result of lm"),
        ({"object": glm("carb ~ wt", "quasipoisson", m)}, ValueError, "no likelihood"),
        ({"object": lm("mpg ~ wt", m.iloc[2:4])}, ValueError, "fits every row exactly"),
        ({"object": glm("mpg ~ wt", gaussian, g, w)}, ValueError, "weights of zero"),
        ({"scope": ["~ 1", "~ . + hp"]}, TypeError, "scope must be a formula"),
        ({"scope": {"uper": "~ . + hp"}}, ValueError, "Did you mean 'upper'"),
        ({"scope": "~ . + horsepower"}, ValueError, "no column 'horsepower'"),
        ({"scope": "hp"}, ValueError, "~"),
        ({"scope": "~ hp"}, ValueError, "upper model of scope lacks wt"),
        ({"scope": {"lower": "~ hp"}}, ValueError, "lower model of scope has hp"),
        ({"scope": "~ . + log(am)"}, ValueError, r"log\(am\).* infinite"),
        ({"scale": -1}, ValueError, "scale must be at least 0"),
        ({"direction": "b"}, ValueError, "direction must be one of"),
        ({"trace": "yes"}, TypeError, "trace must be"),
        ({"keep": ["wt"]}, TypeError, "keep must be a function"),
        ({"steps": 1.5}, ValueError, "steps must be a whole number"),
        ({"use_start": "yes"}, TypeError, "use_start must be"),
        ({"k": float("nan")}, ValueError, "k must be finite"),
        ({"directon": "both"}, TypeError, "Did you mean 'direction'"),
    ],
)
def test_bad_input_raises_a_specific_error(arguments, error, message):
    with pytest.raises(error, match=message):
        stepAIC(**{"object": lm("mpg ~ wt", m)} | arguments)


@pytest.mark.parametrize("seed", range(25))
def test_a_skewed_predictor_of_a_rare_outcome_is_scored_as_its_own_fit_is(seed):
    """From the null model's fit, Newton's method often diverges on such data."""
    random = np.random.default_rng(seed)
    x = np.exp(random.normal(size=500))
    rows = pd.DataFrame({"x": x, "y": random.logistic(size=500) < 0.4 * x - 4.5})
    null, full = glm("y ~ 1", "binomial", rows), glm("y ~ x", "binomial", rows)
    assert stepAIC(null, "~ x", trace=0).aic == pytest.approx(min(null.aic, full.aic))


@pytest.mark.filterwarnings("ignore:.*(converge|numerically)")
@pytest.mark.parametrize("trace", [0, 1])
@pytest.mark.parametrize("outlier", [99, 200, 500, 999])
def test_a_move_whose_own_fit_diverges_is_not_taken(outlier, trace):
    """From the null model's fit it would converge, but `glm` starts where R does."""
    rows = pd.DataFrame({"x": np.r_[outlier, 1:20], "y": np.r_[0, np.exp(np.arange(1, 20) / 3).round()]})
    null = glm("y ~ 1", "poisson", rows)
    assert glm("y ~ x", "poisson", rows).aic > null.aic
    assert stepAIC(null, "~ x", trace=trace).aic == null.aic


@pytest.mark.parametrize("seed", range(4))
def test_a_silent_glm_search_drops_aliased_terms_in_the_order_of_a_traced_one(seed, capsys, monkeypatch):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.normal(size=(120, 4)), columns=list("abcd"))
    frame["y"] = generator.logistic(size=120) < frame.a - frame.c
    frame["group"] = generator.choice(list("pqr"), 120)
    frame = frame.assign(total=frame.a + frame.b, twice=2 * frame.d, is_q=1.0 * (frame.group == "q"))
    terms = generator.permutation(frame.columns.drop("y"))
    start = glm("y ~ " + " + ".join(terms), "binomial", frame)
    silent, traced = step(start, trace=0), step(start)
    assert start.rank == len(start.coefficients) - 3
    assert "Step:" in capsys.readouterr().out
    pd.testing.assert_frame_equal(silent.anova, traced.anova)
    # With no aliased column reported, the search scores every deletion at each step.
    monkeypatch.setattr("rcompat._stats.scoring.glm_scorer.GlmScorer.get_aliased_columns", lambda self: set())
    pd.testing.assert_frame_equal(silent.anova, step(start, trace=0).anova)
