"""Syntax trees of R expressions, and their conversion to R code."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rcompat._output.format import format_name, format_number, format_string
from rcompat._runtime.serialization import storable

_UNSPACED_OPERATORS = {"/", "^", ":", "%%", "%/%"}  # written without spaces


@storable("node")
@dataclass(eq=False, slots=True)
class Node:
    """One node of an R expression. Nodes are shared and never changed.

    | kind | value | args | tags |
    |---|---|---|---|
    | name, string | its text | | |
    | number | a float; an int if a float would round it | | ("L",) for an integer |
    | constant | TRUE, NA, ... | | |
    | dot | | | |
    | member | the name after `$` | the name before it | |
    | group | | what is in the parentheses | |
    | call | the function | the arguments | their names, or "" |
    | unary | the operator | the operand | |
    | chain | | operands, combined from the left | the operators between them |

    A chain is flat, so a sum of any length is a shallow tree.
    """

    kind: str
    value: str | float = ""
    args: tuple["Node", ...] = ()
    tags: tuple[str, ...] = ()

    def walk(self) -> Iterator["Node"]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    def list_column_names(self) -> list[str]:
        """R's `all.vars`, except that `d$y` gives "d$y" and "d"."""
        references = (node for node in self.walk() if node.kind in ("name", "member"))
        return [f"{node.args[0].value}${node.value}" if node.args else str(node.value) for node in references]

    def is_call_to(self, function: str) -> bool:
        return self.kind == "call" and str(self.value).rpartition("::")[2] == function


def join_operands(operator: str, operands: Sequence[Node]) -> Node:
    """The operands joined by one operator."""
    return operands[0] if len(operands) == 1 else Node("chain", "", tuple(operands), (operator,) * (len(operands) - 1))


def parenthesize(node: Node) -> Node:
    """The node in parentheses, if an operator could split it."""
    return Node("group", "", (node,)) if node.kind in ("chain", "unary") else node


def format_label(node: Node) -> str:
    """The text by which R names a variable's columns. Integers have no L suffix."""
    return deparse(node, "")


def deparse(node: Node, integer_suffix: str = "L") -> str:
    """R's `deparse`, on one line."""
    if node.kind == "name":
        return format_name(str(node.value))
    if node.kind == "string":
        return format_string(str(node.value))
    if isinstance(node.value, int):
        return str(node.value)
    if node.kind == "number":
        return f"{node.value:.0f}{integer_suffix}" if node.tags else format_number(float(node.value))
    parts = [deparse(arg, integer_suffix) for arg in node.args]
    if node.kind == "chain":
        operators = ("", *(symbol if symbol in _UNSPACED_OPERATORS else f" {symbol} " for symbol in node.tags))
        return "".join(symbol + part for symbol, part in zip(operators, parts, strict=True))
    if node.kind == "member":
        return f"{parts[0]}${format_name(str(node.value))}"
    if node.kind == "call":
        named = (f"{format_name(tag)} = {part}" if tag else part for tag, part in zip(node.tags, parts, strict=False))
        return f"{node.value}({', '.join(named)})"
    return f"({parts[0]})" if node.kind == "group" else "".join((str(node.value), *parts))
