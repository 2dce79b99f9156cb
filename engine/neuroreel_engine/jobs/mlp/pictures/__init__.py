"""Turns a model, its data and its history into what the figures take, and draws them."""

from collections.abc import Sequence
from math import dist

from neuroreel_engine.context import Context
from neuroreel_engine.drawing.text import undrawable_notes
from neuroreel_engine.jobs.mlp.pictures.model_pictures import ModelPictures
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.mlp.training import History
from neuroreel_engine.phrases import quote
from neuroreel_engine.specs.warp_view import WarpView

LEAST_CONTRAST = 45  # A color nearer than this to the background, in RGB, is hard to see.


def draw(
    names: Sequence[str],
    model: Model,
    dataset: Dataset,
    history: History | None,
    view: WarpView,
    context: Context,
) -> tuple[dict[str, bytes], list[str]]:
    """Return the artifacts of these names, and notes on what they leave out."""
    if not names:
        return {}, []
    pictures, artifacts = ModelPictures(model, dataset, history, view), {}
    for number, name in enumerate(names):
        progress = context.phase("drawing", number / len(names), (number + 1) / len(names))
        progress(0)
        artifacts[name] = pictures.artifact(name, progress)
    return artifacts, _notes(pictures)


def _notes(pictures: ModelPictures) -> list[str]:
    model, view, n_rows = pictures.model, pictures.view, len(pictures.dataset.labels)
    notes = undrawable_notes([view.title, *model.classes, *(model.features or ())[:2]])
    for name, color in zip(model.classes, pictures.dots.colors, strict=True):
        if dist(color, pictures.page.theme.background) < LEAST_CONTRAST:
            notes.append(f'The color of {quote(name)} is lost on the "{view.theme}" theme.')
    if len(pictures.rows) < n_rows:
        notes.append(
            f"The pictures show {len(pictures.rows):,} of the {n_rows:,} rows, "
            "sampled from each class in proportion."
        )
    return notes
