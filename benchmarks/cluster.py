"""Time fits on Parquet files far larger than a Dask cluster's memory, and write the result into docs/performance.md.

Needs the extra `dask`, and 8 GB of disk for the default 20 million rows. The logistic fits use the first 5 million
rows, on one worker and on two.
"""

import argparse
import re
import tempfile
import time
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster
from report import format_seconds, format_table, replace_section

from pyglmnet_compat import cv_glmnet, glmnet
from pyleaps import regsubsets

COLUMN_COUNT, ROWS_PER_FILE = 50, 200_000
COEFFICIENTS = np.append(np.linspace(1, 0.1, 10), np.zeros(COLUMN_COUNT - 10))
LINEAR, LOGISTIC = "y ~ . - clicked", "clicked ~ . - y"


def write_files(directory, row_count):
    generator = np.random.default_rng(1)
    for number in range(row_count // ROWS_PER_FILE):
        x = generator.standard_normal((COLUMN_COUNT, ROWS_PER_FILE)).T
        frame = pd.DataFrame(x).add_prefix("x").assign(y=x @ COEFFICIENTS + generator.standard_normal(ROWS_PER_FILE))
        frame["clicked"] = generator.logistic(size=ROWS_PER_FILE) < x @ COEFFICIENTS
        frame.to_parquet(directory / f"part-{number:04}.parquet", compression=None, use_dictionary=False)


def read_peak_megabytes():
    return int(re.search("VmHWM:(.*)kB", Path("/proc/self/status").read_text())[1]) * 1.024e-3


LINEAR_CALLS = {
    "regsubsets": lambda frame: regsubsets(LINEAR, frame, nvmax=10, really_big=True).coef(10).drop("(Intercept)"),
    "glmnet": lambda frame: glmnet(LINEAR, frame).coef().iloc[1:11, -1],
    "cv_glmnet": lambda frame: cv_glmnet(LINEAR, frame).coef("lambda.min").iloc[1:11],
}
# Each IRLS iteration is a pass over the files, so these paths are short.
LOGISTIC_OPTIONS = {"family": "binomial", "nlambda": 10}
LOGISTIC_CALLS = {
    "binomial glmnet, 10 lambdas": lambda frame: glmnet(LOGISTIC, frame, **LOGISTIC_OPTIONS).coef().iloc[1:11, -1],
    "binomial cv_glmnet, 10 lambdas, 3 folds": lambda frame: (
        cv_glmnet(LOGISTIC, frame, nfolds=3, **LOGISTIC_OPTIONS).coef("lambda.min").iloc[1:11]
    ),
}


def time_calls(calls, directory, row_count, worker_count):
    """Return a row of the table for each call, on a new cluster."""
    options = {"threads_per_worker": 1, "memory_limit": "1.5GB", "host": "127.0.0.1", "dashboard_address": None}
    table_rows = []
    with LocalCluster(n_workers=worker_count, **options) as cluster, Client(cluster) as client:
        frame = dd.read_parquet(sorted(map(str, directory.iterdir()))[: row_count // ROWS_PER_FILE])
        for name, call in calls.items():
            call(frame.head(5_000, compute=False))  # loads the kernels
            start = time.perf_counter()
            np.testing.assert_allclose(call(frame), COEFFICIENTS[:10], atol=0.03)
            seconds, worker_peak = time.perf_counter() - start, max(client.run(read_peak_megabytes).values())
            peaks = f"{worker_peak:.0f} MB", f"{read_peak_megabytes():.0f} MB"
            table_rows.append([name, f"{row_count:,}", str(worker_count), format_seconds(seconds), *peaks])
            print(*table_rows[-1], sep="  ", flush=True)
    return table_rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000, help="for the least-squares fits")
    parser.add_argument("--logistic-rows", type=int, default=5_000_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        write_files(directory, max(arguments.rows, arguments.logistic_rows))
        table_rows = time_calls(LINEAR_CALLS, directory, arguments.rows, worker_count=2)
        for worker_count in (1, 2):
            table_rows += time_calls(LOGISTIC_CALLS, directory, arguments.logistic_rows, worker_count)
    header = [
        f"{COLUMN_COUNT} columns",
        "rows",
        "workers",
        "time",
        "peak of a worker so far",
        "peak of the client so far",
    ]
    replace_section("cluster", format_table(header, table_rows))


if __name__ == "__main__":
    main()
