"""Runs a checkpoint in float32, as the trainer did, for animations and early stopping."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.mlp.activations import ACTIVATION_FUNCTIONS, ActivationFunction
from neuroreel_engine.mlp.compiled.backprop import _SOURCES, LINEAR
from neuroreel_engine.mlp.compiled.matrices import multiply
from neuroreel_engine.mlp.compiled.vectors import LANES, data_pointer, elementwise
from neuroreel_engine.mlp.model import Layer, Model

BLOCK_ROWS = 64
MOST_INPUTS = 2**18  # Points are scaled in parts of this many numbers, to bound the memory.
LEAST_SPREAD = 1e-3  # Values that differ by less than this share show float32's rounding.


def _rule(activation: ActivationFunction) -> Any:
    return lambda z: (activation.value(z),)


_activate = elementwise(*map(_rule, ACTIVATION_FUNCTIONS.values()))


class QuickLayers:
    """Maps inputs to the last layer's activations or, with `to_logits`, to its sums."""

    @np.errstate(over="ignore")
    def __init__(self, layers: Sequence[Layer], to_logits: bool) -> None:
        self._layers, self._to_logits = layers, to_logits
        strides = [-(-len(layer.bias) // LANES) * LANES for layer in layers]
        # The buffer has two blocks of rows, which the layers read and write in turn, and then
        # each layer's biases and weights.
        widest = max([*strides, *(len(layer.weights) for layer in layers)], default=0)
        self._block_size = BLOCK_ROWS * -(-widest // LANES) * LANES
        sizes = [
            (1 + len(layer.weights)) * stride for layer, stride in zip(layers, strides, strict=True)
        ]
        layout, start = [], 2 * self._block_size
        self._buffer = np.zeros(start + sum(sizes), np.float32)
        for layer, stride, size in zip(layers, strides, sizes, strict=True):
            fan_in, fan_out = layer.weights.shape
            parameters = self._buffer[start : start + size].reshape(-1, stride)
            parameters[0, :fan_out], parameters[1:, :fan_out] = layer.bias, layer.weights
            is_plain = to_logits and layer is layers[-1]
            function = LINEAR if is_plain else list(ACTIVATION_FUNCTIONS).index(layer.activation)
            layout.append((fan_in, stride, function, start))
            start += size
        self._layout = np.array(layout, np.intp)

    def __call__(self, inputs: Floats) -> Floats:
        """Where float32 would overflow or could not tell the rows apart, float64 is used."""
        if not self._layers:
            return inputs
        values = np.empty((len(inputs), len(self._layers[-1].bias)), np.float32)
        inputs = np.ascontiguousarray(inputs, np.float64)
        if _run(self._buffer, self._layout, self._block_size, inputs, values):
            return values
        blocks = np.array_split(inputs, len(inputs) // (8 * BLOCK_ROWS) + 1)
        return np.concatenate([*map(self._exact, blocks)])

    def _exact(self, values: Floats) -> Floats:
        *hidden, last = self._layers
        for layer in hidden:
            values = layer.activate(layer.affine(values))
        return last.affine(values) if self._to_logits else last.activate(last.affine(values))


@dataclass(frozen=True, eq=False)
class QuickModel(Model):
    """The same model, with logits that are right to about six digits."""

    @classmethod
    def of(cls, model: Model) -> Self:
        return cls(**vars(model))

    def logits(self, points: Floats) -> Floats:
        layers = QuickLayers(self.layers, to_logits=True)
        rows = max(MOST_INPUTS // self.widths[0], BLOCK_ROWS)
        parts = (points[start : start + rows] for start in range(0, len(points), rows))
        logits = [layers(self.expand(self.standardize(part))) for part in parts]
        return np.concatenate(logits, dtype=np.float64)


@njit(cache=True, nogil=True, error_model="numpy")
def _run(
    storage: NDArray[np.float32],
    layout: Indices,
    block_size: int,
    inputs: Floats,
    outputs: NDArray[np.float32],
    _sources: int = _SOURCES,
) -> bool:
    """Fill `outputs`. Return whether they are finite, and differ by more than their rounding."""
    buffer, (n_rows, n_inputs), n_outputs = data_pointer(storage), inputs.shape, outputs.shape[1]
    for start in range(0, n_rows, BLOCK_ROWS):
        count = min(BLOCK_ROWS, n_rows - start)
        source, source_stride, target = 0, n_inputs, block_size
        for row in range(count):
            for column in range(n_inputs):
                buffer[row * n_inputs + column] = inputs[start + row, column]
        for index in range(len(layout)):
            fan_in, stride = layout[index, 0], layout[index, 1]
            function, biases = layout[index, 2], layout[index, 3]
            shape, weights = (count, fan_in, stride), (biases + stride, stride)
            multiply(buffer, shape, (source, source_stride, 1), weights, biases, (target, stride))
            _activate(function, buffer, count * stride, (target,), (target,))
            source, source_stride, target = target, stride, source
        for row in range(count):
            for column in range(n_outputs):
                outputs[start + row, column] = buffer[source + row * source_stride + column]
    if not np.isfinite(outputs).all():
        return False
    for row in range(1, n_rows):
        for column in range(n_outputs):
            first = outputs[0, column]
            if abs(outputs[row, column] - first) > LEAST_SPREAD * max(abs(first), 1):
                return True
    return False
