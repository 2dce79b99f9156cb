"""Paths from one stage's picture to the next, as functions of time from 0 to 1."""

from collections.abc import Callable

import numpy as np

from neuroreel_engine.mlp.model import Floats

Move = Callable[[float], Floats]


def ease(time: float) -> float:
    return time * time * (3 - 2 * time)


def blend(start: Floats, end: Floats) -> Move:
    way = end - start
    return lambda time: start + time * way


def turn(start: Floats, end: Floats, n_points: int) -> Move:
    """Turn and stretch separately, so that space is not flattened on the way.

    The linear map that best carries the first `n_points` is split into a stretch and a rotation
    (the polar decomposition). What it leaves unexplained is blended in.
    """
    dimensions = start.shape[1]
    origin, goal = start[:n_points].mean(axis=0), end[:n_points].mean(axis=0)
    before, after = start - origin, end - goal
    matrix = np.linalg.lstsq(before[:n_points], after[:n_points], rcond=1e-7)[0]
    remainder = after - before @ matrix

    # Axes that neither picture uses stay out of it, or a flat sheet might turn over.
    used = before.any(axis=0) | after.any(axis=0)
    used[:2] = True
    left, _, right = np.linalg.svd(matrix[np.ix_(used, used)])
    left[:, -1] *= np.sign(np.linalg.det(left @ right))
    rotation = np.eye(3)
    rotation[: len(left), : len(left)] = left @ right
    stretch = matrix @ rotation[:dimensions, :dimensions].T
    axis, angle = _axis_and_angle(rotation)

    def at(time: float) -> Floats:
        turned = rotation_about(axis, time * angle)[:dimensions, :dimensions]
        partial = ((1 - time) * np.eye(dimensions) + time * stretch) @ turned
        pose: Floats = before @ partial + time * remainder + (origin + time * (goal - origin))
        return pose

    return at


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
