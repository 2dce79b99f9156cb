"""Our own network as named activations, and as the arrays of `stages.npz`."""

from collections.abc import Iterator
from functools import partial
from io import BytesIO

import numpy as np

from neuroreel_engine.arrays import Floats, Indices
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


def stages_file(model: Model, dataset: Dataset, rows: Indices) -> bytes:
    """Return the numbers behind the pictures of these rows, for users who draw their own."""
    rows, names = np.sort(rows), ["input"]
    for depth in range(1, len(model.layers)):
        names += [f"layer_{depth}_affine", f"layer_{depth}_activation"]
    layers = forward(model, model.standardize(dataset.points[rows]))
    file = BytesIO()
    np.savez(
        file,
        allow_pickle=False,
        rows=rows,
        labels=dataset.labels[rows],
        classes=np.array(model.classes),
        **{name: values.astype(np.float32) for name, values in zip(names, layers, strict=True)},
    )
    return file.getvalue()
