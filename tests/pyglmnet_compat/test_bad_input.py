"""Whatever is passed, the result is a finite fit or an error of our own, in words."""

import copy
import inspect
import re
import traceback
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from pyglmnet_compat import bigGlm, coef, cv_gglasso, cv_glmnet, gglasso, glmnet, glmnet_control, predict, relax_glmnet
from rcompat import Surv
from tests.pyglmnet_compat.problems import FAMILIES, make_offset, make_problem, stack_coefficients

N, P = 40, 4
SCALARS = [None, True, -1, 0, 1, 2.5, 1e-300, 1e300, 10**30, np.nan, np.inf, -np.inf, 1j, "", "a", b"a", "y ~ x"]
INVALID_VALUES = [
    *SCALARS,
    *([], [[]], [None], ["a"], [1, 2], [np.nan, 1], [1e308, 1e-308], [[1, 2], [3]], {}, {"a": 1}, {1}, range(3)),
    *(object(), slice(1), int, len, lambda: 0, lambda x: "q", pd.DataFrame(), pd.Series(dtype=float)),
    *(np.full(N, value) for value in (0, 1, -1, 1e200, 1e-320, np.nan, "a", np.datetime64("2020-01-01"))),
    *(np.full(P, value) for value in (0, True, np.inf, 1e307, 1e-320)),
    *(np.ones(shape) for shape in ((), (N, 2), (N, 3), (N, 0), (0, P), (N, 2, 2), (1, P))),
    *(np.arange(N) * scale for scale in (30, 1e150, 1e-200)),
    *(np.eye(N)[0], sparse.csr_array((N, P)), Surv(np.arange(1, N + 1))),
]
DATA_ARGUMENTS = ["x", "y", "weights", "offset", "lambda_", "penalty_factor", "upper_limits", "maxit", "pmax"]


# Instead of the invalid argument, a message may name one that conflicts with it, or its effect on the fit.
ALTERNATIVE_SUBJECTS = {
    "x": ["y has length", "group has", "data must be a data frame", "Pass the training data"],
    "y": ["zero weight", "maxit"],
    "weights": ["constant or excluded"],
    "exclude": ["constant or excluded"],
    "penalty_factor": ["constant or excluded"],
    "offset": ["glm fit"],
    "newoffset": ["newx must be a data frame"],
    "thresh": ["maxit"],
    "eps": ["maxit", "classes are separated"],
}


