"""What the results of training and of rendering share."""

import math
from collections.abc import Sequence
from typing import Any

from neuroreel_engine.jobs.mlp.data import LoadedData
from neuroreel_engine.jobs.mlp.model_file import class_labels
from neuroreel_engine.mlp.evaluation import Score, Tally
from neuroreel_engine.mlp.model import Model


def shared_fields(
    model: Model,
    loaded: LoadedData,
    training: Score,
    test: Score | None,
    stretch: float,
    more_notes: Sequence[str],
) -> dict[str, Any]:
    """Return the fields of `MlpRenderResult`, which `MlpTrainResult` extends."""
    success = "fitted" if model.is_regression else "separated"
    return {
        "classes": class_labels(model),
        "features": loaded.dataset.features,
        "target" if model.is_regression else "label": loaded.label,
        "rows_used": len(loaded.dataset.labels),
        "rows_dropped": loaded.rows_dropped,
        "verdict": success if training.succeeded else f"not_{success}",
        "loss": training.loss,
        **_figures(training, ""),
        **(_figures(test, "test_") if test else {}),
        "max_stretch": stretch,
        "notes": (*loaded.notes, *more_notes),
    }


def _figures(score: Score, prefix: str) -> dict[str, float | None]:
    if isinstance(score, Tally):
        return {f"{prefix}accuracy": score.accuracy}
    return {
        f"{prefix}rmse": score.rmse,
        f"{prefix}r2": score.r2 if math.isfinite(score.r2) else None,
    }
