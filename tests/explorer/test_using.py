import re
from functools import cache

import numpy as np
import pytest
from playwright.sync_api import expect

import neuroreel
from tests.explorer.viewer import near, render

ORANGE, BLUE, GREEN = (230, 97, 0), (0, 114, 178), (0, 158, 115)
WHITE, NIGHT = (255, 255, 255), (17, 20, 28)
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
RNG = np.random.default_rng(1)
PETS = {
    "labels": ["cat", "dog", "eel", "eel"],
    "predictions": ["cat", "eel", "eel", "eel"],
    "names": ["Tom", "Rex", "Zap", "Zip"],
    "test": [False, False, False, True],
    "row_numbers": [10, 20, 30, 40],
    "pictures": np.array([np.full((5, 7), gray, np.uint8) for gray in (40, 90, 140, 190)]),
    **{name: RNG.normal(size=(4, 4)) for name in ("input", "middle", "last")},
}


@cache
def pets(**view):
    return render(PETS, **{"projection": "aligned"} | view)["warp.html"]


def lines(locator):
    expect(locator).to_be_visible()
    return re.split(r"\n+", locator.inner_text().strip())


def gray_on_card(viewer):
    read = "canvas => canvas.getContext('2d').getImageData(3, 2, 1, 1).data[0]"
    return viewer.card.locator("canvas").evaluate(read)


def test_pointing_at_a_dot_tells_of_its_row(view):
    viewer = view(pets())
    viewer.plot.hover(position=viewer.place_of(BLUE))
    assert lines(viewer.card) == ["Row 20 Rex", "Class dog", "Predicted eel × wrong"]
    assert gray_on_card(viewer) == 90
    viewer.plot.hover(position={"x": 3, "y": 3})
    expect(viewer.card).to_be_hidden()


def test_a_pinned_row_is_followed_through_the_layers(view):
    viewer = view(pets())
    viewer.plot.click(position=(first := viewer.place_of(ORANGE)))
    viewer.button("last").click()
    expect(viewer.caption).to_contain_text("last")
    assert lines(viewer.card) == ["Row 10 Tom", "Class cat", "Predicted cat"]
    last, card, plot = (
        viewer.place_of(ORANGE),
        viewer.card.bounding_box(),
        viewer.plot.bounding_box(),
    )
    assert last != first
    assert abs(card["x"] + card["width"] / 2 - plot["x"] - last["x"]) < card["width"] / 2 + 25
    viewer.plot.click(position=last)
    viewer.slider.hover()
    expect(viewer.card).to_be_hidden()


def test_the_legend_singles_out_classes_and_mistakes(view):
    viewer = view(pets())

    def colors_after(*names):
        for name in names:
            viewer.button(name).click()
        viewer.slider.hover()
        return [color for color in (ORANGE, BLUE, GREEN) if near(viewer.picture(), color).any()]

    assert colors_after("cat", "eel") == [ORANGE, GREEN]
    expect(viewer.page.locator("#count")).to_have_text("3 of 4 dots")
    assert colors_after("cat", "eel", "wrong") == [BLUE]
    assert colors_after("wrong", "test rows") == [GREEN]
    assert colors_after("test rows") == [ORANGE, BLUE, GREEN]


def test_the_keyboard_reaches_every_stage_and_row(view):
    viewer = view(pets())
    viewer.plot.wait_for()
    press = viewer.page.keyboard.press
    for key, stage in ("ArrowRight", "middle"), ("End", "last"), ("ArrowLeft", "middle"):
        press(key)
        expect(viewer.slider).to_have_attribute("aria-valuetext", stage)
    for key, row in ("ArrowDown", "Row 10"), ("ArrowDown", "Row 20"), ("ArrowUp", "Row 10"):
        press(key)
        expect(viewer.card).to_contain_text(row)
    press("ArrowUp")
    expect(viewer.card).to_contain_text("Test row 40 Zip")
    press("Escape")
    expect(viewer.card).to_be_hidden()
    press("Space")
    expect(viewer.button("Pause")).to_be_visible()


def test_dragging_turns_a_3d_view_and_no_flat_one(view):
    for projection, turns in ("3d", True), ("aligned", False):
        viewer = view(pets(projection=projection))
        before = viewer.picture()
        ends = {"source_position": {"x": 30, "y": 200}, "target_position": {"x": 200, "y": 240}}
        viewer.plot.drag_to(viewer.plot, **ends)
        viewer.slider.hover()
        assert np.array_equal(viewer.picture(), before) != turns
        if turns:
            viewer.button("Turn back").click()
            assert np.array_equal(viewer.picture(), before)


