"""`layers.render`: draw any network from the values that were recorded in its layers."""

from dataclasses import dataclass
from functools import partial
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuroreel_engine.arrays import Bytes, Indices
from neuroreel_engine.context import Context, JobOutput, Upload
from neuroreel_engine.drawing.text import undrawable_notes
from neuroreel_engine.drawing.theme import theme_of
from neuroreel_engine.estimates.warp import DRAWN_ROWS
from neuroreel_engine.figures.explorer.rows import RowDetails
from neuroreel_engine.figures.split_score import SplitScore
from neuroreel_engine.figures.warp.dots import Dots, drawn_rows
from neuroreel_engine.inputs.layers_file import LayersFile, open_layers
from neuroreel_engine.jobs.layers.answers import Answers, read_answers
from neuroreel_engine.jobs.warp import WarpPictures
from neuroreel_engine.layers.activations import Activations
from neuroreel_engine.layers.lattices import interpolate
from neuroreel_engine.phrases import quote, quote_all
from neuroreel_engine.specs.layers import LayersRender, LayersRenderResult
from neuroreel_engine.specs.mlp.data import label_text
from neuroreel_engine.specs.warp_view import WarpView

READING_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class DrawnRows:
    """The drawn rows of a layers file, in the order that they are painted."""

    answers: Answers  # Of all the rows.
    rows: Indices
    activations: Activations
    row_numbers: Indices  # Each row's place in the data that was recorded.
    names: NDArray[Any] | None
    pictures: Bytes | None
    notes: list[str]


def run(spec: LayersRender, context: Context) -> JobOutput:
    drawn = _read_rows(spec, context)
    answers, pictures, artifacts = drawn.answers, _pictures(drawn, spec.view), {}
    for name, progress in context.part(READING_SHARE, 1).phases("drawing", spec.outputs):
        artifacts[name] = pictures.artifact(name, progress)
    layer_names = [layer.name for layer in drawn.activations.layers]
    texts = [*spec.view.texts, *pictures.dots.classes, *layer_names]
    score, unknown = answers.score or SplitScore(None), SplitScore(None)
    accuracy, fit = (unknown, score) if score.is_r2 else (score, unknown)
    result = LayersRenderResult(
        classes=answers.classes,
        rows_used=len(answers.labels),
        rows_drawn=len(drawn.rows),
        accuracy=accuracy.training,
        test_accuracy=accuracy.test,
        r2=fit.training,
        test_r2=fit.test,
        stages=pictures.stages(spec.outputs),
        notes=(*answers.notes, *drawn.notes, *pictures.notes(), *undrawable_notes(texts)),
    )
    return JobOutput(result, artifacts)


def warm_up() -> None:
    """Compile the searches and the embedding, by running a tiny job whose rows have ties."""
    file, labels = BytesIO(), np.arange(40) % 4
    np.savez(file, labels=labels, input=np.repeat(np.eye(4), 20, axis=0)[20:60])
    tiny = {
        "kind": "layers.render",
        "layers": {"upload": "tiny"},
        "view": {"projection": "neighbors"},
        "outputs": ["stages.npz"],
    }
    run(LayersRender.model_validate(tiny), Context({"tiny": Upload("tiny.npz", file.getvalue())}))


def _read_rows(spec: LayersRender, context: Context) -> DrawnRows:
    progress = context.phase("reading", 0, READING_SHARE)
    progress(0)
    upload = context.uploads[spec.layers.upload]
    with open_layers(upload, context.limits) as file:
        widths = [pooling.width for pooling in file.poolings.values()]
        file_bytes = len(upload.data) + file.bytes_to_read(min(file.n_rows, DRAWN_ROWS))
        spec.check_size(file.n_rows, widths, file_bytes, context.limits)
        answers = read_answers(file, context.limits)
        rows, layers = drawn_rows(answers.labels, DRAWN_ROWS), {}
        for number, name in enumerate(file.poolings):
            progress(number / len(widths))
            layers[name] = file.layer(name, rows)
        lattices, names = file.lattices(), file.column("names")
        numbers, units = file.column("row_numbers", "iu"), file.units()
        forward = partial(interpolate, lattices) if lattices else None
        return DrawnRows(
            answers,
            rows,
            Activations.recorded(layers, forward, units),
            rows if numbers is None else numbers[rows].astype(np.intp),
            None if names is None else names[rows].astype(str),
            file.pictures(rows),
            _notes(file, units, len(rows)),
        )


def _pictures(drawn: DrawnRows, view: WarpView) -> WarpPictures:
    answers, rows, theme = drawn.answers, drawn.rows, theme_of(view)
    test, wrong = (
        None if flags is None else flags[rows] for flags in (answers.test, answers.wrong)
    )
    classes = tuple(map(label_text, answers.classes))
    dots = Dots.of(theme, answers.labels[rows], view.names_for(classes), test)
    if answers.targets is not None:
        dots = Dots.of_targets(theme, answers.targets[rows], answers.target_name, test)
    details = partial(_details, drawn, dict(zip(classes, dots.classes, strict=True)))
    numbers, score = drawn.row_numbers, answers.score
    return WarpPictures(drawn.activations, dots, view, numbers, score, wrong, classes, details)


def _details(drawn: DrawnRows, shown_names: dict[str, str]) -> RowDetails:
    answers, rows = drawn.answers, drawn.rows
    predictions = None if answers.predictions is None else answers.predictions[rows].tolist()
    if predictions and answers.targets is None:
        predictions = [shown_names.get(text, text) for text in map(label_text, predictions)]
    has_labels = answers.predictions is None or answers.wrong is not None
    targets = None if answers.target_name == "prediction" else answers.targets
    return RowDetails(
        names=None if drawn.names is None else drawn.names.tolist(),
        predictions=predictions,
        targets=None if targets is None else targets[rows],
        pictures=drawn.pictures,
        has_labels=has_labels,
    )


def _notes(file: LayersFile, units: dict[str, int], n_drawn: int) -> list[str]:
    notes = [
        f"{quote(name)} is averaged from {' × '.join(map(str, pooling.shape))} values a row "
        f"to {' × '.join(map(str, pooling.pooled))}."
        for name, pooling in file.poolings.items()
        if pooling.pooled != pooling.shape
    ]
    if reduced := [name for name, each in file.poolings.items() if units[name] > each.units]:
        notes.append(
            f"The values of {quote_all(reduced)} were reduced to fewer as they were recorded. "
            'The captions count the network\'s units, and "stages" the values that were drawn.'
        )
    if n_drawn < (total := max(file.count("total_rows") or 0, file.n_rows)):
        notes.append(f"The pictures show a sample: {n_drawn:,} of the {total:,} rows.")
    return notes
