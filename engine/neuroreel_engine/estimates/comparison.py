"""The working memory of a job that trains several networks and draws them side by side."""

from collections.abc import Sequence

from neuroreel_engine.estimates import mlp
from neuroreel_engine.estimates.warp import DRAWN_ROWS

ANIMATION_FRAMES = 1000  # Each run's own warp is checked against the limit on frames.
BYTES_PER_STAGE_POSITION = 100  # A row's place at a stage, in its layer's picture and in pixels.


def comparison_bytes(
    runs: Sequence[tuple[int, Sequence[int]]],
    n_data_sets: int,
    keeps_checkpoints: bool,
    n_animations: int,
    pixels: int,
) -> int:
    """`runs` has each one's rows and widths. They train in turn, and are drawn together."""
    data = max(mlp.data_bytes(rows, widths[0]) for rows, widths in runs)
    points = max(8 * rows * widths[0] for rows, widths in runs)
    needed = data + (n_data_sets - 1) * points + mlp.drawing_bytes(0, 0, pixels)
    needed += n_animations * mlp.animation_bytes(ANIMATION_FRAMES, pixels)
    for rows, widths in runs:
        needed += mlp.model_bytes(widths) // 4 + mlp.drawing_bytes(rows, widths[0], 0) + rows
        needed += n_animations * BYTES_PER_STAGE_POSITION * min(rows, DRAWN_ROWS) * 3 * len(widths)
    if keeps_checkpoints:
        # A finished run keeps one set. Only the run that is training has two.
        checkpoints = [mlp.checkpoint_bytes(widths) // 2 for _, widths in runs]
        needed += sum(checkpoints) + max(checkpoints)
    return needed
