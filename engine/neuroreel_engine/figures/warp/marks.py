"""What a stage points out over its dots: clusters by name, wrong rows, and rows beyond the edge."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from neuroreel_engine.arrays import Floats, Indices, spread_rows
from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.text import shortened, text_width
from neuroreel_engine.figures.warp.dots import MOST_IN_LEGEND, Dots

MOST_UNNAMED = 8  # Of more classes than this, color alone no longer tells which is which.
CORE = 0.4  # A cluster's core is the smallest disc with this share of its class.
LEAST_PURITY = 0.4  # Of the rows in the core, this share must be of that class.
MOST_ROWS_TRIED = 100
LONGEST_NAME_EMS = 9


class Cluster(NamedTuple):
    label: int
    row: int  # The row in the middle of its core. The name moves with it.
    radius: float  # Of the core, in pixels.


@dataclass(frozen=True, eq=False)
class Marks:
    clusters: list[Cluster] = field(default_factory=list)  # The purest first.
    outliers: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    crossed: Indices = field(default_factory=lambda: np.empty(0, np.intp))


def find_clusters(pixels: Floats, dots: Dots) -> list[Cluster]:
    """Find where each class gathers. A class that is mixed with others has no cluster."""
    if len(dots.classes) <= MOST_UNNAMED:
        return []
    found, axes = [], np.ascontiguousarray(pixels.T, np.float32)
    for label in np.unique(dots.labels):
        (rows,) = np.nonzero(dots.labels == label)
        rows = rows[spread_rows(len(rows), MOST_ROWS_TRIED)]
        squares = sum(np.subtract.outer(axis, axis) ** 2 for axis in axes[:, rows])
        reaches = np.sort(squares, axis=1)[:, max(int(CORE * len(rows)), min(2, len(rows) - 1))]
        middle, reach = rows[reaches.argmin()], reaches.min()
        inside = np.square(axes - axes[:, middle, None]).sum(axis=0) <= reach
        if (purity := np.mean(dots.labels[inside] == label)) >= LEAST_PURITY:
            found.append((purity, Cluster(int(label), int(middle), float(np.sqrt(reach)))))
    return [cluster for _, cluster in sorted(found, key=lambda each: -each[0])]


def paint_names(
    surface: Surface, page: Page, box: Box, dots: Dots, clusters: list[Cluster], places: Floats
) -> None:
    """Write each cluster's name at its place (n, 2). One that would cover another is left out."""
    is_roomy = len(dots.classes) <= MOST_IN_LEGEND and box.height > 16 * page.small
    size = page.small if is_roomy else max(round(page.tiny * 0.85), 9)
    half_height, longest = size * 0.68, min(LONGEST_NAME_EMS * size, box.width / 2)
    taken: list[tuple[float, float, float]] = []
    for (label, _, radius), (x, y) in zip(clusters, places.tolist(), strict=True):
        name = shortened(dots.classes[label], size, longest, bold=True)
        half_width = max(text_width(name, size, bold=True) / 2 + size * 0.35, half_height)
        if half_width * half_height > 1.5 * radius**2:  # It would hide the cluster, so go above.
            y -= half_height + 1.5 * radius + 2
        x = min(max(x, box.left + half_width), box.right - half_width)
        y = min(max(y, box.top + half_height), box.bottom - half_height)
        if (
            not name
            or 2 * half_height > box.height
            or any(
                abs(x - other_x) < half_width + other_half and abs(y - other_y) < 2 * half_height
                for other_x, other_y, other_half in taken
            )
        ):
            continue
        taken.append((x, y, half_width))
        # A thick line with round ends makes the badge.
        reach = half_width - half_height + 0.01
        ends = [(x - reach, y), (x + reach, y)]
        surface.lines(ends, dots.colors[label], 2 * half_height)
        surface.lines(ends, page.theme.background, 2 * half_height - size * 0.2)
        surface.text(x, y, name, page.theme.ink, size, "center", bold=True)


def paint_arrows(surface: Surface, page: Page, box: Box, places: Floats, radius: float) -> None:
    """Point outwards from each of these dots, whose rows lie further out than the box reaches."""
    ways = places - box.center
    ways /= np.linalg.norm(ways, axis=1, keepdims=True).clip(1e-9)
    size = max(radius * 1.3, page.stroke(3))
    tips, back, side = (
        places + ways * (radius + 1.6 * size),
        ways * size,
        ways[:, ::-1] * (size, -size),
    )
    arrows = np.stack([tips - back + side, tips, tips - back - side, tips * np.nan], axis=1)
    surface.lines(arrows.reshape(-1, 2), page.theme.ink, page.stroke(1.4))
