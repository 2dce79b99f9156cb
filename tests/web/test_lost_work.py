"""What the user drew, dropped or set outlasts a slip of the hand, and a reload."""

import numpy as np
from playwright.sync_api import expect

from tests.web.visitor import CUES, DATA, LARGEST_UPLOAD, PATTERNS, SAMPLES


def pictures(*names):
    return {name: (SAMPLES / "pictures" / name).read_bytes() for name in names}


def test_undo_brings_back_a_drawing_whatever_took_it(studio):
    visitor = studio("/#memory")
    visitor.drag("Pattern 1", (0.05, 0.05), (0.95, 0.95))
    drawing = visitor.drawing("Pattern 1")
    for mishap in (
        lambda: visitor.click("Clear"),
        lambda: visitor.find("combobox", "Size of the grid").select_option("5"),
        lambda: visitor.click("Remove"),
        lambda: visitor.click("Reset"),
        lambda: visitor.drag("Pattern 1", (0.05, 0.55), (0.95, 0.55)),
    ):
        mishap()
        assert visitor.drawing("Pattern 1") != drawing
        visitor.click("Undo")
        assert visitor.drawing("Pattern 1") == drawing

    visitor.click("Clear")
    visitor.page.keyboard.press("Control+z")
    assert visitor.drawing("Pattern 1") == drawing


def test_drawings_survive_another_source_another_view_and_a_reload(studio):
    visitor = studio()
    visitor.choose(DATA, "Draw")
    visitor.drag("Points", (0.1, 0.2), (0.9, 0.3))
    points = visitor.drawing("Points")
    visitor.click("Clear")
    visitor.click("Undo")
    visitor.choose(DATA, "Data set")
    visitor.choose("Job", "Your net")
    visitor.go("Memory")
    visitor.take_manual_control()
    visitor.drag("Pattern 1", (0.05, 0.05), (0.95, 0.95))
    pattern = visitor.drawing("Pattern 1")
    visitor.choose(PATTERNS, "Letters")
    visitor.reload()

    visitor.take_manual_control()
    visitor.choose(PATTERNS, "Draw")
    assert visitor.drawing("Pattern 1") == pattern
    visitor.go("Warp")
    visitor.take_manual_control()
    visitor.choose("Job", "Train")
    visitor.choose(DATA, "Draw")
    assert visitor.drawing("Points") == points


def test_a_refused_picture_is_named_until_it_is_dismissed(visit):
    visitor = visit("/#memory")
    visitor.choose(PATTERNS, "Pictures")
    too_large = {"large.png": bytes(LARGEST_UPLOAD + 1)}
    with visitor.submitting() as job:
        visitor.drop(pictures("clean.png") | too_large | pictures("cmyk.jpg"))
    visitor.forgive(413)
    assert job["result"]["cues"] == 2
    expect(visitor.report).to_contain_text("large.png was left out")

    visitor.reload()
    expect(visitor.shown(".files li")).to_have_text(["clean.png", "cmyk.jpg"])
    expect(visitor.find("alert")).to_contain_text("large.png was left out")
    visitor.click("Dismiss")
    expect(visitor.find("alert")).to_have_count(0)


def test_a_job_with_a_large_cue_made_by_hand_reopens_with_its_settings(studio, client):
    upload = client.upload(SAMPLES / "pictures/clean.png").id
    cue = np.random.default_rng(0).integers(2, size=100 * 100).tolist()
    job = client.run(
        {
            "kind": "hopfield.recall",
            "patterns": {"uploads": [upload], "shape": [100, 100]},
            "cues": {"values": [cue], "sources": [0]},
            "seed": 7,
            "outputs": ["states.npy"],
        }
    )
    assert "sha256" in job.spec["cues"]["values"]
    visitor = studio()
    visitor.open(job.id)

    expect(visitor.find("spinbutton", "Seed")).to_have_value("7")
    expect(visitor.shown(".files li")).to_have_text("clean.png")
    expect(visitor.find("group", CUES).get_by_role("radio", name="By hand")).to_be_checked()
    assert visitor.drawing("Cue")
    assert visitor.run()["spec"] == job.spec
