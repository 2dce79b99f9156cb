"""A network before training: its architecture, its input scaling and its random weights."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.random import Generator

from neuroreel_engine.mlp.activations import ACTIVATION_FUNCTIONS
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.model import Layer, Model, Target
from neuroreel_engine.mlp.scaling import Scaling, input_scaling, mean_and_deviation

INITIAL_BIAS = 0.01
SHARPEST = 3  # How many times its usual weights a regression's first layer has, with one input.
GENTLEST = 0.2  # And with many.
BOUNDED = {"tanh", "sigmoid", "sine"}


@dataclass(frozen=True)
class Architecture:
    widths: tuple[int, ...]  # The number of inputs, extra ones included, then of units by layer.
    activations: tuple[str, ...]  # Each layer's activation function, the output layer's included.
    init: Literal["scaled", "uniform"] = "scaled"
    extra_inputs: tuple[str, ...] = ()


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
    if activations[-1] == "linear" and len(layers) > 1 and architecture.init == "scaled":
        layers[0] = _spread_over_inputs(layers[0], rng)
    return tuple(layers)


def _spread_over_inputs(layer: Layer, rng: Generator) -> Layer:
    """Suit the first layer to a regression.

    Over few inputs, its units start sharp, and each bends at its own place in the data. Over many,
    they start almost straight, so that an input has little say until it proves useful.
    """
    factor = max(SHARPEST / len(layer.weights), GENTLEST)
    # A unit that does not level off would only grow taller, and make the steps overshoot.
    weights = layer.weights * (factor if layer.activation in BOUNDED else min(factor, 0.5))
    bends = rng.uniform(-1, 1, weights.shape)  # For each unit, a point where its sum is 0.
    return Layer(weights, -(bends * weights).sum(axis=0), layer.activation)


def model_without_layers(data: Dataset, scaling: Scaling, extra_inputs: tuple[str, ...]) -> Model:
    """Return what the data decides about a model: its names and its scaling."""
    target = None
    if data.targets is not None:
        (mean,), (deviation,) = mean_and_deviation(data.targets[:, None])
        target = Target(data.target, float(mean), float(deviation) or 1.0)
    return Model(
        data.classes,
        data.features,
        *input_scaling(data, scaling),
        layers=(),
        numeric_classes=data.numeric_classes,
        categories=data.categories,
        extra_inputs=extra_inputs,
        target=target,
    )
