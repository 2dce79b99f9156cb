"""From a stage's positions to pixels, counted from the plot's center with y upwards."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from neuroreel_engine.arrays import Floats

FIXED_WINDOW = 1.5
ROOM_FOR_GRID = 0.12  # On each side, as a share of the data's extent.
THINNEST = 0.3  # Data thinner than this share of its length is widened.
MOST_STRETCH = 8
LEAST_SPAN = 0.7  # The data fills at least this share of the room's width or height.


@dataclass(frozen=True)
class Camera:
    """`room` is half the size of the space that the data may take, along each axis."""

    center: Floats
    matrix: Floats
    stretch: float = 1

    def __call__(self, positions: Floats) -> Floats:
        return positions @ self.matrix - self.center @ self.matrix

    @classmethod
    def fixed(cls, room: Floats) -> Self:
        return cls(np.zeros(len(room)), np.diag(room / FIXED_WINDOW))

    @classmethod
    def fit(cls, points: Floats, grid: Floats, room: Floats) -> Self:
        """Frame all the points, and as much of the grid as leaves them large."""
        mean = points.mean(axis=0)
        # Never zoom in so far that rounding errors show.
        size = max(np.abs(points - mean).max(), 1e-11 * np.abs(mean).max(), 1e-100)
        flat = len(room) == 2
        matrix, stretch = _widening((points - mean) / size) if flat else (np.eye(3), 1)
        matrix = matrix / size
        low, high = bounds((points - mean) @ matrix)
        if len(grid):
            margin = ROOM_FOR_GRID * ((high - low) / room).max() * room
            grid_low, grid_high = bounds((grid - mean) @ matrix)
            low, high = grid_low.clip(low - margin, low), grid_high.clip(high, high + margin)
        zoom = 1 / max(((high - low) / (2 * room)).max(), 0.25 / room.max())
        return cls(mean + np.linalg.solve(matrix, (low + high) / 2), matrix * zoom, stretch)

    def across_shift(self, points: Floats, shift: Floats, room: Floats) -> tuple[Self, Self]:
        """Return the cameras before and after a shift.

        They are the same camera, zoomed out if necessary. If that would make the data small,
        the camera follows the part of the shift that does not fit.
        """
        low, high = bounds(self(points))
        half, slide = (high - low) / 2, shift @ self.matrix
        both, alone = ((half + np.abs(slide) / 2) / room).max(), (half / room).max()
        zoom = 1 / max(min(both, alone / LEAST_SPAN), 1)
        slack = (room / zoom - half).clip(0)
        seen = np.abs(slide) / 2
        share = min((slack[seen > 0] / seen[seen > 0]).min(initial=1), 1)
        middle = self.center + np.linalg.solve(self.matrix, (low + high) / 2)
        before = replace(self, center=middle + shift * share / 2, matrix=self.matrix * zoom)
        return before, replace(before, center=before.center + shift * (1 - share))


def bounds(points: Floats) -> tuple[Floats, Floats]:
    # By column, since NumPy is slow to reduce a tall, narrow array along its first axis.
    return np.array([c.min() for c in points.T]), np.array([c.max() for c in points.T])


class Zoom(NamedTuple):
    """A last change to one frame: multiply the pixels by `factor`, then add `x` and `y`."""

    factor: float = 1
    x: float = 0
    y: float = 0

    def __call__(self, pixels: Floats) -> Floats:
        if self == (1, 0, 0):
            return pixels
        moved = pixels * self.factor
        moved[:, 0] += self.x
        moved[:, 1] += self.y
        return moved


def keep_in_view(pixels: Floats, room: Floats, least_span: float = 0) -> Zoom:
    """Return the least change that keeps the pixels in the room, and filling `least_span` of it."""
    low, high = bounds(pixels[:, :2])
    middle, half = (low + high) / 2, (high - low) / 2
    span = (half / room).max()
    factor = np.clip(span, least_span, 1) / span if span > 1e-3 else 1
    slack = (room - half * factor).clip(0)
    return Zoom(factor, *(middle.clip(-slack, slack) - middle * factor))


def _widening(spread: Floats) -> tuple[Floats, float]:
    """Return a matrix that widens long, thin data, and by how much."""
    variances, axes = np.linalg.eigh(spread.T @ spread)
    thickness = np.sqrt(max(variances[0], 0) / (variances[-1] or 1))
    stretch = float(np.clip(THINNEST / thickness, 1, MOST_STRETCH)) if thickness > 1e-6 else 1
    return np.eye(len(axes)) + (stretch - 1) * np.outer(axes[:, 0], axes[:, 0]), stretch
