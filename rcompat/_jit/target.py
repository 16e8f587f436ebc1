"""Everything that decides whether compiled code is valid in this process: sources, versions and CPU."""

import functools
import hashlib
import importlib.machinery
import importlib.util
import platform
from pathlib import Path
from typing import NamedTuple

import llvmlite
import llvmlite.binding
import numba

# The x86-64 microarchitecture levels that wheels are built for, best first, with LLVM's names of their features.
_X86_V2_FEATURES = frozenset({"cx16", "popcnt", "sahf", "sse3", "sse4.1", "sse4.2", "ssse3"})
_X86_V3_FEATURES = _X86_V2_FEATURES | {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"}
# This level's 32 registers of 8 elements hold the sums of a column batch or of a block of a Gram matrix.
_X86_V4_FEATURES = _X86_V3_FEATURES | {"avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl"}
_PORTABLE_CPUS = {
    "x86-64-v4": _X86_V4_FEATURES,
    "x86-64-v3": _X86_V3_FEATURES,
    "x86-64-v2": _X86_V2_FEATURES,
    "generic": frozenset[str](),
}

# The sources in rcompat whose code or constants can be compiled into any package's kernels.
_SHARED_SOURCES = (
    "_stats/links.py",
    "_kernels/**/*.py",
    "_jit/decorators.py",
    "_jit/linking.py",
    "_runtime/task_status.py",
)


class Target(NamedTuple):
    """The environment that a kernel is compiled for."""

    numba: str
    llvmlite: str
    python: str
    architecture: str
    settings: str
    cpu: str
    cpu_features: str


@functools.cache
def get_host_target() -> Target:
    """Return the target that numba compiles for in this process."""
    features = numba.config.CPU_FEATURES
    return Target(
        numba=numba.__version__,
        llvmlite=llvmlite.__version__,
        python=importlib.machinery.EXTENSION_SUFFIXES[0],  # names the version, the ABI and the operating system
        architecture=platform.machine(),
        settings=f"NUMBA_OPT={int(numba.config.OPT)} NUMBA_BOUNDSCHECK={numba.config.BOUNDSCHECK or 0}",
        cpu=numba.config.CPU_NAME or llvmlite.binding.get_host_cpu_name(),
        cpu_features=_detect_cpu_features() if features is None else features,
    )


def has_avx512() -> bool:
    """Return whether the code that this process compiles may use 512-bit vectors."""
    return not _find_missing_features("x86-64-v4", get_host_target())


def choose_portable_cpu(host: Target, requested: str | None = None) -> str:
    """Return the `requested` CPU level, or else the best that `host` can execute. On arm64 that is the baseline."""
    levels = [cpu for cpu in _PORTABLE_CPUS if not _find_missing_features(cpu, host)]
    if requested and requested not in levels:
        raise ValueError(f"This machine can build kernels for {', '.join(levels)}, not for {requested!r}.")
    return requested or levels[0]


def find_incompatibility(built: Target, host: Target) -> str | None:
    """Explain why code compiled for the portable target `built` must not run on `host`, or return None if it can."""
    for field in ("numba", "llvmlite", "python", "architecture", "settings"):
        if getattr(built, field) != getattr(host, field):
            return f"were built for {field} {getattr(built, field)}, not {getattr(host, field)}"
    missing = _find_missing_features(built.cpu, host)
    return f"need the CPU features {', '.join(missing)}" if missing else None


@functools.cache
def compute_source_digest(package: str) -> str:
    """Hash the sources of a top-level package's kernels. numba alone would miss an edit to a callee's file."""
    specification = importlib.util.find_spec(package)
    assert specification is not None
    rcompat_directory = Path(__file__).parents[1]
    patterns = [(rcompat_directory, pattern) for pattern in _SHARED_SOURCES]
    patterns.append((Path(str(specification.origin)).parent, "_kernels/**/*.py"))
    digest = hashlib.sha256()
    for directory, pattern in patterns:
        for path in sorted(directory.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _find_missing_features(cpu: str, host: Target) -> list[str]:
    available = {feature[1:] for feature in host.cpu_features.split(",") if feature.startswith("+")}
    return sorted(_PORTABLE_CPUS[cpu] - available - _PORTABLE_CPUS.get(host.cpu, frozenset()))


def _detect_cpu_features() -> str:
    try:
        features = llvmlite.binding.get_host_cpu_features()
    except RuntimeError:  # LLVM cannot read them on this platform
        return ""
    for name in features:
        if name.startswith("avx") and not numba.config.ENABLE_AVX:
            features[name] = False
    return str(features.flatten())
