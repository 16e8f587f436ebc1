"""Compiling every listed kernel ahead of time, on all cores: for this machine, or for a wheel."""

import functools
import gc
import importlib
import json
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path
from typing import Any

from numba.core.caching import NullCache

from rcompat._jit.cache import MANIFEST_NAME, KernelCache
from rcompat._jit.store import read_entry
from rcompat._jit.target import choose_portable_cpu, compute_source_digest, get_host_target
from rcompat._runtime import current_options, progress_bar

PACKAGES = ("pyglmnet_compat", "pyleaps", "rcompat")


@functools.cache
def list_all_signatures(packages: tuple[str, ...] = PACKAGES) -> list[tuple[Any, tuple[Any, ...]]]:
    """Return each kernel with its argument types. Larger types take longer to compile, so they come first."""
    modules = [importlib.import_module(f"{package}._kernels.signatures") for package in packages]
    signatures = [signature for module in modules for signature in module.list_signatures()]
    return sorted(signatures, key=lambda signature: -len(str(signature[1])))


def compile_kernels(directory: Path, packages: tuple[str, ...] = PACKAGES, show_progress: bool = True) -> int:
    """Compile into `directory` the listed specialisations that it lacks, and return the number listed."""
    signature_count = len(list_all_signatures(packages))
    # numba compiles under a global lock, so only processes can use several cores.
    worker_count = min(current_options.threads, signature_count, 61)  # Windows allows no more than 61
    executor = ProcessPoolExecutor(worker_count, multiprocessing.get_context("spawn"), initializer=gc.disable)
    try:
        futures = [executor.submit(_compile_kernel, directory, packages, index) for index in range(signature_count)]
        with progress_bar("compiling" if show_progress else None, signature_count, trace=True) as report_progress:
            report_progress(0)
            for completed_count, future in enumerate(as_completed(futures), 1):
                future.result()
                report_progress(completed_count)
    finally:
        executor.shutdown(cancel_futures=True)
    return signature_count


def build_portable_kernels(directory: Path, packages: tuple[str, ...] = PACKAGES) -> None:
    """Write the kernels and the manifest that a wheel ships. This changes the environment variables of the process."""
    host = get_host_target()
    target = host._replace(cpu=choose_portable_cpu(host, os.environ.get("PYLEAPS_GLMNET_CPU")), cpu_features="")
    os.environ.update(NUMBA_CPU_NAME=target.cpu, NUMBA_CPU_FEATURES=target.cpu_features)  # read by the workers
    compile_kernels(directory, packages, show_progress=False)
    for kernel, signature in list_all_signatures(packages):
        if read_entry(directory, KernelCache(kernel.py_func).make_key(signature, target)) is None:
            raise RuntimeError(f"{kernel.py_func.__name__} was not compiled for {target}.")
    sources = {package: compute_source_digest(package) for package in packages}
    (directory / MANIFEST_NAME).write_text(json.dumps({"target": target._asdict(), "sources": sources}, indent=2))


def _compile_kernel(directory: Path, packages: tuple[str, ...], index: int) -> None:
    kernel, signature = list_all_signatures(packages)[index]
    cache = KernelCache(kernel.py_func)
    try:
        if read_entry(directory, cache.make_key(signature, get_host_target())):
            return
    except ValueError:
        pass  # a damaged entry is replaced
    kernel._cache = NullCache()  # otherwise a shipped kernel would be loaded instead
    kernel.compile(signature)
    cache.save(signature, kernel.overloads[signature], directory)
