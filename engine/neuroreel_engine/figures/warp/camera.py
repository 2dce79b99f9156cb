"""From a stage's positions to pixels, counted from the plot's center with y upwards.

Pixels have the shape (n, dimensions), but are stored by columns: NumPy is slow along short rows.
"""

from dataclasses import dataclass, replace
from math import sqrt
from typing import NamedTuple, Self

import numpy as np

from neuroreel_engine.arrays import Floats, Indices

FIXED_WINDOW = 1.5
FARTHEST = 1e6  # Pixels.
ROOM_FOR_GRID = 0.12  # On each side, as a share of the data's extent.
THINNEST = 0.3  # Data thinner than this share of its length is widened.
MOST_STRETCH = 8
MOST_UNEVEN = 1.4  # In a picture by neighbors, the scale of one axis over that of the other.
LEAST_SPAN = 0.7  # The data fills at least this share of the room's width or height.
# The bulk is the rows without this share at each end of each axis. A row is an outlier if it lies
# further from the bulk than a share of the bulk's extent: more of it where rows are few.
TAIL, FENCE, FENCE_OF_FEW = 0.005, 0.22, 1
FEWEST_WITH_OUTLIERS = 20


@dataclass(frozen=True)
class Camera:
    """`room` is half the size of the space that the data may take, along each axis."""

    center: Floats
    matrix: Floats
    stretch: float = 1

    def __call__(self, positions: Floats) -> Floats:
        return mapped(positions, self.matrix) - self.center @ self.matrix

    def pixels(self, positions: Floats) -> Floats:
        """As calling it does, but positions that lie too far out to be drawn are moved in."""
        return self(positions).clip(-FARTHEST, FARTHEST)

    @classmethod
    def fixed(cls, room: Floats) -> Self:
        return cls(np.zeros(len(room)), np.diag(room / FIXED_WINDOW))

    @classmethod
    def fit(cls, points: Floats, grid: Floats, room: Floats, widens: bool = True) -> Self:
        """Frame all but the outliers, and as much of the grid as leaves the points large."""
        points = np.asfortranarray(points)
        inliers = _Bulk.of(points, room).inliers
        mean = inliers.sum(axis=0) / len(inliers)
        spread = inliers - mean
        # Never zoom in so far that rounding errors show.
        size = max(np.abs(spread).max(), 1e-11 * np.abs(mean).max(), 1e-100)
        widens = widens and len(room) == 2
        matrix, stretch = _widening(spread / size) if widens else (np.eye(len(room)), 1)
        matrix = matrix / size
        _, low, high, fence = _Bulk.of(mapped(points - mean, matrix), room)
        if len(grid):
            margin = ROOM_FOR_GRID * ((high - low) / room).max() * room
            grid_low, grid_high = bounds(mapped(np.asfortranarray(grid) - mean, matrix))
            low = np.maximum(np.minimum(grid_low, low), np.maximum(low - margin, fence[0]))
            high = np.minimum(np.maximum(grid_high, high), np.minimum(high + margin, fence[1]))
        zoom = 1 / max(((high - low) / (2 * room)).max(), 0.25 / room.max())
        return cls(mean + np.linalg.solve(matrix, (low + high) / 2), matrix * zoom, stretch)

    @classmethod
    def filling(cls, points: Floats, room: Floats) -> Self:
        """Frame places whose distances mean little, so that each axis may have its own scale."""
        _, low, high, _ = _Bulk.of(points, np.ones(len(room)))
        needs = (high - low) / (2 * room)
        needs = needs.clip(needs.max() / MOST_UNEVEN) if needs.any() else np.ones(len(room))
        return cls((low + high) / 2, np.diag(1 / needs))

    def across_shift(self, points: Floats, shift: Floats, room: Floats) -> tuple[Self, Self]:
        """Return the cameras before and after a shift.

        They are the same camera, zoomed out if necessary. If that would make the data small,
        the camera follows the part of the shift that does not fit.
        """
        _, low, high, _ = _Bulk.of(self(points), room)
        half, slide = (high - low) / 2, shift @ self.matrix
        both, alone = ((half + np.abs(slide) / 2) / room).max(), (half / room).max()
        zoom = 1 / max(min(both, alone / LEAST_SPAN), 1)
        slack = (room / zoom - half).clip(0)
        seen = np.abs(slide) / 2
        share = min((slack[seen > 0] / seen[seen > 0]).min(initial=1), 1)
        middle = self.center + np.linalg.solve(self.matrix, (low + high) / 2)
        before = replace(self, center=middle + shift * share / 2, matrix=self.matrix * zoom)
        return before, replace(before, center=before.center + shift * (1 - share))


def mapped(points: Floats, matrix: Floats) -> Floats:
    """Return `points @ matrix`, stored by columns."""
    return (matrix.T @ points.T).T


def bounds(points: Floats) -> tuple[Floats, Floats]:
    columns = np.ascontiguousarray(points.T)
    return columns.min(axis=1), columns.max(axis=1)


def held_at_edge(pixels: Floats, room: Floats) -> Indices:
    """Move the rows that lie outside the room straight in to its edge, and return them."""
    if (np.abs(bounds(pixels)) < room + 0.5).all():
        return np.empty(0, np.intp)
    (outside,) = np.nonzero((np.abs(pixels) > room + 0.5).any(axis=1))
    pixels[outside] /= (np.abs(pixels[outside]) / room).max(axis=1, keepdims=True)
    return outside


class _Bulk(NamedTuple):
    """The points that are no outliers, with the corners of the box around them."""

    inliers: Floats
    low: Floats
    high: Floats
    fence: tuple[Floats | float, Floats | float] = -np.inf, np.inf  # Beyond lie the outliers.

    @classmethod
    def of(cls, points: Floats, room: Floats) -> Self:
        ordered, tail = np.sort(points.T).T, int(TAIL * len(points))
        if len(points) < FEWEST_WITH_OUTLIERS:
            return cls(points, ordered[0], ordered[-1])
        low, high = ordered[max(tail, 1)], ordered[-1 - max(tail, 1)]
        if not (extent := max((high - low) / room)):  # A bulk on one spot gives no scale.
            return cls(points, ordered[0], ordered[-1])
        margin = (FENCE if tail else FENCE_OF_FEW) * extent * room
        low, high = fence = low - margin, high + margin
        if all(low <= ordered[0]) and all(ordered[-1] <= high):
            return cls(points, ordered[0], ordered[-1], fence)
        inside = ((low <= points) & (points <= high)).all(axis=1)
        inliers = points.T.compress(inside, axis=1).T
        return cls(inliers, *bounds(inliers), fence)


class Zoom(NamedTuple):
    """A last change to one frame: multiply the pixels by `factor`, then add `x` and `y`."""

    factor: float = 1
    x: float = 0
    y: float = 0

    def __call__(self, pixels: Floats) -> Floats:
        if self == (1, 0, 0):
            return pixels
        moved = pixels * self.factor
        moved[:, :2] += self.x, self.y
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
    thickness = sqrt(max(variances[0], 0) / (variances[-1] or 1))
    stretch = min(max(THINNEST / thickness, 1), MOST_STRETCH) if thickness > 1e-6 else 1
    return np.eye(len(axes)) + (stretch - 1) * axes[:, :1] * axes[:, 0], stretch
