"""Recall at each value of one parameter or two, under each rule, in several trials."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, product
from typing import Literal, NamedTuple

import numpy as np

from neuroreel_engine.arrays import Floats, Indices, evenly_spaced
from neuroreel_engine.hopfield.continuous.pictures import PictureCues, PictureSet
from neuroreel_engine.hopfield.cues import CueSet
from neuroreel_engine.hopfield.dynamics import Conditions, Dynamics, random_keys
from neuroreel_engine.hopfield.memory import Memory
from neuroreel_engine.hopfield.names import Parameter, RuleChoice
from neuroreel_engine.hopfield.patterns import PatternSet
from neuroreel_engine.hopfield.recall import Recalls, recall_cues
from neuroreel_engine.hopfield.states import RandomStream, States
from neuroreel_engine.progress import Progress, no_progress, progress_between

SAMPLE_CUES = 10  # the most that are kept at each point
SAMPLE_BYTES = 2**25  # of all the samples together
BATCH_BYTES = 2**22  # of the cues at several thresholds or temperatures that go in one batch

# Shares of the cues, the share of the units, and the mean of the last overlaps.
Score = Literal["exact", "retrieved", "wrong", "overlap"]


class Setting(NamedTuple):
    """One point of a sweep. The first fields cost the most to change."""

    load: float = 0  # 0 where the patterns are given
    damage: float = 0
    noise: float = 0
    temperature: float = 0
    threshold: float = 0
    beta: float = 0  # of the continuous rule


@dataclass(frozen=True)
class SweepPlan:
    over: dict[Parameter, Floats]  # one parameter or two, with their values
    fixed: Setting  # the swept parameters replace theirs
    trials: int
    dynamics: Dynamics
    seed: int

    @property
    def parameter(self) -> Parameter:
        return next(iter(self.over))

    @property
    def values(self) -> Floats:
        return self.over[self.parameter]

    @property
    def has_best(self) -> bool:
        """Only a threshold can be too low as well as too high."""
        return list(self.over) == ["threshold"]

    def settings(self) -> list[Setting]:
        """List the points. The second parameter changes fastest."""
        points = product(*(values.tolist() for values in self.over.values()))
        return [self.fixed._replace(**dict(zip(self.over, at, strict=True))) for at in points]

    def choose_cues(self, total: int, count: int) -> Indices:
        """Choose cues to show. Over load take the first, which stay as patterns are added."""
        first = np.arange(min(total, count))
        return first if "load" in self.over else evenly_spaced(total, count)


@dataclass(frozen=True)
class Sample:
    """A few cues of the first trial, at one point. Lists have an entry for each rule."""

    cue_count: int  # of the whole trial
    cues: States
    results: list[States]  # the last states
    targets: list[States]


@dataclass(frozen=True)
class Sweep:
    plan: SweepPlan
    rules: Sequence[RuleChoice]
    scores: dict[Score, Floats]  # (rule, point, trial)
    samples: list[Sample]  # one for each point; the continuous rule keeps none
    # The last that were made. All are of the same kind.
    patterns: PatternSet | PictureSet
    cues: CueSet | PictureCues

    def best(self, rule: int) -> int:
        """Return the position of the value with the fewest wrong units; of equals, the middle."""
        wrong = self.scores["wrong"][rule].mean(axis=1).round(12)
        equals = np.flatnonzero(wrong == wrong.min())
        return int(equals[np.argsort(self.plan.values[equals])[(len(equals) - 1) // 2]])


# Takes a load and a trial, and returns a memory for each rule.
MakeMemories = Callable[[float, int, Progress], Sequence[Memory]]
# Takes the patterns, a noise and a number of trials, and returns the cues of them all.
MakeCues = Callable[[PatternSet, float, int, np.random.Generator], CueSet]


class _Batch(NamedTuple):
    """Cues that run together, in the order point, trial, cue."""

    points: list[int]
    trials: range
    memories: Sequence[Memory]
    cues: CueSet
    conditions: Conditions


def run_sweep(
    plan: SweepPlan,
    rules: Sequence[RuleChoice],
    make_memories: MakeMemories,
    make_cues: MakeCues,
    progress: Progress = no_progress,
) -> Sweep:
    """Score each batch as it comes, and keep only a sample of its states."""
    n_points, done = len(plan.settings()), 0.0
    scores: dict[Score, Floats] = {}
    samples: dict[int, Sample] = {}

    def storing(_: float) -> None:
        """Storing can be stopped, but does not move the progress."""
        progress(min(done, 1))

    for batch in _batches(plan, make_memories, make_cues, storing):
        by_rule, share = [], len(batch.points) * len(batch.trials) / (n_points * plan.trials)
        for rule, memory in enumerate(batch.memories):
            part = progress_between(progress, done, min(done + share / len(rules), 1))
            by_rule.append(recall_cues(memory, batch.cues, batch.conditions, part, curves=False))
            done += share / len(rules)
            for name, each in _score_cues(by_rule[-1]).items():
                if name not in scores:
                    scores[name] = np.empty((len(rules), n_points, plan.trials))
                by_trial = each.reshape(len(batch.points), len(batch.trials), -1)
                scores[name][rule][np.ix_(batch.points, batch.trials)] = by_trial.mean(axis=2)
        if 0 in batch.trials:
            samples |= _samples(plan, batch, by_rule, n_points)
    in_order = [samples[point] for point in range(n_points)]
    return Sweep(plan, rules, scores, in_order, batch.memories[0].patterns, batch.cues)


def _batches(
    plan: SweepPlan, make_memories: MakeMemories, make_cues: MakeCues, progress: Progress
) -> Iterator[_Batch]:
    """Group the points so that each memory, and each set of cues, is made once.

    Every point starts the same random streams. So a higher load adds patterns, more damage cuts
    more weights, and a unit that is flipped at one noise is flipped above it.
    """
    settings = plan.settings()
    points = sorted(range(len(settings)), key=settings.__getitem__)
    # Trials run side by side, unless each has a memory of its own.
    apart = any(setting.load or setting.damage for setting in settings)
    every = range(plan.trials)
    for trials in [range(trial, trial + 1) for trial in every] if apart else [every]:
        stream = [trials.start] * apart
        for load, at_load in groupby(points, lambda point: settings[point].load):
            whole = make_memories(load, trials.start, progress)
            for damage, at_damage in groupby(at_load, lambda point: settings[point].damage):
                memories = [
                    memory.damaged(damage, RandomStream.DAMAGE.generator(plan.seed, *stream))
                    for memory in whole
                ]
                for noise, at_noise in groupby(at_damage, lambda point: settings[point].noise):
                    rng = RandomStream.CUES.generator(plan.seed, *stream)
                    cues = make_cues(whole[0].patterns, noise, len(trials), rng)
                    once = Conditions.of(plan.dynamics, random_keys(len(cues), plan.seed, *stream))
                    for group in _groups(at_noise, settings, BATCH_BYTES // cues.states.size):
                        conditions = _conditions(once, [settings[point] for point in group])
                        yield _Batch(group, trials, memories, cues.repeated(len(group)), conditions)


def _groups(points: Iterator[int], settings: list[Setting], size: int) -> Iterator[list[int]]:
    """Split points into groups of up to `size`, with temperature 0 apart from the others."""
    size = max(size, 1)
    for _, alike in groupby(points, lambda point: settings[point].temperature > 0):
        listed = list(alike)
        yield from (listed[start : start + size] for start in range(0, len(listed), size))


def _conditions(once: Conditions, settings: list[Setting]) -> Conditions:
    count = len(once.keys)
    return replace(
        once,
        keys=np.tile(once.keys, len(settings)),
        thresholds=np.repeat([float(setting.threshold) for setting in settings], count),
        temperatures=np.repeat([float(setting.temperature) for setting in settings], count),
    )


def _score_cues(recalls: Recalls) -> dict[Score, Floats]:
    outcomes = recalls.outcomes
    return {
        "exact": outcomes.exact.astype(float),
        "retrieved": outcomes.retrieved.astype(float),
        "wrong": outcomes.wrong_units / recalls.memory.patterns.n_units,
        "overlap": outcomes.overlaps,
    }


def _samples(
    plan: SweepPlan, batch: _Batch, by_rule: list[Recalls], n_points: int
) -> dict[int, Sample]:
    bytes_per_cue = n_points * (2 * len(by_rule) + 1) * batch.cues.states.shape[1]
    per_point = len(batch.cues) // len(batch.points)
    count = per_point // len(batch.trials)
    first = plan.choose_cues(count, min(max(SAMPLE_BYTES // bytes_per_cue, 1), SAMPLE_CUES))

    def sample(chosen: Indices) -> Sample:
        results = [recalls.runs.states[chosen] for recalls in by_rule]
        targets = [recalls.targets(chosen) for recalls in by_rule]
        return Sample(count, batch.cues.states[chosen], results, targets)

    return {point: sample(first + place * per_point) for place, point in enumerate(batch.points)}
