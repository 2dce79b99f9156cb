"""`hopfield.recall`, for gray and color pictures."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.figures.memory.captions import setting_facts
from neuroreel_engine.figures.memory.continuous import recall_figures as figures
from neuroreel_engine.figures.memory.continuous.recall_animation import recall_animation
from neuroreel_engine.figures.memory.continuous.recall_data import RecallData
from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory
from neuroreel_engine.hopfield.continuous.pictures import PictureCues
from neuroreel_engine.hopfield.continuous.recall import Recalled, recall_pictures
from neuroreel_engine.hopfield.names import Outcome
from neuroreel_engine.hopfield.outcomes import OUTCOMES, SUCCESSES
from neuroreel_engine.jobs.csv_output import write_csv
from neuroreel_engine.jobs.hopfield.artifacts import Makers, make_artifacts
from neuroreel_engine.jobs.hopfield.continuous.cues import load_cues
from neuroreel_engine.jobs.hopfield.memory_file import npy_bytes
from neuroreel_engine.jobs.hopfield.notes import continuous_notes
from neuroreel_engine.jobs.hopfield.patterns import Notes
from neuroreel_engine.specs.hopfield.jobs import HopfieldRecall
from neuroreel_engine.specs.hopfield.results import LISTED, HopfieldRecallResult, Recall, Weight


def run(spec: HopfieldRecall, memory: ContinuousMemory, read: Notes, context: Context) -> JobOutput:
    pictures, max_steps = memory.pictures, spec.dynamics.max_steps
    cues, cue_notes = load_cues(spec, memory, context.part(0.2, 0.25))
    states = np.empty_like(cues.values) if "states.npy" in spec.outputs else None
    endings = recall_pictures(
        memory, cues, max_steps, context.phase("recalling", 0.25, 0.6), states
    )
    names = spec.view.names_for(pictures.labels)
    renamed = dict(zip(pictures.labels, names, strict=True))
    data = RecallData(
        replace(memory, pictures=replace(pictures, labels=names)),
        replace(cues, labels=[renamed.get(label, label) for label in cues.labels]),
        endings,
        max_steps,
        setting_facts(spec, pictures)[1:],
    )
    makers = Makers(
        animations={"recall": partial(recall_animation, data)},
        figures={
            "recall": partial(figures.recall_figure, data),
            "steps": partial(figures.steps_figure, data),
            "energy": partial(figures.energy_figure, data),
            "overlap": partial(figures.overlap_figure, data),
            "errors": partial(figures.errors_figure, data),
        },
        files={
            "recalls.csv": lambda progress: _csv(memory, cues, endings),
            "states.npy": lambda progress: npy_bytes(np.asarray(states)),
        },
    )
    artifacts, picture_notes = make_artifacts(spec.outputs, makers, spec.view, context.part(0.6, 1))
    tally = Counter(ending.outcome for ending in endings)
    counts: dict[Outcome, int] = {name: tally[name] for name in OUTCOMES if tally[name]}
    notes = [*continuous_notes(memory, cues, counts), *read, *cue_notes, *picture_notes]
    result = HopfieldRecallResult(
        rule="continuous",
        cues=len(cues),
        exact=tally["exact"],
        retrieved=sum(tally[name] for name in SUCCESSES),
        outcomes=counts,
        recalls=tuple(_listed(memory, cues, ending) for ending in endings[:LISTED]),
        notes=tuple(dict.fromkeys(notes)),
        tones=pictures.tones,
        beta=memory.beta,
        similarity=memory.similarity,
    )
    return JobOutput(result, artifacts)


def _listed(memory: ContinuousMemory, cues: PictureCues, ending: Recalled) -> Recall:
    labels, known = memory.pictures.labels, cues.sources is not None
    return Recall(
        outcome=ending.outcome,
        source=ending.target if known else None,
        nearest=ending.nearest,
        wrong_units=ending.wrong_units,
        steps=ending.steps,
        energy=tuple(ending.energies),
        overlap=tuple(_overlaps(ending)),
        source_label=labels[ending.target] if known else None,
        nearest_label=labels[ending.nearest],
        weights=tuple(
            Weight(pattern=at, label=labels[at], weight=round(weight, 6))
            for at, weight in ending.heaviest.items()
        ),
    )


def _overlaps(ending: Recalled) -> list[float]:
    return [round(overlap, 6) for overlap in ending.overlaps]


def _csv(memory: ContinuousMemory, cues: PictureCues, endings: list[Recalled]) -> bytes:
    return write_csv(
        {
            "cue": np.arange(len(cues)),
            "label": cues.labels,
            "source": np.full(len(cues), np.nan) if cues.sources is None else cues.sources,
            "outcome": [each.outcome for each in endings],
            "nearest": np.array([each.nearest for each in endings]),
            "nearest_label": [memory.pictures.labels[each.nearest] for each in endings],
            "wrong_units": np.array([each.wrong_units for each in endings]),
            "steps": np.array([each.steps for each in endings]),
            "first_energy": np.array([each.energies[0] for each in endings]),
            "last_energy": np.array([each.energies[-1] for each in endings]),
            "energy": [str(each.energies) for each in endings],
            "first_overlap": np.array([_overlaps(each)[0] for each in endings]),
            "last_overlap": np.array([_overlaps(each)[-1] for each in endings]),
            "overlap": [str(_overlaps(each)) for each in endings],
        }
    )
