"""`hopfield.train`, for gray and color pictures."""

from dataclasses import replace
from functools import partial

from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.figures.memory.continuous.stored_figures import (
    correlations_figure,
    pictures_figure,
)
from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory, alike_pairs
from neuroreel_engine.hopfield.stability import Stability
from neuroreel_engine.jobs.hopfield.artifacts import Makers, make_artifacts, without_weights
from neuroreel_engine.jobs.hopfield.memory_file import write_memory
from neuroreel_engine.jobs.hopfield.patterns import Notes
from neuroreel_engine.jobs.hopfield.patterns_file import write_patterns
from neuroreel_engine.jobs.hopfield.results import train_result
from neuroreel_engine.specs.hopfield.jobs import HopfieldTrain
from neuroreel_engine.specs.hopfield.results import LISTED_PAIRS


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
    notes, pairs = [*read, *name_notes, *picture_notes], alike_pairs(pictures, LISTED_PAIRS)
    return JobOutput(train_result(memory, Stability(stable), pairs, notes), artifacts)
