"""R's default random stream: the Mersenne Twister, seeded and read as R does."""

import contextlib
import os
import threading
from collections.abc import Iterator

import numpy as np

from rcompat._runtime.types import Floats, Ints

BLOCK_SIZE = 16_384  # words processed at a time, so that the temporaries stay in cache

_WORD_RANGE = 2**32
_READ_AHEAD = 624

# R expands a seed into the state with the recurrence s -> 69069 s + 1, and keeps terms 52 to 675. Term k is
# 69069^k s + (69069^(k-1) + ... + 1), all modulo 2^32.
_POWERS = np.cumprod(np.r_[1, np.full(675, 69069)], dtype=np.uint32)
_MULTIPLIERS, _INCREMENTS = _POWERS[52:], np.cumsum(_POWERS, dtype=np.uint32)[51:-1]


def convert_to_uniforms(words: Ints) -> Floats:
    """Numbers strictly between 0 and 1."""
    return np.maximum(words * (1 / _WORD_RANGE), 0.5 / (_WORD_RANGE - 1))


class Stream:
    """The generator, with a read-ahead buffer from which a rejection loop can take an array. Hold `lock` to use it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.uses_rounding = False
        self._generator = np.random.MT19937()
        self._buffer: Ints = np.empty(0, dtype=np.int64)

    def renew_lock(self) -> None:
        """A forked child may inherit the lock held by a thread that it does not have."""
        self.lock = threading.Lock()

    def seed(self, seed: int) -> None:
        key = _MULTIPLIERS * np.uint32(seed % _WORD_RANGE) + _INCREMENTS
        self._generator.state = {"bit_generator": "MT19937", "state": {"key": key.tolist(), "pos": 624}}
        self._buffer = self._buffer[:0]

    @contextlib.contextmanager
    def use_temporary_seed(self, seed: int) -> Iterator[None]:
        """Seed the generator for the block, and restore its state afterwards. Do not hold `lock` on entry."""
        with self.lock:
            state, buffer = self._generator.state, self._buffer
            self.seed(seed)
        try:
            yield
        finally:
            with self.lock:
                self._generator.state, self._buffer = state, buffer

    def peek(self, count: int) -> Ints:
        """The next `count` 32-bit words."""
        if count > len(self._buffer):
            new_words = self._generator.random_raw(count - len(self._buffer) + _READ_AHEAD).view(np.int64)
            self._buffer = np.concatenate([self._buffer, new_words])
        return self._buffer[:count]

    def skip(self, count: int) -> None:
        self._buffer = self._buffer[count:]

    def draw_uniforms(self, count: int) -> Floats:
        words = self.peek(count)
        self.skip(count)
        return convert_to_uniforms(words)

    def draw_indices(self, n: int, count: int, is_decreasing: bool = False) -> Ints:
        """Independent whole numbers from 0 to n - 1. With `is_decreasing`, the limit falls by one per draw."""
        if not self.uses_rounding:
            return self._draw_by_rejection(n, count, is_decreasing, False)
        uniforms = self.draw_uniforms(count) if n < 2**31 else self.draw_fine_uniforms(count, 2**25)
        return ((n - np.arange(count) if is_decreasing else n) * uniforms).astype(np.int64)

    def draw_indices_with_uniforms(self, n: int, count: int) -> tuple[Ints, Floats]:
        """An index and then a uniform, `count` times over. Rounding makes both out of one uniform."""
        if self.uses_rounding:
            fractions, integer_parts = np.modf(n * self.draw_uniforms(count))
            return integer_parts.astype(np.int64), fractions
        pairs = self._draw_by_rejection(n, 2 * count, False, True)
        return pairs[::2], convert_to_uniforms(pairs[1::2])

    def _draw_by_rejection(self, n: int, count: int, is_decreasing: bool, is_paired: bool) -> Ints:
        from rcompat._kernels.sampling import draw_by_rejection

        drawn, drawn_count = np.empty(count, dtype=np.int64), 0
        while drawn_count < count:
            words = self.peek(min(2 * (count - drawn_count) + 16, 2 * BLOCK_SIZE))
            drawn_count, word_count = draw_by_rejection(words, int(n), is_decreasing, is_paired, drawn, drawn_count)
            self.skip(word_count)
        return drawn

    def draw_fine_uniforms(self, count: int, interval_count: int) -> Floats:
        """Uniforms of more than 32 bits: one draw picks an interval, and the next a point inside it."""
        pairs = self.draw_uniforms(2 * count)
        return (np.floor(interval_count * pairs[::2]) + pairs[1::2]) / interval_count


stream = Stream()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=stream.renew_lock)
