"""A precedence-climbing parser that turns the text of a formula into its syntax tree."""

import functools
from typing import NoReturn

from rcompat._output.syntax.tokenizer import DEPTH_ERROR, MAX_DEPTH, Operator, tokenize
from rcompat._output.syntax.tree import Node, deparse, join_operands

_END = Operator("", "close", 0)
_LOWEST_PRECEDENCE = 2  # of `~`; commas and `=` bind less tightly, and occur only in argument lists


@functools.lru_cache(maxsize=256)
def parse_formula(text: str) -> tuple[Node | None, Node]:
    """The response, which may be None, and the right-hand side of a formula."""
    tree = parse_expression(text)
    if not _is_formula(tree):
        raise ValueError(f"{text[:60]!r} is not a formula: it has no ~. Write, for example, 'y ~ a + b' or 'y ~ .'.")
    if sum(node.tags.count("~") + (node.kind == "unary" and node.value == "~") for node in tree.walk()) > 1:
        raise ValueError("A formula has only one ~.")
    return (None, tree.args[0]) if tree.kind == "unary" else (tree.args[0], tree.args[1])


def join_formula(response: Node | None, predictors: Node) -> Node:
    """The tree of a formula with these two sides."""
    return Node("unary", "~", (predictors,)) if response is None else join_operands("~", [response, predictors])


@functools.lru_cache(maxsize=256)
def format_formula(text: str) -> str:
    """A formula as R deparses it, on one line."""
    return deparse(join_formula(*parse_formula(text)))


def format_expression(text: str) -> str:
    """An expression as R deparses it."""
    return deparse(parse_expression(text))


def parse_expression(text: str) -> Node:
    """The tree of any R expression that a formula may contain."""
    parser = _Parser(tokenize(text))
    tree = parser.parse_operators(_LOWEST_PRECEDENCE, depth=0)
    parser.expect_close(tree)
    _check_height(tree)
    return tree


def _is_formula(tree: Node) -> bool:
    return (tree.kind == "unary" and tree.value == "~") or (tree.kind == "chain" and tree.tags[0] == "~")


def _check_height(tree: Node) -> None:
    """Left operands deepen the tree without recursion in the parser, so the finished tree is measured too."""
    nodes = [tree]
    for _ in range(MAX_DEPTH + 1):
        nodes = [arg for node in nodes for arg in node.args]
    if nodes:
        raise ValueError(DEPTH_ERROR)


class _Parser:
    """Consumes the output of `tokenize`, in which parentheses balance and operands alternate with infix operators."""

    def __init__(self, tokens: list[Node | Operator]) -> None:
        self.stack = [_END, *reversed(tokens)]

    def peek_operator(self) -> Operator:
        """The token that follows an operand."""
        token = self.stack[-1]
        assert isinstance(token, Operator)
        return token

    def parse_operators(self, min_precedence: int, depth: int) -> Node:
        """Parse operands joined by infix operators of at least `min_precedence`. Equal precedences form one chain."""
        if depth > MAX_DEPTH:
            raise ValueError(DEPTH_ERROR)
        left = self.parse_operand(depth)
        while (first := self.peek_operator()).role == "infix" and first.precedence >= min_precedence:
            operands, symbols = [left], []
            is_left_associative = first.symbol != "^"
            while (operator := self.peek_operator()).role == "infix" and operator.precedence == first.precedence:
                self.stack.pop()
                symbols.append(operator.symbol)
                operands.append(self.parse_operators(first.precedence + is_left_associative, depth + 1))
            left = _make_member(operands) if first.symbol == "$" else Node("chain", "", tuple(operands), tuple(symbols))
        return left

    def parse_operand(self, depth: int) -> Node:
        """Parse a name, a literal, a prefix operator with its operand, a parenthesized expression or a call."""
        token = self.stack.pop()
        if isinstance(token, Node):
            return token
        if token.role == "prefix":
            return Node("unary", token.symbol, (self.parse_operators(token.precedence + 1, depth + 1),))
        if token.symbol:
            return self.parse_call(token.symbol, depth + 1)
        content = self.parse_operators(_LOWEST_PRECEDENCE, depth + 1)
        self.expect_close(content)
        return Node("group", "", (content,))

    def parse_call(self, function: str, depth: int) -> Node:
        """Parse a call's arguments and its closing parenthesis."""
        names, arguments = [], []
        while True:
            name, argument = "", self.parse_operators(_LOWEST_PRECEDENCE, depth)
            if argument.kind in ("name", "string") and self.accept("="):
                name, argument = str(argument.value), self.parse_operators(_LOWEST_PRECEDENCE, depth)
            if argument.kind != "empty":
                names.append(name)
                arguments.append(argument)
            if not self.accept(","):
                self.expect_close(argument)
                return Node("call", function, tuple(arguments), tuple(names))

    def accept(self, symbol: str) -> bool:
        """Consume the next operator if it is `symbol`."""
        is_match = self.peek_operator().symbol == symbol
        if is_match:
            self.stack.pop()
        return is_match

    def expect_close(self, previous: Node) -> None:
        """Consume a closing parenthesis or the end of the text."""
        if self.peek_operator().role != "close":
            _raise_unexpected(self.peek_operator().symbol, previous)
        self.stack.pop()


def _make_member(operands: list[Node]) -> Node:
    """The tree of `frame$column`."""
    frame, column = operands[:2]
    if len(operands) > 2 or frame.kind != "name" or column.kind not in ("name", "string"):
        _raise_unexpected("$", frame)
    return Node("member", column.value, (frame,))


def _raise_unexpected(symbol: str, previous: Node) -> NoReturn:
    _check_height(previous)
    raise ValueError(f"Unexpected {symbol!r} in the formula, after {deparse(previous)[-60:]!r}.")
