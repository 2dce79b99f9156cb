"""Follow a few recalls step by step.

A recall keeps only its last state, because all states of all cues would not fit in memory. The
states in between are computed again here, for the few cues that someone wants to see.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.hopfield.names import Outcome
from neuroreel_engine.hopfield.outcomes import OUTCOMES
from neuroreel_engine.hopfield.recall import Recalls
from neuroreel_engine.hopfield.states import States, evenly_spaced

CHEAP_ENERGY = 2**24  # multiplications


@dataclass(frozen=True)
class Trajectories:
    """Each array and list has one entry for each chosen cue."""

    labels: list[str]
    cues: States
    targets: States  # the patterns that the results are compared with
    target_labels: list[str]
    results: States  # the states that were judged; see `Runs`
    steps: Indices
    outcomes: list[Outcome]
    nearest: list[str]  # the label of the pattern that is nearest to each result
    energies: list[Floats]  # of the cue, and then after each step
    replay: "Replay"

    def energies_at(self, step: int) -> Floats:
        """Return each energy after this step. A run that has ended keeps its last."""
        return np.array([curve[min(step, len(curve) - 1)] for curve in self.energies])


@dataclass(frozen=True)
class Mixture:
    cue: int  # among the chosen ones
    parents: list[States]  # three patterns or their negatives, whose majority the result is
    labels: list[str]


@dataclass(frozen=True)
class Replay:
    """Computes, when asked, what the recall of the chosen cues did not keep."""

    recalls: Recalls
    chosen: Indices

    def energies(self, states: States) -> Floats:
        """Return the energy of one state for each chosen cue, at that cue's threshold."""
        conditions = self.recalls.conditions[self.chosen]
        energy = self.recalls.memory.energy
        return energy.energies(states, energy.products(states), conditions)

    def overlaps(self) -> list[Floats]:
        return self.recalls.overlap_curves(self.chosen)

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
        recalls, chosen = self.recalls, self.chosen
        energy, steps = recalls.memory.energy, recalls.runs.steps[chosen]
        states = recalls.cues.states[chosen]
        yield states
        for step in range(1, steps.max() + 1):
            running = steps > step
            before, states = states[running], recalls.runs.states[chosen]
            if running.any():
                conditions = recalls.conditions[chosen[running]]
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
            yield states, self.energies(states) if cheap else None


def sample_trajectories(recalls: Recalls, count: int) -> Trajectories:
    """Choose successes and failures in proportion, but at least one of each, and a mixture."""
    retrieved = recalls.outcomes.retrieved
    succeeded, failed = np.flatnonzero(retrieved), np.flatnonzero(~retrieved)
    failures = round(count * len(failed) / len(retrieved))
    if count > 1 and len(succeeded) and len(failed):
        failures = min(max(failures, 1), count - 1)
    failed = failed[evenly_spaced(len(failed), failures)]
    mixed = recalls.outcomes.codes == OUTCOMES.index("mixture")
    if mixed.any() and not mixed[failed].any():
        failed[-1:] = mixed.argmax()
    succeeded = succeeded[evenly_spaced(len(succeeded), count - failures)]
    return trajectories_of(recalls, np.sort(np.concatenate([succeeded, failed])))


def trajectories_of(recalls: Recalls, chosen: Indices) -> Trajectories:
    each, labels = chosen.tolist(), recalls.memory.patterns.labels
    return Trajectories(
        labels=[recalls.cues.label(cue, recalls.memory.patterns) for cue in each],
        cues=recalls.cues.states[chosen],
        targets=recalls.targets(chosen),
        target_labels=[labels[index] for index in recalls.outcomes.targets[chosen]],
        results=recalls.runs.results[chosen],
        steps=recalls.runs.steps[chosen],
        outcomes=[recalls.outcomes.name(cue) for cue in each],
        nearest=[labels[index] for index in recalls.outcomes.nearest[chosen]],
        energies=[recalls.runs.energy(cue) for cue in each],
        replay=Replay(recalls, chosen),
    )
