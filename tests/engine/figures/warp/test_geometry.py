"""Properties of the warp, over random networks that are far wilder than trained ones."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path
from scipy.spatial.transform import Rotation

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.figures.warp.dots import drawn_rows
from neuroreel_engine.figures.warp.framing import TILT, FramedWarp
from neuroreel_engine.figures.warp.grid import grid_over
from neuroreel_engine.figures.warp.plot import Plot
from neuroreel_engine.figures.warp.timeline import Timeline
from neuroreel_engine.jobs.mlp.pictures.model_pictures import ModelPictures
from neuroreel_engine.layers.stages import project_inputs
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.model import Layer, Model
from neuroreel_engine.specs.warp_view import WarpView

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


def pictures_of(layers, **view):
    inputs, n_classes = len(layers[0].weights), max(len(layers[-1].bias), 2)
    classes = tuple(map(str, range(n_classes)))
    model = Model(classes, None, np.full(inputs, 5.0), np.full(inputs, 2.0), tuple(layers))
    points = np.random.default_rng(0).normal(5, 2, (150, inputs))
    dataset = Dataset(points, np.arange(150) % n_classes, classes, None)
    return ModelPictures(model, dataset, None, WarpView(**view))


def timeline_of(pictures):
    plot = Plot(pictures.page, Box(0, 0, *2 * HALF), pictures.dots)
    return Timeline.of(FramedWarp.of(pictures.warp, plot), 7, pictures.view.motion == "smooth")


@given(seeds, inner_widths, projections, motions, st.sampled_from(["tanh", "leaky_relu", "sine"]))
def test_the_fit_camera_keeps_every_point_in_view_and_the_data_large(
    seed, widths, projection, motion, activation
):
    layers = random_layers(seed, [*widths, 2], activation)
    pictures = pictures_of(layers, projection=projection, motion=motion)
    last_of_stage = {}
    for keyframe, positions, _ in timeline_of(pictures).play():
        last_of_stage[keyframe.stage] = points = positions[:150, :2]
        assert np.isfinite(positions).all()
        assert (np.abs(points) + pictures.dots.radius(pictures.page) <= HALF).all()
    for points in last_of_stage.values():
        assert (np.ptp(points, axis=0) / (2 * HALF)).max() >= 0.6


def signed_area(grid, positions):
    """Return the area that the grid's unit square has in the picture, up to a constant."""
    flat = np.c_[grid.points, np.ones(len(grid.points))]
    return np.linalg.det(np.linalg.lstsq(flat, positions[150:], rcond=None)[0][:2])


def assert_never_flattened(matrix):
    layers = [Layer(np.array(matrix, float), np.ones(2), "tanh"), *random_layers(0, [2, 2])]
    timeline = timeline_of(pictures_of(layers))
    assert timeline.warp.stages[1].step == "matrix"
    grid, move = timeline.warp.grid, timeline.moves[1].path()
    areas = np.array([signed_area(grid, move(time)) for time in np.linspace(0, 1, 41)])
    assert areas.min() >= 0.999 * min(areas[0], areas[-1]) > 0


@pytest.mark.parametrize("matrix", [[[-1, 0], [0, -1]], [[1, 0], [0, -1]], [[0, 1], [1, 0]]])
def test_a_half_turn_or_a_mirror_never_flattens_the_grid(matrix):
    assert_never_flattened(matrix)


@given(seeds)
def test_no_invertible_matrix_flattens_the_grid(seed):
    assert_never_flattened(np.random.default_rng(seed).normal(size=(2, 2)))


def test_a_shift_slides_the_data_by_its_bias_under_a_still_camera():
    layers = [Layer(np.eye(2), np.array([0.5, -0.25]), "tanh"), *random_layers(0, [2, 2])]
    stages = timeline_of(pictures_of(layers)).warp.stages
    pixels_per_unit = stages[1].camera.matrix[0, 0]
    slide = stages[2].positions - stages[1].positions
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

    pictures = pictures_of([*hidden, output], projection=projection, camera=camera)
    timeline = timeline_of(pictures)
    *_, (_, positions, _) = timeline.play()
    for label, corners in enumerate(timeline.warp.stages[-1].regions.polygons(HALF * 100)):
        inside = (
            Path(corners).contains_points(positions[:150, :2]) if len(corners) else [False] * 150
        )
        np.testing.assert_array_equal(inside, expected[pictures.rows] == label)


