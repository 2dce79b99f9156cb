"""Properties of the warp, over random networks that are far wilder than trained ones."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.figures.warp.grid import grid_over
from neuroreel_engine.figures.warp.journey import Journey
from neuroreel_engine.figures.warp.plot import Plot
from neuroreel_engine.figures.warp.projection import Lens
from neuroreel_engine.figures.warp.stages import project, stages_of
from neuroreel_engine.figures.warp.subject import Subject
from neuroreel_engine.figures.warp.timeline import shots
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.model import Layer, Model
from neuroreel_engine.specs.mlp.jobs import WarpView

HALF = np.array([300, 200])
seeds = st.integers(0, 2**20)
widths = st.sampled_from([1, 2, 2, 3, 5, 40])
inner_widths = st.lists(widths, min_size=1, max_size=4)
projections = st.sampled_from(["aligned", "first_units", "3d"])
motions = st.sampled_from(["smooth", "straight"])


def random_layers(seed, widths, activation="tanh"):
    rng = np.random.default_rng(seed)
    return [
        Layer(rng.normal(size=(fan_in, fan_out)), rng.normal(size=fan_out), activation)
        for fan_in, fan_out in pairwise(widths)
    ]


def journey_through(layers, **view):
    inputs, n_classes = len(layers[0].weights), max(len(layers[-1].bias), 2)
    classes = tuple(map(str, range(n_classes)))
    model = Model(classes, None, np.full(inputs, 5.0), np.full(inputs, 2.0), tuple(layers))
    points = np.random.default_rng(0).normal(5, 2, (150, inputs))
    dataset = Dataset(points, np.arange(150) % n_classes, classes, None)
    subject = Subject.of(model, dataset, WarpView(frames_per_move=7, **view))
    return Journey.through(stages_of(subject), Plot(subject, Box(0, 0, *2 * HALF)))


@given(seeds, inner_widths, projections, motions, st.sampled_from(["tanh", "leaky_relu", "sine"]))
def test_the_fit_camera_keeps_every_point_in_view_and_the_data_large(
    seed, widths, projection, motion, activation
):
    layers = random_layers(seed, [*widths, 2], activation)
    journey = journey_through(layers, projection=projection, motion=motion)
    last_of_stage = {}
    for stage, pose, _ in shots(journey):
        last_of_stage[stage] = points = pose[:150, :2]
        assert np.isfinite(pose).all()
        assert (np.abs(points) + journey.plot.subject.radius() <= HALF).all()
    for points in last_of_stage.values():
        assert (np.ptp(points, axis=0) / (2 * HALF)).max() >= 0.6


def signed_area(journey, pose):
    """Return the area that the grid's unit square has in the picture, up to a constant."""
    flat = np.c_[journey.grid.points, np.ones(len(journey.grid.points))]
    return np.linalg.det(np.linalg.lstsq(flat, pose[150:], rcond=None)[0][:2])


def assert_never_flattened(matrix):
    layers = [Layer(np.array(matrix, float), np.ones(2), "tanh"), *random_layers(0, [2, 2])]
    journey = journey_through(layers)
    assert journey.stages[1].step == "matrix"
    move = journey.move(1, azimuth=0)
    areas = np.array([signed_area(journey, move(time)) for time in np.linspace(0, 1, 41)])
    assert areas.min() >= 0.999 * min(areas[0], areas[-1]) > 0


@pytest.mark.parametrize("matrix", [[[-1, 0], [0, -1]], [[1, 0], [0, -1]], [[0, 1], [1, 0]]])
def test_a_half_turn_or_a_mirror_never_flattens_the_grid(matrix):
    assert_never_flattened(matrix)


@given(seeds)
def test_no_invertible_matrix_flattens_the_grid(seed):
    assert_never_flattened(np.random.default_rng(seed).normal(size=(2, 2)))


def test_a_shift_slides_the_data_by_its_bias_under_a_still_camera():
    layers = [Layer(np.eye(2), np.array([0.5, -0.25]), "tanh"), *random_layers(0, [2, 2])]
    journey = journey_through(layers)
    pixels_per_unit = journey.cameras[1].matrix[0, 0]
    slide = journey.poses[2] - journey.poses[1]
    np.testing.assert_allclose(slide / pixels_per_unit, [(0.5, -0.25)] * len(slide), atol=1e-5)


