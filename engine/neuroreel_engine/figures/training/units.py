"""A heat map of each unit's output over a plane of the input."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import ceil

import numpy as np

from neuroreel_engine.arrays import Bytes, Floats
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.theme import Color, gradient
from neuroreel_engine.figures.training.plane import Plane, Window
from neuroreel_engine.progress import Progress, no_progress

NEGATIVE, POSITIVE = (140, 70, 190), (0, 150, 136)
LEVELS = 129
MOST_UNITS = 64  # Of each layer.
SMALLEST_TILE = 14  # Pixels. Fewer units are shown to keep the maps this large.
MOST_SAMPLES_A_SIDE = 128
HEADING_EMS = 4.4

# Takes a window and a number of samples a side. Yields (side, side, n_units) for each layer.
UnitMaps = Callable[[Window, int], Iterable[Floats]]


@dataclass(frozen=True)
class UnitsPanel:
    """Each layer's name, beside a square tile for each of its units."""

    page: Page
    box: Box
    widths: Mapping[str, int]  # By the layer's name.

    @cached_property
    def tiles(self) -> list[list[Box]]:
        """For each layer, the boxes of the units that there is room for."""
        box, most = self.box.inset(left=HEADING_EMS * self.page.small), MOST_UNITS
        while True:
            tiles = _tiles(self.page, box, [min(width, most) for width in self.widths.values()])
            if tiles[0][0].width >= SMALLEST_TILE or most <= 4:
                return tiles
            most //= 2

    def paint(
        self, surface: Surface, maps: Iterable[Floats], progress: Progress = no_progress
    ) -> None:
        """`maps` has an array (rows, columns, n_units) for each layer."""
        page, colors = self.page, map_colors(self.page)
        # In an SVG or a PDF, one image for each layer is far smaller than one for each unit.
        canvas = page.canvas(fills=colors, shades=1)
        layers = zip(self.widths, self.tiles, maps, strict=True)
        for number, (name, tiles, units) in enumerate(layers):
            progress(number / len(self.widths))
            self._paint_name(surface, name, tiles)
            for tile, unit in zip(tiles, np.moveaxis(units, 2, 0), strict=False):
                canvas.fill(tile.shrunk(-1), page.theme.faint)
                canvas.image(tile, map_levels(unit), colors)
            right = max(tile.right for tile in tiles)
            canvas.copy_to(
                surface, tiles[0]._replace(right=right, bottom=tiles[-1].bottom).shrunk(-1)
            )

    def _paint_name(self, surface: Surface, name: str, tiles: list[Box]) -> None:
        page, width = self.page, self.widths[name]
        left, top, _, _ = tiles[0]
        box = Box(
            left - round(HEADING_EMS * page.small), top, left - page.small // 3, tiles[-1].bottom
        )
        rest = page.label(surface, box, name, page.theme.ink, page.small, bold=True)
        if len(tiles) < width and rest.height >= page.small:
            page.label(surface, rest, f"{len(tiles)} of {width}", page.theme.muted, page.small)


def draw_units(
    format: str,
    page: Page,
    plane: Plane,
    widths: Mapping[str, int],
    maps: UnitMaps,
    progress: Progress = no_progress,
) -> bytes:
    def paint(surface: Surface) -> None:
        panel = UnitsPanel(page, paint_units_heading(surface, page, plane), widths)
        tile = panel.tiles[0][0]
        side = min(tile.width, MOST_SAMPLES_A_SIDE)
        panel.paint(surface, maps(plane.window(tile), side), progress)

    return page.figure(format, paint, fills=map_colors(page))


def paint_units_heading(surface: Surface, page: Page, plane: Plane, *remarks: str) -> Box:
    legend = [("below zero", NEGATIVE), ("above zero", POSITIVE)]
    body = page.heading(surface, "What each unit responds to", legend)
    if plane.n_features > 2:
        remarks = (f"On a slice of {plane.n_features:,} features.", *remarks)
    if remarks and page.has_captions:
        body = page.label(surface, body, " ".join(remarks), page.theme.muted, page.small)
    return body.inset(top=page.gap / 4)


def map_levels(unit: Floats) -> Bytes:
    """Return indices into `map_colors`. Each map has its own scale, so a weak unit shows too."""
    levels: Floats = (unit / (np.abs(unit).max() or 1) + 1) * (LEVELS // 2) + 0.5
    return levels.astype(np.uint8)


def map_colors(page: Page) -> tuple[Color, ...]:
    return _colors_through(page.theme.background)


@lru_cache(maxsize=4)
def _colors_through(background: Color) -> tuple[Color, ...]:
    return tuple(gradient(NEGATIVE, background, POSITIVE, steps=LEVELS))


def _tiles(page: Page, box: Box, counts: list[int]) -> list[list[Box]]:
    """Lay out square tiles as large as they can be, each layer starting a new row."""
    gap, layer_gap = max(page.gap // 3, 3), page.gap // 2 if len(counts) < 10 else 0

    def pitch(columns: int) -> int:
        rows = sum(ceil(count / columns) for count in counts)
        return min(
            (box.width + gap) // columns, (box.height + gap - layer_gap * (len(counts) - 1)) // rows
        )

    columns = max(range(1, max(counts) + 1), key=lambda columns: (pitch(columns), -columns))
    step = max(pitch(columns), gap + 1)
    height = sum(ceil(count / columns) * step + layer_gap for count in counts) - layer_gap - gap
    left, top = (
        box.left + (box.width + gap - columns * step) // 2,
        box.top + (box.height - height) // 2,
    )
    rows = []
    for count in counts:
        corners = ((left + i % columns * step, top + i // columns * step) for i in range(count))
        rows.append([Box(x, y, x + step - gap, y + step - gap) for x, y in corners])
        top += ceil(count / columns) * step + layer_gap
    return rows
