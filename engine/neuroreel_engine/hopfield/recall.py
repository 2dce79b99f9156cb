"""Run cues through a memory, and record how each recall ended."""

from dataclasses import dataclass

from neuroreel_engine.arrays import Indices
from neuroreel_engine.hopfield.cues import CueSet
from neuroreel_engine.hopfield.dynamics import Conditions
from neuroreel_engine.hopfield.memory import Memory
from neuroreel_engine.hopfield.outcomes import Outcomes, classify
from neuroreel_engine.hopfield.settling import Runs, settle
from neuroreel_engine.hopfield.states import States
from neuroreel_engine.progress import Progress, no_progress


@dataclass(frozen=True)
class Recalls:
    memory: Memory
    cues: CueSet
    conditions: Conditions
    runs: Runs
    outcomes: Outcomes

    def targets(self, chosen: Indices) -> States:
        """Return the pattern that each chosen cue's last state is compared with."""
        return self.memory.patterns.states[self.outcomes.targets[chosen]]


def recall_cues(
    memory: Memory, cues: CueSet, conditions: Conditions, progress: Progress = no_progress
) -> Recalls:
    runs = settle(memory, cues.states, conditions, progress)
    return Recalls(memory, cues, conditions, runs, classify(memory.patterns, cues, runs))
