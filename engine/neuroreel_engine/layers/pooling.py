"""Makes one row of values from a map of channels, or from a sequence of tokens."""

from dataclasses import dataclass
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from neuroreel_engine.arrays import Floats

INPUT_SIDE = 64
MAP_SIDE = 4  # Unpooled, two pictures of one thing are far apart if it has moved a little.


@dataclass(frozen=True)
class Pooling:
    shape: tuple[int, ...]  # Of one row.
    pooled: tuple[int, ...]  # Each axis is averaged down to this many parts.

    @classmethod
    def of(cls, shape: tuple[int, ...], is_input: bool, most: int) -> Self:
        """Take two axes as (tokens, units), and more as a map. An input stays whole if it can."""
        if len(shape) < 2 or (is_input and prod(shape) <= most):
            return cls(shape, shape)
        is_square = shape[0] == shape[1]
        if len(shape) == 2 and not (is_input and is_square):
            return cls(shape, (1, shape[1]))
        # Keras puts the channels last. A gray picture has none.
        is_last = shape[-1] != shape[-2] and (is_square or shape[-1] in (1, 3))
        channels = None if len(shape) == 2 else len(shape) - 1 if is_last else 0
        return cls.of_map(shape, channels, INPUT_SIDE if is_input else MAP_SIDE, most)

    @classmethod
    def of_map(cls, shape: tuple[int, ...], channels: int | None, longest: int, most: int) -> Self:
        """Keep the axis of the `channels`, and shorten the others until `most` values are left."""
        for side in range(longest, 0, -1):
            pooled = [
                size if axis == channels else min(size, side) for axis, size in enumerate(shape)
            ]
            if prod(pooled) <= most:
                break
        return cls(shape, tuple(pooled))

    @property
    def width(self) -> int:
        return prod(self.pooled)

    @property
    def units(self) -> int:
        """How many the layer has. Those of a sequence are the same for every token."""
        return self.width if self.pooled == (1, *self.shape[1:2]) else prod(self.shape)

    def __call__(self, values: NDArray[Any]) -> Floats:
        """Take rows of any type of number. Return float32 or float64, shape (n, width)."""
        dtype = np.float32 if np.can_cast(values.dtype, np.float32) else np.float64
        for axis, (size, parts) in enumerate(zip(self.shape, self.pooled, strict=True), 1):
            if parts < size:
                edges = np.arange(parts + 1) * size // parts
                means = [
                    part.mean(axis, np.float64) for part in np.split(values, edges[1:-1], axis)
                ]
                values = np.stack(means, axis, dtype=dtype)
        return np.ascontiguousarray(values.reshape(len(values), -1), dtype)
