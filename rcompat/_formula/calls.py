"""R's lookup of a function, and its matching of a call's arguments to the parameters."""

import functools
import inspect
import keyword
from collections.abc import Mapping

from rcompat._formula.functions import FUNCTIONS
from rcompat._output.syntax.tree import Node, format_label
from rcompat._runtime.validation import suggest_name

# The R code for names that Python and patsy use.
R_EQUIVALENTS = {"True": "TRUE", "False": "FALSE", "None": "NULL", "Q": "backticks", "center": "scale(x, scale=FALSE)"}

_PACKAGES = {"", "base", "stats", "splines", "survival"}
_ACCEPTS_ANY_NAME = {"c", "cbind"}


def resolve_function(qualified_name: str) -> str:
    """The key in FUNCTIONS of a name such as "log" or "splines::ns"."""
    package, _, name = qualified_name.rpartition("::")
    if name in FUNCTIONS and package.rstrip(":") in _PACKAGES:
        return name
    if name in R_EQUIVALENTS:
        hint = f" Use {R_EQUIVALENTS[name]}."
    else:
        hint = suggest_name(name.removeprefix("np."), FUNCTIONS) or " Compute it as a column of the data."
    raise ValueError(f"formulas have no function {qualified_name!r}.{hint}")


@functools.cache
def get_parameters(function: str) -> Mapping[str, inspect.Parameter]:
    """The parameters of a function in FUNCTIONS."""
    return inspect.signature(FUNCTIONS[function]).parameters


def match_arguments(function: str, call: Node) -> tuple[list[int], dict[str, int]]:
    """Match by name or a unique prefix of one, then by position.

    Returns the indices in `call.args` of the variadic arguments, and of each named parameter's argument.
    """
    parameters = [each for each in get_parameters(function).values() if each.name != "context"]
    names = [each.name for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
    named: dict[str, int] = {}
    unnamed = []
    for index, tag in enumerate(call.tags):
        if not tag or function in _ACCEPTS_ANY_NAME:
            unnamed.append(index)
            continue
        prefix = tag.replace(".", "_") + "_" * keyword.iskeyword(tag)
        candidates = [prefix] if prefix in names else [name for name in names if name.startswith(prefix)]
        if len(candidates) != 1 or candidates[0] in named:
            r_names = [name.rstrip("_").replace("_", ".") for name in names]
            raise ValueError(f"{function}() cannot take the argument {tag!r} here.{suggest_name(tag, r_names)}")
        named[candidates[0]] = index
    if not any(each.kind == each.VAR_POSITIONAL for each in parameters):
        unmatched = [each.name for each in parameters if each.kind == each.POSITIONAL_OR_KEYWORD]
        unmatched = [name for name in unmatched if name not in named]
        if len(unnamed) > len(unmatched):
            raise ValueError(
                f"{function}() has too many arguments, from {format_label(call.args[unnamed[len(unmatched)]])} on"
            )
        named |= dict(zip(unmatched, unnamed, strict=False))
        unnamed = []
    if any(_is_null(call.args[index]) for index in unnamed):
        raise ValueError(f"{function}() cannot take NULL")
    named = {name: index for name, index in named.items() if not _is_null(call.args[index])}
    required = [each.name for each in parameters if each.default is each.empty and each.kind != each.VAR_POSITIONAL]
    if missing := [name for name in required if name not in named][len(unnamed) :]:
        raise ValueError(f"{function}() needs the argument {missing[0]!r}")
    return unnamed, named


def _is_null(node: Node) -> bool:
    return node.kind == "constant" and node.value == "NULL"
