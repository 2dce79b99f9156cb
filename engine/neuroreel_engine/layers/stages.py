"""The places where the rows rest on their way through a network, and the projection of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.layers.activations import Activations, LayerStep
from neuroreel_engine.layers.projections import Projection, rows_to_fit

# An affine map may be shown as a matrix and then a shift. The output stage shows the last layer
# again, as the output layer sees it.
Step = LayerStep | Literal["matrix", "shift", "output"]
Method = Literal["aligned", "neighbors", "first_units", "3d"]
BLOCK_VALUES = 2**17  # Rows are projected in blocks of about this many values.


@dataclass(frozen=True, eq=False)
class Stage:
    step: Step  # What brought the rows here.
    layer: int  # An index into `Activations.layers`.
    positions: Floats  # (n_rows, dimensions)
    projection: Projection | None = None  # None if no linear map gives the positions.
    variance: float = 1  # The share of the layer's variance that the projection shows.
    method: Method = "aligned"
    units: int = 0  # How many values each row has here, if not as many as in the layer.
    separation: float | None = None  # In the layer itself. None without classes.
    separation_shown: float | None = None  # Among the positions.

    @property
    def separation_lost(self) -> float:
        """How much less the picture parts the classes than the layer does. It may be negative."""
        if self.separation is None or self.separation_shown is None:
            return 0
        return round(self.separation - self.separation_shown, 9)

    @property
    def is_within_layer(self) -> bool:
        """Tell whether the layer's activation function is still to come."""
        return self.step in ("matrix", "shift", "affine")


def linear_stages(
    activations: Activations, method: Method = "aligned", smooth: bool = True
) -> Iterator[tuple[Stage, Floats]]:
    """Yield each stage and its layer's values, projected to look like the stage before.

    A wide layer is shown on its principal axes, or by its `first_units`. For `smooth` moves, no
    stage mirrors the one before, a shift is a stage of its own, and an output stage comes last.
    """
    layers, output, rows = activations.layers, activations.output, rows_to_fit(activations.n_rows)
    dimensions, first_units = 3 if method == "3d" else 2, method == "first_units"
    earlier = last_projection = None

    def stage(step: Step, projection: Projection, variance: float = 1) -> tuple[Stage, Floats]:
        return Stage(step, index, projection(values), projection, variance, method), values

    for index, values in enumerate(activations.of_rows(slice(None))):
        layer, sample = layers[index], values[rows].astype(np.float64, copy=False)
        projection, variance = Projection.first_units(layer.width, dimensions), 1.0
        if layer.width > dimensions and not first_units:
            if output and index == len(layers) - 1 and dimensions == 2:
                projection = Projection.deciding(output.weights, sample)
            else:
                projection = Projection.principal(sample, dimensions)
            projection = projection if earlier is None else projection.aligned(sample, earlier)
            variance = projection.variance_shown(sample)
        elif layer.step == "activation":
            projection = last_projection or projection  # The units are the same, so the axes stay.
        elif smooth and layer.width <= dimensions and earlier is not None:
            mirrored = _mirrors(earlier, projection(sample))
            projection = projection.swapped() if mirrored else projection

        if smooth and layer.bias is not None and layer.width <= dimensions:
            yield stage("matrix", replace(projection, center=layer.bias))
            yield stage("shift", projection)
        else:
            yield stage(layer.step, projection, variance)
        earlier, last_projection = projection(sample), projection

    if smooth and output:
        # The closing scene needs a flat projection in which the boundary is the true one.
        if dimensions == 3 or (layer.width > 2 and first_units):
            flat = Projection.deciding(output.weights, sample).aligned(
                sample, projection(sample)[:, :2]
            )
            projection = replace(flat, axes=np.pad(flat.axes, [(0, 0), (0, dimensions - 2)]))
        yield stage("output", projection)


def project_inputs(activations: Activations, stages: Sequence[Stage], inputs: Floats) -> Floats:
    """Return where each stage shows new inputs, shape (n_stages, n, dimensions)."""
    forward = activations.forward
    projections = [(stage.layer, stage.projection) for stage in stages if stage.projection]
    if not len(inputs):
        return np.empty((len(stages), 0, stages[0].positions.shape[1]))
    if not forward or len(projections) < len(stages):
        raise ValueError("New inputs need a network that can be run, and linear projections.")
    positions = np.empty((len(stages), len(inputs), stages[0].positions.shape[1]))
    block = max(BLOCK_VALUES // max(layer.width for layer in activations.layers), 256)
    for start in range(0, len(inputs), block):
        rows = slice(start, start + block)
        for index, values in enumerate(forward(inputs[rows])):
            for number, (layer, projection) in enumerate(projections):
                if layer == index:
                    positions[number, rows] = projection(values)
    return positions


def _mirrors(before: Floats, after: Floats) -> bool:
    """Tell whether the best linear map between two sets of positions is a reflection."""
    used = before.any(axis=0) | after.any(axis=0)
    covariance = (before - before.mean(axis=0)).T @ (after - after.mean(axis=0))
    left, singular_values, right = np.linalg.svd(covariance[np.ix_(used, used)])
    invertible = used.sum() > 1 and singular_values[-1] > 1e-12 * singular_values[0]
    return bool(invertible and np.linalg.det(left @ right) < 0)
