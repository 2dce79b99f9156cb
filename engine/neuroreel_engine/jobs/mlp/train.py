"""`mlp.train`: train a network and draw it."""

from dataclasses import dataclass

from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.errors import InputError
from neuroreel_engine.estimates.mlp import checkpoint_count
from neuroreel_engine.jobs.mlp import notes, pictures
from neuroreel_engine.jobs.mlp.checks import check_overflow
from neuroreel_engine.jobs.mlp.data import LoadedData, load_data, split_data
from neuroreel_engine.jobs.mlp.model_file import MODEL_FILE, write_model
from neuroreel_engine.jobs.mlp.results import shared_fields
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.evaluation import max_stretch, score
from neuroreel_engine.mlp.initialization import Architecture
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.mlp.optimizers import GradientDescent
from neuroreel_engine.mlp.training import (
    DivergenceError,
    History,
    Run,
    TrainingPlan,
    best_run,
    history_of,
)
from neuroreel_engine.progress import Progress, no_progress, progress_between
from neuroreel_engine.specs.mlp.data import BuiltInData
from neuroreel_engine.specs.mlp.jobs import MlpTrain
from neuroreel_engine.specs.mlp.results import MlpTrainResult

HISTORY_ROWS = 2000  # The most training rows, and test rows, that a checkpoint is scored on.


@dataclass(frozen=True)
class Trained:
    model: Model
    history: History | None  # None unless one of the spec's outputs shows it.
    result: MlpTrainResult


def run(spec: MlpTrain, context: Context) -> JobOutput:
    context.progress("reading", 0)
    loaded = load_training_data(spec, context)
    try:
        trained = train_model(spec, loaded, context.phase("training", 0, 0.5))
    except DivergenceError as error:
        message = notes.about_divergence(spec, error.step)
        raise InputError(message, "/training/learning_rate") from None
    names = [name for name in spec.outputs if name != MODEL_FILE]
    artifacts, picture_notes = pictures.draw(
        names, trained.model, loaded.dataset, trained.history, spec.view, context.part(0.5, 1)
    )
    artifacts[MODEL_FILE] = write_model(trained.model)
    result = trained.result.model_copy(update={"notes": (*trained.result.notes, *picture_notes)})
    return JobOutput(result, artifacts)


def warm_up() -> None:
    """Compile the trainer and the drawing kernels, by running a tiny job."""
    tiny = {
        "kind": "mlp.train",
        "network": {"hidden": [2]},
        "training": {"steps": 1, "restarts": 0},
        "view": {"width": 160, "height": 120, "frames_per_move": 1},
        "outputs": ["warp.gif"],
    }
    run(MlpTrain.model_validate(tiny), Context())


def load_training_data(spec: MlpTrain, context: Context) -> LoadedData:
    """Load the spec's data, and refuse it if the spec's network cannot be trained on it."""
    loaded = load_data(spec.dataset, spec.seed, context)
    if len(loaded.dataset.classes) < 2:
        raise InputError(
            f'Every row has the class "{loaded.dataset.classes[0]}", so there is nothing to tell '
            "apart. Give rows of at least two classes.",
            "/dataset",
        )
    spec.check_size(loaded.size(), context.limits)
    return loaded


def train_model(spec: MlpTrain, loaded: LoadedData, progress: Progress = no_progress) -> Trained:
    """Train and judge one network, and draw nothing. It may raise `DivergenceError`."""
    train, test = split_data(loaded.dataset, spec)
    best, starts = best_run(train, training_plan(spec, train), progress_between(progress, 0, 0.9))
    check_overflow([best.model], loaded.dataset.points, "/dataset")
    test_score = score(best.model, test, progress_between(progress, 0.9, 0.94)) if test else None
    stretch = max_stretch(best.model, train)
    shape_notes = notes.about_shape(best.model, spec.dataset, best.score, stretch)
    run_notes = [
        *notes.about_training(spec, best, starts, train, test_score, bool(shape_notes)),
        *shape_notes,
    ]
    history = None
    if spec.needs_history():
        history = _sampled_history(best, train, test, progress_between(progress, 0.94, 1))
        if any(len(data.labels) > HISTORY_ROWS for data in (train, test) if data):
            run_notes.append(
                f"The loss curves are measured on {HISTORY_ROWS:,} rows, spread over the data."
            )
    result = MlpTrainResult(
        **shared_fields(best.model, loaded, best.score, stretch, run_notes),
        test_accuracy=test_score.accuracy if test_score else None,
        steps=best.steps,
        starts=starts,
    )
    return Trained(best.model, history, result)


def training_plan(spec: MlpTrain, data: Dataset) -> TrainingPlan:
    network, training = spec.network, spec.training
    widths = (data.points.shape[1], *network.hidden, len(data.classes))
    return TrainingPlan(
        Architecture(widths, network.activations(), network.init),
        GradientDescent(
            training.optimizer,
            training.learning_rate,
            training.batch_size,
            training.l1,
            training.l2,
        ),
        steps=training.steps,
        seed=spec.seed,
        standardize=not isinstance(spec.dataset, BuiltInData),
        early_stop=training.early_stop,
        restarts=training.restarts,
        checkpoints=checkpoint_count(widths) if spec.needs_history() else 0,
    )


def _sampled_history(
    best: Run, train: Dataset, test: Dataset | None, progress: Progress
) -> History:
    train, test = train.sample(HISTORY_ROWS), test.sample(HISTORY_ROWS) if test else None
    for data in filter(None, (train, test)):
        check_overflow(best.checkpoints.values(), data.points, "/dataset")
    return history_of(best, train, test, progress)
