"""The curve that a network fits over one feature, and the simple curves that add up to it."""

from collections.abc import Callable

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Axis, Chart
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.theme import Color
from neuroreel_engine.figures.regression.axes import paint_axes, place_within
from neuroreel_engine.figures.training.panel import PaintCheckpoint, Panel
from neuroreel_engine.figures.warp.dots import Dots
from neuroreel_engine.phrases import counted

TITLE = "The fitted curve"
MOST_SHARES = 24  # Of a wider layer, only the units with the largest shares are drawn.
SHARE_COLORS = 8


def curve_panel(
    page: Page,
    axes: tuple[Axis, Axis],
    rows: Floats,
    dots: Dots,
    curve_at: Callable[[int], Floats],
) -> Panel:
    """`rows` is (n_rows, 2): the feature and the target.

    `curve_at` gives a checkpoint's predictions at even steps along the whole x axis.
    """
    ink, (x, y) = page.theme.ink, axes

    def place(surface: Surface, box: Box, ticks: bool) -> PaintCheckpoint:
        chart = paint_axes(surface, page, box, axes, ticks)
        scale = page.mark_scale(chart.box)
        dots.paint(surface.clipped(chart.box), page, chart.place(*rows.T), scale)

        def paint(surface: Surface, checkpoint: int) -> None:
            _paint_curve(surface, chart, curve_at(checkpoint), ink, page.stroke(2.4) * scale**0.4)

        return paint

    return Panel(
        place,
        TITLE,
        [*dots.test_key, ("the net", ink, "line")],
        inks=dots.colors,
        subject=f"{y.label} against {x.label or 'input'}",
        axes_tell_subject=True,
    )


def shares_panel(
    page: Page, x: Axis, shares_at: Callable[[int], Floats], last: int, noun: str
) -> Panel:
    """`shares_at` gives what each unit adds to the prediction, (n_steps_along_x, n_units).

    The checkpoint `last` decides the y axis and the units that are drawn.
    """
    theme = page.theme

    def changes_at(checkpoint: int) -> Floats:
        """A constant could belong to any unit, so each share is drawn from 0 at the left."""
        shares = shares_at(checkpoint)
        changes: Floats = shares - shares[0]
        return changes

    final = changes_at(last)
    count = final.shape[1]
    drawn = np.argsort(-abs(final).max(axis=0), kind="stable")[:MOST_SHARES]
    subject = f"{len(drawn)} of " * (len(drawn) < count) + f"{counted(count, noun)} and the sum"
    y = Axis.around([*final[:, drawn].T, final.sum(axis=1)], subject, margin=0.08)
    colors = [theme.color(1 + index) for index in range(min(count, SHARE_COLORS))]

    def place(surface: Surface, box: Box, ticks: bool) -> PaintCheckpoint:
        chart = paint_axes(surface, page, box, (x, y), ticks)
        width = page.stroke(2.4) * page.mark_scale(chart.box) ** 0.4

        def paint(surface: Surface, checkpoint: int) -> None:
            changes = changes_at(checkpoint)
            for rank, unit in reversed(list(enumerate(drawn))):
                color = colors[rank % len(colors)]
                _paint_curve(surface, chart, changes[:, unit], color, width * 0.7)
            _paint_curve(surface, chart, changes.sum(axis=1), theme.ink, width)

        return paint

    return Panel(place, TITLE, inks=colors, subject=subject, axes_tell_subject=True)


def _paint_curve(surface: Surface, chart: Chart, y: Floats, color: Color, width: float) -> None:
    x = np.linspace(chart.x.low, chart.x.high, len(y))
    pixels = place_within(chart, x, y, margin=chart.box.height)
    surface.clipped(chart.box).lines(pixels, color, width)
