"""Turns a model, its data and its history into what the figures take, and draws them."""

from collections.abc import Sequence
from math import dist

from neuroreel_engine.context import Context
from neuroreel_engine.drawing.text import undrawable_notes
from neuroreel_engine.jobs.mlp.pictures.comparison import ComparisonPictures, TrainedRun
from neuroreel_engine.jobs.mlp.pictures.model_pictures import ModelPictures
from neuroreel_engine.jobs.warp import is_warp_output
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.evaluation import Scores
from neuroreel_engine.mlp.history import History
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.phrases import quote
from neuroreel_engine.specs.layers import StageResult
from neuroreel_engine.specs.warp_view import WarpView

LEAST_CONTRAST = 45  # A color nearer than this to the background, in RGB, is hard to see.


def draw(
    names: Sequence[str],
    model: Model,
    dataset: Dataset,
    history: History | None,
    view: WarpView,
    context: Context,
    scores: Scores | None = None,
) -> tuple[dict[str, bytes], list[str], tuple[StageResult, ...]]:
    """Return the artifacts of these names, notes on what they leave out, and a warp's stages."""
    if not names:
        return {}, [], ()
    pictures = ModelPictures(model, dataset, history, view, scores)
    artifacts, notes = _artifacts(pictures, names, context), _notes([pictures])
    if not any(map(is_warp_output, names)):
        return artifacts, notes, ()
    warp = pictures.warp_pictures
    return artifacts, notes + warp.notes(), warp.stages(names)


def draw_runs(
    names: Sequence[str], runs: Sequence[TrainedRun], view: WarpView, context: Context
) -> tuple[dict[str, bytes], list[str], list[tuple[StageResult, ...]]]:
    """Return the artifacts of a comparison, notes on them, and the stages of each run's warp."""
    if not names:
        return {}, [], [()] * len(runs)
    pictures = ComparisonPictures(runs, view)
    artifacts, has_warp = _artifacts(pictures, names, context), any(map(is_warp_output, names))
    stages = [
        each.warp_pictures.stages(names) if has_warp and not run.diverged_at else ()
        for run, each in zip(runs, pictures.each, strict=True)
    ]
    return artifacts, _notes(pictures.each, *(run.name for run in runs)), stages


def _artifacts(
    pictures: ModelPictures | ComparisonPictures, names: Sequence[str], context: Context
) -> dict[str, bytes]:
    phases = context.phases("drawing", names)
    return {name: pictures.artifact(name, progress) for name, progress in phases}


def _notes(runs: Sequence[ModelPictures], *texts: str) -> list[str]:
    names = [name for run in runs for name in (*run.dots.classes, *(run.model.features or ())[:8])]
    notes = undrawable_notes([*runs[0].view.texts, *names, *texts])
    return notes + list(dict.fromkeys(note for run in runs for note in _notes_on_dots(run)))


def _notes_on_dots(pictures: ModelPictures) -> list[str]:
    notes, view, n_rows = [], pictures.view, len(pictures.dataset.labels)
    for name, color in zip(pictures.dots.classes, pictures.dots.colors, strict=False):
        if dist(color, pictures.page.theme.background) < LEAST_CONTRAST:
            notes.append(f'The color of {quote(name)} is lost on the "{view.theme}" theme.')
    if len(pictures.rows) < n_rows:
        how = "" if pictures.model.is_regression else ", sampled from each class in proportion"
        notes.append(f"The pictures show {len(pictures.rows):,} of the {n_rows:,} rows{how}.")
    return notes
