"""What the pictures of a recall are drawn from, and the captions that they share."""

from collections.abc import Callable
from dataclasses import dataclass

from neuroreel_engine.drawing.page import Legend
from neuroreel_engine.drawing.theme import Color, Theme
from neuroreel_engine.figures.memory.captions import RULE_NAMES, number, outcome_word
from neuroreel_engine.figures.memory.panels.tiles import TwoToneTiles
from neuroreel_engine.figures.memory.rendering import Rendering
from neuroreel_engine.hopfield.cues import CueSet
from neuroreel_engine.hopfield.dynamics import Dynamics
from neuroreel_engine.hopfield.names import Outcome, Rule
from neuroreel_engine.hopfield.outcomes import SUCCESSES, Outcomes
from neuroreel_engine.hopfield.states import States
from neuroreel_engine.hopfield.trajectories import Trajectories


@dataclass(frozen=True)
class RecallData:
    shape: tuple[int, int]
    rule: Rule
    dynamics: Dynamics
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

    def outcome_caption(self, outcome: Outcome, theme: Theme) -> tuple[str, Color]:
        failed = outcome not in SUCCESSES and self.cues.has_answers
        return outcome_word(outcome), theme.alarm if failed else theme.ink

    def facts(self, shown: Trajectories, rendering: Rendering) -> list[str]:
        """Return the facts under the title. The first says whether only a sample is shown."""
        dynamics, total = self.dynamics, len(self.cues)
        success = "recalled exactly" if self.cues.has_answers else "reached a stored pattern"
        rendering.record_labels(shown.labels)
        return [
            rendering.record_sample(len(shown.labels), total, "cues"),
            f"{self.outcomes.exact.sum():,} of {total:,} {success}",
            f"{RULE_NAMES[self.rule]} rule",
            f"θ = {number(dynamics.threshold)}" if dynamics.threshold else "",
            f"T = {number(dynamics.temperature)}" if dynamics.temperature else "",
            "one unit at a time" if dynamics.update == "async" else "all units at once",
        ]