@given(
    seeds, inner_widths, projections, st.sampled_from([1, 2, 3]), st.sampled_from(["fit", "fixed"])
)
def test_each_point_ends_in_the_region_of_its_prediction(seed, widths, projection, outputs, camera):
    *hidden, output = random_layers(seed, [*widths, outputs])
    values = (np.random.default_rng(0).normal(5, 2, (150, widths[0])) - 5) / 2
    for layer in hidden:
        values = np.tanh(values @ layer.weights + layer.bias)
    # A bias that puts the boundaries through the middle of the data, where they can go wrong.
    output = Layer(output.weights, -(values @ output.weights).mean(axis=0), "sigmoid")
    logits = values @ output.weights + output.bias
    expected = logits.argmax(axis=1) if outputs > 1 else (logits[:, 0] > 0).astype(int)

    journey = journey_through([*hidden, output], projection=projection, camera=camera)
    *_, (_, pose, _) = shots(journey)
    for label, corners in enumerate(journey.regions.polygons(HALF * 100)):
        inside = Path(corners).contains_points(pose[:150, :2]) if len(corners) else [False] * 150
        np.testing.assert_array_equal(inside, expected[journey.plot.subject.rows] == label)


def test_grid_lines_stay_smooth_where_a_layer_stretches_them():
    sharp = [Layer(6 * layer.weights, layer.bias, "tanh") for layer in random_layers(1, [2, 8, 8])]
    journey = journey_through([*sharp, *random_layers(0, [8, 2])])
    model, grid = journey.plot.subject.model, journey.grid

    def gaps(grid):
        """Return how far the true middle of each drawn piece lies from it, in pixels."""
        starts = np.flatnonzero(grid.joined)
        first, last = grid.points[starts], grid.points[starts + 1]
        a, b, middle = (
            journey.cameras[-1](project(model, journey.stages, points)[-1]) @ [1, 1j]
            for points in (first, last, (first + last) / 2)
        )
        return np.abs(((middle - a) * np.exp(-1j * np.angle(b - a))).imag)

    assert gaps(grid_over(journey.plot.subject.points, "lines")).max() > 20
    assert np.quantile(gaps(grid), 0.99) < 0.5


@pytest.mark.parametrize("width", [6, 200])
def test_principal_axes_show_as_much_variance_as_an_svd_finds(width):
    rng = np.random.default_rng(0)
    values = (
        rng.normal(size=(400, width)) / np.arange(1, width + 1) @ rng.normal(size=(width, width))
    )
    strengths = np.linalg.svd(values - values.mean(axis=0), compute_uv=False) ** 2
    shown = Lens.principal(values, 2).variance_shown(values)
    assert shown == pytest.approx(strengths[:2].sum() / strengths.sum(), abs=1e-4)


def test_beyond_three_dimensions_the_grid_lies_in_the_principal_plane():
    points = np.random.default_rng(0).normal(size=(500, 6)) * [0.1, 5, 0.1, 0.1, 3, 0.1]
    least_axes = np.linalg.svd(points - points.mean(axis=0))[2][2:]
    offsets = (grid_over(points, "lines").points - points.mean(axis=0)) @ least_axes.T
    np.testing.assert_allclose(offsets, 0, atol=1e-9)


def test_a_sample_of_a_large_table_keeps_the_proportions_and_the_rare_class():
    labels = np.repeat([0, 1, 2], [80_000, 19_990, 10])
    dataset = Dataset(np.zeros((len(labels), 2)), labels, ("a", "b", "c"), None)
    model = Model(dataset.classes, None, np.zeros(2), np.ones(2), tuple(random_layers(0, [2, 3])))
    painted = Subject.of(model, dataset, WarpView()).labels
    assert np.bincount(painted).tolist() == [8000, 1999, 10]
    assert painted[-10:].tolist() == [2] * 10


def test_the_grid_of_many_features_starts_out_square_to_the_picture():
    points = np.random.default_rng(0).normal(size=(4000, 6))
    dataset = Dataset(points, np.arange(4000) % 2, ("a", "b"), None)
    model = Model(dataset.classes, None, np.zeros(6), np.ones(6), (*random_layers(0, [6, 4, 2]),))
    subject = Subject.of(model, dataset, WarpView())
    pieces = np.diff(stages_of(subject)[0].lens(subject.grid.points), axis=0)
    np.testing.assert_allclose(pieces[subject.grid.joined[:-1]].prod(axis=1), 0, atol=1e-9)


def test_the_fixed_camera_keeps_proportions_in_a_wide_plot():
    journey = journey_through(random_layers(0, [2, 2]), camera="fixed")
    np.testing.assert_allclose(journey.cameras[0](np.array([1.5, 1.5])), [HALF.min()] * 2)
