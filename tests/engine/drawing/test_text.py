import shutil
import subprocess
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from neuroreel_engine.drawing.page import Page
from neuroreel_engine.drawing.text import shortened, text_mask, text_width, undrawable_notes
from neuroreel_engine.drawing.typefaces import with_fonts
from neuroreel_engine.figures.warp.captions import Caption, moving_caption
from neuroreel_engine.specs.view import View

BLACK = (0, 0, 0)
PAGE = Page(View(width=400, height=120))
LINES = ["Layer 2: 83% −1×", "Слой ένα", "רשת עצבית", "شبكة عصبية", "신경망", "神经网络", "閾値カ"]


def figure(format, text):
    return PAGE.figure(format, lambda on: on.text(200, 60, text, BLACK, 32, "center"), [BLACK])


def poppler(tool, pdf, *arguments):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    done = subprocess.run([tool, *arguments], input=pdf, capture_output=True, check=True)
    assert done.stderr == b""
    return done.stdout


def pieces(text):
    """Return the width of each stretch of ink, from left to right."""
    inked = np.r_[False, (text_mask(text, 80) > 64).any(axis=0), False]
    return np.diff(np.flatnonzero(np.diff(inked)))[::2]


def test_the_arrow_between_two_hebrew_layers_points_at_the_later_one():
    before, after = (Caption(name, "", "", "", 1) for name in ("ש", "ו"))
    expected = [pieces(text)[0] for text in "ש→ו"]
    np.testing.assert_allclose(pieces(moving_caption(before, after).title), expected, atol=3)


@pytest.mark.parametrize(
    ("text", "from_the_left"),
    [
        ("שו םי", "יםוש"),
        ("שו 12 Wi", "Wi12וש"),
        ("W שו 12 ם i", "Wם12ושi"),
        ("ו (W)", "(W)ו"),
        ("و ا 17 د", "د17او"),
    ],
)
def test_letters_stand_in_the_order_of_their_script(text, from_the_left):
    expected = np.concatenate([pieces(char) for char in from_the_left])
    np.testing.assert_allclose(pieces(text), expected, atol=2)


def test_arabic_letters_join():
    assert len(pieces("سلم")) == 1
    assert len(pieces("س\u200cل\u200cم")) > 1


def test_each_script_has_real_glyphs():
    letters = "aéłΩάяї閾値珈あカ한뷁这们學שبकก"
    shapes = {text_mask(letter, 24).tobytes() for letter in letters + "ሀ"}
    assert len(shapes) == len(letters) + 1
    assert undrawable_notes([letters, None, "\u2067\u200f\u2069"]) == []


def test_a_shared_sign_takes_the_form_of_its_language():
    (japanese, _), (chinese, _) = (with_fonts(line, False)[0] for line in ("骨と", "骨头"))
    assert (japanese.stem, chinese.stem) == ("ipaexg", "NotoSansSC-Regular")


def test_a_character_without_a_glyph_is_named():
    (note,) = undrawable_notes(["aሀ", "ሀb"])
    assert note.count("ሀ (U+1200)") == 1


def test_a_decomposed_accent_is_drawn_as_the_composed_letter():
    np.testing.assert_array_equal(text_mask("cafe\u0301", 20), text_mask("café", 20))


@given(text=st.text("iW閾ب .", max_size=30), width=st.integers(0, 300))
def test_shortened_text_fits(text, width):
    assert text_width(shortened(text, 14, width), 14) <= width


@pytest.mark.parametrize("text", ["--><script>x</script>", r"$\frac{$", "a\x00\x1b\nb", "ش\uffff"])
def test_any_text_leaves_an_svg_well_formed_and_inert(text):
    svg = ElementTree.fromstring(figure("svg", text))
    tags = {element.tag.partition("}")[2] for element in svg.iter()}
    assert "use" in tags
    assert "script" not in tags


@pytest.mark.parametrize("text", LINES)
def test_a_pdf_embeds_truetype_and_its_text_can_be_copied(text):
    pdf = figure("pdf", text)
    fonts = poppler("pdffonts", pdf, "-").decode().splitlines()[2:]
    assert fonts
    assert all("CID TrueType" in font and "yes yes yes" in font for font in fonts)
    assert text in poppler("pdftotext", pdf, "-", "-").decode()


@pytest.mark.parametrize("text", ["دقة 85% (ReLU) بِسْمِ", "Loss of רשת (3)", "신경망 网络"])
def test_a_pdf_shows_the_same_text_as_the_png(text):
    printed = poppler("pdftoppm", figure("pdf", text), "-r", "96", "-png")
    ours, theirs = (
        np.array(Image.open(BytesIO(data)).convert("L").reduce(8), int)
        for data in (figure("png", text), printed)
    )
    assert np.abs(ours - theirs).max() < 48
