"""Data that R saved, data saved for R, and files that must be refused."""

import datetime
import gzip
import struct
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from rcompat import RObject, lm, load, readRDS, saveRDS
from rcompat._interchange import writing
from tests.rcompat.interchange.stored import DIRECTORY, MTCARS, read_file, requires_r

HEADER = b"X\n" + struct.pack(">3i", 2, 0x040500, 0x020300)


def make_frame():
    """The frame of write_files.R, apart from its NaN."""
    times = pd.to_datetime(["2020-06-01 12:00:00.25", None, "1960-01-01 00:00:00.0"]).tz_localize("Europe/Paris")
    columns = {
        "number": [1.5, np.nan, np.nan],
        "count": pd.array([1, None, 3], dtype="Int64"),
        "flag": pd.array([True, None, False], dtype="boolean"),
        "text": ["né 日本", None, "NA"],
        "level": pd.Categorical(["lo", None, "hi"], ["lo", "mid", "hi"]),
        "rank": pd.Categorical(["2", "1", "2"], ordered=True),
        "day": [datetime.date(2020, 2, 29), None, datetime.date(1900, 1, 1)],
        "gap": pd.to_timedelta([1.5, None, 60], unit="s").as_unit("us"),
        "time": times.as_unit("us"),
    }
    return pd.DataFrame(columns, ["a", "é", "c"])


@pytest.mark.parametrize("file", ["values", "ascii", "version-2"])
def test_a_frame_keeps_its_types(file):
    frame = read_file(file)["frame"] if file == "values" else read_file(file)
    pd.testing.assert_frame_equal(frame, make_frame())


def test_vectors_matrices_and_lists():
    values = read_file("values")
    assert values["numbered"].index.tolist() == [1, 2, 3]
    assert values["selected"].index.tolist() == [3, 1]
    pd.testing.assert_series_equal(values["named"], pd.Series({"a": 1, "b": np.nan}))
    assert [values[name] for name in ("scalar", "text", "bytes", "unnamed")] == [2.5, "one", b"\0\1\2", [1, 2]]
    assert values["matrix"].tolist() == [[1, 3, 5], [None, 4, 6]]
    assert values["labelled"]["q"].tolist() == [1.5, 2]
    assert values["cube"][1, 0, 1] == 3
    np.testing.assert_array_equal(values["sparse"].toarray(), [[2, 0], [0, 0], [0, np.nan]])
    assert values["sparse"].dimnames == (None, ["u", "v"])
    assert values["nested"] == {"a": {"b": None}}
    assert values["partly_named"] == {"a": 1, 1: 2}
    assert (values["classed"], values["classed"].attributes["note"]) == ({"a": 1}, "kept")
    assert values["series"].attributes["tsp"].tolist() == [2000, 2001, 1]
    assert values["times"].status.tolist() == [1, 0]


def test_compact_and_structured_representations():
    values = read_file("other-values")
    assert values["symmetric"].toarray().tolist() == [[1, 2], [2, 0]]
    assert values["identity"].toarray().tolist() == [[1, 0], [0, 1]]
    assert values["triplets"][0, 0] == 2
    assert [values[name].tolist() for name in ("deferred", "sequence", "sorted")] == [
        ["100000", None],
        [3, 2, 1],
        [1, 2],
    ]
    assert values["latin1"] == "né"
    assert (values["table"].loc["1", "0"], values["table"].index.name) == (6, "am")
    assert values["long_formula"] == "y ~ " + " + ".join(f"x{number}" for number in range(1, 2001))
    assert values["matrix_column"].columns.tolist() == ["m.1", "m.2"]


def test_code_stays_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recursion_limit = sys.getrecursionlimit()
    values = readRDS(DIRECTORY / "other-values.rds")
    assert values["call"] == 'file.create("ran", x[1, ], -(a + b)^2)'
    assert isinstance(values["closure"], RObject)
    assert [each.r_type for each in values["environments"]] == ["environment"] * 3
    assert list(tmp_path.iterdir()) == []
    assert sys.getrecursionlimit() == recursion_limit


@pytest.mark.parametrize("compress", [True, False, "bzip2", "xz"])
def test_a_frame_survives_a_round_trip(compress, tmp_path):
    saveRDS(make_frame(), tmp_path / "frame.rds", compress=compress)
    pd.testing.assert_frame_equal(readRDS(tmp_path / "frame.rds"), make_frame())


def run_r(code, *paths):
    process = subprocess.run(["Rscript", "-e", code, *paths], capture_output=True, encoding="utf-8")
    assert process.returncode == 0, process.stderr
    return process.stdout.split()


