"""The surface that a network fits over two features, seen from above."""

from collections.abc import Callable
from math import ceil

import numpy as np
from PIL import Image

from neuroreel_engine.arrays import Floats
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.regression.axes import mark_scale
from neuroreel_engine.figures.training.decisions import paint_plane_axes
from neuroreel_engine.figures.training.panel import PaintCheckpoint, Panel
from neuroreel_engine.figures.training.plane import Plane
from neuroreel_engine.figures.training.tracing import boundaries, winners_of
from neuroreel_engine.figures.warp.dots import Dots

STILL_SPACING, MOVING_SPACING = 3, 6  # Pixels between the points where the network is run.
BANDS = 8  # Contour lines divide the color scale into this many parts.


def surface_panel(
    page: Page, plane: Plane, dots: Dots, predict: Callable[[int, Floats], Floats], still: bool
) -> Panel:
    """`predict` takes a checkpoint and positions on the plane.

    The ground has the color of the prediction, and a dot that of its row's target.
    """
    scale = dots.scale
    assert scale, "The dots must be colored by their targets."
    spacing = (STILL_SPACING if still else MOVING_SPACING) * max(page.scale, 1)

    def place(surface: Surface, box: Box, ticks: bool) -> PaintCheckpoint:
        box, window = paint_plane_axes(surface, page, box, plane, ticks)
        pixels = window.pixels(plane.positions, box)
        rows, columns = ceil(box.height / spacing) + 1, ceil(box.width / spacing) + 1
        lattice, centers = window.lattice(rows, columns), (0.5, 0.5, columns - 0.5, rows - 0.5)
        cell = np.array([box.width / (columns - 1), box.height / (rows - 1)])

        def paint(surface: Surface, checkpoint: int) -> None:
            with np.errstate(all="ignore"):
                shares = scale.axis.shares(predict(checkpoint, lattice)).clip(-1, 2)
            levels = (shares * len(scale.tints)).astype(np.float32).reshape(rows, columns)
            smooth = Image.fromarray(levels).resize(
                (box.width, box.height), Image.Resampling.BILINEAR, centers
            )
            cells = np.asarray(smooth).clip(0, len(scale.tints) - 1).astype(np.uint8)
            surface.image(box, cells, scale.tints)
            surface = surface.clipped(box)
            lines = _contours(levels * (BANDS / len(scale.tints))) * cell + (box.left, box.top)
            surface.lines(lines, page.theme.muted, page.stroke(1))
            dots.paint(surface, page, pixels, 0.7 * mark_scale(page, box))

        return paint

    return Panel(
        place,
        "The fitted surface",
        dots.legend,
        scale,
        dots.colors,
        scale.tints,
        f"{scale.axis.label} by {' and '.join(plane.features or ['two inputs'])}",
        axes_tell_subject=True,
    )


def _contours(heights: Floats) -> Floats:
    """Return the lines where the heights are 1, 2 and so on, in cells of the lattice."""
    # Band k beats band k − 1 by h − k, so the bands' boundaries are the contours.
    bands = np.arange(BANDS, dtype=np.float32)
    logits = heights[..., None] * bands - bands * (bands + 1) / 2
    return boundaries(logits, winners_of(logits))
