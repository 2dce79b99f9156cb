"""A surface of pixels: every frame, and every PNG."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from math import ceil, floor
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from neuroreel_engine.arrays import Bytes, Indices
from neuroreel_engine.drawing import raster
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.formats.animation import Frame, Pixels
from neuroreel_engine.drawing.palette import FULL, Palette
from neuroreel_engine.drawing.photos import Photo, is_blocky, scaled
from neuroreel_engine.drawing.surface import ALIGNMENT, Align, Integers, Surface
from neuroreel_engine.drawing.text import text_mask, text_width
from neuroreel_engine.drawing.theme import Color
from neuroreel_engine.drawing.true_color import TrueColor

# Blends that paint a mask from 0 to 255, keeping the larger coverage where marks overlap.
LARGER_COVERAGE = np.maximum.outer(np.arange(FULL + 1) * 17, np.arange(256)).astype(np.uint8)[None]


@dataclass(frozen=True)
class Canvas:
    """See `Surface` for what each method paints."""

    palette: Palette | TrueColor
    pixels: Pixels
    clip: Box
    # Copies share this cache, so a caption is rendered once for all the frames that show it.
    _text_mask: Callable[[str, int, bool], Bytes] = field(
        default_factory=lambda: lru_cache(maxsize=256)(text_mask)
    )

    @classmethod
    def blank(
        cls, palette: Palette | TrueColor, width: int, height: int, background: Color | None
    ) -> Self:
        """Only a canvas in true color can be without a background."""
        pixels = np.full((height, width), palette.indices(background or (0, 0, 0))[0])
        if not background:
            pixels.fill(0)
        return cls(palette, pixels, Box(0, 0, width, height))

    def copy(self) -> Self:
        # Not `pixels.copy()`: at some addresses, AMD's processors take ten times as long for that.
        return type(self)(self.palette, np.positive(self.pixels), self.clip, self._text_mask)

    def fade(self, other: "Canvas", n_frames: int) -> Iterator[Frame]:
        """Yield the frames of a cross-fade from this picture to another, without the two ends."""
        shares = [step / (n_frames + 1) for step in range(1, n_frames + 1)]
        if isinstance(self.palette, TrueColor):
            for share in shares:
                pixels = np.empty_like(self.pixels)
                raster.cross_fade(self.pixels, other.pixels, share, pixels)
                yield Frame(pixels)
            return
        # Each distinct pair of palette indices is mixed once, not once for each pixel.
        pairs = self.pixels.astype(np.intp) << 8 | other.pixels
        present, mixed = np.flatnonzero(np.bincount(pairs.ravel())), np.zeros(2**16, np.uint8)
        for share in shares:
            mixed[present] = self.palette.between(*divmod(present, 256), share)
            yield Frame(mixed.take(pairs))

    def copy_to(self, surface: Surface, box: Box) -> None:
        """Paint a part of this picture on another surface, in the same place."""
        assert isinstance(self.palette, Palette)
        left, top, right, bottom = box = self._visible(box)
        colors = list(map(tuple, self.palette.colors.tolist()))
        surface.image(box, self.pixels[top:bottom, left:right], colors)

    def clipped(self, box: Box) -> Self:
        return type(self)(self.palette, self.pixels, self._visible(box), self._text_mask)

    def fill(self, box: Box, color: Color) -> None:
        left, top, right, bottom = self._visible(box)
        self.pixels[top:bottom, left:right] = self.palette.index(color)

    def image(self, box: Box, cells: Integers, colors: Sequence[Color]) -> None:
        left, top, right, bottom = visible = self._visible(box)
        indices = self.palette.indices(*colors)
        if visible == box and cells.shape == (box.height, box.width):
            checked = np.require(cells, np.uint16, ["C", "W"])
            if checked.max(initial=0) >= len(colors):
                raise ValueError("Each cell needs a color.")
            raster.paint_cells(self.pixels, int(left), int(top), checked, indices)
            return
        rows = _cells_under(top - box.top, bottom - box.top, box.height, cells.shape[0])
        columns = _cells_under(left - box.left, right - box.left, box.width, cells.shape[1])
        if len(rows) < len(cells):
            self.pixels[top:bottom, left:right] = indices.take(cells[rows].take(columns, axis=1))
        else:
            self.pixels[top:bottom, left:right] = indices.take(cells).take(columns, axis=1)[rows]

    def photo(self, box: Box, photo: Photo) -> None:
        left, top, right, bottom = self._visible(box)
        if left < right and top < bottom:
            rgba = scaled(photo, box.width, box.height, not is_blocky(photo, box.width, box.height))
            part = slice(top - box.top, bottom - box.top), slice(left - box.left, right - box.left)
            self.pixels[top:bottom, left:right] = self.palette.photo_indices(rgba)[part]

    def polygon(self, points: ArrayLike, color: Color, opacity: float = 1) -> None:
        corners = _points(points)
        left, top, *_ = box = self._around(corners, 0)
        steps, blends = np.zeros((box.height, box.width + 2), np.int16), self.palette.blends(color)
        raster.add_edges(_shifted(corners, box), steps)
        raster.paint_steps(self.pixels, int(left), int(top), steps, _share(opacity), blends)

    def lines(self, points: ArrayLike, color: Color, width: float, opacity: float = 1) -> None:
        corners, width, opacity = _points(points), float(width), _share(opacity)
        if isinstance(self.palette, Palette):
            blends = self.palette.blends(color)
            raster.paint_lines(self.pixels, self._bounds, corners, width, opacity, blends)
        elif (finite := corners[:, np.isfinite(corners).all(axis=0)]).size:
            # Through a mask, or else the joints would be painted twice.
            box = self._around(finite, width)
            mask, whole = np.zeros((box.height, box.width), np.uint8), (0, 0, box.width, box.height)
            raster.paint_lines(mask, whole, _shifted(corners, box), width, opacity, LARGER_COVERAGE)
            self._paint_mask(box.left, box.top, mask, color)

    def dots(
        self,
        points: ArrayLike,
        colors: Sequence[Color],
        radius: float,
        labels: Integers | None = None,
        hollow: Integers | None = None,
    ) -> None:
        centers, radius = _points(points), float(radius)
        inks, rings = (
            np.zeros(centers.shape[1], np.uint8) if each is None else each.astype(np.uint8)
            for each in (labels, None if hollow is None else hollow != 0)
        )
        if not len(inks) == len(rings) == centers.shape[1] or inks.max(initial=0) >= len(colors):
            raise ValueError("Each dot needs a label, and each label a color.")
        stamps = raster.disc_stamps(radius, self.pixels.shape[1])
        blends = self.palette.blends(*colors)
        raster.paint_dots(self.pixels, self._bounds, centers, inks, rings, radius, stamps, blends)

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
        mask = self._text_mask(text, size, bold)
        left = x - ALIGNMENT[align] * text_width(text, size, bold)
        self._paint_mask(round(left), round(y) - len(mask) // 2, mask, color)

    def _paint_mask(self, left: int, top: int, mask: Bytes, color: Color) -> None:
        raster.paint_mask(self.pixels, self._bounds, left, top, mask, self.palette.blends(color))

    @cached_property
    def _bounds(self) -> raster.Clip:
        left, top, right, bottom = map(int, self.clip)
        return left, top, right, bottom

    def _around(self, points: raster.Points, margin: float) -> Box:
        low, high = points.min(axis=1).tolist(), points.max(axis=1).tolist()
        edges = *(floor(at - margin) for at in low), *(ceil(at + margin) for at in high)
        return self._visible(Box(*edges))

    def _visible(self, box: Box) -> Box:
        left = min(max(box.left, self.clip.left), self.clip.right)
        top = min(max(box.top, self.clip.top), self.clip.bottom)
        right, bottom = min(box.right, self.clip.right), min(box.bottom, self.clip.bottom)
        return Box(left, top, max(right, left), max(bottom, top))


def _points(points: ArrayLike) -> raster.Points:
    return np.asarray(points).reshape(-1, 2).T.astype(np.float32, "C")


def _shifted(points: raster.Points, box: Box) -> raster.Points:
    """Count from the box's top left corner."""
    return points - np.array([[box.left], [box.top]], np.float32)


def _share(opacity: float) -> float:
    return min(max(float(opacity), 0.0), 1.0)


def _cells_under(start: int, stop: int, n_pixels: int, n_cells: int) -> Indices:
    """Return the cell under the center of each pixel from `start` to `stop`."""
    return (2 * np.arange(start, stop) + 1) * n_cells // (2 * n_pixels)
