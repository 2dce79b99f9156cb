"""Arrays of states, ways to split them into batches, and the streams of random numbers."""

from collections.abc import Iterator
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from neuroreel_engine.arrays import Flags, Floats

States = NDArray[np.int8]  # (rows, n_units) of ±1; 0 marks a hidden unit of a cue
Orders = NDArray[np.uint32]  # (rows, n_units), each row a shuffle of the units
Keys = NDArray[np.uint64]  # one for each cue: the seed of every random number in its run


class RandomStream(IntEnum):
    """Separate streams of a seed, so that changing one setting does not change the others."""

    PATTERNS = 0
    CUES = 1
    UPDATES = 2
    DAMAGE = 3
    LANDSCAPE = 4

    def generator(self, seed: int, *trial: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(self.value, *trial)))


def signs(on: Flags) -> States:
    states = on.view(np.int8) * np.int8(2)
    states -= 1
    return states


def coin_flips(rng: np.random.Generator, rows: int, n_units: int) -> States:
    return signs(rng.integers(2, size=(rows, n_units), dtype=np.bool_))


def batches(rows: int, n_patterns: int, n_units: int, work: int = 2**33) -> Iterator[slice]:
    """Split rows into batches: large enough for fast products, but not slow or heavy."""
    width = max(n_patterns, n_units)
    efficient = max(256, min(n_patterns, n_units) // 4, 2**19 // width)
    light = 2**23 // max(4 * n_patterns, n_units)  # a pattern's vote takes several float64 arrays
    size = max(1, min(efficient, light, work // (n_patterns * n_units)))
    return (slice(start, min(start + size, rows)) for start in range(0, rows, size))


def strips(rows: int, n_units: int) -> Iterator[slice]:
    """Split the units so that a strip of these rows stays in the cache, even as floats."""
    width = max(512, 2**16 // max(rows, 1))
    return (slice(start, min(start + width, n_units)) for start in range(0, n_units, width))


def dot_products(states: States, vectors: Floats) -> Floats:
    """Return states · vectorsᵀ, without ever holding all the states as floats."""
    total = np.zeros((len(states), len(vectors)), vectors.dtype)
    for units in strips(*states.shape):
        total += states[:, units].astype(vectors.dtype) @ vectors[:, units].T
    return total
