"""A large frame's columns are read in place, and give the numbers of the gathered matrix."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rcompat import glm, lm
from rcompat._data import LazyMatrix, lazy_matrix
from rcompat._formula import model_frame
from rcompat._inputs import as_matrix, read_model_data
from tests.rcompat.memory import measure_peak_bytes

N = 2_500  # above the minimum for a LazyMatrix


@pytest.fixture
def treat_as_large(monkeypatch):
    def enable():
        monkeypatch.setattr(lazy_matrix, "_LARGE_CELLS", 0)
        monkeypatch.setattr(model_frame, "_MAX_RETAINED_CELLS", 0)

    return enable


def make_columns_of_every_dtype(n=N):
    random = np.random.default_rng(1)
    columns = {
        str(dtype): random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, n, dtype, endpoint=True)
        for dtype in map(np.dtype, ["i8", "u1", "i4", "i1", "i2", "u2", "u4", "u8"])
    }
    rows = random.normal(size=(n, 3))
    rows.flags.writeable = False
    unaligned = np.zeros(n, "u1, f8")["f1"]
    unaligned[:] = rows[:, 2]
    columns |= {"single": rows[:, 0].astype("f4"), "half": rows[:, 0].astype("f2"), "truth": rows[:, 0] > 0}
    return columns | {"strided": rows[:, 1], "reversed": rows[::-1, 2], "unaligned": unaligned, "own": rows[:, 0] * 2}


def make_study_data(n=N):
    random = np.random.default_rng(2)
    data = pd.DataFrame(random.normal(size=(n, 40)), copy=False).add_prefix("x")
    data = data.assign(count=random.poisson(3, n), group=random.choice(list("abc"), n), flag=random.random(n) < 0.5)
    return data.assign(y=data.x0 + data["count"] + random.normal(size=n))


COLUMNS = make_columns_of_every_dtype()
DOUBLES = np.column_stack([column.astype(float) for column in COLUMNS.values()])


def index_strategy(length):
    return st.slices(length) | st.lists(st.integers(0, length - 1), max_size=5).map(
        lambda indices: np.array(indices, int)
    )


@given(kept=st.sampled_from([None, np.arange(N)[:100:-1]]), data=st.data())
def test_any_part_is_that_of_the_array(kept, data):
    expected = DOUBLES if kept is None else DOUBLES[kept]
    x = lazy_matrix.make_lazy_matrix([(column, False) for column in COLUMNS.values()], expected.shape, kept)
    rows, columns = data.draw(index_strategy(len(expected))), data.draw(index_strategy(len(COLUMNS)))
    assert np.array_equal(x[rows], expected[rows])
    assert np.array_equal(x[rows, columns], expected[rows][:, columns])


def test_a_product_is_that_of_the_array(treat_as_large):
    treat_as_large()
    columns = make_columns_of_every_dtype(150_000)
    expected = as_matrix(columns).values
    coefficients = np.arange(len(columns)) % 3 / abs(expected).max(axis=0)
    np.testing.assert_allclose(
        as_matrix(columns, avoid_copy=True).values @ coefficients, expected @ coefficients, atol=1e-14
    )


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_a_frame_of_any_library_is_not_copied(library, treat_as_large):
    treat_as_large()
    expected = np.random.default_rng(1).integers(100, size=(50_000, 12))
    columns = {f"x{j}": column.astype(["f8", "i8", "f4"][j % 3]) for j, column in enumerate(expected.T)}
    module = pytest.importorskip(library)
    frame = module.table(columns) if library == "pyarrow" else module.DataFrame(columns)
    assert np.array_equal(as_matrix(frame, avoid_copy=True).values[:], expected)
    assert measure_peak_bytes(lambda: as_matrix(frame, avoid_copy=True)) < expected.nbytes / 5


def test_columns_that_must_all_be_converted_are_copied_once(treat_as_large):
    treat_as_large()
    frame = pd.DataFrame(np.ones((50_000, 16))).astype("Int64")
    assert isinstance(as_matrix(frame, avoid_copy=True).values, np.ndarray)
    assert measure_peak_bytes(lambda: as_matrix(frame, avoid_copy=True)) < 1.3 * 8 * frame.size


@pytest.mark.parametrize(("value", "message"), [(np.nan, "missing value"), (np.inf, "infinite")])
def test_a_bad_value_is_named(value, message, treat_as_large):
    treat_as_large()
    columns = {"huge": np.full(N, 1e308), "count": np.arange(N), "bad": np.full(N, 1e308)}
    assert isinstance(as_matrix(columns, avoid_copy=True).values, LazyMatrix)
    columns["bad"][1_700] = value
    with pytest.raises(ValueError, match=f"Column 'bad' of x .*{message}.* 1700"):
        as_matrix(columns, avoid_copy=True)


@pytest.mark.parametrize(
    ("formula", "is_lazy"),
    [
        ("y ~ .", True),
        ("y ~ 0 + .", True),
        ("y ~ . + poly(x1, 2) + x2:x3", True),
        ("y ~ . - group + C(group, SAS) + ordered(flag)", True),
        ("y ~ x0 * x1 * group", False),
        ("y ~ exp(x0) + exp(x1) + x2", True),
    ],
)
@pytest.mark.parametrize("has_missing", [False, True])
def test_a_formula_gives_the_same_columns(formula, is_lazy, has_missing, treat_as_large):
    data, subset = make_study_data(), np.arange(N) % 50 > 0 if has_missing else None
    if has_missing:
        data.loc[[3, 900], "x2"], data.loc[5, "group"] = np.nan, None
    expected = read_model_data(formula, data, subset=subset)
    treat_as_large()
    actual = read_model_data(formula, data, subset=subset, avoid_copy=True)
    assert isinstance(actual.x.values, LazyMatrix) == is_lazy
    assert np.array_equal(actual.x.values[:], expected.x.values)
    assert (actual.x.names, actual.assign.tolist()) == (expected.x.names, expected.assign.tolist())


def test_a_computed_term_is_not_built_for_rows_outside_the_subset(treat_as_large):
    treat_as_large()
    rows = np.arange(100_000)
    data = pd.DataFrame({"y": rows, "grade": pd.Categorical(rows % 60, ordered=True)})
    assert measure_peak_bytes(
        lambda: read_model_data("y ~ grade", data, subset=rows < 2_000, avoid_copy=True)
    ) < 80 * len(rows)


@pytest.mark.parametrize("fit", [lambda data: lm("y ~ .", data), lambda data: glm("count ~ .", "poisson", data)])
def test_a_linear_model_is_the_same_without_its_matrix(fit, treat_as_large):
    data = make_study_data(60_000)
    data.loc[7, "x1"] = np.nan
    expected = fit(data)
    treat_as_large()
    pd.testing.assert_series_equal(fit(data).coefficients, expected.coefficients, rtol=1e-9)
    pd.testing.assert_series_equal(fit(data).fitted_values, expected.fitted_values, rtol=1e-9)
    assert measure_peak_bytes(lambda: fit(data)) < 0.6 * 8 * data.size


def test_matrix_in_a_mapping_is_not_copied(treat_as_large):
    treat_as_large()
    x = np.random.default_rng(3).normal(size=(N, 5))
    values = read_model_data("y ~ x", {"y": x[:, 0], "x": x}, avoid_copy=True).x.values
    assert all(np.shares_memory(column, x) for column in values.columns)
    assert np.array_equal(values[:], x)
