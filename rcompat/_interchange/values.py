"""R's objects as they were parsed, and the Python containers for those that have no counterpart."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from rcompat._runtime.types import Bools, Floats

NA_INTEGER = -(2**31)
NA_REAL = np.uint64(0x7FF00000000007A2)
# pandas has one missing double, and R two. R's NaN is read as this NaN and written back as NaN; any other is R's NA.
DISTINCT_NAN = np.uint64(0x7FF8000000000001)

# R's `typeof`, by rdata's name.
_TYPE_NAMES = {
    **dict.fromkeys(["NIL", "NILVALUE"], "NULL"),
    **dict.fromkeys(["ENV", "BASEENV", "EMPTYENV", "GLOBALENV", "NAMESPACE"], "environment"),
    **dict.fromkeys(["SYM", "MISSINGARG"], "symbol"),
    **{"LGL": "logical", "INT": "integer", "REAL": "double", "CPLX": "complex", "STR": "character"},
    **{"VEC": "list", "LIST": "pairlist", "LANG": "language", "EXPR": "expression", "CLO": "closure", "S4": "S4"},
}
ATOMIC_TYPES = ("logical", "integer", "double", "complex", "character")


class RObject(dict[Any, Any]):
    """An R object of a class that has no counterpart: a dict of its elements, which keeps its attributes.

    An element without a unique name has its index, from 0, as its key. A vector is under the key "value".
    Functions and environments are empty.

    Attributes
    ----------
    attributes : dict
        R's attributes, such as "class". An S4 object's slots are its attributes and also its elements.
    r_type : str
        R's `typeof`.
    """

    __module__ = "rcompat"

    def __init__(self, items: Any = (), attributes: dict[str, Any] | None = None, r_type: str = "list") -> None:
        super().__init__(items)
        self.attributes, self.r_type = attributes or {}, r_type


class RList(list[Any]):
    """An unnamed list. `saveRDS` writes it as a list, whereas a plain list of scalars becomes a vector."""


def is_na_real(values: Floats) -> Bools:
    """Which doubles are R's NA rather than its NaN."""
    bits = values.view(np.uint64)
    return ((bits & np.uint64(0xFFFFFFFF)) == 1954) & (((bits >> np.uint64(52)) & np.uint64(0x7FF)) == 0x7FF)


class RValue:
    """A view of one of rdata's nodes. Its parts are visited only on request, so no environment is ever followed.

    `value["name"]` is an element of a list or an argument of a call, and is an error if it is absent or NULL.
    """

    def __init__(self, node: Any) -> None:
        self._node = node.referenced_object or node
        self.type: str = _TYPE_NAMES.get(self._node.info.type.name, self._node.info.type.name.lower())

    @property
    def data(self) -> Any:
        """The elements of an atomic vector: an array, a list of str or None, or bytes."""
        return self._node.value

    @property
    def symbol(self) -> str | None:
        """The name of a symbol, which is empty for a missing argument; None for any other type."""
        return (self.data or [""])[0] if self.type == "symbol" else None

    @functools.cached_property
    def attributes(self) -> dict[str, "RValue"]:
        return dict(_iterate_cells(self._node.attributes))

    def get_strings(self, attribute: str) -> list[Any]:
        """A character attribute, or an empty list."""
        value = self.attributes.get(attribute)
        return value.data if value is not None and value.type == "character" else []

    @property
    def classes(self) -> list[str]:
        return self.get_strings("class")

    @functools.cached_property
    def items(self) -> list[tuple[str, "RValue"]]:
        """The name, which may be empty, and the value of each element. A call's first element is its function."""
        if self.type in ("pairlist", "language"):
            return list(_iterate_cells(self._node))
        if self.type not in ("list", "expression"):
            return []
        names = self.get_strings("names") or [""] * len(self.data)
        return [(name or "", RValue(node)) for name, node in zip(names, self.data, strict=True)]

    @property
    def elements(self) -> list["RValue"]:
        return [element for _, element in self.items]

    def get(self, name: str) -> "RValue | None":
        """The element of this name, or None if it is absent or NULL."""
        return next((value for key, value in self.items if key == name and value.type != "NULL"), None)

    def __getitem__(self, name: str) -> "RValue":
        value = self.get(name)
        if value is None:
            raise ValueError(f"it has no element {name!r}")
        return value

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.attributes["dim"].data.tolist()) if "dim" in self.attributes else (len(self.data),)

    def get_dimnames(self, attribute: str = "dimnames") -> list[list[str] | None]:
        """The labels of each axis, or None for an axis without any. It is empty if the attribute is absent."""
        axes = self.attributes[attribute].elements if attribute in self.attributes else []
        return [axis.data or None if axis.type == "character" else None for axis in axes]

    def get_labels(self, axis: int) -> list[str] | None:
        """The names of a vector, or the labels of one axis of an array."""
        dimnames = self.get_dimnames()
        return dimnames[axis] if dimnames else (self.get_strings("names") or None) if axis == 0 else None

    def to_floats(self) -> Floats:
        """The numbers in a new array of R's shape, with NaN where they are missing."""
        if self.type not in ("logical", "integer", "double"):
            raise ValueError(f"it has a {self.type} where numbers are expected")
        if self.type != "double":
            return np.where(self.data == NA_INTEGER, np.nan, self.data).reshape(self.shape, order="F")
        values = self.data.copy()
        nan_indices = np.flatnonzero(np.isnan(values))
        values[nan_indices] = np.where(is_na_real(values[nan_indices]), np.nan, DISTINCT_NAN.view(np.float64))
        return values.reshape(self.shape, order="F")

    def to_ints(self) -> Any:
        return self.data.astype(np.int64).reshape(self.shape, order="F")

    def to_scalar(self) -> Any:
        """The only element of a vector, as a bool, int, float or str."""
        (value,) = self.data
        if self.type in ("logical", "integer") and value != NA_INTEGER:
            return bool(value) if self.type == "logical" else int(value)
        return value if self.type == "character" else self.to_floats().item()


def _iterate_cells(node: Any) -> Iterator[tuple[str, RValue]]:
    """The tag and the value of each cell of a pairlist."""
    while node is not None and node.info.type.name in ("LIST", "LANG"):
        yield ("" if node.tag is None else RValue(node.tag).symbol or ""), RValue(node.value[0])
        node = node.value[1]
