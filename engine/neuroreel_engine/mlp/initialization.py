"""A network before training: how it standardizes its inputs, and its random weights."""

from itertools import pairwise

import numpy as np
from numpy.random import Generator

from neuroreel_engine.mlp.activations import ACTIVATIONS
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.model import Floats, Layer, Model
from neuroreel_engine.specs.mlp.settings import Network


def model_without_layers(data: Dataset, standardize: bool) -> Model:
    count = data.points.shape[1]
    mean, scale = _mean_and_scale(data.points) if standardize else (np.zeros(count), np.ones(count))
    return Model(data.classes, data.features, mean, scale, (), data.numeric_classes)


def _mean_and_scale(points: Floats) -> tuple[Floats, Floats]:
    """Return each feature's mean and standard deviation. A constant one is not scaled."""
    low, span = points.min(axis=0), np.ptp(points, axis=0)
    # Between 0 and 1, no square overflows or vanishes, whatever the user's units.
    unit = points - low
    unit /= np.where(span > 0, span, 1)
    mean = unit.mean(axis=0)
    unit -= mean
    deviation = span * np.sqrt(np.einsum("ij,ij->j", unit, unit) / len(unit))
    return low + span * mean, np.where(deviation > 0, deviation, 1)


def random_layers(network: Network, data: Dataset, rng: Generator) -> tuple[Layer, ...]:
    widths = [data.points.shape[1], *network.hidden, len(data.classes)]
    activations = network.activations()
    gains = [*(ACTIVATIONS[name].gain for name in activations[:-1]), 1]
    layers = []
    for (fan_in, fan_out), activation, gain in zip(
        pairwise(widths), activations, gains, strict=True
    ):
        # U(−b, b) has a standard deviation of b / √3.
        bound = 1 if network.init == "uniform" else gain * (3 / fan_in) ** 0.5
        weights = rng.uniform(-bound, bound, (fan_in, fan_out))
        layers.append(Layer(weights, np.full(fan_out, 0.01), activation))
    return tuple(layers)
