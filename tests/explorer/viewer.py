"""The explorer as its user sees it: pixels, words and controls."""

import json
from base64 import b64decode
from io import BytesIO

import numpy as np
from PIL import Image

import neuroreel

FLATTEN = """async () => {
  await new Promise(requestAnimationFrame);
  const layers = [...document.querySelectorAll("#plot canvas")];
  const flat = layers[0].cloneNode(), context = flat.getContext("2d");
  context.fillStyle = getComputedStyle(document.documentElement).backgroundColor;
  context.fillRect(0, 0, flat.width, flat.height);
  for (const layer of layers) context.drawImage(layer, 0, 0);
  return flat.toDataURL();
}"""


def render(arrays, outputs=("warp.html",), **view):
    file = BytesIO()
    np.savez(file, **arrays)
    spec = {"kind": "layers.render", "layers": {"upload": file.getvalue()}, "view": view}
    return neuroreel.run(spec | {"outputs": outputs}).artifacts


def near(picture, color, tolerance=12):
    return np.abs(picture.astype(int) - color).max(axis=-1) <= tolerance


def middle_of(mask):
    """Return the x and y of a mask's center of mass."""
    assert mask.any()
    return np.argwhere(mask).mean(axis=0)[::-1] + 0.5


class Viewer:
    def __init__(self, page, address):
        self.page, self.troubles = page, []
        page.on("pageerror", self.troubles.append)
        page.on("console", self.troubles.append)
        page.on("request", self._requested)
        page.goto(address)
        self.plot, self.card = page.locator("#plot"), page.locator("#card")
        self.caption, self.slider = page.locator("#caption"), page.get_by_role("slider")

    def _requested(self, request):
        if not request.is_navigation_request() and not request.url.startswith("data:"):
            self.troubles.append(request.url)

    @property
    def scene(self):
        return json.loads(self.page.locator("#scene").text_content())

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def picture(self):
        self.plot.wait_for()
        png = b64decode(self.page.evaluate(FLATTEN).partition(",")[2])
        return np.array(Image.open(BytesIO(png)).convert("RGB"))

    def place_of(self, color):
        """Return where the dots of a color lie in the plot, as Playwright takes a position."""
        picture = self.picture()
        x, y = middle_of(near(picture, color)) * self.plot.bounding_box()["width"] / len(picture[0])
        return {"x": x, "y": y}

    def widen_plot_to(self, width):
        for _ in range(3):  # The margins change a little with the window.
            missing = width - round(self.plot.bounding_box()["width"])
            wider = self.page.viewport_size["width"] + missing
            self.page.set_viewport_size({"width": wider, "height": 1000})
            self.page.evaluate("new Promise(requestAnimationFrame)")
        assert self.picture().shape[1] == width
