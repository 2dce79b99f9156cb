"""One state as a small picture, with its wrong and hidden units marked."""

from functools import cache
from itertools import combinations_with_replacement
from typing import Self

import numpy as np
from numpy.typing import NDArray

from neuroreel_engine.arrays import Indices
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.canvas import Canvas
from neuroreel_engine.drawing.page import Legend
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.theme import THEMES, Color, Theme, mix
from neuroreel_engine.figures.memory.layouts import TileShape
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.states import States

Marks = NDArray[np.int8]
OFF, HIDDEN, ON, WRONGLY_OFF, WRONGLY_ON = range(5)

# A pixel is the mean of four marks. That smooths a shrunken pattern, and fades one state into the
# next, with a fixed set of 70 colors. In base 5, the sum of their digits identifies the mix.
LAYERS = 4
_MIXES = np.array(list(combinations_with_replacement(range(5), LAYERS)))
_DIGITS = (5 ** np.arange(5)).astype(np.int16)
_MIX_OF_SUM = np.zeros(LAYERS * _DIGITS[-1] + 1, np.uint8)
_MIX_OF_SUM[_DIGITS[_MIXES].sum(axis=1)] = np.arange(len(_MIXES))


def marks(states: States, targets: States | None = None) -> Marks:
    """Return the mark of each unit. With `targets`, units of the opposite sign are wrong."""
    plain: Marks = states + np.int8(1)
    if targets is None:
        return plain
    wrong = (states * targets < 0).view(np.int8)
    return plain + wrong * (np.int8(3) - (states > 0).view(np.int8))


class TwoToneTiles:
    """Paints states of one shape, whose units are on or off."""

    def __init__(self, shape: tuple[int, int], theme: Theme) -> None:
        self.n_units = shape[0] * shape[1]
        self.shape, self.theme = TileShape.of_pattern(*shape), theme
        self._units_under = cache(_units_under)
        off = mix(theme.background, theme.ink, 0.07)
        self._pure = [off, theme.grid, theme.ink, mix(off, theme.alarm, 0.36), theme.alarm]
        means = np.array(self._pure)[_MIXES].mean(axis=1).round().astype(int)
        self.colors: list[Color] = [(red, green, blue) for red, green, blue in means.tolist()]

    @classmethod
    def of(cls, patterns: PatternSet, theme: Theme) -> Self:
        """Photographs take the light theme's tones in any theme, or they would be negatives."""
        is_cut = patterns.cuts is not None
        return cls(patterns.shape, THEMES["light"] if is_cut else theme)

    def legend(self, wrong: bool, hidden: bool) -> Legend:
        entries = [("wrongly on", WRONGLY_ON), ("wrongly off", WRONGLY_OFF)] if wrong else []
        return [(name, self._pure[mark]) for name, mark in entries + [("hidden", HIDDEN)] * hidden]

    def paint(
        self, surface: Surface, box: Box, now: Marks, before: Marks | None = None, fade: int = 0
    ) -> None:
        """Paint the marks `now`, with `fade` quarters of `before` still showing."""
        shape = rows, columns = self.shape.rows, self.shape.columns
        whole = box.width % columns == 0 and box.height % rows == 0
        # Vector formats resample for themselves, at a finer grain than the page's pixels.
        resampled = not whole and isinstance(surface, Canvas)
        size = (box.height, box.width) if resampled else shape
        units = self._units_under(shape, size, self.n_units)
        seen = _digits(now, units)
        if before is not None and fade:
            seen = np.array(np.broadcast_to(seen, (LAYERS, *size)))
            seen[:fade] = _digits(before, units[:fade])
        sums = seen.sum(axis=0, dtype=np.int16) * (LAYERS // len(seen))
        if size[1] < columns and not fade:
            self._keep_wrong_units(sums, now)
        surface.image(box, _MIX_OF_SUM.take(sums), self.colors)
        self._separate_units(surface, box)

    def _keep_wrong_units(self, sums: NDArray[np.int16], now: Marks) -> None:
        """Give each of a few wrong units a pixel, since shrinking would lose them."""
        wrong = now >= WRONGLY_OFF
        if 0 < np.count_nonzero(wrong) <= sums.size // 50:
            rows, columns = np.divmod(np.flatnonzero(wrong), self.shape.columns)
            pixels = (
                rows * len(sums) // self.shape.rows,
                columns * sums.shape[1] // self.shape.columns,
            )
            sums[pixels] = LAYERS * _DIGITS[WRONGLY_ON]

    def _separate_units(self, surface: Surface, box: Box) -> None:
        """Clear the cells after the last unit, and draw thin gaps between large units."""
        rows, columns, background = self.shape.rows, self.shape.columns, self.theme.background
        across, down = box.width / columns, box.height / rows
        if spare := rows * columns - self.n_units:
            surface.fill(box.inset(box.width - spare * across, box.height - down), background)
        if min(across, down) >= 9:
            thickness = max(1, round(min(across, down) / 18))
            for column in range(1, columns):
                left = round(box.left + column * across) - thickness // 2
                surface.fill(box._replace(left=left, right=left + thickness), background)
            for row in range(1, rows):
                top = round(box.top + row * down) - thickness // 2
                surface.fill(box._replace(top=top, bottom=top + thickness), background)


def _digits(marks: Marks, units: Indices) -> NDArray[np.int16]:
    """Return these units' digits, looking up whichever are fewer: the marks or the pixels."""
    is_enlarged = marks.size < units.size
    return _DIGITS.take(marks).take(units) if is_enlarged else _DIGITS.take(marks.take(units))


def _units_under(shape: tuple[int, int], size: tuple[int, int], n_units: int) -> Indices:
    """Return the units that each pixel shows: shape (1, *size), or (4, *size) when resampled."""
    corners = (
        [(0.5, 0.5)] if size == shape else [(0.25, 0.25), (0.75, 0.75), (0.25, 0.75), (0.75, 0.25)]
    )

    def under(axis: int, offset: float) -> Indices:
        return ((np.arange(size[axis]) + offset) * shape[axis] / size[axis]).astype(np.intp)

    layers = [under(0, down)[:, None] * shape[1] + under(1, across) for down, across in corners]
    return np.minimum(layers, n_units - 1)
