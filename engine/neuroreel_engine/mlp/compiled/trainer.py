"""A network being trained: lays it out in one buffer, and feeds batches to the compiled step."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuroreel_engine.arrays import Indices
from neuroreel_engine.mlp.activations import ACTIVATION_FUNCTIONS
from neuroreel_engine.mlp.compiled.backprop import DIVERGENCE_LIMIT, LAYER, ONE, ZEROS, take_steps
from neuroreel_engine.mlp.compiled.vectors import LANES
from neuroreel_engine.mlp.model import Layer
from neuroreel_engine.mlp.optimizers import OPTIMIZERS, GradientDescent

CACHE_LINE = 64  # In bytes.


class Trainer:
    """Holds the weights and the optimizer's state between calls to `advance`."""

    def __init__(self, layers: Sequence[Layer], settings: GradientDescent) -> None:
        self.steps = 0
        self._settings = settings
        self._activations = [layer.activation for layer in layers]
        self._layout, size = _lay_out(layers, settings.batch_size)
        self._buffer = _aligned_zeros(size)
        self._buffer[ONE] = 1
        for layer, parameters in zip(layers, self._parameters(), strict=True):
            parameters[0], parameters[1:] = layer.bias, layer.weights

    def advance(self, points: NDArray[np.float32], answers: ArrayLike, batches: Indices) -> bool:
        """Take a step on each row of `batches`, (n_steps, batch_size) indices into `points`.

        `answers` are the points' labels or, for a linear output layer, their targets.
        Return whether the numbers stayed bounded. If not, `steps` counts those that were taken.
        """
        settings = self._settings
        rates = settings.rates(np.arange(len(batches)) + self.steps + 1)
        taken = take_steps(
            self._buffer,
            self._layout,
            points,
            np.asarray(answers, np.float32),
            batches,
            rates.astype(np.float32),
            list(OPTIMIZERS).index(settings.optimizer),
            np.float32(settings.l1),
            np.float32(settings.l2),
        )
        self.steps += taken
        bounded = all(abs(matrix).max() < DIVERGENCE_LIMIT for matrix in self._parameters())
        return taken == len(batches) and bounded

    def layers(self) -> tuple[Layer, ...]:
        """Return a float64 copy of the network as it is now."""
        return tuple(
            Layer(parameters[1:].astype(float), parameters[0].astype(float), activation)
            for parameters, activation in zip(self._parameters(), self._activations, strict=True)
        )

    def _parameters(self) -> list[NDArray[np.float32]]:
        """Return a view of each layer's biases and weights, (1 + fan_in, fan_out)."""
        columns = (self._layout[name].tolist() for name in ("parameters", "stride", "units"))
        starts, strides, units = columns
        return [
            self._buffer[start : start + (1 + fan_in) * stride].reshape(-1, stride)[:, :fan_out]
            for start, stride, fan_in, fan_out in zip(
                starts[1:], strides[1:], units, units[1:], strict=False
            )
        ]


def _padded(count: int) -> int:
    return -(-count // LANES) * LANES


def _lay_out(layers: Sequence[Layer], batch_size: int) -> tuple[NDArray[np.void], int]:
    """Return a `LAYER` record for the input and for each layer, and the size of the buffer."""
    layout = np.zeros(1 + len(layers), LAYER)
    layout["units"] = [len(layers[0].weights), *(len(layer.bias) for layer in layers)]
    layout["padded_units"] = [_padded(units) for units in layout["units"]]
    # Rows a multiple of 512 bytes apart compete for a few cache sets, so they get one line more.
    competing = layout["padded_units"] % 128 == 0
    layout["stride"] = layout["padded_units"] + competing * (CACHE_LINE // 4)
    functions = [*ACTIVATION_FUNCTIONS, "softmax"]
    layout["function"][1:] = [functions.index(layer.activation) for layer in layers]
    end = ZEROS + layout["stride"].max()
    for index, record in enumerate(layout):
        stride = record["stride"]
        sizes = {"activations": batch_size * stride}
        if index:
            below = layout[index - 1]
            sizes |= dict.fromkeys(["derivatives", "deltas"], batch_size * stride)
            # Transposing reads and writes whole blocks, so the number of rows is padded too.
            like_weights = ["parameters", "gradients", "first_moments", "second_moments"]
            sizes |= dict.fromkeys(like_weights, (1 + below["padded_units"]) * stride)
            sizes["transposed"] = record["padded_units"] * below["stride"]
        for name, size in sizes.items():
            record[name], end = end, end + size
    return layout, end


def _aligned_zeros(size: int) -> NDArray[np.float32]:
    """Return zeros that start on a cache line, so that no vector lies across two lines."""
    spare = np.zeros(size + CACHE_LINE, np.float32)
    return spare[-spare.ctypes.data % CACHE_LINE // spare.itemsize :][:size]
