"""A trained network in float64, and its file `model.json`."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json
from scipy.special import log_expit, softmax

from neuroreel_engine.mlp.activations import ACTIVATIONS
from neuroreel_engine.specs.mlp.data import Label, label_text
from neuroreel_engine.specs.mlp.model_file import ModelFile

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Report = Callable[[float], None]  # Takes the share of the rows that is done.

# Rows go through the net in blocks that stay in the cache, however many there are.
BLOCK_ROWS = 512
SLICE_WORK = 2**30  # Weights × rows between two progress reports: some tens of milliseconds.
MOST_SLICE_ROWS = 2**16


@dataclass(frozen=True, eq=False)
class Layer:
    weights: Floats  # (fan_in, fan_out)
    bias: Floats  # (fan_out,)
    activation: str

    def affine(self, x: Floats) -> Floats:
        z = x @ self.weights
        z += self.bias
        return z

    def activate(self, z: Floats) -> Floats:
        softmaxed = self.activation == "softmax"
        y: Floats = softmax(z, axis=-1) if softmaxed else ACTIVATIONS[self.activation].value(z)
        return y


@dataclass(frozen=True, eq=False)
class Model:
    """Methods take points of shape (n_samples, n_features), in the user's own units."""

    classes: tuple[str, ...]
    features: tuple[str, ...] | None
    input_mean: Floats
    input_scale: Floats
    layers: tuple[Layer, ...]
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

    @property
    def labels(self) -> tuple[Label, ...]:
        """The classes as the user gave them."""
        return tuple(map(json.loads, self.classes)) if self.numeric_classes else self.classes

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

    def slices(self, count: int, report: Report) -> Iterator[slice]:
        """Divide rows into slices that each take a moment, reporting the share done between."""
        rows = min(max(SLICE_WORK // self.n_weights, BLOCK_ROWS), MOST_SLICE_ROWS)
        for start in range(0, count, rows):
            if start:
                report(start / count)
            yield slice(start, start + rows)

    def predict(self, points: Floats) -> Indices:
        """Return each point's index in `classes`."""
        return self.decide(self.logits(points))

    def decide(self, logits: Floats) -> Indices:
        if logits.shape[1] == 1:
            return (logits[:, 0] > 0).astype(np.intp)
        winners: Indices = logits.argmax(axis=1)
        return winners

    def probabilities(self, logits: Floats) -> Floats:
        """Return each class's probability, (n_samples, n_classes). Each row sums to 1."""
        if logits.shape[1] == 1:
            logits = np.hstack([np.zeros_like(logits), logits])
        elif self.layers[-1].activation == "sigmoid":
            logits = log_expit(logits)  # Independent sigmoids are divided by their sum.
        probabilities: Floats = softmax(logits, axis=1)
        return probabilities

    def to_json(self) -> bytes:
        layers = [
            {
                "weights": layer.weights.tolist(),
                "bias": layer.bias.tolist(),
                "activation": layer.activation,
            }
            for layer in self.layers
        ]
        return to_json(
            {
                "version": 1,
                "classes": self.labels,
                **({"features": self.features} if self.features else {}),
                "input_mean": self.input_mean.tolist(),
                "input_scale": self.input_scale.tolist(),
                "layers": layers,
            }
        )

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        inputs = file.widths()[0]
        return cls(
            classes=tuple(map(label_text, file.classes)),
            features=file.features,
            input_mean=np.array(file.input_mean or [0.0] * inputs),
            input_scale=np.array(file.input_scale or [1.0] * inputs),
            layers=tuple(
                Layer(np.array(layer.weights), np.array(layer.bias), layer.activation)
                for layer in file.layers
            ),
            numeric_classes=not any(isinstance(label, str) for label in file.classes),
        )
