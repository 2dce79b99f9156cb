"""Each panel of a regression puts its marks where a model that is known by hand says."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.figures.warp.dots import Dots
from neuroreel_engine.jobs.mlp.pictures.planes import choose_planes
from neuroreel_engine.jobs.mlp.pictures.regression import TARGET_MARGIN, regression_panels
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.model import Layer, Model, Target
from neuroreel_engine.specs.view import View
from tests.engine.mlp.running import SMALL_VIEW, run

PAGE, BOX = Page(View()), Box(0, 0, 720, 540)


class Marks:
    """A surface that keeps what is painted on it."""

    def __init__(self):
        self.curves, self.points, self.cells = [], None, None

    def clipped(self, box):
        return self

    def fill(self, box, color):
        pass

    def lines(self, points, color, width):
        self.curves.append(np.array(points))

    def dots(self, points, colors, radius, labels, hollow):
        self.points, self.labels, self.hollow = np.array(points), labels, hollow

    def image(self, box, cells, colors):
        self.cells = cells


def painted(points, targets, hidden, output):
    """Paint a ReLU net without biases, whose prediction is 100 + 10 · its output."""
    hidden, output = np.array(hidden, float), np.array(output, float)[:, None]
    layers = Layer(hidden, np.zeros(len(output)), "relu"), Layer(output, np.zeros(1), "linear")
    ones = np.ones(len(hidden))
    model = Model((), None, 0 * ones, ones, layers, target=Target(None, 100, 10))
    data = Dataset.of_targets(points, targets).hold_out(0.2, np.random.default_rng(0))
    dots = Dots.of_targets(PAGE.theme, targets, "", data.test)
    (plane,) = choose_planes([(model, data)])
    limits = targets.min(), targets.max()
    surfaces = []
    for panel in regression_panels(
        PAGE, [model], data, dots, plane, limits, len(hidden), still=True
    ):
        panel.place(marks := Marks(), BOX, False)(marks, 0)
        surfaces.append(marks)
    assert (surfaces[0].hollow == data.test).all()
    return surfaces


def test_the_curve_meets_the_rows_and_is_the_sum_of_the_units_shares():
    x = np.linspace(-1, 1, 41)
    targets = 100 + 10 * (np.maximum(x, 0) + 3 * np.maximum(-x, 0))
    fit, shares = painted(x[:, None], targets, [[1, -1]], [1, 3])
    (curve,) = fit.curves
    assert np.interp(fit.points[:, 0], *curve.T) == pytest.approx(fit.points[:, 1], abs=1)

    rising, falling, total = (line[0, 1] - line[:, 1] for line in shares.curves)
    assert total == pytest.approx(rising + falling)
    assert not rising[:290].any()
    assert np.ptp(falling[310:]) == 0
    assert falling[-1] == pytest.approx(-3 * rising[-1])


def test_a_wide_layer_shows_its_largest_shares_and_the_sum_of_all():
    x = np.linspace(0, 1, 20)
    _, shares = painted(x[:, None], x, [[1] * 100], np.arange(1, 101))
    *units, total = (line[0, 1] - line[-1, 1] for line in shares.curves)
    assert np.array(units) / total == pytest.approx(np.arange(77, 101) / 5050)


def test_the_surface_has_the_color_of_each_row_that_it_fits():
    points = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    targets = 100 + 10 * (points.clip(0) @ [1, -2])
    surface, _ = painted(points, targets, np.eye(2), [1, -2])
    columns, rows = surface.points.astype(int).T
    assert abs(surface.cells[rows, columns] - surface.labels).max() <= 1
    assert len(set(surface.labels)) > 20


def test_a_row_lies_as_far_from_the_diagonal_as_its_error_and_never_out_of_view():
    points = np.zeros((5, 3))
    points[:, 0] = 0, 5, 10, 7, 1000
    (marks,) = painted(points, np.array([100, 150, 200, 150, 150]), np.eye(3), [1, 0, 0])
    x, y = marks.points.T
    above = (BOX.height - y) / BOX.height - x / BOX.width
    assert above * 100 * (1 + 2 * TARGET_MARGIN) == pytest.approx([0, 0, 0, 20, 62])


@pytest.mark.parametrize("features", [1, 2, 5])
@pytest.mark.parametrize(
    ("network", "size"), [({}, 1e290), ({"hidden": [], "extra_inputs": ["squares"]}, 1e-290)]
)
def test_every_output_is_drawn_in_any_units(features, network, size):
    points = np.random.default_rng(0).normal(size=(30, features))
    dataset = {"points": points.tolist(), "targets": (size * points[:, 0] ** 2).tolist()}
    moving = ["training.gif", "warp.gif"]
    outputs = [*moving, "boundary.png", "boundary.svg", "units.png", "loss.png", "stages.png"]
    training = {"steps": 5, "test_share": 0.2}
    fields = {"network": network, "training": training, "view": SMALL_VIEW, "outputs": outputs}
    artifacts = run("train", dataset=dataset, **fields).artifacts
    assert set(artifacts) == {*outputs, "model.json"}
    assert Image.open(BytesIO(artifacts["training.gif"])).n_frames == 6
