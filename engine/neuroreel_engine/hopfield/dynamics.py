"""How the units are updated: in what order, against what threshold, and at what temperature."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.hopfield.names import Update
from neuroreel_engine.hopfield.states import Keys, Stream


@dataclass(frozen=True)
class Dynamics:
    update: Update
    max_steps: int
    threshold: float = 0.0
    temperature: float = 0.0


@dataclass(frozen=True)
class Conditions:
    """The dynamics of a batch of cues. Each cue has its own threshold, so many can run at once."""

    dynamics: Dynamics
    keys: Keys  # (n_cues,)
    thresholds: Floats  # (n_cues,)

    @classmethod
    def of(cls, dynamics: Dynamics, keys: Keys) -> Self:
        return cls(dynamics, keys, np.full(len(keys), dynamics.threshold))

    def __getitem__(self, cues: Indices | slice) -> "Conditions":
        return Conditions(self.dynamics, self.keys[cues], self.thresholds[cues])


def random_keys(count: int, seed: int, *trial: int) -> Keys:
    return Stream.UPDATES.generator(seed, *trial).integers(2**64, size=count, dtype=np.uint64)
