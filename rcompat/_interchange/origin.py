"""Which R wrote each object that was read, so that a failed comparison can name the versions."""

import contextlib
import weakref
from typing import Any, NamedTuple


class Origin(NamedTuple):
    """The version of R, and those of its loaded packages if they were recorded."""

    r_version: str
    packages: dict[str, str]


# By `id`, because arrays and frames are not hashable. An entry is removed when its object is collected.
_ORIGINS: dict[int, Origin] = {}


def record_origin(value: Any, origin: Origin) -> None:
    """Record the origin of `value`, or of its elements if it is a dict. Scalars have none."""
    for element in value.values() if type(value) is dict else ():
        record_origin(element, origin)
    with contextlib.suppress(TypeError):  # it cannot be referenced weakly
        weakref.finalize(value, _ORIGINS.pop, id(value), None)
        _ORIGINS[id(value)] = origin


def get_origin(value: Any) -> Origin | None:
    """The origin that was recorded for `value`, or for an element if it is a dict."""
    if type(value) is dict:
        return next(filter(None, map(get_origin, value.values())), None)
    return _ORIGINS.get(id(value))
