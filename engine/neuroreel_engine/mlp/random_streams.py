"""Independent random numbers for each use of one seed.

Changing the batch size, say, then changes neither the data nor the starting weights.
"""

from enum import IntEnum

import numpy as np


class RandomStream(IntEnum):
    # Never renumber these: a stored job's data is generated again from its seed.
    DATA = 0
    SPLIT = 1
    WEIGHTS = 2
    BATCHES = 3
    TRIAL = 4

    def generator(self, seed: int, start: int = 0) -> np.random.Generator:
        """`start` tells the starts of one training apart."""
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(self, start)))
