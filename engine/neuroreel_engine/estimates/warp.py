"""How many rows a warp draws and how long it lasts. The figures follow these same numbers."""

from collections.abc import Sequence
from math import ceil

DRAWN_ROWS = 10_000  # Of more rows than this, the pictures show a sample.

# How long each pause of a smooth warp lasts, as a share of one move.
STAGE_PAUSE = 0.35
LAST_LAYER_PAUSE_3D = 3  # Long enough to show the last hidden layer from several sides.
FINAL_PAUSE = 2.5
FADE_FRAMES = 6


def warp_frames(hidden: Sequence[int], frames_per_move: int, motion: str, projection: str) -> int:
    """Return the most frames, pauses included, of a warp through hidden layers of these widths."""
    if motion == "straight":
        return (2 + 2 * len(hidden)) * frames_per_move
    # A layer that fits in the picture shows its matrix and its bias as separate moves.
    dimensions = 3 if projection == "3d" else 2
    moves = sum(3 if width <= dimensions else 2 for width in hidden)
    to_output = {"aligned": 0, "first_units": 1, "3d": 1 + LAST_LAYER_PAUSE_3D}[projection]
    return (
        (1 + moves + to_output) * frames_per_move
        + moves * ceil(STAGE_PAUSE * frames_per_move)
        + ceil(FINAL_PAUSE * frames_per_move)
        + 2 * FADE_FRAMES
    )
