"""A mapping may hold matrices, frames and constants, as R's calling environment does."""

import numpy as np
import pandas as pd
import pytest

from rcompat import data, model_matrix
from rcompat._inputs import as_table, read_model_data
from rcompat._runtime.serialization import _decode, _encode

CARS = data("mtcars")
Y, Z = CARS["mpg"], CARS[["wt", "hp"]]


@pytest.mark.parametrize(
    ("matrix", "names"),
    [(Z, ["zwt", "zhp"]), (Z.to_numpy(), ["z1", "z2"]), (Z.to_numpy().tolist(), ["z1", "z2"]), (Z[["wt"]], ["z"])],
)
@pytest.mark.parametrize("formula", ["y ~ z", "y ~ ."])
def test_matrix_gives_a_column_for_each_of_its_own(formula, matrix, names):
    x = read_model_data(formula, {"y": Y, "z": matrix}).x
    assert x.names == names
    np.testing.assert_array_equal(x.values, Z.to_numpy()[:, : len(names)])


def test_new_matrix_is_matched_by_column_name():
    coding = read_model_data("y ~ z", {"y": Y, "z": Z}).coding
    np.testing.assert_array_equal(coding.read({"z": Z.iloc[:3, ::-1]})[0].values, Z.iloc[:3])
    with pytest.raises(ValueError, match="z has 3 columns, but had 2"):
        coding.read({"z": np.ones((2, 3))})


def test_dollar_selects_a_column_of_a_frame():
    model = read_model_data("d$mpg ~ log(d$wt) + factor(d$cyl)", {"d": CARS})
    assert model.x.names == ["log(d$wt)", "factor(d$cyl)6", "factor(d$cyl)8"]
    np.testing.assert_array_equal(model.coding.read({"d": CARS.iloc[:3]})[0].values, model.x.values[:3])
    with pytest.raises(ValueError, match="dict that holds the frame"):
        model.coding.read(CARS.assign(d=1))


def test_constants_are_remembered_and_unnamed_entries_are_ignored():
    entries = {"np": np, "short": [1, 2], "k": 2, "breaks": [0, 150, 400], "limit": 3, "y": Y, **Z}
    model = read_model_data("y ~ poly(wt, k) + cut(hp, breaks) + I(wt > limit)", entries)
    expected = model_matrix("~ poly(wt, 2) + cut(hp, c(0, 150, 400)) + I(wt > 3)", CARS).iloc[:, 1:]
    np.testing.assert_array_equal(model.x.values, expected)
    coding = _decode(_encode(model.coding))
    np.testing.assert_allclose(coding.read(Z.iloc[:5])[0].values, expected.iloc[:5])
    assert coding.read({"wt": [1, 2], "hp": 100, "limit": 1.5})[0].values[:, -1].tolist() == [0, 1]


def test_selection_keeps_only_the_named_entries_and_rows():
    table = as_table({"d": CARS, "z": Z.to_numpy(), "k": 2, "g": ["a", "b"] * 16, "unused": Y})
    selected = _decode(_encode(table.select(["d", "d$mpg", "z", "k", "g"], np.arange(5))))
    assert list(selected["d"].columns) == ["mpg"]
    assert "unused" not in selected
    assert model_matrix("d$mpg ~ I(z^k) + g", selected).shape == (5, 4)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"x": [1, 2], "z": [1]}, "z has length 1, but data has 2 rows"),
        ({"x": pd.Series([1, 2]), "z": pd.Series([1, 2], index=[1, 0])}, "different indexes"),
        ({"x": Y, "z": Z.iloc[::-1]}, "index of z"),
        ({"x": Y, "z": Z.assign(hp="a")}, "'hp' of z must be numeric"),
        ({"x": Y, "z": np}, "not a module"),
    ],
)
def test_bad_entries(entries, message):
    with pytest.raises(ValueError, match=message):
        model_matrix("~ x + z", entries)


def test_dot_does_not_silently_omit_the_columns_of_a_frame():
    with pytest.raises(ValueError, match="Pass that frame as data"):
        read_model_data("d$mpg ~ .", {"d": CARS})


def test_dot_excludes_the_column_named_by_a_member_response():
    entries = {"d": CARS, "mpg": Y, "wt": CARS["wt"]}
    assert list(model_matrix("d$mpg ~ .", entries).columns) == ["(Intercept)", "wt"]


def test_member_of_the_data_frame_itself_gets_the_remedy():
    with pytest.raises(ValueError, match="write the column's name alone"):
        model_matrix("cars$mpg ~ wt", CARS)


def test_as_matrix_of_a_frame():
    matrix = model_matrix("y ~ as.matrix(z) - 1", {"y": Y, "z": Z})
    assert list(matrix.columns) == ["as.matrix(z)wt", "as.matrix(z)hp"]
    np.testing.assert_array_equal(matrix, Z)
