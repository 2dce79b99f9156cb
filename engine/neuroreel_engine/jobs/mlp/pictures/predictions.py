"""The panels of what a classifier predicts at each checkpoint. A still figure has just one."""

from collections.abc import Sequence
from dataclasses import replace

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.figures.training.confusion import confusion_panel, count_pairs
from neuroreel_engine.figures.training.decisions import (
    Decisions,
    confidence_levels,
    decisions_panel,
)
from neuroreel_engine.figures.training.panel import Panel
from neuroreel_engine.figures.warp.dots import Dots
from neuroreel_engine.jobs.mlp.pictures.planes import InputPlane
from neuroreel_engine.mlp.compiled.forward import QuickModel
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.phrases import counted, percent

MOST_ROWS_COUNTED = 2000  # In each frame of a moving confusion matrix.


def regions_panel(
    page: Page,
    models: Sequence[Model],
    drawn: Dataset,
    dots: Dots,
    plane: InputPlane,
    n_classes: int,
    still: bool,
) -> Panel:
    """On a slice, the caption says how many rows lie in the region of their own prediction.

    `n_classes` counts those of the whole figure.
    """

    def decide(checkpoint: int, positions: Floats) -> Decisions:
        return plane.decisions(models[checkpoint], positions, still)

    def caveat(checkpoint: int) -> str:
        share = plane.faithfulness(models[checkpoint], drawn.points).share
        return f"true for {percent(share)} of rows"

    levels, n_features = confidence_levels(n_classes) if still else 1, models[0].n_features
    panel = decisions_panel(page, plane.plane, dots, decide, still, levels)
    if n_features <= 2:
        return panel
    return replace(panel, subject=f"a slice of {n_features:,} features", caveat=caveat)


def confusion_panels(
    page: Page, models: Sequence[Model], dataset: Dataset, dots: Dots, still: bool
) -> list[Panel]:
    """Return the matrix of the training rows, and that of any test rows."""

    def panel(data: Dataset, name: str) -> Panel:
        sample = data if still else data.sample(MOST_ROWS_COUNTED)
        n_counted, n_rows = len(sample.labels), len(data.labels)
        name = f"{n_counted:,} of " * (n_counted < n_rows) + counted(n_rows, name)

        def counts_at(checkpoint: int) -> Indices:
            model = models[checkpoint] if still else QuickModel.of(models[checkpoint])
            predictions = model.predict(sample.points)
            return count_pairs(sample.labels, predictions, len(data.classes))

        return confusion_panel(page, dots, counts_at, name)

    if test := dataset.test_rows():
        return [panel(dataset.training_rows(), "training row"), panel(test, "test row")]
    return [panel(dataset, "row")]
