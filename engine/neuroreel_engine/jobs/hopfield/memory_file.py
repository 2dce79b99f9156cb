"""`memory.npz`: the patterns and the rule, from which the memory is built on each use."""

import io
import math
import zipfile
import zlib
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from neuroreel_engine.errors import InputError
from neuroreel_engine.hopfield.memory import Memory
from neuroreel_engine.hopfield.names import DEFAULT_POWER, Rule
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.rules import RULES
from neuroreel_engine.hopfield.states import signs
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import printable
from neuroreel_engine.specs.hopfield.settings import MAX_POWER

VERSION = 1

# For each array: the allowed kinds of dtype, the number of axes, and both in words.
_ARRAYS = {
    "version": ("iu", 0, "a whole number"),
    "rule": ("U", 0, "a text"),
    "power": ("iu", 0, "a whole number"),
    "patterns": ("biuf", 3, "numbers of shape (count, height, width)"),
    "labels": ("U", 1, "a list of texts"),
}
_HEADER_READERS = {
    (1, 0): np.lib.format.read_array_header_1_0,
    (2, 0): np.lib.format.read_array_header_2_0,
}


@dataclass(frozen=True)
class SavedMemory:
    patterns: PatternSet
    rule: Rule
    power: int


def write_memory(memory: Memory) -> bytes:
    patterns = memory.patterns
    arrays = {
        "version": np.array(VERSION),
        "rule": np.array(memory.rule),
        "power": np.array(memory.power),
        "patterns": patterns.states.reshape(-1, *patterns.shape),
        "labels": np.array(patterns.labels),
    }
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            # A bare ZipInfo has a fixed date, so the same memory gives the same bytes.
            member = zipfile.ZipInfo(f"{name}.npy")
            archive.writestr(member, npy_bytes(array), zipfile.ZIP_DEFLATED, compresslevel=1)
    return file.getvalue()


def npy_bytes(array: NDArray[Any]) -> bytes:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file.getvalue()


def read_memory(data: bytes, limits: Limits) -> SavedMemory:
    """Read a file that anyone may have made. No array is unpacked before its size is checked."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return _read(archive, limits)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, KeyError, RuntimeError) as error:
        raise _refusal("it is damaged, or not an .npz file") from error


def _read(archive: zipfile.ZipFile, limits: Limits) -> SavedMemory:
    names = archive.namelist()
    version = _scalar(archive, "version", limits)
    if version != VERSION:
        raise _refusal(f"it has version {version}, and this release reads version {VERSION}")
    rule = _scalar(archive, "rule", limits)
    if rule not in RULES:
        raise _refusal(f'its "rule" is none of {", ".join(RULES)}')
    power = _scalar(archive, "power", limits) if "power.npy" in names else DEFAULT_POWER
    if not 2 <= power <= MAX_POWER:
        raise _refusal(f'its "power" is not from 2 to {MAX_POWER}')

    values = _array(archive, "patterns", limits)
    on = values == 1
    if not any((on | (values == off)).all() for off in (-1, 0)):
        raise _refusal('its "patterns" must hold only -1 and 1, or only 0 and 1')
    count, height, width = on.shape
    if "labels.npy" not in names:
        patterns = PatternSet.numbered(signs(on.reshape(count, -1)), (height, width))
        return SavedMemory(patterns, cast(Rule, rule), power)
    labels = _array(archive, "labels", limits)
    if len(labels) != count:
        raise _refusal(f"it has {len(labels):,} labels for {count:,} patterns")
    texts = [printable(label[: limits.max_name_length]) for label in labels]
    return SavedMemory(PatternSet.from_pictures(on, texts), cast(Rule, rule), power)


def _scalar(archive: zipfile.ZipFile, name: str, limits: Limits) -> Any:
    return _array(archive, name, limits).item()


def _array(archive: zipfile.ZipFile, name: str, limits: Limits) -> NDArray[Any]:
    if f"{name}.npy" not in archive.namelist():
        raise _refusal(f'it has no "{name}"')
    member = archive.getinfo(f"{name}.npy")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise _refusal("it is compressed in a way that NumPy does not use")
    with archive.open(member) as file:
        # The header is read from a short slice: it states its own length, which may be huge.
        header = io.BytesIO(file.read(4096))
        shape, _, dtype = _HEADER_READERS[np.lib.format.read_magic(header)](header)
        kinds, axes, words = _ARRAYS[name]
        if dtype.kind not in kinds or len(shape) != axes or min(shape, default=1) < 1:
            raise _refusal(f'its "{name}" must be {words}, not {dtype.name} of shape {shape}')
        limits.enforce("max_patterns", math.prod(shape[:1]), "/memory")
        limits.enforce("max_units", math.prod(shape[1:]), "/memory")
        limits.enforce("max_pattern_cells", math.prod(shape), "/memory")
        limits.enforce("max_unpacked_bytes", math.prod(shape) * dtype.itemsize, "/memory")
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)


def _refusal(reason: str) -> InputError:
    return InputError(
        f'This is not a usable memory.npz: {reason}. Send one that "hopfield.train" made.',
        "/memory",
    )
