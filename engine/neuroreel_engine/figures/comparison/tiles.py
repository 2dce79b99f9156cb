"""A tile for each run: its name, a line or two about it, and a box for its panel."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product, takewhile
from math import ceil
from typing import Self

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import text_width
from neuroreel_engine.drawing.theme import Color

TALLEST, WIDEST = 0.85, 1.8  # A picture's width ÷ height.
MOST_TEXT_SHARE = 0.55  # Of a picture's height. Text that would take more is made smaller.
KEY_EMS = 1.3  # The room for a run's color, before its name.
LEAST_TEXT_SHARE = 0.7  # Of the page's own size, for the text of a tile.
HEADING_LINES = 4  # About what the title, the caption and the legend take.


@dataclass(frozen=True)
class Tiles:
    page: Page
    boxes: list[Box]  # Of the pictures. The text lies above them.
    size: int  # Of the text.
    name_lines: int
    n_lines: int  # With those of the name.

    @classmethod
    def of(cls, page: Page, box: Box, names: Sequence[str], n_details: int) -> Self:
        """Take the largest text that the names fit in, and that leaves the pictures room.

        Below each name are up to `n_details` lines, if the page has captions. Names take two lines
        only where one would cut them.
        """
        smallest = page.smallest
        for details in range(n_details * page.has_captions, -1, -1):
            roomy = []
            for name_lines, size in product((1, 2), range(page.small, smallest - 1, -1)):
                height = _text_height(page, size, n_lines := name_lines + details)
                tiles = cls(
                    page, _arranged(page, box, len(names), height), size, name_lines, n_lines
                )
                if height <= MOST_TEXT_SHARE * tiles.boxes[0].height * (1 + (size == smallest)):
                    if not tiles._overflow(names):
                        return tiles
                    roomy.append(tiles)
            if roomy:
                return min(roomy, key=lambda tiles: tiles._overflow(names))
        return cls(page, _arranged(page, box, len(names), _text_height(page, size, 1)), size, 1, 1)

    @property
    def side(self) -> float:
        """How large the pictures are, in pixels."""
        return _side(self.boxes[0])

    def paint_name(self, surface: Surface, index: int, name: str, color: Color | None) -> None:
        """A `color` is shown as the key to the run's curve."""
        page, size, lines = self.page, self.size, self._wrapped(name)
        for number, line in enumerate(lines):
            box = self._text_box(index, self.name_lines - len(lines) + number)
            if color and not number:
                y = box.top + page.line_height(size) / 2
                key = (box.left + size / 8, y), (box.left + size * 0.85, y)
                surface.lines(key, color, size / 4)
            box = box.inset(left=KEY_EMS * size if color else 0)
            page.label(surface, box, line, page.theme.ink, size, bold=True)

    def paint_detail(self, surface: Surface, index: int, text: str, line: int = 0) -> None:
        if (line := self.name_lines + line) < self.n_lines:
            self.page.caption(surface, self._text_box(index, line), text, self.size)

    def paint_diverged(self, surface: Surface, index: int, step: int) -> None:
        """Paint over a run's picture: there is no network left to show."""
        page, box, size = self.page, self.boxes[index], self.size
        surface.fill(box.shrunk(-page.hairline), page.theme.faint)
        box = box.inset(top=max(box.height / 2 - page.line_height(size), 0))
        rest = page.label(surface, box, "Diverged", page.theme.alarm, size, "center", bold=True)
        if rest.height >= size:
            page.label(surface, rest, f"at step {step:,}", page.theme.ink, size, "center")

    def _text_box(self, index: int, line: int) -> Box:
        box, height = self.boxes[index], _text_height(self.page, self.size, self.n_lines)
        return box.inset(top=self.size * 1.2 * line - height)

    def _wrapped(self, name: str) -> list[str]:
        """Break a name that is too wide after the last word that fits, if it may have two lines."""
        if self.name_lines > 1 and self._excess(name):
            ends = [at for at, char in enumerate(name[:-1], 1) if char in " _=/"]
            if fitting := [*takewhile(lambda end: not self._excess(name[:end].rstrip()), ends)]:
                return [name[: fitting[-1]].rstrip(), name[fitting[-1] :]]
        return [name]

    def _overflow(self, names: Sequence[str]) -> float:
        return sum(self._excess(self._wrapped(name)[-1]) for name in names)

    def _excess(self, text: str) -> float:
        """Return by how many ems a line of a name is too wide."""
        return max(text_width(text, 100, True) / 100 + KEY_EMS - self.boxes[0].width / self.size, 0)


def page_for_tiles(page: Page, names: Sequence[str], share: float = 1) -> Page:
    """Shrink enlarged text until it no longer crowds out the names over the tiles.

    The tiles get about this `share` of the height that the heading leaves.
    """

    def name_size(page: Page) -> int:
        body = page.box.inset(top=HEADING_LINES * page.line_height(page.small))
        return Tiles.of(page, body.inset(top=(1 - share) * body.height), names, n_details=1).size

    *larger, usual = page.shrinking_text()
    for each in larger:
        if name_size(each) >= max(LEAST_TEXT_SHARE * each.small, name_size(usual) + 1):
            return each
    return usual


def _text_height(page: Page, size: int, n_lines: int) -> int:
    return page.line_height(size) + round(size * 1.2) * (n_lines - 1) + page.hairline + size // 8


def _arranged(page: Page, box: Box, count: int, text_height: int) -> list[Box]:
    """Lay out the pictures in reading order: large, and with few places left empty."""
    x_gap, y_gap = page.gap * 3 // 4, page.gap // 2

    def picture(columns: int) -> Box:
        width = (box.width + x_gap) // columns - x_gap
        height = (box.height + y_gap) // ceil(count / columns) - y_gap - text_height
        width, height = min(width, int(height * WIDEST)), min(height, int(width / TALLEST))
        return Box(0, 0, max(width, 1), max(height, 1))

    def merit(columns: int) -> float:
        return _side(picture(columns)) * count / (columns * ceil(count / columns))

    columns = max(range(1, count + 1), key=merit)
    _, _, width, height = picture(columns)
    x_step, y_step = width + x_gap, height + y_gap + text_height
    left = box.left + (box.width + x_gap - columns * x_step) // 2
    top = box.top + (box.height + y_gap - ceil(count / columns) * y_step) // 2 + text_height
    corners = ((left + i % columns * x_step, top + i // columns * y_step) for i in range(count))
    return [Box(x, y, x + width, y + height) for x, y in corners]


def _side(box: Box) -> float:
    return min(box.width / 1.3, box.height)
