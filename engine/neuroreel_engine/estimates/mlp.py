"""The working memory of a job that trains or draws a multilayer perceptron, part by part.

`widths` is the number of inputs, then of each layer's units.
"""

from collections.abc import Collection, Sequence
from itertools import pairwise

from neuroreel_engine.estimates.warp import DRAWN_ROWS

JSON_BYTES_PER_NUMBER = 100  # At the peak of reading or writing JSON text.
MAX_CHECKPOINTS = 120  # Each is a frame of the training animation.
MAX_CHECKPOINT_WEIGHTS = 2**24  # In all the checkpoints of a run together.


def input_count(features: int, extra_inputs: Collection[str]) -> int:
    """Return how many inputs the first layer has."""
    counts = {"squares": features, "products": features * (features - 1) // 2, "sines": features}
    return features + sum(counts[kind] for kind in extra_inputs)


def checkpoint_count(widths: Sequence[int]) -> int:
    """Return how many checkpoints a run may keep: always its first and its last."""
    return min(MAX_CHECKPOINTS, max(2, MAX_CHECKPOINT_WEIGHTS // _weight_count(widths)))


def checkpoint_bytes(widths: Sequence[int]) -> int:
    """The current run and the best one so far each keep their checkpoints, in float64."""
    return 16 * min(MAX_CHECKPOINTS * _weight_count(widths), MAX_CHECKPOINT_WEIGHTS)


def data_bytes(rows: int, features: int) -> int:
    """The points are held three times in float64 (all, split, standardized) and once in float32."""
    return rows * (28 * features + 48)


def model_bytes(widths: Sequence[int]) -> int:
    """A model is largest on its way to or from `model.json`."""
    return JSON_BYTES_PER_NUMBER * _weight_count(widths)


def batch_bytes(widths: Sequence[int], batch_size: int) -> int:
    """The trainer keeps three float32 for each unit and row, and pads a layer by up to 32 units."""
    return 12 * batch_size * sum(width + 32 for width in widths)


def drawing_bytes(rows: int, features: int, pixels: int) -> int:
    """One picture, and the rows drawn in float64: as given, standardized, and one more copy."""
    return 75 * pixels + 24 * min(rows, DRAWN_ROWS) * features


def animation_bytes(frames: int, pixels: int) -> int:
    """The compressed file, if its frames are crowded."""
    return frames * pixels // 32


def stages_file_bytes(rows: int, widths: Sequence[int]) -> int:
    """`stages.npz` has two float32 for each unit and row drawn, held in up to three copies."""
    return 24 * min(rows, DRAWN_ROWS) * sum(widths)


def prediction_bytes(rows: int, features: int, outputs: int) -> int:
    """The points as read and as an array; the probabilities in float32, and a part in float64."""
    return rows * (16 * features + 4 * outputs + 32) + 48 * outputs * min(rows, 2**16)


def predictions_file_bytes(rows: int, outputs: int, label_bytes: int) -> int:
    """`label_bytes` is the sum over the rows. The text is held twice while its buffer grows."""
    return 2 * rows * (12 + 15 * outputs) + 4 * label_bytes


def _weight_count(widths: Sequence[int]) -> int:
    return sum(fan_in * fan_out for fan_in, fan_out in pairwise(widths))
