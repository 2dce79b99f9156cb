"""From a spec of Python objects to JSON and files, for `Client` and `neuroreel.run` alike."""

import json
import math
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, Protocol, runtime_checkable

from neuroreel.errors import InvalidRequestError

Spec = Mapping[str, Any]

FIELDS_WITH_GAPS = {"dataset": ("points", "labels", "targets"), "cues": ("values",)}


@dataclass(frozen=True)
class File:
    """What to upload. A file on disk is not read until it is opened."""

    name: str
    source: Path | bytes

    def open(self) -> BinaryIO:
        return self.source.open("rb") if isinstance(self.source, Path) else BytesIO(self.source)


@runtime_checkable
class FileSource(Protocol):
    """An object that makes its own file, and so may stand where an upload's id belongs."""

    def as_file(self) -> File: ...


def as_file(value: object) -> File | None:
    """Return the file that a value stands for, if it stands for one."""
    if isinstance(value, os.PathLike):
        return File(Path(value).name, Path(value))
    if isinstance(value, bytes | bytearray | memoryview):
        return File("upload", bytes(value))
    if isinstance(value, FileSource):
        return value.as_file()
    return _table_file(value)


def _table_file(value: Any) -> File | None:
    """Write a DataFrame as a table, without its index."""
    # Neither library is imported here: whoever has a DataFrame has imported it already.
    if (pandas := sys.modules.get("pandas")) and isinstance(value, pandas.DataFrame):
        # pandas names columns 0, 1, 2 by default, and such a header would look like a row.
        header = [name if isinstance(name, str) else f"column {name}" for name in value.columns]
        text = value.set_axis(header, axis="columns").to_csv(index=False, lineterminator="\n")
    elif (polars := sys.modules.get("polars")) and isinstance(value, polars.DataFrame):
        text = value.write_csv()
    else:
        return None
    return File("DataFrame.csv", text.encode())


def to_json(
    spec: Spec, upload: Callable[[File], str], id_of: Callable[[object], str | None]
) -> bytes:
    """Return a spec, or a batch of specs, as the body of a request.

    `upload` is called once for each file, and returns its id. `id_of` returns the id of an object
    that already has one, such as an earlier job, and None for any other.
    """
    # Each value is kept beside its upload's id, so that Python cannot reuse its `id()`.
    uploaded: dict[object, tuple[str, object]] = {}

    def upload_once(value: object, pointer: str) -> object:
        if isinstance(value, str) and looks_like_path(value):
            message = f"This is not an upload's id. To use a file, write Path({value!r})."
            raise InvalidRequestError.at(pointer, message)
        key = Path(value) if isinstance(value, os.PathLike) else id(value)
        if key not in uploaded and (file := as_file(value)):
            uploaded[key] = upload(file), value
        return uploaded[key][0] if key in uploaded else value

    def convert(value: object) -> object:
        return id_of(value) or _plain_value(value)

    # Any other NaN is written as it is, so that the check of the spec can name its field.
    plain = _with_gaps(replace_uploads(spec, upload_once))
    return json.dumps(plain, default=convert, separators=(",", ":")).encode()


def _with_gaps(value: Any, name: str = "", within: str = "") -> Any:
    """Copy a spec, with None for each NaN in the rows of a data set, or in cues."""
    if name in FIELDS_WITH_GAPS.get(within, ()):
        return _nan_as_none(value)
    if isinstance(value, list) and name in ("jobs", "runs"):
        return [_with_gaps(each) for each in value]
    if isinstance(value, dict) and name != "metadata":
        return {key: _with_gaps(each, key, name) for key, each in value.items()}
    return value


def _nan_as_none(value: Any) -> Any:
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, list | tuple):
        return [_nan_as_none(each) for each in value]
    if hasattr(value, "tolist"):
        return _nan_as_none(value.tolist())
    return None if value is getattr(sys.modules.get("pandas"), "NA", None) else value


def replace_uploads(value: Any, replace: Callable[[Any, str], object], pointer: str = "") -> Any:
    """Copy a spec, with `replace(value, pointer)` in each place where an upload's id belongs."""
    # Only lists of objects are entered: a list of numbers may hold millions.
    if isinstance(value, list | tuple) and value and isinstance(value[0], Mapping):
        return [replace_uploads(each, replace, f"{pointer}/{i}") for i, each in enumerate(value)]
    if not isinstance(value, Mapping):
        return value
    fields = dict(value)
    for name, field in value.items():
        place = pointer + pointer_step(str(name))
        if name == "upload":
            fields[name] = replace(field, place)
        elif name == "uploads" and isinstance(field, list | tuple):
            fields[name] = [replace(each, f"{place}/{i}") for i, each in enumerate(field)]
        elif name != "metadata":
            fields[name] = replace_uploads(field, replace, place)
    return fields


def pointer_step(key: str) -> str:
    """Return the part of a JSON pointer that leads to this key."""
    return "/" + key.replace("~", "~0").replace("/", "~1")


def looks_like_path(text: str) -> bool:
    """No id has a dot or a slash."""
    return "." in text or "/" in text


def _plain_value(value: Any) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # An array or a number of NumPy, pandas, PyTorch or JAX.
        return value.tolist()
    raise TypeError(
        f"A spec cannot hold a {type(value).__name__} here. Use lists, arrays, numbers and text. "
        'A Path, bytes, a DataFrame or a Recording goes in {"upload": …} or in "uploads". '
        "A Job or an Upload works only with a Client, and a Run only with neuroreel.run."
    )
