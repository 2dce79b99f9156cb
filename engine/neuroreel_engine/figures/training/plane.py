"""A plane through the input space, and the part of it that a box shows."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Self

import numpy as np
from PIL import Image

from neuroreel_engine.arrays import Floats, Singles
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Axis
from neuroreel_engine.figures.warp.grid import box_around

LONGEST_SHAPE = 25  # Data longer than this many times its width is stretched to fill the box.


@dataclass(frozen=True, eq=False)
class Window:
    """A rectangle of the plane."""

    low: Floats  # (2,)
    high: Floats

    def lattice(self, rows: int, columns: int) -> Floats:
        """Return points from edge to edge, row by row from the top, shape (rows · columns, 2)."""
        points = np.empty((rows, columns, 2))
        points[..., 0] = np.linspace(self.low[0], self.high[0], columns)
        points[..., 1] = np.linspace(self.high[1], self.low[1], rows)[:, None]
        return points.reshape(-1, 2)

    def cell_centers(self, side: int) -> Floats:
        """Return the centers of side × side cells that fill the window, in the same order."""
        half = (self.high - self.low) / side / 2
        return Window(self.low + half, self.high - half).lattice(side, side)

    def pixels(self, positions: Floats, box: Box) -> Floats:
        """Return where the positions lie in a box that shows this window."""
        x, y = ((positions - self.low) / (self.high - self.low)).T
        return np.column_stack([box.left + x * box.width, box.bottom - y * box.height])


@dataclass(frozen=True, eq=False)
class Lattice:
    """The points where a network is run to fill a box. The outer ones lie on the box's edges."""

    window: Window
    box: Box
    rows: int
    columns: int

    @classmethod
    def of(cls, window: Window, box: Box, spacing: float, most: float) -> Self:
        """The points are `spacing` pixels apart, or further if there would be over `most`."""
        spacing = max(spacing, (box.width * box.height / most) ** 0.5)
        return cls(window, box, ceil(box.height / spacing) + 1, ceil(box.width / spacing) + 1)

    @cached_property
    def positions(self) -> Floats:
        return self.window.lattice(self.rows, self.columns)

    def pixels(self, places: Floats) -> Floats:
        """Return where (column, row) lies on the page."""
        left, top, right, bottom = self.box
        cell = (right - left) / (self.columns - 1), (bottom - top) / (self.rows - 1)
        return np.asfortranarray(places) * cell + (left, top)

    def blended(self, values: Floats) -> Singles:
        """From a value at each point, return one at the center of each of the box's pixels."""
        image = Image.fromarray(values.astype(np.float32).reshape(self.rows, self.columns))
        size, centers = (
            (self.box.width, self.box.height),
            (0.5, 0.5, self.columns - 0.5, self.rows - 0.5),
        )
        return np.asarray(image.resize(size, Image.Resampling.BILINEAR, centers))


@dataclass(frozen=True, eq=False)
class Plane:
    """Its axes are the standardized features or, with more than two, a slice through them."""

    positions: Floats  # (n_rows, 2)
    input_mean: Floats  # (n_features,), in the user's own units
    input_scale: Floats
    features: tuple[str, ...] | None = None
    cover: Floats | None = None  # The positions that must be in view, if not just the rows'.
    most_samples: float = np.inf  # A very large network is run at fewer points.

    @property
    def n_features(self) -> int:
        return len(self.input_mean)

    def window(self, box: Box) -> Window:
        """Cover the rows. Two features in the same units keep their proportions in the box."""
        low, high = box_around(self.positions if self.cover is None else self.cover)
        scales = self.input_scale
        extent, size = (high - low) * 1.06, np.array([box.width, box.height])
        if (
            len(scales) == 2
            and scales[0] == scales[1]
            and extent.max() < LONGEST_SHAPE * extent.min()
        ):
            extent = size * (extent / size).max()
        margin = (extent - (high - low)) / 2
        return Window(low - margin, high + margin)

    def axes(self, window: Window) -> tuple[Axis, Axis]:
        """Return the axes, in the user's own units unless the plane is a slice."""
        if self.n_features > 2:
            across = Axis(window.low[0], window.high[0], "standardized units")
            return across, Axis(window.low[1], window.high[1])
        axes = [Axis(0, 1, bare=True)] * 2
        for index in range(self.n_features):
            ends = np.array([window.low[index], window.high[index]])
            low, high = self.input_mean[index] + self.input_scale[index] * ends
            name = self.features[index] if self.features else ""
            # A tiny range, or a small one around a huge constant, has too few digits for ticks.
            has_ticks = max(1e-12 * abs(high), 1e-290) < high - low < np.inf
            axes[index] = Axis(low, high, name) if has_ticks else Axis(0, 1, name, bare=True)
        return axes[0], axes[1]
