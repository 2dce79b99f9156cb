"""Someone at the page, who finds things by their roles and names."""

import json
import zlib
from base64 import b64decode, b64encode, urlsafe_b64encode
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

PATIENCE_MS = 60_000
LARGEST_UPLOAD = 200_000
PATTERNS, CUES, DATA = (f"Source of the {each}" for each in ("patterns", "cues", "data"))
ENDLESS = {"kind": "mlp.train", "training": {"steps": 10_000_000, "early_stop": False}}
PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True}
SAMPLES = Path(__file__).parent.parent / "engine/inputs/samples"

DROP = """(zone, files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, base64] of files) {
        const bytes = Uint8Array.from(atob(base64), (each) => each.charCodeAt(0));
        dataTransfer.items.add(new File([bytes], name));
    }
    zone.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def link(spec):
    """The address that holds these settings."""
    word = urlsafe_b64encode(zlib.compress(json.dumps(spec).encode())).decode().rstrip("=")
    return f"/#{'memory' if spec['kind'].startswith('hopfield') else 'warp'}/{word}"


class Visitor:
    def __init__(self, page, address):
        self.page, self.errors = page, []
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        page.goto(address or "/")
        self.find("heading", level=1).wait_for()

    def find(self, role, name=None, **options):
        return self.page.get_by_role(role, name=name, exact=True, **options)

    def shown(self, selector):
        return self.page.locator(f"{selector}:visible")

    def click(self, name):
        self.find("button", name).click()

    def go(self, name):
        self.find("link", name).click()
        expect(self.find("link", name)).to_have_attribute("aria-current", "page")

    def choose(self, group, name):
        self.find("group", group).get_by_role("radio", name=name, exact=True).check()

    def unfold(self, section):
        self.shown("summary").get_by_text(section, exact=True).click()

    def take_manual_control(self):
        self.find("checkbox", "On every change").uncheck()

    def open(self, job_id):
        """Open a job from the history."""
        self.go("History")
        self.row(job_id).get_by_role("button", name="Open").click()
        expect(self.find("link", "History")).to_have_attribute("aria-current", "false")

    def row(self, job_id):
        return self.page.locator(f"[data-job='{job_id}']")

    def drawing(self, pad):
        """The marks on a pad."""
        marks = self.page.get_by_role("application", name=pad).locator(".units, circle")
        marks.first.wait_for(state="attached")
        return marks.evaluate_all("marks => marks.map(mark => mark.outerHTML)")

    def reload(self):
        self.page.reload()
        self.find("heading", level=1).wait_for()

    def drop(self, files):
        """Drop files, given as bytes by name, on the first drop zone."""
        encoded = [[name, b64encode(data).decode()] for name, data in files.items()]
        self.shown(".drop").first.evaluate(DROP, encoded)

    def drag(self, pad, *places):
        """Drag through places on a pad, given as shares of its width and height."""
        surface = self.page.get_by_role("application", name=pad)
        surface.scroll_into_view_if_needed()
        box = surface.locator("svg").bounding_box()
        for index, (x, y) in enumerate(places):
            self.page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
            if index == 0:
                self.page.mouse.down()
        self.page.mouse.up()

    @property
    def report(self):
        return self.find("region", "Result")

    @property
    def verdict(self):
        return self.report.locator(".verdict")

    @contextmanager
    def submitting(self):
        """Give a dict that, after the block, holds the job that it started and saw to its end."""
        job = {}
        with self.page.expect_response(_is_submission) as caught:
            yield job
        expect(self.shown(".busy")).to_have_count(0)
        reply = caught.value
        job |= self.page.request.get(f"{reply.url}/{reply.json()['id']}").json()

    def run(self, button="Run"):
        with self.submitting() as job:
            self.click(button)
        return job

    def copy(self, button):
        self.click(button)
        expect(self.shown(".copied")).to_have_text("Copied")
        return self.page.evaluate("navigator.clipboard.readText()")

    def error_of(self, control):
        """The error that a screen reader gives with the control."""
        return self.page.locator(f"#{control.get_attribute('aria-describedby').split()[0]}")

    def frame(self):
        """The picture that the player shows."""
        address = self.shown("canvas").evaluate("canvas => canvas.toDataURL()")
        return Image.open(BytesIO(b64decode(address.partition(",")[2]))).convert("RGB")

    def forgive(self, status):
        """Take out the browser's own log of a refusal that the test asked for."""
        logged = [error for error in self.errors if f"responded with a status of {status}" in error]
        assert logged
        self.errors = [error for error in self.errors if error not in logged]


def _is_submission(response):
    request = response.request
    is_post = request.method == "POST" and request.url.endswith("/v1/jobs")
    # The cue editor fetches the stored patterns with a job of its own.
    return is_post and request.post_data_json.get("outputs") != ["patterns.json"]
