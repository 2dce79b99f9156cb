"""Recall at each value of one setting, under each rule, several times over."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from neuroreel_engine.context import Context
from neuroreel_engine.hopfield.cues import CueSet, make_cues
from neuroreel_engine.hopfield.memory import Memory, store
from neuroreel_engine.hopfield.networks import Conditions
from neuroreel_engine.hopfield.patterns import PatternSet, squarest
from neuroreel_engine.hopfield.recalling import Recalled, draw_keys, recall_cues
from neuroreel_engine.hopfield.rules import Tick
from neuroreel_engine.hopfield.states import (
    Floats,
    Indices,
    Keys,
    States,
    Stream,
    coin_flips,
    spread,
)
from neuroreel_engine.specs.hopfield.jobs import HopfieldSweep
from neuroreel_engine.specs.hopfield.patterns import NoisyCues, RandomCues
from neuroreel_engine.specs.hopfield.settings import RuleChoice, patterns_at

KEPT_CUES = 10
KEPT_BYTES = 2**25
BYTES_SIDE_BY_SIDE = 2**21  # of the runs at several thresholds

# Some values, some of their trials, and each rule's recalls, in the order value, trial, cue.
Round = tuple[slice, slice, list[Recalled]]


@dataclass(frozen=True)
class Scene:
    """A few cues of the first trial, at one value. Lists have an entry for each rule."""

    cue_count: int  # of the whole trial
    cues: States
    results: list[States]
    targets: list[States]


@dataclass(frozen=True)
class Sweep:
    spec: HopfieldSweep
    values: Floats
    rules: Sequence[RuleChoice]
    shape: tuple[int, int]
    exact: Floats  # (rule, value, trial), the share of cues
    wrong: Floats  # the same, of units
    scenes: list[Scene]
    cues: CueSet  # the last that were made, for their notes and for what kind they are

    def best(self, rule: int) -> int:
        """Return the position of the value with the fewest wrong units; of equals, the middle."""
        wrong = self.wrong[rule].mean(axis=1).round(12)
        equals = np.flatnonzero(wrong == wrong.min())
        return int(equals[np.argsort(self.values[equals])[(len(equals) - 1) // 2]])


def sweep_memories(
    spec: HopfieldSweep, memories: Sequence[Memory], first_cues: CueSet, context: Context
) -> Sweep:
    """Vary the noise, the threshold or the temperature. All trials run side by side."""
    patterns, values = memories[0].patterns, spec.over.each()
    keys = draw_keys(len(first_cues) * spec.trials, spec.seed)

    def cues_at(noise: float | None) -> CueSet:
        source = spec.cues if noise is None else spec.cues.model_copy(update={"noise": noise})
        if isinstance(source, NoisyCues):
            source = source.model_copy(update={"per_pattern": source.per_pattern * spec.trials})
        elif isinstance(source, RandomCues):
            source = RandomCues(random=source.random * spec.trials)
        else:
            return _repeated(first_cues, spec.trials)
        return make_cues(source, patterns, Stream.CUES.generator(spec.seed), context)

    def rounds() -> Iterator[Round]:
        parameter = spec.over.parameter
        fixed = None if parameter == "noise" else cues_at(None)
        a_value = len(keys) * (patterns.n_units + 8 * spec.dynamics.max_steps)
        together = max(BYTES_SIDE_BY_SIDE // a_value, 1) if parameter == "threshold" else 1
        for start in range(0, len(values), together):
            tried = values[start : start + together]
            cues = _repeated(fixed, len(tried)) if fixed else cues_at(tried[0])
            conditions = _conditions(spec, keys, tried)
            part = context.part(start / len(values), (start + len(tried)) / len(values))
            recalls = [
                recall_cues(memory, cues, conditions, _ticks(part, number, len(memories)))
                for number, memory in enumerate(memories)
            ]
            yield slice(start, start + together), slice(None), recalls

    return _gather(spec, [memory.rule for memory in memories], patterns.shape, rounds())


def _conditions(spec: HopfieldSweep, keys: Keys, tried: list[float]) -> Conditions:
    if spec.over.parameter == "threshold":
        return Conditions(spec.dynamics, np.tile(keys, len(tried)), np.repeat(tried, len(keys)))
    if spec.over.parameter == "temperature":
        return Conditions.of(spec.dynamics.model_copy(update={"temperature": tried[0]}), keys)
    return Conditions.of(spec.dynamics, keys)


def sweep_load(spec: HopfieldSweep, n_units: int, context: Context) -> Sweep:
    """Vary the load. Each trial has patterns of its own, and a higher load adds to them."""
    values, rules = spec.over.each(), spec.rules()

    def rounds() -> Iterator[Round]:
        total = len(values) * spec.trials
        for done, (index, trial) in enumerate(np.ndindex(len(values), spec.trials)):
            part = context.part(done / total, (done + 1) / total)
            count = patterns_at(values[index], n_units)
            states = coin_flips(Stream.PATTERNS.generator(spec.seed, trial), count, n_units)
            patterns = PatternSet.numbered(states)
            cues = make_cues(spec.cues, patterns, Stream.CUES.generator(spec.seed, trial), context)
            conditions = Conditions.of(spec.dynamics, draw_keys(len(cues), spec.seed, trial))
            recalls = []
            for number, rule in enumerate(rules):
                tick = _ticks(part, number, len(rules))
                memory = store(patterns, rule, spec.power, spec.needs_weights(), _still(tick))
                recalls.append(recall_cues(memory, cues, conditions, tick))
            yield slice(index, index + 1), slice(trial, trial + 1), recalls

    return _gather(spec, rules, squarest(n_units), rounds())


def _gather(
    spec: HopfieldSweep,
    rules: Sequence[RuleChoice],
    shape: tuple[int, int],
    rounds: Iterator[Round],
) -> Sweep:
    """Score the rounds, and keep a scene for each value."""
    values, n_units = np.array(spec.over.each()), shape[0] * shape[1]
    exact, wrong = np.empty((2, len(rules), len(values), spec.trials))
    kept = min(max(KEPT_BYTES // (len(values) * (2 * len(rules) + 1) * n_units), 1), KEPT_CUES)
    scenes = []
    for tried, trials, recalls in rounds:
        n_values, n_trials = exact[0, tried, trials].shape
        by_trial = n_values, n_trials, -1
        for rule, recalled in enumerate(recalls):
            verdicts = recalled.verdicts
            exact[rule, tried, trials] = verdicts.exact.reshape(by_trial).mean(axis=2)
            wrong[rule, tried, trials] = verdicts.wrong_units.reshape(by_trial).mean(axis=2)
        cues = recalls[0].cues
        if not trials.start:
            count = len(cues) // (n_values * n_trials)
            chosen, firsts = pick(spec, count, kept), range(0, len(cues), n_trials * count)
            scenes += [_scene(recalls, count, first + chosen) for first in firsts]
    return Sweep(spec, values, rules, shape, exact, wrong / n_units, scenes, cues)


def pick(spec: HopfieldSweep, total: int, count: int) -> Indices:
    """Choose cues to show. Over load they are the first, which stay as more patterns are added."""
    return np.arange(min(total, count)) if spec.over.parameter == "load" else spread(total, count)


def _scene(recalls: list[Recalled], count: int, chosen: Indices) -> Scene:
    results = [recalled.runs.states[chosen] for recalled in recalls]
    targets = [recalled.targets(chosen) for recalled in recalls]
    return Scene(count, recalls[0].cues.states[chosen], results, targets)


def _repeated(cues: CueSet, times: int) -> CueSet:
    sources = None if cues.sources is None else np.tile(cues.sources, times)
    return replace(cues, states=np.tile(cues.states, (times, 1)), sources=sources)


def _ticks(context: Context, number: int, count: int) -> Tick:
    return lambda done: context.progress("sweeping", (number + done) / count)


def _still(tick: Tick) -> Tick:
    """Let work be canceled without moving the progress."""
    return lambda done: tick(0)
