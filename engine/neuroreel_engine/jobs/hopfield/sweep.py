"""`hopfield.sweep`: repeat a recall while one parameter varies."""

from functools import partial

import numpy as np

from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.figures.memory.sweep_animation import sweep_animation
from neuroreel_engine.figures.memory.sweep_data import SweepData
from neuroreel_engine.figures.memory.sweep_figure import sweep_figure
from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory
from neuroreel_engine.hopfield.cues import CueSet
from neuroreel_engine.hopfield.memory import Memory, store
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.states import RandomStream, coin_flips
from neuroreel_engine.hopfield.sweeps import Setting, Sweep, SweepPlan, run_sweep
from neuroreel_engine.jobs.hopfield.artifacts import sweep_output
from neuroreel_engine.jobs.hopfield.continuous import sweep as continuous
from neuroreel_engine.jobs.hopfield.sources import dynamics_of, load_cues, load_memories, make_cues
from neuroreel_engine.progress import Progress
from neuroreel_engine.specs.hopfield.cues import Copies, OwnCues
from neuroreel_engine.specs.hopfield.jobs import HopfieldSweep
from neuroreel_engine.specs.hopfield.patterns import RandomPatterns
from neuroreel_engine.specs.hopfield.settings import patterns_at


def run(spec: HopfieldSweep, context: Context) -> JobOutput:
    plan = _plan(spec)
    if "load" in plan.over:
        sweep, notes = _over_load(spec, plan, context)
    else:
        stored, read = load_memories(spec, context.part(0, 0.1))
        if isinstance(stored, ContinuousMemory):
            return continuous.run(spec, plan, stored, read, context)
        sweep, cue_notes = _over_fixed_patterns(spec, plan, stored, context)
        notes = [*read, *cue_notes]
    data = SweepData(sweep, spec)
    pictures = partial(sweep_animation, data), partial(sweep_figure, data)
    return sweep_output(data, *pictures, notes, context.part(0.8, 1))


def _plan(spec: HopfieldSweep) -> SweepPlan:
    over = {name: np.array(over.each()) for name, over in spec.swept().items()}
    fixed = Setting(
        noise=spec.cues.noise if isinstance(spec.cues, Copies) else 0,
        **spec.dynamics.model_dump(include={"damage", "temperature", "threshold"}),
    )
    return SweepPlan(over, fixed, spec.trials, dynamics_of(spec), spec.seed)


def _over_load(spec: HopfieldSweep, plan: SweepPlan, context: Context) -> tuple[Sweep, list[str]]:
    assert isinstance(spec.patterns, RandomPatterns)
    n_units, rules = spec.patterns.units, spec.usual_rules()

    def memories(load: float, trial: int, progress: Progress) -> list[Memory]:
        rng = RandomStream.PATTERNS.generator(spec.seed, trial)
        patterns = PatternSet.numbered(coin_flips(rng, patterns_at(load, n_units), n_units))
        return [store(patterns, rule, spec.power, spec.needs_weights(), progress) for rule in rules]

    progress = context.phase("sweeping", 0, 0.8)
    return run_sweep(plan, rules, memories, partial(_fresh_cues, spec), progress), []


def _over_fixed_patterns(
    spec: HopfieldSweep, plan: SweepPlan, memories: list[Memory], context: Context
) -> tuple[Sweep, list[str]]:
    one_trial, cue_notes = load_cues(spec, memories, context.part(0.1, 0.15))

    def own_cues(_: PatternSet, noise: float, trials: int, rng: np.random.Generator) -> CueSet:
        return one_trial.repeated(trials)

    sweep = run_sweep(
        plan,
        [memory.rule for memory in memories],
        lambda load, trial, progress: memories,
        own_cues if isinstance(spec.cues, OwnCues) else partial(_fresh_cues, spec),
        context.phase("sweeping", 0.15, 0.8),
    )
    return sweep, list(cue_notes)


def _fresh_cues(
    spec: HopfieldSweep, patterns: PatternSet, noise: float, trials: int, rng: np.random.Generator
) -> CueSet:
    source = spec.cues
    if isinstance(source, Copies):
        source = source.model_copy(update={"noise": noise})
    return make_cues(source, patterns, rng, trials)
