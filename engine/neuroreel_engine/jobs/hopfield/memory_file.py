"""`memory.npz`: the patterns and the rule, from which the memory is built on each use."""

import io
import math
import zipfile
from dataclasses import dataclass, replace
from typing import Any, cast, get_args

import numpy as np
from numpy.typing import NDArray

from neuroreel_engine.context import Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory
from neuroreel_engine.hopfield.continuous.pictures import PictureSet
from neuroreel_engine.hopfield.memory import Memory
from neuroreel_engine.hopfield.names import DEFAULT_POWER, Rule, Similarity
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.rules import RULES
from neuroreel_engine.inputs.archives import open_zip
from neuroreel_engine.inputs.npy import read_header
from neuroreel_engine.jobs.hopfield.artifacts import npy_bytes
from neuroreel_engine.limits import Limits
from neuroreel_engine.phrases import printable
from neuroreel_engine.specs.hopfield.settings import MAX_POWER

TWO_TONE_VERSION, CONTINUOUS_VERSION = 1, 2

# For each array: the allowed kinds of dtype, the numbers of axes, and both in words.
_ARRAYS = {
    "version": ("iu", (0,), "a whole number"),
    "rule": ("U", (0,), "a text"),
    "similarity": ("U", (0,), "a text"),
    "beta": ("iuf", (0,), "a number"),
    "cuts": ("f", (1,), "a list of numbers"),
    "power": ("iu", (0,), "a whole number"),
    "patterns": ("biuf", (3, 4), "numbers of shape (count, height, width)"),
    "labels": ("U", (1,), "a list of texts"),
}


@dataclass(frozen=True)
class SavedMemory:
    patterns: PatternSet | PictureSet
    rule: Rule
    power: int = DEFAULT_POWER
    beta: float | None = None
    similarity: Similarity | None = None


def write_memory(memory: Memory | ContinuousMemory) -> bytes:
    arrays = _two_tone_arrays(memory) if isinstance(memory, Memory) else _continuous_arrays(memory)
    # Photographs hardly shrink, and trying takes longer than the rest of the job.
    method = zipfile.ZIP_DEFLATED if isinstance(memory, Memory) else zipfile.ZIP_STORED
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            # A bare ZipInfo has a fixed date, so the same memory gives the same bytes.
            member = zipfile.ZipInfo(f"{name}.npy")
            archive.writestr(member, npy_bytes(np.asarray(array)), method, compresslevel=1)
    return file.getvalue()


def _two_tone_arrays(memory: Memory) -> dict[str, object]:
    patterns = memory.patterns
    return {
        "version": TWO_TONE_VERSION,
        "rule": memory.rule,
        "power": memory.power,
        "patterns": patterns.states.reshape(-1, *patterns.shape),
        "labels": patterns.labels,
    } | ({} if patterns.cuts is None else {"cuts": patterns.cuts})


def _continuous_arrays(memory: ContinuousMemory) -> dict[str, object]:
    pictures = memory.pictures
    values = pictures.as_pictures(pictures.values)
    rounded = pictures.rounded.reshape(values.shape)
    is_whole = all(
        (levels / np.float32(255) == each).all()
        for levels, each in zip(rounded, values, strict=True)
    )
    return {
        "version": CONTINUOUS_VERSION,
        "rule": "continuous",
        "beta": memory.beta,
        "similarity": memory.similarity,
        "patterns": rounded if is_whole else values,
        "labels": pictures.labels,
    }


def read_memory(upload: Upload, limits: Limits) -> SavedMemory:
    """Read a file that anyone may have made. No array is unpacked before its size is checked."""
    if not zipfile.is_zipfile(io.BytesIO(upload.data)):
        raise _refusal("it is damaged, or not an .npz file")
    with open_zip(upload, limits, "/memory") as archive:
        return _read(archive, limits)


def _read(archive: zipfile.ZipFile, limits: Limits) -> SavedMemory:
    version = _scalar(archive, "version", limits)
    if version not in (TWO_TONE_VERSION, CONTINUOUS_VERSION):
        raise _refusal(f"it has version {version}, and this release reads versions 1 and 2")
    rule = _scalar(archive, "rule", limits)
    rules = list(RULES) if version == TWO_TONE_VERSION else ["continuous"]
    if rule not in rules:
        raise _refusal(f'its "rule" is none of {", ".join(rules)}, which version {version} takes')
    values = _array(archive, "patterns", limits)
    labels = [f"#{index}" for index in range(len(values))]
    if "labels.npy" in archive.namelist():
        texts = _array(archive, "labels", limits)
        labels = [printable(label[: limits.max_name_length]) for label in texts]
    if len(labels) != len(values):
        raise _refusal(f"it has {len(labels):,} labels for {len(values):,} patterns")
    if rule == "continuous":
        return _read_continuous(archive, limits, values, labels)

    names = archive.namelist()
    power = _scalar(archive, "power", limits) if "power.npy" in names else DEFAULT_POWER
    if not 2 <= power <= MAX_POWER:
        raise _refusal(f'its "power" is not from 2 to {MAX_POWER}')
    on = values == 1
    if on.ndim != 3 or not any((on | (values == off)).all() for off in (-1, 0)):
        raise _refusal('its "patterns" must hold only -1 and 1, or only 0 and 1, along three axes')
    cuts = _array(archive, "cuts", limits).astype(np.float32) if "cuts.npy" in names else None
    if cuts is not None and len(cuts) != len(on):
        raise _refusal(f"it has {len(cuts):,} cuts for {len(on):,} patterns")
    patterns = replace(PatternSet.from_pictures(on, labels), cuts=cuts)
    return SavedMemory(patterns, cast(Rule, rule), power)


def _read_continuous(
    archive: zipfile.ZipFile, limits: Limits, values: NDArray[Any], labels: list[str]
) -> SavedMemory:
    names = archive.namelist()
    beta = _scalar(archive, "beta", limits) if "beta.npy" in names else None
    if beta is not None and not 1e-6 <= beta <= 1e9:
        raise _refusal('its "beta" is not from 0.000001 to 1,000,000,000')
    similarity = _scalar(archive, "similarity", limits) if "similarity.npy" in names else "robust"
    if similarity not in get_args(Similarity):
        raise _refusal('its "similarity" is neither robust nor dot')
    white = 255 if values.dtype == np.uint8 else 1
    if values.shape[3:] not in ((), (3,)) or not 0 <= values.min() <= values.max() <= white:
        raise _refusal('its "patterns" must be gray or RGB, as bytes or as numbers from 0 to 1')
    limits.enforce("max_job_bytes", 4 * values.size + values.nbytes, "/memory")
    pictures = PictureSet.of(np.divide(values, np.float32(white), dtype=np.float32), labels)
    return SavedMemory(pictures, "continuous", beta=beta, similarity=cast(Similarity, similarity))


def _scalar(archive: zipfile.ZipFile, name: str, limits: Limits) -> Any:
    return _array(archive, name, limits).item()


def _array(archive: zipfile.ZipFile, name: str, limits: Limits) -> NDArray[Any]:
    if f"{name}.npy" not in archive.namelist():
        raise _refusal(f'it has no "{name}"')
    with archive.open(f"{name}.npy") as file:
        shape, _, dtype, _ = read_header(file)
        kinds, axes, words = _ARRAYS[name]
        if dtype.kind not in kinds or len(shape) not in axes or min(shape, default=1) < 1:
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
