"""A small picture of each row, for inputs that are images."""

from math import isqrt, prod

import numpy as np

from neuroreel.recording.batches import Array

SMALLEST_SIDE = 8


def pictures_of(inputs: Array, shape: tuple[int, ...]) -> Array | None:
    """Return uint8 (n, height, width) or (n, height, width, 3). `shape` is that of one row."""
    if prod(shape) != inputs.shape[1]:
        return None
    if len(shape) < 3 and len(set(shape)) == 1 and _are_flat_squares(inputs[:500]):
        shape = (isqrt(prod(shape)), isqrt(prod(shape)), 1)
    if len(shape) != 3:
        return None
    images = inputs.reshape(-1, *shape)
    images = np.moveaxis(images, 1, 3) if shape[0] in (1, 3) else images
    if images.shape[3] not in (1, 3) or min(images.shape[1:3]) < SMALLEST_SIDE:
        return None
    # Negative values come from standardizing, which is done for each channel on its own.
    axes = (0, 1, 2) if images.min() < 0 else None
    low, high = images.min(axes, keepdims=True), images.max(axes, keepdims=True)
    levels = (images - low) * (255 / np.where(high > low, high - low, 1))
    pixels: Array = levels.round().astype(np.uint8)
    return pixels[..., 0] if pixels.shape[3] == 1 else pixels


def _are_flat_squares(rows: Array) -> bool:
    """In a flattened image, a value is more like the one below it than one half a line away."""
    side = isqrt(rows.shape[1])
    if side < SMALLEST_SIDE or side**2 != rows.shape[1]:
        return False
    centered = rows - rows.mean(axis=0, dtype=np.float64)
    below, away = (np.mean(centered[:, lag:] * centered[:, :-lag]) for lag in (side, side // 2))
    return bool(below > max(away, 0) + 0.1 * np.mean(centered**2))
