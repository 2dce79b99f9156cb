"""`hopfield.sweep`, for gray and color pictures."""

from dataclasses import replace
from functools import lru_cache, partial

from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.figures.memory.continuous.sweep_pictures import (
    PictureSweep,
    sweep_animation,
    sweep_figure,
)
from neuroreel_engine.figures.memory.sweep_data import SweepData
from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory
from neuroreel_engine.hopfield.continuous.pictures import PictureCues
from neuroreel_engine.hopfield.continuous.sweeps import score_sweep
from neuroreel_engine.hopfield.sweeps import Sweep, SweepPlan
from neuroreel_engine.jobs.hopfield.artifacts import sweep_output
from neuroreel_engine.jobs.hopfield.continuous.cues import load_cues, make_cues
from neuroreel_engine.jobs.hopfield.patterns import Notes
from neuroreel_engine.specs.hopfield.cues import Copies, OwnCues, RandomCues
from neuroreel_engine.specs.hopfield.jobs import HopfieldSweep


def run(
    spec: HopfieldSweep, plan: SweepPlan, memory: ContinuousMemory, read: Notes, context: Context
) -> JobOutput:
    pictures, source = memory.pictures, spec.cues
    cues, cue_notes = load_cues(spec, memory, context.part(0.1, 0.15))

    @lru_cache(maxsize=1)
    def cues_at(noise: float, trial: int) -> PictureCues:
        return cues if isinstance(source, OwnCues) else make_cues(spec, pictures, noise, trial)

    is_noisy = isinstance(source, Copies) and (source.noise or source.flips or "noise" in plan.over)
    vary = bool(is_noisy) or isinstance(source, RandomCues)
    plan = replace(plan, fixed=plan.fixed._replace(beta=memory.beta))
    scores = score_sweep(plan, memory, cues_at, vary, context.phase("sweeping", 0.15, 0.8))
    sweep = Sweep(plan, ["continuous"], scores, [], pictures, cues)
    charts = SweepData(sweep, spec, memory.similarity)
    data = PictureSweep(charts, memory, cues_at)
    animation, figure = partial(sweep_animation, data), partial(sweep_figure, data)
    return sweep_output(charts, animation, figure, [*read, *cue_notes], context.part(0.8, 1))
