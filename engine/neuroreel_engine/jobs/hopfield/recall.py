"""`hopfield.recall`: let a memory settle from each cue."""

from dataclasses import replace
from functools import partial

from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.figures.memory.captions import setting_facts
from neuroreel_engine.figures.memory.landscape_pictures import (
    LandscapeData,
    landscape_animation,
    landscape_figure,
)
from neuroreel_engine.figures.memory.recall_animation import recall_animation
from neuroreel_engine.figures.memory.recall_charts import (
    energy_figure,
    errors_figure,
    overlap_figure,
)
from neuroreel_engine.figures.memory.recall_data import RecallData
from neuroreel_engine.figures.memory.recall_figures import (
    recall_figure,
    steps_figure,
)
from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory
from neuroreel_engine.hopfield.dynamics import Conditions, random_keys
from neuroreel_engine.hopfield.landscape import choose_corners, paths, survey
from neuroreel_engine.hopfield.recall import Recalls, recall_cues
from neuroreel_engine.hopfield.stability import check_after_failure
from neuroreel_engine.hopfield.states import Stream
from neuroreel_engine.hopfield.trajectories import Replay, sample_trajectories
from neuroreel_engine.jobs.hopfield.artifacts import Makers, make_artifacts
from neuroreel_engine.jobs.hopfield.continuous import recall as continuous
from neuroreel_engine.jobs.hopfield.memory_file import npy_bytes
from neuroreel_engine.jobs.hopfield.results import recall_result, recalls_csv
from neuroreel_engine.jobs.hopfield.sources import (
    dynamics_of,
    load_cues,
    load_memories,
    named_for_view,
)
from neuroreel_engine.progress import Progress
from neuroreel_engine.specs.hopfield.jobs import HopfieldRecall


def run(spec: HopfieldRecall, context: Context) -> JobOutput:
    stored, pattern_notes = load_memories(spec, context.part(0, 0.2))
    if isinstance(stored, ContinuousMemory):
        return continuous.run(spec, stored, pattern_notes, context)
    (memory,) = stored
    cues, cue_notes = load_cues(spec, [memory], context.part(0.2, 0.25))
    memory = memory.damaged(spec.dynamics.damage, Stream.DAMAGE.generator(spec.seed))
    conditions = Conditions.of(dynamics_of(spec), random_keys(len(cues), spec.seed))
    recalls = recall_cues(memory, cues, conditions, context.phase("recalling", 0.25, 0.55))
    stability = check_after_failure(recalls, context.phase("checking", 0.55, 0.6))
    named = replace(recalls, memory=named_for_view(memory, spec))
    data = _recall_data(named, spec)
    makers = Makers(
        animations={"recall": partial(recall_animation, data)},
        figures={
            "recall": partial(recall_figure, data),
            "steps": partial(steps_figure, data),
            "energy": partial(energy_figure, data),
            "overlap": partial(overlap_figure, data),
            "errors": partial(errors_figure, data),
        },
        files={
            "recalls.csv": partial(recalls_csv, recalls),
            "states.npy": lambda progress: npy_bytes(recalls.runs.states),
        },
    )
    if any(name.startswith("landscape.") for name in spec.outputs):
        land = _landscape_data(data, named, spec.seed, context.phase("recalling", 0.6, 0.7))
        makers.figures["landscape"] = partial(landscape_figure, land)
        makers.animations["landscape"] = partial(landscape_animation, land)
    artifacts, picture_notes = make_artifacts(spec.outputs, makers, spec.view, context.part(0.7, 1))
    notes = [*pattern_notes, *cue_notes]
    notes += [note for note in picture_notes if note not in notes]
    return JobOutput(recall_result(recalls, stability, notes), artifacts)


def _landscape_data(
    data: RecallData, recalls: Recalls, seed: int, progress: Progress
) -> LandscapeData:
    corners, cues = choose_corners(recalls, most_cues=16)
    land = survey(recalls.memory, corners, data.dynamics, seed, progress)
    times, places = paths(land.slice, Replay(recalls, cues))
    return LandscapeData(data, recalls.memory.patterns.count, land, cues, times, places)


def _recall_data(recalls: Recalls, spec: HopfieldRecall) -> RecallData:
    return RecallData(
        patterns=recalls.memory.patterns,
        rule=recalls.memory.rule,
        dynamics=recalls.conditions.dynamics,
        settings=setting_facts(spec, recalls.memory.patterns),
        cues=recalls.cues,
        outcomes=recalls.outcomes,
        most_steps=int(recalls.runs.steps.max()),
        sample=partial(sample_trajectories, recalls),
    )