@requires_r
def test_r_reads_back_identical_objects(tmp_path):
    python_values = {
        "c(1L, NA)": [1, None],
        "c(a = 1.5, b = NA)": pd.Series({"a": 1.5, "b": np.nan}),
        "c(3e9, 1)": np.array([3_000_000_000, 1]),
        "c(0.5, NA)": pd.array([0.5, None], dtype="Float64"),
        "list(1L, 'a', NULL)": [1, "a", None],
        "matrix(c(TRUE, FALSE, TRUE, TRUE), 2)": np.array([[True, True], [False, True]]),
        "c('a', 'bc')": np.array(["a", "bc"]),
        "factor(c(10, 2), c(10, 2))": pd.Categorical([10, 2], [10, 2]),
        "as.Date('2020-01-02')": datetime.date(2020, 1, 2),
        "as.POSIXct('2020-01-02 03:00', tz = 'UTC')": pd.Timestamp("2020-01-02 03:00"),
        "Matrix::sparseMatrix(2, 1, x = 3, dims = c(2, 2))": sparse.csr_array([[0, 0], [3, 0]]),
        "data.frame(a = 1:2)": pd.DataFrame({"a": [1, 2]}),
        "data.frame(a = numeric())": pd.DataFrame({"a": np.empty(0)}),
        "mtcars[c(1, 2, 1), ]": MTCARS.iloc[[0, 1, 0]],
    }
    saveRDS({"from_r": read_file("values"), "from_python": python_values}, tmp_path / "values.rds")
    code = """
    paths <- commandArgs(TRUE); written <- readRDS(paths[1])
    expected <- c(readRDS(paths[2]), lapply(parse(text = names(written$from_python)), eval))
    same <- mapply(identical, c(written$from_r, written$from_python), expected)
    cat(length(same), names(same)[!same])"""
    expected_count = len(read_file("values")) + len(python_values)
    assert run_r(code, tmp_path / "values.rds", DIRECTORY / "values.rds") == [str(expected_count)]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({"fit": lm("mpg ~ wt", MTCARS)}, r"object\['fit'\] is a Lm"),
        (pd.DataFrame({"a": [1, "b"]}), r"object\['a'\] mixes"),
        (MTCARS.set_index(["cyl", "am"]), "MultiIndex"),
        (np.array([2**60 + 1]), "would round"),
        ("a\0b", "NUL"),
    ],
)
def test_what_r_cannot_hold_is_refused(value, message, tmp_path):
    with pytest.raises((TypeError, ValueError), match=message):
        saveRDS(value, tmp_path / "refused.rds")
    assert list(tmp_path.iterdir()) == []


def test_an_interrupted_write_leaves_the_old_file(tmp_path, monkeypatch):
    def interrupt(text):
        raise KeyboardInterrupt

    saveRDS(1.5, tmp_path / "value.rds")
    monkeypatch.setattr(writing, "_serialize_string", interrupt)
    with pytest.raises(KeyboardInterrupt):
        saveRDS(MTCARS, tmp_path / "value.rds")
    assert [readRDS(path) for path in tmp_path.iterdir()] == [1.5]


@pytest.mark.parametrize("compress", [False, True, "bzip2", "xz"])
def test_every_truncation_is_refused(compress, tmp_path):
    path = tmp_path / "value.rds"
    saveRDS({"a": [1.5, 2.5], "b": "text", "c": b"raw"}, path, compress=compress)
    content = path.read_bytes()
    for length in range(len(content)):
        path.write_bytes(content[:length])
        with pytest.raises(ValueError, match=r"truncated|is not a file that R"):
            readRDS(path)


@pytest.mark.filterwarnings("ignore")
def test_corrupt_bytes_give_a_value_or_a_value_error(tmp_path):
    path, generator = tmp_path / "value.rds", np.random.default_rng(1)
    saveRDS({name: read_file("values")[name] for name in ("frame", "sparse", "labelled")}, path, compress=False)
    content, messages = path.read_bytes(), []
    for _ in range(200):
        corrupt = bytearray(content)
        corrupt[generator.integers(len(content))] = generator.integers(256)
        path.write_bytes(corrupt)
        try:
            readRDS(path, max_bytes=10**6)
        except ValueError as error:
            messages.append(str(error))
    assert messages
    assert all("value.rds" in message for message in messages)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"mpg,cyl\n21,6\n", "not a file that R"),
        (gzip.compress(b"\x80\x04pickle"), "not a file that R"),
        (b"\x28\xb5\x2f\xfd....", "zstd"),
        (b"RDX3\nX\n", r"load\(\)"),
        *((HEADER + struct.pack(">2i", code, 2**31 - 1), "max_bytes=2,147,483,648") for code in (13, 14, 16, 19, 24)),
        (HEADER + struct.pack(">4i", 14, -1, 1000, 0), "max_bytes"),
        (HEADER + struct.pack(">4i", 16, 1, 9, 2**31 - 1), "max_bytes"),
        (HEADER + struct.pack(">2i", 14, -5), "corrupt"),
        (HEADER + struct.pack(">2i", 19, 1) * 60_000, "too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "file",
)
def test_foreign_and_oversized_files_are_refused(content, message, tmp_path):
    (tmp_path / "file.rds").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        readRDS(tmp_path / "file.rds")


def test_a_compact_sequence_counts_at_its_full_size(tmp_path):
    def make_symbol(name):
        return struct.pack(">3i", 1, 9, len(name)) + name

    description = struct.pack(">i", 2) + make_symbol(b"compact_realseq") + struct.pack(">i", 254)
    state = struct.pack(">2i3di", 14, 3, 1e15, 1, 1, 254)
    (tmp_path / "file.rds").write_bytes(HEADER + struct.pack(">i", 238) + description + state)
    with pytest.raises(ValueError, match="max_bytes"):
        readRDS(tmp_path / "file.rds")


def test_the_limit_applies_after_decompression(tmp_path):
    saveRDS(np.zeros(100_000), tmp_path / "zeros.rds")
    assert (tmp_path / "zeros.rds").stat().st_size < 10_000
    assert len(readRDS(tmp_path / "zeros.rds", max_bytes=801_000)) == 100_000
    with pytest.raises(ValueError, match="max_bytes=799,000"):
        readRDS(tmp_path / "zeros.rds", max_bytes=799_000)


def test_load_names_the_right_function():
    with pytest.raises(ValueError, match=r"readRDS\(\)"):
        load(DIRECTORY / "values.rds")
