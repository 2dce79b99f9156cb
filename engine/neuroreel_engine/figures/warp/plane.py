"""A plane through the input space, and the part of it that a box shows."""

from dataclasses import dataclass

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Axis
from neuroreel_engine.figures.warp.grid import box_around


@dataclass(frozen=True, eq=False)
class Window:
    """A rectangle of the plane."""

    low: Floats  # (2,)
    high: Floats

    def samples(self, side: int) -> Floats:
        """Return the centers of side × side cells, row by row from the top, shape (side², 2)."""
        shares = (np.arange(side) + 0.5) / side
        cells: Floats = np.stack(np.meshgrid(shares, shares[::-1]), axis=-1).reshape(-1, 2)
        return self.low + cells * (self.high - self.low)

    def shares(self, positions: Floats) -> Floats:
        """Return how far across and how far down each position lies, from 0 to 1."""
        shares = (positions - self.low) / (self.high - self.low)
        return np.column_stack([shares[:, 0], 1 - shares[:, 1]])


@dataclass(frozen=True, eq=False)
class Plane:
    """Its axes are the standardized features or, with more than two, a slice through them."""

    positions: Floats  # (n_rows, 2)
    input_mean: Floats  # (n_features,), in the user's own units
    input_scale: Floats
    features: tuple[str, ...] | None = None

    @property
    def n_features(self) -> int:
        return len(self.input_mean)

    def window(self, box: Box) -> Window:
        """Cover the rows. Two features in the same units keep their proportions in the box."""
        (low, high), scales = box_around(self.positions), self.input_scale
        extent, size = (high - low) * 1.06, np.array([box.width, box.height])
        if len(scales) == 2 and scales[0] == scales[1] and extent.max() < 4 * extent.min():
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
            # Around a huge constant, both ends round to the same number.
            axes[index] = Axis(low, high, name) if low != high else Axis(0, 1, name, bare=True)
        return axes[0], axes[1]
