"""Marks that are made of lines, and so look the same on every surface."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.theme import Color

CROSS = np.array([(-1, -1), (1, 1), (np.nan, np.nan), (-1, 1), (1, -1), (np.nan, np.nan)])
DASH_SHARE = 0.55  # of the distance from one dash to the next
MOST_DASHES = 2000


def paint_crosses(
    surface: Surface, points: ArrayLike, color: Color, radius: float, width: float = 0
) -> None:
    """Paint a cross on each point. Unless it is given, the lines' width suits the radius."""
    ends = np.reshape(points, (-1, 1, 2)) + CROSS * radius
    surface.lines(ends.reshape(-1, 2), color, width or max(radius * 0.3, 1))


def dashed(points: ArrayLike, length: float) -> NDArray[np.float64]:
    """Return an unbroken line as dashes that start `length` pixels apart, for `Surface.lines`."""
    x, y = np.reshape(points, (-1, 2)).T
    along = np.r_[0, np.hypot(np.diff(x), np.diff(y)).cumsum()]
    length = max(length, along[-1] / MOST_DASHES)
    steps = np.array([0, DASH_SHARE / 2, DASH_SHARE, np.nan]) * length
    places = (np.arange(0, along[-1], length)[:, None] + steps).ravel()
    return np.column_stack([np.interp(places, along, x), np.interp(places, along, y)])
