import numpy as np
import pandas as pd
import pytest

from pyglmnet_compat import glmnet, makeX
from tests.pyglmnet_compat.assessment_data import R, g, x, y
from tests.reference import assert_close

TRAIN = pd.DataFrame(
    {
        "first": [True, False, True],
        "a": [1, np.nan, 3],
        "f": pd.Categorical(["u", None, "v"], ["v", "z", "u"]),
        "l": [True, False, None],
        "t": ["b", "a", "b"],
        "r": pd.Categorical([1, 2, 2], ordered=True),
    }
)
TEST = pd.DataFrame(
    {"r": pd.Categorical([2, 2]), "first": False, "a": [None, 7], "f": ["new", "b"], "l": True, "t": ["aa", None]}
)


def assert_same(actual, expected):
    assert list(actual.columns) == list(expected.columns)
    assert_close(actual, expected)


@pytest.mark.parametrize("sparse", [False, True])
def test_columns_match_r(sparse):
    assert_same(makeX(TRAIN, sparse=sparse), R["makeX"])
    for key, na_impute in (("makeX both", False), ("makeX imputed", True)):
        both = makeX(TRAIN, TEST, na_impute, sparse)
        for part in ("x", "xtest"):
            assert_same(both[part], R[key][part])


def test_imputation_keeps_the_means_and_the_input():
    train = TRAIN.set_axis(list("pqr"))
    coded = makeX(train, na_impute=True)
    assert coded.attrs["means"] == pytest.approx(makeX(train).mean().to_dict())
    assert list(coded.index) == list("pqr")
    assert np.isnan(train["a"]["q"])


def test_a_sparse_result_holds_no_zeros_and_fits_with_its_names():
    frame = pd.DataFrame({"a": x[:, 0], "g": g})
    coded = makeX(frame, sparse=True)
    assert coded.sparse.to_coo().nnz == 120
    assert_close(glmnet(coded, y).coef(0.05), glmnet(makeX(frame), y).coef(0.05), names=True)


def test_other_frames_give_the_same():
    assert_same(makeX(TRAIN.convert_dtypes()), R["makeX"])
    polars = pytest.importorskip("polars")
    columns = {"a": [1, None, 3], "t": ["b", None, "a"]}
    assert_same(makeX(polars.DataFrame(columns)), makeX(columns))


def test_ambiguous_columns_warn():
    with pytest.warns(UserWarning, match="single level 'k'"):
        makeX({"one": ["k", "k"]})
    with pytest.warns(UserWarning, match="Column 'a' of train"):
        makeX({"a": ["north", "north ", "south"]})


def test_numbers_read_as_text_are_refused_unless_categorical():
    cells = [*map(str, range(30)), "?"]
    with pytest.raises(ValueError, match="Column 'a' of train"):
        makeX({"a": cells})
    assert makeX({"a": pd.Categorical(cells)}).shape == (31, 31)
    assert makeX({"kids": ["0", "1", "2", "3+"]}).shape == (4, 4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"train": x}, "train must be a data frame"),
        ({"train": TRAIN[:0]}, "train has no rows"),
        ({"train": TRAIN[["a", "a"]]}, "several columns named 'a'"),
        ({"train": TRAIN.assign(a=np.nan), "na_impute": True}, "'a' of train has no values"),
        ({"train": TRAIN.assign(a=pd.Timestamp("2020-01-01"))}, "'a' of train holds times"),
        ({"test": TEST.drop(columns="a")}, "test has no column 'a'"),
        ({"test": TEST.assign(more=1)}, "column 'more'"),
        ({"test": TEST.assign(a="x")}, "'a' of test must be numeric"),
        ({"test": TEST.assign(t=1)}, "'t' holds numbers in test"),
        ({"sparse": "yes"}, "sparse must be True or False"),
        ({"impute": True}, "Did you mean 'na_impute'"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        makeX(**{"train": TRAIN} | arguments)
