"""Recall at each value of one parameter, under each rule, in several trials."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from neuroreel_engine.arrays import Floats, Indices
from neuroreel_engine.hopfield.cues import CueSet
from neuroreel_engine.hopfield.dynamics import Conditions, Dynamics, random_keys
from neuroreel_engine.hopfield.memory import Memory
from neuroreel_engine.hopfield.names import Parameter, RuleChoice
from neuroreel_engine.hopfield.patterns import PatternSet, squarest_shape
from neuroreel_engine.hopfield.recall import Recalls, recall_cues
from neuroreel_engine.hopfield.states import Keys, States, Stream, coin_flips, evenly_spaced
from neuroreel_engine.progress import Progress, no_progress, progress_between

SAMPLE_CUES = 10  # the most that are kept at each value
SAMPLE_BYTES = 2**25  # of all the samples together
BATCH_BYTES = 2**21  # of the runs at several thresholds that go in one batch


@dataclass(frozen=True)
class SweepPlan:
    parameter: Parameter
    values: Floats
    trials: int
    dynamics: Dynamics  # a swept threshold or temperature replaces the one in here
    seed: int

    def choose_cues(self, total: int, count: int) -> Indices:
        """Choose cues to show. Over load take the first, which stay as patterns are added."""
        first = np.arange(min(total, count))
        return first if self.parameter == "load" else evenly_spaced(total, count)


@dataclass(frozen=True)
class Sample:
    """A few cues of the first trial, at one value. Lists have an entry for each rule."""

    cue_count: int  # of the whole trial
    cues: States
    results: list[States]
    targets: list[States]


@dataclass(frozen=True)
class Sweep:
    plan: SweepPlan
    rules: Sequence[RuleChoice]
    shape: tuple[int, int]
    exact: Floats  # (rule, value, trial): the share of cues that were recalled exactly
    wrong: Floats  # (rule, value, trial): the share of units that ended wrong
    samples: list[Sample]  # one for each value
    cues: CueSet  # the last that were made; all are of the same kind

    def best(self, rule: int) -> int:
        """Return the position of the value with the fewest wrong units; of equals, the middle."""
        wrong = self.wrong[rule].mean(axis=1).round(12)
        equals = np.flatnonzero(wrong == wrong.min())
        return int(equals[np.argsort(self.plan.values[equals])[(len(equals) - 1) // 2]])


class _Batch(NamedTuple):
    """Each rule's recalls at some values and trials. Cues are in the order value, trial, cue."""

    values: slice
    trials: slice
    recalls: list[Recalls]


