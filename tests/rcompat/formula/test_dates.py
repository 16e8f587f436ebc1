"""Dates in formulas and subsets."""

import pickle

import numpy as np
import pandas as pd
import pytest

from pyleaps import step
from rcompat import coef, lm, model_matrix, predict
from tests.reference import assert_close, load

R = load("formulas")
days = R["dated"]
dated = days.assign(t=pd.to_datetime(days["t"], unit="D").dt.date)


@pytest.fixture(params=["pandas", "arrow-backed", "polars"])
def frame(request):
    if request.param == "pandas":
        return dated
    table = pytest.importorskip("pyarrow").Table.from_pandas(dated, preserve_index=False)
    if request.param == "polars":
        return pytest.importorskip("polars").from_arrow(table)
    return table.to_pandas(types_mapper=pd.ArrowDtype)


@pytest.mark.parametrize("formula", R["dates"])
def test_model_matrix_matches_r(frame, formula):
    matrix, expected = model_matrix(formula, frame), R["dates"][formula]
    assert list(matrix.columns) == list(expected["names"])
    assert_close(matrix.to_numpy().ravel(order="F"), expected["values"])


def test_a_subset_by_date_holds_in_a_saved_fit(frame):
    fit = pickle.loads(pickle.dumps(lm("y ~ 1", frame, subset="t < '2020-02-01'")))
    assert_close(coef(fit), np.mean([1, 3, 6]))
    assert len(step(fit, "~ t", trace=0, data=frame).residuals) == 3


def test_new_rows_are_cut_at_the_training_dates():
    fit = lm("y ~ cut(t, min(t, na.rm = TRUE) + c(0, 1, 5))", dated)
    assert_close(predict(pickle.loads(pickle.dumps(fit)), dated.iloc[[1, 2]]), [4, 4])


def test_categories_of_timestamps_are_formatted_as_dates():
    frame = days.assign(t=pd.to_datetime(days["t"], unit="D").astype("category"))
    matrix = model_matrix("~ t + I(t == '2020-01-31')", frame)
    assert list(matrix.columns[1:3]) == ["t2020-01-31", "t2020-02-02"]
    assert matrix.iloc[:, 3].tolist() == [0, 0, 1, 0, 1]


def test_timestamps_are_refused_with_their_own_remedy():
    with pytest.raises(ValueError, match=r"holds times.*dt\.date"):
        lm("y ~ 1", days.assign(t=pd.to_datetime(days["t"], unit="D")), subset="t > '2020-01-31'")


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("I(t < '02/01/2020')", "'02/01/2020' is not a date of the form 2020-01-31"),
        ("as.Date(us, '%Y')", "is not a date of the form %Y"),
        ("I(as.numeric(t) > '2020-02-01')", r"write as.Date\('2020-02-01'\)"),
    ],
)
def test_what_cannot_be_read_as_a_date_is_refused(term, message):
    with pytest.raises(ValueError, match=message):
        model_matrix(f"~ {term}", dated)
