"""The title, and the line below it: facts on the left, and an animation's counter on the right."""

import re
from collections.abc import Iterable, Sequence

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Legend, Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import text_width


def paint_heading(surface: Surface, page: Page, title: str, legend: Legend = ()) -> tuple[Box, Box]:
    """Paint the title and the legend. Return a line for the facts, and the room below it."""
    box = page.heading(surface, title, legend).inset(top=-page.gap / 3)
    line = box._replace(bottom=box.top + page.line_height(page.normal))
    return line, box.inset(top=line.height + page.gap * 0.8)


def paint_facts(surface: Surface, page: Page, line: Box, facts: Sequence[str]) -> None:
    """Write as many facts as fit, so put the most important first. Empty ones are skipped."""
    kept = [fact for fact in facts if fact]
    size = round((page.small + page.normal) / 2 - 0.1)
    while len(kept) > 1 and text_width("  ·  ".join(kept), size) > line.width:
        kept.pop()
    offset = (line.height - page.line_height(size)) / 2
    text = "  ·  ".join(kept)
    page.label(surface, line.inset(top=offset), text[:1].upper() + text[1:], page.theme.muted, size)


def paint_counter(surface: Surface, page: Page, line: Box, text: str) -> None:
    """Write at the line's right end, digit by digit, so that frames reuse the same glyphs."""
    x = float(line.right)
    for piece in reversed(re.findall(r"\d|\D+", text)):
        surface.text(x, line.center[1], piece, page.theme.ink, page.normal, "right", bold=True)
        x -= text_width(piece, page.normal, True)


def beside_counter(page: Page, line: Box, texts: Iterable[str]) -> Box:
    """Return the part of the line that the widest of a counter's texts leaves free."""
    widest = max(text_width(text, page.normal, True) for text in texts)
    return line.inset(right=widest + page.gap)
