"""Find the offset of each value in a JSON text. The standard parser does not give it."""

import json
import re
from collections.abc import Iterator
from itertools import count

from neuroreel.python_specs import pointer_step

SPACE = re.compile(r"[ \t\n]*")
PUNCTUATION = re.compile(r"[ \t\n]*[:,]?[ \t\n]*")
DECODER = json.JSONDecoder()


def skip(pattern: re.Pattern[str], text: str, offset: int) -> int:
    match = pattern.match(text, offset)
    return match.end() if match else offset


def members(text: str, start: int) -> Iterator[tuple[str, int]]:
    """Yield the pointer step and the offset of each member of the valid value at `start`."""
    if text[start] not in "{[":
        return
    offset = skip(SPACE, text, start + 1)
    for index in count():
        if text[offset] in "}]":
            return
        key = str(index)
        if text[start] == "{":
            key, offset = DECODER.raw_decode(text, offset)
            offset = skip(PUNCTUATION, text, offset)
        yield pointer_step(key), offset
        offset = skip(PUNCTUATION, text, DECODER.raw_decode(text, offset)[1])


def locate(text: str, start: int, pointer: str) -> int:
    """Return the offset of the value at a JSON pointer or else of its nearest parent."""
    for wanted in re.findall("/[^/]*", pointer):
        found = next((offset for name, offset in members(text, start) if name == wanted), None)
        if found is None:
            break
        start = found
    return start


def repeated_keys(text: str, start: int, pointer: str = "") -> Iterator[tuple[str, int]]:
    """Yield the pointer and the offset of each key that its object already has."""
    seen = set()
    for name, offset in members(text, start):
        if name in seen:
            yield pointer + name, offset
        seen.add(name)
        yield from repeated_keys(text, offset, pointer + name)
