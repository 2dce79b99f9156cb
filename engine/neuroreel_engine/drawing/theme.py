"""The colors of the light and the dark theme."""

from dataclasses import dataclass, replace
from functools import lru_cache
from math import dist

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

from neuroreel_engine.specs.view import View

Color = tuple[int, int, int]
DISTINCT = 150  # colors this far apart in RGB are easy to tell apart
MOST_COLORS = 120


@dataclass(frozen=True)
class Theme:
    background: Color  # the background
    ink: Color  # headings and strong marks
    muted: Color  # captions and tick labels
    grid: Color
    faint: Color  # outlines, and the horizontal lines of charts
    alarm: Color  # errors, such as wrong units
    series: tuple[Color, ...]  # classes or curves
    sequential: tuple[Color, ...]  # the stops of a color scale
    diverging: tuple[Color, ...]

    def color(self, index: int) -> Color:
        series = self.series if index < len(self.series) else _extended(self)
        return series[index % len(series)]

    def tint(self, color: Color, share: float = 0.16) -> Color:
        return mix(self.background, color, share)


def mix(start: Color, end: Color, share: float) -> Color:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(start, end, strict=True))
    return red, green, blue


def gradient(*stops: Color, steps: int) -> list[Color]:
    """Return `steps` colors that pass evenly through the stops."""
    places = (step * (len(stops) - 1) / (steps - 1) for step in range(steps))
    return [mix(stops[i := min(int(at), len(stops) - 2)], stops[i + 1], at - i) for at in places]


@lru_cache(maxsize=8)
def _extended(theme: Theme) -> list[Color]:
    """Lengthen the series, each time by the color that is least like all those so far."""
    candidates = np.mgrid[:256:17, :256:17, :256:17].reshape(3, -1).T

    def distances(color: Color) -> NDArray[np.float64]:
        # The eye is most sensitive to green.
        return np.sqrt((candidates - color) ** 2 @ (0.3, 0.5, 0.2))

    series, taken = list(theme.series), (*theme.series, theme.ink, theme.grid)
    nearest = np.min([distances(color) for color in taken], axis=0)
    brightness = (candidates - theme.background) @ (0.3, 0.59, 0.11)
    nearest[abs(brightness) < 55] = 0  # too faint on the background
    while len(series) < MOST_COLORS:
        series.append(color := tuple(candidates[nearest.argmax()].tolist()))
        nearest = np.minimum(nearest, distances(color))
    return series


def _parse(names: str | tuple[str, ...]) -> tuple[Color, ...]:
    listed = names.split() if isinstance(names, str) else names
    return tuple(ImageColor.getrgb(name)[:3] for name in listed)


def _theme(roles: str, series: str, sequential: str, diverging: str) -> Theme:
    background, ink, muted, grid, faint, alarm = _parse(roles)
    lists = map(_parse, (series, sequential, diverging))
    return Theme(background, ink, muted, grid, faint, alarm, *lists)


# The first six of each series follow Okabe and Ito's palette for color-blind readers.
THEMES = {
    "light": _theme(
        "#ffffff #1b1f2a #5d6575 #a9b0bd #dfe3ea #d7263d",
        "#e66100 #0072b2 #009e73 #cc79a7 #56b4e9 #e6b400 #332288 #882255 #7a8b1e #3b3b3b "
        "#8c564b #a05ef0 #00555a #ff8f80 #66d1b5 #b30000 #9aa5ff #b59b72 #e020a0 #8fd14f",
        "#3b0f70 #3a4f9b #21859a #2fb07c #9bcf3c #f2c80f",
        "#08519c #5aa2d6 #c9c9cc #f08a4b #b3300b",
    ),
    "dark": _theme(
        "#11141c #eef1f7 #9ba4b7 #566076 #2b3242 #ff5c70",
        "#ff9a3c #56b4e9 #19c295 #e08fbe #3d7bff #f0e442 #a48bff #d4476f #a9b83a #d9d9d9 "
        "#b9805f #d060ff #0f9099 #ffb3a7 #9ff0d8 #f0402a #c2caff #d9c39a #ff40b8 #7ee04a",
        "#6a3fb5 #4670c4 #26a0ae #3fc98a #a8e04a #fdee55",
        "#8fd0ff #3d86d0 #565c6b #d9702a #ffc285",
    ),
}


def theme_of(view: View) -> Theme:
    """Return the view's theme, with the user's own colors first in the series.

    The theme's colors that look like one of the user's go last.
    """
    theme, own = THEMES[view.theme], _parse(view.colors)

    def similarity(color: Color) -> float:
        return -min([DISTINCT, *(dist(color, taken) for taken in own)])

    return replace(theme, series=(*own, *sorted(theme.series, key=similarity)))
