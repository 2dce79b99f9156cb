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
from neuroreel_engine.inputs.pictures.thresholding import THUMBNAIL_SIDE, binarize
from neuroreel_engine.inputs.pictures.uploads import pictures_in
from neuroreel_engine.inputs.spelling import tidy
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import quote_all

_LARGEST_KEPT_SIDE = 512
_DEFAULT_SIDE = 128
_OVERSAMPLING = 4  # decode at least this many pixels for each unit, along each axis


@dataclass(frozen=True)
class Patterns:
    bits: NDArray[np.bool_]  # (n_patterns, height, width)
    names: list[str]
    notes: list[str]


@dataclass(frozen=True)
class Cues(Patterns):
    """A picture of other proportions is read twice: with margins (`bits`), and cropped."""

    covered: NDArray[np.bool_]  # shaped like `bits`; False in the margins
    cropped: NDArray[np.bool_]  # shaped like `bits`; the picture's center, with no margins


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

    Noise can change which value fills most of a border, so a cue may come out inverted. The caller
    decides whether to invert each cue, and whether to use it with margins or cropped.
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
        upload_pointer = f"{pointer}/uploads/{i}"
        upload_sizes = [
            each.measure(limits) for each in pictures_in(upload, limits, upload_pointer, ignored)
        ]
        limits.enforce("max_unpacked_bytes", sum(map(math.prod, upload_sizes)), upload_pointer)
        sizes += upload_sizes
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
        min_shape = (
            max(_OVERSAMPLING * height, THUMBNAIL_SIDE),
            max(_OVERSAMPLING * width, THUMBNAIL_SIDE),
        )
        gray, has_more_frames = picture.decode(min_shape, limits)
        window = centered(inner, shape)
        bits[i][window], covered[i][window] = binarize(gray, inner), True
        if are_cues:
            cropped[i] = bits[i] if inner == shape else binarize(_center_crop(gray, shape), shape)
        names.append(tidy(PurePosixPath(picture.name).stem))
        animated += [picture.name] * has_more_frames
        padded += [picture.name] * (inner != shape)
        blank += [picture.name] * (not bits[i].any())
        progress((i + 1) / len(sizes))
    fitting = "Cropped or added margins to" if are_cues else "Added margins to"
    templates = {
        "Skipped what is not a picture: {}.": ignored,
        "Read only the first frame of {}.": animated,
        f"{fitting} {{}}, to fit {shape[0]} × {shape[1]} without stretching.": padded,
        "Found no mark in {}.": blank,
    }
    notes = [template.format(quote_all(files)) for template, files in templates.items() if files]
    return Cues(bits, names, notes, covered, cropped)


def _default_shape(sizes: list[Shape]) -> Shape:
    """Keep the size if all pictures share a small one. Otherwise use their median proportions."""
    if len(set(sizes)) == 1 and max(sizes[0]) <= _LARGEST_KEPT_SIDE:
        return sizes[0]
    side = min(_DEFAULT_SIDE, max(map(max, sizes)))
    log_aspect = median(math.log(height / width) for height, width in sizes)
    return fitted((math.exp(log_aspect), 1), (side, side))


def _center_crop(gray: Image.Image, proportions: Shape) -> Image.Image:
    size = gray.height, gray.width
    rows, columns = centered(fitted(proportions, size), size)
    return gray.crop((columns.start, rows.start, columns.stop, rows.stop))
