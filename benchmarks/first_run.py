"""Time the installation and small first scripts beside R, and update docs/performance.md.

The checkout is installed into a new virtual environment. Each script is a whole process with an empty kernel cache.
"""

import os
import subprocess
import tempfile
import time
import venv
from pathlib import Path

from implementations import PYTHON_IMPORTS, run_r
from report import format_seconds, format_table, replace_section
from timing import measure_best_time

CHECKOUT = Path(__file__).resolve().parents[1]
R_SETUP = "library(leaps); library(glmnet); set.seed(1); x <- matrix(rnorm(24000), 300); y <- x[, 1] + rnorm(300)"
PYTHON_SETUP = f"""{PYTHON_IMPORTS}; import numpy as np
set_seed(1); x = rnorm(24000).reshape(300, 80, order="F"); y = x[:, 0] + rnorm(300)"""
SCRIPTS = {
    "regsubsets and lasso CV": (
        "summary(regsubsets(mpg ~ ., mtcars)); cv.glmnet(x, y)",
        'summary(regsubsets("mpg ~ .", data("mtcars"))), cv_glmnet(x, y)',
    ),
    "binomial CV": ('cv.glmnet(x, y > 0, family = "binomial")', 'cv_glmnet(x, y > 0, family="binomial")'),
    "Cox CV": (
        'cv.glmnet(x, survival::Surv(exp(y), runif(300) < 0.7), family = "cox")',
        'cv_glmnet(x, Surv(np.exp(y), runif(300) < 0.7), family="cox")',
    ),
}


def time_command(*command):
    start = time.perf_counter()
    subprocess.run(command, check=True)
    return time.perf_counter() - start


def time_installation(python, directory):
    wheel_seconds = time_command(python, "-m", "pip", "wheel", "-q", "--no-deps", "-w", directory / "dist", CHECKOUT)
    install_seconds = time_command(python, "-m", "pip", "install", "-q", *directory.glob("dist/*.whl"))
    return [
        ["building the wheel: installing its build requirements, and compiling", format_seconds(wheel_seconds)],
        ["installing the wheel and its dependencies", format_seconds(install_seconds)],
    ]


def run_with_empty_cache(python, code):
    with tempfile.TemporaryDirectory() as directory:
        environment = os.environ | {"NUMBA_CACHE_DIR": directory, "PYTHONPATH": ""}
        subprocess.run([python, "-c", code], env=environment, cwd=directory, capture_output=True, check=True)


def time_script(python, name):
    r_code, python_code = SCRIPTS[name]
    r_seconds, _ = measure_best_time(lambda: run_r(f"{R_SETUP}\n{r_code}"))
    python_seconds, _ = measure_best_time(lambda: run_with_empty_cache(python, f"{PYTHON_SETUP}\nprint({python_code})"))
    return [name, format_seconds(r_seconds), format_seconds(python_seconds), f"{python_seconds / r_seconds:.2f}"]


def main():
    with tempfile.TemporaryDirectory() as directory:
        venv.create(directory, with_pip=True)
        python = Path(directory, "bin", "python")
        replace_section("install", format_table(["step", "time"], time_installation(python, Path(directory))))
        rows = [time_script(python, name) for name in SCRIPTS]
        replace_section("first-run", format_table(["script", "R", "ours", "ours over R's"], rows))


if __name__ == "__main__":
    main()
