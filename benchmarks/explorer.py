"""How large `warp.html` is, and how smoothly headless Chromium plays it without a GPU."""

import shutil

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

import neuroreel
from benchmarks.timing import report
from tests.web.conftest import QUIET

LEAST_FRAMES_A_SECOND, MOST_SHARE_OF_GIF = 30, 0.25
MANY_ROWS = {
    "kind": "mlp.train",
    "dataset": {"name": "moons", "noise": 0.2, "points_per_class": 5000},
    "training": {"steps": 500, "restarts": 0, "test_share": 0.2},
    "outputs": ["warp.html"],
}
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 390, "height": 700}, "device_scale_factor": 3},
}
# It paints at every frame while it plays, also at rest.
FRAME_TIMES = """async () => {
  const times = [await new Promise(requestAnimationFrame)];
  while (times.at(-1) - times[0] < 6000) times.push(await new Promise(requestAnimationFrame));
  return times;
}"""


def browser_seconds() -> float:
    """Return the processor time that Chromium has used."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def run() -> None:
    default = neuroreel.run({"kind": "mlp.train", "outputs": ["warp.html", "warp.gif"]})
    html, gif = (len(default.artifacts[name]) for name in ("warp.html", "warp.gif"))
    missed = ", MISSED" * (html > MOST_SHARE_OF_GIF * gif)
    sizes = f"{html / 1000:,.0f} kB; GIF {gif / 1000:,.0f} kB = {html / gif:.1%}"
    report("warp.html of the default job", sizes, f"at most {MOST_SHARE_OF_GIF:.0%}{missed}")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for projection in "aligned", "3d":
            made = neuroreel.run(MANY_ROWS | {"view": {"projection": projection}})
            for screen, options in SCREENS.items():
                with browser.new_context(**options) as context:
                    page = context.new_page()
                    page.set_content(made.artifacts["warp.html"].decode())
                    page.get_by_role("button", name="Pause").wait_for()
                    rows = page.evaluate("JSON.parse(scene.textContent).rows.count")
                    before = browser_seconds()
                    gaps = np.diff(page.evaluate(FRAME_TIMES))
                    cost = 1000 * (browser_seconds() - before) / len(gaps)
                rate, slow = 1000 / float(gaps.mean()), np.quantile(gaps, 0.95)
                report(
                    f"{rows:,} dots, {projection}, {screen}",
                    f"{rate:.0f} frames/s; 95% within {slow:.0f} ms; {cost:.0f} ms of CPU each",
                    f"{LEAST_FRAMES_A_SECOND}{', MISSED' * (rate < LEAST_FRAMES_A_SECOND)}",
                )
