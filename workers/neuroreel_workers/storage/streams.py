"""Turning an open object into a stream of chunks."""

from collections.abc import Callable, Generator
from contextlib import AbstractContextManager
from typing import Protocol

CHUNK_BYTES = 2**20


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


def stream(opening: Callable[[], AbstractContextManager[tuple[Readable, int]]]) -> Generator[bytes]:
    """Open the source now, so that a missing one fails at once. `opening` also gives the size."""

    def chunks() -> Generator[bytes]:
        with opening() as (source, remaining):
            yield b""
            while remaining > 0 and (chunk := source.read(min(CHUNK_BYTES, remaining))):
                remaining -= len(chunk)
                yield chunk

    started = chunks()
    next(started)
    return started
