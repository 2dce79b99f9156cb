from functools import cache
from io import BytesIO
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image, ImageSequence
from scipy.ndimage import binary_dilation

import neuroreel
from tests.explorer.viewer import middle_of, near, render

OUTPUTS = ["warp.gif", "warp.html"]
QUICK = {"steps": 300, "restarts": 0}
RING = {"dataset": {"name": "annulus"}, "network": {"hidden": [3]}, "training": QUICK}
JOBS = {
    "default": {},
    "3d": RING | {"view": {"projection": "3d", "theme": "dark", "frames_per_move": 8}},
    "fixed": RING
    | {"view": {"camera": "fixed", "motion": "straight", "grid": "dots", "frames_per_move": 8}},
    "test rows": {
        "dataset": {"name": "blobs", "classes": 3, "points_per_class": 30},
        "training": QUICK | {"test_share": 0.4},
        "view": {"width": 900, "height": 700, "title": "Blobs", "frames_per_move": 8},
    },
}


@cache
def trained(job):
    return neuroreel.run({"kind": "mlp.train", "outputs": OUTPUTS} | JOBS[job]).artifacts


def side_by_side(viewer, gif, moving=False):
    """Yield the GIF's plot and the explorer's at each stage, and if `moving` within each move."""
    scene, frames = viewer.scene, []
    left, top, right, bottom = scene["plot"]["box"].values()
    for frame in ImageSequence.Iterator(Image.open(BytesIO(gif))):
        plot = np.array(frame.convert("RGB"))[top:bottom, left:right]
        frames += [plot] * (frame.info["duration"] // scene["beatMs"])
    viewer.widen_plot_to(right - left)
    rests = scene["timeline"]["rests"]
    for beat in rests + [(a + 2 * b) // 3 for a, b in pairwise(rests) if moving and b - a > 9]:
        viewer.slider.evaluate("(slider, beat) => { slider.value = beat; slider.oninput() }", beat)
        yield frames[beat], viewer.picture()


@pytest.mark.parametrize("job", JOBS)
def test_every_painted_dot_lies_within_a_pixel_of_the_gifs(view, job):
    viewer = view(trained(job)["warp.html"])
    colors = viewer.scene["palettes"][viewer.scene["theme"]]["colors"]
    for pictures in side_by_side(viewer, trained(job)["warp.gif"], moving=True):
        for one, other in (pictures, pictures[::-1]):
            # The edges of dots are shaded differently, so a full color may match a paler one.
            painted = np.any([near(other, color, 100) for color in colors], axis=0)
            for color in colors:
                assert near(one, color).any()
                missed = near(one, color) & ~binary_dilation(painted, np.ones((3, 3)))
                assert missed.sum() == 0


@pytest.mark.parametrize("projection", ["aligned", "neighbors", "3d"])
def test_each_row_rests_within_half_a_pixel_of_its_place_in_the_gif(view, projection):
    """Six rows are each a class, so their colors find them among the others."""
    rng = np.random.default_rng(3)
    layers = {name: rng.normal(size=(60, 5)) for name in ("input", "hidden", "logits")}
    colors = ["red", "lime", "blue", "yellow", "cyan", "magenta"]  # No edge of one is like another.
    look = {"projection": projection, "frames_per_move": 4, "colors": [*colors, "gray"]}
    artifacts = render(layers | {"labels": np.arange(60).clip(max=6)}, OUTPUTS, **look)
    viewer = view(artifacts["warp.html"])
    errors = [
        middle_of(near(ours, color, 90)) - middle_of(near(theirs, color, 90))
        for theirs, ours in side_by_side(viewer, artifacts["warp.gif"])
        for color in viewer.scene["palettes"]["light"]["colors"][:6]
    ]
    assert len(errors) == 18
    assert np.abs(errors).max() < 0.5


def test_names_crosses_arrows_and_regions_lie_where_the_gifs_do(view):
    rng, labels = np.random.default_rng(0), np.arange(600) % 10
    points = rng.normal(size=(600, 2)) + 4 * np.c_[labels % 4, labels // 4]
    points[0] = 900
    predictions = np.where(np.arange(600) % 97 == 5, 0, labels)
    arrays = {"labels": labels, "predictions": predictions, "input": points, "next": -points}
    marked = render(arrays, OUTPUTS, frames_per_move=4, colors=["#f80"] * 10)
    for artifacts in marked, trained("default"):
        viewer = view(artifacts["warp.html"])
        *_, pictures = side_by_side(viewer, artifacts["warp.gif"])
        ink = viewer.scene["palettes"]["light"]["roles"]["ink"]
        for one, other in (pictures, pictures[::-1]):
            # The typefaces differ, so letters only lie close to each other.
            close = binary_dilation(near(other, ink, 110), np.ones((9, 9)))
            assert near(one, ink, 50).sum() > 200
            assert not (near(one, ink, 50) & ~close).any()
    assert (pictures[0] == pictures[1]).all(axis=-1).mean() > 0.9


def test_the_default_job_is_at_most_a_quarter_of_its_gif():
    assert len(trained("default")["warp.html"]) <= len(trained("default")["warp.gif"]) / 4
