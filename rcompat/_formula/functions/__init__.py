"""The fixed table of functions and operators that a formula may use.

Each takes and returns R's kinds of value: an array of numbers or of Dates, a Factor (also for text and logicals) or a
Matrix. A constant has length 1. Parameters have R's names, with `_` for a dot. A function with a keyword-only `context`
parameter receives the `Context` of its call.
"""

from collections.abc import Callable
from typing import Any

from rcompat._formula.functions import arithmetic, bases, dates, factors, summaries

FUNCTIONS: dict[str, Callable[..., Any]] = {
    **arithmetic.FUNCTIONS,
    **bases.FUNCTIONS,
    **dates.FUNCTIONS,
    **factors.FUNCTIONS,
    **summaries.FUNCTIONS,
}
