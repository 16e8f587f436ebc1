"""Limiting BLAS to one thread, so that its rounding does not depend on the number of cores."""

import contextlib
import functools
import os
import sys
import threading
from collections.abc import Iterator
from typing import Any

from threadpoolctl import ThreadpoolController


class _ThreadLimit:
    """A re-entrant limit: the first holder lowers the libraries' thread counts, and the last one restores them."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holder_count = 0
        self.previous_counts: dict[str, tuple[Any, int]] = {}

    def acquire(self, libraries: list[Any]) -> None:
        with self.lock:
            self.holder_count += 1
            for library in libraries:
                if library.filepath not in self.previous_counts:
                    self.previous_counts[library.filepath] = library, library.get_num_threads()
                    _set_thread_count(library, 1)

    def release(self) -> None:
        with self.lock:
            self.holder_count = max(self.holder_count - 1, 0)
            while self.previous_counts and not self.holder_count:
                _set_thread_count(*self.previous_counts.popitem()[1])

    def reset_after_fork(self) -> None:
        self.lock, self.holder_count = threading.Lock(), 0
        self.release()


class _PerThreadLimit(_ThreadLimit, threading.local):
    """The limit of libraries whose thread count is a property of the calling thread."""


_process_limit, _per_thread_limit = _ThreadLimit(), _PerThreadLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_process_limit.reset_after_fork)


@contextlib.contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Limit BLAS to one thread. Every thread that calls BLAS must enter this context itself."""
    process_libraries, per_thread_libraries = _find_libraries("scipy.linalg" in sys.modules)
    try:
        _process_limit.acquire(process_libraries)
        _per_thread_limit.acquire(per_thread_libraries)
        yield
    finally:
        _per_thread_limit.release()
        _process_limit.release()


def _set_thread_count(library: Any, count: int) -> None:
    library.set_num_threads(count)
    if library.internal_api == "openblas":  # threadpoolctl would now ignore all other threads, the user's included
        library.clear_controlling_thread()


@functools.cache
def _find_libraries(scipy_loaded: bool) -> tuple[list[Any], list[Any]]:
    """Return the libraries with a process-wide thread count, and those with one for each thread.

    The search is slow, so it is repeated only once SciPy has loaded its own BLAS.
    """
    libraries = ThreadpoolController().select(user_api="blas").lib_controllers
    per_thread = [library for library in libraries if _has_per_thread_count(library)]
    return [library for library in libraries if library not in per_thread], per_thread


def _has_per_thread_count(library: Any) -> bool:
    if library.internal_api == "openblas":
        return library.threading_layer == "openmp" and sys.platform != "win32"
    return bool(library.internal_api == "mkl")
