"""A layers file: an `.npz` with the values that some rows take in each layer of a network.

Anyone may have made it. No array is unpacked before the sizes of all of them are checked.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple, NoReturn
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.typing import NDArray

from neuroreel_engine.arrays import Bytes, Floats, Indices
from neuroreel_engine.context import Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.inputs.archives import is_zip, open_zip
from neuroreel_engine.inputs.npy import read_header
from neuroreel_engine.layers.pooling import Pooling
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import counted, quote, quote_all
from neuroreel_engine.specs.layers import GRID_PREFIX, RESERVED, ROW_ARRAYS, VERSION

POINTER = "/layers/upload"
HOW_TO_WRITE = 'Write one with np.savez("layers.npz", labels=y, input=X, hidden=h, logits=z).'
CORRECT_IT = "Correct it, or leave it out."
NUMBERS, TEXT = "biuf", "US"  # Kinds of dtype.
LARGEST_VALUE = 1e100  # Squares and sums of such numbers are still finite.
SURROGATES = 0xD800  # The first of 2,048 code points that no UTF-8 text can hold.


class Member(NamedTuple):
    info: ZipInfo
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


@dataclass(frozen=True, eq=False)
class LayersFile:
    """An open file whose headers agree with each other. Each array is read when it is asked for."""

    name: str
    archive: ZipFile
    limits: Limits
    members: dict[str, Member]
    poolings: dict[str, Pooling]  # For each layer, in the file's order.

    @property
    def n_rows(self) -> int:
        return self.members[next(iter(self.poolings))].shape[0]

    def bytes_to_read(self, n_drawn: int) -> int:
        """The largest array and a copy of it, and all that is kept: in float64 at most."""
        sizes = {
            name: prod(shape) * max(dtype.itemsize, 4)
            for name, (_, shape, dtype) in self.members.items()
        }
        layers = sum(
            n_drawn * pooling.width * max(self.members[name].dtype.itemsize, 4)
            for name, pooling in self.poolings.items()
        )
        others = sum(size for name, size in sizes.items() if name not in self.poolings)
        return 2 * max(sizes.values()) + layers + others

    def layer(self, name: str, rows: Indices) -> Floats:
        """Return these rows of a layer, shape (len(rows), width)."""
        return self.poolings[name](self.numbers(name)[rows])

    def units(self) -> dict[str, int]:
        """Return how many units each layer has in the network, before any pooling."""
        if "layer_units" not in self.members:
            return {name: pooling.units for name, pooling in self.poolings.items()}
        _, shape, dtype = self.members["layer_units"]
        widths = [pooling.width for pooling in self.poolings.values()]
        is_list = shape == (len(widths),) and dtype.kind in "iu"
        if not is_list or ((units := self.numbers("layer_units")) < widths).any():
            self.refuse('"layer_units" must count the units of each layer, in order', CORRECT_IT)
        return dict(zip(self.poolings, units.tolist(), strict=True))

    def lattices(self) -> list[Floats] | None:
        """Return each layer's values on a lattice over the input, if the file has them."""
        names = [GRID_PREFIX + name for name in self.poolings]
        if not any(name.startswith(GRID_PREFIX) for name in self.members):
            return None
        widths = [pooling.width for pooling in self.poolings.values()]
        sides = self.members[names[0]].shape[:-1] if names[0] in self.members else ()
        for name, width in zip(names, widths, strict=True):
            fits = name in self.members and self.members[name].shape == (*sides, width)
            if not fits or len(sides) != widths[0] or not 2 <= len(sides) <= 3 or min(sides) < 2:
                self.refuse(
                    f"{quote(name)} is missing or has the wrong shape",
                    "A grid needs 2 or 3 inputs, and for every layer an array with an axis for "
                    "each input and one for the units.",
                )
        return [self.numbers(name) for name in names]

    def column(self, name: str, kinds: str = NUMBERS + TEXT) -> NDArray[Any] | None:
        """Return a reserved array with one value for each row, if the file has it."""
        if name not in self.members:
            return None
        _, shape, dtype = self.members[name]
        if prod(shape[1:]) != 1 or dtype.kind not in kinds:
            what = "one number or text" if TEXT in kinds else "one number"
            self.refuse(
                f"{quote(name)} must have {what} for each row, "
                f"but is {dtype.name} of shape {shape}",
                "For one-hot rows or probabilities, save their .argmax(axis=1)."
                if prod(shape[1:]) != 1
                else "Convert it with .astype.",
            )
        if dtype.kind in NUMBERS:
            return self.numbers(name).ravel()
        texts = self._read(name).ravel()
        if dtype.kind == "S":
            texts = np.strings.decode(texts, "utf-8", "replace")
        codes = texts.view(np.uint32)
        if ((codes > sys.maxunicode) | (codes >> 11 == SURROGATES >> 11)).any():
            self.refuse(f"{quote(name)} holds broken text", "Save it again from Python strings.")
        if name != "names":  # A row's name may be a whole review. It is cut when it is shown.
            longest = int(np.strings.str_len(texts).max())
            self.limits.enforce("max_name_length", longest, POINTER)
        return texts.astype(f"U{min(texts.itemsize // 4, self.limits.max_name_length)}")

    def number(self, name: str) -> float | None:
        """Return a reserved array that holds one number, if the file has it."""
        if name not in self.members:
            return None
        if prod(self.members[name].shape) != 1:
            self.refuse(f"{quote(name)} is not one number", CORRECT_IT)
        return float(self.numbers(name).item())

    def count(self, name: str) -> int | None:
        if (number := self.number(name)) is not None and number % 1:
            self.refuse(f"{quote(name)} is not a whole number", CORRECT_IT)
        return None if number is None else int(number)

    def pictures(self, rows: Indices) -> Bytes | None:
        """Return these rows' pictures, shape (n, height, width) or (n, height, width, 3)."""
        if "pictures" not in self.members:
            return None
        pictures = self.numbers("pictures")[rows]
        if pictures.ndim == 4 and pictures.shape[3] > 4:  # PyTorch puts the channels first.
            pictures = np.moveaxis(pictures, 1, 3)
        if pictures.ndim == 4:
            pictures = pictures[..., :3] if pictures.shape[3] >= 3 else pictures[..., 0]
        if pictures.dtype != np.uint8:
            low, high = float(pictures.min()), float(pictures.max())
            pictures = ((pictures.astype(np.float32) - low) * (255 / (high - low or 1))).round()
        return pictures.astype(np.uint8, copy=False)

    def numbers(self, name: str) -> NDArray[Any]:
        """Read an array, and refuse it unless every value is finite."""
        if self.members[name].dtype.kind not in NUMBERS:
            self.refuse(f"{quote(name)} does not hold numbers", CORRECT_IT)
        values = self._read(name)
        if values.dtype.kind == "f":
            largest = min(LARGEST_VALUE, float(np.finfo(values.dtype).max))
            if not -largest <= values.min() <= values.max() <= largest:
                place = np.argwhere(~(np.abs(np.atleast_1d(values)) <= largest))[0]
                value = np.atleast_1d(values)[tuple(place)]
                self.refuse(
                    f"{quote(name)} has {'NaN' if np.isnan(value) else value} in row {place[0]} "
                    "(counted from 0)",
                    "Leave such rows out of every array"
                    + ("." if name in RESERVED else ", or find why the network overflows."),
                )
        return values

    def refuse(self, reason: str, advice: str) -> NoReturn:
        raise InputError(f"In {quote(self.name)}, {reason}. {advice}", POINTER)

    def _read(self, name: str) -> NDArray[Any]:
        with self.archive.open(self.members[name].info) as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
        return array.astype(array.dtype.newbyteorder("="), copy=False)


