"""Each panel, given plain data and a box: the data reaches the right pixels, and no others."""

import numpy as np
import pytest

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.chart import Axis
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.figures.memory.panels import heat_map, tiles
from neuroreel_engine.figures.memory.panels.energy_chart import paint_energy_chart
from neuroreel_engine.figures.memory.panels.pattern_gallery import paint_gallery
from neuroreel_engine.figures.memory.panels.sweep_chart import SweepCurves, paint_sweep_chart
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.specs.view import View

PAGE = Page(View())
THEME = PAGE.theme
BOX = Box(200, 100, 680, 500)
GREEN, BLUE = (0, 255, 0), (0, 0, 255)


def painted(paint, fills=()):
    """Return the RGB picture, and what the panel returned. It must stay within the box."""
    canvas = PAGE.canvas([GREEN, BLUE, THEME.alarm], fills)
    returned = paint(canvas)
    picture = canvas.palette.colors[canvas.pixels]
    outside = picture.copy()
    outside[BOX.top - 2 : BOX.bottom + 2, BOX.left - 2 : BOX.right + 2] = THEME.background
    assert (outside == THEME.background).all()
    return picture, returned


def color_at(picture, x, y):
    return tuple(picture[int(y), int(x)].tolist())


def color_in_chart(picture, chart, x, y):
    return color_at(picture, *chart.place(x, y)[0])


def area_around(picture, chart, x, y, color):
    left, top = (chart.place(x, y)[0] - 8).astype(int)
    return (picture[top : top + 17, left : left + 17] == color).all(axis=-1).sum()


def test_units_are_marked_against_their_targets():
    states, targets = np.int8([-1, 0, 1, -1, 1]), np.int8([-1, 1, 1, 1, -1])
    plain = [tiles.OFF, tiles.HIDDEN, tiles.ON]
    assert tiles.marks(states).tolist() == [*plain, tiles.OFF, tiles.ON]
    assert tiles.marks(states, targets).tolist() == [*plain, tiles.WRONGLY_OFF, tiles.WRONGLY_ON]


def test_a_tile_shows_each_mark_in_the_color_of_its_legend():
    painter = tiles.TwoToneTiles((2, 2), THEME)
    marks = np.int8([tiles.ON, tiles.HIDDEN, tiles.WRONGLY_OFF, tiles.WRONGLY_ON])
    picture, _ = painted(lambda canvas: painter.paint(canvas, BOX, marks), painter.colors)
    legend = dict(painter.legend(wrong=True, hidden=True))
    seen = [color_at(picture, x, y) for y in (200, 400) for x in (300, 600)]
    assert seen == [THEME.ink, legend["hidden"], legend["wrongly off"], legend["wrongly on"]]
    assert len(set(seen)) == 4


def test_only_an_unstable_pattern_is_outlined():
    patterns = PatternSet.numbered(np.int8([[1, 1, 1, 1], [-1, -1, -1, -1]]))
    painter, stable = tiles.TwoToneTiles(patterns.shape, THEME), np.array([True, False])

    def paint(canvas):
        def paint_tile(box, index):
            painter.paint(canvas, box, tiles.marks(patterns.states[index]))

        return paint_gallery(canvas, PAGE, BOX, painter.shape, paint_tile, patterns.labels, stable)

    picture, (shown, labels) = painted(paint, painter.colors)
    ink, red = (np.argwhere((picture == c).all(axis=-1)) for c in (THEME.ink, THEME.alarm))
    assert (shown.tolist(), labels) == ([0, 1], ["#0", "#1"])
    assert len(ink) > 30_000
    assert len(red) > 700
    assert np.quantile(ink[:, 1], 0.99) < red[:, 1].min()


def test_a_heat_map_colors_each_cell_as_its_color_bar_does():
    colors = heat_map.heat_map_colors(THEME)
    data = heat_map.HeatMap(np.array([[0, 2], [-5, 1.0]]), -2, 2)
    picture, cells = painted(
        lambda canvas: heat_map.paint_heat_map(canvas, PAGE, BOX, data, margin=20), colors
    )
    quarters = (0.25, 0.75)
    seen = [
        color_at(picture, cells.left + x * cells.width, cells.top + y * cells.height)
        for y in quarters
        for x in quarters
    ]
    assert seen == [colors[50], colors[100], colors[0], colors[75]]
    rows = cells.center[1], cells.top, cells.bottom - 1, cells.top + 0.252 * cells.height
    assert [color_at(picture, cells.right + PAGE.gap + 2, y) for y in rows] == seen


def test_an_energy_curve_joins_a_dot_at_each_step_and_ends_in_a_large_one():
    curves = [np.array([0, -6, -8.0]), np.array([-9, -10.0])]
    picture, chart = painted(
        lambda canvas: paint_energy_chart(canvas, PAGE, BOX, curves, [GREEN, BLUE])
    )
    assert color_in_chart(picture, chart, 0.5, -3) == GREEN
    assert color_in_chart(picture, chart, 0.5, -9.5) == BLUE
    line, dot, end = (
        area_around(picture, chart, *at, GREEN) for at in [(1.5, -7), (1, -6), (2, -8)]
    )
    assert 0 < line < dot - 5
    assert end > dot + 5


@pytest.fixture(scope="module")
def sweep_chart():
    curves = SweepCurves(
        x=Axis(-0.1, 1.1),
        y=Axis(-0.1, 1.1),
        values=np.array([0, 0.5, 1]),
        means=np.array([[0.9, 0.7, 0.5], [0.1, 0.1, 0.3]]),
        deviations=np.array([[0.08] * 3, [0] * 3]),
        limit=0.85,
        best=[(1, 0.5), (0, 0.1)],
    )
    return painted(lambda canvas: paint_sweep_chart(canvas, PAGE, BOX, curves, [GREEN, BLUE]))


def test_a_sweep_curve_joins_a_dot_at_each_mean(sweep_chart):
    assert color_in_chart(*sweep_chart, 0.25, 0.8) == GREEN
    assert color_in_chart(*sweep_chart, 0.25, 0.1) == BLUE
    line, dot = (area_around(*sweep_chart, *at, GREEN) for at in [(0.25, 0.8), (0.5, 0.7)])
    assert dot > line + 10


def test_a_band_spans_one_deviation_on_each_side(sweep_chart):
    tinted = [
        color_in_chart(*sweep_chart, 0.25, y) != THEME.background
        for y in (0.7, 0.74, 0.86, 0.9, 0.14)
    ]
    assert tinted == [False, True, True, False, False]


def test_the_best_value_has_a_ring(sweep_chart):
    picture, chart = sweep_chart
    x, y = chart.place(0, 0.1)[0]
    assert (color_at(picture, x, y), color_at(picture, x, y - 4.5)) == (THEME.background, BLUE)


def test_the_limit_is_a_dashed_line(sweep_chart):
    picture, chart = sweep_chart
    column = picture[chart.box.top : chart.box.bottom, int(chart.place(0.85, 0)[0, 0])]
    assert np.count_nonzero(np.diff((column == THEME.background).all(axis=-1))) > 50
