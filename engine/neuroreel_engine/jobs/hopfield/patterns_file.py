"""`patterns.json`: the first stored patterns as pictures, for a page to show and to draw on."""

import base64
import io
import json

from PIL import Image

from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.specs.hopfield.results import LISTED

MOST_PIXELS = 2**22  # of all the pictures together, though one is always written


def write_patterns(patterns: PatternSet) -> bytes:
    count = min(LISTED, max(MOST_PIXELS // patterns.n_units, 1))
    pictures = []
    for state in patterns.states[:count]:
        Image.fromarray(state.reshape(patterns.shape) > 0).save(file := io.BytesIO(), "png")
        pictures.append(f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}")
    labels = list(patterns.labels[:count])
    listing = {"shape": patterns.shape, "tones": "two", "labels": labels, "pictures": pictures}
    return json.dumps(listing).encode()
