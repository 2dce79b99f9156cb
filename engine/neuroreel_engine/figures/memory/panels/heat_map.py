"""A square matrix as colored cells, with a color bar and names for its rows and columns."""

from dataclasses import dataclass

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.theme import Color, Theme, gradient, mix
from neuroreel_engine.figures.memory.captions import number

SHADES = 101  # odd, so that 0 has a color of its own
MOST_CELLS = 1024  # on a side


@dataclass(frozen=True)
class HeatMap:
    values: Floats  # (n, n)
    low: float  # the values at the two ends of the color bar
    high: float


def heat_map_colors(theme: Theme) -> list[Color]:
    low, high, middle = theme.color(1), theme.color(0), mix(theme.background, theme.ink, 0.04)
    ends = mix(low, theme.ink, 0.45), mix(high, theme.ink, 0.45)
    return gradient(ends[0], low, middle, high, ends[1], steps=SHADES)


def room_for_cells(page: Page, box: Box, margin: float) -> Box:
    """Leave room for names on the left (`margin`) and below, and for the color bar on the right."""
    return box.inset(margin, 0, 8 * page.small, page.line_height(page.small) + 2).fitted(1)


def paint_heat_map(surface: Surface, page: Page, box: Box, heat_map: HeatMap, margin: float) -> Box:
    """Paint the cells and the color bar. Return where the cells are."""
    values, low, high = heat_map.values, heat_map.low, heat_map.high
    room = room_for_cells(page, box, margin)
    side = room.width // len(values) * len(values)  # whole pixels per cell, if little is wasted
    side = side if side >= 0.8 * room.width else room.width
    left, top = room.left + (room.width - side) // 2, room.top + (room.height - side) // 2
    cells = Box(left, top, left + side, top + side)
    colors = heat_map_colors(page.theme)[0 if low < 0 else SHADES // 2 :]
    levels = (values.clip(low, high) - low) / (high - low) * (len(colors) - 1)
    surface.image(cells, levels.round().astype(np.uint8), colors)
    page.outline(surface, cells)

    bar = cells._replace(left=cells.right + page.gap, right=cells.right + page.gap + page.small)
    surface.image(bar, np.arange(len(colors))[::-1, None], colors)
    for y, sign, value in (
        (bar.top + page.small / 2, "≥ " * bool(values.max() > high * 1.001), high),
        (bar.center[1], "", (low + high) / 2),
        (bar.bottom - page.small / 2, "≤ " * bool(values.min() < low - high / 1000), low),
    ):
        text = sign + f"{value:.2g}".replace("e-0", "e-").replace("-", "−")
        surface.text(bar.right + page.small / 2, y, text, page.theme.muted, page.small)
    return cells


def name_row(
    surface: Surface, page: Page, cells: Box, share: float, name: str, margin: float
) -> None:
    """Name the row that lies this share of the way down the matrix."""
    size, line = page.small, page.line_height(page.small)
    y = round(cells.top + share * cells.height - line / 2)
    y = min(max(y, cells.top - line // 4), cells.bottom - line * 3 // 4)
    beside = Box(round(cells.left - margin - 1), y, round(cells.left - size / 2), y + line)
    page.label(surface, beside, name, page.theme.muted, size, "right")


def name_column(
    surface: Surface, page: Page, cells: Box, share: float, name: str, width: float
) -> None:
    x, line = cells.left + share * cells.width, page.line_height(page.small)
    below = Box(round(x - width / 2), cells.bottom + 3, round(x + width / 2), cells.bottom + line)
    page.label(surface, below, name, page.theme.muted, page.small, "center")


def write_values(surface: Surface, page: Page, cells: Box, heat_map: HeatMap) -> None:
    """Write each value in its cell, in a color that shows against the cell's."""
    theme, side = page.theme, cells.width / len(heat_map.values)
    size = page.normal if side > 5 * page.normal else page.small
    palest = max(heat_map.low, 0)
    for (row, column), value in np.ndenumerate(heat_map.values):
        strong = abs(value) - palest > 0.45 * (heat_map.high - palest)
        x, y = cells.left + (column + 0.5) * side, cells.top + (row + 0.5) * side
        most = 1 if abs(value) > 1 - 1e-6 else 0.99  # A near copy must not read as the same.
        text = number(round(float(np.clip(value, -most, most)), 2) + 0.0)
        surface.text(x, y, text, theme.background if strong else theme.ink, size, "center")
