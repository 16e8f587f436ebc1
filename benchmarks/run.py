"""Time this package beside R, and beside scikit-learn and adelie where installed, and update docs/performance.md.

Needs Rscript on the PATH, with the packages of reference_outputs/environment.yml, and the extra `data`.
"""

import argparse
import platform
import re
import sys
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cases import BENCHMARKS, Benchmark
from implementations import run_r, time_peers, time_python, time_r
from report import draw_chart, format_ratio, format_seconds, format_table, replace_section

from rcompat import options


class Result(NamedTuple):
    benchmark: Benchmark
    r_seconds: float
    python_seconds: float
    difference: float
    peers: dict

    @property
    def speedup(self):
        return self.r_seconds / self.python_seconds


def run_benchmark(benchmark, peer_python):
    variables = benchmark.make_variables()
    with tempfile.TemporaryDirectory() as directory:
        r_seconds, expected = time_r(benchmark.r, variables, Path(directory))
        python_seconds, actual = time_python(benchmark.python, variables)
        peers = time_peers(peer_python, *benchmark.peers, variables, Path(directory)) if benchmark.peers else {}
    difference = abs(actual - expected).max() / abs(expected).max() if actual.shape == expected.shape else np.inf
    result = Result(benchmark, r_seconds, python_seconds, difference, peers)
    print(*format_row(result), *(cell for row in format_peer_rows(result) for cell in row[1:]), sep="  ", flush=True)
    return result


def format_row(result):
    times = map(format_seconds, (result.r_seconds, result.python_seconds))
    return [result.benchmark.name, *times, format_ratio(result.speedup), f"{result.difference:.0e}"]


def format_peer_rows(result):
    return [
        [
            result.benchmark.name,
            f"{name} {peer['version']}",
            format_seconds(peer["seconds"]),
            format_ratio(peer["seconds"] / result.python_seconds),
            f"{peer['difference']:.0e}",
        ]
        for name, peer in result.peers.items()
    ]


def write_results(results):
    replace_section("machine", describe_machine())
    replace_section("r", format_table(["work", "R", "ours", "times R's speed", "difference"], map(format_row, results)))
    peer_rows = [row for result in results for row in format_peer_rows(result)]
    replace_section("peers", format_table(["work", "peer", "its time", "times its speed", "difference"], peer_rows))
    draw_chart({result.benchmark.name: result.speedup for result in results})


def describe_machine():
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    r_versions = run_r('cat(paste("R", getRversion()), paste("glmnet", packageVersion("glmnet")), sep = ", ")')
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy"))
    hardware = f"{processor[1] if processor else platform.machine()}, {options()['threads']} cores"
    return f"{hardware}; {r_versions}; Python {platform.python_version()}, {libraries}."


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", metavar="REGEX", help="run only the benchmarks whose names match, and write nothing")
    parser.add_argument("--peers", default=sys.executable, metavar="PYTHON", help="the Python that has the peers")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    selected = [benchmark for benchmark in BENCHMARKS if re.search(arguments.k or "", benchmark.name)]
    results = [run_benchmark(benchmark, arguments.peers) for benchmark in selected]
    if mismatched := [
        result.benchmark.name for result in results if not result.difference <= result.benchmark.tolerance
    ]:
        sys.exit(f"The result differs from R's in: {'; '.join(mismatched)}")
    if arguments.k is None:
        write_results(results)


if __name__ == "__main__":
    main()
