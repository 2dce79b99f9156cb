"""Lines or dots laid over the input. How they bend shows what the layers do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit
from numpy.typing import NDArray

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.drawing.raster import Points
from neuroreel_engine.figures.warp.camera import bounds
from neuroreel_engine.layers.projections import Projection, rows_to_fit

LINES_A_SIDE = {1: 1, 2: 17, 3: 4}
DOTS_A_SIDE = {1: 50, 2: 50, 3: 13}
RINGS, SPOKES = 10, 24
FIRST_SAMPLES = 25
MOST_HALVINGS, MOST_SAMPLES = 8, 40_000
TOLERANCE = 0.3  # The most pixels between a bent line and the straight pieces that draw it.


@dataclass(frozen=True)
class Grid:
    points: Floats  # (n, n_features), as the network takes them
    joined: NDArray[np.bool_]  # Whether a line runs from each point to the next.

    @cached_property
    def dotted(self) -> bool:
        return not self.joined.any()

    @cached_property
    def _pen_order(self) -> NDArray[np.intp]:
        (ends,) = np.nonzero(~self.joined)
        order = np.repeat(np.arange(len(self.joined)), 2 - self.joined)
        order[ends + np.arange(1, len(ends) + 1)] = -1
        return order

    def lines(self, pixels: Points) -> Points:
        """Return the grid's pixels with a row of NaN after each line."""
        return np.vstack([pixels, np.full(2, np.nan, np.float32)]).take(self._pen_order, axis=0)

    def refined(self, place: Callable[[Floats], Floats], reach: float) -> tuple["Grid", Floats]:
        """Halve each piece of line until it looks smooth at every stage. Return its pixels too.

        `place` gives pixels (n_stages, n, dimensions). Only those within `reach` of 0 matter.
        """
        points, joined, rough = np.ascontiguousarray(self.points, float), self.joined, self.joined
        pixels = np.ascontiguousarray(place(points), float)
        for _ in range(MOST_HALVINGS):
            (starts,) = rough.nonzero()
            if not len(starts) or len(points) + len(starts) > MOST_SAMPLES:
                break
            middles = (points[starts] + points[starts + 1]) / 2
            points, pixels, joined, rough = _halved(
                points,
                pixels,
                joined,
                starts,
                middles,
                np.ascontiguousarray(place(middles), float),
                reach,
            )
        return Grid(points, joined), pixels


@njit(cache=True, nogil=True)
def _halved(
    points: Floats,
    pixels: Floats,
    joined: NDArray[np.bool_],
    starts: Indices,
    middles: Floats,
    middle_pixels: Floats,
    reach: float,
) -> tuple[Floats, Floats, NDArray[np.bool_], NDArray[np.bool_]]:
    """Insert the middle of each piece that bulges. Return the grid, and the pieces to try next."""
    (n_stages, n_points, dimensions), is_bent = pixels.shape, np.zeros(len(starts), np.bool_)
    for stage in range(n_stages):
        for piece, start in enumerate(starts):
            chord = bulge = along = distance = 0.0  # All but `along` are squared lengths.
            for axis in range(dimensions):
                first, last = pixels[stage, start, axis], pixels[stage, start + 1, axis]
                middle = middle_pixels[stage, piece, axis]
                offset = middle - (first + last) / 2
                chord, bulge = chord + (last - first) ** 2, bulge + offset**2
                along, distance = along + offset * (last - first), distance + middle**2
            length = np.sqrt(chord) + 1e-9
            # Uneven spacing along a line shows only in the middle of a move, so it counts for less.
            error = bulge - 0.99 * (along / length) ** 2
            is_bent[piece] |= error > TOLERANCE**2 and np.sqrt(distance) < reach + length

    total = n_points + is_bent.sum()
    new_points = np.empty((total, points.shape[1]))
    new_pixels = np.empty((n_stages, total, dimensions))
    new_joined, rough = np.ones(total, np.bool_), np.zeros(total, np.bool_)
    pieces, place = np.full(n_points, -1), 0
    pieces[starts[is_bent]] = np.flatnonzero(is_bent)
    for point, piece in enumerate(pieces):
        _copy(points, pixels, point, new_points, new_pixels, place)
        new_joined[place] = joined[point]
        if piece >= 0:
            _copy(middles, middle_pixels, piece, new_points, new_pixels, place + 1)
            rough[place] = rough[place + 1] = True
        place += 1 + (piece >= 0)
    return new_points, new_pixels, new_joined, rough


@njit(inline="always")
def _copy(
    points: Floats, pixels: Floats, source: int, to_points: Floats, to_pixels: Floats, target: int
) -> None:
    for axis in range(points.shape[1]):
        to_points[target, axis] = points[source, axis]
    for stage in range(pixels.shape[0]):
        for axis in range(pixels.shape[2]):
            to_pixels[stage, target, axis] = pixels[stage, source, axis]


NO_GRID = Grid(np.empty((0, 0)), np.empty(0, bool))


def grid_over(points: Floats, style: str) -> Grid:
    """Cover the points, or their principal plane if the style has too few dimensions for them."""
    width = points.shape[1]
    plane = None
    if width > (2 if style == "polar" else 3):
        plane = Projection.principal(points[rows_to_fit(len(points))], 2)
    low, high = box_around(plane(points) if plane else points)
    shapes = STYLES["lines" if style == "polar" and width == 1 else style](len(low))
    joined = np.ones(shapes.shape[:2], bool)
    joined[:, -1] = False
    nodes = (low + high) / 2 + shapes.reshape(-1, len(low)) * (high - low) / 2
    return Grid(plane.center + nodes @ plane.axes.T if plane else nodes, joined.ravel())


def box_around(points: Floats) -> tuple[Floats, Floats]:
    """Return the corners of a box around the points: ±1 when they fit that well."""
    low, high = bounds(points)
    if low.min() >= -1 and high.max() <= 1 and (high - low).max() > 1:
        return -np.ones_like(low), np.ones_like(high)
    margin = np.where(high - low > 1e-9 * np.abs(high), (high - low) * 0.05, 1)
    return low - margin, high + margin


# Each style gives lines over the cube ±1, shape (n_lines, n_samples, dimensions).


def _lines(dimensions: int) -> Floats:
    lattice = _lattice(*[LINES_A_SIDE[dimensions]] * (dimensions - 1), FIRST_SAMPLES)
    lines = lattice.reshape(-1, FIRST_SAMPLES, dimensions)
    return np.concatenate([np.roll(lines, axis, axis=2) for axis in range(dimensions)])


def _dots(dimensions: int) -> Floats:
    return _lattice(*[DOTS_A_SIDE[dimensions]] * dimensions).reshape(-1, 1, dimensions)


def _polar(dimensions: int) -> Floats:
    # Halving adds points on the straight pieces, not on the circle, so rings need many at first.
    along = np.linspace(0, 1, 8 * FIRST_SAMPLES)
    rings = np.outer(np.arange(1, RINGS + 1) / RINGS, np.exp(2j * np.pi * along))
    spokes = np.outer(np.exp(2j * np.pi * np.arange(SPOKES) / SPOKES), along)
    lines = np.r_[rings, spokes]
    return np.stack([lines.real, lines.imag], axis=-1)


STYLES: dict[str, Callable[[int], Floats]] = {
    "lines": _lines,
    "dots": _dots,
    "polar": _polar,
    "none": lambda dimensions: np.empty((0, 1, dimensions)),
}


def _lattice(*counts: int) -> Floats:
    ticks = (np.linspace(-1, 1, count) for count in counts)
    return np.stack(np.meshgrid(*ticks, indexing="ij"), axis=-1)