def assert_finite_or_refused(function, arguments, invalid_argument=None):
    """The call gives a finite result, or raises one of our errors, whose message names `invalid_argument`."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", UserWarning)
        try:
            result = function(**arguments)
        except (ValueError, TypeError) as error:
            origin = traceback.extract_tb(error.__traceback__)[-1]
            if not ({"rcompat", "pyglmnet_compat"} & set(Path(origin.filename).parts) and origin.line[:5] == "raise"):
                raise
            if invalid_argument is not None:
                subject = "|".join([invalid_argument.rstrip("_"), *ALTERNATIVE_SUBJECTS.get(invalid_argument, ())])
                if not re.search(rf"\b({subject})_?\b", str(error)):
                    pytest.fail(f"The message does not name {invalid_argument}: {error}")
            return
    if hasattr(result, "beta"):
        assert np.isfinite(stack_coefficients(result)).all()
        assert not np.isnan(result.lambda_).any()
    if hasattr(result, "cvm"):
        assert not np.isnan(result.cvm).any()


def check_invalid_values(function, valid, names=None):
    parameters = inspect.signature(function).parameters.values()
    for name in names or [each.name for each in parameters if each.kind is not each.VAR_KEYWORD]:
        for value in INVALID_VALUES:
            assert_finite_or_refused(function, valid | {name: value}, name)


@pytest.mark.parametrize("function", [glmnet, cv_glmnet, bigGlm])
def test_invalid_values_in_each_argument(function):
    check_invalid_values(function, make_problem("gaussian", N, P) | {"nlambda": 5})


@pytest.mark.parametrize("family", FAMILIES[1:])
def test_invalid_data_in_each_family(family):
    valid = make_problem(family, N, P) | {"nlambda": 5}
    check_invalid_values(glmnet, valid, DATA_ARGUMENTS)
    check_invalid_values(cv_glmnet, valid | {"nfolds": 3}, ["y", "weights", "offset", "foldid"])


@pytest.mark.parametrize("family", FAMILIES)
def test_invalid_values_in_each_control(family):
    valid = make_problem(family, N, P) | {"nlambda": 5, "upper_limits": 0.2}
    for name in glmnet_control().keys() - {"trace_it", "itrace"}:
        for value in SCALARS:
            assert_finite_or_refused(glmnet, valid | {"control": {"maxit": 1000, name: value}}, name)


@pytest.mark.parametrize("family", ["gaussian", "multinomial"])
def test_invalid_values_in_each_argument_of_a_fit(family):
    valid = make_problem(family, N, P)
    cv, rows = cv_glmnet(**valid, nlambda=5, relax=True), {"newx": valid["x"]}
    training = {"x": valid["x"], "y": valid["y"]}
    check_invalid_values(cv.predict, rows, ["s", "gamma", "type", "exact", "newoffset", "newdata"])
    check_invalid_values(cv.glmnet_fit.predict, rows | {"s": 0.1})
    check_invalid_values(cv.coef, training | {"s": 0.123, "exact": True}, ["x", "y", "data", "weights"])
    check_invalid_values(cv.text, {})
    check_invalid_values(relax_glmnet, training | {"fit": cv.glmnet_fit})
    check_invalid_values(glmnet(**valid, offset=make_offset(family, N)).predict, rows, ["newoffset"])


@pytest.mark.parametrize(("family", "loss"), [("gaussian", "ls"), ("binomial", "logit")])
def test_invalid_values_in_each_argument_of_the_group_lasso(family, loss):
    x, y = map(make_problem(family, N, P).get, "xy")
    valid = {"x": x, "y": y, "group": [1, 1, 2, 2], "loss": loss, "nlambda": 5, "maxit": 10**4}
    check_invalid_values(gglasso, valid)
    check_invalid_values(cv_gglasso, valid)
    check_invalid_values(cv_gglasso(**valid).predict, {"newx": x})


@st.composite
def draw_degenerate_problem(draw):
    """Tiny data full of ties, zeros and constant columns."""
    n, p, family = draw(st.integers(1, 9)), draw(st.integers(1, 3)), draw(st.sampled_from(FAMILIES))

    def draw_values(shape, *choices):
        return draw(arrays(float, shape, elements=st.sampled_from(choices), fill=st.nothing()))

    arguments = make_problem(family) | {"x": draw_values((n, p), 0, 1, -1, 0.1, 1e6), "nlambda": 6, "maxit": 2000}
    arguments["y"] = draw_values(
        (n, 2) if family == "mgaussian" else n, *{"binomial": (0, 1), "gamma": (1, 2, 50)}.get(family, (0, 1, 2))
    )
    if family == "cox":
        arguments["y"] = Surv(arguments["y"] + 1, draw_values(n, 0, 1))
    options = {
        "weights": st.just(draw_values(n, 1, 0, 1e-8, 5)),
        "penalty_factor": st.just(draw_values(p, 1, 0, np.inf)),
        "alpha": st.sampled_from([0, 0.5]),
        "lambda_": st.sampled_from([[0, 1], [1e-9, 1e9]]),
        "lower_limits": st.just(0),
        "dfmax": st.integers(0, 1),
        "pmax": st.integers(0, 1),
        **dict.fromkeys(["intercept", "standardize", "relax"], st.booleans()),
    }
    return arguments | draw(st.fixed_dictionaries({}, optional=options))


@settings(max_examples=300)
@given(draw_degenerate_problem())
def test_degenerate_data(arguments):
    before = copy.deepcopy(arguments)
    assert_finite_or_refused(glmnet, arguments)
    assert_finite_or_refused(cv_glmnet, arguments | {"foldid": np.arange(len(arguments["x"])) % 3})
    for name in arguments.keys() & {"x", "y", "weights", "penalty_factor"}:
        np.testing.assert_array_equal(arguments[name], before[name])


x, y = map(make_problem("gaussian", N, P).get, "xy")
frame = pd.DataFrame(x, columns=list("abcd"))
fit = glmnet(frame, y)
MESSAGES = {
    "'c'.*row labelled 5": lambda: glmnet(frame.assign(c=frame["c"].mask(frame.index == 5, np.inf)), y),
    "'b' of x is too large": lambda: glmnet(frame.assign(b=frame["b"] * 1e200), y),
    "'a' of x is too large": lambda: glmnet(frame.assign(a=frame["a"] * 5e153), y),  # only the sum overflows
    "'kind'": lambda: glmnet(frame.assign(kind="u"), y),
    "another order": lambda: glmnet(frame, pd.Series(y)[::-1]),
    "Did you mean 'lambda_'": lambda: glmnet(x, y, lamda_=1),
    "Did you mean 'type_measure'": lambda: cv_glmnet(x, y, type_mesure="mse"),
    "Did you mean 'nfolds'": lambda: cv_glmnet(x, y, n_folds=5),
    "Did you mean 'thresh'": lambda: glmnet(x, y, control={"tresh": 1}),
    "exclude counts columns from 1": lambda: glmnet(x, y, exclude=[0]),
    "must name its parameters": lambda: glmnet(x, y, exclude=lambda matrix: 1),
    "penalty_factor has length 2": lambda: glmnet(x, y, penalty_factor=[1, 2]),
    "lower_limits must be zero or negative": lambda: glmnet(x, y, lower_limits=np.inf),
    "upper_limits must be zero or positive": lambda: glmnet(x, y, upper_limits=[1, 1, -1, 1]),
    "fold 0 left out: No row that has weight": lambda: cv_glmnet(x, y, np.arange(N) % 4 == 0, foldid=np.arange(N) % 4),
    "weights must not be negative": lambda: glmnet(x, y, weights=-np.ones(N)),
    'family="mgaussian"': lambda: glmnet(x, x),
    'family="cox"': lambda: glmnet(x, Surv(abs(y))),
    'family="multinomial"': lambda: glmnet(x, np.arange(N) % 3, family="binomial"),
    "pass an object": lambda: glmnet(x, y, family="Gamma"),
    "nfolds must be at least 3": lambda: cv_glmnet(x, y, nfolds=2),
    "at least two": lambda: cv_glmnet(x, y, lambda_=0.1),
    "cross-validated fit": lambda: coef(fit, s="lambda.min"),
    "pass x= and y= again": lambda: coef(fit, s=0.123, exact=True),
    "Pass the training data": lambda: coef(fit, s=0.123, exact=True, x=frame[:30], y=y[:30]),
    "needs a relaxed fit": lambda: coef(fit, gamma=0),
    "newoffset is needed": lambda: predict(glmnet(x, y, offset=y / 2), x),
    "'d'": lambda: predict(fit, frame.rename(columns={"d": "e"})),
    'loss="hsvm" is not ported': lambda: gglasso(x, y, loss="hsvm"),
    "group has 3 labels": lambda: gglasso(x, y, [1, 1, 2]),
    "pf needs one value for each group": lambda: gglasso(x, y, list("uuvv"), pf={"u": 1}),
}


@pytest.mark.parametrize("words", MESSAGES)
def test_the_message_names_the_cause(words):
    with pytest.raises((ValueError, TypeError), match=words):
        MESSAGES[words]()
