"""The three jobs of the warp studio: train, render and predict."""

from functools import partial
from typing import Any

import numpy as np

from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.errors import InputError
from neuroreel_engine.figures import warp as pictures
from neuroreel_engine.inputs.tables.reader import UnlabeledTable, read_unlabeled
from neuroreel_engine.jobs.csv_output import Coded, write_csv
from neuroreel_engine.jobs.mlp import notes
from neuroreel_engine.jobs.mlp.sources import (
    LoadedData,
    check_inputs,
    load_data,
    load_data_for,
    load_model,
)
from neuroreel_engine.mlp.evaluation import Score, check_range, max_stretch, score
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.mlp.streams import Stream
from neuroreel_engine.mlp.training import CURVE_ROWS, Experiment, History, history_of
from neuroreel_engine.specs.mlp.data import UploadedData
from neuroreel_engine.specs.mlp.jobs import (
    LISTED_ROWS,
    MlpPredict,
    MlpPredictResult,
    MlpRender,
    MlpRenderResult,
    MlpTrain,
    MlpTrainResult,
)

MODEL_FILE = "model.json"


def train(spec: MlpTrain, context: Context) -> JobOutput:
    context.progress("reading", 0)
    loaded = load_data(spec.dataset, spec.seed, context)
    if len(loaded.dataset.classes) < 2:
        raise InputError(
            f'Every row has the class "{loaded.dataset.classes[0]}", so there is nothing to tell '
            "apart. Give rows of at least two classes.",
            "/dataset",
        )
    spec.check_size(loaded.size(), context.limits)
    data, test = loaded.dataset.split(spec.training.test_share, Stream.SPLIT.of(spec.seed))

    record = spec.needs_history()
    run, starts = Experiment(spec, data).best_run(record, context.part(0, 0.45))
    check_range(run.model, loaded.dataset.points, "/dataset")
    testing = partial(context.part(0.45, 0.47).progress, "training")
    test_score = score(run.model, test, testing) if test else None
    stretch = max_stretch(run.model, data)
    shape = notes.about_shape(run.model, spec.dataset, run.score, stretch)
    remarks = [*notes.about_training(spec, run, starts, data, test_score, bool(shape)), *shape]

    history = None
    if record:
        history = history_of(run, data, test, context.part(0.47, 0.5))
        if len(data.labels) > CURVE_ROWS or (test and len(test.labels) > CURVE_ROWS):
            remarks.append(
                f"The loss curves are measured on {CURVE_ROWS:,} rows, spread over the data."
            )
    artifacts, drawn = _draw(spec, run.model, loaded, history, context.part(0.5, 1))
    result = MlpTrainResult(
        **_summary(run.model, loaded, run.score, stretch, remarks + drawn),
        test_accuracy=test_score.accuracy if test_score else None,
        steps=run.steps,
        starts=starts,
    )
    return JobOutput(result, {**artifacts, MODEL_FILE: run.model.to_json()})


def render(spec: MlpRender, context: Context) -> JobOutput:
    context.progress("reading", 0)
    model = load_model(spec.model, context)
    if spec.dataset:
        source = spec.dataset
        loaded = load_data_for(model, source, spec.seed, context)
        data = loaded.dataset
    else:
        job = _job_with_data(spec, context)
        source = job.dataset
        loaded = load_data(source, job.seed, context)
        data, _ = loaded.dataset.split(job.training.test_share, Stream.SPLIT.of(job.seed))
    spec.check_size(loaded.size(), model.widths, context.limits)
    check_range(model, loaded.dataset.points, "/dataset")

    fit = score(model, data, partial(context.part(0, 0.05).progress, "predicting"))
    stretch = max_stretch(model, data)
    artifacts, drawn = _draw(spec, model, loaded, None, context.part(0.05, 1))
    if MODEL_FILE in spec.outputs:
        artifacts[MODEL_FILE] = model.to_json()
    remarks = notes.about_shape(model, source, fit, stretch) + drawn
    return JobOutput(MlpRenderResult(**_summary(model, loaded, fit, stretch, remarks)), artifacts)


def predict(spec: MlpPredict, context: Context) -> JobOutput:
    context.progress("reading", 0)
    model = load_model(spec.model, context)
    if spec.upload:
        table = read_unlabeled(
            context.uploads[spec.upload],
            context.limits,
            count=model.widths[0],
            features=spec.features or model.features,
            **spec.reading(),
        )
    else:
        points = np.array(spec.points)
        check_inputs(model, points.shape[1], "/points")
        rows = np.arange(1, len(points) + 1)
        table = UnlabeledTable(points, rows, list(model.features or ()), rows_dropped=0, notes=[])
    check_range(model, table.points, "/upload" if spec.upload else "/points")

    predicting = partial(context.part(0.3, 0.6).progress, "predicting")
    predicting(0)
    blocks = model.slices(len(table.points), predicting)
    logits = np.concatenate([model.logits(table.points[block]) for block in blocks])
    winners, probabilities = model.decide(logits), model.probabilities(logits)
    artifacts = {}
    if spec.outputs:
        context.progress("writing", 0.6)
        chances = zip(model.classes, probabilities.T.astype(np.float32), strict=True)
        artifacts["predictions.csv"] = write_csv(
            {
                "row": table.rows,
                "label": Coded(winners, model.classes),
                **{f"p({name})": column for name, column in chances},
            }
        )
    labels = model.labels
    result = MlpPredictResult(
        classes=labels,
        features=tuple(table.features) or None,
        rows_used=len(table.rows),
        rows_dropped=table.rows_dropped,
        notes=tuple(table.notes),
        rows=table.rows[:LISTED_ROWS].tolist(),
        labels=tuple(labels[index] for index in winners[:LISTED_ROWS]),
        probabilities=probabilities[:LISTED_ROWS].tolist(),
    )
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
    train(MlpTrain.model_validate(tiny), Context())


def _job_with_data(spec: MlpRender, context: Context) -> MlpTrain:
    job = context.jobs[str(spec.model)].spec
    assert isinstance(job, MlpTrain)
    if isinstance(job.dataset, UploadedData) and job.dataset.upload not in context.uploads:
        raise InputError(
            "The table that this model was trained on has been deleted. Upload it again, and name "
            'it in "dataset".',
            "/dataset",
        )
    return job


def _draw(
    spec: MlpTrain | MlpRender,
    model: Model,
    loaded: LoadedData,
    history: History | None,
    context: Context,
) -> tuple[dict[str, bytes], list[str]]:
    names = [name for name in spec.outputs if name != MODEL_FILE]
    return pictures.draw(names, model, loaded.dataset, history, spec.view, context)


def _summary(
    model: Model, loaded: LoadedData, fit: Score, stretch: float, remarks: list[str]
) -> dict[str, Any]:
    """Return the fields that the results of training and of rendering share."""
    return {
        "classes": model.labels,
        "features": loaded.dataset.features,
        "label": loaded.label,
        "rows_used": len(loaded.dataset.labels),
        "rows_dropped": loaded.rows_dropped,
        "verdict": "separated" if fit.separated else "not_separated",
        "accuracy": fit.accuracy,
        "loss": fit.loss,
        "max_stretch": stretch,
        "notes": (*loaded.notes, *notes.about_rare_classes(model, fit), *remarks),
    }
