"""An energy surface, seen from above and a little in front, with its basins in color."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy  # its submodules are slow to load, and load on first use
from contourpy import contour_generator

from neuroreel_engine.arrays import Flags, Floats, Indices
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.photos import Photo
from neuroreel_engine.drawing.theme import Color, Theme

CONTOURS = 14
SMOOTHING = 0.03  # of the heights, as a share of the side
MOST_PIXELS = 1400  # on a side of the shading; lines and text are painted over it


@dataclass(frozen=True)
class Relief:
    """Places have an x and a y from −1 to 1. Arrays hold them row by row, shape (side, side)."""

    depths: Floats  # 0 at the highest energy, and 1 at the lowest
    rows: Floats  # how far down the picture each place is drawn; from 0 to 1 it is in view

    @classmethod
    def of(cls, energies: Floats) -> Self:
        # A state changes unit by unit from place to place, so the true surface has small steps.
        smooth = scipy.ndimage.gaussian_filter(energies, SMOOTHING * len(energies), mode="nearest")
        depths = (smooth.max() - smooth) / np.ptp(smooth) if np.ptp(energies) else smooth * 0
        # Wells sink as far as they can without one place hiding another.
        flat = np.linspace(0, 1, len(depths))[:, None]
        steepest = -np.diff(depths, axis=0).min() * len(depths)
        rows = flat + depths * 0.75 / max(steepest, 3)
        return cls(depths, (rows - rows[0].max()) / (rows[-1].min() - rows[0].max()))

    def place(self, box: Box, places: Floats) -> Floats:
        """Return the pixels of places on the surface, shape (n, 2)."""
        shares = (places + 1) / 2
        down = _read(self.rows, shares.T[::-1] * (len(self.rows) - 1))
        return np.column_stack([box.left + shares[:, 0] * box.width, box.top + down * box.height])

    def contours(self, box: Box) -> list[Floats]:
        line = np.linspace(-1, 1, len(self.depths))
        lines = contour_generator(line, line, self.depths, line_type="Separate").lines
        levels = (np.arange(CONTOURS) + 0.5) / CONTOURS
        return [self.place(box, np.asarray(each)) for level in levels for each in lines(level)]

    def usual_color(self, places: Flags, color: Color, theme: Theme) -> Color:
        """Return how a basin's color looks on these places, which is paler unless they are deep."""
        strength = np.median(self._strengths[places])
        mixed = np.multiply(theme.background, 1 - strength) + np.multiply(color, strength)
        red, green, blue = mixed.round().astype(int).tolist()
        return red, green, blue

    @property
    def _strengths(self) -> Floats:
        return 0.22 + 0.7 * self.depths

    def shaded(self, box: Box, basins: Indices, colors: Sequence[Color], theme: Theme) -> Photo:
        """Color each place by its basin: stronger where it is deep, and lit from the top left."""
        side, zoom = len(basins), min(1.5, MOST_PIXELS / max(box.width, box.height))
        height, width = round(zoom * box.height) + 1, round(zoom * box.width) + 1
        down, across = ((np.arange(pixels) + 0.5) / pixels for pixels in (height, width))
        columns = np.broadcast_to(across * (side - 1), (height, width))
        grid_rows = np.array([np.interp(down, each, np.arange(side)) for each in self.rows.T]).T
        under = np.array(
            [_read(grid_rows, np.array([np.indices(columns.shape)[0], columns])), columns]
        )

        # A place keeps more than half of its own weight, so smoothing moves none to another basin.
        present = np.unique(basins)
        weights = [
            _read(scipy.ndimage.gaussian_filter(1.0 * (basins == b), 0.55), under) for b in present
        ]
        hues = np.array(colors, np.float32)[present[np.argmax(weights, axis=0)]]
        slope_down, slope_across = np.gradient(self.depths, 2 / side)
        light = _read(np.tanh(-0.22 * (slope_down + slope_across)), under)[..., None]
        strength = _read(self._strengths, under)[..., None]
        picture = np.array(theme.background, np.float32) * (1 - strength) + hues * strength
        picture += np.where(light > 0, 255 - picture, picture) * light * 0.3
        photo: Photo = picture.round().astype(np.uint8)
        return photo


def _read(grid: Floats, positions: Floats) -> Floats:
    """Interpolate at rows `positions[0]` and columns `positions[1]`."""
    values: Floats = scipy.ndimage.map_coordinates(
        grid, positions, np.float32, order=1, mode="nearest"
    )
    return values
