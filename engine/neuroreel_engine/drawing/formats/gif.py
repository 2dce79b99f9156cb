"""GIF with one global palette, each frame cropped to what changed."""

from collections.abc import Iterator
from io import BytesIO
from itertools import chain
from struct import pack
from typing import NamedTuple

import numpy as np

from neuroreel_engine.drawing.formats.animation import Animation
from neuroreel_engine.drawing.formats.lzw import Compressor, Words
from neuroreel_engine.drawing.threads import in_background

# Each handover to the thread stalls the painter, so small frames go several at a time.
BATCH_PIXELS = 2**20
LONGEST_DELAY_MS = 655_000
LOOP_FOREVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\0\0\0"
EIGHT_BIT_GLOBAL_PALETTE = 0xF0
KEEP_UNDER_THE_NEXT_FRAME = 0x04


def write_gif(animation: Animation) -> bytes:
    assert animation.colors is not None, "A GIF needs a palette."
    bits = max((len(animation.colors) - 1).bit_length(), 2)
    file, compress = BytesIO(), Compressor(bits)
    flags = EIGHT_BIT_GLOBAL_PALETTE | bits - 1
    file.write(b"GIF89a" + pack("<HHBxx", animation.width, animation.height, flags))
    file.write(animation.colors.tobytes().ljust(3 << bits, b"\0") + LOOP_FOREVER * animation.loop)

    def encoded(batch: _Batch) -> bytes:
        pictures = compress(batch.words, batch.starts)
        return b"".join(chain(*zip(batch.headers, pictures, strict=True)))

    file.writelines(in_background(encoded, _batches(animation, bits)))
    file.write(b";")
    return file.getvalue()


class _Batch(NamedTuple):
    words: Words  # The changed pixels of each frame, one frame after the other.
    starts: list[int]  # Of each frame, and of the room after the last.
    headers: list[bytes]


def _batches(animation: Animation, bits: int) -> Iterator[_Batch]:
    batch, room = None, BATCH_PIXELS + animation.width * animation.height
    for pixels, box, start_ms, stop_ms in animation.changes(LONGEST_DELAY_MS):
        batch = words, starts, headers = batch or _Batch(
            np.empty(room // 8 + 1, np.uint64), [0], []
        )
        changed = pixels[box.top : box.bottom, box.left : box.right]
        starts.append(starts[-1] + changed.size)
        words.view(np.uint8)[starts[-2] : starts[-1]].reshape(changed.shape)[:] = changed
        # A delay is in units of 10 ms. Rounding the times, not the delays, keeps the total right.
        delay = stop_ms // 10 - start_ms // 10
        timing = b"!\xf9\x04" + pack("<BHxx", KEEP_UNDER_THE_NEXT_FRAME, delay)
        headers.append(timing + b"," + pack("<HHHHxB", *box[:2], box.width, box.height, bits))
        if starts[-1] >= BATCH_PIXELS:
            yield batch
            batch = None
    if batch:
        yield batch
