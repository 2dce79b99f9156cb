"""What the pictures of a gray or color recall are drawn from."""

from dataclasses import dataclass

from neuroreel_engine.arrays import Floats
from neuroreel_engine.figures.memory.recall_data import ReportData
from neuroreel_engine.figures.memory.rendering import Rendering
from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory
from neuroreel_engine.hopfield.continuous.pictures import PictureCues
from neuroreel_engine.hopfield.continuous.recall import Recalled


@dataclass(frozen=True)
class RecallData(ReportData):
    memory: ContinuousMemory
    cues: PictureCues
    endings: list[Recalled]
    max_steps: int

    OVERLAP_LABEL = "Correlation with the {} picture"

    def choose(self, count: int) -> list[int]:
        chosen: list[int] = self.report.outcomes.sample(count).tolist()
        return chosen

    def weights(self, cue: int, rendering: Rendering) -> list[Floats]:
        """Return the weights after each step. The cue is run again, since few are ever shown."""
        values = self.cues.compared[cue : cue + 1]
        return next(self.memory.settle(values, self.max_steps, rendering.progress)).weights
