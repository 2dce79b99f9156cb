"""Decodes a picture of any mode, depth and orientation to shades of gray."""

import io
import math
import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.pictures.grayscale import as_gray
from neuroreel_engine.inputs.pictures.sizes import Shape
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import quote

FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")

_STRIP_PIXELS = 2**22
_QUARTER_TURNS = (5, 6, 7, 8)  # EXIF orientations that swap width and height
_PNG_METADATA = re.compile(rb"eXIf|Raw profile type exif|XML:com.adobe.xmp")
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError, OverflowError, struct.error)


@dataclass(frozen=True)
class Picture:
    name: str
    data: bytes
    pointer: str

    def measure(self, limits: Limits) -> Shape:
        """Return the upright height and width, from the header if it says enough."""
        with self._open(limits) as image:
            # To find a PNG's EXIF data Pillow decodes it all, which is wasted if there is none.
            is_bare_png = image.format == "PNG" and not _PNG_METADATA.search(self.data)
            is_turned = not is_bare_png and _is_turned(image)
            return (image.width, image.height) if is_turned else (image.height, image.width)

    def decode(self, least: Shape, limits: Limits) -> tuple[Image.Image, bool]:
        """Return the upright picture in gray, shrunk to no less than `least` if it is larger.

        The second value tells whether the file has further frames.
        """
        with self._open(limits) as image:
            # A phone's JPEG may carry a depth map or a preview as a second frame.
            has_more = image.format != "MPO" and getattr(image, "is_animated", False)
            image.draft(None, least if _is_turned(image) else least[::-1])
            ImageOps.exif_transpose(image, in_place=True)
            return as_gray(_shrink(image, least)), has_more

    @contextmanager
    def _open(self, limits: Limits) -> Iterator[Image.Image]:
        name = quote(self.name)
        try:
            with _open_quietly(self.data) as image:
                limits.enforce("max_picture_pixels", image.width * image.height)
                yield image
        except InputError as error:
            raise InputError(f"{name} is too large. {error}", self.pointer) from None
        except Image.DecompressionBombError:
            most = min(limits.max_picture_pixels, 2 * (Image.MAX_IMAGE_PIXELS or 0))
            raise InputError(
                f"{name} is too large: the limit is {most:,} pixels in a picture. Scale it down.",
                self.pointer,
            ) from None
        except UnidentifiedImageError:
            raise InputError(
                f"{name} is {'not a picture that can be read' if self.data else 'empty'}. Save "
                "the picture as PNG, JPEG, GIF, WebP, BMP or TIFF.",
                self.pointer,
            ) from None
        except _DAMAGE as error:
            raise InputError(
                f"{name} is damaged or cut short ({error}). Save it and upload it again.",
                self.pointer,
            ) from error


def picture_format(data: bytes) -> str | None:
    """Name the format, if these bytes are a picture."""
    with suppress(Image.DecompressionBombError, *_DAMAGE), _open_quietly(data) as image:
        return image.format
    return None


@contextmanager
def _open_quietly(data: bytes) -> Iterator[Image.Image]:
    # Pillow warns of odd metadata, which does not matter, and of size, which has its own limit.
    with (
        warnings.catch_warnings(action="ignore"),
        Image.open(io.BytesIO(data), formats=FORMATS) as image,
    ):
        yield image


def _is_turned(image: Image.Image) -> bool:
    if image.format == "TIFF":  # Pillow gives its size upright
        return False
    return image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS


def _shrink(image: Image.Image, least: Shape) -> Image.Image:
    """Convert to F, L, RGB or RGBA and average down, in strips so as to hold no second copy."""
    down, across = max(1, image.height // least[0]), max(1, image.width // least[1])
    if image.mode.startswith(("I", "F")):
        mode = "F"
    elif image.has_transparency_data:
        mode = "RGBA"
    else:
        mode = "L" if image.mode in ("1", "L") else "RGB"
    small = Image.new(mode, (math.ceil(image.width / across), math.ceil(image.height / down)))
    step = down * max(1, _STRIP_PIXELS // (image.width * down))
    for top in range(0, image.height, step):
        strip = image.crop((0, top, image.width, min(top + step, image.height)))
        strip = (
            Image.fromarray(np.asarray(strip, np.float32)) if mode == "F" else strip.convert(mode)
        )
        small.paste(strip.reduce((across, down)), (0, top // down))
    return small
