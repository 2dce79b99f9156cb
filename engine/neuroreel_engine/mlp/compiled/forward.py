"""Runs a checkpoint in float32, as the trainer did, for animations and early stopping."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from neuroreel_engine.arrays import Floats, Singles
from neuroreel_engine.mlp.activations import ACTIVATION_FUNCTIONS, ActivationFunction
from neuroreel_engine.mlp.compiled.layout import Workspace, inlined, place
from neuroreel_engine.mlp.compiled.matrices import multiplier, set_row
from neuroreel_engine.mlp.compiled.vectors import LANES, data_pointer, elementwise
from neuroreel_engine.mlp.model import Layer, Model

BLOCK_ROWS = 64
MOST_INPUTS = 2**18  # Points are scaled in parts of this many numbers, to bound the memory.
LEAST_SPREAD = 1e-3  # Values that differ by less than this share show float32's rounding.


def _rule(activation: ActivationFunction) -> Any:
    return lambda z: (activation.value(z),)


_activate = elementwise(*map(_rule, ACTIVATION_FUNCTIONS.values()))
_product_plus = multiplier(lambda product, bias: product + bias)


class QuickLayers:
    """Maps inputs to the last layer's activations or, with `to_logits`, to its sums."""

    @np.errstate(over="ignore")
    def __init__(self, layers: Sequence[Layer], to_logits: bool) -> None:
        self._layers = (
            [*layers[:-1], replace(layers[-1], activation="linear")] if to_logits else layers
        )
        self._space = Workspace(self._layers, BLOCK_ROWS, training=False) if layers else None

    @np.errstate(over="ignore")
    def __call__(self, inputs: Floats) -> Floats:
        """Where float32 would overflow or could not tell the rows apart, float64 is used."""
        if not self._space:
            return inputs
        values = np.empty((len(inputs), len(self._layers[-1].bias)), np.float32)
        singles = np.ascontiguousarray(inputs, np.float32)
        if _run(self._space.buffer, self._space.layout, singles, values):
            return values
        blocks = np.array_split(inputs, len(inputs) // (8 * BLOCK_ROWS) + 1)
        return np.concatenate([*map(self._exact, blocks)])

    def _exact(self, values: Floats) -> Floats:
        for layer in self._layers:
            values = layer.activate(layer.affine(values))
        return values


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


@inlined
def find_sums(buffer: Any, layer: Any, below: Any, rows: int) -> None:
    """z = below.activations · weights + biases"""
    _product_plus(
        buffer,
        (rows, below.units, layer.strips),
        (below.activations, rows),
        (layer.weights, layer.weight_rows),
        (layer.biases, 1),
        (layer.sums, rows),
    )


@njit(cache=True, nogil=True, error_model="numpy")
def _run(storage: Singles, layers: NDArray[np.void], inputs: Singles, outputs: Singles) -> bool:
    """Fill `outputs`. Return whether they are finite, and differ by more than their rounding."""
    buffer, (n_rows, n_outputs) = data_pointer(storage), outputs.shape
    finite, varied = True, False
    for start in range(0, n_rows, BLOCK_ROWS):
        rows = min(BLOCK_ROWS, n_rows - start)
        for row in range(rows):
            set_row(buffer, (layers[0].activations, rows), row, inputs, start + row)
        for index in range(1, len(layers)):
            layer = layers[index]
            find_sums(buffer, layer, layers[index - 1], rows)
            count = layer.strips * rows * LANES
            _activate(layer.function, buffer, count, (layer.sums,), (layer.activations,))
        for column in range(n_outputs):
            source = layers[-1].activations + place(0, column, rows)
            first = outputs[0, column] if start else buffer[source]
            for row in range(rows):
                outputs[start + row, column] = value = buffer[source + row * LANES]
                finite &= abs(value) < np.inf
                varied |= abs(value - first) > LEAST_SPREAD * max(abs(first), 1)
    return finite and varied
