"""The ways in which people write numbers, missing values and names in a cell.

The regular expressions here mean the same to Python's `re` and to Arrow's RE2.
"""

import re
import unicodedata
from typing import Literal

DecimalMark = Literal[".", ","]

MISSING = frozenset(
    {"", "?", "na", "n/a", "nan", "<na>", "null", "\\n"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
# In a column of numbers these are missing values too. In a label column they are classes.
MISSING_NUMBER = MISSING | {"none", "n.a.", "-", "--", "–", "—", ".", "..", "..."}

CURRENCY = "[$€£¥₹₽₩]"


def number_regex(mark: DecimalMark) -> str:
    """Return a regex for a number with this decimal mark and any usual thousands separator."""
    other = "," if mark == "." else "."
    grouped = f"[1-9][0-9]{{0,2}}(?:(?:[{other}][0-9]{{2}})*(?:[{other} '’][0-9]{{3}})+)"
    digits = f"(?:(?:[0-9]+|{grouped})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:e[+-]?[0-9]+)?"
    return f"(?:[+-]?(?:{CURRENCY} ?)?|{CURRENCY} ?-){digits}(?: ?(?:%|{CURRENCY}))?"


NUMBER = f"^(?:{number_regex('.')}|{number_regex(',')}|true|false)$"
_NUMBER = re.compile(NUMBER)
_INVISIBLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u200b\ufeff]+")


def tidy(text: str) -> str:
    """Remove the differences that nobody can see: padding, and how accents are stored."""
    if text.isascii() and text.isprintable():
        return " ".join(text.split())
    return _INVISIBLE.sub(" ", unicodedata.normalize("NFC", text)).strip()


def fold(text: str) -> str:
    """Do as `tidy` does, and also remove differences of case and of character width."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold().replace("−", "-")


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text) or _NUMBER.fullmatch(fold(text)))
