"""Each panel paints its plain data at the right pixels, and only inside the box it is given."""

from functools import partial

import numpy as np
import pytest

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.figures.training.curves import Curve, CurveChart, paint_curves
from neuroreel_engine.figures.training.decisions import Decisions, decisions_panel
from neuroreel_engine.figures.training.plane import Plane
from neuroreel_engine.figures.training.units import NEGATIVE, POSITIVE, UnitsPanel, map_colors
from neuroreel_engine.figures.warp.captions import Caption, caption_height, paint_caption
from neuroreel_engine.figures.warp.dots import Dots
from neuroreel_engine.figures.warp.grid import Grid
from neuroreel_engine.figures.warp.plot import Plot
from neuroreel_engine.figures.warp.regions import Regions
from neuroreel_engine.figures.warp.stages import paint_stages
from neuroreel_engine.figures.warp.warp import Warp
from neuroreel_engine.layers.activations import Activations
from neuroreel_engine.specs.warp_view import WarpView
from tests.engine.figures.warp.pixels import near, picture_of, where

PAGE = Page(WarpView())
THEME = PAGE.theme
BOX = Box(300, 100, 700, 400)  # Its center is (500, 250).
DOTS = Dots.of(THEME, np.array([0, 1]), ("a", "b"))
RED, GREEN = (255, 0, 0), (0, 160, 0)


def painted(paint, inks=DOTS.colors, fills=DOTS.tints):
    picture = picture_of(PAGE.figure("png", paint, inks, fills))
    outside = picture.copy()
    outside.paste(THEME.background, BOX.shrunk(-PAGE.hairline))  # An outline lies just outside.
    assert outside.getcolors() == [(720 * 540, THEME.background)]
    return picture


def assert_spans(pixels, low, high):
    np.testing.assert_allclose([pixels.min(axis=0), pixels.max(axis=0) + 1], [low, high], atol=2)


def assert_centered(pixels, center):
    assert len(pixels)
    np.testing.assert_allclose(pixels.mean(axis=0) + 0.5, center, atol=1)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_plot_paints_rows_grid_regions_and_boundary(dimensions):
    rows, line = [(-100, 50, 0), (120, -30, 0)], [(-900, 100.5, 0), (-20, 100.5, 0)]
    positions = np.array(rows + line)[:, :dimensions]
    grid = Grid(np.zeros((2, 2)), np.array([True, False]))
    right_of_40 = Regions(np.array([[0, 1], [0, 0]]), np.array([0, -40]))
    picture = painted(lambda on: Plot(PAGE, BOX, DOTS).paint(on, positions, grid, right_of_40))
    assert_centered(where(picture, DOTS.colors[0]), (400, 200))
    assert_centered(where(picture, DOTS.colors[1]), (620, 280))
    assert_spans(near(picture.crop((0, 0, 530, 180)), THEME.grid), (300, 149), (480, 150))
    assert_spans(where(picture, DOTS.tints[0]), (300, 100), (540, 400))
    assert_spans(where(picture, DOTS.tints[1]), (540, 100), (700, 400))
    assert_spans(near(picture, THEME.ink, 100), (539, 100), (541, 400))


def test_the_plot_paints_a_grid_of_dots():
    grid = Grid(np.zeros((1, 2)), np.array([False]))
    positions = np.array([(900, 0), (900, 0), (30, 60.0)])
    picture = painted(lambda on: Plot(PAGE, BOX, DOTS).paint(on, positions, grid))
    assert_centered(near(picture, THEME.grid), (530, 190))


def test_decisions_paint_rows_regions_and_boundary():
    plane = Plane(np.array([(1, 1), (3, 2.5)]), np.zeros(2), np.array([1, 2]))
    window = plane.window(BOX)

    def decide(checkpoint, positions):
        """Class 1 lies above y = 2."""
        return Decisions(positions[:, 1:] - 2)

    panel = decisions_panel(PAGE, plane, DOTS, decide, still=False)
    picture = painted(lambda on: panel.place(on, BOX, False)(on, 0))
    x, y = (
        partial(np.interp, xp=[low, high], fp=pixels)
        for low, high, pixels in zip(window.low, window.high, [(300, 700), (400, 100)], strict=True)
    )
    assert_centered(where(picture, DOTS.colors[0]), (x(1), y(1)))
    assert_centered(where(picture, DOTS.colors[1]), (x(3), y(2.5)))
    assert_spans(where(picture, DOTS.tints[0]), (300, y(2)), (700, 400))
    assert_spans(where(picture, DOTS.tints[1]), (300, 100), (700, y(2)))
    assert_spans(near(picture, THEME.ink, 100), (300, y(2) - 1), (700, y(2) + 1))


