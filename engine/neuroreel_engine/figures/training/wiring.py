"""A small network as a diagram: each unit's heat map, and wires as thick as their weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import text_width
from neuroreel_engine.figures.training.plane import Plane
from neuroreel_engine.figures.training.units import (
    MOST_SAMPLES_A_SIDE,
    NEGATIVE,
    POSITIVE,
    UnitMaps,
    map_colors,
    map_levels,
    paint_units_heading,
)

MOST_WIRED_UNITS, MOST_WIRED_COLUMNS = 8, 7  # With more, the wires hide each other.
THICKEST_WIRE = 6
TILE_SHARE = 0.5  # The most of the way from one column to the next that a map takes.

_TIMES = np.linspace(0, 1, 25)[:, None]
# An S from (0, 0) to (1, 1), level at both ends: a cubic Bézier curve.
WIRE = np.hstack([1.5 * _TIMES * (1 - _TIMES) + _TIMES**3, _TIMES**2 * (3 - 2 * _TIMES)])


@dataclass(frozen=True, eq=False)
class Wiring:
    columns: Sequence[str]  # The name of the input, then of each layer.
    weights: Sequence[Floats]  # (fan_in, fan_out) for each layer
    input_names: Sequence[str]
    output_names: Sequence[str]

    @property
    def widths(self) -> list[int]:
        return [len(self.input_names), *(weights.shape[1] for weights in self.weights)]

    @property
    def is_small(self) -> bool:
        return max(self.widths) <= MOST_WIRED_UNITS and len(self.columns) <= MOST_WIRED_COLUMNS


def draw_wiring(format: str, page: Page, plane: Plane, wiring: Wiring, maps: UnitMaps) -> bytes:
    """`maps` yields the inputs first."""
    largest = max(float(np.abs(weights).max()) for weights in wiring.weights)

    def paint(surface: Surface) -> None:
        remark = f"Wires are as thick as their weights, up to {largest:.3g}."
        body = paint_units_heading(surface, page, plane, remark)
        columns = paint_wiring_names(surface, page, body, wiring)
        for weights, sources, targets in zip(wiring.weights, columns, columns[1:], strict=False):
            paint_wires(surface, page, weights / (largest or 1), sources, targets)
        first = columns[0][0]
        layers = maps(plane.window(first), min(first.width, MOST_SAMPLES_A_SIDE))
        for tiles, units in zip(columns, layers, strict=True):
            for tile, unit in zip(tiles, np.moveaxis(units, 2, 0), strict=True):
                surface.image(tile, map_levels(unit), map_colors(page))
                page.outline(surface, tile, page.theme.grid)

    return page.figure(format, paint, [NEGATIVE, POSITIVE], map_colors(page))


def paint_wires(
    surface: Surface, page: Page, shares: Floats, sources: Sequence[Box], targets: Sequence[Box]
) -> None:
    """`shares` are the weights, from −1 to 1. The strongest wires lie on top."""
    thickest = min(page.stroke(THICKEST_WIRE), sources[0].height / 5)
    for wire in np.argsort(np.abs(shares), axis=None).tolist():
        source, target = divmod(wire, len(targets))
        start = np.array([sources[source].right, sources[source].center[1]])
        end = np.array([targets[target].left, targets[target].center[1]])
        share = shares[source, target]
        # A line thinner than a pixel is drawn as a pale one.
        width, color = abs(share) * thickest, POSITIVE if share > 0 else NEGATIVE
        surface.lines(start + WIRE * (end - start), color, max(width, 1), min(width, 1))


def paint_wiring_names(surface: Surface, page: Page, box: Box, wiring: Wiring) -> list[list[Box]]:
    """Name the columns, the inputs and the outputs. Return the tiles of each column."""
    theme, size, widths = page.theme, page.small, wiring.widths

    def room_for(names: Sequence[str]) -> float:
        return min(max(text_width(name, size) for name in names) + size / 2, box.width / 6)

    left, right = room_for(wiring.input_names), room_for(wiring.output_names)
    inside = box.inset(left, page.line_height(size) + page.gap / 4, right)
    pitch, gap = inside.height / max(widths), max(page.gap / 2, 3)
    side = max(int(min(pitch - gap, inside.width / ((len(widths) - 1) / TILE_SHARE + 1))), 1)
    x_step, y_step = (inside.width - side) / (len(widths) - 1), min(pitch, 1.6 * side)
    columns = []
    for depth, (name, width) in enumerate(zip(wiring.columns, widths, strict=True)):
        x = round(inside.left + depth * x_step)
        tops = inside.center[1] + (np.arange(width) - (width - 1) / 2) * y_step - side / 2
        columns.append([Box(x, top, x + side, top + side) for top in map(round, tops)])
        reach = round(min((x_step - side) / 2 - size / 4, x - box.left, box.right - x - side))
        heading = Box(x - reach, box.top, x + side + reach, inside.top)
        page.label(surface, heading, name, theme.ink, size, "center", bold=True)

    size = min(size, max(int(y_step * 0.8), 1))
    above = page.line_height(size) / 2
    for name, tile in zip(wiring.input_names, columns[0], strict=True):
        beside = Box(box.left, round(tile.center[1] - above), tile.left - size // 3, box.bottom)
        page.label(surface, beside, name, theme.muted, size, "right")
    for name, tile in zip(wiring.output_names, columns[-1], strict=True):
        beside = Box(tile.right + size // 3, round(tile.center[1] - above), box.right, box.bottom)
        page.label(surface, beside, name, theme.muted, size)
    return columns
