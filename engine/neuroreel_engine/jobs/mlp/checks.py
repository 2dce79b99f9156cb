"""Refuses points that a model cannot take."""

from collections.abc import Collection

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.errors import InputError
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.phrases import quote_all

LARGEST_VALUE = 1e100  # Squares and sums of such numbers are still finite.
LARGEST_PREDICTION = 1e306


def check_input_count(model: Model, count: int, pointer: str) -> None:
    if count != model.n_features:
        names = f" ({quote_all(model.input_names)})" if model.input_names else ""
        raise InputError(
            f"The model takes {model.n_features} inputs{names}, but each point has {count}.",
            pointer,
        )


def check_unscaled(points: Floats, extra_inputs: Collection[str]) -> None:
    """Refuse points that are trained on as they are, if float32 cannot hold them."""
    multiplied = "squares" in extra_inputs or "products" in extra_inputs
    largest = np.maximum(points.max(axis=0), -points.min(axis=0))
    if largest.max() > float(np.finfo(np.float32).max) ** (0.5 if multiplied else 1):
        raise InputError(
            f"Feature {largest.argmax() + 1} has a value of size {largest.max():.3g}, which is too "
            'large to train on as it is. Use "scaling": "auto".',
            "/dataset/scaling",
        )


def check_overflow(model: Model, points: Floats, pointer: str) -> None:
    """Refuse points and weights that could overflow, so that no result or picture holds NaN."""
    if layer := overflowing_layer(model, points, pointer):
        raise InputError(
            f"The weights are so large that layer {layer} could overflow on these points. Train "
            "the model with a lower learning rate."
        )


@np.errstate(all="ignore")
def overflowing_layer(model: Model, points: Floats, pointer: str) -> int | None:
    """Return the first layer, from 1, that could overflow. Refuse points that do so themselves."""
    extremes = np.stack([points.min(axis=0), points.max(axis=0)])
    bounds = abs(model.standardize(extremes)).max(axis=0) + 1
    expanded = abs(model.expand(bounds[None])[0]) + 1
    if not expanded.max() < LARGEST_VALUE:
        raise InputError(
            f"Feature {int(bounds.argmax()) + 1} has a value too far from those that the model "
            "was made for. Check its units.",
            pointer,
        )
    bounds = expanded
    for number, layer in enumerate(model.layers, 1):
        bounds = bounds @ abs(layer.weights) + abs(layer.bias) + 1  # |f(z)| ≤ |z| + 1
        if not bounds.max() < LARGEST_VALUE:
            return number
    if model.target and not bounds.max() * model.target.scale < LARGEST_PREDICTION:
        return len(model.layers)
    return None
