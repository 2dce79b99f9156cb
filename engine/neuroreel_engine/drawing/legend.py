"""The names of the colors and marks, in centered rows."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.marks import dashed, paint_crosses
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import LINE_HEIGHT, shortened, text_width
from neuroreel_engine.drawing.theme import Color, Theme

Key = Literal["dot", "hollow", "cross", "line", "dashed"]
Legend = Sequence[tuple[str, Color] | tuple[str, Color, Key | None]]

# In ems.
KEY_WIDTHS: dict[Key | None, float] = {"line": 1.9, "dashed": 1.9, None: 0}
SPACE = 0.9
SHORTEST_NAME = 6


class Entry(NamedTuple):
    name: str
    color: Color
    key: Key | None = "dot"

    def indent(self, size: int) -> float:
        return KEY_WIDTHS.get(self.key, 1) * size

    def width(self, size: int) -> float:
        return self.indent(size) + text_width(self.name, size) + SPACE * size


def paint_legend(surface: Surface, theme: Theme, box: Box, legend: Legend, size: int) -> int:
    """Paint along the bottom of the box, in at most a fifth of it. Return the height used."""
    height, entries = round(size * LINE_HEIGHT), _fitted(theme, legend, size, box)
    rows, room = _wrapped(entries, size, box.width), box.width
    # Balance the rows: make them narrower for as long as that adds no row.
    while (room := room - size) > 0 and 1 < len(rows) == len(even := _wrapped(entries, size, room)):
        rows = even
    for number, row in enumerate(rows):
        x = box.center[0] - (sum(entry.width(size) for entry in row) - SPACE * size) / 2
        y = box.bottom - (len(rows) - number - 0.5) * height
        for entry in row:
            _paint_key(surface, x, y, entry, size)
            color = theme.ink if entry.key else theme.muted
            surface.text(x + entry.indent(size), y, entry.name, color, size)
            x += entry.width(size)
    return len(rows) * height


def fits_whole(legend: Legend, size: int, box: Box) -> bool:
    """Tell whether no name would have to be cut at this size."""
    entries = [Entry(*entry) for entry in legend]
    max_rows = max(1, box.height // 5 // round(size * LINE_HEIGHT))
    is_narrow = all(entry.width(size) - SPACE * size <= box.width for entry in entries)
    return is_narrow and len(_wrapped(entries, size, box.width)) <= max_rows


def _fitted(theme: Theme, legend: Legend, size: int, box: Box) -> list[Entry]:
    """Shorten the names until they fit. If that is not enough, count the last dots instead."""
    entries, longest = [Entry(*entry) for entry in legend], box.width - 2.0 * size
    while True:
        short = [entry._replace(name=shortened(entry.name, size, longest)) for entry in entries]
        if fits_whole(short, size, box) or (longest := longest * 0.8) < SHORTEST_NAME * size:
            break
    dots = [entry for entry in short if entry.key == "dot"]
    others = [entry for entry in short if entry.key != "dot"]
    for kept in reversed(range(2, len(dots) - 1)):
        if fits_whole(short, size, box):
            break
        short = [*dots[:kept], Entry(f"+ {len(dots) - kept} more", theme.muted, None), *others]
    return short


def _wrapped(entries: list[Entry], size: int, room: float) -> list[list[Entry]]:
    rows: list[list[Entry]] = [[]]
    used = 0.0
    for entry in entries:
        used += (width := entry.width(size))
        if rows[-1] and used - SPACE * size > room:
            rows.append([])
            used = width
        rows[-1].append(entry)
    return rows


def _paint_key(surface: Surface, x: float, y: float, entry: Entry, size: int) -> None:
    center, line = [(x + size * 0.35, y)], [(x + size * 0.1, y), (x + size * 1.5, y)]
    match entry.key:
        case "dot" | "hollow":
            hollow = np.array([entry.key == "hollow"])
            surface.dots(center, [entry.color], size * 0.35, hollow=hollow)
        case "cross":
            paint_crosses(surface, center, entry.color, size * 0.3)
        case "line":
            surface.lines(line, entry.color, size / 7)
        case "dashed":
            surface.lines(dashed(line, size * 0.9), entry.color, size / 7)
