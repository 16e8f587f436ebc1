"""The pickle format of fits.

A pickle names one public class and holds plain data: builtins and NumPy arrays. Everything else inside a fit is
written as a tagged dict, so neither our modules nor pandas' internals are part of the format. The tags and the field
names of `storable` classes are: a change to them needs a new FORMAT, and a migration in the class's decorator.
"""

import dataclasses
import importlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

FORMAT = 3

Class = TypeVar("Class", bound=type)


class _Schema(NamedTuple):
    cls: type
    renamed: Mapping[str, str]
    added: Mapping[str, Any]


_TAGS: dict[type, str] = {}
_SCHEMAS: dict[str, _Schema] = {}


def storable(
    tag: str, *, renamed: Mapping[str, str] | None = None, added: Mapping[str, Any] | None = None
) -> Callable[[Class], Class]:
    """Let a dataclass be stored inside a fit, under a tag that never changes.

    Parameters
    ----------
    renamed : mapping, optional
        The current name of each field that an earlier format stored under another name. A former name is never reused.
    added : mapping, optional
        The fields that an earlier format lacks, with the values under which its fits behave as they did.
    """

    def register(cls: Class) -> Class:
        _TAGS[cls], _SCHEMAS[tag] = tag, _Schema(cls, renamed or {}, added or {})
        return cls

    return register


def public_result(
    package: str, *, renamed: Mapping[str, str] | None = None, added: Mapping[str, Any] | None = None
) -> Callable[[Class], Class]:
    """Make a dataclass pickle as `package.ClassName` with plain, versioned state. The package must export it."""

    def register(cls: Class) -> Class:
        for name, value in {"__module__": package, "__getstate__": _get_state, "__setstate__": _set_state}.items():
            setattr(cls, name, value)
        return storable(f"{package}.{cls.__name__}", renamed=renamed, added=added)(cls)

    return register


def _get_state(self: Any) -> dict[str, Any]:
    return {"format": FORMAT, "fields": _encode_fields(self)}


def _set_state(self: Any, state: dict[str, Any]) -> None:
    if state["format"] > FORMAT:
        raise ValueError(f"This fit was saved in format {state['format']} by a newer pyleaps-glmnet. Upgrade it.")
    _set_fields(self, state["fields"])


def _encode_fields(instance: Any) -> dict[str, Any]:
    if hasattr(instance, "_trim_for_pickle"):  # a model that holds more data than it used
        instance = instance._trim_for_pickle()
    return {field.name: _encode(getattr(instance, field.name)) for field in dataclasses.fields(instance)}


def _set_fields(instance: Any, fields: dict[str, Any]) -> Any:
    """Decode stored `fields` into `instance`, migrating those of earlier formats."""
    schema = _SCHEMAS[_TAGS[type(instance)]]
    for name, value in {**schema.added, **fields}.items():
        object.__setattr__(instance, schema.renamed.get(name, name), _decode(value))
    return instance


def _encode(value: Any) -> Any:
    if type(value) in _TAGS:
        return {"tag": _TAGS[type(value)], "fields": _encode_fields(value)}
    if type(value) in (list, tuple, frozenset):
        return type(value)(map(_encode, value))
    if isinstance(value, dict):
        return {"tag": "dict", "items": [(_encode(key), _encode(item)) for key, item in value.items()]}
    if isinstance(value, pd.DataFrame):
        columns = [_encode(column.array) for _, column in value.items()]
        return {"tag": "frame", "values": columns, "index": _encode(value.index), "columns": _encode(value.columns)}
    if isinstance(value, pd.Series):
        return {"tag": "series", "values": _encode(value.array), "index": _encode(value.index), "name": value.name}
    if isinstance(value, pd.RangeIndex):
        return {"tag": "range", "bounds": (value.start, value.stop, value.step), "name": value.name}
    if isinstance(value, pd.MultiIndex):
        return {"tag": "multiindex", "levels": [_encode(value.get_level_values(k)) for k in range(value.nlevels)]}
    if isinstance(value, pd.Index):
        return {"tag": "index", "values": _encode(value.array), "name": value.name}
    if isinstance(value, pd.Categorical):
        return {"tag": "factor", "codes": value.codes, "levels": _encode(value.categories), "ordered": value.ordered}
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return _encode_column(value)
    if value is None or isinstance(value, bool | int | float | str | np.ndarray | np.generic):
        return value
    raise TypeError(f"A fit that holds a {type(value).__name__} cannot be saved.")


def _encode_column(column: Any) -> Any:
    """A type that pandas cannot rebuild from its name is stored as the nearest that gives the same fit."""
    # By exact type: without Arrow, text columns are a subclass of the NumPy ones.
    if type(column) in (pd.arrays.NumpyExtensionArray, pd.arrays.SparseArray) or isinstance(column.dtype, np.dtype):
        return column.to_numpy()
    if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.kind == "O":  # dictionaries, decimals and lists
        return _encode(column.__arrow_array__().to_pandas().array)
    return {"tag": "column", "values": column.to_numpy(dtype=object, na_value=None), "dtype": str(column.dtype)}


def _find_class(tag: str) -> type:
    """The class stored under `tag`. A fit inside another, such as `finalModel`, may need its package imported first."""
    if tag not in _SCHEMAS and "." in tag:
        importlib.import_module(tag.rpartition(".")[0])
    return _SCHEMAS[tag].cls


def _decode(value: Any) -> Any:
    if type(value) in (list, tuple, frozenset):
        return type(value)(map(_decode, value))
    if not isinstance(value, dict):
        return value
    if "fields" in value:
        return _set_fields(object.__new__(_find_class(value["tag"])), value["fields"])
    parts = {name: _decode(part) for name, part in value.items()}
    return _BUILDERS[parts.pop("tag")](**parts)


_BUILDERS: dict[str, Callable[..., Any]] = {
    "dict": lambda items: dict(items),
    "frame": lambda values, index, columns: pd.DataFrame(dict(enumerate(values)), index).set_axis(columns, axis=1),
    "series": lambda values, index, name: pd.Series(values, index, name=name),
    "range": lambda bounds, name: pd.RangeIndex(*bounds, name=name),
    "multiindex": lambda levels: pd.MultiIndex.from_arrays(levels),
    "index": lambda values, name: pd.Index(values, name=name, tupleize_cols=False),
    "factor": lambda codes, levels, ordered: pd.Categorical.from_codes(codes, levels, ordered),
    "column": lambda values, dtype: pd.array(values, dtype=dtype),
}
