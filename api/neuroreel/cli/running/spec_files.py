"""Reading specs from JSON and JSON Lines files, with the line of each field for error messages."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import webencodings

from neuroreel.cli.running.json_positions import SPACE, locate, members, repeated_keys, skip
from neuroreel.client.records import Json
from neuroreel.errors import SpecFileError
from neuroreel.files import safe_name
from neuroreel_engine.phrases import printable

LINES_SUFFIXES = (".jsonl", ".ndjson")


@dataclass(frozen=True)
class SpecFile:
    path: Path
    text: str

    def line(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def error_message(self, offset: int, pointer: str, message: str) -> str:
        parts = (f"{self.path}:{self.line(offset)}", pointer, message)
        return printable(": ".join(filter(None, parts)))


@dataclass(frozen=True)
class SpecEntry:
    """One spec, with its `name` filled in, and its place in a spec file."""

    spec: Json
    folder: str
    file: SpecFile
    offset: int

    def error_message(self, pointer: str, message: str) -> str:
        return self.file.error_message(
            locate(self.file.text, self.offset, pointer), pointer, message
        )


def read_entries(paths: Sequence[Path]) -> list[SpecEntry]:
    entries = [entry for path in paths for entry in _entries(_read(path))]
    # Some file systems do not tell "A" from "a".
    uses = Counter(entry.folder.casefold() for entry in entries)
    entries = [
        _with_symbols_spelled(entry)
        if uses[entry.folder.casefold()] > 1 or entry.folder == safe_name("")
        else entry
        for entry in entries
    ]
    first_by_folder: dict[str, SpecEntry] = {}
    for entry in entries:
        first = first_by_folder.setdefault(entry.folder.casefold(), entry)
        if first is not entry:
            place = f"{first.file.path}:{first.file.line(first.offset)}"
            message = f'{place} is saved as "{first.folder}" too. Give each spec its own "name".'
            raise SpecFileError(entry.error_message("/name", message))
    return entries


def _with_symbols_spelled(entry: SpecEntry) -> SpecEntry:
    """Turn 🐱 into `cat-face`, for a name that only its symbols tell from another."""
    spelled = "".join(
        f" {unicodedata.name(each, f'{ord(each):x}').lower()} "
        # Python may not know the newest emoji yet.
        if unicodedata.category(each) in ("So", "Sm", "Sc", "Sk", "Cn")
        else each
        for each in str(entry.spec["name"])
    )
    return replace(entry, folder=safe_name(spelled))


def _read(path: Path) -> SpecFile:
    try:
        text, _ = webencodings.decode(path.read_bytes(), "utf-8", errors="strict")
    except OSError as error:
        raise SpecFileError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SpecFileError(f"{path}:{line}: This is not UTF-8 text. Save it as UTF-8.") from None
    return SpecFile(path, text.replace("\r\n", "\n").replace("\r", "\n"))


def _entries(file: SpecFile) -> Iterator[SpecEntry]:
    """Number specs by their line or, in an array, by their place. A lone spec has no number."""
    values = list(_values(file))
    numbered: list[tuple[int | None, Any, int]]
    if len(values) == 1 and isinstance(values[0][1], list):
        _, specs, start = values[0]
        offsets = (offset for _, offset in members(file.text, start))
        numbered = list(zip(range(1, len(specs) + 1), specs, offsets, strict=True))
    elif len(values) == 1 and file.path.suffix.lower() not in LINES_SUFFIXES:
        numbered = [(None, *values[0][1:])]
    else:
        numbered = list(values)
    if not numbered:
        raise SpecFileError(f'{file.path}: There is no spec here. Try {{"kind": "mlp.train"}}.')

    stem = safe_name(file.path.stem)
    for number, spec, offset in numbered:
        if not isinstance(spec, dict):
            message = 'A spec is a JSON object, such as {"kind": "mlp.train"}.'
            raise SpecFileError(file.error_message(offset, "", message))
        if spec.get("name") is None:
            spec["name"] = f"{stem}-{number}" if number else stem
        yield SpecEntry(spec, safe_name(str(spec["name"])), file, offset)


def _values(file: SpecFile) -> Iterator[tuple[int, Any, int]]:
    """Yield the line, the value and the offset of each JSON value in turn."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    line, counted, end = 1, 0, 0
    while (start := skip(SPACE, file.text, end)) < len(file.text):
        line += file.text.count("\n", counted, start)
        counted = start
        try:
            value, end = decoder.raw_decode(file.text, start)
        except json.JSONDecodeError as error:
            within = f", in the spec that starts on line {line}" if error.lineno != line else ""
            message = f"Invalid JSON at column {error.colno}{within}. {_cause(error)}"
            raise SpecFileError(file.error_message(error.pos, "", message)) from None
        except _RepeatedKeyError:
            pointer, offset = next(repeated_keys(file.text, start))
            message = "This field is given twice. Keep one."
            raise SpecFileError(file.error_message(offset, pointer, message)) from None
        except (RecursionError, ValueError):
            message = "This spec is nested too deeply, or holds too long a number."
            raise SpecFileError(file.error_message(start, "", message)) from None
        yield line, value, start


def _cause(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not after:
        return "The file ends before the spec does."
    if after.startswith(("//", "/*", "#")):
        return 'JSON has no comments. Remove this one, or keep it in "metadata".'
    if before.endswith(",") and after.startswith(("}", "]")):
        return "Remove the comma before the closing bracket."
    if after.startswith(tuple("'‘’“”„")):
        return 'Text goes between straight double quotes: ".'
    return f"{error.msg.removesuffix(' at')} at: {after[:30].splitlines()[0]}"


class _RepeatedKeyError(Exception):
    """An object has the same key twice. The standard parser would silently keep the last."""


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise _RepeatedKeyError
    return value
