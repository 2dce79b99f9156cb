"""A network with its weights, in float64: from points to logits, classes and probabilities."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import log_expit, softmax

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.mlp.activations import ACTIVATION_FUNCTIONS
from neuroreel_engine.progress import Progress

BLOCK_ROWS = 512  # Rows go through the layers in blocks that stay in the processor's cache.

# Long work is cut into slices, between which progress is shown and the work can be stopped.
WORK_PER_SLICE = 2**30  # In weights × rows: some tens of milliseconds.
MAX_SLICE_ROWS = 2**16


@dataclass(frozen=True, eq=False)
class Layer:
    """Maps x, (n_samples, fan_in), to activation(x · weights + bias), (n_samples, fan_out)."""

    weights: Floats  # (fan_in, fan_out)
    bias: Floats  # (fan_out,)
    activation: str  # A key of `ACTIVATION_FUNCTIONS`, or "softmax".

    def affine(self, x: Floats) -> Floats:
        z = x @ self.weights
        z += self.bias
        return z

    def activate(self, z: Floats) -> Floats:
        is_softmax = self.activation == "softmax"
        y: Floats = (
            softmax(z, axis=-1) if is_softmax else ACTIVATION_FUNCTIONS[self.activation].value(z)
        )
        return y


@dataclass(frozen=True, eq=False)
class Model:
    """Methods take points of shape (n_samples, n_features), in the user's own units."""

    classes: tuple[str, ...]
    features: tuple[str, ...] | None
    input_mean: Floats  # (n_features,)
    input_scale: Floats  # (n_features,)
    layers: tuple[Layer, ...]  # The hidden layers in order, then the output layer.
    numeric_classes: bool = False  # The classes were given as numbers, or as true and false.

    @property
    def hidden(self) -> tuple[Layer, ...]:
        return self.layers[:-1]

    @property
    def widths(self) -> list[int]:
        """The number of inputs, then of each layer's units."""
        return [len(self.input_mean), *(len(layer.bias) for layer in self.layers)]

    @property
    def n_weights(self) -> int:
        return sum(layer.weights.size for layer in self.layers)

    def standardize(self, points: Floats) -> Floats:
        return (points - self.input_mean) / self.input_scale

    def logits(self, points: Floats) -> Floats:
        """Return the output layer's values before its activation, (n_samples, n_outputs)."""
        logits = np.empty((len(points), self.widths[-1]))
        for start in range(0, len(points), BLOCK_ROWS):
            x = self.standardize(points[start : start + BLOCK_ROWS])
            for layer in self.hidden:
                x = layer.activate(layer.affine(x))
            logits[start : start + BLOCK_ROWS] = self.layers[-1].affine(x)
        return logits

    def row_slices(self, count: int, progress: Progress) -> Iterator[slice]:
        """Divide `count` rows into slices that are each quick, and call `progress` between them."""
        rows = min(max(WORK_PER_SLICE // self.n_weights, BLOCK_ROWS), MAX_SLICE_ROWS)
        for start in range(0, count, rows):
            if start:
                progress(start / count)
            yield slice(start, start + rows)

    def predict(self, points: Floats) -> Indices:
        """Return each point's index in `classes`."""
        return self.decide(self.logits(points))

    def decide(self, logits: Floats) -> Indices:
        """Return the class that each row of logits stands for."""
        if logits.shape[1] == 1:  # A single sigmoid unit gives the second class's probability.
            return (logits[:, 0] > 0).astype(np.intp)
        predictions: Indices = logits.argmax(axis=1)
        return predictions

    def probabilities(self, logits: Floats) -> Floats:
        """Return each class's probability, (n_samples, n_classes). Each row sums to 1."""
        if logits.shape[1] == 1:
            logits = np.hstack([np.zeros_like(logits), logits])
        elif self.layers[-1].activation == "sigmoid":
            logits = log_expit(logits)  # Independent sigmoids are divided by their sum.
        probabilities: Floats = softmax(logits, axis=1)
        return probabilities
