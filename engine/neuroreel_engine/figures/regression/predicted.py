"""Each row's prediction against its target. It is true however many features there are."""

from collections.abc import Callable
from dataclasses import replace

from neuroreel_engine.arrays import Floats
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Axis
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.regression.axes import paint_axes, place_within
from neuroreel_engine.figures.training.panel import PaintCheckpoint, Panel
from neuroreel_engine.figures.warp.dots import Dots


def predicted_panel(
    page: Page, axis: Axis, targets: Floats, dots: Dots, predictions_at: Callable[[int], Floats]
) -> Panel:
    """Both axes are the targets' `axis`. A prediction beyond it is drawn on the edge."""
    ink = page.theme.ink
    axes = replace(axis, label=f"true {axis.label}"), replace(axis, label="predicted")

    def place(surface: Surface, box: Box, ticks: bool) -> PaintCheckpoint:
        chart = paint_axes(surface, page, box, axes, ticks)
        scale, ends = page.mark_scale(chart.box), [axis.low, axis.high]

        def paint(surface: Surface, checkpoint: int) -> None:
            surface = surface.clipped(chart.box)
            pixels = place_within(chart, targets, predictions_at(checkpoint))
            dots.paint(surface, page, pixels, scale)
            surface.lines(chart.place(ends, ends), ink, page.stroke(1.2))

        return paint

    return Panel(
        place,
        f"Predicted against {axes[0].label}",
        [*dots.legend, ("a perfect fit", ink, "line")],
        dots.scale,
        dots.colors,
        subject=f"predicted against {axes[0].label}",
        axes_tell_subject=True,
    )