def test_runs_of_different_lengths_share_the_axes_of_loss_and_accuracy():
    runs = [
        Curve(np.array([0, 50, 100]), np.array([1, 0.1, 0.01]), np.array([0.5, 0.75, 1]), RED),
        Curve(np.array([0, 50]), np.array([0.1, 0.1]), np.array([0.75, 0.75]), GREEN),
    ]
    for paint_axes, falls in (CurveChart.of_loss, True), (CurveChart.of_quality, False):
        long, short = paint_axes(PAGE.canvas(), PAGE, BOX, runs).pixels
        np.testing.assert_allclose(long[1], (long[0] + long[2]) / 2)  # The loss is logarithmic.
        np.testing.assert_allclose(short, [(long[0, 0], long[1, 1]), long[1]])
        assert (long[2, 1] > long[0, 1]) == falls

    picture = painted(lambda on: paint_curves(on, PAGE, BOX, runs), [RED, GREEN])
    for half, slope in ((0, 0, 720, 250), 1), ((0, 250, 720, 540), -1):
        long, short = (near(picture.crop(half), color, 100) for color in (RED, GREEN))
        assert np.corrcoef(long.T)[0, 1] * slope > 0.99
        assert np.ptp(long[:, 0]) > 300
        assert np.ptp(short, axis=0) == pytest.approx([np.ptp(long[:, 0]) / 2, 0], abs=3)


def test_each_unit_is_painted_in_its_tile_on_its_own_scale():
    top, left = np.array([[1, 1], [-1, -1]]), np.array([[1, -1], [1, -1]])
    maps = [np.dstack([top, 0.001 * left]), np.dstack([-top])]
    panel = UnitsPanel(PAGE, BOX, {"first": 2, "second": 1})
    picture = painted(lambda on: panel.paint(on, maps), (), map_colors(PAGE))
    tiles = [tile for layer in panel.tiles for tile in layer]
    for tile, signs in zip(tiles, [top, left, -top], strict=True):
        quarters = np.array(picture.crop(tile).resize((2, 2), 0))
        np.testing.assert_array_equal(quarters, np.where(signs[..., None] > 0, POSITIVE, NEGATIVE))


def test_the_caption_shows_its_words_and_marks_its_layer():
    box = BOX._replace(bottom=BOX.top + caption_height(PAGE))

    def picture(name="Layer", detail="3 units", depth=1, marks_wires=True):
        caption = Caption(name, "tanh", detail, "", depth, marks_wires)
        return painted(lambda on: paint_caption(on, PAGE, box, caption, [2, 3, 2]))

    assert picture() != picture(name="Block")
    assert picture() != picture(detail="4 units")
    assert picture() != picture(marks_wires=False)
    marked = [where(picture(depth=depth).crop((600, 0, 720, 540)), THEME.ink) for depth in range(3)]
    assert np.diff([pixels[:, 0].mean() for pixels in marked]).min() > 15
    gaps = [(np.diff(np.unique(pixels[:, 1])) > 1).sum() for pixels in marked]
    assert gaps == [1, 2, 1]  # Between 2, 3 and 2 units.


def test_stages_stand_side_by_side():
    diagonal = np.array([(-1.0, -1.0), (1.0, 1.0)])
    activations = Activations.recorded({"input": diagonal, "negated": -diagonal})
    picture = painted(lambda on: paint_stages(on, PAGE, BOX, Warp.of(activations, DOTS, PAGE.view)))
    for half, direction in ((0, 0, 500, 540), [1, -1]), ((500, 0, 720, 540), [-1, 1]):
        first, second = (where(picture.crop(half), color).mean(axis=0) for color in DOTS.colors)
        assert ((second - first) * direction).min() > 100
