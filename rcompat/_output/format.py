"""R's rounding of numbers, and its formatting of numbers and strings."""

import math
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rcompat._runtime.options import current_options
from rcompat._runtime.types import Floats

_ESCAPES = dict(zip("\a\b\f\n\r\t\v\\", ("\\" + letter for letter in "abfnrtv\\"), strict=True))
_RESERVED = {"if", "else", "repeat", "while", "function", "for", "in", "next", "break", "TRUE", "FALSE", "NULL"}
_RESERVED |= {"Inf", "NaN", "NA", "NA_integer_", "NA_real_", "NA_character_", "NA_complex_"}
_SYNTACTIC = re.compile(r"(?:[A-Za-z]|\.(?![0-9]))[A-Za-z0-9_.]*")
# R's letters include the marks that Unicode calls alphabetic: vowel signs, but not accents, tone marks or viramas.
# `unicodedata` lacks that property, so it is derived from the combining class, with these exceptions.
_VOWEL_SIGN_CLASSES = {0, *range(10, 26), *range(27, 37), 84, 91, 103, 118, 129, 130, 132}
_NON_ALPHABETIC_MARKS = re.compile("[\u034f\u0e47\u0e4c\u0e4e\u0ecc\u17c9-\u17d3\ufe00-\ufe0f]")


def format_numbers(values: ArrayLike, digits: int | None = None, *, nsmall: int = 0, nan: str = "NA") -> list[str]:
    """R's `format` of a numeric vector: one notation, one number of decimals and one width for all.

    Each number shows at least `digits` significant digits, or fewer if those are exact. An integer array is always
    in fixed notation. Python has one missing number where R has two, so `nan` is its text.
    """
    array = np.asarray(values).ravel()
    if array.dtype.kind in "iu":
        return _right_align(list(map(str, array.tolist())), 0)
    numbers = (array.astype(np.float64, copy=False) + 0.0).tolist()  # adding zero drops the sign of -0.0
    spec, width = choose_common_format(numbers, digits, nsmall)
    text = f"%{width}{spec}," * len(numbers) % tuple(numbers)
    if len(text) == (width + 1) * len(numbers) and "n" not in text:  # all fit, and none is nan or inf
        return text.split(",")[:-1]
    return _right_align([_format_scalar(value, spec, nan) for value in numbers], width)


def _right_align(cells: list[str], min_width: int) -> list[str]:
    width = max([min_width, *map(len, cells)])
    return [cell.rjust(width) for cell in cells]


def format_number(value: float, digits: int | None = 15, *, nan: str = "NaN") -> str:
    """One double as R's `deparse` and `as.character` format it; with `digits=None`, as `cat` and `format` do."""
    is_small_integer = abs(value) < 1e5 and value == int(value)
    if is_small_integer and current_options.scipen >= 0:  # scientific notation cannot be shorter
        return str(int(value))
    return _format_scalar(float(value), choose_common_format([float(value)], digits)[0], nan)


def format_value(value: Any) -> str:
    """R's `as.character` of one value that is not missing."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, Integral):
        return str(value)
    if isinstance(value, np.datetime64):
        return str(pd.Timestamp(value)).removesuffix(" 00:00:00")
    return format_number(float(value)) if isinstance(value, Real) else str(value)


def _format_scalar(value: float, spec: str, nan: str) -> str:
    if math.isfinite(value):
        return format(value + 0.0, spec)  # adding zero drops the sign of -0.0
    return nan if math.isnan(value) else "Inf" if value > 0 else "-Inf"


def choose_common_format(values: Iterable[float], digits: int | None, nsmall: int = 0) -> tuple[str, int]:
    """The format and width that show every finite value to `digits`: fixed, unless scientific is narrower."""
    digits = digits or current_options.digits
    finite = set(filter(math.isfinite, values))
    extremes = {min(finite), max(finite)} if finite else set()
    before_point, decimals, significant, exponent_width, sign = 0, 0, 0, 0, False
    for value in extremes:
        exponent, digit_count = next(_iterate_decimal_shapes([abs(value)], digits))
        integer_digits = max(exponent + 1, 1)
        if (
            digit_count == 1
            and 0 < exponent <= 22
            and abs(value) < 10**exponent - 0.5 / 10 ** max(digits - exponent, 0)
        ):
            integer_digits -= 1  # 99999.2 to four digits is 1e+05, but fixed notation does not round it up
        sign |= value < 0
        before_point = max(before_point, integer_digits + (value < 0))
        exponent_width = max(exponent_width, 4 + (exponent >= 100))
    for exponent, digit_count in set(_iterate_decimal_shapes(sorted(map(abs, finite)), digits)):
        decimals = max(decimals, digit_count - exponent - 1)
        significant = max(significant, digit_count)
        exponent_width = max(exponent_width, 4 + (exponent <= -100))
    fixed_width = before_point + decimals + (decimals > 0)
    scientific_width = sign + significant + (significant > 1) + exponent_width
    if not significant or fixed_width <= scientific_width + current_options.scipen:
        return f".{max(decimals, nsmall)}f", fixed_width
    return f".{significant - 1}e", scientific_width


def _iterate_decimal_shapes(magnitudes: list[float], digits: int) -> Iterator[tuple[int, int]]:
    """The exponent and significant digits of ascending magnitudes, until one needs all `digits`."""
    template, mantissa_end = f"%.{digits - 1}e", digits + (digits > 1)
    for magnitude in magnitudes:
        text = template % magnitude
        digit_count = len(text[:mantissa_end].rstrip("0")) - 1 if magnitude and digits > 1 else 1
        yield int(text[mantissa_end + 1 :]), digit_count
        if magnitude and digit_count == digits:
            return


def signif(values: ArrayLike, digits: int = 6) -> Floats:
    """R's `signif`: round to `digits` significant digits."""
    x = np.asarray(values, dtype=np.float64)
    with np.errstate(all="ignore"):
        shift = max(digits, 1) - 1 - np.floor(np.log10(np.abs(x)))
        # Powers of ten are exact and their reciprocals are not. Tiny numbers need two factors to avoid overflow.
        multiplier, extra_multiplier, divisor = (
            _get_powers_of_ten(np.clip(shift, 0, 308)),
            _get_powers_of_ten(shift - 308),
            _get_powers_of_ten(-shift),
        )
        rounded = np.rint(x * multiplier * extra_multiplier / divisor) * divisor / multiplier / extra_multiplier
    return np.where(np.isfinite(rounded), rounded, x)