def test_grid_lines_stay_smooth_where_a_layer_stretches_them():
    sharp = [Layer(6 * layer.weights, layer.bias, "tanh") for layer in random_layers(1, [2, 8, 8])]
    pictures = pictures_of([*sharp, *random_layers(0, [8, 2])])
    warp, framed = pictures.warp, timeline_of(pictures).warp

    def gaps(grid):
        """Return how far the true middle of each drawn piece lies from it, in pixels."""
        starts = np.flatnonzero(grid.joined)
        first, last = grid.points[starts], grid.points[starts + 1]
        a, b, middle = (
            framed.stages[-1].camera(project_inputs(warp.activations, warp.stages, points)[-1])
            @ [1, 1j]
            for points in (first, last, (first + last) / 2)
        )
        return np.abs(((middle - a) * np.exp(-1j * np.angle(b - a))).imag)

    assert gaps(warp.grid).max() > 20
    assert np.quantile(gaps(framed.grid), 0.99) < 0.5


def test_beyond_three_dimensions_the_grid_lies_in_the_principal_plane():
    points = np.random.default_rng(0).normal(size=(500, 6)) * [0.1, 5, 0.1, 0.1, 3, 0.1]
    least_axes = np.linalg.svd(points - points.mean(axis=0))[2][2:]
    offsets = (grid_over(points, "lines").points - points.mean(axis=0)) @ least_axes.T
    np.testing.assert_allclose(offsets, 0, atol=1e-9)


def test_a_sample_of_a_large_table_keeps_the_proportions_and_the_rare_class():
    labels = np.repeat([0, 1, 2], [80_000, 19_990, 10])
    painted = labels[drawn_rows(labels, 10_000)]
    assert np.bincount(painted).tolist() == [8000, 1999, 10]
    assert painted[-10:].tolist() == [2] * 10


def test_the_grid_of_many_features_starts_out_square_to_the_picture():
    points = np.random.default_rng(0).normal(size=(4000, 6))
    dataset = Dataset(points, np.arange(4000) % 2, ("a", "b"), None)
    model = Model(dataset.classes, None, np.zeros(6), np.ones(6), (*random_layers(0, [6, 4, 2]),))
    warp = ModelPictures(model, dataset, None, WarpView(projection="aligned")).warp
    pieces = np.diff(warp.stages[0].projection(warp.grid.points), axis=0)
    np.testing.assert_allclose(pieces[warp.grid.joined[:-1]].prod(axis=1), 0, atol=1e-9)


def test_the_fixed_camera_keeps_proportions_in_a_wide_plot():
    first, *_ = timeline_of(pictures_of(random_layers(0, [2, 2]), camera="fixed")).warp.stages
    np.testing.assert_allclose(first.camera(np.array([1.5, 1.5])), [HALF.min()] * 2)


@given(seeds, inner_widths, projections, motions)
def test_a_player_needs_only_the_numbers_in_the_timeline(seed, widths, projection, motion):
    layers = random_layers(seed, [*widths, 2])
    timeline = timeline_of(pictures_of(layers, projection=projection, motion=motion))
    for (stage, time, azimuth, _), expected, zoom in timeline.play():
        positions = timeline.warp.stages[stage].positions
        if time is not None:
            positions = interpolated(timeline.moves[stage], time)
        if azimuth is not None:
            positions = Rotation.from_euler("zx", [azimuth, TILT]).apply(positions)
        shown = positions[:, :2] * zoom.factor + (zoom.x, zoom.y)
        np.testing.assert_allclose(shown, expected[:, :2], rtol=1e-6, atol=1e-3)


def interpolated(move, time):
    turn, size = move.turn, move.start.shape[1]
    if not turn:
        return (1 - time) * move.start + time * move.end
    rotation = Rotation.from_rotvec(time * turn.angle * turn.axis).as_matrix().T[:size, :size]
    before, after = move.start - turn.origin, move.end - turn.goal
    turned = ((1 - time) * before + time * before @ turn.stretch) @ rotation
    return turned + time * (after - before @ turn.matrix + turn.goal) + (1 - time) * turn.origin
