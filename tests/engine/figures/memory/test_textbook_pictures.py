"""The phase diagram, the landscape, the histogram, and the view's own words."""

import io

import numpy as np
import pytest
from PIL import Image

from neuroreel_engine.drawing.canvas import Canvas
from neuroreel_engine.drawing.chart import Chart
from neuroreel_engine.drawing.theme import THEMES
from neuroreel_engine.figures.memory import landscape_pictures
from neuroreel_engine.figures.memory.panels.relief import Relief
from neuroreel_engine.figures.memory.panels.sweep_map import map_colors
from tests.engine.hopfield.running import frames, job, random_patterns, stored, values

LIGHT = THEMES["light"]
PHASES = {
    "patterns": {"name": "random", "units": 256},
    "rule": "hebb",
    "dynamics": {"update": "async", "max_steps": 10},
    "over": {"parameter": "temperature", "values": [1.2, 0.1, 0.65]},
    "and_over": {"parameter": "load", "values": [0.02, 0.3]},
    "trials": 1,
}


def record(monkeypatch, owner, name):
    """List the arguments and the value of each call."""
    calls, original = [], getattr(owner, name)

    def recorded(*arguments, **keywords):
        calls.append((arguments, value := original(*arguments, **keywords)))
        return value

    monkeypatch.setattr(owner, name, recorded)
    return calls


@pytest.fixture
def words(monkeypatch):
    calls = record(monkeypatch, Canvas, "text")

    def draw(kind, output, **fields):
        calls.clear()
        job(kind, outputs=[output], **fields)
        return [arguments[3] for arguments, _ in calls]

    return draw


def drawn(monkeypatch, kind, output, **fields):
    """Return the result, and a function from the chart's values to the color there."""
    charts = record(monkeypatch, Chart, "paint")
    made = job(kind, outputs=[output], **fields)
    picture, chart = frames(made.artifacts[output])[-1][0], charts[0][1]
    return made.result, lambda x, y: tuple(
        picture[tuple(chart.place(x, y)[0, ::-1].astype(int))].tolist()
    )


@pytest.mark.parametrize("output", ["sweep.png", "sweep.gif"])
def test_the_phase_diagram_shows_each_score_and_the_boundary(monkeypatch, output):
    result, color_at = drawn(monkeypatch, "sweep", output, **PHASES)
    assert {0, 1} <= {point.retrieved_share for point in result.curve}
    for point in result.curve:
        expected = map_colors(LIGHT)[round(40 * point.retrieved_share)]
        assert color_at(point.and_value - 0.1, point.value - 0.15) == expected
    assert color_at(0.1367, 0.05) == pytest.approx(LIGHT.color(0), abs=40)


def test_the_histogram_has_the_share_of_each_number_of_errors(monkeypatch):
    fields = {"patterns": random_patterns(18, 100), "rule": "hebb", "cues": {"per_pattern": 5}}
    result, color_at = drawn(monkeypatch, "recall", "errors.png", **fields)
    wrong = np.array([run.wrong_units for run in result.recalls])
    assert 10 < wrong.max() < 50
    for count in set(wrong.tolist()):
        share = (wrong == count).mean()
        assert color_at(count, share - 0.005) in LIGHT.series[:2]
        assert color_at(count, share + 0.005) not in LIGHT.series[:2]


def test_the_overlap_chart_ends_on_each_last_overlap(monkeypatch):
    result, color_at = drawn(monkeypatch, "recall", "overlap.png", cues={"random": 1})
    (run,) = result.recalls
    assert color_at(run.steps, run.overlap[-1]) == color_at(0, run.overlap[0]) == LIGHT.color(0)


def test_captions_name_the_pattern_that_came_back(words):
    cues = values(stored().reshape(3, 25)[[2]])
    assert "settled on C" in words("recall", "recall.png", cues=cues)
    assert not any("exact" in text for text in words("recall", "recall.gif", cues=cues))
    assert "C, not B" in words("recall", "recall.png", cues=cues | {"sources": [1]})


def test_a_mixture_stands_beside_its_parents(words):
    patterns = random_patterns(5, 400)
    a, _, b, c, _ = stored(patterns=patterns).reshape(5, -1)
    cues = values([np.sign(a - b + c)])
    texts = words("recall", "recall.png", patterns=patterns, rule="hebb", cues=cues)
    assert {"Mixture", "Parents", "#0", "−#2", "#3"} <= set(texts)
    cues = values([np.sign(a - b + c), a])
    texts = words("recall", "recall.png", patterns=patterns, rule="hebb", cues=cues)
    assert {"mixture", "its parents", "#0", "−#2", "#3"} <= set(texts)


def test_the_landscapes_legend_has_the_colors_of_the_map(monkeypatch):
    headings = record(monkeypatch, landscape_pictures, "paint_heading")
    maps = record(monkeypatch, Relief, "shaded")
    job("recall", patterns=random_patterns(3, 256), rule="hebb", outputs=["landscape.png"])
    legend = {name: color for name, color, *_ in headings[0][0][3]}
    picture = maps[-1][1].astype(int)
    middle = picture[len(picture) // 2, picture.shape[1] // 2]
    assert np.abs(middle - legend["mixture"]).max() < 25


def test_the_landscape_marks_the_patterns_that_do_not_hold(words):
    fields = {"patterns": {"name": "mnist", "digits": [0, 1, 2, 3]}}
    assert words("recall", "landscape.png", rule="hebb", **fields).count("unstable") == 4
    assert "unstable" not in words("recall", "landscape.png", **fields)


@pytest.mark.parametrize("count", [1, 2, 9])
@pytest.mark.parametrize("view", [{"width": 160, "height": 120}, {"text_scale": 3}])
def test_any_landscape_can_be_drawn(count, view):
    outputs = ["landscape.gif", "landscape.svg"]
    made = job("recall", patterns=random_patterns(count, 9), view=view, outputs=outputs)
    assert frames(made.artifacts["landscape.gif"])


@pytest.mark.parametrize(
    ("kind", "output"),
    [("recall", "recall.gif"), ("recall", "landscape.png"), ("sweep", "sweep.gif")],
)
def test_the_facts_can_be_dropped_or_replaced(words, kind, output):
    def texts(captions):
        return " ".join(words(kind, output, patterns={"name": "letters"}, view=captions))

    assert all(fact in texts({}) for fact in ("3 patterns of 25 units", "T = 0"))
    assert "units" not in texts({"captions": False}).replace("units flipped", "")
    own = texts({"captions": ["Before", "After"]})
    assert ("Before" in own, "After" in own) == (output.endswith("gif"), True)


def test_class_names_rename_the_patterns_in_pictures(words):
    view = {"class_names": {"A": "Ay"}}
    assert "Ay" in words("train", "patterns.png", view=view)
    assert "Ay" in words("recall", "recall.png", view=view)
    assert "Old" in words("sweep", "sweep.png", view={"class_names": {"hebb": "Old"}})


def test_a_figure_can_be_transparent_and_an_animation_can_hold():
    view = {"transparent": True, "hold_ms": 7000}
    made = job("recall", view=view, outputs=["landscape.png", "landscape.gif", "recall.gif"])
    assert Image.open(io.BytesIO(made.artifacts["landscape.png"])).getpixel((0, 0))[3] == 0
    assert [frames(made.artifacts[f"{n}.gif"])[-1][1] for n in ("landscape", "recall")] == [
        7000
    ] * 2
