"""Which pictures count as photographs, and the formats that phones write."""

import struct

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from neuroreel_engine.context import Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.hopfield.datasets import photos
from neuroreel_engine.inputs.pictures import formats
from neuroreel_engine.inputs.pictures.patterns import read_photographs
from neuroreel_engine.inputs.pictures.sources import Sources
from neuroreel_engine.limits import Limits
from tests.engine.inputs.files import SAMPLES, picture, sample

PHOTOS = photos()


def sources(*uploads):
    return Sources.of_uploads(uploads, Limits())


@pytest.mark.parametrize(
    "name", ["astronaut", "cat", "coffee", "rocket", "camera", "gravel", "galaxies"]
)
@pytest.mark.parametrize(("gain", "lift"), [(1, 0), (0.15, 0), (0.2, 100)])
def test_a_photograph_is_one_even_when_dark_or_faint(name, gain, lift):
    pixels = (PHOTOS[name] * gain + lift).astype(np.uint8)
    assert sources(picture(pixels, "jpg")).are_photographs()
    assert sources(picture(pixels[..., 1])).are_photographs()


@pytest.mark.parametrize("name", sorted(path.name for path in (SAMPLES / "pictures").iterdir()))
def test_a_saved_drawing_is_none(name):
    assert not sources(sample(f"pictures/{name}")).are_photographs()


@pytest.mark.parametrize("seed", range(8))
def test_a_phones_photo_of_a_pencil_drawing_is_none(seed):
    rng, ink = np.random.default_rng(seed), Image.new("L", (600, 600))
    ImageDraw.Draw(ink).line(rng.integers(50, 550, 40).tolist(), int(rng.integers(40, 160)), 4)
    y, x = np.mgrid[:1:600j, :1:600j]
    light = 1 - 0.2 * x * y - 0.2 / (1 + np.exp(20 * (rng.random() - x)))
    pixels = (225 - np.asarray(ink, float)) * light + rng.normal(0, 3, x.shape)
    assert not sources(picture(pixels.astype(np.uint8), "jpg")).are_photographs()


@pytest.mark.parametrize("size", [20, 48, 300])
@pytest.mark.parametrize("ground", [0, 255])
def test_text_is_none_whether_dark_or_light(size, ground):
    page = Image.new("L", (500, 400), ground)
    lines = "\n".join(["Stars differ, but ink is even. " * 2] * 16)
    ImageDraw.Draw(page).text((10, 10), lines, 255 - ground, ImageFont.load_default(size))
    assert not sources(picture(page, "jpg")).are_photographs()


@pytest.mark.parametrize("seed", range(4))
def test_uneven_chalk_lines_are_none(seed):
    rng, board = np.random.default_rng(seed), Image.new("L", (600, 600), 30)
    for _ in range(25):
        ends, level, width = rng.integers(60, 540, 4), rng.integers(130, 256), rng.integers(2, 6)
        ImageDraw.Draw(board).line(ends.tolist(), int(level), int(width))
    assert not sources(picture(board, "jpg")).are_photographs()


def slide(rng):
    """A title bar, small text, and a plot with a grid, in several strengths of ink."""
    page = Image.new("RGB", (2560, 1440), "white")
    draw = ImageDraw.Draw(page)
    draw.rectangle((0, 0, 2560, 200), "#223a77")
    draw.text((80, 40), "What a memory holds", "white", ImageFont.load_default(100))
    for y in range(320, 1300, 70):
        words = "".join(rng.choice([*"etaoin shrdlu"], 50))
        draw.text((80, y), words, rng.choice(["black", "gray"]), ImageFont.load_default(40))
        draw.line((1300, y, 2400, y), "#ddd", 2)
    for color in ("#1f77b4", "#ff7f0e", "#2ca02c"):
        curve = zip(range(1300, 2400, 20), 800 + rng.normal(0, 40, 55).cumsum(), strict=True)
        draw.line(list(curve), color, 5)
    return page.reduce(2)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("extension", ["png", "jpg"])
