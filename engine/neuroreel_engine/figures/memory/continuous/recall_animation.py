"""`recall.gif` in gray or color: one cue after another, its state, and each picture's weight."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from neuroreel_engine.arrays import Floats, evenly_spaced
from neuroreel_engine.drawing.canvas import Canvas
from neuroreel_engine.drawing.formats.animation import Frame
from neuroreel_engine.drawing.photos import Photo
from neuroreel_engine.figures.memory.captions import step_name
from neuroreel_engine.figures.memory.continuous.panels import (
    WeightBars,
    large_slots,
    paint_photo,
    photo_of,
    shrunk_to,
    stored_photos,
    tile_shape,
)
from neuroreel_engine.figures.memory.continuous.recall_data import RecallData
from neuroreel_engine.figures.memory.panels.heading import Counter, paint_heading
from neuroreel_engine.figures.memory.rendering import Rendering

MOST_CUES, MOST_STEPS = 4, 8
FADE_FRAMES = 8  # for one cue; each step gets its share, and at least one
# How long things last, in frames of the usual length.
CUE_PAUSE, FADE_BEATS, STEP_PAUSE, LAST_PAUSE = 22, 2, 8, 40


def recall_animation(data: RecallData, rendering: Rendering) -> bytes:
    page, theme, pictures = rendering.page, rendering.page.theme, data.memory.pictures
    shown = data.choose(MOST_CUES)
    runs = [_shown_steps(data.weights(cue, rendering)) for cue in shown]
    rendering.check_frames(sum(1 + len(run) * _fade_frames(run) for run in runs))

    # The heading is painted twice: the layout decides which pictures the palette must hold.
    line, body = paint_heading(page.canvas(), page, "A memory settles", (), 2, True)
    above, below = body.rows(5, 3.3, gap=page.gap / 2)
    cue_slot, state_slot = large_slots(page, above, tile_shape(pictures), 2)
    peaks = np.max([weights for run in runs for weights in run.values()], axis=0)
    bars = WeightBars.lay_out(page, below, pictures, peaks)
    stored = stored_photos(pictures, bars.chosen)
    scenes = [
        [
            shrunk_to(photo_of(pictures, values), state_slot.box)
            for values in (data.cues.values[cue], *map(pictures.blend, run.values()))
        ]
        for cue, run in zip(shown, runs, strict=True)
    ]
    large = [photo for scene in scenes for photo in (*scene[:2], scene[-1], scene[-1])]
    base = page.canvas([theme.alarm], [theme.color(1)], 5, rendering.format, [*stored, *large])
    paint_heading(base, page, "A memory settles", (), 2, True)
    widest = [step_name(max(max(run) for run in runs) * 10), "Cue"]
    counter = Counter.beside_facts(base, page, line, data.facts(shown, rendering), widest)
    bars.paint_pictures(base, pictures, stored)
    rendering.record_labels(pictures.labels[index] for index in bars.chosen)

    def frame(start: Canvas, photo: Photo, step: int, ended: int | None) -> Canvas:
        canvas = start.copy()
        paint_photo(canvas, state_slot, photo)
        words, color = (
            ("State", theme.ink) if ended is None else data.outcome_caption(state_slot, ended)
        )
        state_slot.caption(canvas, -1, words if ended is None else f"State: {words}", color, True)
        counter.paint(canvas, step_name(step), step)
        return canvas

    def frames() -> Iterator[Frame]:
        for index, (cue, run, scene) in enumerate(zip(shown, runs, scenes, strict=True)):
            rendering.progress(index / len(shown))
            start, count = base.copy(), _fade_frames(run)
            weights: Floats = np.zeros(pictures.count)
            paint_photo(start, cue_slot, scene[0])
            cue_slot.caption(start, -1, _cue_name(data.cues.labels[cue]), theme.ink, bold=True)
            bars.paint_bars(canvas := frame(start, scene[0], 0, None), weights)
            yield Frame(canvas.pixels, CUE_PAUSE)
            for (step, reached), before, after in zip(run.items(), scene, scene[1:], strict=False):
                for share in (np.arange(1, count) / count).tolist():
                    canvas = frame(start, _faded(before, after, share), step, None)
                    # No state has the weights of a fade, so they get no numbers.
                    bars.paint_bars(canvas, weights + share * (reached - weights), numbered=False)
                    yield Frame(canvas.pixels, FADE_BEATS)
                weights, ends = reached, step == max(run)
                canvas = frame(start, after, step, cue if ends else None)
                bars.paint_bars(canvas, weights)
                yield Frame(canvas.pixels, LAST_PAUSE if ends else STEP_PAUSE)

    return page.animation(rendering.format, base.palette, frames())


def _shown_steps(weights: list[Floats]) -> dict[int, Floats]:
    """Choose the steps that move a visible share of the weight, with the first and the last."""
    moved = np.cumsum([0, *np.abs(np.diff(weights, axis=0)).sum(axis=1) / 2])
    firsts = np.unique((moved * 50).astype(int), return_index=True)[1]
    steps = sorted({*firsts[evenly_spaced(len(firsts), MOST_STEPS - 1)].tolist(), len(weights) - 1})
    return {step + 1: weights[step] for step in steps}


def _fade_frames(run: dict[int, Floats]) -> int:
    return max(FADE_FRAMES // len(run), 1)


def _faded(before: Photo, after: Photo, share: float) -> Photo:
    return np.asarray(Image.blend(Image.fromarray(before), Image.fromarray(after), share))


def _cue_name(label: str) -> str:
    return label.capitalize() if label.startswith("cue ") else f"Cue: {label}"
