"""H.264 at a constant rate, in the form that slide programs and browsers play."""

from fractions import Fraction
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable
from numpy import uintp
from numpy.typing import NDArray

from neuroreel_engine.arrays import Bytes
from neuroreel_engine.drawing.formats.animation import Animation, Frame, Pixels
from neuroreel_engine.drawing.threads import in_background

OPTIONS = {
    # Slower presets give the same quality in a file a quarter smaller, in three times the time.
    "preset": "ultrafast",
    "qp": "19",
    "threads": "1",
    "colorspace": "bt709",
    "color_primaries": "bt709",
    "color_trc": "iec61966-2-1",
    "color_range": "tv",
}


def write_mp4(animation: Animation) -> bytes:
    import av  # an optional extra

    # Color is stored for each 2 × 2 block, so an odd side gains a pixel.
    width, height = (side + side % 2 for side in (animation.width, animation.height))
    rate, numbers = Fraction(1000, animation.frame_ms), count()
    table = None if animation.colors is None else _ycbcr(*animation.colors.T.astype(np.int64, "C"))
    # FFmpeg moves the index to the front by opening the file again, so the file needs a name.
    with TemporaryDirectory() as folder:
        file = Path(folder, "video.mp4")
        with av.open(file, "w", options={"movflags": "faststart"}) as container:
            stream = container.add_stream(
                "libx264", rate, OPTIONS, width=width, height=height, pix_fmt="yuv420p"
            )

            def encode(frame: Frame) -> None:
                picture = av.VideoFrame.from_numpy_buffer(frame.pixels, format="yuv420p")
                for _ in range(frame.beats):
                    picture.pts = next(numbers)
                    container.mux(stream.encode(picture))

            frames = (Frame(_planes(pixels, table), beats) for pixels, beats in animation.frames)
            list(in_background(encode, frames))
            container.mux(stream.encode())
        return file.read_bytes()


def _planes(pixels: Pixels, table: NDArray[np.int64] | None) -> Bytes:
    """Return the planes of luma, blue and red, one after the other, as rows of the full width."""
    if any(side % 2 for side in pixels.shape):
        pixels = np.pad(pixels, [(0, side % 2) for side in pixels.shape], "edge")
    height, width = pixels.shape
    planes = np.empty((height * 3 // 2, width), np.uint8)
    _convert(pixels, table, planes[:height], planes[height:].reshape(2, height // 2, width // 2))
    return planes


@register_jitable
def _ycbcr(red: Any, green: Any, blue: Any) -> Any:
    """Convert by ITU-R BT.709, in its limited range. The factors are multiplied by 2¹⁶.

    The result holds luma, blue and red in fields of 16 bits, so that one sum adds all three.
    Blue and red are multiplied by 16, to be rounded only after that sum.
    """
    luma = 16 + (11966 * red + 40254 * green + 4064 * blue + 2**15 >> 16)
    blueness = 2048 + (28784 * blue - 6596 * red - 22188 * green + 2**11 >> 12)
    redness = 2048 + (28784 * red - 26145 * green - 2639 * blue + 2**11 >> 12)
    return luma | blueness << 16 | redness << 32


@register_jitable
def _color_of(pixel: Any, table: Any) -> Any:
    if table is None:  # Numba decides this when it compiles.
        return _ycbcr(pixel & 255, pixel >> 8 & 255, pixel >> 16 & 255)
    return table[uintp(pixel)]


@njit(cache=True, nogil=True)
def _convert(pixels: Pixels, table: Any, luma: Pixels, chroma: Pixels) -> None:
    for row in range(len(pixels) // 2):
        for column in range(pixels.shape[1] // 2):
            total = 0
            for corner in range(4):
                at = uintp(2 * row + corner // 2), uintp(2 * column + corner % 2)
                color = _color_of(np.int64(pixels[at]), table)
                luma[at], total = color & 255, total + color
            chroma[0, row, column] = (total >> 16 & 0xFFFF) + 32 >> 6
            chroma[1, row, column] = (total >> 32) + 32 >> 6
