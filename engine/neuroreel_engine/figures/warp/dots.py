"""The rows as colored dots: which rows are drawn, in what order, and how large."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from neuroreel_engine.arrays import Flags, Floats, Indices, spread_rows
from neuroreel_engine.drawing.color_scale import ColorScale
from neuroreel_engine.drawing.page import Legend, Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.theme import Color, Theme

FEWEST_PER_CLASS = 50
SHUFFLED_BLOCKS = 200
RARE = 0.1  # A class smaller than this share of the largest is painted on top.
MOST_IN_LEGEND = 20  # Nobody can match more colors than this to their keys.


@dataclass(frozen=True, eq=False)
class Dots:
    labels: Indices  # For each drawn row, an index into `colors`.
    classes: tuple[str, ...]  # Empty if the rows have no labels.
    colors: list[Color]
    tints: list[Color]  # Paler colors, for the classes' regions.
    test: Flags | None = None  # These rows are hollow.
    test_key: Legend = ()
    scale: ColorScale | None = None  # What the colors mean, if they stand for a target.

    @classmethod
    def of(
        cls, theme: Theme, labels: Indices, classes: tuple[str, ...], test: Flags | None = None
    ) -> Self:
        colors = [theme.color(index) for index in range(max(len(classes), 1))]
        return cls(labels, classes, colors, [*map(theme.tint, colors)], *_hollow(theme, test))

    @classmethod
    def of_targets(
        cls, theme: Theme, targets: Floats, name: str, test: Flags | None = None
    ) -> Self:
        scale = ColorScale.of(theme, float(targets.min()), float(targets.max()), name)
        levels = scale.indices(targets)
        return cls(levels, (), scale.colors, scale.tints, *_hollow(theme, test), scale)

    @property
    def legend(self) -> Legend:
        names = self.classes
        if len(names) <= 4 and all(map(str.isdigit, names)):
            names = tuple(f"class {name}" for name in names)
        return [*zip(names, self.colors, strict=False), *self.test_key]

    def radius(self, page: Page, scale: float = 1) -> float:
        """Dots are smaller where there are many, and in a plot of a smaller `scale`."""
        return max(page.stroke(min(13 / len(self.labels) ** 0.2, 4.5)) * scale**0.6, 1)

    def paint(self, surface: Surface, page: Page, pixels: ArrayLike, scale: float = 1) -> None:
        surface.dots(pixels, self.colors, self.radius(page, scale), self.labels, self.test)


def _hollow(theme: Theme, test: Flags | None) -> tuple[Flags | None, Legend]:
    """Return the rows to paint hollow and their key. With no training rows, none need be."""
    if test is None or test.all() or not test.any():
        return None, ()
    return test, [("test rows", theme.muted, "hollow")]


def drawn_rows(labels: Indices, most: int) -> Indices:
    """Return about `most` rows at most, from each class in proportion, in the order to paint."""
    generator, rows, sizes = np.random.default_rng(0), np.arange(len(labels)), np.bincount(labels)
    if len(labels) > most:
        chosen = []
        for label, size in enumerate(sizes):
            quota = min(size, max(size * most // len(labels), FEWEST_PER_CLASS))
            chosen.append(rows[labels == label][spread_rows(size, quota)])
        rows = np.sort(np.concatenate(chosen))
    # Shuffle, so that the last class of a sorted table does not cover the others. Do it in blocks,
    # because consecutive dots on one spot are painted only once, which is faster.
    blocks = np.array_split(rows, SHUFFLED_BLOCKS)
    rows = np.concatenate([blocks[index] for index in generator.permutation(SHUFFLED_BLOCKS)])
    is_rare = sizes < RARE * sizes.max()
    return rows.take(np.argsort(is_rare[labels[rows]], kind="stable"))
