"""How features and targets are brought near the range of ±1, in which a network learns best."""

from typing import Literal

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.mlp.datasets import Dataset

Scaling = Literal["auto", "each", "together", "none"]

FEWEST_PIXELS = 16
BUSY_SHARE = 0.1  # A busy feature differs from its median in more than this share of the rows.


def input_scaling(data: Dataset, scaling: Scaling) -> tuple[Floats, Floats]:
    """Return the mean and the scale of each column. The net sees (x − mean) / scale."""
    points = data.points
    if scaling == "none":
        return np.zeros(points.shape[1]), np.ones(points.shape[1])
    mean, scale = mean_and_deviation(points)
    low, high, one_hot = points.min(axis=0), points.max(axis=0), data.one_hot_columns()
    spans = np.where(one_hot, 0, high - low)
    if scaling == "together" or (scaling == "auto" and _share_one_unit(data, spans)):
        scale = np.where(one_hot, 0.5, spans.max() / 2)
    elif scaling == "auto":
        # By its own deviation, a 1 in every thousandth row would become 32.
        scale[((points == 0) | (points == 1)).all(axis=0) & (low < high)] = 0.5
    return mean, np.where(scale > 0, scale, 1)


def mean_and_deviation(points: Floats) -> tuple[Floats, Floats]:
    """Return each column's mean and standard deviation."""
    low, span = points.min(axis=0), np.ptp(points, axis=0)
    # Map each column to [0, 1] first, so that no square overflows or underflows in any units.
    scaled = points - low
    scaled /= np.where(span > 0, span, 1)
    mean = scaled.mean(axis=0)
    scaled -= mean
    return low + span * mean, span * np.sqrt(np.einsum("ij,ij->j", scaled, scaled) / len(scaled))


def _share_one_unit(data: Dataset, spans: Floats) -> bool:
    """Return whether the features are like pixels: many are busy, all over about the same range.

    Scaled by its own deviation, a pixel that is rarely lit would outweigh all the others.
    """
    if len(spans) < FEWEST_PIXELS:
        return False
    points = data.sample(500).points
    busy = ((points != np.median(points, axis=0)).mean(axis=0) > BUSY_SHARE) & (spans > 0)
    return bool(busy.sum() >= FEWEST_PIXELS and spans[busy].min() >= spans.max() / 4)
