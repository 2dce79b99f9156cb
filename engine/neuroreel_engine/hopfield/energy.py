"""The two kinds of energy function, each with the update that belongs to it.

`products` multiplies a batch of states by the memory's matrix. That is the costly part, and both
`energies` and `update` need it, so they take it as an argument.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuroreel_engine.arrays import Floats, Singles
from neuroreel_engine.hopfield import kernels
from neuroreel_engine.hopfield.dynamics import Conditions
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.states import States, dot_products, signs
from neuroreel_engine.hopfield.weights import Weights

VOTE_ROUNDING = 1e-13  # a vote this close to even, as a share of all votes, is a tie


@dataclass(frozen=True)
class QuadraticEnergy:
    """A unit turns on when its field Ws is above θ, and E = −½ sᵀWs + θ Σs."""

    weights: Weights
    divisor: int = 1  # W = weights / divisor, which keeps Hebb's rule in whole numbers
    rounding: float = 0.0  # a field this close to θ is a tie
    field_size: float = 1.0  # of `weights` at a stored pattern; the unit of temperature

    def products(self, states: States) -> Floats:
        return self.weights.products(states)

    def products_after(self, products: Floats, before: States, after: States) -> Floats:
        return self.weights.products_after(products, before, after)

    def energies(self, states: States, products: Floats, conditions: Conditions) -> Floats:
        diagonal = self.weights.diagonal
        # Hidden units are 0, and so take no part.
        own = diagonal.sum() if states.all() else dot_products(abs(states), diagonal[None])[:, 0]
        energies: Floats = (own - self.weights.quadratic(states, products)) / (2 * self.divisor)
        if conditions.thresholds.any():
            energies += conditions.thresholds * states.sum(axis=1, dtype=np.int32)
        return energies.round(9) + 0.0  # a tie must not change E; −0 becomes 0

    def update(self, states: States, products: Floats, conditions: Conditions, step: int) -> States:
        dynamics, n_units = conditions.dynamics, states.shape[1]
        thresholds = self._thresholds(conditions, step, n_units)
        if dynamics.update == "sync":
            return self.weights.update_all(states, products, thresholds)
        changing = np.arange(len(states))
        if not conditions.thermal:  # a state that `sync` would keep needs no visits
            changing = changing[
                (self.weights.update_all(states, products, thresholds) != states).any(axis=1)
            ]
            thresholds = thresholds._replace(per_cue=thresholds.per_cue[changing])
        moved, updated = states[changing], states.copy()
        orders = conditions[changing].orders(step, n_units)
        self.weights.update_in_order(moved, products[changing], orders, thresholds)
        updated[changing] = moved
        return updated

    def noise_scales(self, conditions: Conditions) -> Singles:
        """Logistic noise of scale T/2 turns a unit on with probability σ(2(h − θ)/T)."""
        return (conditions.temperatures * self.field_size / 2).astype(np.float32)

    def _thresholds(self, conditions: Conditions, step: int, n_units: int) -> kernels.Thresholds:
        scaled = conditions.thresholds * self.divisor
        if conditions.thermal:
            scales = self.noise_scales(conditions)
            noise = kernels.thermal_noise(conditions.keys, step, scales, n_units)
            return kernels.Thresholds(scaled, noise)
        # A tie turns a unit off, so rounding must not lift it above the threshold. Where fields are
        # whole numbers, the danger is a θ · p that was rounded to just below a whole number.
        scaled = scaled + self.rounding if self.rounding else np.floor(scaled.round(6))
        return kernels.Thresholds(scaled, np.empty((len(scaled), 0), np.float32))


@dataclass(frozen=True)
class Interaction:
    """The function of the overlaps that favors the patterns nearest to a state."""

    energy: Callable[[Floats], Floats]  # overlaps Xs, (n_cues, n_patterns) → (n_cues,)
    energy_changes: Callable[[], Floats]  # the table of `kernels.visit_by_energy`
    relative: bool = False
    # Overlaps → each pattern's vote in a `sync` update. By default it follows from the energy.
    votes: Callable[[Floats], Floats] | None = None


@dataclass(frozen=True)
class OverlapEnergy:
    """No weights: each pattern votes on each unit, and a larger overlap gives a larger vote."""

    patterns: PatternSet
    interaction: Interaction

    def products(self, states: States) -> Floats:
        return self.patterns.overlaps(states).astype(np.float64)

    def products_after(self, overlaps: Floats, before: States, after: States) -> Floats:
        return self.products(after)

    def energies(self, states: States, overlaps: Floats, conditions: Conditions) -> Floats:
        return self.interaction.energy(overlaps) + 0.0

    def update(self, states: States, overlaps: Floats, conditions: Conditions, step: int) -> States:
        if conditions.dynamics.update == "sync":
            if self.interaction.votes:
                return self._count_votes(self.interaction.votes(overlaps), states)
            return self._lower_energy(states, overlaps)
        updated = states.copy()
        orders = conditions.orders(step, states.shape[1])
        columns, energy_changes = self.patterns.columns, self._energy_changes
        whole, relative = overlaps.astype(np.intp), self.interaction.relative
        kernels.visit_by_energy(
            updated, orders, columns, whole, energy_changes, relative, VOTE_ROUNDING
        )
        return updated

    def _lower_energy(self, states: States, overlaps: Floats) -> States:
        """Give every unit at once the sign with the lower energy.

        A pattern's vote depends on its overlap without the unit: one less where the unit agrees
        with it, and one more where it does not. So a unit's own state has no say.
        """
        changes = self._energy_changes
        places = overlaps.astype(np.intp)
        places += len(changes) // 2 - places.max(axis=1, keepdims=True) * self.interaction.relative
        agreeing, opposed = changes[places - 1], changes[places + 1]
        self_votes = (opposed - agreeing).sum(axis=1) / 2
        updated = self._count_votes((agreeing + opposed) / 2, states, self_votes)
        if not states.all():  # a hidden unit is in no overlap
            updated = np.where(states, updated, self._count_votes(changes[places], states))
        return updated

    def _count_votes(
        self, votes: Floats, states: States, self_votes: Floats | None = None
    ) -> States:
        """Return sign(Xᵀ votes − self_votes · s)."""
        stored, sizes = self.patterns.states, np.abs(votes)
        total, leader = sizes.sum(axis=1), sizes.argmax(axis=1)
        total += 0 if self_votes is None else np.abs(self_votes)
        lead = votes[np.arange(len(votes)), leader]
        # A pattern that outvotes all the others together decides every unit, with no product.
        updated: States = stored[leader] * np.sign(lead).astype(np.int8)[:, None]
        close = np.flatnonzero(np.abs(lead) <= 0.501 * total)
        if len(close):
            contested, ties = votes[close], VOTE_ROUNDING * total[close, None]
            width = max(1, 2**20 // len(stored))
            for start in range(0, stored.shape[1], width):
                units = slice(start, start + width)
                sums = contested @ stored[:, units].astype(float)
                if self_votes is not None:
                    sums -= self_votes[close, None] * states[close, units]
                updated[close, units] = signs(sums > ties)
        return updated

    @cached_property
    def _energy_changes(self) -> Floats:
        return self.interaction.energy_changes()


EnergyFunction = QuadraticEnergy | OverlapEnergy
