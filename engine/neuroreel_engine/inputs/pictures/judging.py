"""Tells a photograph from a drawing.

A drawing is thin strokes and bold edges on a plain ground, perhaps in uneven light. Take all of
those away, and a photograph still has detail left.
"""

import numpy as np
from PIL import Image
from scipy import ndimage

from neuroreel_engine.arrays import Singles
from neuroreel_engine.inputs.pictures.photographs import LUMA, as_levels
from neuroreel_engine.inputs.pictures.sizes import Shape, fitted

_JUDGED_SIDE, _LEAST_SIDE = 128, 12  # A smaller picture is too coarse to judge.
_STROKE = 9  # pixels; a narrower mark is thin
_BOLD = 0.65  # of the picture's strongest edges
# On the scale from black to white: three slopes, and the gray of paper in poor light.
_FLAT, _GRAIN, _PAPER_GRAIN, _PAPER = 0.002, 0.0075, 0.01, 0.62
_MOST_LEFT = 0.018  # of a drawing's detail


def is_photograph(image: Image.Image, size: Shape) -> bool:
    """`size` is the picture's own, before decoding reduced it."""
    shape = fitted(size, (min(size[0], _JUDGED_SIDE), min(size[1], _JUDGED_SIDE)))
    if min(shape) < _LEAST_SIDE or image.getcolors(2):  # Two colors are two tones already.
        return False
    small = image.resize(shape[::-1], Image.Resampling.BOX)
    gray = as_levels(small, shape, in_color=False)
    edges = ndimage.morphological_gradient(gray, 3)
    strongest = float(np.quantile(edges, 0.999))
    # A dim photograph has dim grain too.
    grain = _PAPER_GRAIN if np.median(gray) > _PAPER else min(_GRAIN, strongest / 20)
    left = _detail_left(gray, edges, strongest, grain)
    # Light marks are strokes too if nearly all are bold, or long. Stars and cells are neither.
    boldest_nearby = ndimage.maximum_filter(edges, 5)[edges >= strongest / 8]
    if np.mean(boldest_nearby > strongest / 2) > 0.85 or _share_in_long_marks(gray) > 0.92:
        left = min(left, _detail_left(-gray, edges, strongest, grain))
    # A busy texture must not pass for many strokes.
    detail = edges.size * min(float(edges.mean()), strongest / 4)
    return left > _MOST_LEFT * detail or _has_rich_color(as_levels(small, shape, True))


def _detail_left(gray: Singles, edges: Singles, strongest: float, grain: float) -> float:
    """Add up the slopes that are not dark strokes, bold edges, flat fills, light or grain."""
    ground = ndimage.grey_closing(gray, _STROKE)
    slopes = [np.diff(ground, axis=axis, append=ground.take([-1], axis)) for axis in (0, 1)]
    for axis, slope in enumerate(slopes):  # Uneven light is a slope that goes on for long.
        slope -= ndimage.median_filter(slope, 2 * _STROKE + 1, mode="nearest", axes=[axis])
    nearby = ndimage.maximum_filter(ndimage.morphological_gradient(ground, 3), 5)
    is_soft = (nearby < _BOLD * strongest) & (ndimage.minimum_filter(edges, 5) > _FLAT)
    return float(np.maximum(np.hypot(*slopes)[is_soft] - grain, 0).sum())


def _share_in_long_marks(gray: Singles) -> float:
    """Return how much of the light of thin marks is in lines, and not in dots."""
    light = ndimage.white_tophat(gray, _STROKE)
    marks, _ = ndimage.label(light > np.quantile(light, 0.999) / 4, np.ones((3, 3)))
    is_long = [max(marks[box].shape) > _STROKE for box in ndimage.find_objects(marks)]
    amounts = np.bincount(marks.ravel(), light.ravel())[1:]
    return float(amounts @ is_long / (amounts.sum() or 1))


def _has_rich_color(levels: Singles) -> bool:
    """Tell whether much of the picture is in deep, uneven color: neither paper nor a flat fill."""
    if levels.ndim == 2:
        return False
    gray = levels @ LUMA
    is_deep = np.ptp(levels, axis=2) > np.maximum(0.4 * levels.max(axis=2), 0.02)
    slope = ndimage.morphological_gradient(gray, 3)
    return bool(np.mean(is_deep & (gray < _PAPER) & (slope > _FLAT) & (slope < 0.1)) > 0.4)
