"""The still figures of a gray or color recall."""

from neuroreel_engine.arrays import evenly_spaced
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.memory.captions import number, step_name
from neuroreel_engine.figures.memory.continuous.panels import (
    paint_photo,
    photo_figure,
    photo_of,
    tile_shape,
)
from neuroreel_engine.figures.memory.continuous.recall_data import RecallData
from neuroreel_engine.figures.memory.layouts import TileRows, TileShape, count_that_fits
from neuroreel_engine.figures.memory.panels.heading import paint_facts, paint_heading
from neuroreel_engine.figures.memory.rendering import Rendering

MOST_COLUMNS = 8


def recall_figure(data: RecallData, rendering: Rendering) -> bytes:
    page, pictures = rendering.page, data.memory.pictures
    names = ["Nearest" if data.cues.sources is None else "Stored", "Cue", "Result"]

    def paint(surface: Surface) -> None:
        line, body = paint_heading(surface, page, "Stored, cue and result", (), 2)
        layout = _rows(page, body, tile_shape(pictures), names, len(data.cues), [0, 0, 1])
        shown = data.choose(len(layout.slots[0]))
        paint_facts(surface, page, line, data.facts(shown, rendering))
        layout.paint_names(surface)
        for cue, slots in zip(shown, zip(*layout.slots, strict=True), strict=True):
            result = pictures.blend(data.weights(cue, rendering)[-1])
            column = pictures.values[data.endings[cue].target], data.cues.values[cue], result
            for slot, values in zip(slots, column, strict=True):
                paint_photo(surface, slot, photo_of(pictures, values))
            slots[0].caption(surface, -1, data.cues.labels[cue], page.theme.ink, bold=True)
            slots[-1].caption(surface, 0, *data.outcome_caption(slots[-1], cue), bold=True)

    return photo_figure(rendering, paint, [page.theme.alarm])


def steps_figure(data: RecallData, rendering: Rendering) -> bytes:
    page, pictures = rendering.page, data.memory.pictures

    def paint(surface: Surface) -> None:
        line, body = paint_heading(surface, page, "Step by step", (), 2)
        shown = data.choose(max(int(body.height / (7.5 * page.small)), 1))
        n_states = max(data.endings[cue].steps for cue in shown) + 1
        names = [data.cues.labels[cue] for cue in shown]
        layout = _rows(page, body, tile_shape(pictures), names, n_states, [1] * len(shown))
        steps = evenly_spaced(n_states, len(layout.slots[0])).tolist()
        sample, *others = data.facts(shown, rendering)
        skipped = f"{len(steps)} of {n_states} states" if len(steps) < n_states else ""
        paint_facts(surface, page, line, [sample, skipped, *others])
        layout.paint_names(surface)
        for slot, step in zip(layout.slots[0], steps, strict=True):
            slot.caption(surface, -1, step_name(step), page.theme.ink, bold=True)
        for cue, slots in zip(shown, layout.slots, strict=True):
            ending, weights = data.endings[cue], data.weights(cue, rendering)
            # A run that ended between two shown steps has its last state in the later one.
            own = dict.fromkeys(min(step, ending.steps) for step in steps)
            for slot, step in zip(slots, own, strict=False):
                values = pictures.blend(weights[step - 1]) if step else data.cues.values[cue]
                paint_photo(surface, slot, photo_of(pictures, values))
                energy = number(round(ending.energies[step], 4))
                slot.caption(
                    surface, 0, slot.first_that_fits(f"E = {energy}", energy), page.theme.muted
                )

    return photo_figure(rendering, paint)


def _rows(
    page: Page, box: Box, shape: TileShape, names: list[str], total: int, lines: list[int]
) -> TileRows:
    """Take as many of `total` columns as leave the pictures large."""

    def layout_for(count: int) -> TileRows:
        return TileRows.lay_out(page, box, shape, names, count, headed=True, lines=lines)

    def fits(count: int) -> bool:
        slot, largest = layout_for(count).slots[0][0], layout_for(1).slots[0][0]
        enough = min(0.8 * largest.box.width, page.stroke(90))
        return slot.caption_width >= 3.7 * page.small and slot.box.width >= enough

    return layout_for(count_that_fits(total, MOST_COLUMNS, MOST_COLUMNS, fits))
