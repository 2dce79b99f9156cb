"""Where a network's numbers lie in the one float32 buffer that the kernels work in."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from neuroreel_engine.mlp.activations import ACTIVATION_FUNCTIONS
from neuroreel_engine.mlp.compiled.vectors import LANES, RUN, padded
from neuroreel_engine.mlp.model import Layer

# One layer's sizes, and the offsets of its matrices. Record 0 describes the input.
LAYER = np.dtype(
    [
        (name, np.intp)
        for name in (
            "units",
            "strips",  # How many vectors hold the units.
            "function",  # An index into FUNCTIONS.
            "weight_rows",  # The fan-in, padded if the weights are ever transposed.
            "weights",  # (weight_rows, units)
            "biases",  # (1, units)
            "activations",  # (rows, units)
            "sums",  # (rows, units): z. Training then replaces it by f′(z).
            "deltas",  # (rows, units): ∂loss/∂z. Only in training.
            "transposed",  # (padded units, fan-in): the weights again. Only in training.
        )
    ]
)
FUNCTIONS = [*ACTIVATION_FUNCTIONS, "softmax"]
SOFTMAX, LINEAR = FUNCTIONS.index("softmax"), FUNCTIONS.index("linear")
CACHE_LINE = 64  # In bytes.

inlined = njit(inline="always")


@inlined
def place(row: int, column: int, rows: int) -> int:
    """Return how far a number lies from the start of a matrix of this many rows."""
    return (column // LANES * rows + row) * LANES + column % LANES


class Workspace:
    """A network's parameters, and room to take some rows through it.

    The buffer starts with all the weights, and then all the biases. In training, three more blocks
    of that shape follow: the gradients, and the optimizer's two moments.
    """

    def __init__(self, layers: Sequence[Layer], rows: int, training: bool) -> None:
        self._activations = tuple(layer.activation for layer in layers)
        widths = len(layers[0].weights), *(len(layer.bias) for layer in layers)
        self.layout, self.n_parameters, size = _lay_out(widths, self._activations, rows, training)
        # Start on a cache line, so that no vector lies across two lines.
        spare = np.zeros(size + CACHE_LINE, np.float32)
        self.buffer = spare[-spare.ctypes.data % CACHE_LINE // spare.itemsize :][:size]
        self._parameters = []  # Views of each layer's (fan_in, strips, LANES) weights, and biases.
        for fan_in, record in zip(widths, self.layout[1:].tolist(), strict=False):
            units, strips, _, weight_rows, weights, biases, *_ = record
            block = self.buffer[weights:][: strips * weight_rows * LANES]
            by_row = block.reshape(strips, weight_rows, LANES)[:, :fan_in].swapaxes(0, 1)
            self._parameters.append((by_row, self.buffer[biases:][:units]))
        for layer, (by_row, bias) in zip(layers, self._parameters, strict=True):
            weights = np.zeros(by_row.shape, np.float32)
            weights.reshape(len(weights), -1)[:, : len(bias)] = layer.weights
            by_row[:], bias[:] = weights, layer.bias

    def layers(self) -> tuple[Layer, ...]:
        """Return a float64 copy of the network as it is now."""
        layers = []
        for (by_row, bias), name in zip(self._parameters, self._activations, strict=True):
            weights = by_row.reshape(len(by_row), -1)[:, : len(bias)]
            layers.append(Layer(weights.astype(float), bias.astype(float), name))
        return tuple(layers)


@lru_cache(16)
def _lay_out(
    widths: tuple[int, ...], activations: tuple[str, ...], rows: int, training: bool
) -> tuple[NDArray[np.void], int, int]:
    """Return the `LAYER` records, the size of the parameters, and the size of the buffer."""
    layout, columns, end = np.zeros(len(widths), LAYER), padded(np.array(widths)), 0

    def reserve(name: str, sizes: Any, first: int = 1) -> int:
        sizes = padded(sizes[first:], RUN)
        layout[name][first:] = end + sizes.cumsum() - sizes
        return end + int(sizes.sum())

    layout["units"], layout["strips"] = widths, columns // LANES
    layout["function"][1:] = [FUNCTIONS.index(name) for name in activations]
    layout["weight_rows"][1:] = widths[0], *columns[1:-1]
    end = reserve("weights", layout["weight_rows"] * columns)
    end = n_parameters = reserve("biases", columns)
    end *= 4 if training else 1
    end = reserve("activations", rows * columns, first=0)
    end = reserve("sums", rows * columns)
    if training:
        end = reserve("deltas", rows * columns)
        end = reserve("transposed", layout["weight_rows"] * columns, first=2)
    return layout, n_parameters, end
