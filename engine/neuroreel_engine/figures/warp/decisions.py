"""The decision regions of a network on a plane of its input."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from contourpy import LineType, contour_generator
from numpy.typing import NDArray
from PIL import Image

from neuroreel_engine.arrays import Floats
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Chart
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.warp.dots import Dots
from neuroreel_engine.figures.warp.plane import Plane, Window
from neuroreel_engine.phrases import percent

SAMPLES_A_SIDE = 200

# Takes a window and the most samples a side. Returns the logits there, (side, side, n_outputs).
LogitMap = Callable[[Window, int], Floats]


@dataclass(frozen=True, eq=False)
class Decisions:
    logits: Floats  # (side, side, n_outputs), at the centers of the cells, from the top left
    dot_shares: Floats  # (n_rows, 2): how far across and down each row lies, from 0 to 1


def draw_boundary(
    format: str,
    page: Page,
    plane: Plane,
    dots: Dots,
    logit_map: LogitMap,
    share_true: float | None = None,
) -> bytes:
    """For a slice, `share_true` of the rows lie in the region of their own prediction."""

    def paint(surface: Surface) -> None:
        body = page.heading(surface, "Decision regions", dots.legend)
        if share_true is not None:
            caption = (
                f"A slice of {plane.n_features:,} features, true to the model for "
                f"{percent(share_true)} of the points"
            )
            body = page.label(surface, body, caption, page.theme.muted, page.small)
        box, window = paint_plane_axes(surface, page, body, plane)
        decisions = Decisions(logit_map(window, SAMPLES_A_SIDE), window.shares(plane.positions))
        paint_decisions(surface, page, box, decisions, dots)

    return page.figure(format, paint, dots.colors, dots.tints)


def paint_plane_axes(surface: Surface, page: Page, box: Box, plane: Plane) -> tuple[Box, Window]:
    """Return the box inside the axes, and the part of the plane that it shows."""
    inside = box.inset(left=3 * page.small, bottom=3 * page.small)  # An estimate is enough.
    window = plane.window(inside)
    aspect = 3 if plane.n_features == 1 else inside.width / inside.height
    chart = Chart.paint(surface, page, box, *plane.axes(window), aspect=aspect, ruled=False)
    return chart.box, window


def paint_decisions(
    surface: Surface, page: Page, box: Box, decisions: Decisions, dots: Dots, scale: float = 1
) -> None:
    """Tint each class's region, and draw the rows and the boundaries over it."""
    side = len(decisions.logits)
    margins = _margins(decisions.logits.reshape(side * side, -1)).reshape(-1, side, side)
    regions = _enlarged(margins.argmax(axis=0).astype(np.uint8), box, Image.Resampling.NEAREST)
    boundaries = []
    for label in np.flatnonzero(margins.max(axis=(1, 2)) > 0):
        if label or len(margins) > 2:
            regions[_enlarged(margins[label], box, Image.Resampling.BILINEAR) > 0] = label
        if label:  # The first class shares all its boundaries with the others.
            contours = contour_generator(
                z=np.pad(margins[label], 1, "reflect", reflect_type="odd"),
                line_type=LineType.ChunkCombinedNan,
            )
            boundaries += [line for line in contours.lines(0)[0] if line is not None]
    surface = surface.clipped(box)
    surface.image(box, regions, dots.tints)
    size, corner = np.array([box.width, box.height]), np.array([box.left, box.top])
    dots.paint(surface, page, corner + decisions.dot_shares * size, scale)
    for line in boundaries:
        pixels = corner + (line - 0.5) / side * size
        surface.lines(pixels, page.theme.ink, page.stroke(1.6) * scale**0.4)


def _margins(logits: Floats) -> NDArray[np.float32]:
    """Return by how much each class's logit beats the best other one, shape (n_classes, n)."""
    logits = logits.T / (np.abs(logits).max() or 1)  # Scaled so that float32 holds them.
    if len(logits) <= 2:
        margin = logits[-1] - logits[:-1].sum(axis=0)
        return np.array([-margin, margin], np.float32)
    second, best = np.sort(logits, axis=0)[-2:]
    return np.array(logits - np.where(logits == best, second, best), np.float32)


def _enlarged(cells: NDArray[Any], box: Box, smoothing: Image.Resampling) -> NDArray[Any]:
    return np.array(Image.fromarray(cells).resize((box.width, box.height), smoothing))
