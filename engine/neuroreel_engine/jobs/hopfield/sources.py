"""Turn a spec's patterns, memory, cues and dynamics into the values that `hopfield` takes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neuroreel_engine.context import Context
from neuroreel_engine.hopfield import datasets
from neuroreel_engine.hopfield.cues import (
    CueSet,
    best_matching,
    half,
    masked,
    noisy_cues,
    random_cues,
)
from neuroreel_engine.hopfield.dynamics import Dynamics
from neuroreel_engine.hopfield.memory import Memory, store
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.states import Flags, States, Stream, coin_flips, signs
from neuroreel_engine.inputs.pictures.glyphs import text_patterns
from neuroreel_engine.inputs.pictures.patterns import read_cues, read_patterns
from neuroreel_engine.jobs.hopfield.memory_file import read_memory
from neuroreel_engine.specs.base import UploadedFile
from neuroreel_engine.specs.hopfield import patterns as sources
from neuroreel_engine.specs.hopfield.base import CuedJob, HopfieldJob
from neuroreel_engine.specs.hopfield.cues import (
    Copies,
    CuePictures,
    Cues,
    CueValues,
    HiddenCues,
    Mask,
    OwnCues,
    RandomCues,
)

Notes = Sequence[str]  # what the user should know about how their files were read


def load_memories(spec: HopfieldJob, context: Context) -> tuple[list[Memory], Notes]:
    """Store the spec's patterns under each of its rules, or open the memory that it names."""
    rules, power = spec.rules(), spec.power
    if spec.patterns:
        patterns, notes = load_patterns(spec.patterns, spec.seed, context.part(0, 0.5))
    else:
        assert isinstance(spec, CuedJob)
        saved = read_memory(_memory_file(spec, context), context.limits)
        patterns, notes = saved.patterns, ()
        rules, power = rules or [saved.rule], power or saved.power
        spec.check_rules(rules)
    spec.check_size(context.limits, patterns.count, patterns.n_units, rules)
    memories, storing = {}, context.part(0.5, 1)
    for index, rule in enumerate(rules):
        progress = storing.phase("storing", index / len(rules), (index + 1) / len(rules))
        progress(0)
        memory = store(patterns, rule, power, spec.needs_weights(), progress)
        memories[memory.rule] = memory  # `auto` may choose a rule that is listed too
    return list(memories.values()), notes


def load_patterns(
    source: sources.Patterns, seed: int, context: Context
) -> tuple[PatternSet, Notes]:
    match source:
        case sources.Letters():
            return datasets.letters(), ()
        case sources.Mnist():
            samples = range(source.first, source.first + source.per_digit)
            return datasets.mnist(source.digits, samples), ()
        case sources.RandomPatterns():
            rng = Stream.PATTERNS.generator(seed)
            return PatternSet.numbered(coin_flips(rng, source.count, source.units)), ()
        case sources.PatternValues():
            return PatternSet.numbered(_states(source.values), source.shape), ()
        case sources.PatternText():
            read = text_patterns(source.text, source.shape, "/patterns", context.phase("reading"))
        case sources.PatternPictures():
            read = read_patterns(
                [context.uploads[id] for id in source.uploads],
                context.limits,
                shape=source.shape,
                invert=source.invert,
                pointer="/patterns",
                progress=context.phase("reading"),
            )
    return PatternSet.from_pictures(read.bits, _bounded(read.names, context)), read.notes


def load_cues(spec: CuedJob, memories: Sequence[Memory], context: Context) -> tuple[CueSet, Notes]:
    patterns = memories[0].patterns
    spec.check_cue_length(patterns.n_units)
    if isinstance(spec.cues, CuePictures):
        cues, notes = _read_cues(spec.cues, patterns, context)
    else:
        cues, notes = make_cues(spec.cues, patterns, Stream.CUES.generator(spec.seed)), ()
    if isinstance(spec.cues, OwnCues) and spec.cues.sources:
        spec.cues.check_sources(len(cues), patterns.count)
        cues = replace(cues, sources=np.array(spec.cues.sources))
    rules = [memory.rule for memory in memories]
    spec.check_size(context.limits, patterns.count, patterns.n_units, rules, len(cues))
    return cues, notes


def make_cues(
    source: Cues, patterns: PatternSet, rng: np.random.Generator, trials: int = 1
) -> CueSet:
    """Make the cues of a source that needs no files, for each trial in turn."""
    assert not isinstance(source, CuePictures)
    match source:
        case Copies():
            hidden = _hidden_units(source, patterns) if isinstance(source, HiddenCues) else None
            copies, flips = source.per_pattern * trials, source.flips or 0
            return noisy_cues(
                patterns, source.noise, copies, rng, flips, hidden, source.first_patterns
            )
        case RandomCues():
            return random_cues(source.random * trials, patterns.n_units, rng)
        case CueValues():
            return CueSet(_states(source.values)).repeated(trials)


def dynamics_of(spec: CuedJob) -> Dynamics:
    return Dynamics(**spec.dynamics.model_dump(exclude={"damage"}))


def named_for_view(memory: Memory, spec: HopfieldJob) -> Memory:
    """Give the patterns the names that pictures show."""
    if not spec.view.class_names:
        return memory
    labels = spec.view.names_for(memory.patterns.labels)
    return replace(memory, patterns=replace(memory.patterns, labels=labels))


def _hidden_units(source: HiddenCues, patterns: PatternSet) -> Flags:
    if isinstance(source.hide, Mask):
        return masked(patterns, np.array(source.hide.mask, np.bool_))
    return half(patterns.shape, source.hide)


def _bounded(names: Sequence[str], context: Context) -> list[str]:
    """Cut names from files, since outputs repeat them for every cue."""
    return [name[: context.limits.max_name_length] for name in names]


def _read_cues(source: CuePictures, patterns: PatternSet, context: Context) -> tuple[CueSet, Notes]:
    read = read_cues(
        [context.uploads[id] for id in source.uploads],
        context.limits,
        shape=patterns.shape,
        pointer="/cues",
        progress=context.phase("reading"),
    )
    padded, cropped = (signs(on.reshape(len(on), -1)) for on in (read.bits, read.cropped))
    padded *= read.covered.reshape(padded.shape)
    states = best_matching(patterns, padded, cropped, context.phase("reading", 1, 1))
    return CueSet(states, names=_bounded(read.names, context)), read.notes


def _memory_file(spec: CuedJob, context: Context) -> bytes:
    if isinstance(spec.memory, UploadedFile):
        return context.uploads[spec.memory.upload].data
    assert spec.memory
    return context.jobs[spec.memory].model


def _states(rows: Sequence[Sequence[int | None]]) -> States:
    values = np.array(rows, np.float32)  # None becomes NaN
    states: States = signs(values > 0) * ~np.isnan(values)
    return states
