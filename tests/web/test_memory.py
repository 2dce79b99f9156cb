import json
from base64 import b64decode
from io import BytesIO

import numpy as np
from playwright.sync_api import expect

from tests.web.visitor import CUES, PATTERNS, SAMPLES, link


def test_a_drawn_pattern_comes_back_from_damage_done_by_hand(studio):
    visitor = studio("/#memory")
    visitor.click("Add a pattern")
    visitor.drag("Pattern 4", (0.05, 0.25), (0.95, 0.25))
    visitor.drag("Pattern 4", (0.15, 0.95), (0.15, 0.35))
    drawn = np.zeros((10, 10), int)
    drawn[2, :] = drawn[3:, 1] = 1

    visitor.choose(CUES, "By hand")
    visitor.click("Start from pattern 4")
    visitor.drag("Cue", (0.75, 0.25), (0.95, 0.25))
    for key in ("ArrowDown", "ArrowDown", "Space", "Shift+ArrowLeft"):
        visitor.page.keyboard.press(key)
    damaged = drawn.copy()
    damaged[2, 7:], damaged[4, 8:] = 0, 1
    job = visitor.run()

    assert job["spec"]["patterns"]["values"][3] == drawn.ravel().tolist()
    assert job["spec"]["cues"]["values"] == [damaged.ravel().tolist()]
    (recall,) = job["result"]["recalls"]
    assert (recall["outcome"], recall["nearest"]) == ("exact", 3)
    first, *_, last = (f"{energy:.3g}".replace("-", "−") for energy in recall["energy"])
    expect(visitor.report).to_contain_text(f"From #3: ExactEnergy {first} → {last}")
    expect(visitor.find("img", "The animation recall.gif")).to_be_visible()


def test_a_cue_by_hand_starts_from_the_text_as_the_service_stores_it(studio, client):
    visitor = studio("/#memory")
    visitor.choose(CUES, "By hand")
    visitor.choose(PATTERNS, "Text")
    visitor.find("textbox", "Text").fill("R猫")
    expect(visitor.page.get_by_role("button", name="Start from pattern")).to_have_count(2)
    visitor.click("Start from pattern 2")
    job = visitor.run()

    stored = client.run({"kind": "hopfield.train", "patterns": {"text": "R猫"}})
    with np.load(BytesIO(client.read(stored, "memory.npz"))) as memory:
        assert job["spec"]["cues"]["values"] == [(memory["patterns"][1].ravel() > 0).tolist()]


def test_dropped_pictures_are_stored(studio):
    visitor = studio("/#memory")
    visitor.choose("Job", "Weights")
    visitor.choose(PATTERNS, "Pictures")
    names = ["clean.png", "cmyk.jpg", "light-on-dark.png"]
    visitor.drop({name: (SAMPLES / "pictures" / name).read_bytes() for name in names})
    visitor.click("Remove cmyk.jpg")
    visitor.find("group", "Shape").get_by_label("Height").fill("8")
    visitor.find("group", "Shape").get_by_label("Width").fill("6")
    result = visitor.run()["result"]

    assert (result["count"], result["shape"]) == (2, [8, 6])
    expect(visitor.find("img", "The figure patterns.png")).to_be_visible()


def test_a_sweep_compares_rules_over_each_setting(studio):
    visitor = studio("/#memory")
    visitor.choose("Job", "Sweep")
    visitor.find("checkbox", "Storkey").check()
    visitor.find("spinbutton", "Trials").fill("1")
    for parameter in ("threshold", "temperature", "noise", "load"):
        visitor.find("combobox", "Vary").select_option(parameter)
        if parameter == "load":
            visitor.find("spinbutton", "Units").fill("64")
        visitor.run()
        expect(visitor.report.get_by_role("heading")).to_have_text(f"Swept {parameter}")
        expect(visitor.report.locator("strong")).to_have_text(["Hebb", "Storkey", "Projection"])

    visitor.choose("Job", "Recall")
    spec = visitor.run()["spec"]
    assert (spec["patterns"]["shape"], spec["cues"]["noise"]) == ([10, 10], 0.2)


