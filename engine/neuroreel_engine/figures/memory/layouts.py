"""Ways to lay out tiles: a gallery that wraps, and rows with names. They need only a shape."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, sqrt
from typing import Self

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import first_that_fits, text_width
from neuroreel_engine.drawing.theme import Color

MOST_OBLONG = 12  # the largest ratio of a tile's sides
LONGEST_ROW = 64  # a single row of more units is wrapped, like text


@dataclass(frozen=True)
class TileShape:
    """The rows and columns of units in a tile."""

    rows: int
    columns: int

    @classmethod
    def of_pattern(cls, height: int, width: int) -> Self:
        if height == 1 and width > LONGEST_ROW:
            columns = ceil(sqrt(width))
            return cls(ceil(width / columns), columns)
        return cls(height, width)

    @property
    def aspect(self) -> float:
        return min(max(self.columns / self.rows, 1 / MOST_OBLONG), MOST_OBLONG)

    def size_within(self, width: float, height: float) -> tuple[int, int]:
        """Return the largest size that fits, in whole pixels per unit unless that wastes much."""
        rows, columns, aspect = self.rows, self.columns, self.aspect
        width = max(min(width, height * aspect), 1)
        pixels = int(width / columns)
        if aspect == columns / rows and (pixels >= 5 or pixels * columns >= 0.84 * width):
            return pixels * columns, pixels * rows
        return int(width), max(int(width / aspect), 1)


@dataclass(frozen=True)
class Slot:
    """Where a tile goes, and how wide its captions may be."""

    page: Page
    box: Box
    caption_width: int
    size: int  # of the captions' type

    def caption(
        self, surface: Surface, line: int, text: str, color: Color, bold: bool = False
    ) -> None:
        """Write on a line below the tile, counted from 0, or on line −1, above it."""
        height = self.page.line_height(self.size)
        top = self.box.bottom + line * height + 1 if line >= 0 else self.box.top - height - 1
        left = round(self.box.center[0] - self.caption_width / 2)
        room = Box(left, top, left + self.caption_width, top + height)
        self.page.label(surface, room, text, color, self.size, "center", bold)

    def first_that_fits(self, *texts: str) -> str:
        return first_that_fits(texts, self.size, self.caption_width)

    def is_at_least(self, side: float) -> bool:
        """Compare with a square of this side on a page of the usual size."""
        return sqrt(self.box.width * self.box.height) >= self.page.stroke(side)


def count_that_fits(total: int, most: int, sample: int, fits: Callable[[int], bool]) -> int:
    """Return `total` if it is at most `most` and fits, or else the most up to `sample` that fit."""
    counts = [total] * (total <= most) + list(range(min(sample, total), 1, -1))
    return next(filter(fits, counts), 1)


def gallery(
    page: Page, box: Box, shape: TileShape, count: int, above: int, below: int, gap: float
) -> list[Slot]:
    """Wrap tiles into rows, each with room for so many lines above and below it."""
    size, gap = (page.normal, 1.6 * gap) if count <= 6 else (page.small, gap)
    line = page.line_height(size)
    text = (above + below) * line
    # Tall patterns get a cell wide enough for their captions.
    cells = box.tiles(count, max(shape.aspect, 0.6) if text else shape.aspect, gap, text)
    width, height = shape.size_within(cells[0].width, cells[0].height - text)
    unused = max(cell.right for cell in cells) - cells[-1].right  # of the last row
    slots = []
    for cell in cells:
        left = cell.left + (cell.width - width + unused * (cell.top == cells[-1].top)) // 2
        top = cell.top + (cell.height - text - height) // 2 + above * line
        tile = Box(left, top, left + width, top + height)
        slots.append(Slot(page, tile, round(cell.width + 0.6 * gap), size))
    return slots


@dataclass(frozen=True)
class TileRows:
    """Rows of tiles, each with a name on its left."""

    page: Page
    names: Sequence[str]
    slots: list[list[Slot]]  # [row][column]
    margin: Box  # where the rows' names go

    @classmethod
    def lay_out(
        cls,
        page: Page,
        box: Box,
        shape: TileShape,
        names: Sequence[str],
        columns: int,
        headed: bool,
        lines: Sequence[int],
    ) -> "TileRows":
        """Center the rows in the box. `lines` says how many captions go under each row."""
        line, gap = page.line_height(page.small), round(page.gap * 0.6)
        widest = max(text_width(name, page.small, True) for name in names)
        margin = round(min(widest + 1, box.width * 0.4)) + page.gap
        text = (headed + sum(lines)) * line + gap * (len(names) - 1)
        across = (box.width - margin + gap) / columns
        width, height = shape.size_within(across - gap, (box.height - text) / len(names))
        # Spare room goes between the tiles, up to a limit.
        pitch = int(min(across, max(width * 1.25 + gap, 7 * page.small)))
        spare = box.height - text - height * len(names)
        extra_gap = max(0, min(spare // len(names), pitch - width - gap + sum(lines) * 2))
        left = box.left + (box.width - margin - pitch * (columns - 1) - width) // 2 + margin
        left = min(left, box.right - pitch * (columns - 1) - (pitch - gap + width) // 2)
        top = box.top + (spare - extra_gap * (len(names) - 1)) // 2 + headed * line
        slots = []
        for below in lines:
            lefts = (left + column * pitch for column in range(columns))
            slots.append(
                [
                    Slot(page, Box(x, top, x + width, top + height), pitch - 3, page.small)
                    for x in lefts
                ]
            )
            top += height + below * line + gap + extra_gap
        start = max(left - margin, box.left)
        return cls(page, names, slots, box._replace(left=start, right=start + margin - page.gap))

    def paint_names(self, surface: Surface, colors: Sequence[Color] = ()) -> None:
        page = self.page
        for index, (name, row) in enumerate(zip(self.names, self.slots, strict=True)):
            top = round(row[0].box.center[1] - page.line_height(page.small) / 2)
            color = colors[index] if colors else page.theme.ink
            page.label(
                surface, self.margin._replace(top=top), name, color, page.small, "right", True
            )
