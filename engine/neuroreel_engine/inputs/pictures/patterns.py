"""Turns uploaded pictures, and zips of them, into patterns of on and off."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from statistics import median

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from neuroreel_engine.context import Upload
from neuroreel_engine.inputs.pictures.sizes import Shape, centered, fitted
from neuroreel_engine.inputs.pictures.thresholding import SURVEY_SIDE, silhouette
from neuroreel_engine.inputs.pictures.uploads import pictures_in
from neuroreel_engine.inputs.spelling import tidy
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import quote_all

_LARGEST_KEPT_SIDE = 512
_DEFAULT_SIDE = 128
_OVERSAMPLING = 4  # pixels for each cell, along each axis, that are kept for the last averaging


@dataclass(frozen=True)
class Patterns:
    bits: NDArray[np.bool_]  # (count, height, width)
    names: list[str]
    notes: list[str]


@dataclass(frozen=True)
class Cues(Patterns):
    covered: NDArray[np.bool_]  # False in the margins of a picture of other proportions
    cropped: NDArray[np.bool_]  # the bits of such a picture's middle, which needs no margins


def read_patterns(
    uploads: Sequence[Upload],
    limits: Limits,
    *,
    shape: Shape | None = None,
    invert: bool = False,
    pointer: str = "",
    progress: Callable[[float], None] = lambda done: None,
) -> Patterns:
    """Read pictures to store. Whatever fills most of a border is off, unless `invert`."""
    sizes, ignored = _measure(uploads, limits, pointer, progress)
    shape = shape or _default_shape(sizes)
    read = _read(uploads, sizes, ignored, limits, shape, pointer, progress, are_cues=False)
    return Patterns(read.bits ^ invert, read.names, read.notes)


def read_cues(
    uploads: Sequence[Upload],
    limits: Limits,
    *,
    shape: Shape,
    pointer: str = "",
    progress: Callable[[float], None] = lambda done: None,
) -> Cues:
    """Read pictures to recall from.

    Noise can flip a border's majority, so the caller must choose each cue's polarity; and
    whether a picture of other proportions is better with margins or cropped.
    """
    sizes, ignored = _measure(uploads, limits, pointer, progress)
    limits.enforce("max_cues", len(sizes), f"{pointer}/uploads")
    return _read(uploads, sizes, ignored, limits, shape, pointer, progress, are_cues=True)


def _measure(
    uploads: Sequence[Upload], limits: Limits, pointer: str, progress: Callable[[float], None]
) -> tuple[list[Shape], list[str]]:
    """Return each picture's size, and the names of other files, before anything is decoded."""
    sizes: list[Shape] = []
    ignored: list[str] = []
    for i, upload in enumerate(uploads):
        blame = f"{pointer}/uploads/{i}"
        own = [each.measure(limits) for each in pictures_in(upload, limits, blame, ignored)]
        limits.enforce("max_unpacked_bytes", sum(map(math.prod, own)), blame)
        sizes += own
        progress(0.0)
    return sizes, ignored


def _read(
    uploads: Sequence[Upload],
    sizes: list[Shape],
    ignored: list[str],
    limits: Limits,
    shape: Shape,
    pointer: str,
    progress: Callable[[float], None],
    are_cues: bool,
) -> Cues:
    limits.enforce("max_units", math.prod(shape), pointer)
    limits.enforce("max_pattern_cells", len(sizes) * math.prod(shape), pointer)
    bits, covered, cropped = np.zeros((3, len(sizes), *shape), bool)
    names, animated, padded, blank = [], [], [], []
    pictures = (
        picture
        for i, upload in enumerate(uploads)
        for picture in pictures_in(upload, limits, f"{pointer}/uploads/{i}", [])
    )
    for i, picture in enumerate(pictures):
        height, width = inner = fitted(sizes[i], shape)
        least = max(_OVERSAMPLING * height, SURVEY_SIDE), max(_OVERSAMPLING * width, SURVEY_SIDE)
        gray, has_more_frames = picture.decode(least, limits)
        window = centered(inner, shape)
        bits[i][window], covered[i][window] = silhouette(gray, inner), True
        if are_cues:
            cropped[i] = bits[i] if inner == shape else silhouette(_middle(gray, shape), shape)
        names.append(tidy(PurePosixPath(picture.name).stem))
        animated += [picture.name] * has_more_frames
        padded += [picture.name] * (inner != shape)
        blank += [picture.name] * (not bits[i].any())
        progress((i + 1) / len(sizes))
    fitting = "Cropped or added margins to" if are_cues else "Added margins to"
    remarks = {
        "Skipped what is not a picture: {}.": ignored,
        "Read only the first frame of {}.": animated,
        f"{fitting} {{}}, to fit {shape[0]} × {shape[1]} without stretching.": padded,
        "Found no mark in {}.": blank,
    }
    notes = [remark.format(quote_all(files)) for remark, files in remarks.items() if files]
    return Cues(bits, names, notes, covered, cropped)


def _default_shape(sizes: list[Shape]) -> Shape:
    if len(set(sizes)) == 1 and max(sizes[0]) <= _LARGEST_KEPT_SIDE:
        return sizes[0]
    side = min(_DEFAULT_SIDE, max(map(max, sizes)))
    slant = median(math.log(height / width) for height, width in sizes)
    return fitted((math.exp(slant), 1), (side, side))


def _middle(gray: Image.Image, proportions: Shape) -> Image.Image:
    size = gray.height, gray.width
    rows, columns = centered(fitted(proportions, size), size)
    return gray.crop((columns.start, rows.start, columns.stop, rows.stop))
