"""Turning a request's bytes into JSON that every later part can store and print."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate, chain
from math import isfinite
from typing import Any

from neuroreel_api.problems import Refusal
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
    """An object that gave the field `name` twice, which JSON parsers pass over in silence."""

    name: str


def parse(body: bytes) -> Any:
    try:
        document = json.loads(body, object_pairs_hook=_object)
        _check(document, ())
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise Refusal(400, f"The body is not JSON. {error.msg}: {place}.") from None
    except UnicodeDecodeError as error:
        raise Refusal(400, f"The body is not UTF-8 at byte {error.start}.") from None
    except ValueError:
        raise Refusal.at("", "A number has thousands of digits. Send a smaller one.") from None
    except RecursionError:
        raise Refusal.at("", TOO_DEEP) from None
    return document


def _object(members: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(members)
    if len(fields) == len(members):
        return fields
    repeated = Repeated(fields)
    [(repeated.name, _)] = Counter(name for name, _ in members).most_common(1)
    return repeated


def _check(value: Any, path: Path) -> None:
    if len(path) > MAX_DEPTH:
        raise Refusal.at(pointer(path), TOO_DEEP)
    if isinstance(value, list):
        if not (_all_finite(value) or _all_finite(chain.from_iterable(value))):
            for index, item in enumerate(value):
                _check(item, (*path, index))
    elif isinstance(value, dict):
        _check_object(value, path)
    elif isinstance(value, str):
        _check_text(value, path, "The text")
    elif value is not None and not _all_finite([value]):
        raise Refusal.at(pointer(path), "Send a finite number: not NaN, and at most 1.8e308.")


def _check_object(fields: dict[str, Any], path: Path) -> None:
    if len(fields) > MAX_MEMBERS:
        raise Refusal.at(pointer(path), f"An object may have {MAX_MEMBERS:,} fields at most.")
    for name, value in fields.items():
        if len(name) > MAX_NAME_LENGTH:
            detail = f"A field's name may have {MAX_NAME_LENGTH} characters at most."
            raise Refusal.at(pointer(path), detail)
        _check_text(name, path, "A field's name")
        if name == "metadata":
            _check_metadata(value, (*path, name))
        _check(value, (*path, name))
    if isinstance(fields, Repeated):
        raise Refusal.at(pointer((*path, fields.name)), "This field is given twice. Keep one.")


def _check_metadata(value: Any, path: Path) -> None:
    # `iterencode` is lazy, so nothing past the limit is looked at.
    sizes = (len(part.encode(errors="replace")) for part in COMPACT.iterencode(value))
    if any(size > MAX_METADATA_BYTES for size in accumulate(sizes)):
        raise Refusal.at(
            pointer(path),
            f"The limit is {MAX_METADATA_BYTES:,} bytes of compact JSON. Keep the rest in your "
            "own records, and send an id for it.",
        )


def _check_text(text: str, path: Path, subject: str) -> None:
    if found := UNSTORABLE.search(text):
        raise Refusal.at(
            pointer(path), f"{subject} holds U+{ord(found[0]):04X}, which is not text. Remove it."
        )


def _all_finite(values: Iterable[Any]) -> bool:
    """Pass a run of numbers at the speed of C. Anything else in it gives False."""
    try:
        return all(map(isfinite, values))
    except (TypeError, OverflowError):
        return False
