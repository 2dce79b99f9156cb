"""A warp's stages, the moves between them and the time that each takes, as plain data."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.estimates.warp import (
    LAST_LAYER_PAUSE_3D,
    LAYER_PAUSE,
    STAGE_PAUSE,
    pause_frames,
)
from neuroreel_engine.figures.warp.camera import Zoom
from neuroreel_engine.figures.warp.framing import FramedWarp
from neuroreel_engine.figures.warp.moves import Move, PositionsAt, Turn, ease

FIRST_AZIMUTH = -0.5
AZIMUTH_PER_MOVE = 0.3  # Radians.


class Keyframe(NamedTuple):
    stage: int
    time: float | None  # How far the move to that stage has come, from 0 to 1. None at rest.
    azimuth: float | None  # How far a 3-D view has rotated.
    beats: int  # How long this shows, in frames.


class Moment(NamedTuple):
    keyframe: Keyframe
    positions: Floats  # Ready to paint: moved, rotated and zoomed.
    zoom: Zoom


@dataclass(frozen=True, eq=False)
class Timeline:
    """Any player can show a keyframe: follow the move to its time, rotate, and apply its zoom."""

    warp: FramedWarp
    moves: dict[int, Move]  # By the stage that each leads to.
    keyframes: list[Keyframe]

    @classmethod
    def of(cls, warp: FramedWarp, frames_per_move: int, smooth: bool) -> Self:
        """Plan the opening hold, and then each move with the pause that follows it."""
        timeline, azimuth = cls(warp, {}, []), FIRST_AZIMUTH

        def add(index: int, time: float | None, beats: int) -> None:
            nonlocal azimuth
            if not warp.stages[index].rotates:
                timeline.keyframes.append(Keyframe(index, time, None, beats))
                return
            for _ in range(beats):
                azimuth += AZIMUTH_PER_MOVE / frames_per_move
                timeline.keyframes.append(Keyframe(index, time, azimuth, 1))

        add(0, None, frames_per_move)
        for index, stage in enumerate(warp.stages[1:], 1):
            if not smooth or not np.array_equal(stage.positions, warp.stages[index - 1].positions):
                timeline.moves[index] = _move(warp, index, azimuth, smooth)
                for time in np.arange(1, frames_per_move + 1) / frames_per_move:
                    add(index, ease(time) if smooth else time, 1)
            if smooth and stage.step != "output":
                add(index, None, pause_frames(_pause(warp, index), frames_per_move))
        if not smooth:
            add(len(warp.stages) - 1, None, frames_per_move)
        return timeline

    @property
    def closing(self) -> Keyframe:
        """The last stage at rest. No move leads to it if its rows lie where they did before."""
        return Keyframe(len(self.warp.stages) - 1, None, self.keyframes[-1].azimuth, 1)

    def play(self) -> Iterator[Moment]:
        path = lru_cache(maxsize=1)(lambda index: self.moves[index].path())
        return (self.moment(keyframe, path) for keyframe in self.keyframes)

    def moment(
        self, keyframe: Keyframe, path: Callable[[int], PositionsAt] | None = None
    ) -> Moment:
        """Return the positions of a keyframe, with the zoom that kept its rows in view."""
        index, time, azimuth, _ = keyframe
        positions = self.warp.stages[index].positions
        if time is not None:
            positions = (path(index) if path else self.moves[index].path())(time)
        return Moment(keyframe, *self.warp.seen(positions, azimuth))


def _move(warp: FramedWarp, index: int, azimuth: float, smooth: bool) -> Move:
    before, after = warp.stages[index - 1 : index + 1]
    start = before.positions
    if after.step == "output":
        # The output stage does not rotate, so the move starts from what is on the screen.
        start, _ = warp.seen(start, azimuth if before.rotates else None)
    if smooth and after.is_linear and after.step not in ("shift", "activation"):
        return Move(start, after.positions, Turn.fit(start, after.positions, warp.n_rows))
    return Move(start, after.positions)


def _pause(warp: FramedWarp, index: int) -> float:
    """Return how long the pause at a stage lasts, as a share of one move."""
    # A 3-D view stays longer on the last layer, to show it from several sides.
    is_last = all(stage.step == "output" for stage in warp.stages[index + 1 :])
    if warp.stages[index].rotates and is_last:
        return LAST_LAYER_PAUSE_3D
    return LAYER_PAUSE if warp.stages[index].is_whole_layer else STAGE_PAUSE
