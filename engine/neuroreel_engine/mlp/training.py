"""Training a network: its starts, when each stops, and what is recorded on the way."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.mlp.compiled.forward import QuickModel
from neuroreel_engine.mlp.compiled.trainer import Trainer
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.evaluation import Fit, Score, Tally, evaluate
from neuroreel_engine.mlp.initialization import Architecture, model_without_layers, random_layers
from neuroreel_engine.mlp.memorizing import FEWEST_ROWS, TRIAL_SHARE, step_before_memorizing
from neuroreel_engine.mlp.model import WORK_PER_SLICE, Model
from neuroreel_engine.mlp.optimizers import COOLING_SHARE, GradientDescent
from neuroreel_engine.mlp.random_streams import RandomStream
from neuroreel_engine.mlp.scaling import Scaling
from neuroreel_engine.progress import Progress, no_progress, progress_between

SETTLING_STEPS = 2000  # A regression that is found fitted at step s tries to end at 3s + this.
CLOSE_R2 = 0.9995  # It may, if it then fits this well: what is left is too small to see.


class DivergenceError(ArithmeticError):
    """A logit or a weight grew without bound."""

    def __init__(self, start: int, step: int, checkpoints: dict[int, Model]) -> None:
        super().__init__(step)
        self.start = start  # Counted from 0.
        self.step = step  # Counted from 1.
        self.checkpoints = checkpoints  # Those from before it, by step.


@dataclass(frozen=True)
class TrainingPlan:
    """Everything besides the data that decides a run. The same plan gives the same weights."""

    architecture: Architecture
    descent: GradientDescent
    steps: int  # The most that one start takes.
    seed: int = 0
    scaling: Scaling = "none"
    early_stop: bool = False
    restarts: int = 0  # Further starts from new weights, until one separates or fits the rows.
    checkpoints: int = 0  # The most copies of the model to keep. They never change the weights.


@dataclass(frozen=True)
class Run:
    """What came of one start."""

    start: int  # Counted from 0.
    steps: int
    score: Score  # On the training rows.
    model: Model
    checkpoints: dict[int, Model]  # By step.
    descent: GradientDescent  # The plan's, unless the rate was made to fall sooner.
    cut_short: bool = False  # A trial showed that more steps would only memorize noise.


def best_run(
    data: Dataset, plan: TrainingPlan, progress: Progress = no_progress
) -> tuple[Run, int]:
    """Return the first start that succeeds, or else the best, and how many starts ran.

    Raise `DivergenceError` if any of them diverges.
    """
    base = model_without_layers(data, plan.scaling, plan.architecture.extra_inputs)
    useful_steps = None
    if base.is_regression:
        if plan.early_stop and len(data.labels) >= FEWEST_ROWS:
            useful_steps = _trial(base, data, plan, progress_between(progress, 0, 0.2))
            progress = progress_between(progress, 0.2, 1)
        if useful_steps:
            plan = replace(plan, steps=useful_steps, restarts=0, early_stop=False)
        # A constant rate would leave the curve shaking around the best fit.
        plan = replace(plan, descent=replace(plan.descent, last_step=plan.steps))
    most_starts, best = 1 + plan.restarts if plan.steps else 1, None
    for start in range(most_starts):
        part = progress_between(
            progress, 0.9 * start / most_starts, 0.9 * (start + 1) / most_starts
        )
        run = _run(base, data, plan, start, part)
        best = max(best or run, run, key=lambda run: (run.score.quality, -run.score.loss))
        if run.score.succeeded:
            break
    assert best is not None
    if plan.checkpoints and best.steps < plan.steps:
        # The run stopped early, before most of its checkpoints. Repeat it with its length known.
        shorter = replace(plan, descent=best.descent, steps=best.steps, early_stop=False)
        best = _run(base, data, shorter, best.start, progress_between(progress, 0.9, 1))
    return replace(best, cut_short=useful_steps is not None), start + 1


def _trial(base: Model, data: Dataset, plan: TrainingPlan, progress: Progress) -> int | None:
    """Train on most of the rows. Return fewer steps than planned, if the rest show a need."""
    split = data.hold_out(TRIAL_SHARE, RandomStream.TRIAL.generator(plan.seed))
    rows, aside = split.training_rows(), split.test_rows()
    assert aside
    trial = _Start(base, rows, plan, 0, progress)
    models = ((step, trial.after(step)) for step in [*_early_stop_steps(plan, data), plan.steps])
    with suppress(DivergenceError):  # The real run will report its own.
        if step := step_before_memorizing(models, aside):
            return min(round(step / (1 - COOLING_SHARE / 2)), plan.steps)
    return None


def _run(base: Model, data: Dataset, plan: TrainingPlan, number: int, progress: Progress) -> Run:
    """Train once from random weights."""
    to_record = _checkpoint_steps(plan.steps, plan.checkpoints)
    to_check = set(_early_stop_steps(plan, data) if plan.early_stop else ())
    start, last = _Start(base, data, plan, number, progress), plan.steps
    for stop in sorted({*to_record, *to_check, last}):
        model = start.after(step := min(stop, last))
        if step in to_record:
            start.checkpoints[step] = model
        done = step / max(plan.steps, 1)
        waiting = progress_between(progress, done, done)
        if step == last:
            break
        if step in to_check:
            score = evaluate(QuickModel.of(model), data, waiting)
            if isinstance(score, Tally) and score.finished:
                break
            if isinstance(score, Fit) and score.succeeded:
                # Soon the error left is mostly the shaking of the steps, which only cooling ends.
                last, to_check = min(last, 3 * step + SETTLING_STEPS), set()
                start.trainer.settings = replace(plan.descent, last_step=last)
    score = evaluate(model, data, waiting)
    if last < plan.steps and score.quality < CLOSE_R2:
        # A straight line through ten stairs is "fitted" too. Such detail needs all the steps.
        del start
        whole = replace(plan, early_stop=False)
        return _run(base, data, whole, number, progress_between(progress, done, 1))
    return Run(number, step, score, model, start.checkpoints, start.trainer.settings)


class _Start:
    """A network on its way from random weights."""

    def __init__(
        self, base: Model, data: Dataset, plan: TrainingPlan, number: int, progress: Progress
    ) -> None:
        layers = random_layers(plan.architecture, RandomStream.WEIGHTS.generator(plan.seed, number))
        self.trainer = Trainer(layers, plan.descent)
        self.checkpoints: dict[int, Model] = {}
        self._base, self._plan, self._number, self._progress = base, plan, number, progress
        self._rng = RandomStream.BATCHES.generator(plan.seed, number)
        self._inputs = base.expand(base.standardize(data.points)).astype(np.float32, order="C")
        self._answers = _answers(base, data).astype(np.float32)
        # The constants stand for what a layer and an update cost, however small they are.
        work = sum(layer.weights.size + 1000 for layer in layers) * (plan.descent.batch_size + 4)
        self._steps_per_slice = max(1, WORK_PER_SLICE // work)

    def after(self, steps: int) -> Model:
        """Train on until this many steps are taken in all."""
        trainer = self.trainer
        while trainer.steps < steps:
            self._progress(trainer.steps / self._plan.steps)
            shape = min(self._steps_per_slice, steps - trainer.steps), trainer.settings.batch_size
            batches = self._rng.integers(0, len(self._inputs), shape, np.intp)
            if not trainer.advance(self._inputs, self._answers, batches):
                raise DivergenceError(self._number, max(trainer.steps, 1), self.checkpoints)
        return replace(self._base, layers=trainer.layers())


def _answers(base: Model, data: Dataset) -> Floats | Indices:
    if base.target and data.targets is not None:
        return base.target.standardize(data.targets)
    return data.labels


def _checkpoint_steps(steps: int, most: int) -> set[int]:
    """Space checkpoints quadratically: most of the learning happens early."""
    count = min(steps + 1, most)
    extra = (steps - count + 1) * np.linspace(0, 1, count) ** 2
    return set((np.arange(count) + extra.round().astype(int)).tolist())


def _early_stop_steps(plan: TrainingPlan, data: Dataset) -> list[int]:
    """Space the checks for early stopping so that they cost a small share of the training."""
    checks, step, epoch = [], 0, len(data.labels) // plan.descent.batch_size
    while (step := step + max(50, 4 * epoch, step // 6)) < plan.steps:
        checks.append(step)
    return checks
