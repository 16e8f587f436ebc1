"""Random formulas, families and options for lm, glm and stepwise search, against a running R."""

import numpy as np
import pandas as pd
import pytest

import pyleaps
import rcompat
from rcompat import AIC, BIC, coef, extractAIC, glm, lm, options, predict, residuals, summary, vcov
from tests.live.session import RError
from tests.reference import assert_close

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FAMILIES = [  # name, link, response
    ("gaussian", "identity", "y"),
    ("gaussian", "log", "positive"),
    ("gaussian", "inverse", "positive"),
    ("binomial", "logit", "event"),
    ("binomial", "logit", "label"),
    ("binomial", "logit", "cbind(wins, losses)"),
    ("binomial", "probit", "y > 0"),
    ("binomial", "cloglog", "cbind(wins, losses)"),
    ("binomial", "cauchit", "cbind(wins, losses)"),
    ("poisson", "log", "count"),
    ("poisson", "sqrt", "I(count + 4)"),
    ("poisson", "identity", "I(count + 9)"),
    ("Gamma", "inverse", "positive"),
    ("Gamma", "log", "positive"),
    ("Gamma", "identity", "positive"),
    ("inverse.gaussian", "1/mu^2", "positive"),
    ("inverse.gaussian", "log", "positive"),
    ("quasibinomial", "logit", "cbind(wins, losses)"),
    ("quasipoisson", "log", "count"),
]
NUMERIC = ["a", "b", "c", "large.value", "log(w)", "I(a^2)", "poly(e, 2)", "twice_a"]
FACTORS = ["f", "g", "o"]


def simulate_frame(rng):
    n = int(rng.integers(60, 400))
    a, b, c, e = rng.normal(size=(4, n)) + 0.5 * rng.normal(size=n)
    f = rng.integers(3, size=n)
    signal = 0.5 * a - 0.3 * b + 0.3 * (f == 1) + 0.2 * a * c
    chance, trials = 1 / (1 + np.exp(-signal)), rng.integers(1, 8, n)
    wins = rng.binomial(trials, chance)
    columns = {
        "a": a,
        "b": b,
        "c": c,
        "e": e,
        "twice_a": 2 * a,
        "large.value": 2000 + 300 * rng.normal(size=n),
        "f": pd.Categorical.from_codes(f, ["low", "mid", "high"]),
        "g": rng.choice(["u", "v"], n),
        "o": pd.Categorical.from_codes(rng.integers(4, size=n), list("pqrs"), ordered=True),
        "w": rng.integers(1, 5, n).astype(float),
        "some": (rng.random(n) > 0.1) * 2.0,
        "shift": 0.02 * rng.random(n),
        "y": 10.0 ** rng.integers(-3, 5) * (signal + rng.normal(size=n)),
        "positive": rng.gamma(30, np.exp(0.1 * signal) / 30),
        "event": rng.binomial(1, chance).astype(float),
        "label": pd.Categorical.from_codes(rng.binomial(1, chance), ["no", "yes"]),
        "wins": wins.astype(float),
        "losses": (trials - wins).astype(float),
        "count": rng.poisson(np.exp(1 + 0.4 * signal)).astype(float),
    }
    frame = pd.DataFrame(columns)
    if rng.random() < 0.25:
        frame.loc[rng.choice(n, 3), ["y", "positive", "event", "label", "wins", "count"]] = np.nan
    return frame


def draw_right_side(rng, pool, nested):
    chosen = [str(name) for name in rng.choice(pool, rng.integers(1, 7), replace=False)]
    if len(chosen) > 1 and rng.random() < 0.5:
        operator = rng.choice([" * ", ":", "/"]) if nested else " * "
        chosen[:2] = [operator.join(chosen[:2])]
    return " + ".join(chosen)


def fit_both(rng, r, d, sides, families):
    """One random model, as `fit` in R too. None if both refuse it."""
    arguments = {}
    for name, values in {"weights": ["w", "w", "some"], "offset": ["shift"], "subset": ["e > -1"]}.items():
        if rng.random() < 0.2:
            arguments[name] = str(rng.choice(values))
    r_arguments = "".join(f", {name} = {value}" for name, value in arguments.items())
    if rng.random() < 0.15:
        arguments["na_action"], r_arguments = "na.exclude", r_arguments + ', na.action = "na.exclude"'
    if rng.random() < 0.4:
        formula, function = f"y ~ {sides}", lm
    else:
        name, link, response = families[rng.integers(len(families))]
        formula, function = f"{response} ~ {sides}", glm
        arguments["family"] = getattr(rcompat, name.replace(".", "_"))(link)
        r_arguments += f', family = {name}("{link}")'
    r.assign(d=d)
    try:
        r.run(f"fit <- {function.__name__}({formula}, data = d{r_arguments})")
    except RError:
        with pytest.raises(ValueError, match="start="):
            function(formula, data=d, **arguments)
        return None
    fit = function(formula, data=d, **arguments)
    print(formula, r_arguments)
    return fit


