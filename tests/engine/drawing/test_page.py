from io import BytesIO
from unittest.mock import Mock
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image, ImageSequence
from pydantic import ValidationError
from scipy.spatial.distance import pdist

from neuroreel_engine.drawing.color_scale import ColorScale, paint_color_bar
from neuroreel_engine.drawing.formats.animation import Frame
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.text import text_width
from neuroreel_engine.errors import InputError
from neuroreel_engine.limits import Limits
from neuroreel_engine.specs.view import View

REDS = [(10, 0, 0), (20, 0, 0), (30, 0, 0)]


def animation(format, **view):
    """A start (10), a result (20) that comes twice, and a way back (30)."""
    page = Page(View(width=160, height=120, **view))
    palette = page.canvas(fills=REDS).palette
    start, result, back = (np.full((120, 160), index) for index in palette.indices(*REDS))
    frames = [Frame(start), Frame(result, 2), Frame(result, 3)]
    return page.animation(format, palette, frames, [Frame(back)])


def red(image):
    return image.convert("RGB").getpixel((0, 0))[0]


@pytest.mark.parametrize("format", ["gif", "webp"])
@pytest.mark.parametrize(
    ("view", "expected"),
    [
        ({}, [(10, 40), (20, 200), (30, 40)]),
        ({"loop": False}, [(10, 40), (20, 200)]),
        ({"hold_ms": 3000}, [(10, 40), (20, 3000), (30, 40)]),
        ({"hold_ms": 0, "loop": False}, [(10, 40), (20, 40)]),
    ],
)
def test_the_result_is_held_and_only_a_loop_goes_back(format, view, expected):
    with Image.open(BytesIO(animation(format, **view))) as file:
        shown = [(red(frame), frame.info["duration"]) for frame in ImageSequence.Iterator(file)]
    assert shown == expected


def test_what_plays_once_ends_on_the_result():
    archive = ZipFile(BytesIO(animation("zip", hold_ms=80)))
    assert [red(Image.open(archive.open(name))) for name in archive.namelist()] == [10, 20, 20]


@pytest.mark.parametrize("field", [{"text_scale": 3.1}, {"hold_ms": -1}, {"captions": ["a" * 201]}])
def test_a_field_past_its_limit_is_refused(field):
    with pytest.raises(ValidationError):
        View(**field)


def test_a_hold_counts_towards_the_limit_of_frames():
    with pytest.raises(InputError, match="750 frames"):
        View(hold_ms=30_000).check_limits(Limits(max_frames=500))


def test_captions_and_class_names_replace_the_defaults():
    stages, classes = ["Input", "Output"], ["0", "1"]
    assert View().captions_for(stages) == stages
    assert View(captions=False).captions_for(stages) == ["", ""]
    assert View(captions=["a", "b"]).captions_for(stages) == ["a", "b"]
    assert View().names_for(classes) == ("0", "1")
    assert View(class_names=["cat", "dog"]).names_for(classes) == ("cat", "dog")
    assert View(class_names={"1": "dog"}).names_for(classes) == ("0", "dog")


def test_a_list_that_does_not_match_is_told_what_it_needs():
    with pytest.raises(InputError, match=r'needs 2: one for each stage \("Input" and "Output"\)'):
        View(captions=["a"]).captions_for(["Input", "Output"])
    with pytest.raises(InputError, match="lists 3, but needs 2"):
        View(class_names=["a", "b", "c"]).names_for(["0", "1"])
    with pytest.raises(InputError, match='"2", which is not a class'):
        View(class_names={"2": "a"}).names_for(["0", "1"])


def test_captions_are_16_points_on_a_full_slide_and_follow_text_scale():
    points_per_pixel = 7.5 * 72 / 1080
    sizes = [Page(View(width=1920, height=1080, text_scale=scale)).small for scale in (1, 2)]
    assert np.multiply(sizes, points_per_pixel).tolist() == [16, 32]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_hundred_classes_keep_their_own_colors_in_a_gif(theme):
    page = Page(View(theme=theme))
    colors = [page.theme.color(index) for index in range(100)]
    assert pdist([*colors, page.theme.background]).min() > 25
    canvas = page.canvas(colors, [page.theme.tint(color) for color in colors])
    canvas.dots([(7 * i + 5.3, 20.6) for i in range(100)], colors, 2.5, np.arange(100))
    painted = canvas.palette.colors[canvas.pixels]
    for i, color in enumerate(colors):
        around = set(map(tuple, painted[15:26, 7 * i + 2 : 7 * i + 9].reshape(-1, 3).tolist()))
        assert around & set(colors) == {color}


@pytest.mark.parametrize("text_scale", [1, 2, 3])
def test_a_long_legend_counts_what_it_leaves_out_and_keeps_its_marks(text_scale):
    page, surface = Page(View(text_scale=text_scale)), Mock()
    classes = [(f"kind {index}", page.theme.color(index)) for index in range(100)]
    rest = page.heading(surface, legend=[*classes, ("test", page.theme.muted, "hollow")])
    *names, more, last = (call.args[2] for call in surface.text.call_args_list)
    assert (more, last) == (f"+ {100 - len(names)} more", "test")
    assert rest.height > 0.7 * page.box.height
    for x, _, text, _, size in (call.args for call in surface.text.call_args_list):
        assert 0 < x < x + text_width(text, size) < page.view.width


def test_the_color_bar_shows_each_value_above_its_tick():
    page, surface = Page(View()), Mock()
    scale = ColorScale.of(page.theme, -130, 470, "price")
    paint_color_bar(surface, page, page.box, scale)
    bar, (cells,), _ = surface.image.call_args.args
    ticks = [call.args for call in surface.text.call_args_list[1:]]
    assert len(ticks) >= 3
    for x, _, text, *_ in ticks:
        above = cells[int((x - bar.left) / bar.width * len(cells))]
        assert scale.indices(float(text.replace("−", "-"))) == above
    assert scale.indices([-1e9, 1e9]).tolist() == [0, len(scale.colors) - 1]