def test_a_second_parameter_makes_a_map_and_the_drawings_come_back_after_it(studio):
    visitor = studio("/#memory")
    visitor.drag("Pattern 1", (0.05, 0.05), (0.95, 0.05))
    drawing = visitor.drawing("Pattern 1")
    visitor.choose("Job", "Sweep")
    visitor.click("Set up the phase diagram")
    visitor.find("spinbutton", "Units").fill("100")
    visitor.find("spinbutton", "Trials").fill("1")
    curve = visitor.run()["result"]["curve"]

    expect(visitor.verdict).to_contain_text("Swept load and temperature")
    held = sum(point["retrieved_share"] > 0.5 for point in curve)
    assert 0 < held < len(curve)
    expect(visitor.report).to_contain_text(f"most cues at {held} of {len(curve)} pairs")
    visitor.find("combobox", "And vary").select_option("Nothing else")
    assert visitor.run()["spec"]["and_over"] is None
    visitor.choose("Job", "Recall")
    assert visitor.drawing("Pattern 1") == drawing


def test_one_switch_shows_the_landscape(studio):
    visitor = studio("/#memory")
    visitor.find("checkbox", "Show the landscape").check()
    visitor.run()
    expect(visitor.shown(".theater").get_by_role("img")).to_have_accessible_name(
        "The animation landscape.gif"
    )


def test_a_painted_mask_hides_those_units_and_follows_a_change_of_shape(studio):
    visitor = studio("/#memory")
    visitor.choose(CUES, "Mask")
    visitor.click("Run")
    expect(visitor.shown(".error")).to_have_text("Paint over the part to hide.")
    visitor.drag("Mask", (0.05, 0.35), (0.95, 0.35))
    mask = np.zeros((10, 10), int)
    mask[3] = 1
    assert visitor.run()["spec"]["cues"]["hide"]["mask"] == mask.tolist()

    visitor.choose(PATTERNS, "Letters")
    expect(visitor.find("radio", "Show A")).to_be_checked()
    job = visitor.run()
    assert job["spec"]["cues"]["hide"]["mask"] == mask[1::2, 1::2].tolist()
    assert job["status"] == "succeeded"


def test_a_count_of_flips_replaces_the_share(studio):
    visitor = studio(link({"kind": "hopfield.recall", "cues": {"noise": 0.3}, "outputs": []}))
    visitor.find("spinbutton", "Or units flipped").fill("5")
    visitor.run()
    expect(visitor.report.get_by_text("Overlap 0.6 →")).to_have_count(3)


def test_dropped_photographs_come_back_in_color_from_under_a_painted_mask(studio, client):
    photos = {"name": "photos", "shape": [48, 64]}
    stored = client.run(
        {"kind": "hopfield.train", "patterns": photos, "outputs": ["patterns.json"]}
    )
    pictures = json.loads(client.read(stored, "patterns.json"))["pictures"]
    files = {f"{n}.png": b64decode(pictures[n].partition(",")[2]) for n in (1, 2)}
    visitor = studio("/#memory")
    visitor.choose(PATTERNS, "Pictures")
    visitor.drop(files)
    visitor.choose(CUES, "By hand")
    visitor.click("Paint a mask over them")
    visitor.drag("Mask", (0.01, 0.75), (0.99, 0.75))
    visitor.unfold("Outputs")
    visitor.find("checkbox", "states.npy").check()
    job = visitor.run()

    mask = np.array(job["spec"]["cues"]["hide"]["mask"])
    assert mask.shape == (48, 64)
    assert mask[36].all()
    assert not mask[:30].any()
    expect(visitor.report).to_contain_text("1.png, 2.pngRecalled2 of 2 cues came back exactly")
    expect(visitor.report).to_contain_text("TonesColor")
    assert np.load(BytesIO(client.read(job["id"], "states.npy"))).shape == (2, 48 * 64 * 3)

    visitor.find("combobox", "Tones").select_option("two")
    expect(visitor.shown(".pad image")).to_have_count(0)
    assert visitor.run()["result"]["tones"] == "two"


def test_a_sweep_of_photographs_leaves_the_rule_to_the_service(studio):
    visitor = studio(
        link({"kind": "hopfield.recall", "patterns": {"name": "photos", "shape": [16, 16]}})
    )
    visitor.choose("Job", "Sweep")
    expect(visitor.shown("[data-pointer='/rule'] label:has(:checked)")).to_have_count(0)
    visitor.find("combobox", "Vary").select_option("beta")
    visitor.run()
    expect(visitor.report.locator("strong")).to_have_text(["Continuous"])
