"""Comparisons are made in the column's own type."""

import numpy as np
import pandas as pd
import pytest

from rcompat import model_matrix

BASE = 2**60


def evaluate(condition, data):
    return model_matrix(f"~ as.numeric({condition})", data).iloc[:, 1].tolist()


@pytest.mark.parametrize("dtype", ["float32", "Float32", "float16", pd.SparseDtype("float32")])
@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("p <= 0.2", [1, 1, 0]),
        ("0.2 == (p)", [0, 1, 0]),
        ("p %in% c(0.2, 0.3)", [0, 1, 1]),
        ("p >= 1e-60 & p < 1e60", [0, 1, 1]),
        ("cut(p, c(-1, 0.2, 1))", [1, 1, 2]),
    ],
)
def test_narrow_floats(dtype, condition, expected):
    assert evaluate(condition, pd.DataFrame({"p": pd.Series([0, 0.2, 0.3]).astype(dtype)})) == expected


@pytest.mark.parametrize("dtype", ["int64", "uint64", "Int64", object])
@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (f"id == {BASE + 1}", [0, 1, 0]),
        (f"id == '{BASE + 1}'", [0, 1, 0]),
        (f"id > {BASE}", [0, 1, 1]),
        (f"id %in% c({BASE + 2}, -{BASE + 1}, 5)", [0, 0, 1]),
        ("id == other", [0, 1, 0]),
        ("id %in% other", [0, 1, 0]),
    ],
)
def test_large_integers(dtype, condition, expected):
    data = pd.DataFrame({"id": pd.Series([BASE, BASE + 1, BASE + 2], dtype=dtype), "other": BASE + 1})
    assert evaluate(condition, data) == expected


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_large_integers_with_a_missing_value(library):
    module, columns = pytest.importorskip(library), {"id": [BASE, None, BASE + 1]}
    data = module.table(columns) if library == "pyarrow" else module.DataFrame(columns)
    assert evaluate(f"id == {BASE + 1}", pd.DataFrame(columns, dtype="Int64") if library == "pandas" else data) == [
        0,
        1,
    ]


def test_large_integer_given_in_a_mapping():
    assert evaluate("id == key", {"id": BASE + np.arange(3), "key": BASE + 1}) == [0, 1, 0]


def test_neighbouring_literals_are_different_variables():
    formula = f"~ I(id == {BASE + 1}) + I(id == {BASE + 2})"
    assert model_matrix(formula, {"id": BASE + np.arange(3)}).shape == (3, 3)


@pytest.mark.parametrize(("condition", "expected"), [("abs(p) <= 0.2", [1, 1, 0]), ("-p >= -0.2", [1, 1, 0])])
def test_a_change_of_sign_keeps_the_precision(condition, expected):
    assert evaluate(condition, pd.DataFrame({"p": np.float32([-0.2, 0.2, 0.3])})) == expected
