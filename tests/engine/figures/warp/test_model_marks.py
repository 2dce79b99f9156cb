"""Every kind of mark reaches each picture of a model whose behavior is known by hand."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import binary_opening

from neuroreel_engine.figures.training.curves import TEST_COLOR
from neuroreel_engine.figures.training.decisions import DEEPEST
from neuroreel_engine.figures.training.plane import Window
from neuroreel_engine.figures.training.units import NEGATIVE, POSITIVE, paint_units_heading
from neuroreel_engine.figures.training.wiring import Wiring, paint_wiring_names
from neuroreel_engine.figures.warp.framing import FramedWarp
from neuroreel_engine.figures.warp.plot import Plot
from neuroreel_engine.jobs.mlp.pictures.model_pictures import ModelPictures
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.history import History
from neuroreel_engine.mlp.model import Layer, Model
from neuroreel_engine.progress import no_progress
from neuroreel_engine.specs.warp_view import WarpView
from tests.engine.figures.warp.pixels import frames_of, near, picture_of, where

CLASSES = ("left", "right")
POINTS = np.array([(-1, -1), (-0.5, 1), (0.5, -1), (1, 1)])


def model(sign=1):
    """Predict "right" where x > 0 or, with a sign of −1, where x < 0."""
    output = Layer(sign * np.array([[0.0, 1], [0, 0]]), np.zeros(2), "softmax")
    layers = Layer(np.eye(2), np.zeros(2), "tanh"), output
    return Model(CLASSES, None, np.zeros(2), np.ones(2), layers)


def pictures(**view):
    history = History(
        steps=np.array([0, 100]),
        loss=np.array([1, 0.01]),
        quality=np.array([0.0, 1]),
        test_loss=np.array([0.01, 1]),
        test_quality=np.array([1.0, 0]),
        snapshots=(model(-1), model()),
    )
    dataset = Dataset(POINTS, np.array([0, 0, 1, 1]), CLASSES, None)
    return ModelPictures(model(), dataset, history, WarpView(frames_per_move=2, **view))


def drawn(name, **view):
    return pictures(**view).artifact(name, no_progress)


THEME, DOTS = pictures().page.theme, pictures().dots


def around_regions(picture):
    """Return the box of the tinted areas. Single pixels at the edges of dots do not count."""
    tinted = [(np.array(picture) == tint).all(axis=-1) for tint in DOTS.tints]
    pixels = np.argwhere(binary_opening(np.any(tinted, axis=0), np.ones((3, 3))))[:, ::-1]
    return (*pixels.min(axis=0), *pixels.max(axis=0) + 1)


def assert_rows_regions_and_boundary(plot, left=0):
    """The class `left` has the left half, and the first class's rows lie in that half."""
    middle = plot.width / 2
    for label in 0, 1:
        region, rows = where(plot, DOTS.tints[label]), where(plot, DOTS.colors[label])
        assert len(region) > 0.3 * plot.width * plot.height
        assert (region[:, 0].mean() < middle) == (label == left)
        assert len(rows) > 10
        assert ((rows[:, 0] < middle) == (label == 0)).all()
    boundary = near(plot, THEME.ink, 170)
    assert len(np.unique(boundary[np.abs(boundary[:, 0] - middle) < 2, 1])) > 0.9 * plot.height


def assert_grid(plot, plot_without_grid):
    changed = (np.array(plot) != np.array(plot_without_grid)).any(axis=-1)
    assert changed.mean() > 0.05
    assert len(near(plot, THEME.grid)) > 2 * len(near(plot_without_grid, THEME.grid)) + 200


def test_the_warp_shows_rows_and_grid_and_closes_on_the_regions():
    (opening, _), *_, (closing, _) = frames_of(drawn("warp.gif", loop=False))
    box = around_regions(closing.crop((0, 0, 720, 495)))
    assert_rows_regions_and_boundary(closing.crop(box))
    assert all(len(where(opening.crop(box), color)) > 10 for color in DOTS.colors)
    (bare, _), *_ = frames_of(drawn("warp.gif", grid="none"))
    assert_grid(opening.crop(box), bare.crop(box))
    titles = [picture.crop((0, 0, 360, 40)).tobytes() for picture in (opening, closing)]
    assert titles[0] != titles[1]


def test_the_stages_show_rows_and_grid_and_end_on_the_regions():
    picture, bare = (picture_of(drawn("stages.png", grid=grid)) for grid in ("lines", "none"))
    output = around_regions(bare)
    assert_rows_regions_and_boundary(picture.crop(output))
    assert_grid(picture.crop(output), bare.crop(output))


