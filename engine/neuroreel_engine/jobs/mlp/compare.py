"""`mlp.compare`: train several networks and draw them side by side."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.errors import InputError
from neuroreel_engine.jobs.csv_output import Coded, write_csv
from neuroreel_engine.jobs.mlp import notes, pictures
from neuroreel_engine.jobs.mlp.data import LoadedData
from neuroreel_engine.jobs.mlp.history_file import HISTORY_FILE, history_columns
from neuroreel_engine.jobs.mlp.model_file import class_labels
from neuroreel_engine.jobs.mlp.pictures.comparison import TrainedRun, all_classes
from neuroreel_engine.jobs.mlp.train import (
    load_training_data,
    sampled_history,
    train_model,
    training_plan,
    with_test_rows,
)
from neuroreel_engine.mlp.history import history_of
from neuroreel_engine.mlp.training import DivergenceError, best_run
from neuroreel_engine.progress import Progress
from neuroreel_engine.specs.mlp.compare import MlpCompare, MlpCompareResult, RunResult
from neuroreel_engine.specs.mlp.jobs import MlpTrain


def run(spec: MlpCompare, context: Context) -> JobOutput:
    context.progress("reading", 0)
    runs, results, share = [], [], 0.5 / len(spec.runs)
    for index, loaded in enumerate(_load_all(spec, context)):
        progress = context.phase("training", index * share, (index + 1) * share)
        try:
            trained, result = _train_run(spec.runs[index].name, spec.alone(index), loaded, progress)
        except InputError as error:
            raise spec.blame(index, error) from None
        runs.append(trained)
        results.append(result)
    names = [name for name in spec.outputs if name != HISTORY_FILE]
    artifacts, picture_notes, stages = pictures.draw_runs(
        names, runs, spec.view, context.part(0.5, 1)
    )
    results = [
        result.model_copy(update={"stages": own})
        for result, own in zip(results, stages, strict=True)
    ]
    if HISTORY_FILE in spec.outputs:
        artifacts[HISTORY_FILE] = _history_file(runs)
    return JobOutput(MlpCompareResult(runs=tuple(results), notes=tuple(picture_notes)), artifacts)


def _load_all(spec: MlpCompare, context: Context) -> list[LoadedData]:
    """Read and check every run's data before any run is trained."""
    known: dict[object, LoadedData] = {}
    loaded: list[LoadedData] = []
    for index in range(len(spec.runs)):
        alone, key = spec.alone(index), spec.data_key(index)
        try:
            if key not in known:
                known[key] = load_training_data(alone, context)
            alone.check_size(known[key].size(), context.limits)
        except InputError as error:
            raise spec.blame(index, error) from None
        loaded.append(known[key])
        spec.check_sizes([each.size() for each in loaded], context.limits)
    classes = all_classes(each.dataset for each in loaded)
    context.limits.enforce("max_classes", len(classes), "/runs")
    spec.view.names_for(classes)
    return loaded


def _train_run(
    name: str, spec: MlpTrain, loaded: LoadedData, progress: Progress
) -> tuple[TrainedRun, RunResult]:
    try:
        trained = train_model(spec, loaded, progress)
    except DivergenceError as error:
        return _diverged(name, spec, loaded, error)
    result = RunResult(name=name, diverged=False, **dict(trained.result))
    drawn = TrainedRun(name, trained.model, trained.dataset, trained.history, scores=trained.scores)
    return drawn, result


def _diverged(
    name: str, spec: MlpTrain, loaded: LoadedData, error: DivergenceError
) -> tuple[TrainedRun, RunResult]:
    dataset = with_test_rows(loaded.dataset, spec)
    train, history = dataset.training_rows(), None
    model = best_run(train, replace(training_plan(spec, train), steps=0, early_stop=False))[0].model
    if spec.needs_history():
        earlier = {step: each for step, each in error.checkpoints.items() if step < error.step}
        history = sampled_history(earlier, dataset)
        if not history.snapshots:  # Even its first weights were too large to be safe.
            history = history_of({0: model}, train, dataset.test_rows())
    result = RunResult(
        name=name,
        diverged=True,
        classes=class_labels(model),
        features=dataset.features,
        label=None if model.is_regression else loaded.label,
        target=loaded.label if model.is_regression else None,
        rows_used=len(dataset.labels),
        rows_dropped=loaded.rows_dropped,
        verdict="not_fitted" if model.is_regression else "not_separated",
        loss=None,
        max_stretch=None,
        steps=error.step,
        starts=error.start + 1,
        notes=(*loaded.notes, notes.about_divergence(spec, error.step)),
    )
    return TrainedRun(name, model, dataset, history, error.step), result


def _history_file(runs: Sequence[TrainedRun]) -> bytes:
    """Put the runs' rows below each other. A run without test rows leaves those cells empty."""
    tables = [history_columns(run.history) for run in runs if run.history]
    counts = [len(table["step"]) for table in tables]
    columns = {
        header: np.concatenate(
            [table.get(header, np.full(len(table["step"]), np.nan)) for table in tables]
        )
        for header in max(tables, key=len)
    }
    names = Coded(np.repeat(np.arange(len(runs)), counts), [run.name for run in runs])
    return write_csv({"run": names, **columns})
