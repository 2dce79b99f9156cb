"""The plain data of each figure and animation is right, and its marks are in the finished file."""

import numpy as np
import pytest
from scipy import ndimage

from neuroreel_engine.drawing.chart import Chart
from neuroreel_engine.drawing.theme import THEMES
from neuroreel_engine.figures.memory.panels.heat_map import heat_map_colors
from neuroreel_engine.figures.memory.panels.tiles import TwoToneTiles
from neuroreel_engine.figures.memory.stored_figures import (
    weights_heat_map,
)
from tests.engine.figures.warp.texts import written
from tests.engine.hopfield.running import frames, job, stored, values

LIGHT = THEMES["light"]
GREEN, BLUE = (0, 255, 0), (0, 0, 255)
VIEW = {"colors": ["#00ff00", "#0000ff"]}
LETTERS = stored().astype(int)
OFF = TwoToneTiles((5, 5), LIGHT).colors[0]


@pytest.fixture
def charts(monkeypatch):
    """Record each chart as it is painted, to find where its data should be."""
    found, paint = [], Chart.paint

    def record(*arguments):
        found.append(paint(*arguments))
        return found[-1]

    monkeypatch.setattr(Chart, "paint", record)
    return found


@pytest.fixture
def texts(monkeypatch):
    return written(monkeypatch)


def draw(kind, name, **fields):
    """Return the result, and the frames of one picture."""
    made = job(kind, outputs=[name], **fields)
    return made.result, [picture for picture, _ in frames(made.artifacts[name])]


def where(picture, *colors):
    return np.any([(picture == color).all(axis=-1) for color in colors], axis=0)


def cells_of(picture, colors, side):
    """Find the large squares of these colors, in reading order, and read side × side cells."""
    solid = ndimage.binary_opening(where(picture, *colors), iterations=2)
    regions = ndimage.find_objects(ndimage.label(ndimage.binary_closing(solid, iterations=2))[0])
    squares = [picture[at] for at in regions if min(picture[at].shape[:2]) > 30]
    near_corners = (np.arange(side) + 0.3) / side  # a cell may have text in its middle
    return [
        square[np.ix_(*((near_corners * size).astype(int) for size in square.shape[:2]))]
        for square in squares
    ]


def tiles_of(picture):
    """Read each 5 × 5 tile: +1 for a unit that is on, −1 for one that is off, doubled if wrong."""
    legend = dict(TwoToneTiles((5, 5), LIGHT).legend(wrong=True, hidden=False))
    codes = {LIGHT.ink: 1, OFF: -1, legend["wrongly on"]: 2, legend["wrongly off"]: -2}
    read = np.array(cells_of(picture, codes, 5))
    return sum(code * where(read, color) for color, code in codes.items())


def shows(picture, chart, xs, ys, color):
    across, down = chart.place(xs, ys).astype(int).T
    return bool((picture[down, across] == color).all())


def damaged_b():
    """Return the letter B, and a cue with one unit wrongly on: plain, and as it is marked."""
    cue, marked = LETTERS[1].copy(), LETTERS[1].copy()
    cue[0, 4], marked[0, 4] = 1, 2
    return LETTERS[1], cue, marked


def test_the_patterns_figure_shows_each_pattern():
    _, (picture,) = draw("train", "patterns.png")
    assert np.array_equal(tiles_of(picture), LETTERS)


def test_the_scale_of_the_weights_leaves_out_a_few_strong_ones():
    weights = np.full((40, 40), -0.5)
    weights[0, 1] = weights[1, 0] = 100
    heat_map = weights_heat_map(weights)
    assert (heat_map.low, heat_map.high) == (-0.5, 0.5)


def test_the_weights_figure_shows_hebbs_matrix():
    rows = LETTERS.reshape(3, 25)
    weights, colors = rows.T @ rows / 3 - np.eye(25), heat_map_colors(LIGHT)
    _, (picture,) = draw("train", "weights.png", rule="hebb")
    (cells,) = cells_of(picture, colors, 25)
    assert np.array_equal(cells, np.array(colors)[np.round(50 + 50 * weights).astype(int)])


