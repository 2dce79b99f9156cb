"""The training step: forward pass, backpropagation and update, all in one float32 buffer."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from neuroreel_engine.arrays import Indices, Singles
from neuroreel_engine.mlp.activations import ACTIVATION_FUNCTIONS, ActivationFunction
from neuroreel_engine.mlp.compiled.forward import find_sums
from neuroreel_engine.mlp.compiled.layout import LINEAR, SOFTMAX, inlined, place
from neuroreel_engine.mlp.compiled.matrices import multiplier, set_row, sum_rows, transpose_square
from neuroreel_engine.mlp.compiled.vectors import LANES, Vector, data_pointer, elementwise
from neuroreel_engine.mlp.optimizers import OPTIMIZERS, Optimizer

DIVERGENCE_LIMIT = 1e12  # No run that is learning has a logit or a weight this large.


def _flush_to_zero(x: Vector, below: float = 1e-15) -> Vector:
    """Round tiny numbers to 0 before they become denormal floats, which are many times slower."""
    return abs(x).if_below(below, 0, x)


def _forward_rule(activation: ActivationFunction) -> Any:
    def rule(z: Vector) -> tuple[Vector, Vector]:
        y = activation.value(z)
        return y, activation.derivative(z, y)

    return rule


def _update_rule(optimizer: Optimizer) -> Any:
    def rule(weight: Any, gradient: Any, first: Any, second: Any, rate: Any) -> Any:
        direction, *moments = optimizer.rule(_flush_to_zero(gradient), first, second)
        return weight - rate * direction, *(_flush_to_zero(moment, 1e-30) for moment in moments)

    return rule


# The last rule is the softmax's numerator. It is divided by its sum where the deltas are found.
activate = elementwise(*map(_forward_rule, ACTIVATION_FUNCTIONS.values()), lambda z: (np.exp(z),))
_penalize = elementwise(lambda gradient, w, l1, l2: (gradient + l2 * w + l1 * np.sign(w),))
_update = elementwise(*map(_update_rule, OPTIMIZERS.values()))
_product_times = multiplier(lambda product, derivative: _flush_to_zero(product * derivative))
_transposed_product = multiplier(lambda product, _: product, transposed=True)


@njit(cache=True, nogil=True, error_model="numpy")
def take_steps(
    storage: Singles,
    layers: NDArray[np.void],
    size: int,
    points: Singles,
    answers: Singles,
    batches: Indices,
    rates: Singles,
    optimizer: int,
    l1: np.float32,
    l2: np.float32,
) -> int:
    """Take a step for each row of `batches`. Return how many: fewer if the logits diverge.

    `size` is that of the parameters, and so the distance from each to its gradient.
    """
    buffer, (steps, batch) = data_pointer(storage), batches.shape
    inputs, output, moments = layers[0], layers[-1], (2 * size, 3 * size)
    for step in range(steps):
        for row in range(batch):
            set_row(buffer, (inputs.activations, batch), row, points, batches[step, row])

        for index in range(1, len(layers)):
            layer = layers[index]
            find_sums(buffer, layer, layers[index - 1], batch)
            if index == len(layers) - 1 and not _prepare_logits(buffer, output, batch):
                return step
            count = layer.strips * batch * LANES
            activate(layer.function, buffer, count, (layer.sums,), (layer.activations, layer.sums))

        for row in range(batch):
            _find_output_deltas(buffer, output, row, batch, answers[batches[step, row]])
        for index in range(len(layers) - 1, 0, -1):
            if index > 1:
                _backpropagate(buffer, layers[index], layers[index - 1], batch)
            _find_gradients(buffer, layers[index], layers[index - 1], batch, size)

        if l1 or l2:  # The weights end where the first biases start.
            _penalize(0, buffer, layers[1].biases, (size, 0, l1, l2), (size,))
        _update(optimizer, buffer, size, (0, size, *moments, rates[step]), (0, *moments))
    return int(steps)


@inlined
def _prepare_logits(buffer: Any, output: Any, batch: int) -> bool:
    """Return whether all logits are bounded. Before a softmax, subtract each row's largest."""
    bounded, z, units = True, output.sums, output.units
    for unit in range(units):
        column = z + place(0, unit, batch)
        for row in range(batch):
            bounded &= abs(buffer[column + row * LANES]) < DIVERGENCE_LIMIT
    if output.function == SOFTMAX:
        for row in range(batch):
            largest = buffer[z + row * LANES]
            for unit in range(1, units):
                largest = max(largest, buffer[z + place(row, unit, batch)])
            for unit in range(units):
                buffer[z + place(row, unit, batch)] -= largest
    return bounded


@inlined
def _find_output_deltas(buffer: Any, output: Any, row: int, batch: int, answer: Any) -> None:
    """∂loss/∂z = y − target: for the cross-entropy, and for half the squared error of y = z."""
    share = scale = np.float32(1 / batch)  # The loss is the batch's mean.
    y, deltas, units = output.activations, output.deltas, output.units
    if output.function == SOFTMAX:
        total = np.float32(0)
        for unit in range(units):
            total += buffer[y + place(row, unit, batch)]
        scale /= total
    label, target = (0, share * answer) if output.function == LINEAR else (int(answer), share)
    for unit in range(units):
        buffer[deltas + place(row, unit, batch)] = buffer[y + place(row, unit, batch)] * scale
    buffer[deltas + place(row, label, batch)] -= target


@inlined
def _backpropagate(buffer: Any, layer: Any, below: Any, batch: int) -> None:
    """below.deltas = (deltas · weightsᵀ) ⊙ f′(below.z)"""
    rows, columns = layer.weight_rows, layer.strips * LANES
    for i in range(0, rows, LANES):
        for j in range(0, columns, LANES):
            source, target = place(i, j, rows), place(j, i, columns)
            transpose_square(buffer, layer.weights + source, layer.transposed + target)
    _product_times(
        buffer,
        (batch, layer.units, below.strips),
        (layer.deltas, batch),
        (layer.transposed, columns),
        (below.sums, batch),
        (below.deltas, batch),
    )


@inlined
def _find_gradients(buffer: Any, layer: Any, below: Any, batch: int, size: int) -> None:
    """The biases' gradient is the deltas' sum; the weights' is below.activationsᵀ · deltas."""
    for left in range(0, layer.strips * LANES, LANES):
        sum_rows(buffer, batch, layer.deltas + left * batch, size + layer.biases + left)
    gradients = size + layer.weights, layer.weight_rows
    _transposed_product(
        buffer,
        (below.units, batch, layer.strips),
        (below.activations, batch),
        (layer.deltas, batch),
        gradients,
        gradients,
    )
