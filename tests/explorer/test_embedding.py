import re

import pytest
from playwright.sync_api import expect

import neuroreel
from tests.service import serving

SPEC = {
    "kind": "mlp.train",
    "training": {"steps": 20, "restarts": 0},
    "view": {"frames_per_move": 2},
    "outputs": ["warp.html", "warp.gif", "stages.png"],
}
READ_KEY = """() => {
  try { return sessionStorage.getItem("key") } catch (error) { return error.name }
}"""


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    with (
        serving(tmp_path_factory.mktemp("explorer")) as service,
        neuroreel.Client(service.url) as client,
    ):
        yield client.wait(client.submit(SPEC))


@pytest.fixture(scope="module")
def run():
    return neuroreel.run(SPEC)


def test_a_served_copy_plays_but_cannot_reach_the_services_origin(browser, job, run):
    with browser.new_context(base_url=job.service_url) as context:
        page = context.new_page()
        page.goto("/")
        page.evaluate("sessionStorage.setItem('key', 'made up')")
        assert page.evaluate(READ_KEY) == "made up"
        response = page.goto(job.artifact("warp.html").url)
        expect(page.locator("#caption")).to_be_visible()
        assert response.headers["content-type"] == "text/html; charset=utf-8"
        assert response.body() == run.artifacts["warp.html"]
        assert page.evaluate("origin") == "null"
        assert page.evaluate(READ_KEY) == "SecurityError"
        assert page.evaluate("fetch('/v1/jobs').then(() => 'sent', () => 'refused')") == "refused"


@pytest.mark.parametrize("source", ["run", "job"])
def test_a_notebook_shows_the_explorer_or_else_the_gif(view, request, source):
    html = request.getfixturevalue(source)._repr_html_()
    page = view(html.encode()).page
    frame = page.frame_locator("iframe")
    expect(frame.locator("#caption")).to_contain_text("Input")
    assert frame.locator("html").evaluate("() => origin") == "null"
    expect(page.get_by_alt_text("warp.gif")).to_be_hidden()
    expect(page.get_by_alt_text("stages.png")).to_have_count(int(source == "run"))

    without_frames = re.sub(r"<iframe.*?</iframe>", "", html, flags=re.DOTALL)
    expect(view(without_frames.encode()).page.get_by_alt_text("warp.gif")).to_be_visible()


def test_the_auto_theme_follows_the_page_around_the_frame(view, run, tmp_path):
    (tmp_path / "warp.html").write_bytes(run.artifacts["warp.html"])
    frame = b'<iframe sandbox="allow-scripts" src="warp.html#theme=auto"></iframe>'
    page = view(frame, color_scheme="null").page
    for scheme, color in ("dark", "rgb(17, 20, 28)"), ("light", "rgb(255, 255, 255)"):
        page.locator("iframe").evaluate("(frame, name) => frame.style.colorScheme = name", scheme)
        expect(page.frame_locator("iframe").locator("html")).to_have_css("background-color", color)
