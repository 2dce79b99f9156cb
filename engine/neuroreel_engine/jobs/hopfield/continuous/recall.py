"""`hopfield.recall`, for gray and color pictures."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.figures.memory.captions import continuous_facts, setting_facts
from neuroreel_engine.figures.memory.continuous import recall_figures as figures
from neuroreel_engine.figures.memory.continuous.recall_animation import recall_animation
from neuroreel_engine.figures.memory.continuous.recall_data import RecallData
from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory
from neuroreel_engine.hopfield.continuous.pictures import PictureCues
from neuroreel_engine.hopfield.continuous.recall import Recalled, recall_pictures
from neuroreel_engine.hopfield.outcomes import OUTCOMES, Outcomes
from neuroreel_engine.hopfield.recall import Report
from neuroreel_engine.jobs.hopfield.artifacts import (
    Makers,
    make_artifacts,
    npy_bytes,
    recall_charts,
)
from neuroreel_engine.jobs.hopfield.continuous.cues import load_cues
from neuroreel_engine.jobs.hopfield.notes import continuous_notes
from neuroreel_engine.jobs.hopfield.patterns import Notes
from neuroreel_engine.jobs.hopfield.results import recall_result, recalls_csv
from neuroreel_engine.specs.hopfield.cues import OwnCues
from neuroreel_engine.specs.hopfield.jobs import HopfieldRecall
from neuroreel_engine.specs.hopfield.results import Weight


def run(spec: HopfieldRecall, memory: ContinuousMemory, read: Notes, context: Context) -> JobOutput:
    pictures, max_steps = memory.pictures, spec.dynamics.max_steps
    cues, cue_notes = load_cues(spec, memory, context.part(0.2, 0.25))
    states = np.empty_like(cues.values) if "states.npy" in spec.outputs else None
    endings = recall_pictures(
        memory, cues, max_steps, context.phase("recalling", 0.25, 0.6), states
    )
    names = spec.view.names_for(pictures.labels)
    renamed = dict(zip(pictures.labels, names, strict=True))
    named_cues = replace(cues, labels=[renamed.get(label, label) for label in cues.labels])
    report = _report(pictures.labels, cues, endings)
    data = RecallData(
        replace(report, labels=names, cue_label=named_cues.labels.__getitem__),
        setting_facts(spec, pictures)[1:],
        continuous_facts(memory.similarity, memory.beta),
        replace(memory, pictures=replace(pictures, labels=names)),
        named_cues,
        endings,
        max_steps,
    )
    makers = Makers(
        animations={"recall": partial(recall_animation, data)},
        figures={
            "recall": partial(figures.recall_figure, data),
            "steps": partial(figures.steps_figure, data),
            **recall_charts(data),
        },
        files={
            "recalls.csv": partial(recalls_csv, report),
            "states.npy": lambda progress: npy_bytes(np.asarray(states)),
        },
    )
    artifacts, picture_notes = make_artifacts(spec.outputs, makers, spec.view, context.part(0.6, 1))
    advice = continuous_notes(memory, report, isinstance(spec.cues, OwnCues))
    notes = [*advice, *read, *cue_notes, *picture_notes]

    def weights(cue: int) -> dict[str, Any]:
        return {
            "weights": [
                Weight(pattern=at, label=pictures.labels[at], weight=round(weight, 6))
                for at, weight in endings[cue].heaviest.items()
            ]
        }

    return JobOutput(recall_result(memory, report, weights, notes), artifacts)


def _report(labels: Sequence[str], cues: PictureCues, endings: list[Recalled]) -> Report:
    rows = [
        (OUTCOMES.index(end.outcome), end.nearest, end.target, end.wrong_units, end.overlap)
        for end in endings
    ]
    return Report(
        labels,
        cues.labels.__getitem__,
        cues.sources,
        cues.has_answers,
        Outcomes(*map(np.array, zip(*rows, strict=True))),
        lambda cue: np.array(endings[cue].energies),
        lambda chosen, progress: [np.round(endings[cue].overlaps, 6) for cue in chosen],
    )
