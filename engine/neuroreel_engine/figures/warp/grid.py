"""Lines or dots laid over the input. How they bend shows what the layers do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from neuroreel_engine.arrays import Flags, Floats, Indices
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
    joined: Flags  # Whether a line runs from each point to the next.

    @cached_property
    def dotted(self) -> bool:
        return not self.joined.any()

    @cached_property
    def _pen_order(self) -> Indices:
        """The points in order, with the last of each line twice."""
        return np.repeat(np.arange(len(self.joined)), 2 - self.joined)

    def lines(self, pixels: Floats) -> Floats:
        """Return the grid's pixels with a row of NaN after each line."""
        order = self._pen_order
        columns = pixels.T.take(order, axis=1)
        columns[:, 1:][:, order[1:] == order[:-1]] = np.nan
        return columns.T

    def refined(
        self, place: Callable[[Floats], Floats], reach: float, pixels: Floats
    ) -> tuple["Grid", Floats]:
        """Halve each piece of line until it looks smooth at every stage. Return its pixels too.

        `place` gives pixels (n_stages, n, dimensions), and `pixels` are those of the points so far.
        Only those within `reach` of 0 matter.
        """
        (n_stages, _, dimensions), n_features = pixels.shape, self.points.shape[1]

        def table_of(points: Floats, pixels: Floats) -> Floats:
            """Return a column for each point: its features, and then its pixels at each stage."""
            table = np.empty((n_features + n_stages * dimensions, len(points)))
            return np.concatenate([points.T, *pixels.transpose(0, 2, 1)], out=table)

        table, joined, rough = table_of(self.points, pixels), self.joined, self.joined
        for _ in range(MOST_HALVINGS):
            (starts,) = rough.nonzero()
            if not len(starts) or len(joined) + len(starts) > MOST_SAMPLES:
                break
            features = table[:n_features]
            points = (features.take(starts, axis=1) + features.take(starts + 1, axis=1)).T / 2
            middles, is_bent = table_of(points, place(points)), np.zeros(len(starts), bool)
            _find_bends(
                table[n_features:], middles[n_features:], starts, dimensions, reach, is_bent
            )
            # Each bent piece gets its middle as a new point, and both halves are tried next.
            (bent,) = is_bent.nonzero()
            order = np.concatenate([np.arange(len(joined)), starts[bent]]).argsort(kind="stable")
            table = np.concatenate([table, middles.take(bent, axis=1)], axis=1).take(order, axis=1)
            rough = order >= len(joined)
            joined = joined.take(order, mode="clip") | rough
            rough[:-1] |= rough[1:]
        pixels = table[n_features:].reshape(n_stages, dimensions, len(joined))
        return Grid(table[:n_features].T, joined), pixels.transpose(0, 2, 1)


@njit(cache=True, nogil=True)
def _find_bends(
    ends: Floats,  # (n_stages · dimensions, n_points), in pixels
    middles: Floats,  # (n_stages · dimensions, n_pieces)
    starts: Indices,  # The point where each piece starts.
    dimensions: int,
    reach: float,
    is_bent: Flags,
) -> None:
    """Mark the pieces whose true middle lies too far from them, at any stage."""
    for stage in range(len(ends) // dimensions):
        for piece in range(len(starts)):
            chord = bulge = along = distance = 0.0  # All but `along` are squared lengths.
            for axis in range(stage * dimensions, (stage + 1) * dimensions):
                first, last = ends[axis, starts[piece]], ends[axis, starts[piece] + 1]
                middle = middles[axis, piece]
                offset = middle - (first + last) / 2
                chord, bulge = chord + (last - first) ** 2, bulge + offset**2
                along, distance = along + offset * (last - first), distance + middle**2
            length = np.sqrt(chord) + 1e-9
            # Uneven spacing along a line shows only in the middle of a move, so it counts for less.
            error = bulge - 0.99 * (along / length) ** 2
            is_bent[piece] |= error > TOLERANCE**2 and np.sqrt(distance) < reach + length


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
