"""What the results of training and of rendering share."""

from collections.abc import Sequence
from typing import Any

from neuroreel_engine.jobs.mlp.data import LoadedData
from neuroreel_engine.jobs.mlp.model_file import class_labels
from neuroreel_engine.jobs.mlp.notes import about_rare_classes
from neuroreel_engine.mlp.evaluation import Score
from neuroreel_engine.mlp.model import Model


def shared_fields(
    model: Model, loaded: LoadedData, score: Score, stretch: float, more_notes: Sequence[str]
) -> dict[str, Any]:
    """Return the fields of `MlpRenderResult`, which `MlpTrainResult` extends."""
    return {
        "classes": class_labels(model),
        "features": loaded.dataset.features,
        "label": loaded.label,
        "rows_used": len(loaded.dataset.labels),
        "rows_dropped": loaded.rows_dropped,
        "verdict": "separated" if score.separated else "not_separated",
        "accuracy": score.accuracy,
        "loss": score.loss,
        "max_stretch": stretch,
        "notes": (*loaded.notes, *about_rare_classes(model, score), *more_notes),
    }
