"""Which tokens of a batch of sequences are real, and which are padding."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from neuroreel.recording.batches import Array, to_numpy


def real_tokens(arguments: Mapping[str, Any], first: Array, pad_id: int | None) -> Array | None:
    """Return booleans (n_rows, n_tokens), from the model's arguments by name.

    `first` is the main input, with its rows first. `pad_id` is the token that pads, if any.
    """
    if first.ndim < 2:
        return None
    n_rows, n_tokens = first.shape[:2]
    for name, value in arguments.items():
        shape = tuple(getattr(value, "shape", ()))
        if "mask" in name and shape == (n_rows, n_tokens):
            marked: Array = to_numpy(value) != 0
            if name == "attention_mask":
                return marked
            # PyTorch's masks mark the padding. Of any other, assume that rows start with a token.
            return ~marked if "pad" in name or not marked[:, 0].all() else marked
        if "len" in name and (shape == (n_rows,) or isinstance(value, list)):
            return within(to_numpy(value), n_tokens)
    if pad_id is not None and first.ndim == 2 and first.dtype.kind in "iu":
        return np.asarray(first != pad_id)
    return None


def within(lengths: Array, n_tokens: int) -> Array:
    return np.arange(n_tokens) < lengths[:, None]
