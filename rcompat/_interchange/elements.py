"""Optional elements of R's lists, under the names of our fields: with `_` for a dot, and None if they are absent."""

from typing import Any

import pandas as pd

from rcompat._interchange.values import RValue


def read_scalars(value: RValue, *names: str) -> dict[str, Any]:
    """Elements of length 1."""
    return {name.replace(".", "_"): None if value.get(name) is None else value[name].to_scalar() for name in names}


def read_floats(value: RValue, *names: str) -> dict[str, Any]:
    """Numeric elements, as arrays of R's shape."""
    return {name.replace(".", "_"): None if value.get(name) is None else value[name].to_floats() for name in names}


def read_labelled(value: RValue, name: str) -> Any:
    """A numeric vector as a Series, or a matrix as a DataFrame."""
    element = value.get(name)
    if element is None:
        return None
    if len(element.shape) == 1:
        return pd.Series(element.to_floats(), element.get_labels(0))
    return pd.DataFrame(element.to_floats(), element.get_labels(0), element.get_labels(1))


def count_dropped_rows(value: RValue) -> int:
    """How many rows the element `na.action` lists."""
    return 0 if value.get("na.action") is None else len(value["na.action"].data)
