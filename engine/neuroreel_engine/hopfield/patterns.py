"""Patterns: the pictures that a memory stores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from neuroreel_engine.arrays import Flags, Floats, Indices
from neuroreel_engine.hopfield import bits
from neuroreel_engine.hopfield.names import Tones
from neuroreel_engine.hopfield.states import States, signs


@dataclass(frozen=True)
class PatternSet:
    states: States  # (count, n_units)
    shape: tuple[int, int]
    labels: Sequence[str]
    # For photographs: the gray level at which each was cut. Dark is on, or light if it is negative.
    cuts: NDArray[np.float32] | None = None

    @classmethod
    def numbered(cls, states: States, shape: tuple[int, int] | None = None) -> "PatternSet":
        labels = [f"#{index}" for index in range(len(states))]
        return cls(states, shape or squarest_shape(states.shape[1]), labels)

    @classmethod
    def from_pictures(cls, on: Flags, labels: Sequence[str]) -> "PatternSet":
        count, height, width = on.shape
        return cls(signs(np.ascontiguousarray(on).reshape(count, -1)), (height, width), labels)

    @property
    def count(self) -> int:
        return len(self.states)

    @property
    def n_units(self) -> int:
        return math.prod(self.shape)

    @property
    def tones(self) -> Tones:
        return "two"

    @property
    def uniform(self) -> bool:
        """Whether every unit of every pattern is the same."""
        return bool(self.states.min() == self.states.max())

    @cached_property
    def values(self) -> Floats:
        return self.states.astype(np.float32)

    @cached_property
    def columns(self) -> States:
        """Xᵀ, for the updates that go unit by unit."""
        return self.states.T.copy()

    @cached_property
    def _words(self) -> bits.Words:
        return bits.as_words(self.states > 0).T.copy()

    def overlaps(self, states: States) -> Floats:
        """Return Xs for each state, shape (n_states, count). Sums below 2²⁴ are exact."""
        return bits.overlaps(states, self._words)

    def likeness(self, chosen: Indices | slice = slice(None)) -> Floats:
        """Return the overlap of each two chosen patterns, XXᵀ."""
        return bits.overlaps(self.states[chosen], self._words[:, chosen].copy())

    def clearances(self, chosen: Indices) -> Floats:
        """Return how many units each chosen pattern is from the nearest other, or from blank."""
        states = self.states[chosen]
        activity = states.sum(axis=1, keepdims=True)
        distances = (self.n_units - np.hstack([self.overlaps(states), activity, -activity])) / 2
        nearest: Floats = distances.min(axis=1, where=distances > 0, initial=self.n_units)
        return nearest


def squarest_shape(n_units: int) -> tuple[int, int]:
    """Return the height and width, nearest to a square, that hold exactly this many units."""
    height = next(rows for rows in range(math.isqrt(n_units), 0, -1) if n_units % rows == 0)
    return height, n_units // height
