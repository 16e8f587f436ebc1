"""Shifting, scaling or reordering the data changes a fit and a search only as the algebra says."""

import numpy as np
import pandas as pd
import pytest

from pyleaps import step
from rcompat import Gamma, binomial, coef, confint, cooks_distance, drop1, fitted, glm, lm, poisson, summary
from tests.reference import assert_close

NUMERIC = ["x0", "x1", "x2", "x3"]
MODELS = {
    "lm": lambda terms, frame: lm(f"size ~ {terms}", frame, weights="weight"),
    "logit": lambda terms, frame: glm(f"event ~ {terms}", binomial, frame, weights="weight"),
    "probit": lambda terms, frame: glm(f"event ~ {terms}", binomial("probit"), frame),
    "poisson": lambda terms, frame: glm(f"count ~ {terms}", poisson, frame, offset="log(weight)"),
    "gamma": lambda terms, frame: glm(f"size ~ {terms}", Gamma("log"), frame),
}


def simulate_frame(row_count, level_count):
    rng = np.random.default_rng(row_count)
    frame = pd.DataFrame(rng.normal(size=(row_count, 4)), columns=NUMERIC)
    eta = 0.6 * frame.x0 - 0.4 * frame.x2
    return frame.assign(
        group=pd.Categorical(rng.integers(level_count, size=row_count)),
        weight=rng.integers(1, 4, row_count),
        size=rng.gamma(5, np.exp(eta)),
        event=rng.logistic(size=row_count) < eta,
        count=rng.poisson(np.exp(eta)),
    )


# The second frame is large enough for its dummies to be stored as sparse columns.
@pytest.mark.parametrize(("row_count", "level_count"), [(150, 3), (3000, 60)])
@pytest.mark.parametrize("change", ["shift", "scale", "column_order", "row_order"])
@pytest.mark.parametrize("model", MODELS)
def test_results_are_invariant(model, change, row_count, level_count):
    frame, terms, scales = simulate_frame(row_count, level_count), [*NUMERIC, "group"], np.ones(4)
    expected, changed = MODELS[model](" + ".join(terms), frame), frame.copy()
    if change == "shift":
        changed[NUMERIC] += [2020, -1e5, 50, 1e6]
    elif change == "scale":
        scales = np.array([1e-9, -3, 1e12, 1e3])
        changed[NUMERIC] *= scales
    elif change == "column_order":
        terms.reverse()
    else:
        changed = changed.sample(frac=1, random_state=0)
    actual = MODELS[model](" + ".join(terms), changed)

    assert_close(coef(actual)[NUMERIC] * scales, coef(expected)[NUMERIC])
    assert_close(
        summary(actual).coefficients.loc[NUMERIC].iloc[:, 3],
        summary(expected).coefficients.loc[NUMERIC].iloc[:, 3],
        1e-6,
    )
    assert_close(fitted(actual).sort_index(), fitted(expected))
    assert_close(cooks_distance(actual).sort_index(), cooks_distance(expected), 1e-6)
    assert_close(confint(actual, "x0") * scales[0], confint(expected, "x0"))
    assert_close(drop1(actual).sort_index(), drop1(expected).sort_index(), 1e-6)
    steps, expected_steps = (step(fit, "~ . + x0:x2", trace=0).anova for fit in (actual, expected))
    assert steps["Step"].str.replace("x2:x0", "x0:x2").tolist() == expected_steps["Step"].tolist()
    assert_close(steps["AIC"], expected_steps["AIC"])


def test_lm_aliases_a_column_whose_spread_is_below_1e_7_of_its_mean():
    """This is the limit of shift invariance. R's rule compares with the norm of the uncentered column."""
    frame = simulate_frame(150, 3)
    assert lm("size ~ I(x0 + 1e6)", frame).rank == 2
    assert lm("size ~ I(x0 + 1e8)", frame).rank == 1
    assert_close(glm("size ~ I(x0 + 1e8)", "gaussian", frame).deviance, lm("size ~ x0", frame).deviance, 1e-6)
