"""`sweep.gif`: a few recalls at each value, beside curves that grow."""

from collections.abc import Iterator

import numpy as np

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.formats.animation import Frame
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.figures.memory.captions import RULE_NAMES, number
from neuroreel_engine.figures.memory.layouts import TileRows, TileShape, count_that_fits
from neuroreel_engine.figures.memory.panels.heading import (
    beside_counter,
    paint_counter,
    paint_facts,
    paint_heading,
)
from neuroreel_engine.figures.memory.panels.sweep_chart import (
    paint_sweep_axes,
    paint_sweep_lines,
    place_curves,
)
from neuroreel_engine.figures.memory.panels.tiles import Marks, TwoToneTiles, marks
from neuroreel_engine.figures.memory.rendering import Rendering
from neuroreel_engine.figures.memory.sweep_data import (
    PARAMETERS,
    best_values,
    capacity_fact,
    rule_colors,
    sweep_curves,
)
from neuroreel_engine.hopfield.sweeps import Sample, Sweep
from neuroreel_engine.phrases import counted

# How long the animation and its pauses last, in frames of the usual length.
DURATION, END_PAUSE, BEST_PAUSE = 220, 25, 55


def sweep_animation(sweep: Sweep, rendering: Rendering) -> bytes:
    page, theme, plan = rendering.page, rendering.page.theme, sweep.plan
    rendering.check_frames(len(plan.values))
    tiles, colors = TwoToneTiles(sweep.patterns.shape, theme), rule_colors(sweep, theme)
    base = page.canvas([*colors, theme.alarm], tiles.colors, shades=5)
    legend = tiles.legend(sweep.cues.has_answers, sweep.cues.has_hidden_units)
    line, body = paint_heading(base, page, PARAMETERS[plan.parameter].title, legend)
    layout, chart_box = _lay_out(sweep, page, body, tiles.shape)
    layout.paint_names(base, [theme.ink, theme.ink, *colors])
    curves = sweep_curves(sweep, "wrong" if plan.parameter == "threshold" else "exact")
    chart = paint_sweep_axes(base, page, chart_box, curves) if chart_box else None
    placed = place_curves(chart, curves) if chart else []

    order, best = np.argsort(plan.values, kind="stable").tolist(), best_values(sweep)
    counters = [_counter(sweep, index, index in best) for index in order]
    n_shown, n_cues = len(layout.slots[0]), max(sample.cue_count for sample in sweep.samples)
    facts = [rendering.record_sample(n_shown, n_cues, "cues")]
    if chart:
        facts += [capacity_fact(sweep), f"curves are the mean of {counted(plan.trials, 'trial')}"]
    if chart_box and chart_box.top > body.top and chart_box.width > 24 * page.small:
        # The counter goes between the results and the chart. All that changes then lies close
        # together, and the frames encode faster.
        paint_facts(base, page, line, facts)
        line = chart_box._replace(bottom=chart_box.top + page.line_height(page.small))
    else:
        paint_facts(base, page, beside_counter(page, line, counters), facts)
    usual = min(max(DURATION // len(order), 2), 20)

    def frames() -> Iterator[Frame]:
        painted: dict[Box, bytes] = {}
        for done, index in enumerate(order, 1):
            rendering.progress((done - 1) / len(order))
            # The tiles stay on the base, so that only those which change are painted again.
            rows = _rows_of_marks(sweep, sweep.samples[index], n_shown)
            for slots, states in zip(layout.slots, rows, strict=True):
                for slot, state in zip(slots, states, strict=False):
                    if painted.get(slot.box) != state.tobytes():
                        painted[slot.box] = state.tobytes()
                        tiles.paint(base, slot.box, state)
            canvas = base.copy()
            paint_counter(canvas, page, line, counters[done - 1])
            if chart:
                paint_sweep_lines(canvas, page, chart, placed, colors, done)
            duration = END_PAUSE if done in (1, len(order)) else usual
            yield Frame(canvas.pixels, BEST_PAUSE if index in best else duration)

    return page.animation(rendering.format, base.palette, frames())


def _lay_out(sweep: Sweep, page: Page, body: Box, shape: TileShape) -> tuple[TileRows, Box | None]:
    """Put the chart under the tiles, or beside them when rules are many. A tiny page has none."""
    first = "Nearest" if sweep.cues.sources is None else "Stored"
    names = [first, "Cue", *(RULE_NAMES[rule] for rule in sweep.rules)]
    chart: Box | None
    if body.height < 19 * page.small:
        room, chart = body, None
    elif len(names) > 4 and body.width > body.height:
        room, chart = body.columns(3, 2, gap=page.gap)
    else:
        room, chart = body.rows(3, 2, gap=page.gap * 0.6)

    def layout_for(count: int) -> TileRows:
        return TileRows.lay_out(page, room, shape, names, count, False, [0] * len(names))

    def fits(count: int) -> bool:
        return layout_for(count).slots[0][0].box.width >= 0.8 * layout_for(1).slots[0][0].box.width

    kept = max(len(sample.cues) for sample in sweep.samples)
    return layout_for(count_that_fits(kept, kept, kept, fits)), chart


def _rows_of_marks(sweep: Sweep, sample: Sample, count: int) -> list[Marks]:
    """Return the stored patterns, the cues and each rule's results, for up to `count` cues."""
    chosen = sweep.plan.choose_cues(len(sample.cues), count)
    results = (
        marks(result[chosen], target[chosen] if sweep.cues.has_answers else None)
        for result, target in zip(sample.results, sample.targets, strict=True)
    )
    return [marks(sample.targets[0][chosen]), marks(sample.cues[chosen]), *results]


def _counter(sweep: Sweep, index: int, is_best: bool) -> str:
    words, value = PARAMETERS[sweep.plan.parameter], sweep.plan.values[index]
    written = f"{number(100 * value)}%" if words.percent else number(value)
    return f"{'Best: ' if is_best else ''}{words.counter} {written}"
