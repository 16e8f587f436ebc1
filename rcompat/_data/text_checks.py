"""Diagnoses of text columns that were probably meant to be something else."""

import re
from collections.abc import Iterable

from rcompat._data.values import Factor

_PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
# With a currency or percent sign, a decimal comma or thousands separators.
_FORMATTED_NUMBER = re.compile(
    r"\s*[-+\u2212]?[$€£]?\s?(\d+|\d{1,3}([.,' \u00a0\u202f]\d{2,3})*[.,' \u00a0\u202f]\d{3}|(?=[.,]\d))"
    r"([.,]\d*)?([eE][-+]?\d+)?\s?[%$€£]?\s*"
)
_PLACEHOLDER = re.compile(r"\W*(n\W?[ad]|nan|null|nil|missing|unknown|div/0|value|ref|num|_*)\W*", re.IGNORECASE)
_DATE = re.compile(r"\d{4}([-/])\d\d?\1\d\d?\b")
_MAX_CATEGORY_CODES = 20  # up to this many numbers held as text are category codes, as after astype(str)
_MIN_MEASUREMENTS = 6  # this many distinct fractions are measurements, whatever other cells accompany them


def diagnose_numeric_text(text: Factor) -> str | None:
    """If a text column holds numbers that failed to parse, describe the cause and the remedy.

    Distinct values are counted, not cells, so the share of placeholders does not matter.
    """
    if text.kind != "text":
        return None
    levels = text.drop_unused_levels().levels
    numbers = [level for level in levels if _FORMATTED_NUMBER.fullmatch(level)]
    if not numbers:
        return None
    others = [level for level in levels if not _FORMATTED_NUMBER.fullmatch(level)]
    placeholders = [level for level in others if _PLACEHOLDER.fullmatch(level)]
    words = [level for level in others if not _PLACEHOLDER.fullmatch(level)]
    formatted = [level for level in numbers if not _PLAIN_NUMBER.fullmatch(level.strip())]
    has_many_numbers = len(numbers) > _MAX_CATEGORY_CODES
    if words:
        fraction_count = sum("." in level or "," in level for level in numbers)
        if len(words) > len(numbers) or not (has_many_numbers or fraction_count >= _MIN_MEASUREMENTS):
            return None
        example, remedy = words[0], "Replace those cells by numbers or NaN, then use pandas.to_numeric"
    elif placeholders:
        example = placeholders[0]
        remedy = f"Read the file with na_values={placeholders[:3]!r}, or use pandas.to_numeric(errors='coerce')"
    elif formatted:
        example, remedy = formatted[0], "Remove the other characters and use pandas.to_numeric"
        if any("," in level for level in formatted):
            remedy = "Read the file with decimal=',' or thousands=','"
    else:
        return "holds numbers as text. Convert it with pandas.to_numeric" if has_many_numbers else None
    return f"holds numbers, but is text because of cells such as {example!r}. {remedy}"


def diagnose_whitespace(text: Factor) -> str | None:
    """If two levels differ only in the whitespace around them, describe that and the remedy."""
    first_levels: dict[str, str] = {}
    for level in text.levels:
        first = first_levels.setdefault(level.strip(), level)
        if first != level:
            return f"has both {first!r} and {level!r}, which count as two levels. Use .str.strip() to merge them"
    return None


def looks_like_date(text: str) -> bool:
    """Whether the text starts with a date whose year comes first."""
    return _DATE.match(text) is not None


def classify_strings(strings: Iterable[str]) -> set[str]:
    """The kinds of value that `str` could have turned into these strings. It stops at the first plain "text"."""
    kinds = set()
    for string in strings:
        if _PLAIN_NUMBER.fullmatch(string) or string.lstrip("-") in ("NaN", "nan", "inf", "Infinity"):
            kinds.add("numbers")
        elif string in ("True", "False"):
            kinds.add("booleans")
        elif looks_like_date(string):
            kinds.add("dates")
        else:
            return {"text"}
    return kinds
