"""A slow float64 network that shares no mathematics with the engine."""

from itertools import pairwise

import numpy as np
from scipy.special import erf, logsumexp

from neuroreel_engine.mlp.model import Layer

FUNCTIONS = {
    "tanh": np.tanh,
    "relu": lambda z: np.where(z.real > 0, z, 0),
    "leaky_relu": lambda z: np.where(z.real > 0, z, z / 100),
    "sigmoid": lambda z: 0.5 + 0.5 * np.tanh(z / 2),
    "softplus": lambda z: np.log(1 + np.exp(z)),
    "gelu": lambda z: z * (1 + erf(z / np.sqrt(2))) / 2,
    "sine": np.sin,
    "linear": lambda z: z,
}


def derivative(name, z):
    """Differentiate by a complex step, which is exact to rounding."""
    return FUNCTIONS[name](z + 1e-20j).imag * 1e20


def random_net(widths, activation, output, rng):
    names = [*[activation] * (len(widths) - 2), output]
    return [
        Layer(rng.normal(0, fan_in**-0.5, (fan_in, fan_out)), rng.normal(0, 0.3, fan_out), name)
        for (fan_in, fan_out), name in zip(pairwise(widths), names, strict=True)
    ]


def forward(layers, points):
    """Return each layer's input, and each layer's values before its activation."""
    inputs, sums = [points], []
    for layer in layers:
        sums.append(inputs[-1] @ layer.weights + layer.bias)
        if layer is not layers[-1]:
            inputs.append(FUNCTIONS[layer.activation](sums[-1]))
    return inputs, sums


def loss(layers, points, labels, l1=0, l2=0):
    z = forward(layers, points)[1][-1]
    penalty = sum((l1 * abs(x.weights) + l2 / 2 * x.weights**2).sum() for x in layers)
    if layers[-1].activation == "linear":  # The labels are targets.
        return ((z[:, 0] - labels) ** 2).mean() / 2 + penalty
    softmax = layers[-1].activation == "softmax"
    normalizer = logsumexp(z, axis=1) if softmax else np.logaddexp(0, z).sum(axis=1)
    return (normalizer - z[np.arange(len(z)), labels]).mean() + penalty


def parameters(layers):
    return [array for layer in layers for array in (layer.weights, layer.bias)]


def gradients(layers, points, labels, l1, l2):
    inputs, sums = forward(layers, points)
    z = sums[-1]
    softmax = layers[-1].activation == "softmax"
    chances = np.exp(z - logsumexp(z, axis=1, keepdims=True)) if softmax else 1 / (1 + np.exp(-z))
    error, found = (chances - np.eye(z.shape[1])[labels]) / len(z), []
    for index, layer in reversed(list(enumerate(layers))):
        penalty = l1 * np.sign(layer.weights) + l2 * layer.weights
        found = [inputs[index].T @ error + penalty, error.sum(axis=0), *found]
        if index:
            slopes = derivative(layers[index - 1].activation, sums[index - 1])
            error = error @ layer.weights.T * slopes
    return found


def train(layers, points, labels, batches, settings):
    """Change the layers' arrays in place."""
    arrays = parameters(layers)
    means, squares = ([np.zeros_like(array) for array in arrays] for _ in range(2))
    for step, rows in enumerate(batches, 1):
        found = gradients(layers, points[rows], labels[rows], settings.l1, settings.l2)
        for array, gradient, mean, square in zip(arrays, found, means, squares, strict=True):
            if settings.optimizer == "adam":
                mean += 0.1 * (gradient - mean)
                square += 0.001 * (gradient**2 - square)
                correction = np.sqrt(1 - 0.999**step) / (1 - 0.9**step)
                direction = correction * mean / (np.sqrt(square) + 1e-8)
            else:
                mean *= 0.9 if settings.optimizer == "momentum" else 0
                mean += gradient
                direction = mean
            array -= settings.learning_rate * direction
