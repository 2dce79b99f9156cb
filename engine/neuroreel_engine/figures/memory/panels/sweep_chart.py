"""One score against one swept parameter, with a curve for each rule."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Axis, Chart
from neuroreel_engine.drawing.marks import dashed
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.theme import Color


@dataclass(frozen=True)
class SweepCurves:
    x: Axis
    y: Axis
    values: Floats  # (n_values,), in rising order
    means: Floats  # (n_rules, n_values), shares or overlaps
    deviations: Floats  # (n_rules, n_values)
    limit: float | None = None  # a value to mark with a dashed line
    best: Sequence[tuple[float, float]] = ()  # for each rule, a point to mark with a ring
    exact: Sequence[Floats] = ()  # for each rule, a thin dashed curve
    theory: Floats | None = None  # (n, 2), the x and y of a curve


def paint_sweep_chart(
    surface: Surface, page: Page, box: Box, curves: SweepCurves, colors: Sequence[Color]
) -> Chart:
    """Paint each curve on a band of ± one standard deviation."""
    chart = paint_sweep_axes(surface, page, box, curves)
    for mean, deviation, color in zip(curves.means, curves.deviations, colors, strict=True):
        upper = chart.place(curves.values, (mean + deviation).clip(max=1))
        lower = chart.place(curves.values, (mean - deviation).clip(curves.y.low))
        surface.polygon(np.concatenate([upper, lower[::-1]]), color, 0.2)
    for mean, color in zip(curves.exact, colors, strict=False):
        dashes = dashed(chart.place(curves.values, mean), page.stroke(8))
        surface.lines(dashes, color, page.stroke(1.6))
    paint_sweep_lines(surface, page, chart, place_curves(chart, curves), colors, len(curves.values))
    for point, color in zip(curves.best, colors, strict=False):
        surface.dots(chart.place(*point), [color], page.stroke(6))
        surface.dots(chart.place(*point), [page.theme.background], page.stroke(3.2))
    return chart


def paint_sweep_axes(surface: Surface, page: Page, box: Box, curves: SweepCurves) -> Chart:
    chart = Chart.paint(surface, page, box, curves.x, curves.y)
    if curves.limit is not None:
        ends = chart.place(curves.limit, [curves.y.low, curves.y.high])
        surface.lines(dashed(ends, page.stroke(10)), page.theme.muted, page.stroke(1.2))
    if curves.theory is not None:
        surface.lines(chart.place(*curves.theory.T), page.theme.ink, page.stroke(1.6))
    return chart


def place_curves(chart: Chart, curves: SweepCurves) -> list[Floats]:
    """Return each curve's points in pixels."""
    return [chart.place(curves.values, mean) for mean in curves.means]


def paint_sweep_lines(
    surface: Surface,
    page: Page,
    chart: Chart,
    placed: Sequence[Floats],
    colors: Sequence[Color],
    count: int,
) -> None:
    """Paint the first `count` points of each curve."""
    for rule, (whole, color) in enumerate(zip(placed, colors, strict=True)):
        # An earlier curve is wider, so that it still shows where a later one lies on it.
        points, extra = whole[:count], (len(colors) - 1 - rule) * min(0.9, 2.4 / len(colors))
        surface.lines(points, color, page.stroke(2 + extra))
        dotted = chart.box.width / len(whole) >= page.stroke(12)
        if dotted or count < len(whole):
            surface.dots(points if dotted else points[-1:], [color], page.stroke(3 + extra))
