"""Pictures that come as numbers: in a spec, or in a `.npy` file."""

import io
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from neuroreel_engine.arrays import Singles
from neuroreel_engine.errors import InputError
from neuroreel_engine.hopfield.patterns import squarest_shape
from neuroreel_engine.inputs.npy import read_header
from neuroreel_engine.inputs.pictures.sizes import Shape, center_crop
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import quote

NPY_MAGIC = b"\x93NUMPY"
WHITES = (1, 255, 4095, 65_535)  # Numbers are read on the least of these scales that holds them.


@dataclass(frozen=True)
class ArrayPicture:
    """One picture of an array. It has the methods of a `Picture`."""

    name: str
    levels: Singles  # (height, width) or (height, width, 3), from 0 (black) to 1; NaN is hidden
    is_two_tone: bool  # whether the whole array holds only off and on

    def measure(self, limits: Limits) -> Shape:
        return self.levels.shape[0], self.levels.shape[1]

    def decode(
        self, min_shape: Shape, limits: Limits, proportions: Shape | None
    ) -> tuple[Image.Image, bool]:
        image = Image.fromarray((np.nan_to_num(self.levels) * 255).round().astype(np.uint8))
        if (hidden := np.isnan(np.atleast_3d(self.levels)).any(axis=2)).any():
            image = image.convert("RGB")
            image.putalpha(Image.fromarray(~hidden))
        return center_crop(image, proportions), False


def npy_pictures(
    name: str, data: bytes, pointer: str, limits: Limits, shape: Shape | None, is_alone: bool
) -> list[ArrayPicture]:
    """Read a stack of pictures, or one.

    An array of two axes holds flat rows if they fill `shape`, or if it is all that is to be stored.
    """
    array = _read_npy(name, data, pointer)
    if array.ndim == 4 and array.shape[3] == 1:
        array = array[..., 0]
    if array.ndim == 1:
        array, is_alone = array[None], True
    limits.enforce("max_pattern_cells", array.size, pointer)
    fills = shape and array.shape[-1] / math.prod(shape) in (1, 3)
    if array.ndim == 2 and array.size:
        array = (
            rows_as_pictures(array, shape if fills else None) if fills or is_alone else array[None]
        )
    elif array.ndim == 3 and array.shape[2] == 3 and array.shape[1:] != shape:
        # Only on and off, three units wide, is a stack of small glyphs.
        array = array if np.isin(array, (-1, 0, 1)).all() else array[None]
    if array.ndim < 3 or array.shape[3:] not in ((), (3,)) or not array.size:
        raise InputError(
            f"{quote(name)} has the shape {array.shape}. Save an array of shape (count, height, "
            "width), or (count, height, width, 3) for color.",
            pointer,
        )
    limits.enforce("max_patterns", len(array), pointer)
    return array_pictures(array, name, pointer)


def rows_as_pictures(rows: NDArray[Any], shape: Shape | None) -> NDArray[Any]:
    """Fold flat rows. A row of three values for each pixel of `shape` is in color."""
    shape = shape or squarest_shape(rows.shape[1])
    return rows.reshape(len(rows), *shape, *[3] * (rows.shape[1] != math.prod(shape)))


def array_pictures(stack: NDArray[Any], name: str, pointer: str) -> list[ArrayPicture]:
    """Scale the numbers to lie from 0 to 1. In an array of -1, 0 and 1, only 1 is on."""
    levels = stack.astype(np.float32)
    low, high = (float(extreme.reduce(levels, axis=None)) for extreme in (np.fmin, np.fmax))
    if low == -1 and high <= 1 and not (np.abs(levels) % 1 > 0).any():
        levels, low = np.maximum(levels, 0), 0
    if low < 0 or high > WHITES[-1]:
        raise InputError(
            f"The numbers{f' in {quote(name)}' * bool(name)} go from {low:g} to {high:g}. Scale "
            "them to go from 0 (black) to 1 (white), or from 0 to 255.",
            pointer,
        )
    levels /= white_of(high)
    is_plain = levels.ndim == 3 and not ((levels > 0) & (levels < 1)).any()
    stem = name.rpartition(".")[0] or name
    names = [f"{stem} #{index}".strip() for index in range(len(levels))]
    if stem and len(levels) == 1:
        names = [stem]
    # A picture's label is its name without the extension.
    return [ArrayPicture(f"{n}.npy", each, is_plain) for n, each in zip(names, levels, strict=True)]


def white_of(highest: float) -> float:
    """A float that rounding has carried just past 1 is still on the scale of 1."""
    white = next((white for white in WHITES if not highest > white * 1.001), 0)
    return max(white, highest)


def _read_npy(name: str, data: bytes, pointer: str) -> NDArray[Any]:
    """View the file's own bytes, so that a false header cannot ask for memory."""
    try:
        shape, is_fortran, dtype, start = read_header(io.BytesIO(data))
        if dtype.kind in "biuf":
            flat = np.frombuffer(data, dtype, math.prod(shape), start)
            return flat.reshape(shape, order="F" if is_fortran else "C")
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"{quote(name)} is damaged or cut short. Save it and upload it again.", pointer
        ) from error
    raise InputError(
        f"{quote(name)} holds {dtype.name} values. Save one array of real numbers, in which all "
        "pictures have the same size.",
        pointer,
    )
