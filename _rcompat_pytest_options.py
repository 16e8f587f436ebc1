"""Adds `--update-r` to pytest, for the fixture in `rcompat.testing`.

pytest parses its command line before it reads a test module's `pytest_plugins`, so the option comes from an entry
point. This module is outside the packages so that other projects' test runs do not pay for importing pandas.
"""

from typing import Any


def pytest_addoption(parser: Any) -> None:
    parser.addoption("--update-r", action="store_true", help="run the R code of r_reference, and store its results")
