"""`mlp.predict`: predict the classes or values of new points with a trained network."""

from typing import Any

import numpy as np

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.inputs.tables.reader import UnlabeledTable, read_unlabeled
from neuroreel_engine.jobs.csv_output import Coded, write_csv
from neuroreel_engine.jobs.mlp.checks import check_input_count, check_overflow
from neuroreel_engine.jobs.mlp.model_file import class_labels, load_model
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.specs.mlp.jobs import MlpPredict
from neuroreel_engine.specs.mlp.results import LISTED_ROWS, MlpPredictResult

Columns = dict[str, Floats | Coded]


def run(spec: MlpPredict, context: Context) -> JobOutput:
    context.progress("reading", 0)
    model = load_model(spec.model, context)
    table = _load_points(spec, model, context)
    spec.check_size(len(table.rows), model.widths, 0, context.limits)
    check_overflow(model, table.points, "/upload" if spec.upload else "/points")

    progress = context.phase("predicting", 0.3, 0.6)
    progress(0)
    parts = (table.points[rows] for rows in model.row_slices(len(table.points), progress))
    if model.is_regression:
        values = np.concatenate([model.values(points) for points in parts])
        columns: Columns = {"value": values}
        listed: dict[str, Any] = {"values": values[:LISTED_ROWS].tolist()}
    else:
        logits = np.concatenate([model.logits(points) for points in parts])
        predictions = model.decide(logits)
        label_bytes = np.array([len(name.encode()) for name in model.classes])[predictions].sum()
        spec.check_size(len(table.rows), model.widths, int(label_bytes), context.limits)
        columns, listed = _classified(model, logits, predictions)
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


def _classified(
    model: Model, logits: Floats, predictions: Indices
) -> tuple[Columns, dict[str, Any]]:
    """Return the columns of `predictions.csv`, and the fields of the result."""
    classes, probabilities = class_labels(model), model.probabilities(logits)
    by_class = zip(model.classes, probabilities.T.astype(np.float32), strict=True)
    columns: Columns = {"label": Coded(predictions, model.classes)}
    columns |= {f"p({name})": column for name, column in by_class}
    return columns, {
        "labels": [classes[index] for index in predictions[:LISTED_ROWS]],
        "probabilities": probabilities[:LISTED_ROWS].tolist(),
    }


def _load_points(spec: MlpPredict, model: Model, context: Context) -> UnlabeledTable:
    if spec.upload:
        return read_unlabeled(
            context.uploads[spec.upload],
            context.limits,
            count=model.n_features,
            features=spec.features or model.features,
            **spec.table_options(),
        )
    points = np.array(spec.points)
    check_input_count(model, points.shape[1], "/points")
    rows = np.arange(1, len(points) + 1)
    return UnlabeledTable(points, rows, list(model.features or ()), rows_dropped=0, notes=[])
