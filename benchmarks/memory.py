"""Measure the peak memory of large fits, each in a new process, and update docs/performance.md."""

import subprocess
import sys
from typing import NamedTuple

from implementations import PYTHON_IMPORTS
from report import format_seconds, format_table, replace_section

# Prints the seconds that a call takes and the megabytes that it adds at its peak, once its kernels are loaded.
# It reads Linux's own peak, because getrusage's is inherited from the parent process.
PROBE = """{imports}
import re, time, numpy as np, pandas as pd
def make_problem(row_count, column_count):
    generator = np.random.default_rng(1)
    x = generator.standard_normal((row_count, column_count))
    y = x[:, :10].sum(axis=1) + 3 * generator.standard_normal(row_count)
    return {container}, y
def read_peak():
    return int(re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1]) * 1.024e-3
x, y = make_problem({warmup_row_count}, {warmup_column_count})
{call}
x, y = make_problem({row_count}, {column_count})
open("/proc/self/clear_refs", "w").write("5")  # resets the peak
before, start = read_peak(), time.perf_counter()
{call}
print(time.perf_counter() - start, read_peak() - before)
"""
FRAME = 'pd.concat([pd.Series(column, name=f"x{j}", copy=True) for j, column in enumerate(x.T)], axis=1)'


class MemoryCase(NamedTuple):
    name: str
    call: str
    row_count: int
    column_count: int
    container: str = "x"
    cell_bytes: int = 8


LOGISTIC = "glmnet(x, y > 0, 'binomial', nlambda=20)"
MEMORY_CASES = [
    MemoryCase("glmnet", "glmnet(x, y)", 250_000, 100),
    MemoryCase("cv_glmnet", "cv_glmnet(x, y)", 250_000, 100),
    MemoryCase("cv_glmnet, float32", "cv_glmnet(x, y)", 500_000, 100, "x.astype(np.float32)", 4),
    MemoryCase("cv_glmnet, frame", "cv_glmnet(x, y)", 250_000, 100, FRAME),
    MemoryCase("binomial glmnet", LOGISTIC, 250_000, 100),
    MemoryCase("binomial glmnet, frame", LOGISTIC, 250_000, 100, FRAME),
    MemoryCase("binomial glmnet, narrow", LOGISTIC, 2_500_000, 10),
    MemoryCase("binomial glmnet, narrow frame", LOGISTIC, 2_500_000, 10, FRAME),
    MemoryCase("binomial cv_glmnet", "cv_glmnet(x, y > 0, family='binomial', nlambda=20)", 250_000, 100),
    MemoryCase("Cox cv_glmnet", "cv_glmnet(x, Surv(np.exp(-y)), family='cox', nlambda=20, nfolds=4)", 250_000, 100),
    MemoryCase("wide cv_glmnet", "cv_glmnet(x, y)", 500, 50_000),
    MemoryCase("forward regsubsets", "regsubsets(x, y, method='forward')", 250_000, 100),
]


def measure_case(case):
    """Return the table row of one case, with its peak as a multiple of the size of x."""
    is_tall = case.row_count > case.column_count
    script = PROBE.format(
        imports=PYTHON_IMPORTS,
        warmup_row_count=5_000 if is_tall else case.row_count,
        warmup_column_count=case.column_count if is_tall else 2_000,
        **case._asdict(),
    )
    seconds, megabytes = map(float, subprocess.check_output([sys.executable, "-c", script]).split())
    x_megabytes = 1e-6 * case.cell_bytes * case.row_count * case.column_count
    shape = f"{case.row_count:,} x {case.column_count:,}"
    return [case.name, shape, format_seconds(seconds), f"{megabytes / x_megabytes:.2f}x"]


if __name__ == "__main__":
    replace_section("memory", format_table(["call", "x", "time", "peak beyond x"], map(measure_case, MEMORY_CASES)))
