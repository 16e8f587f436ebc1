"""A Dask frame is coded exactly as the same rows in memory."""

import datetime
import decimal
import operator

import numpy as np
import pandas as pd
import pytest

from rcompat import model_matrix
from rcompat._inputs import as_matrix, is_partitioned, read_model_data

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")

from rcompat._inputs import read_partitioned_data  # noqa: E402

N = 60


@pytest.fixture
def frame():
    """Sorted by its factors, so that no partition sees every level. Rows 10 to 19 are all incomplete."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(1, 2, (N, 4)), columns=["y", "x", "z", "w"])
    frame.loc[10:19, "x"] = np.nan
    frame.loc[[25, 44], "w"] = np.nan
    return frame.assign(
        text=np.repeat(["b", "only in dropped rows", "B", "a", "b", "_"], 10),
        k=np.repeat([10, 77, 9, 100_000], [10, 10, 25, 15]),
        f=pd.Categorical(np.repeat(["u", "v", "u"], 20), categories=["v", "unused", "u"]),
        flag=np.arange(N) > 50,
    )


def split_partitions(frame):
    chunks = [frame.iloc[:0], *(frame.iloc[start : start + 10] for start in range(0, N, 10))]
    return dd.from_delayed([dask.delayed(chunk) for chunk in chunks], meta=frame.iloc[:0])


def assert_same_as_in_memory(formula, frame, **arguments):
    whole, parts = (
        read_model_data(formula, frame, **arguments),
        read_partitioned_data(formula, split_partitions(frame), **arguments),
    )
    chunks = parts.reduce(lambda part: [part], operator.add, folds=np.arange(parts.row_count))
    assert (parts.row_count, parts.names, parts.intercept) == (len(whole.x), whole.x.names, whole.intercept)
    assert parts.coding.design.factors == whole.coding.design.factors
    assert parts.dropped.tolist() == whole.dropped.tolist()
    assert [fold for chunk in chunks for fold in chunk.per_row["fold"]] == list(range(parts.row_count))
    np.testing.assert_array_equal(np.vstack([chunk.x.values for chunk in chunks]), whole.x.values)
    np.testing.assert_array_equal(np.concatenate([chunk.y for chunk in chunks]), whole.y)
    assert parts.has_offset == (whole.per_row.get("offset") is not None)
    for name in ("weights", "offset"):
        if whole.per_row.get(name) is None:
            assert all(part.per_row[name] is None for part in chunks)
        else:
            np.testing.assert_array_equal(np.concatenate([part.per_row[name] for part in chunks]), whole.per_row[name])
    np.testing.assert_array_equal(parts.per_row.get("foldid"), whole.per_row.get("foldid"))


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ .",
        "log(y) ~ text * x + f:z - 1 + offset(w)",
        "y ~ x + relevel(factor(k), '100000') + ordered(text) + interaction(k, f, drop = TRUE)",
        "y ~ interaction(ifelse(is.na(x), NA, flag), text)",
        "y ~ poly(x, 2, raw = TRUE) + cut(z, c(0, 1.5, 3)) + scale(z, 1, 2) + ns(z, knots = 1.5, Boundary.knots = 1:2)",
        "y ~ . - text",
    ],
)
def test_formulas(frame, formula):
    assert_same_as_in_memory(formula, frame)


@pytest.mark.parametrize(
    "arguments",
    [
        {"per_row": {"weights": "w", "offset": "2 * z", "foldid": "text"}},
        {"per_row": {"weights": np.arange(N), "offset": None, "foldid": np.arange(N) % 5}},
        {"per_row": {"weights": np.where(np.arange(N) >= 50, np.nan, 1), "foldid": list("abc") * 20}},
        {"subset": "text != 'a'", "per_row": {"foldid": "k"}},
        {"subset": np.arange(N) < 45},
        {"subset": pd.array([None, *(np.arange(1, N) < 45)], dtype="boolean")},
        {"subset": -np.arange(21, 31)},
    ],
)
def test_per_row_arguments(frame, arguments):
    assert_same_as_in_memory("y ~ x + text", frame, **arguments)


def test_categories_that_differ_between_partitions(frame):
    data = dd.from_pandas(frame, npartitions=6).astype({"text": "category"})
    assert read_partitioned_data("y ~ text", data).names == read_model_data("y ~ text", data.compute()).x.names


def test_data_is_read_in_at_most_two_passes(frame):
    reads = []

    def read(start):
        reads.append(start)
        return frame.iloc[start : start + 30]

    data = dd.from_delayed([dask.delayed(read)(0), dask.delayed(read)(30)], meta=frame.iloc[:0])
    parts = read_partitioned_data("y ~ .", data, per_row={"weights": np.ones(N), "foldid": "k"})
    assert parts.reduce(lambda part: len(part.x), operator.add) == parts.row_count
    assert sorted(reads) == [0, 0, 30, 30]


@pytest.mark.parametrize(
    "term",
    [
        "poly(z, 2)",
        "scale(z)",
        "bs(z, df = 4)",
        "ns(z, knots = 1.5)",
        "I(z - mean(z))",
        "cut(z, 3)",
        "as.numeric(factor(k))",
        'factor(flag, labels = "L")',
        "I(z %in% y)",
    ],
)
def test_terms_that_need_all_rows_are_refused_by_name(frame, term):
    with pytest.raises(ValueError, match="partition by partition") as raised:
        read_partitioned_data(f"y ~ x + {term}", split_partitions(frame))
    assert term in str(raised.value)


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        ("y ~ txt", {}, "Did you mean 'text'"),
        ("y ~ x", {"per_row": {"weights": np.ones(50)}}, "weights has length 50"),
        ("y ~ x", {"subset": [2, 1]}, "reorder"),
        ("y ~ x", {"subset": "k"}, "True or False"),
        ("y ~ x", {"subset": "k < 0"}, "No row"),
    ],
)
def test_bad_arguments(frame, formula, arguments, message):
    with pytest.raises(ValueError, match=message):
        read_partitioned_data(formula, split_partitions(frame), **arguments)


@pytest.mark.parametrize(
    ("values", "conversion"),
    [
        ([decimal.Decimal("0.5"), decimal.Decimal(2)], "as.numeric"),
        ([1, None, 30], "as.numeric"),
        ([True, None, False], "as.logical"),
        ([datetime.date(2020, 1, 31), datetime.date(2021, 2, 1)], "as.Date"),
    ],
)
def test_objects_that_dask_made_text_are_refused_with_both_remedies(frame, values, conversion):
    frame["t"] = pd.Series(values * (N // len(values)), dtype=object)
    data = dd.from_pandas(frame, npartitions=3)
    for formula, arguments in [("y ~ t", {}), ("y ~ z", {"subset": "t == t"})]:
        with pytest.raises(ValueError, match=rf"'t' holds .*{conversion}\(t\).*factor\(t\)"):
            read_partitioned_data(formula, data, **arguments)
    chunks = read_partitioned_data(f"y ~ {conversion}(t)", data).reduce(lambda part: [part.x.values], operator.add)
    np.testing.assert_array_equal(np.vstack(chunks), read_model_data("y ~ t", frame).x.values)
    assert len(read_partitioned_data("y ~ factor(t)", data).names) == 1
    assert read_partitioned_data("y ~ z + t - t", data).names == ["z"]


def test_other_functions_refuse_dask(frame):
    data = split_partitions(frame)
    assert (is_partitioned(data), is_partitioned(frame)) == (True, False)
    for call in (lambda: model_matrix("y ~ x", data), lambda: as_matrix(data)):
        with pytest.raises(TypeError, match=r"Dask.*compute\(\)"):
            call()


@pytest.mark.parametrize("argument", ["weights", "offset", "foldid", "subset"])
def test_pandas_argument_is_refused_if_dask_sorted_the_rows(frame, argument):
    shuffled = frame.sample(frac=1, random_state=0)
    values = shuffled["z"] > 1.2 if argument == "subset" else shuffled["z"]
    arguments = {"subset": values} if argument == "subset" else {"per_row": {argument: values}}
    with pytest.raises(ValueError, match=f"index of {argument} .* sort=False"):
        read_partitioned_data("y ~ x", dd.from_pandas(shuffled, npartitions=3), **arguments)
    unsorted = dd.from_pandas(shuffled, npartitions=3, sort=False)
    assert read_partitioned_data("y ~ x", unsorted, **arguments).row_count == len(
        read_model_data("y ~ x", shuffled, **arguments).x
    )
