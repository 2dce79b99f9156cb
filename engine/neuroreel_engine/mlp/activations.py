"""The activation functions, each beside its derivative.

They are plain NumPy. The trainer compiles these same definitions, so they may use only arithmetic,
`abs` and the functions that `compiled.approximations` lists. A spec names one by `ActivationName`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, ndtr

LEAK = 0.01  # The slope of leaky ReLU below 0.


@dataclass(frozen=True)
class ActivationFunction:
    value: Callable[[Any], Any]  # y = f(z)
    derivative: Callable[[Any, Any], Any]  # f′(z), given z and y
    gain: float  # Starting weights have a standard deviation of gain / √fan_in.


ACTIVATION_FUNCTIONS = {
    "tanh": ActivationFunction(np.tanh, lambda z, y: 1 - y * y, gain=1),
    "relu": ActivationFunction(
        lambda z: np.maximum(z, 0), lambda z, y: np.heaviside(z, 0), gain=2**0.5
    ),
    "leaky_relu": ActivationFunction(
        lambda z: np.maximum(z, LEAK * z),
        lambda z, y: LEAK + (1 - LEAK) * np.heaviside(z, 0),
        gain=2**0.5,
    ),
    "sigmoid": ActivationFunction(expit, lambda z, y: y * (1 - y), gain=4),
    "softplus": ActivationFunction(
        lambda z: np.maximum(z, 0) + np.log1p(np.exp(-abs(z))), lambda z, y: expit(z), gain=2
    ),
    "gelu": ActivationFunction(
        lambda z: z * ndtr(z),
        lambda z, y: ndtr(z) + z * np.exp(-0.5 * z * z) * (2 * math.pi) ** -0.5,
        gain=2**0.5,
    ),
    "sine": ActivationFunction(np.sin, lambda z, y: np.cos(z), gain=1),
    "linear": ActivationFunction(lambda z: z, lambda z, y: 1, gain=1),
}
