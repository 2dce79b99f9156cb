"""The built-in patterns: three letters, handwritten digits, and photographs."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from neuroreel_engine.arrays import Flags
from neuroreel_engine.hopfield.patterns import PatternSet

LETTERS = """
    ..#.. ###.. .###.
    .#.#. #..#. #....
    .#.#. ###.. #....
    .###. #..#. #....
    .#.#. ###.. .###.
"""

PHOTOS = ("astronaut", "cat", "coffee", "rocket", "galaxies", "retina", "camera", "gravel")


def letters() -> PatternSet:
    on = np.array([mark == "#" for mark in "".join(LETTERS.split())])
    return PatternSet.from_pictures(on.reshape(5, 3, 5).swapaxes(0, 1), list("ABC"))


def mnist(digits: Sequence[int], samples: range) -> PatternSet:
    """Return these samples of each of these digits."""
    chosen = _all_digits()[list(digits), samples.start : samples.stop]
    labels = [
        f"{digit} #{sample}" if len(samples) > 1 else str(digit)
        for digit in digits
        for sample in samples
    ]
    return PatternSet.from_pictures(chosen.reshape(-1, 28, 28), labels)


def photos() -> dict[str, NDArray[np.uint8]]:
    """Return the photographs by name, each of shape (256, 256, 3)."""
    folder, photos = files("neuroreel_engine.hopfield").joinpath("data"), {}
    for name in PHOTOS:
        with folder.joinpath(f"{name}.webp").open("rb") as file, Image.open(file) as image:
            photos[name] = np.asarray(image.convert("RGB"))
    return photos


@cache
def _all_digits() -> Flags:
    """Return the digits in the package, shape (digit, sample, 784)."""
    with files("neuroreel_engine.hopfield").joinpath("data", "mnist.npy").open("rb") as file:
        return np.unpackbits(np.load(file), axis=-1).view(np.bool_)
