"""A network with its weights, in float64: from points to classes and probabilities, or values."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy.special import log_expit, softmax

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.mlp.activations import ACTIVATION_FUNCTIONS
from neuroreel_engine.mlp.features import EXTRA_INPUTS, Categories, input_names
from neuroreel_engine.progress import Progress

BLOCK_ROWS = 512  # Rows go through the layers in blocks that stay in the processor's cache.

# Long work is cut into slices, between which progress is shown and the work can be stopped.
WORK_PER_SLICE = 2**30  # In weights × rows: some tens of milliseconds.
MAX_SLICE_ROWS = 2**16

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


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
        if self.activation == "tanh":
            # Imported late, since reading a table for a model must not load Numba.
            from neuroreel_engine.mlp.compiled.tanh import tanh

            return tanh(z)
        is_softmax = self.activation == "softmax"
        y: Floats = (
            softmax(z, axis=-1) if is_softmax else ACTIVATION_FUNCTIONS[self.activation].value(z)
        )
        return y


@dataclass(frozen=True)
class Target:
    """What a regression predicts: mean + scale · (its one output)."""

    name: str | None
    mean: float
    scale: float

    def standardize(self, targets: Floats) -> Floats:
        return (targets - self.mean) / self.scale

    def restore(self, outputs: Floats) -> Floats:
        return self.mean + self.scale * outputs


@dataclass(frozen=True, eq=False)
class Model:
    """Methods take points of shape (n_samples, n_features), in the user's own units."""

    classes: tuple[str, ...]  # Empty in a regression.
    features: tuple[str, ...] | None
    input_mean: Floats  # (n_features,)
    input_scale: Floats  # (n_features,)
    layers: tuple[Layer, ...]  # The hidden layers in order, then the output layer.
    numeric_classes: bool = False  # The classes were given as numbers, or as true and false.
    categories: Categories = field(default_factory=dict)
    extra_inputs: tuple[str, ...] = ()  # Keys of `EXTRA_INPUTS`.
    target: Target | None = None

    @property
    def is_regression(self) -> bool:
        return self.target is not None

    @property
    def n_features(self) -> int:
        """The number of columns in the points. A feature of words has one for each word."""
        return len(self.input_mean)

    @property
    def input_names(self) -> tuple[str, ...] | None:
        return input_names(self.features, self.categories)

    @property
    def expanded_names(self) -> tuple[str, ...]:
        """The name of each column that `expand` gives."""
        numbers = range(1, self.n_features + 1)
        names = self.input_names or [f"x{number}".translate(_SUBSCRIPTS) for number in numbers]
        extras = (name for kind in self.extra_inputs for name in EXTRA_INPUTS[kind].names(names))
        return (*names, *extras)

    @property
    def hidden(self) -> tuple[Layer, ...]:
        return self.layers[:-1]

    @property
    def widths(self) -> list[int]:
        """The number of inputs, extra ones included, then of each layer's units."""
        return [len(self.layers[0].weights), *(len(layer.bias) for layer in self.layers)]

    @property
    def n_weights(self) -> int:
        return sum(layer.weights.size for layer in self.layers)

    def standardize(self, points: Floats) -> Floats:
        return (points - self.input_mean) / self.input_scale

    def expand(self, standardized: Floats) -> Floats:
        """Append any extra inputs. The first layer takes the result."""
        extras = [EXTRA_INPUTS[kind].values(standardized) for kind in self.extra_inputs]
        return np.hstack([standardized, *extras]) if extras else standardized

    def logits(self, points: Floats) -> Floats:
        """Return the output layer's values before its activation, (n_samples, n_outputs)."""
        logits = np.empty((len(points), self.widths[-1]))
        for start in range(0, len(points), BLOCK_ROWS):
            x = self.expand(self.standardize(points[start : start + BLOCK_ROWS]))
            for layer in self.hidden:
                x = layer.activate(layer.affine(x))
            logits[start : start + BLOCK_ROWS] = self.layers[-1].affine(x)
        return logits

    def values(self, points: Floats) -> Floats:
        """Return a regression's predictions in the target's own units, (n_samples,)."""
        assert self.target, "Only a regression predicts values."
        return self.target.restore(self.logits(points)[:, 0])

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
        if logits.shape[1] == 1 and self.classes:  # One sigmoid unit speaks for the second class.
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
