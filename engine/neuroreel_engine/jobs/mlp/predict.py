"""`mlp.predict`: classify new points with a trained network."""

import numpy as np

from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.inputs.tables.reader import UnlabeledTable, read_unlabeled
from neuroreel_engine.jobs.csv_output import Coded, write_csv
from neuroreel_engine.jobs.mlp.checks import check_input_count, check_overflow
from neuroreel_engine.jobs.mlp.model_file import class_labels, load_model
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.specs.mlp.jobs import MlpPredict
from neuroreel_engine.specs.mlp.results import LISTED_ROWS, MlpPredictResult


def run(spec: MlpPredict, context: Context) -> JobOutput:
    context.progress("reading", 0)
    model = load_model(spec.model, context)
    table = _load_points(spec, model, context)
    check_overflow([model], table.points, "/upload" if spec.upload else "/points")

    progress = context.phase("predicting", 0.3, 0.6)
    progress(0)
    slices = model.row_slices(len(table.points), progress)
    logits = np.concatenate([model.logits(table.points[rows]) for rows in slices])
    predictions, probabilities = model.decide(logits), model.probabilities(logits)
    artifacts = {}
    if spec.outputs:
        context.progress("writing", 0.6)
        columns = zip(model.classes, probabilities.T.astype(np.float32), strict=True)
        artifacts["predictions.csv"] = write_csv(
            {
                "row": table.rows,
                "label": Coded(predictions, model.classes),
                **{f"p({name})": column for name, column in columns},
            }
        )
    classes = class_labels(model)
    result = MlpPredictResult(
        classes=classes,
        features=tuple(table.features) or None,
        rows_used=len(table.rows),
        rows_dropped=table.rows_dropped,
        notes=tuple(table.notes),
        rows=table.rows[:LISTED_ROWS].tolist(),
        labels=tuple(classes[index] for index in predictions[:LISTED_ROWS]),
        probabilities=probabilities[:LISTED_ROWS].tolist(),
    )
    return JobOutput(result, artifacts)


def _load_points(spec: MlpPredict, model: Model, context: Context) -> UnlabeledTable:
    if spec.upload:
        return read_unlabeled(
            context.uploads[spec.upload],
            context.limits,
            count=model.widths[0],
            features=spec.features or model.features,
            **spec.table_options(),
        )
    points = np.array(spec.points)
    check_input_count(model, points.shape[1], "/points")
    rows = np.arange(1, len(points) + 1)
    return UnlabeledTable(points, rows, list(model.features or ()), rows_dropped=0, notes=[])
