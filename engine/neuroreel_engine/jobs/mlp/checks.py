"""Refuses points that a model cannot take."""

from collections.abc import Iterable

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.errors import InputError
from neuroreel_engine.mlp.model import Model

LARGEST_VALUE = 1e100  # Squares and sums of such numbers are still finite.


def check_input_count(model: Model, count: int, pointer: str) -> None:
    if count != model.widths[0]:
        names = f" ({', '.join(model.features[:10])})" if model.features else ""
        raise InputError(
            f"The model takes {model.widths[0]} inputs{names}, but each point has {count}.", pointer
        )


@np.errstate(all="ignore")
def check_overflow(models: Iterable[Model], points: Floats, pointer: str) -> None:
    """Refuse points and weights that could overflow, so that no result or picture holds NaN."""
    extremes = np.stack([points.min(axis=0), points.max(axis=0)])
    for model in models:
        bounds = abs(model.standardize(extremes)).max(axis=0) + 1
        if not bounds.max() < LARGEST_VALUE:
            raise InputError(
                f"Feature {int(bounds.argmax()) + 1} has a value too far from those that the model "
                "was made for. Check its units.",
                pointer,
            )
        for index, layer in enumerate(model.layers):
            bounds = bounds @ abs(layer.weights) + abs(layer.bias) + 1  # |f(z)| ≤ |z| + 1
            if not bounds.max() < LARGEST_VALUE:
                raise InputError(
                    f"The weights are so large that layer {index + 1} could overflow on these "
                    "points. Train the model with a lower learning rate."
                )
