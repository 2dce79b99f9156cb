"""`patterns.json`: the first stored patterns as pictures, for a page to show and to draw on."""

import base64
import io
import json
from typing import Any

from numpy.typing import NDArray
from PIL import Image

from neuroreel_engine.hopfield.continuous.pictures import PictureSet, as_bytes
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.specs.hopfield.results import LISTED

MOST_PIXELS = 2**22  # of all the pictures together, though one is always written


def write_patterns(patterns: PatternSet | PictureSet) -> bytes:
    count = min(LISTED, max(MOST_PIXELS // patterns.n_units, 1))
    pixels: NDArray[Any]
    if isinstance(patterns, PictureSet):
        pixels = as_bytes(patterns.as_pictures(patterns.values[:count]))
    else:
        pixels = patterns.states[:count].reshape(-1, *patterns.shape) > 0
    pictures = []
    for picture in pixels:
        Image.fromarray(picture).save(file := io.BytesIO(), "png", compress_level=1)
        pictures.append(f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}")
    listing = {
        "shape": patterns.shape,
        "tones": patterns.tones,
        "labels": list(patterns.labels[:count]),
        "pictures": pictures,
    }
    is_cut = isinstance(patterns, PatternSet) and patterns.cuts is not None
    return json.dumps(listing | ({"photographs": True} if is_cut else {})).encode()
