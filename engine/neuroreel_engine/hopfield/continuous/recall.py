"""Run cues through a continuous memory, and record how each recall ended."""

from dataclasses import dataclass

import numpy as np

from neuroreel_engine.hopfield.continuous.kernels import compare
from neuroreel_engine.hopfield.continuous.memory import SETTLED, ContinuousMemory, Run
from neuroreel_engine.hopfield.continuous.pictures import Levels, PictureCues, PictureSet
from neuroreel_engine.hopfield.names import Outcome
from neuroreel_engine.progress import Progress, no_progress

HEAVIEST = 5  # how many of the last weights are kept


@dataclass(frozen=True)
class Ending:
    outcome: Outcome
    nearest: int  # the picture with the most weight
    target: int  # the picture to compare with: the source, or else the nearest
    wrong_units: int
    energies: list[float]  # of the cue, and then after each step
    overlaps: list[float]  # likewise: the correlation with the target
    heaviest: dict[int, float]  # the largest weights, by position

    @property
    def steps(self) -> int:
        return len(self.energies) - 1


def recall_pictures(
    memory: ContinuousMemory,
    cues: PictureCues,
    max_steps: int,
    progress: Progress = no_progress,
    last_states: Levels | None = None,
    curves: bool = True,
) -> list[Ending]:
    """Pass `last_states`, shaped like the cues' values, to have it filled in.

    Without `curves`, only the cue's overlap and the last are found, which is faster.
    """
    endings = []
    for index, run in enumerate(memory.settle(cues.compared, max_steps, progress)):
        source = None if cues.sources is None else int(cues.sources[index])
        endings.append(_ending(memory.pictures, cues.values[index], source, run, curves))
        if last_states is not None:
            last_states[index] = memory.pictures.blend(run.weights[-1])
    return endings


def _ending(
    pictures: PictureSet, cue: Levels, source: int | None, run: Run, curves: bool
) -> Ending:
    weights = run.weights[-1]
    order = np.argsort(-weights, kind="stable")[:HEAVIEST].tolist()
    nearest, last = order[0], pictures.blend(weights)
    target = nearest if source is None else source
    stored = pictures.values[target]
    wrong, distance, overlap = (0, 0.0, 1.0) if weights[target] == 1 else compare(last, stored)
    cue_wrong, _, cue_overlap = compare(cue, stored)
    between = [compare(pictures.blend(each), stored)[2] for each in run.weights[:-1] if curves]
    energies, overlaps = run.energies, [cue_overlap, *between, overlap]
    if len(run.weights) == 1 and cue_wrong == wrong and np.abs(cue - last).max() <= SETTLED:
        energies, overlaps = energies[:1], overlaps[:1]  # the only step changed nothing

    outcome: Outcome = "mixture"
    if not run.settled:
        outcome = "step_limit"
    elif not wrong:
        outcome, nearest = "exact", target  # among repeats, name the source
    elif _is_close(pictures, target, distance):
        outcome = "retrieved"
    elif nearest != target:
        other_wrong, other_distance, _ = compare(last, pictures.values[nearest])
        if not other_wrong or _is_close(pictures, nearest, other_distance):
            outcome = "other_pattern"
    heaviest = {at: float(weights[at]) for at in order if weights[at] > SETTLED}
    return Ending(outcome, nearest, target, wrong, energies, overlaps, heaviest)


def _is_close(pictures: PictureSet, index: int, distance: float) -> bool:
    """Tell whether a state is at most a tenth of the way to another picture, or to blank."""
    return 10 * distance <= pictures.clearance(index)
