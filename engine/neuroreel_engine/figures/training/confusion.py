"""Which class each class's rows are taken for. It is true however many features there are."""

from collections.abc import Callable, Sequence
from math import ceil

import numpy as np

from neuroreel_engine.arrays import Flags, Indices
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import MIN_FONT_SIZE, Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import shortened, text_width
from neuroreel_engine.drawing.theme import Color, gradient
from neuroreel_engine.figures.training.panel import PaintCheckpoint, Panel
from neuroreel_engine.figures.warp.dots import Dots

LEVELS = 12  # Of each of the two colors, the background included.
PALEST = 2  # The level of a single row, so that one error among thousands still shows.


def count_pairs(labels: Indices, predictions: Indices, n_classes: int) -> Indices:
    """Return how many rows of each class got each prediction, shape (true, predicted)."""
    pairs = np.bincount(labels * n_classes + predictions, minlength=n_classes**2)
    return pairs.reshape(n_classes, n_classes)


def confusion_panel(
    page: Page, dots: Dots, counts_at: Callable[[int], Indices], subject: str
) -> Panel:
    """`counts_at` gives the pairs at a checkpoint. A cell is as deep as its share of its row."""
    theme = page.theme
    right, wrong = theme.muted, theme.alarm
    colors = [
        shade for end in (right, wrong) for shade in gradient(theme.background, end, steps=LEVELS)
    ]
    is_wrong = 1 - np.eye(len(dots.classes), dtype=np.intp)

    def place(surface: Surface, box: Box, ticks: bool) -> PaintCheckpoint:
        box = _paint_axes(surface, page, box, dots, ticks)

        def paint(surface: Surface, checkpoint: int) -> None:
            counts = counts_at(checkpoint)
            shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
            levels = np.where(counts, PALEST + shares * (LEVELS - 1 - PALEST), 0).round()
            surface.image(box, levels.astype(np.intp) + LEVELS * is_wrong, colors)
            _paint_counts(surface, page, box, counts, levels > 0.6 * LEVELS)

        return paint

    return Panel(
        place,
        "What each class is taken for",
        [("right", right), ("wrong: true at left, predicted below", wrong)],
        fills=colors,
        subject=subject,
    )


def _paint_axes(surface: Surface, page: Page, box: Box, dots: Dots, named: bool) -> Box:
    """Name the rows and the columns, as far as there is room. Return the matrix's box."""
    theme, size, names = page.theme, page.tiny, dots.classes
    line = page.line_height(size)
    if min(box.width, box.height) < 7 * line:
        page.outline(surface, matrix := box.fitted(1), theme.grid)
        return matrix
    indent = min(max(text_width(name, size) for name in names), box.width / 4) + size / 2
    label = page.line_height(page.small) * named
    matrix = box.inset(left=indent, top=label, bottom=line + label).fitted(1)
    matrix = matrix._replace(top=box.top + label, bottom=box.top + label + matrix.height)
    page.outline(surface, matrix, theme.grid)
    if named:
        above = Box(matrix.left - round(indent), box.top, matrix.right, matrix.top)
        page.label(surface, above, "true class", theme.muted, page.small)
        below = matrix._replace(top=matrix.bottom + line)
        page.label(surface, below, "predicted", theme.muted, page.small, "right")
    cell = matrix.width / len(names)
    for index, name in _spaced(names, cell, size * 1.1):
        y, name = matrix.top + (index + 0.5) * cell, shortened(name, size, indent - size / 2 + 1)
        surface.text(matrix.left - size / 3, y, name, theme.muted, size, "right")
    # A cut name will do, since the rows spell the same names in the same order.
    room = cell if cell >= 3 * size else max(indent * 1.2, cell)
    for index, name in _spaced(names, cell, room):
        name = shortened(name, size, room - size / 4)
        x = min(matrix.left + (index + 0.5) * cell, box.right - text_width(name, size) / 2)
        surface.text(x, matrix.bottom + line * 0.6, name, theme.muted, size, "center")
    return matrix


def _spaced(names: Sequence[str], cell: float, room: float) -> list[tuple[int, str]]:
    """Return every name, or every few, so that each has this much room."""
    return list(enumerate(names))[:: ceil(room / cell)]


def _paint_counts(surface: Surface, page: Page, box: Box, counts: Indices, is_deep: Flags) -> None:
    """Write the counts if the largest that a cell could hold would fit."""
    cell, digits = box.width / len(counts), "0" * len(str(counts.sum(axis=1).max()))
    size = min(page.small, int(cell * 0.7), int(cell * 0.88 * 100 / text_width(digits, 100)))
    if size < MIN_FONT_SIZE * max(page.scale, 1):
        return
    inks: tuple[Color, Color] = page.theme.ink, page.theme.background
    for row, column in np.argwhere(counts).tolist():
        x, y = box.left + (column + 0.5) * cell, box.top + (row + 0.5) * cell
        ink = inks[int(is_deep[row, column])]
        surface.text(x, y, str(counts[row, column]), ink, size, "center")
