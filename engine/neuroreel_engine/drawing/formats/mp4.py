"""H.264 at a constant rate, in the form that slide programs and browsers play."""

from fractions import Fraction
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numba import njit
from numpy import uintp
from numpy.typing import NDArray

from neuroreel_engine.drawing.formats.animation import Animation, Colors, Pixels

OPTIONS = {
    "preset": "superfast",
    "crf": "18",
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
    # FFmpeg moves the index to the front by opening the file again, so the file needs a name.
    with TemporaryDirectory() as folder:
        file = Path(folder, "video.mp4")
        with av.open(file, "w", options={"movflags": "faststart"}) as container:
            stream = container.add_stream(
                "libx264", rate, OPTIONS, width=width, height=height, pix_fmt="yuv420p"
            )
            for pixels, beats in animation.frames:
                planes = _ycbcr(pixels, animation.colors)
                frame = av.VideoFrame.from_numpy_buffer(planes, format="yuv420p")
                for _ in range(beats):
                    frame.pts = next(numbers)
                    container.mux(stream.encode(frame))
            container.mux(stream.encode())
        return file.read_bytes()


def _ycbcr(pixels: Pixels, colors: Colors) -> NDArray[np.uint8]:
    """Return the planes of luma, blue and red, one after the other, as rows of the full width."""
    if any(side % 2 for side in pixels.shape):
        pixels = np.pad(pixels, [(0, side % 2) for side in pixels.shape], "edge")
    height, width = pixels.shape
    planes = np.empty((height * 3 // 2, width), np.uint8)
    table = None if colors is None else colors @ np.array([1, 1 << 8, 1 << 16], np.uint32)
    _convert(pixels, table, planes[:height], planes[height:].reshape(2, height // 2, width // 2))
    return planes


@njit(cache=True, nogil=True)
def _convert(pixels: Pixels, table: Any, luma: Pixels, chroma: Pixels) -> None:
    """Convert by ITU-R BT.709, in its limited range. The factors are multiplied by 2¹⁶."""
    for row in range(len(pixels) // 2):
        for column in range(pixels.shape[1] // 2):
            reds = greens = blues = np.int64(0)
            for corner in range(4):
                at = uintp(2 * row + corner // 2), uintp(2 * column + corner % 2)
                color = np.int64(pixels[at] if table is None else table[pixels[at]])
                red, green, blue = color & 255, color >> 8 & 255, color >> 16 & 255
                luma[at] = 16 + (11966 * red + 40254 * green + 4064 * blue + 2**15 >> 16)
                reds, greens, blues = reds + red, greens + green, blues + blue
            chroma[0, row, column] = 128 + (
                28784 * blues - 6596 * reds - 22188 * greens + 2**17 >> 18
            )
            chroma[1, row, column] = 128 + (
                28784 * reds - 26145 * greens - 2639 * blues + 2**17 >> 18
            )
