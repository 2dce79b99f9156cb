from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from numpy.testing import assert_allclose, assert_array_equal

from neuroreel_engine.mlp.activations import ACTIVATION_FUNCTIONS
from neuroreel_engine.mlp.compiled.backprop import activate
from neuroreel_engine.mlp.compiled.trainer import Trainer
from neuroreel_engine.mlp.compiled.vectors import RUN, data_pointer
from neuroreel_engine.mlp.model import Layer
from neuroreel_engine.mlp.optimizers import OPTIMIZERS, GradientDescent
from neuroreel_engine.specs.mlp.model_file import ActivationName
from neuroreel_engine.specs.mlp.settings import Training
from tests.engine.mlp import reference


def descent(optimizer="adam", **settings):
    rate = 0.005 if optimizer == "adam" else 0.05
    return GradientDescent(optimizer, **{"learning_rate": rate, "batch_size": 64, **settings})


def problem(widths, activation="tanh", output="softmax", rows=50):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(rows, widths[0])).astype(np.float32)
    labels = rng.normal(size=rows) if output == "linear" else rng.integers(0, widths[-1], rows)
    return reference.random_net(widths, activation, output, rng), points, labels


def assert_follows_reference(widths, steps, settings, activation="tanh", output="softmax"):
    layers, points, labels = problem(widths, activation, output)
    batches = np.random.default_rng(1).integers(0, len(points), (steps, settings.batch_size))
    trainer = Trainer(layers, settings)
    assert trainer.advance(points, labels, batches)
    reference.train(layers, points.astype(float), labels, batches, settings)
    ours, expected = (reference.parameters(net) for net in (trainer.layers(), layers))
    for array, expected_array in zip(ours, expected, strict=True):
        assert_allclose(array, expected_array, atol=2e-5)


@njit
def activate_in_place(index, block):
    count = block.shape[1]
    activate(index, data_pointer(block), count, (0,), (0, count))


def test_specs_offer_exactly_what_the_engine_has():
    assert set(get_args(ActivationName)) == set(ACTIVATION_FUNCTIONS)
    assert set(get_args(Training.model_fields["optimizer"].annotation)) == set(OPTIMIZERS)


@pytest.mark.parametrize("name", ACTIVATION_FUNCTIONS)
def test_compiled_activation_and_slope_are_within_a_millionth(name):
    block = np.zeros((2, 2**18), np.float32)
    block[0] = np.sinh(np.linspace(-6.5, 6.5, block.shape[1]))  # Dense near 0, and out to ±330.
    z = block[0].astype(float)
    activate_in_place(list(ACTIVATION_FUNCTIONS).index(name), block)
    # Beyond 8, float32 itself is coarser than a millionth.
    assert_allclose(block[0], reference.FUNCTIONS[name](z), atol=1e-6, rtol=1.2e-7)
    assert_allclose(block[1], reference.derivative(name, z), atol=1e-6, rtol=0)


@pytest.mark.parametrize("name", ACTIVATION_FUNCTIONS)
def test_compiled_activation_keeps_nan_and_survives_huge_inputs(name):
    block = np.zeros((2, RUN), np.float32)
    block[0, :5] = np.nan, -1e15, 1e15, 1e9, 1e-30
    activate_in_place(list(ACTIVATION_FUNCTIONS).index(name), block)
    assert np.isnan(block[0, 0])
    assert np.isfinite(block[:, 1:]).all()


def test_compiled_tanh_levels_off_at_exactly_one():
    block = np.zeros((2, 2**18), np.float32)
    block[0] = np.linspace(-10, 10, block.shape[1])
    activate_in_place(list(ACTIVATION_FUNCTIONS).index("tanh"), block)
    assert block[1].min() >= 0
    assert_array_equal(block[:, [0, -1]], [[-1, 1], [0, 0]])


@pytest.mark.parametrize("output", ["softmax", "sigmoid", "linear"])
@pytest.mark.parametrize("activation", ACTIVATION_FUNCTIONS)
def test_gradients_match_central_differences(activation, output):
    outputs = 1 if output == "linear" else 3
    layers, points, labels = problem([3, 5, 4, outputs], activation, output, rows=7)
    penalties = {"l1": 0.01, "l2": 0.02}
    trainer = Trainer(layers, descent(optimizer="sgd", learning_rate=1, batch_size=7, **penalties))
    trainer.advance(points, labels, np.arange(7)[None])

    before, after = (reference.parameters(net) for net in (layers, trainer.layers()))
    for array, stepped in zip(before, after, strict=True):
        for index, value in np.ndenumerate(array.copy()):
            losses = []
            for array[index] in (value + 1e-6, value - 1e-6, value):
                losses.append(reference.loss(layers, points.astype(float), labels, **penalties))
            assert value - stepped[index] == pytest.approx((losses[0] - losses[1]) / 2e-6, abs=2e-6)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("activation", ACTIVATION_FUNCTIONS)
def test_training_follows_the_float64_reference(activation, optimizer):
    settings = descent(optimizer=optimizer, learning_rate=0.01, batch_size=13, l2=0.01)
    assert_follows_reference([3, 19, 6, 4], 60, settings, activation)


def test_the_classic_net_follows_the_reference_for_a_thousand_steps():
    settings = descent(optimizer="sgd", learning_rate=0.05, batch_size=10)
    assert_follows_reference([2, 20, 10, 5, 2], 1000, settings, output="sigmoid")


@given(
    hidden=st.lists(st.integers(1, 70), max_size=3),
    features=st.integers(1, 40),
    classes=st.integers(2, 20),
    batch_size=st.integers(1, 40),
)
def test_padding_never_leaks_into_the_weights(hidden, features, classes, batch_size):
    settings = descent(optimizer="momentum", batch_size=batch_size)
    # A sigmoid turns the padding's zeros into halves, which would show.
    assert_follows_reference([features, *hidden, classes], 4, settings, "sigmoid")


def test_slicing_a_run_does_not_change_it():
    layers, points, labels = problem([2, 8, 2])
    batches = np.random.default_rng(1).integers(0, len(points), (100, 64))
    whole, sliced = Trainer(layers, descent()), Trainer(layers, descent())
    whole.advance(points, labels, batches)
    for piece in np.split(batches, [1, 2, 37]):
        sliced.advance(points, labels, piece)
    assert_array_equal(whole.layers()[0].weights, sliced.layers()[0].weights)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_weights_that_decay_never_become_denormal(optimizer):
    layers, points, labels = problem([2, 4, 2], "relu")
    layers[0] = Layer(layers[0].weights, np.full(4, -100.0), "relu")  # Every unit is dead.
    trainer = Trainer(layers, descent(optimizer=optimizer, l2=1, batch_size=1))
    trainer.advance(points, labels, np.zeros((20_000, 1), np.intp))
    sizes = abs(trainer.layers()[0].weights)
    assert sizes.max() < 1e-3
    assert not ((sizes > 0) & (sizes < np.finfo(np.float32).tiny)).any()
