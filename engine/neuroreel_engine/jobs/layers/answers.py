"""What a layers file says of each row: its class or target, and whether the network is right."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuroreel_engine.arrays import Flags, Floats, Indices
from neuroreel_engine.figures.split_score import SplitScore
from neuroreel_engine.inputs.layers_file import CORRECT_IT, NUMBERS, LayersFile
from neuroreel_engine.layers.scores import r_squared
from neuroreel_engine.limits import Limits

MOST_FRACTIONAL_CLASSES = 20  # More labels than this with fractions are a measured quantity.


@dataclass(frozen=True, eq=False)
class Answers:
    labels: Indices  # For each row, an index into `classes`. All 0 if there are none.
    classes: tuple[bool | int | float | str, ...] = ()
    targets: Floats | None = None
    target_name: str = "target"
    predictions: NDArray[Any] | None = None  # As in the file. They may name other classes.
    wrong: Flags | None = None
    test: Flags | None = None
    score: SplitScore | None = None
    notes: tuple[str, ...] = ()


def read_answers(file: LayersFile, limits: Limits) -> Answers:
    labels, predictions = _plain(file.column("labels")), _plain(file.column("predictions"))
    targets = file.column("targets", NUMBERS)
    plain = Answers(np.zeros(file.n_rows, np.intp), predictions=predictions, test=_test(file))
    if labels is not None and targets is not None:
        file.refuse('there are both "labels" and "targets"', "Keep what the network learned.")
    if targets is not None:
        return _with_targets(plain, targets, _total_r2(file))
    if labels is None:
        return _without_labels(plain, limits)
    if _is_quantity(labels):
        note = 'The "labels" have many fractions, so they are shown on a scale of colors.'
        return replace(_with_targets(plain, labels), notes=(note,))

    answers = _with_classes(plain, labels)
    if len(answers.classes) > limits.max_classes:
        file.refuse(
            f"there are {len(answers.classes):,} classes; the limit is {limits.max_classes:,}",
            'If the "labels" are a measured quantity, call them "targets". Otherwise keep the rows '
            "of fewer classes, or raise NEUROREEL_MAX_CLASSES.",
        )
    if predictions is None:
        return answers
    _check_comparable(file, labels, predictions)
    wrong = labels != predictions
    return replace(answers, wrong=wrong, score=_score(file, wrong, plain.test))


def _is_quantity(values: NDArray[Any]) -> bool:
    return values.dtype.kind == "f" and len(np.unique(values)) > MOST_FRACTIONAL_CLASSES


def _with_classes(answers: Answers, labels: NDArray[Any]) -> Answers:
    classes, indices = np.unique(labels, return_inverse=True)
    return replace(answers, labels=indices, classes=tuple(classes.tolist()))


def _with_targets(
    answers: Answers, targets: NDArray[Any], total_r2: float | None = None
) -> Answers:
    """Score the predictions by R², if they are numbers."""
    answers, predictions = replace(answers, targets=targets.astype(float)), answers.predictions
    if predictions is None or predictions is targets or predictions.dtype.kind not in NUMBERS:
        return answers
    if total_r2 is not None and answers.test is None:
        return replace(answers, score=SplitScore(total_r2, is_r2=True))
    test = np.zeros(len(targets), bool) if answers.test is None else answers.test
    training, held_out = (r_squared(targets[rows], predictions[rows]) for rows in (~test, test))
    if training is None and held_out is None:
        return answers
    return replace(answers, score=SplitScore(training, held_out, is_r2=True))


def _total_r2(file: LayersFile) -> float | None:
    """Where the file holds only a sample of the rows, it may say how well all were fitted."""
    if (r2 := file.number("total_r2")) is not None and r2 > 1:
        file.refuse('"total_r2" is more than 1', CORRECT_IT)
    return r2


def _without_labels(answers: Answers, limits: Limits) -> Answers:
    """Color the rows by their predictions, if that can be done."""
    predictions, result = answers.predictions, "the rows have one color and no separation"
    if predictions is not None and _is_quantity(predictions):
        answers = replace(_with_targets(answers, predictions), target_name="prediction")
        result = 'the colors follow its "predictions"'
    elif predictions is not None and (count := len(np.unique(predictions))) > limits.max_classes:
        result += f": {count:,} predicted classes are too many to color"
    elif predictions is not None:
        answers = _with_classes(answers, predictions)
        result = 'colors and separation follow its "predictions"'
    return replace(answers, notes=(f'The file has no "labels", so {result}.',))


def _plain(values: NDArray[Any] | None) -> NDArray[Any] | None:
    """Make whole numbers of floats such as 3.0, and give any others their shortest digits."""
    if values is None or values.dtype.kind != "f":
        return values
    if (values % 1 == 0).all() and float(np.abs(values).max()) < 2**53:
        return values.astype(np.int64)
    return values if values.dtype == np.float64 else values.astype(str).astype(np.float64)


def _test(file: LayersFile) -> Flags | None:
    test = file.column("test", NUMBERS)
    if test is not None and not np.isin(test, (0, 1)).all():
        file.refuse('"test" has other values than true and false', "Give one of them for each row.")
    return None if test is None else test.astype(bool)


def _check_comparable(file: LayersFile, labels: NDArray[Any], predictions: NDArray[Any]) -> None:
    """Refuse predictions that no label could equal. They would give a false accuracy of 0."""
    given, predicted = (
        {"U": "text", "f": "fractions"}.get(values.dtype.kind, "whole numbers")
        for values in (labels, predictions)
    )
    if given != predicted and (given, predicted) != ("fractions", "whole numbers"):
        file.refuse(
            f'the "labels" are {given}, but the "predictions" are {predicted}',
            "Give each row's predicted class, written as in the labels.",
        )


def _score(file: LayersFile, wrong: Flags, test: Flags | None) -> SplitScore:
    """Where the file holds only a sample of the rows, it may say how many of all were right."""
    total, right = file.count("total_rows"), file.count("total_right")
    if right is None or test is not None:
        return SplitScore.of(~wrong, test)
    if total is None or not 0 <= right <= total or total < file.n_rows:
        file.refuse('"total_right" does not fit "total_rows"', "Correct them, or leave both out.")
    return SplitScore(right / total)
