"""Checks of scalar arguments, with errors that name the argument and the remedy."""

import difflib
import math
import numbers
import os
import sys
import warnings
from collections.abc import Iterable, Sequence
from types import FrameType
from typing import Any

import numpy as np

_PACKAGES = ("rcompat", "pyleaps", "pyglmnet_compat")
_SHORTEST_PREFIX = 3  # a shorter one begins some name by chance


def find_user_frame() -> tuple[FrameType, int]:
    """The innermost frame outside our packages, and how many frames out from this function's caller it is."""
    frame, depth = sys._getframe(1), 0
    while frame.f_back is not None and frame.f_globals.get("__name__", "").partition(".")[0] in _PACKAGES:
        frame, depth = frame.f_back, depth + 1
    return frame, depth


def warn_user(message: str) -> None:
    """Issue a UserWarning that points at the caller's line rather than at this package."""
    warnings.warn(message, UserWarning, stacklevel=find_user_frame()[1] + 1)


def suggest_name(name: str, known: Iterable[str]) -> str:
    """' Did you mean ...?' for the known name nearest to `name`, or '' if none is near."""
    # Without its underscore, lambda_ is nearer than nlambda to R's lambda and its misspellings.
    folded = {candidate.casefold().removesuffix("_"): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), folded, n=1)
    if not nearest and len(name) >= _SHORTEST_PREFIX:
        nearest = [candidate for candidate in folded if candidate.startswith(name.casefold())]
    return f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""


def unwrap_single_item(value: Any) -> Any:
    """Return the item of a one-item list, which in R is the same as the item. Other values are unchanged."""
    is_single = isinstance(value, list | tuple | np.ndarray) and np.asarray(value, dtype=object).shape == (1,)
    return value[0] if is_single else value


def match_arg(value: Any, argument: str, choices: Sequence[str]) -> str:
    """R's `match.arg`: one of `choices`, given in full or by a unique prefix, alone or as a one-item list."""
    value = unwrap_single_item(value)
    if isinstance(value, str):
        if value in choices:
            return str(value)
        matches = [candidate for candidate in choices if candidate.startswith(value)]
        if value and len(matches) == 1:
            return matches[0]
    listed = ", ".join(repr(candidate) for candidate in choices)
    raise ValueError(f"{argument} must be one of {listed}, not {_describe_value(value)}.")


def check_bool(value: Any, argument: str) -> bool:
    """True or False; as in R, 1 and 0 do too."""
    if isinstance(value, (int, np.bool_, numbers.Real)) and value in (0, 1):
        return bool(value)
    raise TypeError(f"{argument} must be True or False, not {_describe_value(value)}.")


def check_float(value: Any, argument: str, low: float = -math.inf, high: float = math.inf) -> float:
    """One finite number between `low` and `high`, inclusive."""
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if not isinstance(value, (float, int, numbers.Real)) or isinstance(value, bool):
        raise TypeError(f"{argument} must be a single number, not {_describe_value(value)}.")
    if isinstance(value, int) and value.bit_length() > 1023:
        raise ValueError(f"{argument} must be finite, and this integer is too large for a float.")
    if not math.isfinite(value):
        raise ValueError(f"{argument} must be finite, not {value}.")
    if not low <= float(value) <= high:
        bounds = f"at least {low:.15g}" if float(value) < low else f"at most {high:.15g}"
        raise ValueError(f"{argument} must be {bounds}, not {value}.")
    return float(value)


def check_int(value: Any, argument: str, low: float = -math.inf, high: float = 2**53) -> int:
    """One whole number between `low` and `high`. As in R, a float such as 1e5 will do."""
    if type(value) is int and low <= value <= high:
        return value
    checked = check_float(value, argument, low, high)
    if not checked.is_integer():
        raise ValueError(f"{argument} must be a whole number, not {value}.")
    return int(checked)


def require_memory(cells: float, what: str) -> None:
    """Refuse at once to build `what` if its `cells` doubles exceed this machine's memory."""
    needed = 8.0 * cells
    if needed > 2**30 and hasattr(os, "sysconf"):
        installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        if needed > installed:
            raise ValueError(f"{what} needs {needed / 1e9:,.0f} GB of memory; this machine has {installed / 1e9:.0f}.")


def _describe_value(value: Any) -> str:
    return repr(value) if value is None or np.isscalar(value) else f"a {type(value).__name__}"
