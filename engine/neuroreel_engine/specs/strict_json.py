"""Checking that parsed JSON holds only what can be stored and printed."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate, chain
from math import isfinite
from typing import Any

from neuroreel_engine.errors import InputError
from neuroreel_engine.specs.base import MAX_METADATA_BYTES
from neuroreel_engine.specs.validation import Path, pointer

MAX_DEPTH = 32
MAX_MEMBERS = 1000
MAX_NAME_LENGTH = 200

# PostgreSQL cannot store NUL, and UTF-8 cannot encode half of a surrogate pair.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
TOO_DEEP = f"Values may be nested {MAX_DEPTH} levels deep at most."
COMPACT = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False)


class Repeated(dict[str, Any]):
    """An object that gave the field `name` twice, which JSON parsers silently accept."""

    name: str


def mark_repeats(members: list[tuple[str, Any]]) -> dict[str, Any]:
    """Pass this as `object_pairs_hook`, so that `check_json` can refuse a repeated field."""
    fields = dict(members)
    if len(fields) == len(members):
        return fields
    repeated = Repeated(fields)
    [(repeated.name, _)] = Counter(name for name, _ in members).most_common(1)
    return repeated


def check_json(value: Any, path: Path = ()) -> None:
    """Raise `InputError` for the first value that is too deep, too large or not storable."""
    if len(path) > MAX_DEPTH:
        raise InputError(TOO_DEEP, pointer(path))
    if isinstance(value, list):
        if not (_all_finite(value) or _all_finite(chain.from_iterable(value))):
            for index, item in enumerate(value):
                check_json(item, (*path, index))
    elif isinstance(value, dict):
        _check_object(value, path)
    elif isinstance(value, str):
        _check_text(value, path, "The text")
    elif value is not None and not _all_finite([value]):
        raise InputError("Send a finite number: not NaN, and at most 1.8e308.", pointer(path))


def _check_object(fields: dict[str, Any], path: Path) -> None:
    if len(fields) > MAX_MEMBERS:
        raise InputError(f"An object may have {MAX_MEMBERS:,} fields at most.", pointer(path))
    for name, value in fields.items():
        if len(name) > MAX_NAME_LENGTH:
            detail = f"A field's name may have {MAX_NAME_LENGTH} characters at most."
            raise InputError(detail, pointer(path))
        _check_text(name, path, "A field's name")
        if name == "metadata":
            _check_metadata(value, (*path, name))
        check_json(value, (*path, name))
    if isinstance(fields, Repeated):
        raise InputError("This field is given twice. Keep one.", pointer((*path, fields.name)))


def _check_metadata(value: Any, path: Path) -> None:
    # `iterencode` is lazy, so nothing past the limit is looked at.
    sizes = (len(part.encode(errors="replace")) for part in COMPACT.iterencode(value))
    if any(size > MAX_METADATA_BYTES for size in accumulate(sizes)):
        raise InputError(
            f"The limit is {MAX_METADATA_BYTES:,} bytes of compact JSON. Keep the rest in your "
            "own records, and send an id for it.",
            pointer(path),
        )


def _check_text(text: str, path: Path, subject: str) -> None:
    if found := UNSTORABLE.search(text):
        raise InputError(
            f"{subject} holds U+{ord(found[0]):04X}, which is not text. Remove it.", pointer(path)
        )


def _all_finite(values: Iterable[Any]) -> bool:
    """Check many numbers at once, in C. Give False if any value is not a number."""
    try:
        return all(map(isfinite, values))
    except (TypeError, OverflowError):
        return False