def remove_call(text):
    """The text from the blank line after the call, which names weights as code in R and as text here."""
    return text[text.index("\n\n", text.index("Call:")) :]


@pytest.mark.parametrize("seed", range(200))
def test_fits(r, seed):
    rng = np.random.default_rng(seed)
    d = simulate_frame(rng)
    sides = draw_right_side(rng, NUMERIC + FACTORS, nested=True) + rng.choice(["", "", "", " - 1", " + offset(shift)"])
    fit = fit_both(rng, r, d, sides, FAMILIES)
    if fit is None or not getattr(fit, "converged", True):
        assert fit is None or not r.evaluate("fit$converged")
        return
    digits, width = int(rng.choice([7, 7, 5, 9])), int(rng.choice([80, 80, 55, 120]))
    options(digits=digits, width=width)
    r.run(f"options(digits = {digits}, width = {width})")
    assert remove_call(f"{fit}\n") == remove_call(r.capture_output("fit"))
    correlation = bool(rng.random() < 0.2)
    expected = r.capture_output(f"summary(fit, correlation = {str(correlation).upper()})")
    assert remove_call(f"{summary(fit, correlation=correlation)}\n") == remove_call(expected)
    assert_close(coef(fit), r.evaluate("coef(fit)"), names=True)
    assert_close(vcov(fit), r.evaluate("vcov(fit)"))
    assert_close(
        [AIC(fit), BIC(fit), *extractAIC(fit, k=3)], r.evaluate("c(AIC(fit), BIC(fit), extractAIC(fit, k = 3))")
    )
    for kind in ("working", "response", "deviance", "pearson", "partial"):
        assert_close(residuals(fit, kind), r.evaluate(f'residuals(fit, "{kind}")'))
    for kind in ("response", "terms"):
        actual = predict(fit, d.iloc[:7], type=kind, se_fit=True)
        expected = r.evaluate(f'predict(fit, d[1:7, ], type = "{kind}", se.fit = TRUE)')
        assert_close(actual["fit"], expected["fit"])
        assert_close(actual["se_fit"], expected["se.fit"])
    if isinstance(fit, rcompat.Lm):
        # R pads the weights twice under na.exclude, and so returns too many prediction intervals.
        interval = "confidence" if fit._source.na_action == "na.exclude" else "prediction"
        assert_close(predict(fit, interval=interval), r.evaluate(f'predict(fit, interval = "{interval}")'))


@pytest.mark.parametrize("seed", range(150))
def test_searches(r, seed, capsys):
    rng = np.random.default_rng(10_000 + seed)
    d = simulate_frame(rng)
    # R scores the wrong model where a move recodes another term, so these formulas avoid that.
    intercept = rng.random() < 0.85
    pool = NUMERIC + FACTORS * intercept
    sides = (draw_right_side(rng, pool, nested=False) if rng.random() < 0.85 else "b") + " - 1" * (not intercept)
    fit = fit_both(rng, r, d, sides, FAMILIES[:-2])
    if fit is None:
        return
    upper = rng.choice([f"~ . + {draw_right_side(rng, pool, nested=False)}", "~ .^2 + c + e"])
    arguments, r_arguments = {"steps": 4}, "steps = 4"
    if (kind := rng.integers(3)) == 1:
        arguments["scope"], r_arguments = str(upper), f"{r_arguments}, scope = {upper}"
    elif kind == 2:
        lower = f"~ {fit.terms.labels[0]}"
        arguments["scope"] = {"lower": lower, "upper": str(upper)}
        r_arguments += f", scope = list(lower = {lower}, upper = {upper})"
    for name, values in {"direction": ["both", "backward", "forward"], "k": [0.5, 5.0], "scale": [0.8]}.items():
        if rng.random() < (0.15 if name == "scale" else 0.5):
            arguments[name] = rng.choice(values).item()
            r_arguments += f", {name} = {arguments[name]!r}"
    function = str(rng.choice(["step", "stepAIC"]))
    description = f"{capsys.readouterr().out}{function}({r_arguments})"
    if np.isinf(AIC(fit)):  # R goes on, with nothing to compare
        with pytest.raises(ValueError, match="finite AIC"):
            getattr(pyleaps, function)(fit, **arguments)
        return
    try:  # dropping an aliased term changes R's deviance by 0 on one processor, and by 1e-14 on another
        zeroed = "within(last$anova, Deviance[abs(Deviance) < 1e-13 * `Resid. Dev`] <- 0)"
        expected = r.capture_output(f"last <- {function}(fit, {r_arguments}); {zeroed}")
    except RError:
        with pytest.raises(ValueError, match="start="):
            getattr(pyleaps, function)(fit, **arguments)
        return
    last = getattr(pyleaps, function)(fit, **arguments)
    assert f"{capsys.readouterr().out}{last.anova}\n" == expected, description
    assert_close(coef(last), r.evaluate("coef(last)"), names=not coef(last).empty)
    silent = getattr(pyleaps, function)(fit, trace=0, **arguments)
    assert str(silent.anova) == str(last.anova)
