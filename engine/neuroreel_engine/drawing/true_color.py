"""What a canvas uses in place of a palette when 256 opaque colors are not enough."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from neuroreel_engine.arrays import Bytes
from neuroreel_engine.drawing.theme import Color


@dataclass(frozen=True)
class TrueColor:
    """Each pixel is four bytes: red, green, blue and alpha, the first three multiplied by alpha.

    The methods are those of `Palette`. A color's "index" is its four bytes.
    """

    colors = None

    def index(self, color: Color) -> int:
        return int.from_bytes([*color, 255], "little")

    def indices(self, *colors: Color) -> NDArray[np.uint32]:
        return np.array([self.index(color) for color in colors], np.uint32)

    def photo_indices(self, rgba: Bytes) -> NDArray[np.uint32]:
        return rgba.view(np.uint32)[..., 0]

    def blends(self, *inks: Color) -> NDArray[np.uint32]:
        """Return the inks themselves: the loops of `raster` mix true colors without a table."""
        return self.indices(*inks)
