"""H.264 at a constant rate, in the form that slide programs and browsers play."""

from fractions import Fraction
from io import BytesIO
from itertools import count

import numpy as np
from PIL import Image

from neuroreel_engine.drawing.formats.animation import Animation

# ITU-R BT.709 in its limited range: (Y, Cb, Cr) = OFFSET + MATRIX · (R, G, B)
MATRIX = np.array(
    [[0.1826, 0.6142, 0.0620], [-0.1006, -0.3386, 0.4392], [0.4392, -0.3989, -0.0403]]
)
OFFSET = np.array([16, 128, 128])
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

    # Convert the palette to YCbCr once, so that each pixel needs only a table lookup.
    tables = np.zeros((3, 256), np.uint8)
    tables[:, : len(animation.colors)] = (OFFSET + animation.colors @ MATRIX.T).round().T
    to_luma, to_blue, to_red = map(bytes, tables)
    file, numbers = BytesIO(), count()
    with av.open(file, "w", format="mp4") as container:
        # Color is stored for each 2 × 2 block, so an odd side gains a pixel.
        width, height = size = (
            animation.width + animation.width % 2,
            animation.height + animation.height % 2,
        )
        rate = Fraction(1000, animation.frame_ms)
        stream = container.add_stream(
            "libx264", rate, OPTIONS, width=width, height=height, pix_fmt="yuv420p"
        )
        for pixels, beats in animation.frames:
            indices = np.pad(pixels, [(0, side % 2) for side in pixels.shape], "edge").tobytes()
            chroma = (
                Image.frombuffer("L", size, indices.translate(table)).reduce(2).tobytes()
                for table in (to_blue, to_red)
            )
            planes = np.frombuffer(b"".join([indices.translate(to_luma), *chroma]), np.uint8)
            frame = av.VideoFrame.from_ndarray(planes.reshape(-1, width), format="yuv420p")
            for _ in range(beats):
                frame.pts = next(numbers)
                container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return file.getvalue()
