import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from rcompat import Surv, data, options, rprint
from tests.reference import load

R = load("base")
CARS = data("mtcars")
MIXED = pd.DataFrame({"f": pd.Categorical(["u", None]), "s": ["long text", None], "x": [None, 0.5], "l": [True, False]})


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("wrapped", np.arange(1, 31) / 7),
        ("integers", [100_000, 2]),
        ("integers", pd.Series([100_000, 2], dtype="Int64")),
        ("logicals", [True, None, False]),
        ("logicals", pd.array([True, None, False])),
        ("strings", ['a"b', "tab\t", None, "日本語"]),
        ("scalar", 1e-5),
        ("scalar", np.array(1e-5)),
        ("empty", np.array([])),
        ("named", CARS.mean()),
        ("matrix", CARS.to_numpy()[:10] / 3),
        ("text_matrix", pd.DataFrame({"cyl": ["*", " "], "wt": [" ", "*"]}, index=["1  ( 1 )", "2  ( 1 )"])),
        ("mtcars", CARS),
        ("mixed_frame", MIXED),
        ("mixed_frame", MIXED.convert_dtypes()),
        ("no_rows", CARS.iloc[:0, :2]),
        ("factor", pd.Categorical(["lo", "hi", None], ["lo", "hi"], ordered=True)),
        ("list", {"mse": 1.5, "two words": [range(1, 3), None]}),
        ("table", pd.crosstab(CARS["cyl"].rename("predicted"), CARS["am"])),
        ("sparse", sparse.coo_array(([1.5, -20, 1e-10], ([0, 1, 2], [0, 0, 2])))),
    ],
)
def test_rprint_matches_r(capsys, key, value):
    rprint(value)
    assert capsys.readouterr().out == R[key]


def test_coefficients_print_as_a_sparse_matrix_on_request(capsys):
    coefficients = pd.DataFrame({"s0": [30.5, 0, -0.0125], "s1": [28, 1e-3, 0]}, index=["(Intercept)", "cyl", "wt"])
    rprint({"path": coefficients, "one": coefficients["s0"]}, sparse=True)
    assert capsys.readouterr().out == R["coefficients"]
    with pytest.raises(TypeError, match="Series or DataFrame of numbers"):
        rprint(MIXED, sparse=True)


def test_options_are_honoured(capsys):
    options(width=40, digits=3, scipen=5)
    rprint(CARS.mean() / 1e5)
    options(digits=7)
    rprint(CARS.mean() / 1e5, digits=3)
    assert capsys.readouterr().out == 2 * R["with_options"]


def test_a_polars_frame_prints_as_a_data_frame(capsys):
    polars = pytest.importorskip("polars")
    rprint(polars.DataFrame({"f": ["u", None], "s": ["long text", None], "x": [None, 0.5], "l": [True, False]}))
    assert capsys.readouterr().out == R["mixed_frame"]


def test_a_fit_prints_its_own_text(capsys):
    class Fit:
        def __repr__(self):
            return "Call: none"

    times = Surv([1, 2], [1, 0])
    rprint(Fit())
    rprint(times)
    assert capsys.readouterr().out == f"Call: none\n{times}\n"


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="digits must be at most 22"):
        rprint(1.0, digits=23)
    with pytest.raises(ValueError, match="GB of memory"):
        rprint(sparse.coo_array((10**7, 10**7)))
