"""`hopfield.sweep`: repeat a recall while one parameter varies."""

from functools import partial

import numpy as np

from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.figures.memory.sweep_animation import sweep_animation
from neuroreel_engine.figures.memory.sweep_figure import sweep_figure
from neuroreel_engine.hopfield.cues import CueSet, noisy_cues, random_cues
from neuroreel_engine.hopfield.memory import Memory, store
from neuroreel_engine.hopfield.names import RuleChoice
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.states import Stream
from neuroreel_engine.hopfield.sweeps import Sweep, SweepPlan, sweep_load, sweep_memories
from neuroreel_engine.jobs.hopfield.artifacts import Makers, make_artifacts
from neuroreel_engine.jobs.hopfield.results import sweep_csv, sweep_result
from neuroreel_engine.jobs.hopfield.sources import dynamics_of, load_cues, load_memories, make_cues
from neuroreel_engine.progress import Progress
from neuroreel_engine.specs.hopfield.jobs import HopfieldSweep
from neuroreel_engine.specs.hopfield.patterns import NoisyCues, RandomCues, RandomPatterns
from neuroreel_engine.specs.hopfield.settings import patterns_at


def run(spec: HopfieldSweep, context: Context) -> JobOutput:
    values = np.array(spec.over.each())
    plan = SweepPlan(spec.over.parameter, values, spec.trials, dynamics_of(spec), spec.seed)
    over = _over_load if plan.parameter == "load" else _over_fixed_patterns
    sweep, notes = over(spec, plan, context)
    makers = Makers(
        animations={"sweep": partial(sweep_animation, sweep)},
        figures={"sweep": partial(sweep_figure, sweep)},
        files={"sweep.csv": lambda progress: sweep_csv(sweep)},
    )
    artifacts, picture_notes = make_artifacts(spec.outputs, makers, spec.view, context.part(0.8, 1))
    notes += [note for note in picture_notes if note not in notes]
    return JobOutput(sweep_result(spec, sweep, notes), artifacts)


def _over_load(spec: HopfieldSweep, plan: SweepPlan, context: Context) -> tuple[Sweep, list[str]]:
    assert isinstance(spec.patterns, RandomPatterns)
    n_units = spec.patterns.units
    sizes = [(patterns_at(load, n_units), n_units) for load in spec.over.each()]

    def make_memory(patterns: PatternSet, rule: RuleChoice, progress: Progress) -> Memory:
        return store(patterns, rule, spec.power, spec.needs_weights(), progress)

    cues, progress = partial(make_cues, spec.cues), context.phase("sweeping", 0, 0.8)
    return sweep_load(plan, sizes, spec.rules(), make_memory, cues, progress), []


def _over_fixed_patterns(
    spec: HopfieldSweep, plan: SweepPlan, context: Context
) -> tuple[Sweep, list[str]]:
    memories, pattern_notes = load_memories(spec, context.part(0, 0.1))
    one_trial, cue_notes = load_cues(spec, memories, context.part(0.1, 0.15))
    patterns, source = memories[0].patterns, spec.cues

    def all_trials(noise: float | None) -> CueSet:
        # Every value starts the same stream, so a unit flipped at one noise is flipped above it.
        rng = Stream.CUES.generator(spec.seed)
        if isinstance(source, NoisyCues):
            noise = source.noise if noise is None else noise
            return noisy_cues(patterns, noise, source.per_pattern * spec.trials, rng)
        if isinstance(source, RandomCues):
            return random_cues(source.random * spec.trials, patterns.n_units, rng)
        return one_trial.repeated(spec.trials)

    sweep = sweep_memories(plan, memories, all_trials, context.phase("sweeping", 0.15, 0.8))
    return sweep, [*pattern_notes, *cue_notes]
