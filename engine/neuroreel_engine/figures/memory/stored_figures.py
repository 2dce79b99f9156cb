"""The figures of a memory: its patterns, its weights, and the overlaps of its patterns."""

from collections.abc import Callable, Sequence
from math import ceil, floor

import numpy as np

from neuroreel_engine.arrays import Flags, Floats, Indices, evenly_spaced
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import text_width
from neuroreel_engine.figures.memory.captions import RULE_NAMES
from neuroreel_engine.figures.memory.panels.heading import paint_facts, paint_heading
from neuroreel_engine.figures.memory.panels.heat_map import (
    MOST_CELLS,
    HeatMap,
    heat_map_colors,
    name_column,
    name_row,
    paint_heat_map,
    room_for_cells,
    write_values,
)
from neuroreel_engine.figures.memory.panels.pattern_gallery import paint_gallery
from neuroreel_engine.figures.memory.panels.tiles import TwoToneTiles, marks
from neuroreel_engine.figures.memory.rendering import Rendering
from neuroreel_engine.hopfield.memory import Memory
from neuroreel_engine.hopfield.names import Rule
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.phrases import counted


def patterns_figure(patterns: PatternSet, stable: Flags, rule: Rule, rendering: Rendering) -> bytes:
    page, theme = rendering.page, rendering.page.theme
    tiles = TwoToneTiles.of(patterns, theme)

    def paint(surface: Surface) -> None:
        def paint_tile(box: Box, index: int) -> None:
            tiles.paint(surface, box, marks(patterns.states[index]))

        legend = [] if stable.all() else [("not stable", theme.alarm)]
        line, body = paint_heading(surface, page, "Stored patterns", legend)
        shown, labels = paint_gallery(
            surface, page, body, tiles.shape, paint_tile, patterns.labels, stable
        )
        rendering.record_labels(labels)
        facts = [
            rendering.record_sample(len(shown), patterns.count, "patterns"),
            f"{stable.sum():,} of {patterns.count:,} stable",
            f"{RULE_NAMES[rule]} rule",
            f"{patterns.shape[0]:,} × {patterns.shape[1]:,} units",
        ]
        paint_facts(surface, page, line, facts)

    return page.figure(rendering.format, paint, [theme.alarm], tiles.colors)


def weights_figure(memory: Memory, rendering: Rendering) -> bytes:
    page, n_units = rendering.page, memory.patterns.n_units

    def paint(surface: Surface) -> None:
        line, body = paint_heading(surface, page, "The weights")
        margin = text_width(f"{n_units:,}", page.small) + page.small / 2
        block = ceil(n_units / min(room_for_cells(page, body, margin).width, MOST_CELLS))
        heat_map = weights_heat_map(memory.mean_weights(block))
        cells = paint_heat_map(surface, page, body, heat_map, margin)
        for unit in sorted({0, n_units // 2, n_units - 1}):
            share = (unit + 0.5) / n_units
            name_row(surface, page, cells, share, f"{unit:,}", margin)
            name_column(surface, page, cells, share, f"{unit:,}", 2 * margin)
        facts = [
            f"each cell is the mean of {block:,} × {block:,} weights" if block > 1 else "",
            f"{RULE_NAMES[memory.rule]} rule",
            f"between {counted(n_units, 'unit')}",
        ]
        paint_facts(surface, page, line, facts)

    return page.figure(rendering.format, paint, fills=heat_map_colors(page.theme))


def weights_heat_map(weights: Floats) -> HeatMap:
    # The scale leaves out the few strongest weights, which would make all the others look pale.
    sizes = np.abs(weights)
    high = float(np.quantile(sizes, 0.995, method="higher") or sizes.max() or 1)
    return HeatMap(weights, -high, high)


def overlaps_figure(patterns: PatternSet, rendering: Rendering) -> bytes:
    def overlaps(chosen: Indices) -> Floats:
        return patterns.likeness(chosen) / patterns.n_units

    return likeness_figure(patterns.labels, overlaps, rendering)


def likeness_figure(
    names: Sequence[str], overlaps: Callable[[Indices], Floats], rendering: Rendering
) -> bytes:
    page = rendering.page

    def paint(surface: Surface) -> None:
        line, body = paint_heading(surface, page, "How alike the patterns are")
        most = min(body.height * 3 // 4, body.width // 2, MOST_CELLS)
        chosen = evenly_spaced(len(names), most)
        labels = [names[index] for index in chosen.tolist()]
        rendering.record_labels(labels)
        widest = max(text_width(label, page.small) for label in labels)
        margin = min(widest + 1, body.width / 6) + page.small / 2
        heat_map = overlaps_heat_map(overlaps(chosen))
        cells = paint_heat_map(surface, page, body, heat_map, margin)
        side = cells.width / len(chosen)
        for index in range(0, len(chosen), ceil(1.4 * page.small / side)):
            name_row(surface, page, cells, (index + 0.5) / len(chosen), labels[index], margin)
        every = ceil(max(min(widest, 3 * page.small) + 4, 1.4 * page.small) / side)
        width = min(every * side - 2, 2 * margin + side)
        for index in range(0, len(chosen), every):
            name_column(surface, page, cells, (index + 0.5) / len(chosen), labels[index], width)
        if side >= 3.2 * page.small:
            write_values(surface, page, cells, heat_map)
        sample = rendering.record_sample(len(chosen), len(names), "patterns")
        paint_facts(surface, page, line, [sample, "1 is the same, 0 unrelated and −1 the negative"])

    return page.figure(rendering.format, paint, fills=heat_map_colors(page.theme))


def overlaps_heat_map(overlaps: Floats) -> HeatMap:
    # Real pictures all overlap, so the scale starts near the lowest overlap.
    low = -1 if overlaps.min() < 0 else min(floor(5 * overlaps.min()) / 5, 0.8)
    return HeatMap(overlaps, low, 1)
