"""What a picture is painted on. A painter written once serves frames, PNG, SVG and PDF."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.photos import Photo
from neuroreel_engine.drawing.theme import Color

Align = Literal["left", "center", "right"]
ALIGNMENT = {"left": 0, "center": 0.5, "right": 1}
Integers = NDArray[np.integer[Any]] | NDArray[np.bool_]


class Surface(Protocol):
    """Positions are in pixels from the top left corner, and points have shape (n, 2)."""

    def clipped(self, box: Box) -> Self:
        """Return a surface that paints on this one, but only inside `box`."""

    def fill(self, box: Box, color: Color) -> None: ...

    def image(self, box: Box, cells: Integers, colors: Sequence[Color]) -> None:
        """Stretch a (rows, columns) array of indices into `colors` over the box, unsmoothed."""

    def photo(self, box: Box, photo: Photo) -> None:
        """Stretch a gray or RGB picture over the box. Name it in the page's `photos` first."""

    def polygon(self, points: ArrayLike, color: Color, opacity: float = 1) -> None: ...

    def lines(self, points: ArrayLike, color: Color, width: float, opacity: float = 1) -> None:
        """Join the points in order. A row of NaN breaks the line."""

    def dots(
        self,
        points: ArrayLike,
        colors: Sequence[Color],
        radius: float,
        labels: Integers | None = None,
        hollow: Integers | None = None,
    ) -> None:
        """Draw a disc at each point, later ones on top, in `colors[label]` or else the first.

        Where `hollow` is true, draw only a ring.
        """

    def text(
        self,
        x: float,
        y: float,
        text: str,
        color: Color,
        size: int,
        align: Align = "left",
        bold: bool = False,
    ) -> None:
        """Write one line, exactly as given, with its middle at height `y`."""


def ring_width(radius: float) -> float:
    return radius * 0.4


Painter = Callable[[Surface], None]
