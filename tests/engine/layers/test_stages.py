"""Projections and stages, from plain arrays."""

import numpy as np
import pytest
from scipy.stats import ortho_group

from neuroreel_engine.layers.activations import Activations, NamedLayer, OutputLayer
from neuroreel_engine.layers.choice import choose_stages
from neuroreel_engine.layers.projections import Projection
from neuroreel_engine.layers.stages import project_inputs


def flat_data(n_rows=200):
    return np.random.default_rng(0).normal(size=(n_rows, 2)) * [3, 1]


def embedded(points, width):
    """Lay the points in a random plane of a wider space."""
    return points @ ortho_group.rvs(width, random_state=width)[:2]


def one_affine_layer(inputs, weights, bias, output_weights):
    def forward(inputs):
        yield inputs
        yield inputs @ weights + bias

    layers = NamedLayer("in", 2, 0, "input"), NamedLayer("sums", len(bias), 1, "affine", bias=bias)
    predictions = ((inputs @ weights + bias) @ output_weights).argmax(axis=1)
    output = OutputLayer(output_weights, np.zeros(output_weights.shape[1]), predictions)
    return Activations.computed(layers, inputs, forward, output)


@pytest.mark.parametrize("width", [6, 200])
def test_principal_axes_show_as_much_variance_as_an_svd_finds(width):
    rng = np.random.default_rng(0)
    values = (
        rng.normal(size=(400, width)) / np.arange(1, width + 1) @ rng.normal(size=(width, width))
    )
    variances = np.linalg.svd(values - values.mean(axis=0), compute_uv=False) ** 2
    shown = Projection.principal(values, 2).variance_shown(values)
    assert shown == pytest.approx(variances[:2].sum() / variances.sum(), abs=1e-4)


def test_layers_that_only_rotate_the_data_all_look_like_the_input():
    points = flat_data(3000)  # More rows than are fitted, and than one block of the widest layer.
    arrays = {"input": points, "a": embedded(points, 5), "b": embedded(points, 300)}
    stages = choose_stages(Activations.recorded(arrays))
    assert [stage.step for stage in stages] == ["input", "layer", "layer"]
    for stage in stages:
        np.testing.assert_allclose(
            stage.positions - stage.positions[0], points - points[0], atol=1e-8
        )
        assert stage.variance == pytest.approx(1)


def test_first_units_are_shown_as_they_are():
    values = embedded(flat_data(), 5).astype(np.float32)
    (stage,) = choose_stages(Activations.recorded({"a": values}), method="first_units")
    np.testing.assert_array_equal(stage.positions, values[:, :2])


def test_a_smooth_warp_shows_the_shift_apart_and_swaps_the_axes_of_a_reflection():
    points, mirror, bias = flat_data(), np.diag([1.0, -1.0]), np.array([5.0, 7.0])
    activations = one_affine_layer(points, mirror, bias, np.eye(2))
    _, matrix, shift, output = stages = choose_stages(activations)
    assert [stage.step for stage in stages] == ["input", "matrix", "shift", "output"]
    np.testing.assert_allclose(matrix.positions, (points @ mirror)[:, ::-1])
    np.testing.assert_allclose(shift.positions, (points @ mirror + bias)[:, ::-1])
    np.testing.assert_allclose(output.positions, shift.positions)

    _, affine = choose_stages(activations, smooth=False)
    np.testing.assert_allclose(affine.positions, points @ mirror + bias)


def test_new_inputs_are_shown_where_equal_rows_are():
    points, weights = flat_data(), embedded(np.eye(2), 6)
    activations = one_affine_layer(points, weights, np.ones(6), weights.T)
    stages = choose_stages(activations)
    expected = [stage.positions[:9] for stage in stages]
    np.testing.assert_allclose(project_inputs(activations, stages, points[:9]), expected)


def test_recorded_layers_cannot_show_new_inputs():
    activations = Activations.recorded({"input": flat_data()})
    with pytest.raises(ValueError, match="a network that can be run"):
        project_inputs(activations, choose_stages(activations), flat_data())
