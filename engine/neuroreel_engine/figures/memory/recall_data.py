"""What the pictures of a recall are drawn from, and the captions that they share."""

from collections.abc import Callable
from dataclasses import dataclass

from neuroreel_engine.drawing.page import Legend
from neuroreel_engine.drawing.theme import Color
from neuroreel_engine.figures.memory.captions import (
    RULE_NAMES,
    outcome_wordings,
    score_fact,
    update_fact,
)
from neuroreel_engine.figures.memory.layouts import Slot
from neuroreel_engine.figures.memory.panels.tiles import TwoToneTiles
from neuroreel_engine.figures.memory.rendering import Rendering
from neuroreel_engine.hopfield.cues import CueSet
from neuroreel_engine.hopfield.dynamics import Dynamics
from neuroreel_engine.hopfield.names import Rule
from neuroreel_engine.hopfield.outcomes import SUCCESSES, Outcomes
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.states import States
from neuroreel_engine.hopfield.trajectories import Trajectories


@dataclass(frozen=True)
class RecallData:
    patterns: PatternSet
    rule: Rule
    dynamics: Dynamics
    settings: list[str]  # facts for the caption
    cues: CueSet
    outcomes: Outcomes
    most_steps: int  # of any run
    # Only a picture knows how many cues it has room for, so it asks for that many.
    sample: Callable[[int], Trajectories]

    def answers(self, shown: Trajectories) -> States | None:
        """Return the states that wrong units are marked against, if there is a right answer."""
        return shown.targets if self.cues.has_answers else None

    def legend(self, tiles: TwoToneTiles, cues_marked: bool = True) -> Legend:
        wrong = self.cues.has_answers and (cues_marked or self.outcomes.wrong_units.any())
        return tiles.legend(bool(wrong), self.cues.has_hidden_units)

    def outcome_caption(self, slot: Slot, shown: Trajectories, cue: int) -> tuple[str, Color]:
        outcome, theme, known = shown.outcomes[cue], slot.page.theme, self.cues.sources is not None
        wordings = outcome_wordings(outcome, shown.nearest[cue], shown.target_labels[cue], known)
        failed = outcome not in SUCCESSES and self.cues.has_answers
        return slot.first_that_fits(*wordings), theme.alarm if failed else theme.ink

    def score(self) -> str:
        exact, retrieved = int(self.outcomes.exact.sum()), int(self.outcomes.retrieved.sum())
        known, thermal = self.cues.sources is not None, bool(self.dynamics.temperature)
        return score_fact(exact, retrieved, len(self.cues), known, thermal)

    def facts(self, shown: Trajectories | None, rendering: Rendering) -> list[str]:
        """Return the facts under the title. The first says whether only a sample is shown."""
        labels = shown.labels if shown else []
        rendering.record_labels([*labels, *(shown.nearest if shown else [])])
        return [
            rendering.record_sample(len(labels), len(self.cues), "cues") if shown else "",
            self.score(),
            f"{RULE_NAMES[self.rule]} rule",
            *self.settings,
            update_fact(self.dynamics.update),
        ]
