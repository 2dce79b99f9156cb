"""Handwritten digits that come with the package. `data/README.md` says whose they are."""

from importlib.resources import files

import numpy as np

from neuroreel_engine.arrays import Floats

SIDE, LEVELS = 14, 16


def load_digits(per_class: int) -> Floats:
    """Return the first samples of each digit, from 0 to 1, shape (10, per_class, SIDE²)."""
    with files("neuroreel_engine.mlp").joinpath("data", "mnist.npz").open("rb") as file:
        pixels: Floats = np.load(file)["pixels"][:, :per_class] / (LEVELS - 1)
    return pixels
