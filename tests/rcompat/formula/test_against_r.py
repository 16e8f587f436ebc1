"""Model matrices, new data and level order against stored R results."""

import pickle
import random

import numpy as np
import pandas as pd
import pytest

from rcompat import model_matrix
from rcompat._formula.functions import FUNCTIONS
from rcompat._inputs import as_factor, as_table, build_model_frame
from rcompat._output.syntax.parser import parse_formula
from tests.reference import assert_close, load

R = load("formulas")

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def assert_matches_r(values, names, expected):
    assert names == ([] if expected["names"] is None else list(np.atleast_1d(expected["names"])))
    np.testing.assert_allclose(values.ravel(order="F"), expected["values"], rtol=1e-11, atol=1e-13)


@pytest.mark.parametrize("formula", R["matrices"])
def test_model_matrix(formula):
    expected = R["matrices"][formula]["train"]
    matrix = model_matrix(formula, R["train"])
    assert_matches_r(matrix.to_numpy(), list(matrix.columns), expected)
    assert matrix.index.tolist() == expected["rows"].tolist()


@pytest.mark.parametrize("formula", [formula for formula, kept in R["matrices"].items() if "new" in kept])
def test_new_data(formula):
    expected = R["matrices"][formula]
    frame = build_model_frame(formula, R["train"])
    x, offset = pickle.loads(pickle.dumps(frame.build_design(frame.terms))).build_predictors(as_table(R["new"]))
    assert_matches_r(x.values, x.names, expected["new"])
    assert offset == pytest.approx(expected.get("offset"))


def test_every_function_is_compared_with_r():
    called = {node.value for text in R["matrices"] for node in parse_formula(text)[1].walk() if node.kind == "call"}
    assert FUNCTIONS.keys() - called == {"Surv"}


def test_polynomial_contrasts():
    matrix = model_matrix("~ ordered(k)", {"k": range(12)}).iloc[:, 1:]
    assert_close(matrix, R["contr.poly"], rtol=1e-10)
    assert list(matrix.columns) == ["ordered(k)" + suffix for suffix in R["contr.poly"].columns]


def test_polynomial_contrasts_stay_orthonormal_with_many_levels():
    matrix = model_matrix("~ k", {"k": pd.Categorical(range(95), ordered=True)}).to_numpy()[:, 1:]
    np.testing.assert_allclose(matrix.T @ matrix, np.eye(94), atol=1e-12)
    line = np.arange(95) - 47
    np.testing.assert_allclose(matrix[:, 0], line / np.linalg.norm(line), atol=1e-12)


def test_text_sorts_as_in_an_english_locale():
    shuffled = random.Random(0).sample(list(R["sorted"]), len(R["sorted"]))
    assert as_factor(shuffled, "y").levels == list(R["sorted"])


@pytest.mark.parametrize(("name", "expected"), list(zip(R["names"], R["deparsed_names"], strict=True)))
def test_non_ascii_names_get_backticks_as_in_r(name, expected):
    for formula in (f"~ {name}", "~ ."):
        assert list(model_matrix(formula, {name: [1, 2]}).columns) == ["(Intercept)", expected]
