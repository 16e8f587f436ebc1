"""Caches only show across processes, so these tests run a small package of their own in subprocesses."""

import json
import shutil

import pytest

from rcompat._jit.store import read_entry, write_entry
from rcompat._jit.target import Target, choose_portable_cpu, find_incompatibility, get_host_target
from tests.processes import run_python

SOURCES = {
    "__init__.py": "",
    "_kernels/__init__.py": "",
    "_kernels/shapes.py": """
from typing import NamedTuple
from rcompat._jit import compiled_methods, jitable

@jitable
def get_unit():
    return 1.0

@compiled_methods
class Square(NamedTuple):
    side: float
    def compute_area(self):
        return self.side**2 * get_unit()
""",
    "_kernels/signatures.py": """
from rcompat._jit import kernel
from demo._kernels.shapes import Square
import numba

@kernel
def compute_area(shape):
    return shape.compute_area()

def list_signatures():
    return [(compute_area, (numba.typeof(Square(1.0)),))]
""",
}

CALL_KERNEL = """
import pathlib
from demo._kernels.signatures import Square, compute_area
import rcompat._jit.cache
rcompat._jit.cache.find_shipped_directory = pathlib.Path("shipped").absolute
print(compute_area(Square(2.0)))
"""


@pytest.fixture(scope="module")
def built_root(tmp_path_factory):
    """A directory with the package, and with its portable kernels in `shipped`."""
    root = tmp_path_factory.mktemp("built")
    (root / "demo/_kernels").mkdir(parents=True)
    for name, source in SOURCES.items():
        (root / "demo" / name).write_text(source)
    code = """
        from pathlib import Path
        from rcompat._jit.ahead_of_time import build_portable_kernels
        build_portable_kernels(Path("shipped"), ("demo",))
    """
    run_python(code, root)
    return root


@pytest.fixture
def root(built_root, tmp_path):
    return shutil.copytree(built_root, tmp_path / "root", ignore=shutil.ignore_patterns("__pycache__"))


def call_kernel(root, preamble="", **variables):
    process = run_python(preamble + CALL_KERNEL, root, **{"NUMBA_CACHE_DIR": root / "cache"} | variables)
    return float(process.stdout), process.stderr.splitlines()


def test_shipped_kernels_load_without_a_home_or_a_writable_directory(root):
    blocked = root / "file"  # a file in place of a directory stops every user, whereas root ignores permissions
    blocked.touch()
    assert call_kernel(root, NUMBA_CACHE_DIR=None, HOME=blocked, XDG_CACHE_HOME=blocked) == (4.0, [])


def test_edited_callee_is_recompiled_and_then_cached_until_the_file_is_damaged(root):
    (root / "demo/_kernels/shapes.py").write_text(SOURCES["_kernels/shapes.py"].replace("return 1.0", "return 3.0"))
    area, (notice,) = call_kernel(root)
    assert area == 12.0
    assert "compiling compute_area, because the installed kernels were built from other sources" in notice
    (entry,) = (root / "cache").rglob("*.bin")
    entry.write_bytes(entry.read_bytes()[:100])
    area, (notice,) = call_kernel(root)
    assert area == 12.0
    assert "cannot be loaded" in notice
    assert call_kernel(root) == (12.0, [])


def test_kernels_of_another_numba_are_not_loaded_and_a_failed_save_is_harmless(root):
    manifest = json.loads((root / "shipped/manifest.json").read_text())
    manifest["target"]["numba"] = "0.1"
    (root / "shipped/manifest.json").write_text(json.dumps(manifest))
    (root / "cache").touch()
    area, (compile_notice, save_notice) = call_kernel(root)
    assert area == 4.0
    assert "were built for numba 0.1" in compile_notice
    assert "not cached" in save_notice


def test_numba_with_other_private_methods_compiles_instead_of_failing(root):
    preamble = """
import numba
from numba.core.compiler import CompileResult
numba.__version__ = "9.0.0"
del CompileResult._reduce, CompileResult._rebuild
"""
    area, notices = call_kernel(root, preamble)
    assert area == 4.0
    assert "not cached" in notices[-1]


def test_interrupt_during_the_import_of_numba_leaves_the_process_usable(root):
    preamble = """
import signal, sys

class Interrupter:
    def find_spec(self, name, path, target=None):
        if name == "numba.core.cpu":
            sys.meta_path.remove(self)
            signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Interrupter())
try:
    import pyglmnet_compat
except KeyboardInterrupt:
    print("interrupted", file=sys.stderr)
import pyglmnet_compat
"""
    assert call_kernel(root, preamble) == (4.0, ["interrupted"])


V2_FEATURES = "+cx16,+popcnt,+sahf,+sse3,+sse4.1,+sse4.2,+ssse3"
V3_FEATURES = V2_FEATURES + ",+avx,+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+movbe,+xsave"
V4_FEATURES = V3_FEATURES + ",+avx512bw,+avx512cd,+avx512dq,+avx512f,+avx512vl"
X86_HOST = Target("0.68.0", "0.50.0", ".cpython-311-x86_64-linux-gnu.so", "x86_64", "", "haswell", V3_FEATURES)
ARM_HOST = X86_HOST._replace(architecture="aarch64", cpu="neoverse-n1", cpu_features="+neon,+lse")


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        (X86_HOST._replace(cpu_features=V4_FEATURES), "x86-64-v4"),
        (X86_HOST, "x86-64-v3"),
        (X86_HOST._replace(cpu_features=V2_FEATURES), "x86-64-v2"),
        (ARM_HOST, "generic"),
    ],
)
def test_portable_cpu_is_the_best_level_that_the_host_runs(host, expected):
    assert choose_portable_cpu(host) == expected
    assert find_incompatibility(host._replace(cpu=expected, cpu_features=""), host) is None


def test_a_lower_cpu_level_can_be_requested_but_not_a_higher_one():
    assert choose_portable_cpu(X86_HOST, "x86-64-v2") == "x86-64-v2"
    with pytest.raises(ValueError, match="not for 'x86-64-v4'"):
        choose_portable_cpu(X86_HOST, "x86-64-v4")


@pytest.mark.parametrize("field", ["numba", "llvmlite", "python", "architecture", "settings"])
def test_each_version_mismatch_is_named(field):
    built = X86_HOST._replace(cpu="x86-64-v3", cpu_features="")
    assert f"built for {field} " in find_incompatibility(built, X86_HOST._replace(**{field: "other"}))


@pytest.mark.parametrize("feature", V4_FEATURES.replace("+", "").split(","))
def test_each_missing_cpu_feature_is_named(feature):
    features = ",".join(f"-{feature}" if name == f"+{feature}" else name for name in V4_FEATURES.split(","))
    reason = find_incompatibility(X86_HOST._replace(cpu="x86-64-v4"), X86_HOST._replace(cpu_features=features))
    assert reason == f"need the CPU features {feature}"


def test_code_stored_for_one_cpu_cannot_be_read_under_the_key_of_another(tmp_path):
    keys = [repr(get_host_target()._replace(cpu=cpu)) for cpu in ("skylake-avx512", "haswell")]
    for key in keys:
        write_entry(tmp_path, key, key.encode())
    assert [read_entry(tmp_path, key) for key in keys] == [key.encode() for key in keys]
    first, second = tmp_path.iterdir()
    contents = first.read_bytes(), second.read_bytes()
    first.write_bytes(contents[1])
    second.write_bytes(contents[0])
    for key in keys:
        with pytest.raises(ValueError, match="checksum"):
            read_entry(tmp_path, key)
