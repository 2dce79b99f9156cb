import json
from functools import partial

import httpx
from playwright.sync_api import expect

from tests.web.visitor import PHONE


def test_defaults_bounds_and_help_come_from_the_schema(visit, url):
    schemas = httpx.get(f"{url}/openapi.json", trust_env=False).json()["components"]["schemas"]
    visitor = visit()
    visitor.unfold("Training")
    for label, name in {"Batch size": "batch_size", "L2": "l2"}.items():
        schema, control = schemas["Training"]["properties"][name], visitor.find("spinbutton", label)
        shown = [float(control.get_attribute(each)) for each in ("value", "min", "max")]
        assert shown == [schema["default"], schema["minimum"], schema["maximum"]]
        expect(control).to_have_accessible_description(schema["description"])
        control.focus()
        expect(visitor.shown(".help")).to_contain_text(schema["description"])


def test_a_value_out_of_bounds_is_refused_beside_its_field(visit):
    visitor = visit()
    noise = visitor.find("spinbutton", "Noise")
    noise.fill("-1")
    expect(visitor.error_of(noise)).to_have_text("Enter 0 or more.")
    expect(noise).to_have_attribute("aria-invalid", "true")
    visitor.click("Run")
    expect(visitor.find("button", "Untangle them")).to_be_visible()

    noise.fill("")
    expect(visitor.error_of(noise)).to_be_empty()


def test_the_services_refusal_shows_beside_its_field_even_in_a_closed_section(visit):
    visitor = visit()
    visitor.take_manual_control()
    visitor.unfold("Picture")
    colors = visitor.find("textbox", "Colors")
    colors.fill("rgb(1, 2, 3), blurple")
    visitor.unfold("Picture")
    visitor.click("Run")
    visitor.click("Go to the setting")

    expect(colors).to_be_focused()
    expect(visitor.error_of(colors)).to_contain_text('"blurple" is not a CSS color')
    visitor.forgive(422)


def test_a_link_restores_the_settings_and_starts_nothing(visit, client):
    sender = visit("/#memory")
    sender.take_manual_control()
    sender.drag("Pattern 1", (0.05, 0.05), (0.95, 0.05))
    sender.find("combobox", "Rule").select_option("Dense")
    sender.find("spinbutton", "Power").fill("4")
    sent = sender.run()

    receiver = visit(sender.copy("Copy link"))
    expect(receiver.find("spinbutton", "Power")).to_have_value("4")
    assert next(client.jobs()).id == sent["id"]
    assert receiver.run("Run these settings")["spec"] == sent["spec"]

    sender.page.reload()
    expect(sender.report).to_contain_text("Dense")


def test_results_from_other_settings_say_so_and_do_not_come_back_with_a_reload(visit):
    visitor = visit("/#memory")
    visitor.take_manual_control()
    visitor.run()
    seed, warning = visitor.find("spinbutton", "Seed"), visitor.shown(".stale")
    for value, count in (("5", 1), ("", 0), ("6", 1)):
        seed.fill(value)
        expect(warning).to_have_count(count)
    assert visitor.run("Update")["spec"]["seed"] == 6
    expect(warning).to_have_count(0)

    seed.fill("7")
    visitor.page.wait_for_url(visitor.copy("Copy link"))
    visitor.page.reload(wait_until="networkidle")
    expect(visitor.find("button", "Run these settings")).to_be_visible()


def test_back_undoes_a_reset_and_an_example(visit):
    visitor = visit("/#memory")
    visitor.page.wait_for_function("() => history.state")
    visitor.shown(".example:has([src*='memory-digits'])").click()
    digits = visitor.find("radio", "Digits")
    visitor.page.wait_for_url("**/#memory/*")
    visitor.click("Reset")
    expect(digits).not_to_be_checked()
    visitor.page.go_back()
    expect(digits).to_be_checked()
    visitor.page.go_back()
    expect(visitor.find("button", "Bring them back")).to_be_visible()


def test_a_damaged_link_says_so(visit):
    visitor = visit("/#warp/eJyrVsrOzEtRslLK")
    expect(visitor.find("alert")).to_contain_text("This link is damaged")


