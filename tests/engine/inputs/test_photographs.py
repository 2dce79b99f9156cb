"""Which pictures count as photographs, and the formats that phones write."""

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageDraw, ImageFilter

from neuroreel_engine.context import Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.hopfield.datasets import photos
from neuroreel_engine.inputs.pictures import formats
from neuroreel_engine.inputs.pictures.judging import is_photograph
from neuroreel_engine.inputs.pictures.patterns import read_photographs
from neuroreel_engine.inputs.pictures.sources import Sources
from neuroreel_engine.limits import Limits
from tests.engine.inputs.files import SAMPLES, picture, sample

PHOTOS = photos()


def sources(*uploads):
    return Sources.of_uploads(uploads, Limits())


@pytest.mark.parametrize("name", ["astronaut", "cat", "coffee", "rocket", "camera", "gravel"])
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


def test_other_proportions_are_cropped_and_not_stretched():
    read = read_photographs(sources(picture(PHOTOS["cat"])), (256, 128))
    np.testing.assert_allclose(read.levels[0] * 255, PHOTOS["cat"][:, 64:192], atol=1e-4)
    assert "Cropped" in read.notes[0]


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


def test_deep_color_makes_a_photograph_unless_it_is_a_flat_fill():
    retina = Image.fromarray(PHOTOS["retina"])
    assert is_photograph(retina.crop((60, 60, 160, 160)).filter(ImageFilter.GaussianBlur(4)))
    sign = Image.new("RGB", (200, 200), "darkblue")
    ImageDraw.Draw(sign).ellipse((40, 40, 160, 160), "darkred", "white", 6)
    assert not is_photograph(sign)
