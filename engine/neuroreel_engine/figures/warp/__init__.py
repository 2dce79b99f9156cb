"""Pictures of a network: how its layers bend space, what it decides, and how it learned."""

from collections.abc import Sequence
from math import dist

from neuroreel_engine.context import Context
from neuroreel_engine.drawing.text import undrawable_notes
from neuroreel_engine.figures.warp.arrays import save_stages
from neuroreel_engine.figures.warp.curves import draw_loss
from neuroreel_engine.figures.warp.learning import draw_training
from neuroreel_engine.figures.warp.plane import draw_boundary
from neuroreel_engine.figures.warp.strip import draw_stages
from neuroreel_engine.figures.warp.subject import Subject
from neuroreel_engine.figures.warp.units import draw_units
from neuroreel_engine.figures.warp.warp import draw_warp
from neuroreel_engine.mlp.datasets import Dataset
from neuroreel_engine.mlp.model import Model
from neuroreel_engine.mlp.training import History
from neuroreel_engine.phrases import quote
from neuroreel_engine.specs.mlp.jobs import WarpView

INVISIBLE = 45  # a color this near the ground's, in RGB
OF_THE_MODEL = {
    "warp": draw_warp,
    "stages": draw_stages,
    "boundary": draw_boundary,
    "units": draw_units,
}
OF_THE_HISTORY = {"training": draw_training, "loss": draw_loss}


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
    subject, artifacts = Subject.of(model, dataset, view), {}
    for number, name in enumerate(names):
        part = context.part(number / len(names), (number + 1) / len(names))
        artifacts[name] = _artifact(name, subject, history, part)
    notes = undrawable_notes([view.title, *model.classes, *(model.features or ())[:2]])
    for name, color in zip(model.classes, subject.colors, strict=True):
        if dist(color, subject.page.theme.ground) < INVISIBLE:
            notes.append(f'The color of {quote(name)} is lost on the "{view.theme}" theme.')
    if len(subject.rows) < len(dataset.labels):
        notes.append(
            f"The pictures show {len(subject.rows):,} of the {len(dataset.labels):,} rows, "
            "sampled from each class in proportion."
        )
    return artifacts, notes


def _artifact(name: str, subject: Subject, history: History | None, context: Context) -> bytes:
    stem, format = name.split(".")
    context.progress("drawing", 0)
    if format == "npz":
        return save_stages(subject)
    if history and stem in OF_THE_HISTORY:
        return OF_THE_HISTORY[stem](format, subject, history, context)
    return OF_THE_MODEL[stem](format, subject, context)