def test_the_overlaps_figure_shows_and_writes_each_overlap(texts):
    rows = np.int8([[1, 1, 1, 1, 1], [1, 1, 1, 1, -1], [1, 1, -1, -1, -1]])
    overlaps = np.array([[1, 0.6, -0.2], [0.6, 1, 0.2], [-0.2, 0.2, 1]])
    _, (picture,) = draw("train", "overlaps.png", patterns=values(rows))
    colors = heat_map_colors(LIGHT)
    (cells,) = cells_of(picture, colors, 3)
    assert np.array_equal(cells, np.array(colors)[np.round(50 + 50 * overlaps).astype(int)])
    assert "1 0.6 −0.2 0.6 1 0.2 −0.2 0.2 1" in " ".join(texts)


@pytest.mark.parametrize("last", [0, 0.9])
def test_only_a_true_copy_has_the_overlap_1(texts, last):
    row = [0, 1] * 1000
    draw("train", "overlaps.png", patterns={"values": [row, row, [*row[:-1], last]]})
    assert "1 1 0.99 1 1 0.99 0.99 0.99 1" in " ".join(texts)


def test_every_row_of_overlaps_is_named_although_the_columns_are_too_narrow(texts):
    result, _ = draw("train", "overlaps.png", patterns={"name": "photos", "shape": [32, 32]})
    assert " ".join(result.labels) in " ".join(texts)


def test_the_recall_figure_marks_what_is_still_wrong():
    # A threshold above every field turns all units off.
    letter = LETTERS[1]
    fields = {"patterns": values([letter.ravel()]), "cues": {"noise": 0}}
    _, (picture,) = draw("recall", "recall.png", dynamics={"threshold": 100}, **fields)
    assert np.array_equal(tiles_of(picture), [letter, letter, np.where(letter > 0, -2, -1)])


def test_the_steps_figure_shows_each_state_with_its_energy(texts):
    letter, cue, marked = damaged_b()
    _, (picture,) = draw(
        "recall",
        "steps.png",
        rule="hebb",
        patterns=values([letter.ravel()]),
        cues=values([cue.ravel()]),
    )
    assert np.array_equal(tiles_of(picture), [marked, letter])
    # With one pattern, E = −(overlap² − N) / 2.
    assert [text for text in texts if text.startswith("E ")] == ["E = −252", "E = −300"]


@pytest.mark.parametrize("update", ["sync", "async"])
def test_the_recall_animation_goes_from_the_cue_to_the_result(update):
    letter, cue, marked = damaged_b()
    fields = {"cues": values([cue.ravel()]), "dynamics": {"update": update}}
    _, pictures = draw("recall", "recall.gif", **fields)
    assert np.array_equal([*tiles_of(pictures[0]), *tiles_of(pictures[-1])], [marked, letter])


def test_a_sync_step_fades_from_one_state_to_the_next():
    _, cue, _ = damaged_b()
    _, pictures = draw("recall", "recall.gif", cues=values([cue.ravel()]))
    distance = ndimage.distance_transform_cdt(where(pictures[0], LIGHT.alarm))
    middle = np.unravel_index(distance.argmax(), distance.shape)
    assert len({tuple(picture[middle]) for picture in pictures}) == 5


@pytest.mark.parametrize("name", ["energy.png", "recall.gif"])
def test_each_energy_is_on_its_cues_curve(charts, name):
    fields = {"patterns": {"name": "mnist", "digits": [0, 1]}, "view": VIEW}
    result, pictures = draw("recall", name, rule="hebb", **fields)
    assert all(recall.steps for recall in result.recalls)
    # The last curve is on top, so it is whole. The other may be covered, except where it starts.
    first, last = (np.array(recall.energy) for recall in result.recalls)
    steps = np.arange(0, len(last) - 0.9, 0.5)
    assert shows(pictures[-1], *charts, steps, np.interp(steps, range(len(last)), last), BLUE)
    assert shows(pictures[-1], *charts, 0, first[0], GREEN)


