"""What the pictures of a gray or color recall are drawn from."""

from dataclasses import dataclass

import numpy as np

from neuroreel_engine.arrays import Flags, Floats, evenly_spaced
from neuroreel_engine.drawing.theme import Color
from neuroreel_engine.figures.memory.captions import continuous_facts, outcome_wordings, score_fact
from neuroreel_engine.figures.memory.layouts import Slot
from neuroreel_engine.figures.memory.rendering import Rendering
from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory
from neuroreel_engine.hopfield.continuous.pictures import PictureCues
from neuroreel_engine.hopfield.continuous.recall import Recalled
from neuroreel_engine.hopfield.outcomes import SUCCESSES


@dataclass(frozen=True)
class RecallData:
    memory: ContinuousMemory
    cues: PictureCues
    endings: list[Recalled]
    max_steps: int
    settings: list[str]  # facts for the caption

    @property
    def retrieved(self) -> Flags:
        return np.array([ending.outcome in SUCCESSES for ending in self.endings])

    def choose(self, count: int) -> list[int]:
        chosen: list[int] = evenly_spaced(len(self.cues), count).tolist()
        return chosen

    def weights(self, cue: int, rendering: Rendering) -> list[Floats]:
        """Return the weights after each step. The cue is run again, since few are ever shown."""
        values = self.cues.compared[cue : cue + 1]
        return next(self.memory.settle(values, self.max_steps, rendering.progress)).weights

    def outcome_caption(self, slot: Slot, cue: int) -> tuple[str, Color]:
        ending, labels, theme = self.endings[cue], self.memory.pictures.labels, slot.page.theme
        known = self.cues.sources is not None
        wordings = outcome_wordings(
            ending.outcome, labels[ending.nearest], labels[ending.target], known
        )
        failed = ending.outcome not in SUCCESSES and self.cues.has_answers
        return slot.first_that_fits(*wordings), theme.alarm if failed else theme.ink

    def facts(self, shown: list[int], rendering: Rendering) -> list[str]:
        """Return the facts under the title. The first says whether only a sample is shown."""
        pictures, total = self.memory.pictures, len(self.cues)
        rendering.record_labels(self.cues.labels[cue] for cue in shown)
        rendering.record_labels(pictures.labels[self.endings[cue].nearest] for cue in shown)
        exact = sum(ending.outcome == "exact" for ending in self.endings)
        return [
            rendering.record_sample(len(shown), total, "cues") if shown else "",
            score_fact(exact, int(self.retrieved.sum()), total, self.cues.sources is not None),
            *self.settings,
            *continuous_facts(self.memory.similarity, self.memory.beta),
        ]
