"""A stream of frames, and what changes from each to the next."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from PIL import Image

from neuroreel_engine.arrays import Bytes
from neuroreel_engine.drawing.box import Box

# (height, width): uint8 indices into a palette, or uint32 in true color (see `TrueColor`).
Pixels = NDArray[np.unsignedinteger[Any]]
Colors = Bytes | None  # (n_colors, 3), the palette in RGB; None for true color


class Frame(NamedTuple):
    """One picture, shown for `beats` × `frame_ms`. Do not change its pixels after yielding it."""

    pixels: Pixels
    beats: int = 1


class Change(NamedTuple):
    """A frame that differs from the one before only within `box`."""

    pixels: Pixels
    box: Box
    start_ms: int
    stop_ms: int


@dataclass(frozen=True)
class Animation:
    frames: Iterable[Frame]
    colors: Colors
    width: int
    height: int
    frame_ms: int
    loop: bool

    def changes(self, longest_ms: int) -> Iterator[Change]:
        """Yield each new picture, with repeats merged into spans of at most `longest_ms`."""
        pending: Change | None = None
        box: Box | None
        now = 0
        for pixels, beats in self.frames:
            box = (
                _changed_box(pending.pixels, pixels)
                if pending
                else Box(0, 0, self.width, self.height)
            )
            for _ in range(beats):
                start, now = now, now + self.frame_ms
                if pending and not box and now - pending.start_ms <= longest_ms:
                    pending = pending._replace(stop_ms=now)
                    continue
                if pending:
                    yield pending
                pending = Change(pixels, box or Box(0, 0, 1, 1), start, now)
                box = None
        if pending:
            yield pending


def held(frames: Iterable[Frame], beats: int) -> Iterator[Frame]:
    """Yield the frames, with the last picture shown for this many beats in all."""
    last: Frame | None = None
    for frame in frames:
        if last and np.array_equal(last.pixels, frame.pixels):
            frame = Frame(frame.pixels, last.beats + frame.beats)
        elif last:
            yield last
        last = frame
    if last:
        yield Frame(last.pixels, beats)


def as_image(pixels: Pixels, colors: Colors) -> Image.Image:
    if colors is None:
        image = Image.frombytes("RGBa", pixels.shape[::-1], pixels.tobytes()).convert("RGBA")
        return image.convert("RGB") if pixels.min() >> 24 == 255 else image
    image = Image.fromarray(pixels)
    image.putpalette(colors.tobytes())
    return image


def _changed_box(before: Pixels, after: Pixels) -> Box | None:
    height, width = after.shape
    by_row, by_column = np.zeros(height, np.uint8), np.zeros(width, after.dtype)
    _mark_changes(before.view(np.uint8), after.view(np.uint8), by_row, by_column.view(np.uint8))
    (rows,), (columns,) = by_row.nonzero(), by_column.nonzero()
    if not len(rows):
        return None
    return Box(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)


@njit(cache=True, nogil=True)
def _mark_changes(before: Pixels, after: Pixels, rows: Pixels, columns: Pixels) -> None:
    """Set bits for each row and each column of bytes that differs, in one pass."""
    for row in range(len(rows)):
        in_row = np.uint8(0)
        for column in range(len(columns)):
            difference = before[row, column] ^ after[row, column]
            in_row = np.uint8(in_row | difference)
            columns[column] |= difference
        rows[row] = in_row
