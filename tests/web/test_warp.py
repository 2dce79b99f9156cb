from io import BytesIO

import pytest
from openpyxl import Workbook
from PIL import Image
from playwright.sync_api import Error, expect

from tests.web.visitor import SAMPLES, link

LABEL, FEATURES = "Label: the column of classes", "Features: the columns to learn from"


def ticked(visitor):
    return visitor.find("group", FEATURES).locator("label:has(:checked)")


def at_the_table(visit):
    visitor = visit()
    visitor.choose("Source of the data", "Table")
    return visitor


def test_one_click_untangles_the_spirals_and_the_player_shows_the_gif(visit, client):
    visitor = visit(reduced_motion="no-preference")
    job = visitor.run("Untangle them")

    assert job["spec"]["dataset"]["name"] == "spirals"
    expect(visitor.report.get_by_role("heading", name="Separated", exact=True)).to_be_visible()
    expect(visitor.find("img", "The figure stages.png")).to_have_js_property("naturalWidth", 720)
    visitor.choose("Way to show the warp", "GIF")
    scrubber = visitor.find("slider", "Frame")
    expect(scrubber).not_to_have_value("0")

    visitor.click("Pause")
    paused = visitor.frame()
    visitor.page.wait_for_timeout(300)
    assert visitor.frame() == paused

    with Image.open(BytesIO(client.read(job["id"], "warp.gif"))) as gif:
        last = gif.n_frames - 1
        expect(scrubber).to_have_attribute("max", str(last))
        for frame in (last, 37, 38, 5, 0, 100):
            scrubber.fill(str(frame))
            gif.seek(frame)
            assert visitor.frame().tobytes() == gif.convert("RGB").tobytes(), frame


def test_the_warp_is_explored_in_a_frame_that_cannot_read_the_pages_key(visit):
    visitor = visit(color_scheme="dark")
    visitor.run("Untangle them")
    explorer = visitor.page.frame_locator("iframe")
    caption = explorer.locator("#caption")
    expect(caption).to_contain_text("Input")
    explorer.get_by_role("slider", name="Stage").press("End")
    expect(caption).to_contain_text("Output")

    with pytest.raises(Error, match="SecurityError"):
        caption.evaluate("() => parent.sessionStorage.length")
    with Image.open(BytesIO(visitor.shown("iframe").screenshot())) as picture:
        assert picture.getpixel((30, 4))[:3] == (17, 20, 28)


def test_with_reduced_motion_the_animation_waits_to_be_played(visit):
    visitor = visit("/#memory", reduced_motion="reduce")
    visitor.run()
    expect(visitor.find("button", "Play")).to_be_visible()
    visitor.click("Play")
    expect(visitor.find("slider", "Frame")).not_to_have_value("0")


def test_a_change_of_settings_runs_by_itself(visit):
    visitor = visit()
    visitor.take_manual_control()
    visitor.choose("Set", "Moons")
    visitor.click("Remove a layer")
    visitor.find("spinbutton", "Units in layer 2").fill("5")
    visitor.find("combobox", "Activation").select_option("ReLU")
    visitor.find("checkbox", "On every change").check()
    with visitor.submitting() as job:
        visitor.find("combobox", "Grid").select_option("Dots")

    spec = job["spec"]
    assert job["status"] == "succeeded"
    assert (spec["dataset"]["name"], spec["view"]["grid"]) == ("moons", "dots")
    assert (spec["network"]["hidden"], spec["network"]["activation"]) == ([16, 5], "relu")


def test_points_are_drawn_with_the_pointer_and_with_the_keyboard(visit):
    visitor = visit()
    visitor.take_manual_control()
    visitor.choose("Source of the data", "Draw")
    visitor.drag("Points", (0.25, 0.1))
    visitor.click("Run")
    expect(visitor.shown(".error")).to_have_text("Draw points of two classes or more.")

    visitor.drag("Points", (0.1, 0.9), (0.9, 0.9))
    visitor.click("Undo")
    visitor.find("radio", "Class 1").check()
    for key in ("Tab", "Space", "ArrowRight", "ArrowDown", "Enter"):
        visitor.page.keyboard.press(key)
    data = visitor.run()["spec"]["dataset"]

    assert data["labels"] == [0, 1, 1]
    clicked, first, second = data["points"]
    assert clicked == pytest.approx([-0.5, 0.8], abs=0.02)
    assert 0 < second[0] - first[0] < 0.15
    assert 0 < first[1] - second[1] < 0.15


