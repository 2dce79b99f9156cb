"""A training run: its starts, when it stops, and what is recorded on the way."""

from dataclasses import dataclass, replace

import numpy as np

from neuroreel_engine.context import Context
from neuroreel_engine.errors import InputError
from neuroreel_engine.mlp.compiled.trainer import Trainer
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.evaluation import Score, check_range, score
from neuroreel_engine.mlp.initialization import model_without_layers, random_layers
from neuroreel_engine.mlp.model import SLICE_WORK, Floats, Indices, Model
from neuroreel_engine.mlp.streams import Stream
from neuroreel_engine.specs.mlp.data import BuiltInData
from neuroreel_engine.specs.mlp.jobs import MlpTrain
from neuroreel_engine.specs.mlp.settings import CHECKPOINTS, SNAPSHOT_WEIGHTS

CURVE_ROWS = 2000  # The most that a checkpoint is scored on.
CLEARLY_SEPARATED = 0.999


@dataclass(frozen=True, eq=False)
class History:
    """The kept run at each checkpoint, from step 0 to its last."""

    steps: Indices
    loss: Floats
    accuracy: Floats
    test_loss: Floats | None
    test_accuracy: Floats | None
    snapshots: tuple[Model, ...]


@dataclass(frozen=True)
class Run:
    start: int  # Counted from 0.
    steps: int
    score: Score
    model: Model
    checkpoints: dict[int, Model]  # By step.


class Experiment:
    """Trains on one data set. A start's weights and batches depend only on the seed."""

    def __init__(self, spec: MlpTrain, data: Dataset) -> None:
        self._spec, self._data = spec, data
        self._blank = model_without_layers(data, not isinstance(spec.dataset, BuiltInData))
        self._points = self._blank.standardize(data.points).astype(np.float32, order="C")

    def best_run(self, record: bool, context: Context) -> tuple[Run, int]:
        """Return the first start that separates the rows, or else the best, and how many ran."""
        settings, best = self._spec.training, None
        most = 1 + settings.restarts if settings.steps else 1
        for start in range(most):
            part = context.part(0.9 * start / most, 0.9 * (start + 1) / most)
            run = self._run(start, settings.steps, settings.early_stop, record, part)
            best = max(best or run, run, key=lambda run: (run.score.accuracy, -run.score.loss))
            if run.score.separated:
                break
        assert best is not None
        if record and best.steps < settings.steps:
            # Only now is the run's length known. Repeating it spreads the checkpoints over it.
            best = self._run(best.start, best.steps, False, record, context.part(0.9, 1))
        return best, start + 1

    def _run(self, start: int, steps: int, early_stop: bool, record: bool, context: Context) -> Run:
        spec, rows, batch_size = self._spec, len(self._points), self._spec.training.batch_size
        layers = random_layers(spec.network, self._data, Stream.WEIGHTS.of(spec.seed, start))
        trainer, rng = Trainer(layers, spec.training), Stream.BATCHES.of(spec.seed, start)
        weights = sum(layer.weights.size for layer in layers)
        slice_steps = max(1, SLICE_WORK // ((weights + 1000 * len(layers)) * (batch_size + 4)))
        to_record = _checkpoint_steps(steps, weights) if record else set()
        to_test = _early_stop_steps(steps, rows // batch_size) if early_stop else set()

        def report(_: float = 0) -> None:
            context.progress("training", trainer.steps / max(steps, 1))

        checkpoints = {}
        for pause in sorted({steps, *to_record, *to_test}):
            while trainer.steps < pause:
                report()
                count = min(slice_steps, pause - trainer.steps)
                batches = rng.integers(0, rows, (count, batch_size), np.intp)
                if not trainer.advance(self._points, self._data.labels, batches):
                    raise self._divergence(trainer.steps)
            model = replace(self._blank, layers=trainer.layers())
            if pause in to_record:
                checkpoints[pause] = model
            if pause in to_test or pause == steps:
                result = score(model, self._data, report)
                if result.clear_share >= CLEARLY_SEPARATED and not result.unlearned:
                    break
        return Run(start, trainer.steps, result, model, checkpoints)

    def _divergence(self, steps: int) -> InputError:
        settings = self._spec.training
        remedies = [f'Lower "learning_rate" from {settings.learning_rate:g}']
        if settings.learning_rate * settings.l2 > 1:
            remedies.append(f'lower "l2" from {settings.l2:g}')
        if self._spec.network.init == "uniform":
            remedies.append('use "init": "scaled"')
        return InputError(
            f"Training diverged at step {max(steps, 1):,}: the network's numbers grew without "
            f"bound. {', or '.join(remedies)}.",
            "/training/learning_rate",
        )


def _checkpoint_steps(steps: int, weights: int) -> set[int]:
    """Space checkpoints quadratically: most of the learning happens early."""
    count = min(steps + 1, CHECKPOINTS, max(2, SNAPSHOT_WEIGHTS // weights))
    extra = (steps - count + 1) * np.linspace(0, 1, count) ** 2
    return set((np.arange(count) + extra.round().astype(int)).tolist())


def _early_stop_steps(steps: int, steps_per_epoch: int) -> set[int]:
    """Space the tests for early stopping so that they cost a small share of the training."""
    tests, step = set(), 0
    while (step := step + max(50, 4 * steps_per_epoch, step // 6)) < steps:
        tests.add(step)
    return tests


def history_of(run: Run, train: Dataset, test: Dataset | None, context: Context) -> History:
    samples = [data.thinned(CURVE_ROWS) for data in (train, test) if data]
    curves = np.empty((len(samples), 2, len(run.checkpoints)))
    for index, model in enumerate(run.checkpoints.values()):
        context.progress("training", index / len(run.checkpoints))
        for curve, sample in zip(curves, samples, strict=True):
            check_range(model, sample.points, "/dataset")
            result = score(model, sample)
            curve[:, index] = result.loss, result.accuracy
    return History(
        steps=np.array(list(run.checkpoints)),
        loss=curves[0, 0],
        accuracy=curves[0, 1],
        test_loss=curves[1, 0] if test else None,
        test_accuracy=curves[1, 1] if test else None,
        snapshots=tuple(run.checkpoints.values()),
    )
