"""A network before training: its architecture, its input scaling and its random weights."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.random import Generator

from neuroreel_engine.arrays import Floats
from neuroreel_engine.mlp.activations import ACTIVATION_FUNCTIONS
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.model import Layer, Model

INITIAL_BIAS = 0.01


@dataclass(frozen=True)
class Architecture:
    widths: tuple[int, ...]  # The number of inputs, then of each layer's units.
    activations: tuple[str, ...]  # Each layer's activation function, the output layer's included.
    init: Literal["scaled", "uniform"] = "scaled"


def random_layers(architecture: Architecture, rng: Generator) -> tuple[Layer, ...]:
    activations = architecture.activations
    gains = [*(ACTIVATION_FUNCTIONS[name].gain for name in activations[:-1]), 1]
    layers = []
    for (fan_in, fan_out), activation, gain in zip(
        pairwise(architecture.widths), activations, gains, strict=True
    ):
        # U(−b, b) has a standard deviation of b / √3.
        bound = 1 if architecture.init == "uniform" else gain * (3 / fan_in) ** 0.5
        weights = rng.uniform(-bound, bound, (fan_in, fan_out))
        layers.append(Layer(weights, np.full(fan_out, INITIAL_BIAS), activation))
    return tuple(layers)


def model_without_layers(data: Dataset, standardize: bool) -> Model:
    """Return what the data alone decides about a model: its names and its input scaling."""
    count = data.points.shape[1]
    mean, scale = _mean_and_scale(data.points) if standardize else (np.zeros(count), np.ones(count))
    return Model(data.classes, data.features, mean, scale, (), data.numeric_classes)


def _mean_and_scale(points: Floats) -> tuple[Floats, Floats]:
    """Return each feature's mean and standard deviation. A constant feature gets a scale of 1."""
    low, span = points.min(axis=0), np.ptp(points, axis=0)
    # Map each feature to [0, 1] first, so that no square overflows or underflows in any units.
    scaled = points - low
    scaled /= np.where(span > 0, span, 1)
    mean = scaled.mean(axis=0)
    scaled -= mean
    deviation = span * np.sqrt(np.einsum("ij,ij->j", scaled, scaled) / len(scaled))
    return low + span * mean, np.where(deviation > 0, deviation, 1)