def sweep_memories(
    plan: SweepPlan,
    memories: Sequence[Memory],
    make_cues: Callable[[float | None], CueSet],
    progress: Progress = no_progress,
) -> Sweep:
    """Vary the noise, the threshold or the temperature. All trials run in one batch.

    `make_cues` returns the cues of all trials. It is given the noise if that is what varies.
    """
    patterns, values = memories[0].patterns, plan.values.tolist()
    noise = plan.parameter == "noise"

    def batches() -> Iterator[_Batch]:
        cues = make_cues(values[0] if noise else None)
        fixed = None if noise else cues
        keys = random_keys(len(cues), plan.seed)
        bytes_per_value = len(keys) * (patterns.n_units + 8 * plan.dynamics.max_steps)
        size = max(BATCH_BYTES // bytes_per_value, 1) if plan.parameter == "threshold" else 1
        for start in range(0, len(values), size):
            tried = values[start : start + size]
            if fixed:
                cues = fixed.repeated(len(tried))
            elif start:
                cues = make_cues(tried[0])
            conditions = _conditions(plan, keys, tried)
            part = _part(progress, start, len(values), len(tried))
            recalls = [
                recall_cues(memory, cues, conditions, _part(part, index, len(memories)))
                for index, memory in enumerate(memories)
            ]
            yield _Batch(slice(start, start + size), slice(None), recalls)

    return _score(plan, [memory.rule for memory in memories], patterns.shape, batches())


def _conditions(plan: SweepPlan, keys: Keys, tried: list[float]) -> Conditions:
    if plan.parameter == "threshold":
        return Conditions(plan.dynamics, np.tile(keys, len(tried)), np.repeat(tried, len(keys)))
    if plan.parameter == "temperature":
        return Conditions.of(replace(plan.dynamics, temperature=tried[0]), keys)
    return Conditions.of(plan.dynamics, keys)


def sweep_load(
    plan: SweepPlan,
    sizes: Sequence[tuple[int, int]],
    rules: Sequence[RuleChoice],
    make_memory: Callable[[PatternSet, RuleChoice, Progress], Memory],
    make_cues: Callable[[PatternSet, np.random.Generator], CueSet],
    progress: Progress = no_progress,
) -> Sweep:
    """Vary the load. `sizes` has the number of patterns and of units at each value.

    Each trial has random patterns of its own, and a higher load adds to them.
    """

    def recall_under(
        rule: RuleChoice, patterns: PatternSet, cues: CueSet, keys: Keys, progress: Progress
    ) -> Recalls:
        # Storing can be stopped, but does not move the progress.
        memory = make_memory(patterns, rule, progress_between(progress, 0, 0))
        return recall_cues(memory, cues, Conditions.of(plan.dynamics, keys), progress)

    def batches() -> Iterator[_Batch]:
        for done, (value, trial) in enumerate(np.ndindex(len(sizes), plan.trials)):
            part = _part(progress, done, len(sizes) * plan.trials)
            states = coin_flips(Stream.PATTERNS.generator(plan.seed, trial), *sizes[value])
            patterns = PatternSet.numbered(states)
            cues = make_cues(patterns, Stream.CUES.generator(plan.seed, trial))
            keys = random_keys(len(cues), plan.seed, trial)
            recalls = [
                recall_under(rule, patterns, cues, keys, _part(part, index, len(rules)))
                for index, rule in enumerate(rules)
            ]
            yield _Batch(slice(value, value + 1), slice(trial, trial + 1), recalls)

    return _score(plan, rules, squarest_shape(sizes[0][1]), batches())


def _score(
    plan: SweepPlan, rules: Sequence[RuleChoice], shape: tuple[int, int], batches: Iterator[_Batch]
) -> Sweep:
    """Score each batch as it comes, and keep only a sample of its states."""
    n_units = shape[0] * shape[1]
    exact, wrong = np.empty((2, len(rules), len(plan.values), plan.trials))
    bytes_per_cue = len(plan.values) * (2 * len(rules) + 1) * n_units
    kept = min(max(SAMPLE_BYTES // bytes_per_cue, 1), SAMPLE_CUES)
    samples = []
    for values, trials, by_rule in batches:
        n_values, n_trials = exact[0, values, trials].shape
        by_trial = n_values, n_trials, -1
        for rule, recalls in enumerate(by_rule):
            outcomes = recalls.outcomes
            exact[rule, values, trials] = outcomes.exact.reshape(by_trial).mean(axis=2)
            wrong[rule, values, trials] = outcomes.wrong_units.reshape(by_trial).mean(axis=2)
        cues = by_rule[0].cues
        if not trials.start:
            count = len(cues) // (n_values * n_trials)
            chosen, firsts = plan.choose_cues(count, kept), range(0, len(cues), n_trials * count)
            samples += [_sample(by_rule, count, first + chosen) for first in firsts]
    return Sweep(plan, rules, shape, exact, wrong / n_units, samples, cues)


def _sample(by_rule: list[Recalls], count: int, chosen: Indices) -> Sample:
    results = [recalls.runs.states[chosen] for recalls in by_rule]
    targets = [recalls.targets(chosen) for recalls in by_rule]
    return Sample(count, by_rule[0].cues.states[chosen], results, targets)


def _part(progress: Progress, index: int, count: int, size: int = 1) -> Progress:
    """Return the progress of `size` out of `count` equal parts, from part `index` on."""
    return progress_between(progress, index / count, (index + size) / count)
