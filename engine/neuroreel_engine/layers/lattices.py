"""Stands in for a network that cannot be run, by its values on a lattice over the input."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from neuroreel_engine.arrays import Floats


def interpolate(lattices: Sequence[Floats], inputs: Floats) -> Iterator[Floats]:
    """Yield each layer's values for these inputs, from the corners of the cell around each.

    A lattice has an axis for each feature, with even steps, and a last one for the units.
    """
    *sides, n_features = lattices[0].shape
    low, high = lattices[0].reshape(-1, n_features)[[0, -1]].astype(np.float64)
    places = (inputs - low) / np.where(high != low, high - low, 1) * np.subtract(sides, 1)
    cells = np.floor(places).clip(0, np.subtract(sides, 2)).astype(np.intp)
    shares, corners = (places - cells).clip(-1, 2), np.array([*product((0, 1), repeat=n_features)])
    weights = np.where(corners[:, None], shares, 1 - shares).prod(axis=2)  # (n_corners, n)
    nodes = tuple(np.moveaxis(cells + corners[:, None], 2, 0))
    for lattice in lattices:
        yield np.einsum("cn,cnw->nw", weights, lattice[nodes])
