"""One picture in the making: its page, its format, and what there is to say about it."""

import re
from collections.abc import Iterable, Sequence

from neuroreel_engine.context import Context
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Legend, Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import text_width, undrawable_notes
from neuroreel_engine.specs.view import View

RULE_NAMES = {
    "auto": "Automatic",
    "hebb": "Hebb",
    "centered_hebb": "Centered Hebb",
    "storkey": "Storkey",
    "projection": "Projection",
    "dense": "Dense",
    "exponential": "Exponential",
}


class Easel:
    def __init__(self, view: View, format: str, context: Context) -> None:
        self.page = Page(view)
        self.format = format
        self._context = context
        self._texts: list[str | None] = []
        self._sample = ""

    def progress(self, done: float) -> None:
        self._context.progress("drawing", done)

    def check_frames(self, count: int) -> None:
        self._context.limits.enforce("max_frames", count, "/outputs")

    def written(self, labels: Iterable[str]) -> list[str]:
        """Pass the user's labels through, to find characters that cannot be drawn."""
        self._texts += (texts := list(labels))
        return texts

    def sampled(self, shown: int, total: int, things: str) -> str:
        """Return the words that own up to a sample, or none if all is shown."""
        self._sample = f"{shown:,} of {total:,} {things}" if shown < total else ""
        return self._sample and f"{self._sample} shown"

    def notes(self, name: str) -> list[str]:
        sample = [f"{name} shows {self._sample}."] if self._sample else []
        return sample + undrawable_notes(self._texts)

    def heading(self, surface: Surface, title: str, legend: Legend = ()) -> tuple[Box, Box]:
        """Paint the title and the legend. Return a line for `facts`, and the room below it."""
        page = self.page
        self._texts.append(page.view.title)
        box = page.heading(surface, title, legend).inset(top=-page.gap / 3)
        line = box._replace(bottom=box.top + page.line_height(page.normal))
        return line, box.inset(top=line.height + page.gap * 0.8)

    def facts(self, surface: Surface, line: Box, facts: Sequence[str]) -> None:
        """Write as many facts as fit, so put the weightiest first."""
        page, kept = self.page, [fact for fact in facts if fact]
        size = round((page.small + page.normal) / 2 - 0.1)
        while len(kept) > 1 and text_width("  ·  ".join(kept), size) > line.width:
            kept.pop()
        offset = (line.height - page.line_height(size)) / 2
        text = "  ·  ".join(kept)
        text = text[:1].upper() + text[1:]
        page.label(surface, line.inset(top=offset), text, page.theme.muted, size)

    def counter(self, surface: Surface, line: Box, text: str) -> None:
        """Write at the line's right end, digit by digit, so that frames reuse the same glyphs."""
        size, ink, x = self.page.normal, self.page.theme.ink, float(line.right)
        for piece in reversed(re.findall(r"\d|\D+", text)):
            surface.text(x, line.center[1], piece, ink, size, "right", bold=True)
            x -= text_width(piece, size, True)

    def beside_counter(self, line: Box, texts: Iterable[str]) -> Box:
        """Return what is left of the line by the widest of a counter's texts."""
        widest = max(text_width(text, self.page.normal, True) for text in texts)
        return line.inset(right=widest + self.page.gap)


def number(value: float) -> str:
    """Write a value in about four digits."""
    size = abs(value)
    if 1e6 <= size < 1e15:
        scale, suffix = next(
            unit for unit in ((1e12, "T"), (1e9, "G"), (1e6, "M")) if size >= unit[0]
        )
        text = f"{value / scale:.4g}{suffix}"
    else:
        text = f"{value:,.0f}" if 1000 <= size < 1e6 else f"{value:.4g}"
    return text.replace("-", "−")
