"""`sweep.gif`: a few recalls at each value, beside curves that grow or a map that fills in."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from neuroreel_engine.arrays import evenly_spaced
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.formats.animation import Frame
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.memory.layouts import TileRows, TileShape, count_that_fits
from neuroreel_engine.figures.memory.panels.heading import Counter, paint_heading
from neuroreel_engine.figures.memory.panels.sweep_chart import (
    SweepCurves,
    paint_sweep_axes,
    paint_sweep_lines,
    place_curves,
)
from neuroreel_engine.figures.memory.panels.sweep_map import map_colors, paint_map
from neuroreel_engine.figures.memory.panels.tiles import Marks, TwoToneTiles, marks
from neuroreel_engine.figures.memory.rendering import Rendering
from neuroreel_engine.figures.memory.sweep_data import (
    SweepData,
    phases_legend,
    theory_legend,
)
from neuroreel_engine.figures.memory.sweep_figure import paint_map_axes
from neuroreel_engine.hopfield.cues import CueSet
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.sweeps import Sample, Sweep

# How long the animation and its pauses last, in frames of the usual length.
DURATION, END_PAUSE, BEST_PAUSE = 220, 25, 55
MOST_MAP_FRAMES = 120

PaintChart = Callable[[Surface, int], None]  # takes how many points to show


def sweep_animation(data: SweepData, rendering: Rendering) -> bytes:
    page, theme, sweep = rendering.page, rendering.page.theme, data.sweep
    at = [[getattr(setting, name) for name in data.axes] for setting in sweep.plan.settings()]
    order, best = sorted(range(len(at)), key=at.__getitem__), data.best_values()
    stops = evenly_spaced(len(order), MOST_MAP_FRAMES if data.is_map else len(order)).tolist()
    rendering.check_frames(len(stops))
    assert isinstance(sweep.patterns, PatternSet)
    assert isinstance(sweep.cues, CueSet)
    tiles, colors = TwoToneTiles.of(sweep.patterns, theme), data.rule_colors(theme)
    fills = [*tiles.colors, *(map_colors(theme) if data.is_map else [])]
    base = page.canvas([*colors, theme.alarm], fills, 5, rendering.format)
    legend = [*tiles.legend(sweep.cues.has_answers, sweep.cues.has_hidden_units)]
    if data.is_map:
        legend += phases_legend(theme, data.maps("retrieved"))[:1]
    else:
        legend += theory_legend(theme, [replace(_curves(data), exact=())])
    line, body = paint_heading(base, page, data.title(), legend, 2, True)
    layout, chart_box = _lay_out(data, page, body, tiles.shape)
    layout.paint_names(base, [theme.ink, theme.ink, *colors])
    start_chart = _start_maps if data.is_map else _start_curves
    paint_chart = start_chart(base, page, chart_box, data, order) if chart_box else None

    counters = [
        "Best: " * (order[stop] in best) + data.point_name(at[order[stop]]) for stop in stops
    ]
    n_shown, n_cues = len(layout.slots[0]), max(sample.cue_count for sample in sweep.samples)
    facts = [rendering.record_sample(n_shown, n_cues, "cues"), *data.facts()]
    counter = Counter.beside_facts(base, page, line, facts, counters)
    usual = min(max(DURATION // len(stops), 2), 20)

    def frames() -> Iterator[Frame]:
        painted: dict[Box, bytes] = {}
        for stage, stop in enumerate(stops):
            rendering.progress(stage / len(stops))
            index = order[stop]
            # The tiles stay on the base, so that only those which change are painted again.
            rows = _rows_of_marks(sweep, sweep.samples[index], n_shown)
            for slots, states in zip(layout.slots, rows, strict=True):
                for slot, state in zip(slots, states, strict=False):
                    if painted.get(slot.box) != state.tobytes():
                        painted[slot.box] = state.tobytes()
                        tiles.paint(base, slot.box, state)
            canvas = base.copy()
            counter.paint(canvas, counters[stage], stage)
            if paint_chart:
                paint_chart(canvas, stop + 1)
            duration = END_PAUSE if stop in (0, stops[-1]) else usual
            yield Frame(canvas.pixels, BEST_PAUSE if index in best else duration)

    return page.animation(rendering.format, base.palette, frames())


def _curves(data: SweepData) -> SweepCurves:
    return data.curves("wrong" if data.sweep.plan.has_best else "retrieved")


def _start_curves(base: Surface, page: Page, box: Box, data: SweepData, _: list[int]) -> PaintChart:
    curves, colors = _curves(data), data.rule_colors(page.theme)
    chart = paint_sweep_axes(base, page, box, curves)
    placed = place_curves(chart, curves)
    return lambda surface, count: paint_sweep_lines(surface, page, chart, placed, colors, count)


def _start_maps(
    base: Surface, page: Page, box: Box, data: SweepData, order: list[int]
) -> PaintChart:
    charts = paint_map_axes(base, page, box, data, "retrieved")
    means, turns = data.sweep.scores["retrieved"].mean(axis=2), np.argsort(order)

    def paint(surface: Surface, count: int) -> None:
        maps = data.maps("retrieved", np.where(turns < count, means, np.nan))
        for chart, shown in zip(charts, maps, strict=True):
            paint_map(surface, page, chart, shown)

    return paint


def _lay_out(
    data: SweepData, page: Page, body: Box, shape: TileShape
) -> tuple[TileRows, Box | None]:
    """Put the chart under the tiles or, where it needs the height, beside them, if it fits."""
    sweep, is_wide = data.sweep, body.width > body.height
    names = ["Nearest" if sweep.cues.sources is None else "Stored", "Cue", *data.rule_names()]
    chart: Box | None
    if body.height < 7 * page.small or body.width < 20 * page.small:
        room, chart = body, None
    elif is_wide and data.is_map:
        room, chart = body.columns(1, 2.4, gap=page.gap)
    elif is_wide and (len(names) > 4 or body.height < 19 * page.small):
        room, chart = body.columns(1, 1, gap=page.gap)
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
