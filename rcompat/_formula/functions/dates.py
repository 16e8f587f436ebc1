"""Dates in a formula: days since 1970, which are compared with text and named as R's Date is."""

import datetime
import re
from typing import Any

import numpy as np

from rcompat._data import Dates
from rcompat._data.text_checks import looks_like_date
from rcompat._formula.functions.arguments import broadcast_rows, is_text, read_string, read_vector

_TIME_OF_DAY = re.compile(r"[ T]\d\d?:\d\d.*")
_EPOCH = datetime.datetime(1970, 1, 1)


def as_date(x: Any, format: Any = None, *, origin: Any = None) -> Dates:
    """`as.Date`. For numbers, the second argument is the origin."""
    if is_text(x):
        x, date_format = x.drop_unused_levels(), None if format is None else read_string(format, "format")
        return x.map_levels([_parse_day(text, date_format) if text else np.nan for text in x.levels]).view(Dates)
    origin = format if origin is None else origin
    if origin is None or isinstance(x, Dates):
        return read_vector(x).view(Dates)
    return np.add(*broadcast_rows(read_vector(x), read_vector(as_date(origin)))).view(Dates)


def _parse_day(text: str, date_format: str | None) -> int:
    default_format = "%Y/%m/%d" if "/" in text else "%Y-%m-%d"
    trimmed = text if date_format and re.search("%[HI]", date_format) else _TIME_OF_DAY.sub("", text)
    try:
        return (datetime.datetime.strptime(trimmed.strip(), date_format or default_format) - _EPOCH).days
    except (ValueError, re.error):
        raise ValueError(f"{text!r} is not a date of the form {date_format or '2020-01-31'}") from None


def keep_date_class(result: Any, source: Any) -> Any:
    """Mark `result` as dates if `source` holds dates."""
    return result.view(Dates) if isinstance(source, Dates) and isinstance(result, np.ndarray) else result


def coerce_to_dates(value: Any, other: Any) -> Any:
    """Text becomes dates if `other` holds dates. Any other value is left as it is."""
    if not is_text(value) or not isinstance(other, np.ndarray):
        return value
    if isinstance(other, Dates):
        return as_date(value)
    if date := next(filter(looks_like_date, value.levels), None):
        raise ValueError(f"numbers are compared with the text {date!r}. If they are days, write as.Date({date!r})")
    return value


FUNCTIONS = {"as.Date": as_date}
