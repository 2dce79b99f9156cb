"""How a gradient changes a weight. The rules are plain NumPy, which the trainer compiles."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuroreel_engine.arrays import Floats, Indices

MOMENTUM = 0.9
BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8
COOLING_SHARE = 0.3  # A falling rate falls over this last share of the steps.


@dataclass(frozen=True)
class GradientDescent:
    """The settings of one step: w ← w − learning_rate · (the optimizer's direction)."""

    optimizer: str  # A key of `OPTIMIZERS`.
    learning_rate: float
    batch_size: int
    l1: float = 0  # The loss gains l1 · Σ|w| + ½ · l2 · Σw², over the weights but not the biases.
    l2: float = 0
    last_step: int | None = None  # If given, the rate falls to 0 as this step comes near.

    def rates(self, steps: Indices) -> Floats:
        """Return the learning rate at each of these steps, which are counted from 1."""
        rates = self.learning_rate * OPTIMIZERS[self.optimizer].schedule(steps)
        if self.last_step:
            rates *= np.minimum((self.last_step + 1 - steps) / (COOLING_SHARE * self.last_step), 1)
        return rates


@dataclass(frozen=True)
class Optimizer:
    # Takes a weight's gradient and its first and second moment, which both start at 0.
    # Gives the direction to step against, then the new value of each moment that it uses.
    rule: Callable[[Any, Any, Any], tuple[Any, ...]]
    # Takes steps counted from 1. Gives the factor on the learning rate at each.
    schedule: Callable[[Indices], Floats] = lambda steps: np.ones(len(steps))


def _momentum(gradient: Any, velocity: Any, _: Any) -> tuple[Any, ...]:
    velocity = MOMENTUM * velocity + gradient
    return velocity, velocity


def _adam(gradient: Any, mean: Any, square: Any) -> tuple[Any, ...]:
    mean = BETA_1 * mean + (1 - BETA_1) * gradient
    square = BETA_2 * square + (1 - BETA_2) * gradient * gradient
    return mean / (np.sqrt(square) + EPSILON), mean, square


def _adam_bias_correction(steps: Indices) -> Floats:
    correction: Floats = np.sqrt(1 - BETA_2**steps) / (1 - BETA_1**steps)
    return correction


OPTIMIZERS = {
    "adam": Optimizer(_adam, _adam_bias_correction),
    "sgd": Optimizer(lambda gradient, *_: (gradient,)),
    "momentum": Optimizer(_momentum),
}
