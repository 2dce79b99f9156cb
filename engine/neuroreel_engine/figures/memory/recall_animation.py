"""`recall.gif`: the units settle, beside a chart in which their energies fall."""

from collections.abc import Iterator
from math import ceil

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.formats.animation import Frame
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.theme import Color
from neuroreel_engine.figures.memory.captions import step_name
from neuroreel_engine.figures.memory.layouts import Slot, TileShape, count_that_fits, gallery
from neuroreel_engine.figures.memory.panels.energy_chart import (
    paint_energy_axes,
    paint_energy_curve,
)
from neuroreel_engine.figures.memory.panels.heading import Counter, paint_heading
from neuroreel_engine.figures.memory.panels.tiles import HIDDEN, WRONGLY_OFF, Marks, TwoToneTiles
from neuroreel_engine.figures.memory.recall_data import RecallData
from neuroreel_engine.figures.memory.recall_timeline import Moment, frame_count, moments
from neuroreel_engine.figures.memory.rendering import Rendering

MOST_CUES = 20


def recall_animation(data: RecallData, rendering: Rendering) -> bytes:
    page, theme = rendering.page, rendering.page.theme
    tiles = TwoToneTiles.of(data.recalls.memory.patterns, theme)
    colors = [theme.color(index) for index in range(min(len(data.recalls.cues), MOST_CUES))]
    base = page.canvas([*colors, theme.alarm], tiles.colors, 5, rendering.format)
    line, body = paint_heading(base, page, "A memory settles", data.legend(tiles), 2, True)
    slots, chart_box = _lay_out(page, body, tiles.shape, len(data.recalls.cues))
    shown = data.sample(len(slots))
    last, update = int(shown.steps.max()), data.recalls.conditions.dynamics.update
    rendering.check_frames(frame_count(last, update))
    chart = paint_energy_axes(base, page, chart_box, shown.energies)
    widest = [f"Step {'0' * len(str(last))}", "Cue"]
    counter = Counter.beside_facts(base, page, line, data.facts(shown.chosen, rendering), widest)
    for slot, label, color in zip(slots, shown.labels, colors, strict=False):
        slot.caption(base, -1, label, color, bold=True)

    def captions(moment: Moment) -> Iterator[tuple[str, Color, bool]]:
        # Units count as wrong for as long as any of their red shows.
        counted = moment.before if moment.before is not None and moment.fade else moment.marks
        for cue, slot in enumerate(slots):
            if moment.time >= shown.steps[cue]:
                yield *data.outcome_caption(slot, shown.chosen[cue]), True
            else:
                text = _error_caption(slot, counted[cue]) if data.report.has_answers else ""
                yield text, theme.muted, False

    def frames() -> Iterator[Frame]:
        times, energies, painted = [], [], None
        for moment in moments(shown, data.answers(shown), update):
            rendering.progress(moment.time / max(last, 1))
            times.append(moment.time)
            energies.append(moment.energies)
            if not (painted and moment.has_tiles_of(painted)):
                painted, texts = moment, list(captions(moment))
                for cue, slot in enumerate(slots):
                    before = None if moment.before is None else moment.before[cue]
                    tiles.paint(base, slot.box, moment.marks[cue], before, moment.fade)
            canvas, past, curves = base.copy(), np.array(times), np.array(energies).T
            for slot, caption in zip(slots, texts, strict=True):
                slot.caption(canvas, 0, *caption)
            counter.paint(canvas, step_name(ceil(moment.time)), ceil(moment.time))
            for curve, color, end in zip(curves, colors, shown.steps, strict=False):
                run = past <= _first_time_from(past, end)
                paint_energy_curve(canvas, page, chart, past[run].clip(max=end), curve[run], color)
            yield Frame(canvas.pixels, moment.duration)

    return page.animation(rendering.format, base.palette, frames())


def _lay_out(page: Page, body: Box, shape: TileShape, n_cues: int) -> tuple[list[Slot], Box]:
    """Return the slots of the tiles, and the box of the chart."""
    # A few tiles, or wide ones, fit better in a row above the chart.
    if 2.5 <= n_cues * shape.aspect <= 4 or body.width < body.height:
        tiles_box, chart_box = body.rows(1, 1, gap=page.gap / 2)
    else:
        tiles_box, chart_box = body.columns(3, 2, gap=page.gap * 1.5)

    def slots_for(count: int) -> list[Slot]:
        return gallery(page, tiles_box, shape, count, above=1, below=1, gap=page.gap * 0.7)

    def fits(count: int) -> bool:
        slot = slots_for(count)[0]
        return slot.is_at_least(46) and slot.caption_width >= 3.6 * slot.size

    return slots_for(count_that_fits(n_cues, MOST_CUES, 12, fits)), chart_box


def _error_caption(slot: Slot, marks: Marks) -> str:
    """Count the hidden units, or the wrong ones if those are more."""
    hidden, wrong = np.count_nonzero(marks == HIDDEN), np.count_nonzero(marks >= WRONGLY_OFF)
    count, word = (hidden, "hidden") if hidden > wrong else (wrong, "wrong")
    share = f"{count / len(marks):.0%}" if 100 * count >= len(marks) else f"{count:,}"
    # The wording is chosen by its longest case, so that every tile and frame has the same one.
    wordings = {f"{len(marks):,} {word}": f"{count:,} {word}", f"00% {word}": f"{share} {word}"}
    return wordings.get(slot.first_that_fits(*wordings, ""), "")


def _first_time_from(times: Floats, step: int) -> float:
    """Return the first time at or after the step, or else the latest. Long runs skip steps."""
    return float(times[min(int(np.searchsorted(times, step)), len(times) - 1)])
