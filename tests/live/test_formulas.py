"""Seeded random formulas against R's model.matrix, predict's coding of new data, and its term algebra."""

import pickle
import random

import numpy as np
import pandas as pd
import pytest

from rcompat import model_matrix
from rcompat._formula import Terms
from rcompat._inputs import read_model_data
from tests.live.session import RError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

VARIABLES = [
    *["x", "z", "k", "f", "g", "text", "flag", "rank", "`a b`", "gappy"] * 3,
    *["log(z)", "I(x^2)", "I(z^-1/2)", "sqrt(z + k)", "I(x > 0 & gappy < 1)", "I(k %in% c(1, 3))", "I(k%%2)"],
    *["factor(k)", "ordered(k)", "relevel(f, 'b')", "cut(x, c(-Inf, -0.5, 0.25, Inf))", "ifelse(flag, x, -z)"],
    *["poly(x, 2)", "poly(z, 3, raw = TRUE)", "poly(x, z, degree = 2)", "scale(gappy)", "scale(z, scale = FALSE)"],
    *["bs(z, df = 5)", "bs(x, knots = 0, degree = 2)", "ns(gappy, 3)", "ns(z, df = 4, intercept = TRUE)"],
    *["interaction(g, flag)", "pmax(x, 0)", "is.na(gappy)", "I(rank >= 'mid')", "cbind(x, z)", "offset(z)"],
]
RESPONSES = ["y", "y", "log(z)", "I(y + x)", "cbind(y, k)", "g"]


def make_frame(seed, n):
    rng = np.random.default_rng(seed)
    columns = {
        "y": rng.normal(size=n),
        "x": rng.normal(size=n),
        "z": rng.uniform(0.5, 4, n),
        "k": rng.integers(1, 4, n),
        "f": pd.Categorical(rng.choice(list("cab"), n), categories=list("cabd")),
        "g": pd.Categorical(rng.choice(["no", "yes"], n)),
        "text": rng.choice(["b", "B", "_c", "10"], n),
        "flag": rng.random(n) < 0.5,
        "rank": pd.Categorical(rng.choice(["low", "mid", "top"], n), ordered=True),
        "a b": rng.normal(size=n),
        "gappy": np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n)),
    }
    return pd.DataFrame(columns)


def draw_expression(rng, variables, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(variables)
    left, right = (draw_expression(rng, variables, depth - 1) for _ in range(2))
    form = rng.choice(["{} + {}"] * 6 + ["{}:{}", "{} * {}"] * 2 + ["{} - {}", "{}/{}", "{} %in% {}", "({} + {})^2"])
    return rng.choice(["{}", "{}", "({})"]).format(form.format(left, right))


def draw_formula(seed):
    rng = random.Random(seed)
    predictors = draw_expression(rng, rng.sample(VARIABLES, 4), rng.choice([1, 2, 2, 3]))
    form = rng.choice(["{}"] * 6 + ["{} - 1", "0 + {}", "-1 + {}", ". + {}", "{} + .", ". - {}"])
    return f"{rng.choice(RESPONSES)} ~ {form.format(predictors)}"


def assert_same_matrix(values, names, r, code, text):
    assert names == list(np.atleast_1d(r.evaluate(f"as.character(colnames({code}))"))), text
    expected = np.asarray(r.evaluate(f"as.vector({code})"), dtype=float)
    np.testing.assert_allclose(values.ravel(order="F"), expected, rtol=1e-9, atol=1e-12, err_msg=text)


@pytest.mark.parametrize("batch", range(8))
def test_model_matrix_and_new_data(r, batch):
    train, new = make_frame(batch, 60), make_frame(100 + batch, 12)
    r.assign(train=train, new=new)
    for text in map(draw_formula, range(50 * batch, 50 * batch + 50)):
        try:
            r.run(f"library(splines); mf <- model.frame({text}, train); m <- model.matrix(terms(mf), mf)")
        except RError:
            with pytest.raises(ValueError, match=r"\w"):
                model_matrix(text, train)
            continue
        actual = model_matrix(text, train)
        assert_same_matrix(actual.to_numpy(), list(actual.columns), r, "m", text)
        assert (actual.index + 1).tolist() == r.evaluate("as.integer(rownames(m))").tolist(), text

        read = read_model_data(text, train)
        if read.response_name in read.coding.terms.used_variables:
            continue  # predict() cannot code a response that is also a predictor
        r.run("""
            tt <- terms(mf); nf <- model.frame(tt, new, na.action = na.pass, xlev = .getXlevels(tt, mf))
            nm <- model.matrix(tt, nf); nm <- nm[, attr(nm, "assign") > 0, drop = FALSE]""")
        x, offset = pickle.loads(pickle.dumps(read.coding)).read(new)
        assert_same_matrix(x.values, x.names, r, "nm", text)
        assert (read.assign + 1).tolist() == list(np.atleast_1d(r.evaluate("a <- attr(m, 'assign'); a[a > 0]"))), text
        assert (offset is None) == r.evaluate("is.null(model.offset(nf))"), text
        if offset is not None:
            np.testing.assert_allclose(offset, r.evaluate("model.offset(nf)"))


def test_term_algebra(r):
    def evaluate_strings(code):
        return list(np.atleast_1d(r.evaluate(f"as.character({code})")))

    names = [*"abe", "log(a)", "I(b^2)", "factor(e)", "`x y`"]
    r.run("d <- data.frame(y = 1, e = 1, a = 1, `x y` = 1, b = 1, check.names = FALSE)")
    for seed in range(200):
        rng = random.Random(seed)
        text = f"y ~ {draw_expression(rng, [*names, '.', 'offset(e)'], 3)}{rng.choice(['', '', ' - 1'])}"
        scope = rng.choice(["~ .^2", f"~ . + {draw_expression(rng, names, 2)}", f". ~ . * {rng.choice(names)}"])
        r.run(f"tt <- terms({text}, data = d); upper <- update(formula(tt), {scope})")
        terms = Terms.parse(text, ["y", "e", "a", "x y", "b"])
        upper = terms.update(scope)
        assert terms.labels == evaluate_strings("attr(tt, 'term.labels')"), text
        assert terms.format_lines() == evaluate_strings("deparse(formula(tt))"), text
        assert upper.format_lines() == evaluate_strings("deparse(upper)"), (text, scope)
        assert list(map(terms.format_term, terms.list_droppable())) == evaluate_strings("drop.scope(tt)"), text
        for term in terms.list_droppable()[:1]:
            assert terms.drop(term).format_lines() == evaluate_strings(
                f"deparse(update(tt, ~ . - {terms.format_term(term)}))"
            ), text
        if terms.terms and set(terms.terms) <= set(upper.terms):
            addable = list(map(upper.format_term, terms.list_addable(upper)))
            assert addable == evaluate_strings("add.scope(tt, upper)"), (text, scope)
        for term in terms.list_addable(upper)[-1:]:
            assert terms.add(term, upper).format_lines() == evaluate_strings(
                f"deparse(update(tt, ~ . + {upper.format_term(term)}))"
            ), text
