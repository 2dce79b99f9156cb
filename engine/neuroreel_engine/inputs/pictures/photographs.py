"""Tells a photograph from a drawing, fits it to a shape, and cuts it to two tones."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from neuroreel_engine.inputs.pictures.arrays import Levels, white_of
from neuroreel_engine.inputs.pictures.sizes import Shape, center_crop, fitted
from neuroreel_engine.inputs.pictures.thresholding import THUMBNAIL_SIDE, otsu

Bits = NDArray[np.bool_]

_LEAST_SHADING = 0.1
_LEAST_SIDE = 12  # a smaller picture is too coarse to judge


def is_photograph(image: Image.Image) -> bool:
    return shading(image) > _LEAST_SHADING


def shading(image: Image.Image) -> float:
    """Return the share of the picture in which the tone varies gently, once strokes are erased.

    Without its strokes a drawing is paper and flat fills, with sharp edges between them.
    """
    size = image.height, image.width
    shape = fitted(size, (min(size[0], THUMBNAIL_SIDE), min(size[1], THUMBNAIL_SIDE)))
    if min(shape) < _LEAST_SIDE:
        return 0
    gray = as_levels(image.resize(shape[::-1], Image.Resampling.BOX), shape, in_color=False)
    contrast = max(float(np.ptp(gray)), 0.1)
    shares = []
    for erase in (ndimage.grey_closing, ndimage.grey_opening):  # dark strokes, then light ones
        rest = erase(gray, 5)
        steps = ndimage.morphological_gradient(rest, 3) / contrast
        bends = np.abs(rest - ndimage.uniform_filter(rest, 5)) / contrast
        calm = ndimage.maximum_filter(steps, 3) < 0.25
        shares.append(np.mean(calm & (bends > 0.008)))
    return float(min(shares))


def as_levels(image: Image.Image, shape: Shape, in_color: bool, hide: bool = False) -> Levels:
    """Crop the picture to the proportions of `shape`, and scale it to that.

    A transparent part is white or, with `hide`, NaN. The image has mode F, L, RGB or RGBA.
    """
    white = 255.0
    if image.mode == "F":
        values = np.nan_to_num(np.asarray(image), posinf=0, neginf=0)
        values = values - min(values.min(), 0)
        image, white = Image.fromarray(values), white_of(float(values.max()))
    image = center_crop(image, shape).resize(shape[::-1], Image.Resampling.HAMMING)
    hidden = None
    if image.mode == "RGBA" and hide:
        hidden = np.asarray(image.getchannel("A")) < 128
    elif image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    if image.mode.startswith("RGB"):
        image = image.convert("RGB" if in_color else "L")
    levels: Levels = np.divide(np.asarray(image), np.float32(white), dtype=np.float32)
    if hidden is not None:
        levels[hidden] = np.nan
    return levels.clip(0, 1, out=levels) if image.mode == "F" else levels


def has_color(levels: Levels) -> bool:
    """A gray picture in a color file may be off by a level or two."""
    return levels.ndim == 3 and bool((np.abs(levels[..., ::2] - levels[..., 1:2]) > 0.01).any())


def cut_level(gray: Levels) -> float:
    """Return the level that best parts a photograph into dark, which is on, and light."""
    return otsu(gray)[0] if np.ptp(gray) else 0.5


def cut_like_stored(gray: Levels, stored: Bits, cuts: Levels) -> Bits:
    """Cut a cue at the level of the stored photograph that it then agrees with most.

    Paint is flat, so flat areas have no say in the choice, and do not change how the rest is read.
    """
    counted = (ndimage.morphological_gradient(np.nan_to_num(gray), 3) > 0) & ~np.isnan(gray)
    seen = gray[counted]
    agreement = [
        np.count_nonzero((seen <= cut) == bits[counted])
        for bits, cut in zip(stored, cuts, strict=True)
    ]
    dark: Bits = gray <= cuts[np.argmax(agreement)]
    return dark
