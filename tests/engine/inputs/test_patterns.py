import struct
import zipfile

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw

from neuroreel_engine.context import Context, Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.pictures.glyphs import text_patterns
from neuroreel_engine.inputs.pictures.patterns import read_drawings, read_drawn_cues
from neuroreel_engine.inputs.pictures.sources import Sources
from neuroreel_engine.jobs.hopfield.sources import cue_pictures
from neuroreel_engine.limits import Limits
from neuroreel_engine.specs.hopfield.cues import CuePictures
from tests.engine.inputs.files import LETTER_F, SAMPLES, painted, picture, sample, zipped

CLEAN = sample("pictures/clean.png")
EXTENSIONS = ["png", "jpg", "gif", "webp", "bmp", "tif"]


def read_patterns(uploads, limits, shape=None, pointer="", invert=False):
    return read_drawings(Sources.of_uploads(uploads, limits, shape, pointer), shape, invert)


def read_cues(uploads, limits, shape):
    context = Context({f"u{i}": each for i, each in enumerate(uploads)}, limits=limits)
    given = cue_pictures(CuePictures(uploads=list(context.uploads)), shape, context)
    return read_drawn_cues(given, shape)


def read(*uploads, shape=(8, 6), **options):
    return read_patterns(uploads, Limits(), shape=shape, pointer="/patterns", **options)


def refusal(*uploads):
    with pytest.raises(InputError) as caught:
        read(*uploads)
    return f"{caught.value.pointer} {caught.value}"


def assert_is_letter(upload):
    np.testing.assert_array_equal(read(upload).bits, [LETTER_F])


@pytest.mark.parametrize("name", sorted(path.name for path in (SAMPLES / "pictures").iterdir()))
def test_saved_picture_equals_its_clean_twin(name):
    assert_is_letter(sample(f"pictures/{name}"))


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize("scale", [1, 7, 150])
def test_every_format_and_size_gives_the_same_pattern(extension, scale):
    assert_is_letter(picture(painted((20, 30, 90), (250, 240, 220), scale), extension))


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "PA", "RGBA", "CMYK", "YCbCr", "LAB", "F"])
def test_every_mode_gives_the_same_pattern(mode):
    image = Image.fromarray(painted((0, 0, 0), (255, 255, 255))).convert(mode)
    assert_is_letter(picture(image, "tif"))


COLORINGS = {
    "white on transparent": painted((255, 255, 255, 255), (255, 255, 255, 0)),
    "gray on transparent": painted((128, 128, 128, 255), (0, 0, 0, 0)),
    "faint on transparent": painted((0, 0, 0, 40), (0, 0, 0, 0)),
    "cut out of black": painted((0, 0, 0, 0), (0, 0, 0, 255)),
    "cut out of white": painted((0, 0, 0, 0), (255, 255, 255, 255)),
    "red on green of the same gray": painted((255, 0, 0), (0, 130, 0)),
    "yellow on white": painted((255, 255, 0), (255, 255, 255)),
    "mask of zeros and ones": painted(1, 0),
    "12 bits in 16": painted(300, 4000, dtype=np.uint16),
    "big-endian 16 bits": painted(50_000, 300, dtype=">u2"),
    "signed 32 bits": painted(-70_000, 9, dtype=np.int32),
    "floats below 1": painted(0.2, 0.3, dtype=np.float32),
}


@pytest.mark.parametrize("coloring", COLORINGS)
def test_foreground_is_on_whatever_its_color(coloring):
    assert_is_letter(picture(COLORINGS[coloring], "tif"))


def test_transparent_corner_of_a_dark_picture_is_background():
    pixels = painted((255, 255, 255, 255), (0, 0, 0, 255))
    pixels[:8, :8, 3] = 0
    assert_is_letter(picture(pixels))


CLEAR = (0, 0, 0, 0)


@pytest.mark.parametrize(
    ("background", "upper", "lower"),
    [
        ((255, 255, 255), (0, 0, 128), (255, 215, 0)),
        (CLEAR, (0, 0, 128, 255), (255, 215, 0, 255)),
        (CLEAR, (0, 0, 0, 255), (255, 255, 255, 255)),
        (128, 0, 255),
    ],
)
def test_logo_keeps_both_its_colors(background, upper, lower):
    pixels = painted(upper, background)
    pixels[32:] = painted(lower, background)[32:]
    assert_is_letter(picture(pixels))


@pytest.mark.parametrize(
    ("badge", "letter"),
    [((37, 211, 102), (255, 255, 255)), ((255, 215, 0), (0, 0, 0)), ((255, 255, 255), (0, 0, 0))],
)
def test_letter_on_a_badge_is_not_lost_in_it(badge, letter):
    pixels = np.pad(painted((*letter, 255), (*badge, 255)), [(8, 8), (8, 8), (0, 0)])
    inside = read(picture(pixels), shape=(10, 8)).bits[0, 1:-1, 1:-1]
    np.testing.assert_array_equal(inside ^ inside[0, 0], LETTER_F)


