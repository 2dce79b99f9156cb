"""One view of a network at each checkpoint of its training, ready for any box of any figure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.color_scale import ColorScale
from neuroreel_engine.drawing.legend import Legend
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.theme import Color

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


def colors_of(panels: Sequence[Panel], *more_inks: Color) -> tuple[list[Color], list[Color]]:
    """Return the inks and the fills of a figure of these panels."""
    inks = [*(ink for panel in panels for ink in panel.inks), *more_inks]
    fills = [fill for panel in panels for fill in panel.fills]
    return list(dict.fromkeys(inks)), list(dict.fromkeys(fills))