def test_a_dropped_table_offers_its_columns(visit):
    rows = [
        f"{i % 7},{i % 2 * 10 + i / 50},{i / 3},{'ab'[i % 2]},{'xyz'[i % 3]}" for i in range(30)
    ]
    table = "\n".join(['size,"mass, dry",age,kind,site', *rows, ",,,a,x"])
    visitor = at_the_table(visit)
    with visitor.submitting():
        visitor.drop({"birds.csv": table.encode()})
    label = visitor.find("combobox", LABEL)
    expect(visitor.error_of(label)).to_contain_text("Which column is the label?")

    visitor.take_manual_control()
    label.select_option("kind")
    visitor.find("group", FEATURES).get_by_role("checkbox", name="age").uncheck()
    result = visitor.run()["result"]

    assert (result["label"], result["features"]) == ("kind", ["size", "mass, dry"])
    expect(visitor.error_of(label)).to_be_empty()
    assert result["notes"]
    expect(visitor.find("list", "Notes").get_by_role("listitem")).to_have_text(result["notes"])


def test_the_columns_on_offer_are_those_that_the_service_reads(visit, client):
    visitor = at_the_table(visit)
    visitor.take_manual_control()
    for path in sorted((SAMPLES / "tables").iterdir()):
        visitor.drop({path.name: path.read_bytes()})
        expect(visitor.shown(".drop strong")).to_have_text(path.name)
        dataset = {"upload": client.upload(path)}
        if path.name == "shift-jis.csv":
            dataset["encoding"] = "shift_jis"
            visitor.find("combobox", "Encoding").select_option("shift_jis")
        read = client.run({"kind": "mlp.train", "dataset": dataset, "outputs": []}).result
        expect(visitor.find("combobox", LABEL)).to_contain_text(f"Automatic ({read['label']})")
        expect(ticked(visitor)).to_have_text(read["features"])


def drop_workbook(visitor):
    book, file = Workbook(), BytesIO()
    for sheet in (book.active, book.create_sheet("Birds")):
        sheet.append(("id", "Length, mm", "mass", None, "sex", "kind"))
        for i in range(12):
            sheet.append((i * 7, i * 1.5, i * i / 8, -i / 2, "FM"[i % 2], "xy"[i > 5]))
    book.save(file)
    visitor.take_manual_control()
    visitor.drop({"book.xlsx": file.getvalue()})
    expect(visitor.error_of(visitor.find("combobox", "Sheet"))).to_contain_text("each hold a table")
    visitor.find("combobox", "Sheet").select_option("Birds")
    visitor.find("combobox", LABEL).select_option("kind")
    expect(ticked(visitor)).to_have_text(["Length, mm", "mass", "column D"])


def test_a_workbooks_columns_are_chosen_and_survive_a_reload(visit):
    visitor = at_the_table(visit)
    drop_workbook(visitor)
    visitor.find("checkbox", "mass").uncheck()
    visitor.find("checkbox", "sex").check()
    visitor.find("combobox", "Encoding").select_option("windows-1252")
    features = ["Length, mm", "column D", "sex"]
    assert visitor.run()["result"]["features"] == features

    visitor.page.reload()
    expect(visitor.shown(".drop strong")).to_have_text("book.xlsx")
    expect(ticked(visitor)).to_have_text(features)
    for name, value in [(LABEL, "kind"), ("Sheet", "Birds"), ("Encoding", "windows-1252")]:
        expect(visitor.find("combobox", name)).to_have_value(value)


def test_columns_that_a_link_gives_by_position_are_shown_and_can_be_changed(visit, client):
    upload = client.upload(SAMPLES / "tables/clean.csv").id
    spec = {"kind": "mlp.train", "dataset": {"upload": upload, "label": -1, "features": [1]}}
    visitor = visit(link(spec))
    visitor.take_manual_control()
    expect(ticked(visitor)).to_have_text(["mass"])
    expect(visitor.find("combobox", LABEL)).to_have_value("kind")
    visitor.find("checkbox", "length").check()

    result = visitor.run()["result"]
    assert (result["label"], result["features"]) == ("kind", ["length", "mass"])


def test_hostile_labels_and_file_names_stay_text(visit):
    name = "<img src=x onerror=alert(1)>.csv"
    table = (SAMPLES / "tables/hostile-labels.csv").read_bytes()
    visitor = at_the_table(visit)
    with visitor.submitting():
        visitor.drop({name: table.replace(b"mass", b"<i>mass</i>")})

    expect(visitor.shown(".drop strong")).to_have_text(name)
    expect(visitor.report.locator(".names li")).to_have_text(
        ["=1+1", "<b>x</b>", r"$\frac{$", "length", "<i>mass</i>"]
    )
    expect(visitor.find("checkbox", "<i>mass</i>")).to_be_checked()
    expect(visitor.page.locator("main b, main i, img[src=x]")).to_have_count(0)
