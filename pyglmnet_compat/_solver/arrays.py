"""Allocation of the arrays that vectorised kernels read."""

import ctypes
import math
from typing import Any

import numpy as np

_CACHE_LINE_BYTES = 64


def allocate_aligned(shape: tuple[int, ...], dtype: Any = np.float64, zeroed: bool = True) -> Any:
    """Return an array that starts on a cache line, so that no vector load spans two lines."""
    byte_count = math.prod(shape) * np.dtype(dtype).itemsize + _CACHE_LINE_BYTES
    buffer: Any = (np.zeros if zeroed else np.empty)(byte_count, dtype=np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(buffer))
    return np.ndarray(shape, dtype, buffer, -address % _CACHE_LINE_BYTES)


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple
