"""One view of a network at each checkpoint of its training, ready for any box of any figure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.legend import Legend
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import text_width
from neuroreel_engine.drawing.theme import Color
from neuroreel_engine.figures.warp.warp import Score

# Paints what moves, at the checkpoint of this index. Checkpoints come in order.
PaintCheckpoint = Callable[[Surface, int], None]
# Takes a figure's title and more legend entries. Paints those and the key to the panel's colors,
# and returns the box between them.
Heading = Callable[[Surface, str | None, Legend], Box]


@dataclass(frozen=True, eq=False)
class Panel:
    # Paints what stands still in a box, with or without the axes' ticks and names.
    place: Callable[[Surface, Box, bool], PaintCheckpoint]
    heading: Heading
    inks: Sequence[Color] = ()
    fills: Sequence[Color] = ()
    subject: str = ""  # What it shows, such as "a slice of 4 features".
    caveat: Callable[[int], str] | None = None  # How far that is true at a checkpoint.

    def caption(self, checkpoint: int) -> str:
        return f"{self.subject}, {self.caveat(checkpoint)}" if self.caveat else self.subject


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


def bare_figures(score: Score) -> str:
    """Write "100% / 71.6%". A figure that does so must also show `figures_key`."""
    return " / ".join(filter(None, map(score.number, (score.training, score.test))))


def figures_key(scores: Sequence[Score], words: Callable[[Score], str]) -> str:
    """Say what the figures are, unless their own words do."""
    if words is not bare_figures:
        return ""
    measure = "R²" if scores[0].is_r2 else "right"
    return f"{measure}: train / test" if any(each.test is not None for each in scores) else measure
