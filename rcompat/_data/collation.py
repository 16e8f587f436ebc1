"""The order in which R sorts text in an English locale, which decides a factor's baseline level."""

import unicodedata

# Unicode's default collation puts white space, punctuation, symbols and digits, in this order, before letters.
_NON_LETTER_ORDER = (
    "\t\n\v\f\r _-\u2013\u2014,;:!¡?¿.'\u2018\u2019\"“”«»()[]{}§@*/\\&#%`^°©®+±÷\u00d7<=>|~≤≥¢$£¥€0123456789"
)
_RANKS = {ord(mark): rank for rank, mark in enumerate(_NON_LETTER_ORDER)}
# Letters that sort as accented Latin ones, though Unicode does not decompose them.
_BASE_LETTERS = {"æ": "ae", "œ": "oe", "ß": "ss", "ø": "o", "ł": "l", "đ": "d", "ð": "d"}
_DECOMPOSITIONS = {ord(letter): plain + "\u0338" for letter, plain in _BASE_LETTERS.items()}
_ACCENTS = {accent: rank for rank, accent in enumerate("\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303", 1)}


def make_collation_key(text: str) -> tuple[str, list[tuple[int, int]], str]:
    """Compare letters first, then accents, then case (lower before upper)."""
    letters, accents = text.lower(), []
    if not text.isascii():
        parts = unicodedata.normalize("NFKD", letters).translate(_DECOMPOSITIONS)
        letters = "".join(part for part in parts if not unicodedata.combining(part))
        accents = [
            (-index, _ACCENTS.get(part, ord(part))) for index, part in enumerate(parts) if unicodedata.combining(part)
        ]
    return letters.translate(_RANKS), accents, text.swapcase()
