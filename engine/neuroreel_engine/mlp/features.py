"""From the user's features to the inputs of the first layer: one-hot names and extra inputs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from neuroreel_engine.arrays import Floats

# The values of each feature of words. It takes one input of 0 or 1 for each, in this order.
Categories = Mapping[str, tuple[str, ...]]


def input_names(features: Sequence[str] | None, categories: Categories) -> tuple[str, ...] | None:
    """Name each column of the points: "age", "sex = female", "sex = male"."""
    if features is None:
        return None
    names: list[str] = []
    for name in features:
        names += [f"{name} = {word}" for word in categories[name]] if name in categories else [name]
    return tuple(names)


@dataclass(frozen=True)
class ExtraInputs:
    values: Callable[[Floats], Floats]  # Takes the standardized points, (n_samples, n_features).
    names: Callable[[Sequence[str]], Iterable[str]]  # Takes the names of their columns.


def _products(x: Floats) -> Floats:
    first, second = np.triu_indices(x.shape[1], 1)
    return x[:, first] * x[:, second]


EXTRA_INPUTS = {
    "squares": ExtraInputs(np.square, lambda names: (f"{name}²" for name in names)),
    "products": ExtraInputs(_products, lambda names: map("·".join, combinations(names, 2))),
    # The data spans about ±1, where sin x is nearly x itself. With π, one whole wave fits.
    "sines": ExtraInputs(
        lambda x: np.sin(np.pi * x), lambda names: (f"sin π{name}" for name in names)
    ),
}