def test_every_example_has_a_picture_and_opens_as_it_is(visit, url):
    examples = httpx.get(f"{url}/v1/examples", trust_env=False).json()["items"]
    visitor = visit("/#gallery")
    expect(visitor.shown(".example")).to_have_count(len(examples))
    for example in examples:
        for theme in ("light", "dark"):
            picture = f"/web/pictures/examples/{example['name']}-{theme}.webp"
            assert visitor.page.request.get(picture).ok, "Run scripts/rebuild_web_assets.py"
        visitor.go("Gallery")
        with visitor.page.expect_response("**/v1/jobs") as caught:
            visitor.shown(f".example:has([src*='/{example['name']}-light'])").click()
        visitor.page.request.post(f"/v1/jobs/{caught.value.json()['id']}/cancel")
        example["spec"].get("view", {}).pop("theme", None)
        sent = json.loads(caught.value.request.post_data)
        sent["outputs"] = [each for each in sent["outputs"] if each != "warp.html"]
        assert sent == example["spec"]


def test_the_pictures_take_the_pages_theme_but_a_change_of_theme_runs_nothing(visit, client):
    def page_and_picture():
        card = visitor.shown(".theater").evaluate("card => getComputedStyle(card).backgroundColor")
        return card, f"rgb{visitor.frame().getpixel((0, 0))}"

    visitor = visit("/#memory", color_scheme="dark")
    visitor.run()
    assert page_and_picture() == ("rgb(17, 20, 28)",) * 2
    shown = next(client.jobs()).id
    visitor.click("Dark theme")
    expect(visitor.shown(".stale")).to_contain_text("in the other theme")
    assert next(client.jobs()).id == shown
    visitor.run("Update")
    assert page_and_picture() == ("rgb(255, 255, 255)",) * 2


def test_the_keyboard_keeps_its_place_when_the_fields_change(visit):
    visitor = visit()
    visitor.take_manual_control()
    visitor.find("radio", "Spirals").focus()
    for _ in range(2):
        visitor.page.keyboard.press("ArrowRight")
    expect(visitor.find("radio", "Annulus")).to_be_focused()
    expect(visitor.find("spinbutton", "Turns")).to_have_count(0)

    visitor.find("button", "Add a layer").focus()
    for _ in range(2):
        visitor.page.keyboard.press("Enter")
    expect(visitor.find("spinbutton", "Units in layer 5")).to_be_visible()


def test_every_view_fits_a_small_phone(visit):
    visitor = visit(viewport={"width": 320, "height": 640}, has_touch=True)
    expect(visitor.find("button", "Untangle them")).to_be_in_viewport()
    visitor.go("Memory")
    visitor.run("Bring them back")
    for view in ("Warp", "Memory", "Gallery", "History"):
        visitor.go(view)
        assert visitor.page.evaluate("document.documentElement.scrollWidth") == 320, view


def test_on_a_phone_a_change_shows_its_result_beside_the_field_and_in_larger_text(visit):
    visitor = visit("/#memory", **PHONE)
    seed, sign = visitor.find("spinbutton", "Seed"), visitor.shown(".sign")
    with visitor.submitting() as job:
        seed.fill("3")

    expect(sign).to_contain_text(visitor.verdict.get_by_role("heading").text_content())
    expect(sign).to_be_in_viewport()
    expect(visitor.shown("canvas")).not_to_be_in_viewport()
    sign.click()
    expect(visitor.shown("canvas")).to_be_in_viewport(ratio=1)
    assert job["spec"]["view"]["text_scale"] > 1


def test_only_the_formats_that_the_service_has_are_offered(visit, url):
    formats = httpx.get(f"{url}/v1/formats", trust_env=False).json()["items"]
    visitor = visit()
    for installed in ({*formats, "mp4"}, {*formats} - {"mp4"}):
        visitor.page.route("**/v1/formats", partial(answer, {"items": [*installed]}))
        visitor.reload()
        visitor.unfold("Outputs")
        expect(visitor.find("checkbox", "warp.webp")).to_be_visible()
        expect(visitor.find("checkbox", "warp.mp4")).to_have_count(int("mp4" in installed))


def answer(body, route):
    route.fulfill(json=body)


def test_captions_and_class_names_may_hold_commas(studio):
    visitor = studio()
    visitor.unfold("Picture")
    visitor.find("textbox", "Class names").fill("Red, dark\nBlue\n")
    visitor.find("textbox", "Your own captions").fill("First, the input\nThen a layer")
    visitor.find("spinbutton", "Text scale").fill("2")
    assert '"captions": ["First, the input", "Then a layer"]' in visitor.copy("Copy as Python")

    visitor.find("checkbox", "Captions").uncheck()
    view = visitor.run()["spec"]["view"]
    assert view["class_names"] == ["Red, dark", "Blue"]
    assert (view["captions"], view["text_scale"]) == (False, 2)
