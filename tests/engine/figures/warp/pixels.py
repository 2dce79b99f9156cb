"""Finds colors in pictures."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageSequence


def frames_of(gif):
    with Image.open(BytesIO(gif)) as animation:
        for frame in ImageSequence.Iterator(animation):
            yield frame.convert("RGB"), frame.info["duration"]


def picture_of(png):
    return Image.open(BytesIO(png)).convert("RGB")


def where(picture, color):
    """Return the (x, y) of the pixels that have exactly this color."""
    return np.argwhere((np.array(picture) == color).all(axis=-1))[:, ::-1]


def near(picture, color, distance=40):
    """Return the (x, y) of the pixels close to this color. A thin line is never fully opaque."""
    return np.argwhere(np.linalg.norm(np.array(picture, float) - color, axis=-1) < distance)[
        :, ::-1
    ]
