"""Says in words why a network did or did not separate or fit its data."""

from collections.abc import Iterator

import numpy as np

from neuroreel_engine.arrays import group_numbers
from neuroreel_engine.layers.scores import r_squared
from neuroreel_engine.layers.separation import separation
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.evaluation import FITTED_R2, SEPARATED_ACCURACY, Fit, Score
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
ROWS_PER_WEIGHT = 10  # With more rows than this, a net can hardly memorize them.
FEWEST_VOTERS = 50  # In fewer rows, even classes that lie apart are outvoted.
POOR_R2 = 0.9  # On the test rows, beside the verdict "fitted".
RARE_SHARE, HIGH_ACCURACY = 0.25, 0.8  # A rare class has this share of the largest one's rows.


def about_shape(model: Model, data: Data, rows: Dataset, score: Score, stretch: float) -> list[str]:
    """Say if the layers are the likely cause of a failure, or succeed only on this sample."""
    features, *hidden, _ = model.widths
    activations = {layer.activation for layer in model.hidden}
    if model.extra_inputs:  # They bend and fold space before the first layer.
        return []
    if activations <= {"linear"}:
        straight = (
            f"With {'only linear' if hidden else 'no'} hidden layers the "
            f"{'fit' if model.is_regression else 'boundary'} is straight, however long the net "
            'trains. Add a hidden layer with "tanh" to bend it.'
        )
        return [] if score.succeeded else [straight]
    if model.is_regression:
        return []
    obstacle = ENTANGLED.get(data.name) if isinstance(data, BuiltInData) else None
    if obstacle and max(hidden) <= features and not activations & FOLDING:
        reason = f"{obstacle}, and parting them takes a layer of at least {features + 1} units"
        if score.succeeded:
            return [
                f"This net separates the sample only by cheating: {reason}. It pulls the caught "
                f"part thin between the points, stretching space up to {stretch:,.0f} times."
            ]
        return [f"Width, not luck, is the obstacle: {reason}."]
    # With many features, a layer narrower than the input is usual and rarely the trouble.
    if (
        not score.succeeded
        and min(hidden) <= min(features, 3)
        and not _noise_explains(data, model, rows, score)
    ):
        return [
            f"Width is the likely obstacle: a layer of width {min(hidden)} has no spare dimension "
            "in which to move one class past another. Widen it."
        ]
    return []


def about_rare_classes(model: Model, score: Score) -> list[str]:
    """Name the classes that a high accuracy hides."""
    if isinstance(score, Fit):
        return []
    is_missed = (score.correct < score.rows / 2) & (score.rows < RARE_SHARE * score.rows.max())
    return [
        f"The class {quote(model.classes[index])} has {score.correct[index]:,} of its "
        f"{score.rows[index]:,} rows right, but is too rare for the accuracy to show it."
        for index in score.unlearned_classes
        if score.succeeded or (is_missed[index] and score.accuracy >= HIGH_ACCURACY)
    ]


def about_training(
    spec: MlpTrain,
    run: Run,
    starts: int,
    data: Dataset,
    test: Score | None,
    shape_notes: list[str],
) -> Iterator[str]:
    """Say how well the net did and what may help. Any test rows have the last word."""
    settings, training = spec.training, run.score
    overfits = test is not None and _is_clearly_worse(test, training)
    if not settings.steps:
        yield 'The net is untrained, because "steps" is 0.'
    elif not training.succeeded:
        best = f"The best of {starts} starts" if starts > 1 else "The net"
        yield f"{best} {_shortfall(training, test)}."
        if run.cut_short:
            yield (
                f"Training stopped at step {run.steps:,}, since a trial on part of the training "
                'rows showed that more steps would memorize noise. "early_stop": false goes on.'
            )
        elif not shape_notes and not overfits:
            yield _likely_cause(spec, run, data, tested=test is not None)
    elif starts > 1:
        verb = "fit" if isinstance(training, Fit) else "separate"
        yield f"Start {starts} was the first to {verb} the training rows."
    if settings.test_share and not test:
        yield 'There are too few rows for "test_share" to hold any out, so all were trained on.'
    if test and overfits and settings.steps:
        yield _about_worse_test_rows(spec, run, len(data.labels), test)
        return  # More width is no advice for a net that memorizes.
    if isinstance(test, Fit) and training.succeeded and test.r2 < POOR_R2:
        yield (
            f"On the test rows R² is only {_r2(test.r2)}. Their targets vary less than those of "
            "the training rows, so an error counts for more."
        )
    yield from shape_notes


def about_divergence(spec: MlpTrain, step: int) -> str:
    settings = spec.training
    remedies = [f'Lower "learning_rate" from {settings.learning_rate:g}']
    if settings.learning_rate * settings.l2 > 1:
        remedies.append(f'lower "l2" from {settings.l2:g}')
    if spec.network.init == "uniform":
        remedies.append('use "init": "scaled"')
    if not isinstance(spec.dataset, BuiltInData) and spec.dataset.scaling == "none":
        remedies.append('use "scaling": "auto"')
    return (
        f"Training diverged at step {step:,}: the network's numbers grew without bound. "
        f"{', or '.join(remedies)}."
    )


