"""The picture formats that can be read, and how to recognize them."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.util import find_spec

from PIL import Image

FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
FORMAT_NAMES = "PNG, JPEG, GIF, WebP, AVIF, BMP or TIFF"
_HEIC_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1")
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


def is_heic(data: bytes) -> bool:
    return data[4:12] in _HEIC_BRANDS


def reads_heic() -> bool:
    """The `heic` extra is optional, because its wheels are under the GPL."""
    return find_spec("pillow_heif") is not None


def picture_format(data: bytes) -> str | None:
    """Return the name of the format, or None if these bytes do not open as a picture."""
    with suppress(Image.DecompressionBombError, *DECODING_ERRORS), open_image(data) as image:
        return image.format
    return None


@contextmanager
def open_image(data: bytes) -> Iterator[Image.Image]:
    """Read the picture's header. Pillow decodes the pixels only when they are used."""
    formats: tuple[str, ...] = FORMATS
    if is_heic(data) and reads_heic():
        import_module("pillow_heif").register_heif_opener(thumbnails=False, decode_threads=1)
        formats += ("HEIF",)
    # Pillow warns about odd metadata, which does not matter, and size, which has its own limit.
    with (
        warnings.catch_warnings(action="ignore"),
        Image.open(io.BytesIO(data), formats=formats) as image,
    ):
        yield image
