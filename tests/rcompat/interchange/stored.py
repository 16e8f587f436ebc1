"""The files that write_files.R wrote, and the same data in Python."""

import functools
import shutil
from pathlib import Path

import numpy as np
import pytest

from rcompat import data, readRDS

DIRECTORY = Path(__file__).with_name("files")
MTCARS = data("mtcars")
X, Y = MTCARS[["cyl", "disp", "hp", "drat", "wt"]], MTCARS["mpg"]
FOLDS, SHIFT = np.tile([1, 2, 3, 4], 8), MTCARS["qsec"] / 20

requires_r = pytest.mark.skipif(shutil.which("Rscript") is None, reason="needs Rscript")


@functools.cache
def read_file(name):
    """Tests share the result, so they must not change it."""
    return readRDS(DIRECTORY / f"{name}.rds")
