"""Running code in a new interpreter."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def run_python(code, cwd=None, **variables):
    """Run `code` against this checkout, with these environment variables set (or unset, if None); it must succeed."""
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | variables
    environment = {name: str(value) for name, value in environment.items() if value is not None}
    command = [sys.executable, "-c", textwrap.dedent(code)]
    process = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=300)
    assert process.returncode == 0, process.stderr
    return process
