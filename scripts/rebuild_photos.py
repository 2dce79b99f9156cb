"""Rebuilds the built-in photographs from those that scikit-image carries.

uv run --with scikit-image python scripts/rebuild_photos.py
"""

from pathlib import Path

from PIL import Image, ImageOps
from skimage import data

FOLDER = Path(__file__).parents[1] / "engine/neuroreel_engine/hopfield/data"
SOURCES = {
    "astronaut": data.astronaut,
    "cat": data.chelsea,
    "coffee": data.coffee,
    "rocket": data.rocket,
    "galaxies": data.hubble_deep_field,
    "retina": data.retina,
    "camera": data.camera,
    "gravel": data.gravel,
}

for name, load in SOURCES.items():
    square = ImageOps.fit(Image.fromarray(load()), (256, 256), Image.Resampling.LANCZOS)
    square.convert("RGB").save(FOLDER / f"{name}.webp", quality=92, method=6)
