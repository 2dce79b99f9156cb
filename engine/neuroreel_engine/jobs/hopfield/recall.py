"""`hopfield.recall`: let a memory settle from each cue."""

from dataclasses import replace
from functools import partial
from typing import Any

from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.figures.memory.captions import RULE_NAMES, setting_facts, update_fact
from neuroreel_engine.figures.memory.landscape_pictures import (
    LandscapeData,
    landscape_animation,
    landscape_figure,
)
from neuroreel_engine.figures.memory.recall_animation import recall_animation
from neuroreel_engine.figures.memory.recall_data import RecallData
from neuroreel_engine.figures.memory.recall_figures import recall_figure, steps_figure
from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory
from neuroreel_engine.hopfield.dynamics import Conditions, random_keys
from neuroreel_engine.hopfield.landscape import choose_corners, paths, survey
from neuroreel_engine.hopfield.recall import recall_cues
from neuroreel_engine.hopfield.stability import check_after_failure
from neuroreel_engine.hopfield.states import RandomStream
from neuroreel_engine.hopfield.trajectories import Trajectories
from neuroreel_engine.jobs.hopfield.artifacts import (
    Makers,
    make_artifacts,
    npy_bytes,
    recall_charts,
)
from neuroreel_engine.jobs.hopfield.continuous import recall as continuous
from neuroreel_engine.jobs.hopfield.notes import recall_notes
from neuroreel_engine.jobs.hopfield.results import recall_result, recalls_csv
from neuroreel_engine.jobs.hopfield.sources import (
    dynamics_of,
    load_cues,
    load_memories,
    named_for_view,
)
from neuroreel_engine.progress import Progress
from neuroreel_engine.specs.hopfield.jobs import HopfieldRecall
from neuroreel_engine.specs.hopfield.results import Parent


def run(spec: HopfieldRecall, context: Context) -> JobOutput:
    stored, pattern_notes = load_memories(spec, context.part(0, 0.2))
    if isinstance(stored, ContinuousMemory):
        return continuous.run(spec, stored, pattern_notes, context)
    (memory,) = stored
    cues, cue_notes = load_cues(spec, [memory], context.part(0.2, 0.25))
    memory = memory.damaged(spec.dynamics.damage, RandomStream.DAMAGE.generator(spec.seed))
    conditions = Conditions.of(dynamics_of(spec), random_keys(len(cues), spec.seed))
    recalls = recall_cues(memory, cues, conditions, context.phase("recalling", 0.25, 0.55))
    stability = check_after_failure(recalls, context.phase("checking", 0.55, 0.6))
    named = replace(recalls, memory=named_for_view(memory, spec))
    settings = [f"{RULE_NAMES[memory.rule]} rule", *setting_facts(spec, memory.patterns)]
    data = RecallData(named.report(), settings, [update_fact(spec.dynamics.update)], named)
    makers = Makers(
        animations={"recall": partial(recall_animation, data)},
        figures={
            "recall": partial(recall_figure, data),
            "steps": partial(steps_figure, data),
            **recall_charts(data),
        },
        files={
            "recalls.csv": partial(recalls_csv, recalls.report()),
            "states.npy": lambda progress: npy_bytes(recalls.runs.states),
        },
    )
    if any(name.startswith("landscape.") for name in spec.outputs):
        land = _landscape_data(data, spec.seed, context.phase("recalling", 0.6, 0.7))
        makers.figures["landscape"] = partial(landscape_figure, land)
        makers.animations["landscape"] = partial(landscape_animation, land)
    artifacts, picture_notes = make_artifacts(spec.outputs, makers, spec.view, context.part(0.7, 1))
    notes = [*recall_notes(recalls, stability), *pattern_notes, *cue_notes, *picture_notes]

    def parents(cue: int) -> dict[str, Any]:
        return {"parents": [Parent(pattern=at, sign=sign) for at, sign in recalls.parents(cue)]}

    return JobOutput(recall_result(memory, recalls.report(), parents, notes), artifacts)


def _landscape_data(data: RecallData, seed: int, progress: Progress) -> LandscapeData:
    recalls = data.recalls
    corners, cues = choose_corners(recalls, most_cues=16)
    land = survey(recalls.memory, corners, recalls.conditions.dynamics, seed, progress)
    times, places = paths(land.slice, Trajectories(recalls, cues))
    return LandscapeData(data, recalls.memory.patterns.count, land, cues, times, places)
