"""Frames of any library and dtype give the clean frame's model matrix, or a message that names the cause."""

import datetime
import decimal
import io

import numpy as np
import pandas as pd
import pytest

from rcompat import model_matrix
from rcompat._inputs import as_factor, as_matrix, as_vector, read_model_data

COLUMNS = {
    "y": [1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5],
    "x": [0.25, None, 1.0, 2.0, 4.0, 8.0, 0.0, 0.0],
    "k": [100, 100, None, 100, 7, 9, 1, 2],
    "t": ["b", "A", "b", None, "A", "a", "b", "a"],
    "flag": [True, False, True, False, None, False, True, False],
}
NAMES = ["(Intercept)", "x", "k", "tb", "flagTRUE", "k:tb"]
CLEAN = [[1, 0.25, 100, 1, 1, 100], [1, 8, 9, 0, 0, 0], [1, 0, 1, 1, 1, 1], [1, 0, 2, 0, 0, 0]]


def import_or_skip(name):
    return pytest.importorskip(name)


def convert_to_arrow_dtypes():
    return import_or_skip("pyarrow").table(COLUMNS).to_pandas(types_mapper=pd.ArrowDtype)


FORMS = {
    "dict": lambda: COLUMNS,
    "default": lambda: pd.DataFrame(COLUMNS),
    "object": lambda: pd.DataFrame(COLUMNS, dtype=object),
    "nullable": lambda: pd.DataFrame(COLUMNS).convert_dtypes().astype({"k": "Int8", "x": "Float32"}),
    "sparse": lambda: pd.DataFrame(COLUMNS).astype({"x": pd.SparseDtype(float, 0), "k": pd.SparseDtype(float)}),
    "decimal": lambda: {**COLUMNS, "x": [None if x is None else decimal.Decimal(x) for x in COLUMNS["x"]]},
    "repeated index": lambda: pd.DataFrame(COLUMNS, index=[3, 3, 1, 1, 0, 0, 3, 3]),
    "two-level index": lambda: pd.DataFrame(COLUMNS, index=pd.MultiIndex.from_product([[2, 1], list("abcd")])),
    "records": lambda: pd.DataFrame(COLUMNS).to_records(index=False),
    "masked": lambda: {**COLUMNS, "k": np.ma.masked_equal([k or -1 for k in COLUMNS["k"]], -1)},
    "arrow-backed": convert_to_arrow_dtypes,
    "arrow": lambda: import_or_skip("pyarrow").table(COLUMNS),
    "polars": lambda: import_or_skip("polars").DataFrame(COLUMNS),
    "polars 128 bits": lambda: import_or_skip("polars").DataFrame(COLUMNS).cast({"k": import_or_skip("polars").Int128}),
    "polars categorical": lambda: (
        import_or_skip("polars").DataFrame(COLUMNS).cast({"t": import_or_skip("polars").Categorical})
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_matrix(form):
    matrix = model_matrix("y ~ . + k:t", FORMS[form]())
    assert list(matrix.columns) == NAMES
    assert matrix.to_numpy().tolist() == CLEAN


@pytest.mark.parametrize("form", ["default", "object", "nullable", "sparse", "arrow-backed"])
def test_a_tall_frame_gives_the_same_matrix(form):
    assert model_matrix("y ~ . + k:t", pd.concat([FORMS[form]()] * 300)).to_numpy().tolist() == CLEAN * 300


@pytest.mark.parametrize("rows", [1, 3000])
def test_small_integers_do_not_overflow(rows):
    frame = pd.DataFrame({"a": [100] * rows, "b": [200] * rows}).astype({"a": "int8", "b": "uint8"})
    assert model_matrix("~ a:b + I(a^2) + I(-b) + offset(a) - 1", frame).iloc[0].tolist() == [10_000, -200, 20_000]


def test_declared_level_order_is_kept():
    polars, pyarrow = import_or_skip("polars"), import_or_skip("pyarrow")
    categorical = pd.DataFrame({"f": pd.Categorical(["a", "z"], categories=["z", "m", "a"])})
    table = pyarrow.table(categorical)
    enum = polars.DataFrame({"f": ["a", "z"]}, schema={"f": polars.Enum(["z", "m", "a"])})
    for frame in (categorical, table, table.to_pandas(types_mapper=pd.ArrowDtype), enum):
        assert model_matrix("~ f", frame).to_dict("list") == {"(Intercept)": [1, 1], "fm": [0, 0], "fa": [1, 0]}
        assert as_factor(frame["f"], "y").levels == ["z", "m", "a"]


def test_polars_and_arrow_as_matrix_and_vector():
    for frame in (
        import_or_skip("polars").DataFrame({"a": [1, 2], "b": [True, False]}),
        FORMS["arrow"]().select(["y"]),
    ):
        x = as_matrix(frame)
        assert x.index is None
        assert as_vector(frame[x.names[0]], "y").tolist() == x.values[:, 0].tolist()
    with pytest.raises(TypeError, match="Collect"):
        model_matrix("~ a", import_or_skip("polars").LazyFrame({"a": [1]}))


def test_odd_column_labels():
    frame = pd.DataFrame(np.arange(10.0).reshape(2, 5), columns=[0, 1, "Intercept", "log(x)", "x"])
    matrix = model_matrix("`0` ~ . + log(x)", frame)
    assert list(matrix.columns) == ["(Intercept)", "`1`", "Intercept", "`log(x)`", "x", "log(x)"]
    assert matrix.iloc[0].tolist() == [1, 1, 2, 3, 4, np.log(4)]


def test_duplicate_labels_are_an_error_only_when_used():
    frame = pd.DataFrame([[1, 2, 3, 4]], columns=["y", "a", "b", "b"])
    assert model_matrix("y ~ a", frame).iloc[0].tolist() == [1, 2]
    with pytest.raises(ValueError, match="several columns named 'b'"):
        model_matrix("y ~ .", frame)


def test_dates_count_days_and_times_are_refused():
    days = [datetime.date(1970, 1, 3), None, datetime.date(2000, 1, 1)]
    for frame in (
        {"d": days},
        import_or_skip("polars").DataFrame({"d": days}),
        import_or_skip("pyarrow").table({"d": days}),
    ):
        assert model_matrix("~ d", frame)["d"].tolist() == [2, 10_957]
    times = pd.DataFrame({"when": pd.to_datetime(days), "x": [1, 2, 3]})
    for frame in (times, times.assign(when=times["when"].dt.tz_localize("UTC"))):
        assert model_matrix("~ . - when", frame)["x"].tolist() == [1, 3]
        with pytest.raises(TypeError, match=r"when holds times.*dt\.date"):
            model_matrix("~ .", frame)


def test_integer_class_labels_stay_integers():
    assert as_factor(read_model_data("k ~ y", FORMS["nullable"]()).y, "y").labels.dtype.kind == "i"


def read_spreadsheet(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


def test_empty_rows_are_dropped_by_a_formula_and_named_in_a_matrix():
    frame = read_spreadsheet("y,x,flag\n1,2,TRUE\n,,\n3,4,FALSE\n,,\n")
    assert model_matrix("y ~ .", frame).to_dict("list") == {"(Intercept)": [1, 1], "x": [2, 4], "flagTRUE": [1, 0]}
    with pytest.raises(ValueError, match="'y' of x has a missing value in the row labelled 1"):
        as_matrix(frame)


def test_an_empty_column_is_named():
    frame = read_spreadsheet("y,x,\n1,2,\n3,4,\n")
    with pytest.raises(ValueError, match="`Unnamed: 2` is missing in 2 of 2"):
        model_matrix("y ~ .", frame)
    with pytest.raises(ValueError, match="'Unnamed: 2' of x is empty"):
        as_matrix(frame)


@pytest.mark.parametrize(
    ("cells", "remedy"),
    [
        (["1,5", "2,25", "3", "4,5"], "decimal=','"),
        (["130", "?", "150", "140"], r"na_values=\['\?'\]"),
        (["130", " ", "150", "140"], r"na_values=\[' '\]"),
        (["$1.50", "$2", "$3", "$4"], "Remove the other characters"),
    ],
)
def test_numbers_read_as_text(cells, remedy):
    frame = read_spreadsheet("y;hp\n" + "".join(f"{row};{cell}\n" for row, cell in enumerate(cells)), sep=";")
    with pytest.raises(ValueError, match=rf"'hp' holds numbers.*{remedy}.*factor\(hp\)"):
        model_matrix("y ~ .", frame)
    assert model_matrix("y ~ factor(hp)", frame).shape == (4, 4)
    with pytest.raises(ValueError, match=f"'hp' of x holds numbers.*{remedy}"):
        as_matrix(frame)
    with pytest.raises(ValueError, match=remedy):
        as_vector(read_model_data("hp ~ y", frame).y, "hp")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1, 2.5, "?", 1.0], r"such as '\?'"),
        (["?"] * 90 + ["1.5", "2.5"], "na_values"),
        (["0", "1", "N/A"], "na_values"),
        (["1.234,5", "17,25"], "decimal"),
        ([str(age) for age in range(30)], "numbers as text"),
        ([*map(str, range(30)), "30+"], "Replace those cells"),
        ([*(f"{tenth / 10}" for tenth in range(6, 12)), "<0.5"], "such as '<0.5'"),
    ],
)
def test_numbers_mixed_with_text_are_refused(cells, message):
    with pytest.raises(ValueError, match=message):
        model_matrix("~ a", {"a": cells})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "levels",
    [
        ["0", "1", "2", "3+"],
        ["2", "4", "more"],
        ["1", "2", "none"],
        ["1.2.3", "1.2.4"],
        ["?", "a", "b"],
        ["1-5", "6-9"],
    ],
)
def test_a_few_categories_are_a_factor(levels):
    assert model_matrix("~ 0 + a", {"a": levels[:1] * 20 + levels}).shape[1] == len(levels)


