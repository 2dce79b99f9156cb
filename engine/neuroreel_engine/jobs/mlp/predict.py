"""`mlp.predict`: predict the classes or values of new points with a trained network."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from neuroreel_engine.arrays import Floats
from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.inputs.tables.reader import UnlabeledTable, read_unlabeled
from neuroreel_engine.jobs.csv_output import Coded, write_csv
from neuroreel_engine.jobs.mlp.checks import check_overflow
from neuroreel_engine.jobs.mlp.inline_points import read_inline_points
from neuroreel_engine.jobs.mlp.model_file import class_labels, load_model
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.specs.mlp.jobs import MlpPredict
from neuroreel_engine.specs.mlp.results import LISTED_ROWS, MlpPredictResult

Columns = dict[str, Floats | Coded]
# The columns of `predictions.csv`, and the fields of the result.
Predictions = tuple[Columns, dict[str, Any]]


def run(spec: MlpPredict, context: Context) -> JobOutput:
    context.progress("reading", 0)
    model = load_model(spec.model, context)
    table = _load_points(spec, model, context)
    spec.check_size(len(table.rows), model.widths, 0, context.limits)
    check_overflow(model, table.points, "/upload" if spec.upload else "/points")

    progress = context.phase("predicting", 0.3, 0.6)
    progress(0)
    parts = model.row_slices(len(table.points), progress)
    columns, listed = (_values if model.is_regression else _classes)(model, table.points, parts)
    if isinstance(labels := columns.get("label"), Coded):
        label_bytes = np.array([len(name.encode()) for name in labels.names])[labels.indices].sum()
        spec.check_size(len(table.rows), model.widths, int(label_bytes), context.limits)
    artifacts = {}
    if spec.outputs:
        context.progress("writing", 0.6)
        artifacts["predictions.csv"] = write_csv({"row": table.rows, **columns})
    result = MlpPredictResult(
        classes=class_labels(model),
        features=tuple(table.features) or None,
        rows_used=len(table.rows),
        rows_dropped=table.rows_dropped,
        notes=tuple(table.notes),
        rows=table.rows[:LISTED_ROWS].tolist(),
        **listed,
    )
    return JobOutput(result, artifacts)


def _values(model: Model, points: Floats, parts: Iterable[slice]) -> Predictions:
    values = np.concatenate([model.values(points[rows]) for rows in parts])
    return {"value": values}, {"values": values[:LISTED_ROWS].tolist()}


def _classes(model: Model, points: Floats, parts: Iterable[slice]) -> Predictions:
    predictions = np.empty(len(points), np.intp)
    by_class = np.empty((len(model.classes), len(points)), np.float32)
    listed: list[list[float]] = []
    for rows in parts:  # Only one part at a time is held in float64.
        logits = model.logits(points[rows])
        probabilities = model.probabilities(logits)
        predictions[rows], by_class[:, rows] = model.decide(logits), probabilities.T
        listed += probabilities[: LISTED_ROWS - len(listed)].tolist()
    columns: Columns = {"label": Coded(predictions, model.classes)}
    columns |= {f"p({name})": row for name, row in zip(model.classes, by_class, strict=True)}
    classes = class_labels(model)
    labels = [classes[index] for index in predictions[:LISTED_ROWS]]
    return columns, {"labels": labels, "probabilities": listed}


def _load_points(spec: MlpPredict, model: Model, context: Context) -> UnlabeledTable:
    if spec.upload:
        return read_unlabeled(
            context.uploads[spec.upload],
            context.limits,
            model,
            spec.features,
            **spec.table_options(),
        )
    assert spec.points
    spec.check_size(len(spec.points), model.widths, 0, context.limits)  # One word is many inputs.
    points = read_inline_points(spec.points, model)
    rows = np.arange(1, len(points) + 1)
    return UnlabeledTable(points, rows, list(model.features or ()), rows_dropped=0, notes=[])
