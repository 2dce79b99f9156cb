"""One score against two swept parameters, as a colored cell for each pair of values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Axis, Chart
from neuroreel_engine.drawing.marks import dashed
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import text_width
from neuroreel_engine.drawing.theme import Color, Theme, gradient, mix

SHADES = 41


@dataclass(frozen=True)
class Phases:
    """The theory's boundaries, each of shape (n, 2), and a name at a point in each phase."""

    retrieval: Floats
    glass: Floats
    names: Sequence[tuple[str, float, float]]


@dataclass(frozen=True)
class SweepMap:
    x: Axis
    y: Axis
    xs: Floats  # the values, in rising order
    ys: Floats
    scores: Floats  # (n_xs, n_ys), from 0 to 1. NaN leaves a cell empty
    phases: Phases | None = None


def map_colors(theme: Theme) -> list[Color]:
    empty, full = mix(theme.background, theme.ink, 0.05), mix(theme.color(1), theme.ink, 0.15)
    return gradient(empty, full, steps=SHADES)


def paint_map(surface: Surface, page: Page, chart: Chart, shown: SweepMap) -> None:
    """Paint the cells, and the theory over them."""
    box, theme, inside = chart.box, page.theme, surface.clipped(chart.box)
    columns = _nearest(chart.place(shown.xs, shown.y.high)[:, 0] - box.left, box.width)
    rows = _nearest(box.bottom - chart.place(shown.x.high, shown.ys)[:, 1], box.height)[::-1]
    shades = np.nan_to_num(shown.scores.clip(0, 1) * (SHADES - 1), nan=SHADES).round()
    cells = shades.astype(np.uint8).T[rows][:, columns]
    surface.image(box, cells, [*map_colors(theme), theme.background])
    if not shown.phases:
        return
    glass = dashed(chart.place(*shown.phases.glass.T), page.stroke(11))
    inside.lines(glass, theme.muted, page.stroke(1.8))
    for color, width in ((theme.background, 5.5), (theme.color(0), 3.2)):
        inside.lines(chart.place(*shown.phases.retrieval.T), color, page.stroke(width))
    for name, *at in shown.phases.names:
        (x, y), half = chart.place(*at)[0], text_width(name, page.small, True) / 2
        if box.left < x - half < x + half < box.right and box.top + page.small < y < box.bottom:
            is_strong = SHADES / 2 < cells[int(y) - box.top, int(x) - box.left] < SHADES
            color = theme.background if is_strong else theme.ink
            surface.text(x, y, name, color, page.small, "center", True)


def paint_scale(surface: Surface, page: Page, box: Box, label: str, percent: bool) -> Box:
    """Paint the color bar at the right of the box. Return the rest."""
    size, line, muted = page.tiny, page.line_height(page.small), page.theme.muted
    left = round(box.right - text_width("100%", size) - 1.4 * size)
    bar = Box(left, box.top, left + size, box.bottom).inset(top=1.4 * line, bottom=2 * line)
    surface.image(bar, np.arange(SHADES)[::-1, None], map_colors(page.theme))
    page.outline(surface, bar)
    page.label(surface, box.inset(left=box.width / 2), label, muted, page.small, "right")
    for share in (0, 0.5, 1):
        y = bar.bottom - size / 2 - share * (bar.height - size)
        surface.text(bar.right + 0.4 * size, y, f"{share:{'.0%' if percent else 'g'}}", muted, size)
    return box.inset(right=box.right - left + page.gap / 2)


def _nearest(centers: Floats, pixels: int) -> np.ndarray:
    """Return the cell that each pixel is nearest to."""
    return np.searchsorted((centers[1:] + centers[:-1]) / 2, np.arange(pixels) + 0.5)
