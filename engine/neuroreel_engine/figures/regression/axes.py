"""The axes that the panels of a regression share."""

import numpy as np
from numpy.typing import ArrayLike

from neuroreel_engine.arrays import Floats
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Axis, Chart
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface


def paint_axes(
    surface: Surface, page: Page, box: Box, axes: tuple[Axis, Axis], ticks: bool
) -> Chart:
    """Paint the axes with their ticks and names, or else only an outline."""
    if ticks:
        return Chart.paint(surface, page, box, *axes, ruled=False)
    page.outline(surface, box)
    return Chart(box, *axes)


@np.errstate(all="ignore")
def place_within(chart: Chart, x: ArrayLike, y: ArrayLike, margin: float = 0) -> Floats:
    """Return the pixels of these values, but none further than `margin` above or below the box."""
    pixels = chart.place(x, y)
    pixels[:, 1] = pixels[:, 1].clip(chart.box.top - margin, chart.box.bottom + margin)
    return pixels
