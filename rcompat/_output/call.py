"""The call that made a fit, as R code, and the decorator that records it."""

import functools
import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

from rcompat._output.deparse import deparse_lines
from rcompat._output.spelling import deparse_arguments
from rcompat._runtime.serialization import storable
from rcompat._runtime.validation import suggest_name

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


@storable("call")
@dataclass(frozen=True, repr=False)
class Call:
    """A call as text: R's name of the function, and R's name and code for each argument."""

    name: str
    arguments: list[tuple[str | None, str]]

    @property
    def text(self) -> str:
        """The call on one line."""
        return f"{self.name}({', '.join(f'{name} = {text}' if name else text for name, text in self.arguments)})"

    def format_lines(self, width_cutoff: int = 60) -> list[str]:
        """R's `deparse` of the call."""
        return deparse_lines(self.text, width_cutoff)

    def with_name(self, name: str) -> "Call":
        """The same arguments to another function."""
        return Call(name, self.arguments)

    def with_argument(self, name: str, text: str) -> "Call":
        """R's `call$name <- value`: replace an argument, or append it."""
        if all(existing != name for existing, _ in self.arguments):
            return Call(self.name, [*self.arguments, (name, text)])
        return Call(self.name, [(existing, text if existing == name else old) for existing, old in self.arguments])

    def without_arguments(self, *names: str) -> "Call":
        """The call without these arguments."""
        return Call(self.name, [pair for pair in self.arguments if pair[0] not in names])

    def __repr__(self) -> str:
        return "\n".join(self.format_lines())


def r_function(
    name: str, also: Iterable[str] = (), *, matched: bool = True
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Give a function R's argument matching, and fill in its result's `call` if that is None.

    A keyword may be a unique prefix of a parameter's name, and unnamed arguments fill the parameters that the named
    ones leave. An unknown or ambiguous keyword is a TypeError that lists the nearest names.

    Parameters
    ----------
    name : str
        R's name for the function.
    also : iterable of str
        The keywords that its `**kwargs` takes. Without any, `**kwargs` takes whatever is given.
    matched : bool
        Record arguments with their full names and in the signature's order, as `match.call` does. Otherwise record
        them as written, as `sys.call` does. The keywords in `also` are R's `...`, and are always recorded as written.
    """

    def decorate(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        is_constructor = function.__name__ == "__init__"
        matcher = _ArgumentMatcher(function, name if is_constructor else function.__name__, also)

        @functools.wraps(function)
        def call_matched(*args: Any, **kwargs: Any) -> Result:
            full_names = matcher.expand_keywords(kwargs)
            keywords = {full_names[keyword]: value for keyword, value in kwargs.items()}
            if not keywords.keys().isdisjoint(matcher.positional[: len(args)]):
                unfilled = [parameter for parameter in matcher.positional if parameter not in keywords]
                if len(unfilled) >= len(args):
                    return call_matched(**dict(zip(unfilled, args, strict=False)), **kwargs)
            result = function(*args, **keywords)
            fit = args[0] if is_constructor else result
            if getattr(fit, "__dict__", {}).get("call", False) is None:
                supplied = [*zip(matcher.declared, args, strict=False), *keywords.items()]
                if matched:
                    supplied.sort(key=lambda pair: matcher.declared.get(pair[0], len(matcher.declared)))
                written = {
                    full: keyword for keyword, full in full_names.items() if not (matched and full in matcher.declared)
                }
                vars(fit)["call"] = record_call(name, supplied, 0 if matched else len(args), written)
                getattr(fit, "_share_call", lambda: None)()  # with the fits inside it
            return result

        return call_matched

    return decorate


class _ArgumentMatcher:
    """The parameters of one function, and R's partial matching of keywords to them."""

    def __init__(self, function: Callable[..., Any], function_name: str, also: Iterable[str]) -> None:
        parameters = inspect.signature(function).parameters.values()
        named = [each.name for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
        self.function_name = function_name
        self.declared = {parameter: index for index, parameter in enumerate(named)}
        self.positional = [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]
        self.keywords = dict.fromkeys(each for each in (*named, *also) if each != "self").keys()
        has_kwargs = any(each.kind is each.VAR_KEYWORD for each in parameters)
        self.accepts_any = has_kwargs and self.keywords <= self.declared.keys()

    def expand_keywords(self, keywords: Collection[str]) -> dict[str, str]:
        """The full name of each keyword."""
        full_names: dict[str, str] = {}
        for keyword in keywords:
            is_exact = keyword in self.keywords or keyword == "self"
            full_name = keyword if is_exact else self._expand_prefix(keyword, keywords)
            if full_name in full_names.values():
                raise TypeError(f"{self.function_name}() was given the argument {full_name!r} twice.")
            full_names[keyword] = full_name
        return full_names

    def _expand_prefix(self, prefix: str, given: Collection[str]) -> str:
        if f"{prefix}_" in self.keywords:  # **{"lambda": grid}
            return f"{prefix}_"
        matches = [keyword for keyword in self.keywords if keyword.startswith(prefix) and keyword not in given]
        # As in R, the function's own parameters take precedence over those that it forwards.
        matches = [keyword for keyword in matches if keyword in self.declared] or matches
        if len(matches) == 1:
            return matches[0]
        if self.accepts_any:
            return prefix
        if matches:
            listed = ", ".join(map(repr, matches))
            raise TypeError(f"{self.function_name}() cannot tell which argument {prefix!r} means: it begins {listed}.")
        raise TypeError(f"{self.function_name}() has no argument {prefix!r}.{suggest_name(prefix, self.keywords)}")


def record_call(
    name: str, supplied: list[tuple[str, Any]], unnamed_count: int, written_names: Mapping[str, str] | None = None
) -> Call:
    """The call with these arguments. The first `unnamed_count` show no name, and those in `written_names` that name."""
    return Call(name, deparse_arguments(supplied, unnamed_count, written_names or {}))
