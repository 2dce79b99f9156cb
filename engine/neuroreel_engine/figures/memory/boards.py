"""Ways to lay out tiles: a gallery that wraps, and a table with named rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import sqrt

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import text_width
from neuroreel_engine.drawing.theme import Color
from neuroreel_engine.figures.memory.tiles import Tiles


@dataclass(frozen=True)
class Slot:
    """Where a tile goes, and how wide its captions may be."""

    page: Page
    box: Box
    reach: int
    size: int  # of the captions' type

    def caption(
        self, surface: Surface, line: int, text: str, color: Color, bold: bool = False
    ) -> None:
        """Write on a line below the tile, counted from 0, or on line −1, above it."""
        height = self.page.line_height(self.size)
        top = self.box.bottom + line * height + 1 if line >= 0 else self.box.top - height - 1
        left = round(self.box.center[0] - self.reach / 2)
        room = Box(left, top, left + self.reach, top + height)
        self.page.label(surface, room, text, color, self.size, "center", bold)

    def fitting(self, *texts: str) -> str:
        """Return the first wording that fits, or else the last."""
        return next(
            (text for text in texts if text_width(text, self.size) <= self.reach), texts[-1]
        )

    def is_at_least(self, side: float) -> bool:
        """Compare with a square of this side on a page of the usual size."""
        return sqrt(self.box.width * self.box.height) >= self.page.stroke(side)


def how_many(total: int, most: int, sample: int, fits: Callable[[int], bool]) -> int:
    """Show all if there are at most `most` and they fit; or else the largest sample that fits."""
    counts = [total] * (total <= most) + list(range(min(sample, total), 1, -1))
    return next(filter(fits, counts), 1)


def gallery(
    page: Page, box: Box, tiles: Tiles, count: int, above: int, below: int, gap: float
) -> list[Slot]:
    """Wrap tiles into rows, each with room for so many lines above and below it."""
    size, gap = (page.normal, 1.6 * gap) if count <= 6 else (page.small, gap)
    line = page.line_height(size)
    text = (above + below) * line
    # Tall patterns get a cell wide enough for their captions.
    cells = box.tiles(count, max(tiles.aspect, 0.6) if text else tiles.aspect, gap, text)
    width, height = tiles.size_within(cells[0].width, cells[0].height - text)
    shortfall = max(cell.right for cell in cells) - cells[-1].right  # of the last row
    slots = []
    for cell in cells:
        left = cell.left + (cell.width - width + shortfall * (cell.top == cells[-1].top)) // 2
        top = cell.top + (cell.height - text - height) // 2 + above * line
        tile = Box(left, top, left + width, top + height)
        slots.append(Slot(page, tile, round(cell.width + 0.6 * gap), size))
    return slots


@dataclass(frozen=True)
class Table:
    page: Page
    names: Sequence[str]
    slots: list[list[Slot]]  # [row][column]
    margin: Box  # where the rows' names go

    @classmethod
    def lay_out(
        cls,
        page: Page,
        box: Box,
        tiles: Tiles,
        names: Sequence[str],
        columns: int,
        headed: bool,
        lines: Sequence[int],
    ) -> "Table":
        """Center a table in the box. `lines` says how many captions go under each row."""
        line, gap = page.line_height(page.small), round(page.gap * 0.6)
        widest = max(text_width(name, page.small, True) for name in names)
        margin = round(min(widest + 1, box.width * 0.4)) + page.gap
        text = (headed + sum(lines)) * line + gap * (len(names) - 1)
        across = (box.width - margin + gap) / columns
        width, height = tiles.size_within(across - gap, (box.height - text) / len(names))
        # Spare room goes between the tiles, up to a point.
        pitch = int(min(across, max(width * 1.25 + gap, 7 * page.small)))
        spare = box.height - text - height * len(names)
        lead = max(0, min(spare // len(names), pitch - width - gap + sum(lines) * 2))
        left = box.left + (box.width - margin - pitch * (columns - 1) - width) // 2 + margin
        left = min(left, box.right - pitch * (columns - 1) - (pitch - gap + width) // 2)
        top = box.top + (spare - lead * (len(names) - 1)) // 2 + headed * line
        slots = []
        for below in lines:
            lefts = (left + column * pitch for column in range(columns))
            slots.append(
                [
                    Slot(page, Box(x, top, x + width, top + height), pitch - 3, page.small)
                    for x in lefts
                ]
            )
            top += height + below * line + gap + lead
        start = max(left - margin, box.left)
        return cls(page, names, slots, box._replace(left=start, right=start + margin - page.gap))

    def name_rows(self, surface: Surface, colors: Sequence[Color] = ()) -> None:
        page = self.page
        for index, (name, row) in enumerate(zip(self.names, self.slots, strict=True)):
            top = round(row[0].box.center[1] - page.line_height(page.small) / 2)
            color = colors[index] if colors else page.theme.ink
            page.label(
                surface, self.margin._replace(top=top), name, color, page.small, "right", True
            )