@contextmanager
def open_layers(upload: Upload, limits: Limits) -> Iterator[LayersFile]:
    if not is_zip(upload):
        raise InputError(f"{quote(upload.name)} is not an .npz file. {HOW_TO_WRITE}", POINTER)
    with open_zip(upload, limits, POINTER) as archive:
        file = LayersFile(upload.name, archive, limits, {}, {})
        infos = archive.infolist()
        if not all(info.filename.endswith(".npy") for info in infos):
            raise InputError(
                f"{quote(upload.name)} holds other files than NumPy arrays. If it is a model, "
                f"pass that to neuroreel.record, which makes a layers file. {HOW_TO_WRITE}",
                POINTER,
            )
        names = [info.filename.removesuffix(".npy") for info in infos]
        layers = [
            name for name in names if name not in RESERVED and not name.startswith(GRID_PREFIX)
        ]
        n_grids = sum(name.startswith(GRID_PREFIX) for name in names)
        limits.enforce("max_recorded_layers", max(len(layers), n_grids), POINTER)
        limits.enforce("max_name_length", max(map(len, layers), default=0), POINTER)
        for name, info in zip(names, infos, strict=True):
            file.members[name] = _member(file, name, info)
        if (version := file.count("version")) not in (None, VERSION):
            file.refuse(f"the version is {version}", f"This release reads version {VERSION}.")
        if not layers:
            file.refuse("there is no layer", HOW_TO_WRITE)
        for name in layers:
            file.poolings[name] = _pooling(file, name, limits)
        _check_rows(file, limits)
        yield file


