"""Tells a photograph from a drawing, fits it to a shape, finds paint, and cuts it to two tones."""

import numpy as np
from PIL import Image
from scipy import ndimage

from neuroreel_engine.arrays import Flags, Singles
from neuroreel_engine.inputs.pictures.arrays import white_of
from neuroreel_engine.inputs.pictures.sizes import Shape, center_crop, fitted
from neuroreel_engine.inputs.pictures.thresholding import otsu

LUMA = np.array([0.299, 0.587, 0.114], np.float32)

_JUDGED_SIDE, _LEAST_SIDE = 96, 12  # a smaller picture is too coarse to judge
_LEAST_SHADING = 0.008
_PAPER = 0.62  # the gray of paper in poor light
# Differences of tone, as shares of the picture's contrast.
_VISIBLE, _EDGE = 0.03, 0.4


def is_photograph(image: Image.Image) -> bool:
    return shading(image) > _LEAST_SHADING or _has_rich_color(image)


def _has_rich_color(image: Image.Image) -> bool:
    """Tell whether much of the picture is in deep color that is neither a flat fill nor paper."""
    if not image.mode.startswith("RGB") or min(image.size) < _LEAST_SIDE:
        return False
    shape = min(image.height, _JUDGED_SIDE), min(image.width, _JUDGED_SIDE)
    levels = as_levels(image.resize(shape[::-1], Image.Resampling.BOX), shape, in_color=True)
    gray = levels @ LUMA
    is_deep = np.ptp(levels, axis=2) > np.maximum(0.4 * levels.max(axis=2), 0.02)
    slope = ndimage.morphological_gradient(gray, 3)
    return bool(np.mean(is_deep & (gray < _PAPER) & (slope > 0.002) & (slope < 0.1)) > 0.4)


def shading(image: Image.Image) -> float:
    """Return the share of the picture that has soft bumps of tone, once thin strokes are erased.

    Without its strokes a drawing is paper, fills, edges and shadows. A median keeps all of those,
    but smooths away the bumps of a photograph.
    """
    size = image.height, image.width
    shape = fitted(size, (min(size[0], _JUDGED_SIDE), min(size[1], _JUDGED_SIDE)))
    if min(shape) < _LEAST_SIDE:
        return 0
    gray = as_levels(image.resize(shape[::-1], Image.Resampling.BOX), shape, in_color=False)
    # A blank backdrop does not count, so that an object on white is judged by itself.
    used = max(float(np.mean(ndimage.morphological_gradient(gray, 3) > 0.002)), 0.3)
    # On what may be paper or a black ground, wider strokes are erased, and faint grain is ignored.
    middle, contrast = float(np.median(gray)), float(np.ptp(gray))
    has_ground = middle > _PAPER or (middle < 0.05 and contrast > 0.5)
    gray /= max(contrast, 0.7 if has_ground else 0.08)
    shares = []
    for erase in (ndimage.grey_closing, ndimage.grey_opening):  # dark strokes, then light ones
        smooth = rest = erase(gray, 7 if has_ground else 5)
        for window in ((1, 7), (7, 1)):
            smooth = ndimage.median_filter(smooth, window, mode="nearest")
        is_calm = ndimage.maximum_filter(ndimage.morphological_gradient(rest, 3), 3) < _EDGE
        shares.append(np.mean(is_calm & (np.abs(rest - smooth) > _VISIBLE)))
    return float(min(shares)) / used


def as_levels(image: Image.Image, shape: Shape, in_color: bool, hide: bool = False) -> Singles:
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
    levels: Singles = np.divide(np.asarray(image), np.float32(white), dtype=np.float32)
    if hidden is not None:
        levels[hidden] = np.nan
    return levels.clip(0, 1, out=levels) if image.mode == "F" else levels


def without_paint(levels: Singles) -> Singles:
    """Hide areas of pure black or white, unless little else is left.

    Such paint matches a stored night sky perfectly, and would outvote the blurred rest of a JPEG.
    """
    paint, channels = np.zeros(levels.shape[:2], bool), np.moveaxis(np.atleast_3d(levels), 2, 0)
    for is_pure in (channels < 0.02, channels > 0.98):
        paint |= ndimage.minimum_filter(np.logical_and.reduce(list(is_pure)), 5)
    kept = levels.copy()
    if np.mean(~paint & ~np.isnan(channels[0])) >= 0.05:
        kept[paint] = np.nan
    return kept


def has_color(levels: Singles) -> bool:
    """A gray picture in a color file may be off by a level or two."""
    return levels.ndim == 3 and bool((np.abs(levels[..., ::2] - levels[..., 1:2]) > 0.01).any())


def cut_level(gray: Singles) -> float:
    """Return the level that best parts a photograph into dark, which is on, and light."""
    return otsu(gray)[0] if np.ptp(gray) else 0.5


def cut_like_stored(gray: Singles, stored: Flags, cuts: Singles) -> Flags:
    """Cut a cue at the level of the stored photograph that it then agrees with most.

    Paint is flat, so flat areas have no say in the choice, and do not change how the rest is read.
    """
    counted = (ndimage.morphological_gradient(np.nan_to_num(gray), 3) > 0) & ~np.isnan(gray)
    seen = gray[counted]
    agreement = [
        np.count_nonzero((seen <= cut) == bits[counted])
        for bits, cut in zip(stored, cuts, strict=True)
    ]
    dark: Flags = gray <= cuts[np.argmax(agreement)]
    return dark
