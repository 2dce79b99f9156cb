"""Run cues through a memory, and record how each recall ended."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.hopfield.cues import CueSet
from neuroreel_engine.hopfield.dynamics import Conditions
from neuroreel_engine.hopfield.memory import Memory
from neuroreel_engine.hopfield.outcomes import Outcomes, classify, parents
from neuroreel_engine.hopfield.settling import Runs, settle
from neuroreel_engine.hopfield.states import States
from neuroreel_engine.progress import Progress, no_progress


@dataclass(frozen=True)
class Report:
    """What results, files and charts tell of some recalls, in any tones."""

    labels: Sequence[str]  # of the stored patterns
    cue_label: Callable[[int], str]
    sources: Indices | None
    has_answers: bool
    outcomes: Outcomes
    # A curve has the cue's value, and then each step's.
    energy_curve: Callable[[int], Floats]
    overlap_curves: Callable[[Indices, Progress], list[Floats]]
    thermal: bool = False


@dataclass(frozen=True)
class Recalls:
    memory: Memory
    cues: CueSet
    conditions: Conditions
    runs: Runs
    outcomes: Outcomes

    def report(self) -> Report:
        return Report(
            self.memory.patterns.labels,
            self.cue_label,
            self.cues.sources,
            self.cues.has_answers,
            self.outcomes,
            self.runs.energy,
            self.overlap_curves,
            self.conditions.thermal,
        )

    def cue_label(self, cue: int) -> str:
        names, sources, labels = self.cues.names, self.cues.sources, self.memory.patterns.labels
        return names[cue] if names else f"cue {cue}" if sources is None else labels[sources[cue]]

    def targets(self, chosen: Indices) -> States:
        """Return the pattern that each chosen cue's last state is compared with."""
        return self.memory.patterns.states[self.outcomes.targets[chosen]]

    def overlap_curves(self, chosen: Indices, progress: Progress = no_progress) -> list[Floats]:
        """Return each chosen cue's overlap with its target, at the start and after each step."""
        if self.cues.sources is not None:
            return [self.runs.overlap(cue) for cue in chosen.tolist()]
        # The target was not known until the run had ended, so run it again.
        cues = CueSet(self.cues.states[chosen], self.outcomes.targets[chosen])
        runs = settle(self.memory, cues, self.conditions[chosen], progress)
        return [runs.overlap(cue) for cue in range(len(chosen))]

    def parents(self, cue: int) -> list[tuple[int, int]]:
        """Return the position and the sign of each pattern in a mixture. Other ends have none."""
        if self.outcomes.name(cue) != "mixture":
            return []
        (three,), (sides,) = parents(self.memory.patterns.overlaps(self.runs.results[[cue]]))
        return list(zip(three.tolist(), sides.tolist(), strict=True))


def recall_cues(
    memory: Memory,
    cues: CueSet,
    conditions: Conditions,
    progress: Progress = no_progress,
    curves: bool = True,
) -> Recalls:
    """Without `curves`, no energy or overlap is recorded on the way, which is faster."""
    runs = settle(memory, cues, conditions, progress, curves)
    return Recalls(memory, cues, conditions, runs, classify(memory.patterns, cues, runs))
