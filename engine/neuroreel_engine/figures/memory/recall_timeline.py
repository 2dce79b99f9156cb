"""What each frame of `recall.gif` shows, as plain data."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import ceil

from neuroreel_engine.arrays import Floats
from neuroreel_engine.figures.memory.panels.tiles import LAYERS, Marks, marks
from neuroreel_engine.hopfield.names import Update
from neuroreel_engine.hopfield.states import States
from neuroreel_engine.hopfield.trajectories import Trajectories

MOVING_FRAMES = 150  # about the most that the animation has, however long the runs are
FRAMES_PER_STEP = {"sync": 16, "async": 50}
# How long the pauses last, in frames of the usual length.
FIRST_PAUSE, STEP_PAUSE, LAST_PAUSE = 25, 8, 55


@dataclass(frozen=True)
class Moment:
    time: float  # in steps
    marks: Marks  # (n_cues, n_units)
    energies: Floats  # (n_cues,)
    duration: int = 1
    before: Marks | None = None  # the marks that are fading out
    fade: int = 0  # how many quarters of them still show

    def has_tiles_of(self, other: "Moment") -> bool:
        """A fade has few shades, so several frames in a row show the same tiles."""
        return self.marks is other.marks and self.before is other.before and self.fade == other.fade


def frame_count(last_step: int, update: Update) -> int:
    frames, stride = _pace(last_step, update)
    return 1 + frames * ceil(last_step / stride)


def moments(shown: Trajectories, answers: States | None, update: Update) -> Iterator[Moment]:
    """A `sync` step fades from one state to the next. An `async` step changes unit after unit."""
    last = int(shown.steps.max())
    frames, stride = _pace(last, update)
    step_pause = STEP_PAUSE if update == "sync" and last <= 12 else 1
    first_pause = FIRST_PAUSE if last else LAST_PAUSE
    yield Moment(0, marks(shown.cues, answers), shown.energies_at(0), first_pause)
    for step, (before, after) in enumerate(pairwise(shown.states()), 1):
        if step % stride and step < last:
            continue
        old, new = marks(before, answers), marks(after, answers)
        start, end = shown.energies_at(step - 1), shown.energies_at(step)
        visits = shown.within_step(step, before, after, frames)
        for frame in range(1, frames):
            share = frame / frames
            time, blended = step - 1 + share, start * (1 - share) + end * share
            if update == "sync":
                yield Moment(time, new, blended, before=old, fade=round(LAYERS * (1 - share)))
            else:
                states, exact = next(visits)
                yield Moment(time, marks(states, answers), blended if exact is None else exact)
        yield Moment(step, new, end, LAST_PAUSE if step == last else step_pause)


def _pace(last_step: int, update: Update) -> tuple[int, int]:
    """Return the frames that a shown step takes, and how many steps apart the shown ones are."""
    steps = max(last_step, 1)
    frames = min(max(MOVING_FRAMES // steps, 1), FRAMES_PER_STEP[update])
    return frames, ceil(steps / MOVING_FRAMES)
