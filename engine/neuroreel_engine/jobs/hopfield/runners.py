"""Run `hopfield.train`, `hopfield.recall` and `hopfield.sweep`."""

from collections.abc import Callable, Mapping, Sequence

from neuroreel_engine.context import Context, JobOutput
from neuroreel_engine.figures.memory import recall_film, recall_sheets, stored, sweeps
from neuroreel_engine.figures.memory.easel import Easel
from neuroreel_engine.hopfield.cues import CueSet, make_cues
from neuroreel_engine.hopfield.memory import Memory, store
from neuroreel_engine.hopfield.memory_file import npy_bytes, read_memory, write_memory
from neuroreel_engine.hopfield.networks import Conditions, WeightedNetwork
from neuroreel_engine.hopfield.patterns import load_patterns
from neuroreel_engine.hopfield.recalling import draw_keys, recall_cues
from neuroreel_engine.hopfield.rules import Tick
from neuroreel_engine.hopfield.stability import examine, examine_failure
from neuroreel_engine.hopfield.states import Stream
from neuroreel_engine.hopfield.sweeping import sweep_load, sweep_memories
from neuroreel_engine.jobs.hopfield import reports
from neuroreel_engine.specs.base import UploadedFile
from neuroreel_engine.specs.hopfield.base import CuedJob, HopfieldJob
from neuroreel_engine.specs.hopfield.jobs import (
    HopfieldRecall,
    HopfieldSweep,
    HopfieldTrain,
)
from neuroreel_engine.specs.hopfield.patterns import RandomPatterns
from neuroreel_engine.specs.hopfield.settings import Dynamics
from neuroreel_engine.specs.outputs import ANIMATION_FORMATS
from neuroreel_engine.specs.view import View

Maker = Callable[[Easel], bytes]


def train(spec: HopfieldTrain, context: Context) -> JobOutput:
    (memory,) = _memories(spec, context.part(0, 0.4))
    checkup = examine(memory, _stage(context.part(0.4, 0.6), "checking"))
    outputs, remarks = [*spec.outputs, "memory.npz"], [*memory.patterns.notes]
    if not isinstance(memory.network, WeightedNetwork) and any("weights." in n for n in outputs):
        outputs = [name.replace("weights.", "overlaps.") for name in outputs]
        remarks.append(
            f'The rule "{memory.rule}" has no weights, so the overlaps are drawn instead.'
        )
    makers: dict[str, Maker] = {
        "patterns": lambda easel: stored.patterns(checkup, easel),
        "weights": lambda easel: stored.weights(memory, easel),
        "overlaps": lambda easel: stored.overlaps(memory, easel),
        "memory": lambda easel: write_memory(memory),
    }
    artifacts = _make(outputs, makers, spec.view, context.part(0.6, 1), remarks)
    return JobOutput(reports.train_result(checkup, remarks), artifacts)


def recall(spec: HopfieldRecall, context: Context) -> JobOutput:
    (memory,) = _memories(spec, context.part(0, 0.2))
    cues = _cues(spec, [memory], context.part(0.2, 0.25))
    conditions = Conditions.of(spec.dynamics, draw_keys(len(cues), spec.seed))
    recalled = recall_cues(memory, cues, conditions, _stage(context.part(0.25, 0.55), "recalling"))
    checkup = examine_failure(recalled, _stage(context.part(0.55, 0.6), "checking"))
    makers: dict[str, Maker] = {
        "moving recall": lambda easel: recall_film.film(recalled, easel),
        "recall": lambda easel: recall_sheets.before_and_after(recalled, easel),
        "steps": lambda easel: recall_sheets.steps(recalled, easel),
        "energy": lambda easel: recall_sheets.energy(recalled, easel),
        "recalls": lambda easel: reports.recalls_csv(recalled, easel.progress),
        "states": lambda easel: npy_bytes(recalled.runs.states),
    }
    remarks = [*memory.patterns.notes, *cues.notes]
    artifacts = _make(spec.outputs, makers, spec.view, context.part(0.6, 1), remarks)
    return JobOutput(reports.recall_result(recalled, checkup, remarks), artifacts)


