"""Lines or dots laid over the input. How they bend shows what the layers do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from neuroreel_engine.arrays import Floats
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
        return np.insert(np.arange(len(self.joined)), np.flatnonzero(~self.joined) + 1, -1)

    def lines(self, pixels: Points) -> Points:
        """Return the grid's pixels with a row of NaN after each line."""
        return np.vstack([pixels, np.full(2, np.nan, np.float32)]).take(self._pen_order, axis=0)

    def refined(self, place: Callable[[Floats], Floats], reach: float) -> tuple["Grid", Floats]:
        """Halve each piece of line until it looks smooth at every stage. Return its pixels too.

        `place` gives pixels (n_stages, n, dimensions). Only those within `reach` of 0 matter.
        """
        points, joined, rough = self.points, self.joined, self.joined
        pixels = place(points)
        for _ in range(MOST_HALVINGS):
            (starts,) = rough.nonzero()
            if not len(starts) or len(points) + len(starts) > MOST_SAMPLES:
                break
            middles = (points[starts] + points[starts + 1]) / 2
            first, middle, last = pixels[:, starts], place(middles), pixels[:, starts + 1]
            chord, bulge = last - first, middle - (first + last) / 2
            length = np.sqrt(_dot(chord, chord)) + 1e-9
            along = _dot(bulge, chord) / length
            # Uneven spacing along a line shows only in the middle of a move, so it counts for less.
            error = _dot(bulge, bulge) - 0.99 * along**2
            seen = np.sqrt(_dot(middle, middle)) < reach + length
            keep = ((error > TOLERANCE**2) & seen).any(axis=0)
            places = starts[keep] + 1
            rough = np.zeros_like(joined)
            rough[starts[keep]] = True
            points = np.insert(points, places, middles[keep], axis=0)
            pixels = np.insert(pixels, places, middle[:, keep], axis=1)
            joined, rough = np.insert(joined, places, True), np.insert(rough, places, True)
        return Grid(points, joined), pixels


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


def _dot(a: Floats, b: Floats) -> Floats:
    products: Floats = np.einsum("snd,snd->sn", a, b)
    return products
