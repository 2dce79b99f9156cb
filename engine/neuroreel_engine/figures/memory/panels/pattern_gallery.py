"""Stored patterns side by side, with the unstable ones outlined."""

from collections.abc import Callable, Sequence

from neuroreel_engine.arrays import Flags, Indices, evenly_spaced
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.figures.memory.layouts import Slot, TileShape, count_that_fits, gallery


def paint_gallery(
    surface: Surface,
    page: Page,
    box: Box,
    shape: TileShape,
    paint_tile: Callable[[Box, int], None],
    names: Sequence[str],
    stable: Flags,
) -> tuple[Indices, list[str]]:
    """Paint as many patterns as fit. Return their positions, and the labels that were written."""

    def slots_for(count: int, labeled: bool) -> list[Slot]:
        gap = page.gap * (1.2 if count <= 12 else 0.5 if labeled else 0.4)
        return gallery(page, box, shape, count, above=0, below=labeled, gap=gap)

    count = count_that_fits(
        len(names), 240, 100, lambda count: slots_for(count, False)[0].is_at_least(26)
    )
    labeled = slots_for(count, True)[0].is_at_least(42)
    chosen, labels = evenly_spaced(len(names), count), []
    for index, slot in zip(chosen.tolist(), slots_for(count, labeled), strict=True):
        paint_tile(slot.box, index)
        if not stable[index]:
            page.outline(surface, slot.box, page.theme.alarm)
        if labeled:
            slot.caption(surface, 0, names[index], page.theme.ink)
            labels.append(names[index])
    return chosen, labels
