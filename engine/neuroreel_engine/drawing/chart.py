"""Axes with round ticks, for curves in a figure or an animation."""

from dataclasses import dataclass
from math import ceil, floor, log10
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import text_width


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    label: str = ""
    log: bool = False
    whole: bool = False  # ticks only at whole numbers
    percent: bool = False
    bare: bool = False  # no ticks at all

    @classmethod
    def around(cls, values: ArrayLike, label: str = "", margin: float = 0, **options: bool) -> Self:
        """Return an axis that covers the values, plus a share `margin` of them at each end."""
        log = options.get("log", False)
        scaled = np.log10(values) if log else np.asarray(values, np.float64)
        low, high = float(scaled.min()), float(scaled.max())
        extra = (high - low) * margin if high - low > 1e-9 * abs(high) else max(abs(high) / 20, 1)
        low, high = low - extra, high + extra
        return cls(10**low, 10**high, label, **options) if log else cls(low, high, label, **options)

    def shares(self, values: ArrayLike) -> NDArray[np.float64]:
        """Return how far along the axis each value lies, from 0 to 1."""
        places = np.asarray(values, np.float64)
        if self.log:
            return np.log10(places / self.low) / log10(self.high / self.low)
        return (places - self.low) / (self.high - self.low)

    def ticks(self, max_gaps: int) -> dict[float, str]:
        """Return the text of each tick, by its value."""
        if self.bare:
            return {}
        if self.log and self.high / self.low > 8:
            low, high = log10(self.low), log10(self.high)
            values = [10.0**power for power in _round_numbers(low, high, max_gaps, whole=True)]
            # Over few powers of ten, add ticks between them, as many as there is room for.
            for factors in (1, 3), (1, 2, 5):
                if (high - low) * len(factors) <= max_gaps and high - low < 2:
                    powers = range(floor(low), ceil(high) + 1)
                    values = [factor * 10.0**power for power in powers for factor in factors]
            return {
                v: _format_number(v) for v in values if 0 <= round(float(self.shares(v)), 6) <= 1
            }
        values = _round_numbers(self.low, self.high, max_gaps, self.whole)
        if self.percent:
            return {v: f"{_format_number(v * 100)}%" for v in values}
        comma = "" if all(1000 <= v < 3000 for v in values) else ","  # They may be years.
        return {v: _format_number(v).replace(",", comma) for v in values}

    def ticks_across(self, width: int, size: int) -> dict[float, str]:
        """Return as many ticks as fit side by side in `width` pixels, at this font size."""
        widest = max((text_width(text, size) for text in self.ticks(8).values()), default=0)
        return self.ticks_along(width, min(int(width / (widest + 2 * size)), 8), widest + size / 2)

    def ticks_along(self, length: float, max_gaps: int, least_gap: float) -> dict[float, str]:
        """One tick gives no scale. So where `max_gaps` leaves one, take more if they fit at all."""
        ticks = self.ticks(max(max_gaps, 1))
        for more_gaps in range(2, 7):
            if len(ticks) >= 2:
                break
            finer = [*self.ticks(more_gaps).items()]
            for tried in finer, finer[:1] + finer[-1:]:
                gaps = np.diff(self.shares([value for value, _ in tried])) * length
                if len(gaps) and gaps.min() >= least_gap:
                    return dict(tried)
            ticks = ticks or dict(finer[-1:])
        return ticks


@dataclass(frozen=True)
class Chart:
    """The area between two axes. Paint a curve with `surface.lines(chart.place(x, y), …)`."""

    box: Box
    x: Axis
    y: Axis

    @classmethod
    def paint(
        cls,
        surface: Surface,
        page: Page,
        box: Box,
        x: Axis,
        y: Axis,
        aspect: float | None = None,
        ruled: bool = True,
    ) -> Self:
        """Paint the axes within `box`, and return the chart between them.

        A `ruled` chart has a horizontal line at each y tick. Any other has an outline.
        """
        theme, size = page.theme, page.tiny
        line, thickness, tick = page.line_height(size), page.hairline, size // 3
        label_line = page.line_height(page.small)
        above = line * 0.5 + label_line * bool(y.label)
        below = line * 1.2 + label_line * bool(x.label)
        lines = (box.height - above - below) / line
        y_ticks = y.ticks_along(lines * line, int(min(lines, max(lines / 2, 3), 7)), size)
        indent = max((text_width(text, size) for text in y_ticks.values()), default=0) + size * 0.6
        indent = max(indent, size * 3.2) if ruled else indent  # so that stacked charts line up
        plot = box.inset(indent, above, size / 2, below)
        chart = cls(plot := plot.fitted(aspect) if aspect else plot, x, y)

        around = plot.inset(-indent, -above, -size / 2, -below)
        if y.label:
            page.label(surface, around, y.label, theme.muted, page.small)
        if x.label:
            last_line = around.inset(top=around.height - label_line)
            page.label(surface, last_line, x.label, theme.muted, page.small, "right")
        for value, text in y_ticks.items():
            top = round(chart.place(x.low, value)[0, 1])
            left, right = (plot.left, plot.right) if ruled else (plot.left - tick, plot.left)
            surface.fill(
                Box(left, top, right, top + thickness), theme.faint if ruled else theme.grid
            )
            surface.text(plot.left - size * 0.6, top, text, theme.muted, size, "right")
        if ruled:
            surface.fill(
                Box(plot.left, plot.bottom, plot.right, plot.bottom + thickness), theme.grid
            )
        else:
            page.outline(surface, plot, theme.grid)
        for value, text in x.ticks_across(plot.width, size).items():
            left, half = round(chart.place(value, y.low)[0, 0]), text_width(text, size) / 2
            surface.fill(Box(left, plot.bottom, left + thickness, plot.bottom + tick), theme.grid)
            middle = min(max(left, around.left + half), around.right - half)
            surface.text(middle, plot.bottom + line * 0.75, text, theme.muted, size, "center")
        return chart

    def place(self, x: ArrayLike, y: ArrayLike) -> NDArray[np.float64]:
        """Return the pixels of these values, shape (n, 2)."""
        pixel_x = self.box.left + self.x.shares(x) * self.box.width
        pixel_y = self.box.bottom - self.y.shares(y) * self.box.height
        return np.column_stack(np.broadcast_arrays(pixel_x, pixel_y))


def _round_numbers(low: float, high: float, max_gaps: int, whole: bool) -> list[float]:
    """Return the multiples of a round step (1, 2 or 5 × 10ⁿ), with at most `max_gaps` gaps."""
    low, high = sorted([low, high])
    rough = max((high - low) / max_gaps, 1 if whole else 1e-300)
    power = 10.0 ** floor(log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
    return [i * step for i in range(ceil(low / step - 1e-9), floor(high / step + 1e-9) + 1)]


def _format_number(value: float) -> str:
    if value and not 1e-4 <= abs(value) < 1e10:
        digits, exponent = f"{value:.8e}".split("e")
        return f"{float(digits):g}e{int(exponent)}".replace("-", "−")
    return f"{value:,.10f}".rstrip("0").rstrip(".").replace("-", "−")
