"""The data sets that a spec can ask for by name."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from neuroreel_engine.arrays import Floats
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.digits import SIDE, load_digits


@dataclass(frozen=True)
class BuiltInSet:
    name: str  # A key of `SHAPES` or of `FUNCTIONS`, or "digits".
    points_per_class: int  # In a set with targets, all the points.
    noise: float = 0  # The standard deviation of Gaussian noise on each coordinate, or each target.
    turns: float | None = None  # Of spirals. None gives the classic curve.
    classes: int | None = None  # Of spirals and blobs. None gives two.


def generate(settings: BuiltInSet, rng: Generator) -> Dataset:
    if settings.name in FUNCTIONS:
        points, targets = FUNCTIONS[settings.name](settings.points_per_class, rng)
        return Dataset.of_targets(points, targets + rng.normal(0, settings.noise, len(targets)))
    if settings.name == "digits":
        groups = list(load_digits(settings.points_per_class))
    else:
        groups = SHAPES[settings.name](settings, rng)
    points = np.concatenate(groups)
    if settings.noise:
        points += rng.normal(0, settings.noise, points.shape)
    labels = np.repeat(np.arange(len(groups)), settings.points_per_class)
    classes = tuple(map(str, range(len(groups))))
    shape = (SIDE, SIDE) if settings.name == "digits" else None
    return Dataset(points, labels, classes, None, numeric_classes=True, picture_shape=shape)


def _circle(angles: Floats) -> Floats:
    """Return the points of the unit circle at these angles."""
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _ring(inner: float, outer: float, count: int, rng: Generator) -> Floats:
    """Spread points evenly over the area between two radii."""
    radii = np.sqrt(rng.uniform(inner**2, outer**2, (count, 1)))
    return radii * _circle(rng.uniform(0, 2 * np.pi, count))


def _even_angles(count: int | None) -> Floats:
    """Return `count` angles, or else two, evenly spaced around the circle."""
    return np.linspace(0, 2 * np.pi, count or 2, endpoint=False)


def _spirals(settings: BuiltInSet, rng: Generator) -> list[Floats]:
    t = np.linspace(-4, 0.75, settings.points_per_class)
    angles = np.linspace(0.75 - 2 * np.pi * settings.turns, 0.75, len(t)) if settings.turns else t
    radii = -np.exp(0.4 * t)[:, None] * [0.65, 1]
    return [radii * _circle(angles + turn) for turn in _even_angles(settings.classes)]


def _waves(settings: BuiltInSet, rng: Generator) -> list[Floats]:
    x = np.linspace(-1, 1, settings.points_per_class)
    return [np.column_stack([x, level - 0.5 * np.cos(3 * x)]) for level in (0.5, -0.5)]


def _annulus(settings: BuiltInSet, rng: Generator) -> list[Floats]:
    return [_ring(inner, inner + 1 / 3, settings.points_per_class, rng) for inner in (0, 2 / 3)]


def _moons(settings: BuiltInSet, rng: Generator) -> list[Floats]:
    moon = (_circle(np.linspace(0, np.pi, settings.points_per_class)) - [0.5, 0.25]) * 2 / 3
    return [moon, -moon]


def _blobs(settings: BuiltInSet, rng: Generator) -> list[Floats]:
    centers = 0.7 * _circle(_even_angles(settings.classes) + np.pi / 4)
    radius = min(0.3, 0.3 * float(np.linalg.norm(centers[1] - centers[0])))
    return [center + _ring(0, radius, settings.points_per_class, rng) for center in centers]


def _checkerboard(side: int, count: int, rng: Generator) -> list[Floats]:
    """Fill the central 80% of each cell of a checkerboard over [−1, 1]²."""
    cells = np.indices((side, side)).reshape(2, -1).T
    corners = [np.resize(cells[cells.sum(axis=1) % 2 == color], (count, 2)) for color in (0, 1)]
    return [(corner + rng.uniform(0.1, 0.9, (count, 2))) * 2 / side - 1 for corner in corners]


def _intervals(settings: BuiltInSet, rng: Generator) -> list[Floats]:
    inner = np.linspace(-1 / 3, 1 / 3, settings.points_per_class)[:, None]
    return [inner, inner + np.copysign(2 / 3, inner)]


def _links(settings: BuiltInSet, rng: Generator) -> list[Floats]:
    """Two solid rings, each through the other's center."""
    rings = []
    for shift, axes in ((-0.3, [0, 1, 2]), (0.3, [0, 2, 1])):
        tube = _ring(0, 0.1, settings.points_per_class, rng)
        flat = (0.6 + tube[:, :1]) * _circle(_even_angles(settings.points_per_class)) + [shift, 0]
        rings.append(np.column_stack([flat, tube[:, 1]])[:, axes])
    return rings


# Each gives one array of points for each class.
SHAPES: dict[str, Callable[[BuiltInSet, Generator], list[Floats]]] = {
    "spirals": _spirals,
    "waves": _waves,
    "annulus": _annulus,
    "moons": _moons,
    "blobs": _blobs,
    "xor": lambda settings, rng: _checkerboard(2, settings.points_per_class, rng),
    "checkerboard": lambda settings, rng: _checkerboard(4, settings.points_per_class, rng),
    "intervals": _intervals,
    "links": _links,
}


def _sine(count: int, rng: Generator) -> tuple[Floats, Floats]:
    x = np.linspace(-1, 1, count)
    return x[:, None], np.sin(2 * np.pi * x)


def _steps(count: int, rng: Generator) -> tuple[Floats, Floats]:
    x = np.linspace(-1, 1, count)
    return x[:, None], np.array([-1, 0.2, -0.4, 1])[np.digitize(x, [-0.5, 0, 0.5])]


def _peaks(count: int, rng: Generator) -> tuple[Floats, Floats]:
    """Two round hills and a hollow."""
    points = rng.uniform(-1, 1, (count, 2))
    centers, heights = np.array([[-0.45, 0.4], [0.5, 0.3], [0, -0.45]]), np.array([1, 0.7, -1])
    return points, np.exp(-6 * ((points[:, None] - centers) ** 2).sum(axis=2)) @ heights


# Each gives this many points, and their targets.
FUNCTIONS = {"sine": _sine, "steps": _steps, "peaks": _peaks}
