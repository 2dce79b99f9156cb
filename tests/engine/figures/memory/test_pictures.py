from itertools import combinations

import numpy as np
import pytest
from scipy import ndimage

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.canvas import Canvas
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.surface import ALIGNMENT
from neuroreel_engine.drawing.text import text_width
from neuroreel_engine.drawing.theme import THEMES
from neuroreel_engine.figures.memory.panels.tiles import TwoToneTiles, marks
from neuroreel_engine.specs.view import View
from tests.engine.hopfield.running import (
    EXAMPLES,
    SIX_DIGITS,
    example,
    frames,
    job,
    random_patterns,
    run,
    stored,
    values,
)

LIGHT = THEMES["light"]
FIGURES = {
    "train": ["patterns.png", "weights.png", "overlaps.png"],
    "recall": ["recall.png", "steps.png", "energy.png"],
    "sweep": ["sweep.png"],
}
LONG = "とても長い題名 and a very long title " * 5


def area(picture, color):
    return int((picture == color).all(axis=-1).sum())


def animation(**fields):
    return frames(job("recall", outputs=["recall.gif"], **fields).artifacts["recall.gif"])


@pytest.mark.parametrize(
    "name",
    [path.stem for path in sorted(EXAMPLES.glob("*.json")) if b'"hopfield.' in path.read_bytes()],
)
def test_an_example_makes_its_outputs_with_the_same_bytes_each_time(name):
    spec = example(name)
    made = run(spec)
    assert set(spec.get("outputs", ())) <= set(made.artifacts)
    assert made == run(spec)


