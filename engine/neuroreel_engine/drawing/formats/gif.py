"""GIF with one global palette, each frame cropped to what changed."""

from io import BytesIO
from struct import pack

import numpy as np
from numpy.typing import NDArray

from neuroreel_engine.drawing.formats.animation import Animation
from neuroreel_engine.drawing.formats.lzw import Compressor

LONGEST_DELAY_MS = 655_000
LOOP_FOREVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\0\0\0"
EIGHT_BIT_GLOBAL_PALETTE = 0xF0
KEEP_UNDER_THE_NEXT_FRAME = 0x04
BLOCK = 255


def write_gif(animation: Animation) -> bytes:
    assert animation.colors is not None, "A GIF needs a palette."
    bits = max((len(animation.colors) - 1).bit_length(), 2)
    file, compress = BytesIO(), Compressor(bits)
    flags = EIGHT_BIT_GLOBAL_PALETTE | bits - 1
    file.write(b"GIF89a" + pack("<HHBxx", animation.width, animation.height, flags))
    file.write(animation.colors.tobytes().ljust(3 << bits, b"\0") + LOOP_FOREVER * animation.loop)
    for pixels, box, start_ms, stop_ms in animation.changes(LONGEST_DELAY_MS):
        # A delay is in units of 10 ms. Rounding the times, not the delays, keeps the total right.
        delay = stop_ms // 10 - start_ms // 10
        file.write(b"!\xf9\x04" + pack("<BHxx", KEEP_UNDER_THE_NEXT_FRAME, delay))
        file.write(b"," + pack("<HHHHxB", box.left, box.top, box.width, box.height, bits))
        file.write(_in_blocks(compress(pixels[box.top : box.bottom, box.left : box.right])))
    file.write(b";")
    return file.getvalue()


def _in_blocks(data: NDArray[np.uint8]) -> bytes:
    """Split the data into GIF's blocks: each starts with its length, and the last is empty."""
    n_full, n_rest = divmod(len(data), BLOCK)
    full = np.full((n_full, 1 + BLOCK), BLOCK, np.uint8)
    full[:, 1:] = data[: n_full * BLOCK].reshape(n_full, BLOCK)
    last = bytes([n_rest]) + data[n_full * BLOCK :].tobytes() if n_rest else b""
    return full.tobytes() + last + b"\0"
