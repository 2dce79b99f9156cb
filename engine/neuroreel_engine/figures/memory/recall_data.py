"""What the pictures of a recall are drawn from, and the captions that they share."""

from dataclasses import dataclass
from typing import ClassVar

from neuroreel_engine.arrays import Indices
from neuroreel_engine.drawing.page import Legend
from neuroreel_engine.drawing.theme import Color
from neuroreel_engine.figures.memory.captions import outcome_wordings, score_fact
from neuroreel_engine.figures.memory.layouts import Slot
from neuroreel_engine.figures.memory.panels.tiles import TwoToneTiles
from neuroreel_engine.figures.memory.rendering import Rendering
from neuroreel_engine.hopfield.outcomes import SUCCESSES
from neuroreel_engine.hopfield.recall import Recalls, Report
from neuroreel_engine.hopfield.states import States
from neuroreel_engine.hopfield.trajectories import Trajectories


@dataclass(frozen=True)
class ReportData:
    """What the captions and the charts need, in any tones."""

    report: Report
    settings: list[str]  # facts for the caption
    method: list[str]  # the last facts: how the units were updated

    OVERLAP_LABEL: ClassVar = "Overlap with the {} pattern"

    def outcome_caption(self, slot: Slot, cue: int) -> tuple[str, Color]:
        report, outcomes, theme = self.report, self.report.outcomes, slot.page.theme
        names = report.labels[outcomes.nearest[cue]], report.labels[outcomes.targets[cue]]
        wordings = outcome_wordings(outcomes.name(cue), *names, report.sources is not None)
        failed = outcomes.name(cue) not in SUCCESSES and report.has_answers
        return slot.first_that_fits(*wordings), theme.alarm if failed else theme.ink

    def facts(self, shown: Indices | list[int], rendering: Rendering) -> list[str]:
        """Return the facts under the title. The first says whether only a sample is shown."""
        report, outcomes, total = self.report, self.report.outcomes, len(self.report.outcomes)
        rendering.record_labels(report.cue_label(cue) for cue in shown)
        rendering.record_labels(report.labels[outcomes.nearest[cue]] for cue in shown)
        exact, retrieved = int(outcomes.exact.sum()), int(outcomes.retrieved.sum())
        return [
            rendering.record_sample(len(shown), total, "cues") if len(shown) else "",
            score_fact(exact, retrieved, total, report.sources is not None, report.thermal),
            *self.settings,
            *self.method,
        ]


@dataclass(frozen=True)
class RecallData(ReportData):
    recalls: Recalls

    def sample(self, count: int) -> Trajectories:
        """Only a picture knows how many cues it has room for, so it asks for that many."""
        return Trajectories(self.recalls, self.report.outcomes.sample(count))

    def answers(self, shown: Trajectories) -> States | None:
        """Return the states that wrong units are marked against, if there is a right answer."""
        return shown.targets if self.report.has_answers else None

    def legend(self, tiles: TwoToneTiles, cues_marked: bool = True) -> Legend:
        wrong = self.report.has_answers and (cues_marked or self.report.outcomes.wrong_units.any())
        return tiles.legend(bool(wrong), self.recalls.cues.has_hidden_units)
