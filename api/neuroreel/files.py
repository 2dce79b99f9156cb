"""Saving files safely: plain names, atomic writes and hashes."""

import hashlib
import io
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import IO, BinaryIO, cast

MAX_NAME_BYTES = 200
WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def safe_name(name: str) -> str:
    """Return a file name that is valid on any system, is not hidden, and stays in its folder."""
    kept = (
        letter if letter in "._-" or unicodedata.category(letter)[0] in "LMN" else " "
        for letter in unicodedata.normalize("NFC", name)
    )
    joined = "-".join("".join(kept).split())
    safe = joined.encode()[:MAX_NAME_BYTES].decode(errors="ignore").strip(".-") or "job"
    return f"_{safe}" if WINDOWS_DEVICES.match(safe) else safe


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Open a temporary file, and rename it to `path` if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{token_hex(8)}.partial")
    try:
        with partial.open("x+b") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def sha256_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return sha256_of(file)


def sha256_of(file: IO[bytes]) -> str:
    return hashlib.file_digest(cast(io.BufferedReader, file), "sha256").hexdigest()


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode())


def write_files(files: Mapping[str, bytes], folder: str | os.PathLike[str]) -> list[Path]:
    paths = [Path(folder, safe_name(name)) for name in files]
    for path, data in zip(paths, files.values(), strict=True):
        with atomic_write(path) as file:
            file.write(data)
    return paths
