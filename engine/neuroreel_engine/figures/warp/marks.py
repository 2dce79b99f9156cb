"""What a stage points out over its dots: clusters by name, wrong rows, and rows beyond the edge."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from neuroreel_engine.arrays import Floats, Indices, spread_rows
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.marks import paint_crosses
from neuroreel_engine.drawing.page import MIN_FONT_SIZE, Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import shortened, text_width
from neuroreel_engine.figures.warp.dots import MOST_IN_LEGEND, Dots

MOST_UNNAMED = 8  # Of more classes than this, color alone no longer tells which is which.
CORE = 0.4  # A cluster's core is the smallest disc with this share of its class.
LEAST_PURITY = 0.4  # Of the rows in the core, this share must be of that class.
MOST_ROWS_TRIED = 100
LONGEST_NAME_EMS, BADGE_EMS = 9, 1.36  # The second is a badge's height.
# A name goes to the first place where it hides few dots of other classes, or else to the best one
# where it hides no more than the most. Both are shares of its own class's size.
FEW_HIDDEN, MOST_HIDDEN = 0.15, 0.6


class Name(NamedTuple):
    """A class's name in a badge. Its middle is `offset` pixels from a row, with y upwards."""

    label: int
    text: str
    row: int
    offset: Floats
    width: float


@dataclass(frozen=True, eq=False)
class Marks:
    names: list[Name] = field(default_factory=list)
    outliers: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    crossed: Indices = field(default_factory=lambda: np.empty(0, np.intp))


def name_size(page: Page, box: Box, dots: Dots) -> int:
    """Return the font size of the names in a plot of this box."""
    size = page.small if len(dots.classes) <= MOST_IN_LEGEND else page.tiny * 0.85
    return max(round(min(size, min(box.width, box.height) / 15)), MIN_FONT_SIZE)


def place_names(page: Page, box: Box, dots: Dots, pixels: Floats) -> list[Name]:
    """Name each cluster where it lies. A name that would hide too much is left out."""
    if len(dots.classes) <= MOST_UNNAMED:
        return []
    size, (x, y), names = name_size(page, box, dots), np.ascontiguousarray(pixels.T[:2]), []
    taken = np.empty((0, 2, 2))  # The middle and the half size of each badge so far.
    for label, row, radius in _clusters(pixels, dots.labels):
        text = shortened(
            dots.classes[label], size, min(LONGEST_NAME_EMS * size, box.width / 2), True
        )
        width = max(text_width(text, size, bold=True) + 0.7 * size, BADGE_EMS * size)
        half, is_other = np.array([width, BADGE_EMS * size]) / 2, dots.labels != label
        reach, best, least = np.array([box.width, box.height]) / 2 - half, None, MOST_HIDDEN
        if not text or reach.min() < 0:
            continue
        for offset in _offsets(half, radius):
            middle = (pixels[row, :2] + offset).clip(-reach, reach)
            if (np.abs(taken[:, 0] - middle) < taken[:, 1] + half).all(axis=1).any():
                continue
            under = (np.abs(x - middle[0]) < half[0]) & (np.abs(y - middle[1]) < half[1])
            if offset.any() and under[row]:  # The edge has pushed it back onto its own cluster.
                continue
            hidden = np.count_nonzero(under & is_other) / np.count_nonzero(~is_other)
            if hidden < least:
                best, least = middle, hidden
            if hidden <= FEW_HIDDEN:
                break
        if best is not None:
            taken = np.concatenate([taken, [[best, half]]])
            names.append(Name(label, text, row, best - pixels[row, :2], width))
    return names


def _clusters(pixels: Floats, labels: Indices) -> list[tuple[int, int, float]]:
    """Return the label, the middle row and the radius of each class's core, the purest first.

    A class that is mixed with others has none.
    """
    found, axes = [], np.ascontiguousarray(pixels.T, np.float32)
    for label in np.unique(labels):
        (rows,) = np.nonzero(labels == label)
        rows = rows[spread_rows(len(rows), MOST_ROWS_TRIED)]
        squares = sum(np.subtract.outer(axis, axis) ** 2 for axis in axes[:, rows])
        reaches = np.sort(squares, axis=1)[:, max(int(CORE * len(rows)), min(2, len(rows) - 1))]
        middle, reach = rows[reaches.argmin()], reaches.min()
        inside = np.square(axes - axes[:, middle, None]).sum(axis=0) <= reach
        if (purity := np.mean(labels[inside] == label)) >= LEAST_PURITY:
            found.append((-purity, (int(label), int(middle), float(np.sqrt(reach)))))
    return [cluster for _, cluster in sorted(found)]


def _offsets(half: Floats, radius: float) -> Iterator[Floats]:
    """Yield places for a badge: on its cluster if that stays visible, and then on each side."""
    if half.prod() <= 1.5 * radius**2:
        yield np.zeros(2)
    for side in (0, 1), (0, -1), (1, 0), (-1, 0):
        yield (half + 1.5 * radius + 2) * side


def paint_names(
    surface: Surface, page: Page, dots: Dots, names: list[Name], places: Floats, size: int
) -> None:
    """Write the names at these places (n, 2). A thick line with round ends makes each badge."""
    height = BADGE_EMS * size
    reaches = np.array([(name.width - height) / 2 + 0.01 for name in names])
    ends = places[:, None] + reaches[:, None, None] * [(-1, 0), (1, 0), (np.nan, np.nan)]
    ends = ends.astype(np.float32)
    for name, line in zip(names, ends, strict=True):
        surface.lines(line, dots.colors[name.label], height)
    surface.lines(ends.reshape(-1, 2), page.theme.background, height - size * 0.2)
    for name, (x, y) in zip(names, places.tolist(), strict=True):
        surface.text(x, y, name.text, page.theme.ink, size, "center", bold=True)


def paint_wrong(surface: Surface, page: Page, places: Floats, radius: float) -> None:
    """Paint crosses for dots of this radius. A pale rim keeps them visible on any color."""
    arm, width = radius * 1.25 + page.stroke(0.8), max(radius * 0.4, 1)
    paint_crosses(surface, places, page.theme.background, arm, width + radius * 0.7)
    paint_crosses(surface, places, page.theme.ink, arm, width)


def paint_arrows(surface: Surface, page: Page, box: Box, places: Floats, radius: float) -> None:
    """Point outwards from each of these dots, whose rows lie further out than the box reaches."""
    ways = places - box.center
    ways /= np.linalg.norm(ways, axis=1, keepdims=True).clip(1e-9)
    size = max(radius * 1.3, page.stroke(3))
    tips, back = places + ways * (radius + 1.6 * size), ways * size
    side = ways[:, ::-1] * (size, -size)
    arrows = np.stack([tips - back + side, tips, tips - back - side, tips * np.nan], axis=1)
    surface.lines(arrows.reshape(-1, 2), page.theme.ink, page.stroke(1.4))
