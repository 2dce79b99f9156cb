"""The names of array types, the two ways to pick a few of many rows, and groups of equal rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Singles = NDArray[np.float32]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
Bytes = NDArray[np.uint8]


def spread_rows(count: int, most: int) -> Indices:
    """Choose at most `most` of `count` rows, in order: one from each equal part of the table.

    The place within each part is random, but the same on every call. A fixed step could miss a
    class: where two classes alternate, every second row holds only one of them.
    """
    if count <= most:
        return np.arange(count)
    edges = np.arange(most + 1) * count // most
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def group_numbers(rows: Floats) -> Indices:
    """Give equal rows the same number. The numbers count from 0, in the order of the rows."""
    seen: dict[bytes, int] = {}
    return np.array([seen.setdefault(row.tobytes(), len(seen)) for row in rows])


def evenly_spaced(count: int, most: int) -> Indices:
    """Choose at most `most` of `count` positions at even steps, with the first and the last."""
    return np.linspace(0, count - 1, min(most, count)).round().astype(np.intp)
