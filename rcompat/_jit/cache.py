"""Loading compiled kernels from the user's cache or from the wheel, and saving newly compiled ones.

This replaces numba's cache, which cannot read from a read-only directory, and fails on a damaged file. Serialising a
kernel needs numba's private methods, so any exception here is a cache miss: it costs a compilation, never the fit.
"""

import contextlib
import functools
import json
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import platformdirs
from numba.core import caching, compiler, serialize

from rcompat._jit.store import read_entry, write_entry
from rcompat._jit.target import Target, compute_source_digest, find_incompatibility, get_host_target
from rcompat._runtime.interrupts import defer_interrupt

MANIFEST_NAME = "manifest.json"


@functools.cache
def find_shipped_directory() -> Path:
    """Return the directory of the wheel's kernels. A checkout that shadows an installed wheel uses the wheel's."""
    roots = [str(Path(__file__).parents[2]), *sys.path]
    candidates = [Path(root, "rcompat", "_precompiled").absolute() for root in roots]
    return next(filter(os.path.isdir, candidates), candidates[0])


def get_cache_directory() -> Path | None:
    """Return the directory for kernels compiled on this machine, or None if the user has no home directory."""
    if root := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(root).absolute() / "pyleaps-glmnet"
    with contextlib.suppress(RuntimeError):
        directory = platformdirs.user_cache_path("pyleaps-glmnet", appauthor=False)
        if directory.is_absolute():
            return directory
    return None


class KernelCache(caching.NullCache):
    """The cache of one kernel, with the interface that numba's dispatcher calls."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function_name = f"{function.__module__}.{function.__qualname__}"
        self.package = function.__module__.partition(".")[0]

    def make_key(self, signature: Any, target: Target) -> str:
        """Return the text that identifies one specialisation's machine code."""
        return repr((self.function_name, tuple(map(str, signature)), compute_source_digest(self.package), target))

    def load_overload(self, signature: Any, target_context: Any, *args: Any, **kwargs: Any) -> Any:
        """Return the compiled specialisation, or announce its compilation and return None."""
        reasons: list[str] = []
        with defer_interrupt():
            for directory, target in self._iterate_locations(reasons):
                try:
                    if content := read_entry(directory, self.make_key(signature, target)):
                        return compiler.CompileResult._rebuild(target_context, *pickle.loads(content))
                except Exception as error:
                    reasons.append(f"its file in {directory} cannot be loaded ({type(error).__name__}: {error})")
            reason = reasons[0] if reasons else "the installed kernels do not include this specialisation"
            self._print_notice(f"compiling {self.function_name.rpartition('.')[2]}, because {reason}.")
            # These import the rest of numba, which loading does not need.
            with contextlib.suppress(Exception):
                target_context.typing_context.refresh()
                target_context.refresh()
        return None

    def save_overload(self, signature: Any, result: Any, *args: Any, **kwargs: Any) -> None:
        """Save a compiled specialisation in the user's cache, if that is possible."""
        try:
            self.save(signature, result, get_cache_directory())
        except Exception as error:
            self._print_notice(
                f"the compiled kernel was not cached ({error}). NUMBA_CACHE_DIR sets the cache directory."
            )

    def save(self, signature: Any, result: Any, directory: Path | None) -> None:
        """Save a specialisation that this process compiled."""
        if directory is None:
            raise OSError("there is no home directory")
        if result.library.has_dynamic_globals:
            raise ValueError("it contains addresses of this process")
        write_entry(directory, self.make_key(signature, get_host_target()), serialize.dumps(result._reduce()))

    def _iterate_locations(self, reasons: list[str]) -> Iterator[tuple[Path, Target]]:
        """Yield each directory to search with the target of its code, and append to `reasons` why one is unusable."""
        host = get_host_target()
        if directory := get_cache_directory():
            yield directory, host
        try:
            manifest = json.loads((find_shipped_directory() / MANIFEST_NAME).read_bytes())
            built = Target(**manifest["target"])
            incompatibility = find_incompatibility(built, host)
            if not incompatibility and manifest["sources"].get(self.package) != compute_source_digest(self.package):
                incompatibility = "were built from other sources"
        except (OSError, ValueError, LookupError, TypeError):
            reasons.append("this installation has no precompiled kernels (it is editable, or their build failed)")
            return
        if incompatibility:
            reasons.append(f"the installed kernels {incompatibility}")
        else:
            yield find_shipped_directory(), built

    def _print_notice(self, message: str) -> None:
        if sys.stderr is not None:
            print(f"pyleaps-glmnet: {message}", file=sys.stderr)
