"""A heat map of each unit's output over the input plane."""

from itertools import islice
from math import ceil

import numpy as np

from neuroreel_engine.context import Context
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.theme import gradient
from neuroreel_engine.figures.warp.plane import Plane, sliced
from neuroreel_engine.figures.warp.stages import taps
from neuroreel_engine.figures.warp.subject import Subject
from neuroreel_engine.mlp.model import Floats

NEGATIVE, POSITIVE = (140, 70, 190), (0, 150, 136)
LEVELS = 129
MOST_UNITS, SMALLEST_TILE, MOST_SAMPLES = 64, 14, 128
HEADING_EMS = 5.2


def draw_units(format: str, subject: Subject, context: Context) -> bytes:
    page, theme, model = subject.page, subject.page.theme, subject.model
    colors = gradient(NEGATIVE, theme.ground, POSITIVE, steps=LEVELS)
    widths = model.widths[1:]
    names = [*(f"Layer {number}" for number in range(1, len(widths))), "Output"]

    def paint(surface: Surface) -> None:
        legend = [("below zero", NEGATIVE), ("above zero", POSITIVE)]
        body = page.heading(surface, "What each unit responds to", legend)
        most = MOST_UNITS
        while True:
            rows = _rows(
                page, body.inset(left=HEADING_EMS * page.small), [min(w, most) for w in widths]
            )
            if rows[0][0].width >= SMALLEST_TILE or most <= 4:
                break
            most //= 2
        side = min(rows[0][0].width, MOST_SAMPLES)
        plane = Plane.under(subject, rows[0][0])
        flat = sliced(model, plane.lens)
        outputs = islice(taps(flat, plane.samples(side)), 0, None, 2)
        values = next(outputs)
        # One image a layer is far lighter in an SVG or a PDF than one a unit.
        maps = page.canvas(fills=colors, shades=1)
        for number, (name, width, tiles) in enumerate(zip(names, widths, rows, strict=True)):
            context.progress("drawing", number / len(rows))
            values = (
                next(outputs) if name != "Output" else _contrasts(flat.layers[-1].affine(values))
            )
            heading = Box(
                tiles[0].left - round(HEADING_EMS * page.small),
                tiles[0].top,
                tiles[0].left - page.small // 3,
                tiles[-1].bottom,
            )
            rest = page.label(surface, heading, name, theme.ink, page.small, bold=True)
            if len(tiles) < width and rest.height >= page.small:
                page.label(surface, rest, f"{len(tiles)} of {width}", theme.muted, page.small)
            for tile, unit in zip(tiles, values.T, strict=False):
                # Each map has its own scale, so that a weak unit's shape shows too.
                levels = (unit / (np.abs(unit).max() or 1) + 1) * (LEVELS // 2) + 0.5
                maps.fill(tile.shrunk(-1), theme.faint)
                maps.image(tile, levels.astype(np.uint8).reshape(side, side), colors)
            right = max(tile.right for tile in tiles)
            maps.copy_to(
                surface, tiles[0]._replace(right=right, bottom=tiles[-1].bottom).shrunk(-1)
            )

    return page.figure(format, paint, fills=colors)


def _contrasts(logits: Floats) -> Floats:
    """Return each output's score above the mean of them all, which is what decides."""
    return logits - logits.mean(axis=1, keepdims=True) if logits.shape[1] > 1 else logits


def _rows(page: Page, box: Box, counts: list[int]) -> list[list[Box]]:
    """Lay out square tiles as large as they can be, each layer starting a new row."""
    gap, pause = max(page.gap // 3, 3), page.gap // 2 if len(counts) < 10 else 0

    def pitch(columns: int) -> int:
        rows = sum(ceil(count / columns) for count in counts)
        return min(
            (box.width + gap) // columns, (box.height + gap - pause * (len(counts) - 1)) // rows
        )

    columns = max(range(1, max(counts) + 1), key=lambda columns: (pitch(columns), -columns))
    step = max(pitch(columns), gap + 1)
    height = sum(ceil(count / columns) * step + pause for count in counts) - pause - gap
    left, top = (
        box.left + (box.width + gap - columns * step) // 2,
        box.top + (box.height - height) // 2,
    )
    rows = []
    for count in counts:
        corners = ((left + i % columns * step, top + i // columns * step) for i in range(count))
        rows.append([Box(x, y, x + step - gap, y + step - gap) for x, y in corners])
        top += ceil(count / columns) * step + pause
    return rows
