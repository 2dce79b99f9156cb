"""`sweep.gif` and `sweep.png` in gray or color: one cue's result at each value, and the scores."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from neuroreel_engine.arrays import Floats, evenly_spaced
from neuroreel_engine.drawing.formats.animation import Frame
from neuroreel_engine.drawing.photos import Photo
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.memory import sweep_figure as charts
from neuroreel_engine.figures.memory.continuous.panels import (
    WeightBars,
    large_slots,
    paint_photo,
    photo_figure,
    photo_of,
    stored_photos,
    tile_shape,
)
from neuroreel_engine.figures.memory.layouts import Slot
from neuroreel_engine.figures.memory.panels.heading import Counter, paint_facts, paint_heading
from neuroreel_engine.figures.memory.panels.sweep_chart import paint_sweep_chart
from neuroreel_engine.figures.memory.rendering import Rendering
from neuroreel_engine.figures.memory.sweep_animation import DURATION, END_PAUSE
from neuroreel_engine.figures.memory.sweep_data import SweepData, theory_legend
from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory
from neuroreel_engine.hopfield.continuous.sweeps import MakeCues
from neuroreel_engine.hopfield.sweeps import Setting

MOST_FRAMES, MOST_RESULTS = 120, 6


@dataclass(frozen=True)
class PictureSweep:
    charts: SweepData
    memory: ContinuousMemory
    make_cues: MakeCues

    def points(self, most: int) -> list[Setting]:
        """Choose points in rising order, with the first and the last among them."""
        settings = sorted(self.charts.sweep.plan.settings())
        return [settings[index] for index in evenly_spaced(len(settings), most).tolist()]

    def cue(self, point: Setting) -> Photo:
        """The first cue of the first trial is the one that is shown."""
        return photo_of(self.memory.pictures, self.make_cues(point.noise, 0).values[0])

    def weights(self, point: Setting) -> Floats:
        """Return the weights after the first step and after the last, shape (2, n_pictures).

        The first sharpen by degrees as β rises. The last may leap from a blend to one picture.
        """
        tuned, cues = replace(self.memory, beta=point.beta), self.make_cues(point.noise, 0)
        max_steps = self.charts.sweep.plan.dynamics.max_steps
        run = next(tuned.settle(cues.compared[:1], max_steps))
        return np.array([run.weights[0], run.weights[-1]])

    def each_weights(self, points: list[Setting], rendering: Rendering) -> Floats:
        found = []
        for point in points:
            rendering.progress(0)
            found.append(self.weights(point))
        return np.array(found)

    def result(self, weights: Floats) -> Photo:
        return photo_of(self.memory.pictures, self.memory.pictures.blend(weights))

    def name(self, point: Setting) -> str:
        return self.charts.point_name([getattr(point, name) for name in self.charts.axes])


def sweep_animation(data: PictureSweep, rendering: Rendering) -> bytes:
    page, theme, pictures = rendering.page, rendering.page.theme, data.memory.pictures
    points, title = data.points(MOST_FRAMES), data.charts.title()
    rendering.check_frames(len(points))
    weights = data.each_weights(points, rendering)

    # The heading is painted twice: the layout decides which pictures the palette must hold.
    line, body = paint_heading(page.canvas(), page, title, (), 2, True)
    above, below = body.rows(5, 3.3, gap=page.gap / 2)
    slots = large_slots(page, above, tile_shape(pictures), 3)
    bars = WeightBars.lay_out(page, below, pictures, weights[:, 0].max(axis=0))
    stored = stored_photos(pictures, bars.chosen)
    large = [data.result(weights[at, 0]) for at in evenly_spaced(len(points), 6).tolist()]
    photos = [*stored, *large, data.cue(points[0]), data.cue(points[-1])]
    base = page.canvas([], [theme.color(1)], 5, rendering.format, photos)
    paint_heading(base, page, title, (), 2, True)
    names = [data.name(point) for point in points]
    sample = rendering.record_sample(1, len(data.charts.sweep.cues), "cues")
    counter = Counter.beside_facts(base, page, line, [sample, *data.charts.facts()[:-1]], names)
    bars.paint_pictures(base, pictures, stored, " in the first step")
    rendering.record_labels(pictures.labels[index] for index in bars.chosen)
    for slot, words in zip(slots, ("Cue", "After one step", "Result"), strict=True):
        slot.caption(base, -1, words, theme.ink, bold=True)
    usual = min(max(DURATION // len(points), 2), 20)

    def frames() -> Iterator[Frame]:
        for stage, point in enumerate(points):
            rendering.progress(stage / len(points))
            if not stage or point.noise != points[stage - 1].noise:
                paint_photo(base, slots[0], data.cue(point))
            canvas = base.copy()
            for slot, each in zip(slots[1:], weights[stage], strict=True):
                paint_photo(canvas, slot, data.result(each))
            bars.paint_bars(canvas, weights[stage, 0])
            counter.paint(canvas, names[stage], stage)
            yield Frame(canvas.pixels, END_PAUSE if stage in (0, len(points) - 1) else usual)

    return page.animation(rendering.format, base.palette, frames())


def sweep_figure(data: PictureSweep, rendering: Rendering) -> bytes:
    """Over β the pictures are one cue's first step. Over the noise they are the cue itself."""
    if data.charts.is_map:
        return charts.sweep_figure(data.charts, rendering)
    page, theme, over_beta = rendering.page, rendering.page.theme, data.charts.axes == ["beta"]
    curves, colors = (
        [data.charts.curves("retrieved"), data.charts.curves("overlap")],
        [theme.color(0)],
    )

    def paint(surface: Surface) -> None:
        legend = theory_legend(theme, curves)
        line, body = paint_heading(surface, page, data.charts.title(), legend, 2)
        paint_facts(surface, page, line, data.charts.facts())
        above, below = body.rows(2, 3, gap=page.gap)
        words = "The first cue, after one step" if over_beta else "The first cue"
        above = page.label(surface, above, words, theme.muted, page.small)
        count = min(max(int(above.width / (5.5 * page.small)), 1), MOST_RESULTS)
        shown = _changing(data, count, rendering) if over_beta else data.points(count)
        for point, cell in zip(
            shown, above.columns(*[1] * len(shown), gap=page.gap / 2), strict=True
        ):
            box = cell.inset(top=page.gap / 4, bottom=page.line_height(page.small))
            slot = Slot(
                page, box.fitted(tile_shape(data.memory.pictures).aspect), cell.width, page.small
            )
            photo = data.result(data.weights(point)[0]) if over_beta else data.cue(point)
            paint_photo(surface, slot, photo)
            slot.caption(surface, 0, data.name(point), theme.ink, bold=True)
        for box, each in zip(below.columns(1, 1, gap=page.gap * 1.5), curves, strict=True):
            paint_sweep_chart(surface, page, box, each, colors)

    return photo_figure(rendering, paint, colors)


def _changing(data: PictureSweep, count: int, rendering: Rendering) -> list[Setting]:
    """Choose the two ends, and then the points that are least like those chosen so far."""
    points = data.points(MOST_FRAMES)
    weights = data.each_weights(points, rendering)[:, 0]
    chosen = sorted({0, len(points) - 1})[:count]
    while len(chosen) < min(count, len(points)):
        gaps = np.min([np.abs(weights - weights[at]).sum(axis=1) for at in chosen], axis=0)
        gaps[chosen] = -1
        chosen.append(int(gaps.argmax()))
    return [points[at] for at in sorted(chosen)]
