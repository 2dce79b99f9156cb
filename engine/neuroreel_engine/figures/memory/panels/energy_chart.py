"""The energy or the overlap of some recalls, step by step."""

from collections.abc import Sequence

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Axis, Chart
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.theme import Color


def paint_energy_chart(
    surface: Surface,
    page: Page,
    box: Box,
    curves: Sequence[Floats],
    colors: Sequence[Color],
    y: Axis | None = None,
) -> Chart:
    """Each curve has the energy of a cue, and then the energy after each step."""
    chart = paint_energy_axes(surface, page, box, curves, y)
    for curve, color in zip(curves, colors, strict=True):
        paint_energy_curve(surface, page, chart, np.arange(float(len(curve))), curve, color)
    return chart


def paint_energy_axes(
    surface: Surface, page: Page, box: Box, curves: Sequence[Floats], y: Axis | None = None
) -> Chart:
    last = max(max(map(len, curves)) - 1, 1)
    steps = Axis(-0.04 * last, 1.04 * last, "Step", whole=True)
    energies = y or Axis.around(np.concatenate(curves), "Energy", 0.06)
    return Chart.paint(surface, page, box, steps, energies)


def paint_energy_curve(
    surface: Surface, page: Page, chart: Chart, steps: Floats, energies: Floats, color: Color
) -> None:
    """Paint a line with a large dot at its end, and a dot at each whole step if there is room."""
    points = chart.place(steps, energies)
    surface.lines(points, color, page.stroke(2))
    if chart.box.width / (chart.x.high - chart.x.low) >= page.stroke(14):
        surface.dots(points[steps % 1 == 0], [color], page.stroke(2.6))
    surface.dots(points[-1:], [color], page.stroke(4.2))
