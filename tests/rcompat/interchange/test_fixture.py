"""The fixture `r_reference`, in pytest runs of its own."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from rcompat import readRDS, saveRDS
from rcompat._interchange.references import StoredReferenceError, read_reference, update_reference
from rcompat.testing import assert_matches_r
from tests.processes import ROOT
from tests.rcompat.interchange.stored import DIRECTORY, requires_r

# This release wrote the sample. Never regenerate it: every later release must open it, and find it fresh.
SAMPLE = DIRECTORY / "reference-format-1.rds"
CODE = "tapply(d$y * k, d$g, sum)"
DATA = {"d": pd.DataFrame({"y": [1.5, 2.0, 4.0], "g": pd.Categorical(["é", "b", "é"], ["é", "b"])}), "k": 2}

TEST_MODULE = f"""
import pandas as pd
import pytest
from rcompat.testing import assert_matches_r

d = pd.DataFrame({{"y": [1.5, 2.0, 4.0], "g": pd.Categorical(["é", "b", "é"], ["é", "b"])}})

def test_fresh(r_reference):
    assert_matches_r(pd.Series({{"é": 11, "b": 4}}), r_reference({CODE!r}, d=d, k=2))

@pytest.mark.parametrize("name", ["a/b", "A/b"])
def test_several(r_reference, name):
    assert [r_reference("name", name=name), r_reference("1 + 1")] == [name, 2]
"""


def run_pytest(directory, *arguments, has_r):
    (directory / "conftest.py").write_text('pytest_plugins = ["rcompat.testing"]')
    (directory / "test_sums.py").write_text(TEST_MODULE, encoding="utf-8")
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    environment |= {} if has_r else {"PATH": ""}
    return subprocess.run(command, cwd=directory, env=environment, capture_output=True, encoding="utf-8").stdout


def test_without_r_the_stored_results_are_used(tmp_path):
    (tmp_path / "reference_outputs" / "test_sums").mkdir(parents=True)
    shutil.copy(SAMPLE, tmp_path / "reference_outputs" / "test_sums" / "test_fresh.rds")
    output = run_pytest(tmp_path, has_r=False)
    assert "2 failed, 1 passed" in output
    assert "R's result is missing" in output
    assert "pytest --update-r" in output


@requires_r
def test_an_update_stores_a_file_for_each_call(tmp_path):
    assert "3 passed" in run_pytest(tmp_path, "--update-r", has_r=True)
    assert len({path.name.lower() for path in tmp_path.glob("reference_outputs/test_sums/*")}) == 5


def test_format_1_opens():
    assert read_reference(SAMPLE, CODE, DATA).to_dict() == {"é": 11, "b": 4}
    assert_matches_r([11, 4], SAMPLE)
    assert (readRDS(SAMPLE)["r_version"], readRDS(SAMPLE)["packages"]["stats"]) == ("4.5.3", "4.5.3")


@pytest.mark.parametrize(
    ("code", "changes", "changed"),
    [
        (CODE + " + 0", {}, "R code"),
        (CODE, {"k": 2.5}, "data"),
        (CODE, {"extra": 1}, "data"),
        (CODE, {"d": DATA["d"].assign(y=[1.5, 2.0, np.nextafter(4, 5)])}, "data"),
        (CODE, {"d": DATA["d"].assign(g=pd.Categorical(["é", "b", "é"], ["b", "é"]))}, "data"),
    ],
)
def test_a_stale_result_is_refused(code, changes, changed):
    with pytest.raises(StoredReferenceError, match=f"stale: the {changed} has changed.*--update-r"):
        read_reference(SAMPLE, code, DATA | changes)


def test_a_newer_format_and_a_damaged_file_are_refused(tmp_path):
    stored, path = readRDS(SAMPLE), tmp_path / "reference.rds"
    stored["format"] = 2
    saveRDS(stored, path)
    with pytest.raises(StoredReferenceError, match="format 2 by a newer"):
        read_reference(path, CODE, DATA)
    path.write_bytes(SAMPLE.read_bytes()[:100])
    with pytest.raises(StoredReferenceError, match=r"truncated.*--update-r"):
        read_reference(path, CODE, DATA)


@requires_r
@pytest.mark.parametrize(("code", "message"), [('stop("no such column")', "no such column"), ("quit()", "quit before")])
def test_a_failed_update_shows_the_error_and_keeps_the_file(code, message, tmp_path):
    path = shutil.copy(SAMPLE, tmp_path / "reference.rds")
    with pytest.raises(StoredReferenceError, match=message):
        update_reference(path, code, {}, tmp_path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [SAMPLE.read_bytes()]


def test_an_update_without_r_reports_the_cause(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(StoredReferenceError, match="Rscript is not on PATH"):
        update_reference(tmp_path / "reference.rds", CODE, DATA, tmp_path)


def test_comparing_needs_no_pytest():
    code = "import sys; sys.modules['pytest'] = None; from rcompat.testing import *; assert_matches_r(1, 1.0)"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


@requires_r
def test_an_interrupted_update_keeps_the_file(tmp_path, monkeypatch):
    def copy_part(source, destination):
        destination.write(source.read(10))
        raise KeyboardInterrupt

    path = shutil.copy(SAMPLE, tmp_path / "reference.rds")
    monkeypatch.setattr(shutil, "copyfileobj", copy_part)
    with pytest.raises(KeyboardInterrupt):
        update_reference(path, "1", {}, tmp_path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [SAMPLE.read_bytes()]
