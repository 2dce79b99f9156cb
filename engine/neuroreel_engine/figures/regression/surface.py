"""The surface that a network fits over two features, seen from above."""

from collections.abc import Callable

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.training.decisions import paint_plane_axes
from neuroreel_engine.figures.training.panel import PaintCheckpoint, Panel
from neuroreel_engine.figures.training.plane import Lattice, Plane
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
        lattice = Lattice.of(window, box, spacing, plane.most_samples)

        def paint(surface: Surface, checkpoint: int) -> None:
            with np.errstate(all="ignore"):
                shares = scale.axis.shares(predict(checkpoint, lattice.positions)).clip(-1, 2)
            levels = lattice.blended(shares * len(scale.tints)).clip(0, len(scale.tints) - 1)
            surface.image(box, levels.astype(np.uint16), scale.tints)
            surface, heights = surface.clipped(box), shares.reshape(lattice.rows, -1) * BANDS
            lines = lattice.pixels(_contours(heights.astype(np.float32)))
            surface.lines(lines, page.theme.muted, page.stroke(1))
            dots.paint(surface, page, pixels, 0.7 * page.mark_scale(box))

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
