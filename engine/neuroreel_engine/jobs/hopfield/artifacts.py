"""Make the artifacts that a spec asks for."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.drawing.page import Page
from neuroreel_engine.figures.memory.recall_charts import (
    energy_figure,
    errors_figure,
    overlap_figure,
)
from neuroreel_engine.figures.memory.recall_data import ReportData
from neuroreel_engine.figures.memory.rendering import Rendering
from neuroreel_engine.figures.memory.sweep_data import SweepData
from neuroreel_engine.figures.memory.sweep_figure import sweep_overlap_figure
from neuroreel_engine.hopfield.names import RULES_WITHOUT_WEIGHTS, Rule
from neuroreel_engine.jobs.hopfield.results import sweep_csv, sweep_result
from neuroreel_engine.progress import Progress
from neuroreel_engine.specs.outputs import ANIMATION_FORMATS
from neuroreel_engine.specs.view import View

Draw = Callable[[Rendering], bytes]


@dataclass(frozen=True)
class Makers:
    """How to make each artifact. Files go by their whole name, and pictures by their stem."""

    figures: dict[str, Draw]
    files: Mapping[str, Callable[[Progress], bytes]]
    animations: dict[str, Draw] = field(default_factory=dict)


def recall_charts(data: ReportData) -> dict[str, Draw]:
    charts = {"energy": energy_figure, "overlap": overlap_figure, "errors": errors_figure}
    return {name: partial(chart, data) for name, chart in charts.items()}


def sweep_output(
    data: SweepData, animation: Draw, figure: Draw, notes: Sequence[str], context: Context
) -> JobOutput:
    makers = Makers(
        animations={"sweep": animation},
        figures={"sweep": figure, "overlap": partial(sweep_overlap_figure, data)},
        files={"sweep.csv": lambda progress: sweep_csv(data.sweep)},
    )
    artifacts, picture_notes = make_artifacts(data.spec.outputs, makers, data.spec.view, context)
    return JobOutput(sweep_result(data.spec, data.sweep, [*notes, *picture_notes]), artifacts)


def npy_bytes(array: NDArray[Any]) -> bytes:
    np.save(file := io.BytesIO(), array, allow_pickle=False)
    return file.getvalue()


def without_weights(names: list[str], rule: Rule) -> tuple[list[str], list[str]]:
    """Ask for the overlaps if the rule has no weights. Return the names, and a note."""
    if rule not in RULES_WITHOUT_WEIGHTS or not any("weights." in name for name in names):
        return names, []
    note = f'The rule "{rule}" has no weights, so the overlaps are drawn instead.'
    return [name.replace("weights.", "overlaps.") for name in names], [note]


def make_artifacts(
    names: Sequence[str], makers: Makers, view: View, context: Context
) -> tuple[dict[str, bytes], list[str]]:
    """Make each named artifact once. Return them, and the notes about the pictures."""
    check_frames = partial(context.limits.enforce, "max_frames", pointer="/outputs")
    artifacts, notes = {}, []
    for name, progress in context.phases("drawing", list(dict.fromkeys(names))):
        if name in makers.files:
            artifacts[name] = makers.files[name](progress)
            continue
        stem, _, format = name.partition(".")
        pictures = makers.animations if format in ANIMATION_FORMATS else makers.figures
        rendering = Rendering(Page(view), format, progress, check_frames)
        artifacts[name] = pictures[stem](rendering)
        notes += rendering.notes(name)
    return artifacts, notes