def _r2(value: float) -> str:
    """Round down, so that a near miss does not read as the goal."""
    return f"{np.floor(value * 1000) / 1000:.3g}"


def _shortfall(training: Score, test: Score | None) -> str:
    if isinstance(training, Fit):
        tested = f" and {_r2(test.quality)} on the test rows" if test and test.quality <= 1 else ""
        return (
            f"reaches an R² of {_r2(training.r2)} on the training rows{tested}; "
            f'"fitted" needs {FITTED_R2}'
        )
    tested = f", and {percent(test.quality)} of the test rows" if test else ""
    return (
        f"gets {percent(training.accuracy)} of the training rows right{tested}; "
        f'"separated" needs {percent(SEPARATED_ACCURACY)}'
    )


def _is_clearly_worse(test: Score, training: Score) -> bool:
    """Return whether the test rows do worse by 5 points, and by more than chance explains."""
    if isinstance(test, Fit):
        # Compare the losses: R² on a few test rows also depends on how widely those are spread.
        return test.loss > 1.5 * training.loss + 0.05 / 2
    accuracy = training.quality
    standard_error = (accuracy * (1 - accuracy) / test.rows.sum()) ** 0.5
    return bool(test.accuracy < accuracy - 0.05 - 2 * standard_error)


def _about_worse_test_rows(spec: MlpTrain, run: Run, n_training_rows: int, test: Score) -> str:
    figure = (
        f"The test rows have an RMSE of {test.rmse:.3g}, against {run.score.rmse:.3g}"
        if isinstance(test, Fit) and isinstance(run.score, Fit)
        else f"Only {percent(test.quality)} of the test rows are right"
    )
    if run.model.n_weights * ROWS_PER_WEIGHT < n_training_rows:
        return f'{figure}. So small a net cannot memorize, so it may be chance: try a new "seed".'
    return (
        f"{figure}: the net has partly memorized its training rows. More data, fewer units or "
        f'{"a larger" if spec.training.l2 else "an"} "l2" penalty may help.'
    )


def _likely_cause(spec: MlpTrain, run: Run, data: Dataset, tested: bool) -> str:
    """Advise a closer fit only where it cannot be a fit to noise, or test rows will show that."""
    settings, score = spec.training, run.score
    if isinstance(score, Fit):
        overshoots, guesses = score.r2 < -1, score.r2 < 0.05
    else:
        overshoots = score.loss > 2 * np.log(len(data.classes)) + 1
        guesses = np.count_nonzero(score.correct) == 1
    built_in = isinstance(spec.dataset, BuiltInData)
    can_do_better = built_in and not _noise_explains(spec.dataset, run.model, data, score)
    if not built_in and 1 - _best_quality(run.model, data.sample(20_000)) > (1 - score.quality) / 2:
        return (
            "Most of the error cannot be avoided: some rows have the same features but different "
            f"{'targets' if isinstance(score, Fit) else 'classes'}, which no net can part."
        )
    if overshoots:
        return 'The loss is worse than guessing, so the steps overshoot. Lower "learning_rate".'
    if (settings.l1 or settings.l2) and (guesses or can_do_better):
        return 'The penalty may hold the weights too small to fit. Lower "l1" or "l2".'
    if guesses:
        sign = (
            "The fit is nearly flat" if isinstance(score, Fit) else "Only one class is ever right"
        )
        return f'{sign}. If the units have died, lower "learning_rate".'
    if can_do_better:
        return 'Try more "steps", wider layers or another "learning_rate".'
    if built_in:
        return 'With "noise", some errors are to be expected: a perfect score would memorize it.'
    noise = "the targets may be noisy" if isinstance(score, Fit) else "the classes may overlap"
    judge = "Keep a change only if the test rows gain" if tested else 'Set "test_share" to tell'
    return f'The net may need more "steps" or wider layers, or {noise}. {judge}.'


def _noise_explains(data: Data, model: Model, rows: Dataset, score: Score) -> bool:
    """Return whether noise in the data could be the cause of all the errors."""
    noise = data.noise if isinstance(data, BuiltInData) else np.inf
    if isinstance(score, Fit):
        return score.rmse < 1.25 * noise
    if not isinstance(data, BuiltInData) and len(rows.labels) < FEWEST_VOTERS:
        return False
    # A vote of each row's neighbors shows about how many rows can be told apart at all.
    rows = rows.sample(2000)
    vote = separation(model.standardize(rows.points), rows.labels) if noise else np.inf
    return score.accuracy > vote - 0.05


def _best_quality(model: Model, data: Dataset) -> float:
    """Return the most that a net can reach, as it gives rows with the same features one answer."""
    groups = group_numbers(data.points)
    if model.target and data.targets is not None:
        targets = model.target.standardize(data.targets)
        r2 = r_squared(targets, (np.bincount(groups, targets) / np.bincount(groups))[groups])
        return 1 if r2 is None else r2
    votes = np.zeros((groups.max() + 1, len(data.classes)))
    np.add.at(votes, (groups, data.labels), 1)
    return float(votes.max(axis=1).sum() / len(groups))