@pytest.mark.filterwarnings("error")
def test_codes_held_as_text_and_removed_columns_do_not_warn():
    frame = {"cyl": ["4", "6", "8", "4"], "hp": ["1,5", "2", "3", "4"]}
    assert list(model_matrix("~ . - hp", frame).columns) == ["(Intercept)", "cyl6", "cyl8"]


def test_surrounding_whitespace():
    frame = read_spreadsheet("y, wt,box\n1, 2,auto\n2, 3,auto \n3, 5,manual\n")
    with pytest.raises(ValueError, match="Did you mean ' wt'"):
        model_matrix("y ~ wt", frame)
    with pytest.warns(UserWarning, match="both 'auto' and 'auto '"):
        model_matrix("y ~ box", frame)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "data must be a data frame"),
        (np.ones((2, 2)), "not a ndarray"),
        ("cars.csv", "not a str"),
        ({"x": np.ones((2, 2, 2))}, "must be a vector, a matrix or a number"),
        ({"x": []}, "no rows"),
        ({"x": [[1], [2, 3]]}, "x holds list values"),
        ({"x": [1j, 2]}, "x holds complex values"),
    ],
)
def test_bad_data(data, message):
    with pytest.raises((ValueError, TypeError), match=message):
        model_matrix("~ x", data)
