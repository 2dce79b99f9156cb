"""One view of a network at each checkpoint of its training, ready for any box of any figure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.color_scale import ColorScale, paint_color_bar
from neuroreel_engine.drawing.legend import Legend
from neuroreel_engine.drawing.page import MIN_FONT_SIZE, Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import text_width
from neuroreel_engine.drawing.theme import Color
from neuroreel_engine.figures.warp.dots import Dots
from neuroreel_engine.figures.warp.warp import Score

COLOR_BAR_EMS = 20  # In a lower box, the color bar gets smaller text.

# Paints what moves, at the checkpoint of this index. Checkpoints come in order.
PaintCheckpoint = Callable[[Surface, int], None]


@dataclass(frozen=True, eq=False)
class Panel:
    # Paints what stands still in a box, with or without the axes' ticks and names.
    place: Callable[[Surface, Box, bool], PaintCheckpoint]
    title: str  # Of a figure that shows it.
    legend: Legend = ()
    scale: ColorScale | None = None
    inks: Sequence[Color] = ()
    fills: Sequence[Color] = ()
    subject: str = ""  # What it shows, such as "a slice of 4 features".
    caveat: Callable[[int], str] | None = None  # How far that is true at a checkpoint.
    remark: str = ""  # How to read it.
    axes_tell_subject: bool = False  # Then it needs no caption where its axes are named.

    def caption(self, checkpoint: int) -> str:
        return f"{self.subject}, {self.caveat(checkpoint)}" if self.caveat else self.subject


def paint_heading(
    surface: Surface,
    page: Page,
    title: str | None,
    shown: Sequence[Panel] | Sequence[Dots],
    more: Legend = (),
) -> Box:
    """Paint the title, and one key to all that is shown. Return the box between them."""
    legend: Legend = []
    for each in shown:
        looks = {entry[1:] for entry in legend}
        legend = [*legend, *(entry for entry in each.legend if entry[1:] not in looks)]
    body = page.heading(surface, title, [*sorted(legend, key=len), *more])  # Classes come first.
    if scale := next((each.scale for each in shown if each.scale), None):
        return paint_color_bar(surface, page.with_room(body, COLOR_BAR_EMS), body, scale)
    return body


def colors_of(panels: Sequence[Panel], *more_inks: Color) -> tuple[list[Color], list[Color]]:
    """Return the inks and the fills of a figure of these panels."""
    inks = [*(ink for panel in panels for ink in panel.inks), *more_inks]
    fills = [fill for panel in panels for fill in panel.fills]
    return list(dict.fromkeys(inks)), list(dict.fromkeys(fills))


def score_words(scores: Sequence[Score], size: int, width: float) -> Callable[[Score], str]:
    """Return the longest way to write a score in which all of these fit, or else the shortest."""
    for words in Score.words, partial(Score.words, short=True):
        if text_width(max(map(words, scores), key=len), size) <= width:
            return words
    return bare_figures


def worded_size(scores: Sequence[Score], size: int, width: float) -> int:
    """Return the largest size, up to this one, in which the scores fit with their words."""
    while size > MIN_FONT_SIZE and score_words(scores, size, width) is bare_figures:
        size -= 1
    return size


def bare_figures(score: Score) -> str:
    """Write "100% / 71.6%". A figure that does so must also show `figures_key`."""
    return " / ".join(filter(None, map(score.number, (score.training, score.test))))


def figures_key(scores: Sequence[Score], words: Callable[[Score], str]) -> str:
    """Say what the figures are, unless their own words do."""
    if words is not bare_figures:
        return ""
    measure = "R²" if scores[0].is_r2 else "right"
    return f"{measure}: train / test" if any(each.test is not None for each in scores) else measure
