"""Turns pictures into patterns: of on and off, or of grays and colors."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from PIL import Image

from neuroreel_engine.arrays import Flags, Singles
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.pictures.arrays import ArrayPicture
from neuroreel_engine.inputs.pictures.decoding import Picture
from neuroreel_engine.inputs.pictures.grayscale import as_gray
from neuroreel_engine.inputs.pictures.photographs import (
    LUMA,
    as_levels,
    has_color,
)
from neuroreel_engine.inputs.pictures.sizes import Shape, centered, fitted
from neuroreel_engine.inputs.pictures.sources import Sources
from neuroreel_engine.inputs.pictures.thresholding import binarize, cut_level, cut_like_stored
from neuroreel_engine.phrases import quote

# The longer side of the default shape, where the pictures do not share a small one.
_TWO_TONE_SIDE, _PHOTOGRAPH_SIDE = 128, 256


@dataclass(frozen=True)
class ReadPatterns:
    bits: Flags  # (n_patterns, height, width)
    names: list[str]
    notes: list[str]
    cuts: Singles | None = None  # for photographs: the level at which each was cut


@dataclass(frozen=True)
class ReadCues:
    """A picture of other proportions is read twice: with margins (`bits`), and cropped."""

    bits: Flags
    covered: Flags  # False in the margins
    cropped: Flags  # the picture's center, with no margins
    hidden: Flags
    may_be_inverted: Flags  # (n_cues,). Noise can change which tone fills most of a border.
    notes: list[str]


@dataclass(frozen=True)
class ReadPhotographs:
    levels: Singles  # (n_pictures, height, width), or (n_pictures, height, width, 3)
    notes: list[str]


def read_drawings(
    sources: Sources, shape: Shape | None = None, invert: bool = False
) -> ReadPatterns:
    """Whatever fills most of a border is off, unless `invert`."""
    shape = shape or sources.default_shape(_TWO_TONE_SIDE)
    sources.check_size(math.prod(shape))
    bits = np.zeros((len(sources.sizes), *shape), bool)
    for i, picture in sources:
        _refuse_gaps(picture, sources)
        inner = fitted(sources.sizes[i], shape)
        bits[i][centered(inner, shape)] = _marks(picture, sources.decode(picture, inner), inner)
    blank = np.flatnonzero(~bits.any(axis=(1, 2))).tolist()
    return ReadPatterns(
        bits ^ invert, sources.labels(), sources.notes("Added margins to", shape, blank)
    )


def read_drawn_cues(sources: Sources, shape: Shape) -> ReadCues:
    """The caller chooses each cue's sign, and whether to use it with margins or cropped."""
    sources.check_size(math.prod(shape))
    bits, covered, cropped, hidden = np.zeros((4, len(sources.sizes), *shape), bool)
    are_files = np.zeros(len(bits), bool)
    for i, picture in sources:
        inner = fitted(sources.sizes[i], shape)
        image, window = sources.decode(picture, inner), centered(inner, shape)
        bits[i][window], covered[i][window] = _marks(picture, image, inner), True
        center = image if inner == shape else sources.decode(picture, shape, crop=True)
        cropped[i] = bits[i] if inner == shape else _marks(picture, center, shape)
        are_files[i] = isinstance(picture, Picture)
        # In a drawing, transparency is the background.
        if image.mode == "RGBA" and (not are_files[i] or sources.is_photograph(i, picture)):
            hidden[i] = np.isnan(as_levels(center, shape, in_color=False, hide=True))
    blank = np.flatnonzero(~bits.any(axis=(1, 2))).tolist()
    notes = sources.notes("Cropped or added margins to", shape, blank)
    return ReadCues(bits, covered, cropped, hidden, are_files, notes)


def read_photographs(
    sources: Sources,
    shape: Shape | None = None,
    tones: Literal["auto", "gray", "color"] = "auto",
    are_cues: bool = False,
) -> ReadPhotographs:
    """With `auto` all are in color if one is. The transparent parts of cues become NaN."""
    shape = shape or sources.default_shape(_PHOTOGRAPH_SIDE)
    count, n_pixels = len(sources.sizes), math.prod(shape)

    def empty(channels: int) -> Singles:
        sources.check_size(n_pixels * channels)
        sources.limits.enforce("max_job_bytes", 4 * count * n_pixels * channels, sources.pointer)
        return np.empty((count, *shape, channels), np.float32)

    stack = empty(3 if tones == "color" else 1)
    for i, picture in sources:
        if not are_cues:
            _refuse_gaps(picture, sources)
        if isinstance(picture, ArrayPicture) and sources.sizes[i] == shape:
            levels = picture.levels  # with all its precision
        else:
            image = sources.decode(picture, shape, crop=True)
            levels = as_levels(image, shape, tones != "gray", are_cues)
        if tones == "auto" and stack.shape[3] == 1 and has_color(levels):
            stack, grays = empty(3), stack[:i]
            stack[:i] = grays
        is_reduced = stack.shape[3] == 1 and levels.ndim == 3
        stack[i] = np.atleast_3d((levels @ LUMA).clip(0, 1) if is_reduced else levels)
    levels = stack if stack.shape[3] == 3 else stack[..., 0]
    return ReadPhotographs(levels, sources.notes("Cropped", shape))


def cut_photographs(
    sources: Sources, shape: Shape | None = None, invert: bool = False
) -> ReadPatterns:
    """Dark is on, unless `invert`."""
    read = read_photographs(sources, shape or sources.default_shape(_TWO_TONE_SIDE), "gray")
    cuts = np.array([cut_level(gray) for gray in read.levels], np.float32)
    bits = (read.levels <= cuts[:, None, None]) ^ invert
    return ReadPatterns(bits, sources.labels(), read.notes, -cuts if invert else cuts)


def cut_cues(sources: Sources, stored: Flags, cuts: Singles) -> ReadCues:
    """Read cues for photographs that were cut to two tones. Negative `cuts` mark inverted ones."""
    read, invert = read_photographs(sources, stored.shape[1:], "gray", True), np.signbit(cuts[0])
    dark, bits = stored ^ invert, np.empty(read.levels.shape, bool)
    for i, gray in enumerate(read.levels):
        sources.progress(1.0)
        bits[i] = cut_like_stored(gray, dark, np.abs(cuts)) ^ invert
    hidden = np.isnan(read.levels)
    return ReadCues(bits, np.ones_like(bits), bits, hidden, np.zeros(len(bits), bool), read.notes)


def _marks(picture: Picture | ArrayPicture, image: Image.Image, shape: Shape) -> Flags:
    if isinstance(picture, ArrayPicture):  # Numbers say themselves which units are on.
        return as_levels(image, shape, in_color=False) > 0.5
    return binarize(as_gray(image), shape)


def _refuse_gaps(picture: Picture | ArrayPicture, sources: Sources) -> None:
    if isinstance(picture, ArrayPicture) and np.isnan(picture.levels).any():
        raise InputError(
            f"{quote(picture.name)} has NaN in it. Only a cue may have gaps. Fill them in.",
            sources.pointer,
        )