def _get_powers_of_ten(exponents: Floats | float) -> Floats:
    """Powers of ten, with negative exponents counted as zero."""
    return _POWERS_OF_TEN[np.fmin(np.fmax(exponents, 0), 308).astype(np.intp)]


def _power_by_squaring(base: float, exponent: int) -> float:
    """Beyond 1e22 this rounds as R does, which `**` does not."""
    power = 1.0
    while exponent:
        power *= base if exponent % 2 else 1.0
        base, exponent = base * base, exponent // 2
    return power


_POWERS_OF_TEN = np.array([_power_by_squaring(10.0, exponent) for exponent in range(309)])


def round_like_r(values: ArrayLike, digits: float = 0) -> Floats:
    """R's `round`: the nearer of the two neighbours with `digits` decimals, or the even one in a tie."""
    x = np.asarray(values, dtype=np.float64)
    decimals = math.floor(digits + 0.5)
    if decimals == 0:
        return np.rint(x)
    magnitude = np.abs(x)
    with np.errstate(all="ignore"):
        scale = _get_powers_of_ten(decimals) / _get_powers_of_ten(-decimals)
        units = np.floor(magnitude * scale)
        below, above = units / scale, np.ceil(magnitude * scale) / scale
        upward = (above - magnitude < magnitude - below) | ((above - magnitude == magnitude - below) & (units % 2 == 1))
        beyond_precision = decimals + (np.frexp(magnitude)[1] - 0.5) * math.log10(2) > 15
    return np.where(beyond_precision | ~np.isfinite(x), x, np.copysign(np.where(upward, above, below), x))


def zapsmall(values: ArrayLike, digits: int | None = None) -> Floats:
    """R's `zapsmall`: round so that values negligible beside the largest become zero."""
    x = np.asarray(values, dtype=np.float64)
    digits = digits or current_options.digits
    largest = np.abs(x[~np.isnan(x)]).max(initial=0.0)
    return round_like_r(x, max(0, digits - math.log10(largest)) if largest > 0 else digits)


def format_pval(values: ArrayLike, digits: int | None = None, eps: float = sys.float_info.epsilon) -> list[str]:
    """R's `format.pval`: large and small p-values formatted apart, and those below `eps` as "< eps"."""
    p = np.asarray(values, dtype=np.float64).ravel()
    digits = digits or max(1, current_options.digits - 2)
    cells = np.full(len(p), "NA", dtype=object)
    shown = p >= eps
    large = p >= (1e-4 if digits > 1 else 1e-3)
    for group in (shown & large, shown & ~large):
        cells[group] = format_numbers(p[group], digits)
    digits = max(1, digits - 2)
    width = max(map(len, cells[shown]), default=0)
    if digits > 1 and 0 < width < digits + 6:
        digits = max(1, width - 7)
    cells[p < eps] = ("<" if digits == 1 and width <= 6 else "< ") + format_number(eps, digits)
    return cells.tolist()


def format_string(text: str, quote: bool = True) -> str:
    """A string as R prints it, with escapes for what cannot be shown."""
    if "\\" in text or not text.isprintable():
        text = "".join(map(_escape_character, text))
    return '"' + text.replace('"', '\\"') + '"' if quote else text


def _escape_character(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if unicodedata.category(character) not in ("Cc", "Cn", "Cs", "Zl", "Zp"):
        return character
    code = ord(character)
    return f"\\{code:03o}" if code < 0x80 else f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{{{code:06x}}}"


def format_name(name: str) -> str:
    """A name as it is written in R code: in backticks unless it is syntactic."""
    ascii_name = name if name.isascii() else "".join("a" if _is_letter(each) else each for each in name)
    if _SYNTACTIC.fullmatch(ascii_name) and name not in _RESERVED:
        return name
    return "`" + format_string(name, quote=False).replace("`", "\\`") + "`"


def _is_letter(character: str) -> bool:
    """Whether R treats a character as a letter. Non-ASCII decimal digits count; superscripts do not."""
    category = unicodedata.category(character)
    if category in ("Mn", "Mc"):
        return unicodedata.combining(character) in _VOWEL_SIGN_CLASSES and not _NON_ALPHABETIC_MARKS.match(character)
    return category[0] == "L" or (category in ("Nl", "Nd") and not character.isascii())


def measure_width(text: str) -> int:
    """Columns that `text` takes in a terminal: two for a wide character, none for a combining mark."""
    if text.isascii():
        return len(text)
    visible = (character for character in text if unicodedata.category(character) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in visible)


def pad_text(text: str, width: int, right: bool = False) -> str:
    """`text` justified to `width` columns."""
    spaces = " " * (width - measure_width(text))
    return spaces + text if right else text + spaces
