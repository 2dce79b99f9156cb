"""Patterns stored under a rule."""

from dataclasses import dataclass, replace

import numpy as np

from neuroreel_engine.arrays import Flags, Floats
from neuroreel_engine.hopfield.dynamics import Conditions, Dynamics
from neuroreel_engine.hopfield.energy import EnergyFunction, OverlapEnergy, QuadraticEnergy
from neuroreel_engine.hopfield.names import DEFAULT_POWER, Rule, RuleChoice
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.rules import RULES
from neuroreel_engine.hopfield.states import batches
from neuroreel_engine.hopfield.weights import Factored, Full
from neuroreel_engine.progress import Progress, no_progress

_ONE_SYNC_STEP = Dynamics("sync", max_steps=1)


@dataclass(frozen=True)
class Memory:
    patterns: PatternSet
    rule: Rule
    power: int  # only the dense rule uses it
    energy: EnergyFunction
    damage: float = 0.0  # the share of the weights that were set to 0

    def stable(self, progress: Progress = no_progress) -> Flags:
        """Mark the patterns that a `sync` update at θ = 0 leaves as they are."""
        stored, energy = self.patterns.states, self.energy
        if self.rule == "projection":
            assert isinstance(energy, QuadraticEnergy)
            if isinstance(energy.weights, Factored):
                # X⁺X x = x, so a field is (1 − diagonal) x: it keeps its sign, except at a tie.
                tied = 1 - energy.weights.diagonal <= energy.rounding
                held: Flags = np.all(stored[:, tied] < 0, axis=1)
                return held
        stable = np.empty(len(stored), np.bool_)
        for rows in batches(len(stored), *stored.shape):
            progress(rows.start / len(stored))
            conditions = Conditions.of(_ONE_SYNC_STEP, np.zeros(rows.stop - rows.start, np.uint64))
            updated = energy.update(stored[rows], energy.products(stored[rows]), conditions, 1)
            stable[rows] = (updated == stored[rows]).all(axis=1)
        return stable

    def without_own_votes(self) -> "Memory":
        """Return a memory whose stable patterns are those that `async` updates keep in this one."""
        if not isinstance(self.energy, OverlapEnergy) or not self.energy.interaction.votes:
            return self
        interaction = replace(self.energy.interaction, votes=None)
        return replace(self, energy=replace(self.energy, interaction=interaction))

    def damaged(self, share: float, rng: np.random.Generator) -> "Memory":
        """Set this share of the weights to 0, in symmetric pairs. A larger share adds to them."""
        if not share:
            return self
        assert isinstance(self.energy, QuadraticEnergy)
        matrix = self.energy.weights.matrix()
        cut = np.tri(len(matrix), k=-1, dtype=np.bool_)
        n_pairs = np.count_nonzero(cut)
        cut[cut.copy()] = rng.permutation(n_pairs) < round(share * n_pairs)
        matrix[cut | cut.T] = 0
        return replace(self, energy=replace(self.energy, weights=Full(matrix)), damage=share)

    def weights(self) -> Floats:
        """Return W in full, in float64."""
        assert isinstance(self.energy, QuadraticEnergy)
        return np.divide(self.energy.weights.matrix(), self.energy.divisor, dtype=np.float64)

    def mean_weights(self, block: int) -> Floats:
        """Return W, averaged over blocks of this many units a side. The last may be smaller."""
        assert isinstance(self.energy, QuadraticEnergy)
        starts = np.arange(0, self.patterns.n_units, block)
        sizes = np.diff(starts, append=self.patterns.n_units)
        sums = self.energy.weights.block_sums(starts)
        means: Floats = sums / np.outer(sizes, sizes) / self.energy.divisor
        return means


def store(
    patterns: PatternSet,
    rule: RuleChoice = "auto",
    power: int | None = None,
    needs_weights: bool = False,
    progress: Progress = no_progress,
) -> Memory:
    """Store the patterns. With `needs_weights`, `auto` chooses a rule that has weights."""
    power = power or DEFAULT_POWER
    if rule != "auto":
        return Memory(patterns, rule, power, RULES[rule](patterns, power, progress))
    if needs_weights or 8 * patterns.count <= patterns.n_units:
        memory = store(patterns, "projection", progress=progress)
        if needs_weights or memory.stable().all():
            return memory
    return store(patterns, "exponential")
