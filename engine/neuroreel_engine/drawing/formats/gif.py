"""GIF with one global palette, each frame cropped to what changed."""

from io import BytesIO
from struct import pack

from neuroreel_engine.drawing.formats.animation import Animation, Change
from neuroreel_engine.drawing.formats.lzw import Compressor
from neuroreel_engine.drawing.threads import in_background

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

    def encoded(change: Change) -> bytes:
        pixels, box, start_ms, stop_ms = change
        # A delay is in units of 10 ms. Rounding the times, not the delays, keeps the total right.
        delay = stop_ms // 10 - start_ms // 10
        timing = b"!\xf9\x04" + pack("<BHxx", KEEP_UNDER_THE_NEXT_FRAME, delay)
        place = b"," + pack("<HHHHxB", box.left, box.top, box.width, box.height, bits)
        return timing + place + compress(pixels, box)

    file.writelines(in_background(encoded, animation.changes(LONGEST_DELAY_MS)))
    file.write(b";")
    return file.getvalue()
