"""Says in words why a network did or did not separate its data."""

from collections.abc import Iterator

import numpy as np

from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.evaluation import SEPARATED, Score, percent
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.mlp.training import Run
from neuroreel_engine.phrases import quote
from neuroreel_engine.specs.mlp.data import BuiltInData, Data
from neuroreel_engine.specs.mlp.jobs import MlpTrain

# Layers no wider than these sets' space only bend it, and no bending parts their classes.
ENTANGLED = {
    "annulus": "the ring surrounds the disc",
    "intervals": "one class lies on both sides of the other",
    "links": "the two rings are linked",
}
FOLDING = {"sine", "gelu"}  # These are not monotonic, so they can fold space without widening it.


def about_shape(model: Model, data: Data, result: Score, stretch: float) -> list[str]:
    """Name the network's shape if that is the likely obstacle, or if it had to cheat."""
    features, *hidden, _ = model.widths
    activations = {layer.activation for layer in model.hidden}
    if activations <= {"linear"}:
        straight = (
            f"With {'only linear' if hidden else 'no'} hidden layers the boundary is straight, "
            'however long the net trains. Add a hidden layer with "tanh" to bend it.'
        )
        return [] if result.separated else [straight]
    knot = ENTANGLED.get(data.name) if isinstance(data, BuiltInData) else None
    if knot and max(hidden) <= features and not activations & FOLDING:
        reason = f"{knot}, and parting them takes a layer of at least {features + 1} units"
        if result.separated:
            return [
                f"This net separates the sample only by cheating: {reason}. It pulls the caught "
                f"part thin between the points, stretching space up to {stretch:,.0f} times."
            ]
        return [f"Width, not luck, is the obstacle: {reason}."]
    # With many features, a layer narrower than the input is usual and rarely the trouble.
    if not result.separated and min(hidden) <= min(features, 3):
        return [
            f"Width is the likely obstacle: a layer of width {min(hidden)} has no spare dimension "
            "in which to move one class past another. Widen it."
        ]
    return []


def about_rare_classes(model: Model, result: Score) -> list[str]:
    """Name the classes that a high accuracy hides."""
    return [
        f"The class {quote(model.classes[index])} has only {result.right[index]:,} of its "
        f"{result.rows[index]:,} rows right, but is too rare for the accuracy to show it."
        for index in result.unlearned
        if result.separated
    ]


def about_training(
    spec: MlpTrain, run: Run, starts: int, data: Dataset, test: Score | None, explained: bool
) -> Iterator[str]:
    """`explained` says that another note already gives the reason for a failure."""
    settings = spec.training
    memorized = test is not None and _falls_short(test, run.score.accuracy)
    if not settings.steps:
        yield 'The net is untrained, because "steps" is 0.'
    elif not run.score.separated:
        best = f"The best of {starts} starts" if starts > 1 else "The net"
        share = percent(run.score.accuracy)
        yield f"{best} gets {share} of the training rows right; separated is {SEPARATED:.0%}."
        if not explained and not memorized:
            yield _likely_cause(spec, run, data)
    elif starts > 1:
        yield f"Start {starts} was the first to separate the training rows."
    if settings.test_share and not test:
        yield 'There are too few rows for "test_share" to hold any out, so all were trained on.'
    if test and memorized and settings.steps:
        yield (
            f"Only {percent(test.accuracy)} of the test rows are right: the net has partly "
            'memorized its training rows. More data, fewer units or an "l2" penalty may help.'
        )


def _falls_short(test: Score, accuracy: float) -> bool:
    """Tell whether the test rows do clearly worse, by more than two standard errors of luck."""
    luck = 2 * (accuracy * (1 - accuracy) / test.rows.sum()) ** 0.5
    return bool(test.accuracy < accuracy - 0.05 - luck)


def _likely_cause(spec: MlpTrain, run: Run, data: Dataset) -> str:
    settings = spec.training
    built_in = isinstance(spec.dataset, BuiltInData)
    if not built_in and _has_contradictions(data.thinned(20_000)):
        return "Some rows have the same features but different classes, which no net can part."
    if run.score.loss > 2 * np.log(len(data.classes)) + 1:
        return 'The loss is worse than guessing, so the steps overshoot. Lower "learning_rate".'
    if settings.l1 or settings.l2:
        return 'The penalty may hold the weights too small to fit. Lower "l1" or "l2".'
    if isinstance(spec.dataset, BuiltInData) and spec.dataset.noise:
        return 'The noise may make the classes overlap. Lower "noise", or accept some errors.'
    if np.count_nonzero(run.score.right) == 1:
        return 'Only one class is ever right. If the units have died, lower "learning_rate".'
    overlap = "" if built_in else " The classes may also overlap."
    return f'Try more "steps", wider layers or another "learning_rate".{overlap}'


def _has_contradictions(data: Dataset) -> bool:
    first_label: dict[bytes, int] = {}
    rows = zip(map(np.ndarray.tobytes, data.points), data.labels.tolist(), strict=True)
    return any(first_label.setdefault(point, label) != label for point, label in rows)