def test_the_sweep_figure_shows_both_scores_of_each_rule(charts):
    over = {"values": [0.45, 0.1, 0.4]}
    result, (picture,) = draw("sweep", "sweep.png", over=over, view=VIEW)
    for chart, score in zip(charts, ["retrieved_share", "overlap"], strict=True):
        for rule, color in [("hebb", GREEN), ("projection", BLUE)]:
            points = [(p.value, getattr(p, score)) for p in result.curve if p.rule == rule]
            xs, ys = np.transpose(sorted(points))
            assert shows(picture, chart, [*xs, xs[:2].mean()], [*ys, ys[:2].mean()], color)


def test_the_sweep_figures_band_is_the_spread_of_the_trials(charts):
    result, (picture,) = draw("sweep", "sweep.png", rule="projection", over={"values": [0.4, 0.45]})
    points = [(p.value, p.exact_share, p.exact_spread) for p in result.curve]
    x, mean, spread = np.mean(points, axis=0)
    assert not shows(picture, charts[0], x, mean - 0.75 * spread, LIGHT.background)
    assert shows(picture, charts[0], x, mean - 1.25 * spread, LIGHT.background)


def test_the_sweep_figure_rings_the_best_threshold(charts):
    over = {"parameter": "threshold", "values": [-5, 0, 5]}
    result, (picture,) = draw("sweep", "sweep.png", rule="projection", over=over, view=VIEW)
    assert result.best == {"projection": 0}
    x, y = charts[1].place(0, result.curve[1].wrong_share)[0]
    assert picture[[int(y), int(y - 4.5)], int(x)].tolist() == [list(LIGHT.background), list(GREEN)]


@pytest.mark.parametrize("name", ["sweep.png", "sweep.gif"])
def test_hebbs_limit_is_dashed_at_its_load(charts, name):
    over = {"parameter": "load", "values": [0.05, 0.2]}
    _, pictures = draw("sweep", name, rule="hebb", over=over, trials=1)
    chart = charts[0]
    column = pictures[0][chart.box.top : chart.box.bottom, int(chart.place(0.138, 0)[0, 0])]
    assert np.count_nonzero(np.diff(where(column, LIGHT.background))) > 0.15 * len(column)


def test_the_sweep_animation_shows_each_values_recall_and_point(charts):
    # Noise 1 makes the negative of the pattern, which Hebb's rule keeps.
    letter, over = LETTERS[1], {"values": [1, 0]}
    fields = {"patterns": values([letter.ravel()]), "rule": "hebb", "view": VIEW}
    _, (first, last) = draw("sweep", "sweep.gif", over=over, **fields)
    assert np.array_equal(tiles_of(first), [letter, letter, letter])
    assert np.array_equal(tiles_of(last), [letter, -letter, -2 * letter])
    assert shows(first, *charts, 0, 1, GREEN)
    assert not shows(first, *charts, 1, 0, GREEN)
    assert shows(last, *charts, [0, 0.5, 1], [1, 0.5, 0], GREEN)


@pytest.mark.parametrize(
    ("kind", "name", "expected"),
    [
        ("train", "patterns.png", ["A B C"]),
        ("train", "weights.png", ["0 0 12 12 24 24"]),
        ("train", "overlaps.png", ["A B C A B C"]),
        ("recall", "recall.png", ["Stored Cue Result", "A exact B exact C exact"]),
        ("recall", "steps.png", ["A B C", "Cue Step 1"]),
        ("recall", "recall.gif", ["A B C", "1 Step"]),  # a counter is written from the right
        ("sweep", "sweep.gif", ["Stored Cue Hebb Projection", "% 0 5 Noise"]),
    ],
)
def test_rows_columns_and_frames_are_named(texts, kind, name, expected):
    draw(kind, name, patterns={"name": "letters"})
    for words in expected:
        assert words in " ".join(texts)
