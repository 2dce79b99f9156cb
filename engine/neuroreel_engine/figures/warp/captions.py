"""The words that go with a stage, and the panel that shows them beside a sketch of the network."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import first_that_fits
from neuroreel_engine.drawing.typefaces import needs_shaping
from neuroreel_engine.figures.split_score import SplitScore
from neuroreel_engine.figures.warp.regions import Regions
from neuroreel_engine.figures.warp.warp import Warp
from neuroreel_engine.layers.choice import is_true_picture
from neuroreel_engine.layers.stages import Stage
from neuroreel_engine.phrases import counted, percent

MOST_UNITS_SKETCHED = 5
LEAST_SHRINK = 0.88  # A text may be set this much smaller before a shorter one takes its place.


@dataclass(frozen=True)
class Caption:
    name: str  # "Layer 2"
    operation: str  # "tanh"
    detail: str  # "16 units, 83% of the variance shown"
    short_detail: str  # For a narrow panel.
    depth: int  # The column of units that the sketch marks.
    marks_wires: bool = True  # Whether it also marks the wires into that column.
    score: SplitScore | None = None  # Of a last stage whose detail is about its layer.
    figure: str = ""  # What is left of the detail where even the short one does not fit.

    @property
    def title(self) -> str:
        return f"{self.name}: {self.operation}" if self.operation else self.name

    def fitting_detail(self, size: int, width: float, short: bool = False) -> str:
        texts = [self.detail, self.short_detail, self.figure]
        return _fitting([*texts[short:], self.figure.removeprefix("separation ")], size, width)


def layer_caption(warp: Warp, stage: Stage, stretch: float, n_outside: int = 0) -> Caption:
    """Say how wide the layer is, how true its picture is, and what the camera does to it."""
    activations, projection, width = warp.activations, stage.projection, warp.units(stage)
    is_output, layer = stage.step == "output", activations.layers[stage.layer]
    long = [counted(layer.units or width, "feature" if stage.step == "input" else "unit")]
    tells = warp.tells_separation
    figure = f"separation {percent(stage.separation or 0)}" if tells else ""
    if tells and not is_true_picture(stage):
        figure += f" ({percent(stage.separation_shown or 0)} here)"
    long += [figure] * tells
    short = long.copy()
    if projection and width <= projection.axes.shape[1]:
        long += [] if projection.axes[0, 0] else ["axes swapped"]
        short = long.copy()
    elif projection and np.array_equal(projection.axes, np.eye(*projection.axes.shape)):
        long.append("the first two shown")
        short.append("the first two shown")
    elif projection:
        long.append(f"{stage.variance:.0%} of the variance shown")
        short += [] if tells else [f"{stage.variance:.0%} shown"]
    elif stage.method == "neighbors":
        long.append("placed by neighbors")
    if is_strip(warp, stage):
        long.append("spread upward to be seen")
    if stretch >= 1.05:
        long.append(f"widened {stretch:.2g}×")
        short += [] if tells else [f"{stretch:.2g}× wide"]
    if n_outside:
        long.append(f"{n_outside:,} outside")
    depth = len(activations.widths) - 1 if is_output else layer.depth
    marks_wires = stage.step != "activation" or not projection
    details = ", ".join(long), ", ".join(short)
    return Caption(*warp.name(stage), *details, depth, marks_wires, figure=figure)


def is_strip(warp: Warp, stage: Stage) -> bool:
    """Tell whether a stage is one unit with no grid, whose rows would hide each other on a line."""
    is_flat = stage.positions.shape[1] == 2
    return is_flat and warp.units(stage) == 1 and not warp.activations.has_few_features


def output_caption(warp: Warp, score: SplitScore, regions: Regions | None) -> Caption:
    """Say how well the network does, and whether the lines are the true boundaries."""
    long, short, in_3d = score.words(), score.words(short=True), warp.view.dimensions == 3
    if regions and regions.exact:
        shape = "plane" if in_3d else "straight line"
        shapes = f"one {shape}" if len(regions.offsets) == 2 else f"{shape}s"
        long += f", by {shapes}" + " seen edge-on" * in_3d
    elif regions:
        long, short = f"{long}; lines approximate", f"{short}; lines approximate"
    depth, figure = len(warp.activations.widths) - 1, score.words(short=True)
    is_exact = not regions or regions.exact  # Otherwise the warning must stay.
    return Caption("Output", "", long, short, depth, figure=figure * is_exact)


def moving_caption(before: Caption, after: Caption) -> Caption:
    """Name both ends of a move, since the rows are at neither."""
    ends = before.name, after.name
    # Names that run from right to left would swap places, and the arrow would point back.
    mark = "\N{LEFT-TO-RIGHT MARK}" * any(map(needs_shaping, ends))
    title = mark + f"{mark} → {mark}".join(ends)
    return Caption(title, "", "", "", after.depth, after.marks_wires)


def caption_height(page: Page) -> int:
    if page.view.captions is False:
        return 0
    return page.line_height(page.normal) + page.line_height(page.small)


def paint_caption(
    surface: Surface, page: Page, box: Box, caption: Caption, widths: Sequence[int]
) -> None:
    """Write the caption beside a sketch of a network whose layers have these widths."""
    if page.view.captions is False:
        return
    theme = page.theme
    spacing, pitch = min(box.width * 0.24 / len(widths), box.height * 0.6), box.height / 5.5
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
        surface.dots(
            column,
            [theme.ink if depth == caption.depth else theme.grid],
            min(pitch, spacing) * 0.36,
        )

    box = box.inset(right=spacing * (len(widths) - 1) + pitch + page.gap / 2)
    title, detail = caption.title, caption.fitting_detail(page.small, box.width)
    if score := caption.score:
        words = [score.words(), score.words(short=True)]
        titles = [*(f"{caption.name}: {each}" for each in words), caption.name]
        if (title := _fitting(titles, page.normal, box.width)) == caption.name:
            detail = _fitting(words, page.small, box.width)
    box = page.label(surface, box, title, theme.ink, page.normal, bold=True)
    page.label(surface, box, detail, theme.muted, page.small)


def _fitting(texts: Sequence[str], size: int, width: float) -> str:
    """Empty texts do not count."""
    return first_that_fits([*filter(None, texts)] or [""], size, width / LEAST_SHRINK)
