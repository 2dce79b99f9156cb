"""How many rows a warp draws and how long it lasts. The figures follow these same numbers."""

from collections.abc import Sequence

DRAWN_ROWS = 10_000  # Of more rows than this, the pictures show a sample.

# How long each pause of a smooth warp lasts, as a share of one move.
STAGE_PAUSE = 0.35
LAYER_PAUSE = 1.25  # After a move through a whole layer. Its caption shows only at rest.
LAST_LAYER_PAUSE_3D = 3  # Long enough to show the last hidden layer from several sides.
FINAL_PAUSE = 2.5
FADE_FRAMES = 6


def warp_frames(
    hidden: Sequence[int], frames_per_move: int, motion: str, projection: str, extra: bool = False
) -> int:
    """Return the most frames, pauses included, of a warp through hidden layers of these widths.

    With `extra` inputs, those are a stage too.
    """
    if projection == "auto":
        choices = "aligned", "neighbors"
        return max(warp_frames(hidden, frames_per_move, motion, each, extra) for each in choices)
    if motion == "straight":
        moves = len(hidden) + 1 if projection == "neighbors" else 2 * len(hidden)
        return (2 + moves + extra) * frames_per_move
    to_extra = extra * (frames_per_move + pause_frames(LAYER_PAUSE, frames_per_move))
    if projection == "neighbors":
        return to_extra + _smooth_frames(len(hidden) + 1, frames_per_move, LAYER_PAUSE, False)
    # A layer that fits in the picture shows its matrix and its bias as separate moves.
    dimensions = 3 if projection == "3d" else 2
    moves = sum(3 if width <= dimensions else 2 for width in hidden)
    to_output = {"aligned": 0, "first_units": 1, "3d": 1 + LAST_LAYER_PAUSE_3D}[projection]
    return (
        to_extra + _smooth_frames(moves, frames_per_move, STAGE_PAUSE) + to_output * frames_per_move
    )


def pause_frames(pause: float, frames_per_move: int) -> int:
    return round(pause * frames_per_move) or 1


def layer_frames(n_layers: int, frames_per_move: int) -> int:
    """Return the most frames of a warp through recorded layers, in any view."""
    frames = _smooth_frames(n_layers - 1, frames_per_move, LAYER_PAUSE)
    return frames + LAST_LAYER_PAUSE_3D * frames_per_move


def stage_bytes(rows: int, widths: Sequence[int]) -> int:
    """Two whole layers in float64 and one in float32, a search's products, and the positions."""
    return min(rows, DRAWN_ROWS) * (20 * max(widths) + 2500 + 300 * len(widths))


def _smooth_frames(moves: int, frames_per_move: int, pause: float, last_pause: bool = True) -> int:
    return (
        (1 + moves) * frames_per_move
        + (moves - (not last_pause)) * pause_frames(pause, frames_per_move)
        + pause_frames(FINAL_PAUSE, frames_per_move)
        + 2 * FADE_FRAMES
    )
