"""The animation of the data passing through the layers."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np

from neuroreel_engine.context import Context
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.canvas import Canvas
from neuroreel_engine.drawing.chart import Axis, Chart
from neuroreel_engine.drawing.formats.animation import Frame
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.warp.camera import FIXED_WINDOW
from neuroreel_engine.figures.warp.journey import Journey
from neuroreel_engine.figures.warp.plot import Plot
from neuroreel_engine.figures.warp.regions import Regions
from neuroreel_engine.figures.warp.stages import stages_of
from neuroreel_engine.figures.warp.subject import Subject
from neuroreel_engine.figures.warp.timeline import shots
from neuroreel_engine.mlp.model import Floats
from neuroreel_engine.specs.mlp.settings import CLOSING_HOLD, FADE_FRAMES

MOST_UNITS_SKETCHED = 5
CAPTION_EMS = 28  # over a narrower plot, the caption takes the page's width


def draw_warp(format: str, subject: Subject, context: Context) -> bytes:
    page, view = subject.page, subject.view
    smooth = view.motion == "smooth"
    base = page.canvas(subject.colors, subject.tints if smooth else (), shades=5)
    body = page.heading(base, legend=subject.legend)
    caption = body._replace(
        bottom=body.top + page.line_height(page.normal) + page.line_height(page.small)
    )
    plot = _paint_plot(base, subject, body.inset(top=caption.height + page.gap / 2))
    if plot.box.width >= CAPTION_EMS * page.small:
        caption = caption._replace(left=plot.box.left, right=plot.box.right)
    journey = Journey.through(stages_of(subject), plot)

    @lru_cache(maxsize=1)
    def captioned(stage: int) -> Canvas:
        canvas = base.copy()
        _paint_caption(canvas, caption, journey, stage)
        return canvas

    def scene(stage: int, pose: Floats, regions: Regions | None = None) -> Canvas:
        canvas = captioned(stage).copy()
        plot.paint(canvas, pose, journey.grid, regions)
        return canvas

    def frames() -> Iterator[Frame]:
        for stage, pose, beats in shots(journey):
            context.progress("drawing", stage / len(journey.stages))
            yield Frame(scene(stage, pose).pixels, beats)
        if smooth:
            last, fade = len(journey.stages) - 1, min(FADE_FRAMES, view.frames_per_move)
            closing = scene(last, pose, journey.regions)
            yield from scene(last, pose).fade(closing, fade)
            yield Frame(closing.pixels, round(CLOSING_HOLD * view.frames_per_move))
            if view.loop:
                opening = next(shots(journey)).pose
                yield from scene(0, pose, journey.regions).fade(scene(0, opening), fade)

    return page.animation(format, base.palette, frames())


def _paint_plot(surface: Surface, subject: Subject, box: Box) -> Plot:
    """Frame the plot. Only a flat view through a fixed camera has a scale to mark."""
    page, view = subject.page, subject.view
    if view.camera == "fixed" and view.projection != "3d":
        axis = Axis(-FIXED_WINDOW, FIXED_WINDOW)
        box = Chart.paint(surface, page, box, axis, axis, aspect=1, ruled=False).box
    else:
        page.outline(surface, box)
    return Plot(subject, box)


def _paint_caption(surface: Surface, box: Box, journey: Journey, index: int) -> None:
    """Name the stage, beside a sketch of the network with the data's layer marked."""
    subject, stage = journey.plot.subject, journey.stages[index]
    page, theme, layers = subject.page, subject.page.theme, subject.model.layers
    widths = subject.model.widths
    spacing, pitch = min(box.width * 0.3 / len(widths), box.height * 0.7), box.height / 5.5
    columns = []
    for number, width in enumerate(widths):
        heights = pitch * np.arange(min(width, MOST_UNITS_SKETCHED))
        x = box.right - pitch / 2 - spacing * (len(widths) - 1 - number)
        columns.append([(x, y) for y in heights - heights.mean() + box.center[1]])
    here = len(layers) if stage.step == "output" else stage.layer
    for number, (sources, targets) in enumerate(pairwise(columns), 1):
        wires = [end for a in sources for b in targets for end in (a, b, (np.nan, np.nan))]
        active = number == here and stage.step != "activation"
        surface.lines(
            wires, theme.muted if active else theme.grid, page.stroke(0.6), 1 if active else 0.5
        )
    for number, column in enumerate(columns):
        surface.dots(column, [theme.ink if number == here else theme.grid], pitch * 0.36)

    title, detail = journey.caption(index)
    box = box.inset(right=spacing * (len(widths) - 1) + pitch + page.gap / 2)
    box = page.label(surface, box, title, theme.ink, page.normal, bold=True)
    page.label(surface, box, detail, theme.muted, page.small)
