"""The fixture `r_reference`. Only pytest imports this module."""

import hashlib
import inspect
import itertools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from rcompat._interchange.references import StoredReferenceError, read_reference, update_reference

_MAX_NAME_LENGTH = 80


@pytest.fixture
def r_reference(request: pytest.FixtureRequest) -> Callable[..., Any]:
    """`r_reference(code, **data)` is the value of R's `code`, in which each keyword of `data` is a variable.

    The value is read from reference_outputs/ beside the test's file. `pytest --update-r` runs R and stores it there.
    """
    call_numbers = itertools.count(1)

    def get_reference(code: str, /, **data: Any) -> Any:
        __tracebackhide__ = True
        if not isinstance(code, str):
            raise TypeError(f"code must be a string of R code, not a {type(code).__name__}.")
        code, path = inspect.cleandoc(code), _make_reference_path(request, next(call_numbers))
        try:
            if request.config.getoption("update_r"):
                output = update_reference(path, code, data, request.path.parent)
                request.node.add_report_section("call", "R", output)
            return read_reference(path, code, data)
        except StoredReferenceError as error:
            message = str(error)
        pytest.fail(message, pytrace=False)

    return get_reference


def _make_reference_path(request: pytest.FixtureRequest, call_number: int) -> Path:
    """A path that is valid on every file system, and differs between tests even where case is ignored."""
    parents = [node.name for node in request.node.listchain() if isinstance(node, pytest.Class)]
    test_name = ".".join([*parents, request.node.name])
    name = re.sub(r"[^A-Za-z0-9_.]+", "-", test_name)[:_MAX_NAME_LENGTH].rstrip("-")
    if name != test_name.lower():
        name += "-" + hashlib.sha256(test_name.encode()).hexdigest()[:8]
    suffix = f".{call_number}" if call_number > 1 else ""
    return request.path.parent / "reference_outputs" / request.path.stem / f"{name}{suffix}.rds"
