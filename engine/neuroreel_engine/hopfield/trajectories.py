"""Follow a few recalls step by step.

A recall keeps only its last state, because all states of all cues would not fit in memory. The
states in between are computed again here, for the few cues that someone wants to see.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.hopfield.recall import Recalls
from neuroreel_engine.hopfield.states import States

CHEAP_ENERGY = 2**24  # multiplications


@dataclass(frozen=True)
class Mixture:
    cue: int  # among the chosen ones
    parents: list[States]  # three patterns or their negatives, whose majority the result is
    labels: list[str]


class Trajectories:
    """Each array and list has one entry for each chosen cue."""

    def __init__(self, recalls: Recalls, chosen: Indices) -> None:
        self.recalls, self.chosen, each = recalls, chosen, chosen.tolist()
        self.labels = [recalls.cue_label(cue) for cue in each]
        self.cues, self.targets = recalls.cues.states[chosen], recalls.targets(chosen)
        self.results, self.steps = recalls.runs.results[chosen], recalls.runs.steps[chosen]
        self.energies = [recalls.runs.energy(cue) for cue in each]

    def energies_at(self, step: int) -> Floats:
        """Return each energy after this step. A run that has ended keeps its last."""
        return np.array([curve[min(step, len(curve) - 1)] for curve in self.energies])

    def energies_of(self, states: States) -> Floats:
        """Return the energy of one state for each cue, at that cue's threshold."""
        conditions, energy = self.recalls.conditions[self.chosen], self.recalls.memory.energy
        return energy.energies(states, energy.products(states), conditions)

    def mixtures(self) -> Iterator[Mixture]:
        patterns = self.recalls.memory.patterns
        for place, cue in enumerate(self.chosen.tolist()):
            if parents := self.recalls.parents(cue):
                yield Mixture(
                    place,
                    [sign * patterns.states[index] for index, sign in parents],
                    ["−" * (sign < 0) + patterns.labels[index] for index, sign in parents],
                )

    def states(self) -> Iterator[States]:
        """Yield the states from step 0 on. A run that has ended keeps its last."""
        recalls, energy, states = self.recalls, self.recalls.memory.energy, self.cues
        yield states
        for step in range(1, self.steps.max() + 1):
            running = self.steps > step
            before, states = states[running], recalls.runs.states[self.chosen]
            if running.any():
                conditions = recalls.conditions[self.chosen[running]]
                states[running] = energy.update(before, energy.products(before), conditions, step)
            yield states

    def within_step(
        self, step: int, before: States, after: States, parts: int
    ) -> Iterator[tuple[States, Floats | None]]:
        """Divide an `async` step into parts, and yield the states after each part but the last.

        Their energies come with them, unless those would take long to compute.
        """
        n_units, states = before.shape[1], before.copy()
        cheap = states.size * self.recalls.memory.patterns.count <= CHEAP_ENERGY
        orders = self.recalls.conditions[self.chosen].orders(step, n_units)
        for part in range(1, parts):
            visited = orders[:, (part - 1) * n_units // parts : part * n_units // parts]
            np.put_along_axis(states, visited, np.take_along_axis(after, visited, axis=1), axis=1)
            yield states, self.energies_of(states) if cheap else None
