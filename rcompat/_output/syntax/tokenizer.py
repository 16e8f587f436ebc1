"""Splitting R code into operands and operators. The code is never run as Python."""

import re
from typing import NamedTuple, NoReturn

from rcompat._output.syntax.tree import Node

MAX_DEPTH = 100  # of parentheses, calls and operators together
MAX_LENGTH = 250_000
DEPTH_ERROR = f"The formula nests more than {MAX_DEPTH} levels deep. Compute part of it as a column of the data."

_CONSTANTS = {"TRUE", "FALSE", "NULL", "NA", "NaN", "Inf", "NA_real_", "NA_integer_", "NA_character_"}
# \w omits combining marks, such as the vowel signs of Thai and Devanagari, so any non-ASCII character continues a name.
_NAME = r"(?:[^\W0-9_]|\.(?!\d))(?:[\w.]|[^\x00-\x7f\s])*+"
_TOKEN = re.compile(
    rf"""(?:\s|\#.*)*+(?:
      (?P<call>(?:{_NAME}:::?)?{_NAME})\s*\(
    | (?P<name>{_NAME})
    | (?P<number>0[xX][0-9a-fA-F]+L?|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?)
    | (?P<quoted>`(?:[^`\\]|\\.)*+`|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
    | (?P<operator>%[^%\s]*%|\*\*|[<>=!]=|&&|\|\||[-+*/^:~<>!&|,=()$])
    | (?P<other>.) | $)""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
_INFIX_PRECEDENCE = {
    "~": 2,
    "|": 3,
    "||": 3,
    "&": 4,
    "&&": 4,
    "+": 7,
    "-": 7,
    "*": 8,
    "/": 8,
    ":": 10,
    "^": 12,
    ",": 0,
    "=": 1,
}
_INFIX_PRECEDENCE |= dict.fromkeys(["<", ">", "<=", ">=", "==", "!="], 6)
_INFIX_PRECEDENCE["$"] = 13
_SPECIAL_PRECEDENCE, _BRACKET_PRECEDENCE = 9, 14
_PREFIX_PRECEDENCE = {"~": 2, "!": 5, "+": 11, "-": 11}
_INDEXING_HINT = "Name a column of the data instead; to leave columns out, write `. - name`."
_HINTS = {"[": _INDEXING_HINT, **dict.fromkeys("`'\"", "The quote is never closed.")}
_BACKTICK_HINT = "A column name with spaces or symbols goes between backticks."


class Operator(NamedTuple):
    """`role` is "infix", "prefix", "open" (a call's name and parenthesis, or a bare one) or "close"."""

    symbol: str
    role: str
    precedence: int


def tokenize(text: str) -> list[Node | Operator]:
    """The tokens of a well-formed expression, in which operands and infix operators alternate."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"The formula is longer than {MAX_LENGTH:,} characters. Use `.` for all the columns.")
    tokens: list[Node | Operator] = []
    expects_operand, depth = True, 0
    for match in _TOKEN.finditer(text):
        if match.lastgroup is None:
            break
        token = _make_token(match, match.lastgroup, expects_operand)
        role = token.role if isinstance(token, Operator) else "operand"
        if role == "close" and tokens and _opens_call(tokens[-1]):
            tokens.append(Node("empty"))
        elif expects_operand == (role in ("infix", "close")):
            _raise_syntax_error(match, "" if expects_operand else "An operator is missing. " + _BACKTICK_HINT)
        depth += (role == "open") - (role == "close")
        if depth < 0:
            _raise_syntax_error(match, "No parenthesis is open.")
        if depth > MAX_DEPTH:
            raise ValueError(DEPTH_ERROR)
        tokens.append(token)
        expects_operand = role not in ("operand", "close")
    if expects_operand or depth:
        problem = "lacks a closing parenthesis" if depth else "is incomplete" if tokens else "is empty"
        raise ValueError(f"The formula {text[-60:]!r} {problem}.")
    return tokens


def _opens_call(token: Node | Operator) -> bool:
    return isinstance(token, Operator) and token.role == "open" and token.symbol != ""


def _make_token(match: re.Match[str], kind: str, expects_operand: bool) -> Node | Operator:
    text = match[kind]
    if kind == "name":
        return Node("dot" if text == "." else "constant" if text in _CONSTANTS else "name", text)
    if kind == "call" or text == "(":
        return Operator(text.rstrip("("), "open", _BRACKET_PRECEDENCE)
    if kind == "number":
        digits = text.rstrip("L")
        value = float.fromhex(digits[:250]) if "x" in digits.lower() else float(digits)
        if digits.isdigit() and value < 2**64 and int(digits.lstrip("0") or 0) != value:
            return Node("number", int(digits.lstrip("0")))  # a double would round it
        return Node("number", value, tags=("L",) if text[-1] == "L" and value.is_integer() else ())
    if kind == "quoted":
        return Node("name" if text[0] == "`" else "string", _ESCAPE.sub(_unescape, text[1:-1]))
    if text == ")":
        return Operator(text, "close", _BRACKET_PRECEDENCE)
    if expects_operand and text in _PREFIX_PRECEDENCE:
        return Operator(text, "prefix", _PREFIX_PRECEDENCE[text])
    if kind == "other" or text == "!":
        _raise_syntax_error(match, _HINTS.get(text, _BACKTICK_HINT))
    symbol = "^" if text == "**" else text
    return Operator(symbol, "infix", _INFIX_PRECEDENCE.get(symbol, _SPECIAL_PRECEDENCE))


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else {"n": "\n", "t": "\t", "r": "\r"}.get(code, code)


def _raise_syntax_error(match: re.Match[str], hint: str) -> NoReturn:
    found, end = match[match.lastgroup or 0], match.end()
    raise ValueError(f"Unexpected {found[:40]!r} in the formula, at {match.string[max(end - 40, 0) : end]!r}. {hint}")
