"""The training step: forward pass, backpropagation and update, all in one float32 buffer."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from neuroreel_engine.arrays import Indices
from neuroreel_engine.mlp.activations import ACTIVATION_FUNCTIONS, ActivationFunction
from neuroreel_engine.mlp.compiled.matrices import multiply, transpose_block
from neuroreel_engine.mlp.compiled.vectors import LANES, Vector, data_pointer, elementwise
from neuroreel_engine.mlp.optimizers import OPTIMIZERS, Optimizer

# One layer's sizes, and the offsets of its matrices in the buffer. Record 0 describes the input,
# which has only activations.
LAYER = np.dtype(
    [
        (name, np.intp)
        for name in (
            "units",
            "padded_units",  # Rounded up to whole vectors.
            "stride",  # How many numbers lie between the starts of two rows of a matrix.
            "function",  # An index into ACTIVATION_FUNCTIONS, or SOFTMAX.
            "activations",  # (batch, units)
            "derivatives",  # (batch, units): f′(z)
            "deltas",  # (batch, units): ∂loss/∂z
            "parameters",  # (1 + fan_in, units): the biases, then the weights
            "gradients",  # Shaped like `parameters`, as are the optimizer's two moments.
            "first_moments",
            "second_moments",
            "transposed",  # (units, fan_in): the weights again
        )
    ]
)
SOFTMAX, LINEAR = len(ACTIVATION_FUNCTIONS), list(ACTIVATION_FUNCTIONS).index("linear")
DIVERGENCE_LIMIT = 1e12  # No run that is learning has a logit or a weight this large.
ONE, ZEROS = 0, LANES  # The offsets of two constants in the buffer: a single 1, and a row of zeros.

# Numba's cache notices changes to this file only. This checksum is part of the kernel's signature,
# so a change to a file that is compiled into the kernel also compiles it again.
_SOURCES = zlib.crc32(
    b"".join(
        (Path(__file__).parent / f"{name}.py").read_bytes()
        for name in ("../activations", "../optimizers", "approximations", "matrices", "vectors")
    )
)


def _flush_to_zero(x: Vector, below: float = 1e-15) -> Vector:
    """Round tiny numbers to 0 before they become denormal floats, which are many times slower."""
    return abs(x).if_below(below, 0, x)


def _forward_rule(activation: ActivationFunction) -> Any:
    def rule(z: Vector) -> tuple[Vector, Vector]:
        y = activation.value(z)
        return y, activation.derivative(z, y)

    return rule


def _update_rule(optimizer: Optimizer) -> Any:
    def rule(weight: Any, gradient: Any, first: Any, second: Any, *settings: Any) -> Any:
        rate, l1, l2 = settings
        gradient = _flush_to_zero(gradient + l2 * weight + l1 * np.sign(weight))
        direction, *moments = optimizer.rule(gradient, first, second)
        return weight - rate * direction, *(_flush_to_zero(moment, 1e-30) for moment in moments)

    return rule


# The last rule is the softmax's numerator. It is divided by its sum where the deltas are found.
activate = elementwise(*map(_forward_rule, ACTIVATION_FUNCTIONS.values()), lambda z: (np.exp(z),))
_chain_rule = elementwise(lambda delta, derivative: (_flush_to_zero(delta * derivative),))
_update = elementwise(*map(_update_rule, OPTIMIZERS.values()))
_inlined = njit(inline="always")


@njit(cache=True, nogil=True, error_model="numpy")
def take_steps(
    storage: NDArray[np.float32],
    layers: NDArray[np.void],
    points: NDArray[np.float32],
    answers: NDArray[np.float32],
    batches: Indices,
    rates: NDArray[np.float32],
    optimizer: int,
    l1: np.float32,
    l2: np.float32,
    _sources: int = _SOURCES,
) -> int:
    """Take a step for each row of `batches`. Return how many: fewer if the logits diverge."""
    buffer, (steps, batch) = data_pointer(storage), batches.shape
    inputs, output = layers[0], layers[-1]
    for step in range(steps):
        for row in range(batch):
            point = batches[step, row]
            for feature in range(inputs.units):
                buffer[inputs.activations + row * inputs.stride + feature] = points[point, feature]

        for index in range(1, len(layers)):
            _affine(buffer, layers[index], layers[index - 1], batch)
            if index == len(layers) - 1 and not _prepare_logits(buffer, output, batch):
                return step
            _activate_layer(buffer, layers[index], batch)

        _find_output_deltas(buffer, output, answers, batches, step)
        for index in range(len(layers) - 1, 0, -1):
            below, layer = layers[index - 1], layers[index]
            if index > 1:
                _backpropagate(buffer, layer, below, batch)
            _find_gradients(buffer, layer, below, batch)
            _update_parameters(buffer, layer, below, optimizer, rates[step], l1, l2)
    return int(steps)


@_inlined
def _affine(buffer: Any, layer: Any, below: Any, batch: int) -> None:
    """z = below.activations · weights + biases, written where the activations will be."""
    multiply(
        buffer,
        (batch, below.units, layer.padded_units),
        (below.activations, below.stride, 1),
        (layer.parameters + layer.stride, layer.stride),
        layer.parameters,
        (layer.activations, layer.stride),
    )


@_inlined
def _activate_layer(buffer: Any, layer: Any, batch: int) -> None:
    """Replace z by f(z), and keep f′(z)."""
    z = layer.activations
    activate(layer.function, buffer, batch * layer.stride, (z,), (z, layer.derivatives))


@_inlined
def _prepare_logits(buffer: Any, output: Any, batch: int) -> bool:
    """Return whether all logits are bounded. Before a softmax, subtract each row's largest."""
    bounded = True
    for row in range(batch):
        start = output.activations + row * output.stride
        largest = buffer[start]
        for position in range(start, start + output.units):
            bounded &= abs(buffer[position]) < DIVERGENCE_LIMIT
            largest = max(largest, buffer[position])
        if output.function == SOFTMAX:
            for position in range(start, start + output.units):
                buffer[position] -= largest
    return bounded


