"""Run cues through a continuous memory, and record how each recall ended."""

from dataclasses import dataclass

import numpy as np

from neuroreel_engine.arrays import Singles
from neuroreel_engine.hopfield.continuous.kernels import compare
from neuroreel_engine.hopfield.continuous.memory import SETTLED, ContinuousMemory, Trajectory
from neuroreel_engine.hopfield.continuous.pictures import PictureCues, PictureSet
from neuroreel_engine.hopfield.names import Outcome
from neuroreel_engine.progress import Progress, no_progress

HEAVIEST = 5  # how many of the last weights are kept


@dataclass(frozen=True)
class Ending:
    outcome: Outcome
    nearest: int  # the picture with the most weight
    target: int  # the picture to compare with: the source, or else the nearest
    wrong_units: int
    overlap: float  # the correlation with the target


@dataclass(frozen=True)
class Recalled(Ending):
    """An ending, and the way to it."""

    energies: list[float]  # of the cue, and then after each step
    overlaps: list[float]  # likewise
    heaviest: dict[int, float]  # the largest weights, by position

    @property
    def steps(self) -> int:
        return len(self.energies) - 1


def recall_pictures(
    memory: ContinuousMemory,
    cues: PictureCues,
    max_steps: int,
    progress: Progress = no_progress,
    last_states: Singles | None = None,
) -> list[Recalled]:
    """Pass `last_states`, shaped like the cues' values, to have it filled in."""
    recalls = []
    for index, trajectory in enumerate(memory.settle(cues.compared, max_steps, progress)):
        recalls.append(
            _recalled(memory.pictures, cues.values[index], cues.source(index), trajectory)
        )
        if last_states is not None:
            last_states[index] = memory.pictures.blend(trajectory.weights[-1])
    return recalls


def ending_of(pictures: PictureSet, source: int | None, trajectory: Trajectory) -> Ending:
    weights = trajectory.weights[-1]
    nearest, last = int(weights.argmax()), pictures.blend(weights)
    target = nearest if source is None else source
    stored = pictures.values[target]
    wrong, distance, overlap = (0, 0.0, 1.0) if weights[target] == 1 else compare(last, stored)
    outcome: Outcome = "mixture"
    if not trajectory.settled:
        outcome = "step_limit"
    elif not wrong:
        outcome, nearest = "exact", target  # among repeats, name the source
    elif _is_close(pictures, target, distance):
        outcome = "retrieved"
    elif nearest != target:
        other_wrong, other_distance, _ = compare(last, pictures.values[nearest])
        if not other_wrong or _is_close(pictures, nearest, other_distance):
            outcome = "other_pattern"
    return Ending(outcome, nearest, target, wrong, overlap)


def _recalled(
    pictures: PictureSet, cue: Singles, source: int | None, trajectory: Trajectory
) -> Recalled:
    ending, (*earlier, last) = ending_of(pictures, source, trajectory), trajectory.weights
    stored = pictures.values[ending.target]
    cue_wrong, _, cue_overlap = compare(cue, stored)
    between = [compare(pictures.blend(weights), stored)[2] for weights in earlier]
    energies, overlaps = trajectory.energies, [cue_overlap, *between, ending.overlap]
    may_be_still = not earlier and cue_wrong == ending.wrong_units
    if may_be_still and np.abs(cue - pictures.blend(last)).max() <= SETTLED:
        energies, overlaps = energies[:1], overlaps[:1]  # the only step changed nothing
    order = np.argsort(-last, kind="stable")[:HEAVIEST].tolist()
    heaviest = {at: float(last[at]) for at in order if last[at] > SETTLED}
    return Recalled(**vars(ending), energies=energies, overlaps=overlaps, heaviest=heaviest)


def _is_close(pictures: PictureSet, index: int, distance: float) -> bool:
    """Tell whether a state is at most a tenth of the way to another picture, or to blank."""
    return 10 * distance <= pictures.clearance(index)
