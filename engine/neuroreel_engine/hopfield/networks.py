"""One update, and the energy, for networks with weights and for those without.

Each network `read`s a batch of states once, which gives their energies and what drives the next
update: the weights' loads if it has weights, and the overlaps with the patterns if not.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from neuroreel_engine.hopfield import kernels
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.states import Floats, Indices, Keys, States, signs
from neuroreel_engine.hopfield.weights import Weights
from neuroreel_engine.specs.hopfield.settings import Dynamics

VOTE_ROUNDING = 1e-13  # a vote this close to even, as a share of all votes, is a tie


@dataclass(frozen=True)
class Conditions:
    """How a batch of cues is updated. Each has its own threshold, so that many run at once."""

    dynamics: Dynamics
    keys: Keys
    thresholds: Floats

    @classmethod
    def of(cls, dynamics: Dynamics, keys: Keys) -> Self:
        return cls(dynamics, keys, np.full(len(keys), dynamics.threshold))

    def __getitem__(self, cues: Indices | slice) -> "Conditions":
        return Conditions(self.dynamics, self.keys[cues], self.thresholds[cues])


@dataclass(frozen=True)
class WeightedNetwork:
    """A unit turns on when its field Ws is above θ, and E = −½ sᵀWs + θ Σs."""

    weights: Weights
    divisor: int = 1  # W = weights / divisor, which keeps Hebb's rule in whole numbers
    rounding: float = 0.0  # a field this close to θ is a tie

    def read(self, states: States, conditions: Conditions) -> tuple[Floats, Floats]:
        loads = self.weights.loads(states)
        activity, cleared = kernels.unit_sums(states, self.weights.diagonal)
        energies = (cleared - self.weights.quadratic(states, loads)) / (2 * self.divisor)
        energies += conditions.thresholds * activity
        return loads, energies.round(9) + 0.0  # a tie leaves E as it was, and −0 reads 0

    def update(self, states: States, loads: Floats, conditions: Conditions, step: int) -> States:
        dynamics, n_units = conditions.dynamics, states.shape[1]
        levels = self._levels(conditions, step, n_units)
        if dynamics.update == "sync":
            return self.weights.decide(states, loads, levels)
        restless = np.arange(len(states))
        if not dynamics.temperature:  # a state that `sync` would keep needs no visits
            restless = restless[(self.weights.decide(states, loads, levels) != states).any(axis=1)]
            levels = levels._replace(cuts=levels.cuts[restless])
        moved, updated = states[restless], states.copy()
        orders = kernels.visiting_orders(conditions.keys[restless], step, n_units)
        self.weights.visit(moved, loads[restless], orders, levels)
        updated[restless] = moved
        return updated

    def _levels(self, conditions: Conditions, step: int, n_units: int) -> kernels.Levels:
        cuts = conditions.thresholds * self.divisor
        if temperature := conditions.dynamics.temperature:
            # Logistic noise of scale T/2 turns a unit on with probability σ(2(h − θ)/T).
            heat = np.log(kernels.random_odds(conditions.keys, step, n_units))
            heat *= temperature * self.divisor / 2
            return kernels.Levels(cuts, heat)
        # Ties must lie safely below the cut. Whole fields may meet a θ · p rounded to just under.
        cuts = cuts + self.rounding if self.rounding else np.floor(cuts.round(6))
        return kernels.Levels(cuts, np.empty((len(cuts), 0), np.float32))


@dataclass(frozen=True)
class Separation:
    """How a network without weights favors the patterns that a state overlaps most."""

    energy: Callable[[Floats], Floats]  # overlaps Xs, (n_cues, n_patterns) → (n_cues,)
    votes: Callable[[Floats], Floats]  # the same → each pattern's say in a `sync` update
    pulls: Callable[[], Floats]  # the table of `kernels.visit_by_energy`
    relative: bool


@dataclass(frozen=True)
class VotingNetwork:
    """Every pattern votes on every unit, with a say that grows steeply with its overlap."""

    patterns: PatternSet
    separation: Separation

    def read(self, states: States, conditions: Conditions) -> tuple[Floats, Floats]:
        overlaps = self.patterns.overlaps(states).astype(np.float64)
        return overlaps, self.separation.energy(overlaps) + 0.0

    def update(self, states: States, overlaps: Floats, conditions: Conditions, step: int) -> States:
        if conditions.dynamics.update == "sync":
            return self._count(self.separation.votes(overlaps))
        updated = states.copy()
        orders = kernels.visiting_orders(conditions.keys, step, states.shape[1])
        columns, pulls = self._tables
        whole, relative = overlaps.astype(np.intp), self.separation.relative
        kernels.visit_by_energy(updated, orders, columns, whole, pulls, relative, VOTE_ROUNDING)
        return updated

    def _count(self, votes: Floats) -> States:
        """Return sign(Xᵀ votes)."""
        stored, sizes = self.patterns.states, np.abs(votes)
        total, leader = sizes.sum(axis=1), sizes.argmax(axis=1)
        lead = votes[np.arange(len(votes)), leader]
        # A pattern that outvotes all the others together decides every unit, with no product.
        updated: States = stored[leader] * np.sign(lead).astype(np.int8)[:, None]
        close = np.flatnonzero(np.abs(lead) <= 0.501 * total)
        if len(close):
            contested, ties = votes[close], VOTE_ROUNDING * total[close, None]
            width = max(1, 2**20 // len(stored))
            for start in range(0, stored.shape[1], width):
                units = slice(start, start + width)
                updated[close, units] = signs(contested @ stored[:, units].astype(float) > ties)
        return updated

    @cached_property
    def _tables(self) -> tuple[States, Floats]:
        return self.patterns.states.T.copy(), self.separation.pulls()


Network = WeightedNetwork | VotingNetwork