def test_a_phone_shows_all_of_it_and_a_tap_pins_a_row_under_the_plot(view):
    viewer = view(pets(title="A long title, which needs a second line on a phone"), **PHONE)
    place = viewer.place_of(BLUE)
    viewer.plot.tap(position=place | {"y": abs(place["y"] - 9)})
    assert lines(viewer.card)[0] == "Row 20 Rex"
    plot = viewer.plot.bounding_box()
    assert viewer.card.bounding_box()["y"] >= plot["y"] + plot["height"]
    size = viewer.page.locator("html").evaluate("all => [all.scrollWidth, all.scrollHeight]")
    assert size == [360, 640]


def test_it_plays_by_itself_unless_motion_is_reduced(view):
    moving = view(pets(loop=False, frame_ms=20, frames_per_move=2), reduced_motion="no-preference")
    expect(moving.slider).to_have_attribute("aria-valuetext", "last")
    expect(moving.button("Play")).to_be_visible()
    still = view(pets())
    assert np.array_equal(still.picture(), still.picture())
    assert still.slider.input_value() == "0"
    expect(still.button("Play")).to_be_visible()


@pytest.mark.parametrize(
    ("fragment", "system", "background"),
    [("", "light", NIGHT), ("theme=light", "dark", WHITE), ("theme=auto", "light", WHITE)],
)
def test_the_address_may_overrule_the_views_theme(view, fragment, system, background):
    viewer = view(pets(theme="dark"), fragment, color_scheme=system)
    assert tuple(viewer.picture()[2, 2]) == background


def test_the_views_words_and_colors_are_used(view):
    names, captions = ("Katze", "Hund", "Aal"), ("one", "two", "three")
    viewer = view(pets(class_names=names, captions=captions, colors=("red", "lime")), "stage=1")
    assert lines(viewer.caption) == ["two"]
    viewer.plot.hover(position=viewer.place_of((0, 255, 0)))
    assert lines(viewer.card)[1:] == ["Class Hund", "Predicted Aal × wrong"]
    bare = view(pets(captions=False))
    expect(bare.plot).to_be_visible()
    expect(bare.caption).to_be_hidden()


def test_rows_without_labels_are_given_no_class(view):
    viewer = view(render({key: PETS[key] for key in ("predictions", "input", "last")})["warp.html"])
    viewer.plot.hover(position=viewer.place_of(ORANGE))
    assert lines(viewer.card) == ["Row 0", "Predicted cat"]


def test_a_tables_row_has_its_number_in_the_file_its_target_and_the_models_value(view):
    table = b"x,price\n,1\n" + b"".join(b"%d,%d\n" % (x, 1000 * x) for x in range(20, 60))
    dataset = {"upload": table, "target": "price"}
    spec = {"kind": "mlp.train", "dataset": dataset, "training": {"steps": 50}}
    run = neuroreel.run(spec | {"outputs": ["warp.html"]})
    [value] = neuroreel.run({"kind": "mlp.predict", "model": run, "points": [[20]]}).result[
        "values"
    ]
    viewer = view(run.artifacts["warp.html"])
    viewer.plot.press("ArrowDown")
    assert lines(viewer.card) == ["Row 3", "price 20,000", f"Predicted {value:,.0f}"]
    expect(viewer.page.locator(".color-bar")).to_contain_text("price")


def test_markup_in_a_users_words_stays_text(view):
    markup = "</script></title><!--<u>é & $script</u>"
    arrays = {"labels": [markup, "b"] * 2, "predictions": [markup] * 4, "names": [markup] * 4}
    layers = {"input": PETS["input"], "<u>layer": PETS["last"]}
    viewer = view(render(arrays | layers, title=markup)["warp.html"], "stage=-1")
    viewer.plot.press("ArrowDown")
    assert lines(viewer.card) == [f"Row 0 {markup}", f"Class {markup}", f"Predicted {markup}"]
    assert viewer.page.title() == viewer.page.locator("h1").inner_text() == markup
    expect(viewer.button(markup)).to_be_visible()
    expect(viewer.caption).to_contain_text("<u>layer")
    expect(viewer.page.locator("u")).to_have_count(0)