def test_the_figure_shows_the_stored_pattern_the_cue_and_the_result():
    letter = stored()[1]
    cue = letter.copy()
    cue[0, 4] = 1
    made = job(
        "recall",
        patterns=values([letter.ravel()]),
        cues=values([cue.ravel()]),
        outputs=["recall.png"],
    )
    ((picture, _),) = frames(made.artifacts["recall.png"])
    ink, panel = ((picture == color).all(axis=-1) for color in (LIGHT.ink, (239, 239, 240)))
    solid = ndimage.binary_closing(ndimage.binary_opening(ink | panel, iterations=3), iterations=2)
    tiles = [ink[place] for place in ndimage.find_objects(ndimage.label(solid)[0])]
    read = [
        tile[len(tile) // 10 :: len(tile) // 5, len(tile) // 10 :: len(tile) // 5] for tile in tiles
    ]
    assert np.array_equal(read, np.array([letter, cue, letter]) > 0)


def test_async_units_are_mended_a_few_at_a_time_within_one_step():
    shown = animation(patterns=SIX_DIGITS | {"digits": [3]}, dynamics={"update": "async"})
    wrong = [area(picture[:480], LIGHT.alarm) for picture, _ in shown]  # above the legend
    assert wrong == sorted(wrong, reverse=True)
    assert len(set(wrong)) > 25
    assert wrong[-1] == 0


def test_the_energy_curve_grows_and_the_animation_rests_at_both_ends():
    shown = animation(patterns=SIX_DIGITS | {"digits": [3]}, view={"colors": ["#00ff00"]})
    curve = [area(picture, (0, 255, 0)) for picture, _ in shown]
    assert curve[0] < curve[len(curve) // 2] < curve[-1]
    assert min(shown[0][1], shown[-1][1]) >= 1000


def test_a_hidden_half_is_gray_until_it_is_filled_in():
    shown = animation(patterns=SIX_DIGITS | {"digits": [3]}, cues={"hide": "left"})
    assert area(shown[0][0], LIGHT.grid) > 30_000 > 1000 > area(shown[-1][0], LIGHT.grid)


def test_a_long_run_makes_a_short_animation():
    dynamics = {"temperature": 0.5, "max_steps": 1000}
    assert 100 < len(animation(dynamics=dynamics, view={"width": 320, "height": 240})) <= 151


def test_one_wrong_unit_still_shows_in_a_shrunken_picture():
    page, state = Page(View()), np.ones(512 * 512, np.int8)
    tiles = TwoToneTiles((512, 512), page.theme)
    canvas = page.canvas(fills=tiles.colors)
    state[1000] = -1
    tiles.paint(canvas, Box(0, 0, 60, 60), marks(state, np.abs(state)))
    assert area(canvas.palette.colors[canvas.pixels], LIGHT.alarm) == 1


def test_the_threshold_animation_pauses_longest_at_the_best_value():
    made = run(example("classic-thresholds"))
    durations = [duration for _, duration in frames(made.artifacts["sweep.gif"])]
    assert len(durations) == 80
    assert np.argmax(durations) == made.result.best["centered_hebb"]


def test_a_rule_without_weights_draws_overlaps_instead():
    chosen = run({"kind": "hopfield.train", "patterns": {"name": "mnist", "per_digit": 20}})
    named = run({"kind": "hopfield.train", "rule": "dense"})
    assert (
        set(chosen.artifacts)
        == set(named.artifacts)
        == {"patterns.png", "overlaps.png", "memory.npz"}
    )
    assert any("has no weights" in note for note in chosen.result.notes)


@pytest.mark.parametrize(
    ("kind", "stem"), [("train", "weights"), ("recall", "steps"), ("sweep", "sweep")]
)
def test_figures_come_as_vectors_too(kind, stem):
    made = job(kind, outputs=[f"{stem}.svg", f"{stem}.pdf"], view={"title": "$x^$ <b>"}).artifacts
    assert b"<svg" in made[f"{stem}.svg"]
    assert b"<b>" not in made[f"{stem}.svg"]
    assert made[f"{stem}.pdf"].startswith(b"%PDF")


def test_a_character_without_a_glyph_is_named():
    made = job("recall", outputs=["recall.png", "energy.png"], view={"title": "\U0001f9e0"})
    assert sum("U+1F9E0" in note for note in made.result.notes) == 1


@pytest.fixture
def written(monkeypatch):
    """Record each text as it is painted, with its bounds and the pixels that it went on."""
    texts, paint = [], Canvas.text

    def record(canvas, x, y, text, color, size, align="left", bold=False):
        width = text_width(text, size, bold)
        left = x - ALIGNMENT[align] * width
        texts.append((canvas.pixels, text, (left, y - size / 2, left + width, y + size / 2)))
        paint(canvas, x, y, text, color, size, align, bold)

    monkeypatch.setattr(Canvas, "text", record)
    return texts


def test_a_sample_is_stated_and_holds_a_failure(written):
    made = job("recall", rule="hebb", cues={"per_pattern": 200}, outputs=["recall.png"])
    texts = [text for _, text, _ in written]
    shown = sum(text.startswith("E ") for text in texts) // 3
    assert made.result.exact > 580
    assert texts.count("exact") == shown - 1
    assert any(text.startswith(f"{shown} of 600 cues shown") for text in texts)
    assert f"recall.png shows {shown} of 600 cues." in made.result.notes


def test_every_energy_on_a_figure_is_worded_alike(written):
    job("recall", patterns={"name": "mnist"}, rule="hebb", outputs=["recall.png"])
    prefixes = [text.partition("−")[0] for _, text, _ in written if "−" in text]
    assert len(prefixes) == 3 * sum(text == "spurious" for _, text, _ in written) >= 18
    assert len(set(prefixes)) == 1


def test_no_frame_says_that_nothing_is_wrong_while_red_shows(written):
    job("recall", outputs=["recall.gif"])
    pictures = [pixels for pixels, text, _ in written if text == "0 wrong"]
    clean = next(pixels for pixels, text, _ in written if text == "exact")
    tiles = slice(130, 250)
    assert pictures
    assert all(np.array_equal(pixels[tiles], clean[tiles]) for pixels in pictures)


def test_hebbs_limit_is_marked_only_beside_hebbs_rule(written):
    for rule in ("hebb", "storkey"):
        over = {"parameter": "load", "values": [0.1, 0.2]}
        job("sweep", rule=rule, over=over, trials=1, outputs=["sweep.png"])
    assert sum("0.138" in text for _, text, _ in written) == 1


@pytest.mark.parametrize("size", [(320, 240), (720, 540), (1920, 1080), (400, 700)])
@pytest.mark.parametrize(
    "patterns",
    [
        {"name": "letters"},
        {"name": "mnist", "per_digit": 4},
        {"text": "A猫", "shape": [60, 12]},
        random_patterns(5, 211),
    ],
    ids=["few", "many", "tall", "one row"],
)
def test_no_text_overlaps_another_or_leaves_the_picture(written, size, patterns):
    view = {"width": size[0], "height": size[1], "title": LONG}
    for kind, names in FIGURES.items():
        over = {"over": {"parameter": "threshold", "values": [0, 2.5]}} if kind == "sweep" else {}
        for name in names + [f"{kind}.gif"] * (kind != "train"):
            written.clear()
            job(kind, patterns=patterns, rule="hebb", view=view, outputs=[name], **over)
            # A animation's last frame holds what stands still and what was painted on that frame.
            ends = written[0][0], written[-1][0]
            boxes = [
                (text, box) for on, text, box in written if text and any(on is end for end in ends)
            ]
            for text, (left, top, right, bottom) in boxes:
                assert 0 <= left < right <= size[0], (name, text)
                assert 0 <= top < bottom <= size[1], (name, text)
            for (one, a), (other, b) in combinations(boxes, 2):
                apart = a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
                assert apart, (name, one, other)


@pytest.mark.parametrize("size", [(160, 120), (160, 1000), (1000, 120)])
@pytest.mark.parametrize("shape", [(1, 1), (300, 1), (2, 300)])
def test_odd_pages_and_shapes_still_draw(size, shape):
    rows = np.random.default_rng(0).integers(2, size=(30, shape[0] * shape[1]))
    for kind, names in FIGURES.items():
        made = job(
            kind,
            patterns=values(rows) | {"shape": shape},
            rule="hebb",
            view={"width": size[0], "height": size[1]},
            outputs=names + [f"{kind}.gif"] * (kind != "train"),
            **{"over": {"values": [0.1]}} if kind == "sweep" else {},
        )
        pictures = [
            frames(data)[-1][0] for name, data in made.artifacts.items() if name != "memory.npz"
        ]
        assert {picture.shape for picture in pictures} == {(size[1], size[0], 3)}
