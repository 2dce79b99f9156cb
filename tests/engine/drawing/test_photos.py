import re
from base64 import b64decode
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest
from matplotlib.cbook import get_sample_data
from PIL import Image, ImageSequence
from scipy.ndimage import uniform_filter

from neuroreel_engine.drawing.box import Box
from neuroreel_engine.drawing.formats.animation import Frame
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.specs.view import View

PAGE, WHOLE = Page(View(width=256, height=300)), Box(0, 0, 256, 300)
with Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False)) as file:
    PORTRAIT = np.array(file.reduce(2))
SKY = np.linspace((20, 50, 110), (150, 190, 235), 300)[:, None].repeat(256, axis=1).astype(np.uint8)


def animation(format, photos):
    base = PAGE.canvas(format=format, photos=photos)
    canvases = [base.copy() for _ in photos]
    for canvas, photo in zip(canvases, photos, strict=True):
        canvas.photo(WHOLE, photo)
    return PAGE.animation(format, base.palette, [Frame(canvas.pixels) for canvas in canvases])


def decoded(data):
    with Image.open(BytesIO(data)) as file:
        return [np.array(frame.convert("RGB"), float) for frame in ImageSequence.Iterator(file)]


def figure(format, photo, box=WHOLE):
    return PAGE.figure(format, lambda surface: surface.photo(box, photo), photos=[photo])


def test_png_svg_webp_and_zip_keep_every_pixel():
    (embedded,) = re.findall(rb'base64,([^"]*)', figure("svg", PORTRAIT))
    zipped = ZipFile(BytesIO(animation("zip", [SKY, PORTRAIT]))).read("frame-00001.png")
    for data in figure("png", PORTRAIT), animation("webp", [SKY, PORTRAIT]), zipped:
        np.testing.assert_array_equal(decoded(data)[-1], PORTRAIT)
    # An SVG stores its images upside down, and flips them.
    np.testing.assert_array_equal(decoded(b64decode(embedded))[0][::-1], PORTRAIT)


def test_an_mp4_is_close_to_the_photographs():
    av = pytest.importorskip("av", reason="the video extra is not installed")
    with av.open(BytesIO(animation("mp4", [SKY, PORTRAIT]))) as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert np.abs(np.array(frames, int) - [SKY, PORTRAIT]).mean(axis=(1, 2, 3)).max() < 4


def test_a_gif_has_no_bands_in_a_sky_or_a_face():
    for shown, photo in zip(
        decoded(animation("gif", [SKY, PORTRAIT])), [SKY, PORTRAIT], strict=True
    ):
        # The eye averages a few pixels. A band is an error that stays after that.
        seen = np.abs(uniform_filter(shown - photo, (4, 4, 1)))
        assert seen.mean() < 1.5
        assert np.abs(shown - photo).mean() < 5


def test_what_stays_the_same_in_a_gif_does_not_flicker():
    covered = PORTRAIT.copy()
    covered[:150] = 0
    first, second = decoded(animation("gif", [covered, PORTRAIT]))
    np.testing.assert_array_equal(first[150:], second[150:])
    assert not first[:150].any()


def test_a_gray_photograph_stays_gray_in_a_gif():
    (shown,) = decoded(animation("gif", [PORTRAIT[..., 1]]))
    assert not np.ptp(shown, axis=2).any()
    assert np.abs(shown[..., 0] - PORTRAIT[..., 1]).max() <= 6


def test_a_tiny_picture_shows_its_pixels_as_squares_and_is_cut_at_the_edge():
    tiny = np.array([[0, 90], [180, 30]], np.uint8)
    (shown,) = decoded(figure("png", tiny, Box(-10, -10, 30, 30)))
    np.testing.assert_array_equal(shown[:30, :30, 0], tiny.repeat(20, 0).repeat(20, 1)[10:, 10:])


def test_a_fade_in_true_color_is_the_mean_of_its_ends():
    start, end = (PAGE.canvas(format="webp", photos=[SKY]) for _ in range(2))
    start.photo(WHOLE, SKY)
    end.photo(WHOLE, PORTRAIT)
    (middle,) = decoded(PAGE.animation("webp", start.palette, start.fade(end, 1)))
    assert np.abs(middle - (SKY / 2 + PORTRAIT / 2)).max() <= 0.5


def test_a_noisy_cue_does_not_take_the_colors_that_a_sky_needs():
    noise = np.random.default_rng(0).integers(0, 256, SKY.shape, np.uint8)
    shown, *_ = decoded(animation("gif", [SKY, PORTRAIT, noise]))
    assert np.abs(shown - SKY).mean() < 3
