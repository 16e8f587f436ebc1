"""The names of the columns of x."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

from rcompat._inputs import Coding


def get_column_names(coding: Coding) -> Sequence[str]:
    """The user's names, or else R's V1, V2, ..."""
    return coding.names or _DefaultColumnNames(coding.column_count)


class _DefaultColumnNames(Sequence[str]):
    """V1, V2, ..., generated on first access: for a wide x the strings take more memory than several rows."""

    def __init__(self, length: int) -> None:
        self.length = length

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        return make_numbered_names("V", 1, self.length)[index]

    def __iter__(self) -> Iterator[str]:
        return iter(make_numbered_names("V", 1, self.length))


@functools.lru_cache(maxsize=4)
def make_numbered_names(prefix: str, first: int, count: int) -> tuple[str, ...]:
    return tuple(f"{prefix}{number}" for number in range(first, first + count))