def sweep(spec: HopfieldSweep, context: Context) -> JobOutput:
    if spec.over.parameter == "load":
        assert isinstance(spec.patterns, RandomPatterns)
        swept, remarks = sweep_load(spec, spec.patterns.units, context.part(0, 0.8)), []
    else:
        memories = _memories(spec, context.part(0, 0.1))
        cues = _cues(spec, memories, context.part(0.1, 0.15))
        swept = sweep_memories(spec, memories, cues, context.part(0.15, 0.8))
        remarks = [*memories[0].patterns.notes, *cues.notes]
    makers: dict[str, Maker] = {
        "moving sweep": lambda easel: sweeps.film(swept, easel),
        "sweep": lambda easel: (
            reports.sweep_csv(swept) if easel.format == "csv" else sweeps.curves(swept, easel)
        ),
    }
    artifacts = _make(spec.outputs, makers, spec.view, context.part(0.8, 1), remarks)
    return JobOutput(reports.sweep_result(swept, remarks), artifacts)


def warm_up() -> None:
    """Compile each kernel, by running the smallest job that needs it."""
    crowded = RandomPatterns(count=3, units=4)
    for spec in (
        HopfieldRecall(dynamics=Dynamics(update="async", temperature=1, max_steps=1)),
        HopfieldRecall(
            patterns=crowded, rule="hebb", dynamics=Dynamics(update="async"), outputs=()
        ),
        HopfieldRecall(outputs=()),
        HopfieldRecall(rule="exponential", dynamics=Dynamics(update="async"), outputs=()),
    ):
        recall(spec, Context())


def _memories(spec: HopfieldJob, context: Context) -> list[Memory]:
    """Store the spec's patterns under each of its rules, or open the memory that it names."""
    rules, power = spec.rules(), spec.power
    if spec.patterns:
        patterns = load_patterns(spec.patterns, spec.seed, context.part(0, 0.5))
    else:
        assert isinstance(spec, CuedJob)
        saved = read_memory(_memory_file(spec, context), context.limits)
        patterns, rules, power = saved.patterns, [saved.rule], saved.power
        spec.check_rules(rules)
    spec.check_size(context.limits, patterns.count, patterns.n_units, rules)
    memories = {}
    for index, rule in enumerate(rules):
        tick = _stage(
            context.part(0.5, 1).part(index / len(rules), (index + 1) / len(rules)), "storing"
        )
        tick(0)
        memory = store(patterns, rule, power, spec.needs_weights(), tick)
        memories[memory.rule] = memory  # `auto` may choose a rule that is listed too
    return list(memories.values())


def _memory_file(spec: CuedJob, context: Context) -> bytes:
    if isinstance(spec.memory, UploadedFile):
        return context.uploads[spec.memory.upload].data
    assert spec.memory
    return context.jobs[spec.memory].model


def _cues(spec: CuedJob, memories: Sequence[Memory], context: Context) -> CueSet:
    patterns = memories[0].patterns
    spec.check_cue_length(patterns.n_units)
    cues = make_cues(spec.cues, patterns, Stream.CUES.generator(spec.seed), context)
    rules = [memory.rule for memory in memories]
    spec.check_size(context.limits, patterns.count, patterns.n_units, rules, len(cues))
    return cues


def _make(
    outputs: Sequence[str],
    makers: Mapping[str, Maker],
    view: View,
    context: Context,
    remarks: list[str],
) -> dict[str, bytes]:
    """Make each output once, and add what the pictures have to say to `remarks`."""
    artifacts, names = {}, list(dict.fromkeys(outputs))
    for index, name in enumerate(names):
        stem, _, format = name.partition(".")
        easel = Easel(view, format, context.part(index / len(names), (index + 1) / len(names)))
        easel.progress(0)
        artifacts[name] = makers[f"moving {stem}" if format in ANIMATION_FORMATS else stem](easel)
        remarks += [note for note in easel.notes(name) if note not in remarks]
    return artifacts


def _stage(context: Context, name: str) -> Tick:
    return lambda done: context.progress(name, done)
