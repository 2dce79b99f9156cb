"""Reads what a user gives for each row: a label, a target or a name."""

from typing import Any

import numpy as np

from neuroreel.errors import RecordingError
from neuroreel.recording.batches import Array, to_numpy


def required_per_row(name: str, values: Any) -> Array:
    if (vector := one_per_row(values)) is None:
        raise RecordingError(
            f"`{name}` must have one value for each row. Of several labels or targets, give the "
            "one to color the rows by. A sequence or a picture is one row: to draw each token "
            "with its own label, save the tokens' values with np.savez and run layers.render."
        )
    return vector


def one_per_row(y: Any) -> Array | None:
    """Return labels or targets as a vector, or None if each row has several."""
    try:
        values = to_numpy(y)
    except ValueError:  # Lists of different lengths.
        return None
    if values.ndim == 2 and values.shape[1] > 1 and values.dtype.kind in "biuf":
        one_hot = (values >= 0).all() and np.allclose(values.sum(axis=1), 1, atol=1e-3)
        return values.argmax(axis=1) if one_hot else None
    return values.reshape(-1) if values.ndim and values.size == len(values) else None


def checked(values: Array) -> Array:
    """Return numbers or text. Refuse gaps."""
    if values.dtype.kind == "O":
        # A gap is None, NaN, or one of pandas' own kinds.
        gaps = np.array([each is None or str(each) in ("nan", "<NA>", "NaT") for each in values])
        gaps &= [not isinstance(each, str) for each in values]
        values = values if gaps.any() else np.array(values.tolist())
    else:
        gaps = ~np.isfinite(values) if values.dtype.kind == "f" else np.zeros(1, bool)
    if gaps.any():
        raise RecordingError(f"y has no value at index {gaps.argmax()}. Leave that row out.")
    return values if values.dtype.kind in "biuf" else values.astype(str)


def plain(values: Array) -> Array:
    """Return `checked` labels as integers or text, and other numbers as floats."""
    if values.dtype.kind == "U":
        return values
    return values.astype(np.int64 if (values == values.round()).all() else np.float64)


def check_lengths(n_rows: int, labels: Array | None, names: Array | None) -> None:
    for name, values in (("y", labels), ("names", names)):
        if values is not None and len(values) != n_rows:
            raise RecordingError(f"X has {n_rows:,} rows, but `{name}` has {len(values):,}.")
