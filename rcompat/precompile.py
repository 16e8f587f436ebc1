"""Compile every kernel for this machine, ahead of time: `python -m rcompat.precompile`."""

import argparse
import sys
from pathlib import Path

from rcompat._jit.ahead_of_time import build_portable_kernels, compile_kernels
from rcompat._jit.cache import get_cache_directory


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(prog="python -m rcompat.precompile", description=__doc__)
    parser.add_argument("--portable", type=Path, metavar="DIRECTORY", help="write the kernels of a wheel instead")
    portable_directory = parser.parse_args().portable
    if portable_directory:
        build_portable_kernels(portable_directory)
        return
    directory = get_cache_directory()
    if directory is None:
        sys.exit("There is no home directory to cache kernels in. Set NUMBA_CACHE_DIR to a writable directory.")
    try:
        directory.mkdir(parents=True, exist_ok=True)
        print(f"{compile_kernels(directory)} kernels are compiled in {directory}")
    except OSError as error:
        sys.exit(f"Cannot write kernels to {directory} ({error}). Set NUMBA_CACHE_DIR to a writable directory.")


if __name__ == "__main__":
    main()
