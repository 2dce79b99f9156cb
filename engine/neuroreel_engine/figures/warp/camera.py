"""From a stage's positions to pixels, counted from the plot's center with y upwards.

Pixels have the shape (n, dimensions), but are stored by columns: NumPy is slow along short rows.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from neuroreel_engine.arrays import Floats, Indices

FIXED_WINDOW = 1.5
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

    @classmethod
    def fixed(cls, room: Floats) -> Self:
        return cls(np.zeros(len(room)), np.diag(room / FIXED_WINDOW))

    @classmethod
    def fit(cls, points: Floats, grid: Floats, room: Floats, widens: bool = True) -> Self:
        """Frame all but the outliers, and as much of the grid as leaves the points large."""
        points = np.asfortranarray(points)
        inliers = _within(points, *_fence(points, room))
        mean = inliers.mean(axis=0)
        spread = inliers - mean
        # Never zoom in so far that rounding errors show.
        size = max(np.abs(spread).max(), 1e-11 * np.abs(mean).max(), 1e-100)
        widens = widens and len(room) == 2
        matrix, stretch = _widening(spread / size) if widens else (np.eye(len(room)), 1)
        matrix = matrix / size
        placed = mapped(points - mean, matrix)
        fence = _fence(placed, room)
        low, high = bounds(_within(placed, *fence))
        if len(grid):
            margin = ROOM_FOR_GRID * ((high - low) / room).max() * room
            grid_low, grid_high = bounds(mapped(np.asfortranarray(grid) - mean, matrix))
            low, high = grid_low.clip(low - margin, low), grid_high.clip(high, high + margin)
            low, high = low.clip(*fence), high.clip(*fence)
        zoom = 1 / max(((high - low) / (2 * room)).max(), 0.25 / room.max())
        return cls(mean + np.linalg.solve(matrix, (low + high) / 2), matrix * zoom, stretch)

    @classmethod
    def filling(cls, points: Floats, room: Floats) -> Self:
        """Frame places whose distances mean little, so that each axis may have its own scale."""
        low, high = bounds(_within(points, *_fence(points, np.ones(len(room)))))
        needs = (high - low) / (2 * room)
        needs = needs.clip(needs.max() / MOST_UNEVEN) if needs.any() else np.ones(len(room))
        return cls((low + high) / 2, np.diag(1 / needs))

    def across_shift(self, points: Floats, shift: Floats, room: Floats) -> tuple[Self, Self]:
        """Return the cameras before and after a shift.

        They are the same camera, zoomed out if necessary. If that would make the data small,
        the camera follows the part of the shift that does not fit.
        """
        pixels = self(points)
        low, high = bounds(_within(pixels, *_fence(pixels, room)))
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


def _fence(points: Floats, room: Floats) -> tuple[Floats, Floats]:
    """Return the corners of the box beyond which a point is an outlier."""
    tail = int(TAIL * len(points))
    if len(points) >= FEWEST_WITH_OUTLIERS:
        low, high = np.sort(points.T)[:, [max(tail, 1), -1 - max(tail, 1)]].T
        if (high > low).any():  # A bulk on one spot gives no scale.
            margin = (FENCE if tail else FENCE_OF_FEW) * ((high - low) / room).max() * room
            return low - margin, high + margin
    return np.full(len(room), -np.inf), np.full(len(room), np.inf)


def _within(points: Floats, low: Floats, high: Floats) -> Floats:
    columns = np.ascontiguousarray(points.T)
    inside = ((low[:, None] <= columns) & (columns <= high[:, None])).all(axis=0)
    return points if inside.all() else points[inside]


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
    thickness = np.sqrt(max(variances[0], 0) / (variances[-1] or 1))
    stretch = float(np.clip(THINNEST / thickness, 1, MOST_STRETCH)) if thickness > 1e-6 else 1
    return np.eye(len(axes)) + (stretch - 1) * np.outer(axes[:, 0], axes[:, 0]), stretch
