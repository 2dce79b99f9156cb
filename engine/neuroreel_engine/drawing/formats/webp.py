"""Lossless animated WebP. Pillow's own writer needs all the frames in memory at once."""

from functools import partial
from io import BytesIO

from neuroreel_engine.drawing.formats.animation import Animation, Change, Colors, Pixels, as_image
from neuroreel_engine.drawing.formats.vp8l import compress
from neuroreel_engine.drawing.threads import in_background

LONGEST_DURATION_MS = 2**24 - 1
ANIMATED = b"\x02\0\0\0"
REPLACE_WHAT_IS_UNDER = b"\x02"
RIFF_HEADER_SIZE = 12


def write_webp(animation: Animation) -> bytes:
    file = BytesIO()
    file.write(b"RIFF\0\0\0\0WEBP")
    file.write(_chunk(b"VP8X", ANIMATED + _uint24s(animation.width - 1, animation.height - 1)))
    file.write(_chunk(b"ANIM", b"\xff" * 4 + (0 if animation.loop else 1).to_bytes(2, "little")))
    changes = animation.changes(LONGEST_DURATION_MS)
    file.writelines(in_background(partial(_frame, animation.colors), changes, threads=2))
    size = file.tell() - 8
    file.seek(4)
    file.write(size.to_bytes(4, "little"))
    return file.getvalue()


def _frame(colors: Colors, change: Change) -> bytes:
    pixels, box, start_ms, stop_ms = change
    x, y = box.left // 2, box.top // 2  # A frame's corner is stored in units of two pixels.
    part = pixels[2 * y : box.bottom, 2 * x : box.right]
    place = _uint24s(x, y, part.shape[1] - 1, part.shape[0] - 1, stop_ms - start_ms)
    return _chunk(b"ANMF", place + REPLACE_WHAT_IS_UNDER + _picture(part, colors))


def _picture(pixels: Pixels, colors: Colors) -> bytes:
    if colors is not None:
        return _chunk(b"VP8L", compress(pixels, colors))
    image, still = as_image(pixels, None).convert("RGB"), BytesIO()
    image.save(still, "WEBP", lossless=True, method=0, quality=0)  # Method 1 is six times slower.
    return still.getvalue()[RIFF_HEADER_SIZE:]


def _chunk(tag: bytes, body: bytes) -> bytes:
    return tag + len(body).to_bytes(4, "little") + body


def _uint24s(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(3, "little") for number in numbers)