STORED_AS = {
    2: lambda pixels: pixels[:, ::-1],
    3: lambda pixels: pixels[::-1, ::-1],
    4: lambda pixels: pixels[::-1],
    5: lambda pixels: pixels.T,
    6: lambda pixels: np.rot90(pixels),
    7: lambda pixels: pixels[::-1, ::-1].T,
    8: lambda pixels: np.rot90(pixels, -1),
}


@pytest.mark.parametrize("extension", ["jpg", "png", "webp", "tif"])
def test_every_exif_orientation_is_undone(extension):
    for orientation, store in STORED_AS.items():
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        upload = picture(store(painted(0, 255)).copy(), extension, exif=exif)
        assert_is_letter(upload)
        assert read(upload, shape=None).bits.shape == (1, 64, 48)


@pytest.mark.parametrize("extension", ["jpg", "png", "webp"])
@pytest.mark.parametrize("tag", [ExifTags.Base.XResolution, ExifTags.Base.GPSInfo, 0x0213])
def test_an_exif_tag_of_the_wrong_type_does_not_matter(extension, tag):
    orientation = struct.pack("<HHII", ExifTags.Base.Orientation, 3, 1, 6)
    text_for_a_number = struct.pack("<HHI4s", tag, 2, 3, b"72")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + orientation + text_for_a_number + bytes(4)
    assert_is_letter(picture(STORED_AS[6](painted(0, 255)).copy(), extension, exif=exif))


def test_shadow_across_photographed_paper_is_not_foreground():
    paper = painted(0.6, 1.0, scale=60, dtype=float)
    light = np.linspace(90, 240, paper.shape[1]) + np.linspace(0, 15, paper.shape[0])[:, None]
    noise = np.random.default_rng(0).normal(0, 3, paper.shape)
    assert_is_letter(picture((paper * light + noise).clip(0, 255).astype(np.uint8), "jpg"))


@pytest.mark.parametrize("is_chalk", [False, True])
@pytest.mark.parametrize("shadow_depth", [0, 0.3])
def test_thin_line_survives_shrinking_and_a_shadow_or_glare(shadow_depth, is_chalk):
    paper = Image.new("L", (1600, 1600), 255)
    ImageDraw.Draw(paper).line([(200, 850), (1399, 850)], 0, 5)
    light = 1 - shadow_depth / (1 + np.exp(np.linspace(8, -8, 1600)))
    paper = (np.asarray(paper) * light).astype(np.uint8)
    paper = 255 - paper if is_chalk else paper
    expected = np.zeros((16, 16), bool)
    expected[8, 2:14] = True
    np.testing.assert_array_equal(read(picture(paper), shape=(16, 16)).bits[0], expected)


@pytest.mark.parametrize("band", [np.s_[:, :30], np.s_[-12:]])
def test_scanners_black_edge_does_not_drown_a_pencil_line(band):
    paper = np.random.default_rng(0).normal(235, 3, (800, 800))
    paper[423:426, 100:700], paper[band] = 120, 10
    expected = np.zeros((16, 16), bool)
    expected[8, 2:14] = True
    scan = picture(paper.clip(0, 255).astype(np.uint8), "jpg")
    np.testing.assert_array_equal(read(scan, shape=(16, 16)).bits[0], expected)


def test_stroke_that_runs_off_the_paper_is_kept_whole():
    bits = np.zeros((96, 96), bool)
    bits[40:43] = bits[:, 20:22] = bits[0, 50:70] = True
    np.testing.assert_array_equal(read(picture(~bits), shape=None).bits, [bits])


def test_gradient_is_thresholded_once_and_not_dithered():
    ramp = np.tile(np.arange(256, dtype=np.uint8), (64, 1))
    [bits] = read(picture(ramp), shape=None).bits
    assert np.count_nonzero(np.diff(bits, axis=1), axis=1).tolist() == [1] * 64


def test_two_gray_levels_at_the_patterns_size_are_kept_exactly():
    random = np.random.default_rng(0)
    for shape in [(1, 9), (2, 2), (3, 3), (4, 5), (5, 5), (8, 6), (200, 150)] * 10:
        bits = random.random(shape) < random.uniform(0.2, 0.8)
        [found] = read(picture(bits), shape=None).bits
        assert (found == bits).all() or (found != bits).all()


def test_blank_paper_has_no_foreground_and_says_so():
    grain = np.random.default_rng(0).normal(240, 2, (64, 48)).astype(np.uint8)
    patterns = read(picture(grain))
    assert not patterns.bits.any()
    assert patterns.notes == ['Found no mark in "picture.png".']


def test_invert_swaps_foreground_and_background():
    np.testing.assert_array_equal(read(CLEAN, invert=True).bits, [~LETTER_F])


def test_other_proportions_get_margins_and_no_stretch():
    cues = read_cues([CLEAN], Limits(), shape=(8, 10))
    margins = ((0, 0), (2, 2))
    np.testing.assert_array_equal(cues.bits, [np.pad(LETTER_F, margins)])
    np.testing.assert_array_equal(cues.covered, [np.pad(np.ones((8, 6), bool), margins)])
    assert "margins" in cues.notes[0]