def test_a_slide_is_none_in_either_theme(seed, extension):
    light = slide(np.random.default_rng(seed))
    for page in light, light.point(lambda level: 250 - level * 7 // 8):
        assert not sources(picture(page, extension)).are_photographs()
        assert not sources(picture(page.crop((620, 120, 1280, 720)), extension)).are_photographs()


@pytest.mark.parametrize("seed", range(4))
def test_a_phones_photo_of_a_green_board_is_none(seed):
    rng = np.random.default_rng(seed)
    chalk = 255 - np.asarray(slide(rng).crop((0, 120, 1280, 720)).convert("L"))[..., None]
    light = np.linspace(1, 0.7, 1280)[:, None]
    pixels = (0.6 * chalk + [40, 75, 55]) * light + rng.normal(0, 3, chalk.shape)
    assert not sources(picture(pixels.astype(np.uint8), "jpg")).are_photographs()


@pytest.mark.parametrize(("ground", "ink"), [(235, 90), (20, 165)])
def test_a_small_noisy_scan_of_a_glyph_is_none(ground, ink):
    page = Image.new("L", (200, 200), ground)
    ImageDraw.Draw(page).text((30, 0), "@", ink, ImageFont.load_default(150), stroke_width=3)
    pixels = np.asarray(page) + np.random.default_rng(0).normal(0, 4, (200, 200))
    assert not sources(picture(pixels.astype(np.uint8))).are_photographs()


@pytest.mark.parametrize("name", ["astronaut", "cat", "coffee"])
@pytest.mark.parametrize("ground", ["white", "black"])
def test_a_thing_on_a_plain_ground_is_a_photograph(name, ground):
    page, outline = Image.new("RGB", (400, 400), ground), Image.new("L", (256, 256))
    ImageDraw.Draw(outline).ellipse((0, 0, 256, 256), 255)
    page.paste(Image.fromarray(PHOTOS[name]), (72, 72), outline)
    assert sources(picture(page, "jpg")).are_photographs()


@pytest.mark.parametrize("mode", ["1", "L", "RGB"])
@pytest.mark.parametrize("side", [256, 512])
def test_a_picture_of_two_colors_is_none(side, mode):
    dithered = Image.fromarray(PHOTOS["cat"]).resize((side, side)).convert("1")
    assert not sources(picture(dithered.convert(mode))).are_photographs()


@pytest.mark.parametrize("extension", ["png", "jpg"])
@pytest.mark.parametrize("size", [(1000, 750), (300, 2400)])
def test_a_large_photograph_is_cropped_to_its_true_center(size, extension):
    side = min(size)
    photo = Image.new("RGB", size, "red")
    photo.paste(
        Image.fromarray(PHOTOS["cat"]).resize((side, side)), [(n - side) // 2 for n in size]
    )
    read = read_photographs(sources(picture(photo, extension)), (64, 64))
    expected = np.asarray(Image.fromarray(PHOTOS["cat"]).reduce(4))
    assert np.abs(read.levels[0] * 255 - expected).mean() < 2.5


def test_other_proportions_are_cropped_and_not_stretched():
    read = read_photographs(sources(picture(PHOTOS["cat"])), (256, 128))
    np.testing.assert_allclose(read.levels[0] * 255, PHOTOS["cat"][:, 64:192], atol=1e-4)
    assert "Cropped" in read.notes[0]


def test_a_panorama_in_its_own_proportions_is_not_called_cropped():
    read = read_photographs(sources(picture(Image.fromarray(PHOTOS["cat"]).resize((1640, 200)))))
    assert (read.levels.shape, read.notes) == ((1, 31, 256, 3), [])


def test_heic_is_read_upright_or_else_the_extra_is_named(tmp_path, monkeypatch):
    (exif := Image.Exif())[0x0112] = 6  # turn it clockwise to view it
    upright = PHOTOS["cat"][:192]
    image = Image.fromarray(np.rot90(upright))
    image.info["exif"] = exif.tobytes()
    pillow_heif.register_heif_opener()
    image.save(tmp_path / "a.heic", quality=90, exif=exif.tobytes())
    upload = Upload("a.heic", (tmp_path / "a.heic").read_bytes())
    assert np.abs(read_photographs(sources(upload)).levels[0] * 255 - upright).mean() < 3
    monkeypatch.setattr(formats, "find_spec", lambda name: None)
    with pytest.raises(InputError, match='"heic" extra'):
        sources(upload)


def test_deep_color_is_a_photograph_if_shaded_and_none_if_flat():
    retina = Image.fromarray(PHOTOS["retina"])
    blurred = retina.crop((60, 60, 160, 160)).filter(ImageFilter.GaussianBlur(4))
    assert sources(picture(blurred)).are_photographs()
    sign = Image.new("RGB", (200, 200), "darkblue")
    ImageDraw.Draw(sign).ellipse((40, 40, 160, 160), "darkred", "white", 6)
    assert not sources(picture(sign)).are_photographs()


# Linear red, green and blue in XYZ under D50, and the power that makes a stored value linear.
SRGB = np.array([[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]])
ADOBE = np.array([[0.6097, 0.2053, 0.1492], [0.3111, 0.6257, 0.0632], [0.0195, 0.0609, 0.7446]])
GAMMA = 563 / 256


def profile(space, tags, connection=b"XYZ "):
    """Write a small ICC profile of version 2."""
    start, table, body = 132 + 12 * len(tags), b"", b""
    for name, tag in tags.items():
        table += struct.pack(">4sII", name, start + len(body), len(tag))
        body += tag + bytes(-len(tag) % 4)
    header = struct.pack(
        ">I4xI4s4s4s12x4s", start + len(body), 2 << 24, b"scnr", space, connection, b"acsp"
    )
    return header.ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + body


def curve(gamma):
    return struct.pack(">4s4xIH", b"curv", 1, round(gamma * 256))


def adobe_profile():
    tags = {}
    for letter, column in zip((b"r", b"g", b"b"), ADOBE.T, strict=True):
        tags[letter + b"XYZ"] = b"XYZ " + bytes(4) + (column * 2**16).astype(">i4").tobytes()
        tags[letter + b"TRC"] = curve(GAMMA)
    return profile(b"RGB ", tags)


def encoded(linear):
    return np.where(linear > 0.0031308, 1.055 * linear.clip(0) ** (1 / 2.4) - 0.055, 12.92 * linear)


def levels_of(pixels, extension, icc_profile, **options):
    upload = picture(pixels, extension, icc_profile=icc_profile)
    return read_photographs(sources(upload), **options).levels[0]


@pytest.mark.parametrize("extension", ["png", "jpg", "webp", "tif", "avif"])
def test_adobe_rgb_is_converted(extension):
    stored = levels_of(PHOTOS["coffee"], extension, None)
    expected = encoded(stored**GAMMA @ ADOBE.T @ np.linalg.inv(SRGB).T).clip(0, 1)
    assert np.abs(stored - expected).mean() > 8 / 255
    assert np.abs(levels_of(PHOTOS["coffee"], extension, adobe_profile()) - expected).mean() < 0.003


def test_a_profile_keeps_what_is_transparent():
    cue = np.dstack([PHOTOS["cat"], 255 * np.tri(256, dtype=np.uint8)])
    levels = levels_of(cue, "png", adobe_profile(), are_cues=True)
    np.testing.assert_array_equal(np.isnan(levels[..., 0]), cue[..., 3] == 0)


def test_a_gray_profile_is_applied():
    gray = PHOTOS["camera"][..., 0]
    levels = levels_of(gray, "png", profile(b"GRAY", {b"kTRC": curve(1)}))
    assert np.abs(levels - encoded(gray / 255)).mean() < 0.003


@pytest.mark.parametrize("extension", ["jpg", "tif"])
def test_inks_take_the_colors_of_their_profile(extension):
    """Here one ink prints the gray of L* = 50, which is 119 in sRGB. All four give black."""
    ramp, corners = bytes(range(256)), bytes([255, 128, 128] + [128] * 42 + [0, 128, 128])
    table = (
        struct.pack(">4s4x4B", b"mft1", 4, 3, 2, 0) + (np.eye(3) * 2**16).astype(">i4").tobytes()
    )
    press = profile(b"CMYK", {b"A2B0": table + ramp * 4 + corners + ramp * 3}, b"Lab ")
    levels = levels_of(Image.new("CMYK", (16, 16), (255, 0, 0, 0)), extension, press)
    np.testing.assert_allclose(levels * 255, 119, atol=2)


@pytest.mark.parametrize("bad", [b"nonsense", adobe_profile()[:200], profile(b"GRAY", {})])
def test_a_profile_that_cannot_be_used_is_ignored(bad):
    np.testing.assert_allclose(levels_of(PHOTOS["cat"], "png", bad) * 255, PHOTOS["cat"], atol=1e-4)
