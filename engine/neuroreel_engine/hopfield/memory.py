"""Patterns stored under a rule."""

from dataclasses import dataclass

import numpy as np

from neuroreel_engine.hopfield.networks import Conditions, Network, WeightedNetwork
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.rules import RULES, Tick
from neuroreel_engine.hopfield.states import Flags, batches
from neuroreel_engine.hopfield.weights import Factored
from neuroreel_engine.specs.hopfield.settings import DEFAULT_POWER, Dynamics, Rule, RuleChoice

PLAIN = Dynamics()


@dataclass(frozen=True)
class Memory:
    patterns: PatternSet
    rule: Rule
    power: int  # matters to the dense rule alone
    network: Network

    def stable(self, tick: Tick = lambda done: None) -> Flags:
        """Mark the patterns that a `sync` update at θ = 0 leaves as they are."""
        stored, network = self.patterns.states, self.network
        if self.rule == "projection":
            assert isinstance(network, WeightedNetwork)
            if isinstance(network.weights, Factored):
                # X⁺X x = x, so a unit's field is (1 − diagonal) x: it holds unless that is a tie.
                tied = 1 - network.weights.diagonal <= network.rounding
                held: Flags = np.all(stored[:, tied] < 0, axis=1)
                return held
        stable = np.empty(len(stored), np.bool_)
        for rows in batches(len(stored), *stored.shape):
            tick(rows.start / len(stored))
            plain = Conditions.of(PLAIN, np.zeros(rows.stop - rows.start, np.uint64))
            updated = network.update(stored[rows], network.read(stored[rows], plain)[0], plain, 1)
            stable[rows] = (updated == stored[rows]).all(axis=1)
        return stable


def store(
    patterns: PatternSet,
    rule: RuleChoice = "auto",
    power: int | None = None,
    needs_weights: bool = False,
    tick: Tick = lambda done: None,
) -> Memory:
    """Store the patterns. `needs_weights` keeps `auto` to a rule that has a threshold."""
    power = power or DEFAULT_POWER
    if rule != "auto":
        return Memory(patterns, rule, power, RULES[rule](patterns, power, tick))
    if needs_weights or 8 * patterns.count <= patterns.n_units:
        memory = store(patterns, "projection", tick=tick)
        if needs_weights or memory.stable().all():
            return memory
    return store(patterns, "exponential")
