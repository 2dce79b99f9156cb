"""The two kinds of energy function, each with the update that belongs to it.

`evaluate` returns the energies of a batch of states, and the matrix products that it took to
compute them. `update` needs the same products, so it takes them as an argument.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.hopfield import kernels
from neuroreel_engine.hopfield.dynamics import Conditions
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.states import States, signs
from neuroreel_engine.hopfield.weights import Weights

VOTE_ROUNDING = 1e-13  # a vote this close to even, as a share of all votes, is a tie


@dataclass(frozen=True)
class QuadraticEnergy:
    """A unit turns on when its field Ws is above θ, and E = −½ sᵀWs + θ Σs."""

    weights: Weights
    divisor: int = 1  # W = weights / divisor, which keeps Hebb's rule in whole numbers
    rounding: float = 0.0  # a field this close to θ is a tie

    def evaluate(self, states: States, conditions: Conditions) -> tuple[Floats, Floats]:
        products = self.weights.products(states)
        activity, diagonal_part = kernels.unit_sums(states, self.weights.diagonal)
        energies = (diagonal_part - self.weights.quadratic(states, products)) / (2 * self.divisor)
        energies += conditions.thresholds * activity
        return products, energies.round(9) + 0.0  # a tie must not change E; −0 becomes 0

    def update(self, states: States, products: Floats, conditions: Conditions, step: int) -> States:
        dynamics, n_units = conditions.dynamics, states.shape[1]
        thresholds = self._thresholds(conditions, step, n_units)
        if dynamics.update == "sync":
            return self.weights.update_all(states, products, thresholds)
        changing = np.arange(len(states))
        if not dynamics.temperature:  # a state that `sync` would keep needs no visits
            changing = changing[
                (self.weights.update_all(states, products, thresholds) != states).any(axis=1)
            ]
            thresholds = thresholds._replace(per_cue=thresholds.per_cue[changing])
        moved, updated = states[changing], states.copy()
        orders = kernels.visiting_orders(conditions.keys[changing], step, n_units)
        self.weights.update_in_order(moved, products[changing], orders, thresholds)
        updated[changing] = moved
        return updated

    def _thresholds(self, conditions: Conditions, step: int, n_units: int) -> kernels.Thresholds:
        scaled = conditions.thresholds * self.divisor
        if temperature := conditions.dynamics.temperature:
            # Logistic noise of scale T/2 turns a unit on with probability σ(2(h − θ)/T).
            thermal_noise = np.log(kernels.random_odds(conditions.keys, step, n_units))
            thermal_noise *= temperature * self.divisor / 2
            return kernels.Thresholds(scaled, thermal_noise)
        # A tie turns a unit off, so rounding must not lift it above the threshold. Where fields are
        # whole numbers, the danger is a θ · p that was rounded to just below a whole number.
        scaled = scaled + self.rounding if self.rounding else np.floor(scaled.round(6))
        return kernels.Thresholds(scaled, np.empty((len(scaled), 0), np.float32))


@dataclass(frozen=True)
class Interaction:
    """The function of the overlaps that favors the patterns nearest to a state."""

    energy: Callable[[Floats], Floats]  # overlaps Xs, (n_cues, n_patterns) → (n_cues,)
    votes: Callable[[Floats], Floats]  # the same → each pattern's vote in a `sync` update
    energy_changes: Callable[[], Floats]  # the table of `kernels.visit_by_energy`
    relative: bool


@dataclass(frozen=True)
class OverlapEnergy:
    """No weights: each pattern votes on each unit, and a larger overlap gives a larger vote."""

    patterns: PatternSet
    interaction: Interaction

    def evaluate(self, states: States, conditions: Conditions) -> tuple[Floats, Floats]:
        overlaps = self.patterns.overlaps(states).astype(np.float64)
        return overlaps, self.interaction.energy(overlaps) + 0.0

    def update(self, states: States, overlaps: Floats, conditions: Conditions, step: int) -> States:
        if conditions.dynamics.update == "sync":
            return self._count_votes(self.interaction.votes(overlaps))
        updated = states.copy()
        orders = kernels.visiting_orders(conditions.keys, step, states.shape[1])
        columns, energy_changes = self._tables
        whole, relative = overlaps.astype(np.intp), self.interaction.relative
        kernels.visit_by_energy(
            updated, orders, columns, whole, energy_changes, relative, VOTE_ROUNDING
        )
        return updated

    def _count_votes(self, votes: Floats) -> States:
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
        return self.patterns.states.T.copy(), self.interaction.energy_changes()


EnergyFunction = QuadraticEnergy | OverlapEnergy
