"""Large inputs are copied once at most."""

import numpy as np
import pandas as pd
import pytest

from rcompat import Surv, lm, model_matrix
from rcompat._data import lazy_matrix
from rcompat._formula import model_frame
from rcompat._inputs import as_factor, as_matrix, read_model_data
from rcompat._random.folds import read_folds
from tests.rcompat.memory import measure_peak_bytes

N = 50_000
X = np.random.default_rng(1).integers(0, 3, (N, 10))
COLUMNS = {name: X[:, index].copy() for index, name in enumerate("abcdefghij")}
Y = np.arange(N, dtype=float)


@pytest.fixture(autouse=True)
def _treat_everything_as_large(monkeypatch):
    monkeypatch.setattr(lazy_matrix, "_LARGE_CELLS", 1000)
    monkeypatch.setattr(model_frame, "_MAX_RETAINED_CELLS", 1000)


@pytest.mark.parametrize("dtype", ["f4", "i1", "u2", "i8", "?"])
@pytest.mark.parametrize("container", [np.asarray, np.asfortranarray, pd.DataFrame])
def test_avoid_copy_makes_no_copy(dtype, container):
    x = container(X.astype(dtype))
    values = read_model_data(x, Y, avoid_copy=True).x.values
    assert values.dtype == ("u1" if dtype == "?" else dtype)
    assert np.shares_memory(values, np.asarray(x))
    assert np.array_equal(values, as_matrix(x).values)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_separate_columns_keep_their_common_type(library):
    x = pytest.importorskip(library).DataFrame({name: column.astype("f4") for name, column in COLUMNS.items()})
    values = as_matrix(x, avoid_copy=True).values
    assert values.dtype == "f4"
    assert np.array_equal(values[:], X)


@pytest.mark.parametrize(
    "x",
    [
        X[:9].astype("f4"),
        X.astype("f2"),
        X.astype(">i4"),
        np.ma.array(X),
        pd.DataFrame(COLUMNS).astype({"a": "f4"}),
        pd.DataFrame(COLUMNS).astype("Int64"),
    ],
)
def test_other_tables_become_doubles(x):
    values = as_matrix(x, avoid_copy=True).values
    assert values.dtype == "f8"
    assert np.array_equal(values[:], X[: len(x)])


def test_float32_is_checked_in_place():
    x = np.full(X.shape, 3e38, "f4")  # its sums overflow
    assert measure_peak_bytes(lambda: as_matrix(x, avoid_copy=True)) < x.nbytes / 10
    x[7, 2] = np.nan
    with pytest.raises(ValueError, match=r"Column 3 .* missing value at position 7"):
        as_matrix(x, avoid_copy=True)


@pytest.mark.parametrize(
    "convert",
    [
        lambda column: column,
        lambda column: column > 0,
        lambda column: pd.array(column, dtype="Int64"),
        lambda column: pd.Categorical(column > 0),
        lambda column: np.array(["u", "v", "v"], dtype=object)[column],
    ],
)
@pytest.mark.parametrize("container", [dict, pd.DataFrame])
def test_a_formula_makes_one_copy(convert, container):
    data = container({name: convert(column) for name, column in COLUMNS.items()} | {"y": Y})
    assert read_model_data("y ~ .", data).x.values.flags.f_contiguous
    assert measure_peak_bytes(lambda: read_model_data("y ~ .", data)) < 1.3 * X.nbytes


def test_columns_that_are_read_again_lose_the_same_rows():
    data = pd.DataFrame(COLUMNS | {"y": Y}).astype("Int64")
    data.loc[[3, 8], "b"] = None
    model = read_model_data("y ~ a * b", data, subset=Y < 20)
    rows = np.delete(np.arange(20), [3, 8])
    assert model.dropped.tolist() == [3, 8]
    assert np.array_equal(model.y, Y[rows])
    assert np.array_equal(model.x.values, np.column_stack([X[rows, :2], X[rows, 0] * X[rows, 1]]))


def test_long_polars_text_is_read_as_short_text_is():
    polars = pytest.importorskip("polars")
    text = np.array(["b", "B", None, "a"], dtype=object)[np.arange(N) % 4]
    expected = model_matrix("~ g", {"g": text})
    for dtype in (polars.String, polars.Categorical):
        assert model_matrix("~ g", polars.DataFrame({"g": polars.Series(text.tolist(), dtype=dtype)})).equals(expected)


def test_narrow_codes_do_not_overflow():
    labels = np.arange(400)
    data = {"a": pd.Categorical(labels % 20), "b": pd.Categorical(labels // 20)}
    assert np.array_equal(model_matrix("~ 0 + interaction(a, b)", data), np.eye(400))
    for count in (127, 128, 129):
        assert np.array_equal(model_matrix("~ 0 + factor(a)", {"a": np.arange(count)}), np.eye(count))
        with_missing = {"a": np.append(np.arange(count), np.nan)}
        assert np.array_equal(model_matrix("~ 0 + factor(addNA(factor(a)))", with_missing), np.eye(count + 1))


@pytest.mark.parametrize("labels", [X[:, 0] > 0, X[:, 0], np.array(["first", "second", "third"])[X[:, 0]]])
def test_labels_allocate_few_vectors(labels):
    assert np.array_equal(as_factor(labels, "y").codes, X[:, 0] if labels.dtype != bool else labels)
    assert as_factor(labels, "y").codes.dtype == np.int64
    assert measure_peak_bytes(lambda: as_factor(labels, "y")) < 3.5 * Y.nbytes


def test_folds_and_survival_times_allocate_few_vectors():
    status = X[:, 0] > 0
    assert measure_peak_bytes(lambda: Surv(Y, status)) < 2.6 * Y.nbytes
    assert measure_peak_bytes(lambda: read_folds(None, 10, 10 * N, None)) < 2.2 * 10 * Y.nbytes


def test_a_fit_keeps_its_own_copy_of_a_dict():
    data = {"y": Y.copy(), "a": COLUMNS["a"].copy()}
    fit = lm("y ~ a", data)
    data["a"][:] = 0
    assert np.array_equal(model_matrix(fit)["a"], COLUMNS["a"])
