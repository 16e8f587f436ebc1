"""The algebra of terms: what + - * / : ^ %in% and `.` mean on the right of a formula."""

import math
from collections.abc import Callable, Iterable

from rcompat._output.syntax.tree import Node, format_label, parenthesize

Term = frozenset[str]  # the labels of its variables
_Terms = dict[Term, None]  # an ordered set

# Variables that may be multiplied out in one formula: enough for every pair of 1,000 columns.
MAX_PRODUCTS = 2_100_000
_TOO_MANY_TERMS_ERROR = "The formula expands to too many terms; the limit is about 500,000. Cross fewer variables."
_OPERATORS = {"+", "-", "*", "/", ":", "^", "%in%"}


def is_algebra(node: Node) -> bool:
    """Whether the node combines terms, rather than being one variable such as `x > 1`."""
    if node.kind == "chain":
        return node.tags[0] in _OPERATORS and _OPERATORS.issuperset(node.tags)
    return node.kind == "group" or (node.kind == "unary" and node.value in _OPERATORS)


def replace_dot(node: Node, replacement: Node, should_descend: Callable[[Node], bool]) -> Node:
    """Put `replacement` for each `.`, with the parentheses that R prints."""
    if node.kind == "dot":
        return replacement
    if not node.args or not should_descend(node):
        return node
    args = [replace_dot(arg, replacement, should_descend) for arg in node.args]
    for index, arg in enumerate(node.args):
        starts_sum = node.kind == "chain" and index == 0 and node.tags[0] == "+"
        if arg.kind == "dot" and node.kind in ("chain", "unary") and not starts_sum:
            args[index] = parenthesize(replacement)
    if node.kind == "chain" and node.tags[0] == "+" and args[0].kind == "chain" and args[0].tags[0] in "+-":
        return Node("chain", "", (*args[0].args, *args[1:]), args[0].tags + node.tags)
    return Node(node.kind, node.value, tuple(args), node.tags)


class Expansion:
    """Expands one right-hand side, recording its variables in order of appearance and whether it has an intercept."""

    def __init__(self) -> None:
        self.variables: dict[str, Node] = {}
        self.intercept = True
        self.work_count = 0

    def register_variable(self, node: Node) -> str:
        self._count_work(4)  # deparsing a variable takes as long as about four products
        text = format_label(node)
        self.variables.setdefault(text, node)
        return text

    def expand(self, node: Node, is_added: bool = True) -> _Terms:
        if node.kind in ("name", "call"):
            return {frozenset((self.register_variable(node),)): None}
        if node.kind == "dot" or (node.kind == "constant" and node.value == "NULL"):
            return {}  # a dot is left only when the data has no other column
        if not node.args:
            self._set_intercept(node, is_added)
            return {}
        if not is_algebra(node):
            return {frozenset((self.register_variable(node),)): None}
        if node.kind == "unary" and node.value == "-":
            self.expand(node.args[0], not is_added)
            return {}
        terms = self.expand(node.args[0], is_added)
        for operator, operand in zip(node.tags, node.args[1:], strict=True):
            if operator == "^":
                terms = self._expand_power(terms, operand)
            else:
                terms = self._apply_operator(terms, operator, self.expand(operand, is_added != (operator == "-")))
        return terms

    def _set_intercept(self, node: Node, is_added: bool) -> None:
        if node.kind == "string" or node.value not in (0, 1, "TRUE", "FALSE"):
            raise ValueError(
                f"{format_label(node)} cannot be a term of a formula. "
                "A column's name goes between backticks, and arithmetic inside I()."
            )
        self.intercept = is_added == (node.value in (1, "TRUE"))

    def _apply_operator(self, left: _Terms, operator: str, right: _Terms) -> _Terms:
        if operator == "+":
            left.update(right)
            return left
        if operator == "-":
            for term in right:
                left.pop(term, None)
            return left
        if operator == ":":
            return self._multiply(left, right)
        if operator == "%in%":
            return self._multiply(left, {_merge_terms(right): None})
        if not left:  # as in R, 1*x and 1/x have no terms
            return left
        if operator == "/":
            return left | self._multiply({_merge_terms(left): None}, right)
        return left | right | self._multiply(left, right)

    def _expand_power(self, base: _Terms, exponent: Node) -> _Terms:
        if exponent.kind != "number" or float(exponent.value) < 2:
            raise ValueError(
                f"The power in a formula must be a number from 2 up, not {format_label(exponent)}. "
                "Put arithmetic inside I()."
            )
        power = int(min(float(exponent.value), len(base) + 1))
        main_effect_count = sum(len(term) == 1 for term in base)
        if (
            math.comb(main_effect_count, min(power, main_effect_count // 2, 30)) > MAX_PRODUCTS
        ):  # refuse before expanding
            raise ValueError(_TOO_MANY_TERMS_ERROR)
        terms = base
        for _ in range(power - 1):
            terms = self._multiply(base, terms)
        return terms

    def _multiply(self, left: _Terms, right: _Terms) -> _Terms:
        self._count_work(len(left) * (1 + sum(map(len, right))) + len(right) * sum(map(len, left)))
        return {first | second: None for first in left for second in right}

    def _count_work(self, product_count: int) -> None:
        self.work_count += product_count
        if self.work_count > MAX_PRODUCTS:
            raise ValueError(_TOO_MANY_TERMS_ERROR)


def _merge_terms(terms: Iterable[Term]) -> Term:
    return frozenset().union(*terms)
