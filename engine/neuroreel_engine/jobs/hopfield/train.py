"""`hopfield.train`: store patterns, and check which of them the memory holds."""

from functools import partial

from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.figures.memory.stored_figures import (
    overlaps_figure,
    patterns_figure,
    weights_figure,
)
from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory
from neuroreel_engine.hopfield.stability import alike_pairs, check_stability
from neuroreel_engine.jobs.hopfield.artifacts import (
    Makers,
    make_artifacts,
    npy_bytes,
    without_weights,
)
from neuroreel_engine.jobs.hopfield.continuous import train as continuous
from neuroreel_engine.jobs.hopfield.memory_file import write_memory
from neuroreel_engine.jobs.hopfield.patterns_file import write_patterns
from neuroreel_engine.jobs.hopfield.results import train_result
from neuroreel_engine.jobs.hopfield.sources import load_memories, named_for_view
from neuroreel_engine.specs.hopfield.jobs import HopfieldTrain
from neuroreel_engine.specs.hopfield.results import LISTED_PAIRS


def run(spec: HopfieldTrain, context: Context) -> JobOutput:
    stored, pattern_notes = load_memories(spec, context.part(0, 0.4))
    if isinstance(stored, ContinuousMemory):
        return continuous.run(spec, stored, pattern_notes, context)
    (memory,) = stored
    stability = check_stability(memory, context.phase("checking", 0.4, 0.6))
    names, name_notes = without_weights([*spec.outputs, "memory.npz"], memory.rule)
    patterns = named_for_view(memory, spec).patterns
    makers = Makers(
        figures={
            "patterns": partial(patterns_figure, patterns, stability.stable, memory.rule),
            "weights": partial(weights_figure, memory),
            "overlaps": partial(overlaps_figure, patterns),
        },
        files={
            "memory.npz": lambda progress: write_memory(memory),
            "patterns.json": lambda progress: write_patterns(memory.patterns),
            "weights.npy": lambda progress: npy_bytes(memory.weights()),
        },
    )
    artifacts, picture_notes = make_artifacts(names, makers, spec.view, context.part(0.6, 1))
    notes, pairs = (
        [*pattern_notes, *name_notes, *picture_notes],
        alike_pairs(patterns, LISTED_PAIRS),
    )
    return JobOutput(train_result(memory, stability, pairs, notes), artifacts)
