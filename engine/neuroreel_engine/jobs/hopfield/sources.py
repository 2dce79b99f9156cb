"""Turn a spec's memory, cues and dynamics into the values that `hopfield` takes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neuroreel_engine.arrays import Flags
from neuroreel_engine.context import Context, Upload
from neuroreel_engine.errors import InputError
from neuroreel_engine.hopfield.continuous.memory import ContinuousMemory
from neuroreel_engine.hopfield.continuous.pictures import PictureSet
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
from neuroreel_engine.hopfield.states import RandomStream, States, signs
from neuroreel_engine.inputs.pictures.patterns import cut_cues, read_drawn_cues
from neuroreel_engine.inputs.pictures.sources import Sources
from neuroreel_engine.jobs.hopfield.memory_file import read_memory
from neuroreel_engine.jobs.hopfield.patterns import Notes, load_patterns
from neuroreel_engine.specs.base import UploadedFile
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


def load_memories(
    spec: HopfieldJob, context: Context
) -> tuple[list[Memory] | ContinuousMemory, Notes]:
    """Store the spec's patterns under each of its rules, or open the memory that it names."""
    rules, power, beta, similarity = spec.usual_rules(), spec.power, spec.beta, spec.similarity
    if spec.patterns:
        patterns, notes = load_patterns(spec, context.part(0, 0.5))
    else:
        assert isinstance(spec, CuedJob)
        saved = read_memory(_memory_file(spec, context), context.limits)
        patterns, notes = saved.patterns, ()
        rules, power = spec.rules() or [saved.rule], power or saved.power
        beta, similarity = beta or saved.beta, similarity or saved.similarity
        if isinstance(patterns, PictureSet):
            spec.check_continuous(f"a memory in {patterns.tones}")
        elif "continuous" not in rules and (setting := spec.continuous_setting()):
            raise InputError(
                f"This memory has two tones, which do not go with {setting.words}. Leave it out, "
                'or store the patterns under the rule "continuous".',
                setting.pointer,
            )
        spec.check_rules(rules)
    if isinstance(patterns, PictureSet) or spec.continuous_setting():
        spec.check_size(context.limits, patterns.count, patterns.n_units, ["continuous"])
        if isinstance(patterns, PatternSet):
            patterns = PictureSet.of_two_tones(patterns)
        return ContinuousMemory.of(patterns, beta, similarity), notes
    spec.check_size(context.limits, patterns.count, patterns.n_units, rules)
    memories = {}
    for rule, progress in context.part(0.5, 1).phases("storing", rules):
        memory = store(patterns, rule, power, spec.needs_weights(), progress)
        memories[memory.rule] = memory  # `auto` may choose a rule that is listed too
    return list(memories.values()), notes


def load_cues(spec: CuedJob, memories: Sequence[Memory], context: Context) -> tuple[CueSet, Notes]:
    patterns = memories[0].patterns
    spec.check_cue_length(patterns.n_units)
    if isinstance(spec.cues, CuePictures):
        cues, notes = _read_cues(spec.cues, patterns, context)
    else:
        cues, notes = make_cues(spec.cues, patterns, RandomStream.CUES.generator(spec.seed)), ()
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
            hidden = hidden_units(source, patterns.shape, patterns.count)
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


def hidden_units(source: Copies, shape: tuple[int, int], count: int) -> Flags | None:
    if not isinstance(source, HiddenCues):
        return None
    if isinstance(source.hide, Mask):
        return masked(shape, count, np.array(source.hide.mask, np.bool_))
    return half(shape, source.hide)


def cue_pictures(source: CuePictures, shape: tuple[int, int], context: Context) -> Sources:
    uploads = [context.uploads[id] for id in source.uploads]
    given = Sources.of_uploads(uploads, context.limits, shape, "/cues", context.phase("reading"))
    context.limits.enforce("max_cues", len(given.sizes), "/cues/uploads")
    return given


def _read_cues(source: CuePictures, patterns: PatternSet, context: Context) -> tuple[CueSet, Notes]:
    given = cue_pictures(source, patterns.shape, context)
    if patterns.cuts is None:
        read = read_drawn_cues(given, patterns.shape)
    else:
        read = cut_cues(given, patterns.states.reshape(-1, *patterns.shape) > 0, patterns.cuts)
    padded, cropped = (signs(on.reshape(len(on), -1)) for on in (read.bits, read.cropped))
    shown = ~read.hidden.reshape(padded.shape)
    padded *= read.covered.reshape(padded.shape) & shown
    progress = context.phase("reading", 1, 1)
    states = best_matching(patterns, padded, cropped * shown, read.may_be_inverted, progress)
    return CueSet(states * shown, names=given.labels()), read.notes


def _memory_file(spec: CuedJob, context: Context) -> Upload:
    if isinstance(spec.memory, UploadedFile):
        return context.uploads[spec.memory.upload]
    assert spec.memory
    return Upload("memory.npz", context.jobs[spec.memory].model)


def _states(rows: Sequence[object]) -> States:
    values = np.array(rows, np.float32).reshape(len(rows), -1)  # None becomes NaN
    hidden = np.isnan(values)
    if not (hidden | np.isin(values, (-1, 0, 1))).all():
        raise InputError(
            "These cues have grays, but the memory has two tones. Write them with 0 and 1, or "
            'store the patterns with "tones": "gray".',
            "/cues/values",
        )
    states: States = signs(values > 0) * ~hidden
    return states
