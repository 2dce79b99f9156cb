"""Each layer's values on a lattice over an input of two or three features, for the bending grid."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from neuroreel.recording.batches import Array, Inputs, is_instance
from neuroreel.recording.network import INPUT, Network

MOST_TICKS = {2: 129, 3: 25}
MOST_VALUES = 2**22
MARGIN = 0.08  # Of the data's extent, on each side. The drawn grid has a smaller one.


def grid_values(network: Network, sample: Inputs, layers: Mapping[str, Array]) -> dict[str, Array]:
    """Return (n, n, width) or (n, n, n, width) for each layer, or nothing if there is no grid."""
    single = len(sample.args) + len(sample.kwargs) == 1
    if INPUT not in layers or not single or network.input_shape not in ((2,), (3,)):
        return {}
    width = sum(values.shape[1] for values in layers.values())
    lattice = _lattice(layers[INPUT], MOST_VALUES // width)
    points = lattice.reshape(-1, lattice.shape[-1])
    try:
        parts = [
            {name: values[:count] for name, values in network.read(part).layers.items()}
            for count, part in _like(sample, points).parts(network.batch_rows)
        ]
        grid = {name: np.concatenate([part[name] for part in parts]) for name in layers}
    except (ValueError, LookupError):  # The model takes only some values, such as categories.
        return {}
    grid[INPUT] = points.astype(np.float32)  # Half precision would make the ticks uneven.
    if not all(np.isfinite(values).all() for values in grid.values()):
        return {}
    return {name: values.reshape(*lattice.shape[:-1], -1) for name, values in grid.items()}


def _lattice(inputs: Array, most_points: int) -> Array:
    dimensions = inputs.shape[1]
    low, high = inputs.min(axis=0).astype(np.float64), inputs.max(axis=0).astype(np.float64)
    margin = np.where(high > low, (high - low) * MARGIN, 1)
    if low.min() >= -1 and high.max() <= 1 and (high - low).max() > 1:
        low, high, margin = -np.ones(dimensions), np.ones(dimensions), np.zeros(dimensions)
    count = min(MOST_TICKS[dimensions], int(most_points ** (1 / dimensions)))
    ticks = np.linspace(low - margin, high + margin, count).T
    return np.stack(np.meshgrid(*ticks, indexing="ij"), axis=-1)


def _like(sample: Inputs, points: Array) -> Inputs:
    """Put points in the form of the user's X, whose column names a Pipeline may need."""
    first: Any = points
    if is_instance(sample.first, "pandas", "DataFrame"):
        first = type(sample.first)(points, columns=sample.first.columns)
    elif is_instance(sample.first, "polars", "DataFrame"):
        first = type(sample.first)(points, schema=sample.first.columns, orient="row")
    return Inputs((first,)) if sample.args else Inputs(kwargs=dict.fromkeys(sample.kwargs, first))
