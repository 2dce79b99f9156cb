"""Says in words why a network did or did not separate its data."""

from collections.abc import Iterator

import numpy as np

from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.evaluation import SEPARATED_ACCURACY, Score
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.mlp.training import Run
from neuroreel_engine.phrases import percent, quote
from neuroreel_engine.specs.mlp.data import BuiltInData, Data
from neuroreel_engine.specs.mlp.jobs import MlpTrain

# Why each of these sets needs a layer that is wider than its input. A narrower layer can only bend
# space, and bending does not separate their classes.
ENTANGLED = {
    "annulus": "the ring surrounds the disc",
    "intervals": "one class lies on both sides of the other",
    "links": "the two rings are linked",
}
FOLDING = {"sine", "gelu"}  # These are not monotonic, so they can fold space without widening it.


def about_shape(model: Model, data: Data, score: Score, stretch: float) -> list[str]:
    """Say if the layers are the likely cause of a failure, or succeed only on this sample."""
    features, *hidden, _ = model.widths
    activations = {layer.activation for layer in model.hidden}
    if activations <= {"linear"}:
        straight = (
            f"With {'only linear' if hidden else 'no'} hidden layers the boundary is straight, "
            'however long the net trains. Add a hidden layer with "tanh" to bend it.'
        )
        return [] if score.separated else [straight]
    obstacle = ENTANGLED.get(data.name) if isinstance(data, BuiltInData) else None
    if obstacle and max(hidden) <= features and not activations & FOLDING:
        reason = f"{obstacle}, and parting them takes a layer of at least {features + 1} units"
        if score.separated:
            return [
                f"This net separates the sample only by cheating: {reason}. It pulls the caught "
                f"part thin between the points, stretching space up to {stretch:,.0f} times."
            ]
        return [f"Width, not luck, is the obstacle: {reason}."]
    # With many features, a layer narrower than the input is usual and rarely the trouble.
    if not score.separated and min(hidden) <= min(features, 3):
        return [
            f"Width is the likely obstacle: a layer of width {min(hidden)} has no spare dimension "
            "in which to move one class past another. Widen it."
        ]
    return []


def about_rare_classes(model: Model, score: Score) -> list[str]:
    """Name the classes that a high accuracy hides."""
    return [
        f"The class {quote(model.classes[index])} has only {score.correct[index]:,} of its "
        f"{score.rows[index]:,} rows right, but is too rare for the accuracy to show it."
        for index in score.unlearned_classes
        if score.separated
    ]


def about_training(
    spec: MlpTrain, run: Run, starts: int, data: Dataset, test: Score | None, explained: bool
) -> Iterator[str]:
    """`explained` says that another note already gives the reason for a failure."""
    settings = spec.training
    overfits = test is not None and _is_clearly_worse(test, run.score.accuracy)
    if not settings.steps:
        yield 'The net is untrained, because "steps" is 0.'
    elif not run.score.separated:
        best = f"The best of {starts} starts" if starts > 1 else "The net"
        share = percent(run.score.accuracy)
        goal = percent(SEPARATED_ACCURACY)
        yield f"{best} gets {share} of the training rows right; separated is {goal}."
        if not explained and not overfits:
            yield _likely_cause(spec, run, data)
    elif starts > 1:
        yield f"Start {starts} was the first to separate the training rows."
    if settings.test_share and not test:
        yield 'There are too few rows for "test_share" to hold any out, so all were trained on.'
    if test and overfits and settings.steps:
        yield (
            f"Only {percent(test.accuracy)} of the test rows are right: the net has partly "
            'memorized its training rows. More data, fewer units or an "l2" penalty may help.'
        )


def about_divergence(spec: MlpTrain, step: int) -> str:
    settings = spec.training
    remedies = [f'Lower "learning_rate" from {settings.learning_rate:g}']
    if settings.learning_rate * settings.l2 > 1:
        remedies.append(f'lower "l2" from {settings.l2:g}')
    if spec.network.init == "uniform":
        remedies.append('use "init": "scaled"')
    return (
        f"Training diverged at step {step:,}: the network's numbers grew without bound. "
        f"{', or '.join(remedies)}."
    )


def _is_clearly_worse(test: Score, accuracy: float) -> bool:
    """Return whether the test accuracy is lower by 5 points plus two standard errors."""
    standard_error = (accuracy * (1 - accuracy) / test.rows.sum()) ** 0.5
    return bool(test.accuracy < accuracy - 0.05 - 2 * standard_error)


def _likely_cause(spec: MlpTrain, run: Run, data: Dataset) -> str:
    settings = spec.training
    built_in = isinstance(spec.dataset, BuiltInData)
    if not built_in and _has_contradictions(data.sample(20_000)):
        return "Some rows have the same features but different classes, which no net can part."
    if run.score.loss > 2 * np.log(len(data.classes)) + 1:
        return 'The loss is worse than guessing, so the steps overshoot. Lower "learning_rate".'
    if settings.l1 or settings.l2:
        return 'The penalty may hold the weights too small to fit. Lower "l1" or "l2".'
    if isinstance(spec.dataset, BuiltInData) and spec.dataset.noise:
        return 'The noise may make the classes overlap. Lower "noise", or accept some errors.'
    if np.count_nonzero(run.score.correct) == 1:
        return 'Only one class is ever right. If the units have died, lower "learning_rate".'
    overlap = "" if built_in else " The classes may also overlap."
    return f'Try more "steps", wider layers or another "learning_rate".{overlap}'


def _has_contradictions(data: Dataset) -> bool:
    """Return whether two rows have the same features but different labels."""
    first_label: dict[bytes, int] = {}
    rows = zip(map(np.ndarray.tobytes, data.points), data.labels.tolist(), strict=True)
    return any(first_label.setdefault(point, label) != label for point, label in rows)
