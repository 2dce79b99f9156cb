"""A network being trained: lays it out in memory, and feeds batches to the compiled step."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from neuroreel_engine.mlp.activations import ACTIVATIONS
from neuroreel_engine.mlp.compiled.backprop import LAYER, ONE, RUNAWAY, ZEROS, take_steps
from neuroreel_engine.mlp.compiled.vectors import LANES
from neuroreel_engine.mlp.model import Indices, Layer
from neuroreel_engine.mlp.optimizers import OPTIMIZERS
from neuroreel_engine.specs.mlp.settings import Training

CACHE_LINE = 64


class Trainer:
    def __init__(self, layers: Sequence[Layer], settings: Training) -> None:
        self.steps = 0
        self._settings = settings
        self._activations = [layer.activation for layer in layers]
        self._table, size = _lay_out(layers, settings.batch_size)
        self._memory = _aligned_zeros(size)
        self._memory[ONE] = 1
        for layer, parameters in zip(layers, self._parameters(), strict=True):
            parameters[0], parameters[1:] = layer.bias, layer.weights

    def advance(self, points: NDArray[np.float32], labels: Indices, batches: Indices) -> bool:
        """Take a step on each row of `batches`, (n_steps, batch_size) indices into `points`.

        Return whether the numbers stayed bounded. If not, `steps` counts those that were taken.
        """
        settings = self._settings
        schedule = OPTIMIZERS[settings.optimizer].schedule
        rates = settings.learning_rate * schedule(np.arange(len(batches)) + self.steps + 1)
        taken = take_steps(
            self._memory,
            self._table,
            points,
            labels,
            batches,
            rates.astype(np.float32),
            list(OPTIMIZERS).index(settings.optimizer),
            np.float32(settings.l1),
            np.float32(settings.l2),
        )
        self.steps += taken
        return taken == len(batches) and all(abs(p).max() < RUNAWAY for p in self._parameters())

    def layers(self) -> tuple[Layer, ...]:
        """Return a float64 copy of the network as it is now."""
        return tuple(
            Layer(parameters[1:].astype(float), parameters[0].astype(float), activation)
            for parameters, activation in zip(self._parameters(), self._activations, strict=True)
        )

    def _parameters(self) -> list[NDArray[np.float32]]:
        """Return a view of each layer's biases and weights, (1 + fan_in, fan_out)."""
        columns = (self._table[name].tolist() for name in ("parameters", "stride", "units"))
        starts, strides, units = columns
        return [
            self._memory[start : start + (1 + fan_in) * stride].reshape(-1, stride)[:, :fan_out]
            for start, stride, fan_in, fan_out in zip(
                starts[1:], strides[1:], units, units[1:], strict=False
            )
        ]


def _padded(count: int) -> int:
    return -(-count // LANES) * LANES


def _lay_out(layers: Sequence[Layer], batch_size: int) -> tuple[NDArray[np.void], int]:
    """Return a `LAYER` record for the input and for each layer, and the memory that they span."""
    table = np.zeros(1 + len(layers), LAYER)
    table["units"] = [len(layers[0].weights), *(len(layer.bias) for layer in layers)]
    table["width"] = [_padded(units) for units in table["units"]]
    # Rows that are a large power of two apart would all compete for the same few cache sets.
    table["stride"] = table["width"] + CACHE_LINE // 4 * (table["width"] % 128 == 0)
    table["activation"][1:] = [[*ACTIVATIONS, "softmax"].index(x.activation) for x in layers]
    end = ZEROS + table["stride"].max()
    for index, record in enumerate(table):
        stride = record["stride"]
        sizes = {"values": batch_size * stride}
        if index:
            below = table[index - 1]
            sizes |= dict.fromkeys(["slopes", "errors"], batch_size * stride)
            # Transposing reads and writes whole blocks, so the rows are padded too.
            like_weights = ["parameters", "gradients", "first_memory", "second_memory"]
            sizes |= dict.fromkeys(like_weights, (1 + below["width"]) * stride)
            sizes["transposed"] = record["width"] * below["stride"]
        for name, size in sizes.items():
            record[name], end = end, end + size
    return table, end


def _aligned_zeros(size: int) -> NDArray[np.float32]:
    """Return zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(size + CACHE_LINE, np.float32)
    return spare[-spare.ctypes.data % CACHE_LINE // spare.itemsize :][:size]
