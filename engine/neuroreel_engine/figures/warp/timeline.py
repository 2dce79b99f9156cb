"""What each frame of the warp shows, and for how long."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from neuroreel_engine.figures.warp.journey import Journey
from neuroreel_engine.figures.warp.moves import ease
from neuroreel_engine.mlp.model import Floats
from neuroreel_engine.specs.mlp.settings import LINGERING, REST

FIRST_AZIMUTH = -0.5
TURN_PER_MOVE = 0.3  # radians


class Shot(NamedTuple):
    stage: int
    pose: Floats
    beats: int


def shots(journey: Journey) -> Iterator[Shot]:
    """Yield the opening hold, then each move with the rest that follows it."""
    view, last = journey.plot.subject.view, len(journey.stages) - 1
    frames, smooth = view.frames_per_move, view.motion == "smooth"
    azimuth = FIRST_AZIMUTH

    def turned(stage: int, pose: Floats, beats: int) -> Iterator[Shot]:
        nonlocal azimuth
        if not journey.in_depth or journey.stages[stage].step == "output":
            yield Shot(stage, journey.seen(pose, None), beats)
            return
        for _ in range(beats):
            azimuth += TURN_PER_MOVE / frames
            yield Shot(stage, journey.seen(pose, azimuth), 1)

    yield from turned(0, journey.poses[0], frames)
    for index in range(1, last + 1):
        if not np.array_equal(journey.poses[index], journey.poses[index - 1]) or not smooth:
            move = journey.move(index, azimuth)
            for time in np.arange(1, frames + 1) / frames:
                yield from turned(index, move(ease(time) if smooth else time), 1)
        if rest := _rest(journey, index):
            yield from turned(index, journey.poses[index], round(rest * frames) or 1)
    if not smooth:
        yield from turned(last, journey.poses[last], frames)


def _rest(journey: Journey, index: int) -> float:
    """Return how long the data stays at a stage, in moves' lengths."""
    if journey.plot.subject.view.motion == "straight" or journey.stages[index].step == "output":
        return 0
    # A view in depth lingers on the last layer, to show it from several sides.
    return LINGERING if journey.in_depth and index == len(journey.stages) - 2 else REST
