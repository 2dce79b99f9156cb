"""Turns a decoded picture into values from 0 (black) to 1."""

import numpy as np
from PIL import Image

from neuroreel_engine.arrays import Singles
from neuroreel_engine.inputs.pictures.arrays import white_of
from neuroreel_engine.inputs.pictures.sizes import Shape

LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def as_levels(image: Image.Image, shape: Shape, in_color: bool, hide: bool = False) -> Singles:
    """Scale the picture to `shape`.

    A transparent part is white or, with `hide`, NaN. The image has mode F, L, RGB or RGBA.
    """
    white = 255.0
    if image.mode == "F":
        values = np.nan_to_num(np.asarray(image), posinf=0, neginf=0)
        values = values - min(values.min(), 0)
        image, white = Image.fromarray(values), white_of(float(values.max()))
    image = image.resize(shape[::-1], Image.Resampling.HAMMING)
    hidden = None
    if image.mode == "RGBA" and hide:
        hidden = np.asarray(image.getchannel("A")) < 128
    elif image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    if image.mode.startswith("RGB"):
        image = image.convert("RGB" if in_color else "L")
    levels: Singles = np.divide(np.asarray(image), np.float32(white), dtype=np.float32)
    if hidden is not None:
        levels[hidden] = np.nan
    return levels.clip(0, 1, out=levels) if image.mode == "F" else levels


def has_color(levels: Singles) -> bool:
    """A gray picture in a color file may be off by a level or two."""
    return levels.ndim == 3 and bool((np.abs(levels[..., ::2] - levels[..., 1:2]) > 0.01).any())
