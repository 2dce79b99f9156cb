"""The picture formats that can be read, and how to recognize them."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from PIL import Image

FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
FORMAT_NAMES = "PNG, JPEG, GIF, WebP, AVIF, BMP or TIFF"
# What Pillow raises for a damaged file.
DECODING_ERRORS = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    TypeError,
    OverflowError,
    RuntimeError,
    struct.error,
)


def picture_format(data: bytes) -> str | None:
    """Return the name of the format, or None if these bytes do not open as a picture."""
    with suppress(Image.DecompressionBombError, *DECODING_ERRORS), open_image(data) as image:
        return image.format
    return None


@contextmanager
def open_image(data: bytes) -> Iterator[Image.Image]:
    """Read the picture's header. Pillow decodes the pixels only when they are used."""
    # Pillow warns about odd metadata, which does not matter, and size, which has its own limit.
    with (
        warnings.catch_warnings(action="ignore"),
        Image.open(io.BytesIO(data), formats=FORMATS) as image,
    ):
        yield image
