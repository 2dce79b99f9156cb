"""From a layer's values of any shape to one short vector for each row."""

from dataclasses import dataclass
from functools import lru_cache
from math import prod
from typing import Any, Self

import numpy as np
from scipy import sparse

from neuroreel.errors import RecordingError
from neuroreel.recording.batches import Array
from neuroreel.recording.flow import Flow
from neuroreel_engine.layers.pooling import MAP_SIDE, Pooling

Shape = tuple[int, ...]
MOST_WIDTH = 4096
MAP_WIDTH = 2048  # A map of many channels is pooled further, to fit this width.
MOST_FIRST_TOKEN = 2  # In sizes of the largest other token.


@dataclass(frozen=True)
class Axes:
    """What a value's axes mean. The engine must guess that from a shape, but a trace knows it."""

    row_axis: int
    units: int  # Of one row, or of one token in a sequence that is averaged.
    pooled: Shape  # The shape of one row after pooling.
    token_axis: int | None = None  # Of a sequence that is averaged, once the rows are first.

    @classmethod
    def of(cls, flow: Flow, value: int | None, shape: Shape, row_axis: int, padded: bool) -> Self:
        """Describe a value of the flow, or with None one that the flow does not know."""
        row = shape[:row_axis] + shape[row_axis + 1 :]
        units = prod(row)
        if len(row) < 2:
            return cls(row_axis, units, row)
        # Until the first weights, values are kept whole if they fit.
        if value is not None and not any(each.weighted for each in flow.operations[: value + 1]):
            if len(row) > 2:
                return cls(row_axis, units, Pooling.of(row, is_input=True, most=MOST_WIDTH).pooled)
            if not padded:
                return cls(row_axis, units, row)
        channels_first = len(row) > 2 if value is None else flow.channels_first(value, row)
        if len(row) == 2 and not channels_first:
            return cls(row_axis, row[1], (1, row[1]), token_axis=1)
        if len(row) == 2 and padded:
            return cls(row_axis, row[0], (row[0], 1), token_axis=2)
        channels = 0 if channels_first else len(row) - 1
        return cls(row_axis, units, Pooling.of_map(row, channels, MAP_SIDE, MAP_WIDTH).pooled)

    def pool(self, values: Array, real: Array | None = None) -> Array:
        """Return a copy, shape (n_rows, width). `real` (n_rows, n_tokens) is false for padding."""
        values = np.moveaxis(values, self.row_axis, 0)
        if self.token_axis:
            return narrowed(_mean_token(np.moveaxis(values, self.token_axis, 1), real))
        if any(size < parts for size, parts in zip(values.shape[1:], self.pooled, strict=True)):
            raise RecordingError(
                f"A batch has rows of shape {values.shape[1:]}, smaller than the first batch's. "
                "Give rows of one size, or pad them and give the model their mask."
            )
        return narrowed(Pooling(values.shape[1:], self.pooled)(values))


def _mean_token(tokens: Array, real: Array | None) -> Array:
    """Average (n_rows, n_tokens, units) over the real tokens.

    A language model's first token is huge and alike in all rows. At full size, it would make the
    mean tell only the row's length.
    """
    if real is None or real.shape != tokens.shape[:2]:
        real = np.ones(tokens.shape[:2], bool)
    tokens = np.where(real[..., None], tokens, np.float32(0))  # Padding may hold even NaN.
    firsts = np.arange(len(tokens)), real.argmax(axis=1)
    sizes = np.sqrt(np.einsum("rtu,rtu->rt", tokens, tokens))
    first_sizes, sizes[firsts] = sizes[firsts], 0
    most = MOST_FIRST_TOKEN * sizes.max(axis=1)
    is_huge = (first_sizes > most) & (most > 0)
    tokens[firsts] *= np.divide(most, first_sizes, np.ones_like(most), where=is_huge)[:, None]
    mean: Array = tokens.sum(axis=1) / np.maximum(real.sum(axis=1, keepdims=True), 1)
    return mean


def narrowed(values: Any) -> Array:
    """Copy rows, dense or sparse, as at most MOST_WIDTH values with nearly the same distances."""
    if values.shape[1] > MOST_WIDTH:
        values = values @ _count_sketch(values.shape[1])
    return np.array(values.toarray() if sparse.issparse(values) else values, np.float32)


@lru_cache(maxsize=16)
def _count_sketch(width: int) -> Any:
    """Return a matrix that adds each value, with a random sign, to a random one of the outputs."""
    random = np.random.default_rng(0)
    signs = random.choice(np.array([-1, 1], np.float32), width)
    places = (np.arange(width), random.permutation(width) % MOST_WIDTH)
    return sparse.csr_array((signs, places), shape=(width, MOST_WIDTH))


def row_axis(shape: Shape, fewer: Shape) -> int | None:
    """Find the rows, from the shapes of a value for three rows and for two."""
    pairs = list(zip(shape, fewer, strict=False))
    is_like = len(shape) == len(fewer) and 0 not in shape
    return pairs.index((3, 2)) if is_like and (3, 2) in pairs else None
