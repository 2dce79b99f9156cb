"""The still figure of what one trained network predicts."""

from collections.abc import Sequence

from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import text_width
from neuroreel_engine.figures.training.panel import Panel, colors_of, score_words
from neuroreel_engine.figures.warp.warp import Score


def draw_boundary(
    format: str, page: Page, title: str, score: Score, panels: Sequence[Panel]
) -> bytes:
    """The panels stand side by side, and each shows its one checkpoint."""
    theme, has_captions = page.theme, page.view.captions is not False

    def paint(surface: Surface) -> None:
        body = panels[0].heading(surface, title, ())
        captions = [panel.caption(0) for panel in panels]
        if has_captions:
            words = score_words([score], page.small, body.width)(score)
            beside = body.inset(left=text_width(words, page.small) + page.gap)
            if len(panels) == 1 and text_width(captions[0], page.small) <= beside.width:
                page.label(surface, beside, captions[0], theme.muted, page.small, "right")
                captions = [""]
            body = page.label(surface, body, words, theme.ink, page.small)
        split = body.columns if body.width > body.height else body.rows
        boxes = split(*[1] * len(panels), gap=page.gap)
        for panel, caption, box in zip(panels, captions, boxes, strict=True):
            if has_captions and any(captions):
                box = page.label(surface, box, caption, theme.muted, page.small)
            panel.place(surface, box, True)(surface, 0)

    return page.figure(format, paint, *colors_of(panels))
