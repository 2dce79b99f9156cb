"""Labeled points, and the built-in sets of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator

from neuroreel_engine.mlp.model import Floats, Indices
from neuroreel_engine.specs.mlp.data import BuiltInData


@dataclass(frozen=True, eq=False)
class Dataset:
    points: Floats  # (n_samples, n_features), in the user's own units
    labels: Indices  # (n_samples,), into `classes`
    classes: tuple[str, ...]
    features: tuple[str, ...] | None
    numeric_classes: bool = False

    def take(self, rows: Indices) -> Self:
        return replace(self, points=self.points[rows], labels=self.labels[rows])

    def thinned(self, most: int) -> Self:
        return self.take(spread_rows(len(self.labels), most))

    def split(self, test_share: float, rng: Generator) -> tuple[Self, Self | None]:
        """Return the training rows and any test rows. Each class keeps a row to train on."""
        held_out = np.zeros(len(self.labels), bool)
        for label, count in enumerate(np.bincount(self.labels).tolist()):
            if test_count := min(round(test_share * count), max(count - 1, 0)):
                rows = np.flatnonzero(self.labels == label)
                held_out[rng.choice(rows, test_count, replace=False)] = True
        if not held_out.any():
            return self, None
        return self.take(np.flatnonzero(~held_out)), self.take(np.flatnonzero(held_out))


def spread_rows(count: int, most: int) -> Indices:
    """Choose at most `most` rows, one from each equal stretch of the table.

    Its place in the stretch varies: every second row may hold only one of two classes.
    """
    if count <= most:
        return np.arange(count)
    edges = np.arange(most + 1) * count // most
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def generate(spec: BuiltInData, rng: Generator) -> Dataset:
    groups = SHAPES[spec.name](spec, rng)
    points = np.concatenate(groups)
    if spec.noise:
        points += rng.normal(0, spec.noise, points.shape)
    labels = np.repeat(np.arange(len(groups)), spec.points_per_class)
    return Dataset(points, labels, tuple(map(str, range(len(groups)))), None, numeric_classes=True)


def _circle(angles: Floats) -> Floats:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _ring(inner: float, outer: float, count: int, rng: Generator) -> Floats:
    """Spread points evenly over the area between two radii."""
    radii = np.sqrt(rng.uniform(inner**2, outer**2, (count, 1)))
    return radii * _circle(rng.uniform(0, 2 * np.pi, count))


def _around(count: int | None) -> Floats:
    """Return an evenly spaced angle for each class."""
    return np.linspace(0, 2 * np.pi, count or 2, endpoint=False)


def _spirals(spec: BuiltInData, rng: Generator) -> list[Floats]:
    t = np.linspace(-4, 0.75, spec.points_per_class)
    angles = np.linspace(0.75 - 2 * np.pi * spec.turns, 0.75, len(t)) if spec.turns else t
    radii = -np.exp(0.4 * t)[:, None] * [0.65, 1]
    return [radii * _circle(angles + turn) for turn in _around(spec.classes)]


def _waves(spec: BuiltInData, rng: Generator) -> list[Floats]:
    x = np.linspace(-1, 1, spec.points_per_class)
    return [np.column_stack([x, level - 0.5 * np.cos(3 * x)]) for level in (0.5, -0.5)]


def _annulus(spec: BuiltInData, rng: Generator) -> list[Floats]:
    return [_ring(inner, inner + 1 / 3, spec.points_per_class, rng) for inner in (0, 2 / 3)]


def _moons(spec: BuiltInData, rng: Generator) -> list[Floats]:
    moon = (_circle(np.linspace(0, np.pi, spec.points_per_class)) - [0.5, 0.25]) * 2 / 3
    return [moon, -moon]


def _blobs(spec: BuiltInData, rng: Generator) -> list[Floats]:
    centers = 0.7 * _circle(_around(spec.classes) + np.pi / 4)
    radius = min(0.3, 0.3 * float(np.linalg.norm(centers[1] - centers[0])))
    return [center + _ring(0, radius, spec.points_per_class, rng) for center in centers]


def _board(side: int, count: int, rng: Generator) -> list[Floats]:
    """Fill the central 80% of each cell of a checkerboard over [−1, 1]²."""
    cells = np.indices((side, side)).reshape(2, -1).T
    corners = [np.resize(cells[cells.sum(axis=1) % 2 == color], (count, 2)) for color in (0, 1)]
    return [(corner + rng.uniform(0.1, 0.9, (count, 2))) * 2 / side - 1 for corner in corners]


def _intervals(spec: BuiltInData, rng: Generator) -> list[Floats]:
    inner = np.linspace(-1 / 3, 1 / 3, spec.points_per_class)[:, None]
    return [inner, inner + np.copysign(2 / 3, inner)]


def _links(spec: BuiltInData, rng: Generator) -> list[Floats]:
    """Two solid rings, each through the other's center."""
    rings = []
    for shift, axes in ((-0.3, [0, 1, 2]), (0.3, [0, 2, 1])):
        tube = _ring(0, 0.1, spec.points_per_class, rng)
        flat = (0.6 + tube[:, :1]) * _circle(_around(spec.points_per_class)) + [shift, 0]
        rings.append(np.column_stack([flat, tube[:, 1]])[:, axes])
    return rings


# Each gives one array of points for each class.
SHAPES: dict[str, Callable[[BuiltInData, Generator], list[Floats]]] = {
    "spirals": _spirals,
    "waves": _waves,
    "annulus": _annulus,
    "moons": _moons,
    "blobs": _blobs,
    "xor": lambda spec, rng: _board(2, spec.points_per_class, rng),
    "checkerboard": lambda spec, rng: _board(4, spec.points_per_class, rng),
    "intervals": _intervals,
    "links": _links,
}