def test_default_shape_is_the_shared_size_or_else_the_usual_proportions():
    assert read(CLEAN, CLEAN, shape=None).bits.shape == (2, 64, 48)
    assert read(CLEAN, picture(painted(0, 255, 100)), shape=None).bits.shape == (2, 128, 96)


def test_animation_gives_its_first_frame_and_a_note():
    later = Image.fromarray(painted(0, 255)[::-1].copy())
    upload = picture(painted(0, 255), "gif", save_all=True, append_images=[later])
    assert_is_letter(upload)
    assert "first frame" in read(upload).notes[0]


def test_zip_gives_its_pictures_in_natural_order():
    names = ["set/10.png", "set/2.PNG", "set/閾値", "__MACOSX/set/._2.PNG", "set/.hidden.png"]
    files = dict.fromkeys(names, CLEAN.data) | {"set/": b"", "set/read me.txt": b"Hello"}
    patterns = read(zipped(files), CLEAN)
    assert patterns.names == ["2", "10", "閾値", "clean"]
    np.testing.assert_array_equal(patterns.bits, [LETTER_F] * 4)
    assert patterns.notes == ['Skipped what is not a picture: "set/read me.txt".']


def test_unflagged_utf8_name_in_a_zip_is_not_garbled():
    data = zipped({"caf__.png": CLEAN.data}).data.replace(b"caf__", "café".encode())
    assert read(Upload("mac.zip", data)).names == ["café"]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_truncated_picture_is_refused(extension):
    noise = np.random.default_rng(0).integers(0, 256, (64, 48), np.uint8)
    whole = picture(noise, extension)
    message = refusal(CLEAN, Upload(whole.name, whole.data[: len(whole.data) * 3 // 4]))
    assert message.startswith(f'/patterns/uploads/1 "picture.{extension}" is damaged or cut short')


@pytest.mark.parametrize(
    ("upload", "cause"),
    [
        (Upload("a.png", b""), "is empty"),
        (sample("tables/clean.csv"), "not a picture"),
        (zipped({}), "holds no pictures"),
        (zipped({"a.png": CLEAN.data, "b.heic": b"ftypheic"}), '"b.heic" is not a picture'),
        (zipped({"a.png": CLEAN.data}, zipfile.ZIP_BZIP2), "compression method"),
        (Upload("a.zip", zipped({"a.png": CLEAN.data}).data[:-30]), "cut short"),
    ],
)
def test_what_is_no_picture_is_refused_with_the_cause(upload, cause):
    assert cause in refusal(upload)


def test_corrupted_file_gives_a_pattern_or_an_input_error():
    random = np.random.default_rng(0)
    uploads = [picture(painted(0, 255), extension) for extension in EXTENSIONS]
    refused = 0
    for upload in [*uploads, zipped({"a.png": CLEAN.data})] * 30:
        data = np.frombuffer(upload.data, np.uint8).copy()
        data[random.integers(0, min(len(data), 250), 2)] = random.integers(0, 256, 2)
        try:
            limits = Limits(max_picture_pixels=10**6)
            patterns = read_patterns([Upload("a", data.tobytes())], limits, shape=(8, 6))
        except InputError:
            refused += 1
        else:
            assert patterns.bits.shape == (1, 8, 6)
    assert refused > 30


@pytest.mark.parametrize(
    "limit",
    [
        {"max_picture_pixels": 64 * 48 - 1},
        {"max_units": 47},
        {"max_pattern_cells": 95},
        {"max_cues": 1},
    ],
)
def test_pictures_past_a_limit_are_refused_by_its_name(limit):
    [(name, value)] = limit.items()
    read_cues([CLEAN, CLEAN], Limits(**{name: value + 1}), shape=(8, 6))
    with pytest.raises(InputError, match=name.upper()):
        read_cues([CLEAN, CLEAN], Limits(**limit), shape=(8, 6))


def test_text_in_four_scripts_gives_distinct_glyphs():
    patterns = text_patterns("Lλ Ж あア閾 L", (24, 20))
    assert (patterns.names, patterns.notes) == (list("LλЖあア閾"), [])
    assert patterns.bits.shape == (6, 24, 20)
    assert len(np.unique(patterns.bits, axis=0)) == 6
    letter = patterns.bits[0]
    letter = letter[letter.any(axis=1)][:, letter.any(axis=0)]
    assert letter[:, 1].all()
    assert letter[-2].all()
    assert not letter[: len(letter) // 2, -1].any()


def test_characters_keep_their_relative_size():
    capital, small, dot = text_patterns("Oo.", (32, 32)).bits.any(axis=2).sum(axis=1)
    assert capital > small > dot > 0


def test_character_without_a_glyph_is_named_and_not_stored():
    patterns = text_patterns("Aᚠ", (32, 32))
    assert patterns.names == ["A"]
    assert "U+16A0" in patterns.notes[0]
    with pytest.raises(InputError, match="no character that can be drawn"):
        text_patterns(" ᚠ", (32, 32))