def test_the_boundary_shows_rows_and_regions():
    # With such large weights the net is sure almost everywhere, so the tints are their deepest.
    sure = replace(pictures(), model=model(1000))
    pixels = np.array(picture_of(sure.artifact("boundary.png", no_progress)))
    for color, tint in zip(DOTS.colors, DOTS.tints, strict=True):
        pixels[(pixels == THEME.tint(color, DEEPEST)).all(axis=-1)] = tint
    picture = Image.fromarray(pixels)
    assert_rows_regions_and_boundary(picture.crop(around_regions(picture)))


def test_training_shows_each_snapshot_in_both_plots_and_a_growing_curve():
    first, last = (picture for picture, _ in frames_of(drawn("training.gif")))
    *_, (bare, _) = frames_of(drawn("training.gif", grid="none"))
    left, top, right, bottom = around_regions(last)
    hidden, inputs = (left, top, 353, bottom), (367, top, right, bottom)
    for box in hidden, inputs:
        assert_rows_regions_and_boundary(first.crop(box), left=1)
        assert_rows_regions_and_boundary(last.crop(box))
    assert_grid(last.crop(hidden), bare.crop(hidden))
    before, after = (picture.crop((0, bottom, 720, 495)) for picture in (first, last))
    assert 0 < np.ptp(where(before, TEST_COLOR)[:, 0]) < 10
    assert_straight(near(after, TEST_COLOR), rising=True)
    assert_straight(near(after, THEME.ink), rising=False)
    assert len(np.unique(near(before, THEME.grid, 75)[:, 1])) > 60  # The curves still to come.


def assert_straight(pixels, rising):
    assert np.ptp(pixels[:, 0]) > 550
    assert len(np.unique(pixels[:, 0])) > 300  # A dashed line has gaps.
    assert np.corrcoef(pixels.T)[0, 1] * (-1 if rising else 1) > 0.95


def test_the_loss_figure_shows_all_four_curves():
    picture = picture_of(drawn("loss.png"))
    loss, accuracy = picture.crop((0, 50, 720, 270)), picture.crop((0, 270, 720, 495))
    assert_straight(near(loss, THEME.ink), rising=False)
    assert_straight(near(loss, TEST_COLOR), rising=True)
    assert_straight(near(accuracy, THEME.ink), rising=True)
    assert_straight(near(accuracy, TEST_COLOR), rising=False)


def test_the_units_figure_shows_a_map_for_each_unit():
    figure = pictures()
    wiring = Wiring(["Input", "Layer 1", "Output"], [np.eye(2)] * 2, ["x₁", "x₂"], CLASSES)
    blank = figure.page.canvas()
    body = paint_units_heading(blank, figure.page, figure.plane.plane, "A remark.")
    columns = paint_wiring_names(blank, figure.page, body, wiring)
    picture = picture_of(drawn("units.png"))
    # The input and layer 1 have x and y. The outputs are −x and x. On the page, y points down.
    directions = [[(1, 0), (0, -1)], [(1, 0), (0, -1)], [(-1, 0), (1, 0)]]
    for tiles, units in zip(columns, directions, strict=True):
        for tile, direction in zip(tiles, units, strict=True):
            high, low = (near(picture.crop(tile), c).mean(axis=0) for c in (POSITIVE, NEGATIVE))
            assert np.dot(high - low, direction) > 0.7 * tile.width


def test_maps_hold_the_models_values_at_the_centers_of_their_cells():
    window, plane = Window(np.array([0, -4]), np.array([4, 0])), pictures().plane
    x, y = np.tanh([[1, 3], [1, 3]]), np.tanh([[-1, -1], [-3, -3]])
    hidden, output = plane.unit_maps(model(), window, 2)
    np.testing.assert_allclose(hidden, np.dstack([x, y]))
    np.testing.assert_allclose(output, np.dstack([-x / 2, x / 2]))
    logits = plane.logits(model(), window.cell_centers(2)).reshape(2, 2, 2)
    np.testing.assert_allclose(logits, np.dstack([0 * x, x]))


@pytest.mark.parametrize(
    ("motion", "captions"),
    [
        ("straight", ["Input", "Layer 1: matrix and shift", "Layer 1: tanh"]),
        ("smooth", ["Input", "Layer 1: matrix", "Layer 1: shift", "Layer 1: tanh", "Output"]),
    ],
)
def test_each_stage_is_named(motion, captions):
    made = pictures(motion=motion)
    stages = FramedWarp.of(
        made.warp_pictures.warp, Plot(made.page, made.page.box, made.dots)
    ).stages
    assert [stage.caption.title for stage in stages] == captions
