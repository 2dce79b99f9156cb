"""The ways in which people write numbers, missing values and names in a cell.

The regular expressions here mean the same to Python's `re` and to Arrow's RE2.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Literal

from neuroreel_engine.specs.mlp.data import label_text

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
# Such as 1.0, 1.000000 or NumPy's 1.000e+00. Not 1.000, which could mean one thousand.
_PADDED_NUMBER = re.compile(r"-?[0-9]{1,15}[.,](?:0{1,2}|0{4,}|[0-9]+[eE][+-][0-9]{2})")
_CODE = re.compile(r"(?!YES|TRUE)[A-Z]{2,5}")
_INVISIBLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u200b\ufeff]+")


def tidy(text: str) -> str:
    """Remove the differences that nobody can see: padding, and how accents are stored."""
    if text.isascii() and text.isprintable():
        return " ".join(text.split())
    return _INVISIBLE.sub(" ", unicodedata.normalize("NFC", text)).strip()


def fold(text: str) -> str:
    """Do as `tidy` does, and also remove differences of case and of character width."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold().replace("−", "-")


def find_words(
    texts: Iterable[str], words: Sequence[str], loosely: Callable[[str], str] = fold
) -> list[int]:
    """Return each text's position among the words: as it is, or else `loosely`, or else −1."""
    exact = {word: index for index, word in enumerate(words)}
    loose = {loosely(word): index for word, index in exact.items()}
    return [exact.get(text, loose.get(loosely(text), -1)) for text in texts]


def is_number(text: str) -> bool:
    if text.isascii() and text.removeprefix("-").replace(".", "", 1).isdecimal():  # for speed
        return True
    return bool(_NUMBER.fullmatch(text) or _NUMBER.fullmatch(fold(text)))


def class_names(
    spellings: Sequence[str], known: Collection[str] = (), has_nulls: bool = False
) -> list[str | None]:
    """Return the class that each spelling stands for, or None for a gap.

    `known` are the classes of a trained model. They are taken as they are. So is "NA", if the
    format `has_nulls` to mark its gaps.
    """
    names = [tidy(each) for each in spellings]
    others = {name for name in names if name.casefold() not in MISSING}
    # Among codes such as EU and APAC, NA is North America or Namibia.
    has_codes = not known and bool(others) and all(map(_CODE.fullmatch, others))
    kept = {*known, "Na", "Nan", *["NA"] * (has_nulls or has_codes)}  # sodium, and a name

    def class_name(spelling: str, name: str) -> str | None:
        if spelling in kept or name in kept:
            return spelling if spelling in kept else name
        if _PADDED_NUMBER.fullmatch(name):
            return label_text(float(name.replace(",", ".")))
        return name if name in others else None

    return list(map(class_name, spellings, names))
