"""What the labels are, and whether the model's output answers them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit

from neuroreel.errors import RecordingError
from neuroreel.recording.batches import Array, to_numpy
from neuroreel.recording.network import Head
from neuroreel_engine.layers.scores import r_squared

MOST_UNNAMED_CLASSES = 100  # A wider output, with no labels to check it by, is taken for features.


@dataclass(frozen=True)
class Answers:
    """A value for each row. Predictions are of the same kind as the labels or the targets."""

    labels: Array | None = None
    predictions: Array | None = None
    targets: Array | None = None
    note: str = ""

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


def one_per_row(y: Any) -> Array | None:
    """Return labels or targets as a vector, or None if each row has several."""
    values = to_numpy(y)
    if values.ndim == 2 and values.shape[1] > 1 and values.dtype.kind in "biuf":
        one_hot = (values >= 0).all() and np.allclose(values.sum(axis=1), 1, atol=1e-3)
        return values.argmax(axis=1) if one_hot else None
    return values.reshape(-1) if values.ndim and values.size == len(values) else None


def checked(values: Array) -> Array:
    """Return labels as integers or text, and other numbers as floats. Refuse gaps."""
    if values.dtype.kind == "O":
        # A gap is None, NaN, or one of pandas' own kinds.
        gaps = np.array([each is None or str(each) in ("nan", "<NA>", "NaT") for each in values])
        gaps &= [not isinstance(each, str) for each in values]
        values = values if gaps.any() else np.array(values.tolist())
    else:
        gaps = ~np.isfinite(values) if values.dtype.kind == "f" else np.zeros(1, bool)
    if gaps.any():
        raise RecordingError(f"y has no value at index {gaps.argmax()}. Leave that row out.")
    if values.dtype.kind not in "biuf":
        return values.astype(str)
    return values.astype(np.int64 if (values == values.round()).all() else np.float64)


def condensed(answers: Array, head: Head) -> Array:
    """Keep one value for each row: its class, its best output, or its only score."""
    if head.decides:
        return answers
    return answers.argmax(axis=1) if head.width > 1 else answers[:, 0]


def interpret(labels: Array | None, answers: Array | None, head: Head) -> Answers:
    """Pair the labels with the model's `condensed` answers, if those are about the same classes."""
    if head.decides and answers is not None:
        return _paired(labels, checked(answers))
    if labels is not None and labels.dtype.kind != "U":
        many = head.width == 1 and len(np.unique(labels)) > 2
        if head.regressor or many or labels.dtype.kind == "f":
            fitted = answers if head.width == 1 else None
            return Answers(predictions=fitted, targets=labels.astype(np.float64))
    if answers is None or head.regressor:
        return Answers(labels)

    best = answers
    if head.width == 1:
        best = (answers > _threshold(answers, labels, head)).astype(np.int64)
    names = None if head.classes is None else checked(np.array(head.classes))
    if labels is None:
        scores = head.squashed or (head.linear and 1 < head.width <= MOST_UNNAMED_CLASSES)
        if names is not None:
            return Answers(predictions=names[best])
        return Answers(predictions=best if scores else None)
    return _matched(labels, best, max(head.width, 2), names, head)


def _threshold(scores: Array, labels: Array | None, head: Head) -> float:
    """Return where a single output parts two classes.

    It is a probability, a logit, or a fit of the labels by squared error. Of the last two, take
    the reading that is nearer to the labels.
    """
    if not head.linear and scores.min() >= 0 and scores.max() <= 1:
        return 0.5
    if labels is None or len(classes := np.unique(labels)) > 2:
        return 0
    low, high = classes if labels.dtype.kind == "i" and len(classes) == 2 else (0, 1)
    is_high = labels == (high if labels.dtype.kind == "i" else classes[-1])
    as_fit, as_logit = (scores.astype(np.float64) - low) / (high - low), expit(scores)
    is_fit = np.square(as_fit - is_high).sum() < np.square(as_logit - is_high).sum()
    return float(low + high) / 2 if is_fit else 0


def _matched(labels: Array, best: Array, count: int, names: Array | None, head: Head) -> Answers:
    """Find which of `count` outputs stands for each label."""
    classes, indices = np.unique(labels, return_inverse=True)
    if names is not None and labels.dtype.kind == names.dtype.kind:
        spelled = {str(name).casefold(): index for index, name in enumerate(names)}
        spelled |= {str(name): index for index, name in enumerate(names)}
        found = [spelled.get(str(each), spelled.get(str(each).casefold())) for each in classes]
        if None not in found:
            names = names.astype(np.result_type(names, classes))
            names[np.array(found)] = classes
            return Answers(labels, names[best])

    if labels.dtype.kind == "i" and classes[0] >= 0 and classes[-1] < count:
        # With outputs to spare, they may be features, or the classes of another task.
        fits = len(classes) == count or (
            classes[-1] == count - 1 and (head.linear or head.squashed)
        )
        if fits or np.isin(best, classes).mean() >= 0.9 or (best == labels).mean() >= 0.5:
            return Answers(labels, best) if names is None else Answers(names[labels], names[best])
    elif len(classes) == count:
        # Encoders number the classes in sorted order. Trust that unless another order fits better.
        confusion = np.zeros((count, count), np.int64)
        np.add.at(confusion, (indices, best), 1)
        if confusion.trace() == confusion[linear_sum_assignment(confusion, maximize=True)].sum():
            return Answers(labels, classes[best])
    return Answers(
        labels,
        note=f"No accuracy is given: the model's {head.width:,} outputs do not seem to stand for "
        f"these {len(classes):,} classes. If they do, name them in order with `classes`.",
    )


def _paired(labels: Array | None, predictions: Array) -> Answers:
    if labels is None:
        return Answers(predictions=predictions)
    if labels.dtype.kind == "f":
        return Answers(targets=labels)
    if labels.dtype.kind != predictions.dtype.kind:
        labels, predictions = labels.astype(str), predictions.astype(str)
    if not np.isin(predictions, labels).any() and len(np.unique(labels)) > 1:
        return Answers(labels, note="No accuracy is given: the model predicts other classes.")
    return Answers(labels, predictions)
