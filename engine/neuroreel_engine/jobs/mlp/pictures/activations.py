"""Our own network as named activations, and what it says of each row."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.figures.explorer.rows import RowDetails
from neuroreel_engine.layers.activations import Activations, NamedLayer, OutputLayer
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.model import Model


def forward(model: Model, inputs: Floats) -> Iterator[Floats]:
    """Yield the standardized inputs, any extra ones, then each layer's sums and activations."""
    yield (values := inputs)
    if model.extra_inputs:
        yield (values := model.expand(values))
    for layer in model.hidden:
        yield (sums := layer.affine(values))
        yield (values := layer.activate(sums))


def activations_of(model: Model, inputs: Floats, predictions: Indices | None) -> Activations:
    """Name what `forward` yields for these standardized inputs."""
    layers = [NamedLayer("Input", model.n_features, 0, "input", key="input")]
    if model.extra_inputs:
        layers.append(NamedLayer("Extra inputs", model.widths[0], 1, key="extra_inputs"))
    for number, layer in enumerate(model.hidden, 1):
        named = partial(NamedLayer, f"Layer {number}", len(layer.bias), layers[-1].depth + 1)
        function = layer.activation.replace("_", " ").replace("relu", "ReLU")
        layers += [
            named("affine", "matrix and shift", layer.bias, f"layer_{number}_affine"),
            named("activation", function, None, f"layer_{number}_activation"),
        ]
    last = model.layers[-1]
    output = OutputLayer(last.weights, last.bias, None if model.is_regression else predictions)
    return Activations.computed(tuple(layers), inputs, partial(forward, model), output)


def row_details(model: Model, drawn: Dataset, class_names: Sequence[str]) -> RowDetails:
    points, shape = drawn.points, drawn.picture_shape
    return RowDetails(
        numbers=drawn.row_numbers,
        predictions=model.values(points)
        if model.is_regression
        else [class_names[label] for label in model.predict(points)],
        targets=drawn.targets,
        pictures=np.rint(255 * points.clip(0, 1)).astype(np.uint8).reshape(-1, *shape)
        if shape
        else None,
    )
