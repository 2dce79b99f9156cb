"""How the units are updated: in what order, against what threshold, and at what temperature."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.hopfield.kernels import visiting_orders
from neuroreel_engine.hopfield.names import Update
from neuroreel_engine.hopfield.states import Keys, Orders, RandomStream

SHARED_ORDER_UNITS = 256  # in a smaller memory, one order for all would bias a mean over the cues


@dataclass(frozen=True)
class Dynamics:
    update: Update
    max_steps: int
    threshold: float = 0.0
    temperature: float = 0.0


@dataclass(frozen=True)
class Conditions:
    """The dynamics of a batch of cues, each with its own threshold and temperature.

    The temperatures are all 0, or all above 0.
    """

    dynamics: Dynamics
    keys: Keys  # (n_cues,)
    thresholds: Floats  # (n_cues,)
    temperatures: Floats  # (n_cues,)
    shared_key: Keys  # (1,), the same in any part of the batch

    @classmethod
    def of(cls, dynamics: Dynamics, keys: Keys) -> Self:
        ones = np.ones(len(keys))
        return cls(dynamics, keys, dynamics.threshold * ones, dynamics.temperature * ones, keys[:1])

    def __getitem__(self, cues: Indices | slice) -> "Conditions":
        own = self.keys[cues], self.thresholds[cues], self.temperatures[cues]
        return Conditions(self.dynamics, *own, self.shared_key)

    @property
    def thermal(self) -> bool:
        return bool(self.temperatures[:1].any())

    def share_orders(self, n_units: int) -> bool:
        """Thermal noise makes each run its own. With one order, runs can advance side by side."""
        return self.thermal and n_units >= SHARED_ORDER_UNITS

    def orders(self, step: int, n_units: int) -> Orders:
        """Return the order in which each cue's units are visited in an `async` step."""
        if self.share_orders(n_units):
            return visiting_orders(self.shared_key, step, n_units).repeat(len(self.keys), axis=0)
        return visiting_orders(self.keys, step, n_units)


def random_keys(count: int, seed: int, *trial: int) -> Keys:
    return RandomStream.UPDATES.generator(seed, *trial).integers(2**64, size=count, dtype=np.uint64)
