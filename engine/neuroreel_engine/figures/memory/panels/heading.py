"""The title, and the caption below it: facts on the left, an animation's counter on the right.

`view.captions` replaces the facts. An animation shows the user's captions one for each stage, and
keeps the last; a figure shows the last.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Legend, Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import text_width

BETWEEN_FACTS = "  ·  "


def paint_heading(
    surface: Surface,
    page: Page,
    title: str,
    legend: Legend = (),
    lines: int = 1,
    counter: bool = False,
) -> tuple[Box, Box]:
    """Paint the title and the legend. Return a box of up to `lines` for the facts, and the rest."""
    box = page.heading(surface, title, legend).inset(top=-page.gap / 3)
    if not (page.view.captions or counter):
        return box, box.inset(top=page.gap * 0.8)
    wraps = (
        page.view.captions is True and box.width < 60 * page.small and box.height > 14 * page.small
    )
    height = page.line_height(page.normal) + wraps * (lines - 1) * page.line_height(page.small)
    return box._replace(bottom=box.top + height), box.inset(top=height + page.gap * 0.6)


def paint_facts(surface: Surface, page: Page, box: Box, facts: Sequence[str]) -> None:
    """Write as many facts as fit, so put the most important first. Empty ones are skipped."""
    own, size = page.view.captions, page.small
    kept = [fact for fact in facts if fact] if own is True else list(own or ())[-1:]
    if own is True and kept:
        kept[0] = kept[0][:1].upper() + kept[0][1:]
    lines: list[str] = []
    for fact in kept:
        if lines and text_width(longer := lines[-1] + BETWEEN_FACTS + fact, size) <= box.width:
            lines[-1] = longer
        elif len(lines) < max(box.height // page.line_height(size), 1):
            lines.append(fact)
    box = box.inset(top=(page.line_height(page.normal) - page.line_height(size)) / 2)
    for text in lines:
        box = page.label(surface, box, text, page.theme.muted, size)


@dataclass(frozen=True)
class Counter:
    """What changes in an animation's heading."""

    page: Page
    line: Box
    room: Box  # for the user's own captions

    @classmethod
    def beside_facts(
        cls, base: Surface, page: Page, box: Box, facts: Sequence[str], texts: Iterable[str]
    ) -> Self:
        """Paint the facts in the part of the box that the widest of the texts leaves free."""
        widest = max(text_width(text, page.normal, True) for text in texts)
        room = box.inset(right=widest + page.gap)
        if page.view.captions is True:
            paint_facts(base, page, room, facts)
        return cls(page, box._replace(bottom=box.top + page.line_height(page.normal)), room)

    def paint(self, surface: Surface, text: str, stage: int) -> None:
        """Write digit by digit, so that frames reuse the same glyphs."""
        page, x, own = self.page, float(self.line.right), self.page.view.captions
        for piece in reversed(re.findall(r"\d|\D+", text)):
            surface.text(x, self.line.center[1], piece, page.theme.ink, page.normal, "right", True)
            x -= text_width(piece, page.normal, True)
        if own and own is not True:
            page.label(surface, self.room, own[: stage + 1][-1], page.theme.muted, page.small)
