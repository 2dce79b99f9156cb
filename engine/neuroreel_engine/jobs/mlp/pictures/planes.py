"""Chooses a plane through the input space, and runs the model on it."""

from collections.abc import Iterator
from dataclasses import replace
from math import isqrt

import numpy as np

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.figures.warp.plane import Window
from neuroreel_engine.layers.projections import Projection, deciding_directions, rows_to_fit
from neuroreel_engine.mlp.model import Layer, Model

MOST_WORK = 2**36  # Weights × samples. Only a net with millions of weights gets fewer samples.


def best_slice(
    model: Model, inputs: Floats, labels: Indices, predictions: Indices
) -> tuple[Projection, float]:
    """Return the plane that shows the most rows in the region of their prediction, and that share.

    The principal plane may miss a whole class. One through the classes' centers seldom does.
    """
    centers = np.array([inputs[labels == label].mean(axis=0) for label in np.unique(labels)])
    sample, candidates = inputs[rows_to_fit(len(inputs))], []
    for leading in None, deciding_directions(centers.T):
        projection = Projection.principal(sample, 2, leading)
        regions = _on_plane(model, projection).predict(projection(inputs))
        candidates.append((projection, float(np.mean(regions == predictions))))
    return max(candidates, key=lambda candidate: candidate[1])


def logit_map(model: Model, projection: Projection, window: Window, most_side: int) -> Floats:
    """Return the logits over the window, shape (side, side, n_outputs)."""
    side = min(most_side, isqrt(MOST_WORK // model.n_weights))
    return _on_plane(model, projection).logits(window.samples(side)).reshape(side, side, -1)


def unit_maps(model: Model, projection: Projection, window: Window, side: int) -> Iterator[Floats]:
    """Yield each hidden layer's activations, then the logits, shape (side, side, n_units)."""
    model, values = _on_plane(model, projection), window.samples(side)
    for layer in model.hidden:
        values = layer.activate(layer.affine(values))
        yield values.reshape(side, side, -1)
    logits = model.layers[-1].affine(values)
    if logits.shape[1] > 1:
        logits -= logits.mean(axis=1, keepdims=True)  # Only their differences decide.
    yield logits.reshape(side, side, -1)


def _on_plane(model: Model, projection: Projection) -> Model:
    """Return the same net with two inputs: the positions in the projection's plane."""
    first = model.layers[0]
    weights, bias = projection.axes.T @ first.weights, first.affine(projection.center)
    layers = (Layer(weights, bias, first.activation), *model.layers[1:])
    return replace(model, input_mean=np.zeros(2), input_scale=np.ones(2), layers=layers)
