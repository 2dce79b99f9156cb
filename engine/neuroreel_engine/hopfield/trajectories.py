"""Follow a few recalls step by step.

A recall keeps only its last state, because all states of all cues would not fit in memory. The
states in between are computed again here, for the few cues that someone wants to see.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.hopfield.kernels import visiting_orders
from neuroreel_engine.hopfield.names import Outcome
from neuroreel_engine.hopfield.recall import Recalls
from neuroreel_engine.hopfield.states import States, evenly_spaced

CHEAP_ENERGY = 2**24  # multiplications


@dataclass(frozen=True)
class Trajectories:
    """Each array and list has one entry for each chosen cue."""

    labels: list[str]
    cues: States
    targets: States  # the patterns that the results are compared with
    results: States
    steps: Indices
    outcomes: list[Outcome]
    energies: list[Floats]  # of the cue, and then after each step
    replay: "Replay"

    def energies_at(self, step: int) -> Floats:
        """Return each energy after this step. A run that has ended keeps its last."""
        return np.array([curve[min(step, len(curve) - 1)] for curve in self.energies])


@dataclass(frozen=True)
class Replay:
    """Computes, when asked, what the recall of the chosen cues did not keep."""

    recalls: Recalls
    chosen: Indices

    def energies(self, states: States) -> Floats:
        """Return the energy of one state for each chosen cue, at that cue's threshold."""
        conditions = self.recalls.conditions[self.chosen]
        return self.recalls.memory.energy.evaluate(states, conditions)[1]

    def states(self) -> Iterator[States]:
        """Yield the states from step 0 on. A run that has ended keeps its last."""
        recalls, chosen = self.recalls, self.chosen
        energy, steps = recalls.memory.energy, recalls.runs.steps[chosen]
        states = recalls.cues.states[chosen]
        yield states
        for step in range(1, steps.max() + 1):
            running = steps > step
            before, states = states[running], recalls.runs.states[chosen]
            if running.any():
                conditions = recalls.conditions[chosen[running]]
                products, _ = energy.evaluate(before, conditions)
                states[running] = energy.update(before, products, conditions, step)
            yield states

    def within_step(
        self, step: int, before: States, after: States, parts: int
    ) -> Iterator[tuple[States, Floats | None]]:
        """Divide an `async` step into parts, and yield the states after each part but the last.

        Their energies come with them, unless those would take long to compute.
        """
        n_units, states = before.shape[1], before.copy()
        cheap = states.size * self.recalls.memory.patterns.count <= CHEAP_ENERGY
        orders = visiting_orders(self.recalls.conditions.keys[self.chosen], step, n_units)
        for part in range(1, parts):
            visited = orders[:, (part - 1) * n_units // parts : part * n_units // parts]
            np.put_along_axis(states, visited, np.take_along_axis(after, visited, axis=1), axis=1)
            yield states, self.energies(states) if cheap else None


def sample_trajectories(recalls: Recalls, count: int) -> Trajectories:
    """Choose successes and failures in proportion, but at least one of each."""
    exact = recalls.outcomes.exact
    succeeded, failed = np.flatnonzero(exact), np.flatnonzero(~exact)
    failures = round(count * len(failed) / len(exact))
    if count > 1 and len(succeeded) and len(failed):
        failures = min(max(failures, 1), count - 1)
    both = (
        succeeded[evenly_spaced(len(succeeded), count - failures)],
        failed[evenly_spaced(len(failed), failures)],
    )
    return trajectories_of(recalls, np.sort(np.concatenate(both)))


def trajectories_of(recalls: Recalls, chosen: Indices) -> Trajectories:
    each = chosen.tolist()
    return Trajectories(
        labels=[recalls.cues.label(cue, recalls.memory.patterns) for cue in each],
        cues=recalls.cues.states[chosen],
        targets=recalls.targets(chosen),
        results=recalls.runs.states[chosen],
        steps=recalls.runs.steps[chosen],
        outcomes=[recalls.outcomes.name(cue) for cue in each],
        energies=[recalls.runs.energy(cue) for cue in each],
        replay=Replay(recalls, chosen),
    )