def _member(file: LayersFile, name: str, info: ZipInfo) -> Member:
    if name in file.members:
        file.refuse(f"two arrays are called {quote(name)}", "Give each a name of its own.")
    with file.archive.open(info) as opened:
        shape, _, dtype, header_length = read_header(opened)
    if dtype.hasobject:
        file.refuse(
            f"{quote(name)} holds pickled Python objects, which are never loaded",
            "Save text with .astype(str), and numbers with .astype(float) in rows of equal length.",
        )
    if min(shape, default=1) < 1 or not dtype.itemsize:
        file.refuse(f"{quote(name)} is empty: its shape is {shape}", "Fill it, or leave it out.")
    if header_length + prod(shape) * dtype.itemsize != info.file_size:
        raise ValueError("An array is not as long as its header says.")
    return Member(info, shape, dtype)


def _pooling(file: LayersFile, name: str, limits: Limits) -> Pooling:
    _, shape, dtype = file.members[name]
    if dtype.kind not in NUMBERS or not shape:
        file.refuse(
            f"{quote(name)} is {dtype.name} of shape {shape}, but a layer has rows of real numbers",
            f"Every array is a layer except {quote_all(RESERVED)}. Rename it, or leave it out.",
        )
    pooling = Pooling.of(shape[1:], is_input=not file.poolings, most=limits.max_features)
    limits.enforce("max_recorded_units", pooling.width, POINTER)
    return pooling


def _check_rows(file: LayersFile, limits: Limits) -> None:
    first, n_rows = next(iter(file.poolings)), file.n_rows
    for name, (_, shape, _) in file.members.items():
        if (name in file.poolings or name in ROW_ARRAYS) and shape[:1] != (n_rows,):
            file.refuse(
                f"{quote(name)} has {counted(shape[0] if shape else 0, 'row')}, but {quote(first)} "
                f"has {n_rows:,}",
                "Every array needs the same examples along its first axis.",
            )
    if n_rows < 2:
        file.refuse("there is only one row", "Record many examples, along each array's first axis.")
    limits.enforce("max_rows", n_rows, POINTER)
    if pictures := file.members.get("pictures"):
        sides = pictures.shape[1:]
        is_shaped = len(sides) == 2 or (len(sides) == 3 and min(sides[0], sides[2]) <= 4)
        if not is_shaped or pictures.dtype.kind not in NUMBERS:
            file.refuse(
                f'"pictures" is {pictures.dtype.name} of shape {pictures.shape}',
                "Give numbers of shape (rows, height, width) or (rows, height, width, 3).",
            )
