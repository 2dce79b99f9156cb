"""A scikit-learn MLP, alone or at the end of a Pipeline."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline

from neuroreel.errors import RecordingError
from neuroreel.recording.batches import Array, Inputs, to_numbers
from neuroreel.recording.network import (
    INPUT,
    LOGITS,
    MOST_LAYERS,
    OUTPUT,
    Head,
    Reading,
    batch_rows,
    requested,
)
from neuroreel.recording.pooling import narrowed
from neuroreel_engine.arrays import evenly_spaced

ACTIVATION_FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    "identity": lambda sums: sums,
    "logistic": expit,
    "relu": lambda sums: np.maximum(sums, 0),
    "tanh": np.tanh,
}


class SklearnNetwork:
    axis = 0

    def __init__(self, model: Any, sample: Inputs, layers: Sequence[Any] | None) -> None:
        self.model = model
        *steps, (_, self.mlp) = _steps("", model)
        if not isinstance(self.mlp, MLPClassifier | MLPRegressor):
            raise RecordingError(
                f"A {type(self.mlp).__name__} has no layers. Give an MLPClassifier, an "
                "MLPRegressor, or a Pipeline that ends in one."
            )
        if not hasattr(self.mlp, "coefs_"):
            raise RecordingError("The model is not fitted yet. Call its `fit` first.")
        # A step that only resamples the training rows has no `transform`.
        self.steps = {name: step for name, step in steps if hasattr(step, "transform")}
        self.hidden = [f"Layer {number}" for number in range(1, len(self.mlp.coefs_))]

        if layers is None:
            first = [INPUT, *list(self.steps)[-1:]]
            places = evenly_spaced(len(self.hidden), MOST_LAYERS - len(first) - 1)
            self.names = [*first, *(self.hidden[place] for place in places), OUTPUT]
        else:
            self.names = requested(layers, [*self.steps, *self.hidden])

        regressor = isinstance(self.mlp, MLPRegressor)
        # With several labels for each row, there is no one class to predict.
        single = not regressor and (
            self.mlp.out_activation_ == "softmax" or self.mlp.n_outputs_ == 1
        )
        fits_one = regressor and self.mlp.n_outputs_ == 1
        self.head = Head(
            int(fits_one), has_logits=not regressor, decides=single, regressor=regressor
        )
        self.input_shape = tuple(getattr(sample.first, "shape", ())[1:])
        self.batch_rows = batch_rows(max(len(weights) for weights in self.mlp.coefs_[1:] or [[]]))
        # Words and gaps are not a place in space. They are checked on all the rows at hand.
        parts = sample.parts(self.batch_rows)
        self.has_input = all(_vectors(part.first) is not None for _, part in parts)

    def read(self, inputs: Inputs) -> Reading:
        outputs = self.model.predict(inputs.first)  # This comes first, for its checks of X.
        values = inputs.first
        found = {INPUT: _vectors(values) if self.has_input else None}
        for name, step in self.steps.items():
            values = step.transform(values)
            found[name] = _vectors(values) if name in self.names else None
        values = values if sparse.issparse(values) else to_numbers(values)
        names = [*self.hidden, OUTPUT]
        for name, weights, bias in zip(names, self.mlp.coefs_, self.mlp.intercepts_, strict=True):
            values = np.asarray(values @ weights) + bias
            values = values if name == OUTPUT else ACTIVATION_FUNCTIONS[self.mlp.activation](values)
            found[name] = values
        units = {name: values.shape[1] for name, values in found.items() if values is not None}
        layers = {name: narrowed(found[name]) for name in units}
        if self.head.width:
            return Reading(layers, units, outputs.reshape(-1, 1))
        return Reading(layers, units, outputs if self.head.decides else None)


def _steps(name: str, model: Any) -> list[tuple[str, Any]]:
    # A search, or a scaler of the targets, keeps its fitted model under one of these names.
    for attribute in "best_estimator_", "regressor_":
        if hasattr(model, attribute):
            return _steps(name, getattr(model, attribute))
    if not isinstance(model, Pipeline):
        return [(f"{name} step" if name in (INPUT, OUTPUT, LOGITS) else name, model)]
    prefix = f"{name}__" if name else ""
    return [step for inner, each in model.steps for step in _steps(prefix + inner, each)]


def _vectors(values: Any) -> Any:
    """Return a vector for each row, or None if the rows are not all finite numbers."""
    if sparse.issparse(values):
        return values
    try:
        numbers = to_numbers(values)
    except RecordingError:
        return None
    return numbers.reshape(len(numbers), -1) if np.isfinite(numbers).all() else None
