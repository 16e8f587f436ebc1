"""Run the R scripts in scripts/ and store what they keep in expected/, or check that it is what is stored."""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent

# Another CPU sums in another order. That moves the last digits of a number, and the values that are zero but for
# rounding. Text, labels, shapes and whole numbers must be identical.
RELATIVE_TOLERANCE, ZERO_TOLERANCE = 1e-10, 1e-13


def run_r(result: str, script: Path | None = None) -> dict[str, Any]:
    """The value of the R expression `result` in a new R that has run the prelude and `script`."""
    with tempfile.TemporaryDirectory() as directory:
        sources = [f"source({json.dumps(str(path))})" for path in (HERE / "prelude.R", script) if path]
        code = "; ".join([*sources, f"writeLines(.json({result}), 'result.json')"])
        environment = os.environ | {"LC_ALL": "C.UTF-8", "OPENBLAS_NUM_THREADS": "1"}
        process = subprocess.run(
            ["Rscript", "--vanilla", "-e", code], cwd=directory, env=environment, capture_output=True
        )
        if process.returncode:
            sys.exit(f"R failed in {script or 'the prelude'}:\n{process.stderr.decode()}")
        return json.loads(Path(directory, "result.json").read_text(encoding="utf-8"))


def find_differences(stored: Any, fresh: Any, where: str) -> Iterator[str]:
    """Describe each element where two results differ by more than rounding."""
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in sorted(stored.keys() ^ fresh.keys()):
            yield f"{where}: {key} is {'no longer made' if key in stored else 'not stored'}"
        for key in filter(fresh.__contains__, stored):
            yield from find_differences(stored[key], fresh[key], f"{where}/{key}")
    elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
        floor = ZERO_TOLERANCE * max((abs(item) for item in stored if isinstance(item, int | float)), default=0)
        for index, (old, new) in enumerate(zip(stored, fresh, strict=True)):
            if {type(old), type(new)} not in ({float}, {float, int}):
                yield from find_differences(old, new, f"{where}/{index}")
            elif not math.isclose(old, new, rel_tol=RELATIVE_TOLERANCE, abs_tol=floor):
                yield f"{where}/{index}: stored {old}, R gives {new}"
    elif stored != fresh:
        yield f"{where}: stored {stored!r:.200}, R gives {fresh!r:.200}"


def write_json(path: Path, content: dict[str, Any]) -> None:
    """One key a line, so that a diff names what changed."""
    compact = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False).encode
    lines = ",\n".join(f"{compact(key)}: {compact(value)}" for key, value in content.items())
    path.write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")


def main() -> int:
    scripts = {path.stem: path for path in sorted(HERE.glob("scripts/*.R"))}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"by default all of: {', '.join(scripts)}")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if R's results differ")
    arguments = parser.parse_args()
    if unknown := set(arguments.topics) - scripts.keys():
        parser.error(f"no script for {', '.join(sorted(unknown))}")
    if not shutil.which("Rscript"):
        parser.error(f"Rscript is not on PATH; {HERE / 'README.md'} says how to install the reference R")

    jobs = {HERE / "manifest.json": (".versions()", None)}
    jobs |= {HERE / "expected" / f"{topic}.json": (".kept", scripts[topic]) for topic in arguments.topics or scripts}
    stale_files = [] if arguments.topics else [path for path in HERE.glob("expected/*.json") if path not in jobs]
    problems = [f"{path.name}: no script makes it" for path in stale_files]
    for path, job in jobs.items():
        fresh = run_r(*job)
        if arguments.check:
            stored = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
            problems += list(find_differences(stored, fresh, path.stem))[:20]
        else:
            write_json(path, fresh)
    print("\n".join(problems) or f"{'Checked' if arguments.check else 'Wrote'} {', '.join(p.name for p in jobs)}")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
