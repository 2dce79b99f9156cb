"""The still figure of what one trained network predicts."""

from collections.abc import Sequence

from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import text_width
from neuroreel_engine.figures.heading import paint_heading
from neuroreel_engine.figures.split_score import SplitScore, score_words, worded_size
from neuroreel_engine.figures.training.panel import Panel, colors_of

TICKS_EMS = 8  # In a lower box, the axes' numbers and names would leave no room for the picture.


def draw_boundary(format: str, page: Page, score: SplitScore, panels: Sequence[Panel]) -> bytes:
    """The panels stand side by side, and each shows its one checkpoint."""
    theme = page.theme

    def paint(surface: Surface) -> None:
        body = paint_heading(surface, page, panels[0].title, panels)
        line = body
        if page.has_captions:
            size = worded_size([score], page.small, body.width)
            words = score_words([score], size, body.width)(score)
            line = body.inset(left=text_width(words, size) + page.gap)
            body = page.label(surface, body, words, theme.ink, size)
        split = body.columns if body.width > body.height else body.rows
        boxes = split(*[1] * len(panels), gap=page.gap)
        ticks = boxes[0].height >= TICKS_EMS * page.tiny
        for panel, box in zip(panels, boxes, strict=True):
            needed = "" if ticks and panel.axes_tell_subject else panel.caption(0)
            caption = (needed or panel.remark) * page.has_captions
            if len(panels) == 1 and text_width(caption, page.small) <= line.width:
                page.label(surface, line, caption, theme.muted, page.small, "right")
            elif needed and page.has_captions:
                box = page.caption(surface, box, caption)
            panel.place(surface, box, ticks)(surface, 0)

    return page.figure(format, paint, *colors_of(panels))
