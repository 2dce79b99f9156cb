"""`hopfield.train`, for gray and color pictures."""

from dataclasses import replace
from functools import partial

import numpy as np

from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.figures.memory.continuous.stored_figures import (
    correlations_figure,
    pictures_figure,
)
from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory, alike_pairs
from neuroreel_engine.jobs.hopfield.artifacts import Makers, make_artifacts, without_weights
from neuroreel_engine.jobs.hopfield.memory_file import write_memory
from neuroreel_engine.jobs.hopfield.notes import likeness_notes
from neuroreel_engine.jobs.hopfield.patterns import Notes
from neuroreel_engine.jobs.hopfield.patterns_file import write_patterns
from neuroreel_engine.phrases import counted
from neuroreel_engine.specs.hopfield.jobs import HopfieldTrain
from neuroreel_engine.specs.hopfield.results import (
    LISTED,
    LISTED_PAIRS,
    AlikePair,
    HopfieldTrainResult,
)


def run(spec: HopfieldTrain, memory: ContinuousMemory, read: Notes, context: Context) -> JobOutput:
    pictures, stable = memory.pictures, memory.stable(context.phase("checking", 0.4, 0.6))
    named = replace(pictures, labels=spec.view.names_for(pictures.labels))
    makers = Makers(
        figures={
            "patterns": partial(pictures_figure, replace(memory, pictures=named), stable),
            "overlaps": partial(correlations_figure, named),
        },
        files={
            "memory.npz": lambda progress: write_memory(memory),
            "patterns.json": lambda progress: write_patterns(pictures),
        },
    )
    names, name_notes = without_weights([*spec.outputs, "memory.npz"], "continuous")
    artifacts, picture_notes = make_artifacts(names, makers, spec.view, context.part(0.6, 1))
    alike = [
        AlikePair(patterns=(first, second), differing_units=differing)
        for first, second, differing in alike_pairs(pictures, LISTED_PAIRS)
    ]
    notes = [*likeness_notes(pictures, alike), *read, *name_notes, *picture_notes]
    if not stable.all():
        notes.insert(
            0,
            f"At β = {memory.beta:g}, an update blends {(~stable).sum():,} of "
            f'{counted(len(stable), "stored pattern")} with others. Raise "beta".',
        )
    result = HopfieldTrainResult(
        rule="continuous",
        count=pictures.count,
        units=pictures.n_units,
        shape=pictures.shape,
        labels=tuple(pictures.labels[:LISTED]),
        stable=int(stable.sum()),
        unstable=np.flatnonzero(~stable)[:LISTED].tolist(),
        alike=tuple(alike),
        better_rule=None,
        notes=tuple(dict.fromkeys(notes)),
        tones=pictures.tones,
        beta=memory.beta,
        similarity=memory.similarity,
    )
    return JobOutput(result, artifacts)
