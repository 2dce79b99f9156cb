"""Decodes a picture of any mode, depth and orientation."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.pictures.formats import (
    DECODING_ERRORS,
    FORMAT_NAMES,
    is_heic,
    open_image,
    reads_heic,
)
from neuroreel_engine.inputs.pictures.sizes import Shape, center_crop
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import quote

_STRIP_PIXELS = 2**22
# What undoes each EXIF orientation. `ImageOps.exif_transpose` also writes the other tags anew,
# which fails on any tag of an unusual type.
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_QUARTER_TURNS = (5, 6, 7, 8)  # The orientations that swap width and height
_PNG_METADATA = (b"eXIf", b"Raw profile type exif", b"XML:com.adobe.xmp")


@dataclass(frozen=True)
class Picture:
    """A picture file that is not yet decoded."""

    name: str
    data: bytes
    pointer: str  # the JSON pointer that errors name

    def measure(self, limits: Limits) -> Shape:
        """Return the upright height and width, without decoding the pixels if possible."""
        with self._open(limits) as image:
            # To find a PNG's EXIF data Pillow decodes it all, which is wasted if there is none.
            is_bare_png = image.format == "PNG" and not any(
                key in self.data for key in _PNG_METADATA
            )
            is_rotated = not is_bare_png and _orientation(image) in _QUARTER_TURNS
            return (image.width, image.height) if is_rotated else (image.height, image.width)

    def decode(
        self, min_shape: Shape, limits: Limits, proportions: Shape | None
    ) -> tuple[Image.Image, bool]:
        """Return the upright picture, cropped to any `proportions`, and whether more frames follow.

        Each side is reduced by itself, but not below `min_shape`. The mode is F, L, RGB or RGBA.
        """
        with self._open(limits) as image:
            # A phone's JPEG may carry a depth map or a preview as a second frame.
            has_more_frames = image.format != "MPO" and getattr(image, "is_animated", False)
            orientation = _orientation(image)
            image.draft(None, min_shape if orientation in _QUARTER_TURNS else min_shape[::-1])
            if orientation in _UPRIGHT:
                image = image.transpose(_UPRIGHT[orientation])
            small = _shrink(center_crop(image, proportions), min_shape)
            return _in_srgb(small, image.info.get("icc_profile")), has_more_frames

    @contextmanager
    def _open(self, limits: Limits) -> Iterator[Image.Image]:
        name = quote(self.name)
        try:
            with open_image(self.data) as image:
                limits.enforce("max_picture_pixels", image.width * image.height)
                yield image
        except InputError as error:
            raise InputError(f"{name} is too large. {error}", self.pointer) from None
        except Image.DecompressionBombError:
            limit = min(limits.max_picture_pixels, 2 * (Image.MAX_IMAGE_PIXELS or 0))
            raise InputError(
                f"{name} is too large: the limit is {limit:,} pixels in a picture. Scale it down.",
                self.pointer,
            ) from None
        except UnidentifiedImageError:
            if is_heic(self.data) and not reads_heic():
                raise InputError(
                    f'{name} is a HEIC picture, which needs Neuroreel\'s "heic" extra. Install '
                    "that, or save the picture as JPEG.",
                    self.pointer,
                ) from None
            raise InputError(
                f"{name} is {'not a picture that can be read' if self.data else 'empty'}. Save "
                f"the picture as {FORMAT_NAMES}.",
                self.pointer,
            ) from None
        except DECODING_ERRORS as error:
            raise InputError(
                f"{name} is damaged or cut short ({error}). Save it and upload it again.",
                self.pointer,
            ) from error


def _orientation(image: Image.Image) -> int:
    if image.format == "TIFF":  # Pillow turns it upright by itself
        return 1
    orientation: int = image.getexif().get(ExifTags.Base.Orientation, 1)
    return orientation


def _shrink(image: Image.Image, min_shape: Shape) -> Image.Image:
    """Convert to F, L, RGB, RGBA or CMYK and reduce. Working in strips avoids a second copy."""
    y_factor, x_factor = max(1, image.height // min_shape[0]), max(1, image.width // min_shape[1])
    if image.mode.startswith(("I", "F")):
        mode = "F"
    elif image.has_transparency_data:
        mode = "RGBA"
    else:
        mode = {"1": "L", "L": "L", "CMYK": "CMYK"}.get(image.mode, "RGB")
    small = Image.new(mode, (math.ceil(image.width / x_factor), math.ceil(image.height / y_factor)))
    step = y_factor * max(1, _STRIP_PIXELS // (image.width * y_factor))
    for top in range(0, image.height, step):
        strip = image.crop((0, top, image.width, min(top + step, image.height)))
        strip = (
            Image.fromarray(np.asarray(strip, np.float32)) if mode == "F" else strip.convert(mode)
        )
        small.paste(strip.reduce((x_factor, y_factor)), (0, top // y_factor))
    return small


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Apply the color profile. One that is damaged or does not fit is ignored, as in a browser."""
    mode = "RGB" if image.mode == "CMYK" else image.mode
    if profile and mode != "F":
        with suppress(ImageCms.PyCMSError, *DECODING_ERRORS):
            image = _to_srgb(profile, image.mode).apply(image)
    return image if image.mode == mode else image.convert(mode)


@lru_cache(maxsize=2)  # The pictures of one camera share a profile.
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform:
    srgb = ImageCms.createProfile("sRGB")
    return ImageCms.buildTransform(
        io.BytesIO(profile), srgb, mode, mode if mode == "RGBA" else "RGB"
    )
