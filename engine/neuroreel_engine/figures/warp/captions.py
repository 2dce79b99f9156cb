"""The words that go with a stage, and the panel that shows them beside a sketch of the network."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.warp.regions import Regions
from neuroreel_engine.figures.warp.warp import Warp
from neuroreel_engine.layers.stages import Stage
from neuroreel_engine.phrases import percent

MOST_UNITS_SKETCHED = 5


@dataclass(frozen=True)
class Caption:
    name: str  # "Layer 2"
    operation: str  # "tanh"
    detail: str  # "16 units, 83% of the variance shown"
    short_detail: str  # For a narrow panel.
    depth: int  # The column of units that the sketch marks.
    marks_wires: bool = True  # Whether it also marks the wires into that column.

    @property
    def title(self) -> str:
        return f"{self.name}: {self.operation}" if self.operation else self.name


def layer_caption(warp: Warp, stage: Stage, stretch: float) -> Caption:
    """Say how wide the layer is, how much of it is shown, and how much the camera widens it."""
    layer, projection = warp.activations.layers[stage.layer], stage.projection
    noun = "feature" if stage.step == "input" else "unit"
    long = short = f"{layer.width} {noun}{'s' * (layer.width != 1)}"
    if projection:
        width, dimensions = projection.axes.shape
        if width <= dimensions:
            long = short = long if projection.axes[0, 0] else f"{long}, axes swapped"
        elif np.array_equal(projection.axes, np.eye(width, dimensions)):
            long = short = f"{long}, the first two shown"
        else:
            long += f", {stage.variance:.0%} of the variance shown"
            short += f", {stage.variance:.0%} shown"
    if stretch >= 1.05:
        long, short = f"{long}, widened {stretch:.2g}×", f"{short}, {stretch:.2g}× wide"
    operation = stage.step if stage.step in ("matrix", "shift") else layer.operation
    return Caption(layer.name, operation, long, short, layer.depth, stage.step != "activation")


def output_caption(warp: Warp, accuracy: float, regions: Regions) -> Caption:
    """Say how many rows are right, and whether the lines are the true boundaries."""
    short, in_3d = f"{percent(accuracy)} right", warp.view.dimensions == 3
    if regions.exact:
        shape = "plane" if in_3d else "straight line"
        shapes = f"one {shape}" if len(regions.offsets) == 2 else f"{shape}s"
        long = f"{short}, by {shapes}" + " seen edge-on" * in_3d
    else:
        short += "; lines approximate"
        long = f"{short} in this flat view"
    return Caption("Output", "", long, short, depth=len(warp.activations.widths) - 1)


def caption_height(page: Page) -> int:
    return page.line_height(page.normal) + page.line_height(page.small)


def paint_caption(
    surface: Surface, page: Page, box: Box, caption: Caption, widths: Sequence[int]
) -> None:
    """Write the caption beside a sketch of a network whose layers have these widths."""
    theme = page.theme
    spacing, pitch = min(box.width * 0.3 / len(widths), box.height * 0.7), box.height / 5.5
    columns = []
    for depth, width in enumerate(widths):
        heights = pitch * np.arange(min(width, MOST_UNITS_SKETCHED))
        x = box.right - pitch / 2 - spacing * (len(widths) - 1 - depth)
        columns.append([(x, y) for y in heights - heights.mean() + box.center[1]])
    for depth, (sources, targets) in enumerate(pairwise(columns), 1):
        wires = [end for a in sources for b in targets for end in (a, b, (np.nan, np.nan))]
        marked = depth == caption.depth and caption.marks_wires
        surface.lines(
            wires, theme.muted if marked else theme.grid, page.stroke(0.6), 1 if marked else 0.5
        )
    for depth, column in enumerate(columns):
        surface.dots(column, [theme.ink if depth == caption.depth else theme.grid], pitch * 0.36)

    box = box.inset(right=spacing * (len(widths) - 1) + pitch + page.gap / 2)
    box = page.label(surface, box, caption.title, theme.ink, page.normal, bold=True)
    page.label(surface, box, caption.detail, theme.muted, page.small)