@_inlined
def _find_output_deltas(buffer: Any, output: Any, answers: Any, batches: Any, step: int) -> None:
    """∂loss/∂z = y − target: for the cross-entropy, and for half the squared error of y = z."""
    batch = batches.shape[1]
    share = np.float32(1 / batch)  # The loss is the batch's mean.
    for row in range(batch):
        outputs = output.activations + row * output.stride
        deltas = output.deltas + row * output.stride
        total = np.float32(0)
        for unit in range(output.units):
            total += buffer[outputs + unit]
        scale = share / total if output.function == SOFTMAX else share
        for unit in range(output.units):
            buffer[deltas + unit] = buffer[outputs + unit] * scale
        answer = answers[batches[step, row]]
        if output.function == LINEAR:
            buffer[deltas] -= share * answer
        else:
            buffer[deltas + int(answer)] -= share


@_inlined
def _backpropagate(buffer: Any, layer: Any, below: Any, batch: int) -> None:
    """below.deltas = (deltas · weightsᵀ) ⊙ below.derivatives"""
    for i in range(0, below.units, LANES):
        for j in range(0, layer.units, LANES):
            transpose_block(
                buffer,
                (layer.parameters + (1 + i) * layer.stride + j, layer.stride),
                (layer.transposed + j * below.stride + i, below.stride),
            )
    multiply(
        buffer,
        (batch, layer.units, below.padded_units),
        (layer.deltas, layer.stride, 1),
        (layer.transposed, below.stride),
        ZEROS,
        (below.deltas, below.stride),
    )
    _chain_rule(0, buffer, batch * below.stride, (below.deltas, below.derivatives), (below.deltas,))


@_inlined
def _find_gradients(buffer: Any, layer: Any, below: Any, batch: int) -> None:
    """The biases' gradient is 1ᵀ · deltas, and the weights' is below.activationsᵀ · deltas."""
    deltas, stride = (layer.deltas, layer.stride), layer.stride
    multiply(
        buffer,
        (1, batch, layer.padded_units),
        (ONE, 0, 0),
        deltas,
        ZEROS,
        (layer.gradients, stride),
    )
    multiply(
        buffer,
        (below.units, batch, layer.padded_units),
        (below.activations, 1, below.stride),
        deltas,
        ZEROS,
        (layer.gradients + stride, stride),
    )


@_inlined
def _update_parameters(
    buffer: Any, layer: Any, below: Any, optimizer: int, rate: Any, l1: Any, l2: Any
) -> None:
    """Update the row of biases, with no penalty, and then the rows of weights."""
    for start, rows, penalized in (
        (0, 1, np.float32(0)),
        (layer.stride, below.units, np.float32(1)),
    ):
        state = layer.parameters + start, layer.first_moments + start, layer.second_moments + start
        inputs = state[0], layer.gradients + start, state[1], state[2]
        settings = rate, l1 * penalized, l2 * penalized
        _update(optimizer, buffer, rows * layer.stride, inputs + settings, state)
