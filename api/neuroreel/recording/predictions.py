"""What a model's output predicts, and whether that can be compared with the labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit

from neuroreel.errors import RecordingError
from neuroreel.recording.batches import Array
from neuroreel.recording.labels import checked, plain
from neuroreel.recording.network import INPUT, LOGITS, OUTPUT, Head
from neuroreel_engine.layers.activations import FEW_FEATURES
from neuroreel_engine.layers.scores import r_squared

MOST_UNNAMED_CLASSES = 100  # A wider output, with no labels to check it by, is taken for features.
MOST_FLOAT_CLASSES = 20  # More whole floats, unless the model predicts them, are a quantity.
# One output is taken for a label of its own if it gets this many more of the rows right than the
# highest output does, and makes less than this share of the errors of the two classes' outputs.
LEAST_GAIN_ALONE, MOST_OF_PAIR = 0.1, 0.8
IF_CLASSES = "If each output is a class, name them in order with `classes`."


@dataclass(frozen=True)
class Pairing:
    """A value for each row. Predictions are of the same kind as the labels or the targets."""

    labels: Array | None = None
    predictions: Array | None = None
    targets: Array | None = None
    note: str = ""
    is_fit: bool = False  # A single output gives the label itself, and not its logit.

    @property
    def n_right(self) -> int | None:
        if self.labels is None or self.predictions is None:
            return None
        return int((self.labels == self.predictions).sum())

    @property
    def r2(self) -> float | None:
        if self.targets is None or self.predictions is None:
            return None
        return r_squared(self.targets, self.predictions)


def with_classes(head: Head, classes: Sequence[Any] | None) -> Head:
    if classes is None:
        return head
    if head.decides or not head.width:
        raise RecordingError("`classes` is only for a model that gives a score for each class.")
    if not len(classes) == len(set(classes)) == max(head.width, 2):
        raise RecordingError(
            f"`classes` must have {max(head.width, 2)} different names, in the order of the "
            "model's outputs."
        )
    return replace(head, classes=list(classes))


def condensed(outputs: Array, head: Head) -> Array:
    """Keep one value for each row: its class, its best output, or its only score."""
    if head.decides:
        return outputs
    return outputs.argmax(axis=1) if head.width > 1 else outputs[:, 0]


def doubt(layers: Mapping[str, Array], labels: Array | None, head: Head) -> str:
    """Say why a row's highest output is not its class, if some rows' values show that."""
    scores, inputs = layers[OUTPUT], layers.get(INPUT)
    if head.decides or head.width < 2:
        return ""
    if labels is None:
        if inputs is None or not FEW_FEATURES < inputs.shape[1] == head.width:
            return ""
        return f"The output is as wide as the input, as in an autoencoder. {IF_CLASSES}"
    if np.unique(labels).tolist() != [0, 1]:
        return ""
    is_on = scores > (0.5 if scores.min() >= 0 and scores.max() <= 1 else 0)
    errors = (is_on != labels[:, None]).mean(axis=0)
    of_highest = np.mean(scores.argmax(axis=1) != labels)
    # However weak or biased a classifier is, its lead of class 1 over class 0 parts those best.
    of_pair = _errors_at_best_cut(scores[:, 1] - scores[:, 0], labels == 1)
    if errors.min() >= min(of_highest - LEAST_GAIN_ALONE, MOST_OF_PAIR * of_pair):
        return ""
    return (
        f"No accuracy is given: output {errors.argmin()} alone fits these labels, as in a model "
        f"of several labels. {IF_CLASSES}"
    )


def _errors_at_best_cut(values: Array, is_high: Array) -> float:
    """Return the least share of the rows that lie on the wrong side of a threshold."""
    changes = np.where(is_high[values.argsort()], 1, -1).cumsum()
    return float(((~is_high).sum() + changes.min(initial=0)) / len(values))


def paired(labels: Array | None, outputs: Array | None, head: Head) -> Pairing:
    """Pair the labels with the model's `condensed` outputs, if those are about the same classes."""
    pairing = _paired(None if labels is None else plain(labels), outputs, head)
    if labels is None or labels.dtype.kind != "f" or pairing.predictions is not None:
        return pairing
    is_quantity = len(np.unique(labels)) > MOST_FLOAT_CLASSES
    return Pairing(targets=labels.astype(np.float64)) if is_quantity else pairing


