"""Separation against depth: in each layer itself, and in its picture."""

import numpy as np

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Axis, Chart
from neuroreel_engine.drawing.marks import dashed
from neuroreel_engine.drawing.page import Legend, Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import text_width
from neuroreel_engine.figures.warp.warp import Warp

LEAST_RANGE = 0.1  # Of the axis, so that a tiny change does not look large.
SHORTEST_NAME_EMS = 4


def draw_separation(format: str, page: Page, warp: Warp) -> bytes:
    theme = page.theme
    stages = [
        stage
        for stage in warp.stages
        if not stage.is_within_layer and (stage.step != "output" or warp.by_neighbors)
    ]
    in_layer = np.array([stage.separation for stage in stages], float)
    shown = np.array([stage.separation_shown for stage in stages], float)

    def paint(surface: Surface) -> None:
        legend: Legend = [
            ("in the layer", theme.ink, "line"),
            ("in the picture", theme.color(0), "dashed"),
        ]
        body = page.heading(surface, "Separation", legend)
        lowest = min(in_layer.min(), shown.min(), 1 - LEAST_RANGE)
        margin = (1 - lowest) * 0.05
        up = Axis(
            lowest - margin, 1 + margin, "rows whose ten nearest vote for their class", percent=True
        )
        names_height = 2 * page.line_height(page.small)
        across = Axis(-0.5, len(stages) - 0.5, bare=True)
        chart = Chart.paint(surface, page, body.inset(bottom=names_height / 2), across, up)
        below = Box(chart.box.left, chart.box.bottom + page.gap // 3, chart.box.right, body.bottom)
        _paint_names(surface, page, below, [warp.name(stage)[0] for stage in stages])
        depths = np.arange(len(stages))
        layer, picture = chart.place(depths, in_layer), chart.place(depths, shown)
        surface.lines(layer, theme.ink, page.stroke(2.5))
        surface.dots(layer, [theme.ink], page.stroke(5.5))
        surface.lines(dashed(picture, page.stroke(12)), theme.color(0), page.stroke(2.5))
        surface.dots(picture, [theme.color(0)], page.stroke(3.8))

    return page.figure(format, paint, [theme.color(0)])


def _paint_names(surface: Surface, page: Page, box: Box, names: list[str]) -> None:
    """Write a name under each column: on two lines if they are crowded, and then only some."""
    pitch, size, n_lines = box.width / len(names), page.small, 1
    if max(text_width(name, size) for name in names) > pitch - size / 2:
        size, n_lines = page.tiny, 2
    every = int(np.ceil(SHORTEST_NAME_EMS * size / (pitch * n_lines)))
    for number, column in enumerate(range(0, len(names), every)):
        middle, half = box.left + (column + 0.5) * pitch, (pitch * every * n_lines - size / 2) / 2
        half = min(half, middle, page.view.width - middle)
        top = box.top + number % n_lines * page.line_height(size)
        cell = Box(round(middle - half), top, round(middle + half), box.bottom)
        page.label(surface, cell, names[column], page.theme.muted, size, "center")
