"""The decision regions of a network on a plane of its input."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Chart
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.theme import Color
from neuroreel_engine.figures.training.panel import PaintCheckpoint, Panel
from neuroreel_engine.figures.training.plane import Lattice, Plane, Window
from neuroreel_engine.figures.training.tracing import boundaries, classes_of_pixels, winners_of
from neuroreel_engine.figures.warp.dots import Dots

# Pixels between the points where the network is run, on a page of the default size.
STILL_SPACING, MOVING_SPACING = 2.5, 4.5
PALEST, DEEPEST = 0.02, 0.24  # How much of a class's color a guess gets, and a certainty.
MOST_LEVELS, MOST_SHADES = 16, 120  # Of confidence: for one class, and for all together.


class Decisions(NamedTuple):
    """What a network says at some positions on the plane."""

    logits: Floats  # (n, n_outputs)
    confidence: Floats | None = None  # (n,): the probability of the class that wins


DecisionMap = Callable[[int, Floats], Decisions]  # Takes a checkpoint and the positions.


def decisions_panel(
    page: Page, plane: Plane, dots: Dots, decide: DecisionMap, still: bool, levels: int = 1
) -> Panel:
    """A `still` panel is sampled more finely. Each class's tint has `levels` of confidence."""
    shares = np.linspace(PALEST, DEEPEST, levels)
    shades = [page.theme.tint(color, share) for color in dots.colors for share in shares]
    tints = shades if levels > 1 else dots.tints
    spacing = (STILL_SPACING if still else MOVING_SPACING) * max(page.scale, 1)

    def place(surface: Surface, box: Box, ticks: bool) -> PaintCheckpoint:
        box, window = paint_plane_axes(surface, page, box, plane, ticks)
        pixels = window.pixels(plane.positions, box).astype(np.float32, "F")
        scale = 1 if ticks and box.width > page.box.width / 2 else page.mark_scale(box)
        lattice = Lattice.of(window, box, spacing, plane.most_samples)
        lattice = replace(lattice, rows=2) if plane.n_features == 1 else lattice

        def paint(surface: Surface, checkpoint: int) -> None:
            surface = surface.clipped(box)
            lines = paint_regions(surface, lattice, decide(checkpoint, lattice.positions), tints)
            dots.paint(surface, page, pixels, scale)
            surface.lines(lines, page.theme.ink, page.stroke(1.6) * scale**0.4)

        return paint

    return Panel(
        place,
        "Decision regions",
        dots.legend,
        inks=dots.colors,
        fills=tints,
        subject=" against ".join(reversed(plane.features or ())),
        remark="a stronger color means a surer net" if levels > 1 else "",
        axes_tell_subject=plane.n_features <= 2,
    )


def confidence_levels(n_classes: int) -> int:
    """Return how many tints of each class, from a guess to a certainty, a palette has room for."""
    return max(min(MOST_SHADES // n_classes, MOST_LEVELS), 1)


def paint_plane_axes(
    surface: Surface, page: Page, box: Box, plane: Plane, ticks: bool
) -> tuple[Box, Window]:
    """Return the box inside the axes, and the part of the plane that it shows."""
    if not ticks:
        page.outline(surface, box)
        return box, plane.window(box)
    inside = box.inset(left=3 * page.tiny, bottom=3 * page.tiny)  # An estimate is enough.
    window = plane.window(inside)
    aspect = inside.width / inside.height
    aspect = max(aspect, 3) if plane.n_features == 1 else aspect
    chart = Chart.paint(surface, page, box, *plane.axes(window), aspect=aspect, ruled=False)
    return chart.box, window


def paint_regions(
    surface: Surface, lattice: Lattice, decisions: Decisions, tints: Sequence[Color]
) -> Floats:
    """Tint each class's region, and return the lines between them, in pixels.

    With a confidence, `tints` has the same number of levels for each class in turn.
    """
    box, logits = lattice.box, decisions.logits.reshape(lattice.rows, lattice.columns, -1)
    if logits.shape[2] == 1:  # One sigmoid unit equals a softmax over 0 and its logit.
        logits = np.concatenate([np.zeros_like(logits), logits], axis=2)
    if logits.dtype != np.float32:
        logits = (logits / (np.abs(logits).max() or 1)).astype(np.float32)
    winners, n_classes = winners_of(logits), logits.shape[2]
    cells = classes_of_pixels(logits, winners, box.width, box.height)
    if (confidence := decisions.confidence) is not None:
        levels, chance = len(tints) // n_classes, 1 / n_classes
        level = lattice.blended((confidence - chance) / (1 - chance) * levels)
        cells = cells * np.uint16(levels) + level.clip(0, levels - 1).astype(np.uint16)
    surface.image(box, cells, tints)
    return lattice.pixels(boundaries(logits, winners))
