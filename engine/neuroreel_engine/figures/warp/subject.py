"""What the pictures show: a model, and as much of its data as a picture can hold."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuroreel_engine.drawing.page import Legend, Page
from neuroreel_engine.drawing.surface import Surface
from neuroreel_engine.drawing.theme import Color
from neuroreel_engine.figures.warp.grid import Grid, grid_over
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.model import Floats, Model
from neuroreel_engine.specs.mlp.jobs import DRAWN_ROWS, WarpView

FEWEST_PER_CLASS = 50
SHUFFLED_BLOCKS = 200
RARE = 0.1  # a class smaller than this share of the largest is painted on top


@dataclass(frozen=True)
class Subject:
    model: Model
    rows: NDArray[np.intp]  # of the data set, in the order that they are painted
    inputs: Floats  # those rows
    points: Floats  # the same, standardized
    labels: NDArray[np.intp]
    grid: Grid
    view: WarpView
    page: Page

    @classmethod
    def of(cls, model: Model, dataset: Dataset, view: WarpView) -> Self:
        rows = _drawn_rows(dataset.labels)
        inputs = dataset.points[rows]
        points = model.standardize(inputs)
        grid = grid_over(points, view.grid)
        return cls(model, rows, inputs, points, dataset.labels[rows], grid, view, Page(view))

    @cached_property
    def predictions(self) -> NDArray[np.intp]:
        return self.model.predict(self.inputs)

    @cached_property
    def colors(self) -> list[Color]:
        return [self.page.theme.color(index) for index in range(len(self.model.classes))]

    @cached_property
    def tints(self) -> list[Color]:
        return [self.page.theme.tint(color) for color in self.colors]

    @property
    def legend(self) -> Legend:
        names = self.model.classes
        if len(names) <= 4 and all(map(str.isdigit, names)):
            names = tuple(f"class {name}" for name in names)
        return list(zip(names, self.colors, strict=True))

    def radius(self, zoom: float = 1) -> float:
        """Return the dots' radius, smaller for a crowd, in a plot `zoom` times the full size."""
        return max(self.page.stroke(min(13 / len(self.points) ** 0.2, 4.5)) * zoom**0.6, 1)

    def paint_points(self, surface: Surface, pixels: ArrayLike, zoom: float = 1) -> None:
        surface.dots(pixels, self.colors, self.radius(zoom), self.labels)


def _drawn_rows(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """Sample each class in proportion, keeping rare classes in sight."""
    generator, rows, sizes = np.random.default_rng(0), np.arange(len(labels)), np.bincount(labels)
    if len(labels) > DRAWN_ROWS:
        chosen = []
        for label, size in enumerate(sizes):
            quota = min(size, max(size * DRAWN_ROWS // len(labels), FEWEST_PER_CLASS))
            chosen.append(generator.choice(rows[labels == label], quota, replace=False))
        rows = np.sort(np.concatenate(chosen))
    # Shuffled, so that the last class of a sorted table does not bury the others; in blocks,
    # since neighbors on one spot are painted only once.
    blocks = np.array_split(rows, SHUFFLED_BLOCKS)
    rows = np.concatenate([blocks[index] for index in generator.permutation(SHUFFLED_BLOCKS)])
    is_rare = sizes < RARE * sizes.max()
    return rows.take(np.argsort(is_rare[labels[rows]], kind="stable"))
