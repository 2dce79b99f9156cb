"""The way from one stage to the next, as time goes from 0 to 1."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.figures.warp.camera import mapped

PositionsAt = Callable[[float], Floats]  # The positions as a function of time.


@dataclass(frozen=True, eq=False)
class Turn:
    """A linear map, split into a stretch and then a rotation (the polar decomposition).

    Doing a share of each never flattens space, as a straight blend may.
    """

    origin: Floats  # The center of the rows before the move.
    goal: Floats  # Their center after it.
    matrix: Floats
    stretch: Floats
    axis: Floats
    angle: float

    @classmethod
    def fit(cls, start: Floats, end: Floats, n_rows: int) -> Self:
        """Find the map that best carries the first `n_rows` positions. The rest are the grid's."""
        dimensions = start.shape[1]
        origin, goal = start[:n_rows].mean(axis=0), end[:n_rows].mean(axis=0)
        before, after = start - origin, end - goal
        matrix = np.linalg.lstsq(before[:n_rows], after[:n_rows], rcond=1e-7)[0]

        # An axis that neither stage uses is left out. Otherwise flat data might turn over.
        used = before.any(axis=0) | after.any(axis=0)
        used[:2] = True
        left, _, right = np.linalg.svd(matrix[np.ix_(used, used)])
        left[:, -1] *= np.sign(np.linalg.det(left @ right))
        rotation = np.eye(3)
        rotation[: len(left), : len(left)] = left @ right
        stretch = matrix @ rotation[:dimensions, :dimensions].T
        return cls(origin, goal, matrix, stretch, *_axis_and_angle(rotation))

    def partial(self, time: float) -> Floats:
        """Return the map that does this share of the stretch and of the rotation."""
        dimensions = len(self.matrix)
        rotation = rotation_about(self.axis, time * self.angle)[:dimensions, :dimensions]
        return ((1 - time) * np.eye(dimensions) + time * self.stretch) @ rotation


@dataclass(frozen=True, eq=False)
class Move:
    """A straight blend; or a turn, with what the turn does not explain blended in."""

    start: Floats  # (n, dimensions)
    end: Floats
    turn: Turn | None = None

    def path(self) -> PositionsAt:
        start, turn = self.start, self.turn
        if not turn:
            # In float32 a frame has half as much memory to read and write.
            start, way = start.astype(np.float32), (self.end - start).astype(np.float32)
            return lambda time: start + np.float32(time) * way
        before, travel = start - turn.origin, turn.goal - turn.origin
        remainder = self.end - turn.goal - mapped(before, turn.matrix)
        return lambda time: (
            mapped(before, turn.partial(time)) + time * remainder + (turn.origin + time * travel)
        )


def ease(time: float) -> float:
    return time * time * (3 - 2 * time)


def rotation_about(axis: Floats, angle: float) -> Floats:
    """Return the matrix that turns row vectors about a unit axis (Rodrigues' formula)."""
    x, y, z = axis
    cross = np.array([[0, z, -y], [-z, 0, x], [y, -x, 0]])
    matrix: Floats = np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
    return matrix


def _axis_and_angle(rotation: Floats) -> tuple[Floats, float]:
    axis = np.linalg.svd(rotation - np.eye(3))[2][-1]
    skew = rotation - rotation.T
    sine = axis @ (skew[1, 2], skew[2, 0], skew[0, 1]) / 2
    return axis, float(np.arctan2(sine, (np.trace(rotation) - 1) / 2))
