"""R code for the values that a Python call was given."""

import contextlib
import dis
import functools
import inspect
import numbers
import re
import sys
from collections.abc import Mapping
from types import CodeType
from typing import Any

import numpy as np
import pandas as pd

from rcompat._output.format import format_name, format_number, format_string
from rcompat._output.syntax.parser import format_expression, format_formula
from rcompat._runtime.validation import find_user_frame

_FORMULA_ARGUMENTS = {"x", "formula", "object", "scope", "lower", "upper"}
_DATA_ARGUMENTS = {"x", "y", "data"}
# A string given for these parameters is an unquoted name or expression in R.
_COLUMN_ARGUMENTS = {"weights", "offset", "foldid", "subset", "mustart", "etastart"}
_MAX_LITERAL_LENGTH = 20


def deparse_arguments(
    supplied: list[tuple[str, Any]], unnamed_count: int, written_names: Mapping[str, str]
) -> list[tuple[str | None, str]]:
    """R's name and code for each argument. The other parameters are those of `record_call`."""
    scope = _CallerScope([value for parameter, value in supplied if parameter in _DATA_ARGUMENTS])
    return [
        (
            _to_r_name(written_names.get(parameter, parameter)) if position >= unnamed_count else None,
            _deparse_value(value, parameter, scope),
        )
        for position, (parameter, value) in enumerate(supplied)
        if parameter != "self"
    ]


def find_variable_name(value: Any) -> str | None:
    """The caller's name for an object, if it has one."""
    return _CallerScope([]).find_name(value, "")


def _to_r_name(parameter: str) -> str:
    return parameter.rstrip("_").replace("_", ".")


class _CallerScope:
    """The variables that the caller's code refers to, among which an argument's name is looked up."""

    def __init__(self, data: list[Any]) -> None:
        self.data, frame = data, find_user_frame()[0]
        self.local, self.module = frame.f_locals, frame.f_globals
        self.code = code = frame.f_code
        self.position = frame.f_lasti
        names = code.co_varnames + code.co_cellvars + code.co_freevars + code.co_names
        self.referenced_names = list(filter(str.isidentifier, names))  # pytest's asserts add temporaries that are not

    def find_name(self, value: Any, preferred_name: str) -> str | None:
        local, module = self.local, self.module
        scope = {
            name: local[name] if name in local else module.get(name)
            for name in (preferred_name, *self.referenced_names)
        }
        if names := [name for name, candidate in scope.items() if candidate is value]:
            return self._find_last_loaded(names)
        if isinstance(value, pd.Series) and isinstance(value.name, str):
            names = [
                name
                for name, candidate in scope.items()
                if isinstance(candidate, pd.DataFrame) and _is_column(value, candidate)
            ]
            if names:
                return f"{self._find_last_loaded(names)}${format_name(value.name)}"
        return None

    def _find_last_loaded(self, names: list[str]) -> str:
        """Of several names for one object, the one that the call was written with."""
        if len(names) > 1:
            for position, name in reversed(_list_variable_loads(self.code)):
                if position < self.position and name in names:
                    return name
        return names[0]


@functools.lru_cache(maxsize=32)
def _list_variable_loads(code: CodeType) -> list[tuple[int, str]]:
    """Where the code reads each variable, in order. One instruction may read two."""
    return [
        (instruction.offset, name)
        for instruction in dis.get_instructions(code)
        if re.search("LOAD_(NAME|GLOBAL|FAST|DEREF)", instruction.opname)
        for name in (instruction.argval if isinstance(instruction.argval, tuple) else [instruction.argval])
    ]


def _is_column(series: pd.Series, frame: pd.DataFrame) -> bool:
    if len(series) != len(frame) or series.name not in frame.columns:
        return False
    series_values, frame_values = series.values, frame[series.name].values
    if isinstance(series_values, np.ndarray) and isinstance(frame_values, np.ndarray):
        return series_values.__array_interface__ == frame_values.__array_interface__
    return series_values is frame_values


def _deparse_value(value: Any, parameter: str, scope: _CallerScope) -> str:
    """R code for an argument: a constant as itself, anything else by the caller's name for it if it has one."""
    if isinstance(value, str) and "~" in value and parameter in _FORMULA_ARGUMENTS:
        return format_formula(value)
    if isinstance(value, str) and parameter in _COLUMN_ARGUMENTS:
        return _deparse_column_or_code(value, scope.data)
    if value is None or isinstance(value, (str, float, int, numbers.Real, np.bool_)):
        return _deparse_constant(value)
    if inspect.isfunction(value) and (value.__module__ or "").startswith("rcompat."):
        return _to_r_name(value.__name__)
    if name := scope.find_name(value, parameter):
        return name
    if isinstance(value, Mapping):
        items = (f"{format_name(_to_r_name(str(k)))} = {_deparse_value(item, k, scope)}" for k, item in value.items())
        return f"list({', '.join(items)})"
    if hasattr(getattr(value, "__dict__", {}).get("call"), "arguments"):  # a fit stands for the call that made it
        return value.call.text
    if hasattr(type(value), "linkinv"):
        return _deparse_family(value)
    if isinstance(value, range) and len(value) > 1 and abs(value.step) == 1:
        return f"{value[0]}:{value[-1]}"
    return _deparse_anonymous(value, parameter, scope)


def _deparse_column_or_code(text: str, data: list[Any]) -> str:
    """A name such as "wt-kg" could be either, so the data decides."""
    if format_name(text) != text and not any(text in map(str, _list_columns(frame)) for frame in data):
        with contextlib.suppress(ValueError):
            return format_expression(text)
    return format_name(text)


def _list_columns(data: Any) -> Any:
    """The column labels of any kind of frame, and none for other values."""
    if isinstance(data, np.ndarray):
        return data.dtype.names or ()
    if isinstance(data, Mapping):
        return data.keys()
    return data.column_names if hasattr(type(data), "column_names") else getattr(data, "columns", ())


def _deparse_constant(value: Any) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    return format_string(value) if isinstance(value, str) else format_number(value, nan="NA")


def _deparse_family(family: Any) -> str:
    default = getattr(sys.modules["rcompat"], family.family.replace(".", "_"))()
    return f"{family.family}({'' if family.link == default.link else 'link = ' + format_string(family.link)})"


def _deparse_anonymous(value: Any, parameter: str, scope: _CallerScope) -> str:
    """An object that no variable holds: a short vector as a literal, and data as its shape."""
    shape = (len(value),) if isinstance(value, list | tuple | set | range) else getattr(value, "shape", None)
    if shape is None or not all(isinstance(size, int) for size in shape):
        return f"<{type(value).__name__}>"
    if len(shape) > 1:
        return f"<{' x '.join(map(str, shape))} {'table' if hasattr(value, 'columns') else 'matrix'}>"
    if not shape:
        return _deparse_constant(value.item())
    if shape[0] > _MAX_LITERAL_LENGTH or parameter in _DATA_ARGUMENTS:
        return f"<{shape[0]} values>"
    return f"c({', '.join(_deparse_value(item, parameter, scope) for item in value)})"
