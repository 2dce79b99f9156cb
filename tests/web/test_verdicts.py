"""The page's words and colors are as true as the engine's own."""

import re
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect

from tests.web.visitor import CUES, DATA, PATTERNS, SAMPLES, link

TITLE = "Width 3 lifts the disc out of the ring"


def test_an_examples_title_goes_when_its_settings_change_but_the_users_own_stays(studio):
    visitor = studio()
    with visitor.submitting():
        visitor.shown(".example").filter(has_text=TITLE).click()
    visitor.unfold("Picture")
    title = visitor.find("textbox", "Title")
    visitor.find("spinbutton", "Width").fill("400")
    expect(title).to_have_value(TITLE)

    visitor.find("spinbutton", "Units in layer 1").fill("2")
    expect(title).to_have_value("")
    job = visitor.run()
    assert (job["result"]["verdict"], job["spec"]["view"]["title"]) == ("not_separated", None)

    visitor.click("Undo")
    expect(title).to_have_value(TITLE)
    visitor.choose(DATA, "Table")
    visitor.drop({"clean.csv": (SAMPLES / "tables/clean.csv").read_bytes()})
    expect(title).to_have_value("")
    title.fill("Mine")
    visitor.find("spinbutton", "Seed").fill("2")
    assert '"title": "Mine"' in visitor.copy("Copy as Python")


def test_an_e_that_comes_back_as_an_l_is_no_recall(studio):
    visitor = studio("/#memory")
    visitor.choose(PATTERNS, "Text")
    visitor.choose(CUES, "By hand")
    visitor.click("Start from pattern 2")
    pad = visitor.page.get_by_role("application", name="Cue")
    # Rub out the two upper bars, with strokes that start on ink.
    on = pad.locator(".units").evaluate(
        """path => Array.from({length: 32}, (_, y) => Array.from({length: 32}, (_, x) =>
            path.isPointInFill(new DOMPoint(x + 0.5, y + 0.5))))"""
    )
    stem = np.flatnonzero(on[10]).max()
    rows = [y for y in range(21) if on[y][stem + 4]]
    for y in (y for y in rows if y - 1 not in rows[: rows.index(y)][::2]):
        visitor.drag("Cue", ((stem + 1.5) / 32, (y + 0.5) / 32), (0.99, (y + 0.5) / 32))
    (recall,) = visitor.run()["result"]["recalls"]

    assert (recall["outcome"], recall["source"]) == ("other_pattern", 1)
    expect(visitor.verdict.get_by_role("heading")).to_have_text("L came back, not E")
    expect(visitor.report.locator(".good")).to_have_count(0)


@pytest.mark.parametrize(
    ("fields", "words", "tone"),
    [
        ({"cues": {"random": 4}, "rule": "exponential"}, "4 of 4 cues ended on a stored", "plain"),
        (
            {"patterns": {"name": "random", "count": 48}, "rule": "hebb", "cues": {"noise": 0}},
            "{retrieved} of 48 cues came back, {exact} of them exactly",
            "good|poor",
        ),
    ],
)
def test_a_recall_says_no_more_than_is_known(visit, client, fields, words, tone):
    job = client.run({"kind": "hopfield.recall", "outputs": []} | fields)
    visitor = visit()
    visitor.open(job.id)
    expect(visitor.verdict).to_contain_text(words.format(**job.result))
    expect(visitor.verdict).to_have_class(re.compile(tone))


def test_a_test_share_shows_both_accuracies(visit):
    dataset, training = {"name": "checkerboard", "points_per_class": 40}, {"test_share": 0.5}
    visitor = visit(link({"kind": "mlp.train", "dataset": dataset, "training": training}))
    test = visitor.run()["result"]["test_accuracy"]

    assert test < 0.9
    expect(visitor.verdict).to_have_text(
        f"Separated in training100% right in training, {100 * test:g}% right in test."
    )
    expect(visitor.report.locator(".good")).to_have_count(0)


def test_a_drawing_keeps_its_colors_and_its_proportions(studio, client):
    visitor = studio(link({"kind": "mlp.train", "outputs": ["boundary.png"]}))
    visitor.choose(DATA, "Draw")
    corners = {1: (0.1, 0.42), 2: (0.9, 0.42), 3: (0.1, 0.58)}
    for label, corner in corners.items():
        visitor.find("radio", f"Class {label}").check()
        visitor.drag("Points", corner)
    colors = visitor.shown(".pad circle").evaluate_all(
        "dots => dots.map(dot => getComputedStyle(dot).fill)"
    )
    job = visitor.run()

    with Image.open(BytesIO(client.read(job["id"], "boundary.png"))) as picture:
        pixels = np.asarray(picture.convert("RGB"))[90:-60]  # without the legend
    first, right, below = (
        np.median(np.argwhere((pixels == ImageColor.getrgb(color)).all(axis=2)), axis=0)
        for color in colors
    )
    assert (right - first)[1] / (below - first)[0] == pytest.approx(5, rel=0.1)

    visitor.open(job["id"])
    visitor.find("radio", "Class 0").check()
    visitor.drag("Points", (0.5, 0.5))
    assert '"colors"' not in visitor.copy("Copy as Python")
