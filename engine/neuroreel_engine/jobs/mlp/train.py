"""`mlp.train`: train a network and draw it."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.errors import InputError
from neuroreel_engine.estimates.mlp import checkpoint_count
from neuroreel_engine.jobs.csv_output import write_csv
from neuroreel_engine.jobs.mlp import notes, pictures
from neuroreel_engine.jobs.mlp.checks import check_unscaled, overflowing_layer
from neuroreel_engine.jobs.mlp.data import LoadedData, load_data
from neuroreel_engine.jobs.mlp.history_file import HISTORY_FILE, history_columns
from neuroreel_engine.jobs.mlp.model_file import MODEL_FILE, write_model
from neuroreel_engine.jobs.mlp.results import shared_fields
from neuroreel_engine.mlp.compiled.forward import QuickModel
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.evaluation import Scores, evaluate, fair_sample, max_stretch
from neuroreel_engine.mlp.history import History, history_of
from neuroreel_engine.mlp.initialization import Architecture
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.mlp.optimizers import GradientDescent
from neuroreel_engine.mlp.random_streams import RandomStream
from neuroreel_engine.mlp.training import DivergenceError, TrainingPlan, best_run
from neuroreel_engine.phrases import quote
from neuroreel_engine.progress import Progress, no_progress, progress_between
from neuroreel_engine.specs.mlp.data import BuiltInData
from neuroreel_engine.specs.mlp.jobs import MlpTrain
from neuroreel_engine.specs.mlp.model_file import check_names
from neuroreel_engine.specs.mlp.results import MlpTrainResult

HISTORY_ROWS = 2000  # The most training rows, and test rows, that a checkpoint is scored on.


@dataclass(frozen=True)
class Trained:
    model: Model
    dataset: Dataset  # With its test rows marked.
    history: History | None  # None unless one of the spec's outputs shows it.
    scores: Scores
    result: MlpTrainResult


def run(spec: MlpTrain, context: Context) -> JobOutput:
    context.progress("reading", 0)
    loaded = load_training_data(spec, context)
    try:
        trained = train_model(spec, loaded, context.phase("training", 0, 0.5))
    except DivergenceError as error:
        message = notes.about_divergence(spec, error.step)
        raise InputError(message, "/training/learning_rate") from None
    names = [name for name in spec.outputs if name not in (MODEL_FILE, HISTORY_FILE)]
    artifacts, picture_notes, stages = pictures.draw(
        names,
        trained.model,
        trained.dataset,
        trained.history,
        spec.view,
        context.part(0.5, 1),
        trained.scores,
    )
    if trained.history and HISTORY_FILE in spec.outputs:
        artifacts[HISTORY_FILE] = write_csv(history_columns(trained.history))
    artifacts[MODEL_FILE] = write_model(trained.model)
    drawn = {"notes": (*trained.result.notes, *picture_notes), "stages": stages}
    return JobOutput(trained.result.model_copy(update=drawn), artifacts)


def warm_up() -> None:
    """Compile the trainer and the drawing kernels, by running a tiny job."""
    tiny = {
        "kind": "mlp.train",
        "network": {"hidden": [2]},
        "training": {"steps": 1, "restarts": 0},
        "view": {"width": 160, "height": 120, "frames_per_move": 1},
        "outputs": ["warp.gif", "training.gif"],
    }
    run(MlpTrain.model_validate(tiny), Context())


def load_training_data(spec: MlpTrain, context: Context) -> LoadedData:
    """Load the spec's data, and refuse it if the spec's network cannot be trained on it."""
    loaded = load_data(spec.dataset, spec.seed, context)
    classes, targets = loaded.dataset.classes, loaded.dataset.targets
    if len(classes) == 1:
        raise InputError(
            f"Every row has the class {quote(classes[0])}, so there is nothing to tell apart. "
            "Give rows of at least two classes.",
            "/dataset",
        )
    if targets is not None and targets.min() == targets.max():
        raise InputError(
            f"Every row has the target {targets[0]:g}, so there is nothing to fit. Give targets "
            "that differ.",
            "/dataset",
        )
    data = loaded.dataset
    names = [*classes, *(data.features or ()), data.target or ""]
    check_names(chain(names, *data.categories.values()), context.limits, "/dataset")
    spec.check_size(loaded.size(), context.limits)
    return loaded


def with_test_rows(dataset: Dataset, spec: MlpTrain) -> Dataset:
    """Mark the rows that this spec holds out."""
    return dataset.hold_out(spec.training.test_share, RandomStream.SPLIT.generator(spec.seed))


def train_model(spec: MlpTrain, loaded: LoadedData, progress: Progress = no_progress) -> Trained:
    """Train and judge one network, and draw nothing. It may raise `DivergenceError`."""
    dataset = with_test_rows(loaded.dataset, spec)
    train, test = dataset.training_rows(), dataset.test_rows()
    plan = training_plan(spec, train)
    if plan.scaling == "none":
        check_unscaled(train.points, spec.network.extra_inputs)
    best, starts = best_run(train, plan, progress_between(progress, 0, 0.9))
    model = best.model
    if overflowing_layer(model, dataset.points, "/dataset"):
        raise DivergenceError(best.start, max(best.steps, 1), best.checkpoints)
    test_score = evaluate(model, test, progress_between(progress, 0.9, 0.94)) if test else None
    stretch = max_stretch(model, train)
    shape_notes = notes.about_shape(model, spec.dataset, train, best.score, stretch)
    run_notes = [
        *notes.about_rare_classes(model, best.score),
        *notes.about_training(spec, best, starts, train, test_score, shape_notes),
    ]
    history = None
    if spec.needs_history():
        history = sampled_history(best.checkpoints, dataset, progress_between(progress, 0.94, 1))
        if any(len(data.labels) > HISTORY_ROWS for data in (train, test) if data):
            run_notes.append(
                f"The loss curves are measured on {HISTORY_ROWS:,} rows, spread over the data."
            )
    result = MlpTrainResult(
        **shared_fields(model, loaded, best.score, test_score, stretch, run_notes),
        steps=best.steps,
        starts=starts,
    )
    return Trained(model, dataset, history, (best.score, test_score), result)


def training_plan(spec: MlpTrain, data: Dataset) -> TrainingPlan:
    network, training = spec.network, spec.training
    widths = tuple(network.widths(data.points.shape[1], len(data.classes)))
    activations = network.activations(regression=data.targets is not None)
    return TrainingPlan(
        Architecture(widths, activations, network.init, network.extra_inputs),
        GradientDescent(
            training.optimizer,
            training.learning_rate,
            training.batch_size,
            training.l1,
            training.l2,
        ),
        steps=training.steps,
        seed=spec.seed,
        scaling="none" if isinstance(spec.dataset, BuiltInData) else spec.dataset.scaling,
        early_stop=training.early_stop,
        restarts=training.restarts,
        checkpoints=checkpoint_count(widths) if spec.needs_history() else 0,
    )


def sampled_history(
    checkpoints: dict[int, Model], dataset: Dataset, progress: Progress = no_progress
) -> History:
    """Score the checkpoints on a sample of the rows, leaving out any that could overflow."""
    extremes = np.stack([dataset.points.min(axis=0), dataset.points.max(axis=0)])
    bounded = {
        step: model
        for step, model in checkpoints.items()
        if not overflowing_layer(model, extremes, "/dataset")
    }

    def sample(rows: Dataset) -> Dataset:
        if not bounded:
            return rows
        last = QuickModel.of(bounded[max(bounded)])
        return fair_sample(last, rows, HISTORY_ROWS, progress_between(progress, 0, 0))

    test = dataset.test_rows()
    return history_of(bounded, sample(dataset.training_rows()), test and sample(test), progress)
