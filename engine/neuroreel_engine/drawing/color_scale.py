"""Colors for a continuous value, and the bar that explains them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Axis
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import text_width
from neuroreel_engine.drawing.theme import Color, Theme, gradient

LEVELS = 32
TINT = 0.45


@dataclass(frozen=True)
class ColorScale:
    axis: Axis
    colors: list[Color]  # from low to high
    tints: list[Color]  # paler, for an area under dots

    @classmethod
    def of(
        cls, theme: Theme, low: float, high: float, label: str = "", diverging: bool = False
    ) -> Self:
        """A `diverging` scale is gray in the middle of the range. Any other grows lighter."""
        colors = gradient(*(theme.diverging if diverging else theme.sequential), steps=LEVELS)
        tints = [theme.tint(color, TINT) for color in colors]
        return cls(Axis.around([low, high], label), colors, tints)

    def indices(self, values: ArrayLike) -> NDArray[np.intp]:
        """Return each value's index into `colors`. Values beyond the range take its ends."""
        levels = np.nan_to_num(self.axis.shares(values)).clip(0, 1) * LEVELS
        indices: NDArray[np.intp] = levels.astype(np.intp).clip(max=LEVELS - 1)
        return indices


def paint_color_bar(surface: Surface, page: Page, box: Box, scale: ColorScale) -> Box:
    """Paint the scale and its label along the bottom of the box. Return the box above them."""
    theme, axis, size = page.theme, scale.axis, page.tiny
    thickness, line = round(size * 0.8), page.line_height(size)
    label_width = min(text_width(axis.label, page.small) + 1, box.width * 0.4)
    indent = label_width + size if axis.label else 0
    spare = max(box.width - indent - 24 * size, 0) / 2
    strip = box.inset(spare, box.height - thickness - line, spare)
    bar = strip.inset(left=indent, bottom=line)
    label_box = strip.inset(
        top=(thickness - page.line_height(page.small)) / 2, right=strip.width - label_width
    )
    page.label(surface, label_box, axis.label, theme.ink, page.small, "right")
    surface.image(bar, np.arange(LEVELS)[None], scale.colors)
    for value, text in axis.ticks_across(bar.width, size).items():
        x = min(bar.left + round(float(axis.shares(value)) * bar.width), bar.right - page.hairline)
        surface.fill(Box(x, bar.bottom, x + page.hairline, bar.bottom + size // 4), theme.muted)
        half = text_width(text, size) / 2
        middle = min(max(x, box.left + half), box.right - half)
        surface.text(middle, bar.bottom + line * 0.65, text, theme.muted, size, "center")
    return box.inset(bottom=strip.height + page.gap * 0.8)
