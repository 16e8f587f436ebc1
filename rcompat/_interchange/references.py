"""Stored results of R code, which users commit.

A reference is an .rds file of a list of class "rcompat_reference", which R can read too. In format 1 it has `format`,
`digest`, `code`, `r_version`, `packages` and `value`. A change to the list or to `compute_digest` needs a new FORMAT,
and every earlier format must keep opening.
"""

import hashlib
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rcompat._interchange.encoding import encode_value
from rcompat._interchange.origin import Origin
from rcompat._interchange.reading import convert_file_value, parse_file
from rcompat._interchange.values import RValue
from rcompat._interchange.writing import open_atomically, saveRDS, serialize_value

FORMAT = 1
_R_CLASS = "rcompat_reference"
_RUNNER = Path(__file__).with_name("run_reference.R")
_MAX_OUTPUT_LENGTH = 4000


class StoredReferenceError(Exception):
    """A reference is missing or stale, or R could not produce it."""


def compute_digest(code: str, data: Mapping[str, Any]) -> str:
    """The SHA-256 of `code` and of `data` as R receives it, so that it does not depend on pandas' internals."""
    digest = hashlib.sha256()
    serialize_value(encode_value(code, "code"), digest.update)
    serialize_value(encode_value(dict(sorted(data.items())), "data"), digest.update)
    return digest.hexdigest()


def read_expected(path: Any) -> Any:
    """The object in an .rds file, or the result in a reference."""
    stored, origin = parse_file(path)
    return _read_result(stored, path) if _R_CLASS in stored.classes else convert_file_value(stored, origin, path)


def read_reference(path: Path, code: str, data: Mapping[str, Any]) -> Any:
    """The stored result of `code` on `data`."""
    remedy = "Run `pytest --update-r` where R is installed, and commit the file."
    if not path.exists():
        raise StoredReferenceError(f"R's result is missing: there is no {path}. {remedy}")
    try:
        stored, _ = parse_file(path)
    except ValueError as error:
        raise StoredReferenceError(f"{error} {remedy}") from None
    if _R_CLASS not in stored.classes:
        raise StoredReferenceError(f"{path} is not a stored reference. {remedy}")
    _require_known_format(stored, path)
    if stored["digest"].to_scalar() != compute_digest(code, data):
        changed = "data" if stored["code"].to_scalar() == code else "R code"
        raise StoredReferenceError(f"R's result in {path} is stale: the {changed} has changed. {remedy}")
    return _read_result(stored, path)


def _require_known_format(stored: RValue, path: Any) -> None:
    if (stored_format := stored["format"].to_scalar()) > FORMAT:
        raise StoredReferenceError(
            f"{path} was stored in format {stored_format} by a newer pyleaps-glmnet. Upgrade it."
        )


def _read_result(stored: RValue, path: Any) -> Any:
    _require_known_format(stored, path)
    packages = {name: version.to_scalar() for name, version in stored["packages"].items}
    return convert_file_value(stored.get("value"), Origin(stored["r_version"].to_scalar(), packages), path)


def update_reference(path: Path, code: str, data: Mapping[str, Any], working_directory: Path) -> str:
    """Run `code` on `data` in R and store its value at `path`, which is untouched on failure. Returns R's output."""
    executable = shutil.which("Rscript")
    if executable is None:
        raise StoredReferenceError(
            "--update-r needs R, but Rscript is not on PATH. Without it the stored results are used."
        )
    with tempfile.TemporaryDirectory() as directory:
        request_path, result_path = Path(directory, "request.rds"), Path(directory, "result.rds")
        header = {"format": FORMAT, "digest": compute_digest(code, data), "code": code}
        saveRDS({"header": header, "data": dict(data)}, request_path, compress=False)
        process = subprocess.run(
            [executable, _RUNNER, request_path, result_path],
            cwd=working_directory,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        if process.returncode or not result_path.exists():
            problem = f"failed with exit status {process.returncode}" if process.returncode else "quit before the end"
            raise StoredReferenceError(f"R {problem}, so {path} is unchanged:\n{process.stdout[-_MAX_OUTPUT_LENGTH:]}")
        parse_file(result_path)  # refuse a result that could not be read back
        path.parent.mkdir(parents=True, exist_ok=True)
        with result_path.open("rb") as result, open_atomically(path) as output:
            shutil.copyfileobj(result, output)
    return process.stdout
