"""The animation of the rows passing through the layers."""

from collections.abc import Iterator
from functools import lru_cache

from neuroreel_engine.arrays import Floats
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.canvas import Canvas
from neuroreel_engine.drawing.chart import Axis, Chart
from neuroreel_engine.drawing.formats.animation import Frame
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.estimates.warp import FADE_FRAMES, FINAL_PAUSE
from neuroreel_engine.figures.warp.camera import FIXED_WINDOW
from neuroreel_engine.figures.warp.captions import caption_height, paint_caption
from neuroreel_engine.figures.warp.framing import FramedWarp
from neuroreel_engine.figures.warp.plot import Plot
from neuroreel_engine.figures.warp.regions import Regions
from neuroreel_engine.figures.warp.timeline import Timeline
from neuroreel_engine.figures.warp.warp import Warp
from neuroreel_engine.progress import Progress, no_progress

CAPTION_EMS = 28  # Over a plot narrower than this, the caption takes the whole width of the box.


def draw_warp(format: str, page: Page, warp: Warp, progress: Progress = no_progress) -> bytes:
    view, dots, smooth = warp.view, warp.dots, warp.view.motion == "smooth"
    base = page.canvas(dots.colors, dots.tints if smooth else (), shades=5)
    caption_box, plot = paint_warp_axes(base, page, page.heading(base, legend=dots.legend), warp)
    framed = FramedWarp.of(warp, plot)
    timeline = Timeline.of(framed, view.frames_per_move, smooth)

    @lru_cache(maxsize=1)
    def captioned(stage: int) -> Canvas:
        canvas, caption = base.copy(), framed.stages[stage].caption
        paint_caption(canvas, page, caption_box, caption, warp.activations.widths)
        return canvas

    def picture(stage: int, positions: Floats, regions: Regions | None = None) -> Canvas:
        canvas = captioned(stage).copy()
        plot.paint(canvas, positions, framed.grid, regions)
        return canvas

    def frames() -> Iterator[Frame]:
        for keyframe, positions, _ in timeline.play():
            progress(keyframe.stage / len(framed.stages))
            yield Frame(picture(keyframe.stage, positions).pixels, keyframe.beats)
        if smooth:
            yield from closing_frames(positions)

    def closing_frames(positions: Floats) -> Iterator[Frame]:
        """Fade in any regions, hold the result, and fade back to the input if it loops."""
        last, regions = len(framed.stages) - 1, framed.stages[-1].regions
        closing = picture(last, positions, regions)
        n_fading = min(FADE_FRAMES, view.frames_per_move)
        if regions:
            yield from picture(last, positions).fade(closing, n_fading)
        yield Frame(closing.pixels, round(FINAL_PAUSE * view.frames_per_move))
        if view.loop:
            opening = next(timeline.play()).positions
            yield from picture(0, positions, regions).fade(picture(0, opening), n_fading)

    return page.animation(format, base.palette, frames())


def paint_warp_axes(surface: Surface, page: Page, box: Box, warp: Warp) -> tuple[Box, Plot]:
    """Paint what stands still in a warp's box. Return the caption's box, and the plot below it."""
    caption = box._replace(bottom=box.top + caption_height(page))
    box = box.inset(top=caption.height + page.gap / 2)
    # Only a flat view through a fixed camera has a scale to mark.
    if warp.view.camera == "fixed" and warp.view.dimensions == 2:
        axis = Axis(-FIXED_WINDOW, FIXED_WINDOW)
        box = Chart.paint(surface, page, box, axis, axis, aspect=1, ruled=False).box
    else:
        page.outline(surface, box)
    if box.width >= CAPTION_EMS * page.small:
        caption = caption._replace(left=box.left, right=box.right)
    return caption, Plot(page, box, warp.dots)
