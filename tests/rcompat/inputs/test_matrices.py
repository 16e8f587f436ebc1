"""Matrices, vectors and labels."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse

from rcompat._inputs import as_factor, as_matrix, as_vector, read_model_data
from tests.rcompat.errors import assert_raised_deliberately

X = np.array([[1.0, 0, 3], [0, 5, 0], [7, 0, 9], [0, 0, 2]])
FRAME = pd.DataFrame(X, columns=list("abc"), index=list("pqrs"))


@pytest.mark.parametrize(
    "form",
    [
        X.tolist(),
        tuple(map(tuple, X)),
        X.astype(object),
        X.astype(">f8"),
        X.astype(np.longdouble),
        np.ma.array(X.astype(int), mask=False),
        sparse.csr_matrix(X).todense(),
        np.repeat(X, 2, axis=0)[::2],
        FRAME.astype({"a": "Int8", "b": "float16", "c": object}),
        FRAME.astype(pd.SparseDtype(float, 0)),
        FRAME.astype(pd.SparseDtype(float, 5)),
        FRAME.to_dict("list"),
    ],
)
def test_forms_of_a_matrix(form):
    values = as_matrix(form).values
    assert (type(values), values.dtype, values.tolist()) == (np.ndarray, np.float64, X.tolist())


def test_doubles_are_not_copied():
    assert as_matrix(X).values is X
    assert np.shares_memory(as_matrix(FRAME).values, FRAME.to_numpy())


@pytest.mark.parametrize("layout", ["csc", "csr", "coo", "lil", "dok", "dia", "bsr"])
@pytest.mark.parametrize("container", [sparse.coo_array, sparse.coo_matrix])
def test_sparse_formats(container, layout):
    x = container(X.astype(np.int8)).asformat(layout)
    values = as_matrix(x, sparse=True).values
    assert (type(values), values.dtype, values.has_canonical_format) == (sparse.csc_array, np.float64, True)
    assert values.toarray().tolist() == as_matrix(x).values.tolist() == X.tolist()


@pytest.mark.parametrize("dtype", [np.float64, np.int8])
def test_sparse_duplicates_are_summed_in_a_copy(dtype):
    entries, rows = np.array([100, 5, 100], dtype=dtype), np.array([2, 0, 2], dtype=np.int32)
    for x in (sparse.csc_array((entries, rows, [0, 3]), (3, 1)), sparse.coo_array((entries, (rows, [0, 0, 0])))):
        values = as_matrix(x, sparse=True).values
        assert (values.data.tolist(), values.indices.tolist()) == ([5, 200], [0, 2])
        assert (x.data.tolist(), rows.tolist()) == ([100, 5, 100], [2, 0, 2])


def insert_value(value):
    x = X.copy()
    x[2, 1] = value
    return x


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (insert_value(np.nan), r"Column 2 \(from 1\) of x has a missing value at position 2"),
        (np.ma.masked_equal(insert_value(-1), -1), "Column 2.*missing"),
        (sparse.csr_array(insert_value(np.inf)), "Column 2.*infinite value at position 2"),
        (
            pd.DataFrame(insert_value(-np.inf), FRAME.index, FRAME.columns),
            "'b' of x has an infinite value.*labelled 'r'",
        ),
        (FRAME.assign(b=pd.Categorical([4, 6, 8, 4])), "'b' of x must be numeric, but is a factor.*formula"),
        (FRAME.assign(b=list("wxyz")), "'b' of x must be numeric, but is text"),
        (FRAME.assign(b=pd.Timestamp(0)), "'b' of x holds times"),
        (X.astype(complex), "complex"),
        ([[1, 2], [3]], "differ in length"),
        ([[1, "a"], [2, "b"]], "Column 2"),
        (np.ones((2, 2, 2)), "3 dimensions"),
        (X[:0], "no rows"),
        (FRAME[[]], "no columns"),
        (None, "not None"),
        (3, "single int"),
        (iter(X), "must be an array"),
        (np.broadcast_to(np.int8(1), (10**7, 10**6)), "GB of memory"),
        (sparse.coo_array((10**7, 10**6)), "GB of memory"),
        (sparse.csc_array(([1.0], [9], [0, 1]), (3, 1)), "not a valid sparse matrix"),
    ],
)
def test_bad_matrices(x, message):
    with pytest.raises((ValueError, TypeError), match=message):
        as_matrix(x)


def test_huge_finite_values_pass():
    assert as_matrix(np.full((3, 2), 1e308)).values[2, 1] == 1e308


@pytest.mark.parametrize(
    "y",
    [
        [1, 0, 1],
        [True, False, True],
        np.array([[1], [0], [1]], dtype=np.uint8),
        np.array([1.0, 9, 0, 9, 1])[::2],
        pd.Series([True, False, True], dtype="boolean"),
        pd.DataFrame({"y": [1, 0, 1]}),
        pd.Index([1, 0, 1]),
        sparse.csc_array([[1], [0], [1]]),
    ],
)
def test_forms_of_a_vector(y):
    values = as_vector(y, "y", 3)
    assert (values.tolist(), values.dtype, values.flags.c_contiguous) == ([1, 0, 1], np.float64, True)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1, 2, 3], "y has length 3, but 4"),
        ([1, None, 3, 4], "missing value in the row labelled 'q'"),
        (X, r"shape \(4, 3\)"),
        (FRAME, "single column"),
        (FRAME["a"].iloc[::-1], "another order"),
        ({1, 2, 3, 4}, "not a set"),
        ("abcd", "not a str"),
    ],
)
@pytest.mark.parametrize("read", [as_vector, as_factor])
def test_bad_vectors(read, y, message):
    with pytest.raises((ValueError, TypeError), match=message):
        read(y, "y", 4, FRAME.index)


def test_unrelated_indexes_are_matched_by_position():
    assert as_vector(pd.Series([4, 3, 2, 1]), "y", 4, FRAME.index).tolist() == [4, 3, 2, 1]


@pytest.mark.parametrize(
    ("y", "levels"),
    [
        ([10, 9, 100_000], ["9", "10", "100000"]),
        ([10.0, 0.5, 1e5], ["0.5", "10", "1e+05"]),
        (["b", "B", "a"], ["a", "b", "B"]),
        ([True, False, True], ["FALSE", "TRUE"]),
        ([True, True, True], ["TRUE"]),
        (pd.Categorical(["b", "a", "b"], categories=["c", "b", "a"]), ["c", "b", "a"]),
    ],
)
def test_labels_keep_the_users_values(y, levels):
    factor = as_factor(y, "y")
    assert factor.levels == levels
    assert [(value, type(value)) for value in factor.labels[factor.codes].tolist()] == [(v, type(v)) for v in y]


def test_labels_of_the_other_byte_order():
    assert as_factor(np.array([2, 1], dtype=np.dtype(int).newbyteorder()), "y").codes.tolist() == [1, 0]


def test_new_columns_are_matched_by_name():
    coding = read_model_data(FRAME, np.arange(4)).coding
    for new in (FRAME[["c", "a", "b"]], X, pd.DataFrame(X)):
        assert coding.read(new)[0].values.tolist() == X.tolist()
    for row in (X[0], FRAME.iloc[0, ::-1], X[0].tolist()):
        assert coding.read(row)[0].values.tolist() == [X[0].tolist()]


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (FRAME.rename(columns={"b": "B"}), "lacks the model's column 'b'. Did you mean 'B'"),
        (FRAME.assign(y=1), "column 'y' that the model does not"),
        (X[:, :2], "2 columns, but the model has 3"),
        (X[:3, :1], "1 columns, but the model has 3"),
    ],
)
def test_bad_new_columns(new, message):
    with pytest.raises(ValueError, match=message):
        read_model_data(FRAME, np.arange(4)).coding.read(new)


@pytest.mark.parametrize("x", [FRAME, sparse.csr_array(X)])
def test_subset_of_a_matrix_call(x):
    read = read_model_data(
        x, list("abcd"), per_row={"weights": [5, 6, 7, 8], "offset": None}, subset=[3, 1], sparse=True
    )
    assert as_matrix(read.x).values.tolist() == X[[2, 0]].tolist()
    assert (list(read.y), list(read.per_row["weights"]), read.per_row["offset"]) == (["c", "a"], [7, 5], None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((X,), "y is missing"), ((X, X[:, 0], FRAME), "data goes with a formula"), (("a ~ b", X, FRAME), "no y")],
)
def test_conflicting_arguments(arguments, message):
    with pytest.raises(TypeError, match=message):
        read_model_data(*arguments)


NUMERIC = (
    arrays.boolean_dtypes() | arrays.integer_dtypes() | arrays.unsigned_integer_dtypes() | arrays.floating_dtypes()
)


@given(arrays.arrays(NUMERIC, arrays.array_shapes(min_dims=2, max_dims=2)), st.booleans())
def test_any_numeric_array_is_read_exactly_or_refused_for_a_reason(x, transposed):
    x = x.T if transposed else x
    x.flags.writeable = False
    if np.isfinite(x).all():
        assert as_matrix(x).values.tolist() == [[float(cell) for cell in row] for row in x]
    else:
        with pytest.raises(ValueError, match=r"missing|infinite"):
            as_matrix(x)


CELLS = st.none() | st.booleans() | st.integers() | st.floats() | st.text("1.,a ", max_size=3) | st.dates()


@settings(max_examples=300)
@given(st.recursive(CELLS | st.just(10**400), lambda inner: st.lists(inner, max_size=3), max_leaves=6))
def test_any_nested_list_is_read_exactly_or_refused(value):
    for read in (as_matrix, as_vector, as_factor):
        try:
            result = np.asarray(read(value, "x")).ravel().tolist()
        except (ValueError, TypeError) as error:
            assert_raised_deliberately(error)
        else:
            cells = np.asarray(value, dtype=object).ravel().tolist()
            assert len(result) == len(cells)
            assert all(
                actual == pytest.approx(cell) for actual, cell in zip(result, cells, strict=True) if type(cell) is float
            )