def _paired(labels: Array | None, outputs: Array | None, head: Head) -> Pairing:
    if head.decides and outputs is not None:
        return _with_decisions(labels, plain(checked(outputs)))
    if labels is not None and labels.dtype.kind != "U":
        many = head.width == 1 and len(np.unique(labels)) > 2
        if head.regressor or many or labels.dtype.kind == "f":
            fitted = outputs if head.width == 1 else None
            return Pairing(predictions=fitted, targets=labels.astype(np.float64))
    if outputs is None or head.regressor:
        return Pairing(labels, outputs if labels is None and head.width == 1 else None)

    best, middle = outputs, None
    if head.width == 1:
        middle = _middle_of_fit(outputs, labels, head)
        best = (outputs > (middle or 0)).astype(np.int64)
    names = None if head.classes is None else plain(checked(np.array(head.classes)))
    if labels is None:
        scores = head.squashed or (head.linear and 1 < head.width <= MOST_UNNAMED_CLASSES)
        if names is not None:
            return Pairing(predictions=names[best])
        return Pairing(predictions=best if scores else None)
    return replace(_matched(labels, best, names, head), is_fit=middle is not None)


def output_name(values: Array, pairing: Pairing, head: Head) -> str:
    """Call the last layer's values logits only if the model or the labels show that they are."""
    if head.has_logits:
        return LOGITS if pairing.targets is None else "output sums"
    is_fit = pairing.is_fit or (head.width > 1 and _fits_one_hot(values))
    return LOGITS if head.linear and pairing.n_right is not None and not is_fit else OUTPUT


def _fits_one_hot(scores: Array) -> bool:
    """Squared error draws one score toward 1 and the others toward 0 or −1. Their mean shows it."""
    means = np.array([1 / scores.shape[1], 2 / scores.shape[1] - 1])
    is_near = np.isclose(scores.mean(), means, rtol=0.5, atol=0.01).any()
    return bool(is_near and np.median(scores.max(axis=1)) < 1.25)


def _middle_of_fit(scores: Array, labels: Array | None, head: Head) -> float | None:
    """Return where a single output parts two classes, unless it is a logit.

    It may be a probability, or a fit of the labels by squared error. Of a fit and a logit, take
    the reading that is nearer to the labels.
    """
    if not head.linear and scores.min() >= 0 and scores.max() <= 1:
        return 0.5
    if labels is None or len(classes := np.unique(labels)) > 2:
        return None
    low, high = classes if labels.dtype.kind == "i" and len(classes) == 2 else (0, 1)
    is_high = labels == (high if labels.dtype.kind == "i" else classes[-1])
    as_fit, as_logit = (scores.astype(np.float64) - low) / (high - low), expit(scores)
    is_fit = np.square(as_fit - is_high).sum() < np.square(as_logit - is_high).sum()
    return float(low + high) / 2 if is_fit else None


def _matched(labels: Array, best: Array, names: Array | None, head: Head) -> Pairing:
    """Find which output stands for each label."""
    count = max(head.width, 2)
    classes, indices = np.unique(labels, return_inverse=True)
    if names is not None and labels.dtype.kind == names.dtype.kind:
        spelled = {str(name).casefold(): index for index, name in enumerate(names)}
        spelled |= {str(name): index for index, name in enumerate(names)}
        found = [spelled.get(str(each), spelled.get(str(each).casefold())) for each in classes]
        if None not in found:
            names = names.astype(np.result_type(names, classes))
            names[np.array(found)] = classes
            return Pairing(labels, names[best])

    if labels.dtype.kind == "i" and classes[0] >= 0 and classes[-1] < count:
        # With outputs to spare, they may be features, or the classes of another task.
        fits = len(classes) == count or (
            classes[-1] == count - 1 and (head.linear or head.squashed)
        )
        if fits or np.isin(best, classes).mean() >= 0.9 or (best == labels).mean() >= 0.5:
            return Pairing(labels, best) if names is None else Pairing(names[labels], names[best])
    elif len(classes) == count:
        # Encoders number the classes in sorted order. Trust that unless another order fits better.
        confusion = np.zeros((count, count), np.int64)
        np.add.at(confusion, (indices, best), 1)
        if confusion.trace() == confusion[linear_sum_assignment(confusion, maximize=True)].sum():
            return Pairing(labels, classes[best])
    return Pairing(
        labels,
        note=f"No accuracy is given: the model's {head.width:,} outputs do not seem to stand for "
        f"these {len(classes):,} classes. If they do, name them in order with `classes`.",
    )


def _with_decisions(labels: Array | None, predictions: Array) -> Pairing:
    if labels is None:
        return Pairing(predictions=predictions)
    if labels.dtype.kind == "f":
        return Pairing(targets=labels)
    if labels.dtype.kind != predictions.dtype.kind:
        labels, predictions = labels.astype(str), predictions.astype(str)
    if not np.isin(predictions, labels).any() and len(np.unique(labels)) > 1:
        return Pairing(labels, note="No accuracy is given: the model predicts other classes.")
    return Pairing(labels, predictions)
