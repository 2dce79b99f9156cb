"""The compiled forward pass agrees with the model's own float64."""

import math

import numpy as np
import pytest

from neuroreel_engine.mlp.activations import ACTIVATION_FUNCTIONS
from neuroreel_engine.mlp.compiled.forward import QuickLayers, QuickModel
from neuroreel_engine.mlp.compiled.tanh import tanh
from neuroreel_engine.mlp.model import Layer, Model


def model_of(widths, activation, scale=1):
    rng, names = np.random.default_rng(0), [activation] * (len(widths) - 2) + ["softmax"]
    layers = tuple(
        Layer(scale * rng.normal(size=(a, b)) / a**0.5, scale * rng.normal(size=b), name)
        for a, b, name in zip(widths, widths[1:], names, strict=False)
    )
    return Model(("a", "b"), None, np.ones(widths[0]), np.full(widths[0], 2.0), layers)


@pytest.mark.parametrize("activation", ACTIVATION_FUNCTIONS)
@pytest.mark.parametrize("widths", [(1, 2), (2, 16, 3), (37, 5, 130, 1, 9, 2)])
def test_logits_and_last_hidden_layer_are_right_to_float32(widths, activation):
    model, points = (
        model_of(widths, activation),
        np.random.default_rng(1).normal(size=(131, widths[0])),
    )
    np.testing.assert_allclose(QuickModel.of(model).logits(points), model.logits(points), atol=3e-5)
    values = points
    for layer in model.hidden:
        values = layer.activate(layer.affine(values))
    np.testing.assert_allclose(QuickLayers(model.hidden, False)(points), values, atol=3e-5)


@pytest.mark.parametrize("scale", [1e-9, 1e30])
def test_what_float32_cannot_hold_is_computed_in_float64(scale):
    model, points = (
        model_of((2, 8, 8, 2), "relu", scale),
        np.random.default_rng(1).normal(size=(9, 2)),
    )
    np.testing.assert_allclose(
        QuickModel.of(model).logits(points), model.logits(points), rtol=1e-12
    )


def test_the_float64_tanh_is_right_to_fifteen_digits_at_any_size():
    sizes = np.concatenate([np.geomspace(1e-300, 1e300, 2000), np.linspace(0, 25, 20_000)])
    z = np.stack([sizes, -sizes]).T
    np.testing.assert_allclose(tanh(z), [[*map(math.tanh, row)] for row in z], rtol=1e-15, atol=0)
    assert abs(tanh(z)).max() == 1
    np.testing.assert_array_equal(tanh(np.array([np.nan, np.inf, -np.inf])), [np.nan, 1, -1])
