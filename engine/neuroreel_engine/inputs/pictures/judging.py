"""Tells a photograph from a drawing, whether that is dark on light or light on dark.

A drawing is strokes, bold edges and flat fills, perhaps in uneven light. A photograph also has
faint detail away from those: shading, or specks such as stars and sand.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy import ndimage

from neuroreel_engine.arrays import Flags, Singles
from neuroreel_engine.inputs.pictures.photographs import as_levels
from neuroreel_engine.inputs.pictures.sizes import Shape, fitted
from neuroreel_engine.inputs.pictures.thresholding import otsu

_LEAST_SIDE = 12  # A smaller picture is too coarse to judge.
_STROKE = 9  # pixels; a narrower mark is a stroke
# On the scale from black to white: paper in poor light, a bold edge, and three small steps.
_PAPER, _FULL_CONTRAST, _FLAT, _GRAIN, _SPECK = 0.55, 0.35, 0.006, 0.008, 0.033
_MOST_SHADING, _MOST_SPECKS = 0.018, 20  # in a drawing


def is_photograph(image: Image.Image, size: Shape) -> bool:
    """`size` is the picture's own, before decoding reduced it."""
    coarse, fine = (fitted(size, (min(size[0], side), min(size[1], side))) for side in (128, 256))
    if min(coarse) < _LEAST_SIDE or image.getcolors(2):  # Two colors are two tones already.
        return False
    return _shading(image, coarse) > _MOST_SHADING or _specks(image, fine) > _MOST_SPECKS


def _shading(image: Image.Image, shape: Shape) -> float:
    """Return the share of the detail that is left when the dark strokes, or the light, are gone."""
    gray, edges, strongest, is_uneven = _survey(image, shape)
    left = []
    for ground in ndimage.grey_closing(gray, _STROKE), ndimage.grey_opening(gray, _STROKE):
        nearby = ndimage.maximum_filter(ndimage.morphological_gradient(ground, 3), 3)
        slopes = np.hypot(_short_slopes(ground), _short_slopes(ground.T).T)
        left.append((slopes[is_uneven & (nearby < 0.65 * strongest)] - _GRAIN).clip(0).sum())
    # A busy texture must not pass for many strokes.
    return float(min(left) / (edges.size * min(edges.mean(), strongest / 4) or 1))


def _specks(image: Image.Image, shape: Shape) -> int:
    """Count the pixels that stand out from a ring around them, with no bold edge near."""
    gray, edges, strongest, is_uneven = _survey(image, shape)
    if otsu(gray)[1] > 0.9:  # Two tones keep nearly all of the picture, so its specks are noise.
        return 0
    counted = is_uneven & (ndimage.maximum_filter(edges, 5) < strongest / 3)
    ring = np.pad(np.zeros((3, 3), bool), 1, constant_values=True)
    around = sliding_window_view(np.pad(gray, 2, "edge"), ring.shape)[counted][:, ring]
    steps = around.T - gray[counted]
    return int(np.count_nonzero(np.maximum(steps.min(axis=0), -steps.max(axis=0)) > _SPECK))


def _survey(image: Image.Image, shape: Shape) -> tuple[Singles, Singles, float, Flags]:
    """Return a gray copy, its edges, the strongest of them, and where no flat fill is near."""
    gray = as_levels(image.resize(shape[::-1], Image.Resampling.BOX), shape, in_color=False)
    edges = ndimage.morphological_gradient(gray, 3)
    strongest = float(np.quantile(edges, 0.999)) or 1
    # A dim photograph has dim detail. Under faint pencil, the paper keeps all its grain.
    gain = max(1, _FULL_CONTRAST / strongest) if np.median(gray) < _PAPER else 1
    is_uneven = ndimage.minimum_filter(gain * edges, 7) > _FLAT
    return gain * gray, gain * edges, gain * strongest, is_uneven


def _short_slopes(gray: Singles) -> Singles:
    """Return the slopes along the rows, less those that go on for long, which are uneven light."""
    slopes = np.pad(np.diff(gray, append=gray[:, -1:]), [(0, 0), (_STROKE, _STROKE)], "edge")
    light = ndimage.median_filter(slopes.ravel(), 2 * _STROKE + 1)  # much faster as one row
    short: Singles = (slopes - light.reshape(slopes.shape))[:, _STROKE:-_STROKE]
    return short
