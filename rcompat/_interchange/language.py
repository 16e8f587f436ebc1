"""R's stored calls and formulas as text and as constants. Nothing is evaluated."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rcompat._interchange.values import ATOMIC_TYPES, NA_INTEGER, RValue, is_na_real
from rcompat._output.call import Call
from rcompat._output.format import format_name, format_number, format_string

# Binary operators, from the lowest precedence to the highest. "%" stands for every %op%.
_OPERATOR_LEVELS = ["= <- <<-", "~", "| ||", "& &&", "== != < > <= >=", "+ -", "* /", "%", ":", "^", "$ @ :: :::"]
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_OPERATOR_LEVELS) for symbol in symbols.split()}
_UNSPACED = {"/", "^", ":", "$", "@", "::", ":::", "%%", "%/%"}
_FORMULA_OPERATORS = {"~", "+", "-", "*", "/", ":", "^", "%in%", "("}
_NA_NAMES = {"logical": "NA", "integer": "NA_integer_", "double": "NA_real_", "character": "NA_character_"}
_MAX_SPELLED_LENGTH = 200  # a longer vector inside a call is shown by its size


def read_call(value: RValue | None) -> Call | None:
    """The call that a fit records."""
    if value is None or value.type != "language":
        return None
    function, *arguments = value.items
    return Call(
        deparse(function[1]), [((name and format_name(name)) or None, deparse(item)) for name, item in arguments]
    )


def deparse(value: RValue, format_variable: Callable[[RValue], str] | None = None) -> str:
    """R's `deparse`, on one line. In a formula, `format_variable` gives the text of each variable."""
    function = get_function_name(value)
    if format_variable is not None and function not in _FORMULA_OPERATORS:
        return format_variable(value)
    if value.symbol is not None:
        return value.symbol and format_name(value.symbol)
    if value.type != "language":
        return _deparse_data(value)
    if _get_precedence(value) is not None:
        return _deparse_operators(value, format_variable)
    operands = value.elements[1:]
    if function in ("(", "-", "+", "!", "~") and len(operands) == 1:
        return function + deparse(operands[0], format_variable) + ")" * (function == "(")
    if function in ("[", "[[") and operands:
        return f"{deparse(operands[0])}{function}{_deparse_arguments(value.items[2:])}{']' * len(function)}"
    if function == "function" and len(operands) > 1:
        formals = [name if item.symbol == "" else f"{name} = {deparse(item)}" for name, item in operands[0].items]
        return f"function({', '.join(formals)}) {deparse(operands[1])}"
    if function == "if" and len(operands) > 1:
        return f"if ({deparse(operands[0])}) " + " else ".join(map(deparse, operands[1:]))
    if function == "{":
        return "{" + "; ".join(map(deparse, operands)) + "}"
    return f"{deparse(value.elements[0])}({_deparse_arguments(value.items[1:])})"


def get_function_name(value: RValue) -> str | None:
    """The name of the function or operator that `value` calls, if it is a call."""
    return value.elements[0].symbol if value.type == "language" else None


def _get_precedence(value: RValue) -> int | None:
    """The precedence of a call to a binary operator, and None for anything else."""
    function = get_function_name(value)
    if not function or len(value.items) != 3:
        return None
    return _PRECEDENCE.get("%" if function[0] == function[-1] == "%" else function)


def _deparse_operators(value: RValue, format_variable: Callable[[RValue], str] | None) -> str:
    """Iterate over the left operands, since a sum of n terms is a tree of depth n."""
    precedence = _get_precedence(value) or 0

    def deparse_operand(operand: RValue) -> str:
        text, own_precedence = deparse(operand, format_variable), _get_precedence(operand)
        return f"({text})" if own_precedence is not None and own_precedence < precedence else text

    parts = []
    while _get_precedence(value) == precedence:
        operator, value, right = value.elements
        parts += [
            deparse_operand(right),
            str(operator.symbol) if operator.symbol in _UNSPACED else f" {operator.symbol} ",
        ]
    return deparse_operand(value) + "".join(reversed(parts))


def _deparse_arguments(items: list[tuple[str, RValue]]) -> str:
    return ", ".join(f"{format_name(name)} = {deparse(item)}" if name else deparse(item) for name, item in items)


def _deparse_data(value: RValue) -> str:
    """A value that `do.call` or the parser put into a call. Large ones are shown by their kind alone."""
    if value.type == "NULL":
        return "NULL"
    if value.type == "list" and not value.classes:
        return f"list({_deparse_arguments(value.items)})"
    if value.type not in _NA_NAMES or value.attributes.keys() - {"names"}:
        return f"<{(value.classes or ['matrix' if 'dim' in value.attributes else value.type])[0]}>"
    length, names = len(value.data), value.get_strings("names")
    if value.type == "integer" and length > 1 and not names and (np.diff(value.data) == 1).all():
        return f"{value.data[0]}:{value.data[-1]}"
    if not 0 < length <= _MAX_SPELLED_LENGTH:
        return f"<{length} values>"
    cells = [_deparse_element(element, value.type) for element in value.data]
    if names:
        cells = [f"{format_name(name)} = {cell}" if name else cell for name, cell in zip(names, cells, strict=True)]
    return cells[0] if length == 1 and not names else f"c({', '.join(cells)})"


def _deparse_element(element: Any, r_type: str) -> str:
    if r_type == "character":
        return _NA_NAMES[r_type] if element is None else format_string(element)
    if r_type == "double":
        return _NA_NAMES[r_type] if is_na_real(element) else format_number(element)
    if element == NA_INTEGER:
        return _NA_NAMES[r_type]
    return f"{element}L" if r_type == "integer" else "TRUE" if element else "FALSE"


def read_constant(value: RValue) -> Any:
    """The value of a literal such as `0.5`, `T`, `-Inf`, `c(1, 2)`, `1:3` or `list(a = 1)`.

    Raises
    ------
    ValueError
        If `value` refers to a variable or calls any other function.
    """
    function = get_function_name(value)
    if value.type == "NULL":
        return None
    if value.type in ATOMIC_TYPES and value.type != "complex":
        if len(value.data) == 1:
            return value.to_scalar()
        return list(value.data) if value.type == "character" else value.to_floats()
    if value.symbol in ("T", "F"):
        return value.symbol == "T"
    if value.type == "list" or function == "list":
        return {name: read_constant(item) for name, item in value.items[function == "list" :]}
    if function in ("-", "(", "c", ":"):
        operands = [read_constant(item) for item in value.elements[1:]]
        if function == "c":
            return np.hstack(operands)
        if function == ":" and abs(operands[1] - operands[0]) < 1e6:
            return np.arange(operands[0], operands[1] + 1)
        if len(operands) == 1:
            return -operands[0] if function == "-" else operands[0]
    raise ValueError(f"{deparse(value)[:60]} is not a constant")
