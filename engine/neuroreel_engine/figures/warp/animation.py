"""The animation of the rows passing through the layers."""

from collections.abc import Iterator
from functools import lru_cache

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.canvas import Canvas
from neuroreel_engine.drawing.chart import Axis, Chart
from neuroreel_engine.drawing.formats.animation import Frame
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.estimates.warp import FADE_FRAMES, FINAL_PAUSE, pause_frames
from neuroreel_engine.figures.heading import paint_heading
from neuroreel_engine.figures.warp.camera import FIXED_WINDOW
from neuroreel_engine.figures.warp.captions import (
    Caption,
    caption_height,
    moving_caption,
    paint_caption,
)
from neuroreel_engine.figures.warp.framing import FramedWarp
from neuroreel_engine.figures.warp.plot import Plot
from neuroreel_engine.figures.warp.regions import Regions
from neuroreel_engine.figures.warp.timeline import Keyframe, Moment, Timeline
from neuroreel_engine.figures.warp.warp import Warp
from neuroreel_engine.progress import Progress, no_progress

CAPTION_EMS = 28  # Over a plot narrower than this, the caption takes the whole width of the box.


def draw_warp(format: str, page: Page, warp: Warp, progress: Progress = no_progress) -> bytes:
    view, dots, smooth = warp.view, warp.dots, warp.view.motion == "smooth"
    base = page.canvas(dots.colors, warp.tints, shades=5, format=format)
    body = paint_heading(base, page, None, [warp])
    caption_box, plot = paint_warp_axes(base, page, body, warp)
    framed = FramedWarp.of(warp, plot)
    timeline = Timeline.of(framed, view.frames_per_move, smooth)
    n_fading, result = min(FADE_FRAMES, view.frames_per_move), framed.stages[-1]
    first, last = timeline.moment(timeline.keyframes[0]), timeline.moment(timeline.closing)

    @lru_cache(maxsize=1)
    def captioned(caption: Caption | None) -> Canvas:
        canvas = base.copy()
        if caption:
            paint_caption(canvas, page, caption_box, caption, warp.activations.widths)
        return canvas

    def picture(moment: Moment, caption: Caption | None, regions: Regions | None = None) -> Canvas:
        (index, time, _, _), positions, _ = moment
        canvas, marks = captioned(caption).copy(), framed.stages[index].marks
        plot.paint(canvas, positions, framed.grid, regions)
        if time is None or time == 1:
            plot.paint_marks(canvas, positions, marks)
        else:
            plot.paint_moving_names(canvas, positions, framed.stages[index - 1].marks, marks, time)
        return canvas

    def frames() -> Iterator[Frame]:
        for moment in timeline.play():
            progress(moment.keyframe.stage / len(framed.stages))
            caption = caption_at(warp, framed, moment.keyframe)
            yield Frame(picture(moment, caption).pixels, moment.keyframe.beats)
        if smooth:
            closing = picture(last, result.caption, result.regions)
            if result.regions:
                yield from picture(last, result.caption).fade(closing, n_fading)
            yield Frame(closing.pixels, pause_frames(FINAL_PAUSE, view.frames_per_move))

    def back_to_start() -> Iterator[Frame]:
        """These frames show two stages at once, so they have no caption."""
        yield from picture(last, None, result.regions).fade(picture(first, None), n_fading)

    return page.animation(format, base.palette, frames(), back_to_start() if smooth else ())


def caption_at(warp: Warp, framed: FramedWarp, keyframe: Keyframe) -> Caption:
    """A move that shows one operation has that as its caption. Any other names its two ends."""
    before, after = framed.stages[keyframe.stage - 1], framed.stages[keyframe.stage]
    if keyframe.time is None or keyframe.time == 1 or not after.is_whole_layer:
        return after.caption
    if warp.own_captions is not None:
        return (after if keyframe.time > 0.5 else before).caption
    return moving_caption(before.caption, after.caption)


def paint_warp_axes(surface: Surface, page: Page, box: Box, warp: Warp) -> tuple[Box, Plot]:
    """Paint what stands still in a warp's box. Return the caption's box, and the plot below it."""
    caption = box._replace(bottom=box.top + caption_height(page))
    box = box.inset(top=caption.height and caption.height + page.gap / 2)
    if warp.has_scale:
        axis = Axis(-FIXED_WINDOW, FIXED_WINDOW)
        box = Chart.paint(surface, page, box, axis, axis, aspect=1, ruled=False).box
    else:
        page.outline(surface, box)
    if box.width >= CAPTION_EMS * page.small:
        caption = caption._replace(left=box.left, right=box.right)
    return caption, Plot(page, box, warp.dots)
